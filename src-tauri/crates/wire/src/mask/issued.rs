//! Secrets that a server hands out in a result, such as the token of a login.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, Match, MatchKind};
use memchr::memmem;

use super::layers::{self, Hit, Piece, PieceKind};
use crate::secrets::{self, Suspicion};

const MEMBERS_OF_A_RESULT: [&str; 2] = ["content", "structuredContent"];

/// A quick look, which spares most records the search.
pub(super) fn may_be_in(text: &str) -> bool {
    // Few words and this kind of match get the vectorised searcher, which is a hundred times as fast.
    static ENDS_OF_NAMES: LazyLock<AhoCorasick> = LazyLock::new(|| {
        let words = ["oken", "OKEN", "ecret", "ECRET", "assword", "ASSWORD", "_key", "Key", "_KEY", "apikey"];
        AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(words).expect("the words are fixed")
    });
    let ends_a_string = |word: Match| text[word.end()..].starts_with(['"', '\\']);
    memmem::find(text.as_bytes(), b"ontent\"").is_some() && ENDS_OF_NAMES.find_iter(text).any(ends_a_string)
}

pub(super) fn find(frame: &str) -> Vec<Hit> {
    if !may_be_in(frame) {
        return Vec::new();
    }
    layers::search(frame, &|piece: Piece<'_>| {
        let is_issued = piece.kind == PieceKind::Text
            && piece.is_under(&MEMBERS_OF_A_RESULT)
            && secrets::suspicion(piece.member()) == Suspicion::Certain
            && secrets::looks_made_up(piece.text);
        if is_issued { secrets::in_argument(piece.member(), piece.text) } else { Vec::new() }
    })
}

/// `text` with a marker for each of those in the reply `frame`.
pub fn mask_issued(frame: &str, text: &str) -> String {
    let hits = find(frame);
    let markers: Vec<_> = hits.iter().map(|hit| format!("[masked:{}]", hit.name)).collect();
    let values = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(hits.iter().map(|hit| &hit.value));
    values.map_or_else(|_| "[masked:result]".into(), |values| values.replace_all(text, &markers))
}
