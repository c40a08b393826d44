//! What can be worked out from a server's definitions and traffic: findings, diffs, token cost, likeness and the sky.
//!
//! Everything here is a pure function. JSON comes in as text, so numbers keep their digits.

pub mod arguments;
pub mod cost;
pub mod diff;
pub mod findings;
mod item;
mod json;
mod likeness;
pub mod look_alikes;
pub mod result_diff;
pub mod schema_graph;
pub mod sky;

pub use item::{Item, StarKind};
