//! opencode's `opencode.json`, which lists its servers under `mcp`, or from version 2 under `mcp.servers`.

use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::Rewritten;
use crate::hosts::tree::{Node, Value};

static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{(env|file):([^{}]+)\}").expect("the pattern is fixed"));

pub fn servers(root: &Node, file: Option<&Path>) -> Vec<Rewritten> {
    // A pasted part has no `mcp`, and neither has a config of other settings alone.
    let has_address = |node: &Node| node.text_of("type").is_some() && node.get("command").or(node.get("url")).is_some();
    let entries = || root.get("servers").unwrap_or(root).members().iter().map(|(_, node)| node);
    let is_pasted = root.text_of("type").is_some() || entries().any(has_address);
    let Some(table) = root.get("mcp").or(is_pasted.then_some(root)) else { return Vec::new() };
    // Version 1 may have a server that is named "servers".
    let table = table.get("servers").filter(|inner| inner.text_of("type").is_none()).unwrap_or(table);
    if table.text_of("type").is_some() {
        return vec![rewritten(None, table, file)];
    }
    // An entry of nothing but `enabled` only switches a server that is defined elsewhere.
    let is_server = |node: &Node| node.members().iter().any(|(key, _)| !matches!(key.as_str(), "enabled" | "disabled"));
    let servers = table
        .members()
        .iter()
        .filter(|(name, node)| is_server(node) && (name != "timeout" || node.get("type").is_some()));
    servers.map(|(name, node)| rewritten(Some(name), node, file)).collect()
}

fn rewritten(name: Option<&str>, node: &Node, file: Option<&Path>) -> Rewritten {
    let has_unread_args = !node.items_of("command").is_empty() && node.get("args").is_some();
    let note = "Its args are left out, since opencode reads arguments only from the list in command.";
    Rewritten {
        notes: has_unread_args.then(|| note.into()).into_iter().collect(),
        ..Rewritten::of(name, server(node.clone(), file))
    }
}

fn server(mut node: Node, file: Option<&Path>) -> Node {
    let reference = |found: &Captures<'_>| match file.and_then(Path::parent) {
        Some(folder) if &found[1] == "file" && !found[2].starts_with('~') => {
            format!("${{file:{}}}", folder.join(&found[2]).display())
        }
        _ => format!("${}", &found[0]),
    };
    node.rewrite_texts(&mut |text| REFERENCE.replace_all(text, reference).into_owned());
    if let [program, args @ ..] = node.items_of("command").to_vec().as_slice() {
        node.set("command", program.value.clone());
        node.set("args", Value::List(args.to_vec()));
    }
    node.rename("environment", "env");
    if let Some(limits) = node.get("timeout").filter(|timeout| timeout.is_table()).cloned() {
        node.remove("timeout");
        for (from, to) in [("request", "timeout"), ("execution", "timeout"), ("startup", "startup_timeout_ms")] {
            limits.get(from).into_iter().for_each(|limit| node.set(to, limit.value.clone()));
        }
    }
    if let Some(off) = node.get("oauth").filter(|oauth| oauth.text() == Some("false")).cloned() {
        node.set("oauth", Value::Table(vec![("enabled".into(), off)]));
    }
    node
}
