//! The MCP Registry's `server.json`, which lists a server's packages and its remote addresses.

mod command;
mod values;

use merak_base::Result;

use self::values::{Need, Values};
use super::Rewritten;
use crate::hosts::inputs::Input;
use crate::hosts::tree::{Node, Value};

pub fn servers(root: &Node) -> Vec<Rewritten> {
    // The registry's API wraps the file.
    let mut root = root.get("server").unwrap_or(root).clone();
    use_camel_case(&mut root);
    let name = root.text_of("name").and_then(|name| name.rsplit('/').next()).unwrap_or("server");
    let (packages, remotes) = (root.items_of("packages"), root.items_of("remotes"));
    let remote_name = if packages.is_empty() { name.into() } else { format!("{name}-remote") };
    let packages = named(name, packages).map(|(name, node)| rewritten(&name, node, package));
    packages.chain(named(&remote_name, remotes).map(|(name, node)| rewritten(&name, node, remote))).collect()
}

/// Each has a name of its own, so that a later import can replace it.
fn named<'a>(name: &'a str, nodes: &'a [Node]) -> impl Iterator<Item = (String, &'a Node)> {
    (1..).zip(nodes).map(move |(place, node)| (if place == 1 { name.into() } else { format!("{name}-{place}") }, node))
}

/// Until September 2025 the keys were in snake case. The names of `variables` are the author's own.
fn use_camel_case(node: &mut Node) {
    let capitalised =
        |word: &str| word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect::<String>();
    match &mut node.value {
        Value::List(items) => items.iter_mut().for_each(use_camel_case),
        Value::Table(members) => {
            for (key, member) in members {
                let mut words = key.split('_');
                *key = words.next().map(String::from).into_iter().chain(words.map(capitalised)).collect();
                match &mut member.value {
                    Value::Table(variables) if key == "variables" => {
                        variables.iter_mut().for_each(|(_, variable)| use_camel_case(variable));
                    }
                    _ => use_camel_case(member),
                }
            }
        }
        _ => {}
    }
}

fn rewritten(name: &str, source: &Node, write: fn(&mut Values, &Node) -> Result<Node>) -> Rewritten {
    let mut values = Values::default();
    let node = write(&mut values, source);
    Rewritten { name: Some(name.into()), line: source.line, node, inputs: values.inputs, notes: values.notes }
}

fn remote(values: &mut Values, remote: &Node) -> Result<Node> {
    values.is_remote = true;
    let mut node = remote.beside(Value::Table(Vec::new()));
    let url = remote.text_of("url").ok_or_else(|| remote.fault("it has no URL"))?;
    node.set("url", Value::Text(values.with_variables(url, remote, Need::Required)));
    node.set("headers", remote.text_table(values.by_name(remote.items_of("headers"))));
    if let Some(kind) = remote.get("type").or(remote.get("transportType")) {
        node.set("type", kind.value.clone());
    }
    Ok(node)
}

fn package(values: &mut Values, package: &Node) -> Result<Node> {
    let transport = package.at(&["transport", "type"]).and_then(Node::text).unwrap_or("stdio");
    if transport != "stdio" {
        return Err(package.fault(format!("the package serves {transport}: start it, and add its URL")));
    }
    let variables = values.by_name(package.items_of("environmentVariables"));
    // One that is left empty may still come from the environment.
    let is_open = |input: &&Input| !input.required && variables.iter().any(|(name, _)| *name == input.id);
    let inherited: Vec<_> =
        values.inputs.iter().filter(is_open).filter(|input| input.secret).map(|input| input.id.clone()).collect();
    let mut words = command::words(values, package, &variables)?;
    let mut node = package.beside(Value::Table(Vec::new()));
    node.set("command", Value::Text(words.remove(0)));
    node.set("args", package.text_list(words));
    node.set("env_vars", package.text_list(inherited));
    node.set("env", package.text_table(variables));
    Ok(node)
}
