//! A few dozen bytes for each row: enough to order and filter it, and to find the rest on disk.

use std::collections::HashMap;
use std::ops::Range;

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use merak_wire::filter::Facts;
use merak_wire::{Direction, RowKind, RowStatus, RowSummary};

use super::Followed;
use super::nesting::{Nesting, Role};

#[derive(Debug, Default)]
pub struct Index {
    entries: Vec<Entry>,
    /// For each capture, the ids of its rows in the order of their sequence numbers.
    ids_by_capture: Vec<Vec<u32>>,
    classes: IndexSet<Class, RandomState>,
    /// In lower case.
    names: IndexSet<String, RandomState>,
    /// When the first row on show began.
    start: Option<i64>,
    end: i64,
    /// Rows from this id on are still being read, and their ids may change.
    settled: usize,
    /// Rows before this id were cleared from view.
    first_shown: usize,
    /// Grows whenever a row is added, changed or taken away.
    version: u64,
    /// How many rows from `first_shown` on have been taken away.
    removed: usize,
    nesting: Nesting,
    /// By capture and sequence number, the call of each step that has not been nested yet.
    calls_of_steps: HashMap<(u32, u32), u64>,
    /// Settled rows that have turned out to be a request or a step, and so have to be nested again.
    misplaced: Vec<u32>,
}

/// Packed, which saves an eighth.
#[derive(Debug, Clone, Copy)]
#[repr(Rust, packed(4))]
pub struct Entry {
    pub time: i64,
    pub seq: u32,
    /// The id of the row's latest summary in its capture, or 0 once the row has been taken away.
    pub summary: u32,
    /// Not a number while the row is unsettled.
    millis: f32,
    pub bytes: u32,
    pub class: u32,
}

impl Entry {
    pub fn millis(&self) -> Option<f64> {
        Some(self.millis.into()).filter(|millis: &f64| !millis.is_nan())
    }

    pub fn millis_since(&self, origin: i64) -> f64 {
        self.time.saturating_sub(origin) as f64 / 1000.0
    }

    /// When it was settled, or for a row that takes no time when it began.
    pub fn end(&self) -> i64 {
        self.time.saturating_add((self.millis().unwrap_or(0.0) * 1000.0) as i64)
    }
}

/// What many rows have in common. A filter judges it once for all of them.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Class {
    pub capture: u32,
    pub client: Option<u32>,
    pub role: Role,
    method: u32,
    target: u32,
    pub kind: RowKind,
    pub status: RowStatus,
    direction: Direction,
    is_step: bool,
    is_under_another: bool,
}

impl Index {
    pub fn version(&self) -> u64 {
        self.version
    }

    pub fn get(&self, id: u32) -> Option<&Entry> {
        self.entries[..self.settled].get(id as usize).filter(|entry| entry.summary != 0)
    }

    /// The ids on show, unless a row among them has been taken away.
    pub fn unbroken_ids(&self) -> Option<Range<u32>> {
        (self.removed == 0).then_some(self.first_shown as u32..self.settled as u32)
    }

    pub fn shown(&self) -> impl Iterator<Item = (u32, &Entry)> {
        let entries = (self.first_shown as u32..).zip(&self.entries[self.first_shown..self.settled]);
        entries.filter(|(_, entry)| entry.summary != 0)
    }

    pub fn shown_count(&self) -> usize {
        self.settled - self.first_shown - self.removed
    }

    pub fn clear(&mut self) {
        (self.first_shown, self.removed, self.version) = (self.settled, 0, self.version + 1);
        self.start = None;
        self.nesting.begin_anew();
    }

    pub fn nesting(&self) -> &Nesting {
        &self.nesting
    }

    pub fn class_of(&self, entry: &Entry) -> &Class {
        &self.classes[entry.class as usize]
    }

    pub fn class_count(&self) -> usize {
        self.classes.len()
    }

    pub fn capture_of(&self, entry: &Entry) -> usize {
        self.classes[entry.class as usize].capture as usize
    }

    pub fn span(&self) -> (i64, i64) {
        (self.start.unwrap_or(self.end), self.end)
    }

    fn find_start(&mut self) {
        let start = self.shown().next().map(|(_, entry)| entry.time);
        self.start = start;
    }

    pub fn find(&self, capture: usize, seq: u64) -> Option<u32> {
        let id = self.ids_by_capture.get(capture)?[self.place(capture, seq).ok()?];
        self.get(id).map(|_| id)
    }

    /// Where a row stands among those of its capture, or else where it would.
    fn place(&self, capture: usize, seq: u64) -> Result<usize, usize> {
        let (ids, seq_of) = (&self.ids_by_capture[capture], |&id: &u32| self.entries[id as usize].seq.into());
        // Most rows that are looked for are new.
        if ids.last().is_none_or(|last| seq_of(last) < seq) {
            Err(ids.len())
        } else {
            ids.binary_search_by_key(&seq, seq_of)
        }
    }

    /// The ids of a capture's rows that begin with one of these records, each with its latest summary.
    pub fn rows_within(&self, capture: usize, seqs: Range<u64>) -> Vec<(u32, u32)> {
        let Some(ids) = self.ids_by_capture.get(capture) else { return Vec::new() };
        let [start, end] = [seqs.start, seqs.end].map(|seq| self.place(capture, seq).unwrap_or_else(|place| place));
        ids[start..end].iter().map(|&id| (id, self.entries[id as usize].summary)).collect()
    }

