//! A text of a kind that can be compressed, read and ranked. It stands here since a JSON string can hold one.

use super::JsonDocument;
use crate::log::{Log, Runs};
use crate::page::Page;
use crate::reading::Reading;
use crate::{Mode, Transform};

pub enum Document<'a> {
    Json(JsonDocument<'a>),
    Log(Log<'a>),
    Runs(Runs<'a>),
}

impl<'a> Document<'a> {
    /// `None` for source code, search results, prose and whatever else is not recognised.
    pub fn read(text: &'a str, reading: Reading<'a>) -> Option<Self> {
        let text = text.trim_start_matches('\u{feff}');
        JsonDocument::read(text, reading).map(Self::Json).or_else(|| {
            let runs = || Runs::read(text).map(Self::Runs);
            match reading.mode {
                Mode::Lossless => runs(),
                Mode::Standard => Some(Log::read(text, reading)?).filter(Log::can_shrink).map(Self::Log).or_else(runs),
                Mode::Budget(_) => Log::read(text, reading).map(Self::Log),
            }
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
