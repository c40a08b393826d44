//! The tool call that an app shows.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use merak_base::{Failure, Result};
use merak_client::catalog::{Item, ItemKind, arguments};
use merak_client::{Connection, Control, Reply};
use merak_profiles::Capability;
use merak_wire::Json;
use merak_wire::json::{JsonBuf, Object};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::model_input::ForModel;
use super::page;
use crate::call::ItemRef;

/// Numbers calls, apps and loads alike, in the order in which they begin.
pub(super) fn next_id() -> u32 {
    static LAST: AtomicU32 = AtomicU32::new(0);
    LAST.fetch_add(1, Ordering::Relaxed) + 1
}

/// Hears what an app says to the model: how it says it, and the params.
type ChatListener = Box<dyn Fn(&AppCall, ForModel, Json<'_>) + Send + Sync>;

pub struct AppCall {
    pub id: u32,
    pub item: ItemRef,
    /// The only server that the app can reach.
    pub connection: Arc<Connection>,
    pub tool: Item,
    pub uri: String,
    pub arguments: JsonBuf,
    /// What the app has asked the host to keep for it.
    pub view_state: Mutex<Option<String>>,
    control: Arc<Control>,
    outcome: OnceLock<AppOutcome>,
    pub(super) chat: Option<ChatListener>,
    /// Merak has opened the app by itself, as after a save or for a call that a model made without a question.
    pub is_unasked: bool,
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum AppOutcome {
    Result(String),
    /// The reason why no result will come.
    Cancelled(String),
}

/// What the host hands to an app, as JSON texts.
#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct AppInput {
    tool: String,
    pub(super) arguments: String,
    pub(super) outcome: Option<AppOutcome>,
    pub(super) view_state: Option<String>,
}

/// What the user gives an app in place of its call's input and result, as JSON texts.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct FedState {
    /// Such as "Empty".
    pub(super) name: String,
    arguments: String,
    /// Without one, the call seems to be still running.
    result: Option<String>,
}

impl FedState {
    pub fn checked(self) -> Result<Self> {
        arguments::parse_object(&self.arguments, "The arguments")?;
        if let Some(result) = &self.result
            && !Json::parse(result).is_ok_and(Json::is_object)
        {
            return Err(Failure::usage("The result is not a JSON object").fix(r#"The least is {"content": []}."#));
        }
        Ok(self)
    }

    pub(super) fn replacing(&self, real: AppInput) -> AppInput {
        AppInput { arguments: self.arguments.clone(), outcome: self.result.clone().map(AppOutcome::Result), ..real }
    }
}

impl AppCall {
    /// Nothing unless the item is a tool with an app.
    pub fn of(connection: &Arc<Connection>, item: &ItemRef, given: Json<'_>, control: &Arc<Control>) -> Option<Self> {
        let may_open = item.kind == ItemKind::Tool && connection.client_declares(Capability::Apps);
        let tool = connection.catalog().find(item.kind, &item.key).filter(|_| may_open)?.clone();
        Some(Self {
            uri: page::uri_of(&tool)?,
            id: next_id(),
            item: item.clone(),
            connection: connection.clone(),
            tool,
            arguments: given.to_buf(),
            view_state: Mutex::default(),
            control: control.clone(),
            outcome: OnceLock::new(),
            chat: None,
            is_unasked: false,
        })
    }

    #[must_use]
    pub fn unasked_if(self, is_unasked: bool) -> Self {
        Self { is_unasked, ..self }
    }

    /// Makes it an app of a chat, which passes on to a real model what the app says.
    #[must_use]
    pub fn in_chat(self, listener: impl Fn(&Self, ForModel, Json<'_>) + Send + Sync + 'static) -> Self {
        Self { chat: Some(Box::new(listener)), ..self }
    }

    pub fn is_in_chat(&self) -> bool {
        self.chat.is_some()
    }

    /// For a call that was made earlier. `result` is JSON.
    pub fn settle_with_result(&self, result: String) {
        self.outcome.get_or_init(|| AppOutcome::Result(result));
    }

    pub fn settle(&self, outcome: &Result<Reply>) {
        let result = outcome.as_ref().map_err(Clone::clone).and_then(Reply::result);
        self.outcome.get_or_init(|| match result {
            Ok(result) => AppOutcome::Result(result.text().into()),
            Err(failure) => AppOutcome::Cancelled(failure.message),
        });
    }

    /// The record of the call, under which its app's messages stand.
    pub fn seq(&self) -> Option<u64> {
        self.control.seq()
    }

    pub fn is_settled(&self) -> bool {
        self.outcome.get().is_some()
    }

    pub fn input(&self) -> AppInput {
        AppInput {
            tool: self.tool.raw.json().text().into(),
            arguments: self.arguments.json().text().into(),
            outcome: self.outcome.get().cloned(),
            view_state: self.view_state.lock().clone(),
        }
    }
}

/// The defaults in a tool's schema. A server fills them in for itself, but its app sees only what was sent.
pub fn default_arguments(tool: &Item) -> JsonBuf {
    let properties = tool.raw.json().at(&["inputSchema", "properties"]).map(Json::members).unwrap_or_default();
    let defaults = properties.0.iter().filter_map(|(name, schema)| Some((name, schema.get("default")?)));
    let given = defaults.filter(|(_, value)| value.text() != "null");
    given.fold(Object::new(), |object, (name, value)| object.with(name, value)).build()
}
