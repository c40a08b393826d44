//! Where secrets are kept: the OS keychain, or an owner-only file on a system without one.

use std::collections::BTreeMap;
use std::path::PathBuf;

use merak_base::{Failure, FailureCode, Home, Result, StoredFile};
use serde::{Deserialize, Serialize};

const SERVICE: &str = "merak";
/// Windows keeps 2,560 bytes of UTF-16 in an entry, so a longer secret takes several.
const CHARACTERS_PER_ENTRY: usize = if cfg!(windows) { 600 } else { usize::MAX };

#[derive(Debug, Clone)]
pub struct Vault {
    file: StoredFile<SecretsFile>,
    keychain: fn(&str) -> keyring::Result<keyring::Entry>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct SecretsFile {
    secrets: BTreeMap<String, String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Keeping {
    Keychain,
    File(PathBuf),
}

impl Keeping {
    /// What the user has to be told.
    pub fn warning(&self) -> Option<String> {
        let Self::File(path) = self else { return None };
        Some(format!("No OS keychain is in use, so secrets are kept in {}, which only you can read.", path.display()))
    }
}

impl Vault {
    pub fn new(home: &Home) -> Self {
        Self { file: StoredFile::new(home.path("secrets.json"), 1), keychain }
    }

    #[cfg(test)]
    pub(super) fn without_keychain(home: &Home) -> Self {
        Self { keychain: |_| Err(keyring::Error::NoDefaultStore), ..Self::new(home) }
    }

    /// Another file of the same data folder.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.file.path().with_file_name(name)
    }

    /// The file is for systems that have no keychain. One that is locked or refuses is an error.
    pub fn put(&self, id: &str, value: &str) -> Result<Keeping> {
        self.put_all(&[(id.into(), value.into())])
    }

    /// Likewise for many ids with their values, in one write of the file.
    pub(crate) fn put_all(&self, secrets: &[(String, String)]) -> Result<Keeping> {
        match secrets.iter().try_for_each(|(id, value)| self.put_in_keychain(id, value)) {
            Ok(()) => Ok(Keeping::Keychain),
            Err(keyring::Error::NoDefaultStore) => {
                self.file.update(|file| {
                    file.secrets.extend(secrets.iter().cloned());
                    Ok(())
                })?;
                Ok(Keeping::File(self.file.path().into()))
            }
            Err(error) => Err(refusal("The secret was not stored", &error).fix(
                "Unlock the keychain. Or set MERAK_SECRETS=file to keep secrets in a file that only you can read.",
            )),
        }
    }

    fn put_in_keychain(&self, id: &str, value: &str) -> keyring::Result<()> {
        let end = value.char_indices().nth(CHARACTERS_PER_ENTRY).map_or(value.len(), |(end, _)| end);
        (self.keychain)(id)?.set_password(&value[..end])?;
        if end < value.len() { self.put_in_keychain(&id_of_rest(id), &value[end..]) } else { Ok(()) }
    }

    /// The secrets that the file holds, by id, for whoever needs many.
    pub(crate) fn all_in_file(&self) -> Result<BTreeMap<String, String>> {
        Ok(self.file.read()?.secrets)
    }

    pub fn get(&self, id: &str) -> Result<Option<String>> {
        if let Some(value) = self.file.read()?.secrets.remove(id) {
            return Ok(Some(value));
        }
        match (self.keychain)(id).and_then(|entry| entry.get_password()) {
            Ok(start) if start.chars().count() == CHARACTERS_PER_ENTRY => {
                Ok(Some(start + &self.get(&id_of_rest(id))?.unwrap_or_default()))
            }
            Ok(value) => Ok(Some(value)),
            Err(keyring::Error::NoEntry | keyring::Error::NoDefaultStore) => Ok(None),
            Err(error) => Err(refusal("A secret cannot be read", &error).fix("Unlock the keychain, and try again.")),
        }
    }

    /// Removes many secrets, in one write of the file.
    pub(crate) fn remove_all<'a>(&self, ids: impl IntoIterator<Item = &'a String>) -> Result<()> {
        let mut ids = ids.into_iter().peekable();
        let held = if ids.peek().is_some() { self.all_in_file()? } else { BTreeMap::new() };
        let (in_file, elsewhere): (Vec<_>, Vec<_>) = ids.partition(|id| held.contains_key(*id));
        if !in_file.is_empty() {
            self.file.update(|file| Ok(in_file.iter().filter_map(|id| file.secrets.remove(*id)).count()))?;
        }
        elsewhere.into_iter().try_for_each(|id| self.remove(id))
    }

    pub fn remove(&self, id: &str) -> Result<()> {
        if self.file.read()?.secrets.contains_key(id) {
            return self.file.update(|file| Ok(file.secrets.remove(id))).map(drop);
        }
        match (self.keychain)(id).and_then(|entry| entry.delete_credential()) {
            Ok(()) if cfg!(windows) => self.remove(&id_of_rest(id)),
            Ok(()) | Err(keyring::Error::NoEntry | keyring::Error::NoDefaultStore) => Ok(()),
            Err(error) => Err(refusal("A secret that is no longer used was not deleted", &error)
                .fix(format!("Delete the entry {id} of the service {SERVICE} in the keychain."))),
        }
    }
}

pub(crate) fn new_id() -> String {
    format!("{:016x}", fastrand::u64(..))
}

fn id_of_rest(id: &str) -> String {
    format!("{id}+")
}

fn refusal(outcome: &str, error: &keyring::Error) -> Failure {
    Failure::new(FailureCode::Storage, format!("{outcome}, because the keychain refused: {error}"))
}

fn keychain(id: &str) -> keyring::Result<keyring::Entry> {
    if std::env::var_os("MERAK_SECRETS").is_some_and(|store| store == "file") {
        return Err(keyring::Error::NoDefaultStore);
    }
    keyring::Entry::new(SERVICE, id)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_locked_keychain_is_an_error_and_no_reason_to_write_a_file() {
        let folder = tempfile::tempdir().unwrap();
        let keychain = |_: &str| Err(keyring::Error::NoStorageAccess("it is locked".into()));
        let vault = Vault { keychain, ..Vault::new(&Home::at(folder.path().into())) };
        assert!(vault.put("a1", "hunt3r7").unwrap_err().message.contains("it is locked"));
        assert!(vault.remove("a1").unwrap_err().message.contains("not deleted"));
        assert!(vault.get("a1").is_err());
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
    }
}
