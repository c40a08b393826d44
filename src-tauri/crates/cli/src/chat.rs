//! `merak chat`: one message to a model that has a server's tools.

use std::io::IsTerminal;
use std::sync::Arc;

use clap::Args;
use merak_base::process::asked_to_quit;
use merak_base::{Failure, Result};
use merak_client::catalog::ItemKind;
use merak_client::{Answer, Connection, ConnectionState, Control, Question, QuestionKind, Reply};
use merak_flags::Target;
use merak_model::{ModelClient, Part};
use merak_operations::Visit;
use merak_operations::call::{Call, whole_list};
use merak_operations::chat::{
    CallPlace, CallStatus, Chat, ChatCall, ChatEvent, ChatHost, ChatServer, ChatSettings, Consent, Conversation, Step,
    ToolRef, Turn, USUAL_MOST_STEPS, answer_sampling,
};
use merak_wire::Json;
use merak_wire::json::{JsonBuf, Object};
use merak_wire::text::excerpt;
use serde_json::json;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::exit::Exit;
use crate::model::ModelFlags;
use crate::output::{self, ACCENT, BOLD, DIM, PLAIN, WARNING, styled};
use crate::{Context, answering, prompting, session};

#[derive(Args)]
pub struct ChatCommand {
    /// What to say, or - to read it from stdin
    message: String,
    /// Runs tools that may write without asking
    #[arg(long)]
    yes: bool,
    /// The system prompt
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    system: String,
    /// Does not offer this tool; repeatable
    #[arg(long, value_name = "TOOL")]
    without_tool: Vec<String>,
    /// Compresses results, and offers the tool that retrieves their originals
    #[arg(long)]
    compress: bool,
    /// How often the model may be asked
    #[arg(long, value_name = "N", default_value_t = USUAL_MOST_STEPS, value_parser = clap::value_parser!(u32).range(1..))]
    max_steps: u32,
    /// Has the model answer the server's sampling requests without asking
    #[arg(long)]
    allow_sampling: bool,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    target: Target,
}

