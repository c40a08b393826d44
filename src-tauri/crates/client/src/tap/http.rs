//! The tap as a loopback address that relays to one URL, and to nothing else.

use std::sync::Arc;

use bytes::Bytes;
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use http_body_util::{BodyExt, StreamBody};
use hyper::Method;
use hyper::body::{Frame, Incoming};
use hyper::header::{self, HeaderMap, HeaderValue};
use merak_base::loopback::{self, Listener, Refusal, Request, Response, StatusCode};
use merak_base::{Result, parse_url};
use merak_profiles::{Profile, header_map};
use merak_wire::framing::{Piece, Splitter};
use merak_wire::limits::MESSAGE_BYTES;
use merak_wire::secrets::is_secret_name;
use merak_wire::{Channel, Direction, head, sse};
use parking_lot::Mutex;
use url::{Position, Url};

use super::clients::Clients;
use super::recorder::{Flow, Origin, TapRecorder};
use crate::http::{http_client, unreachable};
use crate::upstream::relayed;

pub struct HttpTap {
    listener: Listener,
    relay: Arc<Relay>,
}

struct Relay {
    client: reqwest::Client,
    upstream: Url,
    profile_headers: HeaderMap,
    port: u16,
    recorder: TapRecorder,
    clients: Mutex<Clients>,
}

