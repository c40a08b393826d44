//! What a session is waiting for. Callers file their requests here, and transports settle them.

use std::collections::VecDeque;
use std::sync::Arc;

use merak_wire::Revision;
use merak_wire::frame::Id;
use merak_wire::json::{JsonBuf, Object};
use parking_lot::Mutex;
use rmcp::model::RequestId;
use serde::Serialize;
use tokio::sync::{Notify, mpsc, oneshot};
use tokio_util::sync::CancellationToken;
use ts_rs::TS;

use super::exchange::{envelope, message};
use super::tasks::Followed;
use super::{Desk, Exchange, Reply, Subscription};
use crate::auth::Authorizer;
use crate::catalog::ItemKind;
use crate::journal::Journal;
use crate::profile::TransportKind;
use crate::transport::{Expects, Outgoing, StderrTail};
use crate::{Event, Failure, Result};

const REMEMBERED_ABANDONED: usize = 1000;

pub(crate) struct Router {
    pub journal: Arc<Journal>,
    pub transport: TransportKind,
    pub stderr: StderrTail,
    pub desk: Desk,
    pub authorizer: Option<Authorizer>,
    pub ended: CancellationToken,
    /// Rung when a list has gone stale or the HTTP session has expired.
    pub needs_attention: Notify,
    outbox: mpsc::UnboundedSender<Outgoing>,
    settled: mpsc::UnboundedSender<RequestId>,
    pub(super) state: Mutex<State>,
}

#[derive(Default)]
pub(super) struct State {
    pub pending: Vec<Pending>,
    /// Requests that nobody waits for any more. A reply to one is late, not unknown.
    pub abandoned: VecDeque<Id>,
    pub stale_lists: Vec<ItemKind>,
    pub is_expired: bool,
    /// Why the transport ended, and the record that shows it.
    pub ending: Option<(Failure, Option<u64>)>,
    pub revision: Option<Revision>,
    pub tasks: Vec<Followed>,
    pub subscriptions: Vec<Subscription>,
    streams: Vec<Arc<Waiting>>,
}

pub(super) struct Pending {
    number: RequestId,
    pub id: Option<Id>,
    pub progress_token: Option<Id>,
    pub exchange: Arc<Exchange>,
    since: i64,
}

/// A pending request or an open stream.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Waiting {
    pub label: String,
    pub since: f64,
    pub stream: bool,
}

impl Waiting {
    fn new(label: &str, since: i64, stream: bool) -> Self {
        Self { label: label.into(), since: since as f64 / 1000.0, stream }
    }
}

/// Lists a stream as open for as long as this lives.
pub(crate) struct ShownStream(Arc<Router>, Arc<Waiting>);

impl Drop for ShownStream {
    fn drop(&mut self) {
        self.0.change(|state| state.streams.retain(|stream| !Arc::ptr_eq(stream, &self.1)));
    }
}

impl Router {
    pub fn new(
        journal: Arc<Journal>,
        transport: TransportKind,
        desk: Desk,
        authorizer: Option<Authorizer>,
        outbox: mpsc::UnboundedSender<Outgoing>,
        settled: mpsc::UnboundedSender<RequestId>,
    ) -> Self {
        let (stderr, ended, needs_attention, state) = Default::default();
        Self { journal, transport, stderr, desk, authorizer, ended, needs_attention, outbox, settled, state }
    }

    pub(super) fn change<R>(&self, edit: impl FnOnce(&mut State) -> R) -> R {
        let outcome = edit(&mut self.state.lock());
        self.journal.tell(Event::Changed);
        outcome
    }

    /// The revision that is being spoken or tried.
    pub fn revision(&self) -> Option<Revision> {
        self.state.lock().revision
    }

    pub(super) fn dispatch(&self, number: RequestId, exchange: Arc<Exchange>) {
        let (text, id, progress_token) = exchange.spell(JsonBuf::from(number.clone().into_json_value()).json());
        let pending = Pending { number, id, progress_token, exchange: exchange.clone(), since: merak_capture::now() };
        let ending = self.change(|state| {
            state.pending.push(pending);
            state.ending.clone()
        });
        match ending {
            Some((failure, _)) => self.settle(&exchange, Err(failure)),
            None => drop(self.outbox.send(Outgoing { text, expects: Expects::Reply(exchange) })),
        }
    }

