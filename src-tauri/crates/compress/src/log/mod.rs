//! Logs and test output: routine events that repeat are folded, and all else stays.

mod entry;
mod line;
mod packages;
mod ranking;
mod recognise;
mod rspec;
mod stamp;
mod wording;

use self::line::{Class, Line};
use self::ranking::{Fold, Ranking};
use self::recognise::{Kind, recognise};
use self::stamp::Marker;
use self::wording::{Numbering, SharedWordings};
use crate::Transform;
use crate::page::{GAP, Page};
use crate::rank::Rank;
use crate::reading::Reading;

pub struct Log<'a> {
    kind: Kind,
    lines: Vec<Line<'a>>,
    ranking: Ranking,
    wordings: SharedWordings,
    had_colours: bool,
}

/// Whether a string is one line of a logger, at a level below that of errors.
pub fn is_routine_log_line(text: &str) -> bool {
    !text.contains("\\n")
        && stamp::read(text)
            .is_some_and(|stamp| stamp.marker == Some(Marker::Level) && stamp.level != Some(Class::Error))
}

impl<'a> Log<'a> {
    pub fn read(text: &'a str, reading: Reading<'a>) -> Option<Self> {
        let had_colours = text.contains('\x1b');
        let text = if had_colours { reading.hold(anstream::adapter::strip_str(text).to_string()) } else { text };
        let (kind, lines) = recognise(text)?;
        let ranking = ranking::rank(&lines, kind);
        let kept = || (0..lines.len()).filter(|&at| ranking.ranks[at] < Rank::STANDARD_CUT);
        // What tells of trouble is left as it was written, so that it can be searched for.
        let is_report = |at: &usize| {
            let is_own_entry = lines[*at].is_stamped || kind == Kind::Chatter;
            is_own_entry && lines[*at].class == Class::Plain && !ranking.folds.contains_key(at)
        };
        let kept_bytes = kept().map(|at| lines[at].text.len()).sum();
        let wordings = SharedWordings::find(&lines, kept().filter(is_report), kept_bytes);
        Some(Self { kind, lines, ranking, wordings, had_colours })
    }

    /// Whether there is anything to gain without a budget.
    pub fn can_shrink(&self) -> bool {
        let mut ranked = self.lines.iter().zip(&self.ranking.ranks);
        self.had_colours
            || !self.wordings.is_empty()
            || ranked.any(|(line, rank)| line.class != Class::Blank && *rank >= Rank::STANDARD_CUT)
    }

    pub fn errors(&self) -> usize {
        self.lines.iter().filter(|line| line.is_error()).count()
    }

    pub fn transform(&self) -> Transform {
        if self.kind == Kind::Tests { Transform::TestOutput } else { Transform::Log }
    }

    pub fn write(&self, page: &mut Page) {
        page.omitted.has_colours |= self.had_colours;
        let (mut gap, mut numbering) = (0, Numbering::default());
        for (at, (line, &rank)) in self.lines.iter().zip(&self.ranking.ranks).enumerate() {
            let fold = || self.ranking.folds.get(&at);
            if line.class == Class::Blank {
                if gap == 0 && page.keeps(rank) && !page.text.ends_with("\n\n") {
                    page.push("\n");
                }
            } else if page.keeps(rank) {
                page.gap(std::mem::take(&mut gap), "line");
                page.kept_items += 1;
                let text = self.wordings.shorten(at, line.text, &mut numbering, page);
                page.push(&text);
                page.push(&fold().map_or_else(String::new, |fold| mark(fold, line.class)));
                page.push("\n");
            } else {
                gap += 1;
                page.omitted.lines += 1;
                page.omitted.routine_lines += usize::from(line.class == Class::Routine);
                // The copies of an error are lost only with the line that stands for them.
                if line.is_error() && rank < Rank::STANDARD_CUT {
                    page.omitted.errors += 1 + fold().map_or(0, |fold| fold.errors);
                }
            }
        }
        page.gap(gap, "line");
    }
}

fn mark(fold: &Fold, class: Class) -> String {
    let likeness = if fold.is_identical { "" } else { " alike" };
    let last = if class == Class::Error { format!(", last on line {}", fold.last_line) } else { String::new() };
    format!(" [×{}{likeness}{last}]", fold.count)
}

/// A log in which only runs of one identical line are folded, which loses nothing.
pub struct Runs<'a>(Vec<&'a str>);

const SAME_AGAIN: &str = "the same line";

impl<'a> Runs<'a> {
    pub fn read(text: &'a str) -> Option<Self> {
        let lines: Vec<_> = text.split_inclusive('\n').collect();
        let has_runs = lines.chunk_by(|one, other| one == other).any(is_worth_folding);
        let is_unambiguous = || !text.contains(&format!("{GAP} {SAME_AGAIN}"));
        (has_runs && is_unambiguous() && recognise(text).is_some()).then_some(Self(lines))
    }

    pub fn write(&self, page: &mut Page) {
        for run in self.0.chunk_by(|one, other| one == other) {
            if is_worth_folding(run) {
                page.push(&format!("{}{GAP} {SAME_AGAIN} {} more times\n", run[0], run.len() - 1));
            } else {
                run.iter().for_each(|line| page.push(line));
            }
        }
    }
}

fn is_worth_folding(run: &[&str]) -> bool {
    run.len() > 2 && run[0].len() * (run.len() - 1) > 60
}
