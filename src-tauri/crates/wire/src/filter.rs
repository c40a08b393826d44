//! The timeline's filter language: terms apart by spaces, all of which must hold.

use regex::bytes::{Regex, RegexBuilder};
use serde::Serialize;
use ts_rs::TS;

use crate::{Direction, RowKind, RowStatus, json};

#[derive(Debug, Clone, Copy, Serialize, TS)]
pub struct FilterHelp {
    pub syntax: &'static str,
    pub help: &'static str,
}

pub const HELP: &[FilterHelp] = &[
    FilterHelp { syntax: "server:files", help: "The server's name contains this" },
    FilterHelp { syntax: "method:tools/", help: "The method contains this" },
    FilterHelp { syntax: "name:read_file", help: "The tool, prompt or URI contains this" },
    FilterHelp { syntax: "is:error", help: "The status: error, warning, ok, pending, cancelled, late or probe" },
    FilterHelp {
        syntax: "is:request",
        help: "The kind: request, notification, reply, http, stray, stderr, process or note",
    },
    FilterHelp { syntax: "is:in", help: "The direction: in (from the server), out or local" },
    FilterHelp { syntax: "is:step", help: "Belongs under a call, as its rounds, polls, pages and retries do" },
    FilterHelp { syntax: "duration:>100ms", help: "Took longer (>) or less (<) than this many ms, s or min" },
    FilterHelp { syntax: "size:>10kb", help: "Is larger (>) or smaller (<) than this many b, kb or mb" },
    FilterHelp { syntax: "is:error,warning", help: "Any of several values" },
    FilterHelp { syntax: "-is:stderr", help: "Leaves out what a term matches" },
    FilterHelp { syntax: "\"not found\"", help: "Free text, anywhere in the recorded bytes, in any case" },
];

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct FilterError {
    pub message: String,
    /// Where the term starts, in UTF-16 units as an input box counts them.
    pub position: usize,
}

/// What a filter can ask of a row without reading its records. The names are in lower case.
#[derive(Debug, Clone, Copy)]
pub struct Facts<'a> {
    pub server: &'a str,
    pub method: &'a str,
    pub target: &'a str,
    pub kind: RowKind,
    pub status: RowStatus,
    pub direction: Direction,
    pub is_step: bool,
    pub millis: Option<f64>,
    pub bytes: u64,
}

#[derive(Debug, Default)]
pub struct Filter {
    terms: Vec<Term>,
    texts: Vec<Regex>,
}

#[derive(Debug)]
struct Term {
    is_negated: bool,
    any_of: Vec<Test>,
}

#[derive(Debug)]
enum Test {
    Server(String),
    Method(String),
    Target(String),
    Status(RowStatus),
    Kind(RowKind),
    Direction(Direction),
    Step,
    Duration(Bound),
    Size(Bound),
    Text(usize),
}

#[derive(Debug)]
struct Bound {
    limit: f64,
    is_upper: bool,
    is_inclusive: bool,
}

impl Filter {
    pub fn parse(source: &str) -> Result<Self, FilterError> {
        let mut filter = Self::default();
        let mut rest = source.trim_start();
        while !rest.is_empty() {
            let position = source[..source.len() - rest.len()].encode_utf16().count();
            rest = filter.read_term(rest).map_err(|message| FilterError { message, position })?.trim_start();
        }
        Ok(filter)
    }

    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    /// The free-text terms. The caller searches the records and answers by index in [`Self::matches`].
    pub fn texts(&self) -> &[Regex] {
        &self.texts
    }

    pub fn matches(&self, facts: &Facts<'_>, holds_text: impl Fn(usize) -> bool) -> bool {
        let passes = |test: &Test| match test {
            Test::Server(part) => facts.server.contains(part),
            Test::Method(part) => facts.method.contains(part),
            Test::Target(part) => facts.target.contains(part),
            Test::Status(status) => facts.status == *status,
            Test::Kind(kind) => facts.kind == *kind,
            Test::Direction(direction) => facts.direction == *direction,
            Test::Step => facts.is_step,
            Test::Duration(bound) => facts.millis.is_some_and(|millis| bound.admits(millis)),
            Test::Size(bound) => bound.admits(facts.bytes as f64),
            Test::Text(index) => holds_text(*index),
        };
        self.terms.iter().all(|term| term.any_of.iter().any(passes) != term.is_negated)
    }

