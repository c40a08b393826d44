//! The requests that the user makes from this window.

mod earlier_values;
mod history;
mod recent;
mod view;

use std::sync::Arc;
use std::time::Duration;

use merak_base::{Failure, Result};
use merak_client::{Connection, ConnectionState, Control, Reply};
use merak_operations::apps::{AppCall, default_arguments, page};
use merak_operations::call::{Call, ItemRef};
use merak_operations::servers::forget_unused_secrets;
use merak_wire::{Json, ServerId};
use parking_lot::Mutex;
use serde::Deserialize;
use ts_rs::TS;

pub use self::earlier_values::EarlierValues;
use self::history::{CallHistory, KEPT_PER_ITEM};
use self::recent::{RecentCall, RecentCalls};
pub use self::view::{CallState, CallView};
use crate::apps::Apps;
use crate::changes::Topic;
use crate::servers::{Connections, ServerEvent, Servers};
use crate::shared::{Shared, millis};

/// A call that runs for longer goes into its history at once, since the window may end before it does.
const LONG_CALL: Duration = Duration::from_millis(500);

pub struct Calls {
    shared: Shared,
    connections: Arc<Connections>,
    servers: Arc<Servers>,
    apps: Arc<Apps>,
    recent: Mutex<RecentCalls>,
}

#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CallExtras {
    /// An object, as JSON text.
    meta: Option<String>,
    as_task: bool,
}

impl CallExtras {
    pub fn call(self, item: &ItemRef, arguments: String) -> Call {
        Call { kind: item.kind, key: item.key.clone(), arguments, meta: self.meta, as_task: self.as_task }
    }
}

/// A call that is listed as pending until it is given to [`Calls::finish`].
pub struct PendingCall {
    pub id: u32,
    pub connection: Arc<Connection>,
    pub control: Arc<Control>,
}

/// A server's last call, as it would be made again.
pub struct LastCall {
    pub id: u32,
    pub call: Call,
    pub is_cancelled: bool,
    /// The last time that these arguments got a reply.
    pub answered: Option<CallView>,
}

impl Calls {
    pub fn new(shared: &Shared, connections: &Arc<Connections>, servers: &Arc<Servers>, apps: &Arc<Apps>) -> Arc<Self> {
        let calls = Arc::new(Self {
            shared: shared.clone(),
            connections: connections.clone(),
            servers: servers.clone(),
            apps: apps.clone(),
            recent: Mutex::default(),
        });
        connections.subscribe(&calls, |calls, event| {
            if let ServerEvent::Removed(server) = event {
                calls.recent.lock().calls.retain(|call| call.view.server != **server);
            }
        });
        calls
    }

    /// Makes a call in the background, opens its app if it has one, and gives its id.
    pub fn start(self: &Arc<Self>, server: &ServerId, call: Call) -> Result<u32> {
        self.start_with_app(server, call, false)
    }

    /// Likewise for a call that Merak repeats by itself. Its app may write only after a click.
    pub fn start_unasked(self: &Arc<Self>, server: &ServerId, call: Call) -> Result<u32> {
        self.start_with_app(server, call, true)
    }

    fn start_with_app(self: &Arc<Self>, server: &ServerId, call: Call, is_unasked: bool) -> Result<u32> {
        // A mistake in the arguments is the form's to show, and is no call.
        let (given, _) = call.filled(&*self.connections.get(server)?)?;
        let pending = self.begin(server, Some(&call), &call.arguments)?;
        // Hidden first, a typed secret has its lasting marker in the capture too. The history reports a failure.
        let _ = pending.connection.hide(&call.arguments);
        let item = ItemRef { server: server.clone(), kind: call.kind, key: call.key.clone() };
        let app = AppCall::of(&pending.connection, &item, given.json(), &pending.control);
        let app = app.map(|app| Arc::new(app.unasked_if(is_unasked)));
        let (calls, id) = (self.clone(), pending.id);
        self.shared.runtime.spawn(async move {
            app.iter().for_each(|app| calls.apps.open(app.clone()));
            let outcome = call.make(&pending.connection, pending.control.clone()).await;
            if let Some(app) = app {
                app.settle(&outcome);
                calls.shared.changes.mark(Topic::Apps);
            }
            calls.finish(pending, outcome.map(Some), None);
        });
        Ok(id)
    }

