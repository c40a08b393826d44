//! Noticing what other programs write into the data folder: their captures join the timeline, live.

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use merak_capture::{Store, Timeline};
use merak_wire::Severity;
use notify::event::{EventKind, ModifyKind};
use notify::{RecursiveMode, Watcher};

use crate::steering::Steering;
use crate::{Topic, Workbench};

/// SQLite commits through shared memory, which no file watcher sees. So a live capture is polled, and nothing else is.
const POLL: Duration = Duration::from_millis(100);

/// A file that has appeared or gone, or none to have the follower look around.
pub type Nudge = Option<PathBuf>;

impl Workbench {
    pub(crate) fn follow_other_writers(&self, nudges: Receiver<Nudge>) {
        let watcher = self.watch_folders().inspect_err(|error| {
            self.notify(
                Severity::Warning,
                format!("Captures of other programs will not appear by themselves: {error}"),
            );
        });
        let workbench = self.clone();
        std::thread::spawn(move || {
            let _watcher = watcher;
            workbench.prune_captures();
            workbench.follow(&nudges);
        });
    }

    /// Starts polling, if a capture on show needs it.
    pub(crate) fn keep_following(&self) {
        let _ = self.nudges.send(None);
    }

    fn watch_folders(&self) -> notify::Result<impl Watcher + use<>> {
        let sender: mpsc::Sender<Nudge> = self.nudges.clone();
        let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            let names_a_file = |kind| {
                matches!(kind, EventKind::Create(_) | EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)))
            };
            for path in event.into_iter().filter(|event| names_a_file(event.kind)).flat_map(|event| event.paths) {
                let _ = sender.send(Some(path));
            }
        })?;
        let captures = self.home.captures();
        std::fs::create_dir_all(captures.folder())?;
        for folder in captures.folder().ancestors().take(2) {
            watcher.watch(folder, RecursiveMode::NonRecursive)?;
        }
        Ok(watcher)
    }

    fn follow(&self, nudges: &Receiver<Nudge>) {
        let store = self.home.captures();
        let mut arrivals: Vec<_> = store.paths().into_iter().filter(|path| Store::is_live(path)).collect();
        let mut live = 0;
        loop {
            // A capture that was just created has no tables yet, and is tried again.
            arrivals.retain(|path| {
                let is_live = Store::is_live(path);
                let added = self.timelines.lock().live.add(path);
                self.changes.mark(Topic::Captures);
                self.changes.mark(Topic::Timeline);
                added.is_err() && is_live
            });
            if std::mem::replace(&mut live, self.poll()) != live {
                self.changes.mark(Topic::Captures);
            }
            self.refresh_watched();
            let wait = if live == 0 && arrivals.is_empty() { Duration::MAX } else { POLL };
            match nudges.recv_timeout(wait) {
                Ok(Some(path)) if Store::is_import(&path) => self.changes.mark(Topic::Captures),
                Ok(Some(path)) if path.ends_with(merak_engine::auth::SIGN_INS_FILE) => {
                    self.changes.mark(Topic::Servers)
                }
                Ok(Some(path)) if store.holds(&path) => arrivals.push(path),
                Ok(Some(path)) if path == self.home.profiles().path() || path == Steering::new(&self.home).path() => {
                    self.changes.mark(Topic::Servers)
                }
                Err(RecvTimeoutError::Disconnected) => return,
                _ => {}
            }
        }
    }

    /// Reads on in other programs' live captures, and counts them. Our own announce their commits.
    fn poll(&self) -> usize {
        let foreign = |timeline: &Timeline| timeline.live().filter(|reader| reader.meta().run != self.run).count();
        let mut timelines = self.timelines.lock();
        if foreign(timelines.shown()) > 0 && self.catch_up(timelines.shown()) {
            self.changes.mark(Topic::Timeline);
        }
        foreign(timelines.shown())
    }
}
