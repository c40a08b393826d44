//! What one client and the server have agreed on, and what each still owes the other.

use std::collections::{HashMap, HashSet};

use merak_wire::frame::Id;
use merak_wire::json::{JsonKind, Members};
use merak_wire::text::clip;
use merak_wire::{Direction, Json, Record, Revision};

use super::event::{Message, Spot};
use super::rule::Hit;
use crate::StarKind;

const CLIENT_CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";
const DEEPEST_CAPABILITY: usize = 4;

#[derive(Debug, Default)]
pub struct Session {
    pub revision: Option<Revision>,
    pub phase: Phase,
    /// Absent until that side has said what it can do.
    pub client: Option<Capabilities>,
    pub server: Option<Capabilities>,
    /// Several clients may be in it, with nothing to tell them apart by.
    pub is_shared: bool,
    /// The `Mcp-Session-Id` that the server gave.
    pub http_id: Option<String>,
    /// A GET for its standing stream has been accepted.
    pub has_streamed: bool,
    /// Where a client of HTTP+SSE posts.
    pub endpoint: Option<String>,
    /// When the process was started, until it has answered a greeting.
    pub starting_since: Option<i64>,
    pub open: HashMap<Asker, Asked>,
    /// The tool calls that have become tasks and have no result yet, by task id.
    pub tasks: HashMap<String, Asked>,
    pub used_ids: HashSet<(Direction, Id)>,
    /// The latest figure under each progress token that is in use, by who gave the token out.
    pub progress: HashMap<(Direction, String), Option<f64>>,
    /// The method of the client's latest notification.
    pub last_notification: Option<String>,
    /// The client has sent something that a server may answer with an error that has no id.
    pub has_sent_unreadable: bool,
    pub answering: AnsweringTime,
}

/// How long the server has waited for the client's user or model. That time is not the server's.
#[derive(Debug, Default)]
pub struct AnsweringTime {
    open_questions: usize,
    since: i64,
    before: i64,
}

impl AnsweringTime {
    /// In microseconds, from the start of the session.
    pub fn until(&self, time: i64) -> i64 {
        self.before + if self.open_questions > 0 { time - self.since } else { 0 }
    }

    fn begin(&mut self, time: i64) {
        *self = Self { open_questions: self.open_questions + 1, since: time, before: self.until(time) };
    }

    pub fn end(&mut self, asked: &Asked, time: i64) {
        if asked.is_question() && !asked.is_abandoned {
            *self =
                Self { open_questions: self.open_questions.saturating_sub(1), since: time, before: self.until(time) };
        }
    }
}

/// Who asked, in which HTTP exchange where ids alone may clash, and under which id.
pub type Asker = (Direction, Option<u64>, String);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// Its start was not recorded.
    #[default]
    Unknown,
    Fresh,
    Greeting,
    Greeted,
    Ready,
}

#[derive(Debug, Clone)]
pub struct Asked {
    pub id: Id,
    pub method: String,
    /// The tool, prompt or URI.
    pub target: String,
    pub cursor: Option<String>,
    pub task_id: Option<String>,
    pub progress_token: Option<String>,
    pub revision: Option<Revision>,
    pub spot: Spot,
    pub time: i64,
    /// The session's [`AnsweringTime`] when it was asked.
    pub answering_before: i64,
    pub is_abandoned: bool,
}

/// Each declared capability as a path, such as `tools.listChanged`.
#[derive(Debug, Default)]
pub struct Capabilities(HashSet<String>);

impl Session {
    pub fn fresh() -> Self {
        Self { phase: Phase::Fresh, ..Self::default() }
    }

    pub fn is_modern(&self) -> bool {
        self.revision.is_some_and(Revision::is_modern)
    }

    /// Whether it is known that the side which sends in `direction` has not declared a capability.
    pub fn lacks(&self, direction: Direction, path: &str) -> bool {
        let declared = if direction == Direction::Out { &self.client } else { &self.server };
        declared.as_ref().is_some_and(|declared| !declared.0.contains(path))
    }

    pub fn asker(&self, direction: Direction, record: &Record, id: &Id) -> Asker {
        (direction, record.parent.filter(|_| self.is_shared && direction == Direction::Out), id.loose().into())
    }

