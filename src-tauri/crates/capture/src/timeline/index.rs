//! A few dozen bytes for each row: enough to order and filter it, and to find the rest on disk.

use indexmap::IndexSet;
use merak_wire::filter::Facts;
use merak_wire::{Direction, RowKind, RowStatus, RowSummary};

#[derive(Debug, Default)]
pub struct Index {
    entries: Vec<Entry>,
    /// For each capture, the ids of its rows in the order of their sequence numbers.
    ids_by_capture: Vec<Vec<u32>>,
    classes: IndexSet<Class>,
    /// In lower case.
    names: IndexSet<String>,
    end: i64,
}

/// Packed, which saves an eighth.
#[derive(Debug, Clone, Copy)]
#[repr(Rust, packed(4))]
pub struct Entry {
    pub time: i64,
    pub seq: u32,
    /// The id of the row's latest summary in its capture.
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
}

/// What many rows have in common. A filter judges it once for all of them.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Class {
    capture: u32,
    method: u32,
    target: u32,
    kind: RowKind,
    status: RowStatus,
    direction: Direction,
    is_step: bool,
}

impl Index {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn get(&self, id: u32) -> Option<&Entry> {
        self.entries.get(id as usize)
    }

    pub fn entries_from(&self, first: usize) -> impl Iterator<Item = (u32, &Entry)> {
        (first as u32..).zip(&self.entries[first..])
    }

    pub fn class_count(&self) -> usize {
        self.classes.len()
    }

    pub fn capture_of(&self, entry: &Entry) -> usize {
        self.classes[entry.class as usize].capture as usize
    }

    pub fn span(&self, first: usize) -> (i64, i64) {
        (self.entries.get(first).map_or(self.end, |entry| entry.time), self.end)
    }

    pub fn find(&self, capture: usize, seq: u64) -> Option<u32> {
        let (ids, seq_of) = (self.ids_by_capture.get(capture)?, |&id: &u32| self.entries[id as usize].seq.into());
        // Most rows that are looked for are new.
        ids.last().filter(|last| seq_of(last) >= seq)?;
        ids.binary_search_by_key(&seq, seq_of).ok().map(|place| ids[place])
    }

    /// Adds a row, or replaces what is known of it.
    pub fn put(&mut self, capture: usize, summary_id: u32, row: &RowSummary) {
        let class = Class {
            capture: capture as u32,
            method: self.intern(&row.method),
            target: self.intern(&row.target),
            kind: row.kind,
            status: row.status,
            direction: row.direction,
            is_step: row.under.is_some(),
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
        match self.find(capture, row.seq) {
            Some(id) => self.entries[id as usize] = entry,
            None => {
                self.ids_by_capture.resize_with(self.ids_by_capture.len().max(capture + 1), Vec::new);
                self.ids_by_capture[capture].push(self.entries.len() as u32);
                self.entries.push(entry);
            }
        }
    }

    /// Interleaves by time the rows that were just read one capture after another. Earlier ids never change.
    pub fn sort_from(&mut self, first: usize) {
        if self.entries[first..].is_sorted_by_key(|entry| entry.time) {
            return;
        }
        // In place, since a second copy of a million rows would stay with the process.
        self.entries[first..].sort_unstable_by_key(|entry| (entry.time, entry.seq));
        for ids in &mut self.ids_by_capture {
            ids.truncate(ids.partition_point(|&id| (id as usize) < first));
        }
        for id in first..self.entries.len() {
            let capture = self.capture_of(&self.entries[id]);
            self.ids_by_capture[capture].push(id as u32);
        }
        // A clock that was set back leaves a capture's rows out of their own order.
        for ids in &mut self.ids_by_capture {
            ids.sort_by_key(|&id| self.entries[id as usize].seq);
        }
    }

    pub fn facts<'a>(&'a self, entry: &Entry, server: &'a str) -> Facts<'a> {
        let Class { method, target, kind, status, direction, is_step, .. } = self.classes[entry.class as usize];
        let (method, target) = (&self.names[method as usize], &self.names[target as usize]);
        Facts {
            server,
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
