//! A JSON document as a lazy tree: one value and a page of its children at a time.

use merak_engine::Result;
use merak_wire::Json;
use merak_wire::json::JsonKind;
use merak_wire::text::clip;
use serde::Serialize;
use ts_rs::TS;

use super::{DocumentRef, is_structured, value_at};
use crate::Workbench;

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

type Child<'a> = (Option<String>, Json<'a>);

impl Workbench {
    pub(crate) fn json_page(
        &self,
        reference: DocumentRef,
        at: Option<usize>,
        offset: usize,
        limit: usize,
    ) -> Result<JsonPage> {
        let text = self.document(&reference)?.text;
        let value = value_at(&text, at.unwrap_or(0))?;
        let all = children(value);
        let page = all.iter().enumerate().skip(offset).take(limit);
        let describe = |(index, (key, child)): (usize, &Child<'_>)| {
            node(Some(key.clone().unwrap_or_else(|| index.to_string())), *child, &children(*child), &text)
        };
        Ok(JsonPage { children: page.map(describe).collect(), node: node(None, value, &all, &text) })
    }
}

fn children(value: Json<'_>) -> Vec<Child<'_>> {
    let members = value.members().0.into_iter().map(|(key, member)| (Some(key), member));
    members.chain(value.items().into_iter().map(|item| (None, item))).collect()
}

fn node(key: Option<String>, value: Json<'_>, children: &[Child<'_>], document: &str) -> JsonNode {
    let (preview, cut) = match value.kind() {
        JsonKind::Object => (sketch(children, '{', '}'), false),
        JsonKind::Array => (sketch(children, '[', ']'), false),
        _ => (clip(value.text(), PREVIEW_CHARACTERS).into(), value.text().chars().nth(PREVIEW_CHARACTERS).is_some()),
    };
    JsonNode {
        key: key.map(|key| clip(&key, PREVIEW_CHARACTERS).into()),
        kind: value.kind(),
        at: value.offset_in(document),
        bytes: value.text().len(),
        preview,
        cut,
        count: children.len(),
        holds_json: value.string().is_some_and(|text| is_structured(&text)),
    }
}

fn sketch(children: &[Child<'_>], open: char, close: char) -> String {
    let mut parts: Vec<String> = Vec::new();
    for (key, child) in children {
        if parts.iter().map(String::len).sum::<usize>() > SKETCH_BYTES {
            parts.push("…".into());
            break;
        }
        let shown = match child.kind() {
            JsonKind::Object => "{…}".into(),
            JsonKind::Array => "[…]".into(),
            _ => clip(child.text(), 40),
        };
        parts.push(key.as_ref().map_or_else(|| shown.to_string(), |key| format!("{}: {shown}", clip(key, 40))));
    }
    if parts.is_empty() { format!("{open}{close}") } else { format!("{open} {} {close}", parts.join(", ")) }
}
