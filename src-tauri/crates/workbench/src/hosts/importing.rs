//! Showing what a host's config holds, and saving the entries that the user picks. Its secrets never reach the page.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use merak_base::{Failure, Home, Result};
use merak_profiles::hosts::{Answers, Config, Entry, Host, Importer, Input, usual_configs};
use merak_wire::ServerId;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::changes::Topic;
use crate::shared::Shared;

#[derive(Debug, Deserialize, TS)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum ConfigSource {
    Usual,
    Files { paths: Vec<String> },
    Text { text: String },
}

#[derive(Debug, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ConfigView {
    path: Option<String>,
    host: Option<Host>,
    is_guess: bool,
    notes: Vec<String>,
    entries: Vec<HostEntry>,
    failure: Option<Failure>,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct HostEntry {
    id: String,
    name: String,
    /// Its command line or URL.
    target: Option<String>,
    saved_as: Option<String>,
    is_name_taken: bool,
    inputs: Vec<Input>,
    notes: Vec<String>,
    failure: Option<Failure>,
}

#[derive(Debug, Deserialize, TS)]
#[serde(rename = "PickedEntry")]
pub struct Picked {
    id: String,
    answers: Answers,
}

#[derive(Debug, Serialize, TS)]
pub struct ImportOutcome {
    id: String,
    server: Option<ServerId>,
    name: Option<String>,
    failure: Option<Failure>,
}

impl ConfigSource {
    fn read(&self, host: Option<Host>) -> Vec<(Option<PathBuf>, Result<Config>)> {
        let chosen =
            |path: &String| (Some(path.into()), Config::read(path.as_ref(), host).and_then(Config::with_servers));
        match self {
            Self::Usual => usual_configs().into_iter().map(|(path, config)| (Some(path), config)).collect(),
            Self::Files { paths } => paths.iter().map(chosen).collect(),
            Self::Text { text } => vec![(None, Config::parse(text, host, None).and_then(Config::with_servers))],
        }
    }
}

/// An id follows from all that the entry would save, so that nothing is imported that the user has not seen.
fn with_ids(path: Option<&Path>, entries: Vec<Entry>) -> impl Iterator<Item = (String, Entry)> {
    // Its key keeps the id from telling anything of a secret.
    static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    let mut twins = HashMap::<u64, usize>::new();
    entries.into_iter().map(move |entry| {
        let content = format!("{:?} {:?}", entry.profile, entry.inputs);
        let digest = HASHER.hash_one((path, &entry.name, content));
        let number = twins.entry(digest).and_modify(|number| *number += 1).or_default();
        (format!("{digest:x}:{number}"), entry)
    })
}

pub fn configs(home: &Home, source: &ConfigSource, host: Option<Host>) -> Vec<ConfigView> {
    let importer = Importer::new(home).ok();
    let view = |(place, config): (Option<PathBuf>, Result<Config>)| {
        let path = place.as_ref().map(|path| path.display().to_string());
        let Config { host, is_guess, notes, entries } = match config {
            Ok(config) => config,
            Err(failure) => return ConfigView { path, failure: Some(failure), ..ConfigView::default() },
        };
        let entry = |(id, entry)| host_entry(importer.as_ref(), id, entry);
        let entries = with_ids(place.as_deref(), entries).map(entry).collect();
        ConfigView { path, host: Some(host), is_guess, notes, entries, failure: None }
    };
    source.read(host).into_iter().map(view).collect()
}

fn host_entry(importer: Option<&Importer>, id: String, entry: Entry) -> HostEntry {
    let target = entry.describe(&Answers::new());
    let saved_as = importer.and_then(|importer| importer.saved_as(&entry, &Answers::new()).ok()?);
    let Entry { name, inputs, notes, .. } = entry;
    let is_name_taken = importer.is_some_and(|importer| importer.id_of(&name).is_some());
    let inputs = inputs.into_iter().map(Input::without_secrets).collect();
    HostEntry { id, name, target: target.clone().ok(), saved_as, is_name_taken, inputs, notes, failure: target.err() }
}

pub fn import(shared: &Shared, source: &ConfigSource, host: Option<Host>, picked: Vec<Picked>) -> Vec<ImportOutcome> {
    let mut entries = HashMap::new();
    for (path, config) in source.read(host) {
        entries.extend(with_ids(path.as_deref(), config.map(|config| config.entries).unwrap_or_default()));
    }
    let mut importer = Importer::new(&shared.home);
    let add = |Picked { id, answers }| {
        let added = importer.as_mut().map_err(|failure| failure.clone()).and_then(|importer| {
            let entry = entries.get(&id).ok_or_else(|| Failure::not_found("its file has changed since it was read"))?;
            let name = importer.add(entry, &answers, false)?.name;
            Ok((importer.id_of(&name), name))
        });
        (id, added)
    };
    let added: Vec<_> = picked.into_iter().map(add).collect();
    let saved = importer.and_then(Importer::finish);
    let outcome = |(id, added): (String, Result<_>)| match added.and_then(|added| saved.clone().map(|_| added)) {
        Ok((server, name)) => ImportOutcome { id, server, name: Some(name), failure: None },
        Err(failure) => ImportOutcome { id, server: None, name: None, failure: Some(failure) },
    };
    let outcomes = added.into_iter().map(outcome).collect();
    saved
        .ok()
        .flatten()
        .and_then(|keeping| keeping.warning())
        .into_iter()
        .for_each(|warning| shared.notices.warn(warning));
    shared.changes.mark(Topic::Servers);
    outcomes
}
