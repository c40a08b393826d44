mod cost;
mod diff;
mod findings;
mod schema_graph;
mod servers;
mod sky;
