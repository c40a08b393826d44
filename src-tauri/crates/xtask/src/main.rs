//! `cargo xtask`: the project's chores, each of which first installs what it needs.
#![allow(clippy::disallowed_methods, reason = "these processes are no part of the product")]

mod package;
mod python;
mod setup;
mod shell;

use std::path::PathBuf;
use std::process::ExitCode;

use crate::shell::{Outcome, cargo, npm, run};

const USAGE: &str = "Usage: cargo xtask COMMAND
  run [ARG…]   builds and opens the app
  dev [ARG…]   serves the page with hot reload over the real workbench, for a browser
  test         runs every test: Rust, the page's, and those that drive the real window and Chromium
  conformance  runs the official suite's required client scenarios
  real-model   has a small model on llama.cpp call a tool; downloads 724 MB, and is no part of `test`
  lint         runs rustfmt, clippy, Biome, tsc, RuboCop and Ruff
  bench [WORK] measures a release build beside the official Inspector
  package [FORMAT…]  builds this system's installers in target/release/bundle
  types        rewrites ui/src/generated from the Rust types";

fn main() -> ExitCode {
    let args: Vec<_> = std::env::args().skip(1).collect();
    let outcome = match args.split_first().map(|(command, rest)| (command.as_str(), rest)) {
        Some(("run", rest)) => open_app(rest),
        Some(("dev", rest)) => serve_page(rest),
        Some(("test", [])) => test(),
        Some(("conformance", filter)) => return conformance(filter),
        Some(("real-model", [])) => chat_with_real_model(),
        Some(("lint", [])) => lint(),
        Some(("bench", work)) => bench(work),
        Some(("package", formats)) => build_release().and_then(|release| package::build(&release, formats)),
        Some(("types", [])) => write_types(),
        _ => Err(USAGE.into()),
    };
    outcome.inspect_err(|message| eprintln!("{message}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

// Every cargo command here takes the whole workspace, so that all of them share one build of the dependencies.
const BUILD: [&str; 7] = ["build", "--workspace", "--locked", "--bin", "merak", "--bin", "merak-desktop"];

fn build() -> Outcome {
    setup::for_building()?;
    run(&mut cargo(&BUILD))
}

/// Returns the folder of the programs.
fn build_release() -> Result<PathBuf, String> {
    setup::for_building()?;
    run(cargo(&BUILD).arg("--release")).map(|()| shell::binaries().with_file_name("release"))
}

fn bench(work: &[String]) -> Outcome {
    setup::for_comparing()?;
    let release = build_release()?;
    let script = shell::root().join("tests/bench/compare/main.mjs");
    let mut node = std::process::Command::new("node");
    run(node.arg(script).args(work).env("MERAK_BIN_DIR", release))
}

fn open_app(args: &[String]) -> Outcome {
    build()?;
    run(std::process::Command::new(shell::binaries().join("merak-desktop")).args(args))
}

fn build_dev_server() -> Outcome {
    run(&mut cargo(&["build", "--workspace", "--locked", "--bin", "merak-dev-server"]))
}

fn serve_page(args: &[String]) -> Outcome {
    setup::for_building()?;
    setup::npm_packages("ui")?;
    build_dev_server()?;
    let mut node = std::process::Command::new("node");
    node.arg(shell::root().join("ui/dev.mjs")).args(args).env("MERAK_BIN_DIR", shell::binaries());
    // Work in progress stays away from the data and the keychain of an installed Merak.
    if std::env::var_os("MERAK_HOME").is_none() {
        node.env("MERAK_HOME", shell::binaries().with_file_name("dev-home")).env("MERAK_SECRETS", "file");
    }
    run(&mut node)
}

fn test() -> Outcome {
    setup::for_testing()?;
    build()?;
    build_dev_server()?;
    // Tests that run the workbench in their own process would otherwise use the keychain.
    run(cargo(&["test", "--workspace", "--locked"]).env("MERAK_SECRETS", "file"))?;
    run(&mut npm("ui", &["test"]))?;
    run(npm("tests", &["run", "e2e"]).env("MERAK_BIN_DIR", shell::binaries()))
}

/// A failure adds no words of ours, so that the suite's tally stays the last line.
fn conformance(filter: &[String]) -> ExitCode {
    if let Err(message) = build().and_then(|()| setup::npm_packages("tests")) {
        eprintln!("{message}");
        return ExitCode::FAILURE;
    }
    let mut suite = std::process::Command::new("node");
    suite.arg(shell::root().join("tests/conformance/run.mjs")).args(filter).env("MERAK_BIN_DIR", shell::binaries());
    run(&mut suite).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn chat_with_real_model() -> Outcome {
    shell::ask("llama-server", &["--version"]).ok_or("Install llama.cpp, so that llama-server is on the PATH.")?;
    build()?;
    setup::npm_packages("tests")?;
    let (folder, model) = (shell::root().join("tests/real-model"), shell::binaries().with_file_name("smollm2.gguf"));
    if !model.exists() {
        let python = python::environment("python-real-model", "tests/real-model/requirements.txt")?;
        let mut make = std::process::Command::new(python);
        run(make.arg(folder.join("make_model.py")).arg(&model).env("HF_HUB_DISABLE_TELEMETRY", "1"))?;
    }
    let mut node = std::process::Command::new("node");
    node.args(["--test", "--test-reporter=spec"]).arg(folder.join("llama.test.mjs"));
    run(node.env("MERAK_BIN_DIR", shell::binaries()).env("MERAK_GGUF", model))
}

fn lint() -> Outcome {
    setup::for_linting()?;
    run(&mut cargo(&["fmt", "--all", "--check"]))?;
    run(&mut npm("ui", &["run", "lint"]))?;
    run(&mut npm("ui", &["run", "typecheck"]))?;
    run(std::process::Command::new("rubocop").current_dir(shell::root()))?;
    let python = python::environment("python-lint", "tests/lint-requirements.txt")?;
    for check in [&["check"][..], &["format", "--check"]] {
        run(std::process::Command::new(&python)
            .args(["-m", "ruff"])
            .args(check)
            .arg("tests")
            .current_dir(shell::root()))?;
    }
    // `cargo clippy` would compile every dependency a second time, in its check-only form.
    let clippy = [("RUSTC_WORKSPACE_WRAPPER", "clippy-driver"), ("CLIPPY_ARGS", "-Dwarnings")];
    run(cargo(&["build", "--workspace", "--locked", "--all-targets"]).envs(clippy))
}

/// The test that checks the generated file can also write it.
fn write_types() -> Outcome {
    setup::for_building()?;
    run(cargo(&["test", "--workspace", "--test", "generated_types"]).env("MERAK_WRITE_TYPES", "1"))
}
