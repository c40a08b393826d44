//! The timeline as the page sees it: a window of rows, and one row in full.

use merak_capture::{Query, Reader, Timeline, TimelineRow};
use merak_engine::catalog::ItemKind;
use merak_engine::{Failure, Result};
use merak_wire::filter::{self, FilterHelp};
use merak_wire::{Channel, Direction, Finding, Json, Record, RowKind, RowStatus, RowSummary};
use serde::Serialize;
use ts_rs::TS;

use crate::documents::{DocumentRef, Origin, RecordRef};
use crate::servers::ItemRef;
use crate::{Topic, Workbench, millis};

const MOST_ROWS_A_PAGE: usize = 2000;
const MOST_RECORDS_A_ROW: usize = 200;
const MOST_STEPS_SHOWN: usize = 100;
/// A larger request is too much for an editor.
const LARGEST_RESEND_BYTES: usize = 4 << 20;

#[derive(Debug, Default)]
pub struct Timelines {
    pub live: Timeline,
    /// Earlier captures, shown in place of the live ones, with their ids.
    past: Option<(Timeline, Vec<String>)>,
}

impl Timelines {
    pub fn is_past(&self) -> bool {
        self.past.is_some()
    }

    pub fn shown(&mut self) -> &mut Timeline {
        self.past.as_mut().map_or(&mut self.live, |(timeline, _)| timeline)
    }
}

#[derive(Debug, Serialize, TS)]
pub struct Row {
    id: u32,
    capture: String,
    seq: u64,
    server: String,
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

#[derive(Debug, Serialize, TS)]
pub struct TimelinePage {
    rows: Vec<Row>,
    matched: usize,
    total: usize,
    start: f64,
    end: f64,
    live: bool,
    /// The earlier captures on show, if any are.
    showing: Option<Vec<String>>,
}

#[derive(Debug, Serialize, TS)]
pub struct RowPlace {
    id: u32,
    /// Its place among the matches, unless the filter hides it.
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

impl Workbench {
    /// Reads what has been recorded since the last look. One damaged capture does not stop the others.
    pub(crate) fn catch_up(&self, timeline: &mut Timeline) -> bool {
        timeline.refresh().map_err(|error| self.notify_of(&error.into())).unwrap_or(true)
    }

    pub(crate) fn timeline_page(&self, filter: String, offset: Option<usize>, limit: usize) -> Result<TimelinePage> {
        let query = Query::parse(&filter)?;
        let mut timelines = self.timelines.lock();
        let showing = timelines.past.as_ref().map(|(_, ids)| ids.clone());
        let timeline = timelines.shown();
        self.catch_up(timeline);
        let page = timeline.page(&query, offset, limit.min(MOST_ROWS_A_PAGE))?;
        let rows = page.rows.into_iter().filter_map(|row| Some(self.row_view(timeline.reader(row.id)?, row))).collect();
        let (start, end) = (millis(page.span.0), millis(page.span.1));
        Ok(TimelinePage {
            rows,
            matched: page.matched,
            total: page.total,
            start,
            end,
            live: showing.is_none(),
            showing,
        })
    }

    fn row_view(&self, reader: &Reader, TimelineRow { id, summary }: TimelineRow) -> Row {
        let RowSummary { seq, time, kind, channel, direction, status, method, target, label, outcome, bytes, .. } =
            summary;
        let (capture, server) = (self.home.captures().id_of(reader.path()), reader.meta().server.clone());
        let (color, time, duration) = (self.color_of(&server), millis(time), summary.duration.map(millis));
        Row {
            id,
            capture,
            seq,
            server,
            color,
            time,
            kind,
            channel,
            direction,
            status,
            method,
            target,
            label,
            outcome,
            duration,
            bytes,
            under: summary.under,
            steps: summary.steps,
        }
    }

    pub(crate) fn timeline_locate(&self, filter: String, record: RecordRef) -> Result<Option<RowPlace>> {
        let (query, path) = (Query::parse(&filter)?, self.home.captures().find(&record.capture)?);
        let mut timelines = self.timelines.lock();
        let timeline = timelines.shown();
        self.catch_up(timeline);
        let Some(id) = timeline.find(&path, record.seq)? else { return Ok(None) };
        Ok(Some(RowPlace { id, offset: timeline.matches(&query)?.binary_search(&id).ok() }))
    }

    pub(crate) fn timeline_row(&self, id: u32) -> Result<RowDetail> {
        let mut timelines = self.timelines.lock();
        let timeline = timelines.shown();
        self.catch_up(timeline);
        let found = timeline.row(id)?.zip(timeline.reader(id));
        let (found, reader) = found.ok_or_else(|| Failure::not_found(format!("The timeline has no row {id}")))?;
        let (message, reply) = (found.summary.message, found.summary.reply);
        let (records, omitted) = records_of(reader, &found.summary)?;
        let group =
            timeline.group(&found, MOST_STEPS_SHOWN)?.into_iter().map(|row| self.row_view(reader, row)).collect();
        let row = self.row_view(reader, found);
        drop(timelines);

        let sent = records.iter().find(|record| Some(record.seq) == message && record.direction == Direction::Out);
        let resend = sent.filter(|record| record.raw.len() <= LARGEST_RESEND_BYTES && record.channel != Channel::App);
        let is_frame = |record: &Record| [message, reply].contains(&Some(record.seq)) && row.kind != RowKind::Stray;
        Ok(RowDetail {
            findings: records.iter().filter_map(|record| record.note()?.finding).collect(),
            resend: resend.map(|record| String::from_utf8_lossy(&record.raw).trim_end().into()),
            records: records.iter().map(|record| record_view(&row.capture, record, is_frame(record))).collect(),
            item: item_of(&row),
            omitted,
            group,
            row,
        })
    }

    pub(crate) fn timeline_show(&self, captures: Option<Vec<String>>) -> Result<()> {
        let open = |names: Vec<String>| {
            let (mut timeline, mut ids, store) = (Timeline::default(), Vec::new(), self.home.captures());
            for name in names {
                let path = store.find(&name)?;
                timeline.add(&path)?;
                ids.push(store.id_of(&path));
            }
            timeline.refresh()?;
            Result::Ok((timeline, ids))
        };
        self.timelines.lock().past = captures.map(open).transpose()?;
        self.changes.mark(Topic::Timeline);
        self.keep_following();
        Ok(())
    }

    pub(crate) fn timeline_clear(&self) -> Result<()> {
        let mut timelines = self.timelines.lock();
        self.catch_up(timelines.shown());
        timelines.shown().clear();
        self.changes.mark(Topic::Timeline);
        Ok(())
    }

    pub(crate) fn filter_help(&self) -> Result<Vec<FilterHelp>> {
        Ok(filter::HELP.into())
    }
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
