//! Reading JSON-RPC envelopes. A frame with a small flaw is still understood, and the flaw is reported beside it.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::json::{Json, JsonError, JsonKind};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Frame<'a> {
    pub text: Json<'a>,
    pub body: Body<'a>,
    pub flaw: Option<&'static str>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Body<'a> {
    Request {
        id: Id,
        method: String,
        params: Json<'a>,
    },
    Notification {
        method: String,
        params: Json<'a>,
    },
    Result {
        id: Id,
        result: Json<'a>,
    },
    /// The id is absent when the peer could not read the request's.
    Error {
        id: Option<Id>,
        error: Json<'a>,
    },
}

/// A request id, spelled as it was on the wire.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Id(String);

impl Id {
    pub fn of(json: Json<'_>) -> Self {
        // Two spellings of one string, such as "é" and "\u00e9", are the same id.
        Self(json.string().map_or_else(|| json.text().into(), |text| crate::json::quote(&text)))
    }

    pub fn json(&self) -> Json<'_> {
        Json::leading(&self.0).unwrap_or(Json::EMPTY_OBJECT)
    }

    /// The same for `3`, `"3"` and `3.0`, which sloppy servers confuse.
    pub fn loose(&self) -> &str {
        let bare = self.0.trim_matches('"');
        bare.strip_suffix(".0").unwrap_or(bare)
    }
}

impl std::fmt::Display for Id {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&crate::text::clip(&self.0, 60))
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Malformed {
    #[error("is blank")]
    Blank,
    #[error("is not UTF-8")]
    NotUtf8,
    #[error("is not JSON")]
    NotJson,
    #[error("is broken JSON ({0})")]
    BrokenJson(serde_json::Error),
    #[error("is nested deeper than the limit of {} levels", crate::limits::NESTING_LEVELS)]
    TooDeep,
    #[error("is not a JSON-RPC message ({0})")]
    NotJsonRpc(&'static str),
}

/// What one line, body or event held: one frame, or a batch of them.
#[derive(Debug)]
pub struct Payload<'a> {
    pub frames: Vec<Result<Frame<'a>, Malformed>>,
    pub is_batch: bool,
}

pub fn parse(bytes: &[u8]) -> Payload<'_> {
    let single = |frame| Payload { frames: vec![frame], is_batch: false };
    let json = match read_json(bytes) {
        Ok(json) => json,
        Err(malformed) => return single(Err(malformed)),
    };
    let batch: Vec<_> = json.items().into_iter().map(Frame::of).collect();
    if batch.iter().any(Result::is_ok) { Payload { frames: batch, is_batch: true } } else { single(Frame::of(json)) }
}

fn read_json(bytes: &[u8]) -> Result<Json<'_>, Malformed> {
    let text = std::str::from_utf8(bytes).map_err(|_| Malformed::NotUtf8)?.trim_ascii();
    Json::parse(text).map_err(|error| match error {
        _ if text.is_empty() => Malformed::Blank,
        JsonError::TooDeep => Malformed::TooDeep,
        JsonError::Syntax(error) if text.starts_with('{') => Malformed::BrokenJson(error),
        JsonError::Syntax(_) => Malformed::NotJson,
    })
}

impl<'a> Frame<'a> {
    pub fn of(text: Json<'a>) -> Result<Self, Malformed> {
        if !text.is_object() {
            return Err(Malformed::NotJsonRpc("it is not an object"));
        }
        let envelope = Envelope::of(text);
        let is_versioned = envelope.version.and_then(Json::decoded).as_deref() == Some("2.0");
        let body = body_of(&envelope, is_versioned).map_err(Malformed::NotJsonRpc)?;
        let flaw = match &body {
            _ if !is_versioned => Some("lacks \"jsonrpc\":\"2.0\""),
            Body::Result { .. } | Body::Error { .. } if envelope.result.and(envelope.error).is_some() => {
                Some("has both result and error")
            }
            Body::Result { result, .. } if !result.is_object() => Some("has a result that is not an object"),
            Body::Error { error, .. } if !is_error_object(*error) => Some("has an error without a code and a message"),
            Body::Request { params, .. } | Body::Notification { params, .. } if !params.is_object() => {
                Some("has params that are not an object")
            }
            _ => None,
        };
        Ok(Self { text, body, flaw })
    }
}

