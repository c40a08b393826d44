//! Noticing what other programs write into the data folder: their captures join the timeline, live.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use merak_base::Result;
use merak_capture::Store;
use merak_client::auth::SIGN_INS_FILE;
use merak_operations::steering::Steering;
use merak_profiles::Profiles;
use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use crate::changes::Topic;
use crate::servers::Servers;
use crate::shared::Shared;
use crate::timelines::Timelines;

/// SQLite commits through shared memory, which no file watcher sees. So a live capture is polled, and nothing else is.
const POLL: Duration = Duration::from_millis(100);

enum Wake {
    /// It has appeared or gone.
    File(PathBuf),
    OtherTimeline,
    End,
}

pub struct Follower {
    shared: Shared,
    timelines: Arc<Timelines>,
    servers: Arc<Servers>,
    wakes: Sender<Wake>,
}

impl Follower {
    pub fn start(shared: &Shared, timelines: &Arc<Timelines>, servers: &Arc<Servers>) -> Arc<Self> {
        let (wakes, woken) = mpsc::channel();
        let follower =
            Arc::new(Self { shared: shared.clone(), timelines: timelines.clone(), servers: servers.clone(), wakes });
        let watcher = follower.watch_folders().inspect_err(|error| {
            shared.notices.warn(format!("Captures of other programs will not appear by themselves: {error}"));
        });
        let following = follower.clone();
        std::thread::spawn(move || {
            let _watcher = watcher;
            following.follow(&woken);
        });
        follower
    }

    /// Shows earlier captures, or with none the live timeline, and lists their servers.
    pub fn show(&self, captures: Option<Vec<String>>) -> Result<()> {
        self.timelines.show(captures)?;
        self.servers.refresh_observed();
        let _ = self.wakes.send(Wake::OtherTimeline);
        Ok(())
    }

    /// Lets go of the data folder.
    pub fn shut_down(&self) {
        let _ = self.wakes.send(Wake::End);
    }

    fn watch_folders(&self) -> notify::Result<impl Watcher + use<>> {
        let wakes = self.wakes.clone();
        let wake = move |event: notify::Result<notify::Event>| {
            for path in event.into_iter().flat_map(|event| event.paths) {
                let _ = wakes.send(Wake::File(path));
            }
        };
        // Not writes, of which a flood makes thousands a second.
        let names_a_file = EventKindMask::CREATE | EventKindMask::REMOVE | EventKindMask::MODIFY_NAME;
        let mut watcher = RecommendedWatcher::new(wake, Config::default().with_event_kinds(names_a_file))?;
        let captures = self.shared.home.captures();
        captures.create_folder()?;
        for folder in captures.folder().ancestors().take(2) {
            watcher.watch(folder, RecursiveMode::NonRecursive)?;
        }
        Ok(watcher)
    }

    fn follow(&self, woken: &Receiver<Wake>) {
        let (store, changes) = (self.shared.home.captures(), &self.shared.changes);
        let mut arrivals: Vec<_> = store.paths().into_iter().filter(|path| Store::is_live(path)).collect();
        let mut live = 0;
        loop {
            // A capture that was just created has no tables yet, and is tried again.
            arrivals.retain(|path| {
                let is_live = Store::is_live(path);
                self.timelines.add_live(path).is_err() && is_live
            });
            if std::mem::replace(&mut live, self.poll()) != live {
                changes.mark(Topic::Captures);
            }
            self.servers.refresh_observed();
            match woken.recv_timeout(if live == 0 && arrivals.is_empty() { Duration::MAX } else { POLL }) {
                Ok(Wake::File(path)) if (store.holds(&path) || Store::is_import(&path)) && !path.exists() => {
                    self.timelines.remove(&path);
                    changes.mark(Topic::Captures);
                }
                Ok(Wake::File(path)) if Store::is_import(&path) => changes.mark(Topic::Captures),
                Ok(Wake::File(path)) if store.holds(&path) => arrivals.push(path),
                Ok(Wake::File(path)) if self.describes_servers(&path) => changes.mark(Topic::Servers),
                Ok(Wake::End) | Err(RecvTimeoutError::Disconnected) => return,
                _ => {}
            }
        }
    }

    fn describes_servers(&self, path: &Path) -> bool {
        let home = &self.shared.home;
        path.ends_with(SIGN_INS_FILE) || path == Profiles::new(home).path() || path == Steering::new(home).path()
    }

    /// Reads on in other programs' live captures, and counts them. Our own announce their commits.
    fn poll(&self) -> usize {
        let timeline = self.timelines.shown();
        let foreign =
            || timeline.live().iter().filter(|reader| reader.meta().program_started != self.shared.started).count();
        if foreign() > 0 && self.timelines.refresh(&timeline) {
            self.shared.changes.mark(Topic::Timeline);
        }
        foreign()
    }
}
