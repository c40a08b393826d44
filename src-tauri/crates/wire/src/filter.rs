//! The timeline's filter language: terms apart by spaces, all of which must hold.

use std::collections::BTreeSet;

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
    FilterHelp { syntax: "from:cli", help: "Who talked to it: window, cli, tap or agent" },
    FilterHelp { syntax: "method:tools/", help: "The method contains this" },
    FilterHelp { syntax: "name:read_file", help: "The tool, prompt or URI contains this" },
    FilterHelp { syntax: "is:error", help: "The status: error, warning, ok, pending, cancelled, late or probe" },
    FilterHelp {
        syntax: "is:request",
        help: "The kind: request, notification, reply, http, stray, stderr, process, note or model",
    },
    FilterHelp { syntax: "is:in", help: "The direction: in (from the server), out or local" },
    FilterHelp { syntax: "is:step", help: "Belongs under a call, as its rounds, polls, pages and retries do" },
    FilterHelp { syntax: "duration:>100ms", help: "Took longer (>) or less (<) than this many ms, s or min" },
    FilterHelp { syntax: "size:>10kb", help: "Is larger (>) or smaller (<) than this many b, kb or mb" },
    FilterHelp { syntax: "time:>8s", help: "Went on after (>) or began before (<) this time on the timeline" },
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
    /// The program that made its capture.
    pub source: &'a str,
    pub method: &'a str,
    pub target: &'a str,
    pub kind: RowKind,
    pub status: RowStatus,
    pub direction: Direction,
    pub is_step: bool,
    /// When it began, counted from the timeline's first row.
    pub start_millis: f64,
    pub millis: Option<f64>,
    pub bytes: u64,
}

const SOURCES: [&str; 4] = ["window", "cli", "tap", "agent"];

#[derive(Debug, Default)]
pub struct Filter {
    of_class: Vec<Term<ClassTest>>,
    of_row: Vec<Term<RowTest>>,
    texts: Vec<Regex>,
}

#[derive(Debug)]
struct Term<Test> {
    is_negated: bool,
    any_of: Vec<Test>,
}

#[derive(Debug)]
enum ClassTest {
    Server(String),
    Source(String),
    Method(String),
    Target(String),
    Status(RowStatus),
    Kind(RowKind),
    Direction(Direction),
    Step,
}

#[derive(Debug)]
enum RowTest {
    Time(Bound),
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
        self.of_class.is_empty() && self.of_row.is_empty()
    }

    /// The free-text terms. The caller searches the records and answers by index in [`Self::matches`].
    pub fn texts(&self) -> &[Regex] {
        &self.texts
    }

    pub fn matches(&self, facts: &Facts<'_>, holds_text: impl Fn(usize) -> bool) -> bool {
        self.admits_class(facts) && self.admits_row(facts.start_millis, facts.millis, facts.bytes, holds_text)
    }

    /// The terms about what many rows have in common, which is all but their time, duration, size and text.
    pub fn admits_class(&self, facts: &Facts<'_>) -> bool {
        all_hold(&self.of_class, |test| match test {
            ClassTest::Server(part) => facts.server.contains(part),
            ClassTest::Source(source) => facts.source == source,
            ClassTest::Method(part) => facts.method.contains(part),
            ClassTest::Target(part) => facts.target.contains(part),
            ClassTest::Status(status) => facts.status == *status,
            ClassTest::Kind(kind) => facts.kind == *kind,
            ClassTest::Direction(direction) => facts.direction == *direction,
            ClassTest::Step => facts.is_step,
        })
    }

    /// The other terms.
    pub fn admits_row(
        &self,
        start_millis: f64,
        millis: Option<f64>,
        bytes: u64,
        holds_text: impl Fn(usize) -> bool,
    ) -> bool {
        all_hold(&self.of_row, |test| match test {
            // So that a stretch of time holds every row that overlaps it.
            RowTest::Time(bound) if bound.is_upper => bound.admits(start_millis),
            RowTest::Time(bound) => bound.admits(start_millis + millis.unwrap_or(0.0)),
            RowTest::Duration(bound) => millis.is_some_and(|millis| bound.admits(millis)),
            RowTest::Size(bound) => bound.admits(bytes as f64),
            RowTest::Text(index) => holds_text(*index),
        })
    }

    fn read_term<'a>(&mut self, source: &'a str) -> Result<&'a str, String> {
        // A negative number, such as an error code, is text.
        let negated = source.strip_prefix('-').filter(|rest| rest.starts_with(|c: char| c.is_alphabetic() || c == '"'));
        let term = negated.unwrap_or(source);
        let field = term.split_once(':').filter(|(name, value)| {
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphabetic()) && !value.starts_with("//")
        });
        let (value, is_quoted, rest) = read_value(field.map_or(term, |(_, value)| value))?;
        let is_negated = negated.is_some();
        let Some((name, _)) = field else {
            let any_of = vec![self.text_test(value)?];
            self.of_row.push(Term { is_negated, any_of });
            return Ok(rest);
        };
        let (field, value) = (name.to_ascii_lowercase(), value.to_lowercase());
        let values: Vec<_> = if is_quoted { vec![&*value] } else { value.split(',').collect() };
        match field.as_str() {
            "server" | "from" | "method" | "name" | "is" | "time" | "duration" | "size" if values.contains(&"") => {
                return Err(format!("{name}: needs a value"));
            }
            "time" | "duration" | "size" => {
                let any_of = values.iter().map(|value| bound_test(&field, value)).collect::<Result<_, _>>()?;
                self.of_row.push(Term { is_negated, any_of });
            }
            _ => {
                let any_of = values.iter().map(|value| class_test(name, value)).collect::<Result<_, _>>()?;
                self.of_class.push(Term { is_negated, any_of });
            }
        }
        Ok(rest)
    }

    fn text_test(&mut self, text: &str) -> Result<RowTest, String> {
        let pattern: String = text.chars().map(spellings).collect();
        let pattern = RegexBuilder::new(&pattern).case_insensitive(true).build();
        self.texts.push(pattern.map_err(|_| "This text is too long to search for")?);
        Ok(RowTest::Text(self.texts.len() - 1))
    }
}

