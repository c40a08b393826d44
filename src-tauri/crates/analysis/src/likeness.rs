//! How alike items are. By words, that is the cosine of TF-IDF vectors over their names, descriptions and parameters.
//! By meaning, it blends the model's cosine with that of the words, where the glossary's synonyms count as one.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use heck::ToSnakeCase;
use indexmap::IndexMap;

use crate::Item;
use crate::meaning::{self, LikenessMethod, Meaning, Meanings, glossary};

const NAME_WEIGHT: f32 = 3.0;
const PARAMETER_WEIGHT: f32 = 1.0;
/// A description's first sentence says what the item does; the rest is mostly advice.
const SUMMARY_WEIGHT: f32 = 0.8;
const DETAIL_WEIGHT: f32 = 0.35;
const MOST_TERMS: usize = 48;
const SHARE_OF_MEANING: f32 = 0.55;
/// The model gives any two tools about this cosine, for both being software.
const UNRELATED_COSINE: f32 = 0.2;

const STOP_WORDS: &str = "a about all also an and any are as at be been but by can do does each for from has have how \
    if in into is it its may must no not of on one only or other s should so such than that the their them then there \
    these this those to tool use used using was when where which while will with within without you your";

pub struct Likeness {
    /// For each item, its terms in rising order with their weights, at unit length.
    vectors: Vec<Vec<(usize, f32)>>,
    /// Each term's stem, with the first word that was seen for it.
    terms: IndexMap<String, String>,
    /// For each term, how much it tells.
    rarities: Vec<f32>,
    joins_synonyms: bool,
    meanings: Option<Vec<Arc<Meaning>>>,
}

impl Likeness {
    /// By meaning if that of every item is given, and else by words.
    pub fn new(items: &[&Item], meanings: Option<&Meanings>) -> Self {
        let meanings = meaning::of_all(items, meanings);
        let words = Self::of_words(items, meanings.is_some());
        Self { meanings, ..words }
    }

    /// By words alone, with synonyms as one.
    pub fn of_concepts(items: &[&Item]) -> Self {
        Self::of_words(items, true)
    }

    fn of_words(items: &[&Item], joins_synonyms: bool) -> Self {
        let mut vocabulary = Vocabulary { joins_synonyms, ..Vocabulary::default() };
        let counts: Vec<_> = items.iter().map(|item| vocabulary.weigh(item)).collect();
        let mut holders = vec![0.0f32; vocabulary.terms.len()];
        // A mention in passing counts for less, or boilerplate ("within allowed directories") would drown a subject.
        for (term, weight) in counts.iter().flatten() {
            holders[*term] += (weight / 2.0).min(1.0);
        }
        let total = items.len() as f32;
        // A word that one item alone holds links it to nothing, so it weighs no more than a word that a few share.
        let rarity = |holders: f32| (1.0 + total / holders.max(2.0 + total.sqrt() / 2.0)).ln();
        let rarities: Vec<f32> = holders.into_iter().map(rarity).collect();
        let vector = |counts: BTreeMap<usize, f32>| {
            let mut terms: Vec<_> = counts.into_iter().map(|(term, count)| (term, count * rarities[term])).collect();
            terms.sort_by(|a, b| b.1.total_cmp(&a.1));
            terms.truncate(MOST_TERMS);
            terms.sort_by_key(|(term, _)| *term);
            let length = terms.iter().map(|(_, weight)| weight * weight).sum::<f32>().sqrt();
            terms.into_iter().map(|(term, weight)| (term, weight / length)).collect()
        };
        let vectors = counts.into_iter().map(vector).collect();
        Self { vectors, terms: vocabulary.terms, rarities, joins_synonyms, meanings: None }
    }

    pub fn method(&self) -> LikenessMethod {
        if self.meanings.is_some() { LikenessMethod::Meaning } else { LikenessMethod::Words }
    }

    pub fn len(&self) -> usize {
        self.vectors.len()
    }

    /// From 0 (nothing in common) to 1.
    pub fn between(&self, a: usize, b: usize) -> f32 {
        self.with_meaning(a, b, self.of_shared_words(a, b))
    }

    pub fn of_shared_words(&self, a: usize, b: usize) -> f32 {
        self.common(a, b).map(|(_, weight)| weight).sum::<f32>().min(1.0)
    }

    /// The model's own cosine.
    pub fn of_meanings(&self, a: usize, b: usize) -> Option<f32> {
        self.meanings.as_ref().map(|meanings| meanings[a].cosine(&meanings[b]))
    }

    fn with_meaning(&self, a: usize, b: usize, of_words: f32) -> f32 {
        let Some(cosine) = self.of_meanings(a, b) else { return of_words };
        let of_meaning = ((cosine - UNRELATED_COSINE) / (1.0 - UNRELATED_COSINE)).clamp(0.0, 1.0);
        SHARE_OF_MEANING * of_meaning + (1.0 - SHARE_OF_MEANING) * of_words
    }

    /// One item's likeness to every item.
    pub fn to_all(&self, item: usize) -> Vec<f32> {
        let of_words = self.to_vector(&self.vectors[item]).into_iter().enumerate();
        of_words.map(|(other, of_words)| self.with_meaning(item, other, of_words)).collect()
    }

