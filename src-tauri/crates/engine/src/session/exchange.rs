//! One request, from the caller's wish to its outcome.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use merak_wire::frame::{self, Id};
use merak_wire::json::{JsonBuf, Object};
use merak_wire::mcp_headers::Header;
use merak_wire::{Json, Side};
use parking_lot::Mutex;
use serde::Serialize;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use ts_rs::TS;

use crate::{Failure, FailureCode, Result};

/// The caller's hold on a request: it can follow it and cancel it.
#[derive(Debug, Default)]
pub struct Control {
    pub(crate) cancelled: CancellationToken,
    pub(crate) progress: watch::Sender<Option<Progress>>,
    seq: AtomicU64,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Progress {
    pub progress: f64,
    pub total: Option<f64>,
    pub message: Option<String>,
}

impl Control {
    pub fn cancel(&self) {
        self.cancelled.cancel();
    }

    pub fn progress(&self) -> Option<Progress> {
        self.progress.borrow().clone()
    }

    /// The request's first record, once it has been sent.
    pub fn seq(&self) -> Option<u64> {
        Some(self.seq.load(Ordering::Relaxed)).filter(|&seq| seq > 0)
    }

    pub(crate) fn recorded_as(&self, seq: u64) {
        self.seq.store(seq, Ordering::Relaxed);
    }
}

/// The server's answer to a request, a JSON-RPC error included, exactly as it came.
#[derive(Debug, Clone)]
pub struct Reply {
    pub frame: JsonBuf,
    pub is_error: bool,
    pub seq: u64,
    pub(crate) http_status: Option<u16>,
}

impl Reply {
    /// The `result` or `error` member.
    pub fn content(&self) -> Json<'_> {
        self.frame.json().get(if self.is_error { "error" } else { "result" }).unwrap_or(Json::EMPTY_OBJECT)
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

#[derive(Debug)]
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
}

impl Exchange {
    pub fn new(method: &str, draft: Draft, control: Arc<Control>) -> Self {
        let (headers, hang_up, outcome) = Default::default();
        Self { method: method.into(), label: method.into(), draft, headers, control, hang_up, outcome }
    }

    /// The requests that open a conversation, which the protocol forbids to cancel.
    pub fn is_opening(&self) -> bool {
        matches!(self.method.as_str(), "initialize" | "server/discover")
    }

    /// A request that is meant to stay open, and so has no time limit.
    pub fn is_standing(&self) -> bool {
        self.method == "subscriptions/listen"
    }

    /// The text to send, with the ids under which its reply and its progress will come.
    pub fn spell(&self, number: Json<'_>) -> (String, Option<Id>, Option<Id>) {
        let (params, meta, wants_progress) = match &self.draft {
            Draft::Verbatim { text, id, progress_token } => return (text.clone(), id.clone(), progress_token.clone()),
            Draft::Composed { params, meta, wants_progress } => (params.clone(), meta.clone(), *wants_progress),
        };
        let meta = if wants_progress { meta.with("progressToken", number) } else { meta };
        let params = if meta.is_empty() { params } else { params.with("_meta", meta.build().json()) };
        let text = message(envelope().with("id", number), &self.method, &params);
        (text, Some(Id::of(number)), wants_progress.then(|| Id::of(number)))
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
