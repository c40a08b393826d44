use merak_base::{Failure, FailureCode, Result};
use merak_wire::frame::{self, Body, Frame};
use merak_wire::json::JsonBuf;
use merak_wire::{Json, Side};

const HEADER_MISMATCH: i64 = -32020;

/// The server's answer to a request, a JSON-RPC error included, exactly as it came.
#[derive(Debug, Clone)]
pub struct Reply {
    pub frame: JsonBuf,
    /// The `result` or `error` member.
    pub(crate) content: JsonBuf,
    pub is_error: bool,
    /// How the frame departs from JSON-RPC, if it does.
    pub flaw: Option<&'static str>,
    pub seq: u64,
    pub(crate) http_status: Option<u16>,
}

impl Reply {
    pub(crate) fn new(frame: &Frame<'_>, content: Json<'_>, seq: u64) -> Self {
        let (copy, is_error) = (frame.text.to_buf(), matches!(frame.body, Body::Error { .. }));
        Self {
            content: copy.same_part(frame.text, content),
            frame: copy,
            is_error,
            flaw: frame.flaw,
            seq,
            http_status: None,
        }
    }

    /// The body of an HTTP error, if it is a JSON-RPC error.
    pub(crate) fn of_refusal(body: &[u8], seq: u64, status: u16) -> Option<Self> {
        let frame = frame::parse(body).frames.pop()?.ok()?;
        let Body::Error { error, .. } = frame.body else { return None };
        Some(Self { http_status: Some(status), ..Self::new(&frame, error, seq) })
    }

    /// The `result` or `error` member.
    pub fn content(&self) -> Json<'_> {
        self.content.json()
    }

    pub fn result(&self) -> Result<Json<'_>> {
        if !self.is_error {
            return Ok(self.content());
        }
        let described = frame::describe_error(self.content());
        let message = format!("The server answered with error {}", merak_wire::text::clip(&described, 4000));
        let data = self.content().get("data").map(|data| merak_wire::text::clip(data.text(), 4000).into_owned());
        let side = (self.error_code() == Some(-32603)).then_some(Side::Server);
        Err(Failure { side, http_status: self.http_status, ..Failure::new(FailureCode::Rpc, message).detail(data) })
    }

    /// The HTTP error that it stands for, if it came from a rate limit, a gateway or the server's transport. The call
    /// then never ran.
    pub fn turned_away(&self) -> Option<Failure> {
        let failure = self.http_status.and_then(|_| self.result().err())?;
        // The Python SDK's transport has given its own errors the id "server-error".
        let names_no_request =
            self.frame.json().get("id").is_none_or(|id| matches!(id.text(), "null" | r#""server-error""#));
        let message = format!("HTTP {}: {failure}", self.http_status?);
        (names_no_request || self.is_header_mismatch() || failure.is_inconclusive()).then_some(Failure {
            code: FailureCode::Http,
            message,
            ..failure
        })
    }

    /// Whether the transport found the request's headers at odds with its body.
    pub fn is_header_mismatch(&self) -> bool {
        self.error_code() == Some(HEADER_MISMATCH)
    }

    pub fn error_code(&self) -> Option<i64> {
        self.is_error.then(|| self.content().get("code")?.text().parse().ok()).flatten()
    }

    /// Whether a tool ran and said that it failed.
    pub fn is_tool_error(&self) -> bool {
        !self.is_error && self.content().get("isError").is_some_and(Json::is_true)
    }
}
