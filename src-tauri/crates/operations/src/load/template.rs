//! Arguments with placeholders, cut up once so that filling them in costs next to nothing.

use std::fmt::Write;
use std::sync::LazyLock;

use merak_analysis::validation::{Schema, Validity};
use merak_base::{Failure, Result};
use merak_wire::Json;
use regex::Regex;

/// As in saved calls, four opening braces stand for two that are meant as they are.
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{\{\{|\{\{ *([\w:-]+) *(?:% *(\d+) *)?\}\}").expect("the pattern is valid"));

pub struct Template(Vec<Part>);

enum Part {
    Text(String),
    Counter {
        /// After so many calls it starts at 1 again.
        cycle: u64,
        place: Place,
    },
    Uuid,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    InText,
    Number,
    WholeString,
}

impl Template {
    /// A string that is nothing but a counter becomes a number, unless `schema` wants a string there.
    pub fn new(arguments: Json<'_>, schema: Option<Json<'_>>) -> Result<Self> {
        let (mut parts, mut tokens) = (Vec::new(), arguments.tokens().peekable());
        while let Some(token) = tokens.next() {
            let mut pieces = cut(token)?;
            if let [Part::Text(before), Part::Counter { cycle, .. }, Part::Text(after)] = pieces.as_slice()
                && (before.as_str(), after.as_str()) == ("\"", "\"")
                && tokens.peek() != Some(&":")
            {
                pieces = vec![Part::Counter { cycle: *cycle, place: Place::Number }];
            }
            for piece in pieces {
                match (parts.last_mut(), piece) {
                    (Some(Part::Text(text)), Part::Text(more)) => *text += &more,
                    (_, piece) => parts.push(piece),
                }
            }
        }
        let mut template = Self(parts);
        schema.into_iter().for_each(|schema| template.fit_counters_to(&Schema::compile(schema)));
        Ok(template)
    }

    /// For a value that is expected of the reply to these arguments. Its counters have the type that theirs have.
    pub fn of_expected(&self, value: Json<'_>) -> Result<Self> {
        let has = |wanted: Place, own: Option<u64>| {
            self.0.iter().any(|part| matches!(part, Part::Counter { place, cycle } if *place == wanted && own.is_none_or(|own| own == *cycle)))
        };
        let is_text = |cycle| {
            has(Place::WholeString, Some(cycle)) || (has(Place::WholeString, None) && !has(Place::Number, Some(cycle)))
        };
        let mut template = Self::new(value, None)?;
        for part in &mut template.0 {
            match part {
                Part::Counter { place: place @ Place::Number, cycle } if is_text(*cycle) => *place = Place::WholeString,
                Part::Uuid => {
                    return Err(Failure::usage("No reply can be expected to hold {{uuid}}, which is new each time"));
                }
                _ => {}
            }
        }
        Ok(template)
    }

    fn fit_counters_to(&mut self, schema: &Schema) {
        for index in 0..self.0.len() {
            let Part::Counter { cycle, place: Place::Number } = self.0[index] else { continue };
            let as_number = self.mismatches(schema);
            self.0[index] = Part::Counter { cycle, place: Place::WholeString };
            if self.mismatches(schema) >= as_number {
                self.0[index] = Part::Counter { cycle, place: Place::Number };
            }
        }
    }

    fn mismatches(&self, schema: &Schema) -> usize {
        match Json::parse(&self.example()).map(|example| schema.validate(example)) {
            Ok(Validity::Invalid(mismatches)) => mismatches.len(),
            _ => 0,
        }
    }

    pub fn example(&self) -> String {
        let mut example = String::new();
        self.fill(0, &mut example);
        example
    }

    /// `earlier_calls` counts the calls of this template so far.
    pub fn fill(&self, earlier_calls: u64, filled: &mut String) {
        filled.clear();
        for part in &self.0 {
            let _ = match part {
                Part::Text(text) => filled.write_str(text),
                Part::Counter { cycle, place: Place::WholeString } => {
                    write!(filled, "\"{}\"", earlier_calls % cycle + 1)
                }
                Part::Counter { cycle, .. } => write!(filled, "{}", earlier_calls % cycle + 1),
                Part::Uuid => write!(filled, "{}", uuid::Uuid::new_v4()),
            };
        }
    }
}

/// Text and placeholders in turn, with text at both ends.
fn cut(token: &str) -> Result<Vec<Part>> {
    let (mut parts, mut done) = (Vec::new(), 0);
    for found in PLACEHOLDER.captures_iter(token) {
        let whole = found.get_match();
        parts.push(Part::Text(token[done..whole.start()].into()));
        let cycle = found.get(2).map(|cycle| cycle.as_str().parse());
        parts.push(match (found.get(1).map(|name| name.as_str()), cycle) {
            (None, _) => Part::Text("{{".into()),
            // "seq" is the official Inspector's word.
            (Some("counter" | "seq"), None) => Part::Counter { cycle: u64::MAX, place: Place::InText },
            (Some("counter"), Some(Ok(cycle @ 1..))) => Part::Counter { cycle, place: Place::InText },
            (Some("uuid"), None) => Part::Uuid,
            _ => {
                return Err(Failure::usage(format!("A load test has no value for {}", whole.as_str()))
                    .fix("It fills in {{counter}}, {{counter%10}} and {{uuid}}. Write {{{{ for two braces as text."));
            }
        });
        done = whole.end();
    }
    parts.push(Part::Text(token[done..].into()));
    Ok(parts)
}
