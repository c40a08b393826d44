//! A request with its tool results compressed. Each depends only on itself, on its call and on whether the retrieve tool is
//! offered, so the start of a growing conversation stays the same and prompt caches keep hitting.

use bytes::Bytes;
use merak_compress::{Compressed, Mode, RETRIEVE_TOOL, Store, compress};
use merak_wire::Json;
use merak_wire::json::quote;

use crate::conversation::{Api, Conversation, ToolResult};
use crate::{encoding, volatile};

pub struct Rewritten {
    /// Plain JSON. `None` where nothing has changed.
    pub body: Option<Bytes>,
    pub savings: Savings,
    pub warnings: Vec<String>,
}

/// The tokens of a request's tool results.
#[derive(Debug, Clone, Copy, Default)]
pub struct Savings {
    pub results: usize,
    pub before: usize,
    pub after: usize,
    pub may_drop_rows: bool,
}

impl Rewritten {
    pub fn untouched(why: &str) -> Self {
        Self { body: None, savings: Savings::default(), warnings: vec![why.into()] }
    }
}

pub fn rewrite(api: Api, body: &Bytes, encoding: &str, store: &Store, keys: &[String]) -> Rewritten {
    let body = match encoding::decode(encoding, body) {
        Ok(body) => body,
        Err(why) => {
            return Rewritten::untouched(&format!(
                "A request went out as it came, because its body cannot be decoded: {why}."
            ));
        }
    };
    let Some((request, json)) = str::from_utf8(&body).ok().and_then(|text| Some((text, Json::parse(text).ok()?)))
    else {
        return Rewritten::untouched("A request went out as it came, because its body is not plain JSON.");
    };
    let conversation = Conversation::read(api, json);
    let mut warnings = volatile::warnings(&conversation.system);
    let mut savings = Savings { may_drop_rows: conversation.offers_retrieve, ..Savings::default() };
    let (mut rewritten, mut copied) = (String::with_capacity(request.len()), 0);
    for result in &conversation.results {
        // Half a surrogate pair would not come back from the store as it was.
        let Ok(text) = serde_json::from_str::<String>(result.text.text()) else { continue };
        if is_from_compressor(result, &text) {
            continue;
        }
        // What is dropped must be stored, and a key never is.
        let may_drop = conversation.offers_retrieve && !keys.iter().any(|key| text.contains(key));
        let compressed = shorten(&text, may_drop.then_some(store), &mut warnings);
        savings.results += 1;
        savings.before += compressed.original_tokens;
        savings.after += compressed.tokens;
        if compressed.tokens_saved() > 0 {
            let start = result.text.offset_in(request);
            rewritten.push_str(&request[copied..start]);
            rewritten.push_str(&quote(&compressed.text));
            copied = start + result.text.text().len();
        }
    }
    rewritten.push_str(&request[copied..]);
    Rewritten { body: (copied > 0).then(|| rewritten.into()), savings, warnings }
}

/// Without a store, or with one that fails, nothing is left out.
fn shorten<'a>(text: &'a str, store: Option<&Store>, warnings: &mut Vec<String>) -> Compressed<'a> {
    let Some(store) = store else { return compress(text, Mode::Lossless) };
    let compressed = compress(text, Mode::Standard);
    if !compressed.omitted.is_empty()
        && let Err(error) = store.keep(text, &compressed)
    {
        warnings.push(format!("No rows were dropped from a result, since its original cannot be kept. {error}"));
        return compress(text, Mode::Lossless);
    }
    compressed
}

/// Compressing what a model has just asked to see whole would send it round in circles.
fn is_from_compressor(result: &ToolResult<'_>, text: &str) -> bool {
    match &result.tool {
        Some(tool) => tool.ends_with(RETRIEVE_TOOL) || tool.ends_with("headroom_compress"),
        None => text.contains("original_content") && text.contains("retrieval_count"),
    }
}

#[cfg(test)]
mod tests;
