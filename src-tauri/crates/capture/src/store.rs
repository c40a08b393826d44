//! The folder of captures: naming, finding, pinning and pruning them.

use std::fs;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};

use crate::lock::{self, beside};
use crate::{Error, InFile, Meta, Reader, Result, portable};

/// Sorts before any date, so that a copy of an export never counts as the last capture.
const IMPORTED: &str = "0-import-";
const EXTENSION: &str = "merak";
/// SQLite's files and the lock, which a killed writer leaves behind. The database itself goes last.
const SUFFIXES: [&str; 4] = ["-wal", "-shm", "-lock", ""];

#[derive(Debug, Clone)]
pub struct Store {
    folder: PathBuf,
}

#[derive(Debug, Clone)]
pub struct CaptureInfo {
    pub bytes: u64,
    pub is_live: bool,
    /// The capture's description and its number of records, or why it cannot be read.
    pub content: std::result::Result<(Meta, u64), String>,
}

impl Store {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// An unused path. Ids begin with the time in UTC, so they sort by age.
    pub fn new_path(&self) -> Result<PathBuf> {
        fs::create_dir_all(&self.folder).in_file(&self.folder)?;
        let time = chrono::Utc::now().format("%Y%m%d-%H%M%S-%6f");
        Ok(self.folder.join(format!("{time}-{:04x}.{EXTENSION}", fastrand::u16(..))))
    }

    /// What names a capture: its file's stem inside the store, and its path elsewhere.
    pub fn id_of(&self, path: &Path) -> String {
        match path.file_stem() {
            Some(stem) if self.holds(path) => stem.to_string_lossy().into(),
            _ => path.display().to_string(),
        }
    }

    pub fn holds(&self, path: &Path) -> bool {
        path.parent() == Some(&self.folder) && path.extension().is_some_and(|extension| extension == EXTENSION)
    }

    /// Finds a capture by its id, its path, the path of an export, or `last`.
    pub fn find(&self, name: &str) -> Result<PathBuf> {
        if name == "last" {
            return self.paths().pop().ok_or_else(|| Error::Missing(format!("in {} yet", self.folder.display())));
        }
        let candidates = [self.folder.join(format!("{name}.{EXTENSION}")), name.into()];
        let found = candidates.into_iter().find(|path| path.is_file()).ok_or_else(|| Error::Missing(name.into()))?;
        if portable::is_export(&found) { self.import(&found) } else { std::path::absolute(&found).in_file(&found) }
    }

    /// An export is copied in once.
    fn import(&self, export: &Path) -> Result<PathBuf> {
        let mut digest = std::hash::DefaultHasher::new();
        fs::read(export).in_file(export)?.hash(&mut digest);
        let path = self.folder.join(format!("{IMPORTED}{:016x}.{EXTENSION}", digest.finish()));
        if !path.exists() {
            fs::create_dir_all(&self.folder).in_file(&self.folder)?;
            let unfinished = tempfile::NamedTempFile::new_in(&self.folder).in_file(&self.folder)?.into_temp_path();
            portable::import(export, &unfinished)?;
            unfinished.persist(&path).in_file(&path)?;
        }
        Ok(path)
    }

    /// Oldest first.
    pub fn paths(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut paths: Vec<_> = entries.map(|entry| entry.path()).filter(|path| self.holds(path)).collect();
        paths.sort();
        paths
    }

    pub fn is_import(path: &Path) -> bool {
        path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(IMPORTED))
    }

    pub fn is_live(path: &Path) -> bool {
        lock::is_live(path)
    }

    pub fn inspect(path: &Path) -> CaptureInfo {
        let content = Reader::open(path).and_then(|reader| Ok((reader.meta().clone(), reader.count()?)));
        CaptureInfo { bytes: size(path), is_live: lock::is_live(path), content: content.map_err(|e| e.to_string()) }
    }

    pub fn pin(path: &Path, pinned: bool) -> Result<()> {
        Reader::open(path)?;
        let db = rusqlite::Connection::open(path).in_file(path)?;
        db.execute("UPDATE meta SET pinned = ?", [pinned]).map(drop).in_file(path)
    }

    pub fn remove(&self, path: &Path) -> Result<()> {
        if !self.holds(path) {
            return Err(Error::Missing(format!("{} in Merak's own folder", path.display())));
        }
        if lock::is_live(path) {
            return Err(Error::Busy(path.into()));
        }
        remove_files(path)
    }

    /// Removes the oldest captures until all fit the budget. Live, pinned and unreadable ones stay, as does the newest.
    pub fn prune(&self, budget_bytes: u64) {
        let mut paths: Vec<_> = self.paths().into_iter().map(|path| (size(&path), path)).collect();
        let mut total: u64 = paths.iter().map(|(bytes, _)| bytes).sum();
        paths.pop();
        for (bytes, path) in paths {
            if total <= budget_bytes {
                break;
            }
            if Reader::open(&path).is_ok_and(|reader| !reader.meta().pinned) && self.remove(&path).is_ok() {
                total -= bytes;
            }
        }
    }
}

pub(crate) fn remove_files(capture: &Path) -> Result<()> {
    let mut files = SUFFIXES.iter().map(|suffix| beside(capture, suffix)).filter(|file| file.exists());
    files.try_for_each(fs::remove_file).in_file(capture)
}

fn size(path: &Path) -> u64 {
    ["", "-wal"].iter().filter_map(|suffix| fs::metadata(beside(path, suffix)).ok()).map(|file| file.len()).sum()
}
