//! The front door of Merak: the commands of the window, and the short visits of the command line.

mod access_flags;
mod captures;
mod changes;
mod client_flags;
#[macro_use]
mod command;

mod apps;
mod calls;
mod commands;
mod compression;
mod documents;
pub mod findings;
mod following;
mod hosts;
mod launch;
mod notices;
mod on_save;
mod priority;
mod protocol;
mod saved;
mod servers;
mod sign_in;
mod sky;
pub mod snapshots;
pub mod steering;
mod tap;
mod target;
mod timeline;
mod typescript;
mod visit;
mod watched;
mod workbench;

pub use access_flags::SignInManner;
pub use changes::Topic;
pub use hosts::snippet;
pub use launch::Opening;
pub use tap::start_tap;
pub use target::Target;
pub use typescript::typescript;
pub use visit::Visit;
pub use workbench::Workbench;
pub use {merak_analysis as analysis, merak_capture as capture, merak_engine as engine, merak_wire as wire};

/// The page takes times and durations as fractional milliseconds.
fn millis(micros: i64) -> f64 {
    micros as f64 / 1000.0
}
