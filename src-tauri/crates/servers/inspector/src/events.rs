//! A session's capture as events for a model. Only the events that are asked for are ever held in memory.

use std::collections::{HashMap, VecDeque};
use std::ops::RangeInclusive;
use std::time::Duration;

use merak_base::Result;
use merak_capture::Reader;
use merak_embeddings::Embedder;
use merak_operations::check::{Examination, Span};
use merak_operations::steering;
use merak_wire::frame::{self, Body};
use merak_wire::json::{JsonBuf, Object};
use merak_wire::{Channel, Direction, Json, ProcessEvent, Record, RowStatus, head};
use serde_json::json;

use crate::sessions::Session;
use crate::tools::brief;

/// A longer event is cut, and `insp_read_more` has the rest.
const EVENT_BYTES: usize = 1500;
/// Room for a traceback.
const STDERR_EVENT_BYTES: usize = 4000;
/// Lines of stderr make one event until a request is sent or the server pauses for this long.
const STDERR_PAUSE_MILLISECONDS: u64 = 500;

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EventType {
    TrafficIn,
    TrafficOut,
    Notification,
    Error,
    Steering,
    Stderr,
    /// A line that was no message.
    Stdout,
    Finding,
}

impl EventType {
    pub const ALL: [Self; 8] = [
        Self::TrafficIn,
        Self::TrafficOut,
        Self::Notification,
        Self::Error,
        Self::Steering,
        Self::Stderr,
        Self::Stdout,
        Self::Finding,
    ];
}

pub struct Selection {
    /// Without it, events begin with the latest start of the server.
    pub since: Option<u64>,
    pub until: Option<u64>,
    /// Empty for all.
    pub types: Vec<EventType>,
    pub limit: usize,
}

impl Selection {
    /// The type under which an event is shown, if it is wanted. A failed call's result is traffic as well.
    fn shown_type(&self, kind: EventType, data: &JsonBuf, time: u64) -> Option<EventType> {
        let is_in_time = self.since.is_none_or(|since| time > since) && self.until.is_none_or(|until| time < until);
        let is_flagged = |path| data.json().at(path).is_some_and(Json::is_true);
        let is_failed_call = kind == EventType::TrafficIn
            && (is_flagged(&["result", "isError"]) || is_flagged(&["result", "result", "isError"]));
        let mut types = is_failed_call.then_some(EventType::Error).into_iter().chain([kind]);
        types.find(|kind| is_in_time && (self.types.is_empty() || self.types.contains(kind)))
    }
}

struct Event {
    time: u64,
    kind: EventType,
    /// JSON text.
    data: String,
    records: RangeInclusive<u64>,
}

/// The lines of stderr that follow each other closely.
#[derive(Clone, Copy)]
struct Burst {
    first_record: u64,
    latest_time: u64,
}

