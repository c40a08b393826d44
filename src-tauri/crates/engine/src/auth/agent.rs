//! The HTTP requests of one flow: checked, recorded without their secrets, and told as lines of a step.

use std::net::IpAddr;
use std::time::Duration;

use merak_wire::mask::is_secret_name;
use merak_wire::{Channel, Json, Note, RowStatus, Side};
use reqwest::header::{self, HeaderValue};
use reqwest::{Method, StatusCode};
use serde_json::Value;
use url::{Url, form_urlencoded};

use super::addresses::GuardedResolver;
use super::trail::breach;
use super::{Reach, Trail};
use crate::profile::{Profile, parse_url};
use crate::transport::{Client, Request, Routes};
use crate::{Failure, FailureCode, Result};

const LARGEST_DOCUMENT: usize = 1 << 20;
/// The capture masks no shorter value, so those are masked here, by the field that they stand in.
const SHORTEST_MASKED_VALUE: usize = 8;
const JSON: &str = "application/json";

pub(super) struct Agent<'a> {
    pub trail: &'a Trail,
    pub reach: Reach,
    client: Client,
    patience: Duration,
    /// The request that all this is done for.
    cause: Option<u64>,
}

pub(super) struct Answer {
    pub status: StatusCode,
    /// Null unless the body is a JSON object.
    pub document: Value,
    pub excerpt: String,
    pub seq: u64,
}

impl Answer {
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

impl<'a> Agent<'a> {
    pub fn new(trail: &'a Trail, profile: &Profile, peer: Option<IpAddr>, cause: Option<u64>) -> Result<Self> {
        let server = parse_url(profile.url.as_deref().unwrap_or_default())?;
        let reach = Reach::new(&server, peer, profile.oauth.issuer.is_some());
        let resolver = GuardedResolver { reach: reach.clone(), proxies: Routes::new(&profile.network).proxy_hosts() };
        let client = Client::guarded(profile, trail.journal.clone(), reach.clone(), resolver)?;
        Ok(Self { trail, reach, client, patience: profile.idle_timeout(), cause })
    }

    /// An address that a document names, once it is known to be usable.
    pub fn address(&self, name: &str, text: &str) -> Result<Url> {
        let refuse = |why: &str| {
            let rule = "MCP authorization: addresses are absolute, use HTTPS, and lead into no private network";
            breach(rule, format!("The {name} {text:?} is refused: {why}"))
        };
        let url = Url::parse(text).map_err(|error| refuse(&error.to_string()))?;
        self.reach.check(&url).map_err(refuse)?;
        Ok(url)
    }

    pub async fn get(&self, url: &Url) -> Result<Answer> {
        let answer = self.send(url, self.client.request(Method::GET, JSON, None)).await?;
        if answer.status == StatusCode::NOT_FOUND {
            self.trail.journal.note(Some(answer.seq), RowStatus::Probe, "HTTP 404: no metadata at this address");
        }
        Ok(answer)
    }

    pub async fn post_json(&self, url: &Url, body: &Value) -> Result<Answer> {
        self.send(url, self.client.request(Method::POST, JSON, Some(body.to_string()))).await
    }

    pub async fn post_form(&self, url: &Url, fields: &[(&str, String)], basic: Option<HeaderValue>) -> Result<Answer> {
        let (mut sent, mut shown) = (Vec::new(), Vec::new());
        for (name, value) in fields {
            let spelled = form_encoded(value);
            let is_secret = is_secret_name(name) || matches!(*name, "code" | "code_verifier" | "client_assertion");
            let is_hidden = is_secret && !self.learn(name, [value, &spelled]);
            shown.push(if is_hidden { format!("{name}=[masked:{name}]") } else { format!("{name}={spelled}") });
            sent.push(format!("{name}={spelled}"));
        }
        let mut request = self.client.request(Method::POST, JSON, Some(sent.join("&")));
        request.shown_body = Some(shown.join("&").into());
        request.headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/x-www-form-urlencoded"));
        request.headers.extend(basic.map(|value| (header::AUTHORIZATION, value)));
        self.send(url, request).await
    }

    /// Teaches the capture a secret's spellings, and says whether that is enough to mask it.
    fn learn(&self, name: &str, spellings: [&str; 2]) -> bool {
        // The plain one goes last, since the last of a name is what refills a frame.
        self.trail.journal.learn_secrets(spellings.iter().rev().map(|&spelling| (name.into(), spelling.into())));
        spellings[0].chars().count() >= SHORTEST_MASKED_VALUE
    }

    async fn send(&self, url: &Url, request: Request) -> Result<Answer> {
        let verb = request.method.clone();
        let exchange = tokio::time::timeout(self.patience, self.exchange(Request { url: url.clone(), ..request }));
        let silent = |_| {
            let message = format!("{url} gave no answer within {} s", self.patience.as_secs_f64());
            Failure::new(FailureCode::TimedOut, message).side(Side::Network)
        };
        let answer = exchange.await.map_err(silent).flatten();
        match &answer {
            Ok(Answer { seq, status, .. }) => self.trail.say_of(Some(*seq), format!("{verb} {url} → {status}")),
            Err(_) => self.trail.say(format!("{verb} {url} → no usable answer")),
        }
        answer
    }

    async fn exchange(&self, request: Request) -> Result<Answer> {
        let gives_secrets = request.method == Method::POST;
        let mut response = self.client.send(request, |seq| self.file_under_cause(seq)).await?;
        let (body, ending) = response.unrecorded_body(LARGEST_DOCUMENT).await;
        let (status, text) = (response.status(), String::from_utf8_lossy(&body));
        let parsed = Json::parse(text.trim_start_matches('\u{feff}')).ok().filter(|_| ending.is_ok());
        let mut shown = text.to_string();
        match parsed {
            Some(json) if gives_secrets => self.hide_members(json, &mut shown),
            // Nobody can tell where in a broken answer its tokens are.
            None if gives_secrets && status.is_success() && !body.is_empty() => shown = "[masked:unreadable]".into(),
            _ => {}
        }
        response.record_body(if shown == text { body.as_slice() } else { shown.as_bytes() });
        ending?;
        let document = parsed.and_then(|json| serde_json::from_str(json.text()).ok()).filter(Value::is_object);
        let excerpt = self.trail.journal.excerpt(shown.as_bytes(), 300);
        Ok(Answer { status, document: document.unwrap_or_default(), excerpt, seq: response.seq })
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
        let seq = self.trail.journal.observe(Channel::Note, None, &Note { message, ..Note::default() });
        self.file_under_cause(seq);
        seq
    }

    fn file_under_cause(&self, seq: u64) {
        if let Some(cause) = self.cause {
            self.trail.journal.group(seq, cause, "A step of the sign-in");
        }
    }
}

pub(super) fn form_encoded(text: &str) -> String {
    form_urlencoded::byte_serialize(text.as_bytes()).collect()
}
