//! OpenAI's Chat Completions.

use merak_wire::Json;
use merak_wire::json::{JsonBuf, JsonKind, Object};
use serde_json::json;

use super::ending::{Unfinished, stop_reason};
use super::pieces::PiecedObject;
use super::{
    AnswerReader, Delta, Writer, array, count_at, data_url, definition, from_role, is_blank, made, result_text,
    string_at, typed, with_tools,
};
use crate::{Answer, Message, Part, Prompt, StopReason, ToolCall, Usage};

const TEXT_MEMBERS: [&str; 2] = ["content", "refusal"];
const REASONING_MEMBERS: [&str; 2] = ["reasoning_content", "reasoning"];

pub(super) fn members(prompt: &Prompt, writer: &mut Writer) -> Object {
    let mut messages = Vec::new();
    if !prompt.system.is_empty() {
        messages.push(from_role("system", &JsonBuf::string(&prompt.system)));
    }
    // Many chat templates refuse two messages of the user in a row, so they are sent as one.
    let mut from_user = Vec::new();
    for message in prompt.messages.iter().filter(|message| !is_blank(message)) {
        match message {
            Message::User(parts) => from_user.extend(writer.usable(parts)),
            Message::Assistant(answer) => {
                messages.extend(user_message(&std::mem::take(&mut from_user)));
                messages.push(writer.original(answer).map_or_else(|| rebuilt(answer), |(_, json)| json.to_buf()));
            }
            Message::Results(results) => {
                for result in results {
                    let parts = writer.usable(&result.content);
                    let mut text = result_text(&parts, result.is_error);
                    // A tool's message holds only text.
                    let images: Vec<_> = parts.into_iter().filter(|part| part.as_text().is_none()).collect();
                    if !images.is_empty() {
                        text = format!("{text}\n[The result's images follow in the next message.]").trim().into();
                        from_user.push(Part::text(format!("The images in the result of call {}:", result.call_id)));
                        from_user.extend(images);
                    }
                    messages.push(made(json!({ "role": "tool", "tool_call_id": result.call_id, "content": text })));
                }
            }
        }
    }
    messages.extend(user_message(&from_user));

    let tool = |tool| typed("function").with("function", definition(tool, "parameters").build().json()).build();
    let members = Object::new().with("messages", array(&messages).json());
    let members = with_tools(members, &prompt.tools.iter().map(tool).collect::<Vec<_>>())
        .with("stream_options", made(json!({ "include_usage": true })).json());
    // Local servers know only the older of the two names for this.
    prompt.most_output_tokens.into_iter().fold(members, |members, most| members.with("max_tokens", made(most).json()))
}

fn user_message(parts: &[Part]) -> Option<JsonBuf> {
    let block = |part: &Part| match part {
        Part::Text { text } => json!({ "type": "text", "text": text }),
        Part::Image { mime_type, data } => {
            json!({ "type": "image_url", "image_url": { "url": data_url(mime_type, data) } })
        }
    };
    let is_all_text = parts.iter().all(|part| part.as_text().is_some());
    let content =
        if is_all_text { made(Part::joined_text(parts)) } else { made(parts.iter().map(block).collect::<Vec<_>>()) };
    (!parts.is_empty()).then(|| from_role("user", &content))
}

fn rebuilt(answer: &Answer) -> JsonBuf {
    let calls: Vec<_> = answer.calls.iter().map(|call| call_members(call).build()).collect();
    assistant_message(Object::new().with_string("content", &answer.text), &calls)
}

fn call_members(call: &ToolCall) -> Object {
    let function = json!({ "name": call.name, "arguments": call.arguments_to_send_back().text() });
    typed("function").with_string("id", &call.id).with("function", made(function).json())
}

fn assistant_message(members: Object, calls: &[JsonBuf]) -> JsonBuf {
    let message = Object::new().with_string("role", "assistant").with("content", made(()).json()).merged(members);
    (if calls.is_empty() { message } else { message.with("tool_calls", array(calls).json()) }).build()
}

#[derive(Default)]
pub(super) struct Reader {
    message: PiecedObject,
    /// Of a `content` that came as a list, all but the text. Mistral gives its thinking so.
    other_parts: Vec<JsonBuf>,
    calls: Vec<PiecedCall>,
    has_choice: bool,
    finish_reason: Option<String>,
    usage: Option<Usage>,
}

struct PiecedCall {
    index: Option<String>,
    call: ToolCall,
    /// Such as Gemini's signature.
    other_members: PiecedObject,
}

