//! The merged timeline: one compact index over many captures. Labels and bodies stay on disk until a row is asked for.
//!
//! Threads share it without a lock of their own. Its index is locked only for work in memory, never while a file is
//! read, so a long text search delays nothing but the same search.

mod index;
mod nesting;
mod outline;
mod overview;
mod search;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use merak_wire::RowSummary;
use merak_wire::filter::{Facts, Filter, FilterError};
use parking_lot::{Mutex, RwLock};

use self::index::Index;
pub use self::nesting::FoldKind;
use self::nesting::Role;
pub use self::outline::Fold;
use self::outline::{Outline, ancestors};
pub use self::overview::{Lane, Mark, MarkKind, Overview};
use self::search::Search;
use crate::writer::WrittenRows;
use crate::{Error, Gap, Reader, Result};

/// Recording waits no longer than this for whoever is using the timeline.
const WRITER_PATIENCE: Duration = Duration::from_millis(10);

type RowIds = Arc<Vec<u32>>;

#[derive(Debug, Default)]
pub struct Timeline {
    state: RwLock<State>,
    /// Held by whoever adds rows or takes them away.
    updating: Mutex<()>,
    /// The last few filters with their matches, most recent last.
    searches: Mutex<IndexMap<String, Arc<Mutex<Search>>>>,
    /// Locked after the state.
    outline: Mutex<Outline>,
}

#[derive(Debug, Default)]
struct State {
    captures: Vec<Followed>,
    index: Index,
}

#[derive(Debug, Clone)]
struct Followed {
    reader: Reader,
    lowercase_title: Arc<str>,
    last_summary: u32,
    /// Some of its rows are in the index, and show after the next refresh.
    has_grown: bool,
    is_live: bool,
    gaps: Arc<[Gap]>,
    /// It keeps its place, since the index knows captures by that.
    is_removed: bool,
}

impl State {
    fn put<'a>(&mut self, number: usize, summaries: impl Iterator<Item = (u32, &'a RowSummary)>) {
        let capture = &mut self.captures[number];
        for (id, summary) in summaries {
            self.index.put(number, id, summary);
            (capture.last_summary, capture.has_grown) = (id, true);
        }
    }

    fn number_of(&self, path: &Path) -> Option<usize> {
        self.captures.iter().position(|capture| !capture.is_removed && capture.reader.path() == path)
    }
}

#[derive(Debug, Clone)]
pub struct TimelineRow {
    pub id: u32,
    pub summary: RowSummary,
}

/// A row where a page shows it.
#[derive(Debug)]
pub struct Line {
    pub id: u32,
    pub summary: RowSummary,
    /// Its place among the matches, which are in the order of time.
    pub place: usize,
    /// How many rows it stands under.
    pub depth: usize,
    pub fold: Option<Fold>,
}

#[derive(Debug)]
pub struct Page {
    pub rows: Vec<Line>,
    /// How many of the matches no fold hides.
    pub lines: usize,
    pub matched: usize,
    pub total: usize,
    /// From the first row's start to the last one's end, in microseconds.
    pub span: (i64, i64),
}

impl Timeline {
    /// Starts following a capture. Its rows appear with the next [`Self::refresh`].
    pub fn add(&self, path: &Path) -> Result<()> {
        let reader = Reader::open(path)?;
        let _updating = self.updating.lock();
        let mut state = self.state.write();
        match state.number_of(path) {
            Some(number) => state.captures[number].is_live = true,
            None => {
                let lowercase_title = reader.meta().title().to_lowercase().into();
                state.captures.push(Followed {
                    reader,
                    lowercase_title,
                    last_summary: 0,
                    has_grown: false,
                    is_live: true,
                    gaps: Arc::default(),
                    is_removed: false,
                });
            }
        }
        Ok(())
    }

