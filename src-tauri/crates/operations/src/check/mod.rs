//! Finding what is wrong with a server, or in a capture.
//!
//! A check lists what the server has, then probes it with requests that are well-formed, harmless and unusual. It
//! calls no tool. All of it goes into one capture, which the rules then read like any other.

mod apps;
mod call_findings;
mod connections;
mod examination;
mod host_starts;
mod http;
mod prober;
mod requests;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use merak_analysis::findings::rules::NOT_CHECKED;
use merak_analysis::findings::{Found, Report};
use merak_base::{Failure, FailureCode, Result};
use merak_client::catalog::ItemKind;
use merak_profiles::{Profile, Server};
use merak_wire::{CheckNote, Note, Severity, Side};
use tokio_util::sync::CancellationToken;

pub use self::call_findings::CallFindings;
pub use self::examination::{Examination, Span, check_capture};
use self::prober::Prober;
use crate::Visit;
use crate::late_ending::late_ending;
use crate::snapshot::SKILLS;

#[derive(Debug, Clone, Default)]
pub struct CheckOptions {
    /// Rules to leave out, beside those that the profile mutes.
    pub muted: Vec<String>,
    /// Hosts to start the server as, by the names that `host_named` gives.
    pub hosts: Vec<String>,
    /// The PATH that the server inherits, if not our own.
    pub path: Option<OsString>,
}

pub struct Checked {
    pub report: Report,
    /// What kept the server from being checked, where that is no finding itself.
    pub obstacle: Option<Failure>,
    pub capture: PathBuf,
}

impl Visit {
    /// Connects, checks and disconnects.
    pub async fn check(&self, options: &CheckOptions) -> Result<Checked> {
        let started = Instant::now();
        // Whoever checks the capture later must not take half a check for a whole one.
        let unfinished = scopeguard::guard(&self.connection, |connection| {
            let message = "The check was interrupted".to_owned();
            let finding = Some(NOT_CHECKED.finding(message.clone()).blaming(Side::Merak));
            connection.note(None, Note { message, finding, ..Note::default() });
        });
        let connected = self.connection.connect(self.server.profile.clone(), async { options.path.clone() }).await;
        let prober = Prober::new(self, options, started.elapsed());
        let surveyed = if connected.is_ok() { self.survey().await } else { Ok(()) };
        let is_unresponsive = |failure: &&Failure| matches!(failure.code, FailureCode::TimedOut | FailureCode::Crashed);
        match connected.as_ref().err().or(surveyed.as_ref().err().filter(is_unresponsive)) {
            Some(_) => prober.give_up("The server did not get as far as its lists"),
            None => Box::pin(probe(&prober)).await,
        }
        drop(prober);
        scopeguard::ScopeGuard::into_inner(unfinished);

        let report = self.report_with(None, &options.muted).await?;
        let is_breach = |found: &Found| (found.finding.severity, found.finding.side) == (Severity::Error, Side::Server);
        let is_explained = report.muted > 0 || report.findings.iter().any(is_breach);
        let is_servers_fault =
            |failure: &Failure| failure.side == Some(Side::Server) || failure.code == FailureCode::Rpc;
        let unlisted = surveyed.err().filter(|failure| !(is_explained && is_servers_fault(failure)));
        let masked = |failure: Failure| self.connection.mask_failure(failure);
        let obstacle = connected.err().or(unlisted).map(masked);
        Ok(Checked { report, obstacle, capture: self.connection.capture().into() })
    }

    /// Checks the server in a second connection by `profile`, and leaves this one as it is. The report covers both.
    pub async fn check_beside(&self, profile: Profile) -> Result<Checked> {
        let unlisted = self.survey().await.err();
        let beside = Self::prepare(self.home(), Server { profile, ..self.server.clone() }, None, Arc::new(|_| {}))?;
        let checked = beside.check(&CheckOptions::default()).await;
        beside.close().await?;
        let Checked { obstacle, capture, .. } = checked?;
        let report = self.report_with(Some(capture.clone()), &[]).await?;
        Ok(Checked { report, obstacle: unlisted.or(obstacle.map(failed_beside)), capture })
    }

    /// Asks for all that the rules about definitions read. The error is why a list is incomplete.
    async fn survey(&self) -> Result<()> {
        let connection = &self.connection;
        connection.load(ItemKind::ALL).await?;
        let catalog = connection.catalog();
        // A second listing shows what changes by itself, and tools that were never declared.
        for kind in [ItemKind::Tool, ItemKind::Prompt] {
            let first = catalog.listing(kind);
            if first.failure.is_none() && (kind == ItemKind::Tool || !first.items.is_empty()) {
                let second = connection.list(kind).await?;
                if let Some(failure) = second.failure.as_ref().filter(|failure| failure.is_inconclusive()) {
                    let message = connection.mask(&format!("The {kind}s could not be listed a second time. {failure}"));
                    let finding = Some(NOT_CHECKED.finding(message.clone()).blaming(Side::Setup));
                    connection.note(None, Note { message, finding, ..Note::default() });
                }
            }
        }
        if connection.status().handshake.is_some_and(|handshake| handshake.declares(&SKILLS)) {
            connection.skills().await?;
        }
        ItemKind::ALL.iter().find_map(|&kind| catalog.listing(kind).failure.clone()).map_or(Ok(()), Err)
    }
}

/// Adds a likely cause to the failure of a check that was made while the server was running.
pub fn failed_beside(failure: Failure) -> Failure {
    if failure.code != FailureCode::Crashed {
        return failure;
    }
    failure.fix("A check starts the server a second time. If it holds a port or a lock, disconnect it first.")
}

async fn probe(prober: &Prober<'_>) {
    prober.read_apps().await;
    prober.enter(CheckNote::Probing, "Check: unusual requests");
    prober.send_unusual_requests().await;
    if prober.is_stdio() {
        prober.note_unclaimed_ending(late_ending(prober.connection(), &CancellationToken::new()).await);
    }
    prober.enter(CheckNote::Aside, "Check: other clients");
    prober.try_http().await;
    let first_session = prober.connection().http_aside();
    // A stdio server may hold a port or a lock, so no two of it run at once. An HTTP server must bear two clients.
    if prober.is_stdio() {
        prober.connection().disconnect().await;
    }
    let second_client = prober.connect_second_client().await;
    prober.try_ended_session(first_session).await;
    prober.connection().leave().await;
    prober.try_revisions(&second_client).await;
    prober.connection().disconnect().await;
    prober.start_as_hosts(&second_client).await;
}
