//! JSON as text. Values are sliced out of the original, never converted, so every digit survives.

mod owned;
mod scan;

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

pub use self::owned::{JsonBuf, Object};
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
        // Asked for a `RawValue`, serde_json would read the text twice.
        serde_json::from_str::<IgnoredAny>(text)?;
        let json = Self(text.trim_ascii());
        let bytes = json.0.as_bytes();
        let has_many_brackets = memchr::memchr2_iter(b'{', b'[', bytes).nth(NESTING_LEVELS).is_some();
        if has_many_brackets && scan::measure(bytes).1 > NESTING_LEVELS { Err(JsonError::TooDeep) } else { Ok(json) }
    }

    /// The value that starts at the beginning of `text`, whatever follows it.
    pub fn leading(text: &'a str) -> Option<Self> {
        <&RawValue>::deserialize(&mut serde_json::Deserializer::from_str(text)).ok().map(|raw| Self(raw.get()))
    }

    pub fn text(self) -> &'a str {
        self.0
    }

    pub fn to_buf(self) -> JsonBuf {
        JsonBuf::new(self.0.into())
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

    /// An object's keys and values, or an array's items, read one by one.
    pub fn children(self) -> impl Iterator<Item = (Option<Json<'a>>, Json<'a>)> {
        let mut rest = self.0.strip_prefix(['{', '[']).unwrap_or_default();
        let mut next_value = move || {
            rest = rest.trim_ascii_start();
            if matches!(rest.as_bytes().first()?, b'}' | b']') {
                return None;
            }
            let (value, after) = rest.split_at(scan::measure(rest.as_bytes()).0);
            // A colon, a comma or the closing bracket follows.
            rest = after.trim_ascii_start().get(1..).unwrap_or_default();
            Some(Json(value))
        };
        std::iter::from_fn(move || Some((if self.is_object() { Some(next_value()?) } else { None }, next_value()?)))
    }

    /// An object's members in order, repeated keys included. Anything else has none.
    pub fn members(self) -> Members<'a> {
        Members(self.named().map(|(key, value)| (key.into_owned(), value)).collect())
    }

    /// Likewise, read one by one.
    pub fn named(self) -> impl Iterator<Item = (Cow<'a, str>, Json<'a>)> {
        let object = if self.is_object() { self } else { Json::EMPTY_OBJECT };
        object.children().filter_map(|(key, value)| Some((key?.decoded()?, value)))
    }

    /// An array's items. Anything else has none.
    pub fn items(self) -> Vec<Json<'a>> {
        if self.kind() == JsonKind::Array { self.children().map(|(_, item)| item).collect() } else { Vec::new() }
    }

    pub fn get(self, key: &str) -> Option<Json<'a>> {
        self.named().filter(|(name, _)| name == key).last().map(|(_, value)| value)
    }

    pub fn at(self, path: &[&str]) -> Option<Json<'a>> {
        path.iter().try_fold(self, |value, key| value.get(key))
    }

    pub fn string(self) -> Option<String> {
        self.decoded().map(Cow::into_owned)
    }

    pub(crate) fn decoded(self) -> Option<Cow<'a, str>> {
        let inside = self.0.strip_prefix('"')?.strip_suffix('"')?;
        if !inside.contains('\\') {
            return Some(inside.into());
        }
        // Read as bytes, because JSON allows half a surrogate pair and `String` would refuse the whole value over it.
        let bytes = serde_json::from_str::<serde_bytes::ByteBuf>(self.0).ok()?.into_vec();
        Some(String::from_utf8(bytes).unwrap_or_else(|bad| String::from_utf8_lossy(bad.as_bytes()).into()).into())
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

    /// Punctuation, strings and scalars, without the white space between them.
    pub fn tokens(self) -> impl Iterator<Item = &'a str> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            rest = rest.trim_ascii_start();
            let token;
            (token, rest) = rest.split_at(scan::token_length(rest.as_bytes()));
            Some(token).filter(|token| !token.is_empty())
        })
    }
}

fn break_line(text: &mut String, depth: usize) {
    text.push('\n');
    text.extend(std::iter::repeat_n("  ", depth));
}

impl fmt::Display for Json<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.0)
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
