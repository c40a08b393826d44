//! How the page names a record or a text that stays in Rust.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct RecordRef {
    pub capture: String,
    pub seq: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Origin {
    /// The reply to a call.
    Call { id: u32 },
    /// A record's bytes.
    Record { capture: String, seq: u64 },
    /// The JSON inside a record, such as an event's data.
    Frame { capture: String, seq: u64 },
    /// All that travelled in a model's row after the request's body.
    ModelTraffic { capture: String, seq: u64 },
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
pub struct DocumentRef {
    pub origin: Origin,
    /// The offsets of JSON strings, each inside the decoded text of the one before.
    pub strings: Vec<usize>,
}

impl From<Origin> for DocumentRef {
    fn from(origin: Origin) -> Self {
        Self { origin, strings: Vec::new() }
    }
}
