//! Saved calls as a file for a repository: plain JSON that names no server, reads well and diffs well.

use std::collections::HashSet;
use std::path::Path;

use indexmap::IndexMap;
use merak_base::{Failure, Result};
use merak_client::catalog::{ItemKind, arguments};
use merak_wire::Json;
use merak_wire::json::{JsonBuf, Object};
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::json;
use serde_json::value::RawValue;

use super::kept::first_unknown_use;
use super::{Comparison, Expectations, ExpectedValue, SavedCall};
use crate::test_file::{TestFormat, parse_json};

pub const FORMAT: TestFormat = TestFormat {
    list: "calls",
    keys_of_an_entry: &["expect", "keep", "arguments", "_meta", "noError", "mustFail", "maxTokens", "maxMs", "values"],
    schema_name: "merak-calls.schema.json",
    schema: include_str!("calls.schema.json"),
};

/// Not a map, which would silently keep only the last of two values at one path.
#[derive(Default)]
struct ByPath<'a>(Vec<(String, &'a RawValue)>);

impl<'de: 'a, 'a> Deserialize<'de> for ByPath<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de: 'a, 'a> Visitor<'de> for ByPath<'a> {
    type Value = Self;

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("an object of values by their paths")
    }

    fn visit_map<M: MapAccess<'de>>(mut self, mut map: M) -> std::result::Result<Self, M::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}

#[derive(Deserialize)]
#[serde(expecting = "an object with a list of \"calls\"")]
struct File<'a> {
    #[serde(borrow)]
    calls: Vec<Entry<'a>>,
}

// Unknown keys are refused, since a misspelt expectation would otherwise pass for ever.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a call")]
struct Entry<'a> {
    name: Option<String>,
    tool: Option<String>,
    resource: Option<String>,
    template: Option<String>,
    prompt: Option<String>,
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
    #[serde(borrow, rename = "_meta")]
    meta: Option<&'a RawValue>,
    #[serde(borrow)]
    expect: Option<Expect<'a>>,
    #[serde(default)]
    keep: IndexMap<String, String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "an object of expectations")]
struct Expect<'a> {
    no_error: Option<bool>,
    must_fail: bool,
    max_tokens: Option<u32>,
    max_ms: Option<u32>,
    #[serde(borrow)]
    values: ByPath<'a>,
    #[serde(borrow)]
    contains: ByPath<'a>,
    #[serde(borrow)]
    lacks: ByPath<'a>,
    #[serde(borrow)]
    matches: ByPath<'a>,
    #[serde(borrow)]
    length: ByPath<'a>,
    #[serde(borrow)]
    min_length: ByPath<'a>,
    #[serde(borrow)]
    max_length: ByPath<'a>,
    #[serde(borrow)]
    min: ByPath<'a>,
    #[serde(borrow)]
    max: ByPath<'a>,
    #[serde(borrow)]
    exists: ByPath<'a>,
}

/// A file to run, which must hold a call.
pub fn read(path: &Path) -> Result<Vec<SavedCall>> {
    FORMAT.read(path, |text| {
        let calls = parse(text)?;
        match first_unknown_use(&calls) {
            Some((index, failure)) => Err(at_call(text, index, failure)),
            None if calls.is_empty() => Err(Failure::usage("it holds no calls")),
            None => Ok(calls),
        }
    })
}

/// A file that the window edits, where a call may be moved before the one that it needs.
pub(super) fn read_linked(path: &Path) -> Result<Vec<SavedCall>> {
    FORMAT.read_linked(path, parse)
}

fn parse(text: &str) -> Result<Vec<SavedCall>> {
    let (File { calls }, mut names) = (parse_json(text)?, HashSet::new());
    let read = |(index, entry): (usize, Entry<'_>)| {
        let call = entry.into_call(index + 1).and_then(|call| {
            let taken = || Failure::usage(format!("an earlier call is named {:?} too", call.name));
            if names.insert(call.name.clone()) { Ok(call) } else { Err(taken()) }
        });
        call.map_err(|failure| at_call(text, index, failure))
    };
    calls.into_iter().enumerate().map(read).collect()
}

/// What a call without a name goes by. The first has place 1.
pub fn name_by_place(key: &str, place: usize) -> String {
    format!("{key} #{place}")
}

fn at_call(text: &str, index: usize, failure: Failure) -> Failure {
    Failure { message: format!("line {}, call {}: {failure}", FORMAT.line_of(text, index), index + 1), ..failure }
}

