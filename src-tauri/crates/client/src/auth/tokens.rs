//! Getting tokens, renewing them and giving them back.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use merak_base::{Failure, FailureCode, Result};
use merak_profiles::{GrantType, Keeping, split_scopes};
use merak_wire::Side;
use reqwest::header::HeaderValue;
use serde_json::Value;
use url::Url;

use super::SignInStage;
use super::callback::list_scopes;
use super::grants::{Grant, Tokens};
use super::requests::{OAuthResponse, SignInRequests};
use super::steps::broken_rule;
use crate::exchange::cancelled;

impl SignInRequests {
    async fn post_as_client(
        &self,
        grant: &Grant,
        endpoint: &str,
        mut fields: Vec<(&str, String)>,
    ) -> Result<OAuthResponse> {
        let basic = grant.client.with_credentials_of(&self.options).prove(&grant.issuer, &mut fields)?;
        self.post_form(&self.address("endpoint", endpoint)?, &fields, basic).await
    }

    async fn ask_for_tokens(&self, grant: &Grant, mut fields: Vec<(&str, String)>) -> Result<OAuthResponse> {
        fields.push(("resource", grant.resource.clone()));
        self.post_as_client(grant, &grant.token_endpoint, fields).await
    }

    /// Fills a new grant with tokens, and stores it.
    pub async fn redeem(&self, server: &Url, grant: Grant, fields: Vec<(&str, String)>) -> Result<()> {
        self.steps.begin(SignInStage::Token);
        let answer = self.ask_for_tokens(&grant, fields).await?;
        let _turn = self.steps.grants.take_turn().await?;
        self.adopt(server, grant, &answer)?.warning().into_iter().for_each(|warning| self.steps.warn(&warning));
        Ok(())
    }

    /// Replaces the access token with no person's help. False means that only a new sign-in can.
    pub async fn refresh(&self, server: &Url, stale: &Grant) -> Result<bool> {
        self.steps.begin(SignInStage::Refresh);
        let turn = self.steps.grants.take_turn().await?;
        let (requests, server, stale) = (self.clone(), server.clone(), stale.clone());
        // It outlives a caller that is cancelled, since the answer holds the only copy of a rotated refresh token.
        let refreshing = self.steps.refreshes.spawn(async move {
            let _turn = turn;
            requests.refresh_in_turn(&server, &stale).await
        });
        refreshing.await.map_err(|_| cancelled())?
    }

    async fn refresh_in_turn(&self, server: &Url, stale: &Grant) -> Result<bool> {
        let Some(mut grant) = self.steps.grants.get(server)? else { return Ok(false) };
        if grant.tokens.access_token != stale.tokens.access_token {
            self.steps.add_line("Another of Merak's connections has renewed the token meanwhile");
            return Ok(true);
        }
        let fields = match &grant.tokens.refresh_token {
            Some(token) => vec![("grant_type", "refresh_token".into()), ("refresh_token", token.clone())],
            None if grant.grant_type == GrantType::ClientCredentials => credentials_fields(&grant.requested_scopes),
            None => return Ok(false),
        };
        let answer = self.ask_for_tokens(&grant, fields).await?;
        let refuses_client = answer.text("error").is_some_and(|error| error == "invalid_client");
        // Once the client's secret is mended, the refresh token still holds.
        if !refuses_for_good(&answer) || (refuses_client && grant.client.is_proven_by(&self.options)) {
            return self.adopt(server, grant, &answer).map(|_| true);
        }
        self.steps.add_line(format!("Refused: {}", answer.complaint()));
        self.steps.fail_step();
        grant.tokens.refresh_token = None;
        if refuses_client {
            grant.client.redirect_uri = None;
        }
        self.steps.grants.put(server, grant).map(|_| false)
    }

