//! JSON and JSON Lines: written without white space, with arrays of records as tables.

mod columns;
mod document;
mod errors;
mod events;
mod field;
mod node;
mod select;
mod series;
mod spelling;
mod table;

use merak_wire::Json;
use merak_wire::json::JsonError;
use serde_json::value::RawValue;

pub use self::document::Document;
use self::node::Node;
use crate::Transform;
use crate::page::Page;
use crate::reading::Reading;
use crate::words::{Pattern, pattern, tells_of_error};

pub struct JsonDocument<'a> {
    /// A few words around the JSON, such as "Found 100 results:".
    before: &'a str,
    root: Node<'a>,
    after: &'a str,
}

impl<'a> JsonDocument<'a> {
    pub fn read(text: &'a str, reading: Reading<'a>) -> Option<Self> {
        let alone = |root| Self { before: "", root, after: "" };
        if let Some(json) = structure(text) {
            return Some(alone(Node::read(json, reading)));
        }
        let records = sequence(text, reading).or_else(|| lines(text, reading));
        let table = records.map(|records| Node::of_items(records, reading)).filter(Node::is_table);
        table.map(alone).or_else(|| Self::introduced(text, reading))
    }

    /// JSON that starts a line, with a sentence or a code fence around it.
    fn introduced(text: &'a str, reading: Reading<'a>) -> Option<Self> {
        const MOST_BYTES_AROUND: usize = 400;
        static START: Pattern = pattern!(r"^(?:(?:[A-Za-z\#`][^\n=(;{]*)?\r?\n){1,4}[\[{]");
        let before = START.find(&text[..text.floor_char_boundary(MOST_BYTES_AROUND)])?;
        let (before, rest) = text.split_at(before.len() - 1);
        let json = structure(Json::leading(rest)?.text())?;
        let after = &rest[json.text().len()..];
        if after.len() > MOST_BYTES_AROUND || !(after.is_empty() || after.starts_with(['\r', '\n'])) {
            return None;
        }
        let root = Node::read(json, reading);
        (root.transform() == Transform::Table).then_some(Self { before, root, after })
    }

    pub fn write(&self, page: &mut Page) {
        page.push(self.before);
        self.root.write(page);
        page.push(self.after);
    }

    pub fn errors(&self) -> usize {
        errors::count(&self.root) + usize::from(tells_of_error(self.before) || tells_of_error(self.after))
    }

    pub fn transform(&self) -> Transform {
        self.root.transform()
    }
}

/// Why a text that starts as JSON does is not JSON.
pub fn fault(text: &str) -> Option<JsonError> {
    static OPENING: Pattern = pattern!(r#"^\s*(?:\[\s*[\[{"]|\{\s*")"#);
    let text = text.trim_start_matches('\u{feff}');
    Json::parse(text)
        .err()
        .filter(|fault| OPENING.matches(text) && (matches!(fault, JsonError::TooDeep) || Json::leading(text).is_none()))
}

fn structure(text: &str) -> Option<Json<'_>> {
    text.trim_ascii_start().starts_with(['[', '{']).then(|| Json::parse(text).ok())?
}

/// Values one after another, as in JSON Lines or the output of `jq`.
fn sequence<'a>(text: &'a str, reading: Reading<'a>) -> Option<Vec<Node<'a>>> {
    let values = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
    values.map(|value| Some(Node::read(structure(value.ok()?.get())?, reading))).collect()
}

/// JSON Lines with a few other lines among them, such as a banner, a trace or a last line that was cut off.
fn lines<'a>(text: &'a str, reading: Reading<'a>) -> Option<Vec<Node<'a>>> {
    let lines = || text.lines().filter(|line| !line.trim_ascii().is_empty());
    let record = |line: &'a str| line.starts_with('{').then(|| structure(line))?;
    let node = |line| match record(line) {
        Some(json) => Node::read(json, reading),
        None => Node::Scalar(reading.hold(merak_wire::json::quote(line))),
    };
    (lines().filter_map(record).count() * 10 >= lines().count() * 8).then(|| lines().map(node).collect())
}