impl ChatCommand {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let message = crate::call::or_stdin(&self.message)?;
        if message.trim().is_empty() {
            return Err(Failure::usage("The message is empty"));
        }
        let model = self.model.client(&context.home)?;
        let (sampling_sender, sampling_requests) = mpsc::unbounded_channel();
        let connect = async |visit: &Visit| {
            let answer_as_usual = answering::answerer(&visit.server.name, &self.target.client.answer);
            let may_sample = self.allow_sampling || has_terminal();
            visit.connection.answer_with(Arc::new(move |question| match question.kind {
                QuestionKind::Sampling if may_sample => drop(sampling_sender.send(question)),
                _ => answer_as_usual(question),
            }));
            visit.connect().await
        };
        let (conversation, outcome) = session::visit_opened_by(
            context,
            &self.target,
            |_| {},
            connect,
            async |visit, _| {
                let mut conversation =
                    Conversation { settings: self.settings(visit).await?, ..Conversation::default() };
                conversation.say(&message);
                let (chat, stop) = (Chat::new(conversation), CancellationToken::new());
                let terminal = Terminal { visit, runs_unasked: self.yes, tells_steps: !context.json };
                let meanwhile = async {
                    let stop_on_quit = async {
                        asked_to_quit().await;
                        stop.cancel();
                    };
                    tokio::join!(stop_on_quit, self.answer_sampling_requests(sampling_requests, &model, visit));
                    std::future::pending().await
                };
                let outcome = tokio::select! {
                    outcome = chat.run_turn(&model, &terminal, &stop) => outcome,
                    never = meanwhile => never,
                };
                Ok((chat.conversation.into_inner(), outcome))
            },
        )?;
        if context.json {
            let turns: Vec<_> = conversation.turns.iter().filter_map(turn_as_json).collect();
            output::json(Object::new().with("turns", array(&turns).json()).build().json().text());
        } else if let Some(last) =
            conversation.steps().next_back().filter(|step| step.calls.is_empty() && !step.answer.text.is_empty())
        {
            output::line(&styled(PLAIN, last.answer.text.trim_end()));
        }
        // The step's note has said why.
        let is_whole = conversation.steps().next_back().is_some_and(|last| last.answer.warning().is_none());
        outcome.map(|()| if is_whole { Exit::Done } else { Exit::Error })
    }

    async fn settings(&self, visit: &Visit) -> Result<ChatSettings> {
        let tools = whole_list(&visit.connection, ItemKind::Tool).await?;
        // A slip of the pen would otherwise offer the very tool that was to be held back.
        if let Some(name) = self.without_tool.iter().find(|name| tools.iter().all(|tool| tool.summary.key != **name)) {
            return Err(Failure::usage(format!("The server lists no tool {name:?}")));
        }
        let left_out = |name: &String| ToolRef { server: visit.server.id.clone(), name: name.clone() };
        Ok(ChatSettings {
            system_prompt: self.system.clone(),
            left_out_tools: self.without_tool.iter().map(left_out).collect(),
            compresses_results: self.compress,
            most_steps: self.max_steps,
            ..ChatSettings::default()
        })
    }

    async fn answer_sampling_requests(
        &self,
        mut requests: mpsc::UnboundedReceiver<Arc<Question>>,
        model: &ModelClient,
        visit: &Visit,
    ) {
        while let Some(question) = requests.recv().await {
            answering::introduce(&visit.server.name, &question);
            let is_allowed = self.allow_sampling
                || choose(&["reject", "send to the model"], Some(question.clone())).await == Some("send to the model");
            let mut answer = Answer::Decline;
            if is_allowed {
                match answer_sampling(model, &visit.connection, question.params.json()).await {
                    Ok(result) => answer = Answer::Verbatim(result),
                    Err(failure) => output::failure(&failure),
                }
            }
            question.answer(answer).unwrap_or_else(|failure| output::warning(&failure.message));
        }
    }
}

fn has_terminal() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}

/// Asks on a thread that nothing waits for, so that Ctrl-C ends the command while a question is open.
async fn on_terminal<T: Send + 'static>(ask: impl FnOnce() -> Option<T> + Send + 'static) -> Option<T> {
    let (sender, answer) = tokio::sync::oneshot::channel();
    std::thread::spawn(move || sender.send(ask()).is_ok());
    answer.await.ok().flatten()
}

async fn choose(options: &'static [&'static str], question: Option<Arc<Question>>) -> Option<&'static str> {
    on_terminal(move || prompting::choose(options, question.as_deref())).await
}

struct Terminal<'a> {
    visit: &'a Visit,
    runs_unasked: bool,
    tells_steps: bool,
}

impl ChatHost for Terminal<'_> {
    async fn servers(&self) -> Vec<ChatServer> {
        let Visit { server, connection, .. } = self.visit;
        // A call may have changed the list.
        if connection.status().state == ConnectionState::Connected {
            let _ = connection.load(&[ItemKind::Tool]).await;
        }
        vec![ChatServer { id: server.id.clone(), name: server.name.clone(), connection: connection.clone() }]
    }

    async fn reconnect(&self, server: &ChatServer) -> Result<()> {
        self.visit.connect().await?;
        server.connection.load(&[ItemKind::Tool]).await
    }

    fn spare_connection(&self) -> Result<Arc<Connection>> {
        Ok(self.visit.connection.clone())
    }

    async fn consent(&self, _: CallPlace, call: &ChatCall) -> Consent {
        if self.runs_unasked {
            return Consent::Run;
        }
        if !has_terminal() {
            output::warning(&format!(
                "{} may write and there is no terminal to ask on, so it is refused. --yes runs it.",
                call.tool.name
            ));
            return Consent::Refuse(
                "The call was refused and not run: this tool may write, and the user has not allowed that.".into(),
            );
        }
        output::remark(&format!(
            "{} {}",
            styled(ACCENT, &format!("{} may write:", call.tool.name)),
            styled(PLAIN, &call.arguments)
        ));
        match choose(&["no", "yes", "edit", "always in this chat"], None).await {
            Some("yes") => Consent::Run,
            Some("always in this chat") => Consent::AllowInChat,
            Some("edit") => on_terminal(read_arguments).await.map_or_else(Consent::refused_by_user, Consent::RunEdited),
            _ => Consent::refused_by_user(),
        }
    }

    async fn make_call(&self, _: CallPlace, server: &ChatServer, call: Call, control: Arc<Control>) -> Result<Reply> {
        call.make(&server.connection, control).await
    }

    async fn save(&self) {}

    fn hear(&self, event: ChatEvent<'_>) {
        match event {
            ChatEvent::Note(note) => output::warning(note),
            ChatEvent::Answered(step) if self.tells_steps => tell_step(step),
            ChatEvent::CallSettled(call) if self.tells_steps => tell_call(call),
            _ => {}
        }
    }
}

