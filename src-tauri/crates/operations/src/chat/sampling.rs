//! Having a model answer a server's sampling request. Whoever calls this has shown the request to the user.

use merak_base::Result;
use merak_client::Connection;
use merak_model::{Answer, Message, ModelClient, Part, Prompt, StopReason, ToolCall, ToolDefinition, ToolResult};
use merak_wire::Json;
use merak_wire::json::{JsonBuf, Object};

use super::step::ask_and_report;
use super::{Context, parts_of};
use crate::in_background;

/// The result to send back. The model is given nothing but the request: no chat, and no tool of any server.
pub async fn answer_sampling(model: &ModelClient, connection: &Connection, params: Json<'_>) -> Result<JsonBuf> {
    let mut changes = Vec::new();
    let prompt = prompt_of(params, &|text| connection.mask(text), &mut changes);
    let context = in_background(move || Ok(Context::counted(prompt, changes))).await?;
    let asked = ask_and_report("sampling".into(), model, &context, connection.recorder(), |_| {}).await;
    Ok(result_of(&asked.map_err(|refused| refused.failure)?, &model.model.id))
}

fn prompt_of(params: Json<'_>, mask: &dyn Fn(&str) -> String, changes: &mut Vec<String>) -> Prompt {
    let params = params.members();
    let mut messages = Vec::new();
    for message in params.items("messages") {
        let content = message.get("content").unwrap_or(Json::EMPTY_OBJECT);
        let (mut parts, mut calls, mut results) = (Vec::new(), Vec::new(), Vec::new());
        for block in if content.is_object() { vec![content] } else { content.items() } {
            let said = |key| block.get(key).map(Json::plain).unwrap_or_default();
            match &*said("type") {
                "tool_use" => {
                    calls.push(ToolCall { id: said("id"), name: said("name"), arguments: mask(&said("input")) })
                }
                "tool_result" => results.push(ToolResult {
                    call_id: said("toolUseId"),
                    content: parts_of(block, mask, changes),
                    is_error: block.get("isError").is_some_and(Json::is_true),
                }),
                _ => parts.extend(parts_of(Object::new().with("content", block).build().json(), mask, changes)),
            }
        }
        if message.get("role").and_then(Json::string).as_deref() == Some("assistant") {
            messages.push(Message::Assistant(Answer { text: Part::joined_text(&parts), calls, ..Answer::default() }));
        } else {
            messages.extend((!results.is_empty()).then_some(Message::Results(results)));
            messages.extend((!parts.is_empty()).then_some(Message::User(parts)));
        }
    }
    let ignored = ["temperature", "stopSequences", "modelPreferences", "includeContext", "toolChoice"];
    let ignored: Vec<_> = ignored.into_iter().filter(|key| params.get(key).is_some()).collect();
    changes.extend((!ignored.is_empty()).then(|| format!("Not passed on: {}.", ignored.join(", "))));
    let definition = |tool: Json<'_>| {
        let (name, description) = (tool.get("name")?.string()?, tool.get("description").and_then(Json::string));
        Some(ToolDefinition { name, description, schema: tool.get("inputSchema")?.to_buf() })
    };
    let mode = params.get("toolChoice").and_then(|choice| choice.get("mode")?.string());
    let tools = if mode.as_deref() == Some("none") { Vec::new() } else { params.items("tools") };
    Prompt {
        system: mask(&params.string("systemPrompt").unwrap_or_default()),
        tools: tools.into_iter().filter_map(definition).collect(),
        messages,
        most_output_tokens: params.get("maxTokens").and_then(|most| most.text().parse().ok()),
    }
}

fn result_of(answer: &Answer, model_id: &str) -> JsonBuf {
    let text = Object::new().with_string("type", "text").with_string("text", &answer.text).build();
    let tool_use = |call: &ToolCall| {
        let named =
            Object::new().with_string("type", "tool_use").with_string("id", &call.id).with_string("name", &call.name);
        named.with("input", call.parsed_arguments().unwrap_or(Json::EMPTY_OBJECT)).build()
    };
    let (content, stop_reason) = match answer.stop_reason {
        StopReason::Length => (text, "maxTokens"),
        _ if answer.calls.is_empty() => (text, "endTurn"),
        _ => {
            let blocks: Vec<_> = (!answer.text.is_empty())
                .then_some(text)
                .into_iter()
                .chain(answer.calls.iter().map(tool_use))
                .collect();
            (JsonBuf::array(blocks.iter().map(JsonBuf::json)), "toolUse")
        }
    };
    let message = Object::new().with_string("role", "assistant").with("content", content.json());
    message.with_string("model", model_id).with_string("stopReason", stop_reason).build()
}
