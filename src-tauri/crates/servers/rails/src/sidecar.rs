//! Takes one call at a time, and chooses between a fork and a cold run.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::sync::{Mutex, MutexGuard, Notify};

use crate::arguments::Plan;
use crate::helper::Entry;
use crate::locks::Turn;
use crate::reply::{Fault, Result};
use crate::report::{Mode, Run};
use crate::workers::{Booted, Workers};
use crate::{Options, cold_run};

const BOOTING: &str = "Booting the app";
const RUNNING: &str = "Running the tests";

pub struct Sidecar {
    options: Options,
    locks: PathBuf,
    workers: Mutex<Workers>,
    restarts: Notify,
    activity: parking_lot::Mutex<String>,
}

enum Fork {
    Ran(Box<Run>),
    /// With the reason.
    Unfaithful(String),
}

impl Sidecar {
    pub fn new(options: Options, locks: PathBuf) -> Self {
        let workers = Workers::new(options.root.clone(), Duration::from_secs(options.boot_timeout)).into();
        Self { options, locks, workers, restarts: Notify::new(), activity: Default::default() }
    }

    /// The app's folder. Any other folder is refused only now, so that the tools can be listed anywhere.
    pub fn app(&self) -> Result<&Path> {
        let root = &self.options.root;
        if root.join("config/environment.rb").is_file() {
            return Ok(root);
        }
        let message = format!("{} has no config/environment.rb. Give a Rails app's folder as --root.", root.display());
        Err(Fault::new("not_a_rails_app", message))
    }

    pub fn activity(&self) -> String {
        self.activity.lock().clone()
    }

    pub async fn status(&self) -> Result<Value> {
        let entry = Entry::for_look_ups(self.app()?);
        self.alone(async |workers| self.describe(self.current(workers, &entry).await?)).await
    }

    pub async fn restart(&self) -> Result<Value> {
        let entry = Entry::for_look_ups(self.app()?);
        self.restarts.notify_waiters();
        let mut workers = self.workers.lock().await;
        self.set_activity(BOOTING);
        self.describe(workers.restart(&entry).await?)
    }

    pub async fn look_up(&self, subject: &str, arguments: impl Serialize) -> Result<Box<RawValue>> {
        let entry = Entry::for_look_ups(self.app()?);
        let request = json!({ "subject": subject, "arguments": arguments, "fork": self.fork_ban().is_none() });
        self.alone(async |workers| {
            let booted = self.current(workers, &entry).await?;
            self.set_activity("Loading the app's code");
            booted.worker.ask("look_up", request, self.boot_limit()).await
        })
        .await
    }

    pub async fn run(&self, plan: &Plan) -> Result<Run> {
        self.alone(async |workers| {
            let mut run = match self.run_in_fork(workers, plan).await {
                // Some native libraries, above all on macOS, crash in any fork.
                Ok(Fork::Ran(run)) if run.crashed() => {
                    self.run_cold(plan, Mode::SpawnAfterCrash, "the fork crashed in native code".into()).await?
                }
                Ok(Fork::Ran(run)) => *run,
                Ok(Fork::Unfaithful(reason)) => self.run_cold(plan, Mode::Spawn, reason).await?,
                // A worker's boot discards its writes to the database, which a later initializer may need.
                Err(fault) if fault.details.get("cause").is_some_and(|cause| cause == "app_error") => {
                    let run = self.run_cold(plan, Mode::Spawn, "the app boots only in a process of its own".into());
                    run.await.ok().filter(Run::got_past_the_boot).ok_or(fault)?
                }
                Err(fault) => return Err(fault),
            };
            run.notices.extend(plan.selection.notice());
            run.completed(plan.timeout)
        })
        .await
    }

