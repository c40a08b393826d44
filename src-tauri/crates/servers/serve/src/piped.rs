//! Serving a person who pipes in a request or two with no handshake, as well as a real client.

use std::collections::HashSet;

use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, ClientRequest, GetMeta, JsonRpcMessage, RequestId, ServerJsonRpcMessage,
};
use rmcp::service::serve_directly;
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{RoleServer, ServerHandler, ServiceExt};
use tokio::io::AsyncReadExt;

use crate::Opened;

struct Piped<T> {
    inner: T,
    /// Read already, to see how the client opens.
    first: Option<ClientJsonRpcMessage>,
    /// To a pipe the end of input means "that is all", so it is held back until these are answered. From a real client
    /// it means "stop", and this is None.
    unanswered: Option<HashSet<RequestId>>,
    has_ended: bool,
}

pub async fn open<S: ServerHandler>(server: S) -> Opened<S> {
    // rmcp would drop a last line that lacks its line break.
    let mut inner = AsyncRwTransport::new_server(tokio::io::stdin().chain(&b"\n"[..]), tokio::io::stdout());
    let first = inner.receive().await;
    let is_piped = matches!(&first, Some(JsonRpcMessage::Request(first)) if skips_handshake(&first.request));
    let transport = Piped { inner, has_ended: first.is_none(), first, unanswered: is_piped.then(HashSet::new) };
    if is_piped { Ok(serve_directly(server, transport, None)) } else { server.serve(transport).await }
}

fn skips_handshake(request: &ClientRequest) -> bool {
    matches!(request, ClientRequest::ListToolsRequest(_) | ClientRequest::CallToolRequest(_))
        && request.get_meta().protocol_version().is_none()
}

impl<T: Transport<RoleServer>> Transport<RoleServer> for Piped<T> {
    type Error = T::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        let answered = match &message {
            JsonRpcMessage::Response(response) => Some(&response.id),
            JsonRpcMessage::Error(error) => error.id.as_ref(),
            _ => None,
        };
        if let Some((unanswered, id)) = self.unanswered.as_mut().zip(answered) {
            unanswered.remove(id);
        }
        self.inner.send(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        let message = match self.first.take() {
            None if !self.has_ended => self.inner.receive().await,
            first => first,
        };
        self.has_ended = message.is_none();
        match (&mut self.unanswered, &message) {
            // rmcp drops this future to send a reply, and then asks again.
            (Some(unanswered), None) if !unanswered.is_empty() => std::future::pending().await,
            (Some(unanswered), Some(JsonRpcMessage::Request(request))) => drop(unanswered.insert(request.id.clone())),
            (Some(unanswered), Some(JsonRpcMessage::Notification(notice))) => {
                if let ClientNotification::CancelledNotification(cancelled) = &notice.notification {
                    unanswered.retain(|id| Some(id) != cancelled.params.request_id.as_ref());
                }
            }
            _ => {}
        }
        message
    }

    async fn close(&mut self) -> Result<(), T::Error> {
        self.inner.close().await
    }
}
