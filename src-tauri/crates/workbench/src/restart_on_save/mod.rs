//! Restart on save: a change in a profile's folder restarts its server, compares its lists and repeats the last call.

mod repeat;
mod saves;
mod write_meter;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexSet;
use merak_analysis::diff::{self, CatalogDiff, Snapshot};
use merak_base::{Failure, FailureCode, Result};
use merak_client::ConnectionState;
use merak_operations::eval::CaseStore;
use merak_operations::saved::SavedCallStore;
use merak_operations::snapshot::snapshot_of;
use merak_operations::sources::{self, Sources};
use merak_profiles::{Profile, Server};
use merak_wire::ServerId;
use merak_wire::text::counted;
use parking_lot::Mutex;
use serde::Serialize;
use tokio_util::task::AbortOnDropHandle;
use ts_rs::TS;

use self::repeat::{Repeat, RepeatState};
use self::saves::{Activity, Save, Saves};
use crate::calls::Calls;
use crate::changes::Topic;
use crate::servers::{Connections, RunId, ServerEvent, Servers};
use crate::shared::{Shared, millis};

/// A server may write a file just after it has answered, and the news takes a moment to arrive.
const AFTERMATH_MICROS: i64 = 300_000;
/// Where Merak cannot see who writes, a file that changes this long after a start or a call may still be the server's.
const LONGEST_ECHO_MICROS: i64 = 10_000_000;
const MOST_FILES_NAMED: usize = 5;
/// A server at a URL without a command is restarted by its own tools, which need this long to stop the old one.
const HTTP_PAUSE: Duration = Duration::from_secs(1);
const HTTP_ATTEMPTS: usize = 10;

pub struct RestartOnSave {
    shared: Shared,
    connections: Arc<Connections>,
    servers: Arc<Servers>,
    calls: Arc<Calls>,
    folders: Mutex<HashMap<ServerId, FollowedFolder>>,
}

struct FollowedFolder {
    /// The parts of the profile that it was set up from.
    profile: Profile,
    _task: AbortOnDropHandle<()>,
    /// What the server listed before the save. It outlasts restarts that fail.
    lists_before: Option<Snapshot>,
    /// When the server's last start ended, well or badly.
    started_at: i64,
    latest: Option<Restart>,
    own_files: IndexSet<String>,
}

#[derive(Debug, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RestartView {
    latest: Option<Restart>,
    /// The first few files that were taken for the server's own output since the last save.
    own_files: Vec<String>,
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
    repeat: Option<Repeat>,
    /// The run that this is about. After a start by hand it is no longer shown.
    #[serde(skip)]
    run: Option<RunId>,
}

impl RestartOnSave {
    pub fn new(
        shared: &Shared,
        connections: &Arc<Connections>,
        servers: &Arc<Servers>,
        calls: &Arc<Calls>,
    ) -> Arc<Self> {
        let restarts = Arc::new(Self {
            shared: shared.clone(),
            connections: connections.clone(),
            servers: servers.clone(),
            calls: calls.clone(),
            folders: Mutex::default(),
        });
        connections.subscribe(&restarts, |restarts, event| match *event {
            ServerEvent::Starting(server) => _ = restarts.shared.notices.report(restarts.follow(server)),
            ServerEvent::Listed(server) => _ = restarts.edit(server, |folder| folder.started_at = merak_capture::now()),
            ServerEvent::Closed(server) => _ = restarts.folders.lock().remove(server),
            _ => {}
        });
        restarts
    }

    /// With no folder, it is switched off.
    pub fn set_folder(self: &Arc<Self>, server: &ServerId, folder: Option<String>) -> Result<()> {
        let mut wanted = self.servers.get(server)?;
        wanted.profile.watch_folder.clone_from(&folder);
        self.follow(&wanted)?;
        self.servers.edit_profile(server, |profile| profile.watch_folder = folder)
    }

    pub fn suggest_folder(&self, server: &ServerId) -> Result<Option<String>> {
        Ok(sources::likely_folder(&self.servers.get(server)?.profile).map(|folder| folder.display().to_string()))
    }

