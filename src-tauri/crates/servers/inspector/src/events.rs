//! A session's capture as events for a model. Only the events that are asked for are ever held in memory.

use std::collections::{HashMap, VecDeque};

use merak_api::capture::Reader;
use merak_api::engine::Result;
use merak_api::findings::{Examination, Span};
use merak_api::steering;
use merak_api::wire::frame::{self, Body};
use merak_api::wire::json::{JsonBuf, Object};
use merak_api::wire::{Channel, Direction, Json, ProcessEvent, Record, RowStatus, head};
use serde_json::json;

use crate::sessions::Session;
use crate::tools::brief;

/// A longer event is cut, and `insp_read_more` has the rest.
const EVENT_BYTES: usize = 1500;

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
    pub since: Option<u64>,
    pub until: Option<u64>,
    /// Empty for all.
    pub types: Vec<EventType>,
    pub limit: usize,
}

pub fn read(session: &Session, selection: &Selection) -> Result<JsonBuf> {
    let capture = session.visit.connection.capture();
    let findings =
        Examination::open(capture, Span::Whole)?.catch_up()?.report(&session.visit.profile.muted_rules).findings;
    let mut findings_by_seq: HashMap<u64, Vec<JsonBuf>> = HashMap::new();
    findings.iter().for_each(|found| findings_by_seq.entry(found.seq).or_default().push(brief(found).into()));
    let reader = Reader::open(capture)?;
    let mut probes = Vec::new();
    reader.each_summary(0, |_, row| probes.extend((row.status == RowStatus::Probe).then_some(row.seq)))?;
    let (mut newest, mut total, mut matched, mut span) = (VecDeque::new(), 0, 0, None);
    reader.each_record(|row, record| {
        // Our own era probe and its refusal would only mislead.
        let own = classify(&record).filter(|_| !probes.contains(&row));
        let found = findings_by_seq.remove(&record.seq).into_iter().flatten().map(|data| (EventType::Finding, data));
        let time = record.time as u64 / 1000;
        for (kind, data) in own.into_iter().chain(found) {
            total += 1;
            span = Some((span.map_or(time, |(oldest, _)| oldest), time));
            let is_in_time =
                selection.since.is_none_or(|since| time > since) && selection.until.is_none_or(|until| time < until);
            if is_in_time && (selection.types.is_empty() || selection.types.contains(&kind)) {
                matched += 1;
                newest.push_back(event(time, kind, data.json(), &format!("{}#{}", session.id, record.seq)));
                newest.drain(..newest.len().saturating_sub(selection.limit));
            }
        }
        true
    })?;
    let (oldest_event, newest_event) = span.unzip();
    let counts =
        json!({ "matched": matched, "buffer_size": total, "oldest_event": oldest_event, "newest_event": newest_event });
    let events = JsonBuf::array(newest.iter().map(JsonBuf::json));
    Ok(Object::new().with("events", events.json()).merged(Object::of(JsonBuf::from(counts).json())).build())
}

/// The whole data of the event that a record makes.
pub fn data_of(reader: &Reader, seq: u64) -> Result<Option<JsonBuf>> {
    Ok(reader.record(seq)?.as_ref().and_then(classify).map(|(_, data)| data))
}

fn event(time: u64, kind: EventType, data: Json<'_>, handle: &str) -> JsonBuf {
    let (text, mut event) = (data.text(), json!({ "timestamp": time, "type": kind }));
    if text.len() <= EVENT_BYTES || kind == EventType::Finding {
        return Object::of(JsonBuf::from(event).json()).with("data", data).build();
    }
    let cut = text.floor_char_boundary(EVENT_BYTES);
    (event["data"], event["handle"], event["next_offset"]) = (json!(text[..cut]), json!(handle), json!(cut));
    event.into()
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
        Channel::App => None,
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
