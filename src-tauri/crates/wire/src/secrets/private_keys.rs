//! Private keys in PEM form. Code and manuals name a key's first and last lines too, and are no secret.

use std::ops::Range;

use super::values::{SHORTEST_RANDOM_RUN, mixes_letters_and_digits};
use super::{Found, runs};

pub(super) const LABEL_END: &str = "PRIVATE KEY-----";
const SHORTEST_FULL_LINE: usize = 60;
/// What a log or a search may put before each line.
const LONGEST_PREFIX: usize = 300;

pub(super) fn find(text: &str) -> impl Iterator<Item = Found> {
    let follows_first_line =
        |(before, _): &(&str, &str)| !before.rsplit("-----").next().unwrap_or("").starts_with("END ");
    text.split(LABEL_END).zip(text.split(LABEL_END).skip(1)).filter(follows_first_line).filter_map(|(_, rest)| {
        let whole = rest.split_once("-----END ").map(|(body, _)| body).filter(|body| is_body(body));
        let key = whole.map(|body| 0..body.len()).or_else(|| leading_lines(rest))?;
        let start = rest.as_ptr().addr() - text.as_ptr().addr();
        Some(Found { range: start + key.start..start + key.end, name: "private_key".into() })
    })
}

/// A key may be quoted, indented or numbered line by line.
fn is_body(body: &str) -> bool {
    let is_bare = body.contains(is_base64) && body.lines().all(|line| line.chars().all(is_base64));
    let encoded = || runs(body, is_base64).map(|(_, run)| run).filter(|run| is_encoded(run));
    let is_mostly_encoded = 2 * encoded().map(str::len).sum::<usize>() > body.split_whitespace().map(str::len).sum();
    is_bare || is_mostly_encoded || encoded().any(is_full_line)
}

/// Those of a key that has been cut short.
fn leading_lines(text: &str) -> Option<Range<usize>> {
    let mut lines: Option<Range<usize>> = None;
    for (start, run) in runs(text, is_base64) {
        let gap = &text[lines.as_ref().map_or(0, |lines| lines.end)..start];
        if gap.len() > LONGEST_PREFIX {
            break;
        }
        if is_full_line(run) || (is_encoded(run) && gap.contains('\n') && gap.trim().is_empty()) {
            lines = Some(lines.map_or(start, |lines| lines.start)..start + run.len());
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

/// A hash in hex is as long, but has one case.
fn is_full_line(run: &str) -> bool {
    run.len() >= SHORTEST_FULL_LINE && run.contains(char::is_lowercase) && run.contains(char::is_uppercase)
}
