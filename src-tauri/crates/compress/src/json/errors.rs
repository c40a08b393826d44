//! Whether a JSON value reports an error, by its keys and its words.

use super::node::Node;
use super::spelling::inside;
use crate::words::{Pattern, pattern, tells_of_error};

/// One for each row or line within that reports an error, or one for the value itself.
pub fn count(value: &Node<'_>) -> usize {
    let found = search(value);
    found.within.max(found.is_error.into())
}

/// As [`count`], for the value of a key.
pub fn count_member(key: &str, value: &Node<'_>) -> usize {
    count(value).max(is_error_by_key(key, value).into())
}

#[derive(Default)]
struct Found {
    is_error: bool,
    within: usize,
}

fn search(value: &Node<'_>) -> Found {
    let both = |one: Found, other: Found| Found {
        is_error: one.is_error || other.is_error,
        within: one.within + other.within,
    };
    match value {
        Node::Scalar(text) => Found { is_error: text.starts_with('"') && tells_of_error(text), within: 0 },
        Node::Array(items) => Found { is_error: false, within: items.iter().map(count).sum() },
        Node::Object(members) => members.iter().fold(Found::default(), |found, (key, value)| {
            both(both(found, search(value)), Found { is_error: is_error_by_key(key, value), within: 0 })
        }),
        Node::Table(table) => Found { is_error: false, within: table.errors() },
        Node::Embedded(document) => Found { is_error: false, within: document.errors() },
    }
}

fn is_error_by_key(key: &str, value: &Node<'_>) -> bool {
    static TROUBLE: Pattern = pattern!(
        r"(?i) (?:^|[_.]|is|has|last)
        (?: err | errors? | exceptions? | exc_info | stack_?trace | traceback | failed | failures? | fatal | timed_?out )
        (?:_?(?:message|msg|code|type|reason|details?|count))?$ | ^stack$ | (?:exit|^return)_?(?:code|status)$"
    );
    static SUCCESS: Pattern = pattern!(r"(?i) ^(?:is_?)?(?:ok|success(?:ful)?|succeeded|pass(?:ed)?|healthy)$");
    static HTTP_STATUS: Pattern = pattern!(r"(?i) status(?:_?code)?$ | ^(?:(?:http|response)_?)?code$");
    let (key, text) = (inside(key), value.scalar().map(inside));
    let is_nothing = match value {
        Node::Array(items) => items.is_empty(),
        Node::Object(members) => members.is_empty(),
        _ => matches!(text, Some("" | "null" | "false" | "0" | "0.0" | "none" | "None" | "-")),
    };
    match text.and_then(|text| text.parse::<u16>().ok()) {
        Some(400..600) if HTTP_STATUS.matches(key) => true,
        // The levels of pino and Bunyan.
        Some(50 | 60) if key == "level" => true,
        _ if text == Some("false") => SUCCESS.matches(key),
        _ => !is_nothing && TROUBLE.matches(key),
    }
}
