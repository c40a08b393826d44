//! The steps in their order, from a refused request to a stored token.

use indexmap::IndexSet;
use merak_base::{Failure, FailureCode, Result};
use merak_profiles::{GrantType, OAuthOptions, split_scopes};
use merak_wire::Side;
use url::Url;

use super::callback::{Callback, authorization_endpoint, list_scopes};
use super::discovery::{Authority, Resource};
use super::grants::{Grant, Tokens};
use super::identity::Identity;
use super::requests::SignInRequests;
use super::steps::{broken_rule, setup_failure};
use super::tokens::{checked_claims, credentials_fields};
use super::{Challenge, ClientOrigin, SignInAttempts, SignInStage};

/// A request sends the user to the browser no more often than this.
const MOST_AUTHORIZATIONS: usize = 2;

pub(super) struct Flow<'a> {
    pub requests: SignInRequests,
    pub server: &'a Url,
    pub challenge: &'a Challenge,
}

impl Flow<'_> {
    pub async fn run(&self, attempts: &mut SignInAttempts) -> Result<()> {
        let (requests, steps, challenge) = (&self.requests, &self.requests.steps, self.challenge);
        steps.begin(SignInStage::Challenge);
        steps.add_line_about(Some(challenge.seq), challenge.describe());
        if !challenge.wants_scope() && !attempts.asked.is_empty() {
            return Err(self.new_token_refused());
        }
        let resource = requests.find_resource(self.server, challenge).await?;
        let authority = requests.find_authority(&resource, challenge).await?;
        self.check_issuer_of_client(&authority)?;

        // A token that was just refused for its scope would come back from a refresh with the same.
        let may_refresh = challenge.token.is_some() && !challenge.wants_scope() && !attempts.has_refreshed;
        if let Some(grant) = self.earlier(&authority)?.filter(|grant| may_refresh && grant.renews_unattended()) {
            attempts.has_refreshed = true;
            if requests.refresh(self.server, &grant).await? {
                return Ok(());
            }
        }

        let earlier = self.earlier(&authority)?;
        let scopes = self.scopes(&resource, &authority, earlier.as_ref().filter(|_| challenge.token.is_some()));
        if challenge.wants_scope() {
            self.check_step_up(&scopes, earlier.as_ref(), attempts)?;
        }
        attempts.asked.push(scopes.clone());
        let (client, fields) = match self.options().grant_type() {
            GrantType::ClientCredentials => (self.machine_client(&authority)?, credentials_fields(&scopes)),
            GrantType::AuthorizationCode => {
                authorization_endpoint(requests, &authority)?;
                let (client, callback) = self.client(&authority, earlier, &resource, &scopes, attempts).await?;
                steps.add_line(client.describe());
                let fields = requests.authorize(&authority, &client, callback, &resource.identifier, &scopes).await?;
                (client, fields)
            }
        };
        let grant = Grant {
            grant_type: self.options().grant_type(),
            resource: resource.identifier,
            token_endpoint: authority.token_endpoint.into(),
            revocation_endpoint: authority.metadata.text("revocation_endpoint"),
            issuer: authority.issuer,
            peer: challenge.peer,
            client,
            chosen_scopes: self.options().scopes.clone(),
            tokens: Tokens { scopes: scopes.clone(), ..Tokens::default() },
            requested_scopes: scopes,
        };
        requests.redeem(self.server, grant, fields).await
    }

    fn options(&self) -> &OAuthOptions {
        &self.requests.options
    }

    /// What is stored for this server. Nothing that one issuer gave is shown to another.
    fn earlier(&self, authority: &Authority) -> Result<Option<Grant>> {
        let stored = self.requests.steps.grants.get(self.server)?;
        Ok(stored.filter(|grant| grant.issuer == authority.issuer && grant.serves(self.options())))
    }

    /// A client that the user registered belongs to the issuer that it was first used with.
    fn check_issuer_of_client(&self, authority: &Authority) -> Result<()> {
        let stored = self.requests.steps.grants.get(self.server)?;
        let Some(grant) = stored.filter(|grant| grant.issuer != authority.issuer) else { return Ok(()) };
        let moved = format!("The server has moved from {} to {}", grant.issuer, authority.issuer);
        if self.options().issuer.is_none() && self.options().client_id.as_ref() == Some(&grant.client.id) {
            let fix = "Give a client of the new one. If this client is known there too, sign out first.";
            return Err(setup_failure(
                format!("{moved}, and the client {} belongs to the first", grant.client.id),
                fix,
            ));
        }
        self.requests.steps.add_line(moved);
        Ok(())
    }

    fn scopes(&self, resource: &Resource, authority: &Authority, earlier: Option<&Grant>) -> Vec<String> {
        let challenged = split_scopes(self.challenge.params.scope.as_deref().unwrap_or_default());
        let named = if challenged.is_empty() { resource.scopes.clone() } else { challenged };
        let is_chosen = !self.options().scopes.is_empty();
        let mut scopes: IndexSet<_> = self.options().scopes.iter().cloned().collect();
        scopes.extend(earlier.into_iter().flat_map(|grant| grant.requested_scopes.clone()));
        if !is_chosen || self.challenge.wants_scope() {
            scopes.extend(named);
        }
        // Alone it would displace the default scopes that an authorization server gives when none is named.
        let may_go_offline = !is_chosen && !scopes.is_empty() && authority.lists("scopes_supported", "offline_access");
        if may_go_offline && self.options().grant_type() == GrantType::AuthorizationCode {
            scopes.insert("offline_access".into());
        }
        scopes.into_iter().collect()
    }

    fn check_step_up(&self, scopes: &[String], earlier: Option<&Grant>, attempts: &SignInAttempts) -> Result<()> {
        let needed = self.challenge.params.scope.as_deref().map_or_else(|| scopes.to_vec(), split_scopes);
        let held = earlier.map(|grant| grant.tokens.scopes.clone()).unwrap_or_default();
        let lacking: Vec<_> = needed.into_iter().filter(|scope| !held.contains(scope)).collect();
        let failure = if lacking.is_empty() && earlier.is_some() {
            let rule = "RFC 6750 §3.1: insufficient_scope names the scopes that would do";
            broken_rule(rule, format!("The server answered HTTP 403, but the token has {} already", list_scopes(&held)))
        } else if attempts.asked.len() >= MOST_AUTHORIZATIONS || attempts.asked.iter().any(|asked| asked == scopes) {
            let message = format!("The server answered HTTP 403, and still wants {}", list_scopes(&lacking));
            setup_failure(message, "Check that this user and this client may have it.")
        } else {
            return Ok(());
        };
        self.requests.steps.begin(SignInStage::Authorization);
        self.requests.steps.add_line("Not asked again, since that would change nothing");
        Err(failure.detail(self.challenge.refusal.detail.clone()))
    }

    fn machine_client(&self, authority: &Authority) -> Result<Identity> {
        self.requests.steps.begin(SignInStage::Client);
        let unusable =
            || setup_failure(format!("{} takes no client metadata URL", authority.issuer), "Give a client ID.");
        let client = Identity::configured(self.options(), authority).ok_or_else(unusable)?;
        self.requests.steps.add_line(client.describe());
        Ok(client)
    }

    /// The best client to be had, and the listener at its redirect URI.
    async fn client(
        &self,
        authority: &Authority,
        earlier: Option<Grant>,
        resource: &Resource,
        scopes: &[String],
        attempts: &SignInAttempts,
    ) -> Result<(Identity, Callback)> {
        let steps = &self.requests.steps;
        if !attempts.may_ask || !steps.can_visit() {
            steps.begin(SignInStage::Authorization);
            let message = format!("{}, and wants a sign-in for {}", self.challenge.refusal, list_scopes(scopes));
            let fix = if self.challenge.wants_scope() {
                "Run this again with --sign-in browser. A plain `merak login` asks for the first scopes only."
            } else {
                "Run `merak login` with the same target, or add --sign-in browser."
            };
            return Err(Failure::new(FailureCode::AuthRequired, message).side(Side::Setup).fix(fix));
        }
        steps.begin(SignInStage::Client);
        let (fixed, configured) = (self.options().fixed_redirect(), Identity::configured(self.options(), authority));
        if configured.is_none() && self.options().client_metadata_url.is_some() {
            steps.add_line("The client metadata URL is not used: client_id_metadata_document_supported is not true");
        }
        let registered = earlier.map(|grant| grant.client).filter(|client| {
            let fits = fixed.is_none() || fixed == client.redirect_uri;
            configured.is_none() && client.origin == ClientOrigin::Dynamic && client.is_reusable() && fits
        });
        if let Some(client) = registered
            && let Ok(callback) = Callback::at(client.redirect_uri.as_deref().unwrap_or_default()).await
        {
            steps.add_line("Using the stored registration");
            // If the authorization server has forgotten it, only the browser hears. Success stores it again.
            steps.grants.retire_registration(self.server)?;
            return Ok((client, callback));
        }
        let callback = match &fixed {
            Some(redirect_uri) => Callback::at(redirect_uri).await?,
            None => Callback::anywhere().await?,
        };
        if let Some(client) = configured {
            return Ok((client, callback));
        }
        // A client is held to the scopes that it registers, so those of a later step-up are among them.
        let foreseen: IndexSet<_> = scopes.iter().chain(&resource.scopes).cloned().collect();
        let foreseen = if resource.scopes.is_empty() { Vec::new() } else { Vec::from_iter(foreseen) };
        Ok((self.requests.register(authority, &callback.redirect_uri, &foreseen).await?, callback))
    }

    fn new_token_refused(&self) -> Failure {
        let rule = "MCP authorization: a server accepts the tokens that its authorization server issues for it";
        broken_rule(rule, format!("{} to a token that was just issued", self.challenge.refusal))
            .detail(self.challenge.token.as_deref().and_then(checked_claims))
            .detail(self.challenge.refusal.detail.clone())
            .fix("Compare the audience and issuer that the server expects with the resource and issuer above.")
    }
}
