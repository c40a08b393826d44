//! Listening on loopback, which every small HTTP server of Merak's does in the same careful way.

use std::convert::Infallible;
use std::net::Ipv4Addr;

use bytes::Bytes;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, Limited};
pub use hyper::StatusCode;
use hyper::body::Incoming;
use hyper::header::{self, HeaderValue};
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;
use url::Url;

use crate::{Failure, Result};

pub type Request = hyper::Request<Incoming>;
pub type Response = hyper::Response<UnsyncBoxBody<Bytes, std::io::Error>>;
/// Why a request is not served.
pub type Refusal = (StatusCode, String);

pub struct Listener {
    socket: TcpListener,
    port: u16,
}

impl Listener {
    /// Port 0 takes a free one.
    pub async fn bind(port: u16) -> Result<Self> {
        let busy = |error| Failure::usage(format!("Port {port} cannot be used: {error}")).fix("Choose another port.");
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(busy)?;
        Ok(Self { port: socket.local_addr().map_err(busy)?.port(), socket })
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// Runs until it is dropped, which closes its connections too.
    pub async fn serve<Answer>(&self, answer: impl Fn(Request) -> Answer + Clone + Send + 'static)
    where
        Answer: Future<Output = Response> + Send + 'static,
    {
        let mut connections = tokio::task::JoinSet::new();
        loop {
            let Ok((stream, _)) = self.socket.accept().await else {
                // Out of file handles, most likely. Trying again at once would only spin.
                tokio::time::sleep(std::time::Duration::from_millis(100)).await;
                continue;
            };
            let _ = stream.set_nodelay(true);
            let answer = answer.clone();
            let service = hyper::service::service_fn(move |request| {
                futures_util::FutureExt::map(answer(request), Ok::<_, Infallible>)
            });
            while connections.try_join_next().is_some() {}
            let mut http = hyper::server::conn::http1::Builder::new();
            connections.spawn(http.auto_date_header(false).serve_connection(TokioIo::new(stream), service));
        }
    }
}

/// Whether the `Host` is this machine at `port`. A page that has rebound its own name to loopback fails this.
pub fn names_port(request: &Request, port: u16) -> bool {
    let host = request.headers().get(header::HOST).and_then(|host| host.to_str().ok());
    host.and_then(|host| on_loopback(&format!("http://{host}"))?.port_or_known_default()) == Some(port)
}

/// Whether a page that is not served from this machine made the request.
pub fn is_from_foreign_page(request: &Request) -> bool {
    request.headers().get(header::ORIGIN).is_some_and(|origin| origin.to_str().ok().and_then(on_loopback).is_none())
}

fn on_loopback(url: &str) -> Option<Url> {
    Url::parse(url).ok().filter(|url| matches!(url.host_str(), Some("127.0.0.1" | "localhost" | "[::1]")))
}

pub async fn read_body(body: Incoming, limit: usize) -> std::result::Result<Bytes, Refusal> {
    let read = Limited::new(body, limit).collect().await;
    read.map(|body| body.to_bytes())
        .map_err(|error| (StatusCode::PAYLOAD_TOO_LARGE, format!("The body is broken or past {limit} bytes: {error}")))
}

pub fn whole_response(status: StatusCode, content_type: &'static str, body: impl Into<Bytes>) -> Response {
    let mut response = Response::new(Full::new(body.into()).map_err(|never| match never {}).boxed_unsync());
    *response.status_mut() = status;
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}
