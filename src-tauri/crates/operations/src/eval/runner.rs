//! Running cases: asking the model, and making only those calls that a verdict needs.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use indexmap::IndexMap;
use merak_base::{Failure, FailureCode, Result};
use merak_client::catalog::ItemKind;
use merak_client::{ConnectionState, Control};
use merak_model::ModelClient;
use merak_model::StopReason;
use merak_wire::Json;
use merak_wire::json::{JsonBuf, JsonKind};
use serde::Serialize;
use serde_json::json;
use tokio_util::sync::CancellationToken;
use ts_rs::TS;

use super::judge::{Judgement, judge, miss_of_write, shortened, steps_of_last_turn, tokens_spent};
use super::{CaseResult, EvalCase, EvalRun, RunVerdict};
use crate::call::{Call, may_write, until_stopped, whole_list};
use crate::chat::{
    CallStatus, ChatCall, ChatServer, ChatSettings, Context, Conversation, RecordPlace, Step, Toolbox, Turn, ask_model,
};
use crate::in_background;

pub const USUAL_RUNS: u32 = 5;
pub const MOST_RUNS: u32 = 1000;
const RUNS_AT_ONCE: usize = 4;
/// After so many, the key is wrong or the provider is down, and the remaining runs are not tried.
const MOST_PROVIDER_FAILURES_IN_A_ROW: usize = 5;

/// How many requests a model will get, retries aside.
#[derive(Debug, Clone, Copy, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct EvalPlan {
    pub least_requests: u64,
    pub most_requests: u64,
}

impl EvalPlan {
    pub fn of(cases: &[EvalCase], runs: u32) -> Self {
        let total = |each: fn(&EvalCase) -> u64| cases.iter().map(each).sum::<u64>() * u64::from(runs);
        Self {
            least_requests: total(|case| (case.turns.len() as u64).min(case.most_requests().into())),
            most_requests: total(|case| case.most_requests().into()),
        }
    }
}

/// Starts a server again after a crash, and lists its tools.
pub type Reconnect = Box<dyn Fn() -> BoxFuture<'static, Result<()>> + Send + Sync>;

pub struct EvalRunner {
    server: ChatServer,
    reconnect: Reconnect,
    /// Held while reconnecting. After one failure, that is not tried again.
    last_reconnection: tokio::sync::Mutex<Result<()>>,
    /// As they were at the start, so that every run is given the same.
    toolbox: Arc<Toolbox>,
    model: ModelClient,
    runs_writing_tools: bool,
    stop: CancellationToken,
    provider_failures_in_a_row: AtomicUsize,
}

impl EvalRunner {
    pub async fn new(
        server: ChatServer,
        reconnect: Reconnect,
        model: ModelClient,
        runs_writing_tools: bool,
        stop: CancellationToken,
    ) -> Result<Self> {
        // The last run of another model may have crashed it.
        if server.connection.status().state == ConnectionState::Failed {
            reconnect().await?;
        }
        whole_list(&server.connection, ItemKind::Tool).await?;
        let toolbox = Arc::new(Toolbox::gather(std::slice::from_ref(&server), &ChatSettings::default()));
        Ok(Self {
            server,
            reconnect,
            last_reconnection: Ok(()).into(),
            toolbox,
            model,
            runs_writing_tools,
            stop,
            provider_failures_in_a_row: 0.into(),
        })
    }

    /// `hear` is given a case's result so far after each of its runs. A stop fails the whole with `Cancelled`.
    pub async fn run(
        &self,
        cases: &[EvalCase],
        runs: u32,
        mut hear: impl FnMut(&EvalCase, &CaseResult),
    ) -> Result<IndexMap<String, CaseResult>> {
        let offered: HashSet<_> = self.toolbox.offered().map(|tool| &tool.summary.key).collect();
        let tools_fingerprint = self.toolbox.fingerprint();
        let begin = |case: &EvalCase| {
            let unknown = case.named_tools().find(|tool| !offered.contains(tool));
            let fault = unknown.map(|tool| format!("the server offers a model no tool named {tool:?}"));
            let (case_fingerprint, tools_fingerprint) = (case.fingerprint(), tools_fingerprint.clone());
            let model_fingerprint = Some(super::report::fingerprint_of(&self.model.model));
            (
                case.name.clone(),
                CaseResult { case_fingerprint, tools_fingerprint, model_fingerprint, fault, ..CaseResult::default() },
            )
        };
        let mut results: IndexMap<_, _> = cases.iter().map(begin).collect();
        let runnable: Vec<_> = (0..cases.len()).filter(|&index| results[index].fault.is_none()).collect();
        let planned = runnable.into_iter().flat_map(|index| std::iter::repeat_n(index, runs as usize));
        // Runs that write would see each other's changes.
        let at_once = if self.runs_writing_tools { 1 } else { RUNS_AT_ONCE };
        let run = |index: usize| async move { (index, self.run_once(&cases[index]).await) };
        let mut ended = futures_util::stream::iter(planned).map(run).buffer_unordered(at_once);
        while let Some((index, run)) = ended.next().await {
            if !self.stop.is_cancelled() {
                results[index].runs.push(run);
                hear(&cases[index], &results[index]);
            }
        }
        if self.stop.is_cancelled() { Err(stopped()) } else { Ok(results) }
    }

