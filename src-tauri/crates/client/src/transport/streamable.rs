//! Streamable HTTP: a POST for each message, and in the legacy era a session, a standing GET stream and resumption.

use std::sync::{Arc, LazyLock};

use merak_base::{Failure, FailureCode, Result};
use merak_profiles::header_map;
use merak_wire::frame::{self, Body};
use merak_wire::{Channel, RowStatus, Side, mcp_headers};
use regex::Regex;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, StatusCode};
use tokio::time::{Instant, sleep};
use tokio_util::task::AbortOnDropHandle;

use super::event_stream::Resumption;
use super::http::{HttpTransport, Purpose};
use super::{Backoff, GetStream, Outgoing, may_pass};
use crate::exchange::{Exchange, Reply};
use crate::faults;
use crate::http::{Request, Response, path_advice};
use crate::session::INVALID_PARAMS;

const SESSION_HEADER: HeaderName = HeaderName::from_static("mcp-session-id");
pub(super) const JSON_OR_EVENTS: &str = "application/json, text/event-stream";
/// How often Merak tries a GET stream that has never worked, or resumes a call whose server cannot be reached.
const MOST_ATTEMPTS: u32 = 4;
const ONE_WORKER_ADVICE: &str =
    "A server with one worker may be busy holding the GET stream. Try without it (--no-get-stream).";
const REPLICAS_FIX: &str = "Unless the server has restarted, suspect several replicas: it set a cookie, which MCP \
    clients do not send back. Route by Mcp-Session-Id, share the sessions, or make the server stateless.";
const FORGOTTEN_SESSION_FIX: &str = "The server seems to have forgotten its session, so connect again. It should \
    answer 404 then, on which clients start a new session by themselves.";
static UNKNOWN_SESSION: LazyLock<Regex> = LazyLock::new(|| {
    let before = r"(unknown|valid|expired|missing|no|no such|no active|found for) (mcp.)?session(id)?\b";
    let after = r"\bsession(id)?\b.{0,60}(not found|not exist|expired|unknown|invalid|terminated)";
    Regex::new(&format!("(?i){before}|{after}")).expect("the pattern is valid")
});

impl HttpTransport {
    pub(super) fn request(&self, method: Method, accept: &'static str, body: Option<String>) -> Request {
        let mut request = self.client.request(method, accept, body);
        request.private = self.session.lock().clone();
        if let Some(revision) = self.state.revision().filter(|revision| revision.has_version_header()) {
            request.headers.insert("mcp-protocol-version", HeaderValue::from_static(revision.as_str()));
        }
        request
    }

    pub(super) async fn post_streamable(self: &Arc<Self>, outgoing: &Outgoing, purpose: Purpose<'_>) -> Result<()> {
        let (method, mut headers) = describe(outgoing.text());
        let mut request = self.request(Method::POST, JSON_OR_EVENTS, Some(outgoing.text().into()));
        if self.state.is_modern() {
            headers.extend(outgoing.exchange().into_iter().flat_map(|exchange| exchange.headers.clone()));
            request.headers.extend(header_map(headers.iter().map(|(name, value)| (name, value)))?);
        }
        let response = self.send_in_session(request, purpose).await?;
        if method == "initialize"
            && let Some(id) = response.header(SESSION_HEADER.as_str()).and_then(|id| HeaderValue::try_from(id).ok())
        {
            *self.session.lock() = Some((response.url.origin(), HeaderMap::from_iter([(SESSION_HEADER, id)])));
        }
        if method == "notifications/initialized" && response.status.is_success() && self.wants_get_stream {
            self.start_get_stream();
        }
        match outgoing.exchange() {
            Some(exchange) if response.is_event_stream() => self.follow(response, exchange).await,
            exchange => self.read_body(response, exchange).await,
        }
    }

