//! In `{ user: }` one word is both the key and the value, so an edit to either must first write out the other.

use std::collections::HashSet;

use super::{Edit, Piece};
use crate::tree::Tree;

/// The further edits that keep the untouched half of each shorthand pair as it was.
pub fn write_out(tree: &Tree, edits: &[&Edit]) -> Vec<Edit> {
    let (keys, values): (Vec<&Edit>, Vec<&Edit>) = edits.iter().partition(|edit| edit.kind == "sym");
    let [keys, values] = [keys, values].map(|edits| edits.iter().map(|edit| edit.span).collect::<HashSet<_>>());
    let mut added = Vec::new();
    tree.walk(&mut |pair| {
        if pair.kind == "pair"
            && let Some((key, value)) = pair.node_at(0).zip(pair.node_at(1))
            && key.span == value.span
        {
            let (edited, kept) = (Piece::Source(key.span), Piece::Text(tree.text(key.span).into()));
            let colon = Piece::Text(b": "[..].into());
            let pieces = match (keys.contains(&key.span), values.contains(&key.span)) {
                (true, false) => vec![edited, colon, kept],
                (false, true) => vec![kept, colon, edited],
                _ => return false,
            };
            added.push(Edit::new(pair.kind, pair.span, pieces));
        }
        true
    });
    added
}
