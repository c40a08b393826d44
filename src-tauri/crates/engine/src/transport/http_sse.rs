//! The HTTP+SSE transport of 2024-11-05: all replies come on one GET stream, whose first event names where to POST.

use std::sync::Arc;
use std::time::Duration;

use merak_wire::sse::Event;
use merak_wire::{Channel, Side};
use reqwest::Method;
use tokio::sync::watch;
use tokio::task::{JoinHandle, JoinSet};
use tokio_util::task::AbortOnDropHandle;
use url::Url;

use super::authorized::Errand;
use super::event_stream::{Resumption, pump};
use super::http::Client;
use super::{Expects, Outgoing, Port};
use crate::profile::Profile;
use crate::session::Router;
use crate::{Failure, FailureCode, Result};

const GOODBYE_PATIENCE: Duration = Duration::from_millis(500);

struct Link {
    client: Client,
    router: Arc<Router>,
    endpoint: watch::Sender<Option<Url>>,
}

pub fn start(profile: &Profile, mut port: Port) -> Result<JoinHandle<()>> {
    let client = Client::new(profile, port.router.journal.clone())?;
    let link = Arc::new(Link { client, router: port.router.clone(), endpoint: watch::Sender::default() });
    Ok(tokio::spawn(async move {
        let _stream = AbortOnDropHandle::new(tokio::spawn(link.clone().listen()));
        let mut posts = JoinSet::new();
        while let Some(Outgoing { text, expects }) = port.next().await {
            while posts.try_join_next().is_some() {}
            let link = link.clone();
            posts.spawn(async move {
                let outcome = link.post(text, &expects).await;
                expects.conclude(&link.router, outcome);
            });
        }
        if link.endpoint.borrow().is_some() {
            let _ = tokio::time::timeout(GOODBYE_PATIENCE, posts.join_all()).await;
        }
    }))
}

impl Link {
    async fn listen(self: Arc<Self>) {
        let ended = || Failure::new(FailureCode::Closed, "The server closed its event stream").side(Side::Server);
        self.router.end(self.read_stream().await.err().unwrap_or_else(ended), None);
    }

    async fn read_stream(&self) -> Result<()> {
        let _shown = self.router.show_stream("GET stream (HTTP+SSE)");
        let request = self.client.request(Method::GET, "text/event-stream", None);
        let mut response = self.client.send_authorized(&self.router, request, Errand::Opening).await?;
        if !response.is_event_stream() {
            let (body, _) = response.body().await?;
            let refusal = response.refusal(&body);
            return Err(Failure { message: format!("{}, not with an event stream", refusal.message), ..refusal });
        }
        let base = response.url().clone();
        let on_other = |event: Event| match base.join(event.data.trim()) {
            _ if event.name != "endpoint" => {}
            Ok(endpoint) if endpoint.origin() == base.origin() => drop(self.endpoint.send_replace(Some(endpoint))),
            _ => {
                let message = format!("The endpoint event names {:?}, which is not on the stream's origin", event.data);
                let fix = "Name a path on the same origin. Clients send nothing to another.";
                self.router.end(Failure::new(FailureCode::Protocol, message).fix(fix), None);
            }
        };
        pump(response, &self.router, None, &mut Resumption::default(), on_other).await
    }

    async fn post(&self, text: String, expects: &Expects) -> Result<()> {
        let mut request = self.client.request(Method::POST, "*/*", Some(text));
        if let Ok(endpoint) = self.endpoint.subscribe().wait_for(Option::is_some).await {
            request.url = endpoint.clone().unwrap_or(request.url);
        }
        let mut response = self.client.send_authorized(&self.router, request, Errand::of(expects.exchange())).await?;
        let (body, seq) = response.body().await?;
        if !response.status().is_success() {
            return Err(response.refusal(&body));
        }
        if body.starts_with(b"{\"jsonrpc\"") {
            self.router.receive(&body, Channel::Body, seq, expects.exchange());
        }
        Ok(())
    }
}
