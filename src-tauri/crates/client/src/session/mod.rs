//! One conversation with a server over one transport: requests, their time limits and their cancellation.

mod declarations;
mod handshake;
mod hosted_tasks;
#[cfg(test)]
pub mod in_memory;
mod inbound;
mod questions;
mod rounds;
mod router;
mod server_requests;
mod subscriptions;
mod tasks;
#[cfg(test)]
mod tests;
mod time_limits;
mod verbatim;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use merak_base::{Failure, FailureCode, Result};
use merak_profiles::Profile;
use merak_wire::RowStatus;
use merak_wire::frame::Id;
use merak_wire::json::{JsonBuf, Object};
use parking_lot::Mutex;
use tokio::sync::{Notify, mpsc};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

pub use self::handshake::{Approach, ConnectManner, Handshake, Opened};
pub use self::questions::{Answer, Answerer, Question, QuestionKind};
pub use self::rounds::Call;
pub use self::router::Waiting;
use self::router::{Router, State};
pub(crate) use self::server_requests::INVALID_PARAMS;
pub use self::subscriptions::Subscription;
pub use self::verbatim::with_fresh_id;
use crate::events::Event;
use crate::exchange::{Control, Exchange, Reply, cancelled, envelope, message};
use crate::journal::Journal;
use crate::transport::{HttpTransport, Outgoing, RunningTransport, SessionEnd, TransportState};

pub struct Session {
    pub journal: Arc<Journal>,
    pub transport: Arc<TransportState>,
    pub http: Option<Arc<HttpTransport>>,
    pub process_id: Option<u32>,
    router: Arc<Router>,
    profile: Profile,
    manner: ConnectManner,
    next_id: AtomicU64,
    stop: CancellationToken,
    transport_task: tokio::sync::Mutex<Option<JoinHandle<()>>>,
    /// Follows the latest `initialize`.
    opening: Arc<Control>,
    /// What the server said of itself.
    handshake: Mutex<Option<Handshake>>,
    log_level: Mutex<Option<String>>,
    /// Held while an expired HTTP session is replaced.
    renewal: tokio::sync::Mutex<()>,
}

/// Lists a request as waited for. A caller that goes away early cancels it.
struct PendingRequest<'a>(&'a Session, Arc<Exchange>);

impl Drop for PendingRequest<'_> {
    fn drop(&mut self) {
        let Self(session, exchange) = self;
        session.router.abandon(exchange, &cancelled());
        if let Some((failure, seq)) = exchange.failure().zip(exchange.control.latest_seq()) {
            let is_no_fault = failure.code == FailureCode::Cancelled || session.is_stopped();
            let status = if is_no_fault { RowStatus::Cancelled } else { RowStatus::Error };
            session.journal.note(Some(seq), status, &failure.message);
        }
        session.router.state.lock().requests.retain(|request| !Arc::ptr_eq(request, exchange));
        session.journal.announce(Event::WaitingChanged);
    }
}

impl Session {
    pub fn start(
        transport: TransportState,
        profile: &Profile,
        manner: &ConnectManner,
        answerer: Option<Answerer>,
        start_transport: impl FnOnce(SessionEnd) -> Result<RunningTransport>,
    ) -> Result<Self> {
        let ((outbox_sender, outbox), stop) = (mpsc::unbounded_channel(), CancellationToken::new());
        let (journal, transport) = (transport.journal.clone(), Arc::new(transport));
        let router = Arc::new(Router {
            journal: journal.clone(),
            transport: transport.clone(),
            declared: profile.client.clone(),
            answerer,
            outbox: outbox_sender,
            list_has_changed: Notify::new(),
            state: Mutex::new(State { options: profile.client.clone(), ..State::default() }),
        });
        let running = start_transport(SessionEnd {
            state: transport.clone(),
            inbox: router.clone(),
            outbox,
            stop: stop.clone(),
        })?;
        Ok(Self {
            journal,
            transport,
            http: running.http,
            process_id: running.process_id,
            router,
            profile: profile.clone(),
            manner: manner.clone(),
            next_id: manner.first_id.unwrap_or(0).into(),
            stop,
            transport_task: Some(running.task).into(),
            opening: Arc::default(),
            handshake: Mutex::default(),
            log_level: Mutex::new(profile.log_level.clone()),
            renewal: tokio::sync::Mutex::default(),
        })
    }

    /// Ends it without waiting for the transport.
    pub fn stop(&self) {
        self.stop.cancel();
        self.transport.end(Failure::new(FailureCode::Closed, "The connection was closed"), None);
    }

