//! Reading an HTTP response as server-sent events, each recorded as it travelled.

use std::sync::Arc;
use std::time::Duration;

use merak_base::Result;
use merak_wire::Channel;
use merak_wire::framing::{Piece, Splitter};
use merak_wire::limits::MESSAGE_BYTES;
use merak_wire::sse::Event;

use super::HttpTransport;
use crate::exchange::Exchange;
use crate::faults;
use crate::http::Response;

/// How to take a stream up again, as its events said.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Resumption {
    pub last_event_id: Option<String>,
    pub retry: Option<Duration>,
}

impl HttpTransport {
    /// Passes messages to the inbox until the stream ends. `on_other` gets the events that have another name.
    pub(super) async fn read_events(
        &self,
        mut response: Response,
        exchange: Option<&Arc<Exchange>>,
        resumption: &mut Resumption,
        mut on_other: impl FnMut(Event),
    ) -> Result<()> {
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
                        self.inbox.receive_oversized(&start, response.record(Channel::Sse, &start), exchange);
                        continue;
                    }
                };
                let Some(block) = self.state.unless_diverted(Channel::Sse, Some(response.seq), block) else { continue };
                let seq = response.record(Channel::Sse, &block);
                let event = Event::parse(&block);
                resumption.last_event_id = event.id.clone().or(resumption.last_event_id.take());
                resumption.retry = event.retry.or(resumption.retry);
                if event.name != "message" {
                    on_other(event);
                } else if let Some(message) = event.message() {
                    self.inbox.clone().receive(message.as_bytes(), Channel::Sse, seq, exchange);
                }
            }
            self.state.journal.keep_pace().await;
        };
        if let Some(rest) = blocks.finish() {
            let seq = response.record(Channel::Sse, &rest);
            if !rest.trim_ascii().is_empty() {
                self.state.journal.report(Some(seq), faults::unfinished_event());
            }
        }
        response.record_encoded();
        ending
    }
}
