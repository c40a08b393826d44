//! From a server's address to its authorization server, by the two metadata documents.

use merak_base::Result;
use url::Url;

use super::grants::canonical;
use super::requests::{OAuthResponse, SignInRequests};
use super::steps::{broken_rule, setup_failure};
use super::{Challenge, SignInStage};
use crate::http::is_loopback;

const RESOURCE_DOCUMENT: &str = "/.well-known/oauth-protected-resource";
const OAUTH_DOCUMENT: &str = "/.well-known/oauth-authorization-server";
const OPENID_DOCUMENT: &str = "/.well-known/openid-configuration";

pub(super) struct Resource {
    /// Sent as the `resource` parameter, exactly as it was published.
    pub identifier: String,
    pub scopes: Vec<String>,
    issuer: String,
    /// Nobody named the issuer: it is the server's origin, as in 2025-03-26.
    is_assumed: bool,
}

pub(super) struct Authority {
    pub issuer: String,
    pub token_endpoint: Url,
    pub metadata: OAuthResponse,
}

impl Authority {
    pub fn advertises(&self, member: &str) -> bool {
        self.metadata.document[member] == true
    }

    pub fn lists(&self, member: &str, value: &str) -> bool {
        self.metadata.list(member).is_some_and(|listed| listed.iter().any(|item| item == value))
    }
}

impl SignInRequests {
    pub async fn find_resource(&self, server: &Url, challenge: &Challenge) -> Result<Resource> {
        let options = &self.options;
        self.steps.begin(SignInStage::ResourceMetadata);
        let named = challenge.params.resource_metadata_url.clone();
        if named.is_none() && challenge.header.to_lowercase().contains("resource_metadata") {
            self.steps.add_line("The challenge's resource_metadata is no address that may be fetched");
        }
        let inserted = at(server, &format!("{RESOURCE_DOCUMENT}{}", server.path().trim_end_matches('/')));
        let addresses = named.into_iter().chain([inserted, at(server, RESOURCE_DOCUMENT)]);
        let Some(found) = self.first_document(addresses.collect()).await? else {
            let issuer = options.issuer.clone().unwrap_or_else(|| server.origin().ascii_serialization());
            self.steps.add_line(format!("There is none, though MCP has required it since 2025-06-18. Trying {issuer}"));
            let is_assumed = options.issuer.is_none();
            return Ok(Resource { identifier: canonical(server), scopes: Vec::new(), issuer, is_assumed });
        };

        let identifier = found.text("resource").unwrap_or_default();
        if !Url::parse(&identifier).is_ok_and(|resource| covers(&resource, server)) {
            let message = format!("The metadata is for the resource {identifier:?}, not for {}", canonical(server));
            return Err(broken_rule("RFC 9728 §3.3: resource names the server that the metadata is about", message)
                .fix("Publish the address that clients connect to, with the same scheme, host and port."));
        }
        let issuers = found.list("authorization_servers").unwrap_or_default();
        let issuer = match (&options.issuer, issuers.first()) {
            (_, None) => {
                let rule = "MCP authorization: authorization_servers lists at least one";
                return Err(broken_rule(rule, "The metadata names no authorization server"));
            }
            (Some(chosen), _) if !issuers.iter().any(|named| is_same_but_for_slash(named, chosen)) => {
                let message = format!("The profile's issuer is {chosen}, but the server names {}", issuers.join(", "));
                return Err(setup_failure(
                    message,
                    "If the server has moved, change the issuer and the client with it.",
                ));
            }
            (Some(issuer), _) | (None, Some(issuer)) => issuer.clone(),
        };
        self.steps.add_line(format!("Resource {identifier}, authorization server {issuer}"));
        let scopes = found.list("scopes_supported").unwrap_or_default();
        Ok(Resource { identifier, scopes, issuer, is_assumed: false })
    }

    pub async fn find_authority(&self, resource: &Resource, challenge: &Challenge) -> Result<Authority> {
        self.steps.begin(SignInStage::ServerMetadata);
        let asked = &resource.issuer;
        let base = self.address("authorization server", asked)?;
        let path = base.path().trim_end_matches('/');
        let paths =
            [format!("{OAUTH_DOCUMENT}{path}"), format!("{OPENID_DOCUMENT}{path}"), format!("{path}{OPENID_DOCUMENT}")];
        let Some(metadata) = self.first_document(paths.iter().map(|path| at(&base, path)).collect()).await? else {
            return Err(if resource.is_assumed {
                let fix =
                    "If it takes a key, set its header. For OAuth it has to publish resource metadata (RFC 9728).";
                setup_failure(format!("{}, and names no authorization server", challenge.refusal), fix)
                    .detail(challenge.refusal.detail.clone())
            } else {
                let rule = "MCP authorization: it publishes RFC 8414 or OpenID Connect metadata";
                broken_rule(rule, format!("The authorization server {asked} has metadata at none of its addresses"))
            });
        };

        let issuer = metadata.text("issuer").unwrap_or_default();
        let differs_by_slash = is_same_but_for_slash(&issuer, asked);
        if issuer != *asked && !(resource.is_assumed && differs_by_slash) {
            let slash_hint = format!(" A trailing slash counts. To sign in all the same, give --issuer {issuer}");
            let hint = if differs_by_slash { &slash_hint } else { "" };
            let message = format!("The metadata of {asked:?} names the issuer {issuer:?}");
            return Err(broken_rule("RFC 8414 §3.3: issuer is identical to the one asked for", message)
                .fix(format!("Make authorization_servers and issuer the same text.{hint}")));
        }
        let token_endpoint = self.endpoint(&metadata, "token_endpoint")?;
        if token_endpoint.scheme() == "http" && !is_loopback(&token_endpoint) {
            self.steps.add_line("Warning: it is not encrypted. MCP requires HTTPS, and hosts refuse this");
        }
        Ok(Authority { issuer, token_endpoint, metadata })
    }

    pub fn endpoint(&self, metadata: &OAuthResponse, member: &str) -> Result<Url> {
        let missing =
            || broken_rule(&format!("RFC 8414 §2: {member} is given"), format!("The metadata has no {member}"));
        self.address(member, &metadata.text(member).ok_or_else(missing)?)
    }

    async fn first_document(&self, addresses: Vec<Url>) -> Result<Option<OAuthResponse>> {
        for address in indexmap::IndexSet::<Url>::from_iter(addresses) {
            let answer = self.get(&address).await?;
            if answer.is_good() {
                return Ok(Some(answer));
            }
            if answer.status.is_success() {
                self.steps.add_line(format!("Passed over: {}", answer.complaint()));
            }
        }
        Ok(None)
    }
}

fn is_same_but_for_slash(one: &str, other: &str) -> bool {
    one.trim_end_matches('/') == other.trim_end_matches('/')
}

/// An address on the origin of `base`.
fn at(base: &Url, path: &str) -> Url {
    let mut url = Url::parse(&base.origin().ascii_serialization()).unwrap_or_else(|_| base.clone());
    url.set_path(path);
    url
}

/// Whether the server is the resource or lies beneath it.
fn covers(resource: &Url, server: &Url) -> bool {
    let rest = server.path().strip_prefix(resource.path().trim_end_matches('/'));
    resource.origin() == server.origin() && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
