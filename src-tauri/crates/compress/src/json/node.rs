//! A JSON value as a tree of slices of the original, so that numbers keep their digits.

use merak_wire::Json;
use merak_wire::json::quote;

use super::Document;
use super::spelling;
use super::table::Table;
use crate::page::{GAP, Page};
use crate::rank::{Rank, Tier};
use crate::reading::Reading;
use crate::words::tells_of_error;
use crate::{Mode, Transform};

/// A string of this many bytes may hold JSON or a log of its own.
const LONG_STRING: usize = 1000;
const DEEPEST_STRING: usize = 2;
/// A budget leaves a string this many bytes, and `CLIP_STEP` more for each place that the cut has in its tier.
const SHORTEST_CLIP: usize = 160;
const CLIP_STEP: usize = 8;

pub enum Node<'a> {
    /// As written, with the quotes of a string.
    Scalar(&'a str),
    Array(Box<[Node<'a>]>),
    /// Keys are as written too.
    Object(Box<[(&'a str, Node<'a>)]>),
    Table(Box<Table<'a>>),
    /// A string that holds a document.
    Embedded(Box<Document<'a>>),
}

impl<'a> Node<'a> {
    pub fn read(json: Json<'a>, reading: Reading<'a>) -> Self {
        let mut tokens = json.tokens().filter(|token| !matches!(*token, "," | ":"));
        Self::next(&mut tokens, reading).unwrap_or(Self::Scalar(json.text()))
    }

    /// `None` at the end of an array.
    fn next(tokens: &mut impl Iterator<Item = &'a str>, reading: Reading<'a>) -> Option<Self> {
        Some(match tokens.next()? {
            "]" => return None,
            "[" => Self::of_items(std::iter::from_fn(|| Self::next(tokens, reading)).collect(), reading),
            "{" => {
                let member = || Some((tokens.next().filter(|key| *key != "}")?, Self::next(tokens, reading)?));
                Self::of_members(std::iter::from_fn(member).collect(), reading)
            }
            scalar => Self::embedded(scalar, reading).unwrap_or(Self::Scalar(scalar)),
        })
    }

    pub fn of_items(items: Vec<Self>, reading: Reading<'a>) -> Self {
        if Table::suits_array(&items) {
            Self::Table(Box::new(Table::new(items, None, reading)))
        } else {
            Self::Array(items.into())
        }
    }

    fn of_members(members: Vec<(&'a str, Self)>, reading: Reading<'a>) -> Self {
        if !Table::suits_object(&members, reading.mode) {
            return Self::Object(members.into());
        }
        let (keys, items) = members.into_iter().unzip();
        Self::Table(Box::new(Table::new(items, Some(keys), reading)))
    }

    fn embedded(scalar: &'a str, mut reading: Reading<'a>) -> Option<Self> {
        // Even the white space within a string is part of its value.
        if scalar.len() < LONG_STRING || reading.mode == Mode::Lossless || reading.depth == DEEPEST_STRING {
            return None;
        }
        reading.depth += 1;
        let document = Document::read(reading.hold(serde_json::from_str(scalar).ok()?), reading)?;
        (document.transform() != Transform::Minified).then(|| Self::Embedded(Box::new(document)))
    }

    pub fn is_table(&self) -> bool {
        matches!(self, Self::Table(_))
    }

    pub fn is_record(&self) -> bool {
        matches!(self, Self::Object(members) if !members.is_empty())
    }

    pub fn scalar(&self) -> Option<&'a str> {
        if let Self::Scalar(text) = self { Some(text) } else { None }
    }

    /// The first thing done within this value that is more than minifying.
    pub fn transform(&self) -> Transform {
        let is_more = |transform: &Transform| *transform != Transform::Minified;
        let found = match self {
            Self::Scalar(_) => None,
            Self::Array(items) => items.iter().map(Self::transform).find(is_more),
            Self::Object(members) => members.iter().map(|(_, value)| value.transform()).find(is_more),
            Self::Table(table) => Some(table.transform()),
            Self::Embedded(document) => Some(document.transform()),
        };
        found.unwrap_or(Transform::Minified)
    }

    pub fn write(&self, page: &mut Page) {
        match self {
            Self::Scalar(text) => match clipped(text, page) {
                Some(start) => page.push(&start),
                None => page.push(&spelling::unescaped(text)),
            },
            Self::Array(items) => Self::write_all(items.iter().map(|item| (None, item)), ["[", "]"], page),
            Self::Object(members) => {
                Self::write_all(members.iter().map(|(key, value)| (Some(*key), value)), ["{", "}"], page);
            }
            Self::Table(table) => table.write(page),
            Self::Embedded(document) => {
                let start = page.text.len();
                document.write(page);
                let inner = page.text.split_off(start);
                page.push(&quote(&inner));
            }
        }
    }

    /// Writes values as the members of an object or the items of an array.
    pub fn write_all<'n>(
        values: impl Iterator<Item = (Option<&'a str>, &'n Self)>,
        [open, close]: [&str; 2],
        page: &mut Page,
    ) where
        'a: 'n,
    {
        page.push(open);
        for (index, (key, value)) in values.enumerate() {
            page.push(if index > 0 { "," } else { "" });
            if let Some(key) = key {
                page.push(key);
                page.push(":");
            }
            value.write(page);
        }
        page.push(close);
    }

    /// As [`Self::write`], but a string loses its quotes where it can.
    pub fn write_cell(&self, page: &mut Page) {
        match self.scalar() {
            Some(text) if room_for(text, page.cut).is_none() => page.push(&spelling::cell(text)),
            _ => self.write(page),
        }
    }
}

/// How many bytes of a string the cut leaves, if that is not all of them.
fn room_for(scalar: &str, cut: Rank) -> Option<usize> {
    let room = match cut.tier {
        Tier::Repeat => return None,
        Tier::LongText => SHORTEST_CLIP + cut.order as usize * CLIP_STEP,
        _ => SHORTEST_CLIP,
    };
    (scalar.len() > room + SHORTEST_CLIP / 2 && scalar.starts_with('"') && !tells_of_error(scalar)).then_some(room)
}

fn clipped(scalar: &str, page: &mut Page) -> Option<String> {
    let room = room_for(scalar, page.cut)?;
    let text: String = serde_json::from_str(scalar).ok()?;
    let (start, rest) = text.split_at(text.floor_char_boundary(room));
    page.omitted.characters += rest.chars().count();
    (!rest.is_empty()).then(|| quote(&format!("{start}{GAP}")))
}
