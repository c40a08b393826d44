use crate::{Channel, Direction};

/// One line of the timeline: a request with its reply, or anything that stands alone.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RowSummary {
    /// The row's first record.
    pub seq: u64,
    pub time: i64,
    pub kind: RowKind,
    pub channel: Channel,
    pub direction: Direction,
    pub status: RowStatus,
    pub method: String,
    /// The tool, prompt or URI that a request is about.
    pub target: String,
    pub label: String,
    pub outcome: String,
    /// Microseconds until the row was settled.
    pub duration: Option<i64>,
    /// The size of the reply, or of the message itself where there is none.
    pub bytes: u64,
    /// The record that holds the row's own message; over HTTP that is not its first.
    pub message: Option<u64>,
    pub reply: Option<u64>,
    /// The row of the call that this is a step of: a round, poll, page or retry, or something said on the way.
    pub under: Option<u64>,
    /// How many rows are under this one.
    pub steps: u32,
    /// As in [`crate::Record::client`].
    pub client: Option<u32>,
}

impl RowSummary {
    /// The method of a note that says why a server is being started.
    pub const START_NOTE: &str = "connect";
    /// The method of the note after which a capture's calls are wrong on purpose.
    pub const FUZZING_NOTE: &str = "fuzzing";
}

crate::named_enum! {
    RowKind {
        Request = "request",
        Notification = "notification",
        /// A reply that answers no open request.
        Reply = "reply",
        /// An HTTP exchange that carries no message, such as a stream or a DELETE.
        Http = "http",
        /// Bytes where a message should have been.
        Stray = "stray",
        Stderr = "stderr",
        Process = "process",
        Note = "note",
        /// A request to a model's API, with its answer.
        Model = "model",
    }
}

impl RowKind {
    /// Whether the rows under such a row are calls in their own right: it is a model's step, or a note of one.
    pub fn asks_for_calls(self) -> bool {
        matches!(self, Self::Model | Self::Note)
    }
}

crate::named_enum! {
    /// Ordered by weight: a later remark can only raise a row's status.
    RowStatus {
        Pending = "pending",
        Ok = "ok",
        Warning = "warning",
        Cancelled = "cancelled",
        Error = "error",
        /// Answered after the request was cancelled or had timed out.
        Late = "late",
        /// Merak's own question as to which revision the server speaks, refused. That is no error.
        Probe = "probe",
    }
}
