//! Each server's latest fuzz run and load test. Each has a connection and a capture of its own, and on stdio a process.

use std::collections::HashMap;
use std::ffi::OsString;
use std::sync::Arc;

use merak_base::{Failure, Result};
use merak_client::catalog::ItemKind;
use merak_client::{Event, Listener};
use merak_operations::Visit;
use merak_operations::call::may_write;
use merak_operations::check::failed_beside;
use merak_operations::consent::remote_host;
use merak_operations::fuzz::{FuzzPlan, FuzzReport};
use merak_operations::load::{LoadPlan, LoadReport, LoadTest};
use merak_operations::saved::{SavedCall, SavedCallStore};
use merak_wire::ServerId;
use merak_wire::text::counted;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use ts_rs::TS;

use crate::changes::Topic;
use crate::servers::{Connections, ServerEvent, Servers};
use crate::shared::Shared;
use crate::timelines::Timelines;

pub struct Pressure {
    shared: Shared,
    timelines: Arc<Timelines>,
    servers: Arc<Servers>,
    runs: Mutex<HashMap<(ServerId, PressureKind), PressureRun>>,
    threads: TaskTracker,
}

merak_wire::named_enum! {
    PressureKind {
        Fuzz = "fuzz",
        Load = "load",
    }
}

#[derive(Debug, Clone, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct PressureRun {
    capture: String,
    /// What a load test calls and is held to, since the fields above its figures may have changed since.
    description: String,
    is_running: bool,
    /// The server has been restarted since, so its code may have changed.
    is_outdated: bool,
    /// Why there is no report.
    failure: Option<Failure>,
    fuzz: Option<FuzzReport>,
    load: Option<LoadReport>,
    #[serde(skip)]
    stop: CancellationToken,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct PressureView {
    /// Set where the server is not on this machine.
    remote_host: Option<String>,
    tools: Vec<PressedTool>,
    fuzz: Option<PressureRun>,
    load: Option<PressureRun>,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct PressedTool {
    name: String,
    may_write: bool,
}

#[derive(Debug, Deserialize, TS)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum LoadedCalls {
    Tool {
        name: String,
        arguments: String,
    },
    /// All of the server's saved calls, in turn.
    Saved,
}

/// What a run's thread is given.
struct Job {
    pressure: Arc<Pressure>,
    kind: PressureKind,
    visit: Visit,
    path: Option<OsString>,
    stop: CancellationToken,
}

impl Pressure {
    pub fn new(
        shared: &Shared,
        timelines: &Arc<Timelines>,
        connections: &Connections,
        servers: &Arc<Servers>,
    ) -> Arc<Self> {
        let (shared, timelines, servers) = (shared.clone(), timelines.clone(), servers.clone());
        let pressure =
            Arc::new(Self { shared, timelines, servers, runs: Mutex::default(), threads: TaskTracker::new() });
        connections.subscribe(&pressure, |pressure, event| {
            for &kind in PressureKind::ALL {
                match event {
                    ServerEvent::Starting(server) => pressure.edit(&server.id, kind, |run| run.is_outdated = true),
                    ServerEvent::Disconnecting(server) | ServerEvent::Closed(server) | ServerEvent::Removed(server) => {
                        pressure.stop(server, kind)
                    }
                    _ => {}
                }
            }
        });
        pressure
    }

    pub fn view(&self, server: &ServerId) -> Result<PressureView> {
        let catalog = self.servers.lists(server).map(|(catalog, _)| catalog).unwrap_or_default();
        let tools = catalog.listing(ItemKind::Tool).items.iter();
        let run = |kind| self.runs.lock().get(&(server.clone(), kind)).cloned();
        Ok(PressureView {
            remote_host: remote_host(&self.shared.home, &self.servers.get(server)?.profile),
            tools: tools
                .map(|tool| PressedTool { name: tool.summary.key.clone(), may_write: may_write(tool) })
                .collect(),
            fuzz: run(PressureKind::Fuzz),
            load: run(PressureKind::Load),
        })
    }

    pub fn fuzz(self: &Arc<Self>, server: &ServerId, plan: FuzzPlan) -> Result<()> {
        self.start(server, PressureKind::Fuzz, String::new(), async move |job: &Job| {
            let show = |report: &FuzzReport| job.edit(|run| run.fuzz = Some(report.clone()));
            Box::pin(job.visit.fuzz(&plan, job.path.clone(), job.stop.clone(), show)).await.map(|report| show(&report))
        })
    }

