//! Making one call and judging it, on a server that is started again whenever a call has ended it.

use std::collections::HashSet;
use std::ffi::OsString;
use std::sync::Arc;
use std::time::Duration;

use merak_analysis::validation::Mismatch;
use merak_base::{Failure, FailureCode, Result};
use merak_client::catalog::ItemKind;
use merak_client::{Connection, Control, Reply};
use merak_wire::{Finding, Json, Severity, Side};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::faults::{self, Fault};
use crate::Visit;
use crate::call::{may_write, until_stopped};
use crate::check::CallFindings;
use crate::late_ending::{ending_within, is_ending, late_ending};

/// Each request of a task has its own time limit, so the whole task gets this much more before it is given up.
const TASK_GRACE: Duration = Duration::from_millis(500);
/// The rules for all traffic whose errors the arguments of a call can bring about.
const RULES_OF_A_REPLY: [&str; 6] =
    ["output-schema", "result-shape", "stdout-noise", "malformed-frame", "flawed-frame", "content-type"];

pub struct Trials<'a> {
    pub visit: &'a Visit,
    path: Option<OsString>,
    stop: CancellationToken,
    muted: Vec<String>,
    findings: CallFindings,
    needs_start: bool,
    starts: u32,
    /// The record of the latest reply and the arguments of its call, until what has followed it is judged.
    last_reply: Option<(u64, Value)>,
    /// Those that may write according to a later list than the first.
    writing_tools: HashSet<String>,
}

#[derive(Default)]
pub struct Trial {
    pub reply: Option<Reply>,
    pub faults: Vec<Fault>,
    /// Why it says nothing about the tool.
    pub unjudged: Option<String>,
    pub timed_out: bool,
    pub seq: u64,
    pub after_previous_reply: Vec<FaultAfterReply>,
}

/// What the server has done wrong between two calls, such as printing a line.
pub struct FaultAfterReply {
    pub fault: Fault,
    pub reply_seq: u64,
    pub arguments: Value,
}

impl<'a> Trials<'a> {
    pub fn new(visit: &'a Visit, path: Option<OsString>, stop: CancellationToken, muted: Vec<String>) -> Self {
        let findings = CallFindings::new(visit.connection.clone(), muted.clone());
        Self {
            visit,
            path,
            stop,
            muted,
            findings,
            needs_start: true,
            starts: 0,
            last_reply: None,
            writing_tools: HashSet::new(),
        }
    }

