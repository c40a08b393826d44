//! One step of the model: asking it once, and finding out which tools it means. Nothing is run here.

use merak_analysis::findings::rules::REFUSED_SCHEMA;
use merak_base::{Failure, Result};
use merak_capture::Recorder;
use merak_model::{Answer, Event, MOST_RETRIES, ModelClient, ModelFailure, StopReason, ToolCall, Usage};
use merak_wire::text::excerpt;
use merak_wire::{Channel, Direction};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::toolbox::some_of;
use super::{
    CallStatus, CalledTool, ChatCall, Context, Problem, RecordPlace, Step, StepStatus, TokenSplit, ToolRef, Toolbox,
};

const MOST_TOOLS_NAMED: usize = 50;

/// What a request's row in the capture says of it besides its bytes. The last one in a row is the whole of it.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct StepReport {
    /// Such as "step 3".
    pub title: String,
    pub host: String,
    pub tokens: TokenSplit,
    pub changes: Vec<String>,
    pub usage: Option<Usage>,
    /// The answer put together from its pieces, as JSON in the provider's own form.
    pub reply: Option<String>,
}

#[derive(Debug)]
pub enum StepEvent<'a> {
    /// What earlier requests of this step had said is void.
    Sent(RecordPlace),
    Text(&'a str),
    Reasoning(&'a str),
    /// Why and when it is tried again, as a sentence.
    Retrying(String),
}

/// Asks the model. On success each call is queued, or settled already if it cannot be made.
pub async fn ask_model(
    step: &mut Step,
    model: &ModelClient,
    (toolbox, context): (&Toolbox, &Context),
    recorder: &Recorder,
    mut listen: impl FnMut(&StepEvent<'_>) + Send,
) -> Result<()> {
    step.tokens = context.tokens;
    let title = format!("step {}", step.number);
    let asked = ask_and_report(title, model, context, recorder, |event| {
        step.take(&event);
        listen(&event);
    });
    match asked.await {
        Ok(answer) => {
            for call in &answer.calls {
                if let Some((server, _)) = toolbox.find(&call.name).and_then(|tool| tool.source.as_ref()) {
                    let has_read = |value: &str| context.prompt.has_in_result(value);
                    server.connection.recorder().masker().learn_from_models_arguments(&call.arguments, has_read);
                }
            }
            step.calls = answer.calls.iter().map(|call| resolve(call, answer.stop_reason, toolbox)).collect();
            step.notes.extend(answer.warning().map(Into::into));
            (step.status, step.answer) = (StepStatus::Answered, answer);
            Ok(())
        }
        Err(ModelFailure { failure, refused_tool, .. }) => {
            let refused_tool = refused_tool.and_then(|place| report_refused_tool(toolbox, place, &failure));
            (step.status, step.problem) = (StepStatus::Failed, Some(Problem { refused_tool, ..(&failure).into() }));
            Err(failure)
        }
    }
}

impl Step {
    pub(super) fn take(&mut self, event: &StepEvent<'_>) {
        match event {
            StepEvent::Sent(record) => (self.record, self.answer) = (Some(record.clone()), Answer::default()),
            StepEvent::Text(text) => self.answer.text.push_str(text),
            StepEvent::Reasoning(text) => self.answer.reasoning.push_str(text),
            StepEvent::Retrying(note) => self.notes.push(note.clone()),
        }
    }
}

pub(super) async fn ask_and_report(
    title: String,
    model: &ModelClient,
    context: &Context,
    recorder: &Recorder,
    mut listen: impl FnMut(StepEvent<'_>) + Send,
) -> std::result::Result<Answer, ModelFailure> {
    let record = |row, report: &StepReport| {
        recorder.record(Channel::Model, Direction::Local, row, serde_json::to_vec(report).unwrap_or_default());
    };
    let (host, tokens) = (model.model.host(), context.tokens);
    let mut report = StepReport { title, host, tokens, changes: Vec::new(), usage: None, reply: None };
    let mut row = None;
    let asked = model.ask(&context.prompt, recorder, |event| match event {
        Event::Sent { seq, changes } => {
            (row, report.changes) = (Some(seq), [&context.changes, changes].concat());
            record(row, &report);
            listen(StepEvent::Sent(RecordPlace { capture: recorder.path().into(), seq }));
        }
        Event::Text(text) => listen(StepEvent::Text(text)),
        Event::Reasoning(text) => listen(StepEvent::Reasoning(text)),
        Event::Retrying { failure, retry, delay } => {
            let (cause, seconds) = (failure.message.trim_end_matches('.'), delay.as_secs_f64());
            listen(StepEvent::Retrying(format!("{cause}. Retry {retry} of {MOST_RETRIES} after {seconds:.1} s.")));
        }
    });
    let answer = asked.await?;
    answer.calls.iter().for_each(|call| recorder.masker().learn_from_arguments(&call.arguments));
    let reply = answer.original.as_ref().map(|original| original.json.clone());
    record(row, &StepReport { usage: answer.usage, reply, ..report });
    Ok(answer)
}

fn resolve(asked: &ToolCall, stop_reason: StopReason, toolbox: &Toolbox) -> ChatCall {
    let offered = toolbox.find(&asked.name);
    let tool = match offered.and_then(|tool| tool.source.as_ref()) {
        Some((server, tool)) => CalledTool {
            name: tool.summary.key.clone(),
            server: Some(server.id.clone()),
            server_name: Some(server.name.clone()),
        },
        None => CalledTool { name: excerpt(asked.name.as_bytes(), 200), ..CalledTool::default() },
    };
    let parsed = asked.parsed_arguments();
    let arguments = parsed.as_ref().map_or_else(|_| asked.arguments.clone(), |arguments| arguments.compact());
    let mut call = ChatCall { tool, arguments, ..ChatCall::default() };
    if parsed.is_err() {
        call.changes.push("Its broken arguments were sent back as {}, since providers refuse them.".into());
    }
    let fault = match parsed {
        _ if offered.is_none() => {
            let names: Vec<_> = toolbox.tools.iter().map(|tool| tool.definition.name.clone()).collect();
            let names = if names.is_empty() { "none".into() } else { some_of(&names, MOST_TOOLS_NAMED) };
            format!("Unknown tool {:?}. The tools on offer are: {names}.", call.tool.name)
        }
        _ if stop_reason != StopReason::Finished => {
            "The call was not run, because the answer that holds it was cut short.".into()
        }
        Err(why) => format!(
            "The arguments were not sent, because {why}. They were: {}",
            excerpt(asked.arguments.as_bytes(), 500)
        ),
        // Filled in, a marker would let a model have a secret sent wherever it likes.
        Ok(arguments) if holds_marker(arguments) => {
            "The call was not run, because its arguments hold a masked secret, which is never filled in for a model."
                .into()
        }
        Ok(_) => return call,
    };
    call.settle_in_words(CallStatus::Invalid, &fault);
    call
}

/// Whether refilling would change anything, however the marker is escaped. A masker that knows no secret fails on each.
fn holds_marker(arguments: merak_wire::Json<'_>) -> bool {
    merak_wire::mask::Masker::default().refill(arguments.text()).is_err()
}

fn report_refused_tool(toolbox: &Toolbox, place: usize, failure: &Failure) -> Option<ToolRef> {
    let (server, tool) = toolbox.tools.get(place)?.source.as_ref()?;
    server.connection.report(None, REFUSED_SCHEMA.finding(&failure.message));
    Some(ToolRef { server: server.id.clone(), name: tool.summary.key.clone() })
}