    /// Queues a message that expects no reply.
    pub fn deliver(&self, text: String) -> oneshot::Receiver<Result<()>> {
        let (sender, delivery) = oneshot::channel();
        let _ = self.outbox.send(Outgoing { text, expects: Expects::Delivery(sender) });
        delivery
    }

    pub fn awaits(&self, exchange: &Arc<Exchange>) -> bool {
        self.state.lock().pending.iter().any(|pending| Arc::ptr_eq(&pending.exchange, exchange))
    }

    /// Gives a request its outcome, unless it has one.
    pub fn settle(&self, exchange: &Arc<Exchange>, outcome: Result<Reply>) {
        if let Some(pending) = self.withdraw(|pending| Arc::ptr_eq(&pending.exchange, exchange), outcome.is_err()) {
            *exchange.outcome.lock() = Some(outcome);
            let _ = self.settled.send(pending.number);
        }
    }

    /// Stops waiting for a request and tells the server so, in the way that its era and transport have.
    pub(super) fn abandon(&self, number: &RequestId, reason: &str) {
        let Some(pending) = self.withdraw(|pending| pending.number == *number, true) else { return };
        if self.transport == TransportKind::Http && self.revision().is_some_and(Revision::is_modern) {
            pending.exchange.hang_up.cancel();
        } else if let Some(id) = pending.id.filter(|_| !pending.exchange.is_opening()) {
            let params = Object::new().with("requestId", id.json()).with_string("reason", reason);
            self.deliver(message(envelope(), "notifications/cancelled", &params));
        }
    }

    fn withdraw(&self, is_it: impl Fn(&Pending) -> bool, is_unanswered: bool) -> Option<Pending> {
        self.change(|state| {
            let pending = state.pending.remove(state.pending.iter().position(is_it)?);
            state.abandoned.extend(pending.id.clone().filter(|_| is_unanswered));
            if state.abandoned.len() > REMEMBERED_ABANDONED {
                state.abandoned.pop_front();
            }
            Some(pending)
        })
    }

    /// Fails all that is pending and all that follows. The first cause stands.
    pub fn end(&self, failure: Failure, shown_by: Option<u64>) {
        let (failure, exchanges) = self.change(|state| {
            let exchanges: Vec<_> = state.pending.iter().map(|pending| pending.exchange.clone()).collect();
            (state.ending.get_or_insert((failure, shown_by)).0.clone(), exchanges)
        });
        exchanges.iter().for_each(|exchange| self.settle(exchange, Err(failure.clone())));
        self.ended.cancel();
    }

    pub fn ending(&self) -> Option<Failure> {
        self.state.lock().ending.as_ref().map(|(failure, _)| failure.clone())
    }

    pub fn expire_session(&self) {
        self.state.lock().is_expired = true;
        self.needs_attention.notify_one();
    }

    pub fn take_stale_lists(&self) -> Vec<ItemKind> {
        std::mem::take(&mut self.state.lock().stale_lists)
    }

    pub fn mark_stale(&self, kinds: &[ItemKind]) {
        let mut state = self.state.lock();
        state.stale_lists.retain(|kind| !kinds.contains(kind));
        state.stale_lists.extend(kinds);
        self.needs_attention.notify_one();
    }

    pub fn show_stream(self: &Arc<Self>, label: &str) -> ShownStream {
        let stream = Arc::new(Waiting::new(label, merak_capture::now(), true));
        self.change(|state| state.streams.push(stream.clone()));
        ShownStream(self.clone(), stream)
    }

    pub fn waiting(&self) -> Vec<Waiting> {
        let state = self.state.lock();
        let shown =
            |pending: &Pending| Waiting::new(&pending.exchange.label, pending.since, pending.exchange.is_standing());
        state.pending.iter().map(shown).chain(state.streams.iter().map(|stream| (**stream).clone())).collect()
    }
}
