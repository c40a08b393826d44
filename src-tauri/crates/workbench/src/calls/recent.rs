//! The latest calls of this window, with as many of their replies as are worth their memory.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use merak_base::{Failure, FailureCode, Result};
use merak_client::{Control, Reply};
use merak_operations::call::Call;

use super::view::{CallState, CallView};
use crate::references::{Origin, RecordRef};
use crate::shared::millis;

const KEPT_CALLS: usize = 200;
/// Older replies beyond this are let go, and are read from their capture when asked for.
const KEPT_REPLY_BYTES: usize = 64 << 20;

#[derive(Default)]
pub struct RecentCalls {
    /// The oldest first.
    pub calls: VecDeque<RecentCall>,
    pub last_id: u32,
}

pub struct RecentCall {
    pub view: CallView,
    /// Absent for a hand-typed frame.
    pub call: Option<Call>,
    pub control: Arc<Control>,
    pub capture: String,
    pub reply: Option<Reply>,
}

impl RecentCall {
    pub fn current_view(&self) -> CallView {
        CallView {
            progress: self.control.progress(),
            task: self.control.task(),
            request: self.control.seq().map(|seq| RecordRef { capture: self.capture.clone(), seq }),
            ..self.view.clone()
        }
    }

    pub fn finish(&mut self, outcome: Result<Option<Reply>>, took: Option<Duration>) {
        let view = &mut self.view;
        let until_now = || millis(merak_capture::now()) - view.started_at;
        view.duration = Some(took.map_or_else(until_now, |took| took.as_secs_f64() * 1e3));
        (view.state, view.failure) = match &outcome {
            Ok(Some(reply)) if reply.is_error => (CallState::RpcError, reply.result().err()),
            Ok(Some(reply)) if reply.is_tool_error() => (CallState::ToolError, None),
            Ok(_) => (CallState::Ok, None),
            Err(failure) if failure.code == FailureCode::Cancelled => (CallState::Cancelled, Some(failure.clone())),
            Err(failure) => (CallState::Failed, Some(failure.clone())),
        };
        self.reply = outcome.ok().flatten();
        view.bytes = self.reply.as_ref().map(|reply| reply.frame.json().text().len());
        view.reply = self.reply.as_ref().map(|_| Origin::Call { id: view.id }.into());
    }
}

impl RecentCalls {
    pub fn find(&mut self, id: u32) -> Result<&mut RecentCall> {
        let found = self.calls.iter_mut().find(|call| call.view.id == id);
        found.ok_or_else(|| {
            Failure::not_found(format!("Call {id} is no longer at hand")).fix("Find it on the timeline.")
        })
    }

    pub fn let_go(&mut self, just_finished: u32) {
        let mut excess = self.calls.len().saturating_sub(KEPT_CALLS);
        // Restart on save makes a server's last call again.
        let made = self.calls.iter().filter(|made| made.call.is_some());
        let last_ids: HashMap<_, _> = made.map(|made| (made.view.server.clone(), made.view.id)).collect();
        self.calls.retain(|RecentCall { view, .. }| {
            let is_needed = view.id == just_finished || last_ids.get(&view.server) == Some(&view.id);
            let goes = excess > 0 && view.state != CallState::Pending && !is_needed;
            excess -= usize::from(goes);
            !goes
        });
        let mut held = 0;
        for call in self.calls.iter_mut().rev().filter(|call| call.reply.is_some()) {
            held += call.view.bytes.unwrap_or(0);
            if let Some(reply) = call.reply.take_if(|_| held > KEPT_REPLY_BYTES && call.view.id != just_finished) {
                call.view.reply = Some(Origin::Frame { capture: call.capture.clone(), seq: reply.seq }.into());
            }
        }
    }
}
