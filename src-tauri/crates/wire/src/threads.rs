//! What ties a later message to an earlier call: a cursor, a round's state, a task, a progress token or an event id.
//!
//! These are read from the traffic itself, so another client's calls are grouped just as ours are.

use std::collections::HashMap;
use std::hash::{BuildHasher, Hash, RandomState};

use crate::frame::Id;
use crate::json::{Json, Members};
use crate::{Direction, RowKind, RowSummary};

#[derive(Hash)]
enum Thread<'a> {
    Page {
        method: &'a str,
        cursor: String,
    },
    Round {
        method: &'a str,
        target: &'a str,
        state: Option<String>,
    },
    Task(String),
    /// A task's status that has come before the reply which names the task.
    EarlyStatus(String),
    /// By the direction of the request that gave the token.
    Progress(Direction, &'a str),
    Event(&'a str),
}

/// A result has begun a task, or calls for a further round or page.
pub struct Sequel {
    /// An earlier row that turns out to be a step of its call.
    pub early_step: Option<u64>,
}

/// The row that each thread leads to. Threads are kept as hashes, since a round's state may be large.
#[derive(Debug, Default)]
pub struct Threads {
    rows: HashMap<u64, u64>,
    hasher: RandomState,
}

impl Threads {
    fn lay(&mut self, client: Option<u32>, thread: Thread<'_>, row: u64) {
        self.rows.insert(self.hasher.hash_one((client, thread)), row);
    }

    fn follow(&self, client: Option<u32>, thread: Thread<'_>) -> Option<u64> {
        self.rows.get(&self.hasher.hash_one((client, thread))).copied()
    }

    /// Follows a thread that leads to one further request only.
    fn take(&mut self, client: Option<u32>, thread: Thread<'_>) -> Option<u64> {
        self.rows.remove(&self.hasher.hash_one((client, thread)))
    }

    pub fn retain(&mut self, is_known: impl Fn(u64) -> bool) {
        self.rows.retain(|_, row| is_known(*row));
    }

    /// Takes in a request or notification, and gives the row that it continues.
    pub fn message(&mut self, row: &RowSummary, params: &Members<'_>) -> Option<u64> {
        let (method, target) = (row.method.as_str(), row.target.as_str());
        let meta = params.get("_meta").map(Json::members).unwrap_or_default();
        if let Some(token) = meta.get("progressToken") {
            self.lay(row.client, Thread::Progress(row.direction, Id::of(token).loose()), row.seq);
        }
        let related = meta.get("io.modelcontextprotocol/related-task").and_then(|task| task.get("taskId"));
        let state = params.get("requestState").map(Json::plain);
        if let Some(task) = params.get("taskId").or(related) {
            let call = self.follow(row.client, Thread::Task(task.plain()));
            if call.is_none() && row.kind == RowKind::Notification {
                self.lay(row.client, Thread::EarlyStatus(task.plain()), row.seq);
            }
            call
        } else if state.is_some() || params.get("inputResponses").is_some() {
            self.take(row.client, Thread::Round { method, target, state })
        } else if let Some(cursor) = params.get("cursor") {
            self.take(row.client, Thread::Page { method, cursor: cursor.plain() })
        } else {
            self.follow(
                row.client,
                Thread::Progress(row.direction.opposite(), Id::of(params.get("progressToken")?).loose()),
            )
        }
    }

    /// Takes in a result. It gives nothing for one that ends its call.
    pub fn result(&mut self, row: &RowSummary, result: &Members<'_>) -> Option<Sequel> {
        let (method, target) = (row.method.as_str(), row.target.as_str());
        let thread = match result.string("resultType").as_deref() {
            Some("input_required") => Some(Thread::Round { method, target, state: result.string("requestState") }),
            Some("task") => result.string("taskId").map(Thread::Task),
            _ => match result.get("task").and_then(|task| task.get("taskId")) {
                Some(task) => Some(Thread::Task(task.plain())),
                None => result.get("nextCursor").map(|cursor| Thread::Page { method, cursor: cursor.plain() }),
            },
        }?;
        let early_step = if let Thread::Task(task) = &thread {
            self.take(row.client, Thread::EarlyStatus(task.clone()))
        } else {
            None
        };
        self.lay(row.client, thread, row.seq);
        Some(Sequel { early_step })
    }

    pub fn event(&mut self, client: Option<u32>, id: &str, row: u64) {
        self.lay(client, Thread::Event(id), row);
    }

    /// The row whose stream a GET with this `Last-Event-ID` resumes.
    pub fn resumption(&self, client: Option<u32>, id: &str) -> Option<u64> {
        self.follow(client, Thread::Event(id))
    }
}
