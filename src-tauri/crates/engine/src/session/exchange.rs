//! One request, from the caller's wish to its outcome.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use merak_wire::frame::{self, Id};
use merak_wire::json::{JsonBuf, Object};
use merak_wire::mcp_headers::Header;
use merak_wire::{Json, Side};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::Control;
use crate::journal::Journal;
use crate::{Failure, FailureCode, Result};

/// The server's answer to a request, a JSON-RPC error included, exactly as it came.
#[derive(Debug, Clone)]
pub struct Reply {
    pub frame: JsonBuf,
    /// The `result` or `error` member.
    pub(super) content: JsonBuf,
    pub is_error: bool,
    pub seq: u64,
    pub(crate) http_status: Option<u16>,
}

impl Reply {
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

    pub fn error_code(&self) -> Option<i64> {
        self.is_error.then(|| self.content().get("code")?.text().parse().ok()).flatten()
    }

    /// Whether a tool ran and said that it failed.
    pub fn is_tool_error(&self) -> bool {
        !self.is_error && self.content().get("isError").is_some_and(Json::is_true)
    }
}

#[derive(Debug)]
pub(crate) enum Draft {
    /// Given its id, and a progress token if it wants one, on the way out.
    Composed { params: Object, meta: Object, wants_progress: bool },
    /// Typed by hand, and answered under `id`, if it has one that can be read.
    Verbatim { text: String, id: Option<Id>, progress_token: Option<Id> },
}

/// Which of the profile's time limits hold for a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Patience {
    IdleAndTotal,
    Total,
    /// It is meant to stay open.
    Endless,
}

pub(crate) struct Exchange {
    pub method: String,
    /// How it is listed among what a connection waits for.
    pub label: String,
    pub draft: Draft,
    /// Sent over modern HTTP besides those that follow from the message.
    pub headers: Vec<Header>,
    pub control: Arc<Control>,
    /// Closes the request's own HTTP stream.
    pub hang_up: CancellationToken,
    pub outcome: Mutex<Option<Result<Reply>>>,
    pub patience: Patience,
    /// It repeats the first request of its call, and nothing on the wire says so.
    pub is_retry: bool,
    was_sent: AtomicBool,
    journal: Arc<Journal>,
}

impl Exchange {
    pub fn new(method: &str, draft: Draft, control: Arc<Control>, journal: Arc<Journal>) -> Self {
        let (headers, hang_up, outcome, is_retry, was_sent) = Default::default();
        let patience = if method == "subscriptions/listen" { Patience::Endless } else { Patience::IdleAndTotal };
        let (method, label) = (method.into(), method.into());
        Self { method, label, draft, headers, control, hang_up, outcome, patience, is_retry, was_sent, journal }
    }

    /// Called each time that a transport sends it.
    pub fn recorded_as(&self, seq: u64) {
        let is_repeat = self.was_sent.swap(true, Ordering::Relaxed) || self.is_retry;
        match (self.control.seq(), self.control.cause) {
            (Some(first), _) if is_repeat => self.journal.group(seq, first, "Repeats an earlier request"),
            (None, Some(cause)) => self.journal.group(seq, cause, "Sent because of an earlier message"),
            _ => {}
        }
        self.control.recorded_as(seq);
    }

    /// The requests that open a conversation, which the protocol forbids to cancel.
    pub fn is_opening(&self) -> bool {
        matches!(self.method.as_str(), "initialize" | "server/discover")
    }

    pub fn is_standing(&self) -> bool {
        self.patience == Patience::Endless
    }

    /// The text to send, with the ids under which its reply and its progress will come.
    pub fn spell(&self, number: Json<'_>) -> (String, Option<Id>, Option<Id>) {
        let (params, meta, wants_progress) = match &self.draft {
            Draft::Verbatim { text, id, progress_token } => return (text.clone(), id.clone(), progress_token.clone()),
            Draft::Composed { params, meta, wants_progress } => (params.clone(), meta.clone(), *wants_progress),
        };
        let meta = if wants_progress { Object::new().with("progressToken", number).merged(meta) } else { meta };
        let progress_token = meta.build().json().get("progressToken").map(Id::of);
        let params = if meta.is_empty() { params } else { params.with("_meta", meta.build().json()) };
        let text = message(envelope().with("id", number), &self.method, &params);
        (text, Some(Id::of(number)), progress_token)
    }
}

pub(crate) fn envelope() -> Object {
    Object::new().with_string("jsonrpc", "2.0")
}

pub(crate) fn message(envelope: Object, method: &str, params: &Object) -> String {
    let message = envelope.with_string("method", method);
    let message = if params.is_empty() { message } else { message.with("params", params.build().json()) };
    message.build().json().text().into()
}