    /// Fails if the server no longer knows the session, and has the session replaced.
    async fn send_in_session(&self, request: Request, purpose: Purpose<'_>) -> Result<Response> {
        let used = request.private.clone();
        let mut response = self.send(request, purpose).await?;
        if response.status != StatusCode::NOT_FOUND || used.is_none() {
            return Ok(response);
        }
        let (body, _) = response.body().await?;
        let (refusal, mut finding) = (response.refusal(&body).side(Side::Server), faults::session_expired());
        let (message, fix) = if self.client.has_seen_cookie() {
            finding.fix = REPLICAS_FIX.into();
            ("The server does not know the session that it gave out (HTTP 404)", REPLICAS_FIX)
        } else {
            ("The session has expired (HTTP 404)", "Send it again. If that keeps happening, suspect several replicas.")
        };
        // Of several requests that meet the same expiry, only the first may drop the session: a new one may have begun.
        if self.session.lock().take_if(|current| Some(&*current) == used.as_ref()).is_some() {
            self.state.journal.report(Some(response.seq), finding);
            self.state.is_expired.send_replace(true);
            self.get_stream.lock().take();
        }
        Err(Failure { message: message.into(), ..refusal.fix(fix) })
    }

    async fn read_body(&self, mut response: Response, exchange: Option<&Arc<Exchange>>) -> Result<()> {
        let (body, seq) = response.body().await?;
        let (status, media_type, journal) = (response.status, response.media_type(), &self.state.journal);
        if !status.is_success() {
            let is_about_credentials = matches!(status.as_u16(), 401 | 403);
            let reply = Reply::of_refusal(&body, seq, status.as_u16()).filter(|_| !is_about_credentials);
            // Some SDKs answer 400 for a session that they do not know. An argument may be called a session too.
            if status == StatusCode::BAD_REQUEST
                && self.session.lock().is_some()
                && reply.as_ref().and_then(Reply::error_code) != Some(INVALID_PARAMS)
                && UNKNOWN_SESSION.is_match(&String::from_utf8_lossy(&body))
            {
                let fix = if self.client.has_seen_cookie() { REPLICAS_FIX } else { FORGOTTEN_SESSION_FIX };
                return Err(response.refusal(&body).side(Side::Server).fix(fix));
            }
            let (exchange, reply) = exchange.zip(reply).ok_or_else(|| response.refusal(&body))?;
            exchange.settle(Ok(reply));
            return Ok(());
        }
        let Some(exchange) = exchange else { return Ok(()) };
        let is_labelled_json = media_type == "application/json";
        if matches!(body.trim_ascii_start(), [b'{' | b'[', ..]) || (is_labelled_json && !body.is_empty()) {
            if !is_labelled_json {
                journal.report(Some(seq), faults::content_type(&media_type));
            }
            self.inbox.clone().receive(&body, Channel::Body, seq, Some(exchange));
        }
        // This settles the request only if the body did not.
        let content = if body.is_empty() { "an empty body".into() } else { format!("a body of type {media_type:?}") };
        let failure = Failure::new(
            FailureCode::Protocol,
            format!("HTTP {status} came with {content}, and no reply to the request"),
        );
        let failure = failure.detail(Some(journal.excerpt(&body, 2000)).filter(|excerpt| !excerpt.is_empty()));
        if exchange.is_opening() && media_type == "text/html" {
            return Err(failure.side(Side::Setup).fix(journal.mask(&path_advice(&response.url))));
        }
        Err(failure.fix("Answer a request with application/json or text/event-stream. Is this URL the MCP endpoint?"))
    }

    /// Reads a request's stream, and resumes it while the reply is owed. The request's time limits end that.
    async fn follow(&self, response: Response, exchange: &Arc<Exchange>) -> Result<()> {
        let (mut resumption, mut backoff) = (Resumption::default(), Backoff::default());
        let ending = self.read_events(response, Some(exchange), &mut resumption, drop).await;
        if resumption.last_event_id.is_none() || self.state.is_modern() {
            return ending.and(Err(if exchange.is_standing() {
                Failure::new(FailureCode::Closed, "The subscription's stream was closed")
            } else {
                Failure::new(FailureCode::Protocol, "The event stream ended before the reply")
                    .fix("Keep the stream open until the reply is sent. Did the handler crash?")
            }));
        }
        let mut wait = backoff.after_success(resumption.retry);
        while !exchange.is_settled() && tokio::time::timeout(wait, exchange.outcome()).await.is_err() {
            let (started, request) = (Instant::now(), self.stream_request(&resumption));
            wait = match event_stream(self.send_in_session(request, Purpose::Background).await).await {
                Ok(response) => {
                    let _ = self.read_events(response, Some(exchange), &mut resumption, drop).await;
                    backoff.after_success(resumption.retry)
                }
                Err(failure) if !may_pass(&failure) => return Err(failure),
                Err(failure) if failure.http_status.is_none() && backoff.setbacks + 1 >= MOST_ATTEMPTS => {
                    return Err(failure);
                }
                Err(_) => backoff.after_setback(started, resumption.retry),
            };
        }
        Ok(())
    }

