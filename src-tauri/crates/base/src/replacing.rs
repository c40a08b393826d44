//! Putting a finished file in the place of another, in one step.

use std::path::Path;
use std::{fs, io};

use tempfile::NamedTempFile;

/// On Windows, `NamedTempFile::persist` fails while anything reads the old file. The standard library's rename does not.
pub fn put_in_place(finished: NamedTempFile, path: &Path) -> io::Result<()> {
    let (_, finished) = finished.keep()?;
    fs::rename(&finished, path).inspect_err(|_| drop(fs::remove_file(&finished)))
}
