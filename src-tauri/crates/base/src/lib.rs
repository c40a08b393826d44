//! What every part of Merak stands on: failures, the data folder, stored files, child processes and loopback ports.

mod browser;
mod failure;
mod home;
pub mod json_input;
pub mod loopback;
mod priority;
pub mod process;
mod replacing;
mod stored;
mod web_address;

pub use browser::open_in_browser;
pub use failure::{Failure, FailureCode, Result};
pub use home::{Home, Settings};
pub use priority::at_low_priority;
pub use replacing::put_in_place;
pub use stored::StoredFile;
pub use web_address::parse_url;
