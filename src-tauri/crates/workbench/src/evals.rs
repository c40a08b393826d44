//! Each server's evals: its cases, the run that is under way, and the latest results.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use merak_base::{Failure, FailureCode, Result};
use merak_client::ConnectionState;
use merak_operations::chat::{ChatServer, ChatSettings, ChatStore, KeptAs, Toolbox};
use merak_operations::eval::{
    CaseResult, CaseStore, Difference, EvalCase, EvalPlan, EvalReport, EvalRunner, MOST_RUNS, Reconnect, ResultStore,
    case_from_chat, draft_case, tools_to_draft,
};
use merak_operations::in_background;
use merak_wire::ServerId;
use merak_wire::mask::Masker;
use merak_wire::text::free_name;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;
use ts_rs::TS;

use crate::changes::Topic;
use crate::chats::Chats;
use crate::linked_files::LinkedFiles;
use crate::models::Models;
use crate::servers::{Connections, ServerEvent};
use crate::shared::Shared;

type ByCase = IndexMap<String, CaseResult>;

pub struct Evals {
    shared: Shared,
    connections: Arc<Connections>,
    models: Arc<Models>,
    chats: Arc<Chats>,
    linked_files: LinkedFiles,
    jobs: Mutex<HashMap<ServerId, Job>>,
}

/// A run of cases, or the drafting of some.
#[derive(Default)]
struct Job {
    stop: CancellationToken,
    progress: EvalProgress,
    /// By model, the results that are not stored yet.
    so_far: HashMap<String, ByCase>,
    /// The job itself is starting the server again, after a crash.
    is_reconnecting: bool,
}

#[derive(Debug, Clone, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct EvalProgress {
    is_drafting: bool,
    done: usize,
    total: usize,
}

#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct EvalOrder {
    /// The chosen model, and then one to compare it with.
    models: Vec<String>,
    runs: u32,
    /// One case in place of all.
    only: Option<String>,
    runs_writing_tools: bool,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct EvalsView {
    cases: Vec<EvalCase>,
    linked_file: Option<String>,
    /// Why the cases or their results cannot be read.
    failure: Option<Failure>,
    /// One for each of the order's models.
    reports: Vec<EvalReport>,
    between_models: Option<Difference>,
    plan: EvalPlan,
    /// Whether a run may call tools.
    needs_results: bool,
    tools_to_draft: usize,
    progress: Option<EvalProgress>,
}

#[derive(Debug, Serialize, TS)]
pub struct ServerCase {
    server: ServerId,
    case: EvalCase,
}

impl EvalOrder {
    fn chosen(&self, cases: &[EvalCase]) -> Vec<EvalCase> {
        let is_chosen = |case: &&EvalCase| self.only.as_ref().map_or(!case.is_draft, |name| case.name == *name);
        cases.iter().filter(is_chosen).cloned().collect()
    }
}

impl Evals {
    pub fn new(shared: &Shared, connections: &Arc<Connections>, models: &Arc<Models>, chats: &Arc<Chats>) -> Arc<Self> {
        let evals = Arc::new(Self {
            shared: shared.clone(),
            connections: connections.clone(),
            models: models.clone(),
            chats: chats.clone(),
            linked_files: LinkedFiles::new(&shared.changes, Topic::Evals),
            jobs: Mutex::default(),
        });
        connections.subscribe(&evals, |evals, event| match event {
            // What is left of a run would be about another server than its first part.
            ServerEvent::Starting(server) if !evals.is_reconnecting(&server.id) && evals.stop(&server.id) => {
                let message = format!("The evals were stopped, because {} has restarted", server.name);
                evals.shared.notices.report::<()>(Err(Failure::usage(message).fix("Run them again.")));
            }
            ServerEvent::Disconnecting(server) | ServerEvent::Closed(server) => _ = evals.stop(server),
            _ => {}
        });
        evals
    }

    fn cases(&self, server: &ServerId) -> CaseStore {
        CaseStore::new(&self.shared.home, server)
    }

    fn connected(&self, server: &ServerId) -> Result<ChatServer> {
        let open = self.connections.find(server);
        let open = open.filter(|open| open.connection.status().state == ConnectionState::Connected);
        let open = open.ok_or_else(|| Failure::usage("The server is not connected").fix("Connect it first."))?;
        Ok(ChatServer { id: open.server.id, name: open.server.name, connection: open.connection })
    }

    fn is_reconnecting(&self, server: &ServerId) -> bool {
        self.jobs.lock().get(server).is_some_and(|job| job.is_reconnecting)
    }

