//! A capture's files: the database, SQLite's two beside it, and the lock. Only their owner may read them.

use std::fs::{self, Metadata, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};

use crate::{InFile, Result, connections};

pub const LOG: &str = "-wal";
pub const LOCK: &str = "-lock";
/// The database itself comes last.
pub const SUFFIXES: [&str; 5] = [LOG, "-shm", "-journal", LOCK, ""];

pub fn beside(capture: &Path, suffix: &str) -> PathBuf {
    let mut path = capture.as_os_str().to_owned();
    path.push(suffix);
    path.into()
}

pub fn length(path: &Path) -> u64 {
    fs::metadata(path).map_or(0, |file| file.len())
}

pub fn size(capture: &Path) -> u64 {
    length(capture) + length(&beside(capture, LOG))
}

pub fn remove(capture: &Path) -> Result<()> {
    connections::close_all(|idle| idle.path == capture);
    let mut files = SUFFIXES.iter().map(|suffix| beside(capture, suffix)).filter(|file| file.exists());
    files.try_for_each(fs::remove_file).in_file(capture)
}

pub fn owner_only() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true);
    options
}

pub fn create_folder(folder: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// Takes away what others may do with a file or folder, where the file system knows of that.
#[cfg(unix)]
pub fn restrict(path: &Path, metadata: &Metadata) {
    use std::os::unix::fs::PermissionsExt;
    let mode = metadata.permissions().mode();
    if mode & 0o077 != 0 && !metadata.is_symlink() {
        let _ = fs::set_permissions(path, fs::Permissions::from_mode(mode & 0o700));
    }
}

/// A user's folders on Windows are closed to others already.
#[cfg(not(unix))]
pub fn restrict(_: &Path, _: &Metadata) {}
