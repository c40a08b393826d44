//! A result beside its compressed form. Nothing is stored, since a result may hold secrets that no capture does.

use merak_analysis::cost;
use merak_compress::{Mode, Transform, compress};
use serde::Serialize;
use ts_rs::TS;

const MOST_PARTS: usize = 20;

#[derive(Debug, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Compression {
    original_tokens: usize,
    tokens: usize,
    parts: Vec<CompressedPart>,
    /// Parts that are counted but not listed.
    more_parts: usize,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CompressedPart {
    label: &'static str,
    transform: Transform,
    note: String,
    /// An error had to go, or the budget could not be met.
    is_short: bool,
    original: CountedText,
    compressed: CountedText,
}

#[derive(Debug, Serialize, TS)]
pub struct CountedText {
    /// The start of the text, as much as was asked for.
    start: String,
    cut: bool,
    bytes: usize,
    tokens: usize,
}

/// The budget holds for each text of the reply, as it would in the proxy or the server.
pub fn compress_reply(reply: &str, lossless: bool, budget: Option<usize>, limit: usize) -> Compression {
    let mode = if lossless { Mode::Lossless } else { budget.map_or(Mode::Standard, Mode::Budget) };
    let counted = |text: &str, tokens| {
        let start = &text[..text.floor_char_boundary(limit)];
        CountedText { start: start.into(), cut: start.len() < text.len(), bytes: text.len(), tokens }
    };
    let (texts, structured) = cost::reply_texts(reply);
    let texts = texts.into_iter().map(|text| ("text", text));
    let mut whole = Compression::default();
    for (label, text) in texts.chain(structured.map(|text| ("structuredContent", text))) {
        let result = compress(&text, mode);
        whole.original_tokens += result.original_tokens;
        whole.tokens += result.tokens;
        if whole.parts.len() == MOST_PARTS {
            whole.more_parts += 1;
            continue;
        }
        whole.parts.push(CompressedPart {
            label,
            transform: result.transform,
            note: result.note(),
            is_short: result.is_over_budget || result.omitted.errors > 0,
            original: counted(&text, result.original_tokens),
            compressed: counted(&result.text, result.tokens),
        });
    }
    whole
}
