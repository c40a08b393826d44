mod cost;
mod schema_graph;
mod servers;
mod sky;
