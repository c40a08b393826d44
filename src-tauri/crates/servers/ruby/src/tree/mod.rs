//! Ruby's syntax tree in the shape that the parser gem gives it, which is the shape that patterns are written for.

mod encoding;
mod print;
mod translate;

use std::ops::Range;

use ruby_prism::{Location, Options};

pub use self::encoding::SourceEncoding;
pub use self::print::Printed;
use crate::Result;

/// Every walk over a tree recurses, so this and the size of the parser threads' stacks belong together.
pub const MAX_DEPTH: usize = 2000;
pub const MAX_SOURCE_BYTES: usize = 4 << 20;
const EXCERPT_CHARACTERS: usize = 60;

const KINDS: &str = "__ENCODING__ __FILE__ __LINE__ alias and and_asgn arg args array array_pattern \
    array_pattern_with_tail back_ref begin block block_pass blockarg blocknilarg break case case_match casgn cbase \
    class complex const const_pattern csend cvar cvasgn def defined? defs dstr dsym eflipflop empty_else ensure erange \
    false find_pattern float for forward_arg forwarded_args forwarded_kwrestarg forwarded_restarg gvar gvasgn hash \
    hash_pattern if if_guard iflipflop in_pattern int irange itblock ivar ivasgn kwarg kwbegin kwnilarg kwoptarg \
    kwrestarg kwsplat lvar lvasgn masgn match_alt match_as match_current_line match_nil_pattern match_pattern \
    match_pattern_p match_rest match_var match_with_lvasgn mlhs module next nil nth_ref numblock op_asgn optarg or \
    or_asgn pair pin postexe preexe rational redo regexp regopt resbody rescue restarg retry return sclass self send \
    shadowarg splat str super sym true undef unless_guard until until_post when while while_post xstr yield zsuper";

/// Every type that a node can have.
pub fn kinds() -> impl Iterator<Item = &'static str> {
    KINDS.split(' ')
}

pub struct Tree<'s> {
    pub source: &'s [u8],
    /// None when the source holds no code.
    pub root: Option<Node>,
    /// In the order of their openers.
    pub heredocs: Vec<Heredoc>,
    pub encoding: SourceEncoding,
    comments: Vec<Span>,
    line_starts: Vec<u32>,
}

pub struct Node {
    pub kind: &'static str,
    pub children: Vec<Child>,
    /// The gem's `loc.expression`. Of a heredoc that is the opener alone.
    pub span: Span,
    /// The gem's `loc.selector`: the method's name in a call.
    pub selector: Option<Span>,
}

pub enum Child {
    Absent,
    Node(Node),
    Symbol(Box<[u8]>),
    /// A string's value, and where it is written.
    Text(Box<[u8]>, Span),
    /// A number in plain decimal form, and where it is written.
    Number(Box<str>, Span),
}

/// A range of bytes in the source.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

#[derive(Clone, Copy)]
pub struct Heredoc {
    pub opener: Span,
    /// Whole lines, the terminator's included.
    pub body: Span,
}

impl<'s> Tree<'s> {
    /// Accepts a fragment too, such as a `yield` outside any method.
    pub fn parse(source: &'s [u8]) -> Result<Self> {
        if source.len() > MAX_SOURCE_BYTES {
            return Err(too_large());
        }
        let options = Options::default().partial_script(true).build();
        let parsed = ruby_prism::parse_with_options(source, &options);
        first_error(&parsed)?;
        let (root, heredocs) = translate::program(source, &parsed.node())?;
        let mut comments: Vec<Span> = parsed.comments().map(|comment| comment.location().into()).collect();
        comments.sort_by_key(|comment| comment.start);
        let line_starts = parsed.line_offsets().to_vec();
        Ok(Self { source, root, heredocs, encoding: SourceEncoding::of(source), comments, line_starts })
    }

    /// Visits the root, and each node's children wherever `visit` returns true.
    pub fn walk<'t>(&'t self, visit: &mut impl FnMut(&'t Node) -> bool) {
        self.root.iter().for_each(|root| root.walk(visit));
    }

