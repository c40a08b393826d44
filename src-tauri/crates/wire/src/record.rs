use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::{Finding, RowStatus, sse};

/// One piece of traffic, as it travelled.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Record {
    /// Its place in its capture, from 1.
    pub seq: u64,
    /// Microseconds since the epoch.
    pub time: i64,
    pub channel: Channel,
    pub direction: Direction,
    /// What this belongs to: for HTTP traffic the head of its request, for a note the record it is about.
    pub parent: Option<u64>,
    /// Which client it belongs to, counted from 1, where a capture holds several that can be told apart.
    pub client: Option<u32>,
    pub raw: Vec<u8>,
    pub masked: Vec<MaskedSpan>,
}

impl Record {
    /// The bytes that should be JSON-RPC, if this record carries any.
    pub fn payload(&self) -> Option<Cow<'_, [u8]>> {
        match self.channel {
            Channel::Stdio | Channel::Body | Channel::App => Some(Cow::Borrowed(&self.raw)),
            Channel::Sse => sse::Event::parse(&self.raw).message().map(|data| Cow::Owned(data.into_bytes())),
            Channel::Stderr | Channel::Http | Channel::Process | Channel::Note | Channel::Model | Channel::Encoded => {
                None
            }
        }
    }

    pub fn note(&self) -> Option<Note> {
        (self.channel == Channel::Note).then(|| serde_json::from_slice(&self.raw).ok()).flatten()
    }
}

/// Where a marker stands in a record's stored bytes, and for which secret.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct MaskedSpan {
    pub start: usize,
    pub end: usize,
    pub name: String,
}

crate::named_enum! {
    Channel {
        /// A line on the server's stdin or stdout, with its line end.
        Stdio = "stdio",
        Stderr = "stderr",
        /// The start line and headers of an HTTP request or response.
        Http = "http",
        /// A whole HTTP body.
        Body = "body",
        /// A compressed HTTP body, as it came. The body or the events of its exchange are what it decodes to.
        Encoded = "encoded",
        /// One block of an event stream, up to and including its blank line.
        Sse = "sse",
        /// A [`ProcessEvent`] as JSON.
        Process = "process",
        /// A [`Note`] as JSON.
        Note = "note",
        /// A message between an MCP App and its host.
        App = "app",
        /// An exchange with a model's API: the request's body, then heads, events and Merak's own report of it.
        Model = "model",
    }
}

crate::named_enum! {
    Direction {
        /// From the client to the server.
        Out = "out",
        In = "in",
        /// Never on the wire: something that Merak observed or did.
        Local = "local",
    }
}

impl Direction {
    /// The way that an answer travels.
    pub fn opposite(self) -> Self {
        if self == Self::In { Self::Out } else { Self::In }
    }
}

/// A remark of Merak's own, kept apart from what the server said.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    pub message: String,
    /// What the row of the parent record becomes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<RowStatus>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub finding: Option<Finding>,
    /// A finding that was noted earlier and no longer holds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retracted: Option<Finding>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub check: Option<crate::CheckNote>,
    /// A record of the call that the row of the parent record belongs under.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub under: Option<u64>,
    /// Set where the note stands for traffic that the capture lacks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gap: Option<GapCause>,
    /// Set where the note says why the server is being started. A further one about it says what came of that.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub start: bool,
}

impl Note {
    pub fn of_gap(cause: GapCause, message: impl Into<String>) -> Self {
        Self { message: message.into(), status: Some(RowStatus::Warning), gap: Some(cause), ..Self::default() }
    }
}

crate::named_enum! {
    /// Why a capture lacks some traffic. It is never the server's fault.
    GapCause {
        /// The disk refused it.
        WriteFailed = "write-failed",
        /// It was removed to keep within the disk budget.
        OverBudget = "over-budget",
        /// The capture's writer ended before it had written everything.
        CutShort = "cut-short",
        /// The parent record is only the start of a message that a tap passed on whole.
        TooLarge = "too-large",
        /// A load test records a sample of its calls.
        Sampled = "sampled",
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum ProcessEvent {
    Start { pid: u32, command: Vec<String> },
    Exit { code: Option<i32>, signal: Option<String>, stopped_by_merak: bool, last_stderr: Option<String> },
}

impl ProcessEvent {
    /// How a process ended, as in "exit 1" or "signal SIGKILL".
    pub fn ending(code: Option<i32>, signal: Option<&str>) -> String {
        match (code, signal) {
            (Some(code), _) => format!("exit {code}"),
            (None, Some(signal)) => format!("signal {signal}"),
            (None, None) => "an unknown status".into(),
        }
    }
}