    /// Shows and filters a capture's rows by its server's new name. The file keeps the old one.
    pub fn rename(&self, path: &Path, server_name: &str) -> Result<()> {
        let reader = Reader::open_as(path, Some(server_name))?;
        let _updating = self.updating.lock();
        let mut state = self.state.write();
        if let Some(number) = state.number_of(path) {
            let capture = &mut state.captures[number];
            (capture.lowercase_title, capture.reader) = (reader.meta().title().to_lowercase().into(), reader);
        }
        drop(state);
        self.searches.lock().clear();
        Ok(())
    }

    /// Takes a capture and its rows away, and says whether it was there.
    pub fn remove(&self, path: &Path) -> bool {
        let _updating = self.updating.lock();
        let mut state = self.state.write();
        let Some(number) = state.number_of(path) else { return false };
        let capture = &mut state.captures[number];
        (capture.is_live, capture.is_removed) = (false, true);
        capture.reader.set_stays_open(false);
        state.index.settle();
        let rows = state.index.rows_within(number, 0..u64::MAX);
        state.index.remove(number, rows.into_iter().map(|(id, _)| id));
        true
    }

    /// Reads what live captures have gained, and says whether there was anything.
    pub fn refresh(&self) -> Result<bool> {
        let _updating = self.updating.lock();
        let live: Vec<_> = {
            let state = self.state.read();
            let live = state.captures.iter().enumerate().filter(|(_, capture)| capture.is_live);
            live.map(|(number, capture)| (number, capture.clone())).collect()
        };
        let (mut grown, mut outcome) = (Vec::new(), Ok(()));
        for (number, Followed { reader, last_summary, .. }) in live {
            // Asked first, so that a writer's last batch is read before its capture counts as finished.
            let is_live = reader.is_live();
            reader.set_stays_open(is_live);
            outcome = outcome.and(reader.each_summary_slice(last_summary, |slice| {
                self.state.write().put(number, slice.iter().map(|(id, summary)| (*id, summary)));
            }));
            let capture = &mut self.state.write().captures[number];
            capture.is_live = is_live;
            grown.extend(std::mem::take(&mut capture.has_grown).then_some((number, reader)));
        }
        let has_changed = !grown.is_empty();
        if has_changed {
            self.state.write().index.settle();
        }
        for (number, reader) in grown {
            outcome = outcome.and(self.take_gaps(number, &reader));
        }
        outcome.map(|()| has_changed)
    }

    /// Takes what a capture's writer has just committed. What it passes over, the next refresh reads from the file.
    pub(crate) fn take_written(&self, path: &Path, rows: &WrittenRows<'_>) {
        let Some(_updating) = self.updating.try_lock_for(WRITER_PATIENCE) else { return };
        let Some(mut state) = self.state.try_write_for(WRITER_PATIENCE) else { return };
        let is_next = |capture: &Followed| capture.is_live && capture.last_summary == rows.after;
        if let Some(number) = state.number_of(path).filter(|&number| is_next(&state.captures[number])) {
            state.put(number, (rows.after + 1..).zip(rows.summaries.iter().copied()));
        }
    }

    /// Reads a capture's gaps, and takes away the rows that the budget has removed since the last time.
    fn take_gaps(&self, number: usize, reader: &Reader) -> Result<()> {
        let gaps: Arc<[Gap]> = reader.gaps()?.into();
        let known = std::mem::replace(&mut self.state.write().captures[number].gaps, gaps.clone());
        for seqs in gaps.iter().filter_map(|gap| gap.removed.clone().filter(|_| !known.contains(gap))) {
            let rows = self.state.read().index.rows_within(number, seqs);
            let are_missing = reader.missing_summaries(rows.iter().map(|(_, summary)| *summary))?;
            let missing = rows.iter().zip(are_missing).filter_map(|((id, _), is_missing)| is_missing.then_some(*id));
            self.state.write().index.remove(number, missing);
        }
        Ok(())
    }

    /// Each capture, and whether it was still being written at the last refresh.
    pub fn readers(&self) -> Vec<(Reader, bool)> {
        let state = self.state.read();
        let captures = state.captures.iter().filter(|capture| !capture.is_removed);
        captures.map(|capture| (capture.reader.clone(), capture.is_live)).collect()
    }