    /// Calls a tool with its defaults, connecting its server first if need be.
    pub fn launch(self: &Arc<Self>, item: ItemRef) -> Result<()> {
        let connection = self.connections.get(&item.server);
        if connection.is_ok_and(|connection| connection.status().state == ConnectionState::Connected) {
            return self.start_with_defaults(&item);
        }
        self.launch_after(self.servers.connect(&item.server)?, item);
        Ok(())
    }

    /// Likewise once `listed` resolves. A server that does not connect shows why by itself.
    pub fn launch_after(self: &Arc<Self>, listed: impl Future<Output = Result<()>> + Send + 'static, item: ItemRef) {
        let calls = self.clone();
        self.shared.runtime.spawn(async move {
            if listed.await.is_ok() {
                calls.shared.notices.report(calls.start_with_defaults(&item));
            }
        });
    }

    fn start_with_defaults(self: &Arc<Self>, item: &ItemRef) -> Result<()> {
        let tool = self.servers.item(item)?;
        // Hosts open an entry point with no arguments.
        let is_entry_point = tool.raw.json().at(&["_meta", "ui", "entrypoints"]).is_some();
        let defaults = (page::uri_of(&tool).is_some() && !is_entry_point).then(|| default_arguments(&tool));
        let given = defaults.as_ref().map_or(Json::EMPTY_OBJECT, |defaults| defaults.json());
        self.start(&item.server, Call::new(item.kind, &item.key, given)).map(drop)
    }

    pub fn start_again(self: &Arc<Self>, AppCall { item, arguments, .. }: &AppCall) -> Result<()> {
        self.start(&item.server, Call::new(item.kind, &item.key, arguments.json())).map(drop)
    }

    pub fn send_frame(self: &Arc<Self>, server: &ServerId, text: String, has_fresh_id: bool) -> Result<u32> {
        let text = if has_fresh_id { merak_client::with_fresh_id(&text) } else { text };
        let pending = self.begin(server, None, &text)?;
        let (calls, id) = (self.clone(), pending.id);
        self.shared.runtime.spawn(async move {
            let outcome = pending.connection.send_verbatim(&text, pending.control.clone()).await;
            calls.finish(pending, outcome, None);
        });
        Ok(id)
    }

    /// Lists a call that the caller is about to make. `text` is its arguments, or the whole of a hand-typed frame.
    pub fn begin(self: &Arc<Self>, server: &ServerId, call: Option<&Call>, text: &str) -> Result<PendingCall> {
        let (connection, control) = (self.connections.get(server)?, Arc::new(Control::default()));
        let item = call.map(|call| ItemRef { server: server.clone(), kind: call.kind, key: call.key.clone() });
        let capture = self.shared.capture_id(connection.capture());
        let mut recent = self.recent.lock();
        recent.last_id += 1;
        let id = recent.last_id;
        let mut view = CallView::pending(id, server.clone(), item, text.into(), millis(merak_capture::now()));
        view.meta = call.and_then(|call| call.meta.clone());
        recent.calls.push_back(RecentCall {
            view,
            call: call.cloned(),
            control: control.clone(),
            capture,
            reply: None,
        });
        self.shared.changes.mark(Topic::Calls);
        self.shared.runtime.spawn(self.clone().keep_if_long(id, connection.clone()));
        Ok(PendingCall { id, connection, control })
    }

    async fn keep_if_long(self: Arc<Self>, id: u32, connection: Arc<Connection>) {
        tokio::time::sleep(LONG_CALL).await;
        if let Ok(call) = self.recent.lock().find(id)
            && call.view.state == CallState::Pending
        {
            self.add_to_history(call, connection);
        }
    }

