//! Making sense of what a server sent. Whatever it is, the session goes on.

use std::sync::Arc;
use std::time::Duration;

use merak_analysis::findings::rules;
use merak_base::{Failure, FailureCode, Result};
use merak_wire::frame::{self, Body, Frame, Id, Malformed};
use merak_wire::limits::MESSAGE_BYTES;
use merak_wire::{Channel, Json, stray};

use super::Router;
use crate::events::{Event, Progress};
use crate::exchange::{Exchange, Reply};
use crate::faults;
use crate::transport::Inbox;

/// What looks like a ruined reply may be a log line that quotes one, so the real reply gets this long to follow.
const SECOND_CHANCE: Duration = Duration::from_secs(1);

impl Inbox for Router {
    fn receive(self: Arc<Self>, bytes: &[u8], channel: Channel, seq: u64, asked: Option<&Arc<Exchange>>) {
        let payload = frame::parse(bytes);
        if let Some(revision) =
            self.transport.revision().filter(|revision| payload.is_batch && !revision.allows_batches())
        {
            self.journal.report(Some(seq), faults::batch(revision));
        }
        for frame in payload.frames {
            match frame {
                Ok(frame) => self.receive_frame(&frame, seq, asked),
                Err(why) => self.receive_malformed(bytes, &why, channel, seq, asked),
            }
        }
    }

    fn receive_oversized(&self, start: &[u8], seq: u64, asked: Option<&Arc<Exchange>>) {
        let failure = faults::too_large(MESSAGE_BYTES);
        self.journal.report(Some(seq), faults::of_failure(&rules::MESSAGE_TOO_LARGE, &failure));
        let known = asked.cloned().or_else(|| self.pending_under(&frame::salvage_id(start)?));
        // Without an id it could be any request's reply, and it may never end.
        for exchange in known.map_or_else(|| self.awaiting_reply(), |exchange| vec![exchange]) {
            exchange.settle(Err(failure.clone()));
        }
    }
}

impl Router {
    fn receive_malformed(
        &self,
        bytes: &[u8],
        why: &Malformed,
        channel: Channel,
        seq: u64,
        asked: Option<&Arc<Exchange>>,
    ) {
        let (stray, excerpt) =
            (stray::explain(bytes, why, channel == Channel::Stdio), self.journal.excerpt(bytes, 120));
        self.journal.report(Some(seq), faults::stray(&stray, &excerpt));
        let failure =
            Failure::new(FailureCode::Protocol, format!("The reply {}", stray.quoting(&excerpt))).fix(stray.fix);
        if let Some(asked) = asked.filter(|_| channel == Channel::Body) {
            asked.settle(Err(failure));
        } else if let Some(exchange) = frame::salvage_id(bytes).and_then(|id| self.pending_under(&id)) {
            settle_unless_answered(exchange, Err(failure));
        }
    }

    fn receive_frame(self: &Arc<Self>, frame: &Frame<'_>, seq: u64, asked: Option<&Arc<Exchange>>) {
        if let Some(flaw) = frame.flaw {
            self.journal.report(Some(seq), faults::flawed(flaw));
        }
        match &frame.body {
            Body::Result { id, result: content } | Body::Error { id: Some(id), error: content } => {
                self.receive_reply(id, Reply::new(frame, *content, seq));
            }
            Body::Error { id: None, error } => self.receive_anonymous_error(Reply::new(frame, *error, seq), asked),
            Body::Notification { method, params } => self.receive_notification(method, *params, asked),
            Body::Request { id, method, params } => self.serve(id, method, *params, seq, asked),
        }
    }

    fn receive_reply(&self, id: &Id, reply: Reply) {
        let was_unanswered = {
            let unanswered = &mut self.state.lock().unanswered;
            unanswered
                .iter()
                .rposition(|sent| sent.loose() == id.loose())
                .and_then(|place| unanswered.remove(place))
                .is_some()
        };
        if let Some(exchange) = self.pending_under(id) {
            if let Some(sent) = exchange.id.as_ref().filter(|sent| *sent != id) {
                self.journal.report(Some(reply.seq), faults::changed_id(sent, id));
            }
            exchange.settle(Ok(reply));
        } else if !was_unanswered {
            self.journal.report(Some(reply.seq), faults::unknown_id(id));
        }
    }

    /// An error without an id says that a request could not be read, but not which.
    fn receive_anonymous_error(&self, reply: Reply, asked: Option<&Arc<Exchange>>) {
        if let Some(exchange) = asked.or(self.pending(|request| request.id.is_none()).first()) {
            exchange.settle(Ok(reply));
        } else if let [only] = self.awaiting_reply().as_slice() {
            settle_unless_answered(only.clone(), Ok(reply));
        }
    }

    /// A legacy server withdraws a request of its own in this way, and a modern one ends a subscription.
    fn receive_cancellation(&self, params: Json<'_>) {
        let Some(id) = params.get("requestId").map(Id::of) else { return };
        if let Some(stream) = self.pending_under(&id).filter(|request| request.is_standing()) {
            let reason =
                params.get("reason").map(|why| format!(": {}", self.journal.excerpt(why.plain().as_bytes(), 200)));
            let message = format!("The server ended the subscription{}", reason.unwrap_or_default());
            stream.settle(Err(Failure::new(FailureCode::Cancelled, message)));
            stream.hang_up.cancel();
        }
        let state = self.state.lock();
        state.server_requests.iter().filter(|(open, _)| open.loose() == id.loose()).for_each(|(_, open)| open.cancel());
    }

    fn receive_notification(&self, method: &str, params: Json<'_>, asked: Option<&Arc<Exchange>>) {
        match method {
            "notifications/cancelled" => self.receive_cancellation(params),
            "notifications/elicitation/complete" => self.complete_elicitation(params),
            "notifications/tasks" | "notifications/tasks/status" => self.receive_task(params),
            "notifications/subscriptions/acknowledged" => self.receive_acknowledgement(params, asked),
            "notifications/resources/updated" => self.receive_update(params),
            "notifications/message" => self.journal.announce(Event::Log(params)),
            "notifications/progress" => self.receive_progress(params),
            "notifications/tools/list_changed" => self.mark_changed(&["tools"]),
            "notifications/prompts/list_changed" => self.mark_changed(&["prompts"]),
            "notifications/resources/list_changed" => self.mark_changed(&["resources"]),
            _ => {}
        }
    }

    fn receive_progress(&self, params: Json<'_>) {
        let params = params.members();
        let Some(token) = params.get("progressToken").map(Id::of) else { return };
        let state = self.state.lock();
        let requests = state.requests.iter().map(|request| (&request.progress_token, &request.control));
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
        control.report(progress.clone());
        self.journal.announce(Event::Progress(&progress));
    }
}

fn settle_unless_answered(exchange: Arc<Exchange>, outcome: Result<Reply>) {
    tokio::spawn(async move {
        tokio::time::sleep(SECOND_CHANCE).await;
        exchange.settle(outcome);
    });
}
