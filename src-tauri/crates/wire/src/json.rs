//! JSON as text. Values are sliced out of the original, never converted, so every digit survives.

use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::limits::NESTING_LEVELS;

/// A slice of text that is known to be one JSON value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Json<'a>(&'a str);

crate::named_enum! {
    JsonKind {
        Object = "object",
        Array = "array",
        String = "string",
        Number = "number",
        Boolean = "boolean",
        Null = "null",
    }
}

#[derive(Debug, thiserror::Error)]
pub enum JsonError {
    #[error("{0}")]
    Syntax(#[from] serde_json::Error),
    #[error("it is nested deeper than the limit of {NESTING_LEVELS} levels")]
    TooDeep,
}

impl<'a> Json<'a> {
    pub const EMPTY_OBJECT: Json<'static> = Json("{}");

    pub fn parse(text: &'a str) -> Result<Self, JsonError> {
        let json = Self(serde_json::from_str::<&RawValue>(text)?.get());
        if json.is_too_deep() { Err(JsonError::TooDeep) } else { Ok(json) }
    }

    /// The value that starts at the beginning of `text`, whatever follows it.
    pub fn leading(text: &'a str) -> Option<Self> {
        <&RawValue>::deserialize(&mut serde_json::Deserializer::from_str(text)).ok().map(|raw| Self(raw.get()))
    }

    pub fn text(self) -> &'a str {
        self.0
    }

    pub fn to_buf(self) -> JsonBuf {
        JsonBuf(self.0.into())
    }

    /// Where this value starts in the text that it was sliced from.
    pub fn offset_in(self, whole: &str) -> usize {
        self.0.as_ptr().addr() - whole.as_ptr().addr()
    }

    pub fn kind(self) -> JsonKind {
        match self.0.as_bytes()[0] {
            b'{' => JsonKind::Object,
            b'[' => JsonKind::Array,
            b'"' => JsonKind::String,
            b't' | b'f' => JsonKind::Boolean,
            b'n' => JsonKind::Null,
            _ => JsonKind::Number,
        }
    }

    pub fn is_object(self) -> bool {
        self.kind() == JsonKind::Object
    }

    pub fn is_true(self) -> bool {
        self.0 == "true"
    }

    /// An object's members in order, repeated keys included. Anything else has none.
    pub fn members(self) -> Members<'a> {
        let mut parser = serde_json::Deserializer::from_str(self.0);
        Members(if self.is_object() { parser.deserialize_map(Children).unwrap_or_default() } else { Vec::new() })
    }

    /// An array's items. Anything else has none.
    pub fn items(self) -> Vec<Json<'a>> {
        if self.kind() != JsonKind::Array {
            return Vec::new();
        }
        let items = serde_json::Deserializer::from_str(self.0).deserialize_seq(Children);
        items.unwrap_or_default().into_iter().map(|(_, item)| item).collect()
    }

    pub fn get(self, key: &str) -> Option<Json<'a>> {
        self.members().get(key)
    }

    pub fn at(self, path: &[&str]) -> Option<Json<'a>> {
        path.iter().try_fold(self, |value, key| value.get(key))
    }

    pub fn string(self) -> Option<String> {
        (self.kind() == JsonKind::String).then(|| serde_json::from_str::<Text>(self.0).ok()).flatten().map(|t| t.0)
    }

    /// A string's content, or any other value's own text.
    pub fn plain(self) -> String {
        self.string().unwrap_or_else(|| self.0.into())
    }

    pub fn number(self) -> Option<f64> {
        self.0.parse().ok()
    }

    pub fn compact(self) -> String {
        self.tokens().collect()
    }

    /// Indented by two spaces, as `JSON.stringify` would.
    pub fn pretty(self) -> String {
        let mut pretty = String::with_capacity(self.0.len() * 5 / 4);
        let (mut depth, mut just_opened) = (0, false);
        for token in self.tokens() {
            let closes = matches!(token, "}" | "]");
            depth -= usize::from(closes);
            if just_opened != closes {
                break_line(&mut pretty, depth);
            }
            pretty.push_str(token);
            just_opened = matches!(token, "{" | "[");
            depth += usize::from(just_opened);
            match token {
                "," => break_line(&mut pretty, depth),
                ":" => pretty.push(' '),
                _ => {}
            }
        }
        pretty
    }

    fn is_too_deep(self) -> bool {
        let mut depth = 0;
        self.tokens().any(|token| {
            match token {
                "{" | "[" => depth += 1,
                "}" | "]" => depth -= 1,
                _ => {}
            }
            depth > NESTING_LEVELS
        })
    }

    /// Punctuation, strings and scalars, without the white space between them.
    pub fn tokens(self) -> impl Iterator<Item = &'a str> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            rest = rest.trim_ascii_start();
            let bytes = rest.as_bytes();
            let length = match bytes.first()? {
                b'{' | b'}' | b'[' | b']' | b',' | b':' => 1,
                b'"' => string_length(bytes),
                _ => bytes.iter().position(|byte| b",]} \t\r\n".contains(byte)).unwrap_or(bytes.len()),
            };
            let token;
            (token, rest) = rest.split_at(length);
            Some(token)
        })
    }
}

