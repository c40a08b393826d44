//! What changed between two results, as lines of an outline. Text that holds lines or JSON is opened up first.

use std::time::Duration;

use merak_wire::Json;
use merak_wire::json::{JsonKind, quote};
use merak_wire::text::{clip, printable};
use serde::Serialize;
use similar::{DiffOp, DiffTag, TextDiff};
use ts_rs::TS;

const CONTEXT_LINES: usize = 2;
const MOST_LINES: usize = 1000;
const SHOWN_CHARACTERS: usize = 400;
/// After this the diff is still right, but may be longer than it has to be.
const DIFF_TIME_LIMIT: Duration = Duration::from_secs(2);

#[derive(Debug, Default, Serialize, TS)]
pub struct ResultDiff {
    pub hunks: Vec<ResultHunk>,
    pub added: usize,
    pub removed: usize,
    /// Changed lines that the hunks leave out.
    pub omitted: usize,
}

#[derive(Debug, Serialize, TS)]
pub struct ResultHunk {
    /// The keys that lead to its first change.
    pub place: String,
    pub lines: Vec<ResultLine>,
}

#[derive(Debug, Serialize, TS)]
pub struct ResultLine {
    #[ts(type = "' ' | '-' | '+'")]
    pub sign: char,
    /// The text before, of and after the part that differs from the line's counterpart.
    pub parts: [String; 3],
}

pub fn between(old: Json<'_>, new: Json<'_>) -> ResultDiff {
    let opened = diff(old, new, true);
    // Opening a text hides a change of its white space or line ends.
    if opened.hunks.is_empty() { diff(old, new, false) } else { opened }
}

fn diff(old: Json<'_>, new: Json<'_>, opens_text: bool) -> ResultDiff {
    let outlines = [old, new].map(|value| {
        let mut outline = Outline { lines: Vec::new(), opens_text };
        outline.add_children(value, 0);
        outline.lines
    });
    let [old, new] = outlines.each_ref().map(|lines| lines.iter().map(String::as_str).collect::<Vec<_>>());
    let mut found = ResultDiff::default();
    let mut room = MOST_LINES;
    for group in TextDiff::configure().timeout(DIFF_TIME_LIMIT).diff_slices(&old, &new).grouped_ops(CONTEXT_LINES) {
        let changes = || group.iter().filter(|op| op.tag() != DiffTag::Equal);
        let (removed, added) =
            changes().fold((0, 0), |(a, b), op| (a + op.old_range().len(), b + op.new_range().len()));
        let lines: Vec<_> = group.iter().flat_map(|op| lines_of(op, &old, &new)).take(room).collect();
        room -= lines.len();
        found.omitted += removed + added - lines.iter().filter(|line| line.sign != ' ').count();
        (found.removed, found.added) = (found.removed + removed, found.added + added);
        if let Some(first) = changes().next().filter(|_| !lines.is_empty()) {
            let leading = if first.new_range().is_empty() {
                &old[..=first.old_range().start]
            } else {
                &new[..=first.new_range().start]
            };
            found.hunks.push(ResultHunk { place: place(leading), lines });
        }
    }
    found
}

fn lines_of<'a>(op: &DiffOp, old: &'a [&str], new: &'a [&str]) -> impl Iterator<Item = ResultLine> + use<'a> {
    let (old, new) = (&old[op.old_range()], &new[op.new_range()]);
    let sides: [(char, &[&str], &[&str]); 2] = match op.tag() {
        DiffTag::Equal => [(' ', old, &[]), (' ', &[], &[])],
        _ => [('-', old, new), ('+', new, old)],
    };
    sides.into_iter().flat_map(|(sign, own, other)| {
        let counterpart = move |index: usize| other.get(index).copied().filter(|_| own.len() == other.len());
        own.iter().enumerate().map(move |(index, line)| ResultLine { sign, parts: split(line, counterpart(index)) })
    })
}

/// A long line is cut around the part that differs, which grows to whole words.
fn split(line: &str, counterpart: Option<&str>) -> [String; 3] {
    let shown = |text: &str, most| printable(&clip(text, most)).into_owned();
    let Some(other) = counterpart else { return [shown(line, SHOWN_CHARACTERS), String::new(), String::new()] };
    let same = |(a, b): &(u8, u8)| a == b;
    let start = line.floor_char_boundary(line.bytes().zip(other.bytes()).take_while(same).count());
    let tail = line[start..].bytes().rev().zip(other[start..].bytes().rev()).take_while(same).count();
    let end = line.ceil_char_boundary(line.len() - tail);
    let word = |characters: &mut dyn Iterator<Item = char>| -> usize {
        characters.take_while(|character| character.is_alphanumeric()).take(24).map(char::len_utf8).sum()
    };
    let (start, end) = (start - word(&mut line[..start].chars().rev()), end + word(&mut line[end..].chars()));
    let skipped = line.floor_char_boundary(start.saturating_sub(SHOWN_CHARACTERS / 2));
    let before = format!("{}{}", if skipped > 0 { "…" } else { "" }, printable(&line[skipped..start]));
    [before, shown(&line[start..end], SHOWN_CHARACTERS), shown(&line[end..], SHOWN_CHARACTERS / 2)]
}

/// The keys above the last of `lines`.
fn place(lines: &[&str]) -> String {
    let mut keys = Vec::new();
    let mut depth = usize::MAX;
    for line in lines.iter().rev() {
        let text = line.trim_start_matches([' ', '-']);
        let indent = line.len() - text.len();
        if indent < depth {
            let key = text.split_once(':').filter(|_| depth != usize::MAX && !text.starts_with('│'));
            keys.extend(key.map(|(key, _)| clip(key, 40)));
            depth = indent;
        }
    }
    keys.reverse();
    keys.join(" › ")
}

struct Outline {
    lines: Vec<String>,
    opens_text: bool,
}

impl Outline {
    fn add_children(&mut self, value: Json<'_>, depth: usize) {
        let indent = "  ".repeat(depth);
        for (key, member) in value.members().0 {
            let is_plain = !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "_$./".contains(c));
            self.add(format!("{indent}{}:", if is_plain { key } else { quote(&key) }), member, depth + 1);
        }
        for item in value.items() {
            if has_children(item) {
                let first = self.lines.len();
                self.add_children(item, depth + 1);
                self.lines[first].replace_range(indent.len()..=indent.len(), "-");
            } else {
                self.add(format!("{indent}-"), item, depth + 1);
            }
        }
    }

    fn add(&mut self, label: String, value: Json<'_>, depth: usize) {
        let text = value.string().filter(|_| self.opens_text && depth < merak_wire::limits::NESTING_LEVELS);
        if let Some(inner) = text.as_deref().and_then(|text| Json::parse(text).ok()).filter(|json| has_children(*json))
        {
            self.lines.push(format!("{label} JSON text"));
            self.add_children(inner, depth);
        } else if let Some(text) = text.filter(|text| text.contains('\n')) {
            self.lines.push(label);
            self.lines.extend(text.lines().map(|line| format!("{}│{line}", "  ".repeat(depth))));
        } else if has_children(value) {
            self.lines.push(label);
            self.add_children(value, depth);
        } else {
            // Servers differ in what they escape, which is no change.
            let spelled = value.string().map_or_else(|| value.compact(), |text| quote(&text));
            self.lines.push(format!("{label} {spelled}"));
        }
    }
}

fn has_children(value: Json<'_>) -> bool {
    matches!(value.kind(), JsonKind::Object | JsonKind::Array) && value.tokens().nth(2).is_some()
}
