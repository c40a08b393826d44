//! A load test's calls over HTTP. None is repeated or resumed, so that each counts as the server answered it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use merak_base::{Failure, FailureCode, Result};
use merak_profiles::{TransportKind, header_map};
use merak_wire::framing::{Piece, Splitter};
use merak_wire::limits::MESSAGE_BYTES;
use merak_wire::mcp_headers::Header;
use merak_wire::sse::Event;
use merak_wire::{Channel, Direction};
use reqwest::Method;

use super::diversion::Sorted;
use super::streamable::JSON_OR_EVENTS;
use super::{Diversion, HttpTransport, Received};
use crate::exchange::Reply;
use crate::faults;
use crate::http::{Heads, Request, Response};

/// A connection can be used again only once its stream has ended.
const STREAM_END_WAIT: Duration = Duration::from_secs(1);
const TOKEN_REUSE: Duration = Duration::from_secs(1);

impl HttpTransport {
    /// Tells `diversion` how the call ended, unless its reply will come on the stream of HTTP+SSE.
    pub async fn post_unrecorded(
        self: Arc<Self>,
        diversion: Arc<Diversion>,
        id: u64,
        text: String,
        mirrored: Vec<Header>,
    ) {
        let (mut heads, mut message) = (Heads::default(), None);
        let (reply, stream) = match self.send_call(text, &mirrored, &mut heads).await {
            Err(failure) => (Err(failure), None),
            Ok(mut response) if response.is_event_stream() => {
                (self.reply_in_stream(&diversion, id, &mut response, &mut message).await, Some(response))
            }
            Ok(mut response) => {
                let (body, ending) = response.unrecorded_body(MESSAGE_BYTES).await;
                if self.state.kind == TransportKind::Sse && response.status.is_success() {
                    return;
                }
                let reply = ending.and_then(|()| reply_in_body(&diversion, id, &response, &body));
                message = (!body.is_empty()).then_some((Channel::Body, body));
                (reply, None)
            }
        };
        diversion.deliver(id, reply, Received { heads: Some(heads), message, stream: None });
        if let Some(mut stream) = stream {
            let _ = tokio::time::timeout(STREAM_END_WAIT, stream.unrecorded_body(MESSAGE_BYTES)).await;
        }
    }

    /// Whatever the server says to it changes nothing for the test.
    pub async fn notify_unrecorded(self: Arc<Self>, text: String) {
        let _ = self.send_call(text, &[], &mut Heads::default()).await;
    }

    /// For a call whose own POST has not reported back: it timed out, or its reply came on the stream of HTTP+SSE.
    pub fn heads_of_call(&self, text: String) -> Heads {
        let built = self.client.build(&Request { bearer: self.token(), ..self.call_request(text) });
        Heads { request: built.map(|(_, head)| head).unwrap_or_default(), response: Vec::new() }
    }

    fn call_request(&self, text: String) -> Request {
        let request = self.request(Method::POST, JSON_OR_EVENTS, Some(text));
        Request { url: self.endpoint.borrow().clone().unwrap_or(request.url), ..request }
    }

    async fn send_call(&self, text: String, mirrored: &[Header], heads: &mut Heads) -> Result<Response> {
        let mut request = self.call_request(text);
        request.headers.extend(header_map(mirrored.iter().map(|(name, value)| (name, value)))?);
        request.bearer = self.recent_token().await;
        self.client.send_unrecorded(request, heads).await
    }

    /// Reading the token from its store takes longer than a call.
    async fn recent_token(&self) -> Option<String> {
        let (authorizer, mut recent) = (self.state.authorizer.as_ref()?, self.recent_token.lock().await);
        if recent.as_ref().is_none_or(|(since, _)| since.elapsed() > TOKEN_REUSE) {
            let token = authorizer.fresh_token().await;
            *recent = Some((Instant::now(), token));
        }
        recent.as_ref()?.1.clone()
    }

    async fn reply_in_stream(
        &self,
        diversion: &Diversion,
        id: u64,
        response: &mut Response,
        message: &mut Option<(Channel, Vec<u8>)>,
    ) -> Result<Reply> {
        let mut blocks = Splitter::events(MESSAGE_BYTES);
        while let Some(chunk) = response.chunk().await? {
            for piece in blocks.push(&chunk) {
                let Piece::Whole(block) = piece else { return Err(faults::too_large(MESSAGE_BYTES)) };
                match diversion.sort(Channel::Sse, &block) {
                    Sorted::Reply(answered, reply) => {
                        *message = Some((Channel::Sse, block));
                        return if answered == id { reply } else { Err(crossed_reply()) };
                    }
                    Sorted::ForSession => self.pass_to_session(block),
                    Sorted::LeftOut => {}
                }
            }
        }
        Err(Failure::new(FailureCode::Protocol, "The event stream ended before the reply"))
    }

    fn pass_to_session(&self, block: Vec<u8>) {
        if let Some(message) = Event::parse(&block).message() {
            let seq = self.state.journal.record(Channel::Sse, Direction::In, None, block);
            self.inbox.clone().receive(message.as_bytes(), Channel::Sse, seq, None);
        }
    }
}

fn reply_in_body(diversion: &Diversion, id: u64, response: &Response, body: &[u8]) -> Result<Reply> {
    let status = response.status;
    if !status.is_success() {
        return Reply::of_refusal(body, 0, status.as_u16()).ok_or_else(|| response.refusal(body));
    }
    match diversion.sort(Channel::Body, body) {
        Sorted::Reply(answered, reply) if answered == id => reply,
        Sorted::Reply(..) => Err(crossed_reply()),
        _ => Err(Failure::new(FailureCode::Protocol, format!("HTTP {status} came with no reply to the request"))),
    }
}

fn crossed_reply() -> Failure {
    Failure::new(FailureCode::Protocol, "The response carried the reply to another call")
}
