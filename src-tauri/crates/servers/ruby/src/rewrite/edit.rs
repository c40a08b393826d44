//! What to write in place of a span of the source.

use crate::tree::{Span, Tree};

pub struct Edit {
    /// The type of the node that is edited.
    pub kind: &'static str,
    pub span: Span,
    pub pieces: Vec<Piece>,
}

#[derive(Clone)]
pub enum Piece {
    /// In the source's encoding.
    Text(Box<[u8]>),
    Source(Span),
}

impl Edit {
    pub fn new(kind: &'static str, span: Span, mut pieces: Vec<Piece>) -> Self {
        pieces.retain(|piece| !matches!(piece, Piece::Text(text) if text.is_empty()));
        Self { kind, span, pieces }
    }

    pub fn changes_nothing(&self) -> bool {
        matches!(self.pieces[..], [Piece::Source(span)] if span == self.span)
    }

    pub fn is_blank(&self) -> bool {
        self.quoted().all(Span::is_empty) && self.written().all(|text| text.trim_ascii().is_empty())
    }

    /// Each piece, with its place in [`Self::text`].
    pub fn placed_pieces(&self) -> impl Iterator<Item = (&Piece, Span)> {
        self.pieces.iter().scan(0, |end, piece| {
            let start = *end;
            *end += match piece {
                Piece::Text(text) => text.len(),
                Piece::Source(span) => span.range().len(),
            };
            Some((piece, Span { start, end: *end }))
        })
    }

    /// The parts of the source that it keeps.
    pub fn quoted(&self) -> impl Iterator<Item = Span> {
        self.pieces.iter().filter_map(|piece| match piece {
            Piece::Source(span) => Some(*span),
            Piece::Text(_) => None,
        })
    }

    /// The text that it adds.
    pub fn written(&self) -> impl Iterator<Item = &[u8]> {
        self.pieces.iter().filter_map(|piece| match piece {
            Piece::Text(text) => Some(&**text),
            Piece::Source(_) => None,
        })
    }

    /// What it would write if there were no other edits.
    pub fn text(&self, tree: &Tree) -> Vec<u8> {
        let texts = self.pieces.iter().map(|piece| match piece {
            Piece::Text(text) => &**text,
            Piece::Source(span) => tree.text(*span),
        });
        texts.collect::<Vec<_>>().concat()
    }
}