    /// In characters, counted from 1.
    pub fn column_of(&self, offset: usize) -> usize {
        let start = self.line_starts[self.line_of(offset) - 1] as usize;
        self.encoding.decode(&self.source[start..offset]).chars().count() + 1
    }

    /// The start of a span's first line, for a message.
    pub fn excerpt(&self, span: Span) -> String {
        let start = self.text(Span { end: span.end.min(span.start + 4 * EXCERPT_CHARACTERS), ..span });
        self.encoding.decode(start).lines().next().unwrap_or_default().chars().take(EXCERPT_CHARACTERS).collect()
    }

    pub fn comments_in(&self, span: Span) -> &[Span] {
        let before = |offset| self.comments.partition_point(|comment| comment.start < offset);
        &self.comments[before(span.start)..before(span.end)]
    }

    /// Counted from 1.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start as usize <= offset)
    }

    pub fn text(&self, span: Span) -> &'s [u8] {
        &self.source[span.range()]
    }

    pub fn heredocs_opened_in(&self, span: Span) -> &[Heredoc] {
        let before = |offset| self.heredocs.partition_point(|heredoc| heredoc.opener.start < offset);
        &self.heredocs[before(span.start)..before(span.end)]
    }

    /// Extends a span over the bodies of the heredocs that it opens.
    pub fn with_heredocs(&self, span: Span) -> Span {
        let ends = self.heredocs_opened_in(span).iter().map(|heredoc| heredoc.body);
        let ends = ends.map(|body| body.start + self.text(body).trim_ascii_end().len());
        Span { start: span.start, end: ends.fold(span.end, usize::max) }
    }
}

/// Whether Ruby would load `source` as a file, which asks more than `Tree::parse` does.
pub fn check_as_file(source: &[u8]) -> Result<()> {
    first_error(&ruby_prism::parse(source))
}

/// Holds for a piece of code that does not parse by itself too.
pub fn ends_in_comment(code: &[u8]) -> bool {
    ruby_prism::parse(code).comments().any(|comment| Span::from(comment.location()).end == code.len())
}

pub fn too_large() -> String {
    format!("it is larger than the limit of {} MiB", MAX_SOURCE_BYTES >> 20)
}

fn first_error(parsed: &ruby_prism::ParseResult) -> Result<()> {
    let Some(error) = parsed.errors().next() else { return Ok(()) };
    let (line, column) = (error.location().start_line(), error.location().start_column() + 1);
    Err(format!("syntax error at line {line}, column {column}: {}", String::from_utf8_lossy(error.message())))
}

impl Node {
    pub fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.children.iter().filter_map(Child::node)
    }

    pub fn node_at(&self, index: usize) -> Option<&Node> {
        self.children.get(index)?.node()
    }

    pub fn symbol_at(&self, index: usize) -> Option<&[u8]> {
        match self.children.get(index)? {
            Child::Symbol(name) => Some(name),
            _ => None,
        }
    }

    fn walk<'t>(&'t self, visit: &mut impl FnMut(&'t Node) -> bool) {
        if visit(self) {
            self.nodes().for_each(|node| node.walk(visit));
        }
    }
}

impl Child {
    pub fn node(&self) -> Option<&Node> {
        match self {
            Self::Node(node) => Some(node),
            _ => None,
        }
    }
}

/// The same code, wherever and however it is written.
impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind && self.children == other.children
    }
}

impl PartialEq for Child {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Absent, Self::Absent) => true,
            (Self::Node(a), Self::Node(b)) => a == b,
            (Self::Symbol(a), Self::Symbol(b)) | (Self::Text(a, _), Self::Text(b, _)) => a == b,
            (Self::Number(a, _), Self::Number(b, _)) => a == b,
            _ => false,
        }
    }
}

impl Span {
    pub fn empty_at(offset: usize) -> Self {
        Self { start: offset, end: offset }
    }

    pub fn to(self, last: impl Into<Span>) -> Self {
        Self { start: self.start, end: last.into().end }
    }

    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }

    pub fn contains(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

impl From<Location<'_>> for Span {
    fn from(location: Location) -> Self {
        Self { start: location.start() as usize, end: location.end() as usize }
    }
}
