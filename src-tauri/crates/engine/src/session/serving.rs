//! Merak as the one who answers: elicitation, sampling, roots and ping.

use std::sync::Arc;

use merak_wire::frame::Id;
use merak_wire::json::JsonBuf;
use merak_wire::{Json, Revision};
use parking_lot::Mutex;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::exchange::envelope;
use super::hosted_tasks::HostedTask;
use super::questions::{Refusal, Response};
use super::{Answer, Answerer, Capability, ClientOptions, Control, Exchange, Question, QuestionKind, Router, faults};
use crate::Event;

pub(super) const METHOD_NOT_FOUND: i64 = -32601;
pub(super) const INVALID_PARAMS: i64 = -32602;
/// A server that asks without end must not bury the window.
const MOST_OPEN_QUESTIONS: usize = 100;

pub(crate) struct Desk {
    /// As they were when the session began, which is what the server was told.
    pub(super) declared: ClientOptions,
    pub(super) current: Mutex<ClientOptions>,
    answerer: Option<Answerer>,
    questions: Mutex<Vec<Arc<Question>>>,
    /// The server's requests that have no reply yet, and how the server withdraws each.
    serving: Mutex<Vec<(Id, CancellationToken)>>,
    pub(super) tasks: Mutex<Vec<Arc<HostedTask>>>,
}

impl Desk {
    pub fn new(options: &ClientOptions, answerer: Option<Answerer>) -> Self {
        let (questions, serving, tasks) = Default::default();
        Self { declared: options.clone(), current: options.clone().into(), answerer, questions, serving, tasks }
    }

    pub fn questions(&self) -> Vec<Arc<Question>> {
        self.questions.lock().iter().filter(|question| question.is_open()).cloned().collect()
    }

    pub(super) fn withdraw(&self, id: &Id) {
        self.serving.lock().iter().filter(|(open, _)| open.loose() == id.loose()).for_each(|(_, open)| open.cancel());
    }

    /// The server has seen the visit that it waited for.
    pub(super) fn complete_elicitation(&self, params: Json<'_>) {
        let id = params.get("elicitationId").and_then(Json::string);
        for question in self.questions().iter().filter(|open| id.is_some() && open.text("elicitationId") == id) {
            let _ = question.answer(Answer::accept());
        }
    }
}

/// One thing that a server asks for.
pub(super) struct Inquiry {
    pub method: String,
    pub params: JsonBuf,
    pub seq: u64,
    pub key: Option<String>,
    /// The calls that may be waiting for the answer. On stdio nothing says which of several it is.
    pub calls: Vec<Arc<Control>>,
}

/// Lists a question as open for as long as this lives.
struct Posed<'a>(&'a Router, u32);

impl Drop for Posed<'_> {
    fn drop(&mut self) {
        self.0.desk.questions.lock().retain(|question| question.id != self.1);
        self.0.journal.tell(Event::Changed);
    }
}

impl Router {
    /// Replies to a request of the server's, in its own time. `asked` is the request whose stream carried it.
    pub(super) fn serve(
        self: &Arc<Self>,
        id: &Id,
        method: &str,
        params: Json<'_>,
        seq: u64,
        asked: Option<&Arc<Exchange>>,
    ) {
        let exchanges = asked.map_or_else(|| self.awaiting_reply(), |asked| vec![asked.clone()]);
        let calls = exchanges.iter().map(|exchange| exchange.control.clone()).collect();
        let inquiry = Inquiry { method: method.into(), params: params.to_buf(), seq, key: None, calls };
        let (router, id, withdrawn) = (self.clone(), id.clone(), self.ended.child_token());
        self.desk.serving.lock().push((id.clone(), withdrawn.clone()));
        tokio::spawn(async move {
            let response = withdrawn.run_until_cancelled(router.respond_to_request(inquiry)).await;
            router.desk.serving.lock().retain(|(open, _)| *open != id);
            let (member, value) = match response {
                None => return,
                Some(Ok(result)) => ("result", result),
                Some(Err(Refusal { code, message })) => ("error", json!({ "code": code, "message": message }).into()),
            };
            router.deliver(envelope().with("id", id.json()).with(member, value.json()).build().json().text().into());
        });
    }

