//! Sending a request: each hop's head and body is recorded, and redirects are followed by hand.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bytes::Bytes;
use merak_base::{Failure, FailureCode, Result, parse_url};
use merak_profiles::{Profile, header_map};
use merak_wire::limits::MESSAGE_BYTES;
use merak_wire::{Channel, Direction, RowStatus, Side, head};
use parking_lot::Mutex;
use reqwest::Method;
use reqwest::header::{self, HeaderMap, HeaderValue};
use url::{Origin, Position, Url};

use super::addresses::GuardedResolver;
use super::network::{self, Routes, unreachable};
use super::{AllowedAddresses, Response, root_cause};
use crate::faults;
use crate::journal::Journal;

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
    allowed: Option<AllowedAddresses>,
    has_seen_cookie: AtomicBool,
}

#[derive(Clone)]
pub struct Request {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    /// Headers that only one origin may see, such as the session id that it gave out.
    pub private: Option<(Origin, HeaderMap)>,
    /// These and the token go to the server's own origin only.
    pub profile_headers: HeaderMap,
    pub bearer: Option<String>,
    pub body: Option<Bytes>,
    /// Recorded in place of the body.
    pub shown_body: Option<Bytes>,
}

/// The heads of a request and its response, as a capture holds them. One that never travelled is empty.
#[derive(Default)]
pub struct Heads {
    pub request: Vec<u8>,
    pub response: Vec<u8>,
}

impl Request {
    pub fn with_body(mut self, body: String) -> Self {
        self.headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
        self.headers.insert(header::CONTENT_LENGTH, body.len().into());
        Self { body: Some(body.into()), ..self }
    }

    fn authority(&self) -> &str {
        &self.url[Position::BeforeHost..Position::AfterPort]
    }

    pub fn remove_header(&mut self, name: &str) {
        let private = self.private.as_mut().map(|(_, headers)| headers);
        for headers in [&mut self.headers, &mut self.profile_headers].into_iter().chain(private) {
            headers.remove(name);
        }
        self.bearer.take_if(|_| name.eq_ignore_ascii_case("authorization"));
    }
}

impl Client {
    pub fn new(profile: &Profile, journal: Arc<Journal>) -> Result<Self> {
        Self::within(None, profile, journal)
    }

    /// A client that goes only to the `allowed` addresses, if any are given.
    pub fn within(allowed: Option<AllowedAddresses>, profile: &Profile, journal: Arc<Journal>) -> Result<Self> {
        let (routes, mut builder) = (Routes::new(&profile.network), reqwest::Client::builder());
        if let Some(allowed) = allowed.clone() {
            builder = builder.dns_resolver(GuardedResolver { allowed, proxies: routes.proxy_hosts() });
        }
        Ok(Self {
            client: network::build(&profile.network, builder)?,
            journal,
            url: parse_url(profile.url.as_deref().unwrap_or_default())?,
            profile_headers: header_map(&profile.headers)?,
            routes,
            routed: Mutex::default(),
            allowed,
            has_seen_cookie: AtomicBool::new(false),
        })
    }

    pub fn request(&self, method: Method, accept: &'static str, body: Option<String>) -> Request {
        let headers = [(header::USER_AGENT, USER_AGENT), (header::ACCEPT, accept)];
        let headers = headers.map(|(name, value)| (name, HeaderValue::from_static(value))).into_iter().collect();
        let (url, profile_headers) = (self.url.clone(), self.profile_headers.clone());
        let request = Request {
            method,
            url,
            headers,
            profile_headers,
            private: None,
            bearer: None,
            body: None,
            shown_body: None,
        };
        body.into_iter().fold(request, Request::with_body)
    }

    /// Whether any response has set a cookie. None is ever sent back.
    pub fn has_seen_cookie(&self) -> bool {
        self.has_seen_cookie.load(Ordering::Relaxed)
    }

