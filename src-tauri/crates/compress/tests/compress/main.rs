//! The pipeline and its store. One test binary, because each one costs a link.

mod data;
mod inputs;
mod logs;
mod properties;
mod reader;
mod store;
mod tables;
