//! `merak log`: a capture as timeline rows for people, or record by record for programs.

use std::collections::HashSet;
use std::sync::Arc;

use clap::Args;
use merak_base::Result;
use merak_capture::{Query, Reader, Timeline, portable};
use merak_wire::{Direction, RowKind, RowStatus, RowSummary};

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

/// The rows of a capture that a filter picks.
pub struct Matches {
    pub reader: Reader,
    pub timeline: Timeline,
    pub ids: Arc<Vec<u32>>,
}

impl Matches {
    pub fn find(context: &Context, capture: &str, filter: Option<&str>) -> Result<Self> {
        let query = Query::parse(filter.unwrap_or_default())?;
        let path = context.home.captures().find(capture)?;
        let (reader, timeline) = (Reader::open(&path)?, Timeline::default());
        output::warn_of_gaps(&reader)?;
        timeline.add(&path)?;
        timeline.refresh()?;
        Ok(Self { ids: timeline.matches(&query)?, reader, timeline })
    }

    fn rows(&self) -> impl Iterator<Item = Result<RowSummary>> {
        self.ids.iter().filter_map(|&id| self.timeline.row(id).transpose()).map(|row| Ok(row?.summary))
    }

    /// The numbers by which records name these rows.
    pub fn first_records(&self) -> Result<HashSet<u64>> {
        self.rows().map(|row| Ok(row?.seq)).collect()
    }
}

impl Log {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let matches = Matches::find(context, &self.capture, self.filter.as_deref())?;
        let reader = &matches.reader;
        if context.json {
            let kept = matches.first_records()?;
            reader.each_record(|row, record| !kept.contains(&row) || output::json(&portable::line(row, &record)))?;
            return Ok(Exit::Done);
        }
        let (title, started) = (reader.meta().title(), portable::timestamp(reader.meta().started));
        output::line(&styled(DIM, &format!("{title} · {started} · {}", reader.path().display())));
        let (names_clients, (origin, _)) = (reader.has_several_clients()?, matches.timeline.span());
        for row in matches.rows() {
            if !output::line(&text_line(&row?, origin, names_clients)) {
                break;
            }
        }
        Ok(Exit::Done)
    }
}

fn text_line(row: &RowSummary, started: i64, names_clients: bool) -> String {
    let sign = match (row.kind, row.direction) {
        (RowKind::Stray, _) => "!",
        (RowKind::Request | RowKind::Model, Direction::Out) => "⇄",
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
    let client = row.client.filter(|_| names_clients).map(|client| format!("client {client}")).unwrap_or_default();
    let words = [(DIM, &client), (BOLD, &row.method), (PLAIN, &row.target), (PLAIN, &row.label), (style, &row.outcome)];
    let words: Vec<_> =
        words.iter().filter(|(_, text)| !text.is_empty()).map(|(style, text)| styled(*style, text)).collect();
    let figures = format!("{:9.3} {duration:>10} {size:>9}", row.time.saturating_sub(started) as f64 / 1e6);
    let indent = if row.under.is_some() { "└ " } else { "" };
    format!("{} {} {indent}{sign} {}", styled(DIM, &figures), styled(style, &format!("{status:>9}")), words.join("  "))
}