    pub fn load(self: &Arc<Self>, server: &ServerId, calls: LoadedCalls, plan: LoadPlan) -> Result<()> {
        plan.validate()?;
        let calls = match calls {
            LoadedCalls::Tool { name, arguments } => vec![SavedCall::of_tool(&name, arguments).checked()?],
            LoadedCalls::Saved => SavedCallStore::new(&self.shared.home).of(server)?,
        };
        self.start(server, PressureKind::Load, describe_load(&calls, &plan), async move |job: &Job| {
            let Job { visit, path, stop, .. } = job;
            visit.prepare_for_load(&plan)?;
            let connecting = visit.connection.connect(visit.server.profile.clone(), async { path.clone() });
            let Some(connected) = stop.run_until_cancelled(connecting).await else { return Ok(()) };
            connected?;
            let show = |report| job.edit(|run| run.load = Some(report));
            visit
                .load(LoadTest { calls: &calls, plan: &plan, muted: &[], path: path.clone(), stop: stop.clone() }, show)
                .await
                .map(show)
        })
    }

    /// The work gets a thread and a runtime of its own, so that the window and a load test do not slow each other.
    fn start(
        self: &Arc<Self>,
        server: &ServerId,
        kind: PressureKind,
        description: String,
        work: impl AsyncFnOnce(&Job) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let (known, mut runs) = (self.servers.get(server)?, self.runs.lock());
        if runs.iter().any(|((id, _), run)| id == server && run.is_running) {
            return Err(Failure::usage(format!("{} is under a fuzz run or a load test already", known.name))
                .fix("Wait for it, or stop it."));
        }
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Failure::internal)?;
        let visit = Visit::prepare_for_window(&self.shared.home, known, self.shared.started, self.listener())?;
        let capture = self.shared.capture_id(visit.connection.capture());
        let run = PressureRun { capture, description, is_running: true, ..PressureRun::default() };
        let mut job = Job { pressure: self.clone(), kind, visit, path: None, stop: run.stop.clone() };
        runs.insert((server.clone(), kind), run);
        drop(runs);
        self.shared.notices.report(self.timelines.add_live(job.visit.connection.capture()));
        self.shared.changes.mark(Topic::Pressure);
        let run_to_its_end = move || {
            runtime.block_on(async {
                job.path = job.pressure.shared.login_path().await;
                let failure = work(&job).await.err().map(failed_beside);
                let failure = failure.map(|failure| job.visit.connection.mask_failure(failure));
                job.pressure.shared.notices.report(job.visit.close().await);
                job.edit(|run| (run.is_running, run.failure) = (false, failure));
            });
        };
        self.threads.spawn_blocking_on(run_to_its_end, &self.shared.runtime);
        Ok(())
    }

    fn listener(&self) -> Listener {
        let changes = self.shared.changes.clone();
        Arc::new(move |event: Event<'_>| {
            if matches!(event, Event::Recorded) {
                changes.mark(Topic::Timeline);
            }
        })
    }

    fn edit(&self, server: &ServerId, kind: PressureKind, edit: impl FnOnce(&mut PressureRun)) {
        self.runs.lock().get_mut(&(server.clone(), kind)).map(edit).unwrap_or_default();
        self.shared.changes.mark(Topic::Pressure);
    }

    /// What has been found or measured so far stays.
    pub fn stop(&self, server: &ServerId, kind: PressureKind) {
        self.edit(server, kind, |run| run.stop.cancel());
    }

    pub async fn shut_down(&self) {
        self.runs.lock().values().for_each(|run| run.stop.cancel());
        self.threads.close();
        self.threads.wait().await;
    }
}

impl Job {
    fn edit(&self, edit: impl FnOnce(&mut PressureRun)) {
        self.pressure.edit(&self.visit.server.id, self.kind, edit);
    }
}

fn describe_load(calls: &[SavedCall], plan: &LoadPlan) -> String {
    let called = match calls {
        [only] => only.key.clone(),
        _ => counted(calls.len(), "saved call"),
    };
    let thresholds = [
        plan.thresholds.p95_ms.map(|most| format!(" · max p95 {most} ms")),
        plan.thresholds.p99_ms.map(|most| format!(" · max p99 {most} ms")),
        plan.thresholds.error_percent.map(|most| format!(" · max errors {most}%")),
    ];
    called + &thresholds.into_iter().flatten().collect::<String>()
}
