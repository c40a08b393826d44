//! What a connection tells its listener as it happens.

use std::sync::Arc;

use merak_base::Failure;
use merak_wire::{Finding, Json};
use serde::Serialize;
use ts_rs::TS;

pub type Listener = Arc<dyn Fn(Event<'_>) + Send + Sync>;

#[derive(Debug)]
pub enum Event<'a> {
    /// The connection's status is different.
    Changed,
    /// Only its pending requests and open streams are different.
    WaitingChanged,
    /// The capture has grown.
    Recorded,
    RecordingFailed(Failure),
    /// About the setup, and in the capture too.
    Warning(&'a str),
    Finding(&'a Finding),
    Progress(&'a Progress),
    Task(&'a TaskState),
    /// The params of a server's log notification.
    Log(Json<'a>),
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Progress {
    pub progress: f64,
    pub total: Option<f64>,
    pub message: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct TaskState {
    pub id: String,
    pub status: String,
    pub message: Option<String>,
}

impl TaskState {
    pub(crate) fn is_over(&self) -> bool {
        matches!(self.status.as_str(), "completed" | "failed" | "cancelled")
    }
}