    async fn run_once(&self, case: &EvalCase) -> (EvalRun, Conversation) {
        let (servers, started) = (vec![self.server.id.clone()], Instant::now());
        let settings = ChatSettings { system_prompt: case.system.clone(), servers, ..ChatSettings::default() };
        let mut conversation = Conversation { settings, ..Conversation::default() };
        let mask = |text: &str| self.server.connection.mask(text);
        let (verdict, problem) = match self.converse(case, &mut conversation).await {
            Ok(None) => (RunVerdict::Passed, None),
            Ok(Some(miss)) => (RunVerdict::Missed, Some(shortened(&mask(&mask_compared(&miss, case, &conversation))))),
            Err(failure) => (RunVerdict::Error, Some(mask(&failure.message))),
        };
        for call in conversation.steps_mut().flat_map(|step| &mut step.calls).filter(|call| !call.status.is_settled()) {
            call.settle_in_words(CallStatus::Stopped, "The call was not run, because the eval ends at the choice.");
        }
        conversation.mask(mask);
        let wanted = case.expect.choice.as_ref().map(|call| &call.tool);
        let choice = steps_of_last_turn(case, &conversation).first().map_or(&[][..], |step| &step.calls);
        let chosen = choice.iter().map(|call| &call.tool.name).min_by_key(|name| Some(*name) == wanted).cloned();
        let (tokens, ms) = (tokens_spent(&conversation), started.elapsed().as_secs_f64() * 1e3);
        (EvalRun { verdict, problem, chosen, tokens, ms }, conversation)
    }

    /// Gives the miss, if there is one.
    async fn converse(&self, case: &EvalCase, conversation: &mut Conversation) -> Result<Option<String>> {
        let (mut prompts, mut has_answered) = (case.turns.iter(), true);
        loop {
            if let Some(prompt) = has_answered.then(|| prompts.next()).flatten() {
                conversation.say(prompt);
            }
            self.stop.run_until_cancelled(self.take_step(case, conversation)).await.ok_or_else(stopped)??;
            match judge(case, conversation) {
                Judgement::Passed => return Ok(None),
                Judgement::Missed(miss) => return Ok(Some(miss)),
                Judgement::Open => {}
            }
            let Some(Step { calls, record, .. }) = conversation.steps_mut().next_back() else { return Ok(None) };
            has_answered = calls.is_empty();
            let canned = case.canned_results();
            let needs_server = |call: &ChatCall| !call.status.is_settled() && !canned.contains_key(&call.tool.name);
            if calls.iter().any(needs_server) {
                self.stop.run_until_cancelled(self.reconnect_after_crash()).await.ok_or_else(stopped)??;
                let wanted =
                    calls.iter().filter(|call| needs_server(call)).map(|call| call.tool.name.as_str()).collect();
                let refused = self.stop.run_until_cancelled(self.first_without_consent(wanted)).await;
                if let Some(tool) = refused.ok_or_else(stopped)?? {
                    let tool = tool.to_owned();
                    return miss_of_write(case, conversation, &tool).map(Some).ok_or_else(|| without_consent(&tool));
                }
            }
            let mut has_called = false;
            for call in calls.iter_mut().filter(|call| !call.status.is_settled()) {
                match canned.get(&call.tool.name) {
                    Some(result) => {
                        call.settle(as_result(*result).json(), &|text| self.server.connection.mask_for_model(text));
                        call.changes.push("Its result was taken from the case.".into());
                    }
                    None => {
                        if std::mem::replace(&mut has_called, true) {
                            let refused =
                                self.stop.run_until_cancelled(self.first_without_consent(vec![&call.tool.name]));
                            refused.await.ok_or_else(stopped)??.map_or(Ok(()), |tool| Err(without_consent(tool)))?;
                        }
                        self.make_call(call, record.as_ref()).await?;
                    }
                }
            }
        }
    }

