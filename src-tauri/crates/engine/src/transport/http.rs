//! HTTP with nothing hidden: each hop's head and body is recorded, and redirects are followed by hand.

use std::collections::HashSet;
use std::error::Error;
use std::net::IpAddr;
use std::sync::Arc;

use bytes::Bytes;
use merak_wire::limits::MESSAGE_BYTES;
use merak_wire::{Channel, Direction, RowStatus, Side, head};
use parking_lot::Mutex;
use reqwest::dns::Resolve;
use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, StatusCode};
use url::{Origin, Position, Url};

use super::network::{self, Routes, http_client, tls_failure};
use crate::auth::Reach;
use crate::journal::Journal;
use crate::profile::{Profile, parse_url};
use crate::session::faults;
use crate::{Failure, FailureCode, Result};

const MOST_REDIRECTS: usize = 5;
const USER_AGENT: &str = concat!("merak/", env!("CARGO_PKG_VERSION"));

pub struct Client {
    client: reqwest::Client,
    journal: Arc<Journal>,
    pub url: Url,
    profile_headers: HeaderMap,
    routes: Routes,
    /// The origins whose route is on the timeline.
    routed: Mutex<HashSet<Origin>>,
    /// Set where the addresses come from a server, and not from the user.
    reach: Option<Reach>,
}

#[derive(Clone)]
pub struct Request {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    /// Headers that only one origin may see, such as the session id that it gave out.
    pub private: Option<(Origin, HeaderMap)>,
    /// Goes to the server's own origin only.
    pub bearer: Option<String>,
    pub body: Option<Bytes>,
    /// Recorded in place of the body.
    pub shown_body: Option<Bytes>,
}

pub struct Response {
    inner: reqwest::Response,
    journal: Arc<Journal>,
    /// The record of the request's head, under which all of the exchange is filed.
    pub seq: u64,
    /// Where it came from, unless that was a proxy.
    pub peer: Option<IpAddr>,
}

impl Client {
    pub fn new(profile: &Profile, journal: Arc<Journal>) -> Result<Self> {
        Self::around(http_client(profile)?, profile, journal, None)
    }

    /// A client that goes only where `reach` and `resolver` allow.
    pub fn guarded(
        profile: &Profile,
        journal: Arc<Journal>,
        reach: Reach,
        resolver: impl Resolve + 'static,
    ) -> Result<Self> {
        let client = network::build(&profile.network, reqwest::Client::builder().dns_resolver(resolver))?;
        Self::around(client, profile, journal, Some(reach))
    }

    fn around(client: reqwest::Client, profile: &Profile, journal: Arc<Journal>, reach: Option<Reach>) -> Result<Self> {
        let (profile_headers, routes) = (header_map(&profile.headers)?, Routes::new(&profile.network));
        let url = parse_url(profile.url.as_deref().unwrap_or_default())?;
        Ok(Self { client, journal, url, profile_headers, routes, routed: Mutex::default(), reach })
    }

    pub fn request(&self, method: Method, accept: &'static str, body: Option<String>) -> Request {
        let mut headers = HeaderMap::new();
        headers.insert(header::USER_AGENT, HeaderValue::from_static(USER_AGENT));
        headers.insert(header::ACCEPT, HeaderValue::from_static(accept));
        if let Some(body) = &body {
            headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
            headers.insert(header::CONTENT_LENGTH, body.len().into());
        }
        let (url, body) = (self.url.clone(), body.map(Bytes::from));
        Request { method, url, headers, private: None, bearer: None, body, shown_body: None }
    }

    /// `on_recorded` hears of each hop before it is sent.
    pub async fn send(&self, mut request: Request, on_recorded: impl Fn(u64)) -> Result<Response> {
        for _ in 0..=MOST_REDIRECTS {
            let mut response = self.send_once(&request, &on_recorded).await?;
            let status = response.status();
            let Some(location) = response.header("location").filter(|_| status.is_redirection()) else {
                return Ok(response);
            };
            response.body().await?;
            let next = request.url.join(&location).ok().and_then(|next| parse_url(next.as_str()).ok());
            let keeps_method = request.method == Method::GET || matches!(status.as_u16(), 307 | 308);
            let Some(next) = next.filter(|_| keeps_method) else {
                let message =
                    format!("HTTP {status} redirects to {location}, where a {} cannot follow", request.method);
                return Err(Failure::new(FailureCode::Http, message)
                    .side(Side::Server)
                    .fix("Use the final address as the URL. Only 307 and 308 keep a request's method and body."));
            };
            let leaves_origin = next.origin() != request.url.origin();
            self.check_hop(&request, &next, leaves_origin)?;
            self.journal.report(Some(response.seq), faults::redirect(status.as_u16(), next.as_str(), leaves_origin));
            request.url = next;
        }
        Err(Failure::new(FailureCode::Http, format!("The server redirected more than {MOST_REDIRECTS} times in a row"))
            .side(Side::Server))
    }

