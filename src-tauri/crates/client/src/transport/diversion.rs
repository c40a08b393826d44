//! Taking a load test's replies out of a session's traffic, before the capture and the router see them.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use merak_base::{Failure, FailureCode, Result};
use merak_wire::frame::{self, Body, Id, Malformed};
use merak_wire::sse::Event;
use merak_wire::{Channel, Json};
use tokio::sync::mpsc;

use crate::exchange::Reply;
use crate::http::Heads;

/// A load test numbers its calls from here, far from a session's own and still within 32 bits.
pub const FIRST_DIVERTED_ID: u64 = 1_000_000_000;
/// So many notifications, stray lines and lines of stderr are recorded during a load test. The rest are counted.
const MOST_OTHER_RECORDS: u64 = 1000;

pub struct Diversion {
    arrivals: mpsc::UnboundedSender<Arrival>,
    other_records: AtomicU64,
    /// Counted apart, since a test must hear that its tool has changed however much the server logs.
    tool_changes: AtomicU64,
}

/// How one call of a load test ended.
pub struct Arrival {
    pub id: u64,
    pub at: Instant,
    pub reply: Result<Reply>,
    pub received: Received,
}

/// What came back for a call, in case it is to be recorded.
#[derive(Default)]
pub struct Received {
    pub heads: Option<Heads>,
    pub message: Option<(Channel, Vec<u8>)>,
    /// The record of the standing stream that the message came on, if it came on one.
    pub stream: Option<u64>,
}

pub(super) enum Sorted {
    /// It answers the call with this id.
    Reply(u64, Result<Reply>),
    /// It is recorded and read as usual.
    ForSession,
    LeftOut,
}

impl Diversion {
    pub fn new(arrivals: mpsc::UnboundedSender<Arrival>) -> Self {
        Self { arrivals, other_records: AtomicU64::new(0), tool_changes: AtomicU64::new(0) }
    }

    /// How many records that are no replies were left out of the capture.
    pub fn left_out(&self) -> u64 {
        self.other_records.load(Ordering::Relaxed).saturating_sub(MOST_OTHER_RECORDS)
    }

    pub(super) fn deliver(&self, id: u64, reply: Result<Reply>, received: Received) {
        let _ = self.arrivals.send(Arrival { id, at: Instant::now(), reply, received });
    }

    /// Gives back what is the session's.
    pub(super) fn divert(&self, channel: Channel, stream: Option<u64>, raw: Vec<u8>) -> Option<Vec<u8>> {
        match self.sort(channel, &raw) {
            Sorted::Reply(id, reply) => {
                self.deliver(id, reply, Received { heads: None, message: Some((channel, raw)), stream })
            }
            Sorted::ForSession => return Some(raw),
            Sorted::LeftOut => {}
        }
        None
    }

    pub(super) fn sort(&self, channel: Channel, raw: &[u8]) -> Sorted {
        let sorted = match channel {
            Channel::Stderr => None,
            Channel::Sse => Event::parse(raw).message().and_then(|message| self.sort_message(message.as_bytes())),
            _ => self.sort_message(raw),
        };
        sorted.unwrap_or_else(|| match self.other_records.fetch_add(1, Ordering::Relaxed) {
            ..MOST_OTHER_RECORDS => Sorted::ForSession,
            _ => Sorted::LeftOut,
        })
    }

    /// Nothing for a message that nobody waits for.
    fn sort_message(&self, message: &[u8]) -> Option<Sorted> {
        let diverted = |id: &Id| id.loose().parse().ok().filter(|id| *id >= FIRST_DIVERTED_ID);
        let mut payload = frame::parse(message);
        match payload.frames.pop()? {
            Ok(frame) => match &frame.body {
                Body::Result { id, result: content } | Body::Error { id: Some(id), error: content } => {
                    let Some(number) = diverted(id) else { return Some(Sorted::ForSession) };
                    let in_batch = payload.is_batch.then_some("is in a batch");
                    let retyped = id.json().text().starts_with('"').then_some("has its id as a string");
                    let flaw = frame.flaw.or(in_batch).or(retyped);
                    Some(Sorted::Reply(number, Ok(Reply { flaw, ..Reply::new(&frame, *content, 0) })))
                }
                Body::Request { .. } => Some(Sorted::ForSession),
                Body::Notification { method, .. } if method == "notifications/tools/list_changed" => {
                    (self.tool_changes.fetch_add(1, Ordering::Relaxed) < MOST_OTHER_RECORDS)
                        .then_some(Sorted::ForSession)
                }
                Body::Notification { .. } | Body::Error { id: None, .. } => None,
            },
            Err(why) => {
                let id = match why {
                    // A log line in JSON may have an id too.
                    Malformed::NotJsonRpc(_) => {
                        let object = Json::parse(str::from_utf8(message).ok()?.trim_ascii()).ok()?;
                        Id::of(object.get("jsonrpc").and(object.get("id"))?)
                    }
                    // Anything else may be a log line that quotes a reply.
                    _ => frame::salvage_id(message).filter(|_| message.trim_ascii_start().starts_with(b"{"))?,
                };
                // Without a place in the text, all such replies are one group.
                let why =
                    if matches!(why, Malformed::BrokenJson(_)) { "is broken JSON".into() } else { why.to_string() };
                Some(Sorted::Reply(
                    diverted(&id)?,
                    Err(Failure::new(FailureCode::Protocol, format!("The reply {why}"))),
                ))
            }
        }
    }
}
