//! Each server's saved calls, and the verdicts on them in the server's present run.

mod progress;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use merak_base::{Failure, FailureCode, Result};
use merak_capture::Reader;
use merak_operations::muting::muted_rules;
use merak_operations::saved::{Outcome, Runner, SavedCall, SavedCallStore, file, from_rows};
use merak_operations::servers::{add_saved_calls, forget_unused_secrets};
use merak_wire::{RowSummary, ServerId};
use parking_lot::Mutex;
use serde::Serialize;
use ts_rs::TS;

use self::progress::{Progress, SavedState, SavedVerdict};
use crate::calls::Calls;
use crate::changes::Topic;
use crate::linked_files::LinkedFiles;
use crate::references::RecordRef;
use crate::servers::{Connections, ServerEvent, Servers};
use crate::shared::Shared;

pub struct SavedCalls {
    shared: Shared,
    connections: Arc<Connections>,
    servers: Arc<Servers>,
    calls: Arc<Calls>,
    store: SavedCallStore,
    linked_files: LinkedFiles,
    progress: Mutex<HashMap<ServerId, Progress>>,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SavedView {
    server: ServerId,
    former_name: Option<String>,
    call: SavedCall,
    verdict: Option<SavedVerdict>,
}

#[derive(Debug, Serialize, TS)]
pub struct SavedLink {
    server: ServerId,
    path: String,
    /// Why its calls cannot be read.
    failure: Option<Failure>,
}

impl SavedCalls {
    pub fn new(
        shared: &Shared,
        connections: &Arc<Connections>,
        servers: &Arc<Servers>,
        calls: &Arc<Calls>,
    ) -> Arc<Self> {
        let saved = Arc::new(Self {
            shared: shared.clone(),
            connections: connections.clone(),
            servers: servers.clone(),
            calls: calls.clone(),
            store: SavedCallStore::new(&shared.home),
            linked_files: LinkedFiles::new(&shared.changes, Topic::Calls),
            progress: Mutex::default(),
        });
        connections.subscribe(&saved, |saved, event| match event {
            // The verdicts were on the run before. Only a restart after a call's crash is part of their run.
            ServerEvent::Starting(server) if !saved.edit_progress(&server.id, |progress| progress.is_reconnecting) => {
                let _ = saved.stop(&server.id);
                saved.edit_progress(&server.id, Progress::reset);
            }
            ServerEvent::Disconnecting(server) | ServerEvent::Closed(server) => _ = saved.stop(server),
            _ => {}
        });
        saved
    }

    pub fn list(&self) -> Result<Vec<SavedView>> {
        let mut views = Vec::new();
        for server in self.store.servers()? {
            // What is wrong with a linked file shows with the link.
            let (calls, former_name) = (self.store.of(&server).unwrap_or_default(), self.store.former_name(&server)?);
            let progress = self.progress.lock();
            views.extend(calls.into_iter().map(|call| {
                let progress = progress.get(&server).filter(|progress| progress.judged.get(&call.name) == Some(&call));
                let verdict = progress.and_then(|progress| progress.verdicts.get(&call.name)).cloned();
                SavedView { server: server.clone(), former_name: former_name.clone(), call, verdict }
            }));
        }
        Ok(views)
    }

    pub fn links(&self) -> Result<Vec<SavedLink>> {
        let mut links = Vec::new();
        for server in self.store.servers()? {
            if let Some(path) = self.store.linked_file(&server)? {
                self.linked_files.follow(&path);
                links.push(SavedLink {
                    path: path.display().to_string(),
                    failure: self.store.of(&server).err(),
                    server,
                });
            }
        }
        Ok(links)
    }

    /// With no path, the link ends.
    pub fn link(&self, server: &ServerId, path: Option<&str>) -> Result<()> {
        if path.is_some() && self.store.linked_file(server)?.is_none() {
            // Calls from before typed secrets were hidden must not bring theirs into a repository.
            let stored = self.store.of(server)?;
            for (call, previous) in self.without_secrets(server, stored.clone())?.into_iter().zip(&stored) {
                self.store.put(server, call, Some(previous))?;
            }
        }
        if let (None, Err(failure)) = (path, self.store.of(server)) {
            self.shared
                .notices
                .warn(format!("No copy of the file's calls is kept, since it cannot be read. {failure}"));
        }
        let linked = path.map_or_else(|| self.store.unlink(server), |path| self.store.link(server, Path::new(path)));
        linked.inspect(|()| self.shared.changes.mark(Topic::Calls))
    }

