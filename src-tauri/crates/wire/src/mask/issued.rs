//! Secrets that a server hands out in a result, such as the token of a login.

use aho_corasick::{AhoCorasick, MatchKind};
use memchr::memmem;

use super::layers::{self, Hit, Piece, PieceKind};
use crate::secrets::{self, Suspicion};

const MEMBERS_OF_A_RESULT: [&str; 2] = ["content", "structuredContent"];
/// A tool may have a property named `content`, whose examples are no secrets.
const SCHEMAS: [&str; 2] = ["inputSchema", "outputSchema"];

/// A quick look, which spares most records the search.
pub(super) fn may_be_in(text: &str) -> bool {
    memmem::find(text.as_bytes(), b"ontent\"").is_some() && secrets::may_be_in_json(text)
}

pub(super) fn find(frame: &str) -> Vec<Hit> {
    if !may_be_in(frame) {
        return Vec::new();
    }
    layers::search(frame, &|piece: Piece<'_>| {
        if piece.kind != PieceKind::Text || !piece.is_under(&MEMBERS_OF_A_RESULT) || piece.is_under(&SCHEMAS) {
            Vec::new()
        } else if secrets::suspicion(piece.member()) == Suspicion::Certain && secrets::looks_made_up(piece.text) {
            secrets::in_argument(piece.member(), piece.text)
        } else if is_base64(piece) {
            Vec::new()
        } else {
            secrets::in_sentences(piece.text)
        }
    })
}

/// An image or a file, in which a key's shape could only be chance.
fn is_base64(piece: Piece<'_>) -> bool {
    piece.depth == 1 && matches!(piece.member(), "data" | "blob") && !piece.is_under(&["structuredContent"])
}

/// `text` with a marker for each of those in the reply `frame`.
pub fn mask_issued(frame: &str, text: &str) -> String {
    let hits = find(frame);
    let markers: Vec<_> = hits.iter().map(|hit| format!("[masked:{}]", hit.name)).collect();
    let values = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(hits.iter().map(|hit| &hit.value));
    values.map_or_else(|_| "[masked:result]".into(), |values| values.replace_all(text, &markers))
}
