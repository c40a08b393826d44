//! Goose's `config.yaml` and its recipes, where a server is an extension.

use std::path::Path;
use std::sync::LazyLock;

use merak_wire::secrets::is_secret_name;
use regex::{Captures, Regex};

use super::Rewritten;
use crate::hosts::inputs::Input;
use crate::hosts::tree::{Node, Value};

static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$(?:\{\s*(\w+)\s*\}|([A-Za-z_]\w*))").expect("the pattern is fixed"));

static RECIPE_PARAMETER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{\s*(\w+)\s*\}\}").expect("the pattern is fixed"));

pub fn servers(root: &Node, file: Option<&Path>) -> Vec<Rewritten> {
    let extensions = root.get("extensions").unwrap_or(root);
    let by_key = extensions.members().iter().map(|(key, node)| (Some(key.as_str()), node));
    let listed = extensions.items().iter().map(|node| (node.text_of("name"), node));
    let servers = by_key.chain(listed).filter_map(|(name, node)| server(name, node.clone()));
    let is_recipe = root.get("title").or(root.get("parameters")).is_some();
    servers.map(|server| if is_recipe { with_parameters(server, root, file) } else { server }).collect()
}

/// Goose renders a recipe as a template before it reads it.
fn with_parameters(mut server: Rewritten, recipe: &Node, file: Option<&Path>) -> Rewritten {
    let Ok(node) = &mut server.node else { return server };
    // A profile's time limit cannot be left open as its texts can.
    if let Some(found) = node.text_of("timeout").and_then(|timeout| RECIPE_PARAMETER.captures(timeout)) {
        let (key, default) = (found[1].to_owned(), parameter(&found[1], recipe).default);
        node.remove("timeout");
        match default {
            Some(seconds) => node.set("timeout", Value::Text(seconds)),
            None => server.notes.push(format!("Its timeout is left out, since the parameter {key} has no default.")),
        }
    }
    let mut value = |found: &Captures<'_>| match file.and_then(Path::parent) {
        Some(folder) if &found[1] == "recipe_dir" => folder.display().to_string(),
        _ => {
            server.inputs.push(parameter(&found[1], recipe));
            Input::named(&found[1]).marker()
        }
    };
    let mut has_logic = false;
    node.rewrite_texts(&mut |text| {
        let filled = RECIPE_PARAMETER.replace_all(text, &mut value).into_owned();
        has_logic |= filled.contains("{{") || filled.contains("{%");
        filled
    });
    if has_logic {
        server.node =
            Err(node.fault("it has a template with more than a parameter's name, which only Goose can fill in"));
    }
    server
}

fn parameter(key: &str, recipe: &Node) -> Input {
    let declared = recipe.items_of("parameters").iter().find(|parameter| parameter.text_of("key") == Some(key));
    let text_of = |member| declared.and_then(|parameter| parameter.text_of(member)).map(String::from);
    Input { description: text_of("description").unwrap_or_default(), default: text_of("default"), ..Input::named(key) }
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
    for about_goose in ["bundled", "description", "display_name"] {
        node.remove(about_goose);
    }
    let mut variables =
        node.remove("envs").or_else(|| node.remove("env")).unwrap_or_else(|| node.beside(Value::Table(Vec::new())));
    // Their values are in Goose's keyring, or in the environment.
    for name in node.remove("env_keys").iter().flat_map(Node::items).filter_map(Node::text) {
        if variables.get(name).is_none() {
            variables.set(name, Value::Text(format!("${{env:{name}}}")));
        }
    }
    if node.get("url").is_none() {
        let value = |found: &Captures<'_>| variables.text_of(name_in(found)).unwrap_or(&found[0]).to_owned();
        if let Some(folder) = node.text_of("cwd").map(|folder| REFERENCE.replace_all(folder, value).into_owned()) {
            node.set("cwd", Value::Text(folder));
        }
        node.set("env", variables.value);
        return Some(Rewritten::of(name, node));
    }
    let mut inputs = Vec::new();
    let mut value = |found: &Captures<'_>| {
        let name = name_in(found);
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

fn name_in<'a>(reference: &Captures<'a>) -> &'a str {
    reference.get(1).or(reference.get(2)).map_or("", |name| name.as_str())
}
