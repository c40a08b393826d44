//! Lines that belong together, such as an error and its trace, and which of those entries repeat each other.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::quality::FixedState;

use super::line::{Class, LOCATION, Line};
use super::recognise::Kind;
use super::stamp::Marker;
use crate::HashMap;
use crate::figures::{figures, outcomes, unexplained_numbers};
use crate::template::{Tally, write_template};
use crate::words::{Pattern, pattern};

/// Fewer entries than this, alike but for their numbers, are all kept.
const FEWEST_TO_FOLD: usize = 4;
/// A word is a variable, such as a user's name, once this many templates differ in it alone.
const VALUES_OF_A_VARIABLE: usize = 8;

pub struct Entry {
    pub lines: Range<usize>,
    pub class: Class,
}

pub fn entries(lines: &[Line<'_>], kind: Kind) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        match entries.last_mut() {
            Some(entry) if continues(entry.class, &lines[entry.lines.start], line, kind) => entry.lines.end = at + 1,
            _ => {
                let class = if line.class == Class::Blank { Class::Plain } else { line.class };
                entries.push(Entry { lines: at..at + 1, class });
            }
        }
    }
    entries
}

fn continues(entry: Class, head: &Line<'_>, line: &Line<'_>, kind: Kind) -> bool {
    let is_indented = line.indent() > 0;
    match (entry, line.class) {
        (_, Class::Blank) | (Class::Routine, Class::Routine) => true,
        (_, Class::Routine | Class::Totals) | (Class::Routine | Class::Totals, _) => false,
        _ if line.is_in_diff => true,
        _ if line.is_stamped => false,
        (Class::Error, Class::Warning) => is_indented,
        (Class::Error, _) => is_indented || !matches!(kind, Kind::Chatter | Kind::Progress),
        (Class::Warning, Class::Warning) => line.indent() > head.indent(),
        (_, Class::Plain) => is_indented,
        _ => false,
    }
}

