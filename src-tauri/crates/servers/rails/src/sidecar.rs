//! Keeps one worker that reflects the files as they are, and gives it one call at a time.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::sync::{Mutex, Notify};
use tokio::time::timeout;

use crate::Options;
use crate::arguments::{Model, Plan};
use crate::locks::Turn;
use crate::reply::{Fault, Result};
use crate::report::{Ending, Mode, Run};
use crate::sources::{Changes, Sources};
use crate::worker::{Greeting, Worker};

/// How long the worker gets to end a run.
const STOPPING: Duration = Duration::from_secs(10);

pub struct Sidecar {
    options: Options,
    locks: PathBuf,
    app: Mutex<Option<App>>,
    restarts: Notify,
    activity: parking_lot::Mutex<String>,
}

struct App {
    worker: Worker,
    greeting: Greeting,
    /// The app's folder, and those of its local gems elsewhere.
    roots: Vec<PathBuf>,
    sources: Sources,
    boot_id: String,
    boot_duration: Duration,
    boot_reason: String,
}

impl Sidecar {
    pub fn new(options: Options, locks: PathBuf) -> Self {
        Self { options, locks, app: Mutex::default(), restarts: Notify::new(), activity: Default::default() }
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
        self.alone(async |slot| Ok(self.describe(self.current(slot).await?))).await
    }

    pub async fn restart(&self) -> Result<Value> {
        self.restarts.notify_waiters();
        let mut slot = self.app.lock().await;
        *slot = None;
        Ok(self.describe(slot.insert(self.boot("a restart was asked for".into()).await?)))
    }

    pub async fn look_up(&self, command: &str, input: impl Serialize) -> Result<Box<RawValue>> {
        self.alone(async |slot| self.current(slot).await?.worker.ask(command, input, self.patience()).await).await
    }

    /// Waits for a turn at the database only when the schema must be loaded into it.
    pub async fn model(&self, model: Model) -> Result<Box<RawValue>> {
        let mut input = json!(model);
        input["has_lock"] = false.into();
        match self.look_up("model", &input).await {
            Err(fault) if fault.code == "schema_outdated" => input["has_lock"] = true.into(),
            outcome => return outcome,
        }
        self.alone(async |slot| {
            let (app, _turn) = self.take_turn(slot).await?;
            self.doing("Loading the schema");
            app.worker.ask("model", input, self.patience()).await
        })
        .await
    }

    pub async fn run(&self, plan: &Plan) -> Result<Run> {
        self.alone(async |slot| {
            let (app, turn) = self.take_turn(slot).await?;
            self.doing("Running the tests");
            let mut run = run_once(&mut app.worker, plan, self.mode(&app.greeting)).await?;
            // Some native libraries, above all on macOS, crash in any fork.
            if run.crashed_in_fork() {
                run = run_once(&mut app.worker, plan, Mode::SpawnAfterCrash).await?;
            }
            run.waited = turn.waited;
            run.completed(plan.timeout)
        })
        .await
    }

    /// Runs `work` as the only user of the worker, unless a restart comes first.
    async fn alone<T>(&self, work: impl AsyncFnOnce(&mut Option<App>) -> Result<T>) -> Result<T> {
        let locked = async {
            let mut slot = Slot(self.app.lock().await);
            work(&mut slot.0).await
        };
        tokio::select! {
            biased;
            () = self.restarts.notified() => Err(Fault::new("restarted", "rails_runtime_restart ended this call.")),
            outcome = locked => outcome,
        }
    }

