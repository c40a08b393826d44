//! The folder that the server works in: which files it may read, and how it replaces one.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use parking_lot::{Mutex, MutexGuard};

use crate::Result;
use crate::tree::{self, MAX_SOURCE_BYTES};

/// How the names of an experiment's trial copies start.
pub const TRIAL_PREFIX: &str = "experiment_merak_";
const RUBY_EXTENSIONS: [&str; 7] = ["rb", "rake", "gemspec", "ru", "jbuilder", "builder", "thor"];
const RUBY_NAMES: [&str; 6] = ["Gemfile", "Rakefile", "Guardfile", "Capfile", "Vagrantfile", "Appraisals"];

pub struct Project {
    /// With every link resolved.
    root: PathBuf,
    writing: Mutex<()>,
}

/// The sole right to change the project's files, so that two calls cannot undo each other.
pub struct Writer<'p> {
    project: &'p Project,
    _turn: MutexGuard<'p, ()>,
}

#[derive(Default)]
pub struct Listing {
    /// Sorted, each once.
    pub files: Vec<PathBuf>,
    /// Why a folder could not be listed.
    pub failures: Vec<(PathBuf, String)>,
}

impl Project {
    pub fn open(given: &Path) -> Result<Self> {
        let root = fs::canonicalize(given)
            .map_err(|error| format!("The root {} cannot be opened: {error}", given.display()))?;
        let home = std::env::home_dir().and_then(|home| fs::canonicalize(home).ok());
        let problem = if !root.is_dir() {
            "is not a folder"
        } else if root.parent().is_none() {
            "is the whole disk"
        } else if home.is_some_and(|home| home.starts_with(&root)) {
            "takes in the whole home folder"
        } else if is_in_git(&root) {
            "is in .git"
        } else {
            return Ok(Self { root, writing: Mutex::default() });
        };
        Err(format!("The root {} {problem}. Start the server with --root and a project's folder.", root.display()))
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Relative to the root where it can be.
    pub fn name_of(&self, path: &Path) -> String {
        path.strip_prefix(&self.root).unwrap_or(path).display().to_string()
    }

    /// The real path of something that may be read and written.
    pub fn resolve(&self, given: &str) -> Result<PathBuf> {
        let path = fs::canonicalize(self.root.join(given)).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound if given.contains('*') => format!("{given} is a glob. Give a file or a folder."),
            io::ErrorKind::NotFound => format!("{given} does not exist. Paths start at {}", self.root.display()),
            _ => format!("{given} cannot be opened: {error}"),
        })?;
        if !path.starts_with(&self.root) {
            return Err(format!("{given} is outside the project's root, {}", self.root.display()));
        }
        if is_in_git(&path) || is_in_git(Path::new(given)) {
            return Err(format!("{given} is in .git, which is neither read nor written."));
        }
        Ok(path)
    }

    pub fn writer(&self) -> Writer<'_> {
        Writer { project: self, _turn: self.writing.lock() }
    }
}

impl Writer<'_> {
    /// Puts `content` in the file's place in one step, provided that it still holds `original`.
    pub fn replace(&self, path: &Path, original: &[u8], content: &[u8]) -> Result<()> {
        replace(path, original, content)
            .map_err(|why| format!("{} was left as it is: {why}", self.project.name_of(path)))
    }
}

fn replace(path: &Path, original: &[u8], content: &[u8]) -> io::Result<()> {
    let metadata = fs::metadata(path)?;
    if metadata.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    let mut staged = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    staged.write_all(content)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root can give a file away, and only root is likely to be editing another's.
        let _ = fchown(staged.as_file(), Some(metadata.uid()), Some(metadata.gid()));
    }
    staged.as_file().set_permissions(metadata.permissions())?;
    staged.as_file().sync_all()?;
    if fs::canonicalize(path)? != path || read(path)? != original {
        return Err(io::Error::other("something else changed it meanwhile"));
    }
    merak_base::put_in_place(staged, path)
}

pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    if metadata.len() > MAX_SOURCE_BYTES as u64 {
        return Err(io::Error::other(tree::too_large()));
    }
    let mut source = Vec::with_capacity(metadata.len() as usize);
    File::open(path)?.read_to_end(&mut source)?;
    Ok(source)
}

/// A file that is named counts whatever its name. In folders, links and hidden or git-ignored files are passed over.
pub fn ruby_files(paths: &[PathBuf]) -> Listing {
    let mut listing = Listing::default();
    for path in paths {
        for entry in ignore::WalkBuilder::new(path).filter_entry(|entry| !is_in_git(entry.path())).build() {
            match entry {
                Ok(entry) if entry.depth() == 0 && !path.is_dir() => listing.files.push(entry.into_path()),
                Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_file()) && is_ruby(entry.path()) => {
                    listing.files.push(entry.into_path());
                }
                Ok(_) => {}
                Err(error) => listing.failures.push((path.clone(), error.to_string())),
            }
        }
    }
    listing.files.sort();
    listing.files.dedup();
    listing
}

/// Git runs the hooks there, and its config can hold credentials.
fn is_in_git(path: &Path) -> bool {
    path.iter().any(|name| name.eq_ignore_ascii_case(".git"))
}

fn is_ruby(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let has_extension = path.extension().is_some_and(|found| RUBY_EXTENSIONS.iter().any(|known| found == *known));
    (has_extension || RUBY_NAMES.contains(&&*name)) && !name.starts_with(TRIAL_PREFIX)
}
