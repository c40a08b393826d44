//! This window's connections, one for each server that it has started.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use merak_base::{Failure, Result};
use merak_capture::{Meta, Source};
use merak_client::auth::{Guide, SignInEvent};
use merak_client::catalog::ItemKind;
use merak_client::{Connection, ConnectionState, Event, Listener};
use merak_operations::open_connection;
use merak_profiles::{Profile, Server};
use merak_wire::{Note, ServerId};
use parking_lot::{Mutex, RwLock};
use serde::Serialize;
use tokio::sync::oneshot;
use ts_rs::TS;

use crate::changes::Topic;
use crate::shared::Shared;
use crate::timelines::Timelines;

pub struct Connections {
    shared: Shared,
    timelines: Arc<Timelines>,
    open: Mutex<IndexMap<ServerId, OpenConnection>>,
    /// Held while a capture is made, so that a server gets one.
    opening: Mutex<()>,
    subscribers: RwLock<Vec<Subscriber>>,
}

type Subscriber = Box<dyn Fn(&ServerEvent<'_>) + Send + Sync>;

#[derive(Clone)]
pub struct OpenConnection {
    /// As it was when it was last started.
    pub server: Server,
    pub connection: Arc<Connection>,
    pub run: RunId,
    /// The record that says why this run was started.
    start_note: Option<u64>,
}

impl OpenConnection {
    /// Whether a restart is needed for `profile` to count. Some settings count at once.
    pub fn is_outdated_by(&self, profile: &Profile) -> bool {
        let Profile { client, muted_rules, watch_folder, repeat_on_save, log_level, .. } = self.server.profile.clone();
        let saved = Profile { client, muted_rules, watch_folder, repeat_on_save, log_level, ..profile.clone() };
        self.server.profile != saved && self.server.profile.clone().anchored_here() != saved
    }

    /// Adds to the timeline's line for this run's start.
    pub fn remark_on_start(&self, message: String) {
        self.connection.note(self.start_note, Note { message, start: true, ..Note::default() });
    }

    /// As in "restarted: server.py saved".
    fn describe_start(&self, profile: &Profile, cause: Option<&str>) -> String {
        let verb = if profile.has_command() { "started" } else { "connected" };
        let cause = match (cause, self.connection.status().state) {
            (Some(cause), _) => cause,
            (None, ConnectionState::Idle) => return verb.into(),
            _ if self.is_outdated_by(profile) => "its profile was changed",
            (None, ConnectionState::Failed) => "it had failed",
            (None, _) => "by hand",
        };
        format!("re{verb}: {cause}")
    }
}

/// One life of a server, from a start to its end. A restart begins another in the same capture.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct RunId {
    pub capture: String,
    pub start: u32,
}

