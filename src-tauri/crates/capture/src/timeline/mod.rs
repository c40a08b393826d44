//! The merged timeline: one compact index over many captures. Labels and bodies stay on disk until a row is asked for.

mod index;
mod search;

use std::path::Path;

use merak_wire::RowSummary;
use merak_wire::filter::{Facts, Filter, FilterError};

use self::index::Index;
use self::search::Search;
use crate::{Error, Reader, Result};

#[derive(Debug, Default)]
pub struct Timeline {
    captures: Vec<Followed>,
    index: Index,
    /// Rows before this id were cleared from view.
    first_shown: usize,
    /// The last few filters with their matches, most recent last.
    searches: Vec<Search>,
}

#[derive(Debug)]
struct Followed {
    reader: Reader,
    lowercase_server: String,
    last_summary: u32,
    is_live: bool,
}

impl Followed {
    /// A script can make thousands of captures while the window is open, and each would hold file handles.
    fn rest(&mut self, number: usize) {
        const ALWAYS_OPEN: usize = 64;
        if !self.is_live && number >= ALWAYS_OPEN {
            self.reader.release();
        }
    }
}

#[derive(Debug, Clone)]
pub struct TimelineRow {
    pub id: u32,
    pub summary: RowSummary,
}

#[derive(Debug)]
pub struct Page {
    pub rows: Vec<TimelineRow>,
    pub matched: usize,
    pub total: usize,
    /// From the first row's start to the last one's end, in microseconds.
    pub span: (i64, i64),
}

impl Timeline {
    /// Starts following a capture. Its rows appear with the next [`Self::refresh`].
    pub fn add(&mut self, path: &Path) -> Result<()> {
        match self.captures.iter_mut().find(|capture| capture.reader.path() == path) {
            Some(known) => known.is_live = true,
            None => {
                let reader = Reader::open(path)?;
                let lowercase_server = reader.meta().server.to_lowercase();
                self.captures.push(Followed { reader, lowercase_server, last_summary: 0, is_live: true });
            }
        }
        Ok(())
    }

    /// Reads what live captures have gained, and says whether there was anything.
    pub fn refresh(&mut self) -> Result<bool> {
        let (first_new, mut has_changed, mut outcome) = (self.index.len(), false, Ok(()));
        for (number, capture) in self.captures.iter_mut().enumerate() {
            capture.rest(number);
            if !capture.is_live {
                continue;
            }
            // Asked first, so that a writer's last batch is read before its capture counts as finished.
            capture.is_live = capture.reader.is_live();
            outcome = outcome.and(capture.reader.each_summary(capture.last_summary, |id, summary| {
                self.index.put(number, id, &summary);
                (capture.last_summary, has_changed) = (id, true);
            }));
        }
        self.index.sort_from(first_new);
        self.searches.iter_mut().filter(|_| has_changed).for_each(Search::expire);
        outcome.map(|()| has_changed)
    }

    /// Each capture, and whether it was still being written at the last refresh.
    pub fn readers(&self) -> impl Iterator<Item = (&Reader, bool)> {
        self.captures.iter().map(|capture| (&capture.reader, capture.is_live))
    }

    pub fn live(&self) -> impl Iterator<Item = &Reader> {
        self.readers().filter_map(|(reader, is_live)| is_live.then_some(reader))
    }

    pub fn clear(&mut self) {
        self.first_shown = self.index.len();
        self.searches.clear();
    }

    /// Up to `limit` matching rows from `offset`, or the last ones.
    pub fn page(&mut self, filter: &Query, offset: Option<usize>, limit: usize) -> Result<Page> {
        let matches = self.matches(filter)?;
        let matched = matches.len();
        let ids: Vec<_> =
            matches.iter().skip(offset.unwrap_or(matched.saturating_sub(limit))).take(limit).copied().collect();
        let rows = ids.into_iter().filter_map(|id| self.row(id).transpose()).collect::<Result<_>>()?;
        Ok(Page { rows, matched, total: self.index.len() - self.first_shown, span: self.index.span(self.first_shown) })
    }

    /// The ids of all rows that match, in order.
    pub fn matches(&mut self, filter: &Query) -> Result<&[u32]> {
        const KEPT_SEARCHES: usize = 3;
        let known = self.searches.iter().position(|search| search.source() == filter.source);
        let mut search = known.map_or_else(|| Search::new(&filter.source), |place| self.searches.remove(place));
        search.update(&filter.filter, &mut self.captures, &self.index, self.first_shown)?;
        self.searches.drain(..self.searches.len().saturating_sub(KEPT_SEARCHES - 1));
        Ok(self.searches.push_mut(search).matches())
    }

    pub fn row(&self, id: u32) -> Result<Option<TimelineRow>> {
        let Some(entry) = self.index.get(id) else { return Ok(None) };
        match self.captures[self.index.capture_of(entry)].reader.summary(entry.summary) {
            Err(Error::Missing(_)) => Ok(None),
            found => Ok(found?.map(|summary| TimelineRow { id, summary })),
        }
    }

    /// The call that a row is or belongs to, and then up to `limit` of its steps. A row that stands alone has no group.
    pub fn group(&self, row: &TimelineRow, limit: usize) -> Result<Vec<TimelineRow>> {
        let call = row.summary.under.or((row.summary.steps > 0).then_some(row.summary.seq));
        let Some((call, entry)) = call.zip(self.index.get(row.id)) else { return Ok(Vec::new()) };
        let capture = self.index.capture_of(entry);
        let seqs = std::iter::once(call).chain(self.captures[capture].reader.steps_of(call, limit)?);
        seqs.filter_map(|seq| self.row(self.index.find(capture, seq)?).transpose()).collect()
    }

    /// What the index knows of a row, with when it began. Unlike [`Self::row`], this reads nothing from disk.
    pub fn facts(&self, id: u32) -> Option<(i64, Facts<'_>)> {
        let entry = self.index.get(id)?;
        Some((entry.time, self.index.facts(entry, &self.captures[self.index.capture_of(entry)].lowercase_server)))
    }

    /// The capture that a row came from.
    pub fn reader(&self, id: u32) -> Option<&Reader> {
        self.index.get(id).map(|entry| &self.captures[self.index.capture_of(entry)].reader)
    }

    /// The id of the row that holds a record.
    pub fn find(&self, path: &Path, seq: u64) -> Result<Option<u32>> {
        let Some(number) = self.captures.iter().position(|capture| capture.reader.path() == path) else {
            return Ok(None);
        };
        Ok(self.captures[number].reader.row_of(seq)?.and_then(|row| self.index.find(number, row)))
    }
}

/// A filter with the text that it came from, under which its matches are remembered.
#[derive(Debug, Default)]
pub struct Query {
    source: String,
    filter: Filter,
}

impl Query {
    pub fn parse(source: &str) -> std::result::Result<Self, FilterError> {
        Ok(Self { source: source.trim().into(), filter: Filter::parse(source)? })
    }
}
