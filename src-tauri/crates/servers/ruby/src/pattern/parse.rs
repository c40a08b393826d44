//! Reading a pattern, and saying where a bad one goes wrong.

use regex::bytes::RegexBuilder;

use super::words::{self, Predicate};
use super::{Pattern, Term};
use crate::symbols::{is_name, is_operator};

const MAX_NESTING: usize = 128;
const MAX_BYTES: usize = 64 << 10;

pub struct PatternError {
    /// Counted in characters, from 1.
    pub position: usize,
    pub message: String,
}

type Parsed<T> = Result<T, PatternError>;

/// Where only a node can stand, a word must be a node type. Elsewhere it may as well be a name.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Node,
    Child,
}

struct Reader<'p> {
    text: &'p str,
    at: usize,
    nesting: usize,
    captures: usize,
}

impl Pattern {
    pub fn parse(text: &str) -> Parsed<Self> {
        let mut reader = Reader { text, at: 0, nesting: 0, captures: 0 };
        if text.len() > MAX_BYTES {
            return reader.fail(0, format!("it is longer than the limit of {} KiB", MAX_BYTES >> 10));
        }
        let root = reader.term(Place::Node)?;
        match reader.peek() {
            None => Ok(Self { root, captures: reader.captures }),
            Some(closer @ (')' | '}' | ']')) => reader.fail(reader.at, format!("this {closer} closes nothing")),
            Some(_) => reader.fail(reader.at, "a second pattern starts here. For either of two, write {a b}"),
        }
    }
}

impl<'p> Reader<'p> {
    fn term(&mut self, place: Place) -> Parsed<Term> {
        self.nesting += 1;
        let term = match self.peek() {
            _ if self.nesting > MAX_NESTING => self.fail(self.at, format!("it is nested over {MAX_NESTING} deep")),
            None => self.fail(self.at, "it ends where a term should stand"),
            Some(closer @ (')' | '}' | ']')) => self.fail(self.at, format!("a term should stand before this {closer}")),
            Some(_) if is_operator(self.word()) => self.atom(place),
            Some(first) => self.term_starting(first, place),
        };
        self.nesting -= 1;
        term
    }

    fn term_starting(&mut self, first: char, place: Place) -> Parsed<Term> {
        let start = self.at;
        self.at += first.len_utf8();
        Ok(match first {
            '(' => self.list(start)?,
            '{' => self.alternatives(start, place)?,
            '[' => Term::All(self.group(start, ']', |reader, _| reader.term(place))?),
            '!' => Term::Not(self.term(place)?.into()),
            '?' => Term::Maybe(self.term(place)?.into()),
            '^' => Term::Parent(self.term(Place::Node)?.into()),
            '$' => {
                self.captures += 1;
                Term::Capture(self.captures - 1, self.term(place)?.into())
            }
            '/' => self.regex(start)?,
            '"' | '\'' if place == Place::Node => return self.fail(start, "a string stands in a node: (str \"text\")"),
            '"' | '\'' => Term::Text(self.quoted(start)?),
            ':' if self.rest().starts_with(['"', '\'']) => Term::Word(self.quoted(start + 1)?),
            _ => {
                self.at = start;
                self.atom(place)?
            }
        })
    }

    fn list(&mut self, start: usize) -> Parsed<Term> {
        let mut terms =
            self.group(start, ')', |reader, index| reader.term([Place::Node, Place::Child][index.min(1)]))?;
        let head = terms.remove(0);
        let mut last = terms.last_mut();
        while let Some(Term::Capture(_, inner)) = last {
            last = Some(inner);
        }
        if let Some(dots @ Term::HasChildren) = last {
            *dots = Term::Rest;
        }
        Ok(Term::List(head.into(), terms))
    }

    /// Each alternative numbers its captures from the same start, so `\1` means the same whichever matched.
    fn alternatives(&mut self, start: usize, place: Place) -> Parsed<Term> {
        let (before, mut most) = (self.captures, self.captures);
        let terms = self.group(start, '}', |reader, _| {
            reader.captures = before;
            reader.term(place).inspect(|_| most = most.max(reader.captures))
        })?;
        self.captures = most;
        Ok(Term::Any(terms))
    }

    /// One term or more, up to `closer`.
    fn group(
        &mut self,
        start: usize,
        closer: char,
        mut read: impl FnMut(&mut Self, usize) -> Parsed<Term>,
    ) -> Parsed<Vec<Term>> {
        let mut terms = Vec::new();
        loop {
            match self.peek() {
                None => return self.fail(start, format!("this {} is never closed", &self.text[start..=start])),
                Some(next) if next == closer && !terms.is_empty() => break,
                Some(other @ (')' | '}' | ']')) if other != closer => {
                    return self.fail(self.at, format!("expected {closer}, not {other}"));
                }
                Some(_) => terms.push(read(self, terms.len())?),
            }
        }
        self.at += 1;
        Ok(terms)
    }

    fn atom(&mut self, place: Place) -> Parsed<Term> {
        let (start, word) = (self.at, self.word());
        self.at += word.len();
        self.meaning(word, place).or_else(|message| self.fail(start, message))
    }