/// A pattern for a character as it stands, and as JSON writers escape it. Go escapes `<`, PHP `/` and .NET `+`.
fn spellings(character: char) -> String {
    let text = character.to_string();
    if character.is_ascii_alphanumeric() || character == ' ' {
        return text;
    }
    let numbered = |text: &str| text.encode_utf16().map(|unit| format!("\\u{unit:04x}")).collect::<String>();
    let short = if character == '/' { r"\/".into() } else { json::escape(&text) };
    let cases = [text.to_lowercase(), text.to_uppercase(), text.clone()].map(|case| numbered(&case));
    let all: BTreeSet<_> = cases.iter().chain([&text, &short]).map(|spelling| regex::escape(spelling)).collect();
    format!("(?:{})", Vec::from_iter(all).join("|"))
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

fn all_hold<Test>(terms: &[Term<Test>], passes: impl Fn(&Test) -> bool) -> bool {
    terms.iter().all(|term| term.any_of.iter().any(&passes) != term.is_negated)
}

fn bound_test(field: &str, value: &str) -> Result<RowTest, String> {
    const TIME_UNITS: &[(&str, f64)] = &[("ms", 1.0), ("s", 1e3), ("min", 6e4)];
    match field {
        "time" => Bound::parse(value, TIME_UNITS).map(RowTest::Time),
        "duration" => Bound::parse(value, TIME_UNITS).map(RowTest::Duration),
        _ => Bound::parse(value, &[("b", 1.0), ("kb", 1e3), ("mb", 1e6)]).map(RowTest::Size),
    }
}

fn class_test(field: &str, value: &str) -> Result<ClassTest, String> {
    Ok(match field.to_ascii_lowercase().as_str() {
        "server" => ClassTest::Server(value.into()),
        "from" if SOURCES.contains(&value) => ClassTest::Source(value.into()),
        "from" => return Err(format!("{value:?} is not one of {}", SOURCES.join(", "))),
        "status" | "kind" => return Err(format!("{field}: is no field. Write is:{value}")),
        "method" => ClassTest::Method(value.into()),
        "name" => ClassTest::Target(value.into()),
        "is" if value == "step" => ClassTest::Step,
        "is" => (value.parse().map(ClassTest::Status))
            .or_else(|statuses| value.parse().map(ClassTest::Kind).map_err(|_| statuses))
            .or_else(|statuses| value.parse().map(ClassTest::Direction).map_err(|_| statuses))
            .map_err(|statuses| format!("{statuses}, nor a kind such as request, nor in or out"))?,
        _ => {
            return Err(format!(
                "{field}: is no field. Use server, from, method, name, is, time, duration or size, or quote it to search for the text"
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