    /// `on_recorded` hears of each hop before it is sent.
    pub async fn send(&self, mut request: Request, on_recorded: impl Fn(u64)) -> Result<Response> {
        for _ in 0..=MOST_REDIRECTS {
            let mut response = self.send_once(&request, &on_recorded).await?;
            let status = response.status;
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
        // Every body of a sign-in counts as secret.
        let is_secret = |body: &Bytes| {
            let text = String::from_utf8_lossy(body);
            self.allowed.is_some() || self.journal.mask(&text) != text
        };
        let verdict = if leaves_origin && request.body.as_ref().is_some_and(is_secret) {
            Err("it would carry credentials to another origin")
        } else {
            self.allowed.as_ref().map_or(Ok(()), |allowed| allowed.check(next))
        };
        verdict.map_err(|why| {
            Failure::new(FailureCode::Http, format!("The redirect to {next} is refused: {why}")).side(Side::Server)
        })
    }

    /// For a load test, which records few of its requests, and follows no redirect to another origin.
    pub async fn send_unrecorded(&self, mut request: Request, heads: &mut Heads) -> Result<Response> {
        let mut redirects = 0;
        loop {
            let (built, inner);
            (built, heads.request) = self.build(&request)?;
            (inner, heads.response) = self.execute(&request, built).await?;
            let mut response = Response::new(inner, self.journal.clone(), 0, None);
            let keeps_method = matches!(response.status.as_u16(), 307 | 308) && redirects < MOST_REDIRECTS;
            let next = keeps_method.then(|| request.url.join(&response.header("location")?).ok()).flatten();
            let Some(next) = next.filter(|next| next.origin() == request.url.origin()) else { return Ok(response) };
            response.unrecorded_body(MESSAGE_BYTES).await.1?;
            (request.url, redirects) = (next, redirects + 1);
        }
    }

    async fn send_once(&self, request: &Request, on_recorded: &impl Fn(u64)) -> Result<Response> {
        if self.routed.lock().insert(request.url.origin())
            && let Some(route) = self.routes.describe(&request.url)
        {
            self.journal.note(None, RowStatus::Ok, route);
        }
        let (built, head) = self.build(request)?;
        let seq = self.journal.record(Channel::Http, Direction::Out, None, head);
        if let Some(body) = request.shown_body.as_ref().or(request.body.as_ref()) {
            self.journal.record(Channel::Body, Direction::Out, Some(seq), body.clone());
        }
        on_recorded(seq);

        let note = |failure: &Failure| self.journal.note(Some(seq), RowStatus::Error, &failure.message);
        let (inner, head) = self.execute(request, built).await.inspect_err(note)?;
        self.journal.record(Channel::Http, Direction::In, Some(seq), head);
        let peer = inner.remote_addr().filter(|_| self.routes.is_direct(&request.url)).map(|address| address.ip());
        self.has_seen_cookie.fetch_or(inner.headers().contains_key(header::SET_COOKIE), Ordering::Relaxed);
        Ok(Response::new(inner, self.journal.clone(), seq, peer))
    }

    /// The request with the headers that its origin may see, and its head.
    pub fn build(&self, request: &Request) -> Result<(reqwest::Request, Vec<u8>)> {
        let (origin, mut headers) = (request.url.origin(), request.headers.clone());
        if let Some((_, private)) = request.private.as_ref().filter(|(owner, _)| *owner == origin) {
            headers.extend(private.clone());
        }
        if origin == self.url.origin() {
            headers.extend(request.profile_headers.clone());
            let bearer =
                request.bearer.as_ref().and_then(|token| HeaderValue::try_from(format!("Bearer {token}")).ok());
            headers.extend(bearer.map(|value| (header::AUTHORIZATION, value)));
        }
        let built = self.client.request(request.method.clone(), request.url.clone()).headers(headers).build();
        let mut built = built.map_err(|error| Failure::usage(root_cause(&error.without_url())))?;
        *built.body_mut() = request.body.clone().map(Into::into);

        // The HTTP library adds the host, and only that, after this point.
        let host = (!built.headers().contains_key(header::HOST)).then_some(("host", request.authority().as_bytes()));
        let start_line = format!("{} {}", request.method, built.url());
        let head = head::write(&start_line, lines(built.headers()).chain(host));
        Ok((built, head))
    }

    /// The response, and its head.
    async fn execute(&self, request: &Request, built: reqwest::Request) -> Result<(reqwest::Response, Vec<u8>)> {
        let explain = |error| self.routes.explain(&request.url, unreachable(request.authority(), error));
        let inner = self.client.execute(built).await.map_err(explain)?;
        let head = head::write(&format!("{:?} {}", inner.version(), inner.status()), lines(inner.headers()));
        Ok((inner, head))
    }
}

fn lines(headers: &HeaderMap) -> impl Iterator<Item = (&str, &[u8])> {
    headers.iter().map(|(name, value)| (name.as_str(), value.as_bytes()))
}