    fn meaning(&self, word: &str, place: Place) -> Result<Term, String> {
        let name = word.strip_prefix(':').unwrap_or(word);
        match word.split_at_checked(1).unwrap_or_default() {
            ("_", "") => Ok(Term::Present),
            (".", "..") => Ok(Term::HasChildren),
            (".", predicate) => Predicate::named(predicate).map(Term::Predicate),
            ("\\", digits) => match digits.parse() {
                Ok(number) if (1..=self.captures).contains(&number) => Ok(Term::SameAs(number - 1)),
                _ => Err(format!("{word} names no earlier capture. Mark one with $")),
            },
            ("#", _) => Err(format!("{word} would call Ruby, which this server never evaluates")),
            ("%", number) if !number.is_empty() => Err(format!("{word} cannot be supplied. Write its value here")),
            _ if place == Place::Node => words::node_type(name).map(|kind| Term::Word(kind.as_bytes().into())),
            _ if word == "nil" => Ok(Term::Absent),
            _ => match words::number(word) {
                Some(number) => Ok(Term::Number(number)),
                None if is_name(name) => Ok(Term::Word(name.as_bytes().into())),
                None if word.contains("::") => Err("A::B is written (const (const nil :A) :B)".into()),
                None if word.contains(',') => Err("terms are parted by spaces, not commas".into()),
                None => words::node_type(name)
                    .map(|kind| Term::Word(kind.as_bytes().into()))
                    .map_err(|_| format!("{word} is not a name or a number. Put text in quotes")),
            },
        }
    }

    fn regex(&mut self, start: usize) -> Parsed<Term> {
        let expression = self.delimited(start)?;
        let flags = self.rest().split(|c| !matches!(c, 'i' | 'm' | 'x')).next().unwrap_or_default();
        self.at += flags.len();
        // In Ruby, ^ and $ always match at each line, and `m` lets a dot match a newline.
        let regex = RegexBuilder::new(expression)
            .multi_line(true)
            .case_insensitive(flags.contains('i'))
            .dot_matches_new_line(flags.contains('m'))
            .ignore_whitespace(flags.contains('x'))
            .build();
        regex.map(Term::Regex).or_else(|error| {
            let cause = error.to_string();
            let cause = cause.lines().last().unwrap_or_default().trim_start_matches("error: ");
            self.fail(start, format!("bad regular expression: {cause}"))
        })
    }

    /// Escapes are those of Ruby's two kinds of quotes.
    fn quoted(&mut self, start: usize) -> Parsed<Box<[u8]>> {
        self.delimited(start)?;
        let literal = &self.text.as_bytes()[start..self.at];
        let literal = if literal[0] == b'"' { without_interpolation(literal) } else { literal.to_vec() };
        let parsed = ruby_prism::parse(&literal);
        let first = parsed.node().as_program_node().and_then(|program| program.statements().body().first());
        match first.and_then(|first| first.as_string_node()).filter(|_| parsed.is_success()) {
            Some(string) => Ok(string.unescaped().into()),
            None => self.fail(start, "this string has a bad escape"),
        }
    }

    /// The text between the delimiter at `start` and the next one that has no backslash before it.
    fn delimited(&mut self, start: usize) -> Parsed<&'p str> {
        let (bytes, mut end) = (self.text.as_bytes(), start + 1);
        while let Some(&byte) = bytes.get(end) {
            if byte == bytes[start] {
                self.at = end + 1;
                return Ok(&self.text[start + 1..end]);
            }
            end += if byte == b'\\' { 2 } else { 1 };
        }
        self.fail(start, format!("this {} is never closed", char::from(bytes[start])))
    }

    fn word(&self) -> &'p str {
        let rest = self.rest();
        let brackets = ["[]", ":[]"].iter().find(|start| rest.starts_with(**start)).map_or(0, |start| start.len());
        let end = rest[brackets..].find(|c: char| c.is_whitespace() || "(){}[]".contains(c));
        let word = &rest[..end.map_or(rest.len(), |end| brackets + end)];
        // `!(…)`, `^{…}` and `/[a-z]/` start a term. They are not the operators of the same spelling.
        if matches!(word, "!" | "^" | "/") && rest[1..].starts_with(['(', '{', '[']) { "" } else { word }
    }

    /// Skips white space.
    fn peek(&mut self) -> Option<char> {
        self.at = self.text.len() - self.rest().trim_start().len();
        self.rest().chars().next()
    }

    fn rest(&self) -> &'p str {
        &self.text[self.at..]
    }

    fn fail<T>(&self, offset: usize, message: impl Into<String>) -> Parsed<T> {
        Err(PatternError { position: self.text[..offset].chars().count() + 1, message: message.into() })
    }
}

/// In a pattern, `#{` is plain text.
fn without_interpolation(literal: &[u8]) -> Vec<u8> {
    let mut safe = Vec::new();
    let mut is_escaped = false;
    for &byte in literal {
        if byte == b'#' && !is_escaped {
            safe.push(b'\\');
        }
        safe.push(byte);
        is_escaped = byte == b'\\' && !is_escaped;
    }
    safe
}

impl From<PatternError> for String {
    fn from(PatternError { position, message }: PatternError) -> Self {
        format!("Bad pattern at position {position}: {message}")
    }
}
