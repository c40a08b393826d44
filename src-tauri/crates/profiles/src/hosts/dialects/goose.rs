//! Goose's `config.yaml` and its recipes, where a server is an extension.

use std::sync::LazyLock;

use merak_wire::secrets::is_secret_name;
use regex::{Captures, Regex};

use super::Rewritten;
use crate::hosts::inputs::Input;
use crate::hosts::tree::{Node, Value};

static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$(?:\{\s*(\w+)\s*\}|([A-Za-z_]\w*))").expect("the pattern is fixed"));

pub fn servers(root: &Node) -> Vec<Rewritten> {
    let extensions = root.get("extensions").unwrap_or(root);
    let by_key = extensions.members().iter().map(|(key, node)| (Some(key.as_str()), node));
    let listed = extensions.items().iter().map(|node| (node.text_of("name"), node));
    by_key.chain(listed).filter_map(|(name, node)| server(name, node.clone())).collect()
}

/// Nothing for an extension that is a part of Goose.
fn server(name: Option<&str>, mut node: Node) -> Option<Rewritten> {
    node.lift("config");
    if node.get("cmd").or(node.get("uri")).is_none() {
        let is_own = |kind: &str| ["builtin", "platform", "frontend"].contains(&kind);
        if node.text_of("type").map_or(node.get("command").or(node.get("url")).is_none(), is_own) {
            return None;
        }
        let fault = node.fault("it has no cmd or uri");
        return Some(Rewritten { node: Err(fault), ..Rewritten::of(name, node) });
    }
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
        return Some(Rewritten::of(name, node));
    }
    let mut inputs = Vec::new();
    let mut value = |found: &Captures<'_>| {
        let name = found.get(1).or(found.get(2)).map_or("", |name| name.as_str());
        match variables.text_of(name) {
            // In a URL or a header, nothing would mark it as a secret any more.
            Some(value) if is_secret_name(name) && !value.starts_with("${env:") => {
                inputs.push(Input::fixed_secret(name, value));
                Input::named(name).marker()
            }
            value => value.unwrap_or(&found[0]).to_owned(),
        }
    };
    node.rewrite_texts(&mut |text| REFERENCE.replace_all(text, &mut value).into_owned());
    Some(Rewritten { inputs, ..Rewritten::of(name, node) })
}
