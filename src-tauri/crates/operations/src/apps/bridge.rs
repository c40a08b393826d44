//! An app's messages: recording them, and passing its requests on to its own server.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use merak_base::{Failure, Result};
use merak_client::catalog::ItemKind;
use merak_client::{Control, Reply};
use merak_wire::frame::{Body, Frame, Id};
use merak_wire::json::{JsonBuf, Object};
use merak_wire::text::clip;
use merak_wire::{Direction, Json};
use serde::Deserialize;
use serde_json::json;
use ts_rs::TS;

use super::diagnosis;
use super::load::{AppLoad, AppStep};
use super::model_input::ForModel;
use crate::call::may_write;

/// Each holds a thread while its server works.
const MOST_OPEN_REQUESTS: usize = 64;
/// What an app asks so soon after a click or a key in it is taken to be the user's doing.
const AFTER_TOUCH: Duration = Duration::from_secs(2);
const LONGEST_CALL_SHOWN: usize = 2000;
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

impl Request {
    fn tool(&self) -> String {
        self.params.json().members().string("name").unwrap_or_default()
    }
}

impl Requests {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn records(&self) -> Vec<u64> {
        self.0.values().map(|request| request.seq).collect()
    }

    /// Such as "tools/call search", in order.
    pub fn labels_among(&self, records: &[u64]) -> Vec<String> {
        let mut open: Vec<_> = self.0.values().filter(|request| records.contains(&request.seq)).collect();
        open.sort_by_key(|request| request.seq);
        open.into_iter().map(|request| format!("{} {}", request.method, request.tool()).trim_end().into()).collect()
    }
}

/// Nobody is left to hear the answers.
impl Drop for Requests {
    fn drop(&mut self) {
        self.0.values().for_each(|request| request.control.cancel());
    }
}

impl AppLoad {
    pub(super) fn record(&self, messages: Vec<BridgeMessage>) {
        for BridgeMessage { direction, text } in messages {
            match Json::parse(&text).ok().and_then(|json| Frame::of(json).ok()) {
                _ if text.len() > LONGEST_MESSAGE => self.report(None, diagnosis::too_large(LONGEST_MESSAGE)),
                // The probe's own observations, which are neither the app's doing nor worth a row.
                Some(Frame { body: Body::Notification { method, params }, .. }) if method == "app/appearance" => {
                    self.judge_appearance(params);
                }
                Some(Frame { body: Body::Notification { method, .. }, .. }) if method == "app/touched" => {
                    self.state.lock().touched_at = Some(Instant::now());
                }
                frame => {
                    let seq = self.call.connection.record_app(direction, self.parent_record(), &text);
                    match frame {
                        Some(Frame { body, .. }) if direction == Direction::Out => self.note_sent(body),
                        Some(Frame { body, flaw: None, .. }) => self.note_received(body, seq),
                        _ => self.report(Some(seq), diagnosis::not_json_rpc()),
                    }
                }
            }
        }
    }

    /// Sends a recorded request to the app's server, and gives `{"result":…}` or `{"error":…}`. A call that the user
    /// must allow first is not sent, and gives `{"needsConsent":…}` with its tool and its text.
    pub async fn ask_server(&self, request_id: &str) -> Result<String> {
        let request = self.request(request_id)?;
        let may_write = self.check_request(&request)?;
        if may_write && self.needs_consent_for(&request.tool()) {
            let arguments = request.params.json().get("arguments").unwrap_or(Json::EMPTY_OBJECT).compact();
            let call = self.call.connection.mask(&format!("{} {arguments}", request.tool()));
            let wanted = json!({ "tool": request.tool(), "call": clip(&call, LONGEST_CALL_SHOWN) });
            return Ok(json!({ "needsConsent": wanted }).to_string());
        }
        let is_by_user = self.state.lock().touched_at.is_some_and(|time| time.elapsed() < AFTER_TOUCH);
        let (key, sending) = (sharing_key(&request), self.relay(&request));
        let reply = if self.is_copy() && !is_by_user {
            self.shared.replies.share(key, self.id, may_write, sending).await?
        } else {
            self.shared.replies.send(key, self.id, sending).await?
        };
        let answer = Object::new().with(if reply.is_error { "error" } else { "result" }, reply.content());
        Ok(answer.build().json().text().into())
    }

    fn needs_consent_for(&self, tool: &str) -> bool {
        let state = self.state.lock();
        // An app that saves what it shows would write the made-up data.
        (state.is_unasked || (self.fed.is_some() && !self.is_copy()))
            && state.touched_at.is_none()
            && !state.allowed_tools.contains(tool)
    }

    pub fn allow_tool(&self, tool: String) {
        self.state.lock().allowed_tools.insert(tool);
    }

    /// `id` is JSON.
    pub(super) fn request(&self, id: &str) -> Result<Request> {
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
                self.state.lock().has_told_size |= method == "ui/notifications/size-changed";
                self.note_on_console(&method, params);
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
                Some(request) => self.pass_to_model(&request),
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

    fn pass_to_model(&self, Request { method, params, .. }: &Request) {
        let Some(told) = ForModel::of(method) else { return };
        self.state.lock().model_input.accept(told, params.json());
        if let Some(listener) = self.call.chat.as_ref().filter(|_| !self.is_copy()) {
            listener(&self.call, told, params.json());
        }
    }

    /// No marker is filled in here, or an app could have a secret sent wherever it likes.
    async fn relay(&self, Request { method, params, control, .. }: &Request) -> Result<Reply> {
        let (connection, params, control) = (&self.call.connection, params.json().members(), control.clone());
        match method.as_str() {
            "tools/call" => {
                let name = params.string("name").unwrap_or_default();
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

    /// An app may call what its own server lists for apps, and nothing else. Tells whether the request may write.
    fn check_request(&self, request: &Request) -> Result<bool> {
        if request.method != "tools/call" {
            return Ok(false);
        }
        let name = &*request.tool();
        let catalog = self.call.connection.catalog();
        let tool = catalog.find(ItemKind::Tool, name).filter(|tool| tool.address() == name);
        let visibility = tool.and_then(|tool| tool.raw.json().at(&["_meta", "ui", "visibility"]));
        let names_apps = |list: Json<'_>| list.items().iter().any(|who| who.string().as_deref() == Some("app"));
        let refusal = match tool {
            None => diagnosis::unlisted_tool(name),
            Some(tool) if visibility.is_none_or(names_apps) => return Ok(may_write(tool)),
            Some(_) => diagnosis::hidden_tool(name),
        };
        self.report(Some(request.seq), refusal.clone());
        Err(Failure::usage(refusal.message))
    }
}

/// Equal for requests that would reach the server alike. An app's `_meta` is not passed on.
fn sharing_key(Request { method, params, .. }: &Request) -> String {
    let parts = ["name", "arguments", "uri", "cursor"].map(|key| params.json().get(key).map(Json::compact));
    format!("{method} {parts:?}")
}
