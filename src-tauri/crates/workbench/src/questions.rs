//! What servers ask of the user, and the answers.

use std::sync::Arc;

use merak_base::{Failure, Result};
use merak_client::catalog::arguments;
use merak_client::{Answer, Question, QuestionKind};
use merak_wire::ServerId;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::references::RecordRef;
use crate::servers::{Connections, OpenConnection};

#[derive(Debug, Serialize, TS)]
pub struct QuestionRef {
    id: u32,
    server: ServerId,
    /// The first record of the call that waits for it.
    call: Option<u64>,
}

/// The schema and the params are JSON text.
#[derive(Debug, Serialize, TS)]
pub struct QuestionView {
    kind: QuestionKind,
    /// Its key in an input round.
    key: Option<String>,
    message: Option<String>,
    url: Option<String>,
    schema: Option<String>,
    params: String,
    record: RecordRef,
}

#[derive(Debug, Deserialize, TS)]
#[serde(tag = "action", rename_all = "camelCase")]
pub enum TypedAnswer {
    /// With exactly these values, as JSON text, if it is a form.
    Accept {
        content: Option<String>,
    },
    Say {
        text: String,
    },
    Decline,
    Cancel,
    Verbatim {
        result: String,
    },
}

impl TypedAnswer {
    fn read(self) -> Result<Answer> {
        let whole = |text: &str| Ok(Answer::Verbatim(arguments::parse_object(text, "The answer's values")?.to_buf()));
        match self {
            // The form showed the defaults, so one that is missing now was taken out on purpose.
            Self::Accept { content: Some(content) } => whole(&format!(
                r#"{{"action":"accept","content":{}}}"#,
                arguments::parse_object(&content, "The values")?
            )),
            Self::Accept { content: None } => Ok(Answer::accept()),
            Self::Say { text } => Ok(Answer::Say(text)),
            Self::Decline => Ok(Answer::Decline),
            Self::Cancel => Ok(Answer::Cancel),
            Self::Verbatim { result } => whole(&result),
        }
    }
}

/// The oldest first.
pub fn list(connections: &Connections) -> Vec<QuestionRef> {
    let mut listed = Vec::new();
    for open in connections.all() {
        let refer = |question: Arc<Question>| QuestionRef {
            id: question.id,
            server: open.server.id.clone(),
            call: question.call,
        };
        listed.extend(open.connection.questions().into_iter().map(refer));
    }
    listed.sort_by_key(|question| question.id);
    listed
}

pub fn find(connections: &Connections, id: u32) -> Result<(Arc<Question>, OpenConnection)> {
    let found = connections
        .all()
        .into_iter()
        .find_map(|open| Some((open.connection.questions().into_iter().find(|question| question.id == id)?, open)));
    found.ok_or_else(|| Failure::not_found("The server no longer waits for this"))
}

pub fn view(connections: &Connections, id: u32) -> Result<QuestionView> {
    let (question, open) = find(connections, id)?;
    Ok(QuestionView {
        kind: question.kind,
        key: question.key.clone(),
        message: question.text("message"),
        url: question.text("url"),
        schema: question.schema().map(|schema| schema.text().into()),
        params: question.params.json().text().into(),
        record: RecordRef { capture: open.run.capture, seq: question.seq },
    })
}

pub fn answer(connections: &Connections, id: u32, answer: TypedAnswer) -> Result<()> {
    find(connections, id)?.0.answer(answer.read()?)
}
