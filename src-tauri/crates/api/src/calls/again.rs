//! What saved calls and restarts need of the window's calls: to wait for one, and to make one again.

use merak_engine::{Failure, Reply, Result};

use super::{CallExtras, CallState, CallView};
use crate::servers::ItemRef;
use crate::{Workbench, millis};

/// A call as it would be made again.
pub struct Repeat {
    pub item: ItemRef,
    pub arguments: String,
    pub extras: CallExtras,
    /// The last time that these arguments got a reply.
    pub answered: Option<CallView>,
}

impl Workbench {
    pub(crate) async fn outcome_of(&self, id: u32) -> Result<Reply> {
        let ended = self.calls.lock().find(id)?.ended.clone();
        let outcome = ended.wait().await.clone();
        outcome.map_or_else(|| self.reply_of(id), Err::<Reply, Failure>)
    }

    pub(crate) fn last_call(&self, server: &str) -> Option<Repeat> {
        let calls = self.calls.lock();
        let last = calls.recent.iter().rfind(|call| call.view.server == server && call.view.item.is_some())?;
        let is_alike = |view: &&CallView| view.item == last.view.item && view.arguments == last.view.arguments;
        let answered = calls.recent.iter().map(|call| &call.view).filter(is_alike).rfind(|view| view.reply.is_some());
        Some(Repeat {
            item: last.view.item.clone()?,
            arguments: last.view.arguments.clone(),
            extras: last.extras.clone(),
            answered: answered.cloned(),
        })
    }

    /// Whether the server has had a call to work on at any moment since `time`.
    pub(crate) fn has_worked_since(&self, server: &str, time: i64) -> bool {
        self.calls.lock().recent.iter().map(|call| &call.view).filter(|view| view.server == server).any(|view| {
            view.state == CallState::Pending || view.started_at + view.duration.unwrap_or(0.0) >= millis(time)
        })
    }
}
