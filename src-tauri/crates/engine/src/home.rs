//! Merak's data folder and what lives in it.

use std::path::PathBuf;

use merak_capture::Store;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::profile::Profiles;
use crate::{Failure, FailureCode, Result, StoredFile};

#[derive(Debug, Clone)]
pub struct Home(PathBuf);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
pub struct Settings {
    pub capture_budget_mib: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self { capture_budget_mib: 2048 }
    }
}

impl Home {
    /// `$MERAK_HOME`, or else the platform's data folder.
    pub fn locate() -> Result<Self> {
        let chosen = std::env::var_os("MERAK_HOME").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let folder = chosen.or_else(|| Some(dirs::data_dir()?.join("merak"))).ok_or_else(|| {
            Failure::new(FailureCode::Storage, "This system names no data folder").fix("Set MERAK_HOME to a folder.")
        })?;
        std::path::absolute(&folder).map(Self).map_err(|error| Failure::storage(&folder, error))
    }

    pub fn at(folder: PathBuf) -> Self {
        Self(folder)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    pub fn profiles(&self) -> Profiles {
        Profiles::new(self)
    }

    pub fn settings(&self) -> StoredFile<Settings> {
        StoredFile::new(self.path("settings.json"), 1)
    }

    pub fn captures(&self) -> Store {
        Store::new(self.path("captures"))
    }

    /// Brings the captures within the user's budget. While that cannot be read, nothing is removed.
    pub fn prune_captures(&self) -> Result<()> {
        self.captures().prune(u64::from(self.settings().read()?.capture_budget_mib) << 20);
        Ok(())
    }
}
