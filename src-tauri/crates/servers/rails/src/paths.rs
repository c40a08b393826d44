//! Which tests may be run: those in the app's own test folders.

use std::collections::{BTreeSet, HashSet};
use std::ops::RangeInclusive;
use std::path::{Component, Path};
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;
use walkdir::{DirEntry, WalkDir};

use crate::reply::{Fault, Result};

/// A test folder, a path in it, and then lines or an RSpec id.
static TEST_PATH: LazyLock<Regex> = LazyLock::new(|| {
    let folder = r"(?<folder>(?:(?:packs|engines|gems)/(?:[^/]+/)+?)?(?:spec|test))";
    let ending = r"(?:(?<lines>(?::[0-9]{1,9}(?:-[0-9]{1,9})?)+)|(?<ids>\[[0-9:,]+\]))?";
    Regex::new(&format!("^(?<path>{folder}(?:/.*?)?){ending}$")).expect("a valid pattern")
});
/// What `bin/rails test` runs only when it is named.
const LEFT_OUT: [&str; 3] = ["test/dummy", "test/fixtures", "test/system"];

#[derive(Serialize)]
pub struct Selection {
    #[serde(skip)]
    pub framework: Framework,
    paths: Vec<TestPath>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Framework {
    RSpec,
    Minitest,
}

impl Framework {
    pub fn name(self) -> &'static str {
        match self {
            Self::RSpec => "rspec",
            Self::Minitest => "minitest",
        }
    }

    /// The folder that the test runner puts on Ruby's load path.
    pub fn folder(self) -> &'static str {
        match self {
            Self::RSpec => "spec",
            Self::Minitest => "test",
        }
    }
}

#[derive(Serialize)]
struct TestPath {
    path: String,
    /// The test files that it stands for, in the order in which they load.
    files: Vec<String>,
    #[serde(skip)]
    left_out: Vec<String>,
    lines: Vec<RangeInclusive<u32>>,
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

    pub fn first_file(&self) -> Option<&str> {
        self.files().next().map(String::as_str)
    }

    pub fn notice(&self) -> Option<String> {
        let run: HashSet<_> = self.files().collect();
        let missed = self.paths.iter().flat_map(|path| &path.left_out).filter(|file| !run.contains(file));
        let folders: BTreeSet<_> = missed.filter_map(|file| left_out_folder(file)).collect();
        let names = Vec::from_iter(folders).join(" and ");
        (!names.is_empty()).then(|| format!("Like bin/rails test, the run left out {names}. Name a folder to run it."))
    }

    fn files(&self) -> impl Iterator<Item = &String> {
        self.paths.iter().flat_map(|path| &path.files)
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
    let lines = parts.name("lines").map_or("", |lines| lines.as_str()).split(':').filter_map(line_range);
    let mut test = TestPath {
        path: path.into(),
        files: vec![path.into()],
        left_out: Vec::new(),
        lines: lines.collect(),
        ids: parts.name("ids").map(|ids| ids.as_str().into()),
    };
    let framework = if real.is_dir() {
        if path != plain {
            return Err("is a folder, which has no lines");
        }
        let framework = if folder.ends_with("spec") { Framework::RSpec } else { Framework::Minitest };
        let files = test_files(root, path, framework);
        if files.iter().any(|file| dunce::canonicalize(root.join(file)).is_ok_and(|real| !is_test(&real))) {
            return Err("holds a link that leads out of the app's test folders");
        }
        (test.left_out, test.files) =
            files.into_iter().partition(|file| path == "test" && left_out_folder(file).is_some());
        framework
    } else {
        framework_of(path).ok_or("is not a folder, a _spec.rb or a _test.rb")?
    };
    match framework {
        _ if test.lines.iter().any(RangeInclusive::is_empty) => Err("has a range that ends before it starts"),
        Framework::Minitest if test.ids.is_some() => Err("has an RSpec id; for Minitest, give :LINE"),
        Framework::RSpec if test.lines.iter().any(|range| range.start() != range.end()) => {
            Err("has a range of lines, which RSpec does not take; give :LINE:LINE")
        }
        _ => Ok((framework, test)),
    }
}

/// `3` or `3-11`.
fn line_range(text: &str) -> Option<RangeInclusive<u32>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    Some(first.parse().ok()?..=last.parse().ok()?)
}

/// Relative to the app, and sorted as the runners sort them. Their globs pass over hidden files.
fn test_files(root: &Path, folder: &str, framework: Framework) -> Vec<String> {
    let is_visible = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    let entries = WalkDir::new(root.join(folder)).follow_links(true).into_iter().filter_entry(is_visible).flatten();
    let names = entries.filter_map(|entry| Some(entry.path().strip_prefix(root).ok()?.to_str()?.replace('\\', "/")));
    let mut files: Vec<_> = names.filter(|name| framework_of(name) == Some(framework)).collect();
    files.sort();
    files
}

fn left_out_folder(file: &str) -> Option<&'static str> {
    LEFT_OUT.into_iter().find(|folder| Path::new(file).starts_with(folder))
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
