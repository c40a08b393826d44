//! Short, safe renderings of text that came from elsewhere.

use std::borrow::Cow;
use std::fmt::Write;

/// At most `limit` characters of `text`, with an ellipsis where it was cut.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return Cow::Borrowed(text);
    }
    match text.char_indices().nth(limit) {
        Some((end, _)) => Cow::Owned(format!("{}…", &text[..end])),
        None => Cow::Borrowed(text),
    }
}

/// The start of `bytes` as one printable line.
pub fn excerpt(bytes: &[u8], limit: usize) -> String {
    // Every row of a flood comes through here, and nearly all are plain.
    let start = bytes[..bytes.len().min((limit + 1) * 4)].trim_ascii_end();
    let is_plain = start.iter().fold(true, |is_plain, byte| is_plain & (b' '..=b'~').contains(byte));
    if let Some(line) = is_plain.then(|| str::from_utf8(start).ok()).flatten() {
        return if line.len() > limit { [&line[..limit], "…"].concat() } else { line.into() };
    }
    let start = String::from_utf8_lossy(start);
    let line = clip(start.trim_end(), limit);
    printable(&line.replace("\r\n", " ").replace(['\n', '\t'], " ")).into_owned()
}

/// `text` with everything that could steer a terminal spelled out. Line ends and tabs stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(steers_display) {
        return Cow::Borrowed(text);
    }
    let mut safe = String::with_capacity(text.len() + 16);
    for character in text.replace("\r\n", "\n").chars() {
        if steers_display(character) {
            // The JSON spelling, so that escaping inside a JSON string keeps its meaning.
            let _ = write!(safe, "\\u{:04x}", u32::from(character));
        } else {
            safe.push(character);
        }
    }
    Cow::Owned(safe)
}

fn steers_display(character: char) -> bool {
    let reorders = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    reorders || (character.is_control() && character != '\n' && character != '\t')
}

/// `wanted` if it is free, and otherwise the first free one of `wanted_2`, `wanted_3`… for the separator `_`.
pub fn free_name(wanted: &str, separator: &str, mut is_free: impl FnMut(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{wanted}{separator}{number}"));
    std::iter::once(wanted.to_owned()).chain(numbered).find(|name| is_free(name)).unwrap_or_default()
}

/// "1 tool", "2 tools".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
