//! A Python environment under `target/`, for the test server that is written with the official Python SDK.

use std::fs;
use std::process::Command;

use crate::shell::{Outcome, root, run};

/// Makes the environment, unless it was made from the requirements as they are now.
pub fn environment() -> Outcome {
    let (folder, wanted) = (root().join("target/python"), root().join("tests/fixtures/pydantic/requirements.txt"));
    let installed = folder.join("merak-requirements.txt");
    let python = folder.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
    if python.exists() && fs::read(&installed).is_ok_and(|copy| fs::read(&wanted).is_ok_and(|now| now == copy)) {
        return Ok(());
    }
    run(Command::new(if cfg!(windows) { "python" } else { "python3" }).args(["-m", "venv", "--clear"]).arg(&folder))?;
    run(Command::new(python)
        .args(["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-r"])
        .arg(&wanted))?;
    fs::copy(wanted, installed).map(drop).map_err(|error| error.to_string())
}