    pub fn take_message(&mut self, record: &Record, spot: Spot, message: &Message<'_>) {
        let (sender, params) = (record.direction, message.params.members());
        match (message.method, sender) {
            ("initialize", Direction::Out) if self.phase < Phase::Greeted => {
                self.phase = Phase::Greeting;
                self.client = Some(Capabilities::read(params.get("capabilities")));
            }
            ("notifications/initialized", Direction::Out) if self.phase != Phase::Unknown => self.phase = Phase::Ready,
            ("notifications/progress", _) => {
                let token = params.get("progressToken").map(|token| (sender.opposite(), Id::of(token).loose().into()));
                if let Some(latest) = token.and_then(|token| self.progress.get_mut(&token)) {
                    *latest = params.get("progress").and_then(Json::number);
                }
            }
            (method, Direction::Out) if method != "server/discover" && message.id.is_some() => {
                if let Some(declared) = params.get("_meta").and_then(|meta| meta.get(CLIENT_CAPABILITIES)) {
                    (self.revision, self.client) = (message.revision, Some(Capabilities::read(Some(declared))));
                }
            }
            _ => {}
        }
        let Some(id) = message.id else {
            if sender == Direction::Out {
                self.last_notification = Some(clip(message.method, 80).into());
            }
            return;
        };
        let answering_before = self.answering.until(record.time);
        let asked = Asked { answering_before, ..Asked::read(id, message, &params, spot, record.time) };
        if asked.is_question() {
            self.answering.begin(record.time);
        }
        self.progress.extend(asked.progress_token.clone().map(|token| ((sender, token), None)));
        if !self.is_shared && !self.is_modern() {
            self.used_ids.insert((sender, id.clone()));
        }
        self.open.insert(self.asker(sender, record, id), asked);
    }

    /// Takes the result of `initialize` or `server/discover`.
    pub fn take_greeting(&mut self, revision: Option<Revision>, result: &Members<'_>) {
        (self.revision, self.starting_since) = (revision, None);
        self.server = Some(Capabilities::read(result.get("capabilities")));
        self.phase = self.phase.max(if self.is_modern() { Phase::Ready } else { Phase::Greeted });
    }
}

impl Asked {
    fn read(id: &Id, message: &Message<'_>, params: &Members<'_>, spot: Spot, time: i64) -> Self {
        let token = params.get("_meta").and_then(|meta| meta.get("progressToken"));
        let wanted = params.string("protocolVersion").and_then(|wanted| wanted.parse().ok());
        Self {
            id: id.clone(),
            method: message.method.into(),
            target: params.string("name").or_else(|| params.string("uri")).unwrap_or_default(),
            cursor: params.get("cursor").filter(|cursor| cursor.kind() != JsonKind::Null).map(Json::plain),
            task_id: params.string("taskId"),
            progress_token: token.map(|token| Id::of(token).loose().into()),
            revision: if message.method == "initialize" { wanted } else { message.revision },
            spot,
            time,
            answering_before: 0,
            is_abandoned: false,
        }
    }

    /// "tools/call search".
    pub fn label(&self) -> String {
        format!("{} {}", clip(&self.method, 80), clip(&self.target, 80)).trim_end().into()
    }

    /// Has a hit mark the item that the request uses.
    pub fn claim<'h>(&self, hit: &'h mut Hit) -> &'h mut Hit {
        match self.method.as_str() {
            "tools/call" => hit.about(StarKind::Tool, &self.target),
            "prompts/get" => hit.about(StarKind::Prompt, &self.target),
            "resources/read" => hit.about(StarKind::Resource, &self.target),
            _ => hit,
        }
    }

    /// A person or a model answers it.
    fn is_question(&self) -> bool {
        matches!(self.method.as_str(), "elicitation/create" | "sampling/createMessage")
    }

    /// Such a request may stay open for as long as it likes.
    pub fn is_standing(&self) -> bool {
        matches!(self.method.as_str(), "subscriptions/listen" | "tasks/result" | "server/discover" | "")
    }
}

impl Capabilities {
    fn read(declared: Option<Json<'_>>) -> Self {
        let mut capabilities = Self::default();
        declared.into_iter().for_each(|declared| capabilities.add("", declared, 1));
        // An elicitation capability that names no mode stands for forms.
        if capabilities.0.contains("elicitation") && !capabilities.0.contains("elicitation.url") {
            capabilities.0.insert("elicitation.form".into());
        }
        capabilities
    }

    fn add(&mut self, prefix: &str, object: Json<'_>, depth: usize) {
        for (name, value) in
            object.members().0.into_iter().filter(|(_, value)| !matches!(value.text(), "false" | "null"))
        {
            if depth < DEEPEST_CAPABILITY {
                self.add(&format!("{prefix}{name}."), value, depth + 1);
            }
            self.0.insert(format!("{prefix}{name}"));
        }
    }
}
