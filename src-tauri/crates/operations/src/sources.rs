//! The files that a server is made of, and which of them have changed.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ignore::{DirEntry, WalkBuilder};
use merak_base::{Failure, Result};
use merak_profiles::Profile;
use tokio::sync::mpsc::UnboundedSender;

use crate::folder_watch::FolderWatch;

const MOST_FILES: usize = 20_000;
const MOST_FOLDERS: usize = 4_000;
const SKIPPED_FOLDERS: &[&str] = &["node_modules", "__pycache__", "site-packages", "target", "venv", "vendor"];
const SKIPPED_ENDINGS: &[&str] =
    &["~", "#", ".bak", ".db", "-journal", ".log", ".pid", ".pyc", "-shm", ".sqlite", ".sqlite3", ".tmp", "-wal"];
/// Merak's own files lie beside the code. Saving a test must not cost the server its state.
const OWN_ENDINGS: &[&str] = &[
    ".calls.json",
    ".evals.json",
    ".snapshot.json",
    "merak-calls.schema.json",
    "merak-evals.schema.json",
    ".merak",
    ".merak-lock",
];
const CODE: &str = "c cc cjs cpp cs css cts dart ex exs fs go h html java js jsx kt lua mjs mts php pl py rb rs scala sh \
                    svelte swift toml ts tsx vue zig";
const PROJECT_FILES: &[&str] = &["package.json", "pyproject.toml", "Cargo.toml", "go.mod", "Gemfile"];

#[derive(Clone)]
pub struct Sources {
    pub folder: PathBuf,
    /// Files that the command line names. They count even where git ignores them, as it does a build's output.
    entries: Vec<PathBuf>,
    /// Merak's data folder, which changes with every message.
    home: PathBuf,
}

/// The files as they were at one moment. While it lives, it rings for any change in their folders.
#[derive(Default)]
pub struct Scan {
    files: BTreeMap<PathBuf, (Option<SystemTime>, u64)>,
    folders: HashSet<PathBuf>,
    watch: Option<FolderWatch>,
}

impl Sources {
    pub fn new(folder: &str, profile: &Profile, home: PathBuf) -> Result<Self> {
        let given = Path::new(folder.trim());
        let under_home = given.strip_prefix("~").ok().and_then(|rest| Some(dirs::home_dir()?.join(rest)));
        let folder = under_home.unwrap_or_else(|| start_folder(profile).join(given));
        let folder = folder.canonicalize().map_err(|error| Failure::storage(&folder, error))?;
        if !folder.is_dir() {
            return Err(Failure::storage(&folder, "it is not a folder"));
        }
        let entries =
            named_files(profile).chain(unbuilt_files(profile)).filter(|file| file.starts_with(&folder)).collect();
        Ok(Self { folder, entries, home: home.canonicalize().unwrap_or(home) })
    }

    /// Whether a person or a compiler, rather than the running server, is the likely writer of this file.
    pub fn is_code(&self, file: &Path) -> bool {
        has_code_extension(file) || (self.is_entry(file) && file.extension().is_none())
    }

    /// Whether the command line names this file.
    pub fn is_entry(&self, file: &Path) -> bool {
        self.entries.iter().any(|entry| entry == file)
    }

    pub fn scan(&self, bell: &UnboundedSender<()>) -> Result<Scan> {
        let watch = FolderWatch::new(&self.folder, bell.clone())?;
        self.fill(Scan { watch: Some(watch), ..Scan::default() })
    }

    fn fill(&self, mut scan: Scan) -> Result<Scan> {
        self.walk(&self.folder, true, &mut scan)?;
        for entry in &self.entries {
            // A build may have removed these folders, and their parents tell when they are back.
            for folder in entry.ancestors().skip(1).take_while(|folder| *folder != self.folder) {
                scan.add_folder(folder)?;
            }
            let is_built_script = has_code_extension(entry) && !scan.files.contains_key(entry);
            if let Some(output) = entry.parent().filter(|_| is_built_script) {
                self.walk(output, false, &mut scan)?;
            }
            scan.add_file(entry);
        }
        scan.add_file(&self.folder.join(".env"));
        Ok(scan)
    }

    fn walk(&self, root: &Path, heeds_git: bool, scan: &mut Scan) -> Result<()> {
        let home = self.home.clone();
        let is_wanted = move |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            let is_skipped = SKIPPED_ENDINGS.iter().chain(OWN_ENDINGS).any(|ending| name.ends_with(ending));
            !is_skipped && !SKIPPED_FOLDERS.contains(&&*name) && entry.path() != home
        };
        let mut walk = WalkBuilder::new(root);
        walk.standard_filters(heeds_git).hidden(true).require_git(false).parents(false).filter_entry(is_wanted);
        for entry in walk.build().flatten() {
            if entry.file_type().is_some_and(|kind| kind.is_dir()) {
                scan.add_folder(entry.path())?;
            } else {
                scan.add_file(entry.path());
            }
            if scan.files.len() > MOST_FILES || scan.folders.len() > MOST_FOLDERS {
                let cause = format!("it holds more than {MOST_FILES} files or {MOST_FOLDERS} folders");
                return Err(Failure::storage(&self.folder, cause).fix("Watch the folder of the server's sources."));
            }
        }
        Ok(())
    }
}

