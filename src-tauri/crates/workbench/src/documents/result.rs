//! A reply as the blocks that the result pane shows. What has no known shape is shown as JSON, never dropped.

use merak_base::Result;
use merak_wire::Json;
use merak_wire::json::{JsonKind, Members};
use serde::Serialize;
use ts_rs::TS;

use super::Documents;
use super::cache::{Document, DocumentCache, LARGE_BYTES};
use crate::references::DocumentRef;

const MOST_BLOCKS: usize = 100;
const PREVIEW_BYTES: usize = 32 << 10;

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ResultView {
    is_error: bool,
    blocks: Vec<Block>,
    omitted: usize,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Block {
    /// Who speaks, in a prompt's message.
    role: Option<String>,
    uri: Option<String>,
    mime_type: Option<String>,
    #[serde(flatten)]
    content: Content,
}

#[derive(Debug, Serialize, TS)]
#[serde(tag = "type", rename_all = "camelCase")]
enum Content {
    Text {
        document: DocumentRef,
        preview: String,
        bytes: usize,
        cut: bool,
        json: bool,
    },
    /// The document is base64, and `bytes` its decoded size.
    Media {
        medium: Medium,
        document: DocumentRef,
        bytes: usize,
    },
    Link {
        name: Option<String>,
        description: Option<String>,
    },
    Json {
        label: String,
        document: DocumentRef,
        at: usize,
    },
}

merak_wire::named_enum! {
    Medium {
        Image = "image",
        Audio = "audio",
        Blob = "blob",
    }
}

impl Documents {
    pub fn result_view(&self, reference: DocumentRef) -> Result<ResultView> {
        let document = self.get(&reference)?;
        let digest = Digest { reference: &reference, document: &document, cache: &self.cache };
        let root = document.value_at(0)?;
        let whole = root.json();
        let frame = whole.members();
        let error = frame.get("error").filter(|error| error.kind() != JsonKind::Null);
        let Some(result) = frame.get("result").filter(|_| error.is_none()) else {
            let block = error.map_or_else(|| digest.json("message", whole), |error| digest.json("error", error));
            return Ok(ResultView { is_error: error.is_some(), blocks: vec![block], omitted: 0 });
        };
        let members = result.members();
        let entries: Vec<_> =
            ["content", "contents", "messages"].into_iter().flat_map(|list| members.items(list)).collect();
        let mut blocks: Vec<_> = entries.iter().take(MOST_BLOCKS).map(|entry| digest.block(*entry)).collect();
        blocks.extend(members.get("structuredContent").map(|value| digest.json("structuredContent", value)));
        if blocks.is_empty() {
            blocks.push(digest.json("result", result));
        }
        let is_error = members.get("isError").is_some_and(Json::is_true);
        Ok(ResultView { is_error, blocks, omitted: entries.len().saturating_sub(MOST_BLOCKS) })
    }
}

struct Digest<'a> {
    reference: &'a DocumentRef,
    document: &'a Document,
    cache: &'a DocumentCache,
}

impl Digest<'_> {
    fn json(&self, label: &str, value: Json<'_>) -> Block {
        // Noted, so that its tree need not check it again.
        let at = self.document.value(value).json().offset_in(&self.document.text);
        let content = Content::Json { label: label.into(), document: self.reference.clone(), at };
        Block { role: None, uri: None, mime_type: None, content }
    }

    /// A content block, a resource's contents or a prompt's message.
    fn block(&self, entry: Json<'_>) -> Block {
        let outer = entry.members();
        let role = outer.string("role");
        let inner = outer.get("content").filter(|_| role.is_some()).map_or(outer, Json::members);
        let members = inner.get("resource").map_or(inner, Json::members);
        match self.content(&members) {
            Some(content) => Block { role, uri: members.string("uri"), mime_type: members.string("mimeType"), content },
            None => Block { role, ..self.json("unknown block", entry) },
        }
    }

    fn content(&self, members: &Members<'_>) -> Option<Content> {
        let string = |key| members.get(key).filter(|value| value.kind() == JsonKind::String);
        let inside = |value: Json<'_>| {
            let strings = [self.reference.strings.as_slice(), &[value.offset_in(&self.document.text)]].concat();
            DocumentRef { origin: self.reference.origin.clone(), strings }
        };
        let media = |medium, data: Json<'_>| {
            let digits = data.text().trim_matches(['"', '=']).len();
            Content::Media { medium, document: inside(data), bytes: digits * 3 / 4 }
        };
        Some(match (members.string("type").as_deref(), string("text")) {
            (Some("resource_link"), _) => {
                Content::Link { name: members.string("name"), description: members.string("description") }
            }
            (Some("image"), _) => media(Medium::Image, string("data")?),
            (Some("audio"), _) => media(Medium::Audio, string("data")?),
            (Some("text") | None, Some(value)) => {
                let (document, decode) = (inside(value), || Ok(Document::of_text(value.plain())));
                let is_large = value.text().len() >= LARGE_BYTES;
                let decoded = if is_large { self.cache.get(&document, false, decode) } else { decode() }.ok()?;
                let text = &decoded.text;
                let preview = text[..text.floor_char_boundary(PREVIEW_BYTES)].to_owned();
                let (bytes, cut) = (text.len(), text.len() > preview.len());
                Content::Text { document, preview, bytes, cut, json: decoded.is_structured() }
            }
            (None, None) => {
                let family = members.string("mimeType").and_then(|kind| kind.split('/').next()?.parse().ok());
                media(family.unwrap_or(Medium::Blob), string("blob")?)
            }
            _ => return None,
        })
    }
}
