//! rmcp numbers requests and wakes their callers. It sees envelopes only: params and replies travel beside it, as text.

use std::convert::Infallible;
use std::sync::Arc;

use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, ClientRequest, CustomRequest, CustomResult, JsonRpcMessage, RequestId,
    ServerJsonRpcMessage, ServerResult,
};
use rmcp::service::{PeerRequestOptions, RequestHandle, RunningService, serve_directly};
use rmcp::transport::Transport;
use rmcp::{RoleClient, ServiceError};
use tokio::sync::mpsc;

use super::{Exchange, Router};

pub struct Correlator(RunningService<RoleClient, ()>);

impl Correlator {
    /// `settled` brings the ids of the requests that have their outcome.
    pub fn start(router: Arc<Router>, settled: mpsc::UnboundedReceiver<RequestId>) -> Self {
        Self(serve_directly((), Envelopes { router, settled }, None))
    }

    pub async fn send(&self, exchange: Arc<Exchange>) -> Result<RequestHandle<RoleClient>, ServiceError> {
        let mut request = CustomRequest::new(&exchange.method, None);
        request.extensions.insert(exchange);
        self.0.send_request_with_option(ClientRequest::CustomRequest(request), PeerRequestOptions::no_options()).await
    }
}

struct Envelopes {
    router: Arc<Router>,
    settled: mpsc::UnboundedReceiver<RequestId>,
}

impl Transport<RoleClient> for Envelopes {
    type Error = Infallible;

    fn send(&mut self, item: ClientJsonRpcMessage) -> impl Future<Output = Result<(), Infallible>> + Send + 'static {
        match item {
            JsonRpcMessage::Request(sent) => {
                if let ClientRequest::CustomRequest(request) = sent.request
                    && let Some(exchange) = request.extensions.get::<Arc<Exchange>>()
                {
                    self.router.dispatch(sent.id, exchange.clone());
                }
            }
            JsonRpcMessage::Notification(sent) => {
                if let ClientNotification::CancelledNotification(cancelled) = sent.notification
                    && let Some(id) = &cancelled.params.request_id
                {
                    self.router.abandon(id, &cancelled.params.reason.unwrap_or_default());
                }
            }
            JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_) => {}
        }
        std::future::ready(Ok(()))
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        let id = self.settled.recv().await?;
        Some(JsonRpcMessage::response(ServerResult::CustomResult(CustomResult::new(serde_json::Value::Null)), id))
    }

    async fn close(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}
