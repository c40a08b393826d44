//! Searching a text through its JSON strings and escapes, and telling where the finds stand in the text as it is.

use std::borrow::Cow;
use std::ops::Range;

use crate::json::Json;
use crate::secrets::{Found, without_overlaps};

/// How often a text may have been escaped, or put into a string as JSON.
pub(super) const MOST_LAYERS: usize = 6;

/// A stretch of text with its escapes resolved.
#[derive(Clone, Copy)]
pub(super) struct Piece<'a> {
    pub text: &'a str,
    pub kind: PieceKind,
    /// The members that lead to it, outermost first.
    pub members: &'a [String],
    /// The string before it in its list.
    pub previous: &'a str,
    /// How many JSON strings it lies within, its own included.
    pub depth: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum PieceKind {
    Text,
    Key,
    Number,
    /// A string that holds an object or a list. If nothing is found in it as a whole, its parts are searched.
    Json,
}

impl Piece<'_> {
    pub fn member(&self) -> &str {
        self.members.last().map_or("", String::as_str)
    }

    pub fn is_under(&self, names: &[&str]) -> bool {
        self.members.iter().any(|member| names.contains(&member.as_str()))
    }
}

pub(super) struct Hit {
    /// In the text that was searched.
    pub range: Range<usize>,
    pub name: String,
    /// As it reads in its innermost JSON string.
    pub value: String,
    pub depth: usize,
    pub is_number: bool,
}

type Finder<'a> = &'a dyn Fn(Piece<'_>) -> Vec<Found>;

/// What `find` finds in the pieces of `text`, in order. In JSON, no hit reaches beyond one string or number.
pub(super) fn search(text: &str, find: Finder<'_>) -> Vec<Hit> {
    match as_json(text) {
        Some(json) => search_json(text, json, &[], 0, find),
        None => search_piece(Piece { text, kind: PieceKind::Text, members: &[], previous: "", depth: 0 }, find),
    }
}

fn as_json(text: &str) -> Option<Json<'_>> {
    Json::leading(text).filter(|json| json.text().len() == text.trim_ascii().len())
}

fn search_json(text: &str, json: Json<'_>, outer_members: &[String], depth: usize, find: Finder<'_>) -> Vec<Hit> {
    let (mut hits, mut members) = (Vec::new(), outer_members.to_vec());
    let mut previous = Cow::Borrowed("");
    let mut tokens = json.tokens().peekable();
    while let Some(token) = tokens.next() {
        let start = token.as_ptr().addr() - text.as_ptr().addr();
        match token.as_bytes()[0] {
            b'{' => members.push(String::new()),
            b'}' => drop(members.pop()),
            b'[' | b':' => previous = Cow::Borrowed(""),
            b'-' | b'0'..=b'9' => {
                let piece = Piece { text: token, kind: PieceKind::Number, members: &members, previous: "", depth };
                hits.extend(search_piece(piece, find).into_iter().map(|hit| hit.moved(start)));
            }
            b'"' => {
                let spelled = &token[1..token.len() - 1];
                let content = Escaping::Json.resolve(spelled);
                let kind = if tokens.peek() == Some(&":") { PieceKind::Key } else { PieceKind::Text };
                let piece = Piece { text: &content, kind, members: &members, previous: &previous, depth: depth + 1 };
                let mut inside = search_string(piece, find);
                Escaping::Json.locate(spelled, inside.iter_mut().map(|hit| &mut hit.range).collect());
                hits.extend(inside.into_iter().map(|hit| hit.moved(start + 1)));
                match members.last_mut().filter(|_| kind == PieceKind::Key) {
                    Some(member) => content.as_ref().clone_into(member),
                    None => previous = content,
                }
            }
            _ => {}
        }
    }
    hits
}

fn search_string(piece: Piece<'_>, find: Finder<'_>) -> Vec<Hit> {
    let may_hold_json = piece.depth < MOST_LAYERS && piece.text.trim_ascii_start().starts_with(['{', '[']);
    let Some(json) = may_hold_json.then(|| as_json(piece.text)).flatten() else { return search_piece(piece, find) };
    let whole = search_piece(Piece { kind: PieceKind::Json, ..piece }, find);
    if whole.is_empty() { search_json(piece.text, json, piece.members, piece.depth, find) } else { whole }
}

