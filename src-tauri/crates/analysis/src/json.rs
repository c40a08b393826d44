//! Reading JSON text without turning its numbers into floats.

use std::ops::Range;

use indexmap::IndexMap;
use serde_json::value::RawValue;

/// A JSON object whose members are still text. Anything that is not an object reads as an empty one.
#[derive(Default, Clone)]
pub struct Object<'a>(IndexMap<String, &'a RawValue>);

impl<'a> Object<'a> {
    pub fn parse(text: &'a str) -> Self {
        Self(serde_json::from_str(text).unwrap_or_default())
    }

    pub fn raw(&self, key: &str) -> Option<&'a str> {
        self.0.get(key).map(|value| value.get())
    }

    pub fn string(&self, key: &str) -> Option<String> {
        string(self.raw(key)?)
    }

    pub fn object(&self, key: &str) -> Self {
        self.raw(key).map(Self::parse).unwrap_or_default()
    }

    pub fn array(&self, key: &str) -> Vec<&'a str> {
        self.raw(key).map(array).unwrap_or_default()
    }

    pub fn members(&self) -> impl Iterator<Item = (&str, &'a str)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value.get()))
    }
}

pub fn string(text: &str) -> Option<String> {
    serde_json::from_str(text).ok()
}

pub fn array(text: &str) -> Vec<&str> {
    serde_json::from_str::<Vec<&RawValue>>(text).unwrap_or_default().into_iter().map(RawValue::get).collect()
}

/// Whether the text is a JSON object or array.
pub fn is_container(text: &str) -> bool {
    text.trim_start().starts_with(['{', '[']) && serde_json::from_str::<&RawValue>(text).is_ok()
}

/// The spans of valid JSON's strings, literals and punctuation marks, without the white space between them.
pub fn lexemes(text: &str) -> impl Iterator<Item = Range<usize>> {
    let bytes = text.as_bytes();
    let is_mark = |byte: u8| b"{}[]:,".contains(&byte);
    let mut at = 0;
    std::iter::from_fn(move || {
        while bytes.get(at)?.is_ascii_whitespace() {
            at += 1;
        }
        let start = at;
        at += 1;
        if bytes[start] == b'"' {
            while *bytes.get(at)? != b'"' {
                at += if bytes[at] == b'\\' { 2 } else { 1 };
            }
            at += 1;
        } else if !is_mark(bytes[start]) {
            at += bytes[at..].iter().take_while(|&&byte| !is_mark(byte) && !byte.is_ascii_whitespace()).count();
        }
        Some(start..at)
    })
}

/// Valid JSON without its white space, and otherwise as it is.
pub fn minified(text: &str) -> String {
    lexemes(text).map(|span| &text[span]).collect()
}

/// Valid JSON as a host would write it again: no white space, and no escapes that a string can do without.
pub fn compact(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for span in lexemes(text) {
        let lexeme = &text[span];
        let rewritten = lexeme.contains('\\').then(|| serde_json::to_string(&string(lexeme)?).ok()).flatten();
        out.push_str(rewritten.as_deref().unwrap_or(lexeme));
    }
    out
}
