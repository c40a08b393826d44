//! The values that calls keep from their results, for later calls to use.

use std::collections::{HashMap, HashSet};

use merak_base::{Failure, Result};
use merak_client::{Connection, Reply};
use merak_wire::Json;
use merak_wire::json::{JsonBuf, Object};
use merak_wire::mask::Masker;
use parking_lot::Mutex;

use super::path::start_of;
use super::placeholders::{escape_braces, fill_json, fill_text, names_in};
use super::{Comparison, SavedCall, value_at};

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
    pub fn fill(&self, saved: &SavedCall) -> Result<SavedCall> {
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
        Ok(filled)
    }

    /// A server's text must not decide where one of the user's secrets goes.
    pub(super) fn refuse_markers(&self, saved: &SavedCall, connection: &Connection) -> Result<()> {
        let values = self.values.lock();
        let holds_marker =
            |name: &&str| values.get(*name).is_some_and(|value| would_get_a_secret(value.json(), connection));
        saved.names_that_are_sent().find(holds_marker).map_or(Ok(()), |name| {
            Err(Failure::usage(format!(
                "{{{{{name}}}}} holds the marker of a secret, which is never filled in for a server"
            )))
        })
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

fn would_get_a_secret(value: Json<'_>, connection: &Connection) -> bool {
    let holder = Object::new().with_string("value", &value.plain()).build();
    connection.refill(holder.json()).is_ok_and(|filled| filled.json().text() != holder.json().text())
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
        self.names_that_are_sent().chain(self.expect.values.iter().flat_map(|expected| names_in(&expected.value)))
    }

    fn names_that_are_sent(&self) -> impl Iterator<Item = &str> {
        [&self.key, &self.arguments].into_iter().chain(&self.meta).flat_map(|text| names_in(text))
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
