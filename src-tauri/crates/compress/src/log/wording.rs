//! Wording that many lines share, written once. Each of those lines keeps its place and all its values.

use std::borrow::Cow;

use super::line::Line;
use crate::page::Page;
use crate::template::Tally;
use crate::{HashMap, HashSet};

const SIGN: char = '§';
const SLOT: &str = "{}";
const KEY: &str = "[A line that starts with §N has the wording §N, and gives the values of its {} in turn]\n";
const FEWEST_LINES: usize = 8;
/// With fewer bytes of wording, a line is easier to read as it is, and costs about the same.
const SHORTEST_WORDING: usize = 24;

#[derive(Default)]
pub struct SharedWordings {
    wordings: Vec<Wording>,
    by_line: HashMap<usize, usize>,
}

struct Wording {
    text: String,
    /// For each value of a line. One that all the lines share is part of `text`.
    does_vary: Vec<bool>,
}

/// The numbers that a page has given to wordings so far.
#[derive(Default)]
pub struct Numbering(HashMap<usize, usize>);

impl SharedWordings {
    /// Finds none unless they shorten a page of `page_bytes` by a tenth.
    pub fn find(lines: &[Line<'_>], candidates: impl Iterator<Item = usize>, page_bytes: usize) -> Self {
        let (mut shapes, mut members) = (Tally::default(), Vec::<Vec<usize>>::new());
        for at in candidates.filter(|&at| !lines[at].text.contains(SLOT)) {
            let shape: String =
                pieces(lines[at].text).map(|piece| if is_value(piece) { SLOT } else { piece }).collect();
            let id = shapes.add(&shape);
            members.resize(members.len().max(id + 1), Vec::new());
            members[id].push(at);
        }
        let (mut found, mut saved) = (Self::default(), 0);
        for (id, members) in members.iter().enumerate().filter(|(_, members)| members.len() >= FEWEST_LINES) {
            let length = shapes.text(id).replace(SLOT, "").len();
            if length >= SHORTEST_WORDING {
                saved += length * (members.len() - 1);
                found.by_line.extend(members.iter().map(|&at| (at, found.wordings.len())));
                found.wordings.push(Wording::of(members.iter().map(|&at| lines[at].text)));
            }
        }
        let is_ambiguous = lines.iter().any(|line| line.text.starts_with(SIGN));
        if saved * 10 < page_bytes || is_ambiguous { Self::default() } else { found }
    }

    pub fn is_empty(&self) -> bool {
        self.wordings.is_empty()
    }

    /// The line as it is to be written. Its wording goes on the page first, if this is its first use.
    pub fn shorten<'a>(&self, at: usize, text: &'a str, numbering: &mut Numbering, page: &mut Page) -> Cow<'a, str> {
        let Some(&id) = self.by_line.get(&at) else { return text.into() };
        let next = numbering.0.len() + 1;
        let number = *numbering.0.entry(id).or_insert_with(|| {
            page.push(if next == 1 { KEY } else { "" });
            page.push(&format!("{SIGN}{next} = {}\n", self.wordings[id].text));
            next
        });
        let varying = values(text).zip(&self.wordings[id].does_vary).filter(|(_, does_vary)| **does_vary);
        varying.fold(format!("{SIGN}{number}"), |line, (value, _)| line + " " + value).into()
    }
}

impl Wording {
    fn of<'a>(mut texts: impl Iterator<Item = &'a str>) -> Self {
        let first = texts.next().unwrap_or_default();
        let differences = texts.flat_map(|text| values(text).zip(values(first)).enumerate());
        let varying: HashSet<usize> = differences.filter(|(_, (own, other))| own != other).map(|(at, _)| at).collect();
        let does_vary: Vec<bool> = (0..values(first).count()).map(|at| varying.contains(&at)).collect();
        let mut turns = does_vary.iter();
        let piece = |piece| if is_value(piece) && turns.next() == Some(&true) { SLOT } else { piece };
        Self { text: pieces(first).map(piece).collect(), does_vary }
    }
}

/// Words, and each separator between them.
fn pieces(text: &str) -> impl Iterator<Item = &str> {
    let is_separator = |character: char| character.is_whitespace() || "|,=;()[]{}<>\"'".contains(character);
    text.split_inclusive(is_separator).flat_map(move |piece| {
        let (word, separator) = piece.split_at(piece.trim_end_matches(is_separator).len());
        [word, separator]
    })
}

fn is_value(piece: &str) -> bool {
    piece.bytes().any(|byte| byte.is_ascii_digit())
}

fn values(text: &str) -> impl Iterator<Item = &str> {
    pieces(text).filter(|piece| is_value(piece))
}