    async fn respond_to_request(self: &Arc<Self>, inquiry: Inquiry) -> Response {
        let method = inquiry.method.as_str();
        let hosts_tasks = self.desk.declared.declares(Capability::Tasks);
        if method == "ping" {
            Ok(Json::EMPTY_OBJECT.to_buf())
        } else if self.revision().is_some_and(Revision::is_modern) {
            self.journal.report(Some(inquiry.seq), faults::modern_request(method));
            Err(Refusal::new(METHOD_NOT_FOUND, "A server sends no requests in this revision"))
        } else if hosts_tasks && method.starts_with("tasks/") {
            self.respond_about_tasks(method, inquiry.params.json()).await
        } else if hosts_tasks && inquiry.params.json().get("task").is_some_and(Json::is_object) {
            self.host_task(inquiry)
        } else {
            self.respond(&inquiry).await
        }
    }

    pub(super) async fn respond(&self, inquiry: &Inquiry) -> Response {
        match self.admit(inquiry)? {
            Some(kind) => self.pose(kind, inquiry).await,
            None => Ok(self.desk.current.lock().roots_result()),
        }
    }

    /// Checks that the server may ask this, and says what sort of question it is. Roots are none.
    pub(super) fn admit(&self, inquiry: &Inquiry) -> Result<Option<QuestionKind>, Refusal> {
        let (method, params) = (inquiry.method.as_str(), inquiry.params.json().members());
        let refuse = |code, finding: merak_wire::Finding| {
            self.journal.report(Some(inquiry.seq), finding.clone());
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
        if !self.desk.declared.declares(capability) {
            let is_variant = matches!(capability, Capability::UrlElicitation | Capability::SamplingTools);
            return refuse(if is_variant { INVALID_PARAMS } else { METHOD_NOT_FOUND }, faults::undeclared(capability));
        }
        match needed.filter(|member| params.get(member).is_none()) {
            Some(member) => refuse(INVALID_PARAMS, faults::bad_question(method, &format!("has no {member}"))),
            None => Ok(kind),
        }
    }

    /// Puts a question to whoever answers. With nobody there, it is cancelled.
    pub(super) async fn pose(&self, kind: QuestionKind, inquiry: &Inquiry) -> Response {
        let call = if let [only] = inquiry.calls.as_slice() { Some(only) } else { None };
        let (params, key) = (inquiry.params.json(), inquiry.key.clone());
        let (question, mut response) = Question::new(kind, params, inquiry.seq, call.and_then(|call| call.seq()), key);
        let saved = self.desk.current.lock().sampling_answer.clone().filter(|_| kind == QuestionKind::Sampling);
        let has_room = self.desk.questions.lock().len() < MOST_OPEN_QUESTIONS;
        let _holds: Vec<_> = inquiry.calls.iter().map(Control::hold).collect();
        let _posed = Posed(self, question.id);
        match (saved, self.desk.answerer.as_ref().filter(|_| has_room)) {
            (None, Some(answerer)) => {
                self.desk.questions.lock().push(question.clone());
                answerer(question.clone());
                self.journal.tell(Event::Changed);
            }
            (saved, _) => drop(question.answer(saved.map_or(Answer::Cancel, Answer::Say))),
        }
        let abandoned = async {
            match call {
                Some(call) => call.cancelled.cancelled().await,
                None => std::future::pending().await,
            }
            let _ = question.answer(Answer::Cancel);
            std::future::pending().await
        };
        let response = tokio::select! {
            response = &mut response => response.ok(),
            () = self.ended.cancelled() => None,
            never = abandoned => never,
        };
        response.unwrap_or_else(|| Err(Refusal::new(-1, "The connection was closed")))
    }
}
