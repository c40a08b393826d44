//! Where one result's tokens go.

use std::collections::HashSet;

use fnv::{FnvHashMap, FnvHashSet};
use indexmap::IndexMap;
use merak_wire::Json;
use serde::Serialize;
use ts_rs::TS;

use super::{Payload, count, tokens};
use crate::json;

const HEAVIEST_PATHS: usize = 8;
/// An object keyed by ids has a path per member. Members past this many paths are pooled under `*`.
const MOST_PATHS: usize = 2000;
const DEEPEST_PATH: usize = 12;

/// `indentation`, `repeated_keys`, `values`, `text` and `structured` add up to `total`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TokenBreakdown {
    pub total: usize,
    /// What writing the JSON without white space would save.
    pub indentation: usize,
    /// Keys, from their second appearance on.
    pub repeated_keys: usize,
    /// The rest of the JSON.
    pub values: usize,
    /// Text that is not JSON.
    pub text: usize,
    /// `structuredContent`, when there is text beside it. Alone, it is broken down like any JSON.
    pub structured: usize,
    /// The tokens of the text blocks that say again what `structuredContent` says.
    pub repeats_structured: usize,
    /// Images, audio and blobs, which are not counted.
    pub media: usize,
    pub paths: Vec<PathCost>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct PathCost {
    /// Such as `$.items[*].body`.
    pub path: String,
    pub tokens: usize,
    pub occurrences: usize,
}

/// Breaks down a JSON-RPC reply. `None` when it hands a model nothing.
pub fn breakdown(reply: &str) -> Option<TokenBreakdown> {
    let Payload { mut texts, mut structured, media } = Payload::read(reply)?;
    if texts.is_empty() {
        texts.extend(structured.take());
    }
    let mut parts = TokenBreakdown { media, structured: structured.as_deref().map_or(0, count), ..Default::default() };
    let repeats = structured.as_deref().map(Repeats::new);
    let mut paths = Paths::default();
    for text in &texts {
        let minified = Json::parse(text).ok().filter(|json| json.text().starts_with(['{', '['])).map(Json::compact);
        let weighed = minified.as_deref().map(|minified| paths.weigh(minified));
        let tokens = match weighed {
            Some((tokens, _)) if minified.as_ref() == Some(text) => tokens,
            _ => count(text),
        };
        parts.total += tokens;
        if repeats.as_ref().is_some_and(|repeats| repeats.includes(text, minified.is_some())) {
            parts.repeats_structured += tokens;
        }
        if let Some((minified, keys)) = weighed {
            let minified = minified.min(tokens);
            let keys = keys.min(minified);
            parts.indentation += tokens - minified;
            parts.repeated_keys += keys;
            parts.values += minified - keys;
        } else {
            parts.text += tokens;
        }
    }
    parts.total += parts.structured;
    if let Some(structured) = structured.filter(|_| paths.weights.is_empty() && parts.repeats_structured == 0) {
        paths.weigh(&structured);
    }
    parts.paths = paths.heaviest();
    Some(parts)
}

/// The forms in which a text block can repeat `structuredContent`: whole, or as one of its members.
struct Repeats(HashSet<String>);

impl Repeats {
    fn new(structured: &str) -> Self {
        let object = json::Object::parse(structured);
        let members = object.members().map(|(_, value)| json::string(value).unwrap_or_else(|| canonical(value)));
        Self(members.chain([canonical(structured)]).collect())
    }

    fn includes(&self, text: &str, is_json: bool) -> bool {
        self.0.contains(text) || (is_json && self.0.contains(&canonical(text)))
    }
}

/// The same text for JSON that differs only in white space, escapes and the order of keys.
fn canonical(text: &str) -> String {
    serde_json::from_str::<serde_json::Value>(text).map_or_else(
        |_| json::compact(text),
        |mut value| {
            value.sort_all_objects();
            value.to_string()
        },
    )
}

#[derive(Default)]
struct Paths {
    /// Tokens and occurrences of each path.
    weights: IndexMap<String, (f64, usize)>,
    /// For each path, those below it by their step.
    steps: Vec<FnvHashMap<String, usize>>,
}

