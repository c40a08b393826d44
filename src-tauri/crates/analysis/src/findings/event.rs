//! What a rule about traffic is shown: one thing that happened, and the state of the session before it.

use merak_wire::frame::{Frame, Id, Malformed};
use merak_wire::json::Members;
use merak_wire::{Direction, Json, ProcessEvent, Record, Revision};

use super::http::Exchange;
use super::lists::{Definition, Listing, Lists};
use super::session::{Asked, Session};

/// A record, and the timeline row that it is part of.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Spot {
    pub seq: u64,
    pub row: u64,
}

pub struct Event<'a> {
    pub what: What<'a>,
    pub record: &'a Record,
    pub session: &'a Session,
    /// The HTTP exchange that the record is part of.
    pub exchange: Option<&'a Exchange>,
    pub lists: &'a Lists,
    pub is_tap: bool,
}

pub enum What<'a> {
    Restart,
    Malformed(&'a Malformed, &'a [u8]),
    Batch,
    /// A reply without an id has followed a notification.
    AnsweredNotification,
    /// Any frame, ahead of the event that says what it is.
    Frame(&'a Frame<'a>),
    Message(Message<'a>),
    Reply(Reply<'a>),
    /// What a tool call has come to, in its own reply or through a task.
    ToolResult(&'a Asked, &'a Members<'a>),
    /// Follows such a result that came through a task, with the revision whose kind of task that was.
    TaskOutcome(&'a Asked, &'a Members<'a>, Revision),
    /// The head of an HTTP response.
    Response(&'a Exchange),
    /// The client has cancelled a request, or Merak's time for it has run out.
    Abandoned {
        asked: &'a Asked,
        timed_out: bool,
    },
    Exit(&'a ProcessEvent),
    /// A whole list has come for a second time in one session.
    Relisted {
        old: &'a Listing,
        new: &'a Listing,
        was_announced: bool,
    },
}

/// A request, or without an id a notification.
pub struct Message<'a> {
    pub id: Option<&'a Id>,
    pub method: &'a str,
    pub params: Json<'a>,
    pub revision: Option<Revision>,
}

pub struct Reply<'a> {
    pub frame: Json<'a>,
    pub id: Option<&'a Id>,
    pub asked: Option<&'a Asked>,
    pub outcome: Result<&'a Members<'a>, Json<'a>>,
    pub revision: Option<Revision>,
}

impl<'a> Event<'a> {
    pub fn is_restart(&self) -> bool {
        matches!(self.what, What::Restart)
    }

    pub fn sender(&self) -> Direction {
        self.record.direction
    }

    /// "The server" or "The client".
    pub fn who(&self) -> &'static str {
        if self.sender() == Direction::Out { "The client" } else { "The server" }
    }

    pub fn message(&self) -> Option<&Message<'a>> {
        if let What::Message(message) = &self.what { Some(message) } else { None }
    }

    pub fn reply(&self) -> Option<&Reply<'a>> {
        if let What::Reply(reply) = &self.what { Some(reply) } else { None }
    }

    pub fn response(&self) -> Option<&'a Exchange> {
        if let What::Response(exchange) = self.what { Some(exchange) } else { None }
    }

    /// A result, and the request that it answers.
    pub fn result(&self) -> Option<(&'a Asked, &'a Members<'a>)> {
        let reply = self.reply()?;
        reply.asked.zip(reply.outcome.ok())
    }

    /// An error that is about the request itself, and not about credentials, the session or the server's load.
    pub fn refusal(&self) -> Option<(&'a Asked, Json<'a>)> {
        let reply = self.reply()?;
        let is_aside = self.exchange.is_some_and(|exchange| match exchange.status {
            404 => exchange.request.header("mcp-session-id").is_some(),
            status => matches!(status, 401 | 403 | 429 | 500..),
        });
        reply.asked.zip(reply.outcome.err()).filter(|_| !is_aside)
    }

    /// The final result of a tool call, with the tool as it was last listed.
    pub fn tool_result(&self) -> Option<(&'a Asked, &'a Members<'a>, Option<&'a Definition>)> {
        let What::ToolResult(asked, result) = self.what else { return None };
        Some((asked, result, self.lists.tool(&asked.target)))
    }
}
