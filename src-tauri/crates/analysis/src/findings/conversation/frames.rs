//! The JSON-RPC in a record: requests are remembered, and replies are matched with them.

use merak_wire::frame::{self, Body, Frame, Id};
use merak_wire::json::Members;
use merak_wire::{Channel, Direction, Json, Record, Revision};

use super::{Conversation, Judge};
use crate::findings::event::{Message, Reply, Spot, What};
use crate::findings::lists::{LISTS, ListWords, list_of};
use crate::findings::session::{Asked, Phase, Session};

const VERSION: &str = "io.modelcontextprotocol/protocolVersion";
const PARSE_ERROR: &str = "-32700";

impl Conversation {
    pub(super) fn push_payload(&mut self, record: &Record, bytes: &[u8], spot: Spot, judge: &mut Judge<'_>) {
        let payload = frame::parse(bytes);
        // The body of an HTTP error may be anything, and so may what is posted to another service.
        let is_free = self.exchange(record).is_some_and(|exchange| {
            record.channel == Channel::Body && (!exchange.is_mcp || !matches!(exchange.status, 0 | 200))
        });
        if payload.is_batch {
            self.show(record, What::Batch, judge);
        }
        for frame in &payload.frames {
            match frame {
                Ok(frame) => {
                    if !is_free {
                        self.show(record, What::Frame(frame), judge);
                    }
                    if frame.flaw.is_some() {
                        self.remember_unreadable(record);
                    }
                    let has_no_id = matches!(frame.body, Body::Error { id: None, .. });
                    if has_no_id && !is_free && self.is_answer_to_notification(record, bytes) {
                        self.show(record, What::AnsweredNotification, judge);
                    }
                    self.push_frame(record, frame, spot, judge);
                }
                Err(_) if is_free => {}
                Err(_) if self.is_answer_to_notification(record, bytes) => {
                    self.show(record, What::AnsweredNotification, judge);
                }
                Err(why) => {
                    self.show(record, What::Malformed(why, bytes), judge);
                    self.remember_unreadable(record);
                    self.expect_complaint(record, bytes, spot);
                }
            }
        }
    }

    fn remember_unreadable(&mut self, record: &Record) {
        let session = self.session_of(record);
        self.sessions[session].has_sent_unreadable |= record.direction == Direction::Out;
    }

    /// Whether this is a reply without an id, where nothing but a notification can have drawn it.
    pub(super) fn is_answer_to_notification(&self, record: &Record, bytes: &[u8]) -> bool {
        let session = &self.sessions[self.session_of(record)];
        let answers_request = self.exchange(record).is_some_and(|exchange| exchange.posts_request);
        if record.direction != Direction::In
            || answers_request
            || session.last_notification.is_none()
            || session.has_sent_unreadable
        {
            return false;
        }
        let Some(reply) = str::from_utf8(bytes).ok().and_then(Json::leading).map(Json::members) else { return false };
        let is_parse_error = |error: Json<'_>| error.get("code").is_some_and(|code| code.text() == PARSE_ERROR);
        reply.get("jsonrpc").is_some()
            && reply.get("id").is_none_or(|id| id.text() == "null")
            && (reply.get("result").is_some() || reply.get("error").is_some_and(|error| !is_parse_error(error)))
    }

    /// A server may well answer a broken request under its id.
    fn expect_complaint(&mut self, record: &Record, bytes: &[u8], spot: Spot) {
        if record.direction == Direction::Out
            && let Some(id) = str::from_utf8(bytes).ok().and_then(|text| Json::leading(text)?.get("id")).map(Id::of)
        {
            let message = Message { id: Some(&id), method: "", params: Json::EMPTY_OBJECT, revision: None };
            let session = self.session_of(record);
            self.sessions[session].take_message(record, spot, &message);
        }
    }

    fn push_frame(&mut self, record: &Record, frame: &Frame<'_>, spot: Spot, judge: &mut Judge<'_>) {
        match &frame.body {
            Body::Request { id, method, params } => self.push_message(record, Some(id), method, *params, spot, judge),
            Body::Notification { method, params } => self.push_message(record, None, method, *params, spot, judge),
            Body::Result { id, result } => self.push_reply(record, frame, Some(id), Ok(&result.members()), spot, judge),
            Body::Error { id, error } => self.push_reply(record, frame, id.as_ref(), Err(*error), spot, judge),
        }
    }

