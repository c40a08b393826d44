//! The folder of captures: naming, finding, pinning and removing them.

use std::collections::HashMap;
use std::fs;
use std::hash::Hasher;
use std::io::{self, BufRead};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use chrono::{DateTime, Utc};

use crate::{Error, Gap, InFile, Meta, Reader, Result, connections, files, lock, portable};

/// Sorts before any date, so that a copy of an export never counts as the last capture.
const IMPORTED: &str = "0-import-";
const EXTENSION: &str = "merak";
/// A database of one page has no table, unless its log holds them.
const PAGE_BYTES: u64 = 4096;
/// Past this age, nobody is still writing a temporary file.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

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
    pub gaps: Vec<Gap>,
}

/// A capture as the budget sees it.
pub(crate) struct Stored {
    pub path: PathBuf,
    /// With its side files.
    pub bytes: u64,
    /// It has a lock file, and so may be live.
    pub is_locked: bool,
    /// When it came into the folder, spelled as an id begins.
    pub arrival: String,
    last_write: Option<SystemTime>,
}

impl Store {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    /// A new folder among the system's temporary files, for when the data folder cannot be written.
    pub fn temporary() -> Self {
        Self::new(std::env::temp_dir().join(format!("merak-{:016x}", fastrand::u64(..))))
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn create_folder(&self) -> io::Result<()> {
        files::create_folder(&self.folder)
    }

    /// An unused path. Ids begin with the time in UTC, so they sort by age.
    pub fn new_path(&self) -> Result<PathBuf> {
        self.create_folder().in_file(&self.folder)?;
        let time = start_of_id(SystemTime::now());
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
            let last = self.all_paths().into_iter().rfind(|path| !is_empty(path));
            return last.ok_or_else(|| Error::Missing(format!("in {} yet", self.folder.display())));
        }
        let candidates = [self.folder.join(format!("{name}.{EXTENSION}")), name.into()];
        let found = candidates.into_iter().find(|path| path.is_file()).ok_or_else(|| Error::Missing(name.into()))?;
        if portable::is_export(&found) { self.import(&found) } else { std::path::absolute(&found).in_file(&found) }
    }

    /// An export is copied in once.
    fn import(&self, export: &Path) -> Result<PathBuf> {
        let path = self.folder.join(format!("{IMPORTED}{:016x}.{EXTENSION}", digest(export).in_file(export)?));
        if !path.exists() {
            self.create_folder().in_file(&self.folder)?;
            portable::import(export, &path)?;
        }
        Ok(path)
    }

    /// Oldest first.
    pub fn paths(&self) -> Vec<PathBuf> {
        self.all_paths().into_iter().filter(|path| !is_abandoned(path)).collect()
    }

    fn entries(&self) -> impl Iterator<Item = fs::DirEntry> {
        fs::read_dir(&self.folder).into_iter().flatten().flatten()
    }

    fn all_paths(&self) -> Vec<PathBuf> {
        let mut paths: Vec<_> = self.entries().map(|entry| entry.path()).filter(|path| self.holds(path)).collect();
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
        let (is_live, mut gaps) = (lock::is_live(path), Vec::new());
        let content = Reader::open(path).and_then(|reader| {
            gaps = reader.gaps()?;
            let removed: u64 =
                gaps.iter().filter_map(|gap| gap.removed.as_ref()).map(|seqs| seqs.end - seqs.start).sum();
            Ok((reader.meta().clone(), reader.count()?.saturating_sub(removed)))
        });
        CaptureInfo { bytes: files::size(path), is_live, content: content.map_err(|error| error.to_string()), gaps }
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
        files::remove(path)
    }

    /// The captures by when they were last written, oldest first. So a tap that ran all day is not the first to go.
    pub(crate) fn survey(&self) -> Vec<Stored> {
        let mut captures = HashMap::new();
        for (entry, file) in self.entries().filter_map(|entry| entry.metadata().ok().map(|file| (entry, file))) {
            let Some((path, suffix)) = self.capture_of(&entry) else { continue };
            let capture = captures.entry(path.clone()).or_insert_with(|| Stored {
                arrival: self.id_of(&path),
                last_write: None,
                path,
                bytes: 0,
                is_locked: false,
            });
            capture.bytes += file.len();
            capture.is_locked |= suffix == files::LOCK;
            if let (true, Ok(time)) = (suffix.is_empty(), file.modified()) {
                capture.last_write = Some(time);
                if Self::is_import(&capture.path) {
                    capture.arrival = start_of_id(time);
                }
            }
        }
        let mut captures: Vec<_> = captures.into_values().collect();
        captures.sort_by(|a, b| (a.last_write, &a.arrival).cmp(&(b.last_write, &b.arrival)));
        captures
    }

    /// Removes what killed programs have left, and closes to other users what version 1 left open to them.
    pub(crate) fn sweep(&self) {
        self.folder.metadata().iter().for_each(|folder| files::restrict(&self.folder, folder));
        for (entry, file) in self.entries().filter_map(|entry| entry.metadata().ok().map(|file| (entry, file))) {
            files::restrict(&entry.path(), &file);
            let is_old = file.modified().is_ok_and(|time| time.elapsed().is_ok_and(|age| age > ABANDONED_AFTER));
            let name = entry.file_name().to_string_lossy().into_owned();
            let is_temporary = name.starts_with(".tmp") || name.starts_with(&format!(".{IMPORTED}"));
            match self.capture_of(&entry) {
                Some((path, "")) if file.len() <= PAGE_BYTES && is_abandoned(&path) => _ = files::remove(&path),
                Some((path, files::LOCK)) if is_old && !path.exists() => _ = self.remove(&path),
                None if is_old && is_temporary => _ = fs::remove_file(entry.path()),
                _ => {}
            }
        }
    }

    /// The capture that a file belongs to, and which of its files that is.
    fn capture_of(&self, entry: &fs::DirEntry) -> Option<(PathBuf, &'static str)> {
        let name = entry.file_name().into_string().ok()?;
        let (capture, suffix) =
            files::SUFFIXES.iter().find_map(|suffix| Some((name.strip_suffix(suffix)?, *suffix)))?;
        Some((self.folder.join(capture), suffix)).filter(|(path, _)| self.holds(path))
    }
}

fn start_of_id(time: SystemTime) -> String {
    DateTime::<Utc>::from(time).format("%Y%m%d-%H%M%S-%6f").to_string()
}

/// Whether the file has been made, and its tables have not.
fn is_empty(capture: &Path) -> bool {
    files::length(capture) <= PAGE_BYTES && connections::open(capture).is_ok_and(|(_, version)| version.is_none())
}

/// Whether the writer was killed just as it made the file.
fn is_abandoned(capture: &Path) -> bool {
    files::length(capture) <= PAGE_BYTES && !lock::is_live(capture) && is_empty(capture)
}

fn digest(path: &Path) -> io::Result<u64> {
    let file = fs::File::open(path)?;
    let mut digest = std::hash::DefaultHasher::new();
    digest.write_usize(file.metadata()?.len() as usize);
    let mut file = io::BufReader::with_capacity(1 << 20, file);
    while let chunk @ [_, ..] = file.fill_buf()? {
        digest.write(chunk);
        let length = chunk.len();
        file.consume(length);
    }
    Ok(digest.finish())
}
