//! Folding a capture's records into timeline rows: replies join their requests, HTTP heads their bodies.

use std::collections::{BTreeMap, HashMap};

use crate::frame::{self, Body, Id};
use crate::gist::{self, short};
use crate::text::excerpt;
use crate::{Channel, Direction, Note, Record, RowKind, RowStatus, RowSummary, Severity, head};

/// Settled rows stay this many records within reach of a note.
const REMEMBERED_RECORDS: u64 = 8192;

#[derive(Debug, Default)]
pub struct Pairing {
    rows: BTreeMap<u64, RowSummary>,
    /// The row of each recent record that did not start one.
    joined: BTreeMap<u64, u64>,
    /// Unanswered requests, by who asked and under which id.
    open: HashMap<Asker, u64>,
    changed: Vec<u64>,
}

type Asker = (bool, Direction, String);

fn asker(record: &Record, direction: Direction, id: &Id) -> Asker {
    (record.channel == Channel::App, direction, id.loose().into())
}

impl Pairing {
    /// Takes the next record, and returns the row that it belongs to.
    pub fn push(&mut self, record: &Record) -> u64 {
        let row = match record.channel {
            Channel::Stdio | Channel::Body | Channel::Sse | Channel::App => self.push_payload(record),
            Channel::Http => self.push_head(record),
            Channel::Note => self.push_note(record, record.note().unwrap_or_default()),
            Channel::Stderr => self.start(record, RowKind::Stderr, "stderr", excerpt(&record.raw, gist::LENGTH)).seq,
            Channel::Process => {
                let described = serde_json::from_slice(&record.raw).map(|event| gist::of_process(&event));
                let (method, label, status) = described.unwrap_or(("process", String::new(), RowStatus::Ok));
                self.start(record, RowKind::Process, method, label).status = status;
                record.seq
            }
        };
        if row != record.seq {
            self.joined.insert(record.seq, row);
        }
        row
    }

    /// The rows that have started or changed since the last call, in order.
    pub fn take_changed(&mut self) -> Vec<RowSummary> {
        let mut changed = std::mem::take(&mut self.changed);
        changed.sort_unstable();
        changed.dedup();
        let changed = changed.iter().filter_map(|seq| self.rows.get(seq).cloned()).collect();
        self.forget_old_rows();
        changed
    }

    fn forget_old_rows(&mut self) {
        if self.rows.len() as u64 <= 2 * REMEMBERED_RECORDS + self.open.len() as u64 {
            return;
        }
        let oldest = self.rows.last_key_value().map_or(0, |(seq, _)| seq.saturating_sub(REMEMBERED_RECORDS));
        let open: std::collections::HashSet<_> = self.open.values().collect();
        self.rows.retain(|seq, _| *seq >= oldest || open.contains(seq));
        self.joined.retain(|_, row| self.rows.contains_key(row));
    }

    fn start(&mut self, record: &Record, kind: RowKind, method: &str, label: String) -> &mut RowSummary {
        self.changed.push(record.seq);
        self.rows.entry(record.seq).or_insert(RowSummary {
            seq: record.seq,
            time: record.time,
            kind,
            channel: record.channel,
            direction: record.direction,
            status: RowStatus::Ok,
            method: method.into(),
            target: String::new(),
            label,
            outcome: String::new(),
            duration: None,
            bytes: record.raw.len() as u64,
            message: None,
            reply: None,
        })
    }

    fn edit(&mut self, seq: Option<u64>) -> Option<&mut RowSummary> {
        let row = seq.map(|seq| self.joined.get(&seq).copied().unwrap_or(seq))?;
        self.changed.push(row);
        self.rows.get_mut(&row)
    }

    fn push_head(&mut self, record: &Record) -> u64 {
        let (first, rest) = head::start_line(&record.raw);
        let Some(row) = self.edit(record.parent) else {
            let row = self.start(record, RowKind::Http, &first, short(&rest));
            (row.status, row.bytes) = (RowStatus::Pending, 0);
            return row.seq;
        };
        let status = match rest.split(' ').next().unwrap_or_default() {
            // That is how a server says that it offers no standing stream, or no way to end a session.
            "405" if row.kind == RowKind::Http => RowStatus::Ok,
            code if code.starts_with(['4', '5']) => RowStatus::Error,
            code if code.starts_with('3') => RowStatus::Warning,
            _ if row.kind == RowKind::Request => return row.seq,
            _ => RowStatus::Ok,
        };
        let is_remarkable = status != RowStatus::Ok || row.kind == RowKind::Http;
        settle(row, record, status, if is_remarkable { short(&format!("HTTP {rest}")) } else { String::new() });
        row.seq
    }

    fn push_note(&mut self, record: &Record, note: Note) -> u64 {
        let weight = note.finding.as_ref().map(|finding| match finding.severity {
            Severity::Info => RowStatus::Ok,
            Severity::Warning => RowStatus::Warning,
            Severity::Error => RowStatus::Error,
        });
        let status = note.status.or(weight);
        let Some(row) = self.edit(record.parent) else {
            self.start(record, RowKind::Note, "merak", short(&note.message)).status = status.unwrap_or(RowStatus::Ok);
            return record.seq;
        };
        match status {
            // A stray line's row already says what its finding says.
            Some(status) if row.kind == RowKind::Stray => row.status = status,
            Some(status) if status > row.status => settle(row, record, status, short(&note.message)),
            _ => {}
        }
        row.seq
    }

