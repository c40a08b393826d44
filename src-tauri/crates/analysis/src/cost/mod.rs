//! What definitions and results cost a model's context, in o200k_base tokens. Other models' counts differ.

mod breakdown;
mod tokens;

pub use breakdown::{PathCost, TokenBreakdown, breakdown};
use merak_wire::Json;
use merak_wire::json::JsonKind;
use serde::Serialize;
pub use tokens::{TOKENIZER, count, load_ahead, unload};
use ts_rs::TS;

use crate::json::{self, Object};

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, TS)]
pub struct DefinitionCost {
    /// The whole definition. What `description` and `schema` leave of it is the name and punctuation.
    pub tokens: usize,
    pub description: usize,
    pub schema: usize,
}

/// A host does not show a model a tool whose `_meta.ui.visibility` leaves the model out.
pub fn is_visible_to_model(definition: &str) -> bool {
    is_for_model(&Object::parse(definition))
}

pub(crate) fn is_for_model(tool: &Object) -> bool {
    let visibility = tool.get("_meta").and_then(|meta| meta.at(&["ui", "visibility"]));
    let names_model = |list: Json<'_>| list.items().iter().any(|who| who.string().as_deref() == Some("model"));
    visibility.filter(|list| list.kind() == JsonKind::Array).is_none_or(names_model)
}

/// The cost of the compact JSON of a tool's `name`, `description` and `inputSchema`. Nothing if no model sees it.
pub fn tool_cost(definition: &str) -> DefinitionCost {
    let tool = Object::parse(definition);
    if !is_for_model(&tool) {
        return DefinitionCost::default();
    }
    let parts = shown_parts(&tool);
    let tokens = count(&tool_text(&parts));
    let [_, description, schema] = &parts;
    // Tokens can span the seam between two parts, so the parts are held to the whole.
    let schema = schema.as_deref().map_or(0, count).min(tokens);
    let description = description.as_deref().map_or(0, count).min(tokens - schema);
    DefinitionCost { tokens, description, schema }
}

const SHOWN_MEMBERS: [&str; 3] = ["name", "description", "inputSchema"];

fn shown_parts(tool: &Object) -> [Option<String>; 3] {
    SHOWN_MEMBERS.map(|key| tool.get(key).map(json::compact_value))
}

fn tool_text(parts: &[Option<String>; 3]) -> String {
    let member = |(key, part): (&str, &Option<String>)| Some(["\"", key, "\":", part.as_ref()?].concat());
    let members: Vec<String> = SHOWN_MEMBERS.into_iter().zip(parts).filter_map(member).collect();
    format!("{{{}}}", members.join(","))
}

/// The tokens that a JSON-RPC reply hands to a model. `None` for replies that hand it nothing, such as a ping's.
pub fn reply_tokens(reply: &str) -> Option<usize> {
    let payload = Payload::read(reply)?;
    Some(payload.texts.iter().chain(&payload.structured).map(|text| count(text)).sum())
}

/// The texts that [`reply_tokens`] counts, and `structuredContent` if there is any.
pub fn reply_texts(reply: &str) -> (Vec<String>, Option<String>) {
    let Payload { texts, structured, .. } = Payload::read(reply).unwrap_or_default();
    (texts, structured)
}

/// The parts of a reply that a host can pass on to a model.
#[derive(Default)]
struct Payload {
    texts: Vec<String>,
    /// `structuredContent`, compact.
    structured: Option<String>,
    /// Images, audio and blobs, which models price by other rules.
    media: usize,
}

impl Payload {
    fn read(reply: &str) -> Option<Self> {
        let reply = Object::parse(reply);
        let result = reply.object("result");
        // The poll that finds a task complete carries the tool's result.
        let result = if result.raw("taskId").is_some() { result.object("result") } else { result };
        let parts = ["content", "structuredContent", "contents", "messages", "tools"];
        let error = reply.object("error").string("message");
        if error.is_none() && parts.iter().all(|part| result.raw(part).is_none()) {
            return None;
        }
        let mut payload = Self { structured: result.raw("structuredContent").map(json::compact), ..Self::default() };
        payload.texts.extend(error);
        let tools = result.array("tools").into_iter().map(Object::parse).filter(is_for_model);
        payload.texts.extend(tools.map(|tool| tool_text(&shown_parts(&tool))));
        let messages = result.array("messages").into_iter().filter_map(|message| Object::parse(message).raw("content"));
        for block in result.array("content").into_iter().chain(result.array("contents")).chain(messages) {
            payload.add(block);
        }
        Some(payload)
    }

    fn add(&mut self, block: &str) {
        let outer = Object::parse(block);
        let inner = outer.raw("resource").map(Object::parse).unwrap_or(outer);
        match inner.raw("text") {
            Some(text) => self.texts.push(json::string(text).unwrap_or_else(|| text.to_owned())),
            None if inner.raw("data").or(inner.raw("blob")).is_some() => self.media += 1,
            None => self.texts.push(json::compact(block)),
        }
    }
}
