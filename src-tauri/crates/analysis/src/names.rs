//! Reading the names of tools: the prefix that a server gives them all, what each does, and to what.

use std::collections::{BTreeMap, HashSet};

use heck::ToSnakeCase;

use crate::meaning::glossary;
use crate::{Item, StarKind};

const LONGEST_NAME: usize = 200;
const SEPARATORS: [char; 6] = ['_', '-', '.', '/', ':', ' '];
const FILLERS: [&str; 7] = ["a", "an", "the", "or", "and", "all", "tool"];
/// What follows one of these only narrows the subject, as in `get_user_by_email`.
const PREPOSITIONS: [&str; 9] = ["as", "by", "for", "from", "in", "of", "on", "to", "with"];

/// The lower-case words of an identifier, made of the characters that `keeps` lets through.
pub fn words_of(name: &str, keeps: fn(char) -> bool) -> Vec<String> {
    let name: String = name.chars().take(LONGEST_NAME).collect();
    name.to_snake_case().split(|letter| !keeps(letter)).filter(|word| !word.is_empty()).map(Into::into).collect()
}

/// The start that a server's tools share, with its separator, such as `browser_`. A few may lack it, unless it is a verb.
pub fn shared_prefix<'a>(items: &[&'a Item]) -> &'a str {
    let names: Vec<&str> = items.iter().filter(|item| item.kind == StarKind::Tool).map(|tool| &*tool.name).collect();
    let mut prefix = "";
    while prefix.len() < LONGEST_NAME {
        let mut holders: BTreeMap<&str, usize> = BTreeMap::new();
        for name in names.iter().filter(|name| name.starts_with(prefix)) {
            let rest = &name[prefix.len()..];
            let after = rest.find(SEPARATORS).map_or("", |end| rest[end..].trim_start_matches(SEPARATORS));
            if after.starts_with(char::is_alphabetic) {
                *holders.entry(&name[..name.len() - after.len()]).or_default() += 1;
            }
        }
        let Some((longer, count)) = holders.into_iter().max_by_key(|(_, count)| *count) else { break };
        let is_verb = words_of(longer, char::is_alphabetic).iter().any(|word| glossary::action(word).is_some());
        if count < 3 || count * 4 < names.len() * 3 || (is_verb && count < names.len()) {
            break;
        }
        prefix = longer;
    }
    let unprefixed: HashSet<&str> = names.iter().copied().filter(|name| !name.starts_with(prefix)).collect();
    let mut shortened = names.iter().filter_map(|name| name.strip_prefix(prefix));
    if shortened.any(|short| unprefixed.contains(short)) { "" } else { prefix }
}

/// A tool's name, taken apart.
#[derive(Debug, Clone, Default)]
pub struct Phrase<'a> {
    /// What it does, if the glossary knows its verb.
    pub action: Option<&'static str>,
    /// The other words, each with its concept.
    pub subject: Vec<(&'a str, String)>,
    /// The index in `subject` of the thing that it acts on: `file` in `read_text_file_by_name`.
    head: Option<usize>,
}

impl<'a> Phrase<'a> {
    /// For the items of several servers, sorted by server.
    pub fn of_all(items: &[&'a Item]) -> Vec<Self> {
        let of_server = |items: &[&'a Item]| {
            let prefix = shared_prefix(items);
            items.iter().map(|item| Self::of(item, prefix)).collect::<Vec<_>>()
        };
        items.chunk_by(|a, b| a.server == b.server).flat_map(of_server).collect()
    }

    fn of(item: &'a Item, prefix: &str) -> Self {
        let prefixed = if item.name.starts_with(prefix) { words_of(prefix, char::is_alphabetic).len() } else { 0 };
        let mut phrase = Self::default();
        let mut is_narrowing = false;
        for (place, word) in item.name_words.iter().enumerate().filter(|(_, word)| !FILLERS.contains(&word.as_str())) {
            let action = glossary::action(word).filter(|_| phrase.action.is_none() && !is_plural(word));
            if action.is_some() {
                phrase.action = action;
            } else if PREPOSITIONS.contains(&word.as_str()) {
                is_narrowing = phrase.head.is_some();
            } else if place >= prefixed {
                phrase.head = if is_narrowing { phrase.head } else { Some(phrase.subject.len()) };
                phrase.subject.push((word, glossary::concept(word)));
            }
        }
        phrase
    }

    pub fn head(&self) -> Option<&(&'a str, String)> {
        self.subject.get(self.head?)
    }

    pub fn speaks_of(&self, concept: &str) -> bool {
        self.subject.iter().any(|(_, own)| own == concept)
    }

    /// As `get_user` is beside `get_users`: the name itself says which gives one and which gives many.
    pub fn differs_in_number_from(&self, other: &Self) -> bool {
        let heads = self.head().zip(other.head());
        let stem = |word| glossary::stem(if word == "people" { "person" } else { word });
        heads.is_some_and(|(own, other)| stem(own.0) == stem(other.0) && is_plural(own.0) != is_plural(other.0))
    }
}

fn is_plural(word: &str) -> bool {
    word == "people" || (word.ends_with('s') && !["ss", "us", "is"].iter().any(|ending| word.ends_with(ending)))
}
