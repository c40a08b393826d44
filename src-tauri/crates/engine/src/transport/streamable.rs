//! Streamable HTTP: a POST for each message, and in the legacy era a session, a standing GET stream and resumption.

use std::sync::Arc;
use std::time::Duration;

use merak_wire::frame::{self, Body};
use merak_wire::{Channel, Revision, RowStatus, Side, mcp_headers};
use parking_lot::Mutex;
use reqwest::header::{HeaderMap, HeaderValue};
use reqwest::{Method, StatusCode};
use tokio::task::{JoinHandle, JoinSet};
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;
use url::Origin;

use super::authorized::Errand;
use super::event_stream::{Resumption, pump};
use super::http::{Client, Request, Response, header_map};
use super::{Expects, Outgoing, Port};
use crate::profile::Profile;
use crate::session::{Exchange, Router, faults};
use crate::{Failure, FailureCode, Result};

const SESSION_HEADER: &str = "mcp-session-id";
const EVENTS: &str = "text/event-stream";
const JSON_OR_EVENTS: &str = "application/json, text/event-stream";
const DEFAULT_RETRY: Duration = Duration::from_secs(1);
/// A stream is given up after so many reconnections in a row that brought no new event.
const FRUITLESS_RECONNECTS: usize = 5;
const GOODBYE_PATIENCE: Duration = Duration::from_secs(1);

struct Link {
    client: Client,
    router: Arc<Router>,
    session: Mutex<Option<(Origin, HeaderMap)>>,
    wants_get_stream: bool,
    get_stream: Mutex<Option<AbortOnDropHandle<()>>>,
}

pub fn start(profile: &Profile, mut port: Port) -> Result<JoinHandle<()>> {
    let link = Arc::new(Link {
        client: Client::new(profile, port.router.journal.clone())?,
        router: port.router.clone(),
        session: Mutex::default(),
        wants_get_stream: !profile.no_get_stream,
        get_stream: Mutex::default(),
    });
    Ok(tokio::spawn(async move {
        let (mut requests, mut deliveries) = (JoinSet::new(), JoinSet::new());
        while let Some(outgoing) = port.next().await {
            let tasks = if outgoing.expects.exchange().is_some() { &mut requests } else { &mut deliveries };
            while tasks.try_join_next().is_some() {}
            tasks.spawn(link.clone().post(outgoing));
        }
        let _ = timeout(GOODBYE_PATIENCE, deliveries.join_all()).await;
        requests.shutdown().await;
        link.get_stream.lock().take();
        let _ = timeout(GOODBYE_PATIENCE, link.end_session()).await;
    }))
}

impl Link {
    fn request(&self, method: Method, accept: &'static str, body: Option<String>) -> Request {
        let mut request = self.client.request(method, accept, body);
        request.private = self.session.lock().clone();
        if let Some(revision) = self.router.revision().filter(|revision| revision.has_version_header()) {
            request.headers.insert("mcp-protocol-version", HeaderValue::from_static(revision.as_str()));
        }
        request
    }

    fn token(&self) -> Option<String> {
        self.router.authorizer.as_ref()?.token()
    }

    fn is_modern(&self) -> bool {
        self.router.revision().is_some_and(Revision::is_modern)
    }

    async fn post(self: Arc<Self>, Outgoing { text, expects }: Outgoing) {
        let abandoned = expects.exchange().map(|exchange| exchange.hang_up.clone()).unwrap_or_default();
        if let Some(outcome) = abandoned.run_until_cancelled(self.exchange(text, &expects)).await {
            expects.conclude(&self.router, outcome);
        }
    }

    async fn exchange(self: &Arc<Self>, text: String, expects: &Expects) -> Result<()> {
        let (method, mut headers) = describe(&text);
        let mut request = self.request(Method::POST, JSON_OR_EVENTS, Some(text));
        if self.is_modern() {
            headers.extend(expects.exchange().into_iter().flat_map(|exchange| exchange.headers.clone()));
            request.headers.extend(header_map(headers.iter().map(|(name, value)| (name, value)))?);
        }
        let session = request.private.clone();
        let mut response = self.client.send_authorized(&self.router, request, Errand::of(expects.exchange())).await?;
        if response.status() == StatusCode::NOT_FOUND && session.is_some() {
            let (body, _) = response.body().await?;
            return Err(self.expire(session, &response, &body));
        }
        if method == "initialize" {
            self.adopt_session(&response);
        }
        if method == "notifications/initialized" && response.status().is_success() && self.wants_get_stream {
            *self.get_stream.lock() = Some(AbortOnDropHandle::new(tokio::spawn(self.clone().listen())));
        }
        match expects.exchange() {
            Some(exchange) if response.is_event_stream() => self.follow(response, exchange).await,
            exchange => self.read_body(response, exchange).await,
        }
    }

    fn adopt_session(&self, response: &Response) {
        if let Some(id) = response.header(SESSION_HEADER).and_then(|id| HeaderValue::try_from(id).ok()) {
            let mut headers = HeaderMap::new();
            headers.insert(SESSION_HEADER, id);
            *self.session.lock() = Some((response.url().origin(), headers));
        }
    }

    fn expire(&self, used: Option<(Origin, HeaderMap)>, response: &Response, body: &[u8]) -> Failure {
        // Of several requests that meet the same expiry, only the first may drop the session: a new one may have begun.
        if self.session.lock().take_if(|current| Some(&*current) == used.as_ref()).is_some() {
            self.get_stream.lock().take();
            self.router.journal.report(Some(response.seq), faults::session_expired());
            self.router.expire_session();
        }
        let failure = response.refusal(body).side(Side::Server).fix("The request was not repeated. Send it again.");
        Failure { message: "The session has expired (HTTP 404)".into(), ..failure }
    }

