//! Hosting MCP Apps: the ones that are open, what they may do, and why one shows nothing.
//!
//! A page runs each app's bridge, but decides nothing. It hands every message over to be recorded, and what an app
//! asks of its server is checked and sent from that record.

mod appearance;
mod bridge;
mod call;
mod chatgpt;
mod console;
mod diagnosis;
mod download;
mod findings;
mod host;
mod load;
mod model_input;
pub mod page;
pub mod policy;
pub mod render;
mod sandbox;
mod shared_replies;

pub use self::bridge::BridgeMessage;
pub use self::call::{AppCall, AppInput, FedState, default_arguments};
pub use self::console::ConsoleLine;
pub use self::host::AppHost;
pub use self::load::{AppLoad, AppView};
pub use self::model_input::ForModel;