    fn add_to_history(&self, call: &RecentCall, connection: Arc<Connection>) {
        let (shared, view, capture) = (self.shared.clone(), call.current_view(), call.capture.clone());
        let reply = call.reply.as_ref().map(|reply| reply.seq);
        self.shared.runtime.spawn_blocking(move || {
            let history = CallHistory::of(&shared.home, view.item.as_ref()?);
            shared.notices.report(history.add(&view, capture, reply, &connection))
        });
    }

    /// Shows how a call has ended, and writes it into its item's history. `took` is for one that did not end just now.
    pub fn finish(
        &self,
        PendingCall { id, connection, .. }: PendingCall,
        outcome: Result<Option<Reply>>,
        took: Option<Duration>,
    ) {
        let mut recent = self.recent.lock();
        // Its server has been removed.
        let Ok(call) = recent.find(id) else { return };
        call.finish(outcome, took);
        self.add_to_history(call, connection);
        recent.let_go(id);
        drop(recent);
        self.shared.changes.mark(Topic::Calls);
    }

    pub fn cancel(&self, id: u32) -> Result<()> {
        self.recent.lock().find(id)?.control.cancel();
        Ok(())
    }

    pub fn list(&self) -> Vec<CallView> {
        self.recent.lock().calls.iter().map(RecentCall::current_view).collect()
    }

    pub fn reply_of(&self, id: u32) -> Result<Reply> {
        self.recent.lock().find(id)?.reply.clone().ok_or_else(|| Failure::not_found(format!("Call {id} has no reply")))
    }

    pub fn earlier_values(&self, server: &ServerId) -> EarlierValues {
        let recent = self.recent.lock();
        let succeeded =
            recent.calls.iter().filter(|call| call.view.server == *server && call.view.state == CallState::Ok);
        let replies: Vec<_> = succeeded.rev().filter_map(|call| Some(call.reply.as_ref()?.frame.clone())).collect();
        drop(recent);
        earlier_values::among(&replies)
    }

    /// The calls of an item that have ended, newest first.
    pub fn history(&self, item: &ItemRef) -> Vec<CallView> {
        let mut calls = self.list();
        calls.retain(|call| call.item.as_ref() == Some(item));
        calls.extend(self.shared.notices.report(CallHistory::of(&self.shared.home, item).calls()).unwrap_or_default());
        // The sort is stable, so of a call that is both at hand and stored, the one at hand stays.
        calls.sort_by_key(|call| std::cmp::Reverse(call.started_micros()));
        calls.dedup_by_key(|call| call.started_micros());
        calls.retain(|call| call.state != CallState::Pending);
        calls.truncate(KEPT_PER_ITEM);
        calls
    }

    pub fn clear_history(&self, item: &ItemRef) -> Result<()> {
        CallHistory::of(&self.shared.home, item).clear()?;
        let stays = |view: &CallView| view.item.as_ref() != Some(item) || view.state == CallState::Pending;
        self.recent.lock().calls.retain(|call| stays(&call.view));
        self.shared.changes.mark(Topic::Calls);
        forget_unused_secrets(&self.shared.home, &item.server)
    }

    pub fn last_of(&self, server: &ServerId) -> Option<LastCall> {
        let recent = self.recent.lock();
        let mut made = recent.calls.iter().rev().filter(|made| made.view.server == *server && made.call.is_some());
        let last = made.clone().next()?;
        Some(LastCall {
            id: last.view.id,
            call: last.call.clone()?,
            is_cancelled: last.control.is_cancelled(),
            answered: made
                .find(|made| made.call == last.call && made.view.reply.is_some())
                .map(|made| made.view.clone()),
        })
    }

    /// Whether the server has had a call to work on at any moment since `time`.
    pub fn has_worked_since(&self, server: &ServerId, time: i64) -> bool {
        self.recent.lock().calls.iter().map(|call| &call.view).filter(|view| view.server == *server).any(|view| {
            view.state == CallState::Pending || view.started_at + view.duration.unwrap_or(0.0) >= millis(time)
        })
    }
}
