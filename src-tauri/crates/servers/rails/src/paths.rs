//! Which tests may be run: those in the app's own test folders.

use std::path::{Component, Path};
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;
use walkdir::WalkDir;

use crate::reply::{Fault, Result};

/// A test folder, a path in it, and then lines or an RSpec id.
static TEST_PATH: LazyLock<Regex> = LazyLock::new(|| {
    let folder = r"(?<folder>(?:(?:packs|engines|gems)/(?:[^/]+/)+?)?(?:spec|test))";
    let ending = r"(?:(?<lines>(?::[0-9]{1,9})+)|(?<ids>\[[0-9:,]+\]))?";
    Regex::new(&format!("^(?<path>{folder}(?:/.*?)?){ending}$")).expect("a valid pattern")
});

#[derive(Serialize)]
pub struct Selection {
    framework: Framework,
    paths: Vec<TestPath>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Framework {
    RSpec,
    Minitest,
}

#[derive(Serialize)]
struct TestPath {
    path: String,
    /// The `spec` or `test` folder that it is in.
    folder: String,
    lines: Vec<u32>,
    ids: Option<String>,
}

impl Selection {
    /// `root` is canonical, and `given` is not empty.
    pub fn check(root: &Path, given: &[String]) -> Result<Self> {
        let checked = given.iter().map(|path| {
            test_path(root, path).map_err(|why| Fault::new("invalid_spec_path", format!("\"{path:.200}\" {why}.")))
        });
        let (frameworks, paths): (Vec<_>, Vec<_>) = checked.collect::<Result<_>>()?;
        if frameworks.iter().any(|framework| *framework != frameworks[0]) {
            return Err(Fault::new("mixed_test_frameworks", "Run RSpec and Minitest paths in separate calls."));
        }
        Ok(Self { framework: frameworks[0], paths })
    }
}

fn test_path(root: &Path, given: &str) -> Result<(Framework, TestPath), &'static str> {
    let plain = plain(given)?;
    let parts = TEST_PATH.captures(&plain).ok_or("is not under spec/ or test/")?;
    let (path, folder) = (&parts["path"], &parts["folder"]);
    let real = dunce::canonicalize(root.join(path)).map_err(|_| "does not exist")?;
    let is_test = |real: &Path| {
        real.strip_prefix(root).is_ok_and(|inside| TEST_PATH.is_match(&inside.to_string_lossy().replace('\\', "/")))
    };
    if !is_test(&real) {
        return Err("is a link that leads out of the app's test folders");
    }
    let lines = parts.name("lines").map_or("", |lines| lines.as_str()).split(':').filter_map(|line| line.parse().ok());
    let test = TestPath {
        path: path.into(),
        folder: folder.into(),
        lines: lines.collect(),
        ids: parts.name("ids").map(|ids| ids.as_str().into()),
    };
    let framework = if real.is_dir() {
        if path != plain {
            return Err("is a folder, which has no lines");
        }
        let entries = WalkDir::new(&real).follow_links(true).into_iter().flatten();
        let mut tests = entries.filter(|entry| framework_of(&entry.file_name().to_string_lossy()).is_some());
        if tests.any(|entry| dunce::canonicalize(entry.path()).is_ok_and(|real| !is_test(&real))) {
            return Err("holds a link that leads out of the app's test folders");
        }
        if folder.ends_with("spec") { Framework::RSpec } else { Framework::Minitest }
    } else {
        framework_of(path).ok_or("is not a folder, a _spec.rb or a _test.rb")?
    };
    if framework == Framework::Minitest && test.ids.is_some() {
        return Err("has an RSpec id; for Minitest, give :LINE");
    }
    Ok((framework, test))
}

/// With forward slashes, and without `./` or a slash at the end.
fn plain(given: &str) -> Result<String, &'static str> {
    let given = given.trim().replace('\\', "/");
    let names = Path::new(&given).components().filter_map(|component| match component {
        Component::Normal(name) => name.to_str().map(Ok),
        Component::CurDir => None,
        Component::ParentDir => Some(Err("has \"..\" in it")),
        Component::RootDir | Component::Prefix(_) => Some(Err("is absolute; give it relative to the app")),
    });
    Ok(names.collect::<Result<Vec<_>, _>>()?.join("/"))
}

fn framework_of(file: &str) -> Option<Framework> {
    let suffixes = [("_spec.rb", Framework::RSpec), ("_test.rb", Framework::Minitest)];
    suffixes.into_iter().find(|(suffix, _)| file.ends_with(suffix)).map(|(_, framework)| framework)
}