    fn reconnect(self: &Arc<Self>, server: &ServerId) -> Reconnect {
        let (evals, server) = (self.clone(), server.clone());
        Box::new(move || {
            let open = evals.connections.find(&server).ok_or_else(|| Failure::usage("The server is not connected"));
            evals.edit_job(&server, |job| job.is_reconnecting = true);
            let connecting = open.and_then(|open| evals.connections.connect(open.server, None));
            evals.edit_job(&server, |job| job.is_reconnecting = false);
            Box::pin(async { connecting?.await })
        })
    }

    fn results(&self, server: &ServerId, model: &str, cases: &[EvalCase]) -> Result<ByCase> {
        let so_far = self.jobs.lock().get(server).and_then(|job| job.so_far.get(model).cloned());
        let mut results = so_far.map_or_else(|| ResultStore::new(&self.shared.home, server).of(model, cases), Ok)?;
        if let Some(saved) = self.models.list().into_iter().find(|saved| saved.name == model) {
            results.retain(|_, result| result.is_of(&saved.model));
        }
        Ok(results)
    }

    pub fn view(&self, server: &ServerId, order: &EvalOrder) -> Result<EvalsView> {
        // Before the results, so that a run is never said to be over beside half of them.
        let progress = self.jobs.lock().get(server).map(|job| job.progress.clone());
        let (store, connected) = (self.cases(server), self.connected(server).ok());
        let linked_file = store.linked_file()?.inspect(|path| self.linked_files.follow(path));
        let mut failure = None;
        let cases = store.cases().map_err(|why| failure = Some(why)).unwrap_or_default();
        let listed = connected.iter().filter(|server| !server.connection.catalog().is_loading);
        let tools = listed.map(|server| Toolbox::gather(std::slice::from_ref(server), &ChatSettings::default())).next();
        let tools_fingerprint = tools.map(|tools| tools.fingerprint());
        let report = |model: &String| {
            let results = self.results(server, model, &cases).map_err(|why| failure = Some(why)).unwrap_or_default();
            EvalReport::new(model, &cases, &results, tools_fingerprint.as_deref())
        };
        let (reports, chosen): (Vec<_>, _) = (order.models.iter().map(report).collect(), order.chosen(&cases));
        Ok(EvalsView {
            linked_file: linked_file.map(|path| path.display().to_string()),
            failure,
            between_models: reports.first().zip(reports.get(1)).and_then(|(one, other)| one.against(other)),
            reports,
            plan: EvalPlan::of(&chosen, order.runs * order.models.len().max(1) as u32),
            needs_results: cases.iter().any(EvalCase::needs_results),
            tools_to_draft: connected.map_or(0, |server| tools_to_draft(&server, &cases).len()),
            progress,
            cases,
        })
    }

    fn changed(&self, outcome: Result<()>) -> Result<()> {
        self.shared.changes.mark(Topic::Evals);
        outcome
    }

    fn masked_by_every_server(&self, text: &str, mask: fn(&Masker, &str) -> String) -> String {
        self.connections.all().iter().fold(text.into(), |text, open| mask(open.connection.recorder().masker(), &text))
    }

    fn with_examples(&self, text: &str) -> String {
        self.masked_by_every_server(text, Masker::mask_text_with_examples)
    }

    pub fn put(&self, server: &ServerId, case: EvalCase, previous: Option<&EvalCase>) -> Result<()> {
        let case = case.masked(|text| self.masked_by_every_server(text, Masker::mask_text_for_model));
        // Stored as it is, it would leak. Replaced, it would make the case test something else.
        if case.clone().masked(|text| self.masked_by_every_server(text, Masker::mask_text)) != case {
            let fix = "Write a made-up one, and give the tool that hands it out a result with the same.";
            return Err(Failure::usage("The case holds a token that a server has handed out").fix(fix));
        }
        self.changed(self.cases(server).put(case, previous))
    }

    pub fn remove(&self, server: &ServerId, case: &EvalCase) -> Result<()> {
        self.changed(self.cases(server).remove(case))
    }

    /// With no path, the link ends.
    pub fn link(&self, server: &ServerId, path: Option<&str>) -> Result<()> {
        let store = self.cases(server);
        self.changed(path.map_or_else(|| store.unlink(), |path| store.link(Path::new(path))))
    }

    /// It is not saved until the user has looked it over.
    pub fn case_of_open_chat(&self) -> Result<ServerCase> {
        let (server, mut case) = case_from_chat(&self.chats.open().conversation(), |text| self.with_examples(text))?;
        let known = self.cases(&server).cases().unwrap_or_default();
        case.name = free_name(&case.name, " ", |name| known.iter().all(|known| known.name != name));
        Ok(ServerCase { server, case })
    }