    fn push_message(
        &mut self,
        record: &Record,
        id: Option<&Id>,
        method: &str,
        params: Json<'_>,
        spot: Spot,
        judge: &mut Judge<'_>,
    ) {
        let is_from_client = record.direction == Direction::Out;
        if let Some(exchange) = self.exchange_mut(record).filter(|_| is_from_client) {
            (exchange.is_mcp, exchange.method) = (true, method.into());
            exchange.posts_request |= id.is_some();
        }
        if let Some(id) = id.filter(|_| is_from_client && matches!(method, "initialize" | "server/discover")) {
            self.open_over_http(record, id, method, judge);
        }
        let place = self.session_of(record);
        let stated = id.filter(|_| is_from_client).and_then(|_| params.at(&["_meta", VERSION])?.string()?.parse().ok());
        let in_header = || self.exchange(record)?.request.header("mcp-protocol-version")?.parse().ok();
        let revision = stated.or(self.sessions[place].revision).or_else(in_header);
        let message = Message { id, method, params, revision };
        self.show(record, What::Message(Message { ..message }), judge);
        self.sessions[place].take_message(record, spot, &message);

        if method == "notifications/cancelled" {
            self.cancel(record, params, judge);
        } else if let Some(list) =
            method.strip_prefix("notifications/").and_then(|rest| rest.strip_suffix("/list_changed"))
        {
            let lists = LISTS.iter().filter(|words| words.method.starts_with(list));
            lists.for_each(|words| self.announced[words.kind as usize] = true);
        }
    }

    /// Over HTTP no process starts, so a greeting is the only sign of a new session.
    fn open_over_http(&mut self, record: &Record, id: &Id, method: &str, judge: &mut Judge<'_>) {
        let Some(exchange) = self.exchange(record) else { return };
        let names_session = exchange.request.header("mcp-session-id").is_some();
        let session = &self.sessions[exchange.session];
        let has_own_stream =
            session.endpoint.as_ref().is_some_and(|end| exchange.url.ends_with(end) || session.phase == Phase::Fresh);
        // Merak numbers the requests of each connection from the same start.
        let is_reconnection =
            !self.setting.is_tap && self.first_id.get_or_insert_with(|| id.loose().into()) == id.loose();
        if is_reconnection && self.is_attempt_over {
            self.restart(record, judge);
        }
        if !names_session && !has_own_stream && (is_reconnection || method == "initialize") {
            self.begin_session(record, Session { is_shared: self.setting.is_tap, ..Session::fresh() });
        }
    }

    fn cancel(&mut self, record: &Record, params: Json<'_>, judge: &mut Judge<'_>) {
        let place = self.session_of(record);
        let session = &mut self.sessions[place];
        let asker = params.get("requestId").map(|id| session.asker(record.direction, record, &Id::of(id)));
        let Some(asked) = asker.and_then(|asker| session.open.get_mut(&asker)) else { return };
        session.answering.end(asked, record.time);
        if !std::mem::replace(&mut asked.is_abandoned, true) && record.direction == Direction::Out {
            let asked = asked.clone();
            self.show(record, What::Abandoned { asked: &asked, timed_out: false }, judge);
        }
    }