    pub fn view(&self, server: &ServerId) -> RestartView {
        self.drop_overtaken_offer(server);
        let run = self.connections.run_of(server);
        let view = |folder: &FollowedFolder| RestartView {
            latest: folder.latest.clone().filter(|latest| latest.run.is_none() || latest.run == run),
            own_files: folder.own_files.iter().take(MOST_FILES_NAMED).cloned().collect(),
        };
        self.folders.lock().get(server).map(view).unwrap_or_default()
    }

    /// Lets a restart call a tool again although it may write, or takes that back.
    pub fn allow_repeat(&self, server: &ServerId, tool: &str, is_allowed: bool) -> Result<()> {
        self.servers.edit_profile(server, |profile| {
            profile.repeat_on_save.retain(|allowed| allowed != tool);
            profile.repeat_on_save.extend(is_allowed.then(|| tool.to_owned()));
        })
    }

    /// Makes the call that the latest restart has offered. Asked twice, it makes it once.
    pub fn accept_repeat(&self, server: &ServerId) -> Result<()> {
        self.drop_overtaken_offer(server);
        let offered = self.edit_latest(server, |latest| {
            latest.repeat.take_if(|repeat| matches!(repeat.state, RepeatState::Offered { .. }))
        });
        let Some(mut repeat) = offered.flatten() else { return Ok(()) };
        let made = repeat.make(&self.calls);
        self.edit_latest(server, |latest| latest.repeat = Some(repeat));
        made
    }

    fn drop_overtaken_offer(&self, server: &ServerId) {
        let mut folders = self.folders.lock();
        if let Some(latest) = folders.get_mut(server).and_then(|folder| folder.latest.as_mut()) {
            latest.repeat.take_if(|repeat| repeat.is_overtaken(&self.calls));
        }
    }

    /// Starts, changes or ends the following of a server's folder, to match its profile.
    fn follow(self: &Arc<Self>, server: &Server) -> Result<()> {
        let Profile { command, args, cwd, watch_folder, .. } = server.profile.clone();
        let profile = Profile { command, args, cwd, watch_folder, ..Profile::default() };
        let Some(folder) = &profile.watch_folder else {
            self.folders.lock().remove(&server.id);
            return Ok(());
        };
        if self.folders.lock().get(&server.id).is_some_and(|followed| followed.profile == profile) {
            return Ok(());
        }
        let saves = Saves::new(Sources::new(folder, &profile, self.shared.home.path(""))?)?;
        let task = self.shared.runtime.spawn(self.clone().restart_on_each(server.id.clone(), saves));
        let followed = FollowedFolder {
            profile,
            _task: AbortOnDropHandle::new(task),
            lists_before: None,
            started_at: 0,
            latest: None,
            own_files: IndexSet::new(),
        };
        self.folders.lock().insert(server.id.clone(), followed);
        Ok(())
    }

    fn edit<R>(&self, server: &ServerId, edit: impl FnOnce(&mut FollowedFolder) -> R) -> Option<R> {
        let outcome = self.folders.lock().get_mut(server).map(edit);
        self.shared.changes.mark(Topic::Servers);
        outcome
    }

    fn edit_latest<R>(&self, server: &ServerId, edit: impl FnOnce(&mut Restart) -> R) -> Option<R> {
        self.edit(server, |folder| folder.latest.as_mut().map(edit)).flatten()
    }

    fn state_of(&self, server: &ServerId) -> ConnectionState {
        self.connections.get(server).map_or(ConnectionState::Idle, |connection| connection.status().state)
    }

    fn activity(&self, server: &ServerId) -> Activity {
        let (state, open) = (self.state_of(server), self.connections.find(server));
        let has_worked_within = |micros| {
            let since = merak_capture::now() - micros;
            let has_started = self.folders.lock().get(server).is_some_and(|folder| folder.started_at > since);
            has_started || self.calls.has_worked_since(server, since)
        };
        let is_listing = open.as_ref().is_some_and(|open| open.connection.catalog().is_loading);
        Activity {
            is_working: is_listing || state == ConnectionState::Connecting || has_worked_within(AFTERMATH_MICROS),
            has_long_rested: !has_worked_within(LONGEST_ECHO_MICROS),
            is_stopped: state != ConnectionState::Connected
                && open.as_ref().is_none_or(|open| open.server.profile.has_command()),
            process: open.and_then(|open| open.connection.process_id()),
        }
    }

