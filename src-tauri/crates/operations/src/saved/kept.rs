//! The values that calls keep from their results, for later calls to use.

use std::collections::{HashMap, HashSet};

use merak_base::{Failure, Result};
use merak_client::{Connection, Reply};
use merak_wire::Json;
use merak_wire::json::{JsonBuf, quote};
use merak_wire::mask::{Masker, markers};
use parking_lot::Mutex;

use super::path::start_of;
use super::placeholders::{escape_braces, fill_json, fill_text, names_in};
use super::{Comparison, ExpectedValue, SavedCall, value_at};

#[derive(Default)]
pub struct KeptValues {
    /// By the value's name, that of the call which keeps it.
    keepers: Mutex<HashMap<String, String>>,
    values: Mutex<HashMap<String, JsonBuf>>,
}

impl KeptValues {
    /// Says which calls there are. While none of them keeps a value, braces are text like any other.
    pub fn declare(&self, calls: &[SavedCall]) {
        let kept_by =
            |call: &SavedCall| call.keep.keys().map(|name| (name.clone(), call.name.clone())).collect::<Vec<_>>();
        let mut keepers = self.keepers.lock();
        *keepers = calls.iter().flat_map(kept_by).collect();
        self.values.lock().retain(|name, _| keepers.contains_key(name));
    }

    pub fn forget_all(&self) {
        self.values.lock().clear();
    }

    /// The call as it will be made.
    pub fn fill(&self, saved: &SavedCall, connection: &Connection) -> Result<SavedCall> {
        let (keepers, values, mut filled) = (self.keepers.lock(), self.values.lock(), saved.clone());
        if keepers.is_empty() {
            return Ok(filled);
        }
        if let Some(name) = saved.used_names().find(|name| !values.contains_key(*name)) {
            return Err(Failure::usage(match keepers.get(name) {
                Some(keeper) => format!("It needs {{{{{name}}}}} from {keeper:?}, which has not given it"),
                None => unknown_name(name),
            }));
        }
        filled.key = fill_text(&saved.key, |name| Some(values.get(name)?.json().plain()));
        let fill = |text: &mut String, is_pattern: bool| {
            let as_pattern = |value: &JsonBuf| JsonBuf::string(&regex::escape(&value.json().plain()));
            let value_of =
                |name: &str| values.get(name).map(|value| if is_pattern { as_pattern(value) } else { value.clone() });
            *text = Json::leading(text).map(|json| fill_json(json, value_of)).unwrap_or_default();
        };
        for expected in &mut filled.expect.values {
            fill(&mut expected.value, expected.comparison == Comparison::Matches);
        }
        filled.meta.iter_mut().chain([&mut filled.arguments]).for_each(|text| fill(text, false));
        // A server's text must not decide where one of the user's secrets goes.
        if filled.count_secrets_sent(connection)? > saved.count_secrets_sent(connection)? {
            return Err(Failure::usage(
                "A kept value holds the marker of a secret, which is never filled in for a server",
            ));
        }
        let literal_markers: Vec<_> =
            saved.expect.values.iter().zip(&filled.expect.values).flat_map(kept_markers_as_text).collect();
        filled.expect.values.extend(literal_markers);
        Ok(filled)
    }

    /// Drops what a call kept last time, so that no later call builds on it if this one fails.
    pub(super) fn forget(&self, saved: &SavedCall) {
        self.values.lock().retain(|name, _| !saved.keep.contains_key(name));
    }

    /// Gives a sentence for each value that the reply lacks.
    pub(super) fn keep(&self, saved: &SavedCall, reply: &Reply, masker: &Masker) -> Vec<String> {
        let mut lacking = Vec::new();
        for (name, path) in &saved.keep {
            match value_at(start_of(path, reply).json(), path).ok().flatten() {
                Some(value) => {
                    masker.note_passed_on(value.json().text());
                    self.values.lock().insert(name.clone(), value);
                }
                None => lacking.push(format!("{path}: expected a value to keep as {name}, got nothing")),
            }
        }
        lacking
    }
}

/// A marker that the user expects stands for any text. One that came in a kept value stands only for itself.
fn kept_markers_as_text((saved, filled): (&ExpectedValue, &ExpectedValue)) -> Vec<ExpectedValue> {
    let written = markers(&filled.value).into_iter().map(|marker| &filled.value[marker.range]);
    let kept = written.filter(|marker| filled.comparison != Comparison::Lacks && !saved.value.contains(marker));
    let as_text = |marker| ExpectedValue {
        path: filled.path.clone(),
        comparison: Comparison::Matches,
        value: quote(&regex::escape(marker)),
    };
    kept.map(as_text).collect()
}

impl SavedCall {
    fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        let expected = self.expect.values.iter_mut().map(|expected| &mut expected.value);
        [&mut self.key, &mut self.arguments].into_iter().chain(&mut self.meta).chain(expected)
    }

    /// So that they stay text once some call keeps a value.
    pub(super) fn escape_braces(&mut self) {
        self.texts().for_each(|text| *text = escape_braces(text, |_| false));
    }

    pub(super) fn unescape_braces(&mut self) {
        self.texts().for_each(|text| *text = fill_text(text, |_| None));
    }

    pub(super) fn used_names(&self) -> impl Iterator<Item = &str> {
        let expected = self.expect.values.iter().map(|expected| &expected.value);
        self.sent_texts().chain(expected).flat_map(|text| names_in(text))
    }

    fn sent_texts(&self) -> impl Iterator<Item = &String> {
        [&self.key, &self.arguments].into_iter().chain(&self.meta)
    }

    fn count_secrets_sent(&self, connection: &Connection) -> Result<usize> {
        self.sent_texts().map(|text| connection.count_secrets_to_fill(text)).sum()
    }
}

/// For a list that has just got its first `keep`. A placeholder may have been typed before the value was kept.
pub(super) fn escape_braces_that_name_nothing(calls: &mut [SavedCall]) {
    let mut kept = HashSet::new();
    for call in calls {
        call.texts().for_each(|text| *text = escape_braces(text, |name| kept.contains(name)));
        kept.extend(call.keep.keys().cloned());
    }
}

/// The first call that uses a value which no call before it keeps, by its index.
pub(super) fn first_unknown_use(calls: &[SavedCall]) -> Option<(usize, Failure)> {
    calls.iter().find(|call| !call.keep.is_empty())?;
    let mut kept = HashSet::new();
    calls.iter().enumerate().find_map(|(index, call)| {
        let unknown = call.used_names().find(|name| !kept.contains(name));
        kept.extend(call.keep.keys().map(String::as_str));
        Some((index, Failure::usage(unknown_name(unknown?)).fix("Write {{{{ for two braces that are meant as text.")))
    })
}

fn unknown_name(name: &str) -> String {
    format!("It uses {{{{{name}}}}}, which no earlier call keeps")
}
