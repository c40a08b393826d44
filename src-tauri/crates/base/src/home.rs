//! Merak's data folder and what lives in it.

use std::path::{Path, PathBuf};

use merak_capture::{Budget, Store};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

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
    /// `$MERAK_HOME`, or else the platform's data folder. It is made if need be, and closed to other users.
    pub fn locate() -> Result<Self> {
        let chosen = std::env::var_os("MERAK_HOME").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let folder = chosen.or_else(|| Some(dirs::data_dir()?.join("merak"))).ok_or_else(|| {
            Failure::new(FailureCode::Storage, "This system names no data folder").fix("Set MERAK_HOME to a folder.")
        })?;
        let folder = std::path::absolute(&folder).map_err(|error| Failure::storage(&folder, error))?;
        // Many commands work without the folder, and those that cannot write to it say so themselves.
        let _ = std::fs::create_dir_all(&folder).and_then(|()| close_to_others(&folder));
        Ok(Self(folder))
    }

    pub fn at(folder: PathBuf) -> Self {
        Self(folder)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    pub fn settings(&self) -> StoredFile<Settings> {
        StoredFile::new(self.path("settings.json"), 1)
    }

    pub fn captures(&self) -> Store {
        Store::new(self.path("captures"))
    }

    /// Brings the captures within the user's budget. While that cannot be read, nothing is removed.
    pub fn prune_captures(&self) -> Result<()> {
        self.captures().prune(self.capture_budget_bytes()?);
        Ok(())
    }

    /// What a live capture keeps within.
    pub fn capture_budget(&self) -> Budget {
        let home = self.clone();
        Budget::new(self.captures(), move || home.capture_budget_bytes().ok())
    }

    fn capture_budget_bytes(&self) -> Result<u64> {
        Ok(u64::from(self.settings().read()?.capture_budget_mib) << 20)
    }
}

/// A sticky folder such as /tmp is everybody's, and stays so. The files in it are owner-only themselves.
#[cfg(unix)]
fn close_to_others(folder: &Path) -> std::io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    const STICKY: u32 = 0o1000;
    let mode = std::fs::metadata(folder)?.permissions().mode();
    let is_fine = mode & 0o077 == 0 || mode & STICKY != 0;
    if is_fine { Ok(()) } else { std::fs::set_permissions(folder, PermissionsExt::from_mode(mode & !0o077)) }
}

/// On Windows the folder inherits the access rules of the user's own.
#[cfg(not(unix))]
fn close_to_others(_: &Path) -> std::io::Result<()> {
    Ok(())
}
