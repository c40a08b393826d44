//! The rows that match one filter. Free text is searched once a record, however often the filter is asked for.

use std::collections::HashSet;

use merak_wire::filter::Filter;

use super::Followed;
use super::index::Index;
use crate::Result;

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

    pub fn update(&mut self, filter: &Filter, captures: &[Followed], index: &Index, first: usize) -> Result<()> {
        if self.is_current {
            return Ok(());
        }
        self.scans.resize_with(captures.len(), TextScan::default);
        for (scan, capture) in self.scans.iter_mut().zip(captures).filter(|_| !filter.texts().is_empty()) {
            capture.reader.each_raw(scan.last_seq, |seq, row, raw| {
                let found = (0..).zip(filter.texts()).filter(|(_, text)| text.is_match(raw));
                scan.hits.extend(found.map(|(term, _)| (term, row as u32)));
                scan.last_seq = seq;
            })?;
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
