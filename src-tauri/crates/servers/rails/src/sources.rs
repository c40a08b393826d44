//! Noticing edits. The files are looked at on every call, because a watcher's event can come after the call does.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use walkdir::{DirEntry, WalkDir};

/// What an app writes or serves, at its top.
const NOT_SOURCES: &[&str] = &["coverage", "log", "public", "storage", "tmp", "vendor/bundle", "vendor/cache"];
/// Code, and data that code may read as it loads. Views are absent: only a run reads them, and it does so anew.
const EXTENSIONS: &[&str] = &["rb", "yml", "yaml", "json", "csv", "sql"];
const BOOT_FILES: &[&str] = &["Gemfile", "gems.", ".env", ".ruby-version", ".tool-versions", "mise.toml"];

#[derive(Default)]
pub struct Sources(BTreeMap<PathBuf, Source>);

#[derive(Clone, PartialEq)]
struct Source {
    is_read_at_boot: bool,
    /// None for a folder, where only its being there counts.
    stamp: Option<Stamp>,
}

#[derive(Clone, PartialEq)]
struct Stamp {
    size: u64,
    modified: Option<SystemTime>,
    /// Unlike the time of modification, this cannot be set back.
    #[cfg(unix)]
    changed: (i64, i64),
}

pub enum Changes {
    /// The worker may be able to take these in.
    Code(Vec<PathBuf>),
    Boot(PathBuf),
}

impl Sources {
    pub fn scan<'a>(roots: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        let mut sources = Self::default();
        roots.into_iter().for_each(|root| sources.add(root));
        sources
    }

    pub fn add(&mut self, root: &Path) {
        let inside = |entry: &DirEntry| entry.path().strip_prefix(root).unwrap_or(entry.path()).to_owned();
        let walk = WalkDir::new(root).follow_links(true).min_depth(1).into_iter();
        for entry in
            walk.filter_entry(|entry| !entry.file_type().is_dir() || may_hold_sources(&inside(entry))).flatten()
        {
            if let Some(source) = source(&entry, &inside(&entry)) {
                self.0.insert(entry.into_path(), source);
            }
        }
    }

    /// Bundler writes the lock file while the app boots, which is no reason to boot again.
    pub fn accept_lock_file(&mut self, root: &Path) {
        for path in ["Gemfile.lock", "gems.locked"].map(|name| root.join(name)) {
            if let Ok(metadata) = path.metadata() {
                self.0.insert(path, Source { is_read_at_boot: true, stamp: Some(Stamp::of(&metadata)) });
            }
        }
    }

    pub fn changes_since(&self, earlier: &Self) -> Changes {
        let edited = self.0.iter().filter(|(path, source)| earlier.0.get(*path) != Some(source));
        let removed = earlier.0.iter().filter(|(path, _)| !self.0.contains_key(*path));
        let changed: Vec<_> = edited.chain(removed).collect();
        match changed.iter().find(|(_, source)| source.is_read_at_boot) {
            Some((path, _)) => Changes::Boot(path.into()),
            None => Changes::Code(changed.into_iter().map(|(path, _)| path.clone()).collect()),
        }
    }
}

impl Stamp {
    fn of(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;
        Self {
            size: metadata.len(),
            modified: metadata.modified().ok(),
            #[cfg(unix)]
            changed: (metadata.ctime(), metadata.ctime_nsec()),
        }
    }
}

fn may_hold_sources(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let is_tooling = name == "node_modules" || name.starts_with('.');
    !is_tooling && !NOT_SOURCES.iter().any(|other| folder == Path::new(other))
}

fn source(entry: &DirEntry, path: &Path) -> Option<Source> {
    let name = entry.file_name().to_str()?;
    let folders: Vec<_> = path.parent()?.iter().filter_map(|folder| folder.to_str()).collect();
    if entry.file_type().is_dir() {
        // Rails lists the folders to autoload from only once.
        let is_autoload_root = folders.last() == Some(&"app") || name == "concerns";
        return is_autoload_root.then_some(Source { is_read_at_boot: true, stamp: None });
    }
    let extension = path.extension().and_then(|extension| extension.to_str()).unwrap_or_default();
    // The first of these names decides, so that an engine's config counts and app/models/config does not.
    let area = folders.iter().position(|folder| ["app", "lib", "config", "db"].contains(folder));
    let is_read_at_boot = match area.map_or(&[][..], |area| &folders[area..]) {
        [] if extension == "gemspec" || BOOT_FILES.iter().any(|start| name.starts_with(start)) => true,
        ["config"] if name == "routes.rb" => false,
        ["config", "routes", ..] => false,
        ["config", ..] if !name.starts_with('.') && !name.ends_with('~') => true,
        _ if !EXTENSIONS.contains(&extension) => return None,
        ["db", ..] => true,
        _ => false,
    };
    Some(Source { is_read_at_boot, stamp: Some(Stamp::of(&entry.metadata().ok()?)) })
}
