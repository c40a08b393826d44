//! The trip through the user's browser, and the loopback address that awaits its return. It listens for one login.

use std::collections::HashMap;
use std::time::Duration;

use merak_base::loopback::{Listener, Request, StatusCode, names_port, whole_response};
use merak_base::{Failure, FailureCode, Result};
use merak_profiles::loopback_port;
use merak_wire::Side;
use oauth2::{CsrfToken, PkceCodeChallenge};
use tokio::sync::mpsc;
use url::{Url, form_urlencoded};

use super::SignInStage;
use super::discovery::Authority;
use super::identity::Identity;
use super::requests::SignInRequests;
use super::steps::{broken_rule, setup_failure};

const TIME_LIMIT: Duration = Duration::from_secs(600);

type Query = HashMap<String, String>;

pub(super) struct Callback {
    listener: Listener,
    pub redirect_uri: String,
}

impl Callback {
    pub async fn at(redirect_uri: &str) -> Result<Self> {
        let fix = format!("Stop what listens at {redirect_uri}, or register another redirect URI.");
        let listener =
            Listener::bind(loopback_port(redirect_uri)?).await.map_err(|busy| setup_failure(busy.message, fix))?;
        Ok(Self { listener, redirect_uri: redirect_uri.into() })
    }

    pub async fn anywhere() -> Result<Self> {
        let listener = Listener::bind(0).await?;
        Ok(Self { redirect_uri: format!("http://127.0.0.1:{}/callback", listener.port()), listener })
    }

    /// The first query that has this `state`. Any page can call the port, so others are turned away and end nothing.
    async fn receive(self, state: String) -> Option<Query> {
        let ((sender, mut arrivals), port) = (mpsc::unbounded_channel(), self.listener.port());
        let answer = move |request: Request| {
            let query = form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes());
            let query: Query = query.into_owned().collect();
            let (status, text) = if !names_port(&request, port) || query.get("state") != Some(&state) {
                (StatusCode::BAD_REQUEST, "This is not the sign-in that Merak waits for: its state differs.")
            } else if query.contains_key("code") {
                (StatusCode::OK, "Merak has the answer. You can close this tab.")
            } else {
                (StatusCode::OK, "The sign-in was not approved. Merak shows why.")
            };
            if status.is_success() {
                let _ = sender.send(query);
            }
            std::future::ready(whole_response(status, "text/html; charset=utf-8", page(text)))
        };
        tokio::select! {
            () = self.listener.serve(answer) => None,
            query = arrivals.recv() => query,
            () = tokio::time::sleep(TIME_LIMIT) => None,
        }
    }
}

fn page(text: &str) -> String {
    let style = "color-scheme: light dark; font: 16px system-ui; display: grid; place-items: center; height: 90vh";
    format!("<!doctype html><html lang=en style=\"{style}\"><title>Merak</title><p>{text}</p></html>")
}

/// The address to send the browser to, if the authorization server is fit for it.
pub(super) fn authorization_endpoint(requests: &SignInRequests, authority: &Authority) -> Result<Url> {
    if !authority.lists("code_challenge_methods_supported", "S256") {
        let rule = "MCP authorization: a client stops unless PKCE with S256 is advertised";
        return Err(broken_rule(rule, "The metadata has no S256 in code_challenge_methods_supported").fix(
            "Support PKCE, and say so in the metadata. If that is not yours, send a token in an Authorization header.",
        ));
    }
    requests.endpoint(&authority.metadata, "authorization_endpoint")
}

impl SignInRequests {
    /// Gives the fields that redeem the code.
    pub async fn authorize(
        &self,
        authority: &Authority,
        client: &Identity,
        callback: Callback,
        resource: &str,
        scopes: &[String],
    ) -> Result<Vec<(&'static str, String)>> {
        self.steps.begin(SignInStage::Authorization);
        let ((challenge, verifier), state) = (PkceCodeChallenge::new_random_sha256(), CsrfToken::new_random());
        let (mut address, redirect_uri) = (authorization_endpoint(self, authority)?, callback.redirect_uri.clone());
        let summary = format!("Browser to {address}, asking for {}", list_scopes(scopes));
        address.query_pairs_mut().extend_pairs([
            ("response_type", "code"),
            ("client_id", &client.id),
            ("redirect_uri", &redirect_uri),
            ("state", state.secret()),
            ("code_challenge", challenge.as_str()),
            ("code_challenge_method", "S256"),
            ("resource", resource),
        ]);
        if !scopes.is_empty() {
            address.query_pairs_mut().append_pair("scope", &scopes.join(" "));
        }
        self.steps.add_line_about(Some(self.note(format!("Browser to {address}"))), summary);
        self.steps.await_visit(Some(address.as_str()));
        let returned = callback.receive(state.secret().clone()).await;
        self.steps.await_visit(None);

        let mut query = returned.ok_or_else(|| {
            let message = format!("The browser did not return to {redirect_uri} within ten minutes");
            setup_failure(message, "Try again. If the page showed an error, check the client ID and its redirect URI.")
        })?;
        let shown = |name: &str| match name {
            "code" => query.get(name).map(|_| "code=[masked:code]".into()),
            _ => query.get(name).map(|value| format!("{name}={value}")),
        };
        let fields: Vec<_> = ["code", "state", "iss"].into_iter().filter_map(shown).collect();
        let seq = self.note(format!("Browser back at {redirect_uri} with {}", fields.join(", ")));
        self.steps.add_line_about(Some(seq), format!("Browser back at {redirect_uri}"));
        // An answer from someone else is not even quoted.
        check_issuer(authority, query.get("iss"))?;
        let code = query.remove("code").ok_or_else(|| refusal(&query))?;
        Ok(vec![
            ("grant_type", "authorization_code".into()),
            ("code", code),
            ("redirect_uri", redirect_uri),
            ("code_verifier", verifier.into_secret()),
        ])
    }
}

fn check_issuer(authority: &Authority, returned: Option<&String>) -> Result<()> {
    let issuer = &authority.issuer;
    match returned {
        Some(other) if other != issuer => Err(broken_rule(
            "RFC 9207 §2.4: iss equals the issuer, byte for byte",
            format!("The answer comes from {other:?}, not from {issuer:?}, so it is not used"),
        )),
        None if authority.advertises("authorization_response_iss_parameter_supported") => Err(broken_rule(
            "RFC 9207 §2.4: a server that advertises iss always sends it",
            "The answer has no iss, so it is not used",
        )),
        _ => Ok(()),
    }
}

fn refusal(query: &Query) -> Failure {
    let Some(error) = query.get("error") else {
        return broken_rule("RFC 6749 §4.1.2: the answer has a code or an error", "The answer has no code");
    };
    let description = query.get("error_description").map(|text| format!(": {text}")).unwrap_or_default();
    let side =
        if matches!(error.as_str(), "server_error" | "temporarily_unavailable") { Side::Server } else { Side::Setup };
    Failure::new(FailureCode::AuthRequired, format!("The authorization server refused: {error}{description}"))
        .side(side)
}

pub(super) fn list_scopes(scopes: &[String]) -> String {
    match scopes {
        [] => "no scope".into(),
        [one] => format!("the scope {one}"),
        _ => format!("the scopes {}", scopes.join(" ")),
    }
}
