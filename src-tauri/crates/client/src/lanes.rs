//! Many calls at once on open sessions, for a load test. They pass by the router and the capture, and the caller
//! records those that it wants to keep.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use merak_base::{Failure, FailureCode, Result};
use merak_wire::json::{JsonBuf, Object};
use merak_wire::mcp_headers::{self, Header};
use merak_wire::{Channel, Direction, Json, Note, RowStatus};
use tokio::sync::mpsc;
use tokio::task::AbortHandle;

use crate::Connection;
use crate::catalog::{Item, ItemKind, arguments};
use crate::exchange::Reply;
use crate::session::Session;
use crate::transport::{Arrival, Diversion, FIRST_DIVERTED_ID, Received};

/// `Tag` is what the caller knows a call by.
pub struct Lanes<Tag> {
    lanes: Vec<Lane>,
    diversion: Arc<Diversion>,
    arrivals: mpsc::UnboundedReceiver<Arrival>,
    pending: HashMap<u64, Pending<Tag>>,
    next_id: u64,
    unmatched_replies: u64,
    /// One moment on both clocks: the steady one, and the capture's.
    origin: (Instant, i64),
}

struct Lane {
    session: Arc<Session>,
    /// Lines that go out in one write.
    unsent: String,
}

struct Pending<Tag> {
    tag: Tag,
    lane: usize,
    sent: Instant,
    request: String,
    post: Option<AbortHandle>,
}

/// What all calls of one item have in common, worked out once.
pub struct CallFrame {
    kind: ItemKind,
    address: String,
    /// What follows the id, up to a tool's arguments or another item's params.
    opening: String,
    /// What ends the params.
    closing: String,
    mirrored: Option<Mirrored>,
}

/// What a modern POST repeats in its headers.
struct Mirrored {
    of_message: Vec<Header>,
    schema: Option<JsonBuf>,
}

pub struct FinishedCall<Tag> {
    pub tag: Tag,
    pub lane: usize,
    pub sent: Instant,
    pub ended: Instant,
    pub reply: Result<Reply>,
    request: String,
    received: Received,
}

impl<Tag> Lanes<Tag> {
    /// Takes the connections' sessions over until they end. There must be at least one, and all share one capture.
    pub fn open(connections: &[&Connection]) -> Result<Self> {
        let (sender, arrivals) = mpsc::unbounded_channel();
        let diversion = Arc::new(Diversion::new(sender));
        let lane = |connection: &&Connection| {
            let session = connection.session()?;
            let taken = session.transport.diversion.set(diversion.clone());
            taken.map_err(|_| Failure::internal("The session has had a load test already"))?;
            Ok(Lane { session, unsent: String::new() })
        };
        Ok(Self {
            lanes: connections.iter().map(lane).collect::<Result<_>>()?,
            diversion,
            arrivals,
            pending: HashMap::new(),
            next_id: FIRST_DIVERTED_ID,
            unmatched_replies: 0,
            origin: (Instant::now(), merak_capture::now()),
        })
    }