/// For each entry, a number that it shares with those that only repeat it. `None` for one that may be data.
pub fn groups(entries: &[Entry], lines: &[Line<'_>]) -> Vec<Option<usize>> {
    let own = |entry: &Entry| &lines[entry.lines.clone()];
    let (mut templates, mut key) = (Tally::default(), String::new());
    let mut template_of = |entry: &Entry| {
        key.clear();
        write_key(entry.class, own(entry), &mut key).then(|| templates.add(&key))
    };
    let of_entries: Vec<_> = entries.iter().map(&mut template_of).collect();
    let merged = merge_variables(&templates);
    let mut kinds = Tally::default();
    let kind_of = |(entry, template): (&Entry, Option<usize>)| {
        Some(kinds.add(&format!("{} {}", merged[template?], outcomes(own(entry)[0].message))))
    };
    let of_entries: Vec<_> = entries.iter().zip(of_entries).map(kind_of).collect();
    let mut members = vec![Vec::new(); kinds.counts.len()];
    for (entry, kind) in entries.iter().zip(&of_entries) {
        kind.iter().for_each(|&kind| members[kind].push(entry));
    }
    // Lines that are alike but for a price or a reading are a series of data.
    let is_series = |members: &Vec<&Entry>| {
        let mut data = members.iter().map(|entry| data_in(own(entry)));
        members.len() > 1 && data.next().is_some_and(|first| data.any(|other| other != first))
    };
    let are_series: Vec<bool> = members.iter().map(is_series).collect();

    let mut texts = Tally::default();
    let group = |(entry, kind): (&Entry, Option<usize>)| {
        let group = kind.filter(|&group| !are_series[group])?;
        if entry.class == Class::Error || members[group].len() >= FEWEST_TO_FOLD {
            return Some(group);
        }
        let text = own(entry).iter().map(|line| line.text).collect::<Vec<_>>().join("\n");
        Some(members.len() + texts.add(text.trim_ascii_end()))
    };
    entries.iter().zip(of_entries).map(group).collect()
}

/// Starts the key of an entry that may differ from its like in one word.
const MAY_VARY: char = '*';

/// Writes what an entry shares with its repeats. Gives false for an entry that is never taken for a repeat.
fn write_key(class: Class, lines: &[Line<'_>], key: &mut String) -> bool {
    let (head, is_trouble) = (lines[0], matches!(class, Class::Error | Class::Warning));
    let is_foldable = head.marker.is_some() || (is_trouble && !head.is_stamped);
    if !is_foldable || matches!(class, Class::Routine | Class::Totals) || lines.iter().any(|line| line.is_in_diff) {
        return false;
    }
    // Errors that name different things are different errors, and so are warnings about different places.
    let is_located = || lines.iter().any(|line| LOCATION.matches(line.text));
    let is_exact = class == Class::Error || (class == Class::Warning && is_located());
    // In a message of a word or two, the word is the event.
    let is_sentence = head.message.split_ascii_whitespace().nth(2).is_some();
    let may_vary =
        is_sentence && class == Class::Plain && matches!(head.marker, Some(Marker::Level | Marker::SystemLog));
    key.push(if may_vary { MAY_VARY } else { char::from(b'0' + class as u8) });
    for line in lines.iter().filter(|line| line.class != Class::Blank) {
        key.push(' ');
        match head.marker {
            None => key.push_str(line.text),
            Some(_) if is_exact => key.push_str(&INCIDENTALS.blank_out(line.text)),
            Some(_) => write_template(line.text, key),
        }
    }
    true
}

/// The weaker the sign that an entry is an event, the more of its numbers count as data.
fn data_in(lines: &[Line<'_>]) -> String {
    let read = match lines[0].marker {
        Some(Marker::Request) => return String::new(),
        Some(Marker::Level) => figures,
        Some(Marker::SystemLog | Marker::Status) | None => unexplained_numbers,
    };
    lines.iter().map(|line| read(line.message)).collect()
}

/// Times, durations and the ids of requests and processes, which differ each time that the same thing happens.
static INCIDENTALS: Pattern = pattern!(
    r"(?:\d{4}[-/]\d\d[-/]\d\d[T\x20]|(?:[A-Z][a-z]{2}\x20+){1,2}\d\d?\x20)?\d\d:\d\d:\d\d(?:[.,]\d+)? | ^\[\x20*\d+\.\d+\]
    | \b\d+(?:\.\d+)?(?:ms|µs|us|s)\b | \[\d+\]:\x20 | \x20port\x20\d+\x20ssh
    | \b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b | (?i:req(?:uest)?|trace|span)(?:[_-]?id)?[=:-][\w-]{6,}"
);

/// Maps each template that may vary to the first that differs from it only in a variable.
fn merge_variables(templates: &Tally) -> Vec<usize> {
    const WORDS: Range<usize> = 4..40;
    // For each word, a hash of all the others.
    let contexts = |id: usize| {
        let words = templates.text(id).strip_prefix(MAY_VARY).unwrap_or_default().split_ascii_whitespace();
        let hashes: Vec<_> =
            words.take(WORDS.end).enumerate().map(|word| FixedState::default().hash_one(word)).collect();
        let (whole, is_suited) = (hashes.iter().fold(0, |all, hash| all ^ hash), WORDS.contains(&hashes.len()));
        hashes.into_iter().filter(move |_| is_suited).map(move |hash| whole ^ hash)
    };
    let ids = 0..templates.counts.len();
    let mut sharing: HashMap<u64, (usize, usize)> = HashMap::default();
    for id in ids.clone() {
        contexts(id).for_each(|context| sharing.entry(context).or_insert((id, 0)).1 += 1);
    }
    let first_alike =
        |id| contexts(id).map(|context| sharing[&context]).find(|(_, count)| *count >= VALUES_OF_A_VARIABLE);
    ids.map(|id| first_alike(id).map_or(id, |(first, _)| first)).collect()
}
