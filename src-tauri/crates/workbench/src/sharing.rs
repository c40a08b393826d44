//! Rows of the timeline as text for other people and programs.

use std::path::Path;

use merak_base::{Failure, Home, Result};
use merak_capture::{Error, Query, portable};
use merak_operations::copying::CallText;
use merak_operations::share::{self, Audience, ReportFormat};
use serde::Deserialize;
use ts_rs::TS;

use crate::timelines::Timelines;

/// The rows that match `filter`, from one id to another.
#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RowSpan {
    filter: String,
    first_id: u32,
    last_id: u32,
}

pub fn report(home: &Home, timelines: &Timelines, rows: &RowSpan, format: ReportFormat) -> Result<String> {
    let timeline = timelines.refreshed();
    let matches = timeline.matches(&Query::parse(&rows.filter)?)?;
    let ids: Vec<_> = matches.iter().copied().filter(|id| (rows.first_id..=rows.last_id).contains(id)).collect();
    share::report(home, &timeline, &ids, format)
}

pub fn save(report: &str, path: &Path) -> Result<()> {
    let unwritten = |error| Error::Export(path.into(), error);
    Ok(portable::write_file(path, |file| file.write_all(report.as_bytes()).map_err(unwritten))?)
}

pub fn command(home: &Home, timelines: &Timelines, id: u32) -> Result<CallText> {
    let timeline = timelines.shown();
    let found = timeline.row(id)?.zip(timeline.reader(id));
    let (row, capture) = found.ok_or_else(|| Failure::not_found(format!("The timeline has no row {id}")))?;
    share::repeat_command(home, &capture, &row.summary, Audience::Owner)
}
