//! A server as the user sees it: one capture and one catalog, across any number of sessions and restarts.

mod apps;
mod signing;
mod using;

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use merak_capture::Meta;
use merak_wire::{Finding, Revision, RowStatus};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

pub use self::using::CallOptions;
use crate::auth::Trail;
use crate::catalog::{Catalog, ItemKind, Listing};
use crate::journal::Journal;
use crate::profile::{Profile, TransportKind, Vault};
use crate::session::{Approach, Opened, Session, cancelled};
use crate::{Answerer, Event, Failure, FailureCode, Handshake, Listener, Result, Subscription, Waiting};

/// A server that announces changes without pause is listed no more often than this.
const RELIST_PAUSE: Duration = Duration::from_millis(200);

pub struct Connection {
    journal: Arc<Journal>,
    vault: Vault,
    trail: Arc<Trail>,
    state: Mutex<State>,
    /// Connecting and disconnecting take turns.
    turn: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct State {
    phase: Phase,
    session: Option<Arc<Session>>,
    catalog: Catalog,
    /// Cancelled when the user restarts or disconnects.
    attempt: CancellationToken,
    answerer: Option<Answerer>,
}

#[derive(Default, Clone)]
enum Phase {
    #[default]
    Idle,
    Connecting(&'static str),
    Connected,
    Failed(Failure),
}

merak_wire::named_enum! {
    ConnectionState {
        Idle = "idle",
        Connecting = "connecting",
        Connected = "connected",
        Failed = "failed",
    }
}

#[derive(Debug, Clone, serde::Serialize, ts_rs::TS)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    pub state: ConnectionState,
    /// The step that connecting has reached.
    pub step: Option<String>,
    pub failure: Option<Failure>,
    pub handshake: Option<Handshake>,
    pub catalog_version: u64,
    pub findings: Vec<Finding>,
    pub subscriptions: Vec<Subscription>,
    pub log_level: Option<String>,
}

impl Default for Status {
    fn default() -> Self {
        let (step, failure, handshake, catalog_version, findings, subscriptions, log_level) = Default::default();
        Self {
            state: ConnectionState::Idle,
            step,
            failure,
            handshake,
            catalog_version,
            findings,
            subscriptions,
            log_level,
        }
    }
}

impl Connection {
    /// Opens the capture at `capture`, appending if it exists. Nothing is started yet.
    pub fn new(capture: &Path, meta: &Meta, vault: Vault, listener: Listener) -> Result<Self> {
        let journal = Arc::new(Journal::open(capture, meta, listener)?);
        let trail = Arc::new(Trail::new(journal.clone(), &vault));
        Ok(Self { journal, vault, trail, state: Mutex::default(), turn: tokio::sync::Mutex::default() })
    }

    pub fn capture(&self) -> &Path {
        self.journal.recorder.path()
    }

    pub fn catalog(&self) -> Catalog {
        self.state.lock().catalog.clone()
    }

    /// `text` with the connection's known secrets masked.
    pub fn mask(&self, text: &str) -> String {
        self.journal.mask(text)
    }

    /// Puts a line of Merak's own on the timeline.
    pub fn remark(&self, message: String) {
        self.journal.note(None, RowStatus::Ok, message);
    }

    /// Waits until the capture holds all that has happened so far.
    pub async fn flush(&self) {
        let journal = self.journal.clone();
        let _ = tokio::task::spawn_blocking(move || journal.recorder.flush()).await;
    }

