//! The lines that a rewrite changes.

use std::time::Duration;

use serde::Serialize;
use serde_json::{Value, json};
use similar::{DiffTag, TextDiff};

use crate::size::first_that_fit;
use crate::tree::SourceEncoding;

#[derive(Serialize)]
pub struct Change {
    /// In the original, counted from 1.
    line: usize,
    before: String,
    pub after: String,
}

/// Adds as much of the diff as fits in `room`, and says from which line of the original the rest is left out.
pub fn add_diff(reply: &mut Value, changes: &[Change], room: &mut usize) {
    let shown = first_that_fit(changes, room);
    reply["diff"] = json!(shown);
    if let Some(next) = changes.get(shown.len()) {
        reply["diff_omitted"] = json!({ "changes": changes.len() - shown.len(), "from_line": next.line });
    }
}

/// One change a line, or one for a run of lines that grew or shrank.
pub fn changed_lines(original: &[u8], rewritten: &[u8], encoding: &SourceEncoding) -> Vec<Change> {
    let [original, rewritten] = [original, rewritten].map(|bytes| encoding.decode(bytes));
    let [old, new] = [&original, &rewritten].map(|text| text.lines().collect::<Vec<_>>());
    // Past the time limit the diff is still right, only coarser.
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_slices(&old, &new);
    let mut changes = Vec::new();
    for (_, before, after) in diff.ops().iter().map(|op| op.as_tag_tuple()).filter(|op| op.0 != DiffTag::Equal) {
        let change = |index: usize, before, after| Change { line: index + 1, before, after };
        if before.len() == after.len() {
            changes.extend(before.zip(after).map(|(from, to)| change(from, old[from].into(), new[to].into())));
        } else {
            changes.push(change(before.start, old[before].join("\n"), new[after].join("\n")));
        }
    }
    changes
}
