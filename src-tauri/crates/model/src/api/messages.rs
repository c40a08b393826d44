//! Anthropic's Messages.

use indexmap::IndexMap;
use merak_wire::Json;
use merak_wire::json::{JsonBuf, JsonKind, Object};
use merak_wire::text::counted;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::ending::{Unfinished, stop_reason};
use super::pieces::PiecedObject;
use super::{
    AnswerReader, Delta, Writer, array, count_at, definition, from_role, is_blank, made, string_at, typed, with_tools,
};
use crate::{Answer, Message, Part, Prompt, ToolCall, ToolResult, Usage};

/// The API demands a limit.
const USUAL_OUTPUT_TOKENS: u64 = 8192;

/// The request's members, and the digest that the thinking in its answer is bound to.
pub(super) fn members(prompt: &Prompt, writer: &mut Writer) -> (Object, String) {
    let tools: Vec<_> = prompt.tools.iter().map(|tool| definition(tool, "input_schema").build()).collect();
    let prefix = Sha256::new().chain_update(array(&tools).json().text()).chain_update(&prompt.system);
    let mut history = History { messages: Vec::new(), prefix };
    let (mut from_user, mut stale_thinking) = (Vec::new(), 0);
    for message in prompt.messages.iter().filter(|message| !is_blank(message)) {
        match message {
            Message::User(parts) => from_user.extend(blocks(&writer.usable(parts)).into_iter().map(made)),
            Message::Results(results) => from_user.extend(results.iter().map(|result| result_block(result, writer))),
            Message::Assistant(answer) => {
                history.push("user", &std::mem::take(&mut from_user));
                let Some((original, json)) = writer.original(answer) else {
                    history.push("assistant", &rebuilt(answer));
                    continue;
                };
                let mut blocks: Vec<_> = json.items().into_iter().map(Json::to_buf).collect();
                if original.prefix_digest != Some(history.digest()) {
                    let is_thinking = |block: &mut JsonBuf| string_at(block.json(), &["type"]).ends_with("thinking");
                    stale_thinking += blocks.extract_if(.., is_thinking).count();
                }
                history.push("assistant", &blocks);
            }
        }
    }
    history.push("user", &from_user);
    if stale_thinking > 0 {
        writer.changes.push(format!(
            "Left out {}: the tools, the system prompt or an earlier turn has changed since, so it would be refused.",
            counted(stale_thinking, "thinking block")
        ));
    }
    let mut members =
        Object::new().with("max_tokens", made(prompt.most_output_tokens.unwrap_or(USUAL_OUTPUT_TOKENS)).json());
    if !prompt.system.is_empty() {
        members = members.with_string("system", &prompt.system);
    }
    let members = with_tools(members.with("messages", array(&history.messages).json()), &tools);
    (members.with("cache_control", typed("ephemeral").build().json()), history.digest())
}

/// The messages so far, with a digest of them and of all that stands before them.
struct History {
    messages: Vec<JsonBuf>,
    prefix: Sha256,
}

impl History {
    fn push(&mut self, role: &str, blocks: &[JsonBuf]) {
        if !blocks.is_empty() {
            let message = from_role(role, &array(blocks));
            self.prefix.update(message.json().text());
            self.messages.push(message);
        }
    }

    fn digest(&self) -> String {
        format!("{:x}", self.prefix.clone().finalize())
    }
}

fn blocks(parts: &[Part]) -> Vec<Value> {
    let block = |part: &Part| match part {
        Part::Text { text } => json!({ "type": "text", "text": text }),
        Part::Image { mime_type, data } => {
            json!({ "type": "image", "source": { "type": "base64", "media_type": mime_type, "data": data } })
        }
    };
    parts.iter().map(block).collect()
}

fn result_block(result: &ToolResult, writer: &mut Writer) -> JsonBuf {
    let mut parts = writer.usable(&result.content);
    // Anthropic refuses `is_error` on a result that is empty or holds an image.
    let may_be_flagged = !parts.is_empty() && parts.iter().all(|part| matches!(part, Part::Text { .. }));
    if result.is_error && !may_be_flagged {
        parts.insert(0, Part::text("Error: the tool failed."));
    }
    let (id, is_error) = (acceptable_id(&result.call_id), result.is_error && may_be_flagged);
    made(json!({ "type": "tool_result", "tool_use_id": id, "content": blocks(&parts), "is_error": is_error }))
}

/// A chat may have begun with a model whose ids hold other characters.
fn acceptable_id(id: &str) -> String {
    id.replace(|character: char| !character.is_ascii_alphanumeric() && character != '-', "_")
}