    fn check_hop(&self, request: &Request, next: &Url, leaves_origin: bool) -> Result<()> {
        let Some(reach) = &self.reach else { return Ok(()) };
        let spills = leaves_origin && request.body.is_some();
        let verdict = if spills { Err("it would carry credentials to another origin") } else { reach.check(next) };
        verdict.map_err(|why| {
            Failure::new(FailureCode::Http, format!("The redirect to {next} is refused: {why}")).side(Side::Server)
        })
    }

    async fn send_once(&self, request: &Request, on_recorded: &impl Fn(u64)) -> Result<Response> {
        let (origin, mut headers) = (request.url.origin(), request.headers.clone());
        if let Some((_, private)) = request.private.as_ref().filter(|(owner, _)| *owner == origin) {
            headers.extend(private.clone());
        }
        if origin == self.url.origin() {
            headers.extend(self.profile_headers.clone());
            let bearer =
                request.bearer.as_ref().and_then(|token| HeaderValue::try_from(format!("Bearer {token}")).ok());
            headers.extend(bearer.map(|value| (header::AUTHORIZATION, value)));
        }
        if self.routed.lock().insert(origin)
            && let Some(route) = self.routes.describe(&request.url)
        {
            self.journal.note(None, RowStatus::Ok, route);
        }
        let built = self.client.request(request.method.clone(), request.url.clone()).headers(headers).build();
        let mut built = built.map_err(|error| Failure::usage(root_cause(&error.without_url())))?;
        *built.body_mut() = request.body.clone().map(Into::into);

        // The HTTP library adds the host, and only that, after this point.
        let authority = &request.url[Position::BeforeHost..Position::AfterPort];
        let host = (!built.headers().contains_key(header::HOST)).then_some(("host", authority.as_bytes()));
        let start_line = format!("{} {}", request.method, built.url());
        let head = head::write(&start_line, lines(built.headers()).chain(host));
        let seq = self.journal.record(Channel::Http, Direction::Out, None, head);
        if let Some(body) = request.shown_body.as_ref().or(request.body.as_ref()) {
            self.journal.record(Channel::Body, Direction::Out, Some(seq), body.clone());
        }
        on_recorded(seq);

        let explain = |error| unreachable(authority, error).detail(self.routes.describe(&request.url));
        let inner = self.client.execute(built).await.map_err(explain);
        let inner = inner.inspect_err(|failure| self.journal.note(Some(seq), RowStatus::Error, &failure.message))?;
        let head = head::write(&format!("{:?} {}", inner.version(), inner.status()), lines(inner.headers()));
        self.journal.record(Channel::Http, Direction::In, Some(seq), head);
        let peer = inner.remote_addr().filter(|_| self.routes.is_direct(&request.url)).map(|address| address.ip());
        Ok(Response { inner, journal: self.journal.clone(), seq, peer })
    }
}

impl Response {
    pub fn status(&self) -> StatusCode {
        self.inner.status()
    }

    pub fn url(&self) -> &Url {
        self.inner.url()
    }