    /// Takes settled rows of one capture away. No other row's id changes.
    pub fn remove(&mut self, capture: usize, ids: impl Iterator<Item = u32>) {
        for id in ids {
            self.entries[id as usize].summary = 0;
            self.removed += usize::from(id as usize >= self.first_shown);
        }
        let Self { entries, ids_by_capture, .. } = self;
        ids_by_capture.get_mut(capture).into_iter().for_each(|ids| ids.retain(|&id| entries[id as usize].summary != 0));
        self.find_start();
        self.version += 1;
    }

    /// Adds a row, or replaces what is known of it.
    pub fn put(&mut self, capture: usize, summary_id: u32, row: &RowSummary) {
        self.ids_by_capture.resize_with(self.ids_by_capture.len().max(capture + 1), Vec::new);
        let above = row.under.and_then(|seq| self.place(capture, seq).ok());
        let above = above.map(|place| &self.entries[self.ids_by_capture[capture][place] as usize]);
        let is_asked_for = above.is_some_and(|above| self.class_of(above).kind.asks_for_calls());
        let class = Class {
            capture: capture as u32,
            client: row.client,
            role: Role::of(row),
            is_under_another: row.under.is_some(),
            method: self.intern(&row.method),
            target: self.intern(&row.target),
            kind: row.kind,
            status: row.status,
            direction: row.direction,
            is_step: row.under.is_some() && !is_asked_for,
        };
        let entry = Entry {
            time: row.time,
            seq: row.seq as u32,
            summary: summary_id,
            millis: row.duration.map_or(f32::NAN, |micros| micros as f32 / 1000.0),
            bytes: row.bytes.try_into().unwrap_or(u32::MAX),
            class: self.classes.insert_full(class).0 as u32,
        };
        self.end = self.end.max(row.time.saturating_add(row.duration.unwrap_or(0)));
        let needs_nesting = match self.place(capture, row.seq) {
            Ok(place) => {
                let id = self.ids_by_capture[capture][place];
                let before = std::mem::replace(&mut self.entries[id as usize], entry);
                let [before, now] = [&before, &entry].map(|entry| self.class_of(entry));
                let has_moved = (before.role, before.is_under_another) != (now.role, now.is_under_another);
                self.misplaced.extend(Some(id).filter(|&id| has_moved && (id as usize) < self.settled));
                has_moved
            }
            Err(place) => {
                self.ids_by_capture[capture].insert(place, self.entries.len() as u32);
                self.entries.push(entry);
                true
            }
        };
        if let Some(call) = row.under.filter(|_| needs_nesting) {
            self.calls_of_steps.insert((capture as u32, entry.seq), call);
        }
    }

    /// Puts the rows that were just read in their order, and under the rows that they belong to.
    pub fn settle(&mut self) {
        let first = std::mem::replace(&mut self.settled, self.entries.len());
        self.version += 1;
        self.interleave(first);
        self.find_start();
        let (mut nesting, calls_of_steps) =
            (std::mem::take(&mut self.nesting), std::mem::take(&mut self.calls_of_steps));
        let misplaced = std::mem::take(&mut self.misplaced);
        misplaced.iter().for_each(|&id| nesting.detach(id));
        for id in misplaced.into_iter().chain(first as u32..self.settled as u32) {
            let entry = &self.entries[id as usize];
            let class = self.class_of(entry);
            let call = class.is_under_another.then(|| calls_of_steps.get(&(class.capture, entry.seq))).flatten();
            nesting.place(self, id, call.and_then(|&call| self.find(class.capture as usize, call)));
        }
        self.nesting = nesting;
    }

    /// Interleaves by time the rows that were read one capture after another. Earlier ids never change.
    fn interleave(&mut self, first: usize) {
        if self.entries[first..].is_sorted_by_key(|entry| entry.time) {
            return;
        }
        // In place, since a second copy of a million rows would stay with the process.
        self.entries[first..].sort_unstable_by_key(|entry| (entry.time, entry.seq));
        for ids in &mut self.ids_by_capture {
            ids.retain(|&id| (id as usize) < first);
        }
        for id in first..self.entries.len() {
            let capture = self.capture_of(&self.entries[id]);
            self.ids_by_capture[capture].push(id as u32);
        }
        // A clock that was set back leaves a capture's rows out of their own order, and so does a gap's note.
        for ids in &mut self.ids_by_capture {
            ids.sort_by_key(|&id| self.entries[id as usize].seq);
        }
    }

    pub fn facts<'a>(&'a self, entry: &Entry, captures: &'a [Followed]) -> Facts<'a> {
        let Class { method, target, kind, status, direction, is_step, .. } = self.classes[entry.class as usize];
        let (method, target) = (&self.names[method as usize], &self.names[target as usize]);
        let capture = &captures[self.capture_of(entry)];
        Facts {
            server: &capture.lowercase_title,
            source: capture.reader.meta().source.as_str(),
            start_millis: entry.millis_since(self.span().0),
            method,
            target,
            kind,
            status,
            direction,
            is_step,
            millis: entry.millis(),
            bytes: entry.bytes.into(),
        }
    }

    fn intern(&mut self, name: &str) -> u32 {
        self.names.get_index_of(name).unwrap_or_else(|| self.names.insert_full(name.to_lowercase()).0) as u32
    }
}
