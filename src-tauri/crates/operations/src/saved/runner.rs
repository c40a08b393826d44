//! Making saved calls one after another, and judging each.

use std::sync::Arc;
use std::time::{Duration, Instant};

use merak_base::{FailureCode, Result};
use merak_client::catalog::ItemKind;
use merak_client::{Connection, ConnectionState, Control, Reply};
use merak_wire::{Severity, Side};

use super::{KeptValues, SavedCall};
use crate::call::whole_list;
use crate::check::CallFindings;
use crate::in_background;

pub struct Runner {
    connection: Arc<Connection>,
    findings: CallFindings,
    kept: Arc<KeptValues>,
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
        Self { findings: CallFindings::new(connection.clone(), muted_rules), connection, kept }
    }

    /// `reconnect` is awaited first if the server has crashed. An error means that no further call should be made.
    pub async fn run(
        &self,
        saved: &SavedCall,
        control: Arc<Control>,
        reconnect: impl Future<Output = Result<()>>,
    ) -> Result<Outcome> {
        let filled = self.kept.fill(saved);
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
        if self.connection.status().state == ConnectionState::Failed {
            reconnect.await?;
        }
        let started = Instant::now();
        let reply = saved.call().make(&self.connection, control.clone()).await;
        let time = started.elapsed();
        let problems = match &reply {
            Ok(reply) => self.judge(saved, reply, time, &control).await?,
            Err(failure) if matches!(failure.code, FailureCode::Cancelled | FailureCode::AuthRequired) => {
                return Err(failure.clone());
            }
            Err(failure) => vec![self.connection.mask(&failure.message)],
        };
        Ok(Outcome { time, reply, problems })
    }

    async fn judge(&self, saved: &SavedCall, reply: &Reply, time: Duration, control: &Control) -> Result<Vec<String>> {
        let (connection, expect, judged) = (self.connection.clone(), saved.expect.clone(), reply.clone());
        let mut problems =
            in_background(move || Ok(expect.misses(&judged, time, |text| connection.mask(text)))).await?;
        if (reply.is_error || reply.is_tool_error()) && !saved.expect.names_a_value() && self.is_unlisted(saved).await?
        {
            let (kind, key) = (saved.kind, &saved.key);
            problems.push(format!("The server lists no {kind} named {key:?}, so its refusal shows nothing"));
        }
        problems.extend(self.kept.keep(saved, reply));
        let drawn = self.findings.of(control, reply).await.map(|findings| {
            // A call may send wrong arguments on purpose, to see them refused.
            let faults = findings.into_iter().filter(|finding| {
                (finding.severity == Severity::Error && finding.side != Side::Client) || finding.rule == "not-checked"
            });
            faults.map(|finding| format!("{}: {}", finding.rule, finding.message)).collect()
        });
        problems.extend(drawn.unwrap_or_else(|failure| vec![format!("The call was not checked. {failure}")]));
        Ok(problems)
    }

    /// A resource may be read without being listed. A list that fails proves nothing.
    async fn is_unlisted(&self, saved: &SavedCall) -> Result<bool> {
        let (kind, key) = (saved.kind, saved.call().filled_key(&self.connection)?);
        if !matches!(kind, ItemKind::Tool | ItemKind::Prompt) || self.connection.catalog().find(kind, &key).is_some() {
            return Ok(false);
        }
        // An earlier call may have changed the list.
        let listed = whole_list(&self.connection, kind).await;
        Ok(listed.is_ok_and(|items| items.iter().all(|item| item.summary.key != key)))
    }
}
