//! `{{name}}` in the strings of a JSON text.

use std::sync::LazyLock;

use merak_wire::Json;
use merak_wire::json::{JsonBuf, escape};
use regex::{Captures, Regex};

/// Four opening braces stand for two that are meant as they are.
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{\{\{|\{\{ *([\w-]+) *\}\}").expect("the pattern is valid"));

pub fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|letter| letter.is_alphanumeric() || "_-".contains(letter))
}

pub fn names_in(text: &str) -> impl Iterator<Item = &str> {
    PLACEHOLDER.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str()))
}

/// The name, if a JSON string is one placeholder and nothing else.
fn sole_name(token: &str) -> Option<&str> {
    let inside = token.strip_prefix('"')?.strip_suffix('"')?;
    PLACEHOLDER.captures(inside).filter(|found| found[0] == *inside)?.get(1).map(|name| name.as_str())
}

pub fn is_placeholder(value: Json<'_>) -> bool {
    sole_name(value.text()).is_some()
}

/// A string that is one placeholder becomes the value, whatever its type. Within a longer one, the value is text.
pub fn fill_json(json: Json<'_>, value_of: impl Fn(&str) -> Option<JsonBuf>) -> String {
    let (mut tokens, mut filled) = (json.tokens().peekable(), String::new());
    while let Some(token) = tokens.next() {
        match sole_name(token).filter(|_| tokens.peek() != Some(&":")).and_then(&value_of) {
            Some(value) => filled += &value.json().compact(),
            None => filled += &fill_text(token, |name| Some(escape(&value_of(name)?.json().plain()))),
        }
    }
    filled
}

/// Doubles the opening braces, but for those of a placeholder whose name `is_kept`.
pub(super) fn escape_braces(text: &str, is_kept: impl Fn(&str) -> bool) -> String {
    static OPENING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\{\{(?: *([\w-]+) *\}\})?").expect("the pattern is valid"));
    let escape = |found: &Captures<'_>| {
        let is_placeholder = found.get(1).is_some_and(|name| is_kept(name.as_str()));
        [if is_placeholder { "" } else { "{{" }, &found[0]].concat()
    };
    OPENING.replace_all(text, escape).into_owned()
}

pub fn fill_text(text: &str, text_of: impl Fn(&str) -> Option<String>) -> String {
    let fill = |found: &Captures<'_>| match found.get(1) {
        Some(name) => text_of(name.as_str()).unwrap_or_else(|| found[0].into()),
        None => "{{".into(),
    };
    PLACEHOLDER.replace_all(text, fill).into_owned()
}