    pub fn open_as_chat(&self, server: &ServerId, model: &str, case: &str, run: usize) -> Result<()> {
        let mut results = self.results(server, model, &self.cases(server).cases()?)?;
        let found = results.swap_remove(case).and_then(|result| result.runs.into_iter().nth(run));
        let (_, mut conversation) = found.ok_or_else(|| Failure::not_found("That run is no longer kept"))?;
        conversation.settings.model = Some(model.into());
        let kept = ChatStore::new(&self.shared.home).write(&KeptAs::new_chat(), &conversation)?;
        self.chats.switch_to(Some(kept.id))
    }

    pub fn run(self: &Arc<Self>, server: &ServerId, order: EvalOrder) -> Result<()> {
        let (tested, all_cases) = (self.connected(server)?, self.cases(server).cases()?);
        let cases = order.chosen(&all_cases);
        if cases.is_empty() || order.models.is_empty() || !(1..=MOST_RUNS).contains(&order.runs) {
            return Err(Failure::usage(format!("A run needs a case, a model, and from 1 to {MOST_RUNS} runs")));
        }
        let clients = order.models.iter().map(|name| self.models.client(name)).collect::<Result<Vec<_>>>()?;
        let total = cases.len() * clients.len() * order.runs as usize;
        let evals = self.clone();
        self.start(server, EvalProgress { total, ..EvalProgress::default() }, move |stop| async move {
            for (model, client) in order.models.into_iter().zip(clients) {
                let reconnect = evals.reconnect(&tested.id);
                let runner =
                    EvalRunner::new(tested.clone(), reconnect, client, order.runs_writing_tools, stop.clone()).await?;
                let store = ResultStore::new(&evals.shared.home, &tested.id);
                let mut others = store.of(&model, &all_cases).unwrap_or_default();
                others.retain(|name, _| cases.iter().all(|case| case.name != *name));
                evals.edit_job(&tested.id, |job| _ = job.so_far.insert(model.clone(), others));
                let hear = |case: &EvalCase, result: &CaseResult| {
                    evals.edit_job(&tested.id, |job| {
                        job.progress.done += 1;
                        job.so_far.entry(model.clone()).or_default().insert(case.name.clone(), result.clone());
                    });
                };
                let mut results = runner.run(&cases, order.runs, hear).await?;
                let connection = tested.connection.clone();
                in_background(move || store.keep(&model, &mut results, connection.recorder().masker())).await?;
            }
            Ok(())
        })
    }

    pub fn draft(self: &Arc<Self>, server: &ServerId, model: &str) -> Result<()> {
        let (tested, client, evals) = (self.connected(server)?, self.models.client(model)?, self.clone());
        let tools = tools_to_draft(&tested, &self.cases(server).cases()?);
        self.start(server, EvalProgress { is_drafting: true, done: 0, total: tools.len() }, move |stop| async move {
            for tool in tools {
                let Some(case) = stop.run_until_cancelled(draft_case(&client, &tested, &tool)).await else { break };
                let (store, case) = (evals.cases(&tested.id), case?.masked(|text| evals.with_examples(text)));
                in_background(move || store.add_all(vec![case])).await?;
                evals.edit_job(&tested.id, |job| job.progress.done += 1);
            }
            Ok(())
        })
    }

    fn start<Work: Future<Output = Result<()>> + Send + 'static>(
        self: &Arc<Self>,
        server: &ServerId,
        progress: EvalProgress,
        work: impl FnOnce(CancellationToken) -> Work,
    ) -> Result<()> {
        let (mut jobs, job) = (self.jobs.lock(), Job { progress, ..Job::default() });
        if jobs.contains_key(server) {
            return Err(Failure::usage("This server's evals are still running").fix("Wait for them, or stop them."));
        }
        let (evals, server, working) = (self.clone(), server.clone(), work(job.stop.clone()));
        jobs.insert(server.clone(), job);
        self.shared.runtime.spawn(async move {
            let outcome =
                working.await.or_else(|why| if why.code == FailureCode::Cancelled { Ok(()) } else { Err(why) });
            evals.jobs.lock().remove(&server);
            evals.shared.notices.report(evals.changed(outcome));
        });
        self.changed(Ok(()))
    }

    fn edit_job(&self, server: &ServerId, edit: impl FnOnce(&mut Job)) {
        self.jobs.lock().get_mut(server).map(edit).unwrap_or_default();
        self.shared.changes.mark(Topic::Evals);
    }

    /// The results of the last whole run come back. Says whether anything was running.
    pub fn stop(&self, server: &ServerId) -> bool {
        self.jobs.lock().get(server).inspect(|job| job.stop.cancel()).is_some()
    }
}
