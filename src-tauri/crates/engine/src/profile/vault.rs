//! Where secrets are kept: the OS keychain, or an owner-only file on a system without one.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::home::Home;
use crate::{Failure, FailureCode, Result, StoredFile};

const SERVICE: &str = "merak";

#[derive(Debug, Clone)]
pub struct Vault {
    file: StoredFile<SecretsFile>,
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
        Self { file: StoredFile::new(home.path("secrets.json"), 1) }
    }

    /// Another file of the same data folder.
    pub(crate) fn beside(&self, name: &str) -> PathBuf {
        self.file.path().with_file_name(name)
    }

    pub fn put(&self, id: &str, value: &str) -> Result<Keeping> {
        if keychain(id).and_then(|entry| entry.set_password(value)).is_ok() {
            return Ok(Keeping::Keychain);
        }
        self.file.update(|file| Ok(file.secrets.insert(id.into(), value.into())))?;
        Ok(Keeping::File(self.file.path().into()))
    }

    pub fn get(&self, id: &str) -> Result<Option<String>> {
        if let Some(value) = self.file.read()?.secrets.remove(id) {
            return Ok(Some(value));
        }
        match keychain(id).and_then(|entry| entry.get_password()) {
            Ok(value) => Ok(Some(value)),
            Err(keyring::Error::NoEntry | keyring::Error::NoDefaultStore) => Ok(None),
            Err(error) => Err(Failure::new(FailureCode::Storage, format!("The keychain cannot be read: {error}"))),
        }
    }

    pub fn remove(&self, id: &str) -> Result<()> {
        if self.file.read()?.secrets.contains_key(id) {
            return self.file.update(|file| Ok(file.secrets.remove(id))).map(drop);
        }
        let _ = keychain(id).and_then(|entry| entry.delete_credential());
        Ok(())
    }
}

fn keychain(id: &str) -> keyring::Result<keyring::Entry> {
    if std::env::var_os("MERAK_SECRETS").is_some_and(|store| store == "file") {
        return Err(keyring::Error::NoDefaultStore);
    }
    keyring::Entry::new(SERVICE, id)
}
