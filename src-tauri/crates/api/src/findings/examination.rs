//! Running the rules over a capture, whether it is finished or still growing.

use std::path::Path;

use merak_analysis::findings::{Checker, Report, Setting};
use merak_capture::{Meta, Reader, Source};
use merak_engine::catalog::ItemKind;
use merak_engine::{Failure, FailureCode, Result};
use merak_wire::Finding;

use crate::Visit;
use crate::snapshots::SKILLS;

/// What a command that makes one call adds to the findings that the session has announced.
const RULES_OF_A_CALL: &[&str] = &["result-shape", "output-schema", "bad-arguments"];
/// Past this, checking a call would delay the command noticeably. `merak check last` still does it.
const LARGEST_CHECKED_CALL_BYTES: usize = 2 << 20;

/// Which findings count where a server was restarted within one capture.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Span {
    Whole,
    SinceRestart,
}

pub struct Examination {
    reader: Reader,
    checker: Checker,
    last_seq: u64,
}

impl Examination {
    pub fn open(capture: &Path, span: Span) -> Result<Self> {
        let reader = Reader::open(capture)?;
        let checker = Checker::new(setting(reader.meta(), span));
        Ok(Self { reader, checker, last_seq: 0 })
    }

    /// Reads only what has been recorded since the last call. It blocks, so call it off the async threads.
    pub fn catch_up(&mut self) -> Result<&Checker> {
        self.reader.each_record_after(self.last_seq, |row, record| {
            self.checker.push(&record, row);
            self.last_seq = record.seq;
            true
        })?;
        self.checker.settle();
        Ok(&self.checker)
    }

    /// The findings as of the last [`Self::catch_up`], unless the capture has grown since.
    pub fn current(&self) -> Result<Option<&Checker>> {
        Ok((self.reader.count()? == self.last_seq).then_some(&self.checker))
    }

    /// The name of the profile that the capture was made with, if there is one.
    pub fn server(&self) -> &str {
        plain_name(self.reader.meta())
    }
}

fn setting(meta: &Meta, span: Span) -> Setting {
    let (is_tap, forgets_on_restart) = (meta.source == Source::Tap, span == Span::SinceRestart);
    Setting { server: plain_name(meta).into(), is_tap, forgets_on_restart, only: None }
}

/// A watched server is listed under its name and, in brackets, who is using it.
fn plain_name(meta: &Meta) -> &str {
    let bracketed = meta.server.rsplit_once(" (").filter(|(_, rest)| meta.source.is_watched() && rest.ends_with(')'));
    bracketed.map_or(meta.server.as_str(), |(name, _)| name)
}

impl Visit {
    /// Asks for all that the rules about definitions read, and calls no tool. The error is why a list is incomplete.
    pub async fn survey(&self) -> Result<()> {
        let connection = &self.connection;
        connection.load(ItemKind::ALL).await?;
        let catalog = connection.catalog();
        // A second listing shows what changes by itself, and tools that were never declared.
        for kind in [ItemKind::Tool, ItemKind::Prompt] {
            let first = catalog.listing(kind);
            if first.failure.is_none() && (kind == ItemKind::Tool || !first.items.is_empty()) {
                connection.list(kind).await?;
            }
        }
        if connection.status().handshake.is_some_and(|handshake| handshake.declares(&SKILLS)) {
            connection.skills().await?;
        }
        ItemKind::ALL.iter().find_map(|&kind| catalog.listing(kind).failure.clone()).map_or(Ok(()), Err)
    }

    /// The findings since the server was last started, without those that its profile or `muted` mutes.
    pub async fn findings(&self, muted: &[String]) -> Result<Report> {
        self.connection.flush().await;
        let (capture, muted) = (self.connection.capture().to_owned(), [&self.profile.muted_rules[..], muted].concat());
        let examine = move || Ok(Examination::open(&capture, Span::SinceRestart)?.catch_up()?.report(&muted));
        let joined = tokio::task::spawn_blocking(examine).await;
        joined.map_err(|error| Failure::new(FailureCode::Internal, error.to_string()))?
    }

    /// What is wrong with the arguments and the result of the call that has just been made.
    pub async fn findings_of_call(&self) -> Result<Vec<Finding>> {
        self.connection.flush().await;
        let reader = Reader::open(self.connection.capture())?;
        let mut checker =
            Checker::new(Setting { only: Some(RULES_OF_A_CALL), ..setting(reader.meta(), Span::SinceRestart) });
        if !reader.is_smaller_than(LARGEST_CHECKED_CALL_BYTES)? {
            return Ok(Vec::new());
        }
        reader.each_record(|row, record| {
            checker.push(&record, row);
            true
        })?;
        let findings = checker.report(&self.profile.muted_rules).findings.into_iter().map(|found| found.finding);
        Ok(findings.filter(|finding| RULES_OF_A_CALL.contains(&finding.rule.as_str())).collect())
    }
}
