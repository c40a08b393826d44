//! The saved profiles, in `profiles.json`.

use std::collections::HashSet;
use std::path::Path;

use indexmap::IndexMap;
use merak_base::{Failure, Home, Result, StoredFile};
use merak_wire::ServerId;
use serde::{Deserialize, Serialize};

use super::written_digits::{quote_numbers, restore_numbers};
use super::{Keeping, Profile, Server, Vault};

#[derive(Debug, Clone)]
pub struct Profiles {
    file: StoredFile<ProfilesFile>,
    vault: Vault,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct ProfilesFile {
    #[serde(rename = "mcpServers", default)]
    entries: IndexMap<String, Entry>,
    #[serde(flatten)]
    other: serde_json::Map<String, serde_json::Value>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Entry {
    #[serde(rename = "merakId")]
    id: Option<ServerId>,
    #[serde(flatten)]
    profile: Profile,
}

impl ProfilesFile {
    /// An entry that was written or copied by hand has no id of its own, and gets one from its name.
    fn servers(&self) -> Vec<Server> {
        let mut seen = HashSet::new();
        let written: HashSet<_> = self.entries.values().filter_map(|entry| entry.id.as_ref()).collect();
        let server = |(name, entry): (&String, &Entry)| {
            let by_name = || Some(ServerId::of_name(name)).filter(|id| !written.contains(id));
            let id = entry.id.clone().filter(|id| seen.insert(id.clone())).or_else(by_name);
            let id = id.unwrap_or_else(|| ServerId::of_parts([name.as_str()]));
            Server { id, name: name.clone(), profile: entry.profile.clone() }
        };
        self.entries.iter().map(server).collect()
    }
}

impl Server {
    pub(crate) fn validate(&self) -> Result<()> {
        if self.name.trim().is_empty() || self.name.contains(char::is_control) {
            return Err(Failure::usage("A server needs a name, without control characters"));
        }
        self.profile.validate()
    }
}

/// Where the secrets of a saved profile went, if it brought any.
pub type Saved = Option<Keeping>;

impl Profiles {
    pub fn new(home: &Home) -> Self {
        let file = StoredFile::new(home.path("profiles.json"), 1).with_text_steps(quote_numbers, restore_numbers);
        Self { file, vault: Vault::new(home) }
    }

    pub fn path(&self) -> &Path {
        self.file.path()
    }

    pub fn servers(&self) -> Result<Vec<Server>> {
        Ok(self.file.read()?.servers())
    }

    /// By name.
    pub fn list(&self) -> Result<IndexMap<String, Profile>> {
        Ok(self.servers()?.into_iter().map(|server| (server.name, server.profile)).collect())
    }

    pub fn server_with_id(&self, id: &ServerId) -> Result<Option<Server>> {
        Ok(self.servers()?.into_iter().find(|server| server.id == *id))
    }

    pub fn get(&self, name: &str) -> Result<Server> {
        let mut servers = self.servers()?;
        Ok(servers.swap_remove(place_of(name, &servers)?))
    }

    /// Adds a server, or replaces the one that has its id. `secret` names variables and headers to keep out of the
    /// file besides those that look secret.
    pub fn save(&self, mut server: Server, secret: &[String]) -> Result<Saved> {
        server.validate()?;
        self.refuse_lost_secrets(&server)?;
        let secrets: Vec<_> = server.profile.extract_secrets(secret).into_iter().collect();
        self.save_all(vec![server], &secrets)
    }

    /// An edit that began before another program changed a secret would replace the new one with a reference to nothing.
    fn refuse_lost_secrets(&self, edited: &Server) -> Result<()> {
        let Some(current) = self.server_with_id(&edited.id)? else { return Ok(()) };
        let in_use = current.profile.secret_ids();
        for id in edited.profile.secret_ids().iter().filter(|id| !in_use.contains(id)) {
            if self.vault.get(id)?.is_none() {
                return Err(Failure::usage(format!("A secret of {:?} was changed elsewhere meanwhile", current.name))
                    .fix("Begin the edit again, or type the secret's value."));
            }
        }
        Ok(())
    }

    /// As [`Self::save`], for many valid servers in one write. `secrets` are the ids and values that were taken out of them.
    pub(crate) fn save_all(&self, changed: Vec<Server>, secrets: &[(String, String)]) -> Result<Saved> {
        self.change(|servers| {
            let by_id = std::mem::take(servers).into_iter().chain(changed).map(|server| (server.id.clone(), server));
            servers.extend(by_id.collect::<IndexMap<_, _>>().into_values());
            let mut names = HashSet::new();
            if let Some(second) = servers.iter().find(|server| !names.insert(&server.name)) {
                return Err(Failure::usage(format!("A server named {:?} exists already", second.name))
                    .fix("Choose another name."));
            }
            (!secrets.is_empty()).then(|| self.vault.put_all(secrets)).transpose()
        })
    }

    /// Saves a new server or, with `replace`, changes the one of this name if there is one.
    pub fn add(&self, name: &str, replace: bool, mut profile: Profile, secret: &[String]) -> Result<Saved> {
        if let Some(unknown) = secret.iter().find(|name| !profile.has_field(name)) {
            return Err(Failure::usage(format!(
                "The server has no variable, header or flag {unknown:?} to keep secret"
            )));
        }
        let replaced = self.servers()?.into_iter().find(|server| server.name == name);
        if replaced.is_some() && !replace {
            return Err(Failure::usage(format!("A server named {name:?} exists already"))
                .fix("Choose another name, or give --replace to change that server and keep its history."));
        }
        // Consent to write was given for what that server named then.
        if replaced.as_ref().is_none_or(|server| server.profile.target_digest() != profile.target_digest()) {
            profile.repeat_on_save.clear();
        }
        let marked_before = replaced.iter().flat_map(|server| server.profile.marked_secret());
        let secret: Vec<_> = secret.iter().cloned().chain(marked_before).collect();
        let id = replaced.map_or_else(ServerId::random, |server| server.id);
        self.save(Server { id, name: name.into(), profile }, &secret)
    }

    /// Of two entries with one id, either may be the copy that was made by hand. The one that stays gets the id,
    /// unless it `has_data` under one of its own.
    pub fn remove(&self, name: &str, has_data: impl Fn(&ServerId) -> bool) -> Result<()> {
        let entries = self.file.read()?.entries;
        self.change(|servers| {
            let gone = servers.remove(place_of(name, servers)?).id;
            let has_same_id =
                |other: &&mut Server| entries.get(&other.name).and_then(|entry| entry.id.as_ref()) == Some(&gone);
            if let Some(twin) = servers.iter_mut().find(has_same_id).filter(|twin| !has_data(&twin.id)) {
                twin.id = gone;
            }
            Ok(())
        })
    }

    /// Secrets are dropped last, and only those that no profile refers to any more: a duplicate shares them.
    fn change<R>(&self, edit: impl FnOnce(&mut Vec<Server>) -> Result<R>) -> Result<R> {
        let secret_ids =
            |servers: &[Server]| servers.iter().flat_map(|server| server.profile.secret_ids()).collect::<HashSet<_>>();
        let (outcome, orphans) = self.file.update(|file| {
            let mut servers = file.servers();
            let before = secret_ids(&servers);
            let outcome = edit(&mut servers)?;
            let orphans = &before - &secret_ids(&servers);
            let entry = |Server { id, name, profile }| (name, Entry { id: Some(id), profile });
            file.entries = servers.into_iter().map(entry).collect();
            Ok((outcome, orphans))
        })?;
        self.vault.remove_all(&orphans)?;
        Ok(outcome)
    }
}

fn place_of(name: &str, servers: &[Server]) -> Result<usize> {
    servers.iter().position(|server| server.name == name).ok_or_else(|| {
        let names: Vec<_> = servers.iter().map(|server| server.name.as_str()).collect();
        Failure::not_found(format!("No server named {name:?} is saved")).fix(match names.as_slice() {
            [] => "Add one with `merak profile add`.".into(),
            _ => format!("The saved ones are: {}.", names.join(", ")),
        })
    })
}
