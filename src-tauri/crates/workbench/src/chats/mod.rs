//! The chats. One is open at a time, and the others are files.

mod apps;
mod open;
mod steps;
mod view;

use std::sync::Arc;

use merak_base::Result;
use merak_client::ConnectionState;
use merak_operations::apps::AppHost;
use merak_operations::chat::{ChatId, ChatSettings, ChatStore, ChatSummary, Conversation, KeptAs};
use parking_lot::Mutex;

pub use self::open::TypedConsent;
use self::open::{OpenChat, Surroundings};
pub use self::steps::{StepDetail, step_detail};
pub use self::view::{ChatView, ServerTools, StreamedAnswer, tools_of_servers};
use crate::changes::Topic;
use crate::models::Models;
use crate::servers::{Connections, ServerEvent, Servers};
use crate::shared::Shared;

pub struct Chats {
    around: Surroundings,
    /// Nothing is read until the page first asks.
    open: Mutex<Option<Arc<OpenChat>>>,
}

impl Chats {
    pub fn new(
        shared: &Shared,
        connections: &Arc<Connections>,
        servers: &Arc<Servers>,
        models: &Arc<Models>,
        app_host: &Arc<AppHost>,
    ) -> Arc<Self> {
        let around = Surroundings {
            shared: shared.clone(),
            connections: connections.clone(),
            servers: servers.clone(),
            models: models.clone(),
            app_host: app_host.clone(),
            store: ChatStore::new(&shared.home),
        };
        let chats = Arc::new(Self { around, open: Mutex::default() });
        connections.subscribe(&chats, |chats, event| {
            let Some(open) = chats.open.lock().clone() else { return };
            match *event {
                ServerEvent::Listed(server) => open.take_in_server(server),
                ServerEvent::Disconnecting(server) | ServerEvent::Removed(server)
                    if open.settings().servers.contains(server) =>
                {
                    open.stop();
                }
                _ => {}
            }
        });
        chats
    }

    /// At first that is the latest of the kept chats.
    pub fn open(&self) -> Arc<OpenChat> {
        let mut open = self.open.lock();
        let latest = || {
            let id = self.around.store.list().into_iter().next()?.id;
            let (kept, conversation) = self.around.shared.notices.report(self.around.store.read(&id))?;
            Some(OpenChat::new(&self.around, kept, conversation))
        };
        open.get_or_insert_with(|| latest().unwrap_or_else(|| self.empty_chat(ChatSettings::default()))).clone()
    }

    pub fn list(&self) -> Vec<ChatSummary> {
        self.around.store.list()
    }

    /// Without an id, begins a chat with the model and the prompt of the last one. Nothing that it allowed carries over.
    pub fn switch_to(&self, id: Option<ChatId>) -> Result<()> {
        let earlier = self.open();
        let next = match id {
            Some(id) if id == earlier.id() => return Ok(()),
            Some(id) => Some(self.around.store.read(&id)?),
            None => None,
        };
        earlier.close(true)?;
        self.show(match next {
            Some((kept, conversation)) => OpenChat::new(&self.around, kept, conversation),
            None => self.empty_chat(earlier.settings()),
        });
        Ok(())
    }

    fn show(&self, chat: Arc<OpenChat>) {
        *self.open.lock() = Some(chat);
        self.around.shared.changes.mark(Topic::Chat);
    }

    fn empty_chat(&self, settings: ChatSettings) -> Arc<OpenChat> {
        let mut connected = self.around.connections.all();
        connected.retain(|open| open.connection.status().state == ConnectionState::Connected);
        let settings = ChatSettings { servers: connected.into_iter().map(|open| open.server.id).collect(), ..settings };
        OpenChat::new(&self.around, KeptAs::new_chat(), Conversation { settings, ..Conversation::default() })
    }

    pub fn remove(&self, id: &ChatId) -> Result<()> {
        let open = self.open();
        if open.id() == *id {
            open.close(false)?;
            self.show(self.empty_chat(open.settings()));
        }
        self.around.store.remove(id)
    }

    /// Stops the turn that is running, and waits until the chat is saved.
    pub async fn shut_down(&self) {
        let open = self.open.lock().clone();
        if let Some(open) = open {
            open.stop_and_save().await;
        }
    }
}
