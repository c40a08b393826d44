//! Reading and recording a response, and telling what an error status means.

use std::io;
use std::net::IpAddr;
use std::pin::Pin;
use std::sync::Arc;

use async_compression::tokio::bufread::{BrotliDecoder, GzipDecoder, ZlibDecoder};
use bytes::Bytes;
use futures_util::{Stream, StreamExt, TryStreamExt};
use merak_analysis::findings::rules;
use merak_base::{Failure, FailureCode, Result};
use merak_wire::limits::MESSAGE_BYTES;
use merak_wire::{Channel, Direction, Side};
use parking_lot::Mutex;
use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use tokio_util::io::{ReaderStream, StreamReader};
use url::{Position, Url};

use super::root_cause;
use crate::faults;
use crate::journal::Journal;

type Chunks = Pin<Box<dyn Stream<Item = io::Result<Bytes>> + Send>>;

pub struct Response {
    pub status: StatusCode,
    pub url: Url,
    /// The record of the request's head, under which all of the exchange is filed.
    pub seq: u64,
    /// Where it came from, unless that was a proxy.
    pub peer: Option<IpAddr>,
    headers: HeaderMap,
    chunks: Chunks,
    /// The bytes of a compressed body as they came. They cannot be masked, so they are dropped if it holds a secret.
    encoded: Arc<Mutex<Option<Vec<u8>>>>,
    journal: Arc<Journal>,
}

impl Response {
    pub(super) fn new(inner: reqwest::Response, journal: Arc<Journal>, seq: u64, peer: Option<IpAddr>) -> Self {
        let (status, url, headers) = (inner.status(), inner.url().clone(), inner.headers().clone());
        let encoded: Arc<Mutex<Option<Vec<u8>>>> = Arc::default();
        let copy = encoded.clone();
        let keep = move |chunk: &Bytes| {
            copy.lock().iter_mut().filter(|kept| kept.len() < MESSAGE_BYTES).for_each(|kept| kept.extend(chunk));
        };
        let mut chunks: Chunks = Box::pin(inner.bytes_stream().map_err(io::Error::other).inspect_ok(keep));
        for coding in joined(&headers, "content-encoding").unwrap_or_default().to_lowercase().rsplit(',') {
            chunks = match coding.trim() {
                "gzip" | "x-gzip" => {
                    let mut decoder = GzipDecoder::new(StreamReader::new(chunks));
                    decoder.multiple_members(true);
                    Box::pin(ReaderStream::new(decoder))
                }
                "deflate" => Box::pin(ReaderStream::new(ZlibDecoder::new(StreamReader::new(chunks)))),
                "br" => Box::pin(ReaderStream::new(BrotliDecoder::new(StreamReader::new(chunks)))),
                _ => continue,
            };
            *encoded.lock() = Some(Vec::new());
        }
        Self { status, url, seq, peer, headers, chunks, encoded, journal }
    }

    /// Every header of that name, as one.
    pub fn header(&self, name: &str) -> Option<String> {
        joined(&self.headers, name)
    }

    /// The content type without its parameters, in lower case.
    pub fn media_type(&self) -> String {
        self.header("content-type")
            .unwrap_or_default()
            .split([';', ','])
            .next()
            .unwrap_or_default()
            .trim()
            .to_lowercase()
    }

    pub fn is_event_stream(&self) -> bool {
        self.status.is_success() && self.media_type() == "text/event-stream"
    }

    /// The next piece of the body, decoded.
    pub async fn chunk(&mut self) -> Result<Option<Bytes>> {
        let error = match self.chunks.next().await.transpose() {
            Ok(chunk) => return Ok(chunk),
            Err(error) => error,
        };
        match error.downcast::<reqwest::Error>() {
            Ok(error) => {
                let message = format!("The response broke off: {}", root_cause(&error.without_url()));
                Err(Failure::new(FailureCode::Closed, message).side(Side::Network))
            }
            Err(_) if self.encoded.lock().as_ref().is_some_and(Vec::is_empty) => Ok(None),
            Err(error) => {
                let failure = faults::content_encoding(&self.header("content-encoding").unwrap_or_default(), &error);
                self.journal.report(Some(self.seq), faults::of_failure(&rules::CONTENT_ENCODING, &failure));
                Err(failure)
            }
        }
    }

