//! Strings, symbols, commands and regular expressions. The gem gives each written line a `str` of its own.

use ruby_prism::{Location, Node as Prism, NodeList};

use super::{Translator, span, symbol};
use crate::tree::{Child, Heredoc, Node, Span};

/// What a backslash does inside a literal.
#[derive(Clone, Copy, PartialEq)]
enum Escapes {
    Kept,
    /// Only joins lines, as in a regular expression.
    JoinLines,
    Applied,
    /// In `<<~`, where Prism ends a part at every line, joined or not.
    Dedented,
}

impl Translator<'_> {
    pub(super) fn string(&self, prism: &Prism) -> Option<Node> {
        let whole = span(prism.location());
        translate!(prism as n {
            as_symbol_node => match lines_of(n.unescaped(), n.content_loc(), escapes(n.opening_loc())) {
                lines if lines.len() > 1 && n.opening_loc().is_some() => node!("dsym", whole; ..lines),
                _ => node!("sym", whole, symbol(n.unescaped())),
            },
            as_string_node => {
                let is_heredoc = self.note_heredoc(n.opening_loc(), Some(n.content_loc()), n.closing_loc());
                let lines = lines_of(n.unescaped(), n.content_loc(), escapes(n.opening_loc()));
                if n.closing_loc().is_some() && (lines.len() > 1 || (is_heredoc && lines.is_empty())) {
                    node!("dstr", whole; ..lines)
                } else {
                    node!("str", whole, Child::Text(n.unescaped().into(), span(n.content_loc())))
                }
            },
            as_interpolated_string_node => {
                let first = n.parts().first().map(|first| first.location());
                let is_heredoc = self.note_heredoc(n.opening_loc(), first, n.closing_loc());
                let mut parts = self.parts(n.parts(), escapes(n.opening_loc()));
                match &parts[..] {
                    [only] if is_heredoc && only.kind == "str" => Node { span: whole, ..parts.remove(0) },
                    _ => node!("dstr", whole; ..parts),
                }
            },
            as_interpolated_symbol_node => node!("dsym", whole; ..self.parts(n.parts(), Escapes::Applied)),
            as_x_string_node => {
                self.note_heredoc(Some(n.opening_loc()), Some(n.content_loc()), Some(n.closing_loc()));
                node!("xstr", whole; ..lines_of(n.unescaped(), n.content_loc(), escapes(Some(n.opening_loc()))))
            },
            as_interpolated_x_string_node => {
                let first = n.parts().first().map(|first| first.location());
                self.note_heredoc(Some(n.opening_loc()), first, Some(n.closing_loc()));
                node!("xstr", whole; ..self.parts(n.parts(), escapes(Some(n.opening_loc()))))
            },
            as_regular_expression_node | as_match_last_line_node => {
                regexp(prism, lines_of(n.unescaped(), n.content_loc(), Escapes::JoinLines), n.closing_loc())
            },
            as_interpolated_regular_expression_node | as_interpolated_match_last_line_node => {
                regexp(prism, self.parts(n.parts(), Escapes::JoinLines), n.closing_loc())
            },
            as_embedded_statements_node => node!("begin", whole; ..self.statement_list(n.statements())),
            as_embedded_variable_node => self.node(n.variable()),
        })
    }

    fn parts(&self, parts: NodeList, escapes: Escapes) -> Vec<Node> {
        let mut translated = Vec::new();
        for part in &parts {
            match part.as_string_node().filter(|text| text.opening_loc().is_none()) {
                Some(text) => translated.extend(lines_of(text.unescaped(), text.content_loc(), escapes)),
                None => translated.push(self.node(part)),
            }
        }
        if escapes == Escapes::Dedented {
            translated.dedup_by(|next, line| join(line, next));
        }
        translated
    }

    /// Returns whether the literal is a heredoc.
    fn note_heredoc(&self, opening: Option<Location>, first: Option<Location>, closing: Option<Location>) -> bool {
        let Some((opening, closing)) = opening.filter(|opening| opening.as_slice().starts_with(b"<<")).zip(closing)
        else {
            return false;
        };
        let (opener, closing) = (span(opening), span(closing));
        let first = first.map(span).filter(|first| !first.is_empty()).unwrap_or(closing);
        let start = memchr::memrchr(b'\n', &self.source[..first.start]).map_or(0, |newline| newline + 1);
        self.heredocs.borrow_mut().push(Heredoc { opener, body: Span { start, end: closing.end } });
        true
    }
}

