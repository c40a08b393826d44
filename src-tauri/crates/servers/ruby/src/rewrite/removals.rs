//! Where a node can be taken out. Elsewhere Ruby would take the code that follows for the missing part.

use std::collections::HashSet;

use super::Edit;
use crate::Result;
use crate::tree::{Child, Node, Span, Tree};

/// The statements, and the items of lists in brackets.
pub struct Removable(HashSet<Span>);

impl Removable {
    pub fn of(tree: &Tree) -> Self {
        let mut spans: HashSet<_> = tree.root.iter().map(|root| root.span).collect();
        tree.walk(&mut |parent| {
            let statements = parent.children.iter().skip(first_statement(tree, parent)).filter_map(Child::node);
            spans.extend(statements.chain(items_in_brackets(parent)).map(|node| node.span));
            true
        });
        Self(spans)
    }

    /// Refuses an edit that writes nothing in any other place.
    pub fn check(&self, edit: &Edit) -> Result<()> {
        if !edit.is_blank() || edit.kind == "args" || self.0.contains(&edit.span) {
            return Ok(());
        }
        Err("it is part of an expression, and the code after it would take its place".into())
    }
}

fn items_in_brackets(parent: &Node) -> impl Iterator<Item = &Node> {
    let is_list = matches!(parent.kind, "send" | "csend" | "super" | "yield" | "array" | "hash" | "args");
    let is_closed = is_list && parent.nodes().all(|item| item.span.end < parent.span.end);
    // What starts with its parent is the receiver.
    let items = parent.nodes().filter(move |item| is_closed && item.span.start > parent.span.start);
    items.flat_map(|item| item.nodes().filter(|_| item.kind == "hash").chain([item]))
}

/// The index from which a node's children are whole statements or clauses.
fn first_statement(tree: &Tree, parent: &Node) -> usize {
    let (none, last) = (parent.children.len(), parent.children.len().saturating_sub(1));
    // As in `a if b` and `a ? b : c`.
    let has_no_keyword_first = || parent.nodes().any(|child| child.span.start == parent.span.start);
    let has_body_on_first_line =
        || parent.node_at(last).is_some_and(|body| tree.line_of(body.span.start) == tree.line_of(parent.span.start));
    // As in `a rescue b`.
    let has_clause_after_code = || {
        let parts = parent.node_at(0).zip(parent.node_at(1));
        parts.is_some_and(|(code, clause)| tree.line_of(code.span.end) == tree.line_of(clause.span.start))
    };
    match parent.kind {
        "rescue" if has_clause_after_code() => 1,
        "begin" | "kwbegin" | "rescue" | "ensure" | "preexe" | "postexe" => 0,
        "if" | "while" | "until" if has_no_keyword_first() => none,
        "if" | "while" | "until" | "case" | "case_match" => 1,
        "def" | "defs" if parent.node_at(last).is_some_and(|body| body.span.end == parent.span.end) => none,
        "resbody" if has_body_on_first_line() => none,
        "def" | "defs" | "class" | "module" | "sclass" | "for" | "resbody" | "when" | "in_pattern" => last,
        "block" | "numblock" | "itblock" => last,
        _ => none,
    }
}