    fn stream_request(&self, resumption: &Resumption) -> Request {
        let mut request = self.request(Method::GET, "text/event-stream", None);
        if let Some(id) = resumption.last_event_id.as_ref().and_then(|id| HeaderValue::try_from(id).ok()) {
            request.headers.insert("last-event-id", id);
        }
        request
    }

    fn start_get_stream(self: &Arc<Self>) {
        self.state.get_stream.send_replace(GetStream::Expected);
        *self.get_stream.lock() = Some(AbortOnDropHandle::new(tokio::spawn(self.clone().listen())));
    }

    /// The standing stream, on which a legacy server speaks unasked. A server need not offer it.
    async fn listen(self: Arc<Self>) {
        let (mut resumption, mut backoff, mut has_worked) = (Resumption::default(), Backoff::default(), false);
        let failure = loop {
            let (started, token, before) = (Instant::now(), self.token(), resumption.last_event_id.clone());
            let shown = self.state.show_stream("GET stream", Some(ONE_WORKER_ADVICE));
            let request = self.stream_request(&resumption);
            // A first 404 says that the server has no route for GET, and not that the session is gone.
            let opened = match has_worked {
                true => self.send_in_session(request, Purpose::Background).await,
                false => self.send(request, Purpose::Background).await,
            };
            let ending = match event_stream(opened).await {
                Ok(response) => {
                    if (has_worked || backoff.setbacks > 0) && resumption.last_event_id.is_none() {
                        self.state.get_stream.send_replace(GetStream::Reopened);
                    }
                    has_worked = true;
                    self.read_events(response, None, &mut resumption, drop).await.or(Ok(()))
                }
                Err(failure) => Err(failure),
            };
            drop(shown);
            let is_fruitful = resumption.retry.is_some() || resumption.last_event_id != before;
            let wait = match (ending, &self.state.authorizer) {
                (Ok(()), _) if is_fruitful => backoff.after_success(resumption.retry),
                (Err(failure), Some(authorizer)) if failure.http_status == Some(401) => {
                    authorizer.next_token(token).await;
                    backoff.after_setback(started, resumption.retry)
                }
                (Err(failure), _) if !may_pass(&failure) => break failure,
                (Err(failure), _) if !has_worked && backoff.setbacks + 1 >= MOST_ATTEMPTS => break failure,
                _ => backoff.after_setback(started, resumption.retry),
            };
            if self.state.ended.run_until_cancelled(sleep(wait)).await.is_none() {
                return;
            }
        };
        if !has_worked {
            self.state.get_stream.send_replace(GetStream::NotOffered);
        } else if !*self.state.is_expired.borrow() {
            self.state.journal.note(None, RowStatus::Warning, format!("The GET stream stays closed. {failure}"));
            self.state.get_stream.send_replace(GetStream::Lost);
        }
    }

    pub(super) async fn end_session(&self) {
        // No refresh: cut short by the goodbye's time limit, it would lose a rotating token.
        let request = Request { bearer: self.token(), ..self.request(Method::DELETE, JSON_OR_EVENTS, None) };
        if request.private.is_some()
            && let Ok(mut response) = self.client.send(request, drop).await
        {
            let _ = response.body().await;
        }
    }
}

/// Takes any other response for a refusal.
async fn event_stream(opened: Result<Response>) -> Result<Response> {
    let mut response = opened?;
    if response.is_event_stream() {
        return Ok(response);
    }
    let (body, _) = response.body().await?;
    Err(response.refusal(&body))
}

/// A message's method, and the headers that repeat it in the modern era.
pub(super) fn describe(text: &str) -> (String, Vec<mcp_headers::Header>) {
    match frame::parse(text.as_bytes()).frames.into_iter().flatten().next().map(|frame| frame.body) {
        Some(Body::Request { method, params, .. } | Body::Notification { method, params }) => {
            let headers = mcp_headers::for_message(&method, params);
            (method, headers)
        }
        _ => (String::new(), Vec::new()),
    }
}
