//! OpenAI's Responses, with nothing stored at the provider.

use merak_wire::Json;
use merak_wire::json::{JsonBuf, Object};
use serde_json::{Value, json};

use super::ending::{Unfinished, stop_reason};
use super::{
    AnswerReader, Delta, Writer, array, count_at, data_url, definition, from_role, is_blank, made, result_text,
    string_at, typed, with_tools,
};
use crate::{Answer, Message, Part, Prompt, StopReason, ToolCall, ToolResult, Usage};

/// The API refuses a lower limit.
const LEAST_OUTPUT_TOKENS: u64 = 16;

pub(super) fn members(prompt: &Prompt, writer: &mut Writer) -> Object {
    let mut input = Vec::new();
    for message in prompt.messages.iter().filter(|message| !is_blank(message)) {
        match message {
            Message::User(parts) => input.push(from_role("user", &made(blocks(&writer.usable(parts))))),
            Message::Assistant(answer) => match writer.original(answer) {
                Some((_, items)) => input.extend(items.items().into_iter().map(Json::to_buf)),
                None => input.extend(rebuilt(answer)),
            },
            Message::Results(results) => input.extend(results.iter().map(|result| output(result, writer))),
        }
    }
    // Without `strict: false` the provider would change what the schema means.
    let tool =
        |tool| typed("function").merged(definition(tool, "parameters")).with("strict", made(false).json()).build();
    let mut members = Object::new();
    if !prompt.system.is_empty() {
        members = members.with_string("instructions", &prompt.system);
    }
    if let Some(most) = prompt.most_output_tokens {
        members = members.with("max_output_tokens", made(most.max(LEAST_OUTPUT_TOKENS)).json());
    }
    with_tools(members.with("input", array(&input).json()), &prompt.tools.iter().map(tool).collect::<Vec<_>>())
        .with("store", made(false).json())
}

fn blocks(parts: &[Part]) -> Vec<Value> {
    let block = |part: &Part| match part {
        Part::Text { text } => json!({ "type": "input_text", "text": text }),
        Part::Image { mime_type, data } => {
            json!({ "type": "input_image", "image_url": data_url(mime_type, data), "detail": "auto" })
        }
    };
    parts.iter().map(block).collect()
}

fn output(result: &ToolResult, writer: &mut Writer) -> JsonBuf {
    let parts = writer.usable(&result.content);
    let text = result_text(&parts, result.is_error);
    let images: Vec<_> = parts.into_iter().filter(|part| part.as_text().is_none()).collect();
    let output: Value = if images.is_empty() {
        text.into()
    } else {
        blocks(&[writer.usable(&[Part::text(text)]), images].concat()).into()
    };
    made(json!({ "type": "function_call_output", "call_id": result.call_id, "output": output }))
}

fn rebuilt(answer: &Answer) -> Vec<JsonBuf> {
    let call = |call: &ToolCall| {
        let arguments = call.arguments_to_send_back().text();
        made(json!({ "type": "function_call", "call_id": call.id, "name": call.name, "arguments": arguments }))
    };
    let text = (!answer.text.is_empty()).then(|| from_role("assistant", &JsonBuf::string(&answer.text)));
    text.into_iter().chain(answer.calls.iter().map(call)).collect()
}

#[derive(Default)]
pub(super) struct Reader {
    items: Vec<JsonBuf>,
    /// Set once the response has ended.
    stop_reason: Option<String>,
    usage: Option<Usage>,
}

impl Reader {
    fn end(&mut self, response: Json<'_>) {
        let items = response.members().items("output");
        if items.len() > self.items.len() {
            self.items = items.into_iter().map(Json::to_buf).collect();
        }
        let reason = response.at(&["incomplete_details", "reason"]).and_then(Json::string);
        self.stop_reason =
            Some(reason.filter(|reason| !reason.is_empty()).unwrap_or_else(|| string_at(response, &["status"])));
        self.usage = response.get("usage").filter(|usage| usage.is_object()).map(|usage| Usage {
            input: count_at(usage, &["input_tokens"]),
            cached: count_at(usage, &["input_tokens_details", "cached_tokens"]),
            output: count_at(usage, &["output_tokens"]),
        });
    }
}

impl AnswerReader for Reader {
    fn take_event(&mut self, event: Json<'_>) -> Vec<Delta> {
        let delta = || string_at(event, &["delta"]);
        match string_at(event, &["type"]).trim_start_matches("response.") {
            "output_text.delta" | "refusal.delta" => return vec![Delta::Text(delta())],
            "reasoning_summary_text.delta" | "reasoning_text.delta" => return vec![Delta::Reasoning(delta())],
            "output_item.done" => self.items.extend(event.get("item").map(Json::to_buf)),
            "completed" | "incomplete" | "failed" => self.end(event.get("response").unwrap_or(Json::EMPTY_OBJECT)),
            _ => {}
        }
        Vec::new()
    }

    fn take_whole(&mut self, body: Json<'_>) -> Vec<Delta> {
        if body.get("output").is_some() {
            self.end(body);
        }
        Vec::new()
    }

    fn finish(self: Box<Self>, _: bool) -> Result<(Answer, JsonBuf), Unfinished> {
        let stop_reason = stop_reason(&self.stop_reason.ok_or(Unfinished::CutOff)?, true)?;
        let mut answer = Answer { stop_reason, usage: self.usage, ..Answer::default() };
        let (mut texts, mut reasoning, mut items) = (Vec::new(), Vec::new(), self.items);
        for item in &mut items {
            let members = item.json().members();
            let text_of = |part: Json<'_>| part.get("text").or(part.get("refusal"))?.string();
            let parts = ["summary", "content"].into_iter().flat_map(|key| members.items(key)).filter_map(text_of);
            match members.string("type").as_deref() {
                Some("message") => {
                    texts.push(parts.collect::<String>());
                    if members.items("content").into_iter().any(|part| string_at(part, &["type"]) == "refusal") {
                        answer.stop_reason = StopReason::Refused;
                    }
                }
                Some("reasoning") => reasoning.extend(parts),
                Some("function_call") => {
                    let [id, name, arguments] =
                        ["call_id", "name", "arguments"].map(|key| members.string(key).unwrap_or_default());
                    let call = ToolCall { id, name, arguments };
                    let sent_back = call.arguments_to_send_back().text();
                    *item = Object::of(item.json()).with_string("arguments", sent_back).build();
                    answer.calls.push(call);
                }
                _ => {}
            }
        }
        (answer.text, answer.reasoning) = (texts.join("\n\n"), reasoning.join("\n\n"));
        Ok((answer, array(&items)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_is_no_answer() {
        let mut reader = Box::<Reader>::default();
        let body = r#"{"output":[{"type":"message","content":[{"type":"refusal","refusal":"No."}]}]}"#;
        reader.take_whole(Json::parse(body).unwrap());
        assert_eq!(reader.finish(false).unwrap().0.stop_reason, StopReason::Refused);
    }
}
