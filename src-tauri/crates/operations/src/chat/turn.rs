//! A turn: steps of the model and their calls, one after another, until the model has answered.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use merak_base::{Failure, FailureCode, Result};
use merak_client::catalog::ItemKind;
use merak_client::{Connection, ConnectionState, Control, Reply};
use merak_model::ModelClient;
use merak_wire::ServerId;
use merak_wire::mask::Masker;
use merak_wire::text::counted;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::{
    CallPlace, ChatCall, ChatServer, Context, Conversation, Step, StepEvent, StepStatus, Toolbox, Turn, ask_model,
};
use crate::call::Call;
use crate::in_background;

/// What the window and the command line each do in their own way.
pub trait ChatHost: Sync {
    /// The chat's servers as they are now. It is asked before each step.
    fn servers(&self) -> impl Future<Output = Vec<ChatServer>> + Send;

    /// Starts a server again that has failed, and lists its tools.
    fn reconnect(&self, server: &ChatServer) -> impl Future<Output = Result<()>> + Send;

    /// Whose capture takes the model's traffic while the chat has no server.
    fn spare_connection(&self) -> Result<Arc<Connection>>;

    /// Asks the user whether a tool that may write is to run.
    fn consent(&self, place: CallPlace, call: &ChatCall) -> impl Future<Output = Consent> + Send;

    /// Comes down to [`Call::make`]. A window opens the tool's app meanwhile.
    fn make_call(
        &self,
        place: CallPlace,
        server: &ChatServer,
        call: Call,
        control: Arc<Control>,
    ) -> impl Future<Output = Result<Reply>> + Send;

    /// Keeps the conversation as it is now, where chats are kept.
    fn save(&self) -> impl Future<Output = ()> + Send;

