//! Hearing of changes: by `resources/subscribe` in the legacy era, on `subscriptions/listen` in the modern one.

use std::sync::Arc;

use merak_base::{Failure, FailureCode, Result};
use merak_wire::frame::Id;
use merak_wire::json::{JsonBuf, Object};
use merak_wire::{Finding, Json, Severity, Side};
use serde::Serialize;
use serde_json::{Value, json};
use tokio::time::Instant;
use ts_rs::TS;

use super::router::LISTS;
use super::time_limits::seconds;
use super::{Router, Session};
use crate::exchange::{Control, Exchange};
use crate::transport::{Backoff, GetStream, may_pass};

#[derive(Debug, Clone, Serialize, TS)]
pub struct Subscription {
    pub uri: String,
    /// How often the server has said that it changed.
    pub updates: u32,
    /// When it last did, or when a break ended in which it may have, in milliseconds since the epoch.
    pub updated: Option<f64>,
    /// Holds its stream, in the modern era.
    #[serde(skip)]
    control: Arc<Control>,
}

impl Router {
    fn stream_of(&self, params: Json<'_>) -> Option<Arc<Exchange>> {
        self.pending_under(&Id::of(params.at(&["_meta", "io.modelcontextprotocol/subscriptionId"])?))
    }

    pub(super) fn receive_acknowledgement(&self, params: Json<'_>, asked: Option<&Arc<Exchange>>) {
        let Some(stream) = self.stream_of(params).or(asked.cloned()) else { return };
        let agreed = params.get("notifications").unwrap_or(Json::EMPTY_OBJECT);
        stream.control.acknowledged.send_replace(Some(agreed.to_buf()));
        // While the stream was closed, the server may have reloaded itself.
        if stream.is_retry {
            self.mark_changed(&LISTS);
            self.resume_subscription(&stream.control, |uri| covers(agreed, uri));
        }
    }

    /// After a break the resource may have changed unheard, and the server may no longer agree.
    fn resume_subscription(&self, control: &Arc<Control>, is_agreed: impl Fn(&str) -> bool) {
        self.change(|state| {
            let Some(known) = state.subscriptions.iter_mut().find(|known| Arc::ptr_eq(&known.control, control)) else {
                return;
            };
            if is_agreed(&known.uri) { known.updated = Some(now_in_milliseconds()) } else { control.cancel() }
        });
    }

    /// An update may name a resource beneath the one that was subscribed to.
    pub(super) fn receive_update(&self, params: Json<'_>) {
        let Some(uri) = params.get("uri").and_then(Json::string) else { return };
        let stream = self.stream_of(params);
        self.change(|state| {
            let candidates = state.subscriptions.iter_mut().filter(|known| match &stream {
                Some(stream) => Arc::ptr_eq(&stream.control, &known.control),
                None => uri.starts_with(&known.uri),
            });
            candidates.max_by_key(|known| known.uri.len()).into_iter().for_each(|known| {
                (known.updates, known.updated) = (known.updates + 1, Some(now_in_milliseconds()));
            });
        });
    }

    fn forget_subscription(&self, control: &Arc<Control>) {
        self.change(|state| state.subscriptions.retain(|known| !Arc::ptr_eq(&known.control, control)));
    }
}

impl Session {
    pub fn subscriptions(&self) -> Vec<Subscription> {
        self.router.state.lock().subscriptions.clone()
    }

    /// Does what it takes to hear of changed lists, until the session ends or the server refuses.
    pub async fn listen_for_list_changes(&self) {
        let lists = LISTS.into_iter().filter(|list| self.declares(&[list, "listChanged"]));
        let wanted: serde_json::Map<_, _> = lists.map(|list| (format!("{list}ListChanged"), true.into())).collect();
        if !self.transport.is_modern() {
            self.renew_whenever_expired(&Control::default()).await;
        } else if !wanted.is_empty() {
            let _ = self.listen(wanted.into(), None, &Arc::default()).await;
        }
    }

    /// Holds a stream open. One for lists is always opened again, and one for a resource `uri` only after it broke.
    async fn listen(&self, wanted: Value, uri: Option<&str>, control: &Arc<Control>) -> Result<()> {
        let (params, mut backoff) =
            (Object::new().with("notifications", JsonBuf::from(wanted).json()), Backoff::default());
        loop {
            let (mut exchange, started) =
                (self.compose("subscriptions/listen", params.clone(), control.clone()), Instant::now());
            exchange.label.extend(uri.map(|uri| format!(" {uri}")));
            exchange.is_retry = backoff.setbacks > 0;
            let ending = self.request(exchange).await.and_then(|reply| reply.result().map(drop));
            let is_worth_another = match &ending {
                Err(failure) if may_pass(failure) => uri.is_none() || control.acknowledged.borrow().is_some(),
                Err(failure) if failure.code != FailureCode::Cancelled => false,
                _ => uri.is_none(),
            };
            if !is_worth_another {
                return ending;
            }
            self.pause(backoff.after_setback(started, None), control).await?;
        }
    }

