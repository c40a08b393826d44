//! The apps in the Apps view. A tool's next call from this window takes the place of its last one.

mod reload_on_save;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use merak_base::Result;
use merak_client::ConnectionState;
use merak_client::catalog::{Item, ItemKind};
use merak_operations::apps::{AppCall, AppHost, FedState, default_arguments, page};
use merak_operations::call::ItemRef;
use merak_wire::{Json, ServerId};
use parking_lot::Mutex;
use serde::Serialize;
use tokio::task::JoinHandle;
use ts_rs::TS;

use crate::servers::{Connections, ServerEvent};
use crate::shared::Shared;

pub struct Apps {
    shared: Shared,
    connections: Arc<Connections>,
    host: Arc<AppHost>,
    /// For each server with an open app, the task that follows its files.
    followers: Mutex<HashMap<ServerId, JoinHandle<()>>>,
    ever_opened: Mutex<HashSet<ItemRef>>,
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
    fn of(server: &ServerId, tool: &Item) -> Option<Self> {
        let list = |path: &[&str]| tool.raw.json().at(path).map(Json::items).unwrap_or_default();
        let entrypoints = list(&["_meta", "ui", "entrypoints"]);
        let defaults = default_arguments(tool);
        let lacks_default = |name: &Json<'_>| defaults.json().get(&name.plain()).is_none();
        Some(Self {
            uri: page::uri_of(tool)?,
            item: ItemRef { server: server.clone(), kind: ItemKind::Tool, key: tool.summary.key.clone() },
            title: tool.summary.title.clone(),
            description: tool.summary.description.clone(),
            needs_arguments: list(&["inputSchema", "required"]).iter().any(lacks_default),
            entrypoints: entrypoints.into_iter().filter_map(|entry| entry.get("type")?.string()).collect(),
        })
    }
}

impl Apps {
    pub fn new(shared: &Shared, connections: &Arc<Connections>, host: &Arc<AppHost>) -> Arc<Self> {
        let (shared, host) = (shared.clone(), host.clone());
        let apps = Arc::new(Self {
            shared,
            connections: connections.clone(),
            host,
            followers: Mutex::default(),
            ever_opened: Mutex::default(),
        });
        connections.subscribe(&apps, |apps, event| match *event {
            ServerEvent::Listed(server) => {
                apps.shared.runtime.spawn(reload_on_save::reload_changed(apps.host.clone(), server.clone()));
            }
            ServerEvent::Closed(server) => {
                apps.host.close(|load| load.call.item.server == *server);
                apps.followers.lock().remove(server).iter().for_each(JoinHandle::abort);
            }
            _ => {}
        });
        apps
    }

    pub fn listing(&self) -> Vec<AppListing> {
        let mut listing = Vec::new();
        for open in self.connections.all() {
            if open.connection.status().state == ConnectionState::Connected {
                let catalog = open.connection.catalog();
                let tools = catalog.listing(ItemKind::Tool).items.iter();
                listing.extend(tools.filter_map(|tool| AppListing::of(&open.server.id, tool)));
            }
        }
        listing
    }

    pub fn open(&self, call: Arc<AppCall>) {
        let earlier =
            self.host.current().into_iter().find(|load| load.call.item == call.item && !load.call.is_in_chat());
        // A save does not bring back an app that the user has closed.
        let is_first = self.ever_opened.lock().insert(call.item.clone());
        if call.is_unasked && earlier.is_none() && !is_first {
            return;
        }
        let server = call.item.server.clone();
        self.shared.runtime.spawn(self.host.open(call, earlier.map(|load| load.app)));
        self.follow_files_of(server);
    }

    fn follow_files_of(&self, server: ServerId) {
        let Some(open) = self.connections.find(&server) else { return };
        let mut followers = self.followers.lock();
        if followers.get(&server).is_none_or(JoinHandle::is_finished) {
            let following = reload_on_save::follow(self.host.clone(), open.server, self.shared.home.path(""));
            followers.insert(server, self.shared.runtime.spawn(following));
        }
    }

    /// Reads the app's resource anew and gives it the same input and result. The tool is not called again.
    pub fn reload(&self, load: u32) -> Result<()> {
        let load = self.host.find(load)?;
        self.shared.runtime.spawn(self.host.reload(&load, load.fed.clone()));
        Ok(())
    }

    /// Reloads the app with another input and result, or with none given, with those of its call again.
    pub fn feed(&self, load: u32, state: Option<FedState>) -> Result<()> {
        self.shared.runtime.spawn(self.host.reload(&*self.host.find(load)?, state.map(FedState::checked).transpose()?));
        Ok(())
    }

    pub fn ask_server(&self, load: u32, request_id: &str) -> Result<String> {
        self.shared.runtime.block_on(self.host.find(load)?.ask_server(request_id))
    }

    pub fn download(&self, load: u32, request_id: &str) -> Result<Vec<String>> {
        let folder = dirs::download_dir().unwrap_or_else(|| self.shared.home.path("downloads"));
        self.shared.runtime.block_on(self.host.find(load)?.download(request_id, &folder))
    }

    pub fn stop_after_freeze(&self) {
        self.host.stop_after_freeze();
        let message = "An app froze the window, so Merak stopped it. Connections, captures and forms are as they were.";
        self.shared.notices.warn(message.into());
    }
}
