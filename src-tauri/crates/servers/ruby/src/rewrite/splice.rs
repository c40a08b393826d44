//! Writing a source out again with edits in it.
//!
//! An edit may quote parts of the source, and the edits within those parts apply there too. A heredoc's body is never
//! copied where it stood: it follows the line that its opener lands on, so it moves or goes with the opener.

use std::cmp::Reverse;

use super::{Edit, Piece};
use crate::Result;
use crate::tree::{self, Heredoc, MAX_SOURCE_BYTES, Span, Tree};

struct Splicer<'a> {
    tree: &'a Tree<'a>,
    /// By start, the outer before the inner.
    edits: Vec<&'a Edit>,
    /// By start.
    bodies: Vec<Span>,
    newline: &'static [u8],
    out: Vec<u8>,
    /// The heredocs opened on the line being written.
    waiting: Vec<Heredoc>,
    /// Bounds the work, since nested edits that each quote a capture twice double it at every level.
    edits_made: usize,
}

pub fn splice(tree: &Tree, mut edits: Vec<&Edit>) -> Result<Vec<u8>> {
    edits.sort_by_key(|edit| (edit.span.start, Reverse(edit.span.end)));
    let mut bodies: Vec<_> = tree.heredocs.iter().map(|heredoc| heredoc.body).collect();
    bodies.sort_by_key(|body| body.start);
    let first_line = tree.source.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
    let newline: &[u8] = if first_line.ends_with(b"\r\n") { b"\r\n" } else { b"\n" };
    let mut splicer = Splicer { tree, edits, bodies, newline, out: Vec::new(), waiting: Vec::new(), edits_made: 0 };
    splicer.edited(Span { start: 0, end: tree.source.len() }, 0)?;
    if !splicer.waiting.is_empty() {
        splicer.write(newline)?;
    }
    Ok(splicer.out)
}

impl Splicer<'_> {
    /// Writes `span` with the edits that lie in it, from the `first` on.
    fn edited(&mut self, span: Span, first: usize) -> Result<()> {
        let mut at = span.start;
        let mut next_body = self.bodies.partition_point(|body| body.start <= span.start);
        while let Some(&body) = self.bodies.get(next_body).filter(|body| body.end <= span.end) {
            next_body += 1;
            if body.start >= at {
                at = self.stretch(Span { start: at, end: body.start }, span.end, first)?.max(body.end);
            }
        }
        self.stretch(Span { start: at, end: span.end }, span.end, first).map(drop)
    }

    /// Writes a stretch that holds no heredoc body. Its last edit may run on up to `limit`: returns where it ended.
    fn stretch(&mut self, stretch: Span, limit: usize, first: usize) -> Result<usize> {
        let mut at = stretch.start;
        let mut index = first;
        loop {
            index = index.max(self.edits.partition_point(|edit| edit.span.start < at));
            let Some(&edit) = self.edits.get(index).filter(|edit| starts_in(edit.span, stretch)) else { break };
            index += 1;
            if edit.span.end <= limit {
                self.copy(Span { start: at, end: edit.span.start })?;
                self.make(edit, index)?;
                at = edit.span.end;
            }
        }
        self.copy(Span { start: at, end: stretch.end.max(at) })?;
        Ok(stretch.end.max(at))
    }

    fn make(&mut self, edit: &Edit, inner_edits: usize) -> Result<()> {
        self.edits_made += 1;
        if self.edits_made > MAX_SOURCE_BYTES {
            return Err(too_large());
        }
        edit.pieces.iter().try_for_each(|piece| match piece {
            Piece::Source(span) => self.edited(*span, inner_edits),
            Piece::Text(text) => text.split_inclusive(|&byte| byte == b'\n').try_for_each(|line| {
                let Some(line) = line.strip_suffix(b"\n") else { return self.write(line) };
                self.write(line.strip_suffix(b"\r").unwrap_or(line))?;
                self.write(self.newline)
            }),
        })
    }

    fn copy(&mut self, span: Span) -> Result<()> {
        let (tree, mut at) = (self.tree, span.start);
        for &heredoc in tree.heredocs_opened_in(span) {
            self.write(&tree.source[at..heredoc.opener.start])?;
            self.waiting.push(heredoc);
            at = heredoc.opener.start;
        }
        self.write(&tree.source[at..span.end])
    }

    fn write(&mut self, mut text: &[u8]) -> Result<()> {
        if !self.waiting.is_empty()
            && let Some(newline) = memchr::memchr(b'\n', text)
        {
            self.out.extend(&text[..=newline]);
            text = &text[newline + 1..];
            for heredoc in std::mem::take(&mut self.waiting) {
                self.end_line();
                self.edited(heredoc.body, 0)?;
            }
            if !text.is_empty() {
                self.end_line();
            }
        }
        self.out.extend(text);
        if self.out.len() > MAX_SOURCE_BYTES { Err(too_large()) } else { Ok(()) }
    }

    /// A terminator on the file's last line may lack its line break.
    fn end_line(&mut self) {
        if !self.out.ends_with(b"\n") {
            self.out.extend(self.newline);
        }
    }
}

/// An empty edit, such as one to an absent parameter list, counts at the stretch's end as well.
fn starts_in(edit: Span, stretch: Span) -> bool {
    edit.start < stretch.end || (edit.is_empty() && edit.start == stretch.end)
}

fn too_large() -> String {
    format!("the result is refused, as {}", tree::too_large())
}
