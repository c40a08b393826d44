//! Methods and classes by name, and by the lexical scope that they are written in.

use crate::tree::{Node, Tree};

/// The classes and modules around a place, the outermost first.
#[derive(Clone, Default)]
pub struct Scope(Vec<String>);

pub struct Definition<'t> {
    pub node: &'t Node,
    /// Of a class, this ends with the class itself.
    pub scope: Scope,
    /// Whether it is written `def self.name`, or within `class << self`.
    pub is_singleton: bool,
}

/// Every method, class and module.
pub fn definitions<'t>(tree: &'t Tree) -> Vec<Definition<'t>> {
    let mut found = Vec::new();
    tree.root.iter().for_each(|root| collect(root, &Scope::default(), false, &mut found));
    found
}

fn collect<'t>(node: &'t Node, scope: &Scope, is_singleton: bool, found: &mut Vec<Definition<'t>>) {
    let opened = match node.kind {
        "class" | "module" => node.node_at(0).map(|name| scope.entering(name)),
        "casgn" if node.node_at(2).is_some_and(builds_class) => Some(scope.entering(node)),
        _ => None,
    };
    let is_singleton = opened.is_none() && (is_singleton || node.kind == "sclass");
    let scope = opened.as_ref().unwrap_or(scope);
    if opened.is_some() || matches!(node.kind, "def" | "defs") {
        found.push(Definition { node, scope: scope.clone(), is_singleton: is_singleton || node.kind == "defs" });
    }
    node.nodes().for_each(|child| collect(child, scope, is_singleton, found));
}

/// `Class.new`, `Module.new`, `Struct.new` or `Data.define`, with or without a block.
fn builds_class(value: &Node) -> bool {
    let call = value.node_at(0).filter(|_| value.kind == "block").unwrap_or(value);
    let builder = call.node_at(0).filter(|receiver| call.kind == "send" && receiver.kind == "const");
    matches!(
        builder.and_then(|builder| builder.symbol_at(1)).zip(call.symbol_at(1)),
        Some((b"Class" | b"Module" | b"Struct", b"new") | (b"Data", b"define"))
    )
}

impl Definition<'_> {
    /// None for a class or module.
    pub fn method_name(&self) -> Option<&[u8]> {
        match self.node.kind {
            "def" => self.node.symbol_at(0),
            "defs" => self.node.symbol_at(1),
            _ => None,
        }
    }
}

impl Scope {
    fn entering(&self, constant: &Node) -> Self {
        let mut scope = match constant.node_at(0) {
            Some(parent) if parent.kind == "cbase" => Self::default(),
            Some(parent) if parent.kind == "const" => self.entering(parent),
            _ => self.clone(),
        };
        scope.0.extend(constant.symbol_at(1).map(|name| String::from_utf8_lossy(name).into()));
        scope
    }

    /// `User` and `Admin::User` both name `Admin::User`. `::User` names only the one at the top.
    pub fn is_named(&self, name: &str) -> bool {
        let segments: Vec<_> = name.trim_start_matches("::").split("::").map(String::from).collect();
        if name.starts_with("::") { self.0 == segments } else { self.0.ends_with(&segments) }
    }

    pub fn full_name(&self) -> Option<String> {
        (!self.0.is_empty()).then(|| self.0.join("::"))
    }
}
