//! The timeline as the page sees it: a window of rows, and one row in full.

use std::sync::Arc;

use merak_base::{Failure, Result};
use merak_capture::{Fold, FoldKind, Gap, Line, Query, Reader, Source, Timeline, TimelineRow, describe_gaps};
use merak_client::catalog::ItemKind;
use merak_operations::call::ItemRef;
use merak_operations::share::stderr_text;
use merak_wire::{Channel, Direction, Finding, Json, Record, RowKind, RowStatus, RowSummary, ServerId};
use serde::Serialize;
use ts_rs::TS;

use crate::changes::Topic;
use crate::references::{DocumentRef, Origin, RecordRef};
use crate::servers::Servers;
use crate::shared::{Shared, millis};
use crate::timelines::Timelines;

const MOST_ROWS_A_PAGE: usize = 2000;
const MOST_RECORDS_A_ROW: usize = 200;
const MOST_STEPS_SHOWN: usize = 100;
/// An error's name is among the last lines of a Python traceback.
const LAST_LINES_SEARCHED: usize = 4;
/// A larger request is too much for an editor.
const LARGEST_RESEND_BYTES: usize = 4 << 20;

pub struct Rows {
    shared: Shared,
    timelines: Arc<Timelines>,
    servers: Arc<Servers>,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Row {
    id: u32,
    capture: String,
    seq: u64,
    server: ServerId,
    server_name: String,
    /// Who talked to the server, unless it was a window: "cli", "agent", or "tap 2" for a tap's second client.
    origin: Option<String>,
    color: usize,
    time: f64,
    kind: RowKind,
    channel: Channel,
    direction: Direction,
    status: RowStatus,
    method: String,
    /// The tool, prompt or URI.
    target: String,
    label: String,
    outcome: String,
    duration: Option<f64>,
    bytes: u64,
    /// The `seq` of the call that this is a step of.
    under: Option<u64>,
    steps: u32,
}

/// A row where the timeline shows it.
#[derive(Debug, Serialize, TS)]
pub struct RowLine {
    #[serde(flatten)]
    row: Row,
    /// Its place among the matches, which are in the order of time.
    place: usize,
    depth: usize,
    fold: Option<Fold>,
}

#[derive(Debug, Serialize, TS)]
pub struct TimelinePage {
    rows: Vec<RowLine>,
    /// How many of the matches no fold hides.
    lines: usize,
    matched: usize,
    total: usize,
    start: f64,
    end: f64,
    live: bool,
    /// The earlier captures on show, if any are.
    showing: Option<Vec<String>>,
    /// What the captures on show lack, a line for each that is incomplete.
    gaps: Vec<String>,
}

#[derive(Debug, Serialize, TS)]
pub struct RowPlace {
    id: u32,
    /// Its line, unless the filter hides it.
    offset: Option<usize>,
}

#[derive(Debug, Serialize, TS)]
pub struct RowDetail {
    row: Row,
    records: Vec<RecordView>,
    omitted: usize,
    findings: Vec<Finding>,
    item: Option<ItemRef>,
    /// The text to edit and send again.
    resend: Option<String>,
    /// The records with the row's own message, and with the reply to that.
    message: Option<u64>,
    reply: Option<u64>,
    /// The row's whole block of stderr, or what was written during its call or start.
    stderr: Option<String>,
    /// The call that the row is or belongs to, and its first steps. Empty for a row that stands alone.
    group: Vec<Row>,
}

#[derive(Debug, Serialize, TS)]
pub struct RecordView {
    seq: u64,
    time: f64,
    channel: Channel,
    direction: Direction,
    bytes: usize,
    /// How many secrets were masked in it.
    masked: usize,
    raw: DocumentRef,
    frame: Option<DocumentRef>,
}

impl Rows {
    pub fn new(shared: &Shared, timelines: &Arc<Timelines>, servers: &Arc<Servers>) -> Self {
        Self { shared: shared.clone(), timelines: timelines.clone(), servers: servers.clone() }
    }

    pub fn page(&self, filter: &str, is_outline: bool, offset: Option<usize>, limit: usize) -> Result<TimelinePage> {
        let (query, showing) = (Query::parse(filter)?.outlined(is_outline), self.timelines.past_captures());
        let timeline = self.timelines.refreshed();
        let page = timeline.page(&query, offset, limit.min(MOST_ROWS_A_PAGE))?;
        let describe = |(reader, gaps): &(Reader, Arc<[Gap]>)| {
            Some(format!("The capture of {} is incomplete. {}", reader.meta().title(), describe_gaps(gaps)?))
        };
        Ok(TimelinePage {
            rows: page.rows.into_iter().filter_map(|line| self.line_view(&timeline, line)).collect(),
            lines: page.lines,
            matched: page.matched,
            total: page.total,
            start: millis(page.span.0),
            end: millis(page.span.1),
            live: showing.is_none(),
            showing,
            gaps: timeline.gaps().iter().filter_map(describe).collect(),
        })
    }

    fn line_view(&self, timeline: &Timeline, Line { id, mut summary, place, depth, fold }: Line) -> Option<RowLine> {
        if fold.is_some_and(|fold| fold.kind == FoldKind::Stderr && !fold.is_open) {
            let last_lines = timeline.stderr_of(id).into_iter().rev().take(LAST_LINES_SEARCHED);
            let mut labels = last_lines.filter_map(|line| Some(timeline.row(line).ok()??.summary.label));
            summary.label = labels.find(|label| label.contains("Error")).unwrap_or(summary.label).trim().into();
        }
        Some(RowLine { row: self.view(&timeline.reader(id)?, TimelineRow { id, summary }), place, depth, fold })
    }

