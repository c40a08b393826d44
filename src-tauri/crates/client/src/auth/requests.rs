//! The HTTP requests of one flow: checked, recorded without their secrets, and shown as lines of a step.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use merak_base::{Failure, FailureCode, Result, parse_url};
use merak_profiles::{OAuthOptions, Profile};
use merak_wire::secrets::is_secret_name;
use merak_wire::{Channel, Json, Note, RowStatus, Side};
use reqwest::header::{self, HeaderValue};
use reqwest::{Method, StatusCode};
use serde_json::Value;
use url::{Url, form_urlencoded};

use super::SignInSteps;
use super::steps::broken_rule;
use crate::http::{AllowedAddresses, Client, Request};

const LARGEST_DOCUMENT: usize = 1 << 20;
/// The capture may not find a shorter value, so those are masked here, by the field that they stand in.
const SHORTEST_MASKED_VALUE: usize = 8;
const JSON: &str = "application/json";

#[derive(Clone)]
pub(super) struct SignInRequests {
    pub steps: Arc<SignInSteps>,
    pub options: OAuthOptions,
    pub allowed: AllowedAddresses,
    client: Arc<Client>,
    time_limit: Duration,
    /// The request that all this is done for.
    cause: Option<u64>,
}

pub(super) struct OAuthResponse {
    pub status: StatusCode,
    /// Null unless the body is a JSON object.
    pub document: Value,
    pub excerpt: String,
    pub seq: u64,
}

impl OAuthResponse {
    pub fn is_good(&self) -> bool {
        self.status.is_success() && self.document.is_object() && self.text("error").is_none()
    }

    pub fn text(&self, member: &str) -> Option<String> {
        self.document[member].as_str().filter(|text| !text.is_empty()).map(Into::into)
    }

    pub fn list(&self, member: &str) -> Option<Vec<String>> {
        Some(self.document[member].as_array()?.iter().filter_map(|item| item.as_str().map(Into::into)).collect())
    }

    /// The OAuth error, or else what came instead of a document.
    pub fn complaint(&self) -> String {
        match (self.text("error"), self.text("error_description")) {
            (Some(error), Some(description)) => format!("{error}: {description}"),
            (Some(error), None) => error,
            _ if self.status.is_success() => format!("the body is no JSON object: {}", self.excerpt),
            _ => format!("HTTP {} {}", self.status, self.excerpt).trim_end().into(),
        }
    }
}

impl SignInRequests {
    pub fn new(steps: &Arc<SignInSteps>, profile: &Profile, peer: Option<IpAddr>, cause: Option<u64>) -> Result<Self> {
        let server = parse_url(profile.url.as_deref().unwrap_or_default())?;
        let allowed = AllowedAddresses::new(&server, peer, profile.oauth.issuer.is_some());
        let client = Arc::new(Client::within(Some(allowed.clone()), profile, steps.journal.clone())?);
        let (steps, options) = (steps.clone(), profile.oauth.clone());
        Ok(Self { steps, options, allowed, client, time_limit: profile.idle_timeout(), cause })
    }

    /// An address that a document names, once it is known to be usable.
    pub fn address(&self, name: &str, text: &str) -> Result<Url> {
        let refuse = |why: &str| {
            let rule = "MCP authorization: addresses are absolute, use HTTPS, and lead into no private network";
            broken_rule(rule, format!("The {name} {text:?} is refused: {why}"))
        };
        let url = Url::parse(text).map_err(|error| refuse(&error.to_string()))?;
        self.allowed.check(&url).map_err(refuse)?;
        Ok(url)
    }

    pub async fn get(&self, url: &Url) -> Result<OAuthResponse> {
        let answer = self.send(url, self.client.request(Method::GET, JSON, None)).await?;
        if answer.status == StatusCode::NOT_FOUND {
            self.steps.journal.note(Some(answer.seq), RowStatus::Probe, "HTTP 404: no metadata at this address");
        }
        Ok(answer)
    }

    pub async fn post_json(&self, url: &Url, body: &Value) -> Result<OAuthResponse> {
        self.send(url, self.client.request(Method::POST, JSON, Some(body.to_string()))).await
    }

