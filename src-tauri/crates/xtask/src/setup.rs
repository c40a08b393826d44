//! Installing what is missing. Where that cannot be done, it is named.

use std::fs;
use std::process::Command;

use crate::shell::{Outcome, ask, npm, root, run};

/// A Debian package, and a shell test that passes once it, or its like on another system, is there.
type Need = (&'static str, &'static str);

const WEBKIT: &str = "libwebkit2gtk-4.1-dev";
const VENV: Need = ("python3-venv", "python3 -c 'import ensurepip'");
const TO_BUILD: &[Need] = &[
    ("build-essential", "command -v cc"),
    ("pkg-config", "command -v pkg-config"),
    (WEBKIT, "pkg-config --exists webkit2gtk-4.1"),
    ("librsvg2-dev", "pkg-config --exists librsvg-2.0"),
];
const TO_TEST: &[Need] = &[
    ("xvfb", "command -v Xvfb"),
    ("webkit2gtk-driver", "command -v WebKitWebDriver"),
    ("chromium", "command -v chromium"),
    ("chromium-driver", "command -v chromedriver"),
    ("curl", "command -v curl"),
    ("openssl", "command -v openssl"),
    VENV,
];
/// For the tests of the Rails sidecar, and the parser that the Ruby server's trees are checked against.
const RUBY: &[Need] = &[
    ("ruby", "command -v ruby"),
    ("ruby-bundler", "command -v bundle"),
    ("ruby-railties", "gem which rails"),
    ("ruby-activerecord", "gem which active_record"),
    ("ruby-actionpack", "gem which action_pack"),
    ("ruby-sqlite3", "gem which sqlite3"),
    ("ruby-rspec-rails", "gem which rspec/rails"),
    ("ruby-whitequark-parser", "gem which parser"),
    ("procps", "command -v ps"),
    ("tzdata", "test -d /usr/share/zoneinfo"),
];

pub fn for_building() -> Outcome {
    system_packages(TO_BUILD)?;
    // The bundler's native part supports nothing between these.
    let oldest = if node([21, 0], "").is_ok() { [22, 12] } else { [20, 19] };
    node(oldest, "It builds the window's page.")
}

pub fn for_comparing() -> Outcome {
    node([22, 0], "The official Inspector needs it.")?;
    for_testing()?;
    npm_packages("tests/bench/compare")
}

fn node(oldest @ [major, minor]: [u32; 2], why: &str) -> Outcome {
    let version = ask("node", &["--version"]).unwrap_or_default();
    let numbers: Vec<u32> = version.trim_start_matches('v').split('.').filter_map(|part| part.parse().ok()).collect();
    if numbers.as_slice() < oldest.as_slice() {
        return Err(format!("Install Node.js {major}.{minor} or later, with npm. {why}"));
    }
    Ok(())
}

pub fn for_linting() -> Outcome {
    system_packages(&[TO_BUILD, &[("rubocop", "command -v rubocop"), VENV]].concat())?;
    for_building()?;
    npm_packages("ui")
}

pub fn for_testing() -> Outcome {
    system_packages(&[TO_BUILD, TO_TEST, RUBY].concat())?;
    for_building()?;
    crate::python::environment("python", "tests/fixtures/pydantic/requirements.txt")?;
    npm_packages("ui")?;
    npm_packages("tests")
}

fn system_packages(needs: &[Need]) -> Outcome {
    let is_missing = |(_, test): &&Need| cfg!(target_os = "linux") && ask("sh", &["-c", test]).is_none();
    let missing: Vec<_> = needs.iter().filter(is_missing).map(|(package, _)| *package).collect();
    if missing.is_empty() {
        return Ok(());
    }
    if ask("apt-get", &["--version"]).is_none() {
        return Err(format!("Install your system's equivalents of these Debian packages: {}", missing.join(" ")));
    }
    eprintln!("Installing the missing Debian packages: {}", missing.join(" "));
    let apt = |args: &[&str]| {
        let is_root = ask("id", &["-u"]).as_deref() == Some("0");
        run(Command::new(if is_root { "env" } else { "sudo" })
            .args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"])
            .args(args))
    };
    apt(&["update"])?;
    // WebKit only recommends the plugins that it plays media with.
    if missing.contains(&WEBKIT) {
        apt(&["install", "--yes", WEBKIT])?;
    }
    apt(&[&["install", "--yes", "--no-install-recommends"], missing.as_slice()].concat())
}

/// Installs a folder's packages, unless they were installed from the lock file as it is now.
pub fn npm_packages(folder: &str) -> Outcome {
    let [lock, installed] =
        ["package-lock.json", "node_modules/.merak-lock.json"].map(|file| root().join(folder).join(file));
    if fs::read(&installed).is_ok_and(|copy| fs::read(&lock).is_ok_and(|lock| lock == copy)) {
        return Ok(());
    }
    eprintln!("Installing the npm packages of {folder}/");
    run(&mut npm(folder, &["ci", "--no-audit", "--no-fund", "--include=dev"]))?;
    fs::copy(lock, installed).map(drop).map_err(|error| error.to_string())
}
