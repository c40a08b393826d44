//! What all probes share: the server as it was found, asking it with a short time limit, and noting what came of it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use merak_analysis::findings::{Rule, rules};
use merak_base::{Failure, FailureCode, Result};
use merak_client::catalog::{Catalog, ItemKind};
use merak_client::{ConnectManner, Connection, ConnectionState, Control, Handshake, Reply};
use merak_profiles::{Profile, TransportKind};
use merak_wire::json::JsonBuf;
use merak_wire::{CheckNote, Finding, Note, Outcome, Revision, RowStatus, Severity, Side};
use serde_json::Value;

use super::CheckOptions;
use crate::Visit;

/// The server has just listed all that it has, and a probe gives it no work.
pub const ANSWER_TIME: Duration = Duration::from_secs(5);
/// Another connection gets this long, and three times what the first one took.
const LEAST_CONNECT_TIME: Duration = Duration::from_secs(10);

pub struct Prober<'a> {
    visit: &'a Visit,
    pub options: &'a CheckOptions,
    /// Absent where the server could not be connected.
    handshake: Option<Handshake>,
    connect_time: Duration,
    is_cut_short: AtomicBool,
    /// Whether a probe has seen the server end, and so has the finding on that.
    is_ending_claimed: AtomicBool,
}

/// What a probe came to, with the reason.
pub enum Probed {
    Passed(String),
    Failed(Finding),
    NotApplicable(String),
    NotRun(String),
    /// It was not run, because of a rate limit or an outage. The check is then incomplete.
    CutShort(String),
}

/// What became of a request.
pub enum Answer {
    Reply(Reply),
    /// An HTTP error without a JSON-RPC error in it.
    Status(u16),
    Silence,
    /// The server's process or its stream ended.
    Ended(Failure),
    /// It says nothing about the server, as with a lost network.
    Unknown(Failure),
}

/// What another connection found.
#[derive(Clone)]
pub struct Visited {
    pub revision: String,
    pub tools: Vec<String>,
}

impl Probed {
    pub fn failed(rule: &Rule, message: impl Into<String>) -> Self {
        Self::Failed(rule.finding(message))
    }

    /// A lesser case of what the rule finds.
    pub fn only(severity: Severity, rule: &Rule, message: impl Into<String>) -> Self {
        Self::Failed(Finding { severity, ..rule.finding(message) })
    }
}

impl<'a> Prober<'a> {
    pub fn new(visit: &'a Visit, options: &'a CheckOptions, first_connect_time: Duration) -> Self {
        let handshake = visit.connection.status().handshake;
        Self {
            visit,
            options,
            handshake,
            connect_time: LEAST_CONNECT_TIME + 3 * first_connect_time,
            is_cut_short: false.into(),
            is_ending_claimed: false.into(),
        }
    }

    pub fn connection(&self) -> &Connection {
        &self.visit.connection
    }

    pub fn profile(&self) -> &Profile {
        &self.visit.server.profile
    }

    pub fn catalog(&self) -> Catalog {
        self.connection().catalog()
    }

    pub fn transport(&self) -> TransportKind {
        self.handshake.as_ref().map_or(self.profile().first_transport(), |handshake| handshake.transport)
    }

    pub fn is_stdio(&self) -> bool {
        self.transport() == TransportKind::Stdio
    }

    pub fn revision(&self) -> &str {
        self.handshake.as_ref().map_or("", |handshake| &handshake.revision)
    }

    pub fn is_modern(&self) -> bool {
        self.revision().parse().is_ok_and(Revision::is_modern)
    }

    pub fn claimed_revisions(&self) -> &[String] {
        self.handshake.as_ref().map_or(&[], |handshake| &handshake.supported_versions)
    }

    pub fn declares(&self, capability: &[&str]) -> bool {
        self.handshake.as_ref().is_some_and(|handshake| handshake.declares(capability))
    }

    pub fn enter(&self, stage: CheckNote, message: &str) {
        self.connection().note(None, Note { message: message.into(), check: Some(stage), ..Note::default() });
    }

    /// `about` is the record of the probe's request.
    pub fn conclude(&self, rule: &Rule, about: Option<u64>, probed: Probed) {
        self.conclude_for(None, rule, about, probed);
    }

    pub fn conclude_for(&self, host: Option<&str>, rule: &Rule, about: Option<u64>, probed: Probed) {
        let (outcome, reason, finding) = match probed {
            Probed::Passed(reason) => (Outcome::Passed, reason, None),
            Probed::NotApplicable(reason) => (Outcome::NotApplicable, reason, None),
            Probed::NotRun(reason) => (Outcome::NotRun, reason, None),
            Probed::CutShort(reason) => {
                let reason = format!("The probe for {} did not reach the server. {reason}", rule.id);
                let fix = "Check again without a rate limit or a gateway in the way. To accept it, mute not-checked.";
                let finding = rules::NOT_CHECKED.finding(&reason).with_fix(fix).blaming(Side::Setup);
                let is_first = !self.is_cut_short.swap(true, Ordering::Relaxed);
                (Outcome::NotRun, reason, is_first.then_some(finding))
            }
            Probed::Failed(finding) => (Outcome::Failed, finding.message.clone(), Some(finding)),
        };
        let message = self.connection().mask(&reason);
        let note = Note {
            finding: finding.map(|finding| Finding { message: message.clone(), ..finding }),
            // A refusal that was hoped for is no error on the timeline.
            status: (outcome == Outcome::Passed && about.is_some()).then_some(RowStatus::Probe),
            check: Some(CheckNote::Outcome { rule: rule.id.into(), outcome, host: host.map(Into::into) }),
            message,
            ..Note::default()
        };
        self.connection().note(about, note);
    }

