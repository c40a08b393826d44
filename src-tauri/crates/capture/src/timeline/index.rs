//! A few dozen bytes for each row: enough to order and filter it, and to find the rest on disk.

use std::collections::HashMap;

use merak_wire::filter::Facts;
use merak_wire::{Direction, RowKind, RowStatus, RowSummary};

#[derive(Debug, Default)]
pub struct Index {
    entries: Vec<Entry>,
    /// For each capture, the ids of its rows in the order of their sequence numbers.
    ids_by_capture: Vec<Vec<u32>>,
    names: Vec<String>,
    name_ids: HashMap<String, u32>,
    end: i64,
}

#[derive(Debug, Clone, Copy)]
pub struct Entry {
    pub time: i64,
    pub seq: u32,
    /// The id of the row's latest summary in its capture.
    pub summary: u32,
    /// Not a number while the row is unsettled.
    millis: f32,
    bytes: u32,
    method: u32,
    target: u32,
    pub capture: u16,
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

    pub fn entries(&self) -> impl Iterator<Item = (u32, &Entry)> {
        (0..).zip(&self.entries)
    }

    pub fn span(&self, first: usize) -> (i64, i64) {
        (self.entries.get(first).map_or(self.end, |entry| entry.time), self.end)
    }

    pub fn find(&self, capture: usize, seq: u64) -> Option<u32> {
        let ids = self.ids_by_capture.get(capture)?;
        ids.binary_search_by_key(&seq, |&id| self.entries[id as usize].seq.into()).ok().map(|place| ids[place])
    }

    /// Adds a row, or replaces what is known of it.
    pub fn put(&mut self, capture: usize, summary_id: u32, row: &RowSummary) {
        let entry = Entry {
            time: row.time,
            seq: row.seq as u32,
            summary: summary_id,
            millis: row.duration.map_or(f32::NAN, |micros| micros as f32 / 1000.0),
            bytes: row.bytes.try_into().unwrap_or(u32::MAX),
            method: self.intern(&row.method),
            target: self.intern(&row.target),
            capture: capture as u16,
            kind: row.kind,
            status: row.status,
            direction: row.direction,
            is_step: row.under.is_some(),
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
        self.entries[first..].sort_by_key(|entry| entry.time);
        for ids in &mut self.ids_by_capture {
            ids.truncate(ids.partition_point(|&id| (id as usize) < first));
        }
        for (id, entry) in self.entries.iter().enumerate().skip(first) {
            self.ids_by_capture[usize::from(entry.capture)].push(id as u32);
        }
        // A clock that was set back leaves a capture's rows out of their own order.
        for ids in &mut self.ids_by_capture {
            ids.sort_by_key(|&id| self.entries[id as usize].seq);
        }
    }

    pub fn facts<'a>(&'a self, entry: &Entry, server: &'a str) -> Facts<'a> {
        Facts {
            server,
            method: &self.names[entry.method as usize],
            target: &self.names[entry.target as usize],
            kind: entry.kind,
            status: entry.status,
            direction: entry.direction,
            is_step: entry.is_step,
            millis: Some(entry.millis.into()).filter(|millis: &f64| !millis.is_nan()),
            bytes: entry.bytes.into(),
        }
    }

    fn intern(&mut self, name: &str) -> u32 {
        self.name_ids.get(name).copied().unwrap_or_else(|| {
            self.names.push(name.to_lowercase());
            *self.name_ids.entry(name.into()).or_insert(self.names.len() as u32 - 1)
        })
    }
}
