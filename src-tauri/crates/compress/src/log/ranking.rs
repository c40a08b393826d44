//! Which lines of a log matter most.

use super::entry::{self, Entry};
use super::line::{Class, LOCATION, Line};
use super::recognise::Kind;
use crate::rank::{Queue, Rank, Tier};
use crate::template::write_template;
use crate::words::{Pattern, pattern, tells_of_error};
use crate::{HashMap, HashSet};

/// Within one failure, how often the same frame may recur, as in a recursion.
const MOST_EQUAL_FRAMES: usize = 10;

pub struct Ranking {
    /// One for each line.
    pub ranks: Vec<Rank>,
    /// By the line that stands for them.
    pub folds: HashMap<usize, Fold>,
}

pub struct Fold {
    /// How often the entry occurs in all.
    pub count: usize,
    pub last_line: usize,
    pub is_identical: bool,
    /// The error lines in the copies that were folded.
    pub errors: usize,
}

struct Ranker<'l, 'a> {
    lines: &'l [Line<'a>],
    ranks: Vec<Rank>,
    queue: Queue,
    seen_errors: HashSet<String>,
}

pub fn rank(lines: &[Line<'_>], kind: Kind) -> Ranking {
    let entries = entry::entries(lines, kind);
    let groups = entry::groups(&entries, lines);
    let ranks = vec![Rank::STANDARD_CUT; lines.len()];
    let mut ranker = Ranker { lines, ranks, queue: Queue::default(), seen_errors: HashSet::default() };
    let mut members: HashMap<usize, Vec<&Entry>> = HashMap::default();
    for (at, entry) in entries.iter().enumerate().filter(|(_, entry)| entry.class != Class::Routine) {
        if entry.class == Class::Totals {
            continue;
        }
        let is_repeat = groups[at].is_some_and(|group| {
            let group = members.entry(group).or_default();
            group.push(entry);
            group.len() > 1
        });
        match entry.class {
            _ if is_repeat => {}
            Class::Error => ranker.failure(entry, &entries[..at], kind),
            Class::Warning => ranker.keep(entry, Tier::Notable),
            _ => ranker.keep(entry, Tier::Ordinary),
        }
    }
    ranker.totals(&entries);
    for end in [entries.first(), entries.last()].into_iter().flatten() {
        if end.class == Class::Plain {
            ranker.keep(end, Tier::End);
        }
    }
    let mut repeated: Vec<_> = members.into_values().filter(|group| group.len() > 1).collect();
    repeated.sort_by_key(|group| group[0].lines.start);
    for slow in repeated.iter().flat_map(|group| slowest(group, lines)) {
        ranker.keep(slow, Tier::Notable);
    }
    let folds = repeated.iter().map(|group| (group[0].lines.start, fold(group, lines))).collect();
    Ranking { ranks: ranker.ranks, folds }
}

impl Ranker<'_, '_> {
    fn keep(&mut self, entry: &Entry, tier: Tier) {
        let rank = self.queue.next(tier);
        self.raise(entry, rank);
    }

    fn raise(&mut self, entry: &Entry, rank: Rank) {
        self.ranks[entry.lines.clone()].iter_mut().for_each(|own| own.raise_to(rank));
    }

    fn totals(&mut self, entries: &[Entry]) {
        let mut has_verdict = false;
        for entry in entries.iter().rev().filter(|entry| entry.class == Class::Totals) {
            // The last count of failures says more than any one of them.
            let text = self.lines[entry.lines.start].text;
            let is_verdict = !has_verdict && tells_of_error(text) && text.contains(|c: char| c.is_ascii_digit());
            has_verdict |= is_verdict;
            if is_verdict { self.raise(entry, Tier::Error.at(0)) } else { self.keep(entry, Tier::Totals) }
        }
    }

    /// Error lines rank highest, each with the nearest place that is named. The rest of the entry is detail.
    fn failure(&mut self, entry: &Entry, earlier: &[Entry], kind: Kind) {
        static LIBRARY_FRAME: Pattern = pattern!(
            r"^\s*(?:at\x20|from\x20|\#\x20|❯\x20|[\w.<>\x20]+\x20\(|/).*(?:node:[a-z_]|node_modules/|/gems/|/rustc/|/lib/ruby/)
            | ^\s+at\x20(?:java|jdk|sun|org\.junit)\. | ^\s+\d+:\x20(?:std::|core::|alloc::|__rust|<fn\(\))"
        );
        static ANY_FRAME: Pattern = pattern!(r#"^\s*(?:at\x20|from\x20|File\x20").*\d | \.rb:\d+:in\x20"#);
        let (mut unplaced, mut is_placed, mut place_before) = (None, false, None::<usize>);
        let mut recurrences: HashMap<&str, usize> = HashMap::default();
        for at in entry.lines.clone() {
            let line = self.lines[at];
            let is_located = LOCATION.matches(line.text);
            self.ranks[at] = if line.is_error() {
                let mut template = String::new();
                write_template(line.text, &mut template);
                let is_new = self.seen_errors.insert(template);
                let rank = self.queue.next(if is_new { Tier::Error } else { Tier::FurtherError });
                // Python names the place before the error.
                if let Some(place) = place_before.take().filter(|_| !is_located) {
                    self.ranks[place].raise_to(rank);
                }
                (unplaced, is_placed, recurrences) =
                    (Some(rank).filter(|_| !is_located), is_located, HashMap::default());
                rank
            } else if line.is_in_diff {
                self.queue.next(Tier::Detail)
            } else if is_placed && LIBRARY_FRAME.matches(line.text) {
                continue;
            } else if let Some(rank) = unplaced.filter(|_| is_located) {
                is_placed = true;
                unplaced = unplaced.filter(|_| LIBRARY_FRAME.matches(line.text));
                rank
            } else {
                place_before = Some(at).filter(|_| is_located).or(place_before);
                let recurrence = recurrences.entry(line.text).or_default();
                *recurrence += usize::from(ANY_FRAME.matches(line.text));
                if *recurrence > MOST_EQUAL_FRAMES {
                    continue;
                }
                self.queue.next(Tier::Detail)
            };
        }
        let rank = self.ranks[entry.lines.start];
        // Go prints what went wrong before it says that the test failed. In a log, the line before is the context.
        let (reach, is_first_of_kind) = (if kind == Kind::Tests { 5 } else { 1 }, rank.tier == Tier::Error);
        for before in earlier.iter().rev().take(reach).take_while(|before| before.class == Class::Plain) {
            match kind {
                Kind::Tests if LOCATION.matches(self.lines[before.lines.start].text) => self.raise(before, rank),
                Kind::Tests => self.keep(before, Tier::Detail),
                _ if is_first_of_kind => self.keep(before, Tier::Ordinary),
                _ => {}
            }
        }
    }
}

fn fold(group: &[&Entry], lines: &[Line<'_>]) -> Fold {
    let texts = |entry: &Entry| lines[entry.lines.clone()].iter().map(|line| line.text).filter(|text| !text.is_empty());
    let copies = group[1..].iter().flat_map(|entry| &lines[entry.lines.clone()]);
    Fold {
        count: group.len(),
        last_line: group[group.len() - 1].lines.start + 1,
        is_identical: group[1..].iter().all(|entry| texts(entry).eq(texts(group[0]))),
        errors: copies.filter(|line| line.is_error()).count(),
    }
}

/// Those in which a duration is over ten times its median. Where that is common, only the slowest three.
fn slowest<'e>(group: &[&'e Entry], lines: &[Line<'_>]) -> Vec<&'e Entry> {
    static DURATION: Pattern = pattern!(
        r#"\b\d+(?:\.\d+)?\x20?(?:ms|µs|us|ns|s|secs?|seconds?|millis(?:econds)?)\b
        | (?i: took|dur(?:ation)?|latency|elapsed|_ms|millis )\w*"?[=:\x20]+\d+(?:\.\d+)?(?:\x20?(?:[mun]s|µs|s|secs?|seconds?)\b)?"#
    );
    const MOST_DURATIONS_IN_A_LINE: usize = 8;
    let durations: Vec<_> = group.iter().map(|entry| DURATION.find_all(lines[entry.lines.start].text)).collect();
    let slow_at = |place: usize| {
        let timed =
            durations.iter().zip(group).filter_map(|(own, entry)| Some((milliseconds(own.get(place)?)?, *entry)));
        let mut timed: Vec<_> = timed.collect();
        timed.sort_by(|one, other| other.0.total_cmp(&one.0));
        let median = timed.get(timed.len() / 2).map_or(0.0, |(duration, _)| duration.max(1.0));
        let slow = timed.partition_point(|(duration, _)| *duration > 10.0 * median);
        let kept = if slow * 10 > group.len() { slow.min(3) } else { slow };
        timed.into_iter().take(kept).map(|(_, entry)| entry)
    };
    (0..durations[0].len().min(MOST_DURATIONS_IN_A_LINE)).flat_map(slow_at).collect()
}

/// A duration without a unit is taken for milliseconds, and is compared only with its like.
fn milliseconds(duration: &str) -> Option<f64> {
    let up_to_number = duration.trim_end_matches(|letter: char| !letter.is_ascii_digit());
    let number: f64 = up_to_number.rsplit(['=', ':', ' ']).next()?.parse().ok()?;
    Some(match duration[up_to_number.len()..].trim() {
        "ns" => number / 1e6,
        "µs" | "us" => number / 1e3,
        seconds if seconds.starts_with('s') => number * 1e3,
        _ => number,
    })
}
