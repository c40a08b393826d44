//! How to reach a server: saved profiles, their secrets, and the configs of other hosts.

mod host;
pub mod hosts;
mod profile;

pub use profile::*;
