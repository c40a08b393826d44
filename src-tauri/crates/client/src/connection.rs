//! A server as the user sees it: one capture and one catalog, across any number of sessions and restarts.

mod http_process;
mod probing;
mod secrets;
mod signing;
mod using;

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use merak_capture::{Meta, Recorder};
use merak_wire::{Channel, Direction, Finding, Note, Revision, RowStatus};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

pub use self::using::CallOptions;
use merak_base::process::Program;
use merak_base::{Failure, FailureCode, Result};
use merak_profiles::{Profile, TransportKind, TypedSecrets, Vault};

use crate::auth::{Authorizer, SignInSteps};
use crate::catalog::{Catalog, ItemKind, Listing};
use crate::events::{Event, Listener};
use crate::exchange::cancelled;
use crate::journal::Journal;
use crate::session::{Answerer, Approach, ConnectManner, Handshake, Opened, Session, Subscription, Waiting};
use crate::transport::{self, HttpProcess, TransportState};

/// A server that announces changes without pause is listed no more often than this.
const RELIST_PAUSE: Duration = Duration::from_millis(200);

pub struct Connection {
    journal: Arc<Journal>,
    vault: Vault,
    typed_secrets: TypedSecrets,
    sign_in: Arc<SignInSteps>,
    state: Mutex<State>,
    /// Connecting and disconnecting take turns.
    turn: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct State {
    phase: Phase,
    session: Option<Arc<Session>>,
    http_process: Option<Arc<HttpProcess>>,
    catalog: Catalog,
    /// Cancelled when the user restarts or disconnects.
    attempt: CancellationToken,
    answerer: Option<Answerer>,
    /// It records into the capture of another connection, whose findings it leaves alone.
    is_beside: bool,
    needs_own_process: bool,
    withheld_variables: Vec<String>,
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
    #[derive(Default)]
    ConnectionState {
        #[default]
        Idle = "idle",
        Connecting = "connecting",
        Connected = "connected",
        Failed = "failed",
    }
}

#[derive(Debug, Clone, Default, serde::Serialize, ts_rs::TS)]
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
    /// The variables with secrets that its process did not inherit.
    pub withheld_variables: Vec<String>,
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.state.get_mut().session.iter().for_each(|session| session.stop());
    }
}

impl Connection {
    /// Opens the capture at `capture`, appending if it exists. Nothing is started yet.
    pub fn new(capture: &Path, meta: &Meta, vault: Vault, listener: Listener) -> Result<Self> {
        let journal = Arc::new(Journal::open(capture, meta, listener)?);
        let sign_in = Arc::new(SignInSteps::new(journal.clone(), &vault));
        let typed_secrets = TypedSecrets::new(&vault, &meta.server_id);
        Ok(Self {
            journal,
            vault,
            typed_secrets,
            sign_in,
            state: Mutex::default(),
            turn: tokio::sync::Mutex::default(),
        })
    }

    pub fn capture(&self) -> &Path {
        self.journal.recorder.path()
    }

    pub fn recorder(&self) -> &Recorder {
        &self.journal.recorder
    }

    pub fn catalog(&self) -> Catalog {
        self.state.lock().catalog.clone()
    }

    /// Puts a line of Merak's own on the timeline.
    pub fn remark(&self, message: String) {
        self.journal.note(None, RowStatus::Ok, message);
    }

    /// Records a bridge message under the call that opened the app. `In` comes from the app.
    pub fn record_app(&self, direction: Direction, call: Option<u64>, text: &str) -> u64 {
        self.journal.record(Channel::App, direction, call, text)
    }

    pub fn report(&self, about: Option<u64>, finding: Finding) {
        self.journal.report(about, finding);
    }

    pub fn note(&self, about: Option<u64>, note: Note) -> u64 {
        self.journal.observe(Channel::Note, about, &note)
    }

    /// Waits until the capture holds all that has happened so far.
    pub async fn flush(&self) {
        let journal = self.journal.clone();
        let _ = tokio::task::spawn_blocking(move || journal.recorder.flush()).await;
    }

