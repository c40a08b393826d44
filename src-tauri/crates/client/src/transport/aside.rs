//! HTTP requests beside a session, which test how the server treats their headers. The session does not hear of them.

use std::sync::Arc;

use merak_base::Result;
use merak_profiles::header_map;
use reqwest::Method;

use super::HttpTransport;
use super::streamable::{JSON_OR_EVENTS, describe};
use crate::http::Request;

/// Keeps the address, session id and credentials that the session had when this was made.
pub struct HttpAside {
    transport: Arc<HttpTransport>,
    template: Request,
    is_modern: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct HttpAnswer {
    pub status: u16,
    /// The record of the request's head.
    pub seq: u64,
}

impl HttpAside {
    pub(crate) fn new(transport: Arc<HttpTransport>) -> Self {
        let mut template =
            Request { bearer: transport.token(), ..transport.request(Method::POST, JSON_OR_EVENTS, None) };
        template.url = transport.endpoint.borrow().clone().unwrap_or(template.url);
        Self { is_modern: transport.state.is_modern(), transport, template }
    }

    pub fn has_session(&self) -> bool {
        self.template.private.is_some()
    }

    /// Posts a message with the headers in `set`, and without those in `remove`.
    pub async fn post(&self, text: &str, set: &[(&str, &str)], remove: &[&str]) -> Result<HttpAnswer> {
        let mut request = self.template.clone().with_body(text.into());
        let as_headers = |pairs: Vec<(String, String)>| header_map(pairs.iter().map(|(name, value)| (name, value)));
        if self.is_modern {
            request.headers.extend(as_headers(describe(text).1)?);
        }
        for name in remove.iter().chain(set.iter().map(|(name, _)| name)) {
            request.remove_header(name);
        }
        request.headers.extend(as_headers(set.iter().map(|&(name, value)| (name.into(), value.into())).collect())?);
        self.send(request).await
    }

    pub async fn delete(&self) -> Result<HttpAnswer> {
        self.send(Request { method: Method::DELETE, ..self.template.clone() }).await
    }

    async fn send(&self, request: Request) -> Result<HttpAnswer> {
        let mut response = self.transport.client.send(request, drop).await?;
        if !response.is_event_stream() {
            response.body().await?;
        }
        Ok(HttpAnswer { status: response.status.as_u16(), seq: response.seq })
    }
}