fn rebuilt(answer: &Answer) -> Vec<JsonBuf> {
    let call = |call: &ToolCall| {
        let named = typed("tool_use").with_string("id", &acceptable_id(&call.id)).with_string("name", &call.name);
        named.with("input", call.arguments_to_send_back()).build()
    };
    let text = (!answer.text.trim().is_empty()).then(|| typed("text").with_string("text", &answer.text).build());
    text.into_iter().chain(answer.calls.iter().map(call)).collect()
}

#[derive(Default)]
pub(super) struct Reader {
    /// By their index, each with as much of a call's input as has come.
    blocks: IndexMap<u64, (PiecedObject, String)>,
    stop_reason: String,
    /// Later events repeat some of the counts.
    usage: Object,
    has_ended: bool,
}

impl Reader {
    fn take_usage(&mut self, usage: Option<Json<'_>>) {
        for (key, count) in usage.map(Json::members).unwrap_or_default().0 {
            if count.kind() == JsonKind::Number {
                self.usage = std::mem::take(&mut self.usage).with(&key, count);
            }
        }
    }

    fn take_delta(&mut self, index: u64, delta: Json<'_>) -> Vec<Delta> {
        let Some((block, input)) = self.blocks.get_mut(&index) else { return Vec::new() };
        let members = delta.members();
        for (key, piece) in members.0.iter().filter(|(key, _)| key != "type") {
            match key.as_str() {
                "partial_json" => input.push_str(&piece.plain()),
                "citation" => block.append("citations", JsonBuf::array([*piece]).json()),
                _ => block.append(key, *piece),
            }
        }
        members
            .string("text")
            .map(Delta::Text)
            .or(members.string("thinking").map(Delta::Reasoning))
            .into_iter()
            .collect()
    }
}

impl AnswerReader for Reader {
    fn take_event(&mut self, event: Json<'_>) -> Vec<Delta> {
        let (index, member) = (count_at(event, &["index"]), |key| event.get(key).unwrap_or(Json::EMPTY_OBJECT));
        match &*string_at(event, &["type"]) {
            "message_start" => self.take_usage(event.at(&["message", "usage"])),
            "content_block_start" => {
                drop(self.blocks.insert(index, (PiecedObject::of(member("content_block")), String::new())))
            }
            "content_block_delta" => return self.take_delta(index, member("delta")),
            "message_delta" => {
                self.stop_reason = string_at(event, &["delta", "stop_reason"]);
                self.take_usage(event.get("usage"));
            }
            "message_stop" => self.has_ended = true,
            _ => {}
        }
        Vec::new()
    }

    fn take_whole(&mut self, body: Json<'_>) -> Vec<Delta> {
        let blocks = body.members().items("content").into_iter().map(|block| (PiecedObject::of(block), String::new()));
        self.blocks = (0..).zip(blocks).collect();
        self.stop_reason = string_at(body, &["stop_reason"]);
        self.take_usage(body.get("usage"));
        self.has_ended = body.get("content").is_some();
        Vec::new()
    }

    fn finish(self: Box<Self>, _: bool) -> Result<(Answer, JsonBuf), Unfinished> {
        if !self.has_ended {
            return Err(Unfinished::CutOff);
        }
        let (mut answer, mut original) = (Answer::default(), Vec::new());
        for (block, input) in self.blocks.into_values() {
            let mut whole = block.to_object();
            match block.text("type") {
                // The API writes blank texts, and refuses to be sent one.
                "text" if block.text("text").trim().is_empty() => continue,
                "text" => answer.text += block.text("text"),
                "thinking" => answer.reasoning += block.text("thinking"),
                "tool_use" => {
                    let at_start = || whole.build().json().get("input").map(Json::plain).unwrap_or_default();
                    let arguments = if input.is_empty() { at_start() } else { input };
                    let call = ToolCall { id: block.text("id").into(), name: block.text("name").into(), arguments };
                    whole = whole.with("input", call.arguments_to_send_back());
                    answer.calls.push(call);
                }
                _ => {}
            }
            original.push(whole.build());
        }
        answer.stop_reason = stop_reason(&self.stop_reason, !answer.calls.is_empty())?;
        let counts = self.usage.build();
        let count = |key| count_at(counts.json(), &[key]);
        let cached = count("cache_read_input_tokens");
        let input = count("input_tokens").saturating_add(count("cache_creation_input_tokens")).saturating_add(cached);
        answer.usage = (!self.usage.is_empty()).then_some(Usage { input, cached, output: count("output_tokens") });
        Ok((answer, array(&original)))
    }
}
