//! Which result feeds which argument, as far as definitions and calls tell.

use std::collections::{BTreeMap, HashMap};

use super::relations::Relation;
use crate::item::Field;
use crate::likeness::{Likeness, Vocabulary};
use crate::meaning::glossary;
use crate::names::{Phrase, words_of};
use crate::{Item, StarKind};

const MOST_PRODUCERS: usize = 32;
const MOST_GUESSES: usize = 2;
/// One plain word, such as `name`, means the same only to tools that have this much in common.
const RELATED: f32 = 0.2;
/// An argument whose name ends so refers to something that another tool must have given.
const HANDLES: [&str; 9] = ["id", "ids", "number", "key", "ref", "uuid", "slug", "sha", "ts"];

/// The result of one item gives the value for an argument of another. Both are indexes of items.
#[derive(Debug, Clone, PartialEq)]
pub struct Feed {
    pub from: usize,
    pub to: usize,
    pub argument: String,
    pub relation: Relation,
}

/// For each required input, the likeliest tool whose `outputSchema` holds it. An item's likeliest comes first.
pub fn declared(items: &[&Item], likeness: &Likeness) -> Vec<Feed> {
    let mut vocabulary = Vocabulary::default();
    let mut producers: HashMap<Vec<usize>, Vec<(usize, &Field)>> = HashMap::new();
    for (tool, item) in items.iter().enumerate() {
        for field in &item.outputs {
            let name = vocabulary.terms(&field.name);
            // The `id` of `issues`, or at the top of what `create_issue` returns, is also an `issue_id`.
            let owner = vocabulary.terms(if field.owner.is_empty() { &item.name } else { &field.owner });
            let qualified = owner.last().map(|&owner| [&[owner], name.as_slice()].concat());
            for key in qualified.into_iter().chain([name]).filter(|key| !key.is_empty()) {
                producers.entry(key).or_default().push((tool, field));
            }
        }
    }
    // A field that nearly every tool returns, such as `content`, is an envelope and says nothing.
    let with_output = items.iter().filter(|item| !item.outputs.is_empty()).count();
    producers.retain(|_, tools| tools.len() <= (with_output / 2).clamp(3, MOST_PRODUCERS));

    let mut found = Vec::new();
    for (to, item) in items.iter().enumerate().filter(|_| !producers.is_empty()) {
        let mut offers = Vec::new();
        for input in item.inputs.iter().filter(|input| input.required) {
            let name = vocabulary.terms(&input.name);
            let sources = producers.get(&name).into_iter().flatten();
            let sources = sources.filter(|(tool, output)| !takes(items[*tool], input) && fits(output, input));
            let scored = sources.map(|&(tool, _)| (likeness.between(tool, to), tool, input));
            offers
                .extend(scored.filter(|offer| name.len() > 1 || offer.0 >= RELATED).max_by(|a, b| a.0.total_cmp(&b.0)));
        }
        offers.sort_by(|a, b| b.0.total_cmp(&a.0));
        let feed = |(_, from, input): (f32, usize, &Field)| Feed {
            from,
            to,
            argument: input.name.clone(),
            relation: Relation::Feeds,
        };
        found.extend(offers.into_iter().map(feed));
    }
    found
}