    fn adopt(&self, server: &Url, mut grant: Grant, answer: &OAuthResponse) -> Result<Keeping> {
        if !answer.is_good() {
            return Err(refusal(answer));
        }
        let access_token = answer.text("access_token").filter(|token| HeaderValue::try_from(token).is_ok());
        let no_token = || broken_rule("RFC 6749 §5.1: access_token is given", "The answer has no usable access_token");
        let access_token = access_token.ok_or_else(no_token)?;
        if let Some(kind) = answer.text("token_type").filter(|kind| !kind.eq_ignore_ascii_case("bearer")) {
            return Err(broken_rule(
                "MCP authorization: tokens are Bearer tokens",
                format!("The token_type is {kind:?}"),
            ));
        }
        let lifetime = answer.document["expires_in"].as_f64().or_else(|| answer.text("expires_in")?.parse().ok());
        let (lifetime, now) = (lifetime.map(|seconds| i64::from(seconds as u32)), chrono::Utc::now().timestamp());
        grant.tokens = Tokens {
            access_token,
            refresh_token: answer.text("refresh_token").or(grant.tokens.refresh_token),
            scopes: answer.text("scope").map_or(grant.tokens.scopes, |granted| split_scopes(&granted)),
            issued_at: now,
            expires_at: lifetime.map(|lifetime| now + lifetime),
        };
        let lasting = lifetime.map(|seconds| format!(", for {seconds} s")).unwrap_or_default();
        let renewal = if grant.tokens.refresh_token.is_some() { "a" } else { "no" };
        self.steps
            .add_line(format!("Granted {}{lasting}, with {renewal} refresh token", list_scopes(&grant.tokens.scopes)));
        self.steps.grants.put(server, grant)
    }

    pub async fn revoke(&self, grant: &Grant) -> Result<()> {
        self.steps.begin(SignInStage::Revocation);
        let Some(endpoint) = &grant.revocation_endpoint else {
            self.steps
                .add_line("The authorization server has no revocation_endpoint, so the tokens last until they expire");
            return Ok(());
        };
        let refresh = grant.tokens.refresh_token.as_ref().map(|token| ("refresh_token", token));
        for (kind, token) in refresh.into_iter().chain([("access_token", &grant.tokens.access_token)]) {
            let fields = vec![("token", token.clone()), ("token_type_hint", kind.into())];
            let answer = self.post_as_client(grant, endpoint, fields).await?;
            if !answer.status.is_success() {
                let message = format!("The {kind} was not revoked: {}", answer.complaint());
                return Err(Failure::new(FailureCode::AuthRequired, message));
            }
        }
        Ok(())
    }
}

pub(super) fn credentials_fields(scopes: &[String]) -> Vec<(&'static str, String)> {
    let scope = (!scopes.is_empty()).then(|| ("scope", scopes.join(" ")));
    std::iter::once(("grant_type", "client_credentials".into())).chain(scope).collect()
}

/// Only the authorization server's own word costs a refresh token: no firewall's page, and no trouble that may pass.
fn refuses_for_good(answer: &OAuthResponse) -> bool {
    // Beside the codes of RFC 6749 §5.2, providers have their own, such as bad_refresh_token.
    let is_oauth_error = |error: String| {
        ["invalid_", "unauthorized_", "unsupported_"].iter().any(|start| error.starts_with(start))
            || ["_token", "_grant", "access_denied", "_required"].iter().any(|end| error.ends_with(end))
    };
    matches!(answer.status.as_u16(), 200 | 400 | 401 | 403) && answer.text("error").is_some_and(is_oauth_error)
}

fn refusal(answer: &OAuthResponse) -> Failure {
    let message = format!("No token was given: {}", answer.complaint());
    let fix = match answer.text("error").as_deref() {
        None => {
            return broken_rule("RFC 6749 §5: the answer is a JSON object with a token or an error", message)
                .fix("A firewall or a proxy may have answered in the authorization server's place.");
        }
        Some("invalid_client" | "unauthorized_client") => "Check the client ID, its secret and the grants it may use.",
        Some("invalid_scope") => "Check the scopes that the client may have.",
        Some("invalid_target") => "Make the server's resource identifier known to the authorization server.",
        Some(_) => "The authorization server's own log should say why.",
    };
    let side = if answer.status.is_server_error() { Side::Server } else { Side::Setup };
    Failure::new(FailureCode::AuthRequired, message).side(side).fix(fix)
}

/// The claims that servers check, if the token is a JWT.
pub(super) fn checked_claims(token: &str) -> Option<String> {
    let claims: Value = serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?).ok()?).ok()?;
    Some(format!("the token's claims: iss {}, aud {}, scope {}", claims["iss"], claims["aud"], claims["scope"]))
}
