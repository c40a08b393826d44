//! Noticing that an editor has saved a file of tests which the window shows.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;

use crate::changes::{Changes, Topic};

pub struct LinkedFiles {
    changes: Arc<Changes>,
    topic: Topic,
    followed: Arc<Mutex<HashSet<PathBuf>>>,
    /// Made for the first file, since most windows have none.
    watcher: Mutex<Option<RecommendedWatcher>>,
}

impl LinkedFiles {
    /// `topic` is marked whenever one of the files changes.
    pub fn new(changes: &Arc<Changes>, topic: Topic) -> Self {
        Self { changes: changes.clone(), topic, followed: Arc::default(), watcher: Mutex::default() }
    }

    /// A file that cannot be followed is still read anew each time that it is listed or run.
    pub fn follow(&self, file: &Path) {
        let file = file.canonicalize().unwrap_or_else(|_| file.into());
        if !self.followed.lock().insert(file.clone()) {
            return;
        }
        let (changes, topic, followed) = (self.changes.clone(), self.topic, self.followed.clone());
        let on_event = move |event: notify::Result<notify::Event>| {
            let is_followed = |path: &PathBuf| followed.lock().contains(path);
            if event.is_ok_and(|event| !event.kind.is_access() && event.paths.iter().any(is_followed)) {
                changes.mark(topic);
            }
        };
        let mut watcher = self.watcher.lock();
        *watcher = watcher.take().or_else(|| notify::recommended_watcher(on_event).ok());
        // The folder, since editors replace a file rather than write into it.
        if let Some((watcher, folder)) = watcher.as_mut().zip(file.parent()) {
            let _ = watcher.watch(folder, RecursiveMode::NonRecursive);
        }
    }
}
