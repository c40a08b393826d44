//! The tap as a loopback address that relays to one URL, and to nothing else.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use futures_util::TryStreamExt;
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Frame;
use hyper::header::{self, HeaderMap};
use merak_wire::framing::{Piece, Splitter};
use merak_wire::limits::MESSAGE_BYTES;
use merak_wire::mask::is_secret_name;
use merak_wire::{Channel, Direction, head, sse};
use parking_lot::Mutex;
use url::{Position, Url};

use super::scribe::{Eye, Flow, Scribe, Sighting};
use crate::Result;
use crate::loopback::{self, Listener, Refusal, Request, Response, StatusCode, relayed};
use crate::profile::{Profile, parse_url};
use crate::transport::{header_map, http_client, root_cause};

pub struct HttpTap {
    listener: Listener,
    relay: Arc<Relay>,
}

struct Relay {
    client: reqwest::Client,
    upstream: Url,
    profile_headers: HeaderMap,
    port: u16,
    eye: Eye,
    exchanges: AtomicU64,
    /// Where an HTTP+SSE server has told its clients to POST.
    announced_paths: Mutex<Vec<String>>,
}

impl HttpTap {
    /// Port 0 takes a free one.
    pub async fn bind(profile: &Profile, port: u16, scribe: &Scribe) -> Result<Self> {
        let listener = Listener::bind(port).await?;
        let relay = Relay {
            client: http_client(profile)?,
            upstream: parse_url(profile.url.as_deref().unwrap_or_default())?,
            profile_headers: header_map(&profile.headers)?,
            port: listener.port(),
            eye: scribe.eye(),
            exchanges: AtomicU64::new(0),
            announced_paths: Mutex::default(),
        };
        Ok(Self { listener, relay: Arc::new(relay) })
    }

    /// What to give the host in place of the server's URL.
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}{}", self.relay.port, self.relay.upstream.path())
    }

    /// Runs until it is dropped.
    pub async fn serve(self) {
        let relay = self.relay;
        self.listener.serve(move |request| relay.clone().answer(request)).await;
    }
}

impl Relay {
    async fn answer(self: Arc<Self>, request: Request) -> Response {
        let refusal = |(status, why)| loopback::whole_response(status, "text/plain", format!("merak tap: {why}\n"));
        self.pass_on(request).await.unwrap_or_else(refusal)
    }

    /// The address that a request goes to. A web page must not be able to use the tap, by a rebound name or otherwise.
    fn destination(&self, request: &Request) -> std::result::Result<Url, Refusal> {
        if !loopback::names_port(request, self.port) {
            return Err((StatusCode::FORBIDDEN, "the Host header does not name this tap".into()));
        }
        if loopback::is_from_foreign_page(request) {
            return Err((StatusCode::FORBIDDEN, "pages of other origins may not use this tap".into()));
        }
        let (path, mut url) = (request.uri().path(), self.upstream.clone());
        if self.announced_paths.lock().iter().any(|announced| announced == path) {
            url.set_path(path);
        } else if path != url.path() && path != "/" {
            return Err((StatusCode::NOT_FOUND, format!("only {} is relayed", url.path())));
        }
        url.set_query(request.uri().query().or(self.upstream.query()));
        Ok(url)
    }

    async fn pass_on(self: Arc<Self>, request: Request) -> std::result::Result<Response, Refusal> {
        let refused = |(status, why): Refusal| {
            self.eye.see(Sighting::Trouble(
                0,
                format!("The tap refused {} {}: {why}", request.method(), request.uri().path()),
            ));
            (status, why)
        };
        let url = self.destination(&request).map_err(refused)?;
        let (parts, body) = request.into_parts();
        let body = loopback::read_body(body, MESSAGE_BYTES).await?;
        let mut headers = relayed(parts.headers);
        // A compressed body could not be shown.
        headers.remove(header::ACCEPT_ENCODING);
        headers.extend(self.profile_headers.clone());

        let exchange = self.exchanges.fetch_add(1, Ordering::Relaxed) + 1;
        let flow = |channel, direction| Flow { exchange, channel, direction };
        self.see_head(flow(Channel::Http, Direction::Out), &format!("{} {url}", parts.method), &headers);
        self.eye.see_bytes(flow(Channel::Body, Direction::Out), &body);
        self.eye.see(Sighting::End(flow(Channel::Body, Direction::Out)));

        let outgoing = self.client.request(parts.method, url).headers(headers);
        let sent = (if body.is_empty() { outgoing } else { outgoing.body(body) }).send().await;
        let upstream = sent.map_err(|error| {
            let server = &self.upstream[Position::BeforeHost..Position::AfterPort];
            let why = format!("{server} cannot be reached: {}", root_cause(&error.without_url()));
            self.eye.see(Sighting::Trouble(exchange, why.clone()));
            self.eye.see(Sighting::End(flow(Channel::Body, Direction::In)));
            (StatusCode::BAD_GATEWAY, why)
        })?;
        let (status, headers) = (upstream.status(), upstream.headers().clone());
        self.see_head(flow(Channel::Http, Direction::In), &format!("{:?} {status}", upstream.version()), &headers);

        let is_stream =
            headers.get(header::CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"));
        let mut watcher = Watcher {
            flow: flow(if is_stream { Channel::Sse } else { Channel::Body }, Direction::In),
            opening: is_stream.then(|| Splitter::events(64 << 10)),
            relay: self,
        };
        let frames = upstream.bytes_stream().inspect_ok(move |chunk| watcher.see(chunk)).map_ok(Frame::data);
        let mut response = Response::new(BodyExt::boxed_unsync(StreamBody::new(frames)));
        (*response.status_mut(), *response.headers_mut()) = (status, relayed(headers));
        Ok(response)
    }

    fn see_head(&self, flow: Flow, start_line: &str, headers: &HeaderMap) {
        let lines = || headers.iter().map(|(name, value)| (name.as_str(), value.as_bytes()));
        let secrets = lines().filter(|(name, _)| is_secret_name(name));
        let secrets: Vec<_> =
            secrets.map(|(name, value)| (name.into(), String::from_utf8_lossy(value).into())).collect();
        if !secrets.is_empty() {
            self.eye.see(Sighting::Secrets(secrets));
        }
        self.eye.see_bytes(flow, &head::write(start_line, lines()));
    }
}

/// Sees a response's bytes go by, and its end however that comes.
struct Watcher {
    relay: Arc<Relay>,
    flow: Flow,
    /// Reads an event stream up to its first event, which may name an endpoint.
    opening: Option<Splitter>,
}

impl Watcher {
    fn see(&mut self, chunk: &[u8]) {
        self.relay.eye.see_bytes(self.flow, chunk);
        let blocks = self.opening.as_mut().map(|opening| opening.push(chunk)).unwrap_or_default();
        let mut events = blocks.iter().map(|(Piece::Whole(block) | Piece::Oversized(block))| sse::Event::parse(block));
        let Some(first) = events.find(|event| !event.name.is_empty()) else { return };
        self.opening = None;
        let upstream = &self.relay.upstream;
        let endpoint = upstream
            .join(first.data.trim())
            .ok()
            .filter(|url| first.name == "endpoint" && url.origin() == upstream.origin());
        let mut announced = self.relay.announced_paths.lock();
        let new_path = endpoint.map(|url| url.path().to_owned()).filter(|path| !announced.contains(path));
        announced.extend(new_path);
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.relay.eye.see(Sighting::End(self.flow));
    }
}