    pub fn status(&self) -> Status {
        let own = self.state.lock();
        let session = own.session.as_ref();
        let (state, step, failure) = match (own.phase.clone(), session.and_then(|session| session.router.ending())) {
            (Phase::Idle, _) => (ConnectionState::Idle, None, None),
            (Phase::Connecting(_), _) if self.trail.is_busy() => {
                (ConnectionState::Connecting, Some("sign-in".into()), None)
            }
            (Phase::Connecting(step), _) => (ConnectionState::Connecting, Some(step.into()), None),
            (Phase::Connected, None) => (ConnectionState::Connected, None, None),
            (Phase::Failed(failure), _) | (Phase::Connected, Some(failure)) => {
                (ConnectionState::Failed, None, Some(failure))
            }
        };
        Status {
            state,
            step,
            failure,
            handshake: session.and_then(|session| session.handshake()),
            catalog_version: own.catalog.version,
            findings: self.journal.findings(),
            subscriptions: session.map(|session| session.router.subscriptions()).unwrap_or_default(),
            log_level: session.and_then(|session| session.log_level()),
        }
    }

    /// The requests that have no reply yet, and the open streams.
    pub fn waiting(&self) -> Vec<Waiting> {
        self.state.lock().session.as_ref().map(|session| session.router.waiting()).unwrap_or_default()
    }

    fn change<R>(&self, edit: impl FnOnce(&mut State) -> R) -> R {
        let outcome = edit(&mut self.state.lock());
        self.journal.tell(Event::Changed);
        outcome
    }

    /// Cancels whatever was under way, and moves to `phase` at once.
    fn interrupt(&self, phase: Phase) -> CancellationToken {
        self.change(|state| {
            std::mem::take(&mut state.attempt).cancel();
            state.phase = phase;
            state.attempt.clone()
        })
    }

    /// Ends any earlier session and opens a new one. `path` is the PATH to inherit, if not our own.
    pub async fn connect(&self, profile: Profile, path: impl Future<Output = Option<OsString>>) -> Result<()> {
        let attempt = self.interrupt(Phase::Connecting("read the profile"));
        let _turn = self.turn.lock().await;
        self.end_session().await;
        self.journal.forget_findings();
        let Some(opened) = attempt.run_until_cancelled(self.open(profile, path)).await else {
            return Err(cancelled());
        };
        let opened = opened.map_err(|failure| self.blame_step(failure));
        if let Err(failure) = &opened {
            self.end_session().await;
            self.journal.note(None, RowStatus::Error, format!("Not connected. {failure}"));
        }
        self.change(|state| {
            if !attempt.is_cancelled() {
                state.phase = opened.clone().map_or_else(Phase::Failed, |()| Phase::Connected);
            }
        });
        opened
    }

    fn blame_step(&self, failure: Failure) -> Failure {
        let step = match (&self.state.lock().phase, failure.code) {
            (_, FailureCode::Unreachable) => Some("reach the server"),
            (Phase::Connecting(step), _) => Some(*step),
            _ => None,
        };
        Failure { step: failure.step.clone().or(step.map(Into::into)), message: self.mask(&failure.message), ..failure }
    }

    async fn open(&self, mut profile: Profile, path: impl Future<Output = Option<OsString>>) -> Result<()> {
        profile.unset_variables().into_iter().for_each(|finding| self.journal.report(None, finding));
        self.journal.learn_secrets(profile.unlock(&self.vault)?);
        profile.validate()?;
        let mut transport = profile.first_transport();
        let path = if transport == TransportKind::Stdio { path.await } else { None };
        // HTTP+SSE is older than the probe.
        let legacy = Approach::Speak(Revision::LATEST_LEGACY);
        let unpinned = if transport == TransportKind::Sse || profile.no_probe { legacy } else { Approach::Probe };
        let mut approach = profile.protocol.map_or(unpinned, Approach::Speak);
        let mut refused_post: Option<Failure> = None;
        loop {
            let may_be_sse = transport == TransportKind::Http
                && profile.transport.is_none()
                && !profile.protocol.is_some_and(Revision::is_modern);
            let session = self.start_session(transport, &profile, path.clone()).await?;
            match session.open(approach).await {
                Ok(Opened::Ready) => return Ok(()),
                Ok(Opened::StartOver(next)) => approach = next,
                Err(failure) if may_be_sse && matches!(failure.http_status, Some(400 | 404 | 405)) => {
                    session.label_transport_probe();
                    (transport, refused_post) = (TransportKind::Sse, Some(failure));
                    approach = profile.protocol.map_or(legacy, Approach::Speak);
                }
                Err(failure) => {
                    let Some(first) = refused_post.filter(|_| failure.code == FailureCode::Http) else {
                        return Err(failure);
                    };
                    return Err(first.detail([format!("Tried as HTTP+SSE too. {failure}")]));
                }
            }
        }
    }

