//! The chat that is open: starting and stopping its turns, asking for consent, and keeping it on disk.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use indexmap::IndexMap;
use merak_base::json_input::parse_object;
use merak_base::{Failure, Result};
use merak_client::{Connection, ConnectionState, Control, Reply};
use merak_operations::apps::{AppCall, AppHost};
use merak_operations::call::{Call, may_write};
use merak_operations::chat::{
    CallPlace, Chat, ChatCall, ChatEvent, ChatHost, ChatId, ChatServer, ChatSettings, ChatStore, Consent, Conversation,
    KeptAs, ToolRef, Turn,
};
use merak_operations::in_background;
use merak_wire::ServerId;
use parking_lot::Mutex;
use serde::Deserialize;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;
use ts_rs::TS;

use crate::changes::Topic;
use crate::models::Models;
use crate::servers::{Connections, OpenConnection, Servers};
use crate::shared::Shared;

/// An app that sends a message each time that it is shown must not keep a paid model busy for ever.
const MOST_TURNS_BY_APPS_IN_A_ROW: u32 = 10;

/// The other parts that a chat works with.
#[derive(Clone)]
pub struct Surroundings {
    pub shared: Shared,
    pub connections: Arc<Connections>,
    pub servers: Arc<Servers>,
    pub models: Arc<Models>,
    pub app_host: Arc<AppHost>,
    pub store: ChatStore,
}

pub struct OpenChat {
    kept: Mutex<KeptAs>,
    pub(super) around: Surroundings,
    pub(super) chat: Chat,
    /// Taken before the conversation's lock, where both are needed.
    pub(super) state: Mutex<State>,
    /// Held while the file is written, so that an older state never overtakes a newer one.
    saving: Mutex<()>,
    is_unsaved: AtomicBool,
}

#[derive(Default)]
pub(super) struct State {
    /// Set while a turn runs.
    pub stop: Option<CancellationToken>,
    /// The live apps, the oldest first.
    pub apps: IndexMap<CallPlace, Arc<AppCall>>,
    consents: HashMap<CallPlace, oneshot::Sender<Consent>>,
    messages_from_apps: VecDeque<Turn>,
    /// None are left until the user has said something, so opening a chat contacts no model.
    turns_left_to_apps: u32,
    has_chosen_servers: bool,
    is_closed: bool,
}

#[derive(Debug, Deserialize, TS)]
#[serde(tag = "action", rename_all = "camelCase")]
pub enum TypedConsent {
    /// With these arguments, as JSON text, if the user has edited them.
    Run {
        arguments: Option<String>,
    },
    AllowInChat,
    Refuse,
}

impl OpenChat {
    pub(super) fn new(around: &Surroundings, kept: KeptAs, conversation: Conversation) -> Arc<Self> {
        let (around, chat) = (around.clone(), Chat::new(conversation));
        let open = Arc::new(Self {
            kept: kept.into(),
            around,
            chat,
            state: Mutex::default(),
            saving: Mutex::default(),
            is_unsaved: false.into(),
        });
        open.reopen_latest_apps();
        open
    }

    pub fn id(&self) -> ChatId {
        self.kept.lock().id.clone()
    }

    pub fn is_running(&self) -> bool {
        self.state.lock().stop.is_some()
    }

    pub fn conversation(&self) -> Conversation {
        self.chat.conversation.lock().clone()
    }

    pub fn settings(&self) -> ChatSettings {
        self.chat.conversation.lock().settings.clone()
    }

    pub fn set_settings(self: &Arc<Self>, settings: ChatSettings) {
        self.state.lock().has_chosen_servers |= settings.servers != self.settings().servers;
        self.edit(|conversation| conversation.settings = settings);
    }

    pub fn disallow(self: &Arc<Self>, tool: &ToolRef) {
        self.edit(|conversation| conversation.allowed_tools.retain(|allowed| allowed != tool));
    }

    /// A chat that has not begun takes in each server that connects, unless the user has chosen its servers.
    pub(super) fn take_in_server(self: &Arc<Self>, server: &ServerId) {
        let has_chosen = self.state.lock().has_chosen_servers;
        let mut conversation = self.chat.conversation.lock();
        if !has_chosen && conversation.turns.is_empty() && !conversation.settings.servers.contains(server) {
            conversation.settings.servers.push(server.clone());
            self.around.shared.changes.mark(Topic::Chat);
        }
        drop(conversation);
        self.reopen_latest_apps();
    }

