//! Restart on save: a change in a profile's folder restarts its server, compares its offer and repeats the last call.

mod saves;
mod sources;

use std::collections::HashMap;
use std::time::Duration;

use merak_analysis::diff::{self, CatalogDiff, Snapshot};
use merak_engine::profile::Profile;
use merak_engine::{ConnectionState, FailureCode, Result};
use serde::Serialize;
use tokio::task::AbortHandle;
use ts_rs::TS;

use self::saves::Saves;
use self::sources::Sources;
use crate::calls::CallView;
use crate::servers::ItemRef;
use crate::snapshots::snapshot_of;
use crate::{Topic, Workbench, millis};

/// A server may write a file just after it has answered, and the news takes a moment to arrive.
const AFTERMATH_MICROS: i64 = 300_000;
const MOST_FILES_NAMED: usize = 5;
/// A server at a URL is restarted by its own tools, which need this long to stop the old one.
const HTTP_PAUSE: Duration = Duration::from_secs(1);
const HTTP_ATTEMPTS: usize = 10;

commands! {
    watch_set(server: String, folder: Option<String>) -> ();
    watch_suggestion(server: String) -> Option<String>;
    watch_restart(server: String) -> Option<Restart>;
}

/// By server.
#[derive(Default)]
pub struct Watches(HashMap<String, Watch>);

struct Watch {
    /// The parts of the profile that it was set up from.
    profile: Profile,
    task: AbortHandle,
    /// What the server offered before the save. It outlasts restarts that fail.
    before: Option<Snapshot>,
    listed_at: i64,
    latest: Option<Restart>,
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// What the latest save led to.
#[derive(Debug, Clone, Serialize, TS)]
pub struct Restart {
    at: f64,
    /// The first few, and how many there are.
    files: Vec<String>,
    count: usize,
    /// Absent until the server has listed again.
    changes: Option<CatalogDiff>,
    rerun: Option<Rerun>,
}

#[derive(Debug, Clone, Serialize, TS)]
pub struct Rerun {
    item: ItemRef,
    /// The id of the new call, or else why none was made.
    call: Option<u32>,
    skipped: Option<String>,
    /// The call to compare it with.
    before: Option<CallView>,
}

impl Workbench {
    fn watch_set(&self, server: String, folder: Option<String>) -> Result<()> {
        let wanted = Profile { watch_folder: folder.clone(), ..self.profile(&server)? };
        self.watch(&server, &wanted)?;
        self.edit_profile(&server, |profile| profile.watch_folder = folder)
    }

    fn watch_suggestion(&self, server: String) -> Result<Option<String>> {
        Ok(sources::likely_folder(&self.profile(&server)?).map(|folder| folder.display().to_string()))
    }

    fn watch_restart(&self, server: String) -> Result<Option<Restart>> {
        Ok(self.watches.lock().0.get(&server).and_then(|watch| watch.latest.clone()))
    }

    /// Starts, changes or ends the watch of a server, to match its profile.
    pub(crate) fn watch(&self, server: &str, profile: &Profile) -> Result<()> {
        let Some(folder) = &profile.watch_folder else {
            self.unwatch(server);
            return Ok(());
        };
        let Profile { command, args, cwd, watch_folder, .. } = profile.clone();
        let profile = &Profile { command, args, cwd, watch_folder, ..Profile::default() };
        if self.watches.lock().0.get(server).is_some_and(|watch| watch.profile == *profile) {
            return Ok(());
        }
        let saves = Saves::new(Sources::new(folder, profile, self.home.path(""))?)?;
        let task = self.runtime.spawn(self.clone().follow_saves(server.to_owned(), saves)).abort_handle();
        let watch = Watch { profile: profile.clone(), task, before: None, listed_at: 0, latest: None };
        self.watches.lock().0.insert(server.into(), watch);
        Ok(())
    }

    pub(crate) fn unwatch(&self, server: &str) {
        self.watches.lock().0.remove(server);
    }

    fn edit_watch<R>(&self, server: &str, edit: impl FnOnce(&mut Watch) -> R) -> Option<R> {
        let outcome = self.watches.lock().0.get_mut(server).map(edit);
        self.changes.mark(Topic::Servers);
        outcome
    }

