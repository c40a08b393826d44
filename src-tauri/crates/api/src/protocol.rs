//! The commands beyond listing and calling: answering a server, subscribing, completing and checking skills.

use std::sync::Arc;

use merak_engine::catalog::{Completion, SkillCheck, SkillListing, arguments, template};
use merak_engine::{Answer, ClientOptions, Connection, Failure, Question, QuestionKind, Result};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::Workbench;
use crate::calls::CallExtras;
use crate::documents::{DocumentRef, Origin, RecordRef};
use crate::servers::ItemRef;

commands! {
    call_start_with(item: ItemRef, arguments: String, extras: CallExtras) -> u32;
    questions() -> Vec<QuestionRef>;
    question(id: u32) -> QuestionView;
    question_answer(id: u32, answer: TypedAnswer) -> ();
    client_set(server: String, options: ClientOptions) -> ();
    subscription_set(server: String, uri: String, wanted: bool) -> ();
    completion(item: ItemRef, argument: String, arguments: String) -> Completion;
    template_expand(item: ItemRef, variables: String) -> String;
    skills(server: String) -> SkillListing;
    skill_check(server: String, uri: String) -> SkillReport;
}

#[derive(Debug, Serialize, TS)]
pub struct QuestionRef {
    id: u32,
    server: String,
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

#[derive(Debug, Serialize, TS)]
pub struct SkillReport {
    #[serde(flatten)]
    check: SkillCheck,
    /// The reply that holds each file.
    replies: Vec<Option<DocumentRef>>,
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

impl Workbench {
    fn open_questions(&self) -> impl Iterator<Item = (String, Arc<Connection>, Arc<Question>)> {
        self.connections().into_iter().flat_map(|(server, connection)| {
            connection.questions().into_iter().map(move |question| (server.clone(), connection.clone(), question))
        })
    }

    fn find_question(&self, id: u32) -> Result<(Arc<Connection>, Arc<Question>)> {
        let found = self.open_questions().find(|(.., question)| question.id == id);
        let (_, connection, question) =
            found.ok_or_else(|| Failure::not_found("The server no longer waits for this"))?;
        Ok((connection, question))
    }

    fn questions(&self) -> Result<Vec<QuestionRef>> {
        let listed =
            self.open_questions().map(|(server, _, open)| QuestionRef { id: open.id, server, call: open.call });
        let mut questions: Vec<_> = listed.collect();
        questions.sort_by_key(|question| question.id);
        Ok(questions)
    }

    fn question(&self, id: u32) -> Result<QuestionView> {
        let (connection, question) = self.find_question(id)?;
        Ok(QuestionView {
            kind: question.kind,
            key: question.key.clone(),
            message: question.text("message"),
            url: question.text("url"),
            schema: question.schema().map(|schema| schema.text().into()),
            params: question.params.json().text().into(),
            record: RecordRef { capture: self.home.captures().id_of(connection.capture()), seq: question.seq },
        })
    }

    fn question_answer(&self, id: u32, answer: TypedAnswer) -> Result<()> {
        self.find_question(id)?.1.answer(answer.read()?)
    }

    /// Saves the options. A running session takes over all but its capabilities at once.
    fn client_set(&self, server: String, options: ClientOptions) -> Result<()> {
        options.validate()?;
        self.edit_profile(&server, |profile| profile.client = options.clone())?;
        if let Ok(connection) = self.connection(&server) {
            self.spawn(async move |_| drop(connection.adjust(&options).await));
        }
        Ok(())
    }

    fn subscription_set(&self, server: String, uri: String, wanted: bool) -> Result<()> {
        let connection = self.connection(&server)?;
        self.runtime.block_on(async {
            if wanted { connection.subscribe(&uri).await } else { connection.unsubscribe(&uri).await }
        })
    }

    fn completion(&self, item: ItemRef, argument: String, given: String) -> Result<Completion> {
        let (connection, given) = (self.connection(&item.server)?, arguments::parse(&given)?);
        self.runtime.block_on(connection.complete(item.kind, &item.key, &argument, given))
    }

    fn template_expand(&self, item: ItemRef, variables: String) -> Result<String> {
        let listed = self.connection(&item.server)?.catalog().find(item.kind, &item.key).map(|listed| listed.address());
        template::expand(&listed.unwrap_or(item.key), arguments::parse(&variables)?)
    }

    fn skills(&self, server: String) -> Result<SkillListing> {
        self.runtime.block_on(self.connection(&server)?.skills())
    }

    fn skill_check(&self, server: String, uri: String) -> Result<SkillReport> {
        let connection = self.connection(&server)?;
        let check = self.runtime.block_on(connection.check_skill(&uri))?;
        let capture = self.home.captures().id_of(connection.capture());
        let reply = |seq| Origin::Frame { capture: capture.clone(), seq }.into();
        Ok(SkillReport { replies: check.files.iter().map(|file| file.seq.map(reply)).collect(), check })
    }
}