/// Few servers declare their results. So this goes by names, as from `list_pages` to a `page_id`, and by what an
/// argument's description says that it comes from. The items are of one server.
pub fn guessed(items: &[&Item]) -> Vec<Feed> {
    let phrases = Phrase::of_all(items);
    let mut by_subject: HashMap<&str, Vec<usize>> = HashMap::new();
    let mut by_name: HashMap<&str, usize> = HashMap::new();
    // A thing of two words may go by its first, as a pull request does in `pull_number`.
    let mut first_words: HashMap<&str, &str> = HashMap::new();
    let mut searches = Vec::new();
    for (tool, phrase) in phrases.iter().enumerate().filter(|(tool, _)| items[*tool].kind == StarKind::Tool) {
        by_name.insert(&items[tool].name, tool);
        if let (Some("search" | "list"), [(_, first), (_, second)]) = (phrase.action, &phrase.subject[..]) {
            first_words.insert(first, second);
        }
        // `API-post-search` is a search, whatever its first verb says.
        let is_search = phrase.action == Some("search") || phrase.speaks_of("search");
        let gives = is_search || matches!(phrase.action, None | Some("list" | "get" | "create" | "send"));
        match phrase.head().filter(|(_, concept)| concept != "search") {
            Some((_, concept)) if gives => by_subject.entry(concept).or_default().push(tool),
            None if is_search => searches.push(tool),
            _ => {}
        }
    }
    let mut found = Vec::new();
    for (to, item) in items.iter().enumerate() {
        for input in &item.inputs {
            let is_source = |&from: &usize| from != to && !takes(items[from], input);
            let with_subject =
                |concept: &str| by_subject.get(concept).into_iter().flatten().copied().take(MOST_PRODUCERS);
            let identifiers =
                input.description.split(|letter: char| !letter.is_alphanumeric() && !"_-".contains(letter));
            let named = identifiers.filter(|word| *word != word.to_lowercase() || word.contains(['_', '-']));
            let mut sources: Vec<usize> =
                named.filter_map(|word| by_name.get(word).copied()).filter(is_source).collect();
            if sources.is_empty() {
                let origins = origin(&input.description).into_iter();
                let origins = origins.map(|concept| with_subject(&concept).filter(is_source).collect::<Vec<_>>());
                sources = origins.rev().find(|sources| !sources.is_empty()).unwrap_or_default();
            }
            if let Some(thing) = thing_of(input, &phrases[to]).filter(|_| sources.is_empty() && input.required) {
                let subject = first_words.get(thing.as_str()).filter(|_| !by_subject.contains_key(thing.as_str()));
                sources = with_subject(subject.copied().unwrap_or(&thing)).filter(is_source).collect();
                // What finds a thing is the usual way to it, and what makes one the other.
                sources.sort_by_key(|&from| !matches!(phrases[from].action, Some("search" | "list")));
                if let [search] = searches[..]
                    && !sources.iter().any(|&from| matches!(phrases[from].action, Some("search" | "list" | "get")))
                {
                    sources.splice(..0, [search].into_iter().filter(is_source));
                }
            }
            let feed = |from| Feed { from, to, argument: input.name.clone(), relation: Relation::MayFeed };
            found.extend(sources.into_iter().take(MOST_GUESSES).map(feed));
        }
    }
    found
}

/// The concepts in "from the page snapshot".
fn origin(description: &str) -> Vec<String> {
    let Some((_, rest)) = description.split_once(" from the ") else { return Vec::new() };
    let clause = rest.split(['.', ',', ';', '(', '\n']).next().unwrap_or_default();
    let words = words_of(clause, char::is_alphabetic);
    if words.len() > 3 { Vec::new() } else { words.iter().map(|word| glossary::concept(word)).collect() }
}

/// What an argument is the handle of: a page for `page_id`, and for a bare `id` the subject of its tool.
fn thing_of(input: &Field, tool: &Phrase) -> Option<String> {
    let mut words = words_of(&input.name, char::is_alphabetic);
    let handle = words.pop().filter(|last| HANDLES.contains(&last.as_str()))?;
    let own = tool.head().filter(|_| handle.starts_with("id")).map(|(_, concept)| concept.clone());
    words.last().map(|word| glossary::concept(word)).or(own)
}

/// A tool that needs the value itself only hands it back.
fn takes(tool: &Item, input: &Field) -> bool {
    tool.inputs.iter().any(|own| own.name == input.name)
}

fn fits(output: &Field, input: &Field) -> bool {
    match (output.json_type.as_deref(), input.json_type.as_deref()) {
        (Some(given), Some(wanted)) => given == wanted || (given, wanted) == ("integer", "number"),
        _ => true,
    }
}

/// One line for each pair of items, with the surest relation between them and all the arguments that it feeds.
/// `feeds` come the surest first.
pub fn by_pair(feeds: Vec<Feed>) -> BTreeMap<(usize, usize), (Relation, Vec<String>)> {
    let mut pairs = BTreeMap::new();
    for Feed { from, to, argument, relation } in feeds.into_iter().filter(|feed| feed.from != feed.to) {
        let (surest, arguments) = pairs.entry((from, to)).or_insert((relation, Vec::new()));
        if *surest == relation && !arguments.contains(&argument) {
            arguments.push(argument);
        }
    }
    pairs
}
