//! The rows that match one filter. Free text is searched once a record, however often the filter is asked for.

use std::collections::HashSet;

use merak_wire::filter::Filter;

use super::Followed;
use super::index::Index;
use crate::{Error, Result};

#[derive(Debug)]
pub struct Search {
    source: String,
    matches: Vec<u32>,
    is_current: bool,
    /// One for each capture.
    scans: Vec<TextScan>,
}

#[derive(Debug, Default)]
struct TextScan {
    last_seq: u64,
    last_summary: u32,
    /// The number of a text term, and a row that holds its text.
    hits: HashSet<(u32, u32)>,
}

impl Search {
    pub fn new(source: &str) -> Self {
        Self { source: source.into(), matches: Vec::new(), is_current: false, scans: Vec::new() }
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    pub fn matches(&self) -> &[u32] {
        &self.matches
    }

    pub fn expire(&mut self) {
        self.is_current = false;
    }

    pub fn update(&mut self, filter: &Filter, captures: &mut [Followed], index: &Index, first: usize) -> Result<()> {
        if self.is_current {
            return Ok(());
        }
        self.scans.resize_with(captures.len(), TextScan::default);
        for (number, (scan, capture)) in self.scans.iter_mut().zip(captures.iter_mut()).enumerate() {
            if !filter.texts().is_empty() && scan.last_summary != capture.last_summary {
                scan.advance(filter, capture)?;
                capture.rest(number);
            }
        }
        if filter.is_empty() {
            self.matches.extend((first + self.matches.len()) as u32..index.len() as u32);
        } else {
            // A settled row can start or stop matching, so the old rows are tested again too.
            let matching = index.entries().skip(first).filter(|(_, entry)| {
                let capture = usize::from(entry.capture);
                let holds_text = |term: usize| self.scans[capture].hits.contains(&(term as u32, entry.seq));
                filter.matches(&index.facts(entry, &captures[capture].lowercase_server), holds_text)
            });
            self.matches = matching.map(|(id, _)| id).collect();
        }
        self.is_current = true;
        Ok(())
    }
}

impl TextScan {
    fn advance(&mut self, filter: &Filter, capture: &Followed) -> Result<()> {
        self.last_summary = capture.last_summary;
        let scanned = capture.reader.each_raw(self.last_seq, |seq, row, raw| {
            let found = (0..).zip(filter.texts()).filter(|(_, text)| text.is_match(raw));
            self.hits.extend(found.map(|(term, _)| (term, row as u32)));
            self.last_seq = seq;
        });
        if matches!(scanned, Err(Error::Missing(_))) { Ok(()) } else { scanned }
    }
}
