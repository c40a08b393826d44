//! Reading an HTTP response as server-sent events, each recorded as it travelled.

use std::sync::Arc;
use std::time::Duration;

use merak_wire::framing::{Piece, Splitter};
use merak_wire::limits::MESSAGE_BYTES;
use merak_wire::sse::Event;
use merak_wire::{Channel, Direction};

use super::http::Response;
use crate::Result;
use crate::session::{Exchange, Router, faults};

/// How to take a stream up again, as its events said.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Resumption {
    pub last_event_id: Option<String>,
    pub retry: Option<Duration>,
}

/// Passes messages to the router until the stream ends. `on_other` gets the events that have another name.
pub async fn pump(
    mut response: Response,
    router: &Arc<Router>,
    exchange: Option<&Arc<Exchange>>,
    resumption: &mut Resumption,
    mut on_other: impl FnMut(Event),
) -> Result<()> {
    let head = Some(response.seq);
    let record = |block: &[u8]| router.journal.record(Channel::Sse, Direction::In, head, block);
    let mut blocks = Splitter::events(MESSAGE_BYTES);
    let ending = loop {
        let chunk = match response.chunk().await {
            Ok(Some(chunk)) => chunk,
            ended => break ended.map(drop),
        };
        for piece in blocks.push(&chunk) {
            let block = match piece {
                Piece::Whole(block) => block,
                Piece::Oversized(start) => {
                    router.receive_oversized(&start, record(&start), exchange);
                    continue;
                }
            };
            let seq = record(&block);
            let event = Event::parse(&block);
            resumption.last_event_id = event.id.clone().or(resumption.last_event_id.take());
            resumption.retry = event.retry.or(resumption.retry);
            if event.name != "message" {
                on_other(event);
            } else if let Some(message) = event.message() {
                router.receive(message.as_bytes(), Channel::Sse, seq, exchange);
            }
        }
        router.journal.keep_pace().await;
    };
    if let Some(rest) = blocks.finish() {
        let seq = record(&rest);
        if !rest.trim_ascii().is_empty() {
            router.journal.report(Some(seq), faults::unfinished_event());
        }
    }
    ending
}