    async fn start_session(
        &self,
        kind: TransportKind,
        profile: &Profile,
        path: Option<OsString>,
    ) -> Result<Arc<Session>> {
        self.end_session().await;
        self.reach(if kind == TransportKind::Stdio { "start the process" } else { "reach the server" });
        let answerer = self.state.lock().answerer.clone();
        let session = Arc::new(Session::start(self.journal.clone(), kind, profile, path, answerer, &self.trail)?);
        self.change(|state| state.session = Some(session.clone()));
        self.reach("handshake");
        Ok(session)
    }

    fn reach(&self, step: &'static str) {
        self.change(|state| {
            if let Phase::Connecting(current) = &mut state.phase {
                *current = step;
            }
        });
    }

    async fn end_session(&self) {
        let session = self.state.lock().session.clone();
        if let Some(session) = session {
            session.close().await;
            self.change(|state| state.session = None);
        }
    }

    pub async fn disconnect(&self) {
        self.interrupt(Phase::Idle);
        let _turn = self.turn.lock().await;
        self.end_session().await;
    }

    /// Disconnects for good, and leaves the capture whole.
    pub async fn close(&self) {
        self.disconnect().await;
        let journal = self.journal.clone();
        let _ = tokio::task::spawn_blocking(move || journal.recorder.close()).await;
    }

    fn session(&self) -> Result<Arc<Session>> {
        let state = self.state.lock();
        let session = state.session.clone().filter(|_| matches!(state.phase, Phase::Connected));
        session.ok_or_else(|| Failure::new(FailureCode::Closed, "The server is not connected").fix("Connect it first."))
    }

    /// Fetches all pages of one list into the catalog.
    pub async fn list(&self, kind: ItemKind) -> Result<Arc<Listing>> {
        let listing = Arc::new(self.session()?.list(kind).await);
        self.change(|state| state.catalog.replace(kind, listing.clone()));
        Ok(listing)
    }

    /// Fetches the lists that the server declares, and empties the others.
    pub async fn load(&self, kinds: &[ItemKind]) -> Result<()> {
        let session = self.session()?;
        let load = async |&kind: &ItemKind| {
            let is_declared = session.declares(&[kind.words().capability]);
            let listing = if is_declared { session.list(kind).await } else { Listing::default() };
            // What a dying session says must not replace what its successor has listed.
            if !session.router.ended.is_cancelled() {
                self.change(|state| state.catalog.replace(kind, Arc::new(listing)));
            }
        };
        self.change(|state| state.catalog.is_loading = true);
        futures_util::future::join_all(kinds.iter().map(load)).await;
        self.change(|state| (state.catalog.is_loading, state.catalog.version) = (false, state.catalog.version + 1));
        Ok(())
    }

    /// Keeps the catalog current, and the HTTP session alive, until the session ends.
    pub async fn follow(&self) {
        let Ok(session) = self.session() else { return };
        let relist = async {
            loop {
                session.router.needs_attention.notified().await;
                if session.is_expired() && session.renew_if_expired().await.is_ok() {
                    session.router.mark_stale(ItemKind::ALL);
                }
                let stale = session.router.take_stale_lists();
                if !stale.is_empty() {
                    let _ = self.load(&stale).await;
                    tokio::time::sleep(RELIST_PAUSE).await;
                }
            }
        };
        tokio::join!(session.listen_for_list_changes(), session.router.ended.run_until_cancelled(relist));
        self.change(|state| state.catalog.is_loading = false);
    }
}
