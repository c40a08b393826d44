//! The apps in a chat, one for each call, and what they tell the model.

use std::sync::Arc;

use merak_base::{Failure, Result};
use merak_client::catalog::ItemKind;
use merak_client::{ConnectionState, Control};
use merak_operations::apps::{AppCall, ForModel};
use merak_operations::call::ItemRef;
use merak_operations::chat::{CallPlace, Turn, parts_of};
use merak_wire::{Json, ServerId};

use super::open::OpenChat;
use crate::changes::Topic;

/// Each is a page of its own. Older ones are closed, and the user can show them again.
const MOST_LIVE_APPS: usize = 8;

impl OpenChat {
    /// Nothing unless the tool has an app.
    pub(super) fn open_app(
        self: &Arc<Self>,
        place: CallPlace,
        server: &ServerId,
        tool: &str,
        arguments: Json<'_>,
        control: &Arc<Control>,
        is_unasked: bool,
    ) -> Option<Arc<AppCall>> {
        let connection = self.around.connections.get(server).ok()?;
        let item = ItemRef { server: server.clone(), kind: ItemKind::Tool, key: tool.into() };
        let open = Arc::downgrade(self);
        let app = AppCall::of(&connection, &item, arguments, control)?.in_chat(move |app, told, params| {
            open.upgrade().iter().for_each(|open| open.hear_app(place, app, told, params));
        });
        let app = Arc::new(app.unasked_if(is_unasked));
        self.close_apps(|other| other == place);
        let oldest = {
            let apps = &mut self.state.lock().apps;
            apps.insert(place, app.clone());
            apps.first().map(|(oldest, _)| *oldest).filter(|_| apps.len() > MOST_LIVE_APPS)
        };
        self.close_apps(|other| Some(other) == oldest);
        self.around.shared.runtime.spawn(self.around.app_host.open(app.clone(), None));
        self.around.shared.changes.mark(Topic::Chat);
        Some(app)
    }

    fn hear_app(self: &Arc<Self>, place: CallPlace, app: &AppCall, told: ForModel, params: Json<'_>) {
        let content = parts_of(params, &|text| app.connection.mask_for_model(text), &mut Vec::new());
        match told {
            ForModel::Context => self.edit(|conversation| conversation.set_app_context(place, content)),
            ForModel::Message if content.is_empty() => {}
            ForModel::Message => {
                self.take_message_from_app(Turn::User { content, from_app_of: Some(app.item.key.clone()) })
            }
        }
    }

    /// Shows the app of an earlier call again, connecting its server if need be. The tool is not called again.
    pub fn show_app(self: &Arc<Self>, place: CallPlace) -> Result<()> {
        let server = self.chat.conversation.lock().call(place).and_then(|call| call.tool.server.clone());
        if let Some(server) = server.filter(|server| !self.is_connected(server)) {
            self.around.shared.runtime.block_on(self.around.servers.connect(&server)?)?;
        }
        self.reopen_app(place).ok_or_else(|| Failure::not_found("The server no longer lists this tool with an app"))
    }

    fn reopen_app(self: &Arc<Self>, place: CallPlace) -> Option<()> {
        let call = self.chat.conversation.lock().call(place)?.clone();
        let (server, result) = (call.tool.server.filter(|server| self.is_connected(server))?, call.result_for_app?);
        let app =
            self.open_app(place, &server, &call.tool.name, Json::parse(&call.arguments).ok()?, &Arc::default(), true)?;
        app.settle_with_result(result);
        Some(())
    }

    /// Those whose servers are connected and that are not live yet.
    pub(super) fn reopen_latest_apps(self: &Arc<Self>) {
        let mut places = Vec::new();
        for step in self.chat.conversation.lock().steps() {
            let with_app = step.calls.iter().enumerate().filter(|(_, call)| call.result_for_app.is_some());
            places.extend(with_app.map(|(index, _)| CallPlace { step: step.number, index }));
        }
        for &place in &places[places.len().saturating_sub(MOST_LIVE_APPS)..] {
            if self.live_app(place).is_none() {
                self.reopen_app(place);
            }
        }
    }

    /// The id of the call in the app host, unless its app has been closed.
    pub(super) fn live_app(&self, place: CallPlace) -> Option<u32> {
        let id = self.state.lock().apps.get(&place)?.id;
        self.around.app_host.current().iter().any(|load| load.call.id == id).then_some(id)
    }

    fn is_connected(&self, server: &ServerId) -> bool {
        self.around.connections.get(server).is_ok_and(|open| open.status().state == ConnectionState::Connected)
    }

    pub(super) fn close_apps(&self, goes: impl Fn(CallPlace) -> bool) {
        let closed: Vec<_> =
            self.state.lock().apps.extract_if(.., |place, _| goes(*place)).map(|(_, app)| app.id).collect();
        if !closed.is_empty() {
            self.around.app_host.close(|load| closed.contains(&load.call.id));
        }
    }
}