    pub fn status(&self) -> Status {
        let own = self.state.lock();
        let session = own.session.as_ref();
        let (state, step, failure) = match (own.phase.clone(), session.and_then(|session| session.transport.failure()))
        {
            (Phase::Idle, _) => (ConnectionState::Idle, None, None),
            (Phase::Connecting(_), _) if self.sign_in.is_busy() => {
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
            subscriptions: session.map(|session| session.subscriptions()).unwrap_or_default(),
            log_level: session.and_then(|session| session.log_level()),
            withheld_variables: own.withheld_variables.clone(),
        }
    }

    /// The requests that have no reply yet, and the open streams.
    pub fn waiting(&self) -> Vec<Waiting> {
        self.state.lock().session.as_ref().map(|session| session.waiting()).unwrap_or_default()
    }

    /// The id of the process that Merak has started, while it runs.
    pub fn process_id(&self) -> Option<u32> {
        let state = self.state.lock();
        match &state.http_process {
            Some(process) => process.is_running().then_some(process.pid),
            None => state.session.as_ref().filter(|session| !session.transport.ended.is_cancelled())?.process_id,
        }
    }

    fn change<R>(&self, edit: impl FnOnce(&mut State) -> R) -> R {
        let outcome = edit(&mut self.state.lock());
        self.journal.announce(Event::Changed);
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
        self.connect_as(profile, path, ConnectManner::default()).await
    }

    pub async fn connect_as(
        &self,
        profile: Profile,
        path: impl Future<Output = Option<OsString>>,
        manner: ConnectManner,
    ) -> Result<()> {
        let attempt = self.interrupt(Phase::Connecting("read the profile"));
        let _turn = self.turn.lock().await;
        self.end_run().await;
        if !self.state.lock().is_beside {
            self.journal.forget_findings();
        }
        let Some(opened) = attempt.run_until_cancelled(Box::pin(self.open(profile, path, &manner))).await else {
            return Err(cancelled());
        };
        let opened = opened.map_err(|failure| self.with_withheld_variables(self.blame_step(failure)));
        if let Err(failure) = &opened {
            self.end_run().await;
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
        self.mask_failure(Failure { step: failure.step.clone().or(step.map(Into::into)), ..failure })
    }

    async fn open(
        &self,
        mut profile: Profile,
        path: impl Future<Output = Option<OsString>>,
        manner: &ConnectManner,
    ) -> Result<()> {
        self.state.lock().withheld_variables.clear();
        profile.unset_variables().into_iter().for_each(|finding| self.journal.report(None, finding));
        let inherited_path = if profile.has_command() { path.await } else { None };
        inherited_path.iter().try_for_each(|path| profile.refer_to_path(&path.to_string_lossy()))?;
        self.journal.learn_secrets(profile.unlock(&self.vault)?);
        profile.validate()?;
        let mut transport = profile.first_transport();
        let mut program = Program { inherited_path, ..profile.program() };
        let withheld = profile.withheld_variables();
        program.withheld_variables.extend(withheld.iter().map(OsString::from));
        self.state.lock().withheld_variables = withheld;
        program.withheld_variables.extend_from_slice(&manner.withheld_variables);
        self.start_http_process(&profile, &program).await?;
        // HTTP+SSE is older than the probe.
        let legacy = Approach::Speak(Revision::LATEST_LEGACY);
        let unpinned = if transport == TransportKind::Sse || profile.no_probe { legacy } else { Approach::Probe };
        let mut approach = match manner.initialize_params {
            Some(_) => legacy,
            None => profile.protocol.map_or(unpinned, Approach::Speak),
        };
        let mut refused_post: Option<Failure> = None;
        loop {
            let may_be_sse = transport == TransportKind::Http
                && profile.transport.is_none()
                && !profile.protocol.is_some_and(Revision::is_modern);
            let session = self.start_session(transport, &profile, &program, manner).await?;
            match session.open(approach).await {
                Ok(Opened::Ready) => return Ok(()),
                Ok(Opened::StartOver(next)) => approach = next,
                Err(failure)
                    if may_be_sse
                        && session.handshake().is_none()
                        && matches!(failure.http_status, Some(400 | 404 | 405)) =>
                {
                    session.label_transport_probe();
                    (transport, refused_post) = (TransportKind::Sse, Some(failure));
                    approach = profile.protocol.map_or(legacy, Approach::Speak);
                }
                Err(failure) => {
                    // Streamable HTTP opens a stream for a GET too, and never names an endpoint on it.
                    let says_more = |first: &Failure| {
                        failure.code == FailureCode::Http
                            || (failure.code == FailureCode::TimedOut && first.http_status == Some(400))
                    };
                    let Some(first) = refused_post.filter(says_more) else { return Err(failure) };
                    return Err(first.detail([format!("Tried as HTTP+SSE too. {failure}")]));
                }
            }
        }
    }

    async fn start_session(
        &self,
        kind: TransportKind,
        profile: &Profile,
        program: &Program,
        manner: &ConnectManner,
    ) -> Result<Arc<Session>> {
        self.end_session().await;
        self.enter_step(if kind == TransportKind::Stdio { "start the process" } else { "reach the server" });
        let answerer = self.state.lock().answerer.clone();
        let state = TransportState::new(kind, self.journal.clone(), Authorizer::new(&self.sign_in, profile));
        let start_transport = |session| transport::start(profile, program, session);
        let session = Arc::new(Session::start(state, profile, manner, answerer, start_transport)?);
        self.state.lock().http_process.iter().for_each(|process| process.carry(session.transport.clone()));
        self.change(|state| state.session = Some(session.clone()));
        self.enter_step("handshake");
        Ok(session)
    }

    fn enter_step(&self, step: &'static str) {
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
        self.end_run().await;
    }

    /// Disconnects, but leaves a process that serves HTTP running for other clients until [`Self::disconnect`].
    pub async fn leave(&self) {
        self.interrupt(Phase::Idle);
        let _turn = self.turn.lock().await;
        self.end_session().await;
    }

    /// Disconnects for good, and leaves the capture whole.
    pub async fn close(&self) {
        self.disconnect().await;
        self.sign_in.finish_refreshes().await;
        let journal = self.journal.clone();
        let _ = tokio::task::spawn_blocking(move || journal.recorder.close()).await;
    }

    pub(crate) fn session(&self) -> Result<Arc<Session>> {
        let state = self.state.lock();
        let session = state.session.clone().filter(|_| matches!(state.phase, Phase::Connected));
        session.ok_or_else(|| Failure::new(FailureCode::Closed, "The server is not connected").fix("Connect it first."))
    }

    /// Why the server has ended, if it has or is just ending.
    pub async fn failure_if_leaving(&self) -> Option<Failure> {
        self.session().ok()?.transport.failure_if_leaving().await
    }

    /// Fetches all pages of one list into the catalog.
    pub async fn list(&self, kind: ItemKind) -> Result<Arc<Listing>> {
        let listing = Arc::new(self.session()?.list(kind).await);
        self.change(|state| state.catalog.replace(kind, listing.clone()));
        Ok(listing)
    }

    /// Whether the server has announced a change of this list since this was last asked.
    pub fn take_list_change(&self, kind: ItemKind) -> bool {
        self.session().is_ok_and(|session| session.take_list_change(kind.words().capability))
    }

    /// Fetches the lists that the server declares, and empties the others.
    pub async fn load(&self, kinds: &[ItemKind]) -> Result<()> {
        let session = self.session()?;
        let load = async |&kind: &ItemKind| {
            let is_declared = session.declares(&[kind.words().capability]);
            let listing = if is_declared { session.list(kind).await } else { Listing::default() };
            // What a dying session says must not replace what its successor has listed.
            if !session.transport.ended.is_cancelled() {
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
                let changed = session.changed_lists().await;
                let stale: Vec<_> =
                    ItemKind::ALL.iter().copied().filter(|kind| changed.contains(kind.words().capability)).collect();
                if !stale.is_empty() {
                    let _ = self.load(&stale).await;
                    tokio::time::sleep(RELIST_PAUSE).await;
                }
            }
        };
        tokio::join!(session.listen_for_list_changes(), session.transport.ended.run_until_cancelled(relist));
        self.change(|state| state.catalog.is_loading = false);
    }
}
