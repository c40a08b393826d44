//! What the model is given for one step, and what each part of that costs.

use merak_analysis::cost::count;
use merak_compress::{Mode, RETRIEVE_TOOL, compress};
use merak_model::{Message, Part, Prompt, ToolCall, ToolDefinition, ToolResult};
use merak_wire::json::Object;
use merak_wire::text::counted;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{CallStatus, ChatCall, Conversation, StepStatus, Toolbox, Turn};

pub struct Context {
    pub prompt: Prompt,
    pub tokens: TokenSplit,
    /// What was renamed, left out, masked or compressed, in sentences.
    pub changes: Vec<String>,
}

/// Merak's own count, in o200k_base tokens. It leaves out images, reasoning and the provider's own wrapping.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct TokenSplit {
    pub definitions: usize,
    pub system: usize,
    pub conversation: usize,
    /// Of calls, and what apps have told the model.
    pub results: usize,
}

/// Of the results that compression has shortened.
#[derive(Default)]
struct Savings {
    texts: usize,
    tokens_before: usize,
    tokens_after: usize,
}

impl Context {
    /// This counts and compresses, so it belongs on a thread of its own.
    pub fn of(conversation: &Conversation, toolbox: &Toolbox) -> Self {
        let own_prompt = Some(conversation.settings.system_prompt.clone()).filter(|text| !text.trim().is_empty());
        let system =
            own_prompt.into_iter().chain(toolbox.instructions.iter().cloned()).collect::<Vec<_>>().join("\n\n");
        let tools = toolbox.tools.iter().map(|tool| tool.definition.clone()).collect();
        let (mut messages, mut changes, mut savings) = (Vec::new(), toolbox.changes.clone(), Savings::default());
        let mut app_tokens = 0;
        for turn in &conversation.turns {
            match turn {
                Turn::User { content, .. } => messages.push(Message::User(content.clone())),
                Turn::AppContext { tool, content, .. } => {
                    let parts = app_context(tool, content);
                    app_tokens += tokens_of(&parts);
                    messages.push(Message::User(parts));
                }
                Turn::Assistant(step) if step.status == StepStatus::Answered => {
                    let mut results = Vec::new();
                    for (asked, call) in step.answer.calls.iter().zip(&step.calls) {
                        let compresses = conversation.settings.compresses_results && call.tool.name != RETRIEVE_TOOL;
                        results.push(result_of(asked, call, compresses.then_some(&mut savings)));
                        let about = format!("The call of {} in step {}", call.tool.name, step.number);
                        changes.extend(call.changes.iter().map(|change| format!("{about}: {change}")));
                    }
                    messages.push(Message::Assistant(step.answer.clone()));
                    messages.extend((!results.is_empty()).then_some(Message::Results(results)));
                }
                Turn::Assistant(_) => {}
            }
        }
        if savings.texts > 0 {
            let Savings { texts, tokens_before, tokens_after } = savings;
            changes.push(format!(
                "Compressed {} from {tokens_before} to {tokens_after} tokens.",
                counted(texts, "result")
            ));
        }
        let mut context = Self::counted(Prompt { system, tools, messages, most_output_tokens: None }, changes);
        context.tokens.conversation -= app_tokens;
        context.tokens.results += app_tokens;
        context
    }

    pub(super) fn counted(prompt: Prompt, changes: Vec<String>) -> Self {
        let definitions = prompt.tools.iter().map(definition_tokens).sum();
        let mut tokens = TokenSplit { definitions, system: count(&prompt.system), ..TokenSplit::default() };
        for message in &prompt.messages {
            match message {
                Message::User(parts) => tokens.conversation += tokens_of(parts),
                Message::Assistant(answer) => {
                    let calls = answer.calls.iter().map(|call| count(&call.name) + count(&call.arguments));
                    tokens.conversation += count(&answer.text) + calls.sum::<usize>();
                }
                Message::Results(results) => {
                    tokens.results += results.iter().map(|result| tokens_of(&result.content)).sum::<usize>();
                }
            }
        }
        Self { prompt, tokens, changes }
    }
}

fn app_context(tool: &str, content: &[Part]) -> Vec<Part> {
    let opening = match content {
        [] => format!("[The app of {tool} takes back what it has reported.]"),
        _ => format!("[The app of {tool}, which the user sees, reports this in place of anything earlier:]"),
    };
    [&[Part::text(opening)], content].concat()
}

fn result_of(asked: &ToolCall, call: &ChatCall, savings: Option<&mut Savings>) -> ToolResult {
    let mut content = call.result.clone();
    if let Some(savings) = savings {
        content.iter_mut().for_each(|part| savings.compress(part));
    }
    if call.is_edited {
        content.push(Part::text(format!("[The user changed the arguments of this call to {}]", call.arguments)));
    }
    ToolResult { call_id: asked.id.clone(), content, is_error: call.status != CallStatus::Ok }
}

impl Savings {
    fn compress(&mut self, part: &mut Part) {
        let Part::Text { text } = part else { return };
        let compressed = compress(text, Mode::Standard);
        if compressed.tokens < compressed.original_tokens {
            self.texts += 1;
            self.tokens_before += compressed.original_tokens;
            self.tokens_after += compressed.tokens;
            *text = compressed.text.into_owned();
        }
    }
}

fn tokens_of(parts: &[Part]) -> usize {
    parts.iter().filter_map(Part::as_text).map(count).sum()
}

/// Counted as everywhere else in Merak, so that the figures agree.
fn definition_tokens(tool: &ToolDefinition) -> usize {
    let named = Object::new().with_string("name", &tool.name);
    let described = tool.description.iter().fold(named, |named, text| named.with_string("description", text));
    merak_analysis::cost::tool_cost(described.with("inputSchema", tool.schema.json()).build().json().text()).tokens
}
