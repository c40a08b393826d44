//! One conversation with a server over one transport: requests, their time limits and their cancellation.

mod control;
mod correlator;
mod exchange;
pub(crate) mod faults;
mod handshake;
mod hosted_tasks;
mod inbound;
mod options;
mod questions;
mod rounds;
mod router;
mod serving;
mod subscriptions;
mod tasks;
mod terms;
mod verbatim;

use std::ffi::OsString;
use std::sync::Arc;
use std::time::Duration;

use merak_wire::RowStatus;
use merak_wire::json::Object;
use merak_wire::limits::MESSAGE_BYTES;
use parking_lot::Mutex;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

pub use self::control::{Control, Progress};
use self::correlator::Correlator;
use self::exchange::Patience;
pub use self::exchange::Reply;
pub(crate) use self::exchange::{Draft, Exchange};
pub use self::handshake::Handshake;
pub(crate) use self::handshake::{Approach, Opened};
pub(crate) use self::options::SKILLS_EXTENSION;
pub use self::options::{Capability, ClientOptions, Root};
pub use self::questions::{Answer, Answerer, Question, QuestionKind};
pub(crate) use self::rounds::Call;
pub(crate) use self::router::Router;
pub use self::router::Waiting;
use self::serving::Desk;
pub use self::subscriptions::Subscription;
pub use self::tasks::TaskState;
pub use self::verbatim::with_fresh_id;
use crate::auth::{Authorizer, Trail};
use crate::journal::Journal;
use crate::profile::{Profile, TransportKind};
use crate::transport::{self, Port};
use crate::{Failure, FailureCode, Result};

pub(crate) struct Session {
    pub router: Arc<Router>,
    profile: Profile,
    correlator: Correlator,
    stop: CancellationToken,
    transport: tokio::sync::Mutex<Option<JoinHandle<()>>>,
    /// Follows the latest `initialize`.
    opening: Arc<Control>,
    /// What the server said of itself.
    handshake: Mutex<Option<Handshake>>,
    log_level: Mutex<Option<String>>,
    /// Held while an expired HTTP session is replaced.
    renewal: tokio::sync::Mutex<()>,
}

impl Session {
    pub fn start(
        journal: Arc<Journal>,
        kind: TransportKind,
        profile: &Profile,
        path: Option<OsString>,
        answerer: Option<Answerer>,
        trail: &Arc<Trail>,
    ) -> Result<Self> {
        let ((outbox_sender, outbox), (settled_sender, settled)) =
            (mpsc::unbounded_channel(), mpsc::unbounded_channel());
        let desk = Desk::new(&profile.client, answerer);
        let authorizer = Authorizer::new(trail, profile);
        let router = Arc::new(Router::new(journal, kind, desk, authorizer, outbox_sender, settled_sender));
        let stop = CancellationToken::new();
        let transport =
            transport::start(kind, profile, path, Port { router: router.clone(), outbox, stop: stop.clone() })?;
        Ok(Self {
            correlator: Correlator::start(router.clone(), settled),
            router,
            profile: profile.clone(),
            stop,
            transport: Some(transport).into(),
            opening: Arc::default(),
            handshake: Mutex::default(),
            log_level: Mutex::new(profile.log_level.clone()),
            renewal: tokio::sync::Mutex::default(),
        })
    }

    /// Returns once the process is gone or the HTTP session is ended.
    pub async fn close(&self) {
        self.router.end(Failure::new(FailureCode::Closed, "The connection was closed"), None);
        self.stop.cancel();
        // Awaited in place, so that a caller who gives up leaves the rest of the wait to the next one.
        let mut transport = self.transport.lock().await;
        if let Some(task) = transport.as_mut() {
            let _ = task.await;
        }
        *transport = None;
    }

    /// A request with the `_meta` that the revision demands.
    pub fn compose(&self, method: &str, params: Object, control: Arc<Control>) -> Exchange {
        self.compose_with(method, params, Object::new(), control)
    }

    /// The profile's `_meta` overrides Merak's, and `meta` overrides both.
    fn compose_with(&self, method: &str, params: Object, meta: Object, control: Arc<Control>) -> Exchange {
        let wants_progress = matches!(method, "tools/call" | "resources/read" | "prompts/get");
        let meta = self.request_meta().merged(self.router.desk.current.lock().meta()).merged(meta);
        let meta = Object::of(questions::compact(meta.build().json()).json());
        self.draft(method, Draft::Composed { params, meta, wants_progress }, control)
    }

    fn draft(&self, method: &str, draft: Draft, control: Arc<Control>) -> Exchange {
        Exchange::new(method, draft, control, self.router.journal.clone())
    }

    pub async fn ask(&self, method: &str, params: Object) -> Result<Reply> {
        self.request(self.compose(method, params, Arc::default())).await
    }

    pub async fn request(&self, exchange: Exchange) -> Result<Reply> {
        self.renew_if_expired().await?;
        self.exchange(exchange).await
    }