/// The members that JSON-RPC defines. Of repeated ones the last counts.
#[derive(Default)]
struct Envelope<'a> {
    version: Option<Json<'a>>,
    id: Option<Json<'a>>,
    method: Option<Json<'a>>,
    params: Option<Json<'a>>,
    result: Option<Json<'a>>,
    error: Option<Json<'a>>,
}

impl<'a> Envelope<'a> {
    fn of(frame: Json<'a>) -> Self {
        let mut envelope = Self::default();
        for (key, value) in frame.named() {
            match &*key {
                "jsonrpc" => envelope.version = Some(value),
                "id" => envelope.id = Some(value),
                "method" => envelope.method = Some(value),
                "params" => envelope.params = Some(value),
                "result" => envelope.result = Some(value),
                "error" => envelope.error = Some(value),
                _ => {}
            }
        }
        envelope
    }
}

fn body_of<'a>(envelope: &Envelope<'a>, is_versioned: bool) -> Result<Body<'a>, &'static str> {
    let present = |member: Option<Json<'a>>| member.filter(|value| value.kind() != JsonKind::Null);
    let id = present(envelope.id).map(Id::of);
    let params = present(envelope.params).unwrap_or(Json::EMPTY_OBJECT);
    match (id, envelope.method.and_then(Json::string), present(envelope.error), envelope.result) {
        // Structured log lines often have a "method" or an "error" too.
        (None, ..) | (_, Some(_), ..) if !is_versioned => Err("it has no \"jsonrpc\":\"2.0\""),
        (Some(id), Some(method), ..) => Ok(Body::Request { id, method, params }),
        (None, Some(method), ..) => Ok(Body::Notification { method, params }),
        (id, None, Some(error), _) => Ok(Body::Error { id, error }),
        (Some(id), None, None, Some(result)) => Ok(Body::Result { id, result }),
        (None, None, None, Some(_)) => Err("its result has no id"),
        (_, None, None, None) => Err("it has no method, result or error"),
    }
}

fn is_error_object(error: Json<'_>) -> bool {
    let members = error.members();
    members.get("code").and_then(Json::number).is_some() && members.string("message").is_some()
}

/// The id of what looks like a ruined reply, so that its caller need not wait out the time limit.
pub fn salvage_id(bytes: &[u8]) -> Option<Id> {
    const ID: &str = r#"["']id["']\s*:\s*(\d+|"[^"\\]{1,80}")"#;
    const VERSION: &str = r#"["']jsonrpc["']\s*:\s*["']2\.0["']"#;
    static BESIDE_VERSION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!(r"{VERSION}\s*,\s*{ID}|{ID}\s*,\s*{VERSION}|^\s*\{{\s*{ID}\s*,\s*.(?:result|error).\s*:"))
            .expect("the pattern is fixed")
    });
    let ends = [&bytes[..bytes.len().min(256)], &bytes[bytes.len().saturating_sub(256)..]];
    if memchr::memmem::find(ends[0], b"\"method\"").is_some() {
        return None;
    }
    let found = ends.into_iter().find_map(|end| BESIDE_VERSION.captures(end))?;
    let id = found.iter().skip(1).flatten().next()?;
    Json::parse(std::str::from_utf8(id.as_bytes()).ok()?).ok().map(Id::of)
}

/// "-32601 Method not found".
pub fn describe_error(error: Json<'_>) -> String {
    let members = error.members();
    match (members.get("code"), members.string("message")) {
        (Some(code), Some(message)) => format!("{code} {message}"),
        _ => error.text().into(),
    }
}
