//! Showing what a host's config holds, and saving the entries that the user picks. Its secrets never reach the page.

use std::path::{Path, PathBuf};

use merak_engine::hosts::{Answers, Config, Entry, Host, Input, usual_configs};
use merak_engine::{Failure, Result};
use merak_wire::Severity;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Topic, Workbench};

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

fn id_of(path: Option<&Path>, index: usize, entry: &Entry) -> String {
    format!("{}:{index}:{}", path.unwrap_or(Path::new("")).display(), entry.name)
}

impl Workbench {
    pub(crate) fn host_configs(&self, source: ConfigSource, host: Option<Host>) -> Result<Vec<ConfigView>> {
        let view = |(place, config): (Option<PathBuf>, Result<Config>)| {
            let path = place.as_ref().map(|path| path.display().to_string());
            let Config { host, is_guess, notes, entries } = match config {
                Ok(config) => config,
                Err(failure) => return ConfigView { path, failure: Some(failure), ..ConfigView::default() },
            };
            let entry = |(index, entry): (usize, Entry)| self.host_entry(id_of(place.as_deref(), index, &entry), entry);
            let entries = entries.into_iter().enumerate().map(entry).collect();
            ConfigView { path, host: Some(host), is_guess, notes, entries, failure: None }
        };
        Ok(source.read(host).into_iter().map(view).collect())
    }

    fn host_entry(&self, id: String, entry: Entry) -> HostEntry {
        let (target, saved_as) = (entry.describe(), entry.saved_as(&self.home, &Answers::new()).ok().flatten());
        let Entry { name, inputs, notes, .. } = entry;
        HostEntry { id, name, target: target.clone().ok(), saved_as, inputs, notes, failure: target.err() }
    }

    pub(crate) fn host_import(
        &self,
        source: ConfigSource,
        host: Option<Host>,
        picked: Vec<Picked>,
    ) -> Result<Vec<ImportOutcome>> {
        let mut entries = std::collections::HashMap::new();
        for (path, config) in source.read(host) {
            let listed = config.into_iter().flat_map(|config| config.entries).enumerate();
            entries.extend(listed.map(|(index, entry)| (id_of(path.as_deref(), index, &entry), entry)));
        }
        let mut warning = None;
        let import = |Picked { id, answers }| {
            let entry = entries.get(&id).ok_or_else(|| Failure::not_found("its file has changed since it was read"));
            match entry.and_then(|entry| entry.import(&self.home, &answers, false)) {
                Ok(imported) => {
                    warning = imported.keeping.and_then(|keeping| keeping.warning()).or(warning.take());
                    ImportOutcome { id, name: Some(imported.name), failure: None }
                }
                Err(failure) => ImportOutcome { id, name: None, failure: Some(failure) },
            }
        };
        let outcomes = picked.into_iter().map(import).collect();
        warning.into_iter().for_each(|warning| self.notify(Severity::Warning, warning));
        self.changes.mark(Topic::Servers);
        Ok(outcomes)
    }
}
