//! Making sense of what a server sent. Whatever it is, the session goes on.

use std::sync::Arc;
use std::time::Duration;

use merak_wire::frame::{self, Body, Frame, Id, Malformed};
use merak_wire::{Channel, Json};

use super::{Exchange, Progress, Reply, Router, faults};
use crate::catalog::ItemKind;
use crate::{Event, Failure, FailureCode, Result};

/// What looks like a ruined reply may be a log line that quotes one, so the real reply gets this long to follow.
const SECOND_CHANCE: Duration = Duration::from_secs(1);

impl Router {
    /// `asked` is the request whose own HTTP response carried the bytes.
    pub fn receive(self: &Arc<Self>, bytes: &[u8], channel: Channel, seq: u64, asked: Option<&Arc<Exchange>>) {
        let payload = frame::parse(bytes);
        if let Some(revision) = self.revision().filter(|revision| payload.is_batch && !revision.allows_batches()) {
            self.journal.report(Some(seq), faults::batch(revision));
        }
        for frame in payload.frames {
            match frame {
                Ok(frame) => self.receive_frame(&frame, seq, asked),
                Err(why) => self.receive_malformed(bytes, &why, channel, seq, asked),
            }
        }
    }

    /// Takes the body of an HTTP error as the request's reply, if it is a JSON-RPC error.
    pub fn receive_refusal(&self, body: &[u8], seq: u64, asked: &Arc<Exchange>, status: u16) -> bool {
        let Some(Ok(frame @ Frame { body: Body::Error { error, .. }, .. })) = frame::parse(body).frames.pop() else {
            return false;
        };
        self.settle(asked, Ok(Reply { http_status: Some(status), ..reply(&frame, error, seq) }));
        true
    }

    pub fn receive_oversized(&self, start: &[u8], seq: u64, asked: Option<&Arc<Exchange>>) {
        let failure = faults::too_large();
        self.journal.report(Some(seq), faults::of_failure("message-too-large", &failure));
        let known = asked.cloned().or_else(|| Some(self.pending_under(&frame::salvage_id(start)?)?.1));
        // Without an id it could be any request's reply, and it may never end.
        let exchanges = known.map_or_else(|| self.awaiting_reply(), |exchange| vec![exchange]);
        exchanges.iter().for_each(|exchange| self.settle(exchange, Err(failure.clone())));
    }

    fn receive_malformed(
        self: &Arc<Self>,
        bytes: &[u8],
        why: &Malformed,
        channel: Channel,
        seq: u64,
        asked: Option<&Arc<Exchange>>,
    ) {
        let excerpt = self.journal.excerpt(bytes, 120);
        let finding = faults::malformed(channel, why, &excerpt);
        let failure =
            Failure::new(FailureCode::Protocol, format!("The reply {why}")).fix(&finding.fix).detail([excerpt]);
        self.journal.report(Some(seq), finding);
        if let Some(asked) = asked.filter(|_| channel == Channel::Body) {
            self.settle(asked, Err(failure));
        } else if let Some((_, exchange)) = frame::salvage_id(bytes).and_then(|id| self.pending_under(&id)) {
            self.settle_unless_answered(exchange, Err(failure));
        }
    }

    fn receive_frame(self: &Arc<Self>, frame: &Frame<'_>, seq: u64, asked: Option<&Arc<Exchange>>) {
        if let Some(flaw) = frame.flaw {
            self.journal.report(Some(seq), faults::flawed(flaw));
        }
        match &frame.body {
            Body::Result { id, result: content } | Body::Error { id: Some(id), error: content } => {
                self.receive_reply(id, reply(frame, *content, seq));
            }
            Body::Error { id: None, error } => self.receive_anonymous_error(reply(frame, *error, seq), asked),
            Body::Notification { method, params } => self.receive_notification(method, *params, asked),
            Body::Request { id, method, params } => self.serve(id, method, *params, seq, asked),
        }
    }

    fn receive_reply(&self, id: &Id, reply: Reply) {
        if let Some((sent, exchange)) = self.pending_under(id) {
            if sent != *id {
                self.journal.report(Some(reply.seq), faults::changed_id(&sent, id));
            }
            self.settle(&exchange, Ok(reply));
        } else if !self.state.lock().abandoned.iter().any(|abandoned| abandoned.loose() == id.loose()) {
            self.journal.report(Some(reply.seq), faults::unknown_id(id));
        }
    }

