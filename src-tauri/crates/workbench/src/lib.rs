//! The window's state and commands. The page keeps no state of its own, so reloading it loses nothing.
//!
//! Each part is a struct with private state that is given the parts it needs. `Parts` builds them in that order, and
//! `commands.rs` lists all that the page can ask of them.

#[macro_use]
mod command;

mod apps;
mod call_summary;
mod calls;
mod captures;
mod changes;
mod chats;
mod commands;
mod compression;
mod documents;
mod evals;
mod findings;
mod following;
mod head_start;
mod hosts;
mod launch;
mod linked_files;
mod models;
mod notices;
mod overview;
mod parts;
mod pressure;
mod protocol;
mod questions;
mod references;
mod restart_on_save;
mod rows;
mod saved;
mod servers;
mod shared;
mod sharing;
mod sign_in;
mod sky;
mod timelines;
mod typescript;
mod view_state;
mod workbench;

pub use changes::Topic;
pub use commands::typescript;
pub use workbench::Workbench;
