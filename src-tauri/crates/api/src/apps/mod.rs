//! MCP Apps: the ones that are open, what they may do, and why one shows nothing.
//!
//! The page runs each app's bridge, but decides nothing. It hands every message over to be recorded, and what an app
//! asks of its server is checked and sent from that record.

mod bridge;
mod diagnosis;
mod download;
mod page;
mod policy;
mod run;
mod sandbox;
mod told;

use std::sync::{Arc, OnceLock};

use merak_engine::catalog::{Item, ItemKind};
use merak_engine::{Connection, ConnectionState, Control, Failure, Reply, Result};
use merak_wire::Json;
use parking_lot::Mutex;
use serde::Serialize;
use ts_rs::TS;
use url::Url;

use self::bridge::BridgeMessage;
use self::run::{AppInput, AppView, Run, ToolCall};
use crate::servers::ItemRef;
use crate::{Topic, Workbench};

#[derive(Default)]
pub struct Apps {
    /// One for each tool, and behind it at most one that it has replaced, which stays for its teardown.
    runs: Mutex<Vec<Arc<Run>>>,
    port: OnceLock<u16>,
}

commands! {
    app_listing() -> Vec<AppListing>;
    app_launch(item: ItemRef) -> ();
    apps() -> Vec<AppView>;
    app_input(app: u32) -> AppInput;
    app_reload(app: u32) -> ();
    app_call_again(app: u32) -> ();
    app_close(app: u32) -> ();
    app_record(app: u32, messages: Vec<BridgeMessage>) -> ();
    app_ask(app: u32, request: String) -> String;
    app_download(app: u32, request: String) -> Vec<String>;
    app_keep_state(app: u32, state: String) -> ();
}

/// A tool that has an app.
#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct AppListing {
    item: ItemRef,
    title: Option<String>,
    description: Option<String>,
    uri: String,
    needs_arguments: bool,
    /// Where the tool asks a host to offer its app, such as "global".
    entrypoints: Vec<String>,
}

impl AppListing {
    fn of(server: &str, tool: &Item) -> Option<Self> {
        let list = |path: &[&str]| tool.raw.json().at(path).map(Json::items).unwrap_or_default();
        let entrypoints = list(&["_meta", "ui", "entrypoints"]);
        Some(Self {
            uri: tool.summary.app_uri.clone()?,
            item: ItemRef { server: server.into(), kind: ItemKind::Tool, key: tool.summary.key.clone() },
            title: tool.summary.title.clone(),
            description: tool.summary.description.clone(),
            needs_arguments: !list(&["inputSchema", "required"]).is_empty(),
            entrypoints: entrypoints.into_iter().filter_map(|entry| entry.get("type")?.string()).collect(),
        })
    }
}

impl Apps {
    fn find(&self, id: u32) -> Result<Arc<Run>> {
        let found = self.runs.lock().iter().find(|run| run.id == id).cloned();
        found.ok_or_else(|| Failure::not_found("That app is no longer open"))
    }

    /// The latest run of each tool, in the order in which they were first opened.
    fn current(&self) -> Vec<Arc<Run>> {
        self.runs.lock().iter().filter(|run| !run.is_replaced()).cloned().collect()
    }

    fn add(&self, call: Arc<ToolCall>) -> Arc<Run> {
        let mut runs = self.runs.lock();
        runs.retain(|run| !(run.is_replaced() && run.call.item == call.item));
        let place = runs.iter().position(|run| run.call.item == call.item).unwrap_or(runs.len());
        let run = Arc::new(Run::new(call, runs.get(place).map(Arc::as_ref)));
        runs.insert(place, run.clone());
        run
    }
}

impl Workbench {
    /// Awaits the reply to a call, and opens an app meanwhile if the item is a tool that has one.
    pub(crate) async fn with_app(
        &self,
        connection: &Arc<Connection>,
        item: &ItemRef,
        given: Json<'_>,
        control: &Arc<Control>,
        reply: impl Future<Output = Result<Reply>>,
    ) -> Result<Reply> {
        let call = ToolCall::of(connection, item, given, control).map(Arc::new);
        if let Some(call) = &call {
            self.load_app(call.clone());
        }
        let outcome = reply.await;
        if let Some(call) = call {
            call.settle(&outcome);
            self.changes.mark(Topic::Apps);
        }
        outcome
    }

