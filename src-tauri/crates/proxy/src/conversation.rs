//! Where each API puts its system prompt, its tools and their results.

use std::collections::HashMap;

use merak_compress::RETRIEVE_TOOL;
use merak_wire::Json;
use merak_wire::json::{JsonKind, Members};

use crate::calls::{Call, is_called_by_code, may_need_exact_results, tool_name};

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
    /// In the order of the request. Those that must stay exactly as they are are not among them.
    pub results: Vec<ToolResult<'a>>,
    pub offers_retrieve: bool,
    /// Whether any tool on offer works with files, or can be called by code.
    may_need_exact_results: bool,
    /// The calls so far, by their ids.
    calls: HashMap<String, Call>,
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
        let mut conversation = Self {
            offers_retrieve: tools.iter().copied().any(is_retrieve),
            may_need_exact_results: tools.into_iter().any(may_need_exact_results),
            ..Self::default()
        };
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
        // A shell's stderr may come before its stdout.
        conversation.results.sort_by_key(|result| result.text.text().as_ptr());
        conversation
    }

    fn chat_message(&mut self, message: &Members<'a>) {
        for call in message.items("tool_calls") {
            self.call(&call.members(), "id");
        }
        // The older form of a call has no id, and its result gives the tool's name.
        if let Some(call) = message.get("function_call") {
            self.call(&call.members(), "name");
        }
        match message.string("role").as_deref() {
            Some("tool") => self.result(message, "tool_call_id", texts(message.get("content"))),
            Some("function") => self.result(message, "name", texts(message.get("content"))),
            _ => {}
        }
    }

    fn response_item(&mut self, item: &Members<'a>) {
        match item.string("type").as_deref() {
            Some("function_call" | "custom_tool_call" | "shell_call" | "local_shell_call") => {
                self.call(item, "call_id")
            }
            Some("function_call_output" | "custom_tool_call_output") => {
                self.result(item, "call_id", texts(item.get("output")));
            }
            Some("local_shell_call_output") => {
                let id_key = if item.get("call_id").is_some() { "call_id" } else { "id" };
                self.result(item, id_key, texts(item.get("output")));
            }
            Some("shell_call_output") => {
                let commands = item.items("output").into_iter();
                let streams = commands.flat_map(|command| [command.get("stdout"), command.get("stderr")]);
                self.result(item, "call_id", streams.flat_map(texts).filter(|text| text.text() != "\"\"").collect());
            }
            _ => {}
        }
    }

    fn block(&mut self, block: &Members<'a>) {
        match block.string("type").as_deref() {
            Some("tool_use") => self.call(block, "id"),
            Some("tool_result") => self.result(block, "tool_use_id", texts(block.get("content"))),
            _ => {}
        }
    }

    fn call(&mut self, call: &Members<'a>, id_key: &str) {
        self.calls.extend(call.string(id_key).map(|id| (id, Call::read(call))));
    }

    fn result(&mut self, result: &Members<'a>, id_key: &str, texts: Vec<Json<'a>>) {
        let call = result.string(id_key).and_then(|id| self.calls.get(&id));
        if is_called_by_code(result) || call.map_or(self.may_need_exact_results, |call| call.needs_exact_result) {
            return;
        }
        let tool = call.and_then(|call| call.tool.clone()).or_else(|| result.string("name"));
        self.results.extend(texts.into_iter().map(|text| ToolResult { text, tool: tool.clone() }));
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

/// Hosts put the server's name before a tool's, or list the tool within a namespace.
fn is_retrieve(tool: Json<'_>) -> bool {
    let tool = tool.members();
    tool_name(&tool).is_some_and(|name| name.ends_with(RETRIEVE_TOOL))
        || tool.items("tools").into_iter().any(is_retrieve)
}
