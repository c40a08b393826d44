//! Talking to MCP servers: transports, sessions, sign-in, catalogs, the tap and replay.
//!
//! This crate owns all I/O with servers, so that every byte reaches a capture before anything parses it.
//! Each module imports only from those after it in this list:
//! `replay`, `lanes`, `connection`, `catalog`, `session`, `transport`, `auth`, `tap`, `upstream`, `http`, `exchange`, `faults`,
//! `journal`, `events`.

pub mod auth;
pub mod catalog;
mod connection;
mod events;
mod exchange;
mod faults;
mod http;
mod journal;
pub mod lanes;
pub mod replay;
mod session;
pub mod tap;
mod transport;
pub mod upstream;

pub use connection::{CallOptions, Connection, ConnectionState, Status};
pub use events::{Event, Listener, Progress, TaskState};
pub use exchange::{Control, Reply};
pub use http::{http_client, is_loopback, root_cause, unreachable};
pub use session::{
    Answer, Answerer, ConnectManner, Handshake, Question, QuestionKind, Subscription, Waiting, with_fresh_id,
};
pub use transport::{HttpAnswer, HttpAside};