    fn read_term<'a>(&mut self, source: &'a str) -> Result<&'a str, String> {
        // A negative number, such as an error code, is text.
        let negated = source.strip_prefix('-').filter(|rest| rest.starts_with(|c: char| c.is_alphabetic() || c == '"'));
        let term = negated.unwrap_or(source);
        let field = term.split_once(':').filter(|(name, value)| {
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphabetic()) && !value.starts_with("//")
        });
        let (value, is_quoted, rest) = read_value(field.map_or(term, |(_, value)| value))?;
        let any_of = match field {
            None => vec![self.text_test(value)?],
            Some((name, _)) if is_quoted => vec![field_test(name, value)?],
            Some((name, _)) => value.split(',').map(|value| field_test(name, value)).collect::<Result<_, _>>()?,
        };
        self.terms.push(Term { is_negated: negated.is_some(), any_of });
        Ok(rest)
    }

    fn text_test(&mut self, text: &str) -> Result<Test, String> {
        let escaped = json::escape(text);
        let spellings = [text, &escaped, &json::ascii_only(&escaped)].map(regex::escape);
        let pattern = RegexBuilder::new(&spellings.join("|")).case_insensitive(true).build();
        self.texts.push(pattern.map_err(|_| "This text is too long to search for")?);
        Ok(Test::Text(self.texts.len() - 1))
    }
}

/// A word or a quoted phrase, whether it was quoted, and what follows it.
fn read_value(source: &str) -> Result<(&str, bool, &str), String> {
    if let Some(quoted) = source.strip_prefix('"') {
        let (phrase, rest) = quoted.split_once('"').ok_or("This quote is not closed")?;
        // Otherwise it is pasted JSON such as "id":7, whose quotes belong to the text.
        if rest.chars().next().is_none_or(char::is_whitespace) {
            return Ok((phrase, true, rest));
        }
    }
    let (word, rest) = source.split_at(source.find(char::is_whitespace).unwrap_or(source.len()));
    Ok((word, false, rest))
}

fn field_test(field: &str, value: &str) -> Result<Test, String> {
    let value = value.to_lowercase();
    Ok(match field.to_ascii_lowercase().as_str() {
        "server" | "method" | "name" | "is" | "duration" | "size" if value.is_empty() => {
            return Err(format!("{field}: needs a value"));
        }
        "server" => Test::Server(value),
        "method" => Test::Method(value),
        "name" => Test::Target(value),
        "is" if value == "step" => Test::Step,
        "is" => (value.parse().map(Test::Status))
            .or_else(|statuses| value.parse().map(Test::Kind).map_err(|_| statuses))
            .or_else(|statuses| value.parse().map(Test::Direction).map_err(|_| statuses))
            .map_err(|statuses| format!("{statuses}, nor a kind such as request, nor in or out"))?,
        "duration" => Test::Duration(Bound::parse(&value, &[("ms", 1.0), ("s", 1e3), ("min", 6e4)])?),
        "size" => Test::Size(Bound::parse(&value, &[("b", 1.0), ("kb", 1e3), ("mb", 1e6)])?),
        _ => {
            return Err(format!(
                "{field}: is no field. Use server, method, name, is, duration or size, or quote it to search for the text"
            ));
        }
    })
}

impl Bound {
    /// Without a sign it is a lower bound, and without a unit it is in the first of `units`.
    fn parse(source: &str, units: &[(&str, f64)]) -> Result<Self, String> {
        let amount = source.trim_start_matches(['<', '>', '=']);
        let sign = &source[..source.len() - amount.len()];
        let (number, unit) = amount.split_at(amount.find(char::is_alphabetic).unwrap_or(amount.len()));
        let scale = units.iter().find(|(name, _)| unit.is_empty() || *name == unit);
        match (sign, number.parse::<f64>(), scale) {
            ("" | "<" | "<=" | ">" | ">=", Ok(number), Some((_, scale))) => Ok(Self {
                limit: number * scale,
                is_upper: sign.starts_with('<'),
                is_inclusive: !matches!(sign, "<" | ">"),
            }),
            _ => {
                let names: Vec<_> = units.iter().map(|(name, _)| *name).collect();
                Err(format!("{source:?} is not a bound such as >100{}; the units are {}", names[0], names.join(", ")))
            }
        }
    }

    fn admits(&self, value: f64) -> bool {
        if value == self.limit { self.is_inclusive } else { (value < self.limit) == self.is_upper }
    }
}