    /// Replaces an expired HTTP session at once, where no request would. It lasts as long as the session and `control`.
    async fn renew_whenever_expired(&self, control: &Control) {
        let (mut expiry, mut backoff) = (self.transport.is_expired.subscribe(), Backoff::default());
        let renewing = async {
            let mut started = Instant::now();
            while expiry.wait_for(|is_expired| *is_expired).await.is_ok() {
                let wait = backoff.after_setback(std::mem::replace(&mut started, Instant::now()), None);
                let _ = self.renew_if_expired().await;
                tokio::time::sleep(wait).await;
            }
        };
        control.cancelled.run_until_cancelled(self.transport.ended.run_until_cancelled(renewing)).await;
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
        let agreed = match (is_new, self.transport.is_modern()) {
            (false, _) => Ok(()),
            (true, true) => self.open_subscription(uri, &control).await,
            (true, false) => {
                self.about_resource("resources/subscribe", uri).await.map(|()| self.keep_subscribed(control.clone()))
            }
        };
        agreed.inspect_err(|_| {
            control.cancel();
            self.router.forget_subscription(&control);
        })
    }

    /// A legacy subscription needs a session and a GET stream.
    fn keep_subscribed(self: &Arc<Self>, control: Arc<Control>) {
        let (session, mut stream) = (self.clone(), self.transport.get_stream.subscribe());
        tokio::spawn(async move {
            let stream_is_lost = async {
                while *stream.borrow_and_update() != GetStream::Lost {
                    if *stream.borrow() == GetStream::NotOffered {
                        session.journal.report(None, no_get_stream());
                    }
                    let _ = stream.changed().await;
                    if *stream.borrow() == GetStream::Reopened {
                        session.router.resume_subscription(&control, |_| true);
                    }
                }
            };
            tokio::select! {
                () = session.renew_whenever_expired(&control) => {}
                () = stream_is_lost => session.router.forget_subscription(&control),
            }
        });
    }

    async fn about_resource(&self, method: &str, uri: &str) -> Result<()> {
        self.ask(method, Object::new().with_string("uri", uri)).await?.result().map(drop)
    }

    async fn open_subscription(self: &Arc<Self>, uri: &str, control: &Arc<Control>) -> Result<()> {
        let (session, own, mut acknowledged) = (self.clone(), control.clone(), control.acknowledged.subscribe());
        let resource = uri.to_owned();
        let stream = tokio::spawn(async move {
            let ending = session.listen(json!({ "resourceSubscriptions": [resource] }), Some(&resource), &own).await;
            session.router.forget_subscription(&own);
            ending
        });
        let limit = self.profile.idle_timeout();
        let unacknowledged = |how: &str| {
            Failure::new(FailureCode::Protocol, format!("The subscription {how}"))
                .fix("Send notifications/subscriptions/acknowledged first, and keep the request open.")
        };
        tokio::select! {
            biased;
            _ = acknowledged.changed() => {}
            ended = stream => {
                let refusal = ended.ok().and_then(Result::err).filter(|failure| failure.code != FailureCode::Cancelled);
                return Err(refusal.unwrap_or_else(|| unacknowledged("ended at once")));
            }
            () = tokio::time::sleep(limit) => return Err(unacknowledged(&format!("was not acknowledged in {}", seconds(limit)))),
        }
        let is_agreed = acknowledged.borrow().as_ref().is_some_and(|agreed| covers(agreed.json(), uri));
        is_agreed.then_some(()).ok_or_else(|| {
            Failure::new(FailureCode::Rpc, format!("The server's acknowledgement leaves out {uri}"))
                .fix("A server that sends updates declares resources.subscribe.")
        })
    }

    pub async fn unsubscribe(&self, uri: &str) -> Result<()> {
        let Some(known) = self.subscriptions().into_iter().find(|known| known.uri == uri) else { return Ok(()) };
        known.control.cancel();
        self.router.forget_subscription(&known.control);
        if self.transport.is_modern() { Ok(()) } else { self.about_resource("resources/unsubscribe", uri).await }
    }

    /// A new HTTP session knows nothing of what the expired one had subscribed to.
    pub(super) async fn subscribe_again(&self) {
        for Subscription { uri, control, .. } in self.subscriptions() {
            let request = self.compose("resources/subscribe", Object::new().with_string("uri", &uri), Arc::default());
            if self.exchange(request).await.is_ok_and(|reply| !reply.is_error) {
                self.router.resume_subscription(&control, |_| true);
            } else {
                self.router.forget_subscription(&control);
            }
        }
    }
}

fn covers(acknowledgement: Json<'_>, uri: &str) -> bool {
    acknowledgement.members().items("resourceSubscriptions").into_iter().any(|agreed| agreed.plain() == uri)
}

fn now_in_milliseconds() -> f64 {
    merak_capture::now() as f64 / 1000.0
}

fn no_get_stream() -> Finding {
    Finding {
        rule: "no-get-stream".into(),
        severity: Severity::Warning,
        side: Side::Server,
        message: "The server offers no GET stream, so a resource's updates can come only during a call".into(),
        fix: "Answer GET with an event stream, or do not declare resources.subscribe.".into(),
    }
}
