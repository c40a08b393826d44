//! Where each API puts its system prompt, its tools and their results.

use std::collections::HashMap;

use merak_compress::RETRIEVE_TOOL;
use merak_wire::Json;
use merak_wire::json::{JsonKind, Members};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Api {
    ChatCompletions,
    Responses,
    Messages,
}

impl Api {
    pub fn at(path: &str) -> Option<Self> {
        let endings = [
            ("/chat/completions", Self::ChatCompletions),
            ("/responses", Self::Responses),
            ("/messages", Self::Messages),
            // A count must be of what would be sent.
            ("/responses/input_tokens", Self::Responses),
            ("/messages/count_tokens", Self::Messages),
        ];
        endings.into_iter().find(|(ending, _)| path.trim_end_matches('/').ends_with(ending)).map(|(_, api)| api)
    }
}

/// The parts of a request that matter here. Each `Json` is a string, sliced from the request.
#[derive(Default)]
pub struct Conversation<'a> {
    pub system: Vec<Json<'a>>,
    /// In the order of the request.
    pub results: Vec<ToolResult<'a>>,
    pub offers_retrieve: bool,
    /// The tool of each call so far, by the call's id.
    calls: HashMap<String, String>,
}

pub struct ToolResult<'a> {
    pub text: Json<'a>,
    /// Unknown when the call was in an earlier request, as with `previous_response_id`.
    pub tool: Option<String>,
}

impl<'a> Conversation<'a> {
    pub fn read(api: Api, request: Json<'a>) -> Self {
        let request = request.members();
        let tools = [request.items("tools"), request.items("functions")].concat();
        let mut conversation = Self { offers_retrieve: tools.into_iter().any(is_retrieve), ..Self::default() };
        conversation.system.extend(["system", "instructions"].into_iter().flat_map(|key| texts(request.get(key))));
        for item in request.items(if api == Api::Responses { "input" } else { "messages" }) {
            let item = item.members();
            if matches!(item.string("role").as_deref(), Some("system" | "developer")) {
                conversation.system.extend(texts(item.get("content")));
                continue;
            }
            match api {
                Api::ChatCompletions => conversation.chat_message(&item),
                Api::Responses => conversation.response_item(&item),
                Api::Messages => {
                    item.items("content").into_iter().for_each(|block| conversation.block(&block.members()))
                }
            }
        }
        conversation
    }

    fn chat_message(&mut self, message: &Members<'a>) {
        for call in message.items("tool_calls").into_iter().map(Json::members) {
            self.calls.extend(call.string("id").zip(tool_name(&call)));
        }
        if matches!(message.string("role").as_deref(), Some("tool" | "function")) {
            self.result(message, "tool_call_id", "content");
        }
    }

    fn response_item(&mut self, item: &Members<'a>) {
        match item.string("type").as_deref() {
            Some("function_call" | "custom_tool_call") => {
                self.calls.extend(item.string("call_id").zip(tool_name(item)))
            }
            Some("function_call_output" | "custom_tool_call_output") => self.result(item, "call_id", "output"),
            _ => {}
        }
    }

    fn block(&mut self, block: &Members<'a>) {
        match block.string("type").as_deref() {
            Some("tool_use") => self.calls.extend(block.string("id").zip(tool_name(block))),
            Some("tool_result") => self.result(block, "tool_use_id", "content"),
            _ => {}
        }
    }

    fn result(&mut self, result: &Members<'a>, id_key: &str, content_key: &str) {
        let tool = result.string(id_key).and_then(|id| self.calls.get(&id).cloned()).or_else(|| result.string("name"));
        let parts = texts(result.get(content_key)).into_iter();
        self.results.extend(parts.map(|text| ToolResult { text, tool: tool.clone() }));
    }
}

/// Content is a string, or a list of parts of which some are text.
fn texts(content: Option<Json<'_>>) -> Vec<Json<'_>> {
    let parts = content.map(Json::items).unwrap_or_default().into_iter().map(Json::members);
    let parts = parts.filter(|part| matches!(part.string("type").as_deref(), Some("text" | "input_text")));
    content
        .into_iter()
        .chain(parts.filter_map(|part| part.get("text")))
        .filter(|text| text.kind() == JsonKind::String)
        .collect()
}

fn tool_name(tool: &Members<'_>) -> Option<String> {
    tool.string("name").or_else(|| tool.get("function").or(tool.get("custom"))?.get("name")?.string())
}

/// Hosts put the server's name before a tool's, or list the tool within a namespace.
fn is_retrieve(tool: Json<'_>) -> bool {
    let tool = tool.members();
    tool_name(&tool).is_some_and(|name| name.ends_with(RETRIEVE_TOOL))
        || tool.items("tools").into_iter().any(is_retrieve)
}
