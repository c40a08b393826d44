//! What a session is waiting for. Callers file their requests here, and the replies that come in settle them.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use merak_base::{Failure, Result};
use merak_profiles::{ClientOptions, TransportKind};
use merak_wire::frame::Id;
use merak_wire::json::Object;
use parking_lot::Mutex;
use serde::Serialize;
use tokio::sync::{Notify, mpsc, oneshot};
use tokio_util::sync::CancellationToken;
use ts_rs::TS;

use super::hosted_tasks::HostedTask;
use super::tasks::FollowedTask;
use super::{Answerer, Question, Subscription};
use crate::events::Event;
use crate::exchange::{Exchange, envelope, message};
use crate::journal::Journal;
use crate::transport::{Outgoing, TransportState};

const REMEMBERED_UNANSWERED: usize = 1000;
/// The capabilities that have lists.
pub(super) const LISTS: [&str; 3] = ["tools", "resources", "prompts"];

pub(super) struct Router {
    pub journal: Arc<Journal>,
    pub transport: Arc<TransportState>,
    /// The options as they were when the session began, which is what the server was told.
    pub declared: ClientOptions,
    pub answerer: Option<Answerer>,
    pub outbox: mpsc::UnboundedSender<Outgoing>,
    pub list_has_changed: Notify,
    pub state: Mutex<State>,
}

#[derive(Default)]
pub(super) struct State {
    pub options: ClientOptions,
    /// The requests whose callers still wait.
    pub requests: Vec<Arc<Exchange>>,
    /// The latest ids that have had no reply. A reply to one that nobody waits for is late, not unknown.
    pub unanswered: VecDeque<Id>,
    pub changed_lists: BTreeSet<&'static str>,
    pub tasks: Vec<FollowedTask>,
    pub subscriptions: Vec<Subscription>,
    pub questions: Vec<Arc<Question>>,
    /// How many were cancelled, or for sampling refused.
    pub cancelled_questions: u32,
    /// The server's requests that have no reply yet, and how the server withdraws each.
    pub server_requests: Vec<(Id, CancellationToken)>,
    pub roots_asked_at: Option<tokio::time::Instant>,
    pub hosted_tasks: Vec<Arc<HostedTask>>,
}

/// A pending request or an open stream.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Waiting {
    pub label: String,
    pub since: f64,
    pub stream: bool,
}

impl Router {
    pub fn change<R>(&self, edit: impl FnOnce(&mut State) -> R) -> R {
        let outcome = edit(&mut self.state.lock());
        self.journal.announce(Event::Changed);
        outcome
    }

    pub fn dispatch(&self, exchange: &Arc<Exchange>) {
        let mut state = self.state.lock();
        state.requests.push(exchange.clone());
        state.unanswered.extend(exchange.id.clone());
        if state.unanswered.len() > REMEMBERED_UNANSWERED {
            state.unanswered.pop_front();
        }
        drop(state);
        self.journal.announce(Event::WaitingChanged);
        let _ = self.outbox.send(Outgoing::Request(exchange.clone()));
    }

    /// Queues a message that expects no reply.
    pub fn deliver(&self, text: String) -> oneshot::Receiver<Result<()>> {
        let (sender, delivery) = oneshot::channel();
        let _ = self.outbox.send(Outgoing::Message(text, sender));
        delivery
    }

    /// Fails a request that has no outcome yet, and tells the server so in the way that its era and transport have.
    pub fn abandon(&self, exchange: &Exchange, failure: &Failure) {
        if !exchange.settle(Err(failure.clone())) || self.transport.ended.is_cancelled() {
            return;
        }
        if self.transport.kind == TransportKind::Http && self.transport.is_modern() {
            exchange.hang_up.cancel();
        } else if let Some(id) = exchange.id.as_ref().filter(|_| !exchange.is_opening()) {
            let params = Object::new().with("requestId", id.json()).with_string("reason", &failure.message);
            self.deliver(message(envelope(), "notifications/cancelled", &params));
        }
    }

    /// The requests that have no outcome yet, if `is_wanted`.
    pub fn pending(&self, is_wanted: impl Fn(&Exchange) -> bool) -> Vec<Arc<Exchange>> {
        let state = self.state.lock();
        state.requests.iter().filter(|request| !request.is_settled() && is_wanted(request)).cloned().collect()
    }

    /// The request that a reply under `id` answers. The very same id goes before a sloppy likeness.
    pub fn pending_under(&self, id: &Id) -> Option<Arc<Exchange>> {
        let alike = self.pending(|request| request.id.as_ref().is_some_and(|sent| sent.loose() == id.loose()));
        alike.into_iter().min_by_key(|request| request.id.as_ref() != Some(id))
    }

    pub fn awaiting_reply(&self) -> Vec<Arc<Exchange>> {
        self.pending(|request| !request.is_standing())
    }

    pub fn mark_changed(&self, lists: &[&'static str]) {
        self.state.lock().changed_lists.extend(lists);
        self.list_has_changed.notify_one();
    }

    pub fn waiting(&self) -> Vec<Waiting> {
        let shown =
            |label: &str, since: i64, stream| Waiting { label: label.into(), since: since as f64 / 1000.0, stream };
        let requests = self.pending(|_| true).into_iter().map(|it| shown(&it.label, it.since, it.is_standing()));
        requests.chain(self.transport.streams.lock().iter().map(|it| shown(&it.label, it.since, true))).collect()
    }
}
