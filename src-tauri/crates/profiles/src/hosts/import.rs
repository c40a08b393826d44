//! Saving a host's entries as profiles.

use std::collections::{BTreeMap, HashMap, HashSet};

use merak_base::{Failure, Home, Result};
use merak_wire::ServerId;
use merak_wire::text::free_name;

use super::Entry;
use super::answers::{Answers, answer, is_unanswered};
use super::tree::at_line;
use crate::profile::{Profile, Profiles, Saved, Server, Vault, new_id, reference_to};

const HIDDEN: &str = "•••";

#[derive(Debug)]
pub struct Imported {
    /// The entry's own name, or that with a number if another server has it.
    pub name: String,
    /// Otherwise this very profile was saved before.
    pub is_new: bool,
}

impl Entry {
    /// The profile with the answers in it, secret or not.
    pub fn answered(&self, answers: &Answers) -> Result<Profile> {
        let profile = self.with_answers(answers, Ok);
        profile.and_then(|profile| profile.validate().map(|()| profile)).map_err(|failure| self.locate(failure))
    }

    /// What the entry would run or reach, without its secrets, or why it cannot be imported whatever the answers.
    pub fn describe(&self, answers: &Answers) -> Result<String> {
        let profile = self.profile.clone()?;
        if !profile.url.as_deref().is_some_and(is_unanswered) {
            profile.validate().map_err(|failure| self.locate(failure))?;
        }
        let hide = |_| Ok(HIDDEN.into());
        let unanswered = |_| answer(profile, &self.fixed_secrets, answers, hide);
        let shown = self.with_answers(answers, hide).or_else(unanswered)?;
        Ok(shown.without_secrets(None, |_, _| HIDDEN.into())?.describe())
    }

    fn with_answers(&self, answers: &Answers, hide: impl FnMut(String) -> Result<String>) -> Result<Profile> {
        answer(self.profile.clone()?, &[&self.inputs[..], &self.fixed_secrets].concat(), answers, hide)
    }

    fn locate(&self, failure: Failure) -> Failure {
        Failure { message: at_line(self.line, &failure).message, ..failure }
    }
}

/// Takes any number of entries, and then saves them in one write.
pub struct Importer {
    profiles: Profiles,
    vault: Vault,
    /// The saved servers and those that will be, by name.
    servers: HashMap<String, Server>,
    /// The names that end in a number, by what comes before it: `files-2` under `files`.
    numbered: HashMap<String, Vec<String>>,
    /// The names that earlier entries of this import have, which no later one may replace.
    claimed: HashSet<String>,
    known_secrets: BTreeMap<String, String>,
    new_servers: Vec<Server>,
    new_secrets: Vec<(String, String)>,
}

impl Importer {
    pub fn new(home: &Home) -> Result<Self> {
        let (profiles, vault) = (Profiles::new(home), Vault::new(home));
        let saved = profiles.servers()?;
        let mut importer = Self {
            // A damaged file is reported when a secret is needed from it or written to it.
            known_secrets: vault.all_in_file().unwrap_or_default(),
            profiles,
            vault,
            servers: HashMap::new(),
            numbered: HashMap::new(),
            claimed: HashSet::new(),
            new_servers: Vec::new(),
            new_secrets: Vec::new(),
        };
        saved.into_iter().for_each(|server| importer.remember(server));
        Ok(importer)
    }

    /// For an import of several files: `names` came from those before.
    #[must_use]
    pub fn after(mut self, names: impl IntoIterator<Item = String>) -> Self {
        self.claimed.extend(names);
        self
    }

    fn remember(&mut self, server: Server) {
        if let Some((stem, _)) = server.name.rsplit_once('-').filter(|(_, number)| number.parse::<u32>().is_ok()) {
            self.numbered.entry(stem.into()).or_default().push(server.name.clone());
        }
        self.servers.insert(server.name.clone(), server);
    }

    pub fn id_of(&self, name: &str) -> Option<ServerId> {
        self.servers.get(name).map(|server| server.id.clone())
    }

    /// The name under which this very server is saved already.
    pub fn saved_as(&self, entry: &Entry, answers: &Answers) -> Result<Option<String>> {
        let profile = entry.answered(answers)?;
        let secret = |id: &str| match self.known_secrets.get(id) {
            Some(value) => Result::Ok(value.clone()),
            None => Ok(self.vault.get(id)?.unwrap_or_default()),
        };
        let is_same = |saved: &&Server| {
            let mut saved = saved.profile.clone();
            // What the user has chosen in Merak since does not make it another server.
            saved.watch_folder.clone_from(&profile.watch_folder);
            saved.repeat_on_save.clone_from(&profile.repeat_on_save);
            saved.muted_rules.clone_from(&profile.muted_rules);
            saved.log_level.clone_from(&profile.log_level);
            saved.client.clone_from(&profile.client);
            saved.fill_secrets(|_, id| secret(id)).is_ok() && saved == profile
        };
        let names = std::iter::once(&entry.name).chain(self.numbered.get(&entry.name).into_iter().flatten());
        Ok(names.filter_map(|name| self.servers.get(name)).find(is_same).map(|saved| saved.name.clone()))
    }

    /// With `replace`, another server of the same name gives way.
    pub fn add(&mut self, entry: &Entry, answers: &Answers, replace: bool) -> Result<Imported> {
        let replace = replace && !self.claimed.contains(&entry.name);
        if let Some(name) = self.saved_as(entry, answers)?.filter(|name| !replace || *name == entry.name) {
            self.claimed.insert(name.clone());
            return Ok(Imported { name, is_new: false });
        }
        let name = free_name(&entry.name, "-", |name| replace || !self.servers.contains_key(name));
        let id = self.id_of(&name).unwrap_or_else(ServerId::random);
        let mut secrets = Vec::new();
        let hide = |value: String| {
            let id = new_id();
            secrets.push((id.clone(), value));
            Ok(reference_to(&id))
        };
        let server = entry.with_answers(answers, hide).map(|profile| Server { id, name: name.clone(), profile });
        let mut server =
            server.and_then(|server| server.validate().map(|()| server)).map_err(|failure| entry.locate(failure))?;
        let marked_before = self.servers.get(&name).map(|replaced| replaced.profile.marked_secret());
        secrets.extend(server.profile.extract_secrets(&marked_before.unwrap_or_default()));
        self.known_secrets.extend(secrets.iter().cloned());
        self.new_secrets.append(&mut secrets);
        self.new_servers.push(server.clone());
        self.remember(server);
        self.claimed.insert(name.clone());
        Ok(Imported { name, is_new: true })
    }

    /// Saves all that was added, or none of it.
    pub fn finish(self) -> Result<Saved> {
        if self.new_servers.is_empty() { Ok(None) } else { self.profiles.save_all(self.new_servers, &self.new_secrets) }
    }
}