impl From<Expect<'_>> for Expectations {
    fn from(expect: Expect<'_>) -> Self {
        let by_comparison = [
            (Comparison::Equals, expect.values),
            (Comparison::Contains, expect.contains),
            (Comparison::Lacks, expect.lacks),
            (Comparison::Matches, expect.matches),
            (Comparison::Length, expect.length),
            (Comparison::MinLength, expect.min_length),
            (Comparison::MaxLength, expect.max_length),
            (Comparison::Min, expect.min),
            (Comparison::Max, expect.max),
            (Comparison::Exists, expect.exists),
        ];
        let values = by_comparison.into_iter().flat_map(|(comparison, by_path)| {
            by_path.0.into_iter().map(move |(path, value)| ExpectedValue {
                path,
                comparison,
                value: value.get().into(),
            })
        });
        Self {
            no_error: expect.no_error.unwrap_or(!expect.must_fail),
            must_fail: expect.must_fail,
            values: values.collect(),
            max_tokens: expect.max_tokens,
            max_ms: expect.max_ms,
        }
    }
}

impl Entry<'_> {
    fn into_call(self, place: usize) -> Result<SavedCall> {
        use ItemKind::{Prompt, Resource, Template, Tool};
        let keys = [(Tool, self.tool), (Resource, self.resource), (Template, self.template), (Prompt, self.prompt)];
        let mut given = keys.into_iter().filter_map(|(kind, key)| Some((kind, key?)));
        let (Some((kind, key)), None) = (given.next(), given.next()) else {
            return Err(Failure::usage(r#"it needs exactly one of "tool", "resource", "template" and "prompt""#));
        };
        SavedCall {
            name: self.name.unwrap_or_else(|| name_by_place(&key, place)),
            kind,
            key,
            arguments: self.arguments.map_or("{}", RawValue::get).into(),
            meta: self.meta.map(|meta| meta.get().into()),
            expect: self.expect.unwrap_or_default().into(),
            keep: self.keep,
        }
        .checked()
    }
}

/// Writes only what [`read`] would take.
pub fn export(path: &Path, calls: &[SavedCall]) -> Result<()> {
    match first_unknown_use(calls) {
        Some((index, failure)) => {
            Err(Failure { message: format!("Nothing was written. {:?}: {failure}", calls[index].name), ..failure })
        }
        None if calls.is_empty() => Err(Failure::usage("Nothing was written, since there are no calls")),
        None => FORMAT.write(path, &entries(calls)?),
    }
}

pub(super) fn entries(calls: &[SavedCall]) -> Result<Vec<JsonBuf>> {
    calls.iter().map(entry).collect()
}

fn entry(SavedCall { name, kind, key, arguments, meta, expect, keep }: &SavedCall) -> Result<JsonBuf> {
    let mut entry = Object::new().with_string("name", name).with_string(kind.as_str(), key);
    if *kind != ItemKind::Resource {
        entry = entry.with("arguments", arguments::parse(arguments)?);
    }
    if let Some(meta) = meta {
        entry = entry.with("_meta", arguments::parse_meta(meta)?);
    }
    entry = entry.with("expect", expectations(expect)?.json());
    if !keep.is_empty() {
        entry = entry.with("keep", JsonBuf::from(json!(keep)).json());
    }
    Ok(entry.build())
}

fn expectations(expect: &Expectations) -> Result<JsonBuf> {
    let outcome = if expect.must_fail { json!({ "mustFail": true }) } else { json!({ "noError": expect.no_error }) };
    let mut expected = Object::of(JsonBuf::from(outcome).json());
    for &comparison in Comparison::ALL {
        let mut by_path = Object::new();
        for ExpectedValue { path, value, .. } in expect.values.iter().filter(|value| value.comparison == comparison) {
            by_path =
                by_path.with(path, Json::parse(value).map_err(|error| Failure::usage(format!("{path}: {error}")))?);
        }
        if !by_path.is_empty() {
            let member = if comparison == Comparison::Equals { "values" } else { comparison.as_str() };
            expected = expected.with(member, by_path.build().json());
        }
    }
    for (member, most) in [("maxTokens", expect.max_tokens), ("maxMs", expect.max_ms)] {
        expected =
            most.into_iter().fold(expected, |expected, most| expected.with(member, JsonBuf::from(json!(most)).json()));
    }
    Ok(expected.build())
}
