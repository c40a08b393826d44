mod arguments;
mod cost;
mod diff;
mod findings;
mod result_diff;
mod schema_graph;
mod servers;
mod sky;