fn read_arguments() -> Option<String> {
    loop {
        let typed = prompting::read_line(&styled(BOLD, "arguments, as JSON on one line:"), None)?;
        match merak_base::json_input::parse_object(&typed, "The arguments") {
            Ok(_) => return Some(typed),
            Err(failure) => output::warning(&failure.message),
        }
    }
}

fn tell_step(step: &Step) {
    let usage = step.answer.usage.map(|usage| format!(" ({} tokens in, {} out)", usage.input, usage.output));
    let what = if step.calls.is_empty() { "answers".into() } else { step.answer.summary() };
    output::remark(&styled(DIM, &format!("step {} {what}{}", step.number, usage.unwrap_or_default())));
    if !step.calls.is_empty() && !step.answer.text.trim().is_empty() {
        output::remark(&format!("  {}", styled(PLAIN, step.answer.text.trim())));
    }
}

fn tell_call(call: &ChatCall) {
    let (style, verdict) = if call.status == CallStatus::Ok { (DIM, "") } else { (WARNING, "not ok: ") };
    let (arguments, result) =
        (excerpt(call.arguments.as_bytes(), 200), excerpt(Part::joined_text(&call.result).as_bytes(), 300));
    let outcome = styled(style, &format!("→ {verdict}{result}"));
    output::remark(&format!("  {} {} {outcome}", styled(BOLD, &call.tool.name), styled(PLAIN, &arguments)));
}

fn array(items: &[JsonBuf]) -> JsonBuf {
    JsonBuf::array(items.iter().map(JsonBuf::json))
}

fn turn_as_json(turn: &Turn) -> Option<JsonBuf> {
    let step = match turn {
        Turn::User { content, .. } => {
            return Some(json!({ "role": "user", "text": Part::joined_text(content) }).into());
        }
        Turn::AppContext { .. } => return None,
        Turn::Assistant(step) => step,
    };
    let Step { answer, status, tokens, notes, problem, .. } = &**step;
    let facts = JsonBuf::from(json!({
        "role": "assistant",
        "status": status,
        "text": answer.text,
        "reasoning": answer.reasoning,
        "usage": answer.usage,
        "tokens": tokens,
        "notes": notes,
        "error": problem.as_ref().map(|problem| &problem.message),
    }));
    let calls: Vec<_> = step.calls.iter().map(call_as_json).collect();
    Some(Object::of(facts.json()).with("calls", array(&calls).json()).build())
}

/// The arguments are spliced in, so that their numbers keep their digits. Broken ones stand as a string.
fn call_as_json(call: &ChatCall) -> JsonBuf {
    let arguments = Json::parse(&call.arguments).map_or_else(|_| JsonBuf::string(&call.arguments), Json::to_buf);
    let outcome = JsonBuf::from(json!({ "status": call.status, "result": call.result }));
    Object::new()
        .with_string("tool", &call.tool.name)
        .with("arguments", arguments.json())
        .merged(Object::of(outcome.json()))
        .build()
}
