//! A text of a kind that can be compressed, read and ranked.

use typed_arena::Arena;

use crate::json::JsonDocument;
use crate::log::{Log, Runs};
use crate::page::Page;
use crate::{Mode, Transform};

pub enum Document<'a> {
    Json(JsonDocument<'a>),
    Log(Log<'a>),
    Runs(Runs<'a>),
}

#[derive(Clone, Copy)]
pub struct Reading<'a> {
    pub mode: Mode,
    /// How many JSON strings the text lies within.
    pub depth: usize,
    arena: &'a Arena<String>,
}

impl<'a> Reading<'a> {
    pub fn new(mode: Mode, arena: &'a Arena<String>) -> Self {
        Self { mode, depth: 0, arena }
    }

    /// Lets text that was made while reading be borrowed like the original.
    pub fn hold(self, text: String) -> &'a str {
        self.arena.alloc(text)
    }
}

impl<'a> Document<'a> {
    /// `None` for source code, search results, prose and whatever else is not recognised.
    pub fn read(text: &'a str, reading: Reading<'a>) -> Option<Self> {
        let text = text.trim_start_matches('\u{feff}');
        JsonDocument::read(text, reading).map(Self::Json).or_else(|| match reading.mode {
            Mode::Lossless => Runs::read(text).map(Self::Runs),
            Mode::Standard | Mode::Budget(_) => Log::read(text, reading).map(Self::Log),
        })
    }

    pub fn write(&self, page: &mut Page) {
        match self {
            Self::Json(json) => json.write(page),
            Self::Log(log) => log.write(page),
            Self::Runs(runs) => runs.write(page),
        }
    }

    pub fn errors(&self) -> usize {
        match self {
            Self::Json(json) => json.errors(),
            Self::Log(log) => log.errors(),
            // Only what can be dropped needs counting.
            Self::Runs(_) => 0,
        }
    }

    pub fn transform(&self) -> Transform {
        match self {
            Self::Json(json) => json.transform(),
            Self::Log(log) => log.transform(),
            Self::Runs(_) => Transform::Log,
        }
    }
}
