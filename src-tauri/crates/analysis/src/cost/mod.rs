//! What definitions and results cost a model's context, in o200k_base tokens. Other models' counts differ.

mod breakdown;

use std::hash::BuildHasher;

pub use breakdown::{PathCost, TokenBreakdown, breakdown};
use fnv::FnvBuildHasher;
use serde::Serialize;
use ts_rs::TS;

use crate::json::{self, Object};

pub const TOKENIZER: &str = "o200k_base";

/// Starts loading the vocabulary on a thread of its own, so that it is there by the time that a server has answered.
pub fn load_ahead() {
    static STARTED: std::sync::Once = std::sync::Once::new();
    STARTED.call_once(|| drop(std::thread::spawn(bpe_openai::o200k_base)));
}

/// The first call loads the vocabulary. Time is linear in the text, whatever it holds.
pub fn count(text: &str) -> usize {
    if text.is_empty() {
        return 0;
    }
    let tokenizer = bpe_openai::o200k_base();
    // Keys and common words recur, and looking one up costs a fraction of encoding it again.
    let mut recent = vec![("", 0); (text.len() / 8).next_power_of_two().min(1 << 14)];
    let last_slot = recent.len() - 1;
    let count_piece = |piece| {
        let slot = &mut recent[FnvBuildHasher::default().hash_one(piece) as usize & last_slot];
        if slot.0 != piece {
            *slot = (piece, tokenizer.bpe.count(str::as_bytes(piece)));
        }
        slot.1
    };
    tokenizer.split(text).map(count_piece).sum()
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, TS)]
pub struct DefinitionCost {
    /// The whole definition. What `description` and `schema` leave of it is the name and punctuation.
    pub tokens: usize,
    pub description: usize,
    pub schema: usize,
}

/// The cost of the compact JSON of a tool's `name`, `description` and `inputSchema`.
pub fn tool_cost(definition: &str) -> DefinitionCost {
    let tool = Object::parse(definition);
    let tokens = count(&tool_text(&tool));
    let part = |key| tool.raw(key).map_or(0, |text| count(&json::compact(text)));
    // Tokens can span the seam between two parts, so the parts are held to the whole.
    let schema = part("inputSchema").min(tokens);
    let description = part("description").min(tokens - schema);
    DefinitionCost { tokens, description, schema }
}

fn tool_text(tool: &Object) -> String {
    let member = |key| Some(format!("\"{key}\":{}", json::compact(tool.raw(key)?)));
    let members: Vec<String> = ["name", "description", "inputSchema"].into_iter().filter_map(member).collect();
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
        let parts = ["content", "structuredContent", "contents", "messages", "tools"];
        let error = reply.object("error").string("message");
        if error.is_none() && parts.iter().all(|part| result.raw(part).is_none()) {
            return None;
        }
        let mut payload = Self { structured: result.raw("structuredContent").map(json::compact), ..Self::default() };
        payload.texts.extend(error);
        payload.texts.extend(result.array("tools").into_iter().map(|tool| tool_text(&Object::parse(tool))));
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
