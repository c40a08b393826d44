//! The HTTP+SSE transport of 2024-11-05: all replies come on one GET stream, whose first event names where to POST.

use std::sync::Arc;

use merak_base::{Failure, FailureCode, Result};
use merak_wire::sse::Event;
use merak_wire::{Channel, Side};
use reqwest::Method;

use super::Outgoing;
use super::event_stream::Resumption;
use super::http::{HttpTransport, Purpose};

const NO_ENDPOINT_ADVICE: &str = "No endpoint event came on the GET stream. Suspect a proxy that buffers it \
    (X-Accel-Buffering: no stops nginx), or a server that speaks Streamable HTTP (--transport http).";
const LOST_ENDPOINT_FIX: &str = "Behind a proxy that adds a prefix to the path, the endpoint event must include it. \
    With several replicas, the POST must reach the one that holds the stream.";

impl HttpTransport {
    pub(super) async fn read_replies(self: Arc<Self>) {
        let ended = || Failure::new(FailureCode::Closed, "The server closed its event stream").side(Side::Server);
        self.state.end(self.read_reply_stream().await.err().unwrap_or_else(ended), None);
    }

    async fn read_reply_stream(&self) -> Result<()> {
        let mut _shown = self.state.show_stream("GET stream (HTTP+SSE), without an endpoint", Some(NO_ENDPOINT_ADVICE));
        let mut response =
            self.send(self.client.request(Method::GET, "text/event-stream", None), Purpose::Opening).await?;
        if !response.is_event_stream() {
            let (body, _) = response.body().await?;
            let refusal = response.refusal(&body);
            return Err(Failure { message: format!("{}, not with an event stream", refusal.message), ..refusal });
        }
        let base = response.url.clone();
        let on_other = |event: Event| match base.join(event.data.trim()) {
            _ if event.name != "endpoint" => {}
            Ok(endpoint) if endpoint.origin() == base.origin() => {
                _shown = self.state.show_stream("GET stream (HTTP+SSE)", None);
                self.endpoint.send_replace(Some(endpoint));
            }
            _ => {
                let message = format!("The endpoint event names {:?}, which is not on the stream's origin", event.data);
                let fix = "Name a path on the same origin. Clients send nothing to another.";
                self.state.end(Failure::new(FailureCode::Protocol, message).fix(fix), None);
            }
        };
        self.read_events(response, None, &mut Resumption::default(), on_other).await
    }

    pub(super) async fn post_to_endpoint(&self, outgoing: &Outgoing, purpose: Purpose<'_>) -> Result<()> {
        let mut request = self.client.request(Method::POST, "*/*", Some(outgoing.text().into()));
        let announced = async { self.endpoint.subscribe().wait_for(Option::is_some).await.ok()?.clone() };
        // A cancellation is posted just as the session ends, and must still go out.
        let endpoint = tokio::select! {
            biased;
            endpoint = announced => endpoint,
            () = self.state.ended.cancelled() => None,
        };
        let Some(endpoint) = endpoint else { return Ok(()) };
        request.url = endpoint;
        let mut response = self.send(request, purpose).await?;
        let (body, seq) = response.body().await?;
        if matches!(response.status.as_u16(), 404 | 405) {
            let (path, status) = (response.url.path(), response.status);
            let message = format!("The endpoint that the server announced, {path}, answered HTTP {status}");
            let failure = Failure::new(FailureCode::Protocol, message).fix(LOST_ENDPOINT_FIX);
            return Err(failure.detail(response.refusal(&body).detail));
        } else if !response.status.is_success() {
            return Err(response.refusal(&body));
        } else if body.starts_with(b"{\"jsonrpc\"") {
            self.inbox.clone().receive(&body, Channel::Body, seq, outgoing.exchange());
        }
        Ok(())
    }
}
