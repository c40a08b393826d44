//! Builds the page and embeds it, so that plain `cargo build` and `cargo install` make a whole app.
#![allow(clippy::disallowed_methods, reason = "these processes are no part of the product")]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use tauri_build::{AppManifest, Attributes};

const COMMANDS: &[&str] =
    &["rpc", "subscribe", "open_link", "pick_path", "open_developer_tools", "preferences", "preference_set"];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // Cargo wants the sources left alone, so npm works on a copy.
    let copy = PathBuf::from(env::var("OUT_DIR")?).join("ui");
    let installed_lock = fs::read(copy.join("node_modules/.merak-lock.json")).ok();
    mirror(Path::new("../ui"), &copy)?;
    let lock = fs::read(copy.join("package-lock.json"))?;
    if installed_lock.as_ref() != Some(&lock) {
        npm(&copy, &["ci", "--no-audit", "--no-fund", "--include=dev", "--prefer-offline"])?;
        fs::write(copy.join("node_modules/.merak-lock.json"), lock)?;
    }
    npm(&copy, &["run", "build"])?;

    // Relative, because Tauri would take the drive letter of a Windows path for a URL scheme.
    let dist = pathdiff::diff_paths(copy.join("dist"), env::current_dir()?).unwrap_or(copy.join("dist"));
    let config = serde_json::json!({ "build": { "frontendDist": dist } }).to_string();
    println!("cargo:rustc-env=TAURI_CONFIG={config}");
    #[expect(unsafe_code, reason = "tauri_build reads its own environment, and this script has one thread")]
    unsafe {
        env::set_var("TAURI_CONFIG", config);
    }
    Ok(tauri_build::try_build(Attributes::new().app_manifest(AppManifest::new().commands(COMMANDS)))?)
}

fn mirror(from: &Path, to: &Path) -> io::Result<()> {
    let sources = |folder: &Path| {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        entries
            .filter(|entry| entry.file_name() != "node_modules" && entry.file_name() != "dist")
            .map(|entry| entry.path())
    };
    fs::create_dir_all(to)?;
    sources(to).try_for_each(|old| if old.is_dir() { fs::remove_dir_all(old) } else { fs::remove_file(old) })?;
    for source in sources(from) {
        println!("cargo:rerun-if-changed={}", source.display());
        let target = to.join(source.file_name().unwrap_or_default());
        if source.is_dir() {
            mirror(&source, &target)?;
        } else {
            fs::copy(&source, &target)?;
        }
    }
    Ok(())
}

fn npm(folder: &Path, args: &[&str]) -> Result<(), String> {
    let program = if cfg!(windows) { "npm.cmd" } else { "npm" };
    match Command::new(program).args(args).current_dir(folder).stdout(io::stderr()).status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("`npm {}` failed with {status}", args.join(" "))),
        Err(error) => {
            Err(format!("The window's page is built with Node.js 20.19 or later, and npm did not start: {error}"))
        }
    }
}