fn break_line(text: &mut String, depth: usize) {
    text.push('\n');
    text.extend(std::iter::repeat_n("  ", depth));
}

fn string_length(bytes: &[u8]) -> usize {
    let is_escaped = |quote: usize| bytes[..quote].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1;
    memchr::memchr_iter(b'"', bytes).skip(1).find(|&quote| !is_escaped(quote)).map_or(bytes.len(), |quote| quote + 1)
}

impl fmt::Display for Json<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.0)
    }
}

/// An owned [`Json`], cheap to clone.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct JsonBuf(std::sync::Arc<str>);

impl JsonBuf {
    pub fn string(text: &str) -> Self {
        Self(quote(text).into())
    }

    pub fn array<'a>(items: impl IntoIterator<Item = Json<'a>>) -> Self {
        Self(format!("[{}]", items.into_iter().map(Json::text).collect::<Vec<_>>().join(",")).into())
    }

    pub fn json(&self) -> Json<'_> {
        Json(&self.0)
    }

    pub fn shared(&self) -> std::sync::Arc<str> {
        self.0.clone()
    }
}

/// For values that Merak makes up itself, where no digit is at stake.
impl From<serde_json::Value> for JsonBuf {
    fn from(value: serde_json::Value) -> Self {
        Self(value.to_string().into())
    }
}

pub fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// `text` as it stands inside a JSON string.
pub fn escape(text: &str) -> String {
    let quoted = quote(text);
    quoted[1..quoted.len() - 1].into()
}

/// Escaped text as Python writes it by default, with everything beyond ASCII as `\uXXXX`.
pub fn ascii_only(escaped: &str) -> String {
    let spell = |unit: u16| if unit < 128 { char::from(unit as u8).to_string() } else { format!("\\u{unit:04x}") };
    escaped.encode_utf16().map(spell).collect()
}

/// The members of an object, read once.
#[derive(Debug, Default)]
pub struct Members<'a>(pub Vec<(String, Json<'a>)>);

impl<'a> Members<'a> {
    /// The last of repeated keys wins, as in JavaScript and Python.
    pub fn get(&self, key: &str) -> Option<Json<'a>> {
        self.0.iter().rev().find(|(name, _)| name == key).map(|(_, value)| *value)
    }

    pub fn string(&self, key: &str) -> Option<String> {
        self.get(key)?.string()
    }

    pub fn items(&self, key: &str) -> Vec<Json<'a>> {
        self.get(key).map(Json::items).unwrap_or_default()
    }
}

/// Builds an object by splicing values in as text.
#[derive(Debug, Clone, Default)]
pub struct Object(indexmap::IndexMap<String, String>);

impl Object {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn of(object: Json<'_>) -> Self {
        Self(object.members().0.into_iter().map(|(key, value)| (key, value.0.into())).collect())
    }

    #[must_use]
    pub fn with(mut self, key: &str, value: Json<'_>) -> Self {
        self.0.insert(key.into(), value.0.into());
        self
    }

    #[must_use]
    pub fn with_string(mut self, key: &str, value: &str) -> Self {
        self.0.insert(key.into(), quote(value));
        self
    }

    /// Adds all of `other`'s members, replacing those of the same name.
    #[must_use]
    pub fn merged(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn build(&self) -> JsonBuf {
        let members: Vec<_> = self.0.iter().map(|(key, value)| format!("{}:{value}", quote(key))).collect();
        JsonBuf(format!("{{{}}}", members.join(",")).into())
    }
}

struct Children;

impl<'de> Visitor<'de> for Children {
    type Value = Vec<(String, Json<'de>)>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object or an array")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry::<Text, &RawValue>().transpose())
            .map(|entry| entry.map(|(key, value)| (key.0, Json(value.get()))))
            .collect()
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| items.next_element::<&RawValue>().transpose())
            .map(|item| item.map(|value| (String::new(), Json(value.get()))))
            .collect()
    }
}

/// Read as bytes, because JSON allows half a surrogate pair and `String` would refuse the whole value over it.
struct Text(String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        serde_bytes::ByteBuf::deserialize(deserializer).map(|bytes| Self(String::from_utf8_lossy(&bytes).into_owned()))
    }
}
