//! What a connected server can be asked to do.

use std::sync::Arc;

use merak_base::{Failure, Result};
use merak_profiles::{Capability, ClientOptions, Profile};
use merak_wire::json::{JsonBuf, Object};
use merak_wire::{Json, mcp_headers};

use super::Connection;
use crate::catalog::{Completion, Item, ItemKind, SkillCheck, SkillListing, arguments};
use crate::exchange::{Control, Reply};
use crate::session::{Answerer, Call, Question};

/// How long a server is asked to keep a task's result.
const TASK_TTL_MS: u32 = 3_600_000;

/// What a caller may add to one call.
#[derive(Debug, Clone, Default)]
pub struct CallOptions {
    /// An object that joins the request's `_meta`.
    pub meta: Option<JsonBuf>,
    /// Asks for a 2025-11-25 task even where the tool does not require one.
    pub as_task: bool,
}

impl Connection {
    /// Says who answers the questions of sessions opened from now on. Without anyone, they are cancelled.
    pub fn answer_with(&self, answerer: Answerer) {
        self.state.lock().answerer = Some(answerer);
    }

    /// The questions that wait for an answer, oldest first.
    pub fn questions(&self) -> Vec<Arc<Question>> {
        let session = self.state.lock().session.clone();
        session.map(|session| session.questions()).unwrap_or_default()
    }

    /// How many of this session's questions have gone without an answer.
    pub(crate) fn cancelled_questions(&self) -> u32 {
        self.session().map_or(0, |session| session.cancelled_questions())
    }

    /// Whether Merak declared this to the connected server.
    pub fn client_declares(&self, capability: Capability) -> bool {
        self.session().is_ok_and(|session| session.client_declares(capability))
    }

    /// Gives the running session new roots, a new saved answer and new `_meta`.
    pub async fn adjust(&self, options: &ClientOptions) -> Result<()> {
        let mut profile = Profile { client: options.clone(), ..Profile::default() };
        self.journal.learn_secrets(profile.unlock(&self.vault)?);
        self.session()?.adjust(&profile.client).await
    }

    /// Calls a tool, reads a resource or a filled-in template, or gets a prompt. The item need not be listed.
    /// The reply is the last one, after any input rounds and task.
    pub async fn invoke(&self, kind: ItemKind, key: &str, given: Json<'_>, control: Arc<Control>) -> Result<Reply> {
        self.invoke_with(kind, key, given, &CallOptions::default(), control).await
    }

    pub async fn invoke_with(
        &self,
        kind: ItemKind,
        key: &str,
        given: Json<'_>,
        options: &CallOptions,
        control: Arc<Control>,
    ) -> Result<Reply> {
        let (session, catalog) = (self.session()?, self.catalog());
        let item = catalog.find(kind, key);
        let address = item.map_or_else(|| key.into(), Item::address);
        let mut call = Call::new(kind.words().use_method, arguments::params(kind, &address, given)?);
        call.label = format!("{} {address}", call.method);
        call.meta = options.meta.as_ref().map(|meta| Object::of(meta.json())).unwrap_or_default();
        let tool = item.filter(|_| kind == ItemKind::Tool);
        if let Some(schema) = tool.and_then(Item::input_schema) {
            call.headers = mcp_headers::for_arguments(schema.json(), given);
        }
        if options.as_task && session.transport.is_modern() {
            return Err(Failure::usage("In this revision the server decides which calls become tasks"));
        }
        let needs_task = tool.and_then(Item::task_support).is_some_and(|support| support == "required");
        if options.as_task
            || (needs_task && !session.transport.is_modern() && session.client_declares(Capability::Tasks))
        {
            call.params = call.params.with("task", JsonBuf::from(serde_json::json!({ "ttl": TASK_TTL_MS })).json());
        }
        // A header or a template's URI may carry an argument without its name.
        let masker = self.journal.recorder.masker();
        masker.learn_from_arguments(given.text());
        let reply = session.call(&call, control).await?;
        // The recorder learns them too, but maybe only after the caller has stored the reply.
        masker.learn_issued(reply.frame.json().text());
        self.report_missing_credentials(&reply);
        Ok(reply)
    }

    /// Any method, with the `_meta` that the revision demands, seen through its input rounds and task.
    pub async fn request(&self, method: &str, params: Json<'_>, control: Arc<Control>) -> Result<Reply> {
        let compact = params.compact();
        let params = arguments::parse(&compact)?;
        let mut call = Call::new(method, Object::of(params));
        call.meta = params.get("_meta").map(Object::of).unwrap_or_default();
        self.session()?.call(&call, control).await
    }

    /// Sends a hand-typed frame. There is no reply to a notification.
    pub async fn send_verbatim(&self, text: &str, control: Arc<Control>) -> Result<Option<Reply>> {
        self.recall_typed_secrets(text)?;
        let catalog = self.catalog();
        let schema_of = |name: &str| catalog.find(ItemKind::Tool, name)?.input_schema();
        self.session()?.send_verbatim(text, schema_of, control).await
    }

    pub async fn set_log_level(&self, level: &str) -> Result<()> {
        merak_profiles::validate_log_level(level)?;
        self.session()?.set_log_level(level).await.map(|()| self.change(|_| ()))
    }

    /// Asks to hear of a resource's changes for as long as the session lasts. [`crate::Status`] counts them.
    pub async fn subscribe(&self, uri: &str) -> Result<()> {
        self.session()?.subscribe(uri).await
    }

    pub async fn unsubscribe(&self, uri: &str) -> Result<()> {
        self.session()?.unsubscribe(uri).await
    }

    /// Suggestions for one argument of a prompt or template. `given` holds it as typed so far, and the others.
    pub async fn complete(&self, kind: ItemKind, key: &str, argument: &str, given: Json<'_>) -> Result<Completion> {
        let address = self.catalog().find(kind, key).map_or_else(|| key.into(), Item::address);
        self.session()?.complete(kind, &address, argument, given).await
    }

    pub async fn skills(&self) -> Result<SkillListing> {
        Ok(self.session()?.list_skills().await)
    }

    /// Fetches a skill's manifest and each file in it, and compares them.
    pub async fn check_skill(&self, uri: &str) -> Result<SkillCheck> {
        self.session()?.check_skill(uri).await
    }
}
