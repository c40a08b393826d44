//! The open chat as the page shows it.

use merak_analysis::cost::is_visible_to_model;
use merak_client::catalog::{Item, ItemKind};
use merak_model::{Part, Usage};
use merak_operations::call::may_write;
use merak_operations::chat::{
    CallPlace, CallStatus, CalledTool, ChatCall, ChatId, Problem, RecordPlace, Step, StepStatus, TokenSplit, ToolRef,
    Turn,
};
use merak_wire::text::clip;
use merak_wire::{Json, ServerId};
use serde::Serialize;
use ts_rs::TS;

use super::open::OpenChat;
use crate::references::RecordRef;
use crate::servers::{Connections, OpenConnection};

/// Of arguments, results and what apps report. The timeline has the rest.
const SHOWN_CHARACTERS: usize = 2000;

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ChatView {
    id: ChatId,
    turns: Vec<TurnView>,
    allowed_tools: Vec<ToolRef>,
    is_running: bool,
}

#[derive(Debug, Serialize, TS)]
#[serde(tag = "role", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum TurnView {
    User { text: String, from_app_of: Option<String> },
    AppContext { text: String, tool: String },
    Assistant { step: Box<StepView> },
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "ChatStepView")]
pub struct StepView {
    number: u32,
    status: StepStatus,
    text: String,
    reasoning: String,
    calls: Vec<ChatCallView>,
    problem: Option<Problem>,
    notes: Vec<String>,
    tokens: TokenSplit,
    usage: Option<Usage>,
    record: Option<RecordRef>,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ChatCallView {
    place: CallPlace,
    tool: CalledTool,
    /// Whole while the call waits for consent.
    arguments: String,
    is_edited: bool,
    status: CallStatus,
    result: String,
    result_tokens: usize,
    duration: Option<f64>,
    record: Option<RecordRef>,
    has_app: bool,
    /// The `call` of its app among the open apps.
    app_call: Option<u32>,
}

/// The answer that is being written.
#[derive(Debug, Serialize, TS)]
pub struct StreamedAnswer {
    step: u32,
    text: String,
    reasoning: String,
}

#[derive(Debug, Serialize, TS)]
pub struct ServerTools {
    server: ServerId,
    tools: Vec<ToolChoice>,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ToolChoice {
    name: String,
    may_write: bool,
    /// Why it is never offered.
    hindrance: Option<&'static str>,
}

impl OpenChat {
    pub fn view(&self) -> ChatView {
        let is_running = self.is_running();
        let conversation = self.chat.conversation.lock();
        let mut turns: Vec<_> = conversation.turns.iter().map(|turn| self.turn_view(turn)).collect();
        let allowed_tools = conversation.allowed_tools.clone();
        drop(conversation);
        for turn in &mut turns {
            let TurnView::Assistant { step } = turn else { continue };
            for call in &mut step.calls {
                call.app_call = self.live_app(call.place);
                // Its buttons are shown only once they work.
                if call.status == CallStatus::NeedsConsent && !self.is_waiting_for_consent(call.place) {
                    call.status = CallStatus::Queued;
                }
            }
        }
        ChatView { id: self.id(), turns, allowed_tools, is_running }
    }

    pub fn streamed_answer(&self) -> Option<StreamedAnswer> {
        let conversation = self.chat.conversation.lock();
        let Step { number, answer, .. } = conversation.steps().next_back()?;
        Some(StreamedAnswer { step: *number, text: answer.text.clone(), reasoning: answer.reasoning.clone() })
    }

    fn turn_view(&self, turn: &Turn) -> TurnView {
        match turn {
            Turn::User { content, from_app_of: None } => {
                TurnView::User { text: Part::joined_text(content), from_app_of: None }
            }
            Turn::User { content, from_app_of } => {
                TurnView::User { text: start_of(content), from_app_of: from_app_of.clone() }
            }
            Turn::AppContext { content, tool, .. } => {
                TurnView::AppContext { text: start_of(content), tool: tool.clone() }
            }
            Turn::Assistant(step) => TurnView::Assistant { step: Box::new(self.step_view(step)) },
        }
    }

    fn step_view(&self, step: &Step) -> StepView {
        let call_view = |(index, call)| self.call_view(CallPlace { step: step.number, index }, call);
        StepView {
            number: step.number,
            status: step.status,
            text: step.answer.text.clone(),
            reasoning: step.answer.reasoning.clone(),
            calls: step.calls.iter().enumerate().map(call_view).collect(),
            problem: step.problem.clone(),
            notes: step.notes.clone(),
            tokens: step.tokens,
            usage: step.answer.usage,
            record: step.record.as_ref().map(|record| self.record_ref(record)),
        }
    }

    fn call_view(&self, place: CallPlace, call: &ChatCall) -> ChatCallView {
        let arguments = match call.status {
            CallStatus::NeedsConsent => {
                Json::parse(&call.arguments).map_or_else(|_| call.arguments.clone(), Json::pretty)
            }
            _ => clip(&call.arguments, SHOWN_CHARACTERS).into(),
        };
        ChatCallView {
            place,
            tool: call.tool.clone(),
            arguments,
            is_edited: call.is_edited,
            status: call.status,
            result: start_of(&call.result),
            result_tokens: call.result_tokens,
            duration: call.duration_ms,
            record: call.record.as_ref().map(|record| self.record_ref(record)),
            has_app: call.result_for_app.is_some(),
            app_call: None,
        }
    }

    fn record_ref(&self, record: &RecordPlace) -> RecordRef {
        RecordRef { capture: self.around.shared.capture_id(&record.capture), seq: record.seq }
    }
}

fn start_of(parts: &[Part]) -> String {
    let words = |part: &Part| match part {
        Part::Text { text } => clip(text, SHOWN_CHARACTERS).into_owned(),
        Part::Image { mime_type, .. } => format!("[{mime_type}]"),
    };
    clip(&parts.iter().map(words).collect::<Vec<_>>().join("\n"), SHOWN_CHARACTERS).into()
}

pub fn tools_of_servers(connections: &Connections) -> Vec<ServerTools> {
    let choice = |tool: &Item| ToolChoice {
        name: tool.summary.key.clone(),
        may_write: may_write(tool),
        hindrance: if is_visible_to_model(tool.raw.json().text()) {
            tool.summary.problem.as_ref().map(|_| "broken definition")
        } else {
            Some("only for its app")
        },
    };
    let of_server = |open: OpenConnection| ServerTools {
        tools: open.connection.catalog().listing(ItemKind::Tool).items.iter().map(choice).collect(),
        server: open.server.id,
    };
    connections.all().into_iter().map(of_server).collect()
}
