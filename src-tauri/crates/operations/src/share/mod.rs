//! Rows of a timeline as a bug report: what was sent, what came back, the stderr, the findings, and how to repeat it.

mod html;
mod markdown;
mod recorded;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use indexmap::IndexSet;
use merak_base::{Failure, Home, Result};
use merak_capture::{Reader, Timeline, describe_gaps, portable};
use merak_profiles::Vault;
use merak_profiles::hosts::Shell;
use merak_wire::mask::Masker;
use merak_wire::text::printable;
use merak_wire::{Channel, Direction, Finding, Json, Record, RowKind, RowStatus, RowSummary};

pub use self::recorded::{Audience, repeat_command, stderr_text};
use crate::check::{Examination, Span};
use crate::muting::muted_rules;

const MOST_ROWS: usize = 5000;
const LONGEST_TEXT: usize = 64 << 10;

merak_wire::named_enum! {
    ReportFormat {
        Markdown = "markdown",
        Html = "html",
    }
}

struct Report {
    /// A line for each capture, and for what it lacks.
    sources: Vec<String>,
    entries: Vec<Entry>,
}

/// One row. Every text in it may be a server's, has its secrets masked, and holds no control code.
struct Entry {
    title: String,
    facts: String,
    has_failed: bool,
    findings: Vec<String>,
    parts: Vec<Part>,
}

struct Part {
    heading: &'static str,
    language: &'static str,
    text: String,
}

/// The report on these rows of a timeline. Stderr goes with the call during which it was written.
pub fn report(home: &Home, timeline: &Timeline, ids: &[u32], format: ReportFormat) -> Result<String> {
    if ids.is_empty() {
        return Err(
            Failure::usage("There is no row to report").fix("Widen the filter, or choose a capture with traffic.")
        );
    }
    if ids.len() > MOST_ROWS {
        return Err(Failure::usage(format!("A report holds up to {MOST_ROWS} rows, and these are {}", ids.len()))
            .fix("Narrow them with a filter, such as is:error."));
    }
    let (mut witnesses, mut told_stderr) = (HashMap::<PathBuf, Witness>::new(), HashSet::new());
    let (mut sources, mut entries, (origin, _)) = (IndexSet::new(), Vec::new(), timeline.span());
    for &id in ids {
        let Some((row, capture)) = timeline.row(id)?.zip(timeline.reader(id)) else { continue };
        if told_stderr.contains(&id) {
            continue;
        }
        let stderr = timeline.stderr_of(id);
        told_stderr.extend(stderr.iter().copied());
        let path = capture.path().to_owned();
        let mut witness = witnesses.remove(&path).map_or_else(|| Witness::of(home, capture, &mut sources), Ok)?;
        let stderr = recorded::masked_stderr_text(timeline, id, &witness.masker)?;
        entries.push(witness.entry(home, &row.summary, origin, stderr)?);
        witnesses.insert(path, witness);
    }
    let report = Report { sources: sources.into_iter().collect(), entries };
    Ok(match format {
        ReportFormat::Markdown => markdown::write(&report),
        ReportFormat::Html => html::write(&report),
    })
}

/// A capture, with what it takes to report on its rows.
struct Witness {
    capture: Reader,
    examination: Examination,
    muted_rules: Vec<String>,
    /// The capture is masked already. This also knows the values that were made secrets since.
    masker: Masker,
}

impl Witness {
    fn of(home: &Home, capture: Reader, sources: &mut IndexSet<String>) -> Result<Self> {
        let meta = capture.meta();
        let saved = recorded::saved_server(home, meta);
        let masker = saved.map_or_else(|| Ok(Masker::default()), |server| server.profile.masker(&Vault::new(home)))?;
        let title = printable(&meta.title()).into_owned();
        sources.insert(format!("{title}, recorded by {} from {}", meta.source, portable::timestamp(meta.started)));
        let gaps = describe_gaps(&capture.gaps()?);
        sources.extend(gaps.map(|gaps| format!("The capture of {title} is incomplete. {}", printable(&gaps))));
        let examination = Examination::open(capture.path(), Span::Whole, None)?;
        Ok(Self { muted_rules: muted_rules(home, &meta.server_id)?, examination, masker, capture })
    }