    pub fn connection(&self) -> &'a Connection {
        &self.visit.connection
    }

    pub fn restarts(&self) -> u32 {
        self.starts.saturating_sub(1)
    }

    pub fn is_muted(&self, fault: &Fault) -> bool {
        self.muted.contains(&fault.finding.rule)
    }

    pub fn says_it_may_write(&self, tool: &str) -> bool {
        self.writing_tools.contains(tool)
    }

    pub fn restart_before_the_next(&mut self) {
        self.needs_start = true;
    }

    pub async fn revive(&mut self) -> Result<()> {
        let (connection, path) = (self.connection(), self.path.clone());
        if self.needs_start {
            self.last_reply = None;
        }
        let start = async {
            if self.needs_start {
                connection.connect(self.visit.server.profile.clone(), async { path }).await?;
            }
            // The rules hold a result to the definitions of its own session.
            let is_stale = connection.take_list_change(ItemKind::Tool) || self.needs_start;
            if is_stale && self.starts > 0 { connection.list(ItemKind::Tool).await.map(Some) } else { Ok(None) }
        };
        if let Some(listing) = self.stop.run_until_cancelled(start).await.ok_or_else(stopped)?? {
            self.writing_tools
                .extend(listing.items.iter().filter(|tool| may_write(tool)).map(|tool| tool.summary.key.clone()));
        }
        self.starts += u32::from(std::mem::take(&mut self.needs_start));
        Ok(())
    }

    /// Awaits a request that `control` holds, and cancels it when the run is stopped.
    pub async fn unless_stopped<T>(&self, request: impl Future<Output = T>, control: &Control) -> Result<T> {
        let outcome = until_stopped(request, control, &self.stop).await;
        if self.stop.is_cancelled() { Err(stopped()) } else { Ok(outcome) }
    }

    pub async fn late_ending(&mut self) -> Option<Failure> {
        if self.needs_start {
            return None;
        }
        late_ending(self.connection(), &self.stop).await.inspect(|_| self.needs_start = true)
    }

    pub async fn ending_within(&mut self, delay: Duration) -> Option<Failure> {
        if self.needs_start {
            return None;
        }
        ending_within(self.connection(), delay, &self.stop).await.inspect(|_| self.needs_start = true)
    }

    /// Those since the latest reply, up to the record `last`.
    pub async fn faults_after_reply(&mut self, last: u64) -> Result<Vec<FaultAfterReply>> {
        let Some((reply_seq, arguments)) = self.last_reply.take() else { return Ok(Vec::new()) };
        let findings = self.findings.between(reply_seq, last).await?;
        let after_reply = |finding| {
            let mut fault = Fault::of_rule(finding);
            fault.finding.message += ". It came after the reply, so an earlier call may be its cause";
            FaultAfterReply { fault, reply_seq, arguments: arguments.clone() }
        };
        Ok(findings.into_iter().filter(is_fault_of_a_call).map(after_reply).collect())
    }

    /// The server must have been revived. An error means that no further call can be made.
    pub async fn call(
        &mut self,
        tool: &str,
        arguments: &Value,
        mismatch: Option<&Mismatch>,
        limit: Duration,
    ) -> Result<Trial> {
        let (connection, control, text) =
            (self.connection(), Arc::new(Control::with_time_limit(limit)), arguments.to_string());
        let call =
            connection.invoke(ItemKind::Tool, tool, Json::parse(&text).map_err(Failure::internal)?, control.clone());
        let outcome = self.unless_stopped(tokio::time::timeout(limit + TASK_GRACE, call), &control).await?;
        let after_previous_reply = self.faults_after_reply(control.seq().unwrap_or(u64::MAX)).await?;
        let mut trial = Trial { seq: control.seq().unwrap_or(0), after_previous_reply, ..Trial::default() };
        let outcome = outcome.unwrap_or_else(|_| Err(Failure::new(FailureCode::TimedOut, "Timed out")));
        let turned_away = |reply: &Reply| reply.turned_away().filter(|_| !reply.is_header_mismatch());
        match outcome.and_then(|reply| turned_away(&reply).map_or(Ok(reply), Err)) {
            Ok(reply) => {
                trial.faults.extend(faults::in_reply(tool, &text, &reply, mismatch, |text| connection.mask(text)));
                for finding in self.findings.of(&control, &reply).await? {
                    if finding.rule == "not-checked" {
                        trial.unjudged = Some(finding.message);
                    } else if is_fault_of_a_call(&finding) {
                        trial.faults.push(Fault::of_rule(finding));
                    }
                }
                (self.last_reply, trial.reply) = (Some((reply.seq, arguments.clone())), Some(reply));
            }
            Err(failure) => {
                let failure = connection.mask_failure(failure);
                self.take_failure(tool, failure, &control, limit, &mut trial)?;
            }
        }
        Ok(trial)
    }

    fn take_failure(
        &mut self,
        tool: &str,
        failure: Failure,
        control: &Control,
        limit: Duration,
        trial: &mut Trial,
    ) -> Result<()> {
        match (failure.code, failure.http_status) {
            (FailureCode::TimedOut, _) => {
                // What it still works on would weigh on the calls that follow.
                (self.needs_start, trial.timed_out) = (true, true);
                // Progress that came only as the call began says nothing of the time since.
                let is_working = control.time_since_progress().is_some_and(|silence| silence < limit.mul_f32(0.9));
                if is_working || control.task().is_some() {
                    trial.unjudged = Some(format!("It was still making progress after {:.1} s", limit.as_secs_f64()));
                } else {
                    trial.faults.push(Fault::hang(tool, limit));
                }
            }
            _ if is_ending(&failure) => {
                self.needs_start = true;
                trial.faults.push(Fault::crash(tool, &failure));
            }
            (FailureCode::Cancelled | FailureCode::AuthRequired, _) | (_, Some(404 | 429)) => return Err(failure),
            (FailureCode::Http | FailureCode::Protocol, _) => trial.faults.push(Fault::no_reply(tool, &failure)),
            _ => trial.unjudged = Some(failure.message),
        }
        Ok(())
    }
}

fn is_fault_of_a_call(finding: &Finding) -> bool {
    (finding.severity, finding.side) == (Severity::Error, Side::Server)
        && RULES_OF_A_REPLY.contains(&finding.rule.as_str())
}

fn stopped() -> Failure {
    Failure::new(FailureCode::Cancelled, "Fuzzing was stopped")
}
