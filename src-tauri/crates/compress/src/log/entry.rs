//! Lines that belong together, such as an error and its trace, and which of those entries repeat each other.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::quality::FixedState;

use super::line::{Class, LOCATION, Line};
use super::recognise::Kind;
use crate::HashMap;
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
        _ if line.is_stamped => false,
        (Class::Error, Class::Warning) => is_indented,
        (Class::Error, _) => is_indented || kind != Kind::Chatter,
        (Class::Warning, Class::Warning) => line.indent() > head.indent(),
        (_, Class::Plain) => is_indented,
        _ => false,
    }
}

/// For each entry, a number that it shares with those that only repeat it.
pub fn groups(entries: &[Entry], lines: &[Line<'_>]) -> Vec<usize> {
    let (mut templates, mut key) = (Tally::default(), String::new());
    let mut template_of = |entry: &Entry| {
        key.clear();
        let own = &lines[entry.lines.clone()];
        // Errors that name different things are different errors, and so are warnings about different places.
        let is_located = || own.iter().any(|line| LOCATION.matches(line.text));
        let is_exact = entry.class == Class::Error || (entry.class == Class::Warning && is_located());
        key.push(char::from(b'0' + entry.class as u8));
        for line in own.iter().filter(|line| line.class != Class::Blank && entry.class != Class::Routine) {
            key.push(' ');
            if is_exact { key.push_str(&INCIDENTALS.blank_out(line.text)) } else { write_template(line.text, &mut key) }
        }
        templates.add(&key)
    };
    let of_entries: Vec<_> = entries.iter().map(&mut template_of).collect();
    let merged = merge_variables(&templates);
    let mut sizes = vec![0; merged.len()];
    of_entries.iter().for_each(|&template| sizes[merged[template]] += 1);

    let mut texts = Tally::default();
    let group = |(entry, template): (&Entry, usize)| {
        if entry.class == Class::Error || sizes[merged[template]] >= FEWEST_TO_FOLD {
            return merged[template];
        }
        let own = lines[entry.lines.clone()].iter().map(|line| line.text);
        merged.len() + texts.add(own.collect::<Vec<_>>().join("\n").trim_ascii_end())
    };
    entries.iter().zip(of_entries).map(group).collect()
}

/// Times, durations and the ids of requests, which differ each time that the same thing happens.
static INCIDENTALS: Pattern = pattern!(
    r"(?:\d{4}[-/]\d\d[-/]\d\d[T\x20])?\d\d:\d\d:\d\d(?:[.,]\d+)? | ^\[\x20*\d+\.\d+\] | \b\d+(?:\.\d+)?(?:ms|µs|us|s)\b
    | \b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b | (?i:req(?:uest)?|trace|span)(?:[_-]?id)?[=:-][\w-]{6,}"
);

/// Maps each template of a plain entry to the first that differs from it only in a variable.
fn merge_variables(templates: &Tally) -> Vec<usize> {
    const WORDS: Range<usize> = 4..40;
    let plain = char::from(b'0' + Class::Plain as u8);
    // For each word, a hash of all the others.
    let contexts = |id: usize| {
        let words = templates.text(id).strip_prefix(plain).unwrap_or_default().split_ascii_whitespace();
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
