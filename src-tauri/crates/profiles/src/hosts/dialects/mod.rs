//! Configs with a shape of their own, rewritten into the entries that most hosts share.
//!
//! A reference to the environment becomes `${env:NAME}`, and a value that the user must give `${input:ID}`.

mod bundle;
mod continue_dev;
mod goose;
mod opencode;
mod registry;

use std::path::Path;

use merak_base::Result;

use super::inputs::Input;
use super::tree::Node;
use crate::host::Host;

pub(super) struct Rewritten {
    pub name: Option<String>,
    pub line: usize,
    pub node: Result<Node>,
    pub inputs: Vec<Input>,
    pub notes: Vec<String>,
}

impl Rewritten {
    fn of(name: Option<&str>, node: Node) -> Self {
        Self { name: name.map(Into::into), line: node.line, node: Ok(node), inputs: Vec::new(), notes: Vec::new() }
    }
}

/// Nothing for a host that uses the shared shape.
pub(super) fn rewrite(host: Host, root: &Node, file: Option<&Path>) -> Option<Vec<Rewritten>> {
    match host {
        Host::Opencode if root.get("mcp").is_some() || root.get("mcpServers").is_none() => {
            Some(opencode::servers(root, file))
        }
        Host::Continue => continue_dev::servers(root),
        Host::Goose => Some(goose::servers(root, file)),
        Host::Registry => Some(registry::servers(root)),
        Host::Bundle => Some(bundle::server(root, file).into_iter().collect()),
        _ => None,
    }
}
