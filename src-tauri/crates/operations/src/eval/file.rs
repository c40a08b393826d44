//! Evals as a file for a repository.

use std::collections::HashSet;
use std::path::Path;

use merak_base::{Failure, Result};
use merak_wire::Json;
use merak_wire::json::JsonBuf;
use merak_wire::mask::Masker;
use merak_wire::text::{excerpt, free_name};
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use super::{EvalCase, EvalExpectations, WantedCall};
use crate::test_file::{TestFormat, parse_json};

pub const FORMAT: TestFormat = TestFormat {
    list: "cases",
    keys_of_an_entry: &["expect", "system", "results", "minPassRate"],
    schema_name: "merak-evals.schema.json",
    schema: include_str!("evals.schema.json"),
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with a list of \"cases\"")]
struct File {
    #[serde(rename = "$schema")]
    _schema: Option<IgnoredAny>,
    #[serde(rename = "$comment")]
    _comment: Option<IgnoredAny>,
    #[serde(rename = "version")]
    _version: Option<IgnoredAny>,
    cases: Vec<Entry>,
}

// Unknown keys are refused, since a misspelt expectation would otherwise pass for ever.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a case")]
struct Entry {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    draft: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    system: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    prompt: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    turns: Option<Vec<String>>,
    expect: Expect,
    #[serde(skip_serializing_if = "Option::is_none")]
    results: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    min_pass_rate: Option<f64>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "an object of expectations")]
