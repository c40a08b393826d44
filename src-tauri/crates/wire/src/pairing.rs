//! Folding a capture's records into timeline rows: replies join their requests, HTTP heads their bodies.

use std::collections::{BTreeMap, VecDeque};

use crate::frame::{self, Body, Id};
use crate::gist::{self, short};
use crate::json::Members;
use crate::open_requests::OpenRequests;
use crate::text::excerpt;
use crate::threads::Threads;
use crate::{
    Channel, CheckNote, Direction, GapCause, Json, Note, Record, RowKind, RowStatus, RowSummary, Severity, head, sse,
};

/// Settled rows stay this many records within reach of a note.
const REMEMBERED_RECORDS: u64 = 8192;
/// So many of the latest tasks, rounds, pages and standing streams may go on after any number of other records.
const REMEMBERED_UNFINISHED: usize = 1000;
/// Stands between what a call's first request brought and what its latest step did.
const THEN: &str = " → ";

#[derive(Debug, Default)]
pub struct Pairing {
    rows: BTreeMap<u64, RowSummary>,
    /// The row of each recent record that did not start one.
    joined: BTreeMap<u64, u64>,
    open: OpenRequests,
    threads: Threads,
    /// The rows that were answered without being over, oldest first.
    unfinished: VecDeque<u64>,
    changed: Vec<u64>,
}

