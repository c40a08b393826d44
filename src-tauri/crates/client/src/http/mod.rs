//! HTTP with nothing hidden, for the transports and for signing in. It knows nothing of MCP's messages.

mod addresses;
mod client;
mod network;
pub mod pem;
mod response;

pub use self::addresses::{AllowedAddresses, is_loopback};
pub use self::client::{Client, Heads, Request};
pub use self::network::{http_client, root_cause, unreachable};
pub use self::response::{Response, path_advice};