    /// Saves the calls among some rows of the timeline, each for its own server, and counts them.
    pub fn add_rows(&self, rows: Vec<(Reader, RowSummary)>) -> Result<usize> {
        let (mut by_server, mut count) = (IndexMap::<_, Vec<_>>::new(), 0);
        for row in rows {
            by_server.entry(row.0.meta().server_id.clone()).or_default().push(row);
        }
        for (server, rows) in by_server {
            let calls = self.without_secrets(&server, from_rows(&rows, &self.store.of(&server)?)?)?;
            count += calls.len();
            self.store.append(&server, calls)?;
        }
        self.shared.changes.mark(Topic::Calls);
        Ok(count)
    }

    fn edit_progress<R>(&self, server: &ServerId, edit: impl FnOnce(&mut Progress) -> R) -> R {
        let outcome = edit(self.progress.lock().entry(server.clone()).or_default());
        self.shared.changes.mark(Topic::Calls);
        outcome
    }

    fn without_secrets(&self, server: &ServerId, calls: Vec<SavedCall>) -> Result<Vec<SavedCall>> {
        let hider = self.servers.secret_hider(server)?;
        calls.into_iter().map(|call| hider.saved_call(call)).collect()
    }

    pub fn put(&self, server: &ServerId, call: SavedCall, previous: Option<&SavedCall>) -> Result<()> {
        let call = self.servers.secret_hider(server)?.saved_call(call.checked()?)?;
        self.store.put(server, call.clone(), previous)?;
        self.edit_progress(server, |progress| {
            previous.map(|previous| progress.follow_replacement(&previous.name, &call))
        });
        self.follow_edits(server)
    }

    pub fn remove(&self, server: &ServerId, call: &SavedCall) -> Result<()> {
        self.store.remove(server, call)?;
        self.edit_progress(server, |progress| progress.follow_removal(&call.name));
        self.follow_edits(server)?;
        forget_unused_secrets(&self.shared.home, server)
    }

    pub fn move_by(&self, server: &ServerId, name: &str, places: i32) -> Result<()> {
        self.store.move_by(server, name, places as isize).and_then(|()| self.follow_edits(server))
    }

    pub fn export(&self, server: &ServerId, path: &str) -> Result<usize> {
        let calls = self.without_secrets(server, self.store.of(server)?)?;
        file::export(Path::new(path), &calls).map(|()| calls.len())
    }

    pub fn import(&self, server: &ServerId, path: &str) -> Result<usize> {
        let calls = self.without_secrets(server, file::read(Path::new(path))?)?;
        add_saved_calls(&self.shared.home, server, calls).inspect(|_| self.shared.changes.mark(Topic::Calls))
    }

    /// Runs one call, or with no name all of them, one after another since each may build on the last.
    pub fn run(self: &Arc<Self>, server: ServerId, name: Option<&str>) -> Result<()> {
        self.follow_edits(&server)?;
        let kept = self.edit_progress(&server, |progress| progress.kept.clone());
        let runner = Runner::new(self.connections.get(&server)?, muted_rules(&self.shared.home, &server)?, kept);
        let calls = name.map_or_else(|| self.store.of(&server), |name| Ok(vec![self.store.get(&server, name)?]))?;
        let was_working = self.edit_progress(&server, |progress| {
            // As in `merak run`, no call may pass on what an earlier run has kept.
            if name.is_none() && progress.queue.is_empty() {
                progress.kept.forget_all();
            }
            for call in calls {
                let state = progress.verdicts.get(&call.name).map(|verdict| verdict.state);
                if !matches!(state, Some(SavedState::Queued | SavedState::Running)) {
                    progress.enqueue(call);
                }
            }
            std::mem::replace(&mut progress.is_working, true)
        });
        if !was_working {
            self.shared.runtime.spawn(self.clone().work_through(server, runner));
        }
        Ok(())
    }