    /// The linked files, whatever their names. Saving a test must not cost the server its state.
    fn test_files(&self, server: &ServerId) -> Vec<PathBuf> {
        let home = &self.shared.home;
        let links = [SavedCallStore::new(home).linked_file(server), CaseStore::new(home, server).linked_file()];
        links.into_iter().filter_map(|link| link.ok()??.canonicalize().ok()).collect()
    }

    async fn restart_on_each(self: Arc<Self>, server: ServerId, mut saves: Saves) {
        // A new save, or the end of this task, ends the attempts of the last one.
        let mut restarting = tokio::task::JoinSet::new();
        loop {
            let stopped = |failure: Failure| failure.fix("That folder no longer restarts its server.");
            let save = saves.next(|| self.activity(&server), || self.test_files(&server)).await;
            let Some(save) = self.shared.notices.report(save.map_err(stopped)) else {
                self.folders.lock().remove(&server);
                return;
            };
            // Only what the user has started is started again.
            if !save.files.is_empty() && self.state_of(&server) != ConnectionState::Idle {
                restarting.shutdown().await;
                self.begin_restart(&server, &save);
                restarting.spawn(self.clone().restart(server.clone(), describe_save(&save), save.is_by_person));
            }
            let is_news = |folder: &FollowedFolder| save.ignored.iter().any(|file| !folder.own_files.contains(file));
            if self.folders.lock().get(&server).is_some_and(is_news) {
                self.edit(&server, |folder| folder.own_files.extend(save.ignored));
            }
        }
    }

    fn lists_of(&self, server: &ServerId) -> Option<Snapshot> {
        let (catalog, handshake) = self.servers.lists(server).ok().filter(|(catalog, _)| catalog.version > 0)?;
        Some(snapshot_of(&catalog, handshake.as_ref()))
    }

    fn begin_restart(&self, server: &ServerId, save: &Save) {
        let (lists, at) = (self.lists_of(server), millis(merak_capture::now()));
        let files = save.files.iter().take(MOST_FILES_NAMED).cloned().collect();
        self.edit(server, |folder| {
            folder.lists_before = folder.lists_before.take().or(lists);
            folder.own_files.clear();
            folder.latest =
                Some(Restart { at, files, count: save.files.len(), changes: None, repeat: None, run: None });
        });
    }

    async fn restart(self: Arc<Self>, server: ServerId, cause: String, is_by_person: bool) {
        let is_remote = self.servers.get(&server).is_ok_and(|server| !server.profile.has_command());
        for _ in 0..HTTP_ATTEMPTS {
            if is_remote {
                tokio::time::sleep(HTTP_PAUSE).await;
            }
            if self.state_of(&server) == ConnectionState::Idle {
                return;
            }
            let connect = |server| self.connections.connect_because(server, None, Some(&cause));
            let Some(listed) = self.shared.notices.report(self.servers.get(&server).and_then(connect)) else { return };
            let run = self.connections.run_of(&server);
            self.edit_latest(&server, |latest| latest.run = run);
            match listed.await {
                Ok(()) => {
                    let _ = tokio::task::spawn_blocking(move || self.after_restart(&server, is_by_person)).await;
                    return;
                }
                Err(failure) if is_remote && failure.code == FailureCode::Unreachable => {}
                Err(_) => {
                    self.edit(&server, |folder| folder.started_at = merak_capture::now());
                    return;
                }
            }
        }
    }

    fn after_restart(&self, server: &ServerId, is_by_person: bool) {
        let repeat = Repeat::after_restart(&self.servers, &self.calls, server, is_by_person);
        let lists = self.edit(server, |folder| folder.lists_before.take()).flatten().zip(self.lists_of(server));
        let changes = lists.map(|(before, now)| diff::diff(&before, &now)).unwrap_or_default();
        if let Some(open) = self.connections.find(server).filter(|_| !changes.changes.is_empty()) {
            open.remark_on_start(format!("{} in its lists", counted(changes.changes.len(), "change")));
        }
        self.edit_latest(server, |latest| (latest.changes, latest.repeat) = (Some(changes), repeat));
    }
}

fn describe_save(save: &Save) -> String {
    let first = save.files.iter().take(1).cloned().collect::<String>();
    match save.files.len() {
        ..=1 => format!("{first} saved"),
        count => format!("{first} and {} saved", counted(count - 1, "more file")),
    }
}
