//! Fast's node patterns, and how they match a tree.

mod parse;
mod words;

use std::ops::Range;
use std::ptr;

use regex::bytes::Regex;

use self::words::Predicate;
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
    /// The children that a list passed over, since it ends before them.
    pub unnamed: Vec<&'t Node>,
}

/// What the terms that matched have done on the way.
enum Step<'t> {
    Captured(usize, Value<'t>),
    /// A term stood for these children of the node.
    Named(&'t Node, Range<usize>),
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
        let mut found = Vec::new();
        let mut steps = Vec::new();
        tree.walk(&mut |node| {
            let is_match = self.root.matches(Value::Node(node), &mut steps);
            if is_match {
                found.push(Match::new(node, self.captures, &steps));
                steps.clear();
            }
            descend || !is_match
        });
        found
    }
}

impl<'t> Match<'t> {
    fn new(node: &'t Node, capture_count: usize, steps: &[Step<'t>]) -> Self {
        let is_named = |parent: &Node, index: usize| {
            steps
                .iter()
                .any(|step| matches!(step, Step::Named(of, range) if ptr::eq(*of, parent) && range.contains(&index)))
        };
        let holds_code = |child: &&Node| !child.children.is_empty() || !matches!(child.kind, "args" | "regopt");
        let mut found = Self { node, captures: vec![Value::Absent; capture_count], unnamed: Vec::new() };
        for step in steps {
            match *step {
                Step::Captured(slot, value) => found.captures[slot] = value,
                Step::Named(parent, _) => {
                    let others = parent.children.iter().enumerate().filter(|(index, _)| !is_named(parent, *index));
                    found.unnamed.extend(others.filter_map(|(_, child)| child.node()).filter(holds_code));
                }
            }
        }
        found
    }
}

impl Term {
    /// A term that fails leaves `steps` as it found it.
    fn matches<'t>(&self, value: Value<'t>, steps: &mut Vec<Step<'t>>) -> bool {
        let before = steps.len();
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
                let named = if terms.last().is_some_and(Self::is_rest) { node.children.len() } else { terms.len() };
                steps.push(Step::Named(node, 0..named));
                head.matches(Value::TypeOf(node), steps)
                    && terms.iter().enumerate().all(|(index, term)| term.matches(term.part_of(node, index), steps))
            }),
            Self::Any(terms) => terms.iter().any(|term| term.matches(value, steps)),
            Self::All(terms) => terms.iter().all(|term| term.matches(value, steps)),
            Self::Not(term) => !term.matches(value, steps),
            Self::Maybe(term) => matches!(value, Value::Absent) || term.matches(value, steps),
            Self::Parent(term) => value.node().is_some_and(|node| {
                let is_wanted =
                    |child: &'t Child| child.node().is_some_and(|child| term.matches(Value::Node(child), steps));
                let index = node.children.iter().position(is_wanted);
                steps.extend(index.map(|index| Step::Named(node, index..index + 1)));
                index.is_some()
            }),
            Self::Capture(slot, term) => {
                steps.push(Step::Captured(*slot, value));
                term.matches(value, steps)
            }
            Self::SameAs(slot) => steps
                .iter()
                .any(|step| matches!(step, Step::Captured(number, earlier) if number == slot && earlier.equals(value))),
        };
        if !is_match {
            steps.truncate(before);
        }
        is_match
    }

    fn is_rest(&self) -> bool {
        match self {
            Self::Capture(_, term) => term.is_rest(),
            term => matches!(term, Self::Rest),
        }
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
