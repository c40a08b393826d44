//! The saved profiles, in `profiles.json`.

use std::collections::HashSet;
use std::path::Path;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Keeping, Profile, Vault};
use crate::home::Home;
use crate::{Failure, Result, StoredFile};

#[derive(Debug, Clone)]
pub struct Profiles {
    file: StoredFile<ProfilesFile>,
    vault: Vault,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct ProfilesFile {
    #[serde(rename = "mcpServers", default)]
    servers: IndexMap<String, Profile>,
    #[serde(flatten)]
    other: serde_json::Map<String, serde_json::Value>,
}

/// Where the secrets of a saved profile went, if it brought any.
pub type Saved = Option<Keeping>;

impl Profiles {
    pub fn new(home: &Home) -> Self {
        Self { file: StoredFile::new(home.path("profiles.json"), 1), vault: Vault::new(home) }
    }

    pub fn path(&self) -> &Path {
        self.file.path()
    }

    pub fn list(&self) -> Result<IndexMap<String, Profile>> {
        Ok(self.file.read()?.servers)
    }

    pub fn get(&self, name: &str) -> Result<Profile> {
        let mut servers = self.list()?;
        servers.shift_remove(name).ok_or_else(|| unknown(name, &servers))
    }

    /// Adds a profile, or replaces the one named `previous`. `secret` names variables and headers to keep out of the
    /// file besides those that look secret.
    pub fn save(&self, name: &str, previous: Option<&str>, mut profile: Profile, secret: &[String]) -> Result<Saved> {
        if name.trim().is_empty() || name.contains(char::is_control) {
            return Err(Failure::usage("A server needs a name, without control characters"));
        }
        profile.validate()?;
        self.change(|servers| {
            if previous != Some(name) && servers.contains_key(name) {
                return Err(Failure::usage(format!("A server named {name:?} exists already"))
                    .fix("Choose another name, or remove that one first."));
            }
            let mut saved = None;
            for (id, value) in profile.extract_secrets(secret) {
                saved = Some(self.vault.put(&id, &value)?);
            }
            let place = previous.and_then(|previous| servers.shift_remove_full(previous)).map(|(place, ..)| place);
            servers.shift_insert(place.unwrap_or(servers.len()), name.into(), profile);
            Ok(saved)
        })
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        let gone = self.change(|servers| servers.shift_remove(name).ok_or_else(|| unknown(name, servers)))?;
        crate::auth::forget_unshared(&self.vault, &gone, self.list()?.values())
    }

    /// Secrets are dropped last, and only those that no profile refers to any more: a duplicate shares them.
    fn change<R>(&self, edit: impl FnOnce(&mut IndexMap<String, Profile>) -> Result<R>) -> Result<R> {
        let ids = |file: &ProfilesFile| file.servers.values().flat_map(Profile::secret_ids).collect::<HashSet<_>>();
        let (outcome, orphans) = self.file.update(|file| {
            let before = ids(file);
            let outcome = edit(&mut file.servers)?;
            Ok((outcome, &before - &ids(file)))
        })?;
        orphans.iter().try_for_each(|id| self.vault.remove(id))?;
        Ok(outcome)
    }
}

fn unknown(name: &str, servers: &IndexMap<String, Profile>) -> Failure {
    let names: Vec<_> = servers.keys().map(String::as_str).collect();
    Failure::not_found(format!("No server named {name:?} is saved")).fix(match names.as_slice() {
        [] => "Add one with `merak profile add`.".into(),
        _ => format!("The saved ones are: {}.", names.join(", ")),
    })
}