/// What the parts that build on the servers have to follow.
pub enum ServerEvent<'a> {
    Starting(&'a Server),
    /// It is connected, and its lists have come.
    Listed(&'a ServerId),
    /// The user is about to disconnect it, which also ends every test of it.
    Disconnecting(&'a ServerId),
    /// Its connection is closed for good.
    Closed(&'a ServerId),
    Removed(&'a ServerId),
}

impl Connections {
    pub fn new(shared: &Shared, timelines: &Arc<Timelines>) -> Arc<Self> {
        Arc::new(Self {
            shared: shared.clone(),
            timelines: timelines.clone(),
            open: Mutex::default(),
            opening: Mutex::default(),
            subscribers: RwLock::default(),
        })
    }

    /// `follow` runs on whichever thread the event happens, so it must not block.
    pub fn subscribe<Part: Send + Sync + 'static>(&self, part: &Arc<Part>, follow: fn(&Arc<Part>, &ServerEvent<'_>)) {
        let part = Arc::downgrade(part);
        self.subscribers
            .write()
            .push(Box::new(move |event| part.upgrade().iter().for_each(|part| follow(part, event))));
    }

    pub(super) fn announce(&self, event: &ServerEvent<'_>) {
        self.subscribers.read().iter().for_each(|subscriber| subscriber(event));
    }

    pub fn find(&self, server: &ServerId) -> Option<OpenConnection> {
        self.open.lock().get(server).cloned()
    }

    pub fn get(&self, server: &ServerId) -> Result<Arc<Connection>> {
        let found = self.open.lock().get(server).map(|open| open.connection.clone());
        found.ok_or_else(|| Failure::not_found("The server is not connected").fix("Connect it first."))
    }

    pub fn run_of(&self, server: &ServerId) -> Option<RunId> {
        self.open.lock().get(server).map(|open| open.run.clone())
    }

    pub fn all(&self) -> Vec<OpenConnection> {
        self.open.lock().values().cloned().collect()
    }

    /// The server's connection. A new one records into `capture`, or else into the data folder, and starts nothing.
    pub fn open(&self, server: &Server, capture: Option<&Path>) -> Result<Arc<Connection>> {
        let _opening = self.opening.lock();
        if let Ok(connection) = self.get(&server.id) {
            return Ok(connection);
        }
        let meta =
            Meta { program_started: self.shared.started, ..Meta::new(server.id.clone(), &server.name, Source::Window) };
        let connection = Arc::new(open_connection(&self.shared.home, capture, &meta, &self.listener())?);
        // A question waits among the connection's own until the page answers it.
        connection.answer_with(Arc::new(drop));
        connection.insist_on_own_process();
        connection.guide_sign_in(self.sign_in_guide());
        let run = RunId { capture: self.shared.capture_id(connection.capture()), start: 0 };
        let open = OpenConnection { server: server.clone(), connection: connection.clone(), run, start_note: None };
        self.open.lock().insert(server.id.clone(), open);
        self.timelines.add_own(connection.recorder())?;
        Ok(connection)
    }

    /// Connects or restarts in the background. What it gives may be awaited, and resolves when the lists have come.
    pub fn connect(
        self: &Arc<Self>,
        server: Server,
        capture: Option<&Path>,
    ) -> Result<impl Future<Output = Result<()>> + use<>> {
        self.connect_because(server, capture, None)
    }

    /// Likewise, with the cause for the timeline to give.
    pub fn connect_because(
        self: &Arc<Self>,
        server: Server,
        capture: Option<&Path>,
        cause: Option<&str>,
    ) -> Result<impl Future<Output = Result<()>> + use<>> {
        self.shared.changes.hold_back();
        let connection = self.open(&server, capture)?;
        let message = self.find(&server.id).map(|open| open.describe_start(&server.profile, cause)).unwrap_or_default();
        let start_note = connection.note(None, Note { message, start: true, ..Note::default() });
        if let Some(open) = self.open.lock().get_mut(&server.id) {
            (open.server, open.start_note) = (server.clone(), Some(start_note));
            open.run.start += 1;
        }
        self.announce(&ServerEvent::Starting(&server));
        let (connections, (sender, receiver)) = (self.clone(), oneshot::channel());
        self.shared.runtime.spawn(async move {
            let changes = &connections.shared.changes;
            let list = async {
                connection.connect(server.profile, connections.shared.login_path()).await?;
                changes.hold_back();
                connection.load(ItemKind::ALL).await
            };
            // Connecting goes first, so that this does not delay the start of the process.
            let meanwhile = async { merak_analysis::cost::load_ahead() };
            let (listed, ()) = tokio::join!(biased; list, meanwhile);
            let listed = listed.inspect(|()| connections.announce(&ServerEvent::Listed(&server.id)));
            changes.release();
            let is_listed = listed.is_ok();
            let _ = sender.send(listed);
            if is_listed {
                connection.follow().await;
            }
        });
        Ok(async { receiver.await.map_err(Failure::internal)? })
    }

    /// The server runs on, with all that it holds in memory.
    pub(super) fn rename(&self, server: &ServerId, name: &str) -> Result<()> {
        let mut all = self.open.lock();
        let Some(open) = all.get_mut(server).filter(|open| open.server.name != name) else { return Ok(()) };
        open.server.name = name.into();
        let connection = open.connection.clone();
        drop(all);
        self.shared.changes.mark(Topic::Servers);
        self.timelines.rename(connection.capture(), name)
    }

    pub fn disconnect(&self, server: &ServerId) -> Result<()> {
        self.announce(&ServerEvent::Disconnecting(server));
        self.shared.runtime.block_on(self.get(server)?.disconnect());
        self.shared.changes.mark(Topic::Captures);
        Ok(())
    }

    /// Closes a server's connection and its capture for good.
    pub(super) fn close(&self, server: &ServerId) {
        let closed = self.open.lock().shift_remove(server);
        self.announce(&ServerEvent::Closed(server));
        if let Some(closed) = closed {
            self.shared.runtime.block_on(closed.connection.close());
            self.shared.changes.mark(Topic::Captures);
        }
    }

    pub async fn close_all(&self) {
        let open = std::mem::take(&mut *self.open.lock());
        futures_util::future::join_all(open.values().map(|open| open.connection.close())).await;
    }

    pub fn listener(&self) -> Listener {
        let Shared { changes, notices, .. } = self.shared.clone();
        Arc::new(move |event| match event {
            Event::Changed => changes.mark(Topic::Servers),
            Event::WaitingChanged => changes.mark(Topic::Waiting),
            Event::Recorded => changes.mark(Topic::Timeline),
            Event::Progress(_) | Event::Task(_) => changes.mark(Topic::Calls),
            Event::RecordingFailed(failure) => _ = notices.report::<()>(Err(failure)),
            Event::Finding(_) | Event::Log(_) | Event::Warning(_) => {}
        })
    }

    /// The page asks for the steps and the address by itself.
    fn sign_in_guide(&self) -> Guide {
        let notices = self.shared.notices.clone();
        let listener = move |event: SignInEvent<'_>| {
            if let SignInEvent::Warned(text) = event {
                notices.warn(text.into());
            }
        };
        Guide { can_visit: true, listener: Some(Arc::new(listener)) }
    }
}