    async fn exchange(&self, exchange: Exchange) -> Result<Reply> {
        let exchange = Arc::new(exchange);
        let closed = || Failure::new(FailureCode::Closed, "The connection was closed");
        let mut handle = self.correlator.send(exchange.clone()).await.map_err(|_| closed())?;
        let failure = tokio::select! {
            biased;
            _ = &mut handle.rx => {
                let outcome = exchange.outcome.lock().take().unwrap_or_else(|| Err(closed()));
                return outcome.inspect_err(|failure| self.note_failure(&exchange, failure));
            }
            () = exchange.control.cancelled.cancelled() => cancelled(),
            never = self.hold_during_sign_ins(&exchange.control) => match never {},
            failure = self.time_out(&exchange), if !exchange.is_standing() => failure,
        };
        self.note_failure(&exchange, &failure);
        let _ = handle.cancel(Some(failure.message.clone())).await;
        Err(failure)
    }

    /// A person in the browser takes longer than any time limit allows.
    async fn hold_during_sign_ins(&self, control: &Arc<Control>) -> std::convert::Infallible {
        if let Some(mut busy) = self.router.authorizer.as_ref().map(Authorizer::busy) {
            while busy.wait_for(|is_busy| *is_busy).await.is_ok() {
                let _hold = control.hold();
                let _ = busy.wait_for(|is_busy| !*is_busy).await;
            }
        }
        std::future::pending().await
    }

    fn note_failure(&self, exchange: &Exchange, failure: &Failure) {
        let was_our_wish = failure.code == FailureCode::Cancelled || self.stop.is_cancelled();
        let status = if was_our_wish { RowStatus::Cancelled } else { RowStatus::Error };
        if let Some(seq) = exchange.control.latest_seq() {
            self.router.journal.note(Some(seq), status, &failure.message);
        }
    }

    /// Resolves when the request has been silent for too long, or has taken too long in spite of progress.
    async fn time_out(&self, exchange: &Exchange) -> Failure {
        let (idle, total) = (self.profile.idle_timeout(), self.profile.total_timeout());
        let mut deadline = std::pin::pin!(exchange.control.elapse(total));
        let mut progress = exchange.control.progress.subscribe();
        let (what, limit) = loop {
            tokio::select! {
                biased;
                () = &mut deadline => break ("reached the total limit of", total),
                Ok(()) = progress.changed() => {}
                () = exchange.control.elapse(idle), if exchange.patience == Patience::IdleAndTotal => break ("had no answer or progress for", idle),
            }
        };
        self.explain_silence(format!("Timed out: {} {what} {}", exchange.label, seconds(limit)))
    }

    fn explain_silence(&self, message: String) -> Failure {
        let waiting = self.router.waiting();
        let holds_get = self.router.transport == TransportKind::Http && waiting.iter().any(|w| w.label == "GET stream");
        let fix = match self.router.transport {
            _ if holds_get => {
                "A server with one worker may be busy holding the GET stream. Try without it (--no-get-stream)."
            }
            TransportKind::Stdio => {
                "Check that the server flushes stdout. For slow work, send progress or raise the time-out."
            }
            _ => "For slow work, send progress or raise the time-out.",
        };
        let listed = waiting.into_iter().map(|w| format!("{}: {}", if w.stream { "open" } else { "pending" }, w.label));
        let stderr = self.router.stderr.lines().into_iter().map(|line| format!("stderr: {line}"));
        Failure::new(FailureCode::TimedOut, message).fix(fix).detail(listed).detail(stderr)
    }

    /// Sends a message that expects no reply, and waits until it has been handed over.
    async fn deliver(&self, text: String) -> Result<()> {
        let delivery = async {
            match self.router.deliver(text).await {
                Ok(outcome) => outcome,
                Err(_) => std::future::pending().await,
            }
        };
        let limit = self.profile.idle_timeout();
        match self.router.ended.run_until_cancelled(tokio::time::timeout(limit, delivery)).await {
            Some(Ok(outcome)) => outcome,
            Some(Err(_)) => {
                Err(self.explain_silence(format!("Timed out: a message was not taken for {}", seconds(limit))))
            }
            None => self.router.ending().map_or(Ok(()), Err),
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.stop.cancel();
    }
}

pub(crate) fn cancelled() -> Failure {
    Failure::new(FailureCode::Cancelled, "Cancelled")
}

/// Awaits a request that `control` holds, and cancels it once it has taken `limit`.
async fn within<T>(limit: Duration, control: &Control, request: impl Future<Output = T>) -> T {
    let mut request = std::pin::pin!(request);
    if let Ok(outcome) = tokio::time::timeout(limit, &mut request).await {
        return outcome;
    }
    control.cancel();
    request.await
}

fn seconds(limit: Duration) -> String {
    format!("{} s", limit.as_secs_f64())
}

/// Refuses what no server should be asked to read.
pub(crate) fn check_size(text: &str) -> Result<()> {
    let message = || format!("The message is larger than the limit of {} MiB", MESSAGE_BYTES >> 20);
    if text.len() > MESSAGE_BYTES { Err(Failure::new(FailureCode::TooLarge, message())) } else { Ok(()) }
}
