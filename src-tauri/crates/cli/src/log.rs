//! `merak log`: a capture as timeline rows for people, or record by record for programs.

use std::collections::HashSet;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use clap::Args;
use merak_api::capture::{Query, Reader, Timeline};
use merak_api::engine::Result;
use merak_api::wire::mask::MaskedSpan;
use merak_api::wire::{Channel, Direction, Record, RowKind, RowStatus, RowSummary};
use serde::Serialize;

use crate::Context;
use crate::exit::Exit;
use crate::output::{self, BOLD, DIM, FAULT, PLAIN, WARNING, styled};

#[derive(Args)]
pub struct Log {
    /// A path, an id or "last"
    capture: String,
    /// Keeps the rows that match, as in "method:tools/call is:error duration:>100ms"
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    filter: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Line<'a> {
    seq: u64,
    time: String,
    channel: Channel,
    direction: Direction,
    /// The first record of its timeline row.
    row: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    parent: Option<u64>,
    raw: std::borrow::Cow<'a, str>,
    /// The exact bytes, when they are not UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    raw_base64: Option<String>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    masked: &'a [MaskedSpan],
}

impl Log {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let query = Query::parse(self.filter.as_deref().unwrap_or_default())?;
        let path = context.home.captures().find(&self.capture)?;
        let reader = Reader::open(&path)?;
        let mut timeline = Timeline::default();
        timeline.add(&path)?;
        timeline.refresh()?;
        let ids = timeline.matches(&query)?.to_vec();
        let rows = ids.into_iter().filter_map(|id| timeline.row(id).transpose());
        if context.json {
            let kept = rows.map(|row| Ok(row?.summary.seq)).collect::<Result<HashSet<_>>>()?;
            reader.each_record(|row, record| !kept.contains(&row) || output::json(&json_line(row, &record)))?;
            return Ok(Exit::Done);
        }
        let started = reader.meta().started;
        output::line(&styled(DIM, &format!("{} · {} · {}", reader.meta().server, timestamp(started), path.display())));
        for row in rows {
            if !output::line(&text_line(&row?.summary, started)) {
                break;
            }
        }
        Ok(Exit::Done)
    }
}

fn timestamp(micros: i64) -> String {
    let time = chrono::DateTime::from_timestamp_micros(micros).unwrap_or_default();
    time.to_rfc3339_opts(chrono::SecondsFormat::Micros, true)
}

fn json_line(row: u64, record: &Record) -> String {
    let Record { seq, time, channel, direction, parent, ref raw, ref masked } = *record;
    let raw_base64 = str::from_utf8(raw).is_err().then(|| BASE64_STANDARD.encode(raw));
    let raw = String::from_utf8_lossy(raw);
    let line = Line { seq, time: timestamp(time), channel, direction, row, parent, raw, raw_base64, masked };
    serde_json::to_string(&line).unwrap_or_default()
}

fn text_line(row: &RowSummary, started: i64) -> String {
    let sign = match (row.kind, row.direction) {
        (RowKind::Stray, _) => "!",
        (RowKind::Request, Direction::Out) => "⇄",
        (_, Direction::Out) => "→",
        (_, Direction::In) => "←",
        (_, Direction::Local) => "·",
    };
    let style = match row.status {
        RowStatus::Error => FAULT,
        RowStatus::Warning | RowStatus::Late | RowStatus::Cancelled | RowStatus::Pending => WARNING,
        RowStatus::Ok | RowStatus::Probe => DIM,
    };
    let duration = row.duration.map(|micros| format!("{:.1} ms", micros as f64 / 1e3)).unwrap_or_default();
    let size = if row.direction == Direction::Local { String::new() } else { output::size(row.bytes) };
    let status = if row.status == RowStatus::Ok { "" } else { row.status.as_str() };
    let words = [(BOLD, &row.method), (PLAIN, &row.target), (PLAIN, &row.label), (style, &row.outcome)];
    let words: Vec<_> =
        words.iter().filter(|(_, text)| !text.is_empty()).map(|(style, text)| styled(*style, text)).collect();
    let figures = format!("{:9.3} {duration:>10} {size:>9}", row.time.saturating_sub(started) as f64 / 1e6);
    let indent = if row.under.is_some() { "└ " } else { "" };
    format!("{} {} {indent}{sign} {}", styled(DIM, &figures), styled(style, &format!("{status:>9}")), words.join("  "))
}