    async fn work_through(self: Arc<Self>, server: ServerId, runner: Runner) {
        let (linked_file, mut seen) = (self.store.linked_file(&server).unwrap_or_default(), None);
        loop {
            let file = linked_file.as_ref().and_then(|path| path.metadata().ok());
            let version = file.map(|file| (file.modified().ok(), file.len()));
            if std::mem::replace(&mut seen, version) != version {
                // What is wrong with the file shows with its link.
                let _ = self.follow_edits(&server);
            }
            let Some(call) = self.edit_progress(&server, Progress::start_next) else { break };
            let verdict = self.run_one(&server, &runner, &call).await;
            self.edit_progress(&server, |progress| match verdict {
                Ok(verdict) => progress.judge_running(verdict),
                Err(failure) if failure.code == FailureCode::Cancelled => {
                    let Some(name) = progress.running.take() else { return };
                    progress.verdicts.remove(&name);
                    // The later calls build on it. After Stop, those in the queue belong to a new run.
                    if progress.judged.contains_key(&name) {
                        progress.drop_queue();
                    }
                }
                Err(failure) => {
                    let problems = vec![format!("Not run. {failure}")];
                    let not_run = SavedVerdict { problems, ..SavedVerdict::new(SavedState::Failed, None) };
                    progress.verdicts.extend(progress.queue.drain(..).map(|call| (call.name, not_run.clone())));
                    progress.judge_running(not_run);
                }
            });
        }
    }

    fn follow_edits(&self, server: &ServerId) -> Result<()> {
        let calls = self.store.of(server)?;
        if let Some(name) = self.edit_progress(server, |progress| progress.follow_edits(calls)) {
            let why = format!("{name:?} was changed or removed while it waited");
            self.shared.notices.warn(format!("A run of saved calls has stopped, since {why}."));
        }
        Ok(())
    }

    /// The servers whose calls are being made, even where no row shows it.
    pub fn running(&self) -> Vec<ServerId> {
        self.progress.lock().iter().filter(|(_, progress)| progress.is_working).map(|(id, _)| id.clone()).collect()
    }

    /// The call opens no app, which would take the place of the verdicts.
    async fn run_one(&self, server: &ServerId, runner: &Runner, saved: &SavedCall) -> Result<SavedVerdict> {
        let filled = runner.filled(saved).ok();
        let pending =
            filled.map(|filled| self.calls.begin(server, Some(&filled.call()), &filled.arguments)).transpose()?;
        let running = SavedVerdict::new(SavedState::Running, pending.as_ref().map(|pending| pending.id));
        self.edit_progress(server, |progress| progress.judge_running(running.clone()));
        let is_last = || self.edit_progress(server, |progress| progress.queue.is_empty());
        let control = pending.as_ref().map(|pending| pending.control.clone()).unwrap_or_default();
        let reconnect = async {
            self.edit_progress(server, |progress| progress.is_reconnecting = true);
            let connecting = self.servers.connect(server);
            self.edit_progress(server, |progress| progress.is_reconnecting = false);
            connecting?.await
        };
        let outcome = runner.run(saved, is_last, control, reconnect).await;
        let request = pending.as_ref().and_then(|pending| {
            Some(RecordRef {
                capture: self.shared.capture_id(pending.connection.capture()),
                seq: pending.control.seq()?,
            })
        });
        if let Some(pending) = pending {
            let reply = outcome.as_ref().map_err(Clone::clone).and_then(|outcome| outcome.reply.clone());
            self.calls.finish(pending, reply.map(Some), outcome.as_ref().ok().map(|outcome| outcome.time));
        }
        let Outcome { problems, time, .. } = outcome?;
        let duration = request.is_some().then_some(time.as_secs_f64() * 1e3);
        let state = if problems.is_empty() { SavedState::Passed } else { SavedState::Failed };
        Ok(SavedVerdict { state, problems, request, duration, ..running })
    }

    pub fn stop(&self, server: &ServerId) -> Result<()> {
        let running = self.edit_progress(server, |progress| {
            progress.drop_queue();
            // However it ends now, that is no verdict.
            progress.running.as_ref().and_then(|name| progress.judged.remove(name));
            progress.running_id
        });
        running.map_or(Ok(()), |id| self.calls.cancel(id))
    }
}