    pub fn give_up(&self, why: &str) {
        let probes = rules().filter(|rule| rule.is_probed());
        probes.for_each(|rule| self.conclude(rule, None, Probed::NotRun(why.into())));
    }

    /// With the record of the request.
    pub async fn ask(&self, method: &str, params: Value) -> (Answer, Option<u64>) {
        let params = JsonBuf::from(params);
        self.await_answer(ANSWER_TIME, |control| self.connection().request(method, params.json(), control)).await
    }

    pub async fn await_answer<Asking>(
        &self,
        limit: Duration,
        ask: impl FnOnce(Arc<Control>) -> Asking,
    ) -> (Answer, Option<u64>)
    where
        Asking: Future<Output = Result<Reply>>,
    {
        let control = Arc::new(Control::default());
        let mut asking = std::pin::pin!(ask(control.clone()));
        let outcome = match tokio::time::timeout(limit, &mut asking).await {
            Ok(outcome) => outcome,
            Err(_) => {
                control.cancel();
                asking.await
            }
        };
        let answer = match outcome {
            Ok(reply) => match reply.turned_away() {
                Some(failure) if failure.is_inconclusive() || reply.is_header_mismatch() => Answer::Unknown(failure),
                _ => Answer::Reply(reply),
            },
            Err(failure) => match (failure.code, failure.http_status) {
                (FailureCode::Cancelled | FailureCode::TimedOut | FailureCode::Protocol, _) => Answer::Silence,
                (FailureCode::Crashed | FailureCode::Closed, _) => Answer::Ended(failure),
                (FailureCode::Http, Some(status)) if status != 429 => Answer::Status(status),
                _ => Answer::Unknown(failure),
            },
        };
        self.is_ending_claimed.fetch_or(matches!(answer, Answer::Ended(_)), Ordering::Relaxed);
        (answer, control.seq())
    }

    /// For a server that has ended between two probes, or after the last.
    pub fn note_unclaimed_ending(&self, ending: Option<Failure>) {
        let Some(ending) = ending.filter(|_| self.is_stdio()) else { return };
        if !self.is_ending_claimed.swap(true, Ordering::Relaxed) {
            let message = format!("The server ended just after it had answered a probe. {}", explain(&ending));
            self.conclude(&rules::SERVER_CRASH, None, Probed::failed(&rules::SERVER_CRASH, message));
        }
    }

    /// Connects again if a probe has ended the server, so that one fault does not hide the next.
    pub async fn revive(&self) -> Result<()> {
        if self.connection().status().state == ConnectionState::Connected {
            return Ok(());
        }
        self.note_unclaimed_ending(self.connection().status().failure);
        self.enter(CheckNote::Aside, "Check: connecting again");
        let connected = self.connection().connect(self.profile().clone(), async { self.options.path.clone() }).await;
        self.enter(CheckNote::Probing, "Check: unusual requests");
        self.is_ending_claimed.store(connected.is_err(), Ordering::Relaxed);
        connected
    }

    /// Connects once more beside the first connection, lists the tools if that one could, and disconnects.
    pub async fn visit(&self, profile: Profile, manner: ConnectManner) -> Result<Visited> {
        let other = self.connection().beside();
        let visited = self.open_and_list(&other, profile, manner).await;
        other.disconnect().await;
        visited
    }

    pub async fn open_and_list(&self, other: &Connection, profile: Profile, manner: ConnectManner) -> Result<Visited> {
        let idle_timeout_secs = Some(profile.idle_timeout().min(self.connect_time).as_secs_f64());
        let profile = Profile { transport: Some(self.transport()), idle_timeout_secs, ..profile };
        other.connect_as(profile, async { self.options.path.clone() }, manner).await?;
        let revision = other.status().handshake.map(|handshake| handshake.revision).unwrap_or_default();
        other.load(&[ItemKind::Tool]).await?;
        let catalog = other.catalog();
        let failure = catalog.listing(ItemKind::Tool).failure.clone();
        match failure.filter(|_| self.catalog().listing(ItemKind::Tool).failure.is_none()) {
            Some(failure) => Err(failure),
            None => Ok(Visited { revision, tools: tool_names(&catalog) }),
        }
    }
}

impl Drop for Prober<'_> {
    fn drop(&mut self) {
        self.enter(CheckNote::Finished, "Check: finished");
    }
}

pub fn tool_names(catalog: &Catalog) -> Vec<String> {
    catalog.listing(ItemKind::Tool).items.iter().map(|tool| tool.summary.key.clone()).collect()
}

/// A failure with the server's last words, which most often name the cause.
pub fn explain(failure: &Failure) -> String {
    let last_words = failure.detail.iter().rfind(|line| line.contains("Error")).or(failure.detail.last());
    let last_words = last_words.filter(|_| matches!(failure.code, FailureCode::Crashed | FailureCode::Http));
    last_words.map_or(failure.message.clone(), |line| format!("{failure}: {}", merak_wire::text::clip(line, 200)))
}
