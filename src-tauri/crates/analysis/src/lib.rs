//! What can be worked out from a server's definitions and traffic: findings, diffs, token cost, likeness and the sky.
//!
//! Everything here is a pure function. JSON comes in as text, so numbers keep their digits.

pub mod arguments;
pub mod cost;
pub mod diff;
pub mod findings;
pub mod handovers;
mod item;
mod json;
mod likeness;
pub mod look_alikes;
pub mod meaning;
mod names;
pub mod ranking;
pub mod result_diff;
pub mod schema_graph;
pub mod sky;
pub mod validation;

pub use item::{Item, StarKind, ToolEffect};
pub use names::words_of;