    fn load_app(&self, call: Arc<ToolCall>) {
        let run = self.apps.add(call);
        self.changes.mark(Topic::Apps);
        self.spawn(async move |workbench| {
            run.load().await;
            workbench.changes.mark(Topic::Apps);
        });
    }

    pub(crate) fn app_listing(&self) -> Result<Vec<AppListing>> {
        let mut listing = Vec::new();
        for server in self.servers()?.into_iter().filter(|server| server.status.state == ConnectionState::Connected) {
            // A server that is only watched cannot be asked for its apps.
            let Ok(catalog) = self.connection(&server.name).map(|connection| connection.catalog()) else { continue };
            let tools = catalog.listing(ItemKind::Tool).items.iter();
            listing.extend(tools.filter_map(|tool| AppListing::of(&server.name, tool)));
        }
        Ok(listing)
    }

    /// Calls a tool without arguments, connecting its server first if need be.
    pub(crate) fn app_launch(&self, item: ItemRef) -> Result<()> {
        if self.connection(&item.server).is_ok_and(|server| server.status().state == ConnectionState::Connected) {
            return self.call_start(item, "{}".into()).map(drop);
        }
        self.connect_then(&item.server.clone(), None, move |workbench| {
            workbench.call_start(item, "{}".into()).inspect_err(|failure| workbench.notify_of(failure)).ok();
        })
    }

    pub(crate) fn apps(&self) -> Result<Vec<AppView>> {
        // An app goes with its server when that is removed or renamed.
        let connections = self.connections();
        let has_server = |call: &ToolCall| connections.values().any(|known| Arc::ptr_eq(known, &call.connection));
        self.apps.runs.lock().retain(|run| has_server(&run.call));
        Ok(self.apps.current().iter().map(|run| run.view(self.apps.port.get().copied())).collect())
    }

    pub(crate) fn app_input(&self, app: u32) -> Result<AppInput> {
        Ok(self.apps.find(app)?.call.input())
    }

    /// Reads the app's resource anew and gives it the same input and result. The tool is not called again.
    pub(crate) fn app_reload(&self, app: u32) -> Result<()> {
        self.load_app(self.apps.find(app)?.call.clone());
        Ok(())
    }

    pub(crate) fn app_call_again(&self, app: u32) -> Result<()> {
        let call = &self.apps.find(app)?.call;
        self.call_start(call.item.clone(), call.arguments.json().text().into()).map(drop)
    }

    pub(crate) fn app_close(&self, app: u32) -> Result<()> {
        self.apps.runs.lock().retain(|run| run.id != app);
        self.changes.mark(Topic::Apps);
        Ok(())
    }

    pub(crate) fn app_keep_state(&self, app: u32, state: String) -> Result<()> {
        *self.apps.find(app)?.call.view_state.lock() = Some(state);
        Ok(())
    }

    /// Whether any app's code may be running in the page.
    pub fn runs_apps(&self) -> bool {
        self.apps.current().iter().any(|run| run.page().is_some())
    }

    /// Keeps the running apps from being loaded again until the user asks, since one of them froze the page.
    pub fn stop_apps_after_freeze(&self) {
        let running: Vec<_> = self.apps.current().into_iter().filter(|run| run.page().is_some()).collect();
        for run in &running {
            run.stop(diagnosis::froze(running.len()));
        }
        let message = "An app froze the window, so Merak stopped it. Connections, captures and forms are as they were.";
        self.notify(merak_wire::Severity::Warning, message.into());
        self.changes.mark(Topic::Apps);
    }

    /// Whether a frame may show `url`: it is an open app's own, or one that an open app has declared.
    pub fn may_frame(&self, url: &Url) -> bool {
        let is_on_our_port = url.scheme() == "http" && url.port() == self.apps.port.get().copied();
        self.apps.current().iter().any(|run| {
            let is_own = is_on_our_port && url.host_str().is_some_and(|host| run.site.part_at(host).is_some());
            run.page().is_some_and(|page| is_own || page.policy.allows_frame(url))
        })
    }
}
