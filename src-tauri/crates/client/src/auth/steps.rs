//! The steps of a connection's latest sign-in, and its dealings with the person who has to approve it.

use std::sync::Arc;
use std::time::Duration;

use merak_base::{Failure, FailureCode, Result};
use merak_profiles::Vault;
use merak_wire::Side;
use parking_lot::Mutex;
use serde::Serialize;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use ts_rs::TS;

use super::Grants;
use crate::events::Event;
use crate::journal::Journal;

const REFRESH_WAIT_AT_CLOSE: Duration = Duration::from_secs(5);

merak_wire::named_enum! {
    SignInStage {
        Challenge = "challenge",
        ResourceMetadata = "resource metadata",
        ServerMetadata = "authorization server metadata",
        Client = "client",
        Authorization = "authorization",
        Token = "token",
        Refresh = "refresh",
        Revocation = "revocation",
    }
}

merak_wire::named_enum! {
    StepState {
        Running = "running",
        Done = "done",
        Failed = "failed",
    }
}

#[derive(Debug, Clone, Serialize, TS)]
pub struct SignInStep {
    pub stage: SignInStage,
    pub state: StepState,
    pub lines: Vec<SignInLine>,
}

#[derive(Debug, Clone, Serialize, TS)]
pub struct SignInLine {
    pub text: String,
    /// The record of the request that it tells of.
    pub seq: Option<u64>,
}

#[derive(Debug, Clone, Default, Serialize, TS)]
pub struct SignInProgress {
    pub steps: Vec<SignInStep>,
    /// The address that waits for a visit in the browser.
    pub visit: Option<String>,
    pub failure: Option<Failure>,
}

