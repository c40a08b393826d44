//! Continue's `config.yaml` and its blocks, which hold a list of servers, and its earlier `config.json`.

use std::sync::LazyLock;

use regex::Regex;
use url::Url;

use super::Rewritten;
use crate::hosts::tree::{Node, Value};

/// Continue looks a secret up in `.env` files and in its environment.
static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{\{\s*(?:secrets|inputs|env)\.([^{}\s]+)\s*\}\}").expect("the pattern is fixed"));

/// In a JSON block, which is written as for other hosts, it knows this form in `env`.
static PLAIN_REFERENCE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$\{(\w+)\}").expect("the pattern is fixed"));

/// Nothing for a pasted part of a table of servers.
pub fn servers(root: &Node) -> Option<Vec<Rewritten>> {
    let list = root.get("mcpServers").or(root.at(&["experimental", "modelContextProtocolServers"])).unwrap_or(root);
    let listed = |node: &Node| match node.text_of("uses") {
        Some(block) => Rewritten {
            node: Err(node.fault("it is a block of Continue's hub, so its command is not in this file")),
            ..Rewritten::of(Some(block), node.clone())
        },
        None => Rewritten::of(node.text_of("name"), server(node.clone())),
    };
    match root.get("mcpServers").filter(|servers| servers.is_table()) {
        Some(table) => Some(table.members().iter().map(|(name, node)| of_json_block(Some(name), node)).collect()),
        None if root.get("command").is_some() => Some(vec![of_json_block(root.text_of("name"), root)]),
        None => (!list.is_table()).then(|| list.items().iter().map(listed).collect()),
    }
}

fn of_json_block(name: Option<&str>, node: &Node) -> Rewritten {
    let mut node = server(node.clone());
    if let Some(mut env) = node.remove("env") {
        env.rewrite_texts(&mut |text| PLAIN_REFERENCE.replace_all(text, "$${env:$1}").into_owned());
        node.set("env", env.value);
    }
    Rewritten::of(name, node)
}

fn server(mut node: Node) -> Node {
    node.rewrite_texts(&mut |text| REFERENCE.replace_all(text, "$${env:$1}").into_owned());
    node.lift("requestOptions");
    node.rename("connectionTimeout", "startup_timeout_ms");
    let folder_url = node.text_of("cwd").filter(|folder| folder.starts_with("file://"));
    if let Some(folder) = folder_url.and_then(|url| Url::parse(url).ok()?.to_file_path().ok()) {
        node.set("cwd", Value::Text(folder.display().to_string()));
    }
    if let Some(key) = node.remove("apiKey") {
        let mut headers = node.remove("headers").unwrap_or_else(|| node.beside(Value::Table(Vec::new())));
        headers.set("Authorization", Value::Text(format!("Bearer {}", key.text().unwrap_or_default())));
        node.set("headers", headers.value);
    }
    node
}