    async fn take_turn<'a>(&self, slot: &'a mut Option<App>) -> Result<(&'a mut App, Turn)> {
        let on_wait = |database: &str| self.doing(&format!("Waiting for another run to finish with {database}"));
        let mut databases = self.current(slot).await?.greeting.databases.clone();
        loop {
            let turn = Turn::take(&self.locks, &databases, on_wait).await?;
            // Files may have changed during the wait, and with them the databases.
            if turn.waited.is_some() {
                let now = &self.current(slot).await?.greeting.databases;
                if *now != databases {
                    databases = now.clone();
                    continue;
                }
            }
            return slot.as_mut().map(|app| (app, turn)).ok_or_else(|| Fault::internal("The worker is gone"));
        }
    }

    async fn current<'a>(&self, slot: &'a mut Option<App>) -> Result<&'a mut App> {
        let reason = match slot.take() {
            Some(mut app) => match self.refresh(&mut app).await {
                Ok(()) => return Ok(slot.insert(app)),
                Err(reason) => reason,
            },
            None => "no worker was running".into(),
        };
        Ok(slot.insert(self.boot(reason).await?))
    }

    /// Has the worker take in the edits since the last call, or says why it must be replaced.
    async fn refresh(&self, app: &mut App) -> Result<(), String> {
        self.doing("Loading the app's code");
        let blame =
            |path: &Path| format!("{} changed", path.strip_prefix(&self.options.root).unwrap_or(path).display());
        let sources = Sources::scan(&app.roots);
        let changed = match sources.changes_since(&app.sources) {
            Changes::Boot(path) => return Err(blame(&path)),
            Changes::Code(paths) => paths,
        };
        app.sources = sources;
        let changed: Vec<_> = changed.iter().map(|path| path.to_string_lossy()).collect();
        // Asked even when nothing has changed, which finds a worker that died between calls.
        match app.worker.ask::<Option<PathBuf>>("refresh", json!({ "changed": changed }), self.patience()).await {
            Ok(None) => Ok(()),
            Ok(Some(path)) => Err(blame(&path)),
            Err(fault) if fault.code == "worker_died" => Err("the last worker died".into()),
            Err(_) => Err("reloading failed".into()),
        }
    }

    async fn boot(&self, boot_reason: String) -> Result<App> {
        self.doing("Booting the app");
        let (root, started) = (self.app()?, Instant::now());
        let mut roots = vec![root.to_owned()];
        // Before the boot, so that an edit during it counts as a change.
        let mut sources = Sources::scan(&roots);
        let (worker, greeting) = Worker::boot(root, self.patience()).await?;
        sources.accept_lock_file(root);
        for folder in greeting.local_gems.iter().filter(|folder| !folder.starts_with(root)) {
            sources.add(folder);
            roots.push(folder.clone());
        }
        let boot_id = format!("{:08x}", fastrand::u32(..));
        Ok(App { worker, greeting, roots, sources, boot_id, boot_duration: started.elapsed(), boot_reason })
    }

    fn describe(&self, app: &App) -> Value {
        json!({
            "pid": app.greeting.pid,
            "boot_id": app.boot_id,
            "ruby_version": app.greeting.ruby_version,
            "rails_version": app.greeting.rails_version,
            "boot_duration_ms": app.boot_duration.as_millis(),
            "boot_reason": app.boot_reason,
            "environment": app.greeting.environment,
            "lifecycle_state": "ready",
            "execution_mode": self.mode(&app.greeting),
            "project_root": self.options.root.to_string_lossy(),
        })
    }

    fn mode(&self, greeting: &Greeting) -> Mode {
        if greeting.can_fork && !self.options.no_fork { Mode::Fork } else { Mode::Spawn }
    }

    fn patience(&self) -> Duration {
        Duration::from_secs(self.options.boot_timeout)
    }

    fn doing(&self, activity: &str) {
        activity.clone_into(&mut self.activity.lock());
    }
}

/// Ends a worker that a call leaves in the middle of a request: dead, hung or cancelled.
struct Slot<'a>(tokio::sync::MutexGuard<'a, Option<App>>);

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        self.0.take_if(|app| !app.worker.is_ready());
    }
}

async fn run_once(worker: &mut Worker, plan: &Plan, mode: Mode) -> Result<Run> {
    let no_events = |error| Fault::internal(format!("The temporary folder could not hold the run's results: {error}"));
    let events = tempfile::Builder::new().prefix("merak-rails-").tempfile().map_err(no_events)?;
    let mut request = json!(plan);
    request["events"] = events.path().to_string_lossy().into();
    request["fork"] = (mode == Mode::Fork).into();
    let started = Instant::now();
    worker.send("run", request).await;
    let ending = match timeout(plan.timeout, worker.answer()).await {
        Ok(ending) => ending?,
        Err(_) => {
            worker.stop_run().await;
            Ending { timed_out: true, ..worker.answer_within(STOPPING).await? }
        }
    };
    let events = std::fs::read(events.path()).map_err(no_events)?;
    Ok(Run::new(ending, &String::from_utf8_lossy(&events), mode, started.elapsed()))
}