impl Scan {
    fn add_folder(&mut self, folder: &Path) -> Result<()> {
        let is_new = self.folders.insert(folder.into());
        self.watch.as_mut().filter(|_| is_new).map_or(Ok(()), |watch| watch.add(folder))
    }

    fn add_file(&mut self, file: &Path) {
        if let Some(facts) = file.metadata().ok().filter(|facts| facts.is_file()) {
            self.files.insert(file.into(), (facts.modified().ok(), facts.len()));
        }
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.keys()
    }

    /// The files that were written, added or removed since `earlier`.
    pub fn changed_since(&self, earlier: &Self) -> Vec<PathBuf> {
        let written = self.files.iter().filter(|(file, stamp)| earlier.files.get(*file) != Some(stamp));
        let removed = earlier.files.iter().filter(|(file, _)| !self.files.contains_key(*file));
        written.chain(removed).map(|(file, _)| file.clone()).collect()
    }
}

/// A server's code as it was when the server started.
pub struct CodeAtStart {
    named_files: Vec<PathBuf>,
    project: Option<Sources>,
    scan: Scan,
}

impl CodeAtStart {
    pub fn read(profile: &Profile, home: &Path) -> Self {
        const RUN_A_PUBLISHED_SERVER: [&str; 5] = ["npx", "bunx", "uvx", "pipx", "docker"];
        let named_files: Vec<_> = named_files(profile).collect();
        let script = named_files.iter().rfind(|file| has_code_extension(file));
        let runs_local_code =
            profile.command.as_deref().is_some_and(|command| !RUN_A_PUBLISHED_SERVER.contains(&command));
        // `npm start` and `python -m shop` name no file, but run the project that they start in.
        let start = Some(start_folder(profile)).filter(|folder| profile.cwd.is_some() || is_project(folder));
        let of_program = || named_files.first()?.ancestors().take(5).find(|folder| is_project(folder)).map(Into::into);
        let folder =
            script.and_then(|script| project_of(script)).or(start.filter(|_| runs_local_code)).or_else(of_program);
        let project = folder.and_then(|folder| Sources::new(&folder.to_string_lossy(), profile, home.into()).ok());
        let mut code = Self { named_files, project, scan: Scan::default() };
        // Of a folder that is too large to walk, the named files still count.
        code.scan = code.scan_now().unwrap_or_else(|_| {
            code.project = None;
            code.scan_now().unwrap_or_default()
        });
        code
    }

    fn scan_now(&self) -> Result<Scan> {
        let mut scan =
            self.project.as_ref().map(|project| project.fill(Scan::default())).transpose()?.unwrap_or_default();
        self.named_files.iter().for_each(|file| scan.add_file(file));
        Ok(scan)
    }

    /// Data files are not among them, since the server itself may write those.
    pub fn changed_files(&self) -> Result<Vec<PathBuf>> {
        let is_code =
            |file: &PathBuf| has_code_extension(file) || self.named_files.contains(file) || file.ends_with(".env");
        Ok(self.scan_now()?.changed_since(&self.scan).into_iter().filter(is_code).collect())
    }
}

/// The profile's own folder, or else the project that its script or program is in.
pub fn likely_folder(profile: &Profile) -> Option<PathBuf> {
    if profile.cwd.is_some() {
        return Some(start_folder(profile));
    }
    project_of(&named_files(profile).last()?)
}

fn project_of(file: &Path) -> Option<PathBuf> {
    file.ancestors().skip(1).take(4).find(|folder| is_project(folder)).or(file.parent()).map(Into::into)
}

fn is_project(folder: &Path) -> bool {
    PROJECT_FILES.iter().any(|file| folder.join(file).exists())
}

fn start_folder(profile: &Profile) -> PathBuf {
    std::env::current_dir().unwrap_or_default().join(profile.cwd.as_deref().unwrap_or_default())
}

/// The program, if it is given as a path, and the scripts among the arguments.
fn named_files(profile: &Profile) -> impl Iterator<Item = PathBuf> {
    let files = naming_words(profile).map(|word| start_folder(profile).join(word));
    files.filter_map(|file| file.canonicalize().ok()).filter(|file| file.is_file())
}

/// Those that would be named, had a build made them yet.
fn unbuilt_files(profile: &Profile) -> impl Iterator<Item = PathBuf> {
    let is_path = |word: &&String| word.contains(['/', '\\']) && !word.starts_with(['-', '@']) && !word.contains("://");
    let missing = naming_words(profile)
        .filter(is_path)
        .map(|word| start_folder(profile).join(word))
        .filter(|file| !file.exists());
    missing.filter_map(|file| {
        let folder = file.ancestors().find(|folder| folder.exists())?;
        Some(folder.canonicalize().ok()?.join(file.strip_prefix(folder).ok()?))
    })
}

fn naming_words(profile: &Profile) -> impl Iterator<Item = &String> {
    profile.command.iter().chain(profile.args.iter().filter(|word| has_code_extension(Path::new(word))))
}

fn has_code_extension(file: &Path) -> bool {
    file.extension().is_some_and(|extension| CODE.split_whitespace().any(|known| extension == known))
}