    pub fn live(&self) -> Vec<Reader> {
        let state = self.state.read();
        state.captures.iter().filter(|capture| capture.is_live).map(|capture| capture.reader.clone()).collect()
    }

    /// The captures that lack traffic, each with its gaps, as of the last refresh.
    pub fn gaps(&self) -> Vec<(Reader, Arc<[Gap]>)> {
        let state = self.state.read();
        let incomplete = state.captures.iter().filter(|capture| !capture.is_removed && !capture.gaps.is_empty());
        incomplete.map(|capture| (capture.reader.clone(), capture.gaps.clone())).collect()
    }

    pub fn clear(&self) {
        self.state.write().index.clear();
    }

    /// From the first row's start to the last one's end, in microseconds.
    pub fn span(&self) -> (i64, i64) {
        self.state.read().index.span()
    }

    /// Up to `limit` lines from `offset`, or the last ones.
    pub fn page(&self, query: &Query, offset: Option<usize>, limit: usize) -> Result<Page> {
        let (matches, lines) = self.matches_and_lines(query)?;
        let ids = lines.iter().copied().skip(offset.unwrap_or(lines.len().saturating_sub(limit))).take(limit);
        // Read capture by capture, since only a few captures stay open at a time.
        let mut ids: Vec<_> = ids.enumerate().collect();
        ids.sort_by_cached_key(|&(_, id)| self.locate(id).map(|(number, ..)| number));
        let mut rows = Vec::new();
        for (order, id) in ids {
            rows.extend(self.row(id)?.map(|row| (order, row)));
        }
        rows.sort_unstable_by_key(|(order, _)| *order);
        let state = self.state.read();
        let (index, outline) = (&state.index, self.outline.lock());
        let line = |(_, TimelineRow { id, summary })| Line {
            id,
            summary,
            place: matches.binary_search(&id).unwrap_or_default(),
            depth: if query.is_outline { ancestors(index, id, &matches).len() } else { 0 },
            fold: query.is_outline.then(|| outline.fold_of(index, id, &matches)).flatten(),
        };
        let rows = rows.into_iter().map(line).collect();
        Ok(Page { rows, lines: lines.len(), matched: matches.len(), total: index.shown_count(), span: index.span() })
    }

    fn matches_and_lines(&self, query: &Query) -> Result<(RowIds, RowIds)> {
        let version = self.state.read().index.version();
        let matches = self.matches(query)?;
        if !query.is_outline {
            return Ok((matches.clone(), matches));
        }
        let state = self.state.read();
        let lines = self.outline.lock().lines(&state.index, &query.source, version, &matches);
        Ok((matches, lines))
    }

    /// Opens or shuts the fold under a row.
    pub fn set_open(&self, id: u32, is_open: bool) {
        let state = self.state.read();
        self.outline.lock().set_open(&state.index, id, is_open);
    }

    /// Opens whatever folds hide a row, and gives its line. It has none if it does not match.
    pub fn reveal(&self, query: &Query, id: u32) -> Result<Option<usize>> {
        let (matches, lines) = self.matches_and_lines(query)?;
        let line_among = |lines: &[u32]| lines.iter().position(|&line| line == id);
        if let Some(line) = line_among(&lines) {
            return Ok(Some(line));
        }
        if matches.binary_search(&id).is_ok() {
            let above = ancestors(&self.state.read().index, id, &matches);
            above.into_iter().for_each(|ancestor| self.set_open(ancestor, true));
        }
        Ok(line_among(&self.matches_and_lines(query)?.1))
    }

    /// The rows of stderr that go with a row, in order: its whole block, or what was written during its call or start.
    pub fn stderr_of(&self, id: u32) -> Vec<u32> {
        let state = self.state.read();
        let (index, nesting) = (&state.index, state.index.nesting());
        let is_stderr = |id: &u32| index.get(*id).is_some_and(|entry| index.class_of(entry).role == Role::Stderr);
        let children = |id| nesting.group_under(id).into_iter().flat_map(|group| group.children.iter().copied());
        let first_lines = match is_stderr(&id) {
            true => vec![nesting.parent_of(id).filter(is_stderr).unwrap_or(id)],
            false => children(id).filter(is_stderr).collect(),
        };
        first_lines.into_iter().flat_map(|first| std::iter::once(first).chain(children(first))).collect()
    }

