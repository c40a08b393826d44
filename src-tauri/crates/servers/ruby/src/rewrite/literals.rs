//! The places where what is written is not code: the words of `%w[]`, the parts of a string, and labels.
//! Code that is put there, and text that is taken from there, would mean something else.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{Edit, Piece};
use crate::Result;
use crate::tree::{Child, Node, Span, Tree};

static NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^[\p{Ll}_]\w*[?!]?$").expect("a valid regex"));
static SYMBOL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"^:(\w+[?!]?|"[^"]*")$"#).expect("a valid regex"));

/// By start.
pub struct LiteralParts<'t>(Vec<Part<'t>>);

struct Part<'t> {
    node: &'t Node,
    span: Span,
    /// The literal, or the pair of a label.
    parent: &'t Node,
    role: Role,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// It has no delimiters of its own.
    Bare,
    /// One of several strings side by side.
    Adjacent,
    Label,
    /// What stands between a string's quotes, if other quotes could read it differently.
    Content,
}

impl<'t> LiteralParts<'t> {
    pub fn of(tree: &'t Tree) -> Self {
        let mut parts = Vec::new();
        tree.walk(&mut |parent| {
            let part = |node: &'t Node, role| Part { node, span: node.span, parent, role };
            let has_opening = parent.node_at(0).is_some_and(|first| first.span.start != parent.span.start);
            match (parent.kind, &parent.children[..]) {
                ("array", _) if has_opening && tree.text(parent.span).starts_with(b"%") => {
                    parts.extend(parent.nodes().map(|word| part(word, Role::Bare)));
                }
                ("dstr" | "dsym" | "xstr" | "regexp", _) => {
                    let role = |node: &Node| match &node.children[..] {
                        [Child::Text(_, written)] if *written != node.span => Role::Adjacent,
                        _ if node.kind == "dstr" => Role::Adjacent,
                        _ => Role::Bare,
                    };
                    parts
                        .extend(parent.nodes().filter(|node| node.kind != "regopt").map(|node| part(node, role(node))));
                }
                ("pair", [Child::Node(key), _]) if tree.source.get(key.span.end) == Some(&b':') => {
                    parts.push(part(key, Role::Label));
                }
                ("str", [Child::Text(_, written)])
                    if tree.text(*written).iter().any(|byte| br#"\"'#/"#.contains(byte)) =>
                {
                    parts.push(Part { span: *written, ..part(parent, Role::Content) });
                }
                _ => {}
            }
            true
        });
        parts.sort_by_key(|part| part.span.start);
        Self(parts)
    }

    /// Refuses an edit whose place is in a literal. A symbol for a label loses its colon.
    pub fn fit(&self, tree: &Tree, edit: &mut Edit) -> Result<()> {
        let is_edited = |part: &&Part| part.span == edit.span && part.node.kind == edit.kind;
        let Some(part) = self.inside(edit.span).filter(is_edited).find(|part| part.role != Role::Content) else {
            return Ok(());
        };
        let text = edit.text(tree);
        let kind = Tree::parse(&text).ok().and_then(|replacement| Some(replacement.root?.kind));
        let is_variable = |kind| matches!(kind, Some("ivar" | "cvar" | "gvar"));
        match part.role {
            Role::Label if NAME.is_match(&text) => {}
            Role::Label if SYMBOL.is_match(&text) => edit.pieces = vec![Piece::Text(text[1..].into())],
            Role::Label => return Err("it is a label, where the replacement would mean something else".into()),
            Role::Adjacent if matches!(kind, Some("str" | "dstr")) => {}
            Role::Bare if is_variable(Some(edit.kind)) && is_variable(kind) => {}
            _ => {
                return Err(format!(
                    "it lies in a literal, where the replacement would mean something else; match the whole {}",
                    part.parent.kind
                ));
            }
        }
        Ok(())
    }

    /// Refuses an edit that takes a part out of its literal, unless it reads the same in the replacement.
    pub fn check_moved(&self, tree: &Tree, edit: &Edit) -> Result<()> {
        let leaves_literal =
            |part: &Part, quoted: Span| part.role != Role::Adjacent && !quoted.contains(part.parent.span);
        let moved = edit.quoted().filter(|quoted| *quoted != edit.span);
        let moved = moved.flat_map(|quoted| self.inside(quoted).filter(move |part| leaves_literal(part, quoted)));
        let moved: Vec<_> = moved.map(|part| part.node).collect();
        if moved.is_empty() {
            return Ok(());
        }
        let text = edit.text(tree);
        // Pairs are code only within a hash.
        let in_hash = [b"{", &text[..], b"}"].concat();
        let replacement = Tree::parse(&text).or_else(|_| Tree::parse(&in_hash));
        let mut nodes = Vec::new();
        if let Ok(replacement) = &replacement {
            replacement.walk(&mut |node| {
                nodes.push(node);
                true
            });
        }
        let values = nodes.iter().filter_map(|node| value_of(node)).collect::<Vec<_>>().concat();
        let survives = |part: &Node| match value_of(part) {
            Some(value) => memchr::memmem::find(&values, value).is_some(),
            None => nodes.contains(&part),
        };
        match moved.into_iter().find(|part| !survives(part)) {
            Some(part) => Err(format!("`{}` would mean something else outside its literal", tree.excerpt(part.span))),
            None => Ok(()),
        }
    }

    fn inside(&self, span: Span) -> impl Iterator<Item = &Part<'t>> {
        let later = &self.0[self.0.partition_point(|part| part.span.start < span.start)..];
        later.iter().take_while(move |part| part.span.start <= span.end).filter(move |part| span.contains(part.span))
    }
}

fn value_of(node: &Node) -> Option<&[u8]> {
    match (node.kind, &node.children[..]) {
        ("str", [Child::Text(value, _)]) | ("sym", [Child::Symbol(value)]) => Some(value),
        _ => None,
    }
}