impl Reader {
    fn take_choice(&mut self, body: Json<'_>, member: &str) -> Vec<Delta> {
        if let Some(usage) = body.get("usage").filter(|usage| usage.is_object()) {
            let input = count_at(usage, &["prompt_tokens"]);
            // Some endpoints count thinking in the total alone.
            let beyond_input = count_at(usage, &["total_tokens"]).saturating_sub(input);
            self.usage = Some(Usage {
                input,
                cached: count_at(usage, &["prompt_tokens_details", "cached_tokens"]),
                output: count_at(usage, &["completion_tokens"]).max(beyond_input),
            });
        }
        let Some(choice) = body.members().items("choices").first().copied() else { return Vec::new() };
        let reason = choice.get("finish_reason").and_then(Json::string).filter(|reason| !reason.is_empty());
        self.finish_reason = reason.or(self.finish_reason.take());
        self.has_choice = true;
        let (members, mut of_parts) = (choice.get(member).map(Json::members).unwrap_or_default(), Vec::new());
        for (key, piece) in &members.0 {
            let is_pieced = TEXT_MEMBERS.contains(&&**key) || REASONING_MEMBERS.contains(&&**key);
            match piece.kind() {
                _ if key == "tool_calls" => piece.items().into_iter().for_each(|call| self.take_call(call)),
                JsonKind::Array if key == "content" => {
                    of_parts.extend(piece.items().into_iter().map(|part| self.take_part(part)))
                }
                JsonKind::String if !is_pieced => self.message.set(key, *piece),
                _ => self.message.append(key, *piece),
            }
        }
        let reasoning = REASONING_MEMBERS.iter().find_map(|key| members.string(key)).map(Delta::Reasoning);
        reasoning
            .into_iter()
            .chain(TEXT_MEMBERS.iter().filter_map(|key| members.string(key)).map(Delta::Text))
            .chain(of_parts)
            .collect()
    }

    fn take_part(&mut self, part: Json<'_>) -> Delta {
        let Some(text) = part.get("text").filter(|text| text.kind() == JsonKind::String) else {
            self.other_parts.push(part.to_buf());
            return Delta::Reasoning(thinking_in(part));
        };
        self.message.append("content", text);
        Delta::Text(text.plain())
    }

    fn take_call(&mut self, piece: Json<'_>) {
        let (index, id) = (piece.get("index").map(Json::plain), string_at(piece, &["id"]));
        let name = string_at(piece, &["function", "name"]);
        let arguments = piece.at(&["function", "arguments"]).filter(|arguments| arguments.kind() != JsonKind::Null);
        let arguments = arguments.map(Json::plain).unwrap_or_default();
        // Some endpoints give every call the same index or none, and only a new id or name tells them apart.
        let is_continued = |known: &PiecedCall| match (id.is_empty() || known.call.id.is_empty(), &index) {
            (false, _) => known.call.id == id,
            (true, Some(_)) => !begins_another(&known.call, &name, &arguments),
            (true, None) => name.is_empty(),
        };
        let latest = self.calls.iter().rposition(|known| known.index == index);
        let place = latest.filter(|&place| is_continued(&self.calls[place])).unwrap_or_else(|| {
            let call = ToolCall { id: String::new(), name: String::new(), arguments: String::new() };
            self.calls.push(PiecedCall { index, call, other_members: PiecedObject::default() });
            self.calls.len() - 1
        });
        let PiecedCall { call, other_members, .. } = &mut self.calls[place];
        for (known, given) in [(&mut call.id, id), (&mut call.name, name)] {
            if !given.is_empty() {
                *known = given;
            }
        }
        call.arguments.push_str(&arguments);
        for (key, value) in piece.members().0 {
            if !["index", "id", "type", "function"].contains(&&*key) {
                other_members.append(&key, value);
            }
        }
    }
}

/// Whether a piece with this name and these arguments cannot belong to `call`. Some endpoints name the tool in every piece.
fn begins_another(call: &ToolCall, name: &str, arguments: &str) -> bool {
    let follows_whole_arguments = || arguments.starts_with('{') && Json::parse(&call.arguments).is_ok();
    !name.is_empty() && !call.name.is_empty() && (name != call.name || follows_whole_arguments())
}

fn thinking_in(part: Json<'_>) -> String {
    part.members().items("thinking").into_iter().map(|thought| string_at(thought, &["text"])).collect()
}

impl AnswerReader for Reader {
    fn take_event(&mut self, event: Json<'_>) -> Vec<Delta> {
        self.take_choice(event, "delta")
    }

    fn take_whole(&mut self, body: Json<'_>) -> Vec<Delta> {
        if body.get("choices").is_some() {
            self.finish_reason = Some("stop".into());
        }
        self.take_choice(body, "message")
    }

