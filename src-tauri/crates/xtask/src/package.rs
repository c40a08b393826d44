//! A Debian package of both programs, with the icon and a desktop entry.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::shell::{Outcome, ask, root, run};

const PROGRAMS: [&str; 2] = ["merak", "merak-desktop"];
const FILES: [(&str, &str); 5] = [
    ("icons/icon.svg", "usr/share/icons/hicolor/scalable/apps/merak.svg"),
    ("icons/128x128.png", "usr/share/icons/hicolor/128x128/apps/merak.png"),
    ("icons/32x32.png", "usr/share/icons/hicolor/32x32/apps/merak.png"),
    ("src-tauri/merak.desktop", "usr/share/applications/merak.desktop"),
    ("LICENSE", "usr/share/doc/merak/copyright"),
];

/// Packs the programs in `release`, and leaves the package there.
pub fn build(release: &Path) -> Outcome {
    let architecture = ask("dpkg", &["--print-architecture"]).ok_or("A .deb is built on Debian or Ubuntu")?;
    let tree = release.join("deb");
    let _ = fs::remove_dir_all(&tree);
    for program in PROGRAMS {
        put(&release.join(program), &tree.join("usr/bin").join(program))?;
    }
    for (source, place) in FILES {
        put(&root().join(source), &tree.join(place))?;
    }
    let version = env!("CARGO_PKG_VERSION");
    let control = format!(
        "Package: merak\nVersion: {version}\nArchitecture: {architecture}\nMaintainer: The Merak maintainers\n\
         Section: devel\nPriority: optional\nDepends: {}\nDescription: Inspector for MCP servers\n \
         Shows what crossed the wire, whose fault a failure is, and what tools cost a model's context.\n",
        libraries(&tree)?
    );
    write(&tree.join("DEBIAN/control"), &control)?;
    let package = release.join(format!("merak_{version}_{architecture}.deb"));
    run(Command::new("dpkg-deb").args(["--build", "--root-owner-group", "-Zzstd"]).args([&tree, &package]))
}

/// The packages that the programs link to. dpkg-shlibdeps wants to be run beside a `debian/control`.
fn libraries(tree: &Path) -> Result<String, String> {
    let stand_in = tree.join("debian");
    write(&stand_in.join("control"), "")?;
    let programs = PROGRAMS.map(|program| format!("usr/bin/{program}"));
    let output = Command::new("dpkg-shlibdeps").arg("-O").args(programs).current_dir(tree).output();
    let output = output.map_err(|error| format!("dpkg-shlibdeps did not start: {error}"))?;
    fs::remove_dir_all(stand_in).map_err(|error| error.to_string())?;
    let found = String::from_utf8_lossy(&output.stdout).trim().strip_prefix("shlibs:Depends=").map(str::to_owned);
    found.ok_or_else(|| format!("dpkg-shlibdeps failed: {}", String::from_utf8_lossy(&output.stderr)))
}

fn put(source: &Path, place: &Path) -> Outcome {
    in_folder(place, || fs::copy(source, place).map(drop))
}

fn write(place: &Path, text: &str) -> Outcome {
    in_folder(place, || fs::write(place, text))
}

fn in_folder(place: &Path, make: impl FnOnce() -> std::io::Result<()>) -> Outcome {
    let made = fs::create_dir_all(place.parent().unwrap_or(place)).and_then(|()| make());
    made.map_err(|error| format!("{}: {error}", place.display()))
}