impl Pairing {
    /// Takes the next record, and returns the row that it belongs to.
    pub fn push(&mut self, record: &Record) -> u64 {
        if self.changed.is_empty() {
            self.forget_old_rows();
        }
        let row = match record.channel {
            Channel::Stdio | Channel::Body | Channel::Sse | Channel::App => self.push_payload(record),
            Channel::Http => self.push_head(record),
            Channel::Encoded => self.row_of(record.parent).map_or(record.seq, |row| row.seq),
            Channel::Model => self.push_model(record),
            Channel::Note => self.push_note(record, record.note().unwrap_or_default()),
            Channel::Stderr => self.start(record, RowKind::Stderr, "stderr", excerpt(&record.raw, gist::LENGTH)).seq,
            Channel::Process => {
                let described = serde_json::from_slice(&record.raw).map(|event| gist::of_process(&event));
                let (method, label, status) = described.unwrap_or(("process", String::new(), RowStatus::Ok));
                if matches!(method, "stopped" | "ended") {
                    self.leave_unanswered(record, status, &format!("no reply: the server {method} {label}"));
                }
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
    pub fn take_changed(&mut self) -> Vec<&RowSummary> {
        let mut changed = std::mem::take(&mut self.changed);
        changed.sort_unstable();
        changed.dedup();
        changed.iter().filter_map(|seq| self.rows.get(seq)).collect()
    }

    fn forget_old_rows(&mut self) {
        if self.rows.len() as u64 <= 2 * REMEMBERED_RECORDS + self.open.len() as u64 {
            return;
        }
        let oldest = self.rows.last_key_value().map_or(0, |(seq, _)| seq.saturating_sub(REMEMBERED_RECORDS));
        let calls = self.rows.range(oldest..).filter_map(|(_, step)| step.under);
        let in_use: std::collections::HashSet<_> =
            self.open.rows().chain(calls).chain(self.unfinished.iter().copied()).collect();
        self.rows.retain(|seq, _| *seq >= oldest || in_use.contains(seq));
        self.threads.retain(|row| self.rows.contains_key(&row));
        self.joined.retain(|_, row| self.rows.contains_key(row));
    }

    fn note_unfinished(&mut self, row: u64) {
        if self.unfinished.len() == REMEMBERED_UNFINISHED {
            self.unfinished.pop_front();
        }
        self.unfinished.push_back(row);
    }

    fn start(&mut self, record: &Record, kind: RowKind, method: &str, label: String) -> &mut RowSummary {
        self.changed.push(record.seq);
        self.rows.entry(record.seq).or_insert(RowSummary { method: method.into(), label, ..blank_row(record, kind) })
    }

    fn edit(&mut self, seq: Option<u64>) -> Option<&mut RowSummary> {
        let row = self.row_of(seq)?.seq;
        self.changed.push(row);
        self.rows.get_mut(&row)
    }

    fn row_of(&self, seq: Option<u64>) -> Option<&RowSummary> {
        self.rows.get(&seq.map(|seq| self.joined.get(&seq).copied().unwrap_or(seq))?)
    }

    /// What a process has not answered by its end, it never will.
    fn leave_unanswered(&mut self, exit: &Record, exit_status: RowStatus, why: &str) {
        let status = if exit_status == RowStatus::Error { RowStatus::Error } else { RowStatus::Cancelled };
        let is_waiting = |row: &RowSummary| row.status == RowStatus::Pending && row.channel == Channel::Stdio;
        let waiting: Vec<_> = self.open.rows().filter(|row| self.rows.get(row).is_some_and(is_waiting)).collect();
        for row in waiting {
            self.edit(Some(row)).into_iter().for_each(|row| settle(row, exit, status, short(why)));
        }
    }

    /// Puts a row under the call that `earlier` belongs to. Groups nest only under a model's step.
    fn group(&mut self, step: Option<u64>, earlier: Option<u64>) {
        if earlier.is_none() {
            return;
        }
        let is_call = |row: &u64| self.rows.get(row).is_none_or(|row| !row.kind.asks_for_calls());
        let call = self.row_of(earlier).map(|earlier| earlier.under.filter(is_call).unwrap_or(earlier.seq));
        let is_free = |step: &&RowSummary| step.under.is_none() && call.is_some_and(|call| call < step.seq);
        let step = self.row_of(step).filter(is_free).map(|step| step.seq);
        if let Some(step) = self.edit(step) {
            step.under = call;
            self.edit(call).into_iter().for_each(|call| call.steps += 1);
        }
    }

    /// The request whose HTTP response a record is part of, or whose stream that response resumes.
    fn carrying_call(&self, record: &Record) -> Option<u64> {
        let exchange = self.row_of(record.parent).filter(|_| record.channel != Channel::App)?;
        if exchange.kind == RowKind::Request { Some(exchange.seq) } else { exchange.under }
    }

    /// The call that a message came in the course of, where its params do not name one.
    fn occasion(&self, record: &Record, method: &str, params: &Members<'_>) -> Option<u64> {
        let subscription = params.get("_meta").and_then(|meta| meta.get("io.modelcontextprotocol/subscriptionId"));
        let named = match method {
            "notifications/cancelled" => params.get("requestId").map(|id| (record.direction, id)),
            _ => subscription.map(|id| (record.direction.opposite(), id)),
        };
        if let Some((direction, id)) = named {
            return self.open.find(record, direction, &Id::of(id), self.carrying_call(record));
        }
        let carrier = self.row_of(record.parent).filter(|row| row.kind == RowKind::Request || row.under.is_some());
        if carrier.is_some() || !matches!(method, "elicitation/create" | "sampling/createMessage") {
            return carrier.map(|row| row.seq);
        }
        // On a shared stream nothing says which call a question is for, unless there is only one.
        let open = self.open.rows().filter_map(|row| self.rows.get(&row)).filter(|row| row.client == record.client);
        let mut calls = open.filter(|row| row.direction == Direction::Out && row.status == RowStatus::Pending);
        calls.next().filter(|_| calls.next().is_none()).map(|row| row.seq)
    }

    /// A call's row also tells how its latest round, poll or retry went.
    fn carry_outcome(&mut self, step: u64) {
        let Some(step) = self.rows.get(&step).cloned() else { return };
        let goes_on = |call: &&RowSummary| {
            let is_repeat =
                (&call.method, &call.target) == (&step.method, &step.target) && !call.method.ends_with("/list");
            let is_poll = matches!(step.method.as_str(), "tasks/get" | "tasks/result" | "tasks/cancel");
            (call.channel == Channel::App) == (step.channel == Channel::App)
                && call.direction == step.direction
                && (is_repeat || is_poll)
        };
        let call = self.row_of(step.under).filter(goes_on).map(|call| call.seq);
        if let Some(call) = self.edit(call).filter(|call| call.status != RowStatus::Probe) {
            let own = call.outcome.split(THEN).next().unwrap_or_default();
            let outcome =
                if step.method == "tasks/cancel" && step.outcome.is_empty() { "cancelled" } else { &step.outcome };
            let is_cancelled = step.method.starts_with("tasks/") && outcome.starts_with("cancelled");
            let status = if is_cancelled { step.status.max(RowStatus::Cancelled) } else { step.status };
            (call.outcome, call.status) = (format!("{own}{THEN}{outcome}"), call.status.max(status));
            // A task lasts until its last poll is answered.
            if step.method.starts_with("tasks/") {
                call.duration = call.duration.max(step.duration.map(|duration| step.time + duration - call.time));
            }
        }
    }

    fn push_head(&mut self, record: &Record) -> u64 {
        let (first, rest) = head::start_line(&record.raw);
        let Some(row) = self.edit(record.parent) else {
            let row = self.start(record, RowKind::Http, &first, short(&rest));
            (row.status, row.bytes) = (RowStatus::Pending, 0);
            let resumed = last_event_id(&record.raw).and_then(|id| self.threads.resumption(record.client, &id));
            self.group(Some(record.seq), resumed);
            return record.seq;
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
        let seq = row.seq;
        if row.method == "GET" && status == RowStatus::Ok {
            self.note_unfinished(seq);
        }
        seq
    }

    /// A request's body starts a row, which is pending until a note says how it ended.
    fn push_model(&mut self, record: &Record) -> u64 {
        let member = |key| Json::parse(str::from_utf8(&record.raw).ok()?).ok()?.get(key)?.string();
        if let Some(row) = self.row_of(record.parent).map(|row| row.seq) {
            let title = (record.direction == Direction::Local).then(|| member("title")).flatten();
            if let Some((title, row)) = title.and_then(|title| Some((title, self.edit(Some(row))?))) {
                row.method = short(&title);
            }
            return row;
        }
        let model = member("model").unwrap_or_default();
        let row = self.start(record, RowKind::Model, "model", String::new());
        (row.target, row.status, row.message) = (short(&model), RowStatus::Pending, Some(record.seq));
        record.seq
    }

    fn push_note(&mut self, record: &Record, note: Note) -> u64 {
        let weight = note.finding.as_ref().map(|finding| match finding.severity {
            Severity::Info => RowStatus::Ok,
            Severity::Warning => RowStatus::Warning,
            Severity::Error => RowStatus::Error,
        });
        let status = note.status.or(weight);
        self.group(record.parent, note.under);
        let Some(row) = self.edit(record.parent) else {
            let method = match note.check {
                _ if note.start => RowSummary::START_NOTE,
                Some(CheckNote::Fuzzing) => RowSummary::FUZZING_NOTE,
                _ => "merak",
            };
            let label = match &note.check {
                Some(CheckNote::Outcome { rule, .. }) => short(&format!("{rule}: {}", note.message)),
                _ => short(&note.message),
            };
            self.start(record, RowKind::Note, method, label).status = status.unwrap_or(RowStatus::Ok);
            return record.seq;
        };
        match status {
            _ if note.start => row.outcome = short(&note.message),
            // What seemed to be broken is only the start of a message.
            Some(status) if row.kind == RowKind::Stray && note.gap == Some(GapCause::TooLarge) => {
                (row.kind, row.status, row.label) = (RowKind::Note, status, short(&note.message));
            }
            // A stray line's row already says what its finding says.
            Some(status) if row.kind == RowKind::Stray => row.status = status,
            // A host may leave a stream as soon as it has its reply.
            Some(RowStatus::Cancelled) if row.reply.is_some() => {}
            Some(status) if status > row.status => settle(row, record, status, short(&note.message)),
            _ => {}
        }
        row.seq
    }

    fn push_payload(&mut self, record: &Record) -> u64 {
        if let Some(stream) =
            self.row_of(record.parent).filter(|row| record.channel == Channel::Sse && row.reply.is_none())
            && let (row, true) = (stream.seq, stream.kind == RowKind::Request || stream.under.is_some())
            && let Some(id) = sse::Event::parse(&record.raw).id
        {
            self.threads.event(record.client, &id, row);
        }
        let payload = record.payload();
        let frames = payload.as_deref().map(|bytes| frame::parse(bytes).frames).unwrap_or_default();
        // A record starts at most one row, so the rest of a batch shares the row of its first message.
        let (mut own, mut answered) = (None, None);
        for frame in &frames {
            match frame.as_ref().map(|frame| &frame.body) {
                Ok(Body::Request { id, method, params }) => {
                    let row = *own.get_or_insert_with(|| self.announce(record, RowKind::Request, method, *params));
                    self.open.insert(record, id, row);
                }
                Ok(Body::Notification { method, params }) => {
                    own.get_or_insert_with(|| self.announce(record, RowKind::Notification, method, *params));
                    if method == "notifications/cancelled" {
                        self.cancel(record, params.get("requestId").map(Id::of));
                    }
                }
                Ok(Body::Result { id, result }) => {
                    let result = result.members();
                    let (outcome, status) = gist::of_result(&result);
                    let row = self.answer(record, Some(id), status, outcome);
                    if let Some(sequel) = self.rows.get(&row).and_then(|row| self.threads.result(row, &result)) {
                        self.note_unfinished(row);
                        self.group(sequel.early_step, Some(row));
                    }
                    answered = Some(row);
                }
                Ok(Body::Error { id, error }) => {
                    let outcome = short(&frame::describe_error(*error));
                    answered = Some(self.answer(record, id.as_ref(), RowStatus::Error, outcome));
                }
                Err(_) => {}
            }
        }
        answered.into_iter().for_each(|row| self.carry_outcome(row));
        own.or(answered).unwrap_or_else(|| {
            let malformed = frames.into_iter().find_map(Result::err);
            self.push_stray(record, malformed.map(|why| (why, payload.as_deref().unwrap_or_default())))
        })
    }

    fn announce(&mut self, record: &Record, kind: RowKind, method: &str, params: Json<'_>) -> u64 {
        let is_posted = record.channel == Channel::Body && record.direction == Direction::Out;
        let (posted, params) =
            (record.parent.filter(|head| is_posted && self.rows.contains_key(head)), params.members());
        let occasion = self.occasion(record, method, &params);
        let seq = posted.unwrap_or(record.seq);
        self.changed.push(seq);
        let row = self.rows.entry(seq).or_insert_with(|| blank_row(record, kind));
        (row.target, row.label, row.status) = gist::of_message(method, &params);
        (row.kind, row.method, row.message) = (kind, short(method), Some(record.seq));
        row.bytes = record.raw.len() as u64;
        if kind == RowKind::Request {
            row.status = RowStatus::Pending;
        }
        let continued = self.threads.message(row, &params);
        // Clients without a session may use the same progress token, and only the stream tells them apart.
        let is_progress = method == "notifications/progress";
        self.group(Some(seq), if is_progress { occasion.or(continued) } else { continued.or(occasion) });
        seq
    }

    fn cancel(&mut self, record: &Record, id: Option<Id>) {
        let cancelled = id.and_then(|id| self.open.find(record, record.direction, &id, None));
        if let Some(row) = self.edit(cancelled).filter(|row| row.status == RowStatus::Pending) {
            settle(row, record, RowStatus::Cancelled, "cancelled".into());
        }
    }

    fn answer(&mut self, record: &Record, id: Option<&Id>, status: RowStatus, outcome: String) -> u64 {
        let carrier = self.carrying_call(record);
        let by_id = id.and_then(|id| self.open.remove(record, id, carrier));
        // An error in the body of a response is about that request, whatever id it names.
        let by_exchange = record.parent.filter(|_| record.channel == Channel::Body && status == RowStatus::Error);
        if (record.channel, record.direction) == (Channel::Body, Direction::Out)
            && let Some(post) = self.edit(record.parent)
        {
            post.label = format!("reply to request {}", id.map(Id::to_string).unwrap_or_default());
            self.group(record.parent, by_id);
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
            // The host says why it refuses an app's request before it answers.
            (RowStatus::Error, _) if row.channel == Channel::App => (status, outcome),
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

fn blank_row(record: &Record, kind: RowKind) -> RowSummary {
    RowSummary {
        seq: record.seq,
        time: record.time,
        kind,
        channel: record.channel,
        direction: record.direction,
        status: RowStatus::Ok,
        method: String::new(),
        target: String::new(),
        label: String::new(),
        outcome: String::new(),
        duration: None,
        bytes: record.raw.len() as u64,
        message: None,
        reply: None,
        under: None,
        steps: 0,
        client: record.client,
    }
}

fn last_event_id(head: &[u8]) -> Option<String> {
    let mut headers = str::from_utf8(head).ok()?.lines().filter_map(|line| line.split_once(": "));
    headers.find(|(name, _)| name.eq_ignore_ascii_case("last-event-id")).map(|(_, id)| id.into())
}

fn settle(row: &mut RowSummary, record: &Record, status: RowStatus, outcome: String) {
    if row.status == RowStatus::Probe {
        return;
    }
    let is_awaited = matches!(row.kind, RowKind::Request | RowKind::Http | RowKind::Model);
    row.duration = row.duration.or(is_awaited.then_some(record.time - row.time));
    (row.status, row.outcome) = (row.status.max(status), outcome);
}
