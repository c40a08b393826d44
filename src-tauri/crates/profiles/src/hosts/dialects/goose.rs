//! Goose's `config.yaml` and its recipes, where a server is an extension.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::Rewritten;
use crate::hosts::tree::{Node, Value};

static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$(?:\{\s*(\w+)\s*\}|([A-Za-z_]\w*))").expect("the pattern is fixed"));

pub fn servers(root: &Node) -> Vec<Rewritten> {
    let extensions = root.get("extensions").unwrap_or(root);
    let by_key = extensions.members().iter().map(|(key, node)| (Some(key.as_str()), node));
    let listed = extensions.items().iter().map(|node| (node.text_of("name"), node));
    by_key.chain(listed).filter_map(|(name, node)| Some(Rewritten::of(name, server(node.clone())?))).collect()
}

/// Nothing for an extension that is a part of Goose.
fn server(mut node: Node) -> Option<Node> {
    node.lift("config");
    node.get("cmd").or(node.get("uri"))?;
    node.rename("cmd", "command");
    node.rename("uri", "url");
    for about_goose in ["bundled", "display_name"] {
        node.remove(about_goose);
    }
    let mut variables = node.remove("envs").unwrap_or_else(|| node.beside(Value::Table(Vec::new())));
    // Their values are in Goose's keyring, or in the environment.
    for name in node.remove("env_keys").iter().flat_map(Node::items).filter_map(Node::text) {
        if variables.get(name).is_none() {
            variables.set(name, Value::Text(format!("${{env:{name}}}")));
        }
    }
    if node.get("url").is_none() {
        node.set("env", variables.value);
        return Some(node);
    }
    let value = |found: &Captures<'_>| {
        let name = found.get(1).or(found.get(2)).map_or("", |name| name.as_str());
        variables.text_of(name).unwrap_or(&found[0]).to_owned()
    };
    node.rewrite_texts(&mut |text| REFERENCE.replace_all(text, value).into_owned());
    Some(node)
}
