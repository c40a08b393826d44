//! Reversible compression of tool output. The same text and mode always give the same bytes.
//!
//! A text is read once into a `Document`, which ranks each of its rows or lines. Writing it keeps whatever ranks
//! above a cut, so a token budget is a search for the cut. [`compress`] does no I/O; [`Store::compress`] also keeps
//! the original, so that what was left out can be fetched.

mod figures;
mod json;
mod limits;
mod log;
mod page;
mod rank;
mod reading;
mod store;
mod template;
mod words;

use std::borrow::Cow;

use merak_analysis::cost::count;
use sha2::{Digest, Sha256};

use crate::json::Document;
pub use crate::limits::Limits;
pub use crate::page::Omitted;
use crate::page::Page;
use crate::rank::Rank;
use crate::reading::Reading;
pub use crate::store::{Original, Store, StoreError, Usage};

/// The tool that compressed text tells a model to call.
pub const RETRIEVE_TOOL: &str = "headroom_retrieve";
/// The longest text that the command line and the server accept.
pub const MOST_BYTES: usize = merak_wire::limits::MESSAGE_BYTES;

type HashMap<K, V> = std::collections::HashMap<K, V, foldhash::fast::RandomState>;
type HashSet<T> = std::collections::HashSet<T, foldhash::fast::RandomState>;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Mode {
    /// Leaves nothing out.
    Lossless,
    /// Leaves out routine events that repeat each other, and no data.
    #[default]
    Standard,
    /// Leaves out as much more as it takes to fit this many tokens.
    Budget(usize),
}

merak_wire::named_enum! {
    /// What was done to a text.
    Transform {
        Unchanged = "unchanged",
        Minified = "minified",
        Table = "table",
        Log = "log",
        TestOutput = "test-output",
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Compressed<'a> {
    pub text: Cow<'a, str>,
    /// The key of the original.
    pub hash: String,
    pub transform: Transform,
    pub original_tokens: usize,
    /// Never more than `original_tokens`.
    pub tokens: usize,
    /// The rows or lines that `text` shows of a table or a log.
    pub kept_items: usize,
    pub omitted: Omitted,
    /// The text is of a kind that is never cut, or the budget is too small for the note of what was left out.
    pub is_over_budget: bool,
}

pub fn compress(text: &str, mode: Mode) -> Compressed<'_> {
    let (hash, original_tokens) = (hash(text), count(text));
    let budget = if let Mode::Budget(budget) = mode { budget } else { usize::MAX };
    let arena = typed_arena::Arena::new();
    let shorter = Document::read(text, Reading::new(mode, &arena)).and_then(|document| {
        let (page, tokens) = fit(&document, budget, &hash);
        // Sending a model to fetch the original is not worth a saving of a few percent.
        let is_worthwhile = page.omitted.is_empty() || original_tokens > budget || tokens * 10 <= original_tokens * 9;
        (tokens < original_tokens && is_worthwhile).then(|| (page, tokens, document.transform()))
    });
    let (text, tokens, transform, kept_items, omitted) = match shorter {
        Some((page, tokens, transform)) => (page.text.into(), tokens, transform, page.kept_items, page.omitted),
        None => (text.into(), original_tokens, Transform::Unchanged, 0, Omitted::default()),
    };
    Compressed { text, hash, transform, original_tokens, tokens, kept_items, omitted, is_over_budget: tokens > budget }
}

/// The first 16 hex digits of the text's SHA-256.
pub fn hash(text: &str) -> String {
    Sha256::digest(text)[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The fullest page within the budget, with its tokens. Failing that, only the note of what was left out.
fn fit(document: &Document<'_>, budget: usize, hash: &str) -> (Page, usize) {
    /// No o200k token is longer, so a page with more bytes than this for each token of budget need not be counted.
    const LONGEST_TOKEN: usize = 128;
    let within_budget = |cut: Rank| {
        let mut page = Page::new(cut);
        document.write(&mut page);
        page.sign(hash);
        let tokens = (page.text.len() / LONGEST_TOKEN <= budget).then(|| count(&page.text))?;
        (tokens <= budget).then_some((page, tokens))
    };
    within_budget(Rank::STANDARD_CUT).or_else(|| rank::highest_cut(budget, within_budget)).unwrap_or_else(|| {
        let mut page = Page::new(Rank::STANDARD_CUT);
        page.omitted = Omitted { is_everything: true, errors: document.errors(), ..Omitted::default() };
        page.sign(hash);
        let tokens = count(&page.text);
        (page, tokens)
    })
}

impl Compressed<'_> {
    pub fn tokens_saved(&self) -> usize {
        self.original_tokens - self.tokens
    }

    /// The outcome in the fields of Headroom's `headroom_compress`.
    pub fn report(&self) -> serde_json::Value {
        serde_json::json!({
            "compressed": self.text,
            "hash": self.hash,
            "original_tokens": self.original_tokens,
            "compressed_tokens": self.tokens,
            "tokens_saved": self.tokens_saved(),
            "savings_percent": percent_saved(self.original_tokens, self.tokens),
            "transforms": [self.transform],
            "note": self.note(),
        })
    }

    /// One sentence on what became of the text.
    pub fn note(&self) -> String {
        let outcome = match self.transform {
            Transform::Unchanged => match json::fault(&self.text) {
                Some(fault) => format!("Unchanged: it cannot be read as JSON: {fault}."),
                None => "Unchanged: only JSON, logs and test output are compressed, where that helps.".into(),
            },
            _ if self.omitted.is_empty() => "Nothing was left out.".into(),
            _ => format!("Left out {}.", self.omitted),
        };
        if self.is_over_budget { format!("{outcome} It is still over the budget.") } else { outcome }
    }
}

/// The share of `before` that was saved, to one decimal. Something is always left, so it is never 100.
pub fn percent_saved(before: usize, after: usize) -> f64 {
    (before.saturating_sub(after) as f64 * 1000.0 / before.max(1) as f64).round().min(999.0) / 10.0
}
