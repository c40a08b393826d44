//! Holding a reply against what was expected of it.

use std::collections::HashSet;
use std::time::Duration;

use merak_analysis::cost;
use merak_base::{Failure, Result};
use merak_client::Reply;
use merak_client::replay::differences;
use merak_wire::Json;
use merak_wire::json::JsonBuf;
use merak_wire::mask::mask_issued;
use merak_wire::text::clip;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::comparison::{Comparison, length_of};
use super::path;
use super::placeholders::is_placeholder;

const SHOWN_CHARACTERS: usize = 300;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Expectations {
    /// Neither a JSON-RPC error nor `isError`.
    pub no_error: bool,
    /// One of the two.
    #[serde(default)]
    pub must_fail: bool,
    pub values: Vec<ExpectedValue>,
    pub max_tokens: Option<u32>,
    #[serde(default)]
    pub max_ms: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct ExpectedValue {
    pub path: String,
    #[serde(default)]
    pub comparison: Comparison,
    /// JSON text. Version 1 of the stored calls has it as `equals`.
    #[serde(alias = "equals")]
    pub value: String,
}

impl Expectations {
    pub(super) fn checked(mut self) -> Result<Self> {
        if self.no_error && self.must_fail {
            return Err(Failure::usage("A call cannot be expected both to fail and to have no error"));
        }
        let mut seen = HashSet::new();
        for ExpectedValue { path, comparison, value } in &mut self.values {
            path::parse(path)?;
            if !seen.insert((path.clone(), *comparison)) {
                return Err(Failure::usage(format!("Two values are expected at {path}")));
            }
            let json = Json::parse(value).map_err(|error| {
                Failure::usage(format!("The value expected at {path} is not JSON: {error}")).fix("Put text in quotes.")
            })?;
            if let Some(why) = comparison.refuses(json).filter(|_| !is_placeholder(json)) {
                return Err(Failure::usage(format!("The {comparison} expected at {path} {why}")));
            }
            *value = json.compact();
        }
        // As a file lists them, so that a call is equal to itself after a round through one.
        self.values.sort_by_key(|expected| expected.comparison);
        Ok(self)
    }

    /// Whether they say what the reply holds, which the refusal of an unknown name does not meet by chance.
    pub(super) fn names_a_value(&self) -> bool {
        let is_telling =
            |comparison| matches!(comparison, Comparison::Equals | Comparison::Contains | Comparison::Matches);
        self.values.iter().any(|expected| is_telling(expected.comparison))
    }

    /// A sentence for each expectation that `reply` misses. What it quotes goes through `mask` first.
    pub fn misses(&self, reply: &Reply, time: Duration, mask: impl Fn(&str) -> String) -> Vec<String> {
        // A miss may end up in a report that CI publishes.
        let mask = |text: &str| mask_issued(reply.frame.json().text(), &mask(text));
        let mut misses = Vec::new();
        if self.no_error && (reply.is_error || reply.is_tool_error()) {
            let (what, at) = match reply.error_code() {
                _ if !reply.is_error => ("the tool reported one".into(), "content[0].text"),
                Some(code) => (format!("got JSON-RPC error {code}"), "error.message"),
                None => ("got a JSON-RPC error".into(), "error.message"),
            };
            let said = path::value_at(path::start_of(at, reply).json(), at)
                .ok()
                .flatten()
                .map(|said| mask(&said.json().plain()));
            let said = said.map(|said| format!(": {}", clip(&said, SHOWN_CHARACTERS))).unwrap_or_default();
            misses.push(format!("Expected no error, but {what}{said}"));
        }
        if self.must_fail && !reply.is_error && !reply.is_tool_error() {
            misses.push("Expected the call to fail, but it succeeded".into());
        }
        if let Some(failure) = reply.turned_away().filter(|_| self.must_fail && !self.names_a_value()) {
            misses.push(mask(&format!("Expected the call to fail, but it never ran. {failure}")));
        }
        if let Some(most) = self.max_ms.filter(|&most| time > Duration::from_millis(most.into())) {
            misses
                .push(format!("Expected a reply within {most} ms, but it took {} ms", time.as_micros().div_ceil(1000)));
        }
        let miss = |expected: &ExpectedValue| expected.miss(path::start_of(&expected.path, reply).json(), &mask);
        misses.extend(self.values.iter().filter_map(miss));
        if let Some(most) = self.max_tokens {
            let tokens = cost::reply_tokens(reply.frame.json().text()).unwrap_or(0);
            misses.extend((tokens > most as usize).then(|| format!("Expected at most {most} tokens, got {tokens}")));
        }
        misses
    }
}

impl ExpectedValue {
    fn miss(&self, answer: Json<'_>, mask: &impl Fn(&str) -> String) -> Option<String> {
        let Self { path, comparison, value } = self;
        let found = match path::value_at(answer, path) {
            Ok(found) => found,
            Err(slip) => return Some(format!("{path}: {slip}")),
        };
        let (expected, found) = (Json::leading(value).unwrap_or(Json::EMPTY_OBJECT), found.as_ref().map(JsonBuf::json));
        if comparison.holds(found, expected) {
            return None;
        }
        let wanted = mask(value);
        let Some(found) = found.filter(|_| *comparison == Comparison::Equals) else {
            let length =
                found.filter(|_| comparison.is_of_length()).and_then(length_of).map(|length| length.to_string());
            let got = length.or(found.map(|found| mask(&found.compact()))).unwrap_or_else(|| "nothing".into());
            let wanted = comparison.describe(&clip(&wanted, SHOWN_CHARACTERS));
            return Some(format!("{path}: expected {wanted}, got {}", clip(&got, SHOWN_CHARACTERS)));
        };
        let mut first = differences(expected, found).into_iter().next()?;
        // A difference quotes a cut of each side, and a secret must be masked before it is cut.
        let got = mask(found.text());
        let masked = Json::parse(&wanted).ok().zip(Json::parse(&got).ok());
        match masked.and_then(|(wanted, got)| differences(wanted, got).into_iter().next()) {
            Some(masked) => first = masked,
            None => (first.recorded, first.live) = (Some("one secret".into()), Some("another".into())),
        }
        let [expected, got] = [first.recorded, first.live].map(|side| side.unwrap_or_else(|| "nothing".into()));
        Some(format!("{path}{}: expected {expected}, got {got}", first.path.trim_start_matches('$')))
    }
}