impl Paths {
    /// Shares the tokens of minified JSON among its paths. Returns its tokens, and those of its repeated keys.
    fn weigh(&mut self, text: &str) -> (usize, usize) {
        let mut meter = Meter::new(tokens::lengths(text));
        let mut seen_keys = FnvHashSet::default();
        let mut repeated = 0.0;
        let mut open: Vec<usize> = Vec::new();
        let mut path = self.intern("$".to_owned());
        let mut end = 0;
        for lexeme in Json::leading(text).into_iter().flat_map(Json::tokens) {
            end += lexeme.len();
            let is_key = text.as_bytes().get(end) == Some(&b':');
            let tokens = meter.advance(end + usize::from(is_key));
            let deep = open.len() > DEEPEST_PATH;
            match lexeme {
                "{" | "[" => {
                    open.push(path);
                    if lexeme == "[" && !deep {
                        path = self.step(path, "[*]");
                    }
                }
                "}" | "]" => path = open.pop().unwrap_or(path),
                "," | ":" => {}
                _ if is_key => {
                    if !seen_keys.insert(lexeme) {
                        repeated += tokens;
                    }
                    if let Some(&parent) = open.last().filter(|_| !deep) {
                        path = self.step(parent, lexeme);
                    }
                }
                _ => self.weights[path].1 += 1,
            }
            self.weights[path].0 += tokens;
        }
        (meter.tokens, repeated.round() as usize)
    }

    /// The path below `parent` by a quoted key, or by `[*]`.
    fn step(&mut self, parent: usize, step: &str) -> usize {
        if let Some(&known) = self.steps[parent].get(step) {
            return known;
        }
        let base = self.weights.get_index(parent).map_or("$", |(path, _)| path.as_str());
        let key = step.trim_matches('"');
        if step != "[*]" && self.weights.len() > MOST_PATHS {
            return self.intern(format!("{base}.*"));
        }
        let child = self.intern(match step {
            "[*]" => format!("{base}[*]"),
            _ if key.len() <= 80 && key.chars().all(|c| c.is_alphanumeric() || c == '_') => format!("{base}.{key}"),
            _ => format!("{base}[\"{}\"]", key.chars().take(80).collect::<String>()),
        });
        self.steps[parent].insert(step.into(), child);
        child
    }

    fn intern(&mut self, path: String) -> usize {
        let entry = self.weights.entry(path);
        let index = entry.index();
        entry.or_default();
        self.steps.resize_with(self.weights.len(), FnvHashMap::default);
        index
    }

    fn heaviest(self) -> Vec<PathCost> {
        let leaves = self.weights.into_iter().filter(|(_, (_, occurrences))| *occurrences > 0);
        let mut paths: Vec<PathCost> = leaves
            .map(|(path, (tokens, occurrences))| PathCost { path, tokens: tokens.round() as usize, occurrences })
            .collect();
        paths.sort_by_key(|path| std::cmp::Reverse(path.tokens));
        paths.truncate(HEAVIEST_PATHS);
        paths
    }
}

/// Walks a text's tokens. One that straddles a stop is shared between the two sides by bytes.
struct Meter<Lengths> {
    lengths: Lengths,
    /// How many it has come to.
    tokens: usize,
    at: usize,
    token_end: usize,
    token_length: usize,
}

impl<Lengths: Iterator<Item = usize>> Meter<Lengths> {
    fn new(lengths: Lengths) -> Self {
        Self { lengths, tokens: 0, at: 0, token_end: 0, token_length: 1 }
    }

    /// The tokens from the last stop to the byte `stop`.
    fn advance(&mut self, stop: usize) -> f64 {
        let mut tokens = 0.0;
        while self.at < stop {
            if self.at == self.token_end {
                let Some(length) = self.lengths.next() else { break };
                (self.token_length, self.tokens) = (length, self.tokens + 1);
                self.token_end += self.token_length;
            }
            let reached = stop.min(self.token_end);
            tokens += (reached - self.at) as f64 / self.token_length as f64;
            self.at = reached;
        }
        tokens
    }
}
