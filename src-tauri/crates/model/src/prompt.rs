//! What a model is given and what it answers, in a form that is the same for every API.

use merak_wire::json::JsonBuf;
use merak_wire::{Json, text};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Debug, Clone, Default)]
pub struct Prompt {
    pub system: String,
    pub tools: Vec<ToolDefinition>,
    pub messages: Vec<Message>,
    pub most_output_tokens: Option<u64>,
}

impl Prompt {
    pub fn has_in_result(&self, text: &str) -> bool {
        let holds =
            |result: &ToolResult| result.content.iter().filter_map(Part::as_text).any(|part| part.contains(text));
        self.messages.iter().any(|message| matches!(message, Message::Results(results) if results.iter().any(holds)))
    }
}

#[derive(Debug, Clone)]
pub struct ToolDefinition {
    /// At most 64 of `A-Za-z0-9_-`, which every API takes.
    pub name: String,
    pub description: Option<String>,
    pub schema: JsonBuf,
}

#[derive(Debug, Clone)]
pub enum Message {
    User(Vec<Part>),
    Assistant(Answer),
    /// One for each call of the answer before it.
    Results(Vec<ToolResult>),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Part {
    Text {
        text: String,
    },
    /// `data` is base64.
    Image {
        mime_type: String,
        data: String,
    },
}

impl Part {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text { text: text.into() }
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text { text } = self { Some(text) } else { None }
    }

    /// The texts among `parts`, a paragraph each.
    pub fn joined_text(parts: &[Self]) -> String {
        parts.iter().filter_map(Self::as_text).collect::<Vec<_>>().join("\n\n")
    }
}

#[derive(Debug, Clone)]
pub struct ToolResult {
    pub call_id: String,
    pub content: Vec<Part>,
    pub is_error: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    pub text: String,
    /// As much of it as the provider lets people read.
    pub reasoning: String,
    pub calls: Vec<ToolCall>,
    pub stop_reason: StopReason,
    pub usage: Option<Usage>,
    pub original: Option<Original>,
}

impl Answer {
    pub fn is_blank(&self) -> bool {
        self.calls.is_empty() && self.text.trim().is_empty()
    }

    /// Why it is no whole answer.
    pub fn warning(&self) -> Option<&'static str> {
        match self.stop_reason {
            StopReason::Finished => self.is_blank().then_some("The model's answer is empty."),
            StopReason::Length => Some("The answer is cut short: the model reached its limit of tokens."),
            StopReason::Refused => Some("The model or its provider declined to answer."),
        }
    }
}

/// An answer in its provider's own form, signatures and unknown fields included, to be sent back as it came.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Original {
    /// The API, address and model that gave it. Any other is sent only its text and calls.
    pub source: String,
    /// A digest of all that came before it, where its reasoning is valid only after exactly that.
    pub prefix_digest: Option<String>,
    pub json: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// As the model wrote them, which may not be JSON at all.
    pub arguments: String,
}

impl ToolCall {
    /// Models write nothing at all for a tool without parameters.
    pub fn parsed_arguments(&self) -> Result<Json<'_>, String> {
        match Json::parse(&self.arguments) {
            _ if self.arguments.trim().is_empty() => Ok(Json::EMPTY_OBJECT),
            Ok(arguments) if arguments.is_object() => Ok(arguments),
            Ok(_) => Err("they are not a JSON object".into()),
            Err(error) => Err(format!("they are not valid JSON: {error}")),
        }
    }

    /// Providers refuse a conversation that holds broken arguments, so those go back as an empty object.
    pub(crate) fn arguments_to_send_back(&self) -> Json<'_> {
        self.parsed_arguments().unwrap_or(Json::EMPTY_OBJECT)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum StopReason {
    #[default]
    Finished,
    /// It ran into the limit of output tokens, or the end of its context.
    Length,
    /// The model or a filter declined to answer.
    Refused,
}

/// Tokens, as the provider counts them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Usage {
    /// All of the input, the cached part included.
    pub input: u64,
    pub cached: u64,
    pub output: u64,
}

impl Answer {
    /// In a few words, as for a row of the timeline.
    pub fn summary(&self) -> String {
        match self.calls.iter().map(|call| call.name.as_str()).collect::<Vec<_>>().join(", ") {
            names if !self.calls.is_empty() => format!("asks for {}", text::excerpt(names.as_bytes(), 160)),
            _ if self.text.trim().is_empty() => "says nothing".into(),
            _ => text::excerpt(self.text.trim_start().as_bytes(), 160),
        }
    }
}