    fn entry(&mut self, home: &Home, row: &RowSummary, origin: i64, stderr: Option<String>) -> Result<Entry> {
        let findings = self.examination.catch_up()?.on_row(row.seq, &self.muted_rules);
        let command = repeat_command(home, &self.capture, row, Audience::Anyone).ok().map(|command| command.text);
        let is_message = |seq| row.message == Some(seq) || row.reply == Some(seq);
        let mut parts = Vec::new();
        for seq in self.capture.seqs_of_row(row.seq)? {
            let Some(record) = self.capture.record(seq)? else { continue };
            // The page with which a server refuses a request is its reply, though it is no message.
            let is_refusal = record.channel == Channel::Body && row.status == RowStatus::Error;
            if is_message(seq) || is_refusal {
                parts.push(self.part_of_record(row, &record));
            }
        }
        parts.extend(stderr.map(|stderr| self.part("Stderr", "text", &stderr)));
        parts.extend(command.map(|command| Part {
            heading: "To repeat it",
            language: Shell::of_user().language(),
            text: self.safe(&command),
        }));
        let label = if parts.is_empty() { &row.label } else { "" };
        let title: Vec<_> = [&*row.method, &row.target, label].into_iter().filter(|word| !word.is_empty()).collect();
        // An excerpt may end in half of a value that has become a secret since.
        let is_whole = |excerpt: &str| !excerpt.is_empty() && !excerpt.ends_with('…');
        let facts = [
            Some(self.capture.meta().title()),
            Some(row.status.to_string()),
            Some(format!("at {:.3} s", row.time.saturating_sub(origin) as f64 / 1e6)),
            row.duration.map(|micros| format!("took {:.1} ms", micros as f64 / 1e3)),
            Some(row.outcome.clone()).filter(|outcome| row.status != RowStatus::Ok && is_whole(outcome)),
        ];
        let describe = |Finding { rule, severity, side, message, fix }| {
            self.safe(&format!("{severity}: {message} ({rule}, at fault: {side})\n  {fix}"))
        };
        Ok(Entry {
            title: self.safe(&title.join(" ")),
            facts: self.safe(&facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")),
            has_failed: row.status == RowStatus::Error,
            findings: findings.into_iter().map(describe).collect(),
            parts,
        })
    }

    fn part_of_record(&self, row: &RowSummary, record: &Record) -> Part {
        let heading = match row.kind {
            RowKind::Request | RowKind::Model if row.message == Some(record.seq) => "Request",
            RowKind::Request | RowKind::Reply => "Reply",
            _ if record.direction == Direction::Out => "Sent",
            _ => "Received",
        };
        let payload = record.payload();
        let text = String::from_utf8_lossy(payload.as_deref().unwrap_or(&record.raw));
        match Json::parse(&text).ok().filter(|_| text.len() <= LONGEST_TEXT) {
            Some(json) => self.part(heading, "json", &json.pretty()),
            None => self.part(heading, "text", text.trim_end()),
        }
    }

    /// It is masked before it is cut, so that no half of a secret gets through.
    fn part(&self, heading: &'static str, language: &'static str, text: &str) -> Part {
        let mut text = self.safe(text);
        let end = text.floor_char_boundary(LONGEST_TEXT);
        if let left_out @ 1.. = text.len() - end {
            text.replace_range(end.., &format!("\n… {left_out} more bytes are in the capture"));
        }
        Part { heading, language, text }
    }

    fn safe(&self, text: &str) -> String {
        printable(&self.masker.mask_text(text)).into_owned()
    }
}

fn credit() -> String {
    format!("Recorded with Merak {}. Known secrets are masked.", env!("CARGO_PKG_VERSION"))
}
