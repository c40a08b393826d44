//! Cutting a byte stream into lines or event blocks, losing no byte and holding no more than a limit.

/// How much of an oversized piece is kept, to show what it was.
const KEPT_OF_OVERSIZED: usize = 64 << 10;

#[derive(Debug, PartialEq, Eq)]
pub enum Piece {
    /// A line or block, with its terminator.
    Whole(Vec<u8>),
    /// The start of a piece that went past the limit. The rest of it is skipped.
    Oversized(Vec<u8>),
}

#[derive(Debug)]
pub struct Splitter {
    boundary: Boundary,
    limit: usize,
    held: Vec<u8>,
    is_skipping: bool,
}

#[derive(Debug)]
enum Boundary {
    /// The whole stream is one piece.
    None,
    Line,
    /// Event streams end lines with LF, CR or both, and a block with an empty line.
    BlankLine {
        at_line_start: bool,
        after_cr: bool,
    },
}

impl Splitter {
    pub fn lines(limit: usize) -> Self {
        Self { boundary: Boundary::Line, limit, held: Vec::new(), is_skipping: false }
    }

    pub fn whole(limit: usize) -> Self {
        Self { boundary: Boundary::None, ..Self::lines(limit) }
    }

    pub fn events(limit: usize) -> Self {
        Self { boundary: Boundary::BlankLine { at_line_start: true, after_cr: false }, ..Self::lines(limit) }
    }

    pub fn push(&mut self, mut chunk: &[u8]) -> Vec<Piece> {
        let mut pieces = Vec::new();
        while !chunk.is_empty() {
            let end = self.boundary.find_end(chunk);
            let part;
            (part, chunk) = chunk.split_at(end.unwrap_or(chunk.len()));
            if !self.is_skipping {
                self.held.extend_from_slice(part);
                if self.held.len() > self.limit {
                    let held = std::mem::take(&mut self.held);
                    pieces.push(Piece::Oversized(held[..held.len().min(KEPT_OF_OVERSIZED)].to_vec()));
                    self.is_skipping = true;
                } else if end.is_some() {
                    pieces.push(Piece::Whole(std::mem::take(&mut self.held)));
                }
            }
            self.is_skipping &= end.is_none();
        }
        pieces
    }

    /// What has arrived since the last terminator.
    pub fn held(&self) -> &[u8] {
        &self.held
    }

    pub fn finish(self) -> Option<Vec<u8>> {
        Some(self.held).filter(|rest| !rest.is_empty())
    }
}

impl Boundary {
    fn find_end(&mut self, chunk: &[u8]) -> Option<usize> {
        let (at_line_start, after_cr) = match self {
            Self::None => return None,
            Self::Line => return memchr::memchr(b'\n', chunk).map(|index| index + 1),
            Self::BlankLine { at_line_start, after_cr } => (at_line_start, after_cr),
        };
        let mut next = usize::from(std::mem::take(after_cr) && chunk[0] == b'\n');
        while let Some(length) = memchr::memchr2(b'\n', b'\r', &chunk[next..]) {
            let is_blank = std::mem::replace(at_line_start, true) && length == 0;
            next += length;
            *after_cr = &chunk[next..] == b"\r";
            next += if chunk[next..].starts_with(b"\r\n") { 2 } else { 1 };
            if is_blank {
                return Some(next);
            }
        }
        *at_line_start &= next == chunk.len();
        None
    }
}
