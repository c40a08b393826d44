//! Talking to MCP servers: transports, sessions, catalogs and saved profiles.
//!
//! The engine owns all I/O, so that every byte reaches a capture before anything parses it.

pub mod auth;
mod browser;
pub mod catalog;
mod connection;
mod failure;
pub mod home;
pub mod hosts;
mod journal;
pub mod loopback;
pub mod process;
pub mod profile;
pub mod replay;
pub mod saved;
mod session;
mod stored;
pub mod tap;
mod transport;

pub use browser::open_in_browser;
pub use connection::{CallOptions, Connection, ConnectionState, Status};
pub use failure::{Failure, FailureCode, Result};
pub use journal::{Event, Listener};
pub use session::{
    Answer, Answerer, Capability, ClientOptions, Control, Handshake, Progress, Question, QuestionKind, Reply, Root,
    Subscription, TaskState, Waiting, with_fresh_id,
};
pub use stored::StoredFile;
pub use transport::NetworkOptions;