    pub async fn post_form(
        &self,
        url: &Url,
        fields: &[(&str, String)],
        basic: Option<HeaderValue>,
    ) -> Result<OAuthResponse> {
        let (mut sent, mut shown) = (Vec::new(), Vec::new());
        for (name, value) in fields {
            let encoded = form_encoded(value);
            let is_secret = is_secret_name(name) || matches!(*name, "code" | "code_verifier" | "client_assertion");
            let is_hidden = is_secret && !self.learn(name, [value, &encoded]);
            shown.push(if is_hidden { format!("{name}=[masked:{name}]") } else { format!("{name}={encoded}") });
            sent.push(format!("{name}={encoded}"));
        }
        let mut request = self.client.request(Method::POST, JSON, Some(sent.join("&")));
        request.shown_body = Some(shown.join("&").into());
        request.headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/x-www-form-urlencoded"));
        request.headers.extend(basic.map(|value| (header::AUTHORIZATION, value)));
        self.send(url, request).await
    }

    /// Teaches the capture a secret's forms, and says whether that is enough to mask it.
    fn learn(&self, name: &str, forms: [&str; 2]) -> bool {
        // The plain one goes last, since the last of a name is what refills a frame.
        self.steps.journal.learn_secrets(forms.iter().rev().map(|&form| (name.into(), form.into())));
        forms[0].chars().count() >= SHORTEST_MASKED_VALUE
    }

    async fn send(&self, url: &Url, request: Request) -> Result<OAuthResponse> {
        let verb = request.method.clone();
        let exchange = tokio::time::timeout(self.time_limit, self.exchange(Request { url: url.clone(), ..request }));
        let silent = |_| {
            let message = format!("{url} gave no answer within {} s", self.time_limit.as_secs_f64());
            Failure::new(FailureCode::TimedOut, message).side(Side::Network)
        };
        let answer = exchange.await.map_err(silent).flatten();
        match &answer {
            Ok(OAuthResponse { seq, status, .. }) => {
                self.steps.add_line_about(Some(*seq), format!("{verb} {url} → {status}"))
            }
            Err(_) => self.steps.add_line(format!("{verb} {url} → no usable answer")),
        }
        answer
    }

    async fn exchange(&self, request: Request) -> Result<OAuthResponse> {
        let gives_secrets = request.method == Method::POST;
        let mut response = self.client.send(request, |seq| self.file_under_cause(seq)).await?;
        let (body, ending) = response.unrecorded_body(LARGEST_DOCUMENT).await;
        let (status, text) = (response.status, String::from_utf8_lossy(&body));
        let parsed = Json::parse(text.trim_start_matches('\u{feff}')).ok().filter(|_| ending.is_ok());
        let mut shown = text.to_string();
        match parsed {
            Some(json) if gives_secrets => self.hide_members(json, &mut shown),
            // Nobody can tell where in a broken answer its tokens are.
            None if gives_secrets && status.is_success() && !body.is_empty() => shown = "[masked:unreadable]".into(),
            _ => {}
        }
        response.record(Channel::Body, if shown == text { body.as_slice() } else { shown.as_bytes() });
        ending?;
        let document = parsed.and_then(|json| serde_json::from_str(json.text()).ok()).filter(Value::is_object);
        let excerpt = self.steps.journal.excerpt(shown.as_bytes(), 300);
        Ok(OAuthResponse { status, document: document.unwrap_or_default(), excerpt, seq: response.seq })
    }

    fn hide_members(&self, json: Json<'_>, shown: &mut String) {
        for (name, member) in json.members().0 {
            match member.string().filter(|value| is_secret_name(&name) && !value.is_empty()) {
                Some(value) if !self.learn(&name, [&value, member.text().trim_matches('"')]) => {
                    *shown = shown.replace(member.text(), &Value::from(format!("[masked:{name}]")).to_string());
                }
                _ => self.hide_members(member, shown),
            }
        }
    }

    /// Puts on the timeline what passed through the browser, where Merak sees only the addresses.
    pub fn note(&self, message: String) -> u64 {
        let seq = self.steps.journal.observe(Channel::Note, None, &Note { message, ..Note::default() });
        self.file_under_cause(seq);
        seq
    }

    fn file_under_cause(&self, seq: u64) {
        if let Some(cause) = self.cause {
            self.steps.journal.group(seq, cause, "A step of the sign-in");
        }
    }
}

pub(super) fn form_encoded(text: &str) -> String {
    form_urlencoded::byte_serialize(text.as_bytes()).collect()
}