    pub(super) fn edit(self: &Arc<Self>, edit: impl FnOnce(&mut Conversation)) {
        edit(&mut self.chat.conversation.lock());
        self.around.shared.changes.mark(Topic::Chat);
        self.around.shared.runtime.spawn(self.save());
    }

    /// With `in_place_of`, the index of an earlier message, the chat goes back to that one.
    pub fn send(self: &Arc<Self>, text: &str, in_place_of: Option<usize>) -> Result<()> {
        if text.trim().is_empty() {
            return Err(Failure::usage("The message is empty"));
        }
        self.start_turn(MOST_TURNS_BY_APPS_IN_A_ROW, |conversation| match in_place_of {
            Some(index) => conversation.edit_message(index, text),
            None => {
                conversation.say(text);
                Ok(())
            }
        })
    }

    /// Asks for the last answer anew, or goes on where a turn has ended early.
    pub fn retry(self: &Arc<Self>) -> Result<()> {
        self.start_turn(MOST_TURNS_BY_APPS_IN_A_ROW, |conversation| {
            conversation.prepare_retry();
            Ok(())
        })
    }

    pub fn stop(&self) {
        let mut state = self.state.lock();
        state.turns_left_to_apps = 0;
        state.stop.iter().for_each(CancellationToken::cancel);
    }

    fn start_turn(
        self: &Arc<Self>,
        turns_left_to_apps: u32,
        prepare: impl FnOnce(&mut Conversation) -> Result<()>,
    ) -> Result<()> {
        let name =
            self.settings().model.ok_or_else(|| Failure::usage("No model is chosen").fix("Choose one above."))?;
        let (model, stop) = (self.around.models.client(&name)?, CancellationToken::new());
        {
            let mut state = self.state.lock();
            if state.stop.is_some() || state.is_closed {
                return Err(Failure::usage("The model is still at work").fix("Wait for its answer, or stop it."));
            }
            prepare(&mut self.chat.conversation.lock())?;
            (state.stop, state.turns_left_to_apps) = (Some(stop.clone()), turns_left_to_apps);
        }
        self.close_apps(|place| self.chat.conversation.lock().call(place).is_none());
        self.around.shared.changes.mark(Topic::Chat);
        let (host, starting) = (Host(self.clone()), self.start_idle_servers());
        self.around.shared.runtime.spawn(async move {
            let open = &host.0;
            stop.run_until_cancelled(starting).await;
            // The conversation itself says why a turn ended early.
            let _ = open.chat.run_turn(&model, &host, &stop).await;
            {
                let mut state = open.state.lock();
                state.stop = None;
                state.consents.clear();
            }
            open.around.shared.changes.mark(Topic::Chat);
            let open = open.clone();
            tokio::task::spawn_blocking(move || open.pass_on_messages_from_apps());
        });
        Ok(())
    }

    /// A server that does not connect is named by the turn.
    fn start_idle_servers(&self) -> impl Future<Output = Vec<Result<()>>> + use<> {
        let Surroundings { connections, servers, .. } = &self.around;
        let is_idle =
            |id: &&ServerId| connections.get(id).ok().is_none_or(|open| open.status().state == ConnectionState::Idle);
        let chosen = self.settings().servers;
        futures_util::future::join_all(
            chosen.iter().filter(is_idle).filter_map(|id| servers.connect(id).ok()).collect::<Vec<_>>(),
        )
    }

    pub(super) fn take_message_from_app(self: &Arc<Self>, message: Turn) {
        let mut state = self.state.lock();
        if state.messages_from_apps.len() < MOST_TURNS_BY_APPS_IN_A_ROW as usize {
            state.messages_from_apps.push_back(message);
        }
        drop(state);
        self.pass_on_messages_from_apps();
    }

    /// They wait while a turn runs. Where they may start none, the user lets the chat go on.
    fn pass_on_messages_from_apps(self: &Arc<Self>) {
        let mut state = self.state.lock();
        if state.stop.is_some() || state.messages_from_apps.is_empty() {
            return;
        }
        self.edit(|conversation| conversation.turns.extend(state.messages_from_apps.drain(..)));
        let turns_left = state.turns_left_to_apps.checked_sub(1);
        drop(state);
        if let Some(turns_left) = turns_left {
            self.around.shared.notices.report(self.start_turn(turns_left, |_| Ok(())));
        }
    }

