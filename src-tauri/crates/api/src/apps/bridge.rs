//! An app's messages: recording them, and passing its requests on to its own server.

use std::collections::HashMap;
use std::sync::Arc;

use merak_engine::catalog::ItemKind;
use merak_engine::{Control, Failure, Reply, Result};
use merak_wire::frame::{Body, Frame, Id};
use merak_wire::json::{JsonBuf, Object};
use merak_wire::text::clip;
use merak_wire::{Direction, Json};
use serde::Deserialize;
use ts_rs::TS;

use super::diagnosis;
use super::run::{AppStep, Run};
use crate::{Topic, Workbench};

/// Each holds a thread while its server works.
const MOST_OPEN_REQUESTS: usize = 64;
const LONGEST_MESSAGE: usize = merak_wire::limits::MESSAGE_BYTES;

#[derive(Debug, Deserialize, TS)]
pub struct BridgeMessage {
    /// `in` comes from the app.
    direction: Direction,
    text: String,
}

/// What an app has asked and the host has not answered yet, by id.
#[derive(Default)]
pub struct Requests(HashMap<Id, Request>);

#[derive(Clone)]
pub struct Request {
    pub method: String,
    pub params: JsonBuf,
    pub seq: u64,
    control: Arc<Control>,
}

/// Nobody is left to hear the answers.
impl Drop for Requests {
    fn drop(&mut self) {
        self.0.values().for_each(|request| request.control.cancel());
    }
}

impl Workbench {
    pub(crate) fn app_record(&self, app: u32, messages: Vec<BridgeMessage>) -> Result<()> {
        let run = self.apps.find(app)?;
        for BridgeMessage { direction, text } in messages {
            match Json::parse(&text).ok().and_then(|json| Frame::of(json).ok()) {
                _ if text.len() > LONGEST_MESSAGE => run.report(None, diagnosis::too_large(LONGEST_MESSAGE)),
                // The probe's clock, which is neither the app's doing nor worth a row.
                Some(Frame { body: Body::Notification { method, params }, .. }) if method == "app/settled" => {
                    let step = run.state.lock().step;
                    match diagnosis::of_silence(step, params) {
                        Some(finding) => run.report(None, finding),
                        None => run.state.lock().stop_waiting(),
                    }
                }
                frame => {
                    let seq = run.call.connection.record_app(direction, run.call.seq(), &text);
                    match frame {
                        Some(Frame { body, .. }) if direction == Direction::Out => run.note_sent(body),
                        Some(Frame { body, flaw: None, .. }) => run.note_received(body, seq),
                        _ => run.report(Some(seq), diagnosis::not_json_rpc()),
                    }
                }
            }
        }
        self.changes.mark(Topic::Apps);
        Ok(())
    }

    /// Sends a recorded request to the app's server, and gives `{"result":…}` or `{"error":…}`.
    pub(crate) fn app_ask(&self, app: u32, request: String) -> Result<String> {
        let run = self.apps.find(app)?;
        let reply = self.runtime.block_on(run.relay(&run.request(&request)?))?;
        let answer = Object::new().with(if reply.is_error { "error" } else { "result" }, reply.content());
        Ok(answer.build().json().text().into())
    }
}

impl Run {
    /// `id` is JSON.
    pub fn request(&self, id: &str) -> Result<Request> {
        let found = Json::parse(id).ok().and_then(|id| self.state.lock().requests.0.get(&Id::of(id)).cloned());
        found.ok_or_else(|| Failure::usage(format!("An app may have {MOST_OPEN_REQUESTS} requests open at a time")))
    }

    fn note_received(&self, body: Body<'_>, seq: u64) {
        match body {
            Body::Request { id, method, params } => {
                if self.state.lock().step <= AppStep::Initialize && !["ui/initialize", "ping"].contains(&&*method) {
                    self.report(Some(seq), diagnosis::too_early(&method));
                }
                let control = Arc::new(Control::caused_by(seq));
                let requests = &mut self.state.lock().requests.0;
                if requests.len() < MOST_OPEN_REQUESTS {
                    requests.insert(id, Request { method, params: params.to_buf(), seq, control });
                }
            }
            Body::Notification { method, params } if method == "notifications/cancelled" => {
                let id = params.get("requestId").map(Id::of);
                if let Some(request) = id.and_then(|id| self.state.lock().requests.0.remove(&id)) {
                    request.control.cancel();
                }
            }
            Body::Notification { method, params } => {
                if method == "ui/notifications/initialized" && self.state.lock().step == AppStep::Initialized {
                    self.reach(AppStep::Result);
                }
                if let Some(finding) = self.page().and_then(|page| diagnosis::of_report(&method, params, &page.policy))
                {
                    self.report(Some(seq), finding);
                }
            }
            Body::Result { .. } | Body::Error { .. } => {}
        }
    }

    fn note_sent(&self, body: Body<'_>) {
        let answered = |id: &Id| self.state.lock().requests.0.remove(id);
        match body {
            Body::Result { id, .. } => match answered(&id) {
                Some(request) if request.method == "ui/initialize" => self.reach(AppStep::Initialized),
                Some(request) => self.state.lock().told.hear(&request.method, request.params.json()),
                None => {}
            },
            Body::Error { id, error } => {
                // An error that came from the server is no fault of the app's.
                let refused = id.as_ref().and_then(answered).filter(|request| request.control.seq().is_none());
                if let Some(request) = refused
                    && let Some(finding) = diagnosis::of_refusal(&request.method, error)
                {
                    self.report(Some(request.seq), finding);
                }
            }
            Body::Notification { method, .. } => {
                if matches!(method.strip_prefix("ui/notifications/"), Some("tool-result" | "tool-cancelled")) {
                    self.reach(AppStep::Done);
                }
            }
            Body::Request { .. } => {}
        }
    }

    async fn relay(&self, Request { method, params, seq, control }: &Request) -> Result<Reply> {
        let (connection, params, control) = (&self.call.connection, params.json().members(), control.clone());
        match method.as_str() {
            "tools/call" => {
                let name = params.string("name").unwrap_or_default();
                self.check_callable(&name, *seq)?;
                let arguments = params.get("arguments").unwrap_or(Json::EMPTY_OBJECT);
                connection.invoke(ItemKind::Tool, &name, arguments, control).await
            }
            "resources/read" => {
                let uri = params.string("uri").unwrap_or_default();
                connection.invoke(ItemKind::Resource, &uri, Json::EMPTY_OBJECT, control).await
            }
            "resources/list" | "resources/templates/list" | "prompts/list" => {
                let page = params.get("cursor").map(|cursor| Object::new().with("cursor", cursor));
                connection.request(method, page.unwrap_or_default().build().json(), control).await
            }
            _ => Err(Failure::usage(format!("An app may not send {} to its server", clip(method, 100)))),
        }
    }

    /// An app may call what its own server lists for apps, and nothing else.
    fn check_callable(&self, name: &str, seq: u64) -> Result<()> {
        let catalog = self.call.connection.catalog();
        let tool = catalog.find(ItemKind::Tool, name).filter(|tool| tool.address() == name);
        let visibility = tool.and_then(|tool| tool.raw.json().at(&["_meta", "ui", "visibility"]));
        let names_apps = |list: Json<'_>| list.items().iter().any(|who| who.string().as_deref() == Some("app"));
        let refusal = match tool {
            None => diagnosis::unlisted_tool(name),
            Some(_) if visibility.is_none_or(names_apps) => return Ok(()),
            Some(_) => diagnosis::hidden_tool(name),
        };
        self.report(Some(seq), refusal.clone());
        Err(Failure::usage(refusal.message))
    }
}
