//! Whether a restart makes the last call again. Nothing that may write runs unasked.

use std::sync::Arc;

use merak_base::Result;
use merak_operations::call::{Call, ItemRef, may_write};
use merak_wire::ServerId;
use serde::Serialize;
use ts_rs::TS;

use crate::calls::{CallView, Calls, LastCall};
use crate::servers::Servers;

#[derive(Debug, Clone, Serialize, TS)]
pub struct Repeat {
    item: ItemRef,
    #[serde(flatten)]
    pub state: RepeatState,
    /// The call to compare it with.
    before: Option<CallView>,
    #[serde(skip)]
    last: Call,
    #[serde(skip)]
    last_id: u32,
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(tag = "state", rename_all = "camelCase")]
pub enum RepeatState {
    Made {
        call: u32,
    },
    /// It waits for the user.
    Offered {
        reason: &'static str,
    },
    Skipped {
        reason: String,
    },
}

impl Repeat {
    pub fn after_restart(servers: &Servers, calls: &Arc<Calls>, server: &ServerId, is_by_person: bool) -> Option<Self> {
        let LastCall { id: last_id, call: last, is_cancelled, answered: before } = calls.last_of(server)?;
        let item = ItemRef { server: server.clone(), kind: last.kind, key: last.key.clone() };
        let is_allowed = servers.get(server).is_ok_and(|server| server.profile.repeat_on_save.contains(&item.key));
        let skipped = |reason: &str| RepeatState::Skipped { reason: reason.into() };
        // The definition that counts is the one that has just been listed.
        let state = match servers.item(&item).map(|listed| may_write(&listed)) {
            _ if is_cancelled => skipped("you cancelled it"),
            Err(_) => skipped("it is no longer listed"),
            Ok(true) if !is_allowed => RepeatState::Offered { reason: "it may write" },
            Ok(true) if !is_by_person => {
                RepeatState::Offered { reason: "the server may have changed that file itself" }
            }
            Ok(_) => match calls.start_unasked(server, last.clone()) {
                Ok(call) => RepeatState::Made { call },
                Err(failure) => skipped(&failure.message),
            },
        };
        Some(Self { item, state, before, last, last_id })
    }

    /// An offer holds only until the user makes another call.
    pub fn is_overtaken(&self, calls: &Calls) -> bool {
        let is_last = calls.last_of(&self.item.server).is_some_and(|last| last.id == self.last_id);
        matches!(self.state, RepeatState::Offered { .. }) && !is_last
    }

    pub fn make(&mut self, calls: &Arc<Calls>) -> Result<()> {
        self.state = RepeatState::Made { call: calls.start(&self.item.server, self.last.clone())? };
        Ok(())
    }
}
