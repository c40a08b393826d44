//! Moving a capture's log into its database on a thread of its own, so that a flood does not wait for the disk.

use std::path::Path;
use std::thread::JoinHandle;

use rusqlite::{Connection, OpenFlags};

use crate::writer::checkpoint;

#[derive(Default)]
pub struct LogMover {
    thread: Option<JoinHandle<()>>,
    /// How long the log was when the last move began.
    moved_bytes: u64,
}

impl LogMover {
    /// How much of a log of this length has come since the last move began.
    pub fn unmoved_bytes(&mut self, log_bytes: u64) -> u64 {
        // A log that has been moved whole starts again.
        if log_bytes < self.moved_bytes {
            self.moved_bytes = 0;
        }
        log_bytes - self.moved_bytes
    }

    /// Does nothing while the last move goes on. A failure loses nothing, since the writer moves what is left.
    pub fn start(&mut self, capture: &Path, log_bytes: u64) {
        if self.thread.as_ref().is_none_or(JoinHandle::is_finished) {
            let capture = capture.to_owned();
            let move_log = move || {
                let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
                let _ = Connection::open_with_flags(capture, flags).map(|db| checkpoint(&db));
            };
            (self.thread, self.moved_bytes) = (std::thread::Builder::new().spawn(move_log).ok(), log_bytes);
        }
    }

    pub fn finish(&mut self) {
        let _ = std::mem::take(self).thread.map(JoinHandle::join);
    }
}