    /// An error without an id says that a request could not be read, but not which.
    fn receive_anonymous_error(self: &Arc<Self>, reply: Reply, asked: Option<&Arc<Exchange>>) {
        let unreadable = self.state.lock().pending.iter().find(|p| p.id.is_none()).map(|p| p.exchange.clone());
        if let Some(exchange) = asked.or(unreadable.as_ref()) {
            self.settle(exchange, Ok(reply));
        } else if let [only] = self.awaiting_reply().as_slice() {
            self.settle_unless_answered(only.clone(), Ok(reply));
        }
    }

    fn receive_notification(&self, method: &str, params: Json<'_>, asked: Option<&Arc<Exchange>>) {
        match method {
            "notifications/cancelled" => {
                params.get("requestId").into_iter().for_each(|id| self.desk.withdraw(&Id::of(id)))
            }
            "notifications/elicitation/complete" => self.desk.complete_elicitation(params),
            "notifications/tasks" | "notifications/tasks/status" => self.receive_task(params),
            "notifications/subscriptions/acknowledged" => self.receive_acknowledgement(params, asked),
            "notifications/resources/updated" => self.receive_update(params),
            "notifications/message" => self.journal.tell(Event::Log(params)),
            "notifications/progress" => self.receive_progress(params),
            "notifications/tools/list_changed" => self.mark_stale(&[ItemKind::Tool]),
            "notifications/prompts/list_changed" => self.mark_stale(&[ItemKind::Prompt]),
            "notifications/resources/list_changed" => self.mark_stale(&[ItemKind::Resource, ItemKind::Template]),
            _ => {}
        }
    }

    fn receive_progress(&self, params: Json<'_>) {
        let params = params.members();
        let Some(token) = params.get("progressToken").map(Id::of) else { return };
        let state = self.state.lock();
        let requests = state.pending.iter().map(|pending| (&pending.progress_token, &pending.exchange.control));
        let mut owners = requests.chain(state.tasks.iter().map(|task| (&task.progress_token, &task.control)));
        let owner = owners.find(|(known, _)| known.as_ref().is_some_and(|known| known.loose() == token.loose()));
        let Some(control) = owner.map(|(_, control)| control.clone()) else { return };
        drop(state);
        let number = |key| params.get(key).and_then(Json::number).filter(|number| number.is_finite());
        let progress = Progress {
            progress: number("progress").unwrap_or(0.0),
            total: number("total"),
            message: params.string("message"),
        };
        control.progress.send_replace(Some(progress.clone()));
        self.journal.tell(Event::Progress(&progress));
    }

    /// The request that a reply under `id` answers, with the id that it was sent under.
    pub(super) fn pending_under(&self, id: &Id) -> Option<(Id, Arc<Exchange>)> {
        let state = self.state.lock();
        let sent = || state.pending.iter().filter_map(|pending| Some((pending.id.as_ref()?, &pending.exchange)));
        let found =
            sent().find(|(sent, _)| *sent == id).or_else(|| sent().find(|(sent, _)| sent.loose() == id.loose()));
        found.map(|(sent, exchange)| (sent.clone(), exchange.clone()))
    }

    pub(super) fn awaiting_reply(&self) -> Vec<Arc<Exchange>> {
        let state = self.state.lock();
        state
            .pending
            .iter()
            .map(|pending| pending.exchange.clone())
            .filter(|exchange| !exchange.is_standing())
            .collect()
    }

    fn settle_unless_answered(self: &Arc<Self>, exchange: Arc<Exchange>, outcome: Result<Reply>) {
        let router = self.clone();
        tokio::spawn(async move {
            tokio::time::sleep(SECOND_CHANCE).await;
            router.settle(&exchange, outcome);
        });
    }
}

fn reply(frame: &Frame<'_>, content: Json<'_>, seq: u64) -> Reply {
    let (copy, is_error) = (frame.text.to_buf(), matches!(frame.body, Body::Error { .. }));
    Reply { content: copy.same_part(frame.text, content), frame: copy, is_error, seq, http_status: None }
}
