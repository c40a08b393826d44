//! Texts of any size that stay in Rust. The page gets a slice, a page of a tree or a digest, never the whole.

mod cache;
mod comparing;
mod result;
mod tree;

use std::path::Path;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use merak_base::{Failure, Home, Result};
use merak_capture::Reader;
use merak_operations::output_file::write_file;
use merak_wire::{Direction, Record};
use serde::Serialize;
use ts_rs::TS;

use self::cache::{Document, DocumentCache};
pub use self::result::ResultView;
pub use self::tree::JsonPage;
use crate::calls::Calls;
use crate::references::{DocumentRef, Origin};

#[derive(Debug, Serialize, TS)]
pub struct TextSlice {
    text: String,
    next: Option<usize>,
    bytes: usize,
    valid: bool,
}

pub struct Documents {
    home: Home,
    calls: Arc<Calls>,
    cache: DocumentCache,
}

impl Documents {
    pub fn new(home: &Home, calls: &Arc<Calls>) -> Arc<Self> {
        Arc::new(Self { home: home.clone(), calls: calls.clone(), cache: DocumentCache::default() })
    }

    pub fn get(&self, reference: &DocumentRef) -> Result<Arc<Document>> {
        self.cache.get(reference, false, || {
            let mut outer = reference.clone();
            let Some(at) = outer.strings.pop() else { return self.load(&outer.origin) };
            Ok(Document::of_text(self.get(&outer)?.value_at(at)?.json().plain()))
        })
    }

    fn load(&self, origin: &Origin) -> Result<Arc<Document>> {
        Ok(match origin {
            Origin::Call { id } => Document::of_frame(self.calls.reply_of(*id)?.frame),
            Origin::Record { capture, seq } => Document::of_bytes(&self.record(capture, *seq)?.raw),
            Origin::Frame { capture, seq } => {
                let record = self.record(capture, *seq)?;
                Document::of_bytes(record.payload().as_deref().unwrap_or(&record.raw).trim_ascii())
            }
            Origin::ModelTraffic { capture, seq } => Document::of_bytes(&self.model_traffic(capture, *seq)?),
        })
    }

    fn record(&self, capture: &str, seq: u64) -> Result<Record> {
        let record = Reader::open(&self.home.captures().find(capture)?)?.record(seq)?;
        record.ok_or_else(|| Failure::not_found(format!("The capture {capture} has no record {seq}")))
    }

    fn model_traffic(&self, capture: &str, row: u64) -> Result<Vec<u8>> {
        let (reader, mut bytes, mut pieces) = (Reader::open(&self.home.captures().find(capture)?)?, Vec::new(), 0);
        for seq in reader.seqs_of_row(row)?.into_iter().skip(1) {
            if let Some(record) = reader.record(seq)?.filter(|record| record.direction != Direction::Local) {
                bytes.extend(record.raw);
                pieces += 1;
                // The two heads come first, and are recorded without the blank line that ends them.
                if pieces <= 2 {
                    bytes.extend(b"\r\n");
                }
            }
        }
        Ok(bytes)
    }

    pub fn text_slice(&self, reference: DocumentRef, offset: usize, limit: usize, pretty: bool) -> Result<TextSlice> {
        let plain = self.get(&reference)?;
        let document = if pretty { self.cache.get(&reference, true, || Ok(plain.pretty()))? } else { plain };
        let text = &document.text;
        let (start, end) = (text.floor_char_boundary(offset), text.ceil_char_boundary(offset.saturating_add(limit)));
        let next = Some(end).filter(|&end| end < text.len());
        Ok(TextSlice { text: text[start..end].into(), next, bytes: text.len(), valid: document.is_exact })
    }

    pub fn save(&self, reference: DocumentRef, path: String, base64: bool) -> Result<()> {
        let bytes = match &reference.origin {
            _ if base64 => {
                let digits: String = self.get(&reference)?.text.split_ascii_whitespace().collect();
                let decoded = STANDARD_PAD_INDIFFERENT.decode(digits);
                decoded.map_err(|error| Failure::usage(format!("The server's data is not base64: {error}")))?
            }
            Origin::Record { capture, seq } if reference.strings.is_empty() => self.record(capture, *seq)?.raw,
            _ => self.get(&reference)?.text.as_bytes().into(),
        };
        write_file(Path::new(&path), &bytes)
    }
}