    fn view(&self, reader: &Reader, TimelineRow { id, summary }: TimelineRow) -> Row {
        Row {
            id,
            capture: self.shared.capture_id(reader.path()),
            seq: summary.seq,
            server: self.servers.owner_of(reader),
            server_name: reader.meta().server_name.clone(),
            origin: origin_of(reader.meta().source, summary.client),
            color: self.servers.color_of(&reader.meta().server_id),
            time: millis(summary.time),
            kind: summary.kind,
            channel: summary.channel,
            direction: summary.direction,
            status: summary.status,
            method: summary.method,
            target: summary.target,
            label: summary.label,
            outcome: summary.outcome,
            duration: summary.duration.map(millis),
            bytes: summary.bytes,
            under: summary.under,
            steps: summary.steps,
        }
    }

    /// Finds a record's row, and opens the folds that hide it.
    pub fn locate(&self, filter: &str, is_outline: bool, record: &RecordRef) -> Result<Option<RowPlace>> {
        let (query, path) = (Query::parse(filter)?, self.shared.home.captures().find(&record.capture)?);
        let timeline = self.timelines.refreshed();
        let Some(id) = timeline.find(&path, record.seq)? else { return Ok(None) };
        let offset = timeline.reveal(&query.outlined(is_outline), id)?;
        self.shared.changes.mark(Topic::Timeline);
        Ok(Some(RowPlace { id, offset }))
    }

    pub fn detail(&self, id: u32) -> Result<RowDetail> {
        let timeline = self.timelines.refreshed();
        let found = timeline.row(id)?.zip(timeline.reader(id));
        let (found, reader) = found.ok_or_else(|| Failure::not_found(format!("The timeline has no row {id}")))?;
        let (message, reply) = (found.summary.message, found.summary.reply);
        let (records, omitted) = records_of(&reader, &found.summary)?;
        let group = timeline.group(&found, MOST_STEPS_SHOWN)?.into_iter().map(|row| self.view(&reader, row)).collect();
        let row = self.view(&reader, found);

        let sent = records.iter().find(|record| Some(record.seq) == message && record.direction == Direction::Out);
        let resend = sent.filter(|record| {
            record.raw.len() <= LARGEST_RESEND_BYTES && !matches!(record.channel, Channel::App | Channel::Model)
        });
        let is_frame = |record: &Record| [message, reply].contains(&Some(record.seq)) && row.kind != RowKind::Stray;
        Ok(RowDetail {
            findings: records.iter().filter_map(|record| record.note()?.finding).collect(),
            resend: resend.map(|record| String::from_utf8_lossy(&record.raw).trim_end().into()),
            records: records.iter().map(|record| record_view(&row.capture, record, is_frame(record))).collect(),
            item: item_of(&row),
            stderr: stderr_text(&timeline, id)?,
            message,
            reply,
            omitted,
            group,
            row,
        })
    }
}

pub fn origin_of(source: Source, client: Option<u32>) -> Option<String> {
    let number = client.filter(|&client| client > 1).map(|client| format!(" {client}")).unwrap_or_default();
    (source != Source::Window).then(|| format!("{source}{number}"))
}

/// A row's records, and how many were left out. A message from a stream comes with the HTTP heads of that stream.
fn records_of(reader: &Reader, row: &RowSummary) -> Result<(Vec<Record>, usize)> {
    let mut seqs = reader.seqs_of_row(row.seq)?;
    let omitted = seqs.len().saturating_sub(MOST_RECORDS_A_ROW);
    seqs.truncate(MOST_RECORDS_A_ROW);
    seqs.extend(row.reply.filter(|reply| !seqs.contains(reply)));
    let read = |seqs: Vec<u64>| seqs.into_iter().filter_map(|seq| reader.record(seq).transpose());
    let mut records = read(seqs).collect::<merak_capture::Result<Vec<_>>>()?;
    let carried = records.iter().filter(|record| matches!(record.channel, Channel::Sse | Channel::Body));
    let mut carriers: Vec<_> = carried.filter_map(|record| record.parent).filter(|&head| head != row.seq).collect();
    carriers.dedup();
    for carrier in carriers {
        // The request's head, perhaps its body, and the response's head come first.
        let opening = read(reader.seqs_of_row(carrier)?).take(4).collect::<merak_capture::Result<Vec<_>>>()?;
        records.extend(opening.into_iter().filter(|record| record.channel == Channel::Http));
    }
    records.sort_by_key(|record| record.seq);
    Ok((records, omitted))
}

fn record_view(capture: &str, record: &Record, is_known_frame: bool) -> RecordView {
    let Record { seq, channel, direction, .. } = *record;
    let parses = || {
        let payload = record.payload();
        str::from_utf8(payload.as_deref().unwrap_or(&record.raw)).is_ok_and(|text| Json::parse(text).is_ok())
    };
    RecordView {
        seq,
        time: millis(record.time),
        channel,
        direction,
        bytes: record.raw.len(),
        masked: record.masked.len(),
        raw: Origin::Record { capture: capture.into(), seq }.into(),
        frame: (is_known_frame || parses()).then(|| Origin::Frame { capture: capture.into(), seq }.into()),
    }
}

fn item_of(row: &Row) -> Option<ItemRef> {
    let kind = *ItemKind::ALL.iter().find(|kind| kind.words().use_method == row.method)?;
    Some(ItemRef { server: row.server.clone(), kind, key: row.target.clone() })
}
