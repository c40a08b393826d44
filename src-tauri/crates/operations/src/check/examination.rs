//! Running the rules over a capture, whether it is finished or still growing.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use merak_analysis::findings::{Checker, Report, Setting};
use merak_base::{Failure, Home, Result};
use merak_capture::{Meta, Reader, Source};
use merak_embeddings::Embedder;
use merak_wire::{Direction, Finding, Outcome, RowKind, RowStatus, Severity};

use crate::muting::muted_rules;
use crate::{Visit, in_background};

/// What a command that makes one call adds to the findings that the session has announced.
const RULES_OF_A_CALL: &[&str] =
    &["result-shape", "output-schema", "server-request", "bad-arguments", "lone-surrogate", "not-checked"];

/// A capture that gains this many records within [`FLOOD_GLANCE`] is in a flood.
const FLOOD_RECORDS: u64 = 500;
const FLOOD_GLANCE: Duration = Duration::from_millis(100);
const LONGEST_WAIT_FOR_FLOOD: Duration = Duration::from_secs(2);

/// Which findings count where a server was restarted within one capture.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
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
    /// With an embedder whose model is installed, tools are compared by meaning.
    pub fn open(capture: &Path, span: Span, embedder: Option<Arc<Embedder>>) -> Result<Self> {
        let reader = Reader::open(capture)?;
        let meanings = embedder.map(|embedder| embedder as _);
        let checker = Checker::new(Setting { meanings, ..setting(reader.meta(), span) });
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

    /// Blocks while the capture is in a flood, for two seconds at most. Reading along would slow its recording.
    pub fn give_way_to_flood(&self) -> Result<()> {
        let (started, mut seen) = (Instant::now(), self.last_seq);
        while started.elapsed() < LONGEST_WAIT_FOR_FLOOD && self.reader.is_live() {
            let before = std::mem::replace(&mut seen, self.reader.count()?);
            if seen < before + FLOOD_RECORDS {
                break;
            }
            std::thread::sleep(FLOOD_GLANCE);
        }
        Ok(())
    }

    /// The findings as of the last [`Self::catch_up`], unless the capture has grown since.
    pub fn current(&self) -> Result<Option<&Checker>> {
        Ok((self.reader.count()? == self.last_seq).then_some(&self.checker))
    }
}

/// The report on a capture, which a path, an id or "last" names. The rules muted for its server are left out too.
pub fn check_capture(home: &Home, name: &str, muted: &[String]) -> Result<Report> {
    let mut examination =
        Examination::open(&home.captures().find(name)?, Span::Whole, Some(Embedder::new(home, || {})))?;
    let stored = muted_rules(home, &examination.reader.meta().server_id)?;
    let report = examination.catch_up()?.report(&[&stored[..], muted].concat());
    let is_untested = report.checks.iter().all(|check| !matches!(check.outcome, Outcome::Passed | Outcome::Failed));
    let cause = match report.passes(Severity::Error, &[]) {
        true if is_untested && report.muted == 0 => "the capture holds no answer of a server",
        true if ends_at_handshake(&examination.reader)? => "no handshake succeeded",
        _ => return Ok(report),
    };
    Err(Failure::usage(format!("Nothing was checked, since {cause}"))
        .fix("`merak log` shows what became of the connection."))
}

/// Whether a handshake was tried, and neither it nor any other request to the server succeeded. A ping needs none.
fn ends_at_handshake(reader: &Reader) -> Result<bool> {
    let (mut was_tried, mut has_success) = (false, false);
    reader.each_summary(0, |_, row| {
        was_tried |= matches!(row.method.as_str(), "initialize" | "server/discover");
        let asks_server = row.kind == RowKind::Request && row.direction == Direction::Out && row.method != "ping";
        has_success |= asks_server && row.status == RowStatus::Ok;
    })?;
    Ok(was_tried && !has_success)
}

fn setting(meta: &Meta, span: Span) -> Setting {
    let (is_tap, forgets_on_restart) = (meta.source == Source::Tap, span == Span::SinceRestart);
    Setting { server: meta.server_name.clone(), is_tap, forgets_on_restart, ..Setting::default() }
}

impl Visit {
    /// The report since the server was last started, together with that of a further capture of it.
    pub(super) async fn report_with(&self, further: Option<PathBuf>, muted: &[String]) -> Result<Report> {
        self.connection.flush().await;
        let captures: Vec<_> = [self.connection.capture().to_owned()].into_iter().chain(further).collect();
        let muted = [&self.server.profile.muted_rules[..], &muted_rules(self.home(), &self.server.id)?, muted].concat();
        let embedder = Embedder::new(self.home(), || {});
        in_background(move || {
            let opened =
                captures.iter().map(|capture| Examination::open(capture, Span::SinceRestart, Some(embedder.clone())));
            let mut examinations = opened.collect::<Result<Vec<_>>>()?;
            let checkers = examinations.iter_mut().map(Examination::catch_up).collect::<Result<Vec<_>>>()?;
            Ok(Report::of(&checkers, &muted))
        })
        .await
    }

    /// What is wrong with the arguments and the result of the call that has just been made.
    pub async fn findings_of_call(&self) -> Result<Vec<Finding>> {
        self.connection.flush().await;
        let reader = Reader::open(self.connection.capture())?;
        let mut checker =
            Checker::new(Setting { only: Some(RULES_OF_A_CALL), ..setting(reader.meta(), Span::SinceRestart) });
        reader.each_record(|row, record| {
            checker.push(&record, row);
            true
        })?;
        let findings = checker.report(&self.server.profile.muted_rules).findings.into_iter().map(|found| found.finding);
        Ok(findings.filter(|finding| RULES_OF_A_CALL.contains(&finding.rule.as_str())).collect())
    }
}
