//! All the state of one window. The page keeps none of its own, so reloading it loses nothing.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::ops::Deref;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use merak_engine::home::{Home, Settings};
use merak_engine::{Failure, Result, process};
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::OnceCell;

use crate::calls::Calls;
use crate::captures::Inspected;
use crate::changes::{Changes, Topic};
use crate::documents::DocumentCache;
use crate::following::Nudge;
use crate::launch::Launch;
use crate::notices::Notices;
use crate::servers::Servers;
use crate::timeline::Timelines;

/// For so long, the processor is left to the first frame.
const LAUNCH: Duration = Duration::from_millis(1200);

#[derive(Clone)]
pub struct Workbench(Arc<State>);

pub struct State {
    pub(crate) home: Home,
    pub(crate) runtime: Handle,
    /// When this window was started, which groups its captures.
    pub(crate) run: i64,
    pub(crate) changes: Changes,
    pub(crate) servers: Mutex<Servers>,
    pub(crate) watched: Mutex<crate::watched::WatchedServers>,
    pub(crate) calls: Mutex<Calls>,
    pub(crate) saved_runs: Mutex<crate::saved::SavedRuns>,
    pub(crate) watches: Mutex<crate::on_save::Watches>,
    pub(crate) timelines: Mutex<Timelines>,
    pub(crate) documents: DocumentCache,
    pub(crate) inspected: Mutex<Inspected>,
    pub(crate) notices: Mutex<Notices>,
    pub(crate) launch: Mutex<Launch>,
    pub(crate) apps: crate::apps::Apps,
    pub(crate) findings: crate::findings::FindingsState,
    pub(crate) sky: crate::sky::SkyState,
    pub(crate) nudges: mpsc::Sender<Nudge>,
    view_state: Mutex<BTreeMap<String, String>>,
    login_path: OnceCell<Option<OsString>>,
}

impl Deref for Workbench {
    type Target = State;

    fn deref(&self) -> &State {
        &self.0
    }
}

impl Workbench {
    pub fn start(home: Home, runtime: Handle) -> Self {
        let (nudges, nudged) = mpsc::channel();
        let workbench = Self(Arc::new(State {
            home,
            runtime,
            run: merak_capture::now(),
            changes: Changes::default(),
            servers: Mutex::default(),
            watched: Mutex::default(),
            calls: Mutex::default(),
            saved_runs: Mutex::default(),
            watches: Mutex::default(),
            timelines: Mutex::default(),
            documents: DocumentCache::default(),
            inspected: Mutex::default(),
            notices: Mutex::default(),
            launch: Mutex::default(),
            apps: Default::default(),
            findings: Default::default(),
            sky: Default::default(),
            nudges,
            view_state: Mutex::default(),
            login_path: OnceCell::new(),
        }));
        workbench.spawn(async |workbench| drop(workbench.login_path().await));
        workbench.spawn(async |_| {
            tokio::time::sleep(LAUNCH).await;
            merak_analysis::cost::load_ahead();
        });
        workbench.follow_other_writers(nudged);
        workbench
    }

    /// Runs a command and gives its output as JSON. It may block, so call it off the async threads.
    pub fn run(&self, command: &str, input: serde_json::Value) -> Result<String> {
        let found = crate::commands::all().find(|known| known.name == command);
        (found.ok_or_else(|| Failure::not_found(format!("There is no command {command:?}")))?.run)(self, input)
    }

    /// Waits until something has changed, and says what.
    pub async fn next_changes(&self) -> Vec<Topic> {
        self.changes.next().await
    }

    pub(crate) fn spawn<Work: Future<Output = ()> + Send + 'static>(&self, work: impl FnOnce(Self) -> Work) {
        self.runtime.spawn(work(self.clone()));
    }

    pub(crate) async fn login_path(&self) -> Option<OsString> {
        self.login_path.get_or_init(process::login_path).await.clone()
    }

    pub(crate) fn view_state(&self) -> Result<BTreeMap<String, String>> {
        Ok(self.view_state.lock().clone())
    }

    pub(crate) fn view_state_set(&self, key: String, value: Option<String>) -> Result<()> {
        match value {
            Some(value) => self.view_state.lock().insert(key, value),
            None => self.view_state.lock().remove(&key),
        };
        Ok(())
    }

    pub(crate) fn settings(&self) -> Result<Settings> {
        self.home.settings().read()
    }

    pub(crate) fn settings_set(&self, settings: Settings) -> Result<()> {
        self.home.settings().update(|stored| Ok(std::mem::replace(stored, settings)))?;
        self.prune_captures();
        Ok(())
    }
}
