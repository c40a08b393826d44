//! Asking a language model: three APIs on Merak's own HTTP path, and the models that the user has saved.
//!
//! This crate knows nothing of MCP. Every byte is recorded before it is read, and JSON stays text throughout.

mod api;
mod client;
mod exchange;
mod model;
mod presets;
mod prompt;
mod refusal;
mod saved;

pub use client::{Event, MOST_RETRIES, ModelClient};
pub use model::{Api, Model};
pub use presets::{PRESETS, Preset};
pub use prompt::{Answer, Message, Part, Prompt, StopReason, ToolCall, ToolDefinition, ToolResult, Usage};
pub use refusal::ModelFailure;
pub use saved::{KeyChange, SavedModel, SavedModels};