    /// The timeline's span in `columns` equal parts, of which there is at least one.
    pub fn overview(&self, columns: usize) -> Overview {
        Overview::of(&self.state.read(), columns.max(1))
    }

    /// The ids of all rows that match, in order.
    pub fn matches(&self, filter: &Query) -> Result<RowIds> {
        const KEPT_SEARCHES: usize = 3;
        let search = {
            let mut searches = self.searches.lock();
            let search = searches.shift_remove(&filter.source).unwrap_or_default();
            let outdated = searches.len().saturating_sub(KEPT_SEARCHES - 1);
            searches.drain(..outdated);
            searches.insert(filter.source.clone(), search.clone());
            search
        };
        search.lock().matches(&filter.filter, &self.state)
    }

    /// The number and reader of a row's capture, and the row's latest summary in it.
    fn locate(&self, id: u32) -> Option<(usize, Reader, u32)> {
        let state = self.state.read();
        let entry = state.index.get(id)?;
        let number = state.index.capture_of(entry);
        Some((number, state.captures[number].reader.clone(), entry.summary))
    }

    pub fn row(&self, id: u32) -> Result<Option<TimelineRow>> {
        let Some((_, reader, summary)) = self.locate(id) else { return Ok(None) };
        match reader.summary(summary) {
            Err(Error::Missing(_)) => Ok(None),
            found => Ok(found?.map(|summary| TimelineRow { id, summary })),
        }
    }

    /// The call that a row is or belongs to, and then up to `limit` of its steps. A row that stands alone has no group.
    pub fn group(&self, row: &TimelineRow, limit: usize) -> Result<Vec<TimelineRow>> {
        let call = (row.summary.steps > 0).then_some(row.summary.seq).or(row.summary.under);
        let Some((call, (number, reader, _))) = call.zip(self.locate(row.id)) else { return Ok(Vec::new()) };
        let seqs = std::iter::once(call).chain(reader.steps_of(call, limit)?);
        let ids = seqs.filter_map(|seq| self.state.read().index.find(number, seq));
        ids.filter_map(|id| self.row(id).transpose()).collect()
    }

    /// Gives `read` when a row began and what the index knows of it. Unlike [`Self::row`], this reads nothing from
    /// disk. `read` must be quick, and must not use the timeline.
    pub fn with_facts<T>(&self, id: u32, read: impl FnOnce(i64, Facts<'_>) -> T) -> Option<T> {
        let state = self.state.read();
        let entry = state.index.get(id)?;
        Some(read(entry.time, state.index.facts(entry, &state.captures)))
    }

    /// The capture that a row came from.
    pub fn reader(&self, id: u32) -> Option<Reader> {
        self.locate(id).map(|(_, reader, _)| reader)
    }

    /// The id of the row that holds a record.
    pub fn find(&self, path: &Path, seq: u64) -> Result<Option<u32>> {
        let capture = {
            let state = self.state.read();
            state.number_of(path).map(|number| (number, state.captures[number].reader.clone()))
        };
        let Some((number, reader)) = capture else { return Ok(None) };
        Ok(reader.row_of(seq)?.and_then(|row| self.state.read().index.find(number, row)))
    }
}

/// A filter with the text that it came from, under which its matches are remembered.
#[derive(Debug, Default)]
pub struct Query {
    source: String,
    filter: Filter,
    is_outline: bool,
}

impl Query {
    pub fn parse(source: &str) -> std::result::Result<Self, FilterError> {
        Ok(Self { source: source.trim().into(), filter: Filter::parse(source)?, is_outline: false })
    }

    /// Has pages show each row under the one that it belongs to, and not in the order of time.
    #[must_use]
    pub fn outlined(self, is_outline: bool) -> Self {
        Self { is_outline, ..self }
    }
}
