//! One HTTP server to which a loopback listener passes requests on, streaming the replies back.

use bytes::Bytes;
use futures_util::TryStreamExt;
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Frame;
use hyper::header::{self, HeaderMap};
use hyper::http::request::Parts;
use merak_base::{Result, parse_url};
use merak_profiles::Profile;
use url::{Position, Url};

use crate::http::{http_client, root_cause};
use merak_base::loopback::{Refusal, Response, StatusCode};

/// Headers about one hop, which no relay passes on.
const HOP_HEADERS: [&str; 9] = [
    "connection",
    "expect",
    "host",
    "keep-alive",
    "proxy-authorization",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

pub struct Upstream {
    client: reqwest::Client,
    url: Url,
}

impl Upstream {
    pub fn new(url: &str) -> Result<Self> {
        Ok(Self { url: parse_url(url)?, client: http_client(&Profile::default())? })
    }

    /// Without a closing slash.
    pub fn base_path(&self) -> &str {
        self.url.path().trim_end_matches('/')
    }

    /// A request's path goes under the base path, unless it is there already. Its host is never the request's to choose.
    fn destination(&self, request: &Parts) -> Url {
        let (base, path, mut url) = (self.base_path(), request.uri.path(), self.url.clone());
        let below = path.strip_prefix(base).filter(|rest| rest.is_empty() || rest.starts_with('/'));
        url.set_path(&format!("{base}{}", below.unwrap_or(path)));
        let queries: Vec<_> = self.url.query().into_iter().chain(request.uri.query()).collect();
        url.set_query(Some(queries.join("&").as_str()).filter(|query| !query.is_empty()));
        url
    }

    pub async fn forward(&self, request: Parts, body: Bytes) -> std::result::Result<Response, Refusal> {
        let url = self.destination(&request);
        let mut headers = relayed(request.headers);
        if !body.is_empty() {
            headers.insert(header::CONTENT_LENGTH, body.len().into());
        }
        let outgoing = self.client.request(request.method, url).headers(headers);
        let reply = (if body.is_empty() { outgoing } else { outgoing.body(body) }).send().await.map_err(|error| {
            let server = &self.url[Position::BeforeHost..Position::AfterPort];
            (StatusCode::BAD_GATEWAY, format!("{server} cannot be reached: {}", root_cause(&error.without_url())))
        })?;
        let (status, headers) = (reply.status(), relayed(reply.headers().clone()));
        let mut response = Response::new(BodyExt::boxed_unsync(StreamBody::new(
            reply.bytes_stream().map_ok(Frame::data).map_err(std::io::Error::other),
        )));
        (*response.status_mut(), *response.headers_mut()) = (status, headers);
        Ok(response)
    }
}

pub(crate) fn relayed(mut headers: HeaderMap) -> HeaderMap {
    for name in HOP_HEADERS {
        headers.remove(name);
    }
    headers
}
