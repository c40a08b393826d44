//! Saved calls as a file for a repository: plain JSON that names no server, reads well and diffs well.

use std::collections::HashSet;
use std::path::Path;

use indexmap::IndexMap;
use merak_wire::Json;
use merak_wire::json::{JsonBuf, Object};
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;

use super::{Expectations, ExpectedValue, SavedCall};
use crate::catalog::{ItemKind, arguments};
use crate::{Failure, Result};

const VERSION: u32 = 1;

#[derive(Deserialize)]
#[serde(expecting = "an object with a list of \"calls\"")]
struct Header {
    #[serde(default)]
    version: u32,
}

#[derive(Deserialize)]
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
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "an object of expectations")]
struct Expect<'a> {
    no_error: Option<bool>,
    #[serde(borrow, default)]
    values: IndexMap<String, &'a RawValue>,
    max_tokens: Option<u32>,
}

pub fn read(path: &Path) -> Result<Vec<SavedCall>> {
    let text = std::fs::read_to_string(path).map_err(|error| Failure::storage(path, error))?;
    parse(text.trim_start_matches('\u{feff}'))
        .map_err(|failure| Failure { message: format!("{}: {failure}", path.display()), ..failure })
}

fn parse(text: &str) -> Result<Vec<SavedCall>> {
    let unreadable = |error: serde_json::Error| {
        let failure = Failure::usage(error.to_string());
        if error.is_data() { failure } else { failure.fix("It is plain JSON, with no comments or trailing commas.") }
    };
    let Header { version } = serde_json::from_str(text).map_err(unreadable)?;
    if version > VERSION {
        return Err(Failure::usage(format!("it was written by a newer Merak (format {version})")).fix("Update Merak."));
    }
    let File { calls } = serde_json::from_str(text).map_err(unreadable)?;
    if calls.is_empty() {
        return Err(Failure::usage("it holds no calls"));
    }
    let mut names = HashSet::new();
    let read = |(place, entry): (usize, Entry<'_>)| {
        let call = entry.into_call(place).and_then(|call| {
            let taken = || Failure::usage(format!("an earlier call is named {:?} too", call.name));
            if names.insert(call.name.clone()) { Ok(call) } else { Err(taken()) }
        });
        call.map_err(|failure| Failure { message: format!("call {place}: {failure}"), ..failure })
    };
    (1..).zip(calls).map(read).collect()
}

impl Entry<'_> {
    fn into_call(self, place: usize) -> Result<SavedCall> {
        use ItemKind::{Prompt, Resource, Template, Tool};
        let keys = [(Tool, self.tool), (Resource, self.resource), (Template, self.template), (Prompt, self.prompt)];
        let mut given = keys.into_iter().filter_map(|(kind, key)| Some((kind, key?)));
        let (Some((kind, key)), None) = (given.next(), given.next()) else {
            return Err(Failure::usage(r#"it needs exactly one of "tool", "resource", "template" and "prompt""#));
        };
        let Expect { no_error, values, max_tokens } = self.expect.unwrap_or_default();
        let values = values.into_iter().map(|(path, value)| ExpectedValue { path, equals: value.get().into() });
        SavedCall {
            name: self.name.unwrap_or_else(|| format!("{key} #{place}")),
            kind,
            key,
            arguments: self.arguments.map_or("{}", RawValue::get).into(),
            meta: self.meta.map(|meta| meta.get().into()),
            expect: Expectations { no_error: no_error.unwrap_or(true), values: values.collect(), max_tokens },
        }
        .checked()
    }
}

pub fn write(path: &Path, calls: &[SavedCall]) -> Result<()> {
    let entries = calls.iter().map(entry).collect::<Result<Vec<_>>>()?;
    let file = Object::of(JsonBuf::from(json!({ "version": VERSION })).json())
        .with("calls", JsonBuf::array(entries.iter().map(JsonBuf::json)).json());
    std::fs::write(path, file.build().json().pretty() + "\n").map_err(|error| Failure::storage(path, error))
}

fn entry(SavedCall { name, kind, key, arguments, meta, expect }: &SavedCall) -> Result<JsonBuf> {
    let mut entry = Object::new().with_string("name", name).with_string(kind.as_str(), key);
    if *kind != ItemKind::Resource {
        entry = entry.with("arguments", arguments::parse(arguments)?);
    }
    if let Some(meta) = meta {
        entry = entry.with("_meta", arguments::parse_meta(meta)?);
    }
    let mut expected = Object::new().with("noError", JsonBuf::from(json!(expect.no_error)).json());
    let mut values = Object::new();
    for ExpectedValue { path, equals } in &expect.values {
        values = values.with(path, Json::parse(equals).map_err(|error| Failure::usage(format!("{name}: {error}")))?);
    }
    if !values.is_empty() {
        expected = expected.with("values", values.build().json());
    }
    if let Some(most) = expect.max_tokens {
        expected = expected.with("maxTokens", JsonBuf::from(json!(most)).json());
    }
    Ok(entry.with("expect", expected.build().json()).build())
}
