//! This system's installers, made by Tauri's bundler, and an archive of the command line alone.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::Path;
use std::process::Command;

use crate::setup;
use crate::shell::{Outcome, ask, root, run};

const PACKAGING: &str = "src-tauri/packaging";

/// Packs the programs in `release` into its folder `bundle`. Without `formats`, it makes all that the system has.
pub fn build(release: &Path, formats: &[String]) -> Outcome {
    setup::npm_packages(PACKAGING)?;
    let platform = ask("rustc", &["--print", "host-tuple"]).ok_or("rustc did not name this platform")?;
    let command_line = format!("merak{EXE_SUFFIX}");
    // The bundler wants the platform in the name of a second program, and installs it without.
    fs::copy(release.join(&command_line), release.join(format!("merak-{platform}{EXE_SUFFIX}")))
        .map_err(|error| format!("{command_line} could not be copied: {error}"))?;
    // This is not in tauri.conf.json, where every build would ask for that file.
    let config = format!(r#"{{"bundle":{{"externalBin":[{:?}]}}}}"#, release.join("merak").display().to_string());
    let mut bundler = Command::new("node");
    bundler.arg(root().join(PACKAGING).join("node_modules/@tauri-apps/cli/tauri.js"));
    bundler.args(["bundle", "--config", &config]).args(formats.iter().flat_map(|format| ["--bundles", format]));
    run(bundler.current_dir(root().join("src-tauri")))?;

    let archive = format!("bundle/merak-{platform}.{}", if cfg!(windows) { "zip" } else { "tar.gz" });
    let mut tar = Command::new("tar");
    run(tar.args(["-acf", &archive, &command_line, "-C"]).arg(root()).arg("LICENSE").current_dir(release))
}
