//! Sending with the session's token. A request that is refused for want of one is repeated once there is one.

use std::sync::Arc;

use merak_wire::RowStatus;
use rmcp::transport::auth::WWWAuthenticateParams;

use super::http::{Client, Request, Response};
use crate::Result;
use crate::auth::Challenge;
use crate::session::{Exchange, Router, cancelled};

/// Enough for a refresh, a sign-in and a step-up, and for the flow that then says why it is still refused.
const MOST_FLOWS: usize = 4;

/// What a request is for, which decides how far Merak goes to get it a token.
#[derive(Clone, Copy)]
pub enum Errand<'a> {
    Call(&'a Arc<Exchange>),
    /// The stream without which an HTTP+SSE session cannot begin.
    Opening,
    /// Nobody is called to the browser for it.
    Background,
}

impl<'a> Errand<'a> {
    pub fn of(exchange: Option<&'a Arc<Exchange>>) -> Self {
        exchange.map_or(Self::Background, Self::Call)
    }
}

impl Client {
    pub async fn send_authorized(&self, router: &Router, mut request: Request, errand: Errand<'_>) -> Result<Response> {
        let exchange = if let Errand::Call(exchange) = errand { Some(exchange) } else { None };
        let recorded = |seq| exchange.into_iter().for_each(|exchange| exchange.recorded_as(seq));
        let Some(authorizer) = &router.authorizer else { return self.send(request, recorded).await };
        let given_up = exchange.map(|exchange| exchange.control.cancelled.clone()).unwrap_or_default();
        let mut tries = authorizer.tries(!matches!(errand, Errand::Background));
        request.bearer = authorizer.fresh_token().await;
        for _ in 0..MOST_FLOWS {
            let mut response = self.send(request.clone(), recorded).await?;
            let (status, header) = (response.status().as_u16(), response.challenges());
            let params = WWWAuthenticateParams::parse(&header, &self.url);
            // After a redirect to another origin, no token of this server's would be sent.
            if response.url().origin() != self.url.origin() || !authorizer.is_challenged(status, &params, &tries) {
                return Ok(response);
            }
            let body = if response.is_event_stream() { Vec::new() } else { response.body().await?.0 };
            let (refusal, peer, seq) = (response.refusal(&body), response.peer, response.seq);
            drop(response);
            let challenge = Challenge { header, params, refusal, token: request.bearer.take(), peer, seq };
            given_up.run_until_cancelled(authorizer.meet(&challenge, &mut tries)).await.ok_or_else(cancelled)??;
            if exchange.is_some_and(|exchange| !router.awaits(exchange)) {
                return Err(cancelled());
            }
            if exchange.is_none_or(|exchange| exchange.is_opening()) {
                router.journal.note(Some(seq), RowStatus::Probe, format!("HTTP {status}: signed in, and sent again"));
            }
            request.bearer = authorizer.token();
        }
        self.send(request, recorded).await
    }
}
