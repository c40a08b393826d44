//! A reply that would flood the agent's context is cut, and the rest kept for it to ask for.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::json;

/// About 6,000 tokens, well below where hosts start to warn or to cut.
const PAGE_BYTES: usize = 24_000;
const KEPT_BYTES: usize = 64 << 20;

#[derive(Default)]
pub struct LongReplies(Mutex<VecDeque<(String, Arc<str>)>>);

impl LongReplies {
    pub fn fit(&self, text: String) -> String {
        if text.len() <= PAGE_BYTES {
            return text;
        }
        let handle = format!("more_{:08x}", fastrand::u32(..));
        let first = page(&handle, &text, 0);
        let mut kept = self.0.lock();
        kept.push_back((handle, text.into()));
        while kept.len() > 1 && kept.iter().map(|(_, text)| text.len()).sum::<usize>() > KEPT_BYTES {
            kept.pop_front();
        }
        first
    }

    pub fn get(&self, handle: &str) -> Option<Arc<str>> {
        self.0.lock().iter().find(|(known, _)| known == handle).map(|(_, text)| text.clone())
    }
}

/// The `text` of all pages, joined, is the whole.
pub fn page(handle: &str, whole: &str, offset: usize) -> String {
    let start = whole.floor_char_boundary(offset);
    let end = whole.floor_char_boundary(start + PAGE_BYTES);
    let next_offset = Some(end).filter(|&end| end < whole.len());
    let (truncated, text) = (next_offset.is_some(), &whole[start..end]);
    json!({ "truncated": truncated, "handle": handle, "next_offset": next_offset, "total_bytes": whole.len(), "text": text }).to_string()
}
