//! Merak as the one who answers: elicitation, sampling, roots and ping.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use merak_profiles::Capability;
use merak_wire::Json;
use merak_wire::frame::Id;
use merak_wire::json::JsonBuf;
use serde_json::json;
use tokio::time::Instant;

use super::questions::{Refusal, Response};
use super::{Answer, Question, QuestionKind, Router, Session};
use crate::events::Event;
use crate::exchange::{Control, Exchange, envelope};
use crate::faults;

pub(super) const METHOD_NOT_FOUND: i64 = -32601;
pub(crate) const INVALID_PARAMS: i64 = -32602;
/// A server that asks without end must not bury the window.
const MOST_OPEN_QUESTIONS: usize = 100;
/// Nothing acknowledges roots, and a server such as server-filesystem takes a moment to put them in force.
const TIME_TO_APPLY_ROOTS: Duration = Duration::from_millis(100);

impl Session {
    /// The questions that wait for an answer, oldest first.
    pub fn questions(&self) -> Vec<Arc<Question>> {
        self.router.state.lock().questions.iter().filter(|question| question.is_open()).cloned().collect()
    }

    /// Keeps a call from overtaking the roots that the server has just asked for.
    pub(super) async fn let_roots_apply(&self) {
        let asked_at = self.router.state.lock().roots_asked_at;
        if let Some(asked_at) = asked_at.filter(|asked_at| asked_at.elapsed() < TIME_TO_APPLY_ROOTS) {
            tokio::time::sleep_until(asked_at + TIME_TO_APPLY_ROOTS).await;
        }
    }
}

/// One thing that a server asks for.
pub(super) struct ServerRequest {
    pub method: String,
    pub params: JsonBuf,
    pub seq: u64,
    pub key: Option<String>,
    /// The calls that may be waiting for the answer. On stdio nothing says which of several it is.
    pub calls: Vec<Arc<Control>>,
    /// Those calls' requests, if they were pending when the server asked.
    pub pending: Vec<Arc<Exchange>>,
}

impl ServerRequest {
    /// Returns once the call that it is for is cancelled or has failed. Of several candidates, all must have ended.
    async fn lose_its_call(&self) {
        let failed = async {
            if !join_all(self.pending.iter().map(|exchange| ends_in_failure(exchange))).await.contains(&true) {
                std::future::pending().await
            }
        };
        match self.calls.as_slice() {
            [only] => _ = only.cancelled.run_until_cancelled(failed).await,
            _ => failed.await,
        }
    }
}

/// A list that the server refuses is no such failure, since it has asked nothing.
async fn ends_in_failure(exchange: &Exchange) -> bool {
    exchange.outcome().await.map_or(true, |reply| reply.is_error && !exchange.method.ends_with("/list"))
}

/// Lists a question as open for as long as this lives.
struct ShownQuestion<'a>(&'a Router, u32);

impl Drop for ShownQuestion<'_> {
    fn drop(&mut self) {
        self.0.change(|state| state.questions.retain(|question| question.id != self.1));
    }
}

impl Router {
    /// The server has seen the visit that it waited for.
    pub(super) fn complete_elicitation(&self, params: Json<'_>) {
        let id = params.get("elicitationId").and_then(Json::string);
        for question in
            self.state.lock().questions.iter().filter(|open| id.is_some() && open.text("elicitationId") == id)
        {
            let _ = question.answer(Answer::accept());
        }
    }

    /// Replies to a request of the server's, in its own time. `asked` is the request whose stream carried it.
    pub(super) fn serve(
        self: &Arc<Self>,
        id: &Id,
        method: &str,
        params: Json<'_>,
        seq: u64,
        asked: Option<&Arc<Exchange>>,
    ) {
        let pending = asked.map_or_else(|| self.awaiting_reply(), |asked| vec![asked.clone()]);
        let calls = pending.iter().map(|exchange| exchange.control.clone()).collect();
        // A call that asks for the roots itself waits for them.
        if method == "roots/list" && !pending.iter().any(|exchange| exchange.method == "tools/call") {
            self.state.lock().roots_asked_at = Some(Instant::now());
        }
        let request = ServerRequest { method: method.into(), params: params.to_buf(), seq, key: None, calls, pending };
        let (router, id, withdrawn) = (self.clone(), id.clone(), self.transport.ended.child_token());
        self.state.lock().server_requests.push((id.clone(), withdrawn.clone()));
        tokio::spawn(async move {
            let response = withdrawn.run_until_cancelled(router.respond_to_request(request)).await;
            withdrawn.cancel();
            router.state.lock().server_requests.retain(|(_, withdrawn)| !withdrawn.is_cancelled());
            let (member, value) = match response {
                None => return,
                Some(Ok(result)) => ("result", result),
                Some(Err(Refusal { code, message })) => ("error", json!({ "code": code, "message": message }).into()),
            };
            router.deliver(envelope().with("id", id.json()).with(member, value.json()).build().json().text().into());
        });
    }