#[derive(Debug, Clone, Copy)]
pub enum SignInEvent<'a> {
    Began(SignInStage),
    Said(&'a str),
    Visit(&'a str),
    /// Something that the user must not miss among the steps.
    Warned(&'a str),
}

type SignInListener = Arc<dyn Fn(SignInEvent<'_>) + Send + Sync>;

/// Who follows a sign-in. Without anyone who can visit a page, only grants that need no browser are tried.
#[derive(Clone, Default)]
pub struct Guide {
    pub can_visit: bool,
    pub listener: Option<SignInListener>,
}

pub struct SignInSteps {
    pub(super) journal: Arc<Journal>,
    pub(super) grants: Grants,
    pub(super) refreshes: TaskTracker,
    /// True while a flow runs, during which no request's time runs.
    pub busy: watch::Sender<bool>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    progress: SignInProgress,
    guide: Guide,
    wants_fresh: bool,
    cancelled: CancellationToken,
}

/// Ends a flow's steps however the flow ends, dropped included.
pub(super) struct RunningFlow<'a>(&'a SignInSteps);

impl Drop for RunningFlow<'_> {
    fn drop(&mut self) {
        self.0.change(|progress| {
            progress.visit = None;
            settle(progress, StepState::Failed);
        });
        self.0.busy.send_replace(false);
    }
}

impl SignInSteps {
    pub fn new(journal: Arc<Journal>, vault: &Vault) -> Self {
        let (grants, refreshes) = (Grants::new(vault), TaskTracker::new());
        Self { journal, grants, refreshes, busy: watch::Sender::default(), state: Mutex::default() }
    }

    /// Gives a refresh that is under way the time to store its tokens.
    pub async fn finish_refreshes(&self) {
        self.refreshes.close();
        let _ = tokio::time::timeout(REFRESH_WAIT_AT_CLOSE, self.refreshes.wait()).await;
    }

    pub fn guide_with(&self, guide: Guide) {
        self.state.lock().guide = guide;
    }

    pub fn progress(&self) -> SignInProgress {
        self.state.lock().progress.clone()
    }

    pub fn is_busy(&self) -> bool {
        *self.busy.borrow()
    }

    /// A new session has not failed, whatever the last one did.
    pub fn forget_failure(&self) {
        self.change(|progress| {
            if progress.failure.is_some() {
                *progress = SignInProgress::default();
            }
        });
    }

    pub fn cancel(&self) {
        self.state.lock().cancelled.cancel();
    }

    /// Has the next request sign in, whatever tokens are stored and whether or not the server demands it.
    pub fn want_fresh(&self, wanted: bool) {
        self.state.lock().wants_fresh = wanted;
    }

    pub fn wants_fresh(&self) -> bool {
        self.state.lock().wants_fresh
    }

    pub(super) fn can_visit(&self) -> bool {
        self.state.lock().guide.can_visit
    }

    /// Runs a flow. One that `continues` the last keeps its steps in sight.
    pub(super) async fn run_flow<T>(&self, continues: bool, flow: impl Future<Output = Result<T>>) -> Result<T> {
        let (_running, cancelled) = (RunningFlow(self), CancellationToken::new());
        self.state.lock().cancelled = cancelled.clone();
        self.busy.send_replace(true);
        if !continues {
            self.change(|progress| *progress = SignInProgress::default());
        }
        let gave_up = || Failure::new(FailureCode::AuthRequired, "The sign-in was cancelled");
        let outcome = cancelled.run_until_cancelled(flow).await.unwrap_or_else(|| Err(gave_up()));
        self.change(|progress| {
            let stage = progress.steps.last().map(|step| step.stage);
            let outcome = outcome.map_err(|failure| self.name_step(stage, failure));
            settle(progress, if outcome.is_ok() { StepState::Done } else { StepState::Failed });
            progress.failure = outcome.as_ref().err().cloned();
            outcome
        })
    }

    fn name_step(&self, stage: Option<SignInStage>, failure: Failure) -> Failure {
        let shown = |text: &String| self.journal.excerpt(text.as_bytes(), 2000);
        Failure {
            code: FailureCode::AuthRequired,
            step: Some(stage.map_or("sign-in".into(), |stage| format!("sign-in, {stage}"))),
            message: shown(&failure.message),
            detail: failure.detail.iter().map(shown).collect(),
            http_status: None,
            ..failure
        }
    }

    pub(super) fn begin(&self, stage: SignInStage) {
        self.change(|progress| {
            settle(progress, StepState::Done);
            progress.steps.push(SignInStep { stage, state: StepState::Running, lines: Vec::new() });
        });
        self.announce(SignInEvent::Began(stage));
    }

    /// Marks the step as failed, where the flow has another way to go on.
    pub(super) fn fail_step(&self) {
        self.change(|progress| settle(progress, StepState::Failed));
    }

    pub(super) fn add_line(&self, text: impl AsRef<str>) {
        self.add_line_about(None, text);
    }

    pub(super) fn add_line_about(&self, seq: Option<u64>, text: impl AsRef<str>) {
        let text = self.journal.excerpt(text.as_ref().as_bytes(), 1000);
        self.announce(SignInEvent::Said(&text));
        self.change(|progress| progress.steps.last_mut().map(|step| step.lines.push(SignInLine { text, seq })));
    }

    pub(super) fn warn(&self, text: &str) {
        self.announce(SignInEvent::Warned(text));
    }

    pub(super) fn await_visit(&self, address: Option<&str>) {
        self.change(|progress| progress.visit = address.map(Into::into));
        address.into_iter().for_each(|address| self.announce(SignInEvent::Visit(address)));
    }

    fn announce(&self, event: SignInEvent<'_>) {
        let listener = self.state.lock().guide.listener.clone();
        listener.inspect(|listener| listener(event));
    }

    fn change<R>(&self, edit: impl FnOnce(&mut SignInProgress) -> R) -> R {
        let outcome = edit(&mut self.state.lock().progress);
        self.journal.announce(Event::Changed);
        outcome
    }
}

fn settle(progress: &mut SignInProgress, state: StepState) {
    if let Some(step) = progress.steps.last_mut().filter(|step| step.state == StepState::Running) {
        step.state = state;
    }
}

/// The failure of a server, or of its authorization server, to keep a rule.
pub(super) fn broken_rule(rule: &str, message: impl Into<String>) -> Failure {
    Failure::new(FailureCode::AuthRequired, message).side(Side::Server).detail([format!("rule: {rule}")])
}

/// A failure that the user can mend in the profile.
pub(super) fn setup_failure(message: impl Into<String>, fix: impl Into<String>) -> Failure {
    Failure::new(FailureCode::AuthRequired, message).side(Side::Setup).fix(fix)
}