    fn hear(&self, event: ChatEvent<'_>);
}

#[derive(Debug, Clone)]
pub enum Consent {
    Run,
    /// With these arguments, as JSON text, in place of the model's.
    RunEdited(String),
    /// This call, and every later one of this tool in this chat.
    AllowInChat,
    /// With the reason that the model is given.
    Refuse(String),
}

impl Consent {
    pub fn refused_by_user() -> Self {
        Self::Refuse("The user refused this call, so it was not run.".into())
    }
}

#[derive(Debug)]
pub enum ChatEvent<'a> {
    /// The answer that is being written has grown.
    Streamed,
    /// A retry or a restarted server, as a sentence.
    Note(&'a str),
    Answered(&'a Step),
    CallSettled(&'a ChatCall),
    /// Anything else.
    Changed,
}

/// A conversation that others may read, and that apps may add to, while a turn runs.
pub struct Chat {
    pub conversation: Mutex<Conversation>,
    /// Those of every server that it has had. What was masked once stays so when a server is renamed or removed.
    pub secrets: Masker,
    last_step_number: AtomicU32,
}

impl Chat {
    pub fn new(mut conversation: Conversation) -> Self {
        conversation.settle_unfinished();
        let last_step_number = conversation.steps().next_back().map_or(0, |step| step.number).into();
        Self { conversation: Mutex::new(conversation), secrets: Masker::default(), last_step_number }
    }

    /// However it ends, the conversation can go on, and its last step says why it ended early.
    pub async fn run_turn(&self, model: &ModelClient, host: &impl ChatHost, stop: &CancellationToken) -> Result<()> {
        host.save().await;
        let outcome = self.take_steps(model, host, stop).await;
        {
            let mut conversation = self.conversation.lock();
            if let (Err(failure), Some(last)) = (&outcome, conversation.steps_mut().next_back())
                && failure.code != FailureCode::Cancelled
            {
                last.problem.get_or_insert_with(|| failure.into());
                if last.status == StepStatus::Asking {
                    last.status = StepStatus::Failed;
                }
            }
            conversation.settle_unfinished();
        }
        host.save().await;
        outcome
    }

    async fn take_steps(&self, model: &ModelClient, host: &impl ChatHost, stop: &CancellationToken) -> Result<()> {
        let stopped = || Failure::new(FailureCode::Cancelled, "The turn was stopped");
        let most_steps = self.conversation.lock().settings.most_steps.max(1);
        let mut given_up = HashSet::new();
        for _ in 0..most_steps {
            let taken = stop.run_until_cancelled(self.take_step(model, host, &mut given_up)).await;
            let (step, toolbox) = taken.ok_or_else(stopped)??;
            if step.calls.is_empty() {
                return Ok(());
            }
            self.run_calls(&step, &toolbox, host, stop).await;
            if stop.is_cancelled() {
                return Err(stopped());
            }
            host.save().await;
        }
        let message =
            format!("The turn ended at its limit of {}, with no answer yet", counted(most_steps as usize, "step"));
        Err(Failure::usage(message).fix("Let it go on, or raise the limit of steps."))
    }

    async fn take_step(
        &self,
        model: &ModelClient,
        host: &impl ChatHost,
        given_up: &mut HashSet<ServerId>,
    ) -> Result<(Step, Toolbox)> {
        let mut step = Step { number: self.last_step_number.fetch_add(1, Ordering::Relaxed) + 1, ..Step::default() };
        let so_far = {
            let mut conversation = self.conversation.lock();
            conversation.turns.push(Turn::Assistant(Box::new(step.clone())));
            conversation.clone()
        };
        host.hear(ChatEvent::Changed);
        let servers = host.servers().await;
        for server in &servers {
            if let Some(note) = make_ready(server, host, given_up).await {
                step.notes.push(note.clone());
                self.edit_last_step(|shown| shown.notes.push(note.clone()));
                host.hear(ChatEvent::Note(&note));
            }
        }
        // In a server's capture, the step stands above its calls, and whoever is sent that file sees both.
        let recorded_in =
            servers.first().map_or_else(|| host.spare_connection(), |first| Ok(first.connection.clone()))?;
        let masker = recorded_in.recorder().masker();
        servers.iter().for_each(|server| self.secrets.also_mask(server.connection.recorder().masker()));
        masker.also_mask(&self.secrets);
        masker.also_mask(&so_far.typed_secrets());
        let (toolbox, context) = in_background(move || {
            let toolbox = Toolbox::gather(&servers, &so_far.settings);
            let context = Context::of(&so_far, &toolbox);
            Ok((toolbox, context))
        })
        .await?;
        let asked = ask_model(&mut step, model, (&toolbox, &context), recorded_in.recorder(), |event| {
            self.edit_last_step(|shown| shown.take(event));
            host.hear(match event {
                StepEvent::Sent(_) => ChatEvent::Changed,
                StepEvent::Text(_) | StepEvent::Reasoning(_) => ChatEvent::Streamed,
                StepEvent::Retrying(note) => ChatEvent::Note(note),
            });
        })
        .await;
        self.edit_last_step(|shown| shown.clone_from(&step));
        asked?;
        step.answer.warning().into_iter().for_each(|warning| host.hear(ChatEvent::Note(warning)));
        host.hear(ChatEvent::Answered(&step));
        Ok((step, toolbox))
    }

    pub(super) fn edit_last_step(&self, edit: impl FnOnce(&mut Step)) {
        if let Some(step) = self.conversation.lock().steps_mut().next_back() {
            edit(step);
        }
    }
}

/// Waits while a server starts or restarts.
pub(super) async fn wait_until_steady(connection: &Connection) {
    let is_starting = || match connection.status().state {
        ConnectionState::Connecting => true,
        ConnectionState::Connected => connection.catalog().is_loading,
        _ => false,
    };
    while is_starting() {
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

/// Starts a server again if it has failed, unless that did not work earlier in this turn. Says what the user must know.
async fn make_ready(server: &ChatServer, host: &impl ChatHost, given_up: &mut HashSet<ServerId>) -> Option<String> {
    let ChatServer { id, name, connection } = server;
    wait_until_steady(connection).await;
    let status = connection.status();
    if status.state == ConnectionState::Connected {
        let declares_tools = status.handshake.is_some_and(|handshake| handshake.capabilities.contains("\"tools\""));
        if declares_tools && !connection.catalog().listing(ItemKind::Tool).is_fetched {
            connection.list(ItemKind::Tool).await.ok()?;
        }
        return None;
    }
    if given_up.contains(id) {
        return None;
    }
    let why = match status.failure {
        Some(ending) => match host.reconnect(server).await {
            Ok(()) => return Some(connection.mask(&format!("{name} was connected again. It had ended: {ending}"))),
            Err(failure) => failure.message,
        },
        None => "it was disconnected".into(),
    };
    given_up.insert(id.clone());
    Some(connection.mask(&format!("The tools of {name} are left out: {why}")))
}