    /// It asks for no progress. `example` is what the arguments are like, from which the capture learns the secrets.
    pub fn frame(&self, item: &Item, example: Json<'_>, meta: Option<Json<'_>>) -> Result<CallFrame> {
        let (session, kind, address) = (&self.lanes[0].session, item.summary.kind, item.address());
        session.journal.recorder.masker().learn_from_arguments(example.text());
        let method = kind.words().use_method;
        let mut opening = format!(r#","method":"{method}","params":"#);
        if kind == ItemKind::Tool {
            opening += &format!(r#"{{"name":{},"arguments":"#, merak_wire::json::quote(&address));
        }
        let meta = session.standing_meta().merged(meta.map(Object::of).unwrap_or_default());
        let closing =
            if meta.is_empty() { "}}".into() } else { format!(r#","_meta":{}}}}}"#, meta.build().json().compact()) };
        let params = arguments::params(kind, &address, example)?.build();
        let mirrored = (session.http.is_some() && session.transport.is_modern()).then(|| Mirrored {
            of_message: mcp_headers::for_message(method, params.json()),
            schema: item.input_schema().filter(|_| kind == ItemKind::Tool),
        });
        Ok(CallFrame { kind, address, opening, closing, mirrored })
    }

    /// `given` is a JSON object on one line. On stdio the call goes out with the next [`Self::flush`].
    pub fn start(&mut self, lane: usize, frame: &CallFrame, given: &str, tag: Tag) -> Result<()> {
        let (id, Lane { session, unsent }) = (self.next_id, &mut self.lanes[lane]);
        let (request, mirrored) = frame.fill(id, given)?;
        let post = session.http.clone().map(|http| {
            tokio::spawn(http.post_unrecorded(self.diversion.clone(), id, request.clone(), mirrored)).abort_handle()
        });
        if post.is_none() {
            unsent.extend([&request, "\n"]);
        }
        self.pending.insert(id, Pending { tag, lane, sent: Instant::now(), request, post });
        self.next_id += 1;
        Ok(())
    }

    pub fn flush(&mut self) {
        for lane in self.lanes.iter_mut().filter(|lane| !lane.unsent.is_empty()) {
            lane.session.write_unrecorded(std::mem::take(&mut lane.unsent));
        }
    }

    pub fn in_flight(&self) -> usize {
        self.pending.len()
    }

    /// Waits for a reply, and adds all calls that have ended by then. It is safe to drop.
    pub async fn wait(&mut self, finished: &mut Vec<FinishedCall<Tag>>) {
        if let Some(arrival) = self.arrivals.recv().await {
            finished.extend(self.finish(arrival));
        }
        self.collect(finished);
    }

    fn collect(&mut self, finished: &mut Vec<FinishedCall<Tag>>) {
        while let Ok(arrival) = self.arrivals.try_recv() {
            finished.extend(self.finish(arrival));
        }
    }

    fn finish(&mut self, Arrival { id, at, reply, received }: Arrival) -> Option<FinishedCall<Tag>> {
        let pending = self.pending.remove(&id);
        self.unmatched_replies += u64::from(pending.is_none());
        let Pending { tag, lane, sent, request, .. } = pending?;
        Some(FinishedCall { tag, lane, sent, ended: at, reply, request, received })
    }

    /// Fails the calls that have waited for `limit`, and those whose session has ended.
    pub fn expire(&mut self, limit: Duration, finished: &mut Vec<FinishedCall<Tag>>) {
        self.collect(finished);
        let (now, lanes) = (Instant::now(), &mut self.lanes);
        let endings: Vec<_> = lanes.iter().map(|lane| lane.session.transport.failure()).collect();
        let expired = self.pending.extract_if(|_, call| endings[call.lane].is_some() || now - call.sent >= limit);
        for (id, Pending { tag, lane, sent, request, post }) in expired {
            post.iter().for_each(AbortHandle::abort);
            let Lane { session, unsent } = &mut lanes[lane];
            match session.http.clone() {
                None => *unsent += &cancellation(id),
                // There, closing the request's stream is the cancellation.
                Some(_) if session.transport.is_modern() || endings[lane].is_some() => {}
                Some(http) => drop(tokio::spawn(http.notify_unrecorded(cancellation(id)))),
            }
            let timed_out = || format!("Timed out: no answer for {} s", limit.as_secs_f64());
            let failure = endings[lane].clone().unwrap_or_else(|| Failure::new(FailureCode::TimedOut, timed_out()));
            let received = Received::default();
            finished.push(FinishedCall { tag, lane, sent, ended: now, reply: Err(failure), request, received });
        }
    }

    /// Why a session has ended, if one has.
    pub fn failure(&self) -> Option<Failure> {
        self.lanes.iter().find_map(|lane| lane.session.transport.failure())
    }

    /// Replies that came twice, after their time limit, or under an id that no call had.
    pub fn unmatched_replies(&self) -> u64 {
        self.unmatched_replies
    }

    /// Notifications and other output that the capture lacks.
    pub fn other_records_left_out(&self) -> u64 {
        self.diversion.left_out()
    }

    /// Puts a call into the capture as it travelled, at the times when it did. Gives its first record.
    pub fn record(&self, call: FinishedCall<Tag>) -> u64 {
        let session = &self.lanes[call.lane].session;
        let record = |at: Instant, channel, direction, parent, raw: Vec<u8>| {
            let time = self.origin.1 + (at - self.origin.0).as_micros() as i64;
            session.journal.recorder.record_at(time, channel, direction, parent, raw)
        };
        let Received { heads, message, stream } = call.received;
        let heads = heads.or_else(|| Some(session.http.as_ref()?.heads_of_call(call.request.clone())));
        let (heads, is_stdio) = (heads.unwrap_or_default(), session.http.is_none());
        let head =
            (!heads.request.is_empty()).then(|| record(call.sent, Channel::Http, Direction::Out, None, heads.request));
        let (channel, request) =
            if is_stdio { (Channel::Stdio, call.request + "\n") } else { (Channel::Body, call.request) };
        let body = record(call.sent, channel, Direction::Out, head, request.into());
        if !heads.response.is_empty() {
            record(call.ended, Channel::Http, Direction::In, head, heads.response);
        }
        if let Some((channel, raw)) = message {
            record(call.ended, channel, Direction::In, stream.or(head), raw);
        }
        let first = head.unwrap_or(body);
        if let Err(failure) = call.reply {
            let note = Note { message: failure.message, status: Some(RowStatus::Error), ..Note::default() };
            record(
                call.ended,
                Channel::Note,
                Direction::Local,
                Some(first),
                serde_json::to_vec(&note).unwrap_or_default(),
            );
        }
        first
    }
}

impl<Tag> Drop for Lanes<Tag> {
    fn drop(&mut self) {
        self.pending.values().filter_map(|call| call.post.as_ref()).for_each(AbortHandle::abort);
    }
}

impl<Tag> FinishedCall<Tag> {
    /// What keeping it costs.
    pub fn bytes(&self) -> usize {
        self.request.len() + self.received.message.as_ref().map_or(0, |(_, raw)| raw.len())
    }
}

impl CallFrame {
    fn fill(&self, id: u64, given: &str) -> Result<(String, Vec<Header>)> {
        let Self { kind, address, opening, closing, mirrored } = self;
        let request = |middle: &str| [r#"{"jsonrpc":"2.0","id":"#, &id.to_string(), opening, middle, closing].concat();
        if *kind != ItemKind::Tool {
            let params = arguments::params(*kind, address, arguments::parse(given)?)?.build();
            let headers = mirrored.as_ref().map(|_| mcp_headers::for_message(kind.words().use_method, params.json()));
            let text = params.json().text();
            return Ok((request(&text[..text.len() - 1]), headers.unwrap_or_default()));
        }
        let mut headers = mirrored.as_ref().map(|mirrored| mirrored.of_message.clone()).unwrap_or_default();
        if let Some(schema) = mirrored.as_ref().and_then(|mirrored| mirrored.schema.as_ref()) {
            headers.extend(mcp_headers::for_arguments(schema.json(), arguments::parse(given)?));
        }
        Ok((request(given), headers))
    }
}

fn cancellation(id: u64) -> String {
    let params = serde_json::json!({ "requestId": id, "reason": "Timed out" });
    format!("{}\n", serde_json::json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": params }))
}
