//! One request, from its text to its outcome. Sessions make it, and transports send it.

mod control;
mod reply;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use merak_base::{Failure, FailureCode, Result};
use merak_wire::frame::Id;
use merak_wire::json::Object;
use merak_wire::mcp_headers::Header;
use tokio::sync::SetOnce;
use tokio_util::sync::CancellationToken;

pub use self::control::Control;
pub use self::reply::Reply;
use crate::journal::Journal;

#[derive(Default)]
pub struct Exchange {
    pub method: String,
    /// How it is listed among what a connection waits for.
    pub label: String,
    pub text: String,
    /// What its reply will come under. A hand-typed frame may have none that can be read.
    pub id: Option<Id>,
    pub progress_token: Option<Id>,
    /// Sent over modern HTTP besides those that follow from the message.
    pub headers: Vec<Header>,
    pub control: Arc<Control>,
    /// Closes the request's own HTTP stream.
    pub hang_up: CancellationToken,
    /// It repeats the first request of its call, and nothing on the wire says so.
    pub is_retry: bool,
    /// A refusal starts no sign-in, since one has just failed.
    pub skips_sign_in: bool,
    /// Only the total time limit holds for it.
    pub may_be_silent: bool,
    pub since: i64,
    outcome: SetOnce<Result<Reply>>,
    was_sent: AtomicBool,
}

impl Exchange {
    pub fn new(method: &str, text: String, control: Arc<Control>) -> Self {
        Self {
            method: method.into(),
            label: method.into(),
            text,
            control,
            since: merak_capture::now(),
            ..Self::default()
        }
    }

    /// Gives it its outcome. False means that it had one, which stands.
    pub fn settle(&self, outcome: Result<Reply>) -> bool {
        self.outcome.set(outcome).is_ok()
    }

    pub fn is_settled(&self) -> bool {
        self.outcome.initialized()
    }

    pub async fn outcome(&self) -> Result<Reply> {
        self.outcome.wait().await.clone()
    }

    pub fn failure(&self) -> Option<&Failure> {
        self.outcome.get()?.as_ref().err()
    }

    /// Called each time that a transport sends it.
    pub fn recorded_as(&self, journal: &Journal, seq: u64) {
        let is_repeat = self.was_sent.swap(true, Ordering::Relaxed) || self.is_retry;
        match (self.control.seq(), self.control.cause) {
            (Some(first), _) if is_repeat => journal.group(seq, first, "Repeats an earlier request"),
            (None, Some(cause)) => journal.group(seq, cause, "Sent because of an earlier message"),
            _ => {}
        }
        self.control.recorded_as(seq);
    }

    /// The requests that open a conversation, which the protocol forbids to cancel.
    pub fn is_opening(&self) -> bool {
        matches!(self.method.as_str(), "initialize" | "server/discover")
    }

    /// It is meant to stay open, so no time limit holds for it.
    pub fn is_standing(&self) -> bool {
        self.method == "subscriptions/listen"
    }
}

pub fn cancelled() -> Failure {
    Failure::new(FailureCode::Cancelled, "Cancelled")
}

pub(crate) fn envelope() -> Object {
    Object::new().with_string("jsonrpc", "2.0")
}

pub(crate) fn message(envelope: Object, method: &str, params: &Object) -> String {
    let message = envelope.with_string("method", method);
    let message = if params.is_empty() { message } else { message.with("params", params.build().json()) };
    message.build().json().text().into()
}