/// Adds `next` to a line that a backslash left unfinished. Returns whether it did.
fn join(line: &mut Node, next: &Node) -> bool {
    match (&mut line.children[..], &next.children[..]) {
        ([Child::Text(text, written)], [Child::Text(more, _)]) if !text.ends_with(b"\n") => {
            line.span = line.span.to(next.span);
            (*text, *written) = ([&**text, more].concat().into(), line.span);
            true
        }
        _ => false,
    }
}

fn regexp(prism: &Prism, mut parts: Vec<Node>, closing: Location) -> Node {
    let mut flags = closing.as_slice()[1..].to_vec();
    let closing = span(closing);
    flags.sort_unstable();
    flags.dedup();
    parts.push(node!("regopt", Span { start: closing.start + 1, ..closing }; ..flags.chunks(1).map(symbol)));
    let regexp = node!("regexp", prism.location(); ..parts);
    match prism {
        Prism::MatchLastLineNode { .. } | Prism::InterpolatedMatchLastLineNode { .. } => {
            node!("match_current_line", regexp.span, regexp)
        }
        _ => regexp,
    }
}

fn escapes(opening: Option<Location>) -> Escapes {
    match opening.map(|opening| opening.as_slice()) {
        Some([.., b'\''] | [b'%', b'q' | b's', ..]) => Escapes::Kept,
        Some([b'<', b'<', b'~', ..]) => Escapes::Dedented,
        _ => Escapes::Applied,
    }
}

/// Cuts a literal's value where its source has a line break, and not where it has `\n`.
fn lines_of(mut value: &[u8], written: Location, escapes: Escapes) -> Vec<Node> {
    let (source, written) = (written.as_slice(), span(written));
    let mut lines = Vec::new();
    let mut line = Span::empty_at(written.start);
    let mut newlines = 0;
    for text in source.split_inclusive(|&byte| byte == b'\n') {
        line.end += text.len();
        let (escaped_newlines, is_joined) = if escapes == Escapes::Kept { (0, false) } else { read_escapes(text) };
        newlines += if escapes == Escapes::JoinLines { 0 } else { escaped_newlines };
        if is_joined && line.end < written.end {
            continue;
        }
        let end = memchr::memchr_iter(b'\n', value).nth(newlines).filter(|_| line.end < written.end);
        let (own, rest) = value.split_at(end.map_or(value.len(), |newline| newline + 1));
        if !own.is_empty() || escapes != Escapes::Dedented {
            lines.push(node!("str", line, Child::Text(own.into(), line)));
        }
        (value, line, newlines) = (rest, Span::empty_at(line.end), 0);
    }
    lines
}

/// How many of a line's escapes stand for a newline, and whether a backslash joins it to the next line.
fn read_escapes(mut line: &[u8]) -> (usize, bool) {
    let mut newlines = 0;
    while let Some(backslash) = memchr::memchr(b'\\', line) {
        let escape = &line[backslash + 1..];
        newlines += match escape {
            [b'\n'] | [b'\r', b'\n'] => return (newlines, true),
            [b'n', ..] | [b'0', b'1', b'2', ..] | [b'c', b'j' | b'J', ..] | [b'C', b'-', b'j' | b'J', ..] => 1,
            [b'x', b'0', b'a' | b'A', ..] | [b'u', b'0', b'0', b'0', b'a' | b'A', ..] => 1,
            _ => 0,
        };
        line = escape.get(1..).unwrap_or_default();
    }
    (newlines, false)
}