fn search_piece(piece: Piece<'_>, find: Finder<'_>) -> Vec<Hit> {
    let found =
        if piece.kind == PieceKind::Json { find(piece) } else { find_through_escapes(piece, find, MOST_LAYERS) };
    let hit = |Found { range, name }| Hit {
        value: piece.text[range.clone()].into(),
        range,
        name,
        depth: piece.depth,
        is_number: piece.kind == PieceKind::Number,
    };
    without_overlaps(found).into_iter().map(hit).collect()
}

/// Text that is no JSON may still quote some, as a log line does, or hold a URL.
fn find_through_escapes(piece: Piece<'_>, find: Finder<'_>, layers_left: usize) -> Vec<Found> {
    let mut found = find(piece);
    for escaping in [Escaping::Json, Escaping::Url].into_iter().filter(|_| layers_left > 0) {
        if let Cow::Owned(text) = escaping.resolve(piece.text) {
            let layers_left = if escaping == Escaping::Json { layers_left - 1 } else { 0 };
            let mut inside = find_through_escapes(Piece { text: &text, ..piece }, find, layers_left);
            escaping.locate(piece.text, inside.iter_mut().map(|found| &mut found.range).collect());
            // With its escapes resolved, a value may seem to end elsewhere than it does.
            found = without_overlaps(found);
            inside.retain(|new| !has_start(&found, new.range.start));
            found.extend(inside);
        }
    }
    found
}

fn has_start(ordered: &[Found], start: usize) -> bool {
    ordered.binary_search_by_key(&start, |found| found.range.start).is_ok()
}

impl Hit {
    pub fn moved(self, by: usize) -> Self {
        Self { range: self.range.start + by..self.range.end + by, ..self }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Escaping {
    Json,
    Url,
}

impl Escaping {
    /// Borrowed if `text` has no escape. A broken one stays as it is.
    pub fn resolve(self, text: &str) -> Cow<'_, str> {
        let (mut resolved, mut copied) = (String::new(), 0);
        for (range, character) in self.escapes(text) {
            resolved.push_str(&text[copied..range.start]);
            resolved.push(character);
            copied = range.end;
        }
        if copied == 0 { Cow::Borrowed(text) } else { Cow::Owned(resolved + &text[copied..]) }
    }

    /// Turns ranges of the resolved text into ranges of `text`.
    pub fn locate(self, text: &str, mut ranges: Vec<&mut Range<usize>>) {
        let mut offsets: Vec<_> = ranges.iter_mut().flat_map(|Range { start, end }| [start, end]).collect();
        offsets.sort();
        let (mut escapes, mut saved) = (self.escapes(text).peekable(), 0);
        for offset in offsets {
            while let Some((range, character)) = escapes.next_if(|(range, _)| range.start < *offset + saved) {
                saved += range.len() - character.len_utf8();
            }
            *offset += saved;
        }
    }

    fn escapes(self, text: &str) -> impl Iterator<Item = (Range<usize>, char)> {
        let (mark, mut searched) = (if self == Self::Json { b'\\' } else { b'%' }, 0);
        std::iter::from_fn(move || {
            loop {
                let start = searched + memchr::memchr(mark, &text.as_bytes()[searched..])?;
                let read = if self == Self::Json { json_escape(&text[start..]) } else { url_escape(&text[start..]) };
                searched = start + read.map_or(1, |(length, _)| length);
                if let Some((_, character)) = read {
                    return Some((start..searched, character));
                }
            }
        })
    }
}

/// The length of the escape that `text` starts with, and its character.
fn json_escape(text: &str) -> Option<(usize, char)> {
    let unit = |at: usize| hex(text.get(at..at + 6)?.strip_prefix("\\u")?);
    let character = match text.as_bytes().get(1)? {
        b'u' => {
            let units = std::iter::once(unit(0)?).chain(unit(6));
            let character = char::decode_utf16(units).next()?.unwrap_or(char::REPLACEMENT_CHARACTER);
            return Some((6 * character.len_utf16(), character));
        }
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        &same @ (b'"' | b'\'' | b'\\' | b'/') => same.into(),
        _ => return None,
    };
    Some((2, character))
}

fn url_escape(text: &str) -> Option<(usize, char)> {
    let byte = |index: usize| u8::try_from(hex(text.get(3 * index..3 * index + 3)?.strip_prefix('%')?)?).ok();
    let bytes: Vec<_> = (0..4).map_while(byte).collect();
    let character = bytes.utf8_chunks().next()?.valid().chars().next()?;
    Some((3 * character.len_utf8(), character))
}

fn hex(digits: &str) -> Option<u16> {
    u16::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
}
