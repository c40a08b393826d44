//! The rows that match one filter. Free text is searched once a record, however often the filter is asked for.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use merak_wire::filter::Filter;
use parking_lot::RwLock;
use rayon::prelude::*;

use super::{Followed, State};
use crate::{Error, Result};

#[derive(Debug, Default)]
pub struct Search {
    matches: Arc<Vec<u32>>,
    /// The version of the index that the matches are of.
    version: u64,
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
    pub fn matches(&mut self, filter: &Filter, state: &RwLock<State>) -> Result<Arc<Vec<u32>>> {
        let version = state.read().index.version();
        if self.version != version {
            if !filter.texts().is_empty() {
                let captures = state.read().captures.clone();
                self.scan(filter, &captures)?;
            }
            self.pick_rows(filter, &state.read());
            self.version = version;
        }
        Ok(self.matches.clone())
    }

    fn scan(&mut self, filter: &Filter, captures: &[Followed]) -> Result<()> {
        self.scans.resize_with(captures.len(), TextScan::default);
        let all = self.scans.par_iter_mut().zip(captures);
        let behind = all.filter(|(scan, capture)| !capture.is_removed && scan.last_summary != capture.last_summary);
        behind.try_for_each(|(scan, capture)| scan.advance(filter, capture))
    }

    fn pick_rows(&mut self, filter: &Filter, State { captures, index }: &State) {
        let matches = Arc::make_mut(&mut self.matches);
        if let Some(ids) = index.unbroken_ids().filter(|ids| filter.is_empty() && matches.first() == Some(&ids.start)) {
            return matches.extend(ids.skip(matches.len()));
        }
        // A settled row can start or stop matching, so the old rows are tested again too.
        let (mut verdicts, (origin, _)) = (vec![None; index.class_count()], index.span());
        let matching = index.shown().filter(|(_, entry)| {
            let holds_text =
                |term: usize| self.scans.get(index.capture_of(entry)).is_some_and(|scan| scan.holds(term, entry.seq));
            *verdicts[entry.class as usize].get_or_insert_with(|| filter.admits_class(&index.facts(entry, captures)))
                && filter.admits_row(entry.millis_since(origin), entry.millis(), entry.bytes.into(), holds_text)
        });
        matches.clear();
        matches.extend(matching.map(|(id, _)| id));
    }
}

impl TextScan {
    fn holds(&self, term: usize, row: u32) -> bool {
        self.hits.get(term).is_some_and(|rows| rows.contains(row as usize))
    }

    fn advance(&mut self, filter: &Filter, capture: &Followed) -> Result<()> {
        self.hits.resize_with(filter.texts().len(), FixedBitSet::new);
        // A pattern that threads share makes them take turns at its scratch space.
        let texts = filter.texts().to_vec();
        let scanned = capture.reader.each_raw(self.last_seq, |row, raw| {
            for (rows, _) in self.hits.iter_mut().zip(&texts).filter(|(_, text)| text.is_match(raw)) {
                rows.grow_and_insert(row as u32 as usize);
            }
        });
        match scanned {
            Err(Error::Missing(_)) => {}
            scanned => self.last_seq = scanned?,
        }
        self.last_summary = capture.last_summary;
        Ok(())
    }
}
