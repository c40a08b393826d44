//! The OS lock that marks a capture as live.
//!
//! It is taken on a file beside the database: closing any handle to the database itself would drop SQLite's own locks.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::{Error, InFile, Result};

#[derive(Debug)]
pub struct WriterLock {
    path: PathBuf,
    _held: File,
}

impl WriterLock {
    pub fn take(capture: &Path) -> Result<Self> {
        let path = beside(capture, "-lock");
        let file = File::create(&path).in_file(capture)?;
        // A follower holds the lock for an instant whenever it asks whether the capture is live.
        for _ in 0..10 {
            match file.try_lock() {
                Ok(()) => return Ok(Self { path, _held: file }),
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(10)),
                Err(TryLockError::Error(error)) => return Err(error).in_file(capture),
            }
        }
        Err(Error::Busy(capture.into()))
    }
}

impl Drop for WriterLock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

pub fn is_live(capture: &Path) -> bool {
    let file = File::open(beside(capture, "-lock"));
    file.is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

pub fn beside(capture: &Path, suffix: &str) -> PathBuf {
    let mut path = capture.as_os_str().to_owned();
    path.push(suffix);
    path.into()
}
