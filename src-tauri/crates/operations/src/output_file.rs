//! Writing to a path that the user has named.

use std::io::{Read, Write};
use std::path::Path;

use merak_base::{Failure, Result};
use merak_capture::portable::open_stream;

const START_BYTES: u64 = 4096;

/// A capture is the only copy of its traffic, and its name is easily completed by mistake.
pub fn refuse_capture(path: &Path) -> Result<()> {
    if merak_capture::is_capture(path) {
        return Err(Failure::storage(path, "this would overwrite a capture").fix("Name another file."));
    }
    Ok(())
}

/// For a file that is written anew at each run, beside others that the user has made. `is_of_kind` is given its start.
pub fn refuse_other_kind(path: &Path, kind: &str, is_of_kind: impl FnOnce(&str) -> bool) -> Result<()> {
    refuse_capture(path)?;
    if !path.is_file() || open_stream(path).is_some() {
        return Ok(());
    }
    let mut start = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(START_BYTES).read_to_end(&mut start));
    read.map_err(|error| Failure::storage(path, error))?;
    let start = String::from_utf8_lossy(&start);
    let start = start.trim_start_matches('\u{feff}').trim_start();
    if start.is_empty() || is_of_kind(start) {
        return Ok(());
    }
    let problem = format!("this would overwrite a file that is not {kind}");
    Err(Failure::storage(path, problem).fix("Name another file, or remove this one."))
}

pub fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let written = match open_stream(path) {
        Some(stream) => stream.and_then(|mut stream| stream.write_all(bytes)),
        None => refuse_capture(path).map(|()| std::fs::write(path, bytes))?,
    };
    written.map_err(|error| Failure::storage(path, error))
}

/// In one step, through a symbolic link, and with the permissions that the file had.
pub fn replace_file(path: &Path, text: &str) -> Result<()> {
    refuse_capture(path)?;
    let write = || {
        if let Some(stream) = open_stream(path) {
            return stream?.write_all(text.as_bytes());
        }
        let path = std::fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let open = |path: &Path| std::fs::File::create_new(path);
        let mut file = tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), open)?;
        file.write_all(text.as_bytes())?;
        if let Ok(old) = path.metadata() {
            file.as_file().set_permissions(old.permissions())?;
        }
        merak_base::put_in_place(file, &path)
    };
    write().map_err(|error| Failure::storage(path, error))
}
