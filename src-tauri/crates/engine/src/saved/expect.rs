//! Holding a reply against what was expected of it.

use std::collections::HashSet;

use merak_analysis::cost;
use merak_wire::Json;
use merak_wire::text::clip;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::path;
use crate::replay::{differences, substance};
use crate::{Failure, Reply, Result};

const SHOWN_CHARACTERS: usize = 300;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Expectations {
    /// Neither a JSON-RPC error nor `isError`.
    pub no_error: bool,
    pub values: Vec<ExpectedValue>,
    pub max_tokens: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct ExpectedValue {
    pub path: String,
    /// JSON text.
    pub equals: String,
}

impl Expectations {
    pub(super) fn checked(mut self) -> Result<Self> {
        let mut paths = HashSet::new();
        for ExpectedValue { path, equals } in &mut self.values {
            path::parse(path)?;
            if !paths.insert(path.clone()) {
                return Err(Failure::usage(format!("Two values are expected at {path}")));
            }
            let value = Json::parse(equals).map_err(|error| {
                Failure::usage(format!("The value expected at {path} is not JSON: {error}")).fix("Put text in quotes.")
            })?;
            *equals = value.compact();
        }
        Ok(self)
    }

    /// A sentence for each expectation that `reply` misses. What it quotes goes through `mask` first.
    pub fn misses(&self, reply: &Reply, mask: impl Fn(&str) -> String) -> Vec<String> {
        let answer = substance(reply.frame.json());
        let mut misses = Vec::new();
        if self.no_error && (reply.is_error || reply.is_tool_error()) {
            let (what, at) = match reply.error_code() {
                _ if !reply.is_error => ("the tool reported one".into(), "content[0].text"),
                Some(code) => (format!("got JSON-RPC error {code}"), "error.message"),
                None => ("got a JSON-RPC error".into(), "error.message"),
            };
            let said = path::value_at(answer.json(), at).ok().flatten().map(|said| mask(&said.json().plain()));
            let said = said.map(|said| format!(": {}", clip(&said, SHOWN_CHARACTERS))).unwrap_or_default();
            misses.push(format!("Expected no error, but {what}{said}"));
        }
        misses.extend(self.values.iter().filter_map(|expected| expected.miss(answer.json(), &mask)));
        if let Some(most) = self.max_tokens {
            let tokens = cost::reply_tokens(reply.frame.json().text()).unwrap_or(0);
            misses.extend((tokens > most as usize).then(|| format!("Expected at most {most} tokens, got {tokens}")));
        }
        misses
    }
}

impl ExpectedValue {
    fn miss(&self, answer: Json<'_>, mask: &impl Fn(&str) -> String) -> Option<String> {
        let Self { path, equals } = self;
        let wanted = mask(equals);
        let (Ok(expected), Ok(Some(found))) = (Json::parse(equals), path::value_at(answer, path)) else {
            return Some(format!("{path}: expected {}, got nothing", clip(&wanted, SHOWN_CHARACTERS)));
        };
        let mut first = differences(expected, found.json()).into_iter().next()?;
        // A difference quotes a cut of each side, and a secret must be masked before it is cut.
        let got = mask(found.json().text());
        let masked = Json::parse(&wanted).ok().zip(Json::parse(&got).ok());
        match masked.and_then(|(wanted, got)| differences(wanted, got).into_iter().next()) {
            Some(masked) => first = masked,
            None => (first.recorded, first.live) = (Some("one secret".into()), Some("another".into())),
        }
        let [expected, got] = [first.recorded, first.live].map(|side| side.unwrap_or_else(|| "nothing".into()));
        Some(format!("{path}{}: expected {expected}, got {got}", first.path.trim_start_matches('$')))
    }
}
