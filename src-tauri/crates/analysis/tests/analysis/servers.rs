//! The lists of real servers, asked for over stdio. `npm ci` in `tests/` installs them.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use merak_analysis::{Item, StarKind};
use serde_json::{Value, json};

pub const TESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../tests");

pub fn filesystem() -> Vec<Value> {
    tools(&["node_modules/@modelcontextprotocol/server-filesystem/dist/index.js", "."])
}

pub fn everything() -> Vec<Value> {
    tools(&["node_modules/@modelcontextprotocol/server-everything/dist/index.js", "stdio"])
}

pub fn load(count: usize) -> Vec<Value> {
    tools(&["fixtures/load-server.mjs", "--tools", &count.to_string()])
}

pub fn items(server: &str, tools: &[Value]) -> Vec<Item> {
    let read = |tool: &Value| Item::read(server, StarKind::Tool, tool["name"].as_str().unwrap(), &tool.to_string());
    tools.iter().map(read).collect()
}

fn tools(arguments: &[&str]) -> Vec<Value> {
    let mut command = Command::new("node");
    command.args(arguments).current_dir(TESTS).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut server = command.spawn().unwrap();
    let hello =
        json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    for message in [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/list", "params": {}}),
    ] {
        writeln!(server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }
    let lines = BufReader::new(server.stdout.take().unwrap()).lines();
    let reply = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap()).find(|reply| reply["id"] == 2);
    server.kill().unwrap();
    server.wait().unwrap();
    reply.expect("no list came; run `npm ci` in tests/")["result"]["tools"].as_array().unwrap().clone()
}