    pub fn is_stopped(&self) -> bool {
        self.stop.is_cancelled()
    }

    /// Returns once the process is gone or the HTTP session is ended.
    pub async fn close(&self) {
        self.stop();
        // Awaited in place, so that a caller who gives up leaves the rest of the wait to the next one.
        let mut task = self.transport_task.lock().await;
        if let Some(task) = task.as_mut() {
            let _ = task.await;
        }
        *task = None;
    }

    pub fn waiting(&self) -> Vec<Waiting> {
        self.router.waiting()
    }

    /// Waits until the server has changed some lists, and names their capabilities.
    pub async fn changed_lists(&self) -> BTreeSet<&'static str> {
        self.router.list_has_changed.notified().await;
        std::mem::take(&mut self.router.state.lock().changed_lists)
    }

    pub fn cancelled_questions(&self) -> u32 {
        self.router.state.lock().cancelled_questions
    }

    pub fn take_list_change(&self, list: &str) -> bool {
        self.router.state.lock().changed_lists.remove(list)
    }

    /// A request under the next id, with the `_meta` that the revision demands.
    pub fn compose(&self, method: &str, params: Object, control: Arc<Control>) -> Exchange {
        self.compose_with(method, params, Object::new(), control)
    }

    /// The profile's `_meta` overrides Merak's, and `meta` overrides both.
    fn compose_with(&self, method: &str, params: Object, meta: Object, control: Arc<Control>) -> Exchange {
        let id = JsonBuf::from(serde_json::Value::from(self.next_id.fetch_add(1, Ordering::Relaxed)));
        let wants_progress = matches!(method, "tools/call" | "resources/read" | "prompts/get");
        let own = if wants_progress { Object::new().with("progressToken", id.json()) } else { Object::new() };
        let meta = own.merged(self.standing_meta()).merged(meta);
        let (has_meta, meta) = (!meta.is_empty(), questions::compact(meta.build().json()));
        let params = if has_meta { params.with("_meta", meta.json()) } else { params };
        let mut exchange = Exchange::new(method, message(envelope().with("id", id.json()), method, &params), control);
        (exchange.id, exchange.progress_token) =
            (Some(Id::of(id.json())), meta.json().get("progressToken").map(Id::of));
        exchange
    }

    /// The `_meta` of every request: what the revision demands, and the profile's own.
    pub fn standing_meta(&self) -> Object {
        self.request_meta().merged(self.router.state.lock().options.meta())
    }

    /// Queues whole lines for a stdio server, past the capture.
    pub fn write_unrecorded(&self, lines: String) {
        let _ = self.router.outbox.send(Outgoing::Unrecorded(lines));
    }

    pub async fn ask(&self, method: &str, params: Object) -> Result<Reply> {
        self.request(self.compose(method, params, Arc::default())).await
    }

    pub async fn request(&self, exchange: Exchange) -> Result<Reply> {
        self.renew_if_expired().await?;
        self.exchange(exchange).await
    }

    async fn exchange(&self, exchange: Exchange) -> Result<Reply> {
        self.transport.failure().map_or(Ok(()), Err)?;
        if exchange.control.is_cancelled() {
            return Err(cancelled());
        }
        let pending = PendingRequest(self, Arc::new(exchange));
        let exchange = &pending.1;
        self.router.dispatch(exchange);
        let failure = tokio::select! {
            biased;
            outcome = exchange.outcome() => return outcome,
            () = self.transport.ended.cancelled() => self.transport.failure().unwrap_or_else(cancelled),
            () = exchange.control.cancelled.cancelled() => cancelled(),
            never = self.hold_during_sign_ins(&exchange.control) => match never {},
            failure = self.time_out(exchange), if !exchange.is_standing() => failure,
        };
        self.router.abandon(exchange, &failure);
        exchange.outcome().await
    }

    /// Sends a message that expects no reply, and waits until it has been handed over.
    async fn deliver(&self, text: String) -> Result<()> {
        let limit = self.profile.idle_timeout();
        tokio::select! {
            biased;
            () = self.transport.ended.cancelled() => self.transport.failure().map_or(Ok(()), Err),
            Ok(outcome) = self.router.deliver(text) => outcome,
            () = tokio::time::sleep(limit) => {
                Err(self.explain_silence(format!("Timed out: a message was not taken for {}", time_limits::seconds(limit))))
            }
        }
    }
}