    fn state_of(&self, server: &str) -> ConnectionState {
        self.connection(server).map_or(ConnectionState::Idle, |connection| connection.status().state)
    }

    fn is_working(&self, server: &str) -> bool {
        let lately = merak_capture::now() - AFTERMATH_MICROS;
        let has_just_listed = self.watches.lock().0.get(server).is_some_and(|watch| watch.listed_at > lately);
        has_just_listed || self.state_of(server) == ConnectionState::Connecting || self.has_worked_since(server, lately)
    }

    async fn follow_saves(self, server: String, mut saves: Saves) {
        // A new save, or the end of the watch, ends the attempts of the last one.
        let mut restarting = tokio::task::JoinSet::new();
        loop {
            let files = match saves.next(|| self.is_working(&server)).await {
                Ok(files) => files,
                Err(failure) => {
                    self.notify_of(&failure.fix(format!("{server} is no longer restarted on save.")));
                    return self.unwatch(&server);
                }
            };
            // Only what the user has started is started again.
            if self.state_of(&server) != ConnectionState::Idle {
                self.begin_restart(&server, files);
                restarting.shutdown().await;
                restarting.spawn(self.clone().restart(server.clone()));
            }
        }
    }

    fn offer_of(&self, server: &str) -> Option<Snapshot> {
        let (catalog, handshake) = self.offering(server).ok().filter(|(catalog, _)| catalog.version > 0)?;
        Some(snapshot_of(&catalog, handshake.as_ref()))
    }

    fn begin_restart(&self, server: &str, mut files: Vec<String>) {
        let (offer, count) = (self.offer_of(server), files.len());
        files.truncate(MOST_FILES_NAMED);
        self.edit_watch(server, |watch| {
            watch.before = watch.before.take().or(offer);
            watch.latest = Some(Restart { at: millis(merak_capture::now()), files, count, changes: None, rerun: None });
        });
    }

    async fn restart(self, server: String) {
        let is_remote = self.profile(&server).is_ok_and(|profile| profile.url.is_some());
        let was_unreachable = || {
            let failure = self.connection(&server).ok().and_then(|connection| connection.status().failure);
            failure.is_some_and(|failure| failure.code == FailureCode::Unreachable)
        };
        for _ in 0..HTTP_ATTEMPTS {
            if is_remote {
                tokio::time::sleep(HTTP_PAUSE).await;
            }
            if self.state_of(&server) == ConnectionState::Idle {
                return;
            }
            let (tell, listed) = tokio::sync::oneshot::channel();
            let started = self.connect_then(&server, None, move |_| tell.send(()).unwrap_or_default());
            if started.inspect_err(|failure| self.notify_of(failure)).is_ok() && listed.await.is_ok() {
                let _ = tokio::task::spawn_blocking(move || self.after_restart(&server)).await;
                return;
            }
            if !is_remote || !was_unreachable() {
                return;
            }
        }
    }

    fn after_restart(&self, server: &str) {
        let before = self.edit_watch(server, |watch| {
            watch.listed_at = merak_capture::now();
            watch.before.take()
        });
        let rerun = self.rerun(server);
        let offers = before.flatten().zip(self.offer_of(server));
        let changes = offers.map(|(before, now)| diff::diff(&before, &now)).unwrap_or_default();
        self.edit_watch(server, |watch| {
            if let Some(latest) = &mut watch.latest {
                (latest.changes, latest.rerun) = (Some(changes), rerun);
            }
        });
    }

    fn rerun(&self, server: &str) -> Option<Rerun> {
        let (last, (catalog, _)) = (self.last_call(server)?, self.offering(server).ok()?);
        let started = match catalog.find(last.item.kind, &last.item.key) {
            None => Err("it is no longer listed".into()),
            Some(item) if item.summary.hints.iter().any(|hint| hint == "destructive") => {
                Err("it is marked destructive".into())
            }
            Some(_) => self.call_start_with(last.item.clone(), last.arguments, last.extras).map_err(|why| why.message),
        };
        Some(Rerun { item: last.item, call: started.clone().ok(), skipped: started.err(), before: last.answered })
    }
}
