//! The OS lock that marks a capture as live. Its file also says whether the writer has anything left to write.
//!
//! It is taken on a file beside the database: closing any handle to the database itself would drop SQLite's own locks.

use std::fs::{self, File, TryLockError};
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::files::{self, LOCK, beside};
use crate::{Error, InFile, Result};

const ALL_WRITTEN: &[u8] = b"written\n";
const SOME_WAITING: &[u8] = b"waiting\n";

/// What the lock says of a capture's writer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WriterState {
    /// There is no lock, as after a close or beside a copy.
    Absent,
    Live,
    KilledAtRest,
    KilledWhileBehind,
}

#[derive(Debug)]
pub struct WriterLock {
    path: PathBuf,
    file: File,
    is_behind: Option<bool>,
}

impl WriterLock {
    /// Also gives what the writer before this one left.
    pub fn take(capture: &Path) -> Result<(Self, WriterState)> {
        let (path, earlier) = (beside(capture, LOCK), state(capture));
        let file = files::owner_only().create(true).open(&path).in_file(capture)?;
        // A follower holds the lock for an instant whenever it asks whether the capture is live.
        for _ in 0..10 {
            match file.try_lock() {
                Ok(()) => return Ok((Self { path, file, is_behind: None }, earlier)),
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(10)),
                Err(TryLockError::Error(error)) => return Err(error).in_file(capture),
            }
        }
        Err(Error::Busy(capture.into()))
    }

    /// Hosts end an idle tap with a kill. This tells such a capture, which is whole, from one that lost records.
    pub fn set_behind(&mut self, is_behind: bool) {
        if self.is_behind.replace(is_behind) != Some(is_behind) {
            let word = if is_behind { SOME_WAITING } else { ALL_WRITTEN };
            let _ = self.file.rewind().and_then(|()| self.file.write_all(word));
        }
    }
}

impl Drop for WriterLock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

pub fn state(capture: &Path) -> WriterState {
    let Ok(mut file) = File::open(beside(capture, LOCK)) else { return WriterState::Absent };
    if matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)) {
        return WriterState::Live;
    }
    let mut word = [0; ALL_WRITTEN.len()];
    let is_at_rest = file.read_exact(&mut word).is_ok() && word == ALL_WRITTEN;
    if is_at_rest { WriterState::KilledAtRest } else { WriterState::KilledWhileBehind }
}

pub fn is_live(capture: &Path) -> bool {
    state(capture) == WriterState::Live
}