    /// A new HTTP session numbers its requests anew, so an answer to the old one would reach another question.
    pub(super) fn drop_server_requests(&self) {
        let mut state = self.state.lock();
        state.server_requests.drain(..).for_each(|(_, withdrawn)| withdrawn.cancel());
        state.hosted_tasks.drain(..).for_each(|task| task.stop.cancel());
    }

    async fn respond_to_request(self: &Arc<Self>, request: ServerRequest) -> Response {
        let method = request.method.as_str();
        let hosts_tasks = self.declared.declares(Capability::Tasks);
        if method == "ping" {
            Ok(Json::EMPTY_OBJECT.to_buf())
        } else if self.transport.is_modern() {
            self.journal.report(Some(request.seq), faults::modern_request(method));
            Err(Refusal::new(METHOD_NOT_FOUND, "A server sends no requests in this revision"))
        } else if hosts_tasks && method.starts_with("tasks/") {
            self.respond_about_tasks(method, request.params.json()).await
        } else if hosts_tasks && request.params.json().get("task").is_some_and(Json::is_object) {
            self.host_task(request)
        } else {
            self.respond(&request).await
        }
    }

    pub(super) async fn respond(&self, request: &ServerRequest) -> Response {
        match self.classify(request)? {
            Some(kind) => self.ask_person(kind, request).await,
            None => Ok(self.state.lock().options.roots_result()),
        }
    }

    /// Checks that the server may ask this, and says what sort of question it is. Roots are none.
    pub(super) fn classify(&self, request: &ServerRequest) -> Result<Option<QuestionKind>, Refusal> {
        let (method, params) = (request.method.as_str(), request.params.json().members());
        let refuse = |code, finding: merak_wire::Finding| {
            self.journal.report(Some(request.seq), finding.clone());
            Err(Refusal::new(code, finding.message))
        };
        let (kind, capability, needed) = match (method, params.string("mode").as_deref()) {
            ("roots/list", _) => (None, Capability::Roots, None),
            ("elicitation/create", None | Some("form")) => {
                (Some(QuestionKind::Form), Capability::FormElicitation, Some("requestedSchema"))
            }
            ("elicitation/create", Some("url")) => (Some(QuestionKind::Url), Capability::UrlElicitation, Some("url")),
            ("elicitation/create", Some(mode)) => {
                return refuse(INVALID_PARAMS, faults::bad_question(method, &format!("has the unknown mode {mode:?}")));
            }
            ("sampling/createMessage", _) => {
                let has_tools = params.get("tools").or(params.get("toolChoice")).is_some();
                let capability = if has_tools { Capability::SamplingTools } else { Capability::Sampling };
                (Some(QuestionKind::Sampling), capability, Some("messages"))
            }
            _ => return refuse(METHOD_NOT_FOUND, faults::bad_question(method, "is nothing that a client answers")),
        };
        if !self.declared.declares(capability) {
            let is_variant = matches!(capability, Capability::UrlElicitation | Capability::SamplingTools);
            return refuse(if is_variant { INVALID_PARAMS } else { METHOD_NOT_FOUND }, faults::undeclared(capability));
        }
        match needed.filter(|member| params.get(member).is_none()) {
            Some(member) => refuse(INVALID_PARAMS, faults::bad_question(method, &format!("has no {member}"))),
            None => Ok(kind),
        }
    }

    /// Puts a question to whoever answers. With nobody there, it is cancelled.
    pub(super) async fn ask_person(&self, kind: QuestionKind, request: &ServerRequest) -> Response {
        let call = if let [only] = request.calls.as_slice() { Some(only) } else { None };
        let (params, key) = (request.params.json(), request.key.clone());
        let (question, mut response) = Question::new(kind, params, request.seq, call.and_then(|call| call.seq()), key);
        let saved = self.state.lock().options.sampling_answer.clone().filter(|_| kind == QuestionKind::Sampling);
        let has_room = self.state.lock().questions.len() < MOST_OPEN_QUESTIONS;
        let _holds: Vec<_> = request.calls.iter().map(Control::hold).collect();
        let _shown = ShownQuestion(self, question.id);
        match (saved, self.answerer.as_ref().filter(|_| has_room)) {
            (None, Some(answerer)) => {
                self.state.lock().questions.push(question.clone());
                answerer(question.clone());
                self.journal.announce(Event::Changed);
            }
            (saved, _) => drop(question.answer(saved.map_or(Answer::Cancel, Answer::Say))),
        }
        let abandoned = async {
            request.lose_its_call().await;
            let _ = question.answer(Answer::Cancel);
            std::future::pending().await
        };
        let response = tokio::select! {
            response = &mut response => response.ok(),
            () = self.transport.ended.cancelled() => None,
            never = abandoned => never,
        };
        let response = response.unwrap_or_else(|| Err(Refusal::new(-1, "The connection was closed")));
        let is_cancel = |result: &JsonBuf| result.json().get("action").is_some_and(|action| action.plain() == "cancel");
        self.state.lock().cancelled_questions += u32::from(response.as_ref().map_or(true, is_cancel));
        response
    }
}