    pub fn header(&self, name: &str) -> Option<String> {
        self.inner.headers().get(name).map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned())
    }

    /// Every `WWW-Authenticate` header, as one.
    pub fn challenges(&self) -> String {
        let values = self.inner.headers().get_all(header::WWW_AUTHENTICATE).into_iter();
        values.map(|value| String::from_utf8_lossy(value.as_bytes())).collect::<Vec<_>>().join(", ")
    }

    /// The content type without its parameters, in lower case.
    pub fn media_type(&self) -> String {
        self.header("content-type").unwrap_or_default().split(';').next().unwrap_or_default().trim().to_lowercase()
    }

    pub fn is_event_stream(&self) -> bool {
        self.status().is_success() && self.media_type() == "text/event-stream"
    }

    pub async fn chunk(&mut self) -> Result<Option<Bytes>> {
        let broken = |error: reqwest::Error| {
            let message = format!("The response broke off: {}", root_cause(&error.without_url()));
            Failure::new(FailureCode::Closed, message).side(Side::Network)
        };
        self.inner.chunk().await.map_err(broken)
    }

    /// Reads and records the whole body, and returns it with its record. What came of a broken one is recorded too.
    pub async fn body(&mut self) -> Result<(Vec<u8>, u64)> {
        let (body, ending) = self.unrecorded_body(MESSAGE_BYTES).await;
        let seq = self.record_body(&body);
        ending.map(|()| (body, seq))
    }

    /// For a body that brings new secrets, which have to be known before [`Self::record_body`].
    pub async fn unrecorded_body(&mut self, limit: usize) -> (Vec<u8>, Result<()>) {
        let mut body = Vec::new();
        let ending = loop {
            match self.chunk().await {
                Ok(Some(chunk)) if body.len() + chunk.len() <= limit => body.extend_from_slice(&chunk),
                Ok(Some(_)) => {
                    body.truncate(64 << 10);
                    let message = format!("The body is larger than the limit of {} MiB", limit >> 20);
                    let too_large = faults::too_large();
                    break Err(if limit == MESSAGE_BYTES { too_large } else { Failure::new(too_large.code, message) });
                }
                ended => break ended.map(drop),
            }
        };
        (body, ending)
    }

    pub fn record_body(&self, body: &[u8]) -> u64 {
        if body.is_empty() { self.seq } else { self.journal.record(Channel::Body, Direction::In, Some(self.seq), body) }
    }

    /// Tells what an error status means here, with the start of its body.
    pub fn refusal(&self, body: &[u8]) -> Failure {
        let status = self.status();
        let (code, side, fix) = match status.as_u16() {
            401 => (FailureCode::AuthRequired, Side::Setup, "It wants credentials: sign in, or set its header."),
            403 => {
                (FailureCode::AuthRequired, Side::Setup, "The credentials do not allow this, or the origin is refused.")
            }
            404 | 405 => (FailureCode::Http, Side::Setup, "Check the URL's path. Most servers listen on /mcp or /sse."),
            407 => (FailureCode::Http, Side::Setup, "The proxy wants credentials. Put them in its URL."),
            429 => (FailureCode::Http, Side::Client, "It limits the rate of requests. Try again later."),
            500.. => (FailureCode::Http, Side::Server, "The body and the server's own log should say why."),
            _ => (FailureCode::Http, Side::Client, "The body should say what it objects to."),
        };
        let challenge = Some(self.challenges()).filter(|challenge| !challenge.is_empty());
        let challenge = challenge.map(|challenge| format!("www-authenticate: {}", self.journal.mask(&challenge)));
        let body = Some(self.journal.excerpt(body, 2000)).filter(|body| !body.is_empty());
        let failure = Failure::new(code, format!("The server answered HTTP {status}")).side(side).fix(fix);
        Failure { http_status: Some(status.as_u16()), ..failure.detail(challenge).detail(body) }
    }
}

pub fn header_map<'a>(headers: impl IntoIterator<Item = (&'a String, &'a String)>) -> Result<HeaderMap> {
    let parse = |(name, value): (&String, &String)| {
        let invalid =
            |what| Failure::usage(format!("The header {name:?} has a character that no header's {what} may have"));
        Ok((HeaderName::try_from(name).map_err(|_| invalid("name"))?, value.try_into().map_err(|_| invalid("value"))?))
    };
    headers.into_iter().map(parse).collect()
}

fn lines(headers: &HeaderMap) -> impl Iterator<Item = (&str, &[u8])> {
    headers.iter().map(|(name, value)| (name.as_str(), value.as_bytes()))
}

fn unreachable(authority: &str, error: reqwest::Error) -> Failure {
    if let Some(failure) = tls_failure(authority, &error) {
        failure
    } else if error.is_connect() {
        Failure::new(
            FailureCode::Unreachable,
            format!("{authority} cannot be reached: {}", root_cause(&error.without_url())),
        )
        .fix("Check that the server is running, and its address.")
    } else {
        Failure::new(
            FailureCode::Closed,
            format!("{authority} gave no HTTP response: {}", root_cause(&error.without_url())),
        )
        .side(Side::Server)
    }
}

/// The innermost cause, which is the one that means something.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}
