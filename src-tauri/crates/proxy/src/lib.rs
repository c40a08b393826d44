//! A loopback proxy for the OpenAI and Anthropic APIs. It compresses the tool results in a request, and passes every
//! other byte on as it came.

mod calls;
mod conversation;
mod encoding;
mod rewrite;
mod volatile;

use std::collections::HashSet;
use std::sync::Arc;

use bytes::Bytes;
use http::header::CONTENT_ENCODING;
use http::{HeaderMap, HeaderValue, Method};
use merak_base::Result;
use merak_base::loopback::{self, Listener, Refusal, Request, Response, StatusCode};
use merak_client::upstream::Upstream;
use merak_compress::Store;
use merak_wire::limits::MESSAGE_BYTES;
use merak_wire::secrets::is_secret_name;
use parking_lot::Mutex;
use serde_json::json;

use self::conversation::Api;
pub use self::rewrite::Savings;
use self::rewrite::{Rewritten, rewrite};

/// What the proxy tells its user. Neither kind holds a header or any of the conversation.
pub enum Event<'a> {
    Compressed {
        path: &'a str,
        savings: Savings,
    },
    /// Each is told once.
    Warning(&'a str),
}

pub struct Proxy {
    listener: Listener,
    relay: Arc<Relay>,
}

struct Relay {
    upstream: Upstream,
    store: Store,
    port: u16,
    report: Box<dyn Fn(Event<'_>) + Send + Sync>,
    warned: Mutex<HashSet<String>>,
}

impl Proxy {
    /// Port 0 takes a free one.
    pub async fn bind(
        upstream: &str,
        port: u16,
        store: Store,
        report: impl Fn(Event<'_>) + Send + Sync + 'static,
    ) -> Result<Self> {
        let (upstream, listener) = (Upstream::new(upstream)?, Listener::bind(port).await?);
        let relay =
            Relay { upstream, store, port: listener.port(), report: Box::new(report), warned: Mutex::default() };
        Ok(Self { listener, relay: Arc::new(relay) })
    }

    /// What to give a client in place of the upstream's URL.
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}{}", self.relay.port, self.relay.upstream.base_path())
    }

    /// Runs until it is dropped.
    pub async fn serve(self) {
        let relay = self.relay;
        self.listener.serve(move |request| relay.clone().answer(request)).await;
    }
}

impl Relay {
    async fn answer(self: Arc<Self>, request: Request) -> Response {
        self.pass_on(request).await.unwrap_or_else(|(status, why)| {
            self.warn(&why);
            // The SDKs of both APIs find the message in this shape.
            let error = json!({ "type": "error", "error": { "type": "proxy_error", "message": format!("merak proxy: {why}") } });
            loopback::whole_response(status, "application/json", error.to_string())
        })
    }

    async fn pass_on(self: &Arc<Self>, request: Request) -> std::result::Result<Response, Refusal> {
        if !loopback::names_port(&request, self.port) {
            return Err((StatusCode::FORBIDDEN, "the Host header does not name this proxy".into()));
        }
        if loopback::is_from_foreign_page(&request) {
            return Err((StatusCode::FORBIDDEN, "pages of other origins may not use this proxy".into()));
        }
        let (mut head, body) = request.into_parts();
        let body = loopback::read_body(body, MESSAGE_BYTES).await?;
        let Some(api) = Api::at(head.uri.path()).filter(|_| head.method == Method::POST) else {
            return self.upstream.forward(head, body).await;
        };
        let Rewritten { body: rewritten, savings, warnings } = self.compress(api, body.clone(), &head.headers).await;
        if rewritten.is_some() {
            head.headers.remove(CONTENT_ENCODING);
        }
        warnings.iter().for_each(|warning| self.warn(warning));
        if savings.results > 0 {
            (self.report)(Event::Compressed { path: head.uri.path(), savings });
        }
        let mut response = self.upstream.forward(head, rewritten.unwrap_or(body)).await?;
        let headers = response.headers_mut();
        headers.insert("x-merak-tokens-before", savings.before.into());
        headers.insert("x-merak-tokens-after", savings.after.into());
        headers.insert("x-merak-tokens-saved", (savings.before - savings.after).into());
        for warning in warnings.iter().filter_map(|warning| HeaderValue::from_str(warning).ok()) {
            headers.append("x-merak-warning", warning);
        }
        Ok(response)
    }

    /// Whatever goes wrong here, the request still goes out, as it came.
    async fn compress(self: &Arc<Self>, api: Api, body: Bytes, headers: &HeaderMap) -> Rewritten {
        let (relay, keys) = (self.clone(), keys(headers));
        let encoding = headers.get(CONTENT_ENCODING).and_then(|name| name.to_str().ok()).unwrap_or_default().to_owned();
        let work = tokio::task::spawn_blocking(move || rewrite(api, &body, &encoding, &relay.store, &keys));
        work.await.unwrap_or_else(|_| Rewritten::untouched("A request went out uncompressed, by a fault in Merak."))
    }

    fn warn(&self, warning: &str) {
        const REMEMBERED: usize = 1000;
        let mut warned = self.warned.lock();
        if warned.len() < REMEMBERED && warned.insert(warning.into()) {
            (self.report)(Event::Warning(warning));
        }
    }
}

/// The credentials in a request's headers, without a scheme such as "Bearer".
fn keys(headers: &HeaderMap) -> Vec<String> {
    const SHORTEST_KEY: usize = 8;
    let secrets = headers.iter().filter(|(name, _)| is_secret_name(name.as_str()));
    let keys = secrets.filter_map(|(_, value)| value.to_str().ok()?.split(' ').next_back());
    keys.filter(|key| key.len() >= SHORTEST_KEY).map(Into::into).collect()
}