    fn finish(mut self: Box<Self>, saw_done_mark: bool) -> Result<(Answer, JsonBuf), Unfinished> {
        if !self.has_choice || (self.finish_reason.is_none() && !saw_done_mark) {
            return Err(Unfinished::CutOff);
        }
        let stop_reason = match stop_reason(self.finish_reason.as_deref().unwrap_or_default(), !self.calls.is_empty())?
        {
            StopReason::Finished if !self.message.text("refusal").is_empty() => StopReason::Refused,
            other => other,
        };
        for pieced in self.calls.iter_mut().filter(|pieced| pieced.call.id.is_empty()) {
            pieced.call.id = format!("call_{:016x}", fastrand::u64(..));
        }
        let whole_call =
            |pieced: &PiecedCall| call_members(&pieced.call).merged(pieced.other_members.to_object()).build();
        let thinking: String = self.other_parts.iter().map(|part| thinking_in(part.json())).collect();
        let mut members = self.message.to_object();
        if !self.other_parts.is_empty() {
            let text = Some(self.message.text("content")).filter(|text| !text.is_empty());
            self.other_parts.extend(text.map(|text| typed("text").with_string("text", text).build()));
            members = members.with("content", array(&self.other_parts).json());
        }
        let original = assistant_message(members, &self.calls.iter().map(whole_call).collect::<Vec<_>>());
        let reasoning = REASONING_MEMBERS.iter().map(|key| self.message.text(key)).find(|text| !text.is_empty());
        let answer = Answer {
            text: TEXT_MEMBERS.map(|key| self.message.text(key)).concat(),
            reasoning: reasoning.map_or(thinking, Into::into),
            calls: self.calls.into_iter().map(|pieced| pieced.call).collect(),
            stop_reason,
            usage: self.usage,
            original: None,
        };
        Ok((answer, original))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn calls_of(pieces: &[&str]) -> Vec<(String, String)> {
        let mut reader = Box::<Reader>::default();
        for piece in pieces {
            let event = format!(r#"{{"choices":[{{"delta":{{"tool_calls":[{piece}]}}}}]}}"#);
            reader.take_event(Json::parse(&event).unwrap());
        }
        let calls = reader.finish(true).unwrap().0.calls;
        assert!(calls.iter().all(|call| !call.id.is_empty()));
        calls.into_iter().map(|call| (call.name, call.arguments)).collect()
    }

    #[test]
    fn a_refusal_is_no_answer() {
        let mut reader = Box::<Reader>::default();
        reader.take_whole(Json::parse(r#"{"choices":[{"message":{"content":null,"refusal":"No."}}]}"#).unwrap());
        assert_eq!(reader.finish(false).unwrap().0.stop_reason, StopReason::Refused);
    }

    #[test]
    fn calls_are_told_apart_however_an_endpoint_numbers_them() {
        let wanted = [("a".to_owned(), r#"{"n":1.50}"#.to_owned()), ("b".into(), "{}".into())];
        let interleaved = [
            r#"{"index":0,"id":"x","function":{"name":"a","arguments":"{\"n\":"}}"#,
            r#"{"index":1,"id":"y","function":{"name":"b","arguments":"{}"}}"#,
            r#"{"index":0,"id":null,"function":{"name":null,"arguments":"1.50}"}}"#,
        ];
        let under_one_index = [
            r#"{"index":0,"id":"x","function":{"name":"a","arguments":"{\"n\":1.50}"}}"#,
            r#"{"index":0,"id":"y","function":{"name":"b","arguments":"{}"}}"#,
        ];
        let unnumbered = [
            r#"{"id":"","function":{"name":"a","arguments":{"n":1.50}}}"#,
            r#"{"function":{"name":"b","arguments":{}}}"#,
        ];
        let under_one_index_without_ids = [
            r#"{"index":0,"id":"","function":{"name":"a","arguments":"{\"n\":"}}"#,
            r#"{"index":0,"id":"","function":{"name":"a","arguments":"1.50}"}}"#,
            r#"{"index":0,"id":"","function":{"name":"b","arguments":"{}"}}"#,
        ];
        for pieces in [&interleaved[..], &under_one_index, &unnumbered, &under_one_index_without_ids] {
            assert_eq!(calls_of(pieces), wanted);
        }
        let twice = r#"{"index":0,"function":{"name":"b","arguments":"{}"}}"#;
        assert_eq!(calls_of(&[twice, twice]), [wanted[1].clone(), wanted[1].clone()]);
    }

    #[test]
    fn content_in_parts_keeps_its_text_and_its_thinking() {
        let mut reader = Box::<Reader>::default();
        let thinking = json!({ "type": "thinking", "thinking": [{ "type": "text", "text": "Hm." }] });
        for content in [json!(""), json!([thinking]), json!([{ "type": "text", "text": "Shipped" }]), json!(" today.")]
        {
            reader.take_event(made(json!({ "choices": [{ "delta": { "content": content } }] })).json());
        }
        let (answer, original) = reader.finish(true).unwrap();
        assert_eq!((&*answer.text, &*answer.reasoning), ("Shipped today.", "Hm."));
        let sent_back = json!([thinking, { "type": "text", "text": "Shipped today." }]);
        assert_eq!(original.json().get("content").unwrap().text(), sent_back.to_string());
    }

    #[test]
    fn thinking_that_only_the_total_holds_counts_as_output() {
        let mut reader = Box::<Reader>::default();
        let usage = json!({ "prompt_tokens": 50, "completion_tokens": 10, "total_tokens": 2060 });
        reader.take_whole(made(json!({ "choices": [{ "message": { "content": "Hi" } }], "usage": usage })).json());
        assert_eq!(reader.finish(false).unwrap().0.usage.unwrap().output, 2010);
    }
}
