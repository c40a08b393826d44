//! The three formats. Each writes a request from a prompt, and puts an answer together from a stream's events.

mod chat_completions;
mod ending;
mod messages;
mod pieces;
mod responses;

use merak_base::Result;
use merak_wire::Json;
use merak_wire::json::{JsonBuf, Object};
use merak_wire::text::counted;

pub use self::ending::Unfinished;
use crate::prompt::Original;
use crate::{Answer, Api, Message, Model, Part, Prompt, ToolDefinition};

pub struct Request {
    pub body: JsonBuf,
    /// What could not be sent as it was, in sentences.
    pub changes: Vec<String>,
    pub prefix_digest: Option<String>,
}

/// What an event adds for people to read.
pub enum Delta {
    Text(String),
    Reasoning(String),
}

/// Puts one answer together.
pub trait AnswerReader: Send {
    fn take_event(&mut self, event: Json<'_>) -> Vec<Delta>;
    /// For an endpoint that answers in one piece although a stream was asked for.
    fn take_whole(&mut self, body: Json<'_>) -> Vec<Delta>;
    /// The answer, and its JSON in the provider's own form.
    fn finish(self: Box<Self>, saw_done_mark: bool) -> std::result::Result<(Answer, JsonBuf), Unfinished>;
}

impl Api {
    pub(crate) fn reader(self) -> Box<dyn AnswerReader> {
        match self {
            Self::Chat => Box::<chat_completions::Reader>::default(),
            Self::Responses => Box::<responses::Reader>::default(),
            Self::Messages => Box::<messages::Reader>::default(),
        }
    }
}

pub fn request(model: &Model, prompt: &Prompt) -> Result<Request> {
    let mut writer =
        Writer { source: model.source(), text_only: model.text_only, changes: Vec::new(), images_left_out: 0 };
    let (members, prefix_digest) = match model.api {
        Api::Chat => (chat_completions::members(prompt, &mut writer), None),
        Api::Responses => (responses::members(prompt, &mut writer), None),
        Api::Messages => {
            let (members, digest) = messages::members(prompt, &mut writer);
            (members, Some(digest))
        }
    };
    if writer.images_left_out > 0 {
        writer
            .changes
            .push(format!("Left out {}: the model takes only text.", counted(writer.images_left_out, "image")));
    }
    let body = Object::new()
        .with_string("model", &model.id)
        .merged(members)
        .with("stream", made(true).json())
        .merged(Object::of(model.parsed_request_fields()?));
    Ok(Request { body: body.build(), changes: writer.changes, prefix_digest })
}

/// What the three formats share while they write a request.
struct Writer {
    source: String,
    text_only: bool,
    changes: Vec<String>,
    images_left_out: usize,
}

impl Writer {
    /// The answer as it came, if it came from the model that is asked now.
    fn original<'a>(&self, answer: &'a Answer) -> Option<(&'a Original, Json<'a>)> {
        let original = answer.original.as_ref().filter(|original| original.source == self.source)?;
        Some((original, Json::parse(&original.json).ok()?))
    }

    /// The parts that this model can be given.
    fn usable(&mut self, parts: &[Part]) -> Vec<Part> {
        let mut usable = |part: &Part| match part {
            Part::Image { mime_type, .. } if self.text_only => {
                self.images_left_out += 1;
                Some(Part::text(format!("[An image ({mime_type}) was left out.]")))
            }
            // Anthropic refuses a blank text.
            Part::Text { text } if text.trim().is_empty() => None,
            _ => Some(part.clone()),
        };
        parts.iter().filter_map(&mut usable).collect()
    }
}

fn is_blank(message: &Message) -> bool {
    matches!(message, Message::Assistant(answer) if answer.is_blank())
}

/// For values that Merak makes up itself, where no digit is at stake.
fn made(value: impl Into<serde_json::Value>) -> JsonBuf {
    value.into().into()
}

fn array(items: &[JsonBuf]) -> JsonBuf {
    JsonBuf::array(items.iter().map(JsonBuf::json))
}

fn typed(kind: &str) -> Object {
    Object::new().with_string("type", kind)
}

fn from_role(role: &str, content: &JsonBuf) -> JsonBuf {
    Object::new().with_string("role", role).with("content", content.json()).build()
}

/// A tool's name, description and schema, the last under the name that the API has for it.
fn definition(tool: &ToolDefinition, schema_member: &str) -> Object {
    let named = Object::new().with_string("name", &tool.name);
    let described = tool.description.iter().fold(named, |named, text| named.with_string("description", text));
    described.with(schema_member, tool.schema.json())
}

/// Some endpoints refuse an empty list of tools.
fn with_tools(members: Object, tools: &[JsonBuf]) -> Object {
    if tools.is_empty() { members } else { members.with("tools", array(tools).json()) }
}

fn data_url(mime_type: &str, data: &str) -> String {
    format!("data:{mime_type};base64,{data}")
}

/// OpenAI's formats have no flag for a result that is an error.
fn result_text(parts: &[Part], is_error: bool) -> String {
    let text = Part::joined_text(parts);
    if is_error && !text.to_ascii_lowercase().starts_with("error") { format!("Error: {text}") } else { text }
}

fn count_at(json: Json<'_>, path: &[&str]) -> u64 {
    json.at(path).and_then(|count| count.text().parse().ok()).unwrap_or(0)
}

fn string_at(json: Json<'_>, path: &[&str]) -> String {
    json.at(path).and_then(Json::string).unwrap_or_default()
}
