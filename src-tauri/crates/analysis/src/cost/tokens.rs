//! Text as tokens of the o200k_base vocabulary.

use std::sync::Arc;

use parking_lot::Mutex;
use tiktoken::CoreBpe;

pub const TOKENIZER: &str = "o200k_base";
/// Encoding a run of letters takes twenty times its size in memory, so no more than this is encoded at once.
const LONGEST_SLAB: usize = 512 << 10;

static VOCABULARY: Mutex<Option<Arc<CoreBpe>>> = Mutex::new(None);

fn vocabulary() -> Arc<CoreBpe> {
    VOCABULARY.lock().get_or_insert_with(|| Arc::new(tiktoken::encoding::o200k_base())).clone()
}

/// Starts loading the vocabulary on a thread of its own, so that it is there by the time that a server has answered.
pub fn load_ahead() {
    if VOCABULARY.try_lock().is_some_and(|loaded| loaded.is_none()) {
        std::thread::spawn(vocabulary);
    }
}

/// Frees the vocabulary's 11 MiB, once the counts that are under way have ended.
pub fn unload() {
    VOCABULARY.lock().take();
}

/// Loads the vocabulary if need be. Time is linear in the text, whatever it holds.
pub fn count(text: &str) -> usize {
    slabs(text).map(|slab| vocabulary().count(slab)).sum()
}

/// The length in bytes of each token.
pub(super) fn lengths(text: &str) -> impl Iterator<Item = usize> {
    let mut known: Vec<u8> = Vec::new();
    slabs(text).flat_map(|slab| vocabulary().encode(slab)).map(move |token| {
        known.resize(known.len().max(token as usize + 1), 0);
        let length = &mut known[token as usize];
        if *length == 0 {
            // The longest token has 128 bytes.
            *length = vocabulary().decode(&[token]).len() as u8;
        }
        usize::from(*length)
    })
}

/// Cuts where the tokenizer cuts too. A slab without any such place may count a token more.
fn slabs(mut text: &str) -> impl Iterator<Item = &str> {
    let is_seam = |pair: &[u8]| match *pair {
        // From 0xE4 on, no character is white space.
        [b'\n', next] => next.is_ascii_alphanumeric() || next >= 0xE4,
        [last, next] => last.is_ascii_alphanumeric() && matches!(next, b' ' | b'"' | b',' | b'.' | b'/' | b'\n'),
        _ => false,
    };
    std::iter::from_fn(move || {
        let end = match text.as_bytes().get(..LONGEST_SLAB) {
            Some(most) => most.windows(2).rposition(is_seam).map_or(text.floor_char_boundary(most.len()), |at| at + 1),
            None => text.len(),
        };
        let slab;
        (slab, text) = text.split_at(end);
        Some(slab).filter(|slab| !slab.is_empty())
    })
}
