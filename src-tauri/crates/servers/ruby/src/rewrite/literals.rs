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
        let mut moved = Vec::new();
        for (piece, place) in edit.placed_pieces() {
            let Piece::Source(quoted) = *piece else { continue };
            let parts = self.inside(quoted).filter(|part| quoted != edit.span && leaves_literal(part, quoted));
            let new_offset = |offset: usize| offset - quoted.start + place.start;
            moved.extend(
                parts.map(|part| {
                    (part.node, Span { start: new_offset(part.span.start), end: new_offset(part.span.end) })
                }),
            );
        }
        let text = edit.text(tree);
        // Where the template writes `:\1`.
        let after_colon: Vec<_> =
            edit.placed_pieces().map(|(_, place)| place).filter(|place| text[..place.start].ends_with(b":")).collect();
        if moved.is_empty() && after_colon.is_empty() {
            return Ok(());
        }
        let mut in_hash = Vec::new();
        let replacement = parse_code_or_pairs(&text, &mut in_hash);
        let mut nodes = Vec::new();
        if let Ok(replacement) = &replacement {
            let opening = usize::from(replacement.source.len() > text.len());
            replacement.walk(&mut |node| {
                let written = if let [Child::Text(_, written)] = node.children[..] { written } else { node.span };
                nodes.push((node, Span { start: written.start.saturating_sub(opening), end: written.end - opening }));
                true
            });
        }
        let mut literals: Vec<_> = nodes.iter().filter_map(|(node, span)| Some((*span, value_of(node)?))).collect();
        literals.sort_by_key(|(span, _)| span.start);
        let has_become_string = |place: Span| {
            let content = |span: &Span| (span.start, span.end + 1) == (place.start + 1, place.end);
            nodes.iter().any(|(node, span)| node.kind == "str" && content(span))
        };
        let survives = |part: &Node, place: Span| match value_of(part) {
            // As the label `"content-type":` does without its colon.
            Some(_) if part.kind == "sym" && has_become_string(place) => false,
            Some(value) => {
                let later = &literals[literals.partition_point(|(span, _)| span.end <= place.start)..];
                let there = later.iter().take_while(|(span, _)| span.start < place.end);
                let values = there.map(|(_, value)| *value).collect::<Vec<_>>().concat();
                memchr::memmem::find(&values, value).is_some()
            }
            None => nodes.iter().any(|(node, _)| *node == part),
        };
        if let Some((part, _)) = moved.into_iter().find(|(part, place)| !survives(part, *place)) {
            return Err(format!("`{}` would mean something else outside its literal", tree.excerpt(part.span)));
        }
        let is_cut = |place: &Span| {
            nodes.iter().any(|(node, span)| node.kind == "sym" && span.start + 1 == place.start && span.end < place.end)
        };
        if after_colon.iter().any(is_cut) {
            return Err(r#"only the start of a capture would become a symbol; write :"\1""#.into());
        }
        Ok(())
    }

    fn inside(&self, span: Span) -> impl Iterator<Item = &Part<'t>> {
        let later = &self.0[self.0.partition_point(|part| part.span.start < span.start)..];
        later.iter().take_while(move |part| part.span.start <= span.end).filter(move |part| span.contains(part.span))
    }
}

/// Whether a string or a symbol in `code`, which may be the pairs of a hash, holds `text`.
pub fn has_in_literal(code: &[u8], text: &[u8]) -> bool {
    let mut is_held = false;
    if let Ok(tree) = parse_code_or_pairs(code, &mut Vec::new()) {
        tree.walk(&mut |node| {
            is_held |= value_of(node).is_some_and(|value| memchr::memmem::find(value, text).is_some());
            true
        });
    }
    is_held
}

/// Pairs are code only within a hash, whose source `in_hash` then holds.
fn parse_code_or_pairs<'s>(text: &'s [u8], in_hash: &'s mut Vec<u8>) -> Result<Tree<'s>> {
    Tree::parse(text).or_else(|_| {
        *in_hash = [b"{", text, b"}"].concat();
        Tree::parse(in_hash)
    })
}

fn value_of(node: &Node) -> Option<&[u8]> {
    match (node.kind, &node.children[..]) {
        ("str", [Child::Text(value, _)]) | ("sym", [Child::Symbol(value)]) => Some(value),
        _ => None,
    }
}
