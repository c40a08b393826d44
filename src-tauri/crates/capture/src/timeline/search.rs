//! The rows that match one filter. Free text is searched once a record, however often the filter is asked for.

use fixedbitset::FixedBitSet;
use merak_wire::filter::Filter;
use rayon::prelude::*;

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
    /// For each text term, the rows that hold its text.
    hits: Vec<FixedBitSet>,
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
        if !filter.texts().is_empty() {
            let all = self.scans.par_iter_mut().zip(captures.par_iter_mut()).enumerate();
            let behind = all.filter(|(_, (scan, capture))| scan.last_summary != capture.last_summary);
            behind.try_for_each(|(number, (scan, capture))| {
                scan.advance(filter, capture).map(|()| capture.rest(number))
            })?;
        }
        if filter.is_empty() {
            self.matches.extend((first + self.matches.len()) as u32..index.len() as u32);
        } else {
            // A settled row can start or stop matching, so the old rows are tested again too.
            let mut verdicts = vec![None; index.class_count()];
            let matching = index.entries_from(first).filter(|(_, entry)| {
                let server = || &captures[index.capture_of(entry)].lowercase_server;
                let holds_text = |term: usize| self.scans[index.capture_of(entry)].holds(term, entry.seq);
                *verdicts[entry.class as usize]
                    .get_or_insert_with(|| filter.admits_class(&index.facts(entry, server())))
                    && filter.admits_row(entry.millis(), entry.bytes.into(), holds_text)
            });
            self.matches.clear();
            self.matches.extend(matching.map(|(id, _)| id));
        }
        self.is_current = true;
        Ok(())
    }
}

impl TextScan {
    fn holds(&self, term: usize, row: u32) -> bool {
        self.hits.get(term).is_some_and(|rows| rows.contains(row as usize))
    }

    fn advance(&mut self, filter: &Filter, capture: &Followed) -> Result<()> {
        self.last_summary = capture.last_summary;
        self.hits.resize_with(filter.texts().len(), FixedBitSet::new);
        // A pattern that threads share makes them take turns at its scratch space.
        let texts = filter.texts().to_vec();
        let scanned = capture.reader.each_raw(self.last_seq, |seq, row, raw| {
            for (rows, _) in self.hits.iter_mut().zip(&texts).filter(|(_, text)| text.is_match(raw)) {
                rows.grow_and_insert(row as u32 as usize);
            }
            self.last_seq = seq;
        });
        if matches!(scanned, Err(Error::Missing(_))) { Ok(()) } else { scanned }
    }
}
