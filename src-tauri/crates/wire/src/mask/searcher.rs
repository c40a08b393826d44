//! Finds any of many texts in one pass.

use std::borrow::Cow;
use std::ops::{Range, RangeInclusive};

use aho_corasick::{AhoCorasick, AhoCorasickKind, Input, MatchKind};

use super::layers::{Escaping, MOST_LAYERS};

/// In bytes. Other values are masked by name only, and a longer one also by its parts.
pub(super) const SEARCHED_LENGTHS: RangeInclusive<usize> = 4..=16 << 10;
/// The quickest searcher takes more than linear time to build, so it is for few and short values.
const MOST_BYTES_FOR_DFA: usize = 1000;

pub(super) struct Searcher {
    automaton: AhoCorasick,
    /// Whether any of the texts has a character that JSON writes with a short escape, or a URL with any.
    has_json_specials: bool,
    has_url_specials: bool,
}

impl Searcher {
    /// `None` where there is nothing to look for.
    pub fn new<'a>(texts: impl Iterator<Item = &'a str>) -> Option<Self> {
        let patterns: Vec<_> = texts.filter(|text| SEARCHED_LENGTHS.contains(&text.len())).collect();
        if patterns.is_empty() {
            return None;
        }
        let any_character = |is_special: fn(char) -> bool| patterns.iter().any(|text| text.contains(is_special));
        let is_small = patterns.iter().map(|text| text.len()).sum::<usize>() <= MOST_BYTES_FOR_DFA;
        let kind = if is_small { AhoCorasickKind::DFA } else { AhoCorasickKind::ContiguousNFA };
        let automaton = AhoCorasick::builder().kind(Some(kind)).match_kind(MatchKind::LeftmostLongest).build(&patterns);
        Some(Self {
            automaton: automaton.ok()?,
            has_json_specials: any_character(|character| character.is_control() || "\"'\\/".contains(character)),
            has_url_specials: any_character(|character| {
                !character.is_ascii_alphanumeric() && !"-_.".contains(character)
            }),
        })
    }

    /// The longest of those that begin first, at `start` or after it.
    pub fn find(&self, text: &str, start: usize) -> Option<Range<usize>> {
        Some(self.automaton.find(Input::new(text).range(start..))?.range())
    }

    /// Whether one is in the text, or under its escapes.
    pub fn may_find_in(&self, text: &str) -> bool {
        let mut text = Cow::Borrowed(text);
        for _ in 0..=MOST_LAYERS {
            let has_url_escapes = self.has_url_specials && text.contains('%');
            let is_in = |text: &str| self.automaton.is_match(text);
            if is_in(&text) || (has_url_escapes && is_in(&Escaping::Url.resolve(&text))) {
                return true;
            }
            if !self.has_json_specials && memchr::memmem::find(text.as_bytes(), b"\\u").is_none() {
                return false;
            }
            match Escaping::Json.resolve(&text) {
                Cow::Owned(resolved) => text = resolved.into(),
                Cow::Borrowed(_) => return false,
            }
        }
        false
    }
}