impl HttpTap {
    /// Port 0 takes a free one.
    pub async fn bind(profile: &Profile, port: u16, recorder: &TapRecorder) -> Result<Self> {
        let listener = Listener::bind(port).await?;
        let relay = Relay {
            client: http_client(profile)?,
            upstream: parse_url(profile.url.as_deref().unwrap_or_default())?,
            profile_headers: header_map(&profile.headers)?,
            port: listener.port(),
            recorder: recorder.clone(),
            clients: Mutex::default(),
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
        if self.clients.lock().is_announced(path) {
            url.set_path(path);
        } else if path != url.path() && path != "/" {
            return Err((StatusCode::NOT_FOUND, format!("only {} is relayed", url.path())));
        }
        url.set_query(request.uri().query().or(self.upstream.query()));
        Ok(url)
    }

    async fn pass_on(self: Arc<Self>, request: Request) -> std::result::Result<Response, Refusal> {
        let asked = format!("{} {}", request.method(), request.uri().path());
        let refused = |(status, why): Refusal| {
            self.recorder.note_failure(Origin::default(), format!("The tap refused {asked}: {why}"));
            (status, why)
        };
        let url = self.destination(&request).map_err(refused)?;
        let (parts, body) = request.into_parts();
        let own_host =
            parts.headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default().to_owned();
        let (start, rest) = read_start(body).await.map_err(refused)?;
        let mut headers = relayed(parts.headers);
        // A compressed body could not be shown.
        headers.remove(header::ACCEPT_ENCODING);
        headers.extend(self.profile_headers.clone());

        let client = self.clients.lock().of_request(&url, &headers, &start);
        let start_line = format!("{} {url}", parts.method);
        let parent = self.record_head(Origin { client, parent: None }, Direction::Out, &start_line, &headers);
        let origin = Origin { client, parent };
        self.recorder.flow(origin, Channel::Body, Direction::Out).push(&start);
        self.recorder.disk_caught_up().await;

        // A host with no session cancels a call by hanging up.
        let is_awaited = parts.method == Method::POST && client.is_none();
        let mut awaited = AwaitedReply { relay: self.clone(), origin, is_awaited };
        let outgoing = self.client.request(parts.method, url).headers(headers);
        let outgoing = match rest {
            None if start.is_empty() => outgoing,
            None => outgoing.body(start),
            Some(rest) => {
                outgoing.body(reqwest::Body::wrap_stream(stream::iter([Ok(start)]).chain(rest.into_data_stream())))
            }
        };
        let upstream = outgoing.send().await.map_err(|error| {
            awaited.is_awaited = false;
            let why = unreachable(&self.upstream[Position::BeforeHost..Position::AfterPort], error).message;
            self.recorder.note_failure(origin, why.clone());
            (StatusCode::BAD_GATEWAY, why)
        })?;
        let (status, mut headers) = (upstream.status(), upstream.headers().clone());
        self.clients.lock().take_response(client, &headers);
        self.record_head(origin, Direction::In, &format!("{:?} {status}", upstream.version()), &headers);
        let next = headers.get(header::LOCATION).and_then(|next| upstream.url().join(next.to_str().ok()?).ok());
        if let Some(next) = next.filter(|_| status.is_redirection())
            && let Some(own) = self.own_address_of(&next, &own_host, origin)
        {
            headers.insert(header::LOCATION, own);
        }

        let is_stream =
            headers.get(header::CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"));
        awaited.is_awaited &= is_stream;
        let body = ResponseBody {
            awaited,
            flow: self.recorder.flow(origin, if is_stream { Channel::Sse } else { Channel::Body }, Direction::In),
            opening: is_stream.then(|| Splitter::events(64 << 10)),
            bytes_left: upstream.content_length(),
            relay: self,
        };
        let frames = body.pass_on(upstream.bytes_stream()).map_ok(Frame::data).map_err(std::io::Error::other);
        let mut response = Response::new(BodyExt::boxed_unsync(StreamBody::new(frames)));
        (*response.status_mut(), *response.headers_mut()) = (status, relayed(headers));
        Ok(response)
    }

    /// Where the host must go to follow a redirect through the tap. One to another origin leads past it.
    fn own_address_of(&self, next: &Url, own_host: &str, origin: Origin) -> Option<HeaderValue> {
        if next.origin() != self.upstream.origin() {
            let why = format!("The server redirects to {next}, where the tap cannot record. Tap that URL instead");
            self.recorder.note_failure(origin, why);
            return None;
        }
        self.clients.lock().take_path(next.path());
        format!("http://{own_host}{}", &next[Position::BeforePath..]).parse().ok()
    }

    fn record_head(&self, origin: Origin, direction: Direction, start_line: &str, headers: &HeaderMap) -> Option<u64> {
        let lines = || headers.iter().map(|(name, value)| (name.as_str(), value.as_bytes()));
        let secrets = lines().filter(|(name, _)| is_secret_name(name));
        self.recorder.learn_secrets(secrets.map(|(name, value)| (name.into(), String::from_utf8_lossy(value).into())));
        self.recorder.record(origin, Channel::Http, direction, head::write(start_line, lines()))
    }
}

/// A whole body or, of one past the limit on a record, its start and the rest to stream after it.
async fn read_start(mut body: Incoming) -> std::result::Result<(Bytes, Option<Incoming>), Refusal> {
    let mut start = Vec::new();
    while start.len() <= MESSAGE_BYTES {
        let Some(frame) = body.frame().await else { return Ok((start.into(), None)) };
        let frame = frame.map_err(|error| (StatusCode::BAD_REQUEST, format!("its body broke off: {error}")))?;
        start.extend_from_slice(&frame.into_data().unwrap_or_default());
    }
    Ok((start.into(), Some(body)))
}

/// Notes it if the host leaves before the server has finished.
struct AwaitedReply {
    relay: Arc<Relay>,
    origin: Origin,
    is_awaited: bool,
}

impl Drop for AwaitedReply {
    fn drop(&mut self) {
        if self.is_awaited {
            self.relay.recorder.note_hang_up(self.origin);
        }
    }
}

/// Records a response's bytes as they go by, and its end however that comes.
struct ResponseBody {
    relay: Arc<Relay>,
    awaited: AwaitedReply,
    flow: Flow,
    /// Reads an event stream up to its first event, which may name an endpoint.
    opening: Option<Splitter>,
    /// Where the length is known, the client takes the last byte for the end.
    bytes_left: Option<u64>,
}

impl ResponseBody {
    fn pass_on<Chunks>(self, chunks: Chunks) -> impl Stream<Item = Chunks::Item>
    where
        Chunks: Stream<Item = reqwest::Result<Bytes>>,
    {
        stream::unfold((self, Box::pin(chunks)), |(mut body, mut chunks)| async move {
            let next = chunks.next().await;
            match &next {
                Some(Ok(chunk)) => body.record(chunk),
                _ => body.end(),
            }
            body.relay.recorder.disk_caught_up().await;
            Some((next?, (body, chunks)))
        })
    }

    fn record(&mut self, chunk: &[u8]) {
        if let Some(endpoint) = self.announced_endpoint(chunk) {
            self.flow.origin.client = Some(self.relay.clients.lock().take_endpoint(&endpoint));
        }
        self.flow.push(chunk);
        self.bytes_left = self.bytes_left.map(|left| left.saturating_sub(chunk.len() as u64));
        if self.bytes_left == Some(0) {
            self.end();
        }
    }

    fn end(&mut self) {
        self.awaited.is_awaited = false;
        self.flow.end();
    }

    fn announced_endpoint(&mut self, chunk: &[u8]) -> Option<Url> {
        let blocks = self.opening.as_mut()?.push(chunk);
        let mut events = blocks.iter().map(|(Piece::Whole(block) | Piece::Oversized(block))| sse::Event::parse(block));
        let first = events.find(|event| !event.name.is_empty())?;
        self.opening = None;
        let upstream = &self.relay.upstream;
        upstream
            .join(first.data.trim())
            .ok()
            .filter(|url| first.name == "endpoint" && url.origin() == upstream.origin())
    }
}
