//! Standing between a real host and its server. Traffic passes unchanged, even when recording it fails.

mod clients;
mod http;
mod recorder;
mod stdio;

pub use self::http::HttpTap;
pub use self::recorder::TapRecorder;
pub use self::stdio::{end_like, relay_stdio};
