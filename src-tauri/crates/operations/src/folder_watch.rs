//! Rings when something changes in chosen folders of one tree.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use merak_base::{Failure, Result};
use notify::{ErrorKind, Event, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;
use tokio::sync::mpsc::UnboundedSender;

/// Linux needs a watch for each folder, so a recursive one would descend into every dependency. macOS allows a process
/// only a few watches, and on Windows a watched folder keeps its parent from being renamed.
const WATCHES_WHOLE_TREE: bool = !cfg!(target_os = "linux");

pub struct FolderWatch {
    watcher: RecommendedWatcher,
    folders: Arc<Mutex<HashSet<PathBuf>>>,
    is_of_whole_tree: bool,
}

impl FolderWatch {
    pub fn new(root: &Path, bell: UnboundedSender<()>) -> Result<Self> {
        Self::start(root, bell, WATCHES_WHOLE_TREE).map_err(|error| Failure::storage(root, error))
    }

    fn start(root: &Path, bell: UnboundedSender<()>, is_of_whole_tree: bool) -> notify::Result<Self> {
        let folders = Arc::new(Mutex::new(HashSet::new()));
        let chosen = folders.clone();
        let mut watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
            if event.ok().is_none_or(|event| concerns(&event, &chosen.lock())) {
                let _ = bell.send(());
            }
        })?;
        if is_of_whole_tree {
            watcher.watch(root, RecursiveMode::Recursive)?;
        }
        Ok(Self { watcher, folders, is_of_whole_tree })
    }

    /// Covers what lies directly in `folder`.
    pub fn add(&mut self, folder: &Path) -> Result<()> {
        self.folders.lock().insert(folder.into());
        if self.is_of_whole_tree {
            return Ok(());
        }
        match self.watcher.watch(folder, RecursiveMode::NonRecursive) {
            Err(error) if matches!(error.kind, ErrorKind::MaxFilesWatch) => Err(Failure::storage(folder, error)),
            // A folder that has just gone, or that we may not read, has no files to tell of.
            _ => Ok(()),
        }
    }
}

fn concerns(event: &Event, folders: &HashSet<PathBuf>) -> bool {
    let is_chosen = |path: &PathBuf| path.ancestors().take(2).any(|folder| folders.contains(folder));
    // Scanning opens folders, which must not ring.
    event.need_rescan() || (!event.kind.is_access() && event.paths.iter().any(is_chosen))
}

#[cfg(test)]
mod tests {
    use notify::EventKind;

    use super::*;

    #[tokio::test]
    async fn a_save_deep_in_the_tree_rings_with_either_kind_of_watch() {
        for is_of_whole_tree in [false, true] {
            let project = tempfile::tempdir().unwrap();
            let root = project.path().canonicalize().unwrap();
            let deep = root.join("src").join("tools");
            std::fs::create_dir_all(&deep).unwrap();
            let (bell, mut rung) = tokio::sync::mpsc::unbounded_channel();
            let mut watch = FolderWatch::start(&root, bell, is_of_whole_tree).unwrap();
            watch.add(&deep).unwrap();
            std::fs::write(deep.join("search.js"), "saved").unwrap();
            let rang = tokio::time::timeout(std::time::Duration::from_secs(30), rung.recv()).await;
            assert_eq!(rang, Ok(Some(())));
        }
    }

    #[test]
    fn a_change_within_a_dependency_does_not_ring() {
        let folders = HashSet::from([PathBuf::from("/shop")]);
        let rings = |path: &str| concerns(&Event::new(EventKind::Any).add_path(path.into()), &folders);
        assert!(rings("/shop/server.js") && rings("/shop"));
        assert!(!rings("/shop/node_modules/zod/index.js"));
    }
}
