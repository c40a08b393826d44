//! Texts of any size that stay in Rust. The page gets a slice, a page of a tree or a digest, never the whole.

mod cache;
mod result;
mod tree;

use std::path::Path;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use merak_capture::Reader;
use merak_engine::{Failure, Result};
use merak_wire::Record;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use self::cache::Document;
pub use self::cache::DocumentCache;
pub use self::result::ResultView;
pub use self::tree::JsonPage;
use crate::Workbench;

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

#[derive(Debug, Serialize, TS)]
pub struct TextSlice {
    text: String,
    next: Option<usize>,
    bytes: usize,
    valid: bool,
}

impl Workbench {
    pub(crate) fn document(&self, reference: &DocumentRef) -> Result<Arc<Document>> {
        self.documents.get(reference, false, || {
            let mut outer = reference.clone();
            let Some(at) = outer.strings.pop() else { return self.load(&outer.origin) };
            Ok(Document::of_text(self.document(&outer)?.value_at(at)?.json().plain()))
        })
    }

    fn load(&self, origin: &Origin) -> Result<Arc<Document>> {
        Ok(match origin {
            Origin::Call { id } => Document::of_frame(self.reply_of(*id)?.frame),
            Origin::Record { capture, seq } => Document::of_bytes(&self.record(capture, *seq)?.raw),
            Origin::Frame { capture, seq } => {
                let record = self.record(capture, *seq)?;
                Document::of_bytes(record.payload().as_deref().unwrap_or(&record.raw).trim_ascii())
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
        let plain = self.document(&reference)?;
        let document = if pretty { self.documents.get(&reference, true, || Ok(plain.pretty()))? } else { plain };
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
