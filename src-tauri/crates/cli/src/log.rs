//! `merak log`: a capture as timeline rows for people, or record by record for programs.

use std::collections::HashSet;

use clap::Args;
use merak_api::capture::{Query, Reader, Timeline, portable};
use merak_api::engine::Result;
use merak_api::wire::{Direction, RowKind, RowStatus, RowSummary};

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
            reader.each_record(|row, record| !kept.contains(&row) || output::json(&portable::line(row, &record)))?;
            return Ok(Exit::Done);
        }
        let started = reader.meta().started;
        output::line(&styled(
            DIM,
            &format!("{} · {} · {}", reader.meta().server, portable::timestamp(started), path.display()),
        ));
        for row in rows {
            if !output::line(&text_line(&row?.summary, started)) {
                break;
            }
        }
        Ok(Exit::Done)
    }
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
