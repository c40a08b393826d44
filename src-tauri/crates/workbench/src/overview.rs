//! The lanes above the timeline's rows.

use merak_capture::{Lane, Mark};
use serde::Serialize;
use ts_rs::TS;

use crate::rows::origin_of;
use crate::servers::Servers;
use crate::shared::millis;
use crate::timelines::Timelines;

const COLUMNS: usize = 600;
/// A script may start any number of servers. Those that came last are shown.
const MOST_LANES: usize = 64;

#[derive(Debug, Serialize, TS)]
pub struct TimelineOverview {
    /// The milliseconds from the first row's start to the last one's end, and into how many columns those are cut.
    length: f64,
    columns: usize,
    lanes: Vec<LaneView>,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct LaneView {
    name: String,
    /// As in a row.
    origin: Option<String>,
    color: usize,
    is_model: bool,
    marks: Vec<Mark>,
}

pub fn overview(timelines: &Timelines, servers: &Servers) -> TimelineOverview {
    let overview = timelines.refreshed().overview(COLUMNS);
    let view = |Lane { meta, client, is_model, marks }| LaneView {
        origin: origin_of(meta.source, client),
        color: servers.color_of(&meta.server_id),
        name: meta.server_name,
        is_model,
        marks,
    };
    let left_out = overview.lanes.len().saturating_sub(MOST_LANES);
    let mut lanes: Vec<_> = overview.lanes.into_iter().skip(left_out).map(view).collect();
    lanes.sort_by_key(|lane| !lane.is_model);
    TimelineOverview { length: millis(overview.span.1.saturating_sub(overview.span.0)), columns: COLUMNS, lanes }
}