struct Expect {
    /// `null` is not the same as leaving it out.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    tool: Option<Option<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    arguments: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    calls: Option<Vec<CallEntry>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    never: Option<Texts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    answer_contains: Option<Texts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_steps: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    until_answer: Option<bool>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a call, as an object with a \"tool\"")]
struct CallEntry {
    tool: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    arguments: Option<Box<RawValue>>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a text or a list of texts")]
enum Texts {
    One(String),
    Many(Vec<String>),
}

fn present<'de, D: Deserializer<'de>>(value: D) -> std::result::Result<Option<Option<String>>, D::Error> {
    Option::deserialize(value).map(Some)
}

pub fn read(path: &Path) -> Result<Vec<EvalCase>> {
    FORMAT.read(path, parse)
}

pub(super) fn read_linked(path: &Path) -> Result<Vec<EvalCase>> {
    FORMAT.read_linked(path, parse)
}

fn parse(text: &str) -> Result<Vec<EvalCase>> {
    let (File { cases, .. }, mut names) = (parse_json(text)?, HashSet::new());
    let mut taken: HashSet<_> = cases.iter().filter_map(|entry| entry.name.clone()).collect();
    let read = |(index, mut entry): (usize, Entry)| {
        let last_message = entry.prompt.as_ref().or(entry.turns.iter().flatten().last()).map_or("", String::as_str);
        entry.name.get_or_insert_with(|| free_name(&name_after(last_message), " ", |name| taken.insert(name.into())));
        let case = entry.into_case().and_then(|case| {
            let taken = || Failure::usage(format!("an earlier case is named {:?} too", case.name));
            if names.insert(case.name.clone()) { Ok(case) } else { Err(taken()) }
        });
        let place = || format!("line {}, case {}", FORMAT.line_of(text, index), index + 1);
        case.map_err(|failure| Failure { message: format!("{}: {failure}", place()), ..failure })
    };
    cases.into_iter().enumerate().map(read).collect()
}

pub(super) fn entries(cases: &[EvalCase]) -> Result<Vec<JsonBuf>> {
    let entry = |case| {
        let text = serde_json::to_string(&Entry::of(case)).map_err(|error| Failure::usage(error.to_string()))?;
        Json::parse(&text).map(Json::to_buf).map_err(|error| Failure::usage(error.to_string()))
    };
    cases.iter().map(entry).collect()
}

impl Entry {
    fn into_case(self) -> Result<EvalCase> {
        let turns = match (self.prompt, self.turns) {
            (Some(prompt), None) => vec![prompt],
            (None, Some(turns)) => turns,
            _ => return Err(Failure::usage(r#"it needs exactly one of "prompt" and "turns""#)),
        };
        let Expect { tool, arguments, calls, never, answer_contains, max_tokens, max_steps, until_answer } =
            self.expect;
        if arguments.is_some() && !matches!(tool, Some(Some(_))) {
            return Err(Failure::usage(r#"it lists "arguments", but names no "tool""#));
        }
        let expect = EvalExpectations {
            no_call: tool == Some(None) || calls.as_ref().is_some_and(Vec::is_empty),
            choice: tool.flatten().map(|tool| CallEntry { tool, arguments }.into()),
            calls: calls.into_iter().flatten().map(Into::into).collect(),
            never: Texts::list(never),
            answer_contains: Texts::list(answer_contains),
            max_tokens,
            max_steps,
            until_answer: until_answer.unwrap_or_default(),
        };
        EvalCase {
            name: self.name.unwrap_or_default(),
            system: self.system.unwrap_or_default(),
            turns,
            expect,
            results: object_text(self.results),
            min_pass_rate: self.min_pass_rate.unwrap_or(1.0),
            is_draft: self.draft.unwrap_or_default(),
        }
        .checked()
    }

    /// What goes without saying is left out.
    fn of(case: &EvalCase) -> Self {
        let (expect, is_one_prompt) = (&case.expect, case.turns.len() == 1);
        let call = |call: &WantedCall| CallEntry { tool: call.tool.clone(), arguments: unless_empty(&call.arguments) };
        let (tool, arguments) = expect.choice.as_ref().map(call).map(|call| (call.tool, call.arguments)).unzip();
        Self {
            name: Some(case.name.clone()),
            draft: case.is_draft.then_some(true),
            system: Some(case.system.clone()).filter(|system| !system.is_empty()),
            prompt: is_one_prompt.then(|| case.turns.concat()),
            turns: (!is_one_prompt).then(|| case.turns.clone()),
            expect: Expect {
                tool: (expect.no_call || tool.is_some()).then_some(tool),
                arguments: arguments.flatten(),
                calls: (!expect.calls.is_empty()).then(|| expect.calls.iter().map(call).collect()),
                never: Texts::of(&expect.never),
                answer_contains: Texts::of(&expect.answer_contains),
                max_tokens: expect.max_tokens,
                max_steps: expect.max_steps,
                until_answer: expect.until_answer.then_some(true),
            },
            results: unless_empty(&case.results),
            min_pass_rate: Some(case.min_pass_rate).filter(|rate| *rate < 1.0),
        }
    }
}

impl From<CallEntry> for WantedCall {
    fn from(CallEntry { tool, arguments }: CallEntry) -> Self {
        Self { tool, arguments: object_text(arguments) }
    }
}

impl Texts {
    fn list(texts: Option<Self>) -> Vec<String> {
        match texts {
            None => Vec::new(),
            Some(Self::One(text)) => vec![text],
            Some(Self::Many(texts)) => texts,
        }
    }

    fn of(texts: &[String]) -> Option<Self> {
        match texts {
            [] => None,
            [text] => Some(Self::One(text.clone())),
            _ => Some(Self::Many(texts.into())),
        }
    }
}

/// A name goes into reports. It ends at a whole word, since half of a server's secret would not be masked there.
fn name_after(prompt: &str) -> String {
    let masker = Masker::default();
    masker.learn_from_arguments(prompt);
    let name = excerpt(masker.mask_text(prompt).as_bytes(), 80);
    let whole_words =
        |start: &str| format!("{}…", start.trim_end_matches(|last: char| last.is_ascii_graphic()).trim_end());
    name.strip_suffix('…').filter(|_| !prompt.trim_end().ends_with(&name)).map(whole_words).unwrap_or(name)
}

fn object_text(object: Option<Box<RawValue>>) -> String {
    object.map_or_else(|| "{}".into(), |object| object.get().into())
}

fn unless_empty(object: &str) -> Option<Box<RawValue>> {
    RawValue::from_string(object.into()).ok().filter(|object| object.get() != "{}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_case_with_every_key_fits_the_schema_and_is_written_as_it_was_read() {
        let text = r#"{"version":1,"cases":[{"name":"all","draft":true,"system":"Be brief.","turns":["a","b"],"expect":{"tool":"find","arguments":{"id":12345678901234567890.10},"calls":[{"tool":"find"},{"tool":"get","arguments":{"key":"A"}}],"never":["drop","wipe"],"answerContains":"A","maxTokens":900,"maxSteps":4,"untilAnswer":true},"results":{"find":"A"},"minPassRate":0.8},{"name":"none","prompt":"Thanks","expect":{"tool":null}}]}"#;
        assert_eq!(merak_analysis::arguments::check(FORMAT.schema, text).unwrap().len(), 0);
        let folder = tempfile::tempdir().unwrap();
        let [first, second] = ["first", "second"].map(|name| folder.path().join(name));
        std::fs::write(&first, text).unwrap();
        FORMAT.write(&second, &entries(&read(&first).unwrap()).unwrap()).unwrap();
        assert_eq!(Json::parse(&std::fs::read_to_string(second).unwrap()).unwrap().compact(), text);
    }
}