    fn push_reply(
        &mut self,
        record: &Record,
        frame: &Frame<'_>,
        id: Option<&Id>,
        outcome: Result<&Members<'_>, Json<'_>>,
        spot: Spot,
        judge: &mut Judge<'_>,
    ) {
        let (place, asked_by) = (self.session_of(record), record.direction.opposite());
        let is_refusal =
            record.direction == Direction::In && self.exchange(record).is_some_and(|http| http.status >= 400);
        let session = &mut self.sessions[place];
        let asked = if is_refusal {
            // The body of an HTTP error is about its own request, whatever id it names.
            session.open.extract_if(|_, asked| Some(asked.spot.row) == record.parent).next().map(|(_, asked)| asked)
        } else {
            id.and_then(|id| session.open.remove(&session.asker(asked_by, record, id)))
        };
        if let Some(asked) = &asked {
            session.answering.end(asked, record.time);
        }
        let is_task = outcome.is_ok_and(|result| result.get("task").or(result.get("taskId")).is_some());
        if let Some(token) = asked.as_ref().and_then(|asked| asked.progress_token.clone()).filter(|_| !is_task) {
            session.progress.remove(&(asked_by, token));
        }
        let mut revision = asked.as_ref().and_then(|asked| asked.revision).or(session.revision);
        if let (Some("initialize"), Ok(result)) = (asked.as_ref().map(|asked| asked.method.as_str()), outcome) {
            let answered = result.string("protocolVersion").and_then(|answered| answered.parse().ok());
            revision = answered.filter(|answered: &Revision| !answered.is_modern()).or(revision);
        }
        let id = id.filter(|_| !is_refusal);
        self.show(
            record,
            What::Reply(Reply { frame: frame.text, id, asked: asked.as_ref(), outcome, revision }),
            judge,
        );

        let Some((asked, result)) = asked.zip(outcome.ok()).filter(|_| asked_by == Direction::Out) else { return };
        if asked.method == "initialize"
            || (asked.method == "server/discover" && result.get("supportedVersions").is_some())
        {
            self.sessions[place].take_greeting(revision, result);
            self.lists.instructions = result.string("instructions").map(|text| (text, spot));
            (self.lists.time, self.are_lists_new, self.is_attempt_over) = (record.time, true, true);
        } else if let Some(words) = list_of(&asked.method) {
            self.push_page(record, words, &asked, result, spot, judge);
        } else {
            self.follow_call(record, asked, result, judge);
        }
    }

    /// Finds the final result of a tool call, also where a task brings it later.
    fn follow_call(&mut self, record: &Record, asked: Asked, result: &Members<'_>, judge: &mut Judge<'_>) {
        let place = self.session_of(record);
        let tasks = &mut self.sessions[place].tasks;
        let mut finish = || tasks.remove(asked.task_id.as_ref()?);
        match (asked.method.as_str(), result.get("result")) {
            ("tools/call", _) => {
                let is_complete = result.string("resultType").is_none_or(|kind| kind == "complete");
                let task_id = match result.get("task") {
                    None if is_complete => return self.show(record, What::ToolResult(&asked, result), judge),
                    None => result.string("taskId"),
                    Some(task) => task.get("taskId").and_then(Json::string),
                };
                tasks.extend(task_id.map(|id| (id, asked)));
            }
            ("tasks/result", _) => {
                finish().inspect(|call| self.show_task_outcome(record, call, result, Revision::V2025_11_25, judge));
            }
            ("tasks/get", Some(outcome)) => {
                let outcome = outcome.members();
                finish().inspect(|call| self.show_task_outcome(record, call, &outcome, Revision::V2026_07_28, judge));
            }
            _ => {}
        }
    }

    fn show_task_outcome(
        &self,
        record: &Record,
        call: &Asked,
        result: &Members<'_>,
        revision: Revision,
        judge: &mut Judge<'_>,
    ) {
        self.show(record, What::ToolResult(call, result), judge);
        self.show(record, What::TaskOutcome(call, result, revision), judge);
    }

    fn push_page(
        &mut self,
        record: &Record,
        words: &ListWords,
        asked: &Asked,
        result: &Members<'_>,
        spot: Spot,
        judge: &mut Judge<'_>,
    ) {
        let (kind, session) = (words.kind as usize, self.session_of(record));
        let listing = self.lists.of_mut(words.kind);
        match &asked.cursor {
            None => {
                let last = std::mem::take(listing);
                let is_comparable = last.is_whole && self.earlier[kind].1 == session;
                self.earlier[kind] = (is_comparable.then_some(last), session);
            }
            // A page of an older listing, or of one that began before the recording.
            Some(cursor) if !listing.cursors.contains(cursor) || listing.is_whole => return,
            Some(_) => {}
        }
        listing.add_page(words, asked, result, spot);
        (self.lists.time, self.are_lists_new) = (record.time, true);
        if self.lists.of(words.kind).is_whole {
            let was_announced = std::mem::take(&mut self.announced[kind]);
            if let Some(old) = self.earlier[kind].0.take() {
                self.show(record, What::Relisted { old: &old, new: self.lists.of(words.kind), was_announced }, judge);
            }
        }
    }
}
