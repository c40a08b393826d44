//! Compressed text as it is written, with the tally of what was left out of it.

use std::fmt;

use merak_wire::text::counted;

use crate::RETRIEVE_TOOL;
use crate::rank::Rank;

/// Starts every line that stands for something left out.
pub const GAP: char = '…';

pub struct Page {
    pub text: String,
    pub cut: Rank,
    pub kept_items: usize,
    pub omitted: Omitted,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Omitted {
    pub rows: usize,
    pub lines: usize,
    /// Those of `lines` that report passing tests or progress.
    pub routine_lines: usize,
    /// Characters cut from the ends of long strings.
    pub characters: usize,
    /// Rows and lines that report an error. Only a budget drops these.
    pub errors: usize,
    /// Colour codes were taken out of a log.
    pub has_colours: bool,
    /// The budget had room for none of it.
    pub is_everything: bool,
}

impl Page {
    pub fn new(cut: Rank) -> Self {
        Self { text: String::new(), cut, kept_items: 0, omitted: Omitted::default() }
    }

    pub fn keeps(&self, rank: Rank) -> bool {
        rank < self.cut
    }

    pub fn push(&mut self, text: &str) {
        self.text.push_str(text);
    }

    /// Writes the line that stands for `count` rows or lines, if there are any.
    pub fn gap(&mut self, count: usize, noun: &str) {
        if count > 0 {
            self.push(&format!("{GAP} {}\n", counted(count, noun)));
        }
    }

    /// Ends a page that lacks something with the way to get it.
    pub fn sign(&mut self, hash: &str) {
        if self.omitted.is_empty() {
            return;
        }
        if !self.text.is_empty() && !self.text.ends_with('\n') {
            self.push("\n");
        }
        self.push(&format!("[Left out {}. Original: {RETRIEVE_TOOL} hash={hash}]", self.omitted));
    }
}

impl Omitted {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl fmt::Display for Omitted {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let some = |count: usize, noun: &str| (count > 0).then(|| counted(count, noun));
        let other = if self.routine_lines > 0 { "other line" } else { "line" };
        let parts = [
            self.is_everything.then(|| "everything".into()),
            some(self.rows, "row"),
            some(self.routine_lines, "line").map(|lines| lines + " of passes and progress"),
            some(self.lines - self.routine_lines, other),
            some(self.characters, "character").map(|characters| characters + " of long strings"),
            self.has_colours.then(|| "colour codes".into()),
            some(self.errors, "error").map(|errors| format!("including {errors}")),
        ];
        formatter.write_str(&parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
    }
}
