//! In `{ user: }` one word is both the key and the value, so an edit to either must first spell out the other.

use std::collections::HashMap;

use super::{Edit, Piece};
use crate::tree::Tree;

/// The further edits that keep the untouched half of each shorthand pair as it was.
pub fn spell_out(tree: &Tree, edits: &[&Edit]) -> Vec<Edit> {
    let mut halves = HashMap::<_, (bool, bool)>::new();
    for edit in edits {
        let (key, value) = halves.entry(edit.span.range()).or_default();
        *(if edit.kind == "sym" { key } else { value }) = true;
    }
    let mut added = Vec::new();
    let Some(root) = &tree.root else { return added };
    root.walk(&mut |pair| {
        if pair.kind == "pair"
            && let Some((key, value)) = pair.node_at(0).zip(pair.node_at(1))
            && key.span == value.span
        {
            let (edited, kept) = (Piece::Source(key.span), Piece::Text(tree.text(key.span).into()));
            let colon = Piece::Text(b": "[..].into());
            let pieces = match halves.get(&key.span.range()) {
                Some((true, false)) => vec![edited, colon, kept],
                Some((false, true)) => vec![kept, colon, edited],
                _ => return false,
            };
            added.push(Edit { kind: pair.kind, span: pair.span, pieces });
        }
        true
    });
    added
}
