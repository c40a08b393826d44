//! Each server's saved calls, and how their latest runs went.

use std::collections::{HashMap, VecDeque};
use std::path::Path;

use merak_engine::saved::{SavedCall, file, value_at};
use merak_engine::{Failure, FailureCode, Result};
use serde::Serialize;
use ts_rs::TS;

use crate::calls::CallExtras;
use crate::documents::DocumentRef;
use crate::servers::ItemRef;
use crate::{Topic, Workbench};

const LONGEST_OFFERED_VALUE: usize = 16 << 10;

commands! {
    saved_calls() -> Vec<SavedView>;
    saved_put(server: String, call: SavedCall, previous: Option<String>) -> ();
    saved_remove(server: String, name: String) -> ();
    saved_move(server: String, name: String, by: i32) -> ();
    saved_run(server: String, name: Option<String>) -> ();
    saved_stop(server: String) -> ();
    saved_export(server: String, path: String) -> usize;
    saved_import(server: String, path: String) -> usize;
    result_value(document: DocumentRef, path: String) -> Option<String>;
}

/// By server.
#[derive(Default)]
pub struct SavedRuns(HashMap<String, Runs>);

#[derive(Default)]
struct Runs {
    by_name: HashMap<String, SavedRun>,
    queue: VecDeque<SavedCall>,
    is_working: bool,
}

#[derive(Debug, Serialize, TS)]
pub struct SavedView {
    server: String,
    call: SavedCall,
    run: Option<SavedRun>,
}

#[derive(Debug, Clone, Serialize, TS)]
pub struct SavedRun {
    state: SavedState,
    /// The id of the call, once it is made.
    call: Option<u32>,
    misses: Vec<String>,
}

merak_wire::named_enum! {
    SavedState {
        Queued = "queued",
        Running = "running",
        Passed = "passed",
        Failed = "failed",
    }
}

impl Workbench {
    fn saved_calls(&self) -> Result<Vec<SavedView>> {
        let (stored, runs) = (self.home.saved_calls().read()?, self.saved_runs.lock());
        let calls = stored.servers.iter().flat_map(|(server, calls)| calls.iter().map(move |call| (server, call)));
        let view = |(server, call): (&String, &SavedCall)| SavedView {
            run: runs.0.get(server).and_then(|runs| runs.by_name.get(&call.name)).cloned(),
            server: server.clone(),
            call: call.clone(),
        };
        Ok(calls.map(view).collect())
    }

    fn saved_of(&self, server: &str) -> Result<Vec<SavedCall>> {
        Ok(self.home.saved_calls().read()?.servers.shift_remove(server).unwrap_or_default())
    }

    fn edit_saved<R>(&self, server: &str, edit: impl FnOnce(&mut Vec<SavedCall>) -> Result<R>) -> Result<R> {
        let outcome = self.home.saved_calls().update(|stored| {
            let outcome = edit(stored.servers.entry(server.into()).or_default());
            stored.servers.retain(|_, calls| !calls.is_empty());
            outcome
        });
        self.changes.mark(Topic::Calls);
        outcome
    }

    fn edit_runs<R>(&self, server: &str, edit: impl FnOnce(&mut Runs) -> R) -> R {
        let outcome = edit(self.saved_runs.lock().0.entry(server.into()).or_default());
        self.changes.mark(Topic::Calls);
        outcome
    }

    fn without_secrets(&self, server: &str, call: SavedCall) -> SavedCall {
        match self.connection(server) {
            Ok(connection) => call.masked(|text| connection.mask(text)),
            Err(_) => call,
        }
    }

    fn saved_put(&self, server: String, call: SavedCall, previous: Option<String>) -> Result<()> {
        let (call, name) = (self.without_secrets(&server, call).checked()?, previous.clone());
        self.edit_saved(&server, |calls| {
            let place = calls.iter().position(|known| Some(&known.name) == previous.as_ref());
            if calls.iter().position(|known| known.name == call.name).is_some_and(|taken| Some(taken) != place) {
                return Err(Failure::usage(format!("{server} already has a saved call named {:?}", call.name)));
            }
            match place {
                Some(place) => calls[place] = call,
                None => calls.push(call),
            }
            Ok(())
        })?;
        // Its verdict was on other expectations.
        self.edit_runs(&server, |runs| name.and_then(|name| runs.by_name.remove(&name)));
        Ok(())
    }

    fn saved_remove(&self, server: String, name: String) -> Result<()> {
        self.edit_saved(&server, |calls| Ok(calls.remove(place_of(calls, &name)?)))?;
        self.edit_runs(&server, |runs| {
            runs.by_name.remove(&name);
            runs.queue.retain(|call| call.name != name);
        });
        Ok(())
    }

    fn saved_move(&self, server: String, name: String, by: i32) -> Result<()> {
        self.edit_saved(&server, |calls| {
            let place = place_of(calls, &name)?;
            let call = calls.remove(place);
            calls.insert(place.saturating_add_signed(by as isize).min(calls.len()), call);
            Ok(())
        })
    }

