//! The single words of a pattern: names, numbers, node types and predicates.

use num_bigint::BigInt;

use super::Value;
use crate::Result;
use crate::tree::{self, Child};

/// A number in the form that trees hold it in.
pub fn number(word: &str) -> Option<String> {
    if !word.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    if let Some(real) = word.strip_suffix('i').filter(|real| !real.ends_with('i')) {
        return Some(number(real)? + "i");
    }
    let integer = |digits: &str| digits.parse::<BigInt>().ok();
    match word.split_once('/') {
        Some((above, below)) => Some(format!("{}/{}", integer(above)?, integer(below)?)),
        None => integer(word).map(|n| n.to_string()).or_else(|| word.parse::<f64>().ok().map(|n| format!("{n:?}"))),
    }
}

/// The gem prints `op_asgn` as `op-asgn`, so both are taken.
pub fn node_type(word: &str) -> Result<&'static str> {
    let word = word.replace('-', "_");
    tree::kinds().find(|kind| *kind == word).ok_or_else(|| {
        let kinds: Vec<_> = tree::kinds().collect();
        let advice = match (word.as_str(), similar::get_close_matches(word.as_str(), &kinds, 1, 0.7).first()) {
            ("lambda", _) => "A lambda is (block (send nil :lambda) ...)".into(),
            ("unless", _) => "An unless is (if condition nil body)".into(),
            (_, Some(close)) => format!("Did you mean {close}?"),
            _ => "A call is (send ?_ :name), a method (def :name) and a constant (const ?_ :Name)".into(),
        };
        format!("{word} is not a node type. {advice}")
    })
}

/// Fast calls any Ruby method here. These are the ones that need no Ruby.
pub enum Predicate {
    Test(Test),
    OfType(&'static str),
}

type Test = fn(Value) -> bool;

const PREDICATES: [(&str, Test); 7] = [
    ("nil?", |value| matches!(value, Value::Absent)),
    ("empty?", |value| matches!(value, Value::Atom(Child::Text(text, _) | Child::Symbol(text)) if text.is_empty())),
    ("zero?", |value| real(value).is_some_and(|number| number == 0.0)),
    ("positive?", |value| real(value).is_some_and(|number| number > 0.0)),
    ("negative?", |value| real(value).is_some_and(|number| number < 0.0)),
    ("odd?", |value| integer(value).is_some_and(|number| number.bit(0))),
    ("even?", |value| integer(value).is_some_and(|number| !number.bit(0))),
];

impl Predicate {
    pub fn named(name: &str) -> Result<Self> {
        if let Some(kind) = name.strip_suffix("_type?") {
            return node_type(kind).map(Self::OfType);
        }
        PREDICATES.iter().find(|(known, _)| *known == name).map(|(_, test)| Self::Test(*test)).ok_or_else(|| {
            let known = PREDICATES.map(|(known, _)| known).join(" .");
            format!(".{name} is not a known predicate. These are: .{known} and .TYPE_type?")
        })
    }

    pub fn holds(&self, value: Value) -> bool {
        match self {
            Self::Test(test) => test(value),
            Self::OfType(kind) => value.node().is_some_and(|node| node.kind == *kind),
        }
    }
}

/// Only the sign is asked of it, which a rational shares with its numerator.
fn real(value: Value) -> Option<f64> {
    value.number()?.split('/').next()?.parse().ok()
}

fn integer(value: Value) -> Option<BigInt> {
    value.number()?.parse().ok()
}
