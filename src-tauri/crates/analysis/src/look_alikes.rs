//! Tools that a model could take for one another.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use ts_rs::TS;

use crate::likeness::Likeness;
use crate::meaning::{LikenessMethod, Meanings};
use crate::names::Phrase;
use crate::{Item, StarKind};

const CONFUSABLE: f32 = 0.7;
/// From here on a pair is a finding, and has a ring in the sky.
pub const MUCH_ALIKE: f32 = 0.8;
/// Two words are near enough to stand for each other from this cosine on.
const SYNONYMOUS: f32 = 0.6;
/// A description as short as "TODO" may be shared without having been copied.
const SHORTEST_COPY: usize = 20;
const MOST_LISTED: usize = 100;
/// Comparisons to spend in all. Catalogs of a few hundred tools have every pair compared.
const COMPARISONS: usize = 1_000_000;

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct LookAlikes {
    pub method: LikenessMethod,
    /// Each tool with its closest double, the most alike first.
    pub pairs: Vec<LookAlike>,
    pub more_pairs: usize,
    pub equal_names: Vec<EqualName>,
    pub more_equal_names: usize,
}

#[derive(Debug, Clone, Serialize, TS)]
pub struct LookAlike {
    pub tools: [ToolName; 2],
    pub likeness: f32,
    pub words: Vec<String>,
}

#[derive(Debug, Clone, Serialize, TS)]
pub struct ToolName {
    #[ts(as = "merak_wire::ServerId")]
    pub server: String,
    pub name: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct EqualName {
    pub name: String,
    #[ts(as = "Vec<merak_wire::ServerId>")]
    pub servers: Vec<String>,
}

/// By meaning if that of every tool is given, and else by words.
pub fn look_alikes(items: &[&Item], meanings: Option<&Meanings>) -> LookAlikes {
    let mut tools: Vec<&Item> =
        items.iter().copied().filter(|item| item.kind == StarKind::Tool && item.is_for_model).collect();
    tools.sort_by_key(|tool| tool.identity());
    let likeness = Likeness::new(&tools, meanings);
    let judge = Judge { tools: &tools, phrases: Phrase::of_all(&tools), likeness: &likeness, meanings };

    let mut closest = BTreeMap::new();
    for (a, candidates) in likeness.candidates((COMPARISONS / tools.len().max(1)).max(32)).enumerate() {
        let others = candidates.into_iter().filter(|&b| tools[a].key != tools[b].key);
        let best = others.map(|b| (b, judge.confusability(a, b))).max_by(|x, y| x.1.total_cmp(&y.1));
        if let Some((b, score)) = best.filter(|(_, score)| *score >= CONFUSABLE) {
            closest.insert((a.min(b), a.max(b)), score);
        }
    }
    let mut closest: Vec<_> = closest.into_iter().collect();
    closest.sort_by(|x, y| y.1.total_cmp(&x.1));
    let name = |tool: usize| ToolName { server: tools[tool].server.clone(), name: tools[tool].key.clone() };
    let pair = |&((a, b), score): &((usize, usize), f32)| LookAlike {
        tools: [name(a), name(b)],
        likeness: score,
        words: likeness.shared_words(a, b),
    };

    let mut servers_by_name: BTreeMap<&str, BTreeSet<&String>> = BTreeMap::new();
    for tool in &tools {
        servers_by_name.entry(&tool.key).or_default().insert(&tool.server);
    }
    servers_by_name.retain(|_, servers| servers.len() > 1);

    LookAlikes {
        method: likeness.method(),
        pairs: closest.iter().take(MOST_LISTED).map(pair).collect(),
        more_pairs: closest.len().saturating_sub(MOST_LISTED),
        more_equal_names: servers_by_name.len().saturating_sub(MOST_LISTED),
        equal_names: servers_by_name
            .into_iter()
            .take(MOST_LISTED)
            .map(|(name, servers)| EqualName { name: name.to_owned(), servers: servers.into_iter().cloned().collect() })
            .collect(),
    }
}

struct Judge<'a> {
    tools: &'a [&'a Item],
    phrases: Vec<Phrase<'a>>,
    likeness: &'a Likeness,
    meanings: Option<&'a Meanings>,
}

impl Judge<'_> {
    /// The model's cosine alone will not do. It is high for all tools about one thing, whatever they do to it.
    fn confusability(&self, a: usize, b: usize) -> f32 {
        let (tool, other) = (self.tools[a], self.tools[b]);
        let (phrase, others) = (&self.phrases[a], &self.phrases[b]);
        let of_words = self.likeness.of_shared_words(a, b);
        let is_copy = tool.description.len() >= SHORTEST_COPY && tool.description == other.description;
        if phrase.differs_in_number_from(others) && !(is_copy && phrase.action != others.action) {
            return 0.0;
        }
        let cosine = || self.likeness.of_meanings(a, b).unwrap_or_default().clamp(0.0, 1.0);
        let score = if self.likeness.method() == LikenessMethod::Words {
            of_words
        } else if is_copy {
            MUCH_ALIKE.max(cosine())
        } else if phrase.action.zip(others.action).is_some_and(|(own, other)| own != other) {
            0.0
        } else if phrase.action != others.action {
            of_words
        } else {
            self.of_subjects(phrase, others, cosine).max(of_words)
        };
        // A description that names the other tool has told them apart, which is all that a finding would ask for.
        let names = |one: &Item, other: &Item| other.name_words.len() > 1 && one.description.contains(&other.key);
        if score >= MUCH_ALIKE && (names(tool, other) || names(other, tool)) { MUCH_ALIKE - 0.05 } else { score }
    }

    /// For two tools that do the same: whether they do it to the same thing.
    fn of_subjects(&self, a: &Phrase, b: &Phrase, cosine: impl Fn() -> f32) -> f32 {
        let (only_a, only_b) = (words_beyond(a, b), words_beyond(b, a));
        match (&only_a[..], &only_b[..]) {
            ([], []) if a.action.is_some() || !a.subject.is_empty() => MUCH_ALIKE + (1.0 - MUCH_ALIKE) * cosine(),
            // One narrows the other, as `read_text_file` does `read_file`.
            ([], _) | (_, []) if a.head().map(|head| &head.1) == b.head().map(|head| &head.1) => {
                cosine().min(MUCH_ALIKE - 0.01)
            }
            ([one], [other]) => self.of_words(one, other).map_or(0.0, |of_words| (of_words + cosine()) / 2.0),
            _ => 0.0,
        }
    }

    /// How near two words are, if they may be synonyms. The model also puts a word near its opposite.
    fn of_words(&self, a: &str, b: &str) -> Option<f32> {
        let undoes =
            |one: &str, other: &str| ["un", "de", "dis"].iter().any(|not| one.strip_prefix(not) == Some(other));
        let cosine = self.meanings?.get(a)?.cosine(self.meanings?.get(b)?);
        (cosine >= SYNONYMOUS && !undoes(a, b) && !undoes(b, a)).then_some(cosine)
    }
}

fn words_beyond<'a>(phrase: &Phrase<'a>, other: &Phrase) -> Vec<&'a str> {
    phrase.subject.iter().filter(|(_, concept)| !other.speaks_of(concept)).map(|(word, _)| *word).collect()
}
