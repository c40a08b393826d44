//! What the two HTTP transports share: a POST for each message, sent with the session's token.

use std::sync::Arc;
use std::time::{Duration, Instant};

use merak_base::Result;
use merak_profiles::{Profile, TransportKind};
use merak_wire::RowStatus;
use parking_lot::Mutex;
use reqwest::header::HeaderMap;
use rmcp::transport::auth::WWWAuthenticateParams;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;
use url::{Origin, Url};

use super::{Inbox, Outgoing, RunningTransport, SessionEnd, TransportState};
use crate::auth::Challenge;
use crate::exchange::{Exchange, cancelled};
use crate::http::{Client, Request, Response};

/// Enough for a refresh, a sign-in and a step-up, and for the flow that then says why it is still refused.
const MOST_FLOWS: usize = 4;
const GOODBYE_WAIT: Duration = Duration::from_secs(1);

pub struct HttpTransport {
    pub(super) client: Client,
    pub(super) state: Arc<TransportState>,
    pub(super) inbox: Arc<dyn Inbox>,
    /// The header with the id of a Streamable HTTP session, and the origin that gave it out.
    pub(super) session: Mutex<Option<(Origin, HeaderMap)>>,
    /// Where an HTTP+SSE server wants its POSTs.
    pub(super) endpoint: watch::Sender<Option<Url>>,
    pub(super) wants_get_stream: bool,
    pub(super) get_stream: Mutex<Option<AbortOnDropHandle<()>>>,
    /// What a load test sends as its token, and when that was read.
    pub(super) recent_token: tokio::sync::Mutex<Option<(Instant, Option<String>)>>,
}

/// What a request is for, which decides how far Merak goes to get it a token.
#[derive(Clone, Copy)]
pub(super) enum Purpose<'a> {
    Call(&'a Arc<Exchange>),
    /// The stream without which an HTTP+SSE session cannot begin.
    Opening,
    /// Nobody is called to the browser for it.
    Background,
}

impl HttpTransport {
    pub(super) fn start(profile: &Profile, session: SessionEnd) -> Result<RunningTransport> {
        let transport = Arc::new(Self {
            client: Client::new(profile, session.state.journal.clone())?,
            state: session.state.clone(),
            inbox: session.inbox.clone(),
            session: Mutex::default(),
            endpoint: watch::Sender::default(),
            wants_get_stream: !profile.no_get_stream,
            get_stream: Mutex::default(),
            recent_token: tokio::sync::Mutex::default(),
        });
        Ok(RunningTransport {
            task: tokio::spawn(transport.clone().run(session)),
            http: Some(transport),
            process_id: None,
        })
    }

    async fn run(self: Arc<Self>, mut session: SessionEnd) {
        if self.state.kind == TransportKind::Sse {
            *self.get_stream.lock() = Some(AbortOnDropHandle::new(tokio::spawn(self.clone().read_replies())));
        }
        let (mut requests, mut deliveries) = (JoinSet::new(), JoinSet::new());
        while let Some(outgoing) = session.next().await {
            let tasks = if outgoing.exchange().is_some() { &mut requests } else { &mut deliveries };
            while tasks.try_join_next().is_some() {}
            tasks.spawn(self.clone().post(outgoing));
        }
        let _ = timeout(GOODBYE_WAIT, deliveries.join_all()).await;
        requests.shutdown().await;
        self.get_stream.lock().take();
        let _ = timeout(GOODBYE_WAIT, self.end_session()).await;
    }

    async fn post(self: Arc<Self>, outgoing: Outgoing) {
        let abandoned = outgoing.exchange().map(|exchange| exchange.hang_up.clone()).unwrap_or_default();
        let purpose = outgoing.exchange().map_or(Purpose::Background, Purpose::Call);
        let outcome = match self.state.kind {
            TransportKind::Sse => Some(self.post_to_endpoint(&outgoing, purpose).await),
            _ => abandoned.run_until_cancelled(self.post_streamable(&outgoing, purpose)).await,
        };
        outgoing.conclude(match outcome {
            Some(Err(failure)) => Err(self.state.cause_of(failure).await),
            _ => Ok(()),
        });
    }

    pub(super) fn token(&self) -> Option<String> {
        self.state.authorizer.as_ref()?.token()
    }

    /// A request that is refused for want of a token is repeated once there is one.
    pub(super) async fn send(&self, mut request: Request, purpose: Purpose<'_>) -> Result<Response> {
        let (client, journal) = (&self.client, &self.state.journal);
        let exchange = if let Purpose::Call(exchange) = purpose { Some(exchange) } else { None };
        let recorded = |seq| exchange.into_iter().for_each(|exchange| exchange.recorded_as(journal, seq));
        let Some(authorizer) = self.state.authorizer.as_ref().filter(|_| exchange.is_none_or(|it| !it.skips_sign_in))
        else {
            return client.send(Request { bearer: self.token(), ..request }, recorded).await;
        };
        let given_up = exchange.map(|exchange| exchange.control.cancelled.clone()).unwrap_or_default();
        let mut attempts = authorizer.attempts(!matches!(purpose, Purpose::Background));
        request.bearer = authorizer.fresh_token().await;
        for _ in 0..MOST_FLOWS {
            let mut response = client.send(request.clone(), recorded).await?;
            let (status, header) = (response.status.as_u16(), response.header("www-authenticate").unwrap_or_default());
            let params = WWWAuthenticateParams::parse(&header, &client.url);
            // After a redirect to another origin, no token of this server's would be sent.
            if response.url.origin() != client.url.origin() || !authorizer.is_challenged(status, &params, &attempts) {
                return Ok(response);
            }
            let body = if response.is_event_stream() { Vec::new() } else { response.body().await?.0 };
            let (refusal, peer, seq) = (response.refusal(&body), response.peer, response.seq);
            drop(response);
            let challenge = Challenge { header, params, refusal, token: request.bearer.take(), peer, seq };
            given_up
                .run_until_cancelled(authorizer.answer_challenge(&challenge, &mut attempts))
                .await
                .ok_or_else(cancelled)??;
            if exchange.is_some_and(|exchange| exchange.is_settled()) {
                return Err(cancelled());
            }
            if exchange.is_none_or(|exchange| exchange.is_opening()) {
                journal.note(Some(seq), RowStatus::Probe, format!("HTTP {status}: signed in, and sent again"));
            }
            request.bearer = authorizer.token();
        }
        client.send(request, recorded).await
    }
}
