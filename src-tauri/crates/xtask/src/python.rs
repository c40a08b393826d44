//! Python environments under `target/`: one for the test server on the official Python SDK, one for the linter.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::shell::{root, run};

/// Makes an environment, unless it was made from the requirements as they are now. Returns its interpreter.
pub fn environment(name: &str, requirements: &str) -> Result<PathBuf, String> {
    let (folder, wanted) = (root().join("target").join(name), root().join(requirements));
    let installed = folder.join("merak-requirements.txt");
    let python = folder.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
    if python.exists() && fs::read(&installed).is_ok_and(|copy| fs::read(&wanted).is_ok_and(|now| now == copy)) {
        return Ok(python);
    }
    run(Command::new(if cfg!(windows) { "python" } else { "python3" }).args(["-m", "venv", "--clear"]).arg(&folder))?;
    run(Command::new(&python)
        .args(["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-r"])
        .arg(&wanted))?;
    fs::copy(wanted, installed).map(|_| python).map_err(|error| error.to_string())
}
