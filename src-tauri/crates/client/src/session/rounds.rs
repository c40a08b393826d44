//! Seeing a call through to its result, however many input rounds and repeats that takes.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::try_join_all;
use merak_analysis::findings::{Rule, rules};
use merak_base::{Failure, FailureCode, Result};
use merak_profiles::Capability;
use merak_wire::Json;
use merak_wire::json::{JsonBuf, JsonKind, Object};
use merak_wire::mcp_headers::Header;
use merak_wire::text::clip;

use super::server_requests::ServerRequest;
use super::{QuestionKind, Session};
use crate::exchange::{Control, Reply, cancelled};
use crate::faults;

const MOST_ROUNDS: usize = 100;
/// A round that asks nothing means "come back later".
const EMPTY_ROUND_PAUSE: Duration = Duration::from_millis(250);
const URL_ELICITATION_REQUIRED: i64 = -32042;

pub struct Call {
    pub method: String,
    pub params: Object,
    /// What the user adds to `_meta`.
    pub meta: Object,
    pub label: String,
    pub headers: Vec<Header>,
}

impl Call {
    pub fn new(method: &str, params: Object) -> Self {
        Self { method: method.into(), params, meta: Object::new(), label: method.into(), headers: Vec::new() }
    }
}

impl Session {
    pub async fn call(&self, call: &Call, control: Arc<Control>) -> Result<Reply> {
        self.let_roots_apply().await;
        let (mut carried, mut is_retry) = (Object::new(), false);
        for _ in 0..MOST_ROUNDS {
            let params = call.params.clone().merged(carried.clone());
            let mut exchange = self.compose_with(&call.method, params, call.meta.clone(), control.clone());
            (exchange.label, exchange.headers) = (call.label.clone(), call.headers.clone());
            exchange.is_retry = is_retry;
            let reply = self.request(exchange).await?;
            is_retry = reply.error_code() == Some(URL_ELICITATION_REQUIRED);
            if is_retry && Box::pin(self.visit_prerequisites(&reply, &control)).await {
                continue;
            }
            if reply.is_error || call.method.starts_with("tasks/") {
                return Ok(reply);
            }
            let (result, is_modern) = (reply.content().members(), self.transport.is_modern());
            match result.string("resultType").as_deref() {
                Some("input_required") => carried = Box::pin(self.play_round(&reply, &control)).await?,
                Some("task") => return Box::pin(self.follow_task(&reply, reply.content(), &control)).await,
                Some(unknown) if unknown != "complete" && is_modern => {
                    let message = format!("The result has the unknown resultType {:?}", clip(unknown, 40));
                    return Err(
                        Failure::new(FailureCode::Protocol, message).fix("Use complete, input_required or task.")
                    );
                }
                _ => match result.get("task").filter(|task| !is_modern && task.get("taskId").is_some()) {
                    Some(task) => return Box::pin(self.follow_task(&reply, task, &control)).await,
                    None => return Ok(reply),
                },
            }
        }
        let message = format!("{} still asks for input after the limit of {MOST_ROUNDS} rounds", call.label);
        Err(self.fault(
            &rules::ENDLESS_ROUNDS,
            control.seq(),
            message,
            "Read inputResponses, and finish once they are there.",
        ))
    }

    /// What the next round must carry.
    async fn play_round(&self, reply: &Reply, control: &Arc<Control>) -> Result<Object> {
        let result = reply.content().members();
        let requests = result.get("inputRequests").map(Json::members).unwrap_or_default().0;
        let state = result.get("requestState").filter(|state| state.kind() != JsonKind::Null);
        let carried = state.map_or_else(Object::new, |state| Object::new().with("requestState", state));
        if !requests.is_empty() {
            return Ok(carried.with("inputResponses", self.gather_input(&requests, reply.seq, control).await?.json()));
        }
        if state.is_none() {
            let message = "A result is input_required, and has neither inputRequests nor requestState".into();
            return Err(self.fault(
                &rules::EMPTY_ROUND,
                Some(reply.seq),
                message,
                "Say what is needed, or finish the call.",
            ));
        }
        self.pause(EMPTY_ROUND_PAUSE, control).await.map(|()| carried)
    }

    /// Asks all of a round's questions at once, and gives their answers under the same keys.
    pub(super) async fn gather_input(
        &self,
        requests: &[(String, Json<'_>)],
        seq: u64,
        control: &Arc<Control>,
    ) -> Result<JsonBuf> {
        let answers = requests.iter().map(|(key, asked)| {
            let method = asked.get("method").map(Json::plain).unwrap_or_default();
            let params = asked.get("params").unwrap_or(Json::EMPTY_OBJECT).to_buf();
            let request = ServerRequest {
                method,
                params,
                seq,
                key: Some(key.clone()),
                calls: vec![control.clone()],
                pending: Vec::new(),
            };
            async move {
                // A round has no way to carry an error, so the call ends here.
                self.router.respond(&request).await.map_err(|refusal| {
                    let key = clip(request.key.as_deref().unwrap_or_default(), 80);
                    Failure::usage(format!("The call cannot go on without the input {key:?}. {}", refusal.message))
                })
            }
        });
        let answers = try_join_all(answers).await;
        self.check_alive(control)?;
        let keyed = requests.iter().zip(answers?);
        Ok(keyed.fold(Object::new(), |all, ((key, _), answer)| all.with(key, answer.json())).build())
    }

    /// Whether the user has been to every URL that the error names, so that the call is worth repeating.
    async fn visit_prerequisites(&self, reply: &Reply, control: &Arc<Control>) -> bool {
        let visits = reply.content().at(&["data", "elicitations"]).map(Json::items).unwrap_or_default();
        if visits.is_empty() || !self.router.declared.declares(Capability::UrlElicitation) {
            return false;
        }
        let visit = async |params: JsonBuf| {
            let (method, calls) = ("elicitation/create".into(), vec![control.clone()]);
            let request = ServerRequest { method, params, seq: reply.seq, key: None, calls, pending: Vec::new() };
            let answer = self.router.ask_person(QuestionKind::Prerequisite, &request).await.ok();
            let action = answer.and_then(|answer| answer.json().get("action")?.string());
            if action.as_deref() == Some("accept") { Ok(()) } else { Err(()) }
        };
        let visits: Vec<_> = visits.into_iter().map(Json::to_buf).map(visit).collect();
        try_join_all(visits).await.is_ok()
    }

    pub(super) async fn pause(&self, span: Duration, control: &Control) -> Result<()> {
        let sleep = self.transport.ended.run_until_cancelled(tokio::time::sleep(span));
        control.cancelled.run_until_cancelled(sleep).await;
        self.check_alive(control)
    }

    pub(super) fn check_alive(&self, control: &Control) -> Result<()> {
        if control.cancelled.is_cancelled() { Err(cancelled()) } else { self.transport.failure().map_or(Ok(()), Err) }
    }

    /// A failure of the server's, which is also filed as a finding.
    pub fn fault(&self, rule: &Rule, seq: Option<u64>, message: String, fix: &str) -> Failure {
        let failure = Failure::new(FailureCode::Protocol, message).fix(fix);
        self.journal.report(seq, faults::of_failure(rule, &failure));
        failure
    }
}