    async fn run_in_fork(&self, workers: &mut Workers, plan: &Plan) -> Result<Fork> {
        let entry = match self.fork_ban().map_or_else(|| Entry::for_tests(&self.options.root, &plan.selection), Err) {
            Ok(entry) => entry,
            Err(reason) => return Ok(Fork::Unfaithful(reason)),
        };
        let asked = Instant::now();
        let mut held: Option<(BTreeSet<String>, Turn)> = None;
        loop {
            let booted = self.current(workers, &entry).await?;
            if let Some(obstacle) = &booted.greeting.fork_obstacle {
                return Ok(Fork::Unfaithful(obstacle.clone()));
            }
            let databases = booted.greeting.app.as_ref().map(|app| app.databases.clone()).unwrap_or_default();
            let turn = match held.take().filter(|(locked, _)| *locked == databases) {
                Some((_, turn)) => turn,
                None => match self.take_turn(&databases).await? {
                    // Files may have changed during the wait, and with them the databases.
                    turn if turn.waited.is_some() => {
                        held = Some((databases, turn));
                        continue;
                    }
                    turn => turn,
                },
            };
            self.set_activity(RUNNING);
            let mut run = booted.worker.run_in_fork(plan).await?;
            run.waited = turn.waited;
            run.boot_reason = booted.reason.clone().filter(|_| booted.started >= asked);
            return Ok(Fork::Ran(run.into()));
        }
    }

    async fn run_cold(&self, plan: &Plan, mode: Mode, reason: String) -> Result<Run> {
        self.set_activity(BOOTING);
        let take_turn = async |databases: &BTreeSet<String>| {
            self.take_turn(databases).await.inspect(|_| self.set_activity(RUNNING))
        };
        let mut run = cold_run::run(&self.options.root, plan, mode, self.boot_limit(), take_turn).await?;
        run.boot_reason = Some(reason);
        Ok(run)
    }

    /// Runs `work` as the only user of the workers, unless a restart comes first.
    async fn alone<T>(&self, work: impl AsyncFnOnce(&mut Workers) -> Result<T>) -> Result<T> {
        let locked = async {
            let mut workers = WorkersInUse(self.workers.lock().await);
            work(&mut workers.0).await
        };
        tokio::select! {
            biased;
            () = self.restarts.notified() => Err(Fault::new("restarted", "rails_runtime_restart ended this call.")),
            outcome = locked => outcome,
        }
    }

    async fn current<'w>(&self, workers: &'w mut Workers, entry: &Entry) -> Result<&'w mut Booted> {
        workers.current(entry, || self.set_activity(BOOTING)).await
    }

    async fn take_turn(&self, databases: &BTreeSet<String>) -> Result<Turn> {
        let on_wait = |database: &str| self.set_activity(&format!("Waiting for another run to finish with {database}"));
        Turn::take(&self.locks, databases, on_wait).await
    }

    fn describe(&self, booted: &Booted) -> Result<Value> {
        let no_app = || Fault::new("boot_failed", "config/environment.rb does not initialize a Rails application.");
        let app = booted.greeting.app.as_ref().ok_or_else(no_app)?;
        let obstacle = self.fork_ban().or_else(|| booted.greeting.fork_obstacle.clone());
        let mut status = json!({
            "pid": booted.greeting.pid,
            "boot_id": booted.id,
            "ruby_version": app.ruby_version,
            "rails_version": app.rails_version,
            "boot_duration_ms": booted.duration.as_millis(),
            "boot_reason": booted.reason.as_deref().unwrap_or("no worker was running"),
            "environment": app.environment,
            "lifecycle_state": "ready",
            "execution_mode": if obstacle.is_some() { Mode::Spawn } else { Mode::Fork },
            "project_root": self.options.root.to_string_lossy(),
        });
        if let Some(obstacle) = obstacle {
            status["spawn_reason"] = obstacle.into();
        }
        Ok(status)
    }

    /// Why nothing is forked, whatever the app.
    fn fork_ban(&self) -> Option<String> {
        if cfg!(windows) {
            return Some("Windows has no fork".into());
        }
        self.options.no_fork.then(|| "--no-fork was given".into())
    }

    fn boot_limit(&self) -> Duration {
        Duration::from_secs(self.options.boot_timeout)
    }

    fn set_activity(&self, activity: &str) {
        activity.clone_into(&mut self.activity.lock());
    }
}

/// Cleans up after a call, even one that is cancelled.
struct WorkersInUse<'a>(MutexGuard<'a, Workers>);

impl Drop for WorkersInUse<'_> {
    fn drop(&mut self) {
        self.0.end_busy_ones();
    }
}
