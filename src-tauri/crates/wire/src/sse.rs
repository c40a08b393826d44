//! The fields of one block of an event stream.

use std::num::NonZeroUsize;
use std::time::Duration;

use sse_core::{SseDecoder, SseEvent};

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Event {
    /// Empty for a block without data, such as a comment.
    pub name: String,
    pub data: String,
    pub id: Option<String>,
    pub retry: Option<Duration>,
}

impl Event {
    pub fn parse(mut block: &[u8]) -> Self {
        let mut decoder = SseDecoder::with_limit(NonZeroUsize::MAX);
        let mut event = Self::default();
        while let Some(Ok(part)) = decoder.next(&mut block) {
            match part {
                SseEvent::Message(message) => (event.name, event.data) = (message.event.into(), message.data),
                SseEvent::Retry(millis) => event.retry = Some(Duration::from_millis(millis.into())),
            }
        }
        event.id = decoder.last_event_id().map(|id| id.to_string());
        event
    }

    /// The data, if it is meant as an MCP message. Empty data only primes a stream for resumption.
    pub fn message(self) -> Option<String> {
        (self.name == "message" && !self.data.trim().is_empty()).then_some(self.data)
    }
}
