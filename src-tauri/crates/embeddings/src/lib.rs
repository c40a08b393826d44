//! The sentence-embedding model that tells what a tool or a request means: its files, running it, and what it has said.

mod cache;
mod embedder;
mod files;
mod model;

pub use embedder::Embedder;
pub use files::{Arrival, Installation, MODEL, ModelFile, ModelFolder};