    /// Reads and records the whole body, and returns it with its record. What came of a broken one is recorded too.
    pub async fn body(&mut self) -> Result<(Vec<u8>, u64)> {
        let (body, ending) = self.unrecorded_body(MESSAGE_BYTES).await;
        let seq = self.record(Channel::Body, &body);
        self.record_encoded();
        ending.map(|()| (body, seq))
    }

    /// For a body that brings new secrets, which have to be known before [`Self::record`].
    pub async fn unrecorded_body(&mut self, limit: usize) -> (Vec<u8>, Result<()>) {
        let mut body = Vec::new();
        let ending = loop {
            match self.chunk().await {
                Ok(Some(chunk)) if body.len() + chunk.len() <= limit => body.extend_from_slice(&chunk),
                Ok(Some(_)) => {
                    body.truncate(64 << 10);
                    *self.encoded.lock() = None;
                    break Err(faults::too_large(limit));
                }
                ended => break ended.map(drop),
            }
        };
        (body, ending)
    }

    /// Records the decoded body, or one event of it.
    pub fn record(&self, channel: Channel, decoded: &[u8]) -> u64 {
        let text = || String::from_utf8_lossy(decoded);
        self.encoded.lock().take_if(|_| self.journal.mask(&text()) != text());
        if decoded.is_empty() { self.seq } else { self.journal.record(channel, Direction::In, Some(self.seq), decoded) }
    }

    /// Records a compressed body as it came, once all that it decodes to is recorded.
    pub fn record_encoded(&self) {
        if let Some(encoded) = self.encoded.lock().take().filter(|bytes| (1..MESSAGE_BYTES).contains(&bytes.len())) {
            self.journal.record(Channel::Encoded, Direction::In, Some(self.seq), encoded);
        }
    }

    /// Tells what an error status means here, with the start of its body.
    pub fn refusal(&self, body: &[u8]) -> Failure {
        let (status, other_path) = (self.status, self.journal.mask(&path_advice(&self.url)));
        let (code, side, fix) = match status.as_u16() {
            401 => (FailureCode::AuthRequired, Side::Setup, "It wants credentials: sign in, or set its header."),
            403 => {
                (FailureCode::AuthRequired, Side::Setup, "The credentials do not allow this, or the origin is refused.")
            }
            404 | 405 | 501 => (FailureCode::Http, Side::Setup, other_path.as_str()),
            407 => (FailureCode::Http, Side::Setup, "The proxy wants credentials. Put them in its URL."),
            429 => (FailureCode::Http, Side::Client, "It limits the rate of requests. Try again later."),
            502 | 504 => {
                (FailureCode::Http, Side::Server, "A proxy or gateway got no answer from the server. Check both.")
            }
            500.. => (FailureCode::Http, Side::Server, "The body and the server's own log should say why."),
            _ => (FailureCode::Http, Side::Client, "The body should say what it objects to."),
        };
        let challenge =
            self.header("www-authenticate").map(|it| format!("www-authenticate: {}", self.journal.mask(&it)));
        let body = Some(self.journal.excerpt(body, 2000)).filter(|body| !body.is_empty());
        let failure = Failure::new(code, format!("The server answered HTTP {status}")).side(side).fix(fix);
        Failure { http_status: Some(status.as_u16()), ..failure.detail(challenge).detail(body) }
    }
}

fn joined(headers: &HeaderMap, name: &str) -> Option<String> {
    let values: Vec<_> = headers.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes())).collect();
    (!values.is_empty()).then(|| values.join(", "))
}

/// The addresses to try in place of one that is no MCP endpoint.
pub fn path_advice(url: &Url) -> String {
    let path = url[Position::BeforePath..Position::AfterPath].trim_end_matches('/');
    let parent = path.strip_suffix("/mcp").or(path.strip_suffix("/sse")).unwrap_or(path);
    let others = [format!("{parent}/mcp"), format!("{parent}/sse"), "/mcp".into(), format!("{parent}/mcp/")];
    let others = indexmap::IndexSet::from(others).into_iter().filter(|other| other != url.path()).take(3);
    let others: Vec<_> = others.map(|other| url.origin().ascii_serialization() + &other).collect();
    format!("Check the URL's path. Try {}", others.join(" or "))
}
