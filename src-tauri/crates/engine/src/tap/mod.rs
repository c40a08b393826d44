//! Standing between a real host and its server. Traffic passes first and unchanged; recording it may fail alone.

mod http;
mod scribe;
mod stdio;

pub use self::http::HttpTap;
pub use self::scribe::{OpenCapture, Scribe};
pub use self::stdio::{end_like, relay_stdio};
