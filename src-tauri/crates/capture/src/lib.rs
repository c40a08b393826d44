//! Capture files, one SQLite database a connection, and the merged timeline over them.

mod budget;
mod connections;
mod files;
mod format;
mod lock;
mod meta;
pub mod portable;
mod reader;
mod recorder;
mod store;
mod timeline;
mod trimming;
mod version1;
mod writer;

use std::path::{Path, PathBuf};

pub use budget::Budget;
pub use meta::{Meta, Source};
pub use reader::{Gap, Reader, describe_gaps};
pub use recorder::{PartialRecord, Progress, Recorder};
pub use store::{CaptureInfo, Store};
pub use timeline::{Fold, FoldKind, Lane, Line, Mark, MarkKind, Overview, Page, Query, Timeline, TimelineRow};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("There is no capture {0}")]
    Missing(String),
    #[error("{0} is not a Merak capture; it was left untouched")]
    Foreign(PathBuf),
    #[error("{0} was written by a newer Merak (format {1}); update Merak to open it")]
    Newer(PathBuf, u32),
    #[error("{0}, line {1}: {2}")]
    BadLine(PathBuf, u64, String),
    #[error("{0} is being written by another connection")]
    Busy(PathBuf),
    #[error("The capture {0} cannot be used: {1}")]
    Storage(PathBuf, Box<dyn std::error::Error + Send + Sync>),
    #[error("The export could not be written to {0}: {1}")]
    Export(PathBuf, std::io::Error),
}

/// Names the file in an error from SQLite or the OS.
trait InFile<T> {
    fn in_file(self, path: &Path) -> Result<T>;
}

impl<T, E: std::error::Error + Send + Sync + 'static> InFile<T> for std::result::Result<T, E> {
    fn in_file(self, path: &Path) -> Result<T> {
        self.map_err(|error| Error::Storage(path.into(), error.into()))
    }
}

/// Whether the file is a capture, of this format or of a later one.
pub fn is_capture(path: &Path) -> bool {
    matches!(Reader::open(path), Ok(_) | Err(Error::Newer(..)))
}

/// Microseconds since the epoch.
pub fn now() -> i64 {
    chrono::Utc::now().timestamp_micros()
}
