//! A call as the page shows it.

use merak_base::Failure;
use merak_client::{Progress, TaskState};
use merak_operations::call::ItemRef;
use merak_wire::ServerId;
use serde::Serialize;
use ts_rs::TS;

use crate::references::{DocumentRef, RecordRef};

merak_wire::named_enum! {
    CallState {
        Pending = "pending",
        Ok = "ok",
        /// The tool ran, and its result says `isError`.
        ToolError = "toolError",
        RpcError = "rpcError",
        Cancelled = "cancelled",
        /// No reply came.
        Failed = "failed",
    }
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CallView {
    pub id: u32,
    pub server: ServerId,
    /// Absent for a hand-typed frame, whose text stands in `arguments`.
    pub item: Option<ItemRef>,
    pub arguments: String,
    /// The `_meta` that the user gave it, as JSON text.
    pub meta: Option<String>,
    pub state: CallState,
    pub started_at: f64,
    pub duration: Option<f64>,
    pub bytes: Option<usize>,
    pub progress: Option<Progress>,
    pub task: Option<TaskState>,
    pub failure: Option<Failure>,
    pub reply: Option<DocumentRef>,
    pub request: Option<RecordRef>,
}

impl CallView {
    pub fn pending(id: u32, server: ServerId, item: Option<ItemRef>, arguments: String, started_at: f64) -> Self {
        Self {
            id,
            server,
            item,
            arguments,
            meta: None,
            state: CallState::Pending,
            started_at,
            duration: None,
            bytes: None,
            progress: None,
            task: None,
            failure: None,
            reply: None,
            request: None,
        }
    }

    /// Whole microseconds, which survive a file exactly and so identify the call.
    pub fn started_micros(&self) -> i64 {
        (self.started_at * 1000.0).round() as i64
    }
}
