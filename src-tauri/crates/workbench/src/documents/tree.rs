//! A JSON document as a lazy tree: one value and a page of its children at a time.

use merak_base::Result;
use merak_wire::Json;
use merak_wire::json::JsonKind;
use merak_wire::text::clip;
use serde::Serialize;
use ts_rs::TS;

use super::Documents;
use super::cache::{Child, Document, Value};
use crate::references::DocumentRef;

const PREVIEW_CHARACTERS: usize = 200;
const SKETCH_BYTES: usize = 90;

#[derive(Debug, Serialize, TS)]
pub struct JsonPage {
    node: JsonNode,
    children: Vec<JsonNode>,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct JsonNode {
    key: Option<String>,
    kind: JsonKind,
    /// Its byte offset in the document, which is its address.
    at: usize,
    bytes: usize,
    /// A scalar's own text, or a one-line sketch of a container.
    preview: String,
    cut: bool,
    count: usize,
    /// A string with JSON in it, which opens as a document of its own.
    holds_json: bool,
}

impl Documents {
    pub fn json_page(
        &self,
        reference: DocumentRef,
        at: Option<usize>,
        offset: usize,
        limit: usize,
    ) -> Result<JsonPage> {
        let document = self.get(&reference)?;
        let value = document.value_at(at.unwrap_or(0))?;
        let describe = |((key, child), index): (Child<'_>, usize)| {
            node(Some(key.map_or_else(|| index.to_string(), Json::plain)), &document.value(child), &document)
        };
        let children = value.children(offset, limit).into_iter().zip(offset..).map(describe).collect();
        Ok(JsonPage { children, node: node(None, &value, &document) })
    }
}

fn node(key: Option<String>, known: &Value, document: &Document) -> JsonNode {
    let value = known.json();
    let (preview, cut) = match value.kind() {
        JsonKind::Object => (sketch(known, '{', '}'), false),
        JsonKind::Array => (sketch(known, '[', ']'), false),
        _ => (clip(value.text(), PREVIEW_CHARACTERS).into(), value.text().chars().nth(PREVIEW_CHARACTERS).is_some()),
    };
    JsonNode {
        key: key.map(|key| clip(&key, PREVIEW_CHARACTERS).into()),
        kind: value.kind(),
        at: value.offset_in(&document.text),
        bytes: value.text().len(),
        preview,
        cut,
        count: known.count(),
        holds_json: value.string().is_some_and(|text| Document::of_text(text).is_structured()),
    }
}

fn sketch(container: &Value, open: char, close: char) -> String {
    let mut parts: Vec<String> = Vec::new();
    for (key, child) in container.children(0, SKETCH_BYTES + 2) {
        if parts.iter().map(String::len).sum::<usize>() > SKETCH_BYTES {
            parts.push("…".into());
            break;
        }
        let shown = match child.kind() {
            JsonKind::Object => "{…}".into(),
            JsonKind::Array => "[…]".into(),
            _ => clip(child.text(), 40),
        };
        parts.push(key.map_or_else(|| shown.to_string(), |key| format!("{}: {shown}", clip(&key.plain(), 40))));
    }
    if parts.is_empty() { format!("{open}{close}") } else { format!("{open} {} {close}", parts.join(", ")) }
}