    /// Runs one call, or with no name all of them, one after another since each may build on the last.
    fn saved_run(&self, server: String, name: Option<String>) -> Result<()> {
        self.connection(&server)?;
        let mut calls = self.saved_of(&server)?;
        if let Some(name) = name {
            calls = vec![calls.remove(place_of(&calls, &name)?)];
        }
        let was_working = self.edit_runs(&server, |runs| {
            calls.retain(|call| !runs.queue.contains(call));
            for call in calls {
                let queued = SavedRun { state: SavedState::Queued, call: None, misses: Vec::new() };
                runs.by_name.insert(call.name.clone(), queued);
                runs.queue.push_back(call);
            }
            std::mem::replace(&mut runs.is_working, true)
        });
        if !was_working {
            self.spawn(async move |workbench| workbench.work_through(&server).await);
        }
        Ok(())
    }

    async fn work_through(&self, server: &str) {
        let next = |runs: &mut Runs| {
            runs.is_working = !runs.queue.is_empty();
            runs.queue.pop_front()
        };
        while let Some(call) = self.edit_runs(server, next) {
            let run = self.run_saved(server, &call).await;
            self.edit_runs(server, |runs| match run {
                Some(run) => runs.by_name.insert(call.name, run),
                None => runs.by_name.remove(&call.name),
            });
        }
    }

    /// A call that the user cancels has no verdict.
    async fn run_saved(&self, server: &str, saved: &SavedCall) -> Option<SavedRun> {
        let item = ItemRef { server: server.into(), kind: saved.kind, key: saved.key.clone() };
        let extras = CallExtras { meta: saved.meta.clone(), as_task: false, without_app: true };
        let started = self.call_start_with(item, saved.arguments.clone(), extras);
        let call = started.as_ref().ok().copied();
        let running = SavedRun { state: SavedState::Running, call, misses: Vec::new() };
        self.edit_runs(server, |runs| runs.by_name.insert(saved.name.clone(), running));
        let judged = async {
            let (connection, expect) = (self.connection(server)?, saved.expect.clone());
            let reply = self.outcome_of(started?).await?;
            let misses = tokio::task::spawn_blocking(move || expect.misses(&reply, |text| connection.mask(text)));
            misses.await.map_err(|error| Failure::new(FailureCode::Internal, error.to_string()))
        };
        let misses = match judged.await {
            Ok(misses) => misses,
            Err(failure) if failure.code == FailureCode::Cancelled => return None,
            Err(failure) => vec![failure.message],
        };
        Some(SavedRun { state: if misses.is_empty() { SavedState::Passed } else { SavedState::Failed }, call, misses })
    }

    fn saved_stop(&self, server: String) -> Result<()> {
        let running = self.edit_runs(&server, |runs| {
            runs.queue.clear();
            runs.by_name.retain(|_, run| run.state != SavedState::Queued);
            runs.by_name.values().find(|run| run.state == SavedState::Running).and_then(|run| run.call)
        });
        running.map_or(Ok(()), |id| self.call_cancel(id))
    }

    fn saved_export(&self, server: String, path: String) -> Result<usize> {
        let calls: Vec<_> =
            self.saved_of(&server)?.into_iter().map(|call| self.without_secrets(&server, call)).collect();
        file::write(Path::new(&path), &calls).map(|()| calls.len())
    }

    fn saved_import(&self, server: String, path: String) -> Result<usize> {
        let read = file::read(Path::new(&path))?.into_iter().map(|call| self.without_secrets(&server, call));
        self.edit_saved(&server, |calls| Ok(join(calls, read)))
    }

    /// A server's saved calls and history follow it to a new name.
    pub(crate) fn carry_over(&self, from: &str, to: &str) -> Result<()> {
        self.move_history(from, to);
        if self.saved_of(from)?.is_empty() {
            return Ok(());
        }
        self.changes.mark(Topic::Calls);
        self.home.saved_calls().update(|stored| {
            let moved = stored.servers.shift_remove(from).unwrap_or_default();
            join(stored.servers.entry(to.into()).or_default(), moved);
            Ok(())
        })
    }

    /// The value at a path of a reply, as JSON text, to offer as the one to expect.
    fn result_value(&self, document: DocumentRef, path: String) -> Result<Option<String>> {
        let value = value_at(self.substance_of(&document)?.json(), &path)?.map(|value| value.json().compact());
        if value.as_ref().is_some_and(|value| value.len() > LONGEST_OFFERED_VALUE) {
            return Err(Failure::usage("The value there is over 16 KiB, so name a part of it"));
        }
        Ok(value)
    }
}

fn place_of(calls: &[SavedCall], name: &str) -> Result<usize> {
    let place = calls.iter().position(|call| call.name == name);
    place.ok_or_else(|| Failure::not_found(format!("There is no saved call named {name:?}")))
}

/// Adds the calls that are new, and counts them. One whose name is taken gets a number, so that none is replaced.
fn join(calls: &mut Vec<SavedCall>, more: impl IntoIterator<Item = SavedCall>) -> usize {
    let before = calls.len();
    for mut call in more {
        let wanted = call.name.clone();
        for number in 2.. {
            match calls.iter().find(|known| known.name == call.name) {
                Some(known) if *known == call => break,
                Some(_) => call.name = format!("{wanted} {number}"),
                None => {
                    calls.push(call);
                    break;
                }
            }
        }
    }
    calls.len() - before
}
