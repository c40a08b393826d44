//! A connection made for one piece of work and closed after it, as the command line needs.

use std::path::Path;
use std::sync::Arc;
use std::thread::JoinHandle;

use merak_base::{Failure, Home, Result};
use merak_capture::{Meta, Source, Store};
use merak_client::{Answer, Connection, Event, Listener};
use merak_profiles::{Server, Vault};
use parking_lot::Mutex;

/// The room for one of up to this size is left for the next command to make.
const SMALL_CAPTURE_BYTES: u64 = 64 << 10;

pub struct Visit {
    pub server: Server,
    /// What a window calls this visit's server.
    pub title: String,
    pub connection: Arc<Connection>,
    home: Home,
    /// A look at every capture takes a while where there are many, so it goes on while the server starts.
    pruning: Mutex<Option<JoinHandle<Result<()>>>>,
}

impl Visit {
    /// Opens the capture, in the data folder unless a file is named. Whatever happens next, [`Self::close`] must follow.
    pub fn prepare(home: &Home, server: Server, capture: Option<&Path>, listener: Listener) -> Result<Self> {
        let meta = Meta::new(server.id.clone(), &server.name, Source::Cli);
        Self::open(home, server, capture, &meta, listener)
    }

    /// Likewise for the work of a window that was started at `program_started`.
    pub fn prepare_for_window(home: &Home, server: Server, program_started: i64, listener: Listener) -> Result<Self> {
        let meta = Meta { program_started, ..Meta::new(server.id.clone(), &server.name, Source::Window) };
        Self::open(home, server, None, &meta, listener)
    }

    /// Likewise for an agent's session, which an open window lists under a title of its own.
    pub fn prepare_for_agent(home: &Home, server: Server, session_id: &str, listener: Listener) -> Result<Self> {
        let meta = Meta {
            agent_session: Some(session_id.into()),
            ..Meta::new(server.id.clone(), &server.name, Source::Agent)
        };
        // An agent restarts its server to run new code.
        Self::open(home, server, None, &meta, listener).inspect(|visit| visit.connection.insist_on_own_process())
    }

    fn open(home: &Home, server: Server, capture: Option<&Path>, meta: &Meta, listener: Listener) -> Result<Self> {
        let muted = server.profile.muted_rules.clone();
        let unless_muted: Listener = Arc::new(move |event: Event<'_>| match event {
            Event::Finding(finding) if muted.contains(&finding.rule) => {}
            event => listener(event),
        });
        let connection = Arc::new(open_connection(home, capture, meta, &unless_muted)?);
        let pruned_home = home.clone();
        let pruning = Mutex::new(Some(std::thread::spawn(move || pruned_home.prune_captures())));
        Ok(Self { server, title: meta.title(), connection, home: home.clone(), pruning })
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    pub async fn connect(&self) -> Result<()> {
        self.connection.connect(self.server.profile.clone(), async { None }).await
    }

    /// For work that makes too many calls to ask a person about each. It holds for sessions opened from now on.
    pub(crate) fn cancel_questions(&self) {
        self.connection.answer_with(Arc::new(|question| drop(question.answer(Answer::Cancel))));
    }

    pub async fn close(&self) -> Result<()> {
        self.connection.close().await;
        let pruning = self.pruning.lock().take();
        let pruned = pruning.and_then(|pruning| pruning.join().ok()).unwrap_or(Ok(()));
        let has_grown = self.connection.capture().metadata().is_ok_and(|file| file.len() > SMALL_CAPTURE_BYTES);
        if has_grown { self.home.prune_captures() } else { pruned }
    }
}

/// Records into `capture` or the data folder. If that cannot be written, the temporary folder stands in.
pub fn open_connection(home: &Home, capture: Option<&Path>, meta: &Meta, listener: &Listener) -> Result<Connection> {
    let open = |path: &Path| Connection::new(path, meta, Vault::new(home), listener.clone());
    if let Some(path) = capture {
        return open(&std::path::absolute(path).map_err(|error| Failure::storage(path, error))?);
    }
    let open_in = |store: Store| {
        let connection = open(&store.new_path()?)?;
        connection.recorder().keep_within(home.capture_budget().of_store(store));
        Result::Ok(connection)
    };
    open_in(home.captures()).or_else(|failure| {
        let connection = open_in(Store::temporary()).map_err(|_| failure.clone())?;
        let instead = format!("This connection is recorded in {} instead.", connection.capture().display());
        listener(Event::RecordingFailed(failure.fix(instead)));
        Ok(connection)
    })
}
