//! Making saved calls one after another, and judging each.

use std::sync::Arc;
use std::time::{Duration, Instant};

use merak_base::{Failure, FailureCode, Result};
use merak_client::catalog::ItemKind;
use merak_client::{Connection, ConnectionState, Control, Reply};
use merak_wire::{Finding, Severity, Side};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::{KeptValues, SavedCall};
use crate::check::CallFindings;
use crate::failed_call::stderr_of_failed_call;
use crate::in_background;
use crate::late_ending::late_ending;

pub struct Runner {
    connection: Arc<Connection>,
    findings: CallFindings,
    kept: Arc<KeptValues>,
    muted_rules: Vec<String>,
    /// The record of the reply before. What the server has done since has failed no call yet.
    last_reply: Mutex<Option<u64>>,
}

pub struct Outcome {
    pub time: Duration,
    /// Or why none came.
    pub reply: Result<Reply>,
    /// The expectations that the reply missed, the errors that the call drew, or why no reply came. None means a pass.
    pub problems: Vec<String>,
}

impl Runner {
    /// A finding of a muted rule fails no call.
    pub fn new(connection: Arc<Connection>, muted_rules: Vec<String>, kept: Arc<KeptValues>) -> Self {
        let findings = CallFindings::new(connection.clone(), muted_rules.clone());
        Self { findings, connection, kept, muted_rules, last_reply: Mutex::default() }
    }

    /// The call as it will be made.
    pub fn filled(&self, saved: &SavedCall) -> Result<SavedCall> {
        self.kept.fill(saved, &self.connection)
    }

    /// `reconnect` is awaited first if the server has crashed, and `is_last` is asked after the reply.
    /// An error means that no further call should be made.
    pub async fn run(
        &self,
        saved: &SavedCall,
        is_last: impl FnOnce() -> bool,
        control: Arc<Control>,
        reconnect: impl Future<Output = Result<()>>,
    ) -> Result<Outcome> {
        let filled = self.filled(saved);
        self.kept.forget(saved);
        let saved = &match filled {
            Ok(filled) => filled,
            Err(failure) => {
                return Ok(Outcome {
                    time: Duration::ZERO,
                    problems: vec![format!("Not run. {failure}")],
                    reply: Err(failure),
                });
            }
        };
        let (status, mut reply_before) = (self.connection.status(), self.last_reply.lock().take());
        let mut problems = Vec::new();
        if status.state == ConnectionState::Failed {
            let was_answered = reply_before.take().is_some();
            problems.extend(self.crash(status.failure.filter(|_| was_answered), "after the call before this one"));
            reconnect.await?;
        }
        let (call, mut started) = (saved.call(), Instant::now());
        let make = async {
            call.fetch_definition(&self.connection).await?;
            started = Instant::now();
            call.make(&self.connection, control.clone()).await
        };
        let (reply, time) = (make.await, started.elapsed());
        match &reply {
            Ok(reply) => problems.extend(self.judge(saved, reply, time, &control).await?),
            Err(failure) if matches!(failure.code, FailureCode::Cancelled | FailureCode::AuthRequired) => {
                return Err(failure.clone());
            }
            Err(failure) => problems.push(self.connection.mask(&failure.with_detail_lines())),
        }
        if let Some((first, last)) = reply_before.zip(control.seq()) {
            problems.extend(problems_of(self.findings.between(first, last).await, " (after the call before this one)"));
        }
        let is_last = is_last();
        *self.last_reply.lock() = reply.as_ref().ok().filter(|_| !is_last).map(|reply| reply.seq);
        if let Some(reply) = reply.as_ref().ok().filter(|_| is_last) {
            let ending = late_ending(&self.connection, &CancellationToken::new()).await;
            problems.extend(self.crash(ending, "just after its reply"));
            problems.extend(problems_of(self.findings.between(reply.seq, u64::MAX).await, " (just after its reply)"));
        }
        Ok(Outcome { time, reply, problems })
    }

    fn is_muted(&self, rule: &str) -> bool {
        self.muted_rules.iter().any(|muted| muted == rule)
    }

    /// A server may end in good order when a call tells it to, and the user may disconnect it.
    fn crash(&self, ending: Option<Failure>, when: &str) -> Option<String> {
        let is_by_user = |ending: &Failure| ending.code == FailureCode::Closed && ending.side.is_none();
        let is_crash = |ending: &Failure| ending.exit.as_deref() != Some("exit 0") && !is_by_user(ending);
        let crash = ending.filter(|ending| is_crash(ending) && !self.is_muted("server-crash"))?;
        Some(self.connection.mask(&format!("server-crash: The server ended {when}. {}", crash.with_detail_lines())))
    }

    async fn judge(&self, saved: &SavedCall, reply: &Reply, time: Duration, control: &Control) -> Result<Vec<String>> {
        let (connection, expect, judged) = (self.connection.clone(), saved.expect.clone(), reply.clone());
        let mut problems =
            in_background(move || Ok(expect.misses(&judged, time, |text| connection.mask(text)))).await?;
        problems.extend(self.lack_of_definition(saved, reply).await?);
        problems.extend(self.kept.keep(saved, reply, self.connection.recorder().masker()));
        problems.extend(problems_of(self.findings.of(control, reply).await, ""));
        if let Some(first) = problems.first_mut() {
            first.extend(stderr_of_failed_call(&self.connection, reply).await.iter().flat_map(|line| ["\n", line]));
        }
        Ok(problems)
    }

    /// Without its definition a result cannot be checked, and a refusal may be that of a name which is gone. A resource
    /// needs none.
    async fn lack_of_definition(&self, saved: &SavedCall, reply: &Reply) -> Result<Option<String>> {
        let (kind, key, catalog) = (saved.kind, saved.call().filled_key(&self.connection)?, self.connection.catalog());
        if !matches!(kind, ItemKind::Tool | ItemKind::Prompt) || catalog.find(kind, &key).is_some() {
            return Ok(None);
        }
        let is_bare_refusal = (reply.is_error || reply.is_tool_error()) && !saved.expect.names_a_value();
        // An earlier call may have changed the list.
        let listing =
            if is_bare_refusal { self.connection.list(kind).await } else { Ok(catalog.listing(kind).clone()) };
        Ok(match listing.and_then(|listing| listing.failure.clone().map_or(Ok(listing), Err)) {
            Err(_) if self.is_muted("not-checked") => None,
            Err(failure) => Some(self.connection.mask(&format!("not-checked: The {kind}s were not listed. {failure}"))),
            Ok(listing) => (is_bare_refusal && listing.items.iter().all(|item| item.summary.key != key))
                .then(|| format!("The server lists no {kind} named {:?}, so its refusal shows nothing", saved.key)),
        })
    }
}

/// A call may send wrong arguments on purpose, to see them refused, so the client's own faults are left out.
fn problems_of(findings: Result<Vec<Finding>>, when: &str) -> Vec<String> {
    let is_fault = |finding: &&Finding| {
        (finding.severity == Severity::Error && finding.side != Side::Client) || finding.rule == "not-checked"
    };
    match findings {
        Ok(findings) => {
            findings.iter().filter(is_fault).map(|found| format!("{}: {}{when}", found.rule, found.message)).collect()
        }
        Err(failure) => vec![format!("The call was not checked. {failure}")],
    }
}