    /// A text's likeness to every item, by the words that they share.
    pub fn to_text(&self, text: &str) -> Vec<f32> {
        let mut own = Vocabulary { joins_synonyms: self.joins_synonyms, ..Vocabulary::default() };
        own.terms(text);
        let known = own.terms.keys().filter_map(|stem| self.terms.get_index_of(stem));
        let known: Vec<(usize, f32)> = known.map(|term| (term, self.rarities[term])).collect();
        // A word that no item holds counts as much as the rarest, and makes the text less like any of them.
        let rarest = self.rarities.iter().copied().fold(0.0, f32::max);
        let unknown = (own.terms.len() - known.len()) as f32 * rarest * rarest;
        let length = known.iter().fold(unknown, |sum, (_, weight)| sum + weight * weight).sqrt();
        self.to_vector(&known.into_iter().map(|(term, weight)| (term, weight / length)).collect::<Vec<_>>())
    }

    fn to_vector(&self, vector: &[(usize, f32)]) -> Vec<f32> {
        let mut dense = vec![0.0; self.terms.len()];
        for &(term, weight) in vector {
            dense[term] = weight;
        }
        let dot =
            |other: &Vec<(usize, f32)>| other.iter().fold(0.0f32, |sum, &(term, weight)| sum + dense[term] * weight);
        self.vectors.iter().map(|other| dot(other).min(1.0)).collect()
    }

    /// The word that weighs most in an item.
    pub fn keyword(&self, item: usize) -> Option<&str> {
        self.vectors[item].iter().max_by(|a, b| a.1.total_cmp(&b.1)).map(|&(term, _)| self.terms[term].as_str())
    }

    /// The few words that do most to make two items alike.
    pub fn shared_words(&self, a: usize, b: usize) -> Vec<String> {
        let mut common: Vec<_> = self.common(a, b).collect();
        common.sort_by(|a, b| b.1.total_cmp(&a.1));
        common.into_iter().take(3).map(|(term, _)| self.terms[term].clone()).collect()
    }

    /// For each item, up to `most` others that share its rarest words. This spares comparing every pair.
    pub fn candidates(&self, most: usize) -> impl Iterator<Item = Vec<usize>> {
        let mut holders = vec![Vec::new(); self.terms.len()];
        for (item, vector) in self.vectors.iter().enumerate() {
            vector.iter().for_each(|&(term, _)| holders[term].push(item));
        }
        self.vectors.iter().enumerate().map(move |(item, vector)| {
            let mut lists: Vec<&Vec<usize>> = vector.iter().map(|&(term, _)| &holders[term]).collect();
            lists.sort_by_key(|list| list.len());
            let around = |list: &&Vec<usize>| list.partition_point(|&other| other < item).saturating_sub(most / 2);
            let mut found: Vec<usize> =
                lists.iter().flat_map(|list| &list[around(list)..]).copied().take(most).collect();
            found.sort_unstable();
            found.dedup();
            found.retain(|&other| other != item);
            found
        })
    }

    fn common(&self, a: usize, b: usize) -> impl Iterator<Item = (usize, f32)> {
        let mut others = self.vectors[b].iter().peekable();
        self.vectors[a].iter().filter_map(move |&(term, weight)| {
            while others.next_if(|other| other.0 < term).is_some() {}
            others.next_if(|other| other.0 == term).map(|other| (term, weight * other.1))
        })
    }
}

#[derive(Default)]
pub struct Vocabulary<'a> {
    /// Each stem, with a word to show for it.
    terms: IndexMap<String, String>,
    /// Splitting and stemming are the slow part, and catalogs repeat their words.
    known: HashMap<&'a str, Vec<usize>>,
    joins_synonyms: bool,
}

impl<'a> Vocabulary<'a> {
    /// The terms of a text or an identifier: `listPullRequests` and `list_pull_request` give the same.
    pub fn terms(&mut self, text: &'a str) -> Vec<usize> {
        let mut found = Vec::new();
        for run in text.split(|letter: char| !letter.is_alphabetic()).filter(|run| !run.is_empty()) {
            found.extend_from_slice(self.known.entry(run).or_insert_with(|| {
                let stem = if self.joins_synonyms { glossary::concept } else { glossary::stem };
                let intern = |word: String| {
                    let entry = self.terms.entry(stem(&word));
                    let term = entry.index();
                    entry.or_insert(word);
                    term
                };
                words(run).into_iter().map(intern).collect()
            }));
        }
        found
    }

    fn weigh(&mut self, item: &'a Item) -> BTreeMap<usize, f32> {
        let (summary, detail) = item.summary();
        let parameters = item.inputs.iter().flat_map(|field| self.terms(&field.name)).collect();
        let parts = [
            (parameters, PARAMETER_WEIGHT),
            (self.terms(&item.name), NAME_WEIGHT),
            (self.terms(summary), SUMMARY_WEIGHT),
            (self.terms(detail), DETAIL_WEIGHT),
        ];
        let mut weights = BTreeMap::new();
        for (mut terms, weight) in parts {
            terms.sort_unstable();
            for run in terms.chunk_by(|a, b| a == b) {
                *weights.entry(run[0]).or_default() += weight * (1.0 + (run.len() as f32).ln());
            }
        }
        weights
    }
}

fn words(run: &str) -> Vec<String> {
    // Chinese and Japanese put no spaces between words; overlapping pairs of characters stand in for them.
    let letters: Vec<char> = run.chars().collect();
    if letters.len() > 2 && letters.iter().any(|&letter| letter >= '\u{2E80}') {
        return letters.windows(2).map(String::from_iter).collect();
    }
    let is_stop_word = |word: &str| STOP_WORDS.split(' ').any(|stop| stop == word);
    run.to_snake_case().split('_').filter(|word| !is_stop_word(word)).map(str::to_owned).collect()
}
