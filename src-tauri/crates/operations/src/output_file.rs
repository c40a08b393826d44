//! Writing to a path that the user has named.

use std::io::Write;
use std::path::Path;

use merak_base::{Failure, Result};

/// A capture is the only copy of its traffic, and its name is easily completed by mistake.
pub fn refuse_capture(path: &Path) -> Result<()> {
    if merak_capture::is_capture(path) {
        return Err(Failure::storage(path, "this would overwrite a capture").fix("Name another file."));
    }
    Ok(())
}

pub fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    refuse_capture(path)?;
    std::fs::write(path, bytes).map_err(|error| Failure::storage(path, error))
}

/// In one step, through a symbolic link, and with the permissions that the file had.
pub fn replace_file(path: &Path, text: &str) -> Result<()> {
    // A pipe or a device is written to, and never replaced.
    if path.metadata().is_ok_and(|found| !found.is_file()) {
        return write_file(path, text.as_bytes());
    }
    refuse_capture(path)?;
    let write = || {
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
