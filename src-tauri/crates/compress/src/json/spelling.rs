//! How keys and values are spelled in a table, so that each reads back as exactly one JSON value.

use std::borrow::Cow;

use merak_wire::json::quote;

use crate::page::GAP;

/// The inside of a string as it is written, or any other scalar whole.
pub fn inside(scalar: &str) -> &str {
    scalar.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(scalar)
}

/// A scalar without needless escapes: `"\u00e9"` costs several tokens and `"é"` one.
pub fn unescaped(scalar: &str) -> Cow<'_, str> {
    if !scalar.contains('\\') {
        return scalar.into();
    }
    // Half a surrogate pair has no other spelling.
    serde_json::from_str::<String>(scalar).map_or(scalar.into(), |text| quote(&text).into())
}

pub fn cell(scalar: &str) -> Cow<'_, str> {
    match unescaped(scalar) {
        Cow::Borrowed(text) if can_go_bare(text) => inside(text).into(),
        Cow::Owned(text) if can_go_bare(&text) => inside(&text).to_owned().into(),
        quoted => quoted,
    }
}

fn can_go_bare(scalar: &str) -> bool {
    let text = inside(scalar);
    let (Some(first), Some(last)) = (text.chars().next(), text.chars().next_back()) else { return false };
    let looks_like_a_number = (first.is_ascii_digit() || first == '-') && text.parse::<f64>().is_ok();
    !(looks_like_a_number
        || matches!(text, "true" | "false" | "null")
        || matches!(first, '[' | ']' | '{' | '}' | GAP)
        || first.is_whitespace()
        || last.is_whitespace()
        || text.bytes().any(|byte| matches!(byte, b',' | b'\\')))
}

pub fn key(written: &str) -> &str {
    let is_plain = |character: char| character.is_alphanumeric() || matches!(character, '_' | '-' | '@' | '$');
    Some(inside(written)).filter(|name| !name.is_empty() && name.chars().all(is_plain)).unwrap_or(written)
}