    async fn take_step(&self, case: &EvalCase, conversation: &mut Conversation) -> Result<()> {
        let failures = &self.provider_failures_in_a_row;
        if failures.load(Ordering::Relaxed) >= MOST_PROVIDER_FAILURES_IN_A_ROW {
            return Err(Failure::usage("Not run, since the provider keeps failing"));
        }
        let (so_far, toolbox) = (conversation.clone(), self.toolbox.clone());
        let mut context = in_background(move || Ok(Context::of(&so_far, &toolbox))).await?;
        context.changes.insert(0, format!("This is a run of the case {:?}.", case.name));
        let mut step = Step { number: conversation.steps().count() as u32 + 1, ..Step::default() };
        let recorder = self.server.connection.recorder();
        recorder.masker().also_mask(&conversation.typed_secrets());
        let asked = ask_model(&mut step, &self.model, (&self.toolbox, &context), recorder, |_| {}).await;
        // A model may rightly have nothing to add to its calls.
        let is_done = step.answer.stop_reason == StopReason::Finished
            && matches!(conversation.turns.last(), Some(Turn::Assistant(_)));
        let cut_short = step.answer.warning().filter(|_| !is_done);
        conversation.turns.push(Turn::Assistant(Box::new(step)));
        asked.inspect_err(|_| _ = failures.fetch_add(1, Ordering::Relaxed))?;
        failures.store(0, Ordering::Relaxed);
        cut_short.map_or(Ok(()), |why| Err(Failure::usage(why)))
    }

    /// A crash in one run does not decide the runs after it.
    async fn reconnect_after_crash(&self) -> Result<()> {
        let mut last = self.last_reconnection.lock().await;
        if last.is_ok() && self.server.connection.status().state == ConnectionState::Failed {
            *last = (self.reconnect)().await;
        }
        last.clone()
    }

    /// It goes by what the server says now, since a restart or a call may have changed its tools.
    async fn first_without_consent<'a>(&self, wanted: Vec<&'a str>) -> Result<Option<&'a str>> {
        if self.runs_writing_tools {
            return Ok(None);
        }
        let tools = whole_list(&self.server.connection, ItemKind::Tool).await?;
        let only_reads =
            |name: &str| tools.iter().find(|tool| tool.summary.key == name).is_some_and(|tool| !may_write(tool));
        Ok(wanted.into_iter().find(|name| !only_reads(name)))
    }

    async fn make_call(&self, call: &mut ChatCall, step: Option<&RecordPlace>) -> Result<()> {
        let connection = &self.server.connection;
        let control = Arc::new(step.map_or_else(Control::default, |step| Control::caused_by(step.seq)));
        let request = Call {
            arguments: call.arguments.clone(),
            ..Call::new(ItemKind::Tool, &call.tool.name, Json::EMPTY_OBJECT)
        };
        let outcome = until_stopped(request.make(connection, control.clone()), &control, &self.stop).await;
        call.record = control.seq().map(|seq| RecordPlace { capture: connection.capture().into(), seq });
        call.settle_by(&outcome, false, &|text| connection.mask_for_model(text));
        // An error in reply is something that a model must cope with. No reply at all is the server's fault.
        outcome.map(drop).map_err(|failure| Failure { message: format!("{}: {failure}", call.tool.name), ..failure })
    }
}

/// A miss quotes the wanted and the given arguments, which no server has seen.
fn mask_compared(miss: &str, case: &EvalCase, conversation: &Conversation) -> String {
    let masker = conversation.typed_secrets();
    let given = conversation.steps().flat_map(|step| &step.calls).map(|call| &call.arguments);
    given
        .chain(case.expect.wanted().map(|call| &call.arguments))
        .chain(&case.expect.answer_contains)
        .for_each(|text| masker.learn_from_arguments(text));
    masker.mask_text(miss)
}

fn stopped() -> Failure {
    Failure::new(FailureCode::Cancelled, "The eval was stopped")
}

fn without_consent(tool: &str) -> Failure {
    Failure::usage(format!("{tool} may write, so it was not run. Give the case a result for it, or allow writing"))
}

fn as_result(canned: Json<'_>) -> JsonBuf {
    let is_whole = canned.get("content").is_some_and(|content| content.kind() == JsonKind::Array);
    if is_whole { canned.to_buf() } else { json!({ "content": [{ "type": "text", "text": canned.plain() }] }).into() }
}