    pub fn give_consent(&self, place: CallPlace, consent: TypedConsent) -> Result<()> {
        let consent = match consent {
            TypedConsent::Run { arguments: Some(text) } => {
                Consent::RunEdited(parse_object(&text, "The arguments")?.compact())
            }
            TypedConsent::Run { arguments: None } => Consent::Run,
            TypedConsent::AllowInChat => Consent::AllowInChat,
            TypedConsent::Refuse => Consent::refused_by_user(),
        };
        let waiting = self.state.lock().consents.remove(&place);
        waiting
            .and_then(|waiting| waiting.send(consent).ok())
            .ok_or_else(|| Failure::not_found("That call no longer waits"))
    }

    pub(super) fn is_waiting_for_consent(&self, place: CallPlace) -> bool {
        self.state.lock().consents.contains_key(&place)
    }

    pub(super) fn save(self: &Arc<Self>) -> impl Future<Output = ()> + use<> {
        self.is_unsaved.store(true, Ordering::SeqCst);
        let (open, notices) = (self.clone(), self.around.shared.notices.clone());
        async move { notices.report(in_background(move || open.write_if_unsaved()).await).unwrap_or_default() }
    }

    fn write_if_unsaved(&self) -> Result<()> {
        let _saving = self.saving.lock();
        if !self.is_unsaved.swap(false, Ordering::SeqCst) || self.state.lock().is_closed {
            return Ok(());
        }
        let mut conversation = self.chat.conversation.lock().clone();
        if conversation.turns.is_empty() {
            return Ok(());
        }
        for open in self.around.connections.all() {
            self.chat.secrets.also_mask(open.connection.recorder().masker());
        }
        conversation.mask(|text| self.chat.secrets.mask_text(text));
        let kept = self.kept.lock().clone();
        let written = self
            .around
            .store
            .write(&kept, &conversation)
            .inspect_err(|_| self.is_unsaved.store(true, Ordering::SeqCst))?;
        *self.kept.lock() = written;
        Ok(())
    }

    /// It stays open if it cannot be saved. Otherwise nothing is written to its file after this.
    pub(super) fn close(&self, is_kept: bool) -> Result<()> {
        if self.is_running() {
            return Err(Failure::usage("The model is still at work in the open chat").fix("Stop it in Chat first."));
        }
        if is_kept {
            self.write_if_unsaved()?;
        }
        self.close_apps(|_| true);
        let _saving = self.saving.lock();
        self.state.lock().is_closed = true;
        Ok(())
    }

    /// Keeps as much of an answer as has come.
    pub(super) async fn stop_and_save(self: &Arc<Self>) {
        if self.is_running() || self.is_unsaved.load(Ordering::SeqCst) {
            self.stop();
            self.save().await;
        }
    }
}

struct Host(Arc<OpenChat>);

impl ChatHost for Host {
    async fn servers(&self) -> Vec<ChatServer> {
        let open = self.0.settings().servers.into_iter().filter_map(|id| self.0.around.connections.find(&id));
        let note_target = |open: &OpenConnection| {
            self.0.chat.conversation.lock().note_target(&open.server.id, open.server.profile.target_digest());
        };
        open.inspect(note_target)
            .map(|open| ChatServer { id: open.server.id, name: open.server.name, connection: open.connection })
            .collect()
    }

    async fn reconnect(&self, server: &ChatServer) -> Result<()> {
        self.0.around.servers.connect(&server.id)?.await
    }

    fn spare_connection(&self) -> Result<Arc<Connection>> {
        self.0.around.models.capture()
    }

    async fn consent(&self, place: CallPlace, _: &ChatCall) -> Consent {
        let (sender, consent) = oneshot::channel();
        self.0.state.lock().consents.insert(place, sender);
        self.hear(ChatEvent::Changed);
        consent.await.unwrap_or_else(|_| Consent::refused_by_user())
    }

    async fn make_call(
        &self,
        place: CallPlace,
        server: &ChatServer,
        call: Call,
        control: Arc<Control>,
    ) -> Result<Reply> {
        let (given, _) = call.filled(&server.connection)?;
        // The user has agreed to a call that may write, and with it to its app. Any other call ran unasked.
        let is_unasked = !server.connection.catalog().find(call.kind, &call.key).is_some_and(may_write);
        let app = self.0.open_app(place, &server.id, &call.key, given.json(), &control, is_unasked);
        let outcome = call.make(&server.connection, control).await;
        if let Some(app) = app {
            app.settle(&outcome);
            self.0.around.shared.changes.mark(Topic::Apps);
        }
        outcome
    }

    async fn save(&self) {
        self.0.save().await;
    }

    fn hear(&self, event: ChatEvent<'_>) {
        self.0.around.shared.changes.mark(if matches!(event, ChatEvent::Streamed) {
            Topic::ChatStream
        } else {
            Topic::Chat
        });
    }
}