    fn push_payload(&mut self, record: &Record) -> u64 {
        let payload = record.payload();
        let frames = payload.as_deref().map(|bytes| frame::parse(bytes).frames).unwrap_or_default();
        // A record starts at most one row, so the rest of a batch shares the row of its first message.
        let (mut own, mut answered) = (None, None);
        for frame in &frames {
            match frame.as_ref().map(|frame| &frame.body) {
                Ok(Body::Request { id, method, params }) => {
                    let row = *own.get_or_insert_with(|| self.announce(record, RowKind::Request, method, *params));
                    self.open.insert(asker(record, record.direction, id), row);
                }
                Ok(Body::Notification { method, params }) => {
                    own.get_or_insert_with(|| self.announce(record, RowKind::Notification, method, *params));
                    if method == "notifications/cancelled" {
                        self.cancel(record, params.get("requestId").map(Id::of));
                    }
                }
                Ok(Body::Result { id, result }) => {
                    let (outcome, status) = gist::of_result(*result);
                    answered = Some(self.answer(record, Some(id), status, outcome));
                }
                Ok(Body::Error { id, error }) => {
                    let outcome = short(&frame::describe_error(*error));
                    answered = Some(self.answer(record, id.as_ref(), RowStatus::Error, outcome));
                }
                Err(_) => {}
            }
        }
        own.or(answered).unwrap_or_else(|| {
            let malformed = frames.into_iter().find_map(Result::err);
            self.push_stray(record, malformed.map(|why| (why, payload.as_deref().unwrap_or_default())))
        })
    }

    fn announce(&mut self, record: &Record, kind: RowKind, method: &str, params: crate::Json<'_>) -> u64 {
        let posted = record.parent.filter(|head| record.direction == Direction::Out && self.rows.contains_key(head));
        let seq = posted.unwrap_or_else(|| self.start(record, kind, "", String::new()).seq);
        if let Some(row) = self.edit(Some(seq)) {
            (row.target, row.label, row.status) = gist::of_message(method, params);
            (row.kind, row.method, row.message) = (kind, short(method), Some(record.seq));
            row.bytes = record.raw.len() as u64;
            if kind == RowKind::Request {
                row.status = RowStatus::Pending;
            }
        }
        seq
    }

    fn cancel(&mut self, record: &Record, id: Option<Id>) {
        let cancelled = id.and_then(|id| self.open.get(&asker(record, record.direction, &id)).copied());
        if let Some(row) = self.edit(cancelled).filter(|row| row.status == RowStatus::Pending) {
            settle(row, record, RowStatus::Cancelled, "cancelled".into());
        }
    }

    fn answer(&mut self, record: &Record, id: Option<&Id>, status: RowStatus, outcome: String) -> u64 {
        let asked = if record.direction == Direction::In { Direction::Out } else { Direction::In };
        let by_id = id.and_then(|id| self.open.remove(&asker(record, asked, id)));
        // An error in the body of a response is about that request, whatever id it names.
        let by_exchange = record.parent.filter(|_| record.channel == Channel::Body && status == RowStatus::Error);
        if record.direction == Direction::Out
            && let Some(post) = self.edit(record.parent)
        {
            post.label = format!("reply to request {}", id.map(Id::to_string).unwrap_or_default());
        }
        let Some(row) = self.edit(by_id.or(by_exchange)) else {
            let label = id.map_or_else(|| "without an id".into(), |id| format!("to unknown request {id}"));
            let row = self.start(record, RowKind::Reply, "reply", label);
            (row.status, row.outcome, row.reply) = (status.max(RowStatus::Warning), outcome, Some(record.seq));
            return row.seq;
        };
        let refusal = Some(&row.outcome).filter(|outcome| outcome.starts_with("HTTP "));
        let (status, outcome) = match (row.status, refusal) {
            (_, Some(refusal)) => (status, format!("{refusal} · {outcome}")),
            (RowStatus::Cancelled | RowStatus::Error, _) if row.reply.is_none() => {
                (RowStatus::Late, format!("late reply · {outcome}"))
            }
            _ => (status, outcome),
        };
        row.duration = None;
        settle(row, record, status, outcome);
        (row.bytes, row.reply) = (record.raw.len() as u64, Some(record.seq));
        row.seq
    }

    /// Bytes that are no message. Over HTTP most are part of their exchange: an error page, a keep-alive.
    fn push_stray(&mut self, record: &Record, malformed: Option<(frame::Malformed, &[u8])>) -> u64 {
        let shown = excerpt(malformed.as_ref().map_or(&record.raw, |(_, payload)| payload), gist::LENGTH);
        let is_part_of_exchange = record.channel == Channel::Body || malformed.is_none();
        if let Some(row) = self.edit(record.parent.filter(|_| is_part_of_exchange)) {
            if record.channel == Channel::Body && record.direction == Direction::In && row.status > RowStatus::Ok {
                row.outcome = short(&format!("{} · {shown}", row.outcome));
            }
            return row.seq;
        }
        let Some((why, _)) = malformed else { return self.start(record, RowKind::Http, "event", shown).seq };
        let source = match (record.channel, record.direction) {
            (Channel::Stdio, Direction::In) => "stdout",
            (Channel::Stdio, _) => "stdin",
            (Channel::Sse, _) => "event",
            _ => "message",
        };
        let label = if shown.is_empty() { format!("line {why}") } else { format!("{why}: {shown}") };
        let row = self.start(record, RowKind::Stray, source, label);
        (row.status, row.message) = (RowStatus::Warning, Some(record.seq));
        row.seq
    }
}

fn settle(row: &mut RowSummary, record: &Record, status: RowStatus, outcome: String) {
    if row.status == RowStatus::Probe {
        return;
    }
    let is_awaited = matches!(row.kind, RowKind::Request | RowKind::Http);
    row.duration = row.duration.or(is_awaited.then_some(record.time - row.time));
    (row.status, row.outcome) = (row.status.max(status), outcome);
}
