//! Hearing of changes: by `resources/subscribe` in the legacy era, on `subscriptions/listen` in the modern one.

use std::sync::Arc;

use merak_wire::Json;
use merak_wire::frame::Id;
use merak_wire::json::{JsonBuf, Object};
use serde::Serialize;
use serde_json::{Value, json};
use ts_rs::TS;

use super::{Control, Exchange, Router, Session, seconds};
use crate::{Failure, FailureCode, Result};

#[derive(Debug, Clone, Serialize, TS)]
pub struct Subscription {
    pub uri: String,
    /// How often the server has said that it changed.
    pub updates: u32,
    /// When it last did, in milliseconds since the epoch.
    pub updated: Option<f64>,
    /// Holds its stream, in the modern era.
    #[serde(skip)]
    control: Arc<Control>,
}

impl Router {
    fn subscription_of(&self, params: Json<'_>) -> Option<Arc<Control>> {
        let id = Id::of(params.at(&["_meta", "io.modelcontextprotocol/subscriptionId"])?);
        Some(self.pending_under(&id)?.1.control.clone())
    }

    pub(super) fn receive_acknowledgement(&self, params: Json<'_>, asked: Option<&Arc<Exchange>>) {
        if let Some(control) = self.subscription_of(params).or(asked.map(|asked| asked.control.clone())) {
            control.acknowledged.send_replace(Some(params.get("notifications").unwrap_or(Json::EMPTY_OBJECT).to_buf()));
        }
    }

    /// An update may name a resource beneath the one that was subscribed to.
    pub(super) fn receive_update(&self, params: Json<'_>) {
        let Some(uri) = params.get("uri").and_then(Json::string) else { return };
        let stream = self.subscription_of(params);
        self.change(|state| {
            let candidates = state.subscriptions.iter_mut().filter(|known| match &stream {
                Some(stream) => Arc::ptr_eq(stream, &known.control),
                None => uri.starts_with(&known.uri),
            });
            candidates.max_by_key(|known| known.uri.len()).into_iter().for_each(|known| {
                (known.updates, known.updated) = (known.updates + 1, Some(merak_capture::now() as f64 / 1000.0));
            });
        });
    }

    pub fn subscriptions(&self) -> Vec<Subscription> {
        self.state.lock().subscriptions.clone()
    }

    fn forget_subscription(&self, control: &Arc<Control>) {
        self.change(|state| state.subscriptions.retain(|known| !Arc::ptr_eq(&known.control, control)));
    }
}

impl Session {
    fn listen(&self, wanted: Value, control: Arc<Control>) -> Exchange {
        self.compose("subscriptions/listen", Object::new().with("notifications", JsonBuf::from(wanted).json()), control)
    }

    /// A modern server announces changed lists only on a subscription. Returns when that ends.
    pub async fn listen_for_list_changes(&self) {
        let lists = ["tools", "resources", "prompts"].into_iter().filter(|list| self.declares(&[list, "listChanged"]));
        let wanted: serde_json::Map<_, _> = lists.map(|list| (format!("{list}ListChanged"), true.into())).collect();
        if self.is_modern() && !wanted.is_empty() {
            let _ = self.request(self.listen(wanted.into(), Arc::default())).await;
        }
    }

    /// Returns once the server has agreed.
    pub async fn subscribe(self: &Arc<Self>, uri: &str) -> Result<()> {
        let control = Arc::new(Control::default());
        // Listed before it is asked for, since an update may overtake the reply.
        let is_new = self.router.change(|state| {
            let is_new = state.subscriptions.iter().all(|known| known.uri != uri);
            state.subscriptions.extend(is_new.then(|| Subscription {
                uri: uri.into(),
                updates: 0,
                updated: None,
                control: control.clone(),
            }));
            is_new
        });
        let agreed = match (is_new, self.is_modern()) {
            (false, _) => Ok(()),
            (true, true) => self.open_subscription(uri, &control).await,
            (true, false) => self.about_resource("resources/subscribe", uri).await,
        };
        agreed.inspect_err(|_| {
            control.cancel();
            self.router.forget_subscription(&control);
        })
    }

    async fn about_resource(&self, method: &str, uri: &str) -> Result<()> {
        self.ask(method, Object::new().with_string("uri", uri)).await?.result().map(drop)
    }

    async fn open_subscription(self: &Arc<Self>, uri: &str, control: &Arc<Control>) -> Result<()> {
        let mut exchange = self.listen(json!({ "resourceSubscriptions": [uri] }), control.clone());
        exchange.label = format!("{} {uri}", exchange.method);
        let (session, own, mut acknowledged) = (self.clone(), control.clone(), control.acknowledged.subscribe());
        let stream = tokio::spawn(async move {
            let outcome = session.request(exchange).await;
            session.router.forget_subscription(&own);
            outcome?.result().map(drop)
        });
        let limit = self.profile.idle_timeout();
        let unacknowledged = |how: &str| {
            Failure::new(FailureCode::Protocol, format!("The subscription {how}"))
                .fix("Send notifications/subscriptions/acknowledged first, and keep the request open.")
        };
        tokio::select! {
            biased;
            _ = acknowledged.changed() => {}
            ended = stream => return ended.unwrap_or(Ok(())).and(Err(unacknowledged("ended at once"))),
            () = tokio::time::sleep(limit) => return Err(unacknowledged(&format!("was not acknowledged in {}", seconds(limit)))),
        }
        let agreed = acknowledged.borrow().clone();
        let uris = agreed.as_ref().map(|agreed| agreed.json().members().items("resourceSubscriptions"));
        let is_agreed = uris.unwrap_or_default().into_iter().any(|agreed| agreed.plain() == uri);
        is_agreed.then_some(()).ok_or_else(|| {
            Failure::new(FailureCode::Rpc, format!("The server's acknowledgement leaves out {uri}"))
                .fix("A server that sends updates declares resources.subscribe.")
        })
    }

    pub async fn unsubscribe(&self, uri: &str) -> Result<()> {
        let Some(known) = self.router.subscriptions().into_iter().find(|known| known.uri == uri) else { return Ok(()) };
        known.control.cancel();
        self.router.forget_subscription(&known.control);
        if self.is_modern() { Ok(()) } else { self.about_resource("resources/unsubscribe", uri).await }
    }

    /// A new HTTP session knows nothing of what the expired one had subscribed to.
    pub(super) async fn subscribe_again(&self) {
        for Subscription { uri, control, .. } in self.router.subscriptions() {
            let request = self.compose("resources/subscribe", Object::new().with_string("uri", &uri), Arc::default());
            if !self.exchange(request).await.is_ok_and(|reply| !reply.is_error) {
                self.router.forget_subscription(&control);
            }
        }
    }
}
