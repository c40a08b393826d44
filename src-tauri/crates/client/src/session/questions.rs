//! What a server asks of a person, whether as a request of its own or in an input round.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use merak_base::{Failure, Result};
use merak_wire::Json;
use merak_wire::json::{JsonBuf, Object};
use parking_lot::Mutex;
use serde_json::json;
use tokio::sync::oneshot;

/// Is handed each question as it comes. It must not block, and may answer at once or any time later.
pub type Answerer = Arc<dyn Fn(Arc<Question>) + Send + Sync>;

merak_wire::named_enum! {
    QuestionKind {
        Form = "form",
        Url = "url",
        /// A URL that the server named in an error. Accepting says that the visit is over, and repeats the call.
        Prerequisite = "prerequisite",
        Sampling = "sampling",
    }
}

#[derive(Debug)]
pub struct Question {
    /// Unique within this process.
    pub id: u32,
    pub kind: QuestionKind,
    /// As the server sent them.
    pub params: JsonBuf,
    /// The record that holds it.
    pub seq: u64,
    /// The first record of the call that it belongs to, where that is known.
    pub call: Option<u64>,
    /// Its key in an input round.
    pub key: Option<String>,
    response: Mutex<Option<oneshot::Sender<Response>>>,
}

#[derive(Debug, Clone)]
pub enum Answer {
    /// Agrees to a URL, or fills in a form with this object. Fields that are left out get their defaults.
    Accept(JsonBuf),
    /// What the model says, for sampling. A JSON object with a `role` and `content` is taken for the whole result.
    Say(String),
    Decline,
    Cancel,
    /// The whole result, sent as it is.
    Verbatim(JsonBuf),
}

/// What goes back to the server.
pub(super) type Response = std::result::Result<JsonBuf, Refusal>;

#[derive(Debug, Clone)]
pub(super) struct Refusal {
    pub code: i64,
    pub message: String,
}

impl Refusal {
    pub fn new(code: i64, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }
}

impl Question {
    pub(super) fn new(
        kind: QuestionKind,
        params: Json<'_>,
        seq: u64,
        call: Option<u64>,
        key: Option<String>,
    ) -> (Arc<Self>, oneshot::Receiver<Response>) {
        static NEXT_ID: AtomicU32 = AtomicU32::new(1);
        let (id, (sender, receiver)) = (NEXT_ID.fetch_add(1, Ordering::Relaxed), oneshot::channel());
        (Arc::new(Self { id, kind, params: params.to_buf(), seq, call, key, response: Some(sender).into() }), receiver)
    }

    pub fn text(&self, member: &str) -> Option<String> {
        self.params.json().get(member)?.string()
    }

    pub fn schema(&self) -> Option<Json<'_>> {
        self.params.json().get("requestedSchema")
    }

    /// False once it is answered, or nobody waits for the answer any more.
    pub fn is_open(&self) -> bool {
        self.response.lock().as_ref().is_some_and(|sender| !sender.is_closed())
    }

    /// An answer of the wrong sort is refused, and leaves the question open.
    pub fn answer(&self, answer: Answer) -> Result<()> {
        let response = answer.respond(self.kind, self.params.json())?;
        let taken = self.response.lock().take().is_some_and(|sender| sender.send(response).is_ok());
        taken.then_some(()).ok_or_else(|| Failure::not_found("The server no longer waits for this answer"))
    }
}

impl Answer {
    /// Accepts a form with its defaults alone, or a URL.
    pub fn accept() -> Self {
        Self::Accept(Json::EMPTY_OBJECT.to_buf())
    }

    pub(super) fn respond(self, kind: QuestionKind, params: Json<'_>) -> Result<Response> {
        let action = |name| Object::new().with_string("action", name);
        Ok(Ok(match (self, kind) {
            // On stdio a line end would cut the message in two.
            (Self::Verbatim(result), _) => compact(result.json()),
            (Self::Say(text), QuestionKind::Sampling) => {
                if let Some(whole) =
                    Json::parse(&text).ok().filter(|json| json.get("role").and(json.get("content")).is_some())
                {
                    return Ok(Ok(compact(whole)));
                }
                let content = json!({ "type": "text", "text": text });
                json!({ "role": "assistant", "content": content, "model": "merak", "stopReason": "endTurn" }).into()
            }
            (Self::Decline | Self::Cancel, QuestionKind::Sampling) => {
                return Ok(Err(Refusal::new(-1, "The user rejected the sampling request")));
            }
            (Self::Accept(_), QuestionKind::Sampling) => return Err(Failure::usage("Sampling is answered with text")),
            (Self::Say(_), _) => return Err(Failure::usage("An elicitation is accepted, declined or cancelled")),
            (Self::Accept(given), QuestionKind::Form) => {
                let content = defaults(params).merged(Object::of(compact(given.json()).json()));
                action("accept").with("content", content.build().json()).build()
            }
            (Self::Accept(_), _) => action("accept").build(),
            (Self::Decline, _) => action("decline").build(),
            (Self::Cancel, _) => action("cancel").build(),
        }))
    }
}

pub(super) fn compact(json: Json<'_>) -> JsonBuf {
    Json::leading(&json.compact()).unwrap_or(json).to_buf()
}

fn defaults(params: Json<'_>) -> Object {
    let fields = params.at(&["requestedSchema", "properties"]).map(Json::members).unwrap_or_default();
    let defaults = fields.0.iter().filter_map(|(name, field)| Some((name, compact(field.get("default")?))));
    defaults.fold(Object::new(), |content, (name, value)| content.with(name, value.json()))
}
