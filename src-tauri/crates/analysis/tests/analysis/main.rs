#![allow(clippy::disallowed_methods, reason = "tests start their own processes")]

mod arguments;
mod cost;
mod diff;
mod findings;
mod flow;
mod result_diff;
mod schema_graph;
mod servers;
mod sky;
mod validation;
