//! The readers' idle connections. A script can make thousands of captures, and each connection holds three files open.

use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use rusqlite::{Connection, OpenFlags};

use crate::{Error, InFile, Result, format};

/// Beside those of live captures, which are read many times a second.
const MOST_IDLE: usize = 12;

/// The most recently used is last. Open files are the whole process's to count, and so is this.
static IDLE: Mutex<Vec<Idle>> = Mutex::new(Vec::new());

pub struct Idle {
    /// Tells apart the readers of one path, where a file may have been replaced.
    pub reader: u64,
    pub path: PathBuf,
    pub is_live: bool,
    pub db: Connection,
}

/// A connection that cannot write, and the capture's version unless the file is empty.
pub fn open(path: &Path) -> Result<(Connection, Option<u32>)> {
    if !path.is_file() {
        return Err(Error::Missing(path.display().to_string()));
    }
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let db = Connection::open_with_flags(path, flags).in_file(path)?;
    let version = format::version(&db, path)?;
    // The OS caches the file already.
    db.pragma_update(None, "cache_size", 16).in_file(path)?;
    Ok((db, version))
}

pub fn take(reader: u64) -> Option<Connection> {
    let mut idle = IDLE.lock();
    let place = idle.iter().rposition(|idle| idle.reader == reader)?;
    Some(idle.remove(place).db)
}

pub fn put_back(connection: Idle) {
    let mut idle = IDLE.lock();
    idle.push(connection);
    let excess = idle.iter().filter(|idle| !idle.is_live).count().saturating_sub(MOST_IDLE);
    let closed: Vec<_> = idle.extract_if(.., |idle| !idle.is_live).take(excess).collect();
    // Closing goes to the disk, and no other reader should wait for that.
    drop(idle);
    drop(closed);
}

pub fn close_all(is_meant: impl Fn(&Idle) -> bool) {
    let closed: Vec<_> = IDLE.lock().extract_if(.., |idle| is_meant(idle)).collect();
    drop(closed);
}
