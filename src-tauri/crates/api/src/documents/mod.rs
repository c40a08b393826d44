//! Texts of any size that stay in Rust. The page gets a slice, a page of a tree or a digest, never the whole.

mod result;
mod tree;

use std::collections::VecDeque;
use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use merak_capture::Reader;
use merak_engine::{Failure, Result};
use merak_wire::{Json, Record};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use self::result::ResultView;
pub use self::tree::JsonPage;
use crate::Workbench;

const CACHED_DOCUMENTS: usize = 4;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct RecordRef {
    pub capture: String,
    pub seq: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Origin {
    /// The reply to a call.
    Call { id: u32 },
    /// A record's bytes.
    Record { capture: String, seq: u64 },
    /// The JSON inside a record, such as an event's data.
    Frame { capture: String, seq: u64 },
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
pub struct DocumentRef {
    pub origin: Origin,
    /// The offsets of JSON strings, each inside the decoded text of the one before.
    pub strings: Vec<usize>,
}

impl From<Origin> for DocumentRef {
    fn from(origin: Origin) -> Self {
        Self { origin, strings: Vec::new() }
    }
}

#[derive(Debug, Clone)]
pub struct Document {
    pub text: Arc<str>,
    /// Otherwise the bytes were not UTF-8, and the bad ones are spelled `\xNN`.
    is_exact: bool,
}

#[derive(Debug, Serialize, TS)]
pub struct TextSlice {
    text: String,
    next: Option<usize>,
    bytes: usize,
    valid: bool,
}

/// The last few documents, as they are and pretty-printed, so that paging through one decodes it once.
#[derive(Debug, Default)]
pub struct DocumentCache(VecDeque<((DocumentRef, bool), Document)>);

impl Workbench {
    pub(crate) fn document(&self, reference: &DocumentRef) -> Result<Document> {
        self.cached(reference, false, || {
            let mut outer = reference.clone();
            let Some(at) = outer.strings.pop() else { return self.load(&outer.origin) };
            let text = value_at(&self.document(&outer)?.text, at)?.plain();
            Ok(Document { text: text.into(), is_exact: true })
        })
    }

    fn cached(
        &self,
        reference: &DocumentRef,
        pretty: bool,
        make: impl FnOnce() -> Result<Document>,
    ) -> Result<Document> {
        let key = (reference.clone(), pretty);
        let known = self.documents.lock().0.iter().find(|(known, _)| *known == key).map(|(_, found)| found.clone());
        let document = known.map_or_else(make, Ok)?;
        let cache = &mut self.documents.lock().0;
        cache.retain(|(known, _)| *known != key);
        cache.push_front((key, document.clone()));
        cache.truncate(CACHED_DOCUMENTS);
        Ok(document)
    }

    fn load(&self, origin: &Origin) -> Result<Document> {
        Ok(match origin {
            Origin::Call { id } => Document { text: self.reply_of(*id)?.frame.shared(), is_exact: true },
            Origin::Record { capture, seq } => spell(&self.record(capture, *seq)?.raw),
            Origin::Frame { capture, seq } => {
                let record = self.record(capture, *seq)?;
                spell(record.payload().as_deref().unwrap_or(&record.raw).trim_ascii())
            }
        })
    }

    fn record(&self, capture: &str, seq: u64) -> Result<Record> {
        let record = Reader::open(&self.home.captures().find(capture)?)?.record(seq)?;
        record.ok_or_else(|| Failure::not_found(format!("The capture {capture} has no record {seq}")))
    }

    pub(crate) fn text_slice(
        &self,
        reference: DocumentRef,
        offset: usize,
        limit: usize,
        pretty: bool,
    ) -> Result<TextSlice> {
        let mut document = self.document(&reference)?;
        if pretty {
            let indented = |json: Json<'_>| Document { text: json.pretty().into(), ..document };
            document =
                self.cached(&reference, true, || Ok(Json::parse(&document.text).map_or(document.clone(), indented)))?;
        }
        let text = &document.text;
        let (start, end) = (text.floor_char_boundary(offset), text.ceil_char_boundary(offset.saturating_add(limit)));
        let next = Some(end).filter(|&end| end < text.len());
        Ok(TextSlice { text: text[start..end].into(), next, bytes: text.len(), valid: document.is_exact })
    }

    pub(crate) fn document_save(&self, reference: DocumentRef, path: String, base64: bool) -> Result<()> {
        let bytes = match &reference.origin {
            _ if base64 => {
                let digits: String = self.document(&reference)?.text.split_ascii_whitespace().collect();
                let decoded = STANDARD_PAD_INDIFFERENT.decode(digits);
                decoded.map_err(|error| Failure::usage(format!("The server's data is not base64: {error}")))?
            }
            Origin::Record { capture, seq } if reference.strings.is_empty() => self.record(capture, *seq)?.raw,
            _ => self.document(&reference)?.text.as_bytes().into(),
        };
        std::fs::write(&path, bytes).map_err(|error| Failure::storage(Path::new(&path), error))
    }
}

fn value_at(text: &str, at: usize) -> Result<Json<'_>> {
    text.get(at..).and_then(Json::leading).ok_or_else(|| Failure::usage(format!("There is no JSON value at byte {at}")))
}

fn spell(bytes: &[u8]) -> Document {
    let (mut text, mut is_exact) = (String::with_capacity(bytes.len()), true);
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        for byte in chunk.invalid() {
            is_exact = false;
            let _ = write!(text, "\\x{byte:02x}");
        }
    }
    Document { text: text.into(), is_exact }
}

/// Whether a text is a JSON object or array, and so worth showing as a tree.
fn is_structured(text: &str) -> bool {
    text.trim_start().starts_with(['{', '[']) && Json::parse(text).is_ok()
}