/// Waits until the capture has all of the present millisecond, and returns that.
pub async fn complete_this_millisecond(session: &Session) -> u64 {
    let millisecond = now();
    while now() == millisecond {
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
    session.visit.connection.flush().await;
    millisecond
}

fn now() -> u64 {
    merak_capture::now() as u64 / 1000
}

/// What came after `asked_at` is left for the next reading, since `since` would pass over the rest of its millisecond.
pub fn read(session: &Session, selection: &Selection, asked_at: u64) -> Result<JsonBuf> {
    let capture = session.visit.connection.capture();
    let (span, started_after) =
        if selection.since.is_some() { (Span::Whole, 0) } else { (Span::SinceRestart, session.started_after()) };
    let findings = Examination::open(capture, span, Some(Embedder::new(session.visit.home(), || {})))?
        .catch_up()?
        .report(&session.visit.server.profile.muted_rules)
        .findings;
    let mut findings_by_seq: HashMap<u64, Vec<JsonBuf>> = HashMap::new();
    findings.iter().for_each(|found| findings_by_seq.entry(found.seq).or_default().push(brief(found).into()));
    let reader = Reader::open(capture)?;
    let mut probes = Vec::new();
    reader.each_summary(0, |_, row| probes.extend((row.status == RowStatus::Probe).then_some(row.seq)))?;
    let (mut newest, mut total, mut matched, mut times) = (VecDeque::<Event>::new(), 0, 0, None);
    let mut burst: Option<Burst> = None;
    reader.each_record_after(started_after, |row, record| {
        let (time, seq) = (record.time as u64 / 1000, record.seq);
        // A time that is still to come is from before the clock was set back.
        if time > asked_at && time <= now() {
            return false;
        }
        // Our own era probe and its refusal would only mislead.
        let own = classify(&record).filter(|_| !probes.contains(&row));
        let found = findings_by_seq.remove(&record.seq).into_iter().flatten().map(|data| (EventType::Finding, data));
        for (kind, data) in own.into_iter().chain(found) {
            times = Some((times.map_or(time, |(oldest, _)| oldest), time));
            burst = burst
                .filter(|burst| kind != EventType::TrafficOut && time < burst.latest_time + STDERR_PAUSE_MILLISECONDS);
            let shown_type = selection.shown_type(kind, &data, time);
            if let Some(burst) = burst.as_mut().filter(|_| shown_type == Some(EventType::Stderr)) {
                burst.latest_time = time;
                let is_its_event =
                    |event: &&mut Event| event.kind == kind && *event.records.start() == burst.first_record;
                newest.iter_mut().rfind(is_its_event).into_iter().for_each(|event| event.add_line(data.json(), seq));
                continue;
            }
            total += 1;
            let Some(kind) = shown_type else { continue };
            if kind == EventType::Stderr {
                burst = Some(Burst { first_record: seq, latest_time: time });
            }
            matched += 1;
            newest.push_back(Event::new(time, kind, data.json(), seq));
            newest.drain(..newest.len().saturating_sub(selection.limit));
        }
        true
    })?;
    let (oldest_event, newest_event) = times.unzip();
    let counts =
        json!({ "matched": matched, "buffer_size": total, "oldest_event": oldest_event, "newest_event": newest_event });
    let events: Vec<_> = newest.iter().map(|event| event.present(&session.id)).collect();
    let events = JsonBuf::array(events.iter().map(JsonBuf::json));
    Ok(Object::new().with("events", events.json()).merged(Object::of(JsonBuf::from(counts).json())).build())
}

/// The whole data of the event that these records make, as JSON text.
pub fn data_of(reader: &Reader, records: RangeInclusive<u64>) -> Result<Option<String>> {
    let Some((_, first)) = reader.record(*records.start())?.as_ref().and_then(classify) else { return Ok(None) };
    let mut data = first.json().text().to_owned();
    reader.each_record_after(*records.start(), |_, record| {
        if let Some((EventType::Stderr, line)) = classify(&record).filter(|_| records.contains(&record.seq)) {
            join_strings(&mut data, line.json());
        }
        records.contains(&record.seq)
    })?;
    Ok(Some(data))
}

/// Adds a line to the text of a JSON string.
fn join_strings(text: &mut String, line: Json<'_>) {
    text.pop();
    text.push_str("\\n");
    text.push_str(&line.text()[1..]);
}

impl Event {
    fn new(time: u64, kind: EventType, data: Json<'_>, seq: u64) -> Self {
        let mut event = Self { time, kind, data: String::new(), records: seq..=seq };
        // A little more than is shown, so that the cut can be told.
        event.data = data.text()[..data.text().ceil_char_boundary(event.room().saturating_add(1))].into();
        event
    }

    fn room(&self) -> usize {
        match self.kind {
            EventType::Finding => usize::MAX,
            EventType::Stderr => STDERR_EVENT_BYTES,
            _ => EVENT_BYTES,
        }
    }

    fn add_line(&mut self, line: Json<'_>, seq: u64) {
        self.records = *self.records.start()..=seq;
        if self.data.len() <= self.room() {
            join_strings(&mut self.data, line);
        }
    }

    fn present(&self, session: &str) -> JsonBuf {
        let mut event = json!({ "timestamp": self.time, "type": self.kind });
        if let Some(data) = Json::leading(&self.data).filter(|_| self.data.len() <= self.room()) {
            return Object::of(JsonBuf::from(event).json()).with("data", data).build();
        }
        let cut = self.data.floor_char_boundary(self.room());
        event["data"] = json!(self.data[..cut]);
        event["handle"] = json!(format!("{session}#{}-{}", self.records.start(), self.records.end()));
        event["next_offset"] = json!(cut);
        event.into()
    }
}

fn classify(record: &Record) -> Option<(EventType, JsonBuf)> {
    let as_text = |bytes: &[u8]| JsonBuf::string(String::from_utf8_lossy(bytes).trim_end());
    match record.channel {
        Channel::Stderr => Some((EventType::Stderr, as_text(&record.raw))),
        Channel::Process => match serde_json::from_slice(&record.raw).ok()? {
            ProcessEvent::Exit { code, signal, stopped_by_merak: false, .. } => Some((
                EventType::Error,
                JsonBuf::string(&format!("The server ended with {}", ProcessEvent::ending(code, signal.as_deref()))),
            )),
            _ => None,
        },
        Channel::Note => match record.note()? {
            // The examination has these, with their repeats folded.
            note if note.finding.is_some() => None,
            note if note.status == Some(RowStatus::Error) => Some((EventType::Error, JsonBuf::string(&note.message))),
            note => Some((EventType::Steering, JsonBuf::string(note.message.strip_prefix(steering::NOTE_PREFIX)?))),
        },
        Channel::Http => {
            let (_, status) = head::start_line(&record.raw);
            let is_error =
                record.direction == Direction::In && status.starts_with(['4', '5']) && !status.starts_with("405");
            is_error.then(|| (EventType::Error, JsonBuf::string(&format!("HTTP {status}"))))
        }
        Channel::App | Channel::Model | Channel::Encoded => None,
        Channel::Stdio | Channel::Body | Channel::Sse => {
            let payload = record.payload()?;
            let kind = match (
                frame::parse(&payload).frames.into_iter().flatten().next().map(|frame| frame.body),
                record.direction,
            ) {
                (_, Direction::Out) => EventType::TrafficOut,
                (Some(Body::Error { .. }), _) => EventType::Error,
                (Some(Body::Notification { .. }), _) => EventType::Notification,
                (None, _) if record.channel == Channel::Stdio => return Some((EventType::Stdout, as_text(&payload))),
                _ => EventType::TrafficIn,
            };
            let compact = str::from_utf8(&payload).ok().and_then(|text| Json::parse(text).ok()).map(Json::compact);
            Some((kind, compact.as_deref().and_then(Json::leading).map_or_else(|| as_text(&payload), Json::to_buf)))
        }
    }
}
