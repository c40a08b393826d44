//! A replacement's text, with the places where captures go.

use std::sync::LazyLock;

use regex::Regex;

use super::Piece;
use super::literals::has_in_literal;
use crate::Result;
use crate::pattern::{Match, Value};
use crate::tree::{Child, SourceEncoding};

/// A reference, with the backslash that makes it plain text if there is one.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(\\?)([\\$])([0-9]+)").expect("a valid regex"));

/// A name or an operator.
static ONE_TOKEN: LazyLock<regex::bytes::Regex> = LazyLock::new(|| {
    regex::bytes::Regex::new(r"(?-u)^(?:[@$]*[\w\x80-\xff]+[?!=]?|[^\w\s]+)$").expect("a valid regex")
});

pub struct Template(Vec<Part>);

enum Part {
    Text(String),
    Whole,
    Capture(usize),
}

impl Template {
    /// `captures` is how many the pattern has. Ruby's own `$2` and `"\033"` stay as they are where they name none.
    pub fn parse(text: &str, captures: usize) -> Result<Self> {
        let mut parts = Vec::new();
        let mut done = 0;
        for reference in REFERENCE.captures_iter(text) {
            let (written, [escape, mark, digits]) = reference.extract();
            let capture = digits.parse().ok().filter(|n| (1..=captures).contains(n) && !digits.starts_with('0'));
            let part = match capture {
                None if mark == "$" || digits.len() > 1 => continue,
                _ if !escape.is_empty() => Part::Text(written[1..].into()),
                Some(number) => Part::Capture(number - 1),
                None if digits == "0" => Part::Whole,
                None => {
                    return Err(format!(
                        "The replacement uses {written}, but the pattern has no capture {digits}. \
                         Mark one with $, or write \\{written} for the plain text."
                    ));
                }
            };
            let place = reference.get_match();
            parts.extend([Part::Text(text[done..place.start()].into()), part]);
            done = place.end();
        }
        parts.push(Part::Text(text[done..].into()));
        Ok(Self(parts))
    }

    pub fn fill(&self, found: &Match, encoding: &SourceEncoding) -> Result<Vec<Piece>> {
        for neighbours in self.0.windows(2) {
            if let [Part::Capture(slot), Part::Text(next)] = neighbours
                && needs_receiver(next)
                && piece_of(found.captures[*slot])?.is_empty()
            {
                return Err(format!("capture {} is absent, so `{next}` would have no receiver", slot + 1));
            }
        }
        self.refuse_symbol_as_code(found)?;
        let pieces = self.0.iter().map(|part| match part {
            Part::Text(text) => Ok(vec![Piece::Text(encoding.encode(text)?)]),
            Part::Whole => Ok(vec![Piece::Source(found.node.span)]),
            Part::Capture(slot) => piece_of(found.captures[*slot]),
        });
        Ok(pieces.collect::<Result<Vec<_>>>()?.concat())
    }

    /// Outside a literal, the bare name of `:"foo-bar"` would be a subtraction.
    fn refuse_symbol_as_code(&self, found: &Match) -> Result<()> {
        for (slot, capture) in found.captures.iter().enumerate() {
            let Value::Atom(Child::Symbol(name)) = capture else { continue };
            let is_it = |part: &Part| matches!(part, Part::Capture(own) if *own == slot);
            if ONE_TOKEN.is_match(name) || !self.0.iter().any(is_it) {
                continue;
            }
            let sample = self.0.iter().map(|part| match part {
                Part::Text(text) => text.as_bytes(),
                _ if is_it(part) => name,
                _ => b"x",
            });
            if !has_in_literal(&sample.collect::<Vec<_>>().concat(), name) {
                return Err(format!(r#"capture {0} would be other code without its quotes; write :"\{0}""#, slot + 1));
            }
        }
        Ok(())
    }
}

/// Such text would join the line before it, or be read as an array.
fn needs_receiver(text: &str) -> bool {
    (text.starts_with(['.', '[']) && !text.starts_with("..")) || text.starts_with("&.")
}

/// A value as it is written in the source. A symbol is its bare name.
pub fn piece_of(value: Value) -> Result<Vec<Piece>> {
    Ok(match value {
        Value::Node(node) => vec![Piece::Source(node.span)],
        Value::TypeOf(node) => vec![Piece::Text(node.kind.as_bytes().into())],
        Value::Atom(Child::Symbol(name)) => vec![Piece::Text(name.clone())],
        Value::Atom(Child::Text(_, written) | Child::Number(_, written)) => vec![Piece::Source(*written)],
        Value::Rest(children) => {
            let spans = children.iter().filter_map(Child::node).map(|node| node.span).filter(|span| !span.is_empty());
            let mut written = children.iter().filter(|child| !matches!(child, Child::Absent));
            let ends_in_name =
                [written.next(), written.next_back()].iter().any(|end| matches!(end, Some(Child::Symbol(_))));
            match (spans.clone().min_by_key(|span| span.start), spans.max_by_key(|span| span.end)) {
                // Its span would leave out a name that comes before the first node or after the last.
                (Some(_), _) if ends_in_name => {
                    return Err("$... would drop the name beside the nodes that it holds; give the name a $_".into());
                }
                (Some(first), Some(last)) => vec![Piece::Source(first.to(last))],
                _ => return children.last().map_or(Ok(Vec::new()), |only| piece_of(only.into())),
            }
        }
        Value::Absent | Value::Atom(_) => Vec::new(),
    })
}
