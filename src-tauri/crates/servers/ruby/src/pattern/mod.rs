//! Fast's node patterns, and how they match a tree.

mod parse;
mod words;

use regex::bytes::Regex;

use self::words::Predicate;
pub use self::words::is_name;
use crate::tree::{Child, Node, Tree};

pub struct Pattern {
    root: Term,
    pub captures: usize,
}

enum Term {
    /// `_`
    Present,
    /// `nil`
    Absent,
    /// A node of this type, or an equal symbol or string.
    Word(Box<[u8]>),
    Text(Box<[u8]>),
    Number(String),
    Regex(Regex),
    Predicate(Predicate),
    /// `...` anywhere but last in a list.
    HasChildren,
    /// `...` last in a list.
    Rest,
    /// `(type child…)`
    List(Box<Term>, Vec<Term>),
    Any(Vec<Term>),
    All(Vec<Term>),
    Not(Box<Term>),
    Maybe(Box<Term>),
    Parent(Box<Term>),
    Capture(usize, Box<Term>),
    SameAs(usize),
}

/// What a term is held against, and so what a capture holds.
#[derive(Clone, Copy)]
pub enum Value<'t> {
    Absent,
    Node(&'t Node),
    /// A node as the head of a list sees it.
    TypeOf(&'t Node),
    /// A symbol, string or number.
    Atom(&'t Child),
    Rest(&'t [Child]),
}

pub struct Match<'t> {
    pub node: &'t Node,
    pub captures: Vec<Value<'t>>,
}

impl Pattern {
    /// The matches that lie within no other.
    pub fn outermost<'t>(&self, tree: &'t Tree) -> Vec<Match<'t>> {
        self.find(tree, false)
    }

    /// Every match, each before those within it.
    pub fn all<'t>(&self, tree: &'t Tree) -> Vec<Match<'t>> {
        self.find(tree, true)
    }

    fn find<'t>(&self, tree: &'t Tree, descend: bool) -> Vec<Match<'t>> {
        let (mut found, mut taken) = (Vec::new(), Vec::new());
        let Some(root) = &tree.root else { return found };
        root.walk(&mut |node| {
            let is_match = self.root.matches(Value::Node(node), &mut taken);
            if is_match {
                let mut captures = vec![Value::Absent; self.captures];
                taken.drain(..).for_each(|(slot, value)| captures[slot] = value);
                found.push(Match { node, captures });
            }
            descend || !is_match
        });
        found
    }
}

impl Term {
    /// A term that fails leaves `taken` as it found it.
    fn matches<'t>(&self, value: Value<'t>, taken: &mut Vec<(usize, Value<'t>)>) -> bool {
        let before = taken.len();
        let is_match = match self {
            Self::Present => !matches!(value, Value::Absent),
            Self::Absent => matches!(value, Value::Absent),
            Self::Word(word) => value.name() == Some(word),
            Self::Text(text) => matches!(value, Value::Atom(_)) && value.name() == Some(text),
            Self::Number(number) => value.number() == Some(number),
            Self::Regex(regex) => value.name().or(value.number().map(str::as_bytes)).is_some_and(|v| regex.is_match(v)),
            Self::Predicate(predicate) => predicate.holds(value),
            Self::HasChildren => value.node().is_some_and(|node| !node.children.is_empty()),
            Self::Rest => true,
            Self::List(head, terms) => value.node().is_some_and(|node| {
                head.matches(Value::TypeOf(node), taken)
                    && terms.iter().enumerate().all(|(index, term)| term.matches(term.part_of(node, index), taken))
            }),
            Self::Any(terms) => terms.iter().any(|term| term.matches(value, taken)),
            Self::All(terms) => terms.iter().all(|term| term.matches(value, taken)),
            Self::Not(term) => !term.matches(value, taken),
            Self::Maybe(term) => matches!(value, Value::Absent) || term.matches(value, taken),
            Self::Parent(term) => {
                value.node().is_some_and(|node| node.nodes().any(|child| term.matches(Value::Node(child), taken)))
            }
            Self::Capture(slot, term) => {
                taken.push((*slot, value));
                term.matches(value, taken)
            }
            Self::SameAs(slot) => taken.iter().any(|(taken, earlier)| taken == slot && earlier.equals(value)),
        };
        if !is_match {
            taken.truncate(before);
        }
        is_match
    }

    fn part_of<'t>(&self, node: &'t Node, index: usize) -> Value<'t> {
        match self {
            Self::Rest => Value::Rest(node.children.get(index..).unwrap_or_default()),
            Self::Capture(_, term) => term.part_of(node, index),
            _ => node.children.get(index).map_or(Value::Absent, Value::from),
        }
    }
}

impl<'t> Value<'t> {
    pub fn node(self) -> Option<&'t Node> {
        match self {
            Self::Node(node) | Self::TypeOf(node) => Some(node),
            _ => None,
        }
    }

    fn name(self) -> Option<&'t [u8]> {
        match self {
            Self::Atom(Child::Symbol(name) | Child::Text(name, _)) => Some(name),
            _ => self.node().map(|node| node.kind.as_bytes()),
        }
    }

    fn number(self) -> Option<&'t str> {
        match self {
            Self::Atom(Child::Number(digits, _)) => Some(digits),
            _ => None,
        }
    }

    fn equals(self, other: Self) -> bool {
        match (self, other) {
            (Self::Absent, Self::Absent) => true,
            (Self::Node(a), Self::Node(b)) => a == b,
            (Self::Atom(a), Self::Atom(b)) => a == b,
            (Self::TypeOf(a), Self::TypeOf(b) | Self::Node(b)) => a.kind == b.kind,
            (Self::Rest(a), Self::Rest(b)) => a == b,
            _ => false,
        }
    }
}

impl<'t> From<&'t Child> for Value<'t> {
    fn from(child: &'t Child) -> Self {
        match child {
            Child::Absent => Self::Absent,
            Child::Node(node) => Self::Node(node),
            atom => Self::Atom(atom),
        }
    }
}
