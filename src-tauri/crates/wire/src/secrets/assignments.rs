//! Values that follow their name within a text: in shell lines, queries, connection strings, headers and JSON.

use std::ops::Range;

use super::names::{is_name_character, is_secret_name};
use super::{Found, Place, is_key_like, is_named_secret, runs};

const QUOTES: [char; 2] = ['"', '\''];

pub(super) fn secrets(text: &str, place: Place) -> Vec<Found> {
    // Among arguments, several lines are a document or code, where `password=password` is no secret.
    let is_document = place == Place::Argument && text.contains('\n');
    let line = Line { text, place, first_quotes: QUOTES.map(|quote| text.find(quote).unwrap_or(usize::MAX)) };
    let (mut found, mut read) = (Vec::new(), 0);
    for (start, run) in runs(text, is_name_character) {
        let Some(joint) = line.joint(start..start + run.len()).filter(|_| start >= read) else { continue };
        let name = run.trim_start_matches(['-', '.']);
        if !is_secret_name(name) {
            continue;
        }
        let Some(range) = line.value(start..start + run.len(), joint) else { continue };
        let value = &text[range.clone()];
        let may_be_prose = is_document || (place == Place::Argument && joint.kind != JointKind::Equals);
        read = range.end;
        if is_named_secret(name, value, place) && (!may_be_prose || is_key_like(value)) {
            found.push(Found { range, name: name.into() });
        }
    }
    found
}

struct Line<'a> {
    text: &'a str,
    place: Place,
    first_quotes: [usize; 2],
}

/// What joins a name to its value.
#[derive(Clone, Copy)]
struct Joint {
    kind: JointKind,
    value_start: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum JointKind {
    /// `TOKEN=abc`
    Equals,
    /// `Authorization: Bearer abc`
    Header,
    /// `"token": "abc"`
    Member,
    /// `--token abc`
    Flag,
}

impl Line<'_> {
    fn joint(&self, name: Range<usize>) -> Option<Joint> {
        let (before, after) = (&self.text[..name.start], &self.text[name.end..]);
        // A part of a path or URL, a reference or a marker.
        if before.ends_with('/') || before.ends_with("${") || before.ends_with('[') {
            return None;
        }
        let after_quote = after.trim_start_matches('\\').strip_prefix(QUOTES).map(str::trim_ascii_start);
        let (kind, value) = if let Some(value) = after_quote.and_then(|rest| rest.strip_prefix(':')) {
            (JointKind::Member, value.trim_ascii_start())
        } else if let Some(value) = after.strip_prefix(" = ").or(after.strip_prefix('=')) {
            (JointKind::Equals, value)
        } else if let Some(value) = after.strip_prefix(':') {
            // Without its space, it could as well be an image's tag or a host's port.
            let stands_first = before.is_empty() || before.ends_with(['=', '"', '\'', '{']);
            let is_header = (stands_first && !value.starts_with("//")) || value.starts_with(' ');
            is_header.then_some((JointKind::Header, value.trim_start_matches(' ')))?
        } else {
            let value = after.strip_prefix(' ')?.trim_start_matches(' ');
            (self.text[name].starts_with("--") && !value.starts_with('-')).then_some((JointKind::Flag, value))?
        };
        Some(Joint { kind, value_start: self.text.len() - value.len() })
    }

    fn value(&self, name: Range<usize>, Joint { kind, value_start: start }: Joint) -> Option<Range<usize>> {
        let (before, rest) = (&self.text[..name.start], &self.text[start..]);
        if let Some(inside) = quoted(rest) {
            return Some(start + inside.start..start + inside.end);
        }
        let until = |ends: &dyn Fn(char) -> bool| {
            // A quote ends the value only if it may close one that opened before the name.
            let closes = |character| (0..2).any(|at| QUOTES[at] == character && self.first_quotes[at] < name.start);
            match rest.find(|character| ends(character) || closes(character)) {
                Some(end) if rest[end..].starts_with(QUOTES) => rest[..end].trim_end_matches('\\').len(),
                end => end.unwrap_or(rest.len()),
            }
        };
        let stands_first = before.is_empty() || before.ends_with('=');
        let is_capitals = !self.text[name.clone()].contains(|character: char| character.is_ascii_lowercase());
        let length = match kind {
            JointKind::Member if rest.starts_with('{') => return None,
            JointKind::Member if rest.starts_with('[') => rest.find(']').map_or(rest.len(), |end| end + 1),
            JointKind::Member => until(&|character| character.is_whitespace() || ",}]".contains(character)),
            JointKind::Header if rest.starts_with('{') => return None,
            JointKind::Header => until(&|character| "\r\n".contains(character)),
            JointKind::Equals if before.ends_with(['?', '&', '#']) => {
                until(&|character| character.is_whitespace() || "&#".contains(character))
            }
            // ODBC puts a password with a semicolon between braces.
            JointKind::Equals if rest.starts_with('{') => rest.find("};").map_or(rest.len(), |end| end + 1),
            JointKind::Equals if self.place == Place::CommandWord && stands_first && !goes_on_as_list(rest) => {
                rest.len()
            }
            JointKind::Equals if before.trim_end_matches(' ').ends_with(';') && !is_capitals => {
                until(&|character| ";\r\n".contains(character))
            }
            JointKind::Equals | JointKind::Flag => until(&|character| character.is_whitespace() || character == ';'),
        };
        Some(start..start + length)
    }
}

/// What stands between the quotes that `text` starts with. They may be escaped, as JSON's are in a shell's quotes.
fn quoted(text: &str) -> Option<Range<usize>> {
    let inside = text.trim_start_matches('\\').strip_prefix(QUOTES)?;
    let opening = &text[..text.len() - inside.len()];
    let backslashes_before = |end: usize| end - inside[..end].trim_end_matches('\\').len();
    // With each level of quoting, an escaped backslash takes twice as many.
    let closes = |end: &usize| opening.ends_with('\'') || backslashes_before(*end).is_multiple_of(2 * opening.len());
    let end = inside.match_indices(opening).map(|(end, _)| end).find(closes).unwrap_or(inside.len());
    Some(opening.len()..opening.len() + end)
}

/// Whether further settings follow the value that `text` starts with, as in `abc host=db` or `abc;Server=db`.
fn goes_on_as_list(text: &str) -> bool {
    text.split([' ', ';']).skip(1).any(|part| part.starts_with("--") || part.trim_end_matches('=').contains('='))
}
