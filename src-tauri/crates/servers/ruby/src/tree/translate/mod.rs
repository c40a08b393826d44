//! From Prism's tree to the parser gem's. Each module takes one family of Prism's nodes.
//!
//! `tests/ruby/compare_trees.rb` holds the result against the gem itself.

/// Returns the translation from the first arm whose `as_…` conversion fits the Prism node, or else None.
macro_rules! translate {
    ($prism:ident as $typed:ident { $($($conversion:ident)|+ => $translation:expr,)+ }) => {{
        $($(if let Some($typed) = $prism.$conversion() {
            let _ = &$typed;
            return Some($translation);
        })+)+
        None
    }};
}

/// `node!("and", span, left, right)`. A last `; ..list` adds any number of children.
macro_rules! node {
    ($kind:expr, $span:expr $(, $child:expr)* $(; ..$rest:expr)?) => {{
        let span = $crate::tree::Span::from($span);
        let children = [$($crate::tree::Child::from($child)),*].into_iter()
            $(.chain($rest.into_iter().map($crate::tree::Child::from)))?;
        $crate::tree::Node { kind: $kind, span, children: children.collect(), selector: None }
    }};
}

mod calls;
mod control;
mod definitions;
mod literals;
mod patterns;
mod strings;
mod variables;

use std::cell::{Cell, RefCell};

use ruby_prism::{ConstantId, Node as Prism, NodeList, StatementsNode};

use super::{Child, Heredoc, MAX_DEPTH, Node, Span};
use crate::Result;

struct Translator<'s> {
    source: &'s [u8],
    heredocs: RefCell<Vec<Heredoc>>,
    depth: Cell<usize>,
    failure: RefCell<Option<String>>,
}

pub fn program(source: &[u8], program: &Prism) -> Result<(Option<Node>, Vec<Heredoc>)> {
    let translator = Translator { source, heredocs: RefCell::default(), depth: Cell::new(0), failure: None.into() };
    let root = translator.statements(program.as_program_node().map(|program| program.statements()));
    let mut heredocs = translator.heredocs.into_inner();
    heredocs.sort_by_key(|heredoc| heredoc.opener.start);
    translator.failure.into_inner().map_or(Ok((root, heredocs)), Err)
}

impl Translator<'_> {
    fn node(&self, prism: Prism) -> Node {
        self.deeper(&prism, || self.expression(&prism))
    }

    fn expression(&self, prism: &Prism) -> Option<Node> {
        self.call(prism)
            .or_else(|| self.variable(prism))
            .or_else(|| self.string(prism))
            .or_else(|| self.literal(prism))
            .or_else(|| self.control(prism))
            .or_else(|| self.definition(prism))
            .or_else(|| self.assignment(prism))
            .or_else(|| self.pattern_match(prism))
    }

    /// Every recursion passes through here, so that no source can overflow the stack.
    fn deeper(&self, prism: &Prism, translate: impl FnOnce() -> Option<Node>) -> Node {
        let depth = self.depth.get();
        self.depth.set(depth + 1);
        let translated = if depth < MAX_DEPTH { translate() } else { None };
        self.depth.set(depth);
        translated.unwrap_or_else(|| {
            let line = prism.location().start_line();
            self.failure.borrow_mut().get_or_insert_with(|| match depth {
                MAX_DEPTH => format!("line {line} is nested deeper than the limit of {MAX_DEPTH} levels"),
                _ => format!("line {line} has syntax that Merak cannot translate"),
            });
            node!("nil", prism.location())
        })
    }

    fn optional(&self, prism: Option<Prism>) -> Option<Node> {
        prism.map(|prism| self.node(prism))
    }

    fn list(&self, list: NodeList) -> Vec<Node> {
        list.iter().map(|prism| self.node(prism)).collect()
    }

    fn statement_list(&self, statements: Option<StatementsNode>) -> Vec<Node> {
        statements.map(|statements| self.list(statements.body())).unwrap_or_default()
    }

    /// Nothing, the one statement, or a `begin` of several.
    fn statements(&self, statements: Option<StatementsNode>) -> Option<Node> {
        let mut list = self.statement_list(statements);
        if list.len() > 1 { Some(node!("begin", span_of(&list)?; ..list)) } else { list.pop() }
    }

    /// The inside of a method, class or block, which may have `rescue` and `ensure` clauses.
    fn body(&self, body: Option<Prism>) -> Option<Node> {
        let body = body?;
        match body.as_begin_node() {
            Some(begin) if begin.begin_keyword_loc().is_none() => self.guarded(&begin),
            _ if body.as_statements_node().is_some() => self.statements(body.as_statements_node()),
            _ => Some(self.node(body)),
        }
    }
}

fn span_of(nodes: &[Node]) -> Option<Span> {
    Some(nodes.first()?.span.to(nodes.last()?.span))
}

fn span(location: impl Into<Span>) -> Span {
    location.into()
}

fn symbol(name: impl AsRef<[u8]>) -> Child {
    Child::Symbol(name.as_ref().into())
}

impl From<Node> for Child {
    fn from(node: Node) -> Self {
        Self::Node(node)
    }
}

impl From<ConstantId<'_>> for Child {
    fn from(name: ConstantId) -> Self {
        symbol(name.as_slice())
    }
}

impl<T: Into<Child>> From<Option<T>> for Child {
    fn from(child: Option<T>) -> Self {
        child.map_or(Self::Absent, Into::into)
    }
}