    async fn read_body(&self, mut response: Response, exchange: Option<&Arc<Exchange>>) -> Result<()> {
        let (body, seq) = response.body().await?;
        let (status, media_type) = (response.status(), response.media_type());
        if !status.is_success() {
            let is_about_credentials = matches!(status.as_u16(), 401 | 403);
            let explained = exchange
                .filter(|_| !is_about_credentials)
                .is_some_and(|exchange| self.router.receive_refusal(&body, seq, exchange, status.as_u16()));
            return if explained { Ok(()) } else { Err(response.refusal(&body)) };
        }
        let Some(exchange) = exchange else { return Ok(()) };
        if body.trim_ascii_start().starts_with(b"{") || body.trim_ascii_start().starts_with(b"[") {
            if media_type != "application/json" {
                self.router.journal.report(Some(seq), faults::content_type(&media_type));
            }
            self.router.receive(&body, Channel::Body, seq, Some(exchange));
        }
        // This settles the request only if the body did not.
        let content = if body.is_empty() { "an empty body".into() } else { format!("a body of type {media_type:?}") };
        let excerpt = Some(self.router.journal.excerpt(&body, 2000)).filter(|excerpt| !excerpt.is_empty());
        Err(Failure::new(
            FailureCode::Protocol,
            format!("HTTP {status} came with {content}, and no reply to the request"),
        )
        .fix("Answer a request with application/json or text/event-stream. Is this URL the MCP endpoint?")
        .detail(excerpt))
    }

    /// Reads a request's stream, and resumes it while the reply is still owed.
    async fn follow(&self, mut response: Response, exchange: &Arc<Exchange>) -> Result<()> {
        let (mut resumption, mut fruitless) = (Resumption::default(), 0);
        loop {
            let before = resumption.last_event_id.clone();
            let ending = pump(response, &self.router, Some(exchange), &mut resumption, drop).await;
            fruitless = if resumption.last_event_id == before { fruitless + 1 } else { 0 };
            let can_resume =
                resumption.last_event_id.is_some() && !self.is_modern() && fruitless < FRUITLESS_RECONNECTS;
            if !can_resume || !self.router.awaits(exchange) {
                return ending.and(Err(Failure::new(FailureCode::Protocol, "The event stream ended before the reply")
                    .fix("Keep the stream open until the reply is sent. Did the handler crash?")));
            }
            sleep(resumption.retry.unwrap_or(DEFAULT_RETRY)).await;
            response = self.open_stream(&resumption).await?;
        }
    }

    async fn open_stream(&self, resumption: &Resumption) -> Result<Response> {
        let mut request = self.request(Method::GET, EVENTS, None);
        if let Some(id) = resumption.last_event_id.as_ref().and_then(|id| HeaderValue::try_from(id).ok()) {
            request.headers.insert("last-event-id", id);
        }
        let mut response = self.client.send_authorized(&self.router, request, Errand::Background).await?;
        if response.is_event_stream() {
            return Ok(response);
        }
        let (body, _) = response.body().await?;
        Err(response.refusal(&body))
    }

    /// The standing stream, on which a legacy server speaks unasked.
    async fn listen(self: Arc<Self>) {
        let (mut resumption, mut fruitless) = (Resumption::default(), 0);
        while fruitless < FRUITLESS_RECONNECTS {
            let (before, opened) = (resumption.last_event_id.clone(), tokio::time::Instant::now());
            let shown = self.router.show_stream("GET stream");
            let token = self.token();
            // The refusal is on the timeline already, and a server need not offer this stream.
            let response = match self.open_stream(&resumption).await {
                Ok(response) => response,
                Err(failure) => {
                    drop(shown);
                    match self.router.authorizer.as_ref().filter(|_| failure.http_status == Some(401)) {
                        Some(authorizer) => authorizer.next_token(token).await,
                        None => return,
                    }
                    fruitless += 1;
                    continue;
                }
            };
            let _ = pump(response, &self.router, None, &mut resumption, drop).await;
            drop(shown);
            let was_useful = resumption.last_event_id != before || opened.elapsed() > 10 * DEFAULT_RETRY;
            fruitless = if was_useful { 0 } else { fruitless + 1 };
            sleep(resumption.retry.unwrap_or(DEFAULT_RETRY)).await;
        }
        self.router.journal.note(None, RowStatus::Warning, "The GET stream keeps closing at once, so it stays closed");
    }

    async fn end_session(&self) {
        let mut request = self.request(Method::DELETE, JSON_OR_EVENTS, None);
        // No refresh: cut short by the goodbye's time limit, it would lose a rotating token.
        request.bearer = self.token();
        if request.private.is_some()
            && let Ok(mut response) = self.client.send(request, drop).await
        {
            let _ = response.body().await;
        }
    }
}

/// A message's method, and the headers that repeat it in the modern era.
fn describe(text: &str) -> (String, Vec<mcp_headers::Header>) {
    match frame::parse(text.as_bytes()).frames.into_iter().flatten().next().map(|frame| frame.body) {
        Some(Body::Request { method, params, .. } | Body::Notification { method, params }) => {
            let headers = mcp_headers::for_message(&method, params);
            (method, headers)
        }
        _ => Default::default(),
    }
}
