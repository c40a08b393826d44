//! What MCP traffic is made of: records, frames, revisions, timeline rows and the filter language.
//!
//! Nothing here does I/O, and JSON payloads are only ever handled as text, so numbers keep their digits.

pub mod filter;
mod finding;
pub mod frame;
pub mod framing;
mod gist;
pub mod head;
pub mod json;
pub mod limits;
pub mod mask;
pub mod mcp_headers;
mod missing_code;
mod open_requests;
mod pairing;
mod record;
mod revision;
mod row;
pub mod secrets;
mod server_id;
pub mod sse;
pub mod stray;
pub mod text;
mod threads;

pub use finding::{CheckNote, Finding, Outcome, Severity, Side};
pub use json::Json;
pub use missing_code::MissingCode;
pub use pairing::Pairing;
pub use record::{Channel, Direction, GapCause, Note, ProcessEvent, Record};
pub use revision::Revision;
pub use row::{RowKind, RowStatus, RowSummary};
pub use server_id::ServerId;

/// Declares a plain enum whose variants have one fixed name each, in JSON, TypeScript and stored files alike.
#[macro_export]
macro_rules! named_enum {
    ($(#[$meta:meta])* $name:ident { $($(#[$variant_meta:meta])* $variant:ident = $text:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize, ts_rs::TS)]
        pub enum $name {
            $($(#[$variant_meta])* #[serde(rename = $text)] $variant,)+
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)+
                }
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> std::result::Result<Self, String> {
                match text {
                    $($text => Ok(Self::$variant),)+
                    _ => Err(format!("{text:?} is not one of {}", [$($text),+].join(", "))),
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(self.as_str())
            }
        }
    };
}
