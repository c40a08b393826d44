//! Private keys in PEM form. Code and manuals name a key's first and last lines too, and are no secret.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::values::{SHORTEST_RANDOM_RUN, mixes_letters_and_digits};
use super::{Found, runs};

/// Each label holds one of these.
pub(super) const LABEL_ENDS: [&str; 2] = ["PRIVATE KEY-----", "PRIVATE KEY BLOCK-----"];
const SHORTEST_FULL_LINE: usize = 60;
/// What a log or a search may put before each line.
const LONGEST_PREFIX: usize = 300;

/// Certificates have such labels too, and end a key that has been cut short.
static LABEL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("-----(?:BEGIN|END) [A-Z0-9 ]{1,40}-----").expect("the pattern is fixed"));

pub(super) fn find(text: &str) -> Vec<Found> {
    let is_of_a_key = |text: &str| LABEL_ENDS.iter().any(|end| text.contains(end));
    if !is_of_a_key(text) {
        return Vec::new();
    }
    let mut found = Vec::new();
    let (mut start, mut is_opened) = (0, false);
    for label in LABEL.find_iter(text).map(Some).chain([None]) {
        let is = |word| label.is_some_and(|label| label.as_str().contains(word) && is_of_a_key(label.as_str()));
        let between = &text[start..label.map_or(text.len(), |label| label.start())];
        let parts = parts_of_a_key(between, is_opened, is("-END ")).into_iter();
        found.extend(
            parts.map(|part| Found { range: start + part.start..start + part.end, name: "private_key".into() }),
        );
        (start, is_opened) = (label.map_or(start, |label| label.end()), is("-BEGIN "));
    }
    found
}

/// `text` lies between two labels. A key that has been cut has only the one before it, or the one after it.
fn parts_of_a_key(text: &str, is_opened: bool, is_closed: bool) -> Vec<Range<usize>> {
    if !is_opened && !is_closed {
        return Vec::new();
    }
    if is_opened && is_closed && is_nothing_but_a_key(text) {
        return std::iter::once(0..text.len()).collect();
    }
    let mut lines = encoded_lines(text, is_opened, is_closed);
    let is_far = |end: usize, start: usize| start - end > LONGEST_PREFIX;
    if !is_closed {
        let ends = std::iter::once(0).chain(lines.iter().map(|line| line.end));
        lines.truncate(ends.zip(&lines).take_while(|(end, line)| !is_far(*end, line.start)).count());
    } else if !is_opened {
        let starts = std::iter::once(text.len()).chain(lines.iter().rev().map(|line| line.start));
        let near = starts.zip(lines.iter().rev()).take_while(|(start, line)| !is_far(line.end, *start)).count();
        lines.drain(..lines.len() - near);
    }
    lines.dedup_by(|later, earlier| {
        let is_next = text[earlier.end..later.start].trim().is_empty();
        if is_next {
            earlier.end = later.end;
        }
        is_next
    });
    lines
}

/// It may be quoted or indented line by line.
fn is_nothing_but_a_key(body: &str) -> bool {
    let is_bare = body.contains(is_base64) && body.lines().all(|line| line.chars().all(is_base64));
    let encoded: usize = runs(body, is_base64).filter(|(_, run)| is_encoded(run)).map(|(_, run)| run.len()).sum();
    is_bare || 2 * encoded > body.split_whitespace().map(str::len).sum()
}

/// Whole lines, and a shorter one that follows a whole line or the key's first label, or is the key's last.
fn encoded_lines(text: &str, is_opened: bool, is_closed: bool) -> Vec<Range<usize>> {
    let mut lines: Vec<Range<usize>> = Vec::new();
    for (start, run) in runs(text, is_base64).filter(|(_, run)| run.len() >= SHORTEST_RANDOM_RUN) {
        let end_before = lines.last().map(|line| line.end).or(is_opened.then_some(0));
        let gap = end_before.map(|end| &text[end..start]).filter(|gap| gap.len() <= LONGEST_PREFIX);
        let is_next_line = gap.is_some_and(|gap| gap.matches('\n').count() == 1);
        let is_last = is_closed && gap.is_some() && !lines.is_empty() && text.len() - start <= LONGEST_PREFIX;
        if has_random_case(run) && (run.len() >= SHORTEST_FULL_LINE || is_last || (is_next_line && is_encoded(run))) {
            lines.push(start..start + run.len());
        }
    }
    lines
}

fn is_base64(character: char) -> bool {
    character.is_ascii_alphanumeric() || "+/=".contains(character)
}

fn is_encoded(run: &str) -> bool {
    run.len() >= SHORTEST_RANDOM_RUN && mixes_letters_and_digits(run)
}

/// Two in five characters of base64 are capitals. A path has few, and a hash in hex has one case.
fn has_random_case(run: &str) -> bool {
    run.contains(char::is_lowercase) && 6 * run.matches(char::is_uppercase).count() >= run.len()
}
