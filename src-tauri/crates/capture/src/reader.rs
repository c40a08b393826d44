//! Reading a capture, finished or still being written. It never changes the file.

use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use merak_wire::text::counted;
use merak_wire::{GapCause, Record, RowSummary};
use rusqlite::{Connection, OptionalExtension, Params, Row};

use crate::connections::{self, Idle};
use crate::lock::{self, WriterState};
use crate::{Error, InFile, Meta, Result, format, version1};

// A scan reads in slices, since the writer's log grows for as long as any one query is open.
const SLICE_ROWS: usize = 2048;
const SLICE_BYTES: usize = 1 << 20;

/// Cheap to clone, and usable from several threads at once.
#[derive(Debug, Clone)]
pub struct Reader(Arc<Opened>);

#[derive(Debug)]
struct Opened {
    id: u64,
    path: PathBuf,
    meta: Meta,
    version: u32,
    stays_open: AtomicBool,
}

impl Drop for Opened {
    fn drop(&mut self) {
        connections::close_all(|idle| idle.reader == self.id);
    }
}

/// A place where a capture lacks traffic.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Gap {
    /// The note that stands in its place.
    pub seq: u64,
    pub cause: GapCause,
    pub message: String,
    /// The records that were there once, if the budget took them.
    pub(crate) removed: Option<Range<u64>>,
}

impl Gap {
    /// Whether it stands for any of these records, which were to be kept.
    pub fn has_swallowed(&self, records: &RangeInclusive<u64>) -> bool {
        match &self.removed {
            Some(removed) => removed.start <= *records.end() && *records.start() < removed.end,
            None => self.cause == GapCause::WriteFailed && records.contains(&self.seq),
        }
    }
}

/// One line for all of a capture's gaps, if it has any.
pub fn describe_gaps(gaps: &[Gap]) -> Option<String> {
    let (first, others) = gaps.split_first()?;
    let more = if others.is_empty() { String::new() } else { format!(" (and {})", counted(others.len(), "more gap")) };
    Some(format!("{}{more}", first.message))
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_as(path, None)
    }

    /// With a `server_name` in place of the one that the capture began with.
    pub(crate) fn open_as(path: &Path, server_name: Option<&str>) -> Result<Self> {
        static LAST_ID: AtomicU64 = AtomicU64::new(0);
        let (db, version) = connections::open(path)?;
        let version = version.ok_or_else(|| Error::Foreign(path.into()))?;
        let meta = if version == 1 { version1::read_meta(&db) } else { format::read_meta(&db) }.in_file(path)?;
        let meta = Meta { server_name: server_name.map_or(meta.server_name, Into::into), ..meta };
        let id = LAST_ID.fetch_add(1, Ordering::Relaxed);
        let reader = Self(Arc::new(Opened { id, path: path.into(), meta, version, stays_open: false.into() }));
        reader.put_back(db);
        Ok(reader)
    }

    pub fn path(&self) -> &Path {
        &self.0.path
    }

    pub fn meta(&self) -> &Meta {
        &self.0.meta
    }

    pub fn is_live(&self) -> bool {
        lock::is_live(self.path())
    }

    /// The number of the last record.
    pub fn count(&self) -> Result<u64> {
        self.cut_short_note()?.map_or_else(|| self.query(format::last_seq), |note| Ok(note.seq))
    }

    pub fn record(&self, seq: u64) -> Result<Option<Record>> {
        match self.one("SELECT * FROM records WHERE seq = ?", [seq], |row| self.read_record(row))? {
            None => Ok(self.cut_short_note()?.filter(|note| note.seq == seq)),
            found => Ok(found),
        }
    }

    pub fn row_of(&self, seq: u64) -> Result<Option<u64>> {
        match self.one("SELECT row_seq FROM records WHERE seq = ?", [seq], |row| row.get(0))? {
            None => Ok(self.record(seq)?.map(|note| note.seq)),
            found => Ok(found),
        }
    }

    /// The records of a row, in order.
    pub fn seqs_of_row(&self, row: u64) -> Result<Vec<u64>> {
        let sql = "SELECT seq FROM records WHERE row_seq = ? AND row_seq != seq ORDER BY seq";
        Ok([vec![row], self.all(sql, [row], |found| found.get(0))?].concat())
    }

    /// The first `limit` rows under a call's row, in order.
    pub fn steps_of(&self, row: u64, limit: usize) -> Result<Vec<u64>> {
        let sql = "SELECT DISTINCT seq FROM summaries WHERE under = ? ORDER BY seq LIMIT ?";
        self.all(sql, (row, i64::try_from(limit).unwrap_or(i64::MAX)), |found| found.get(0))
    }

    /// The first request with one of these methods.
    pub fn first_request(&self, methods: &[&str]) -> Result<Option<RowSummary>> {
        let sql =
            "SELECT * FROM summaries WHERE kind = 'request' AND instr(?, ' ' || method || ' ') ORDER BY id LIMIT 1";
        self.one(sql, [format!(" {} ", methods.join(" "))], format::read_summary)
    }

    /// The starts and ends of processes before a record, the latest first.
    pub fn process_records_before(&self, seq: u64) -> Result<Vec<Record>> {
        let sql = "SELECT * FROM records WHERE seq < ? AND channel = 'process' ORDER BY seq DESC";
        self.all(sql, [seq], |row| self.read_record(row))
    }

    /// How many rows ended in an error.
    pub fn error_count(&self) -> Result<u64> {
        let sql = "SELECT count(*) FROM (SELECT seq FROM summaries WHERE status = 'error'
            EXCEPT SELECT seq FROM summaries WHERE status IN ('probe', 'late'))";
        Ok(self.one(sql, [], |row| row.get(0))?.unwrap_or(0))
    }

    pub fn has_several_clients(&self) -> Result<bool> {
        let sql = "SELECT 1 FROM summaries WHERE client > 1 LIMIT 1";
        Ok(self.0.version > 1 && self.one(sql, [], |_| Ok(()))?.is_some())
    }

    /// Where the capture lacks traffic, in order. Each gap is also a note among the records.
    pub fn gaps(&self) -> Result<Vec<Gap>> {
        let sql = if self.0.version == 1 { version1::POSSIBLE_GAPS } else { "SELECT * FROM gaps ORDER BY seq" };
        let read = |row: &Row<'_>| <(u64, Option<u64>)>::try_from(row);
        let gap = |record: Record, first_removed: Option<u64>| {
            let (seq, note) = (record.seq, record.note()?);
            Some(Gap { seq, cause: note.gap?, message: note.message, removed: first_removed.map(|first| first..seq) })
        };
        let mut gaps = self.query(|db| {
            // One state of the file, since a writer may be moving a gap's note.
            let db = db.unchecked_transaction()?;
            let mut gaps = Vec::new();
            for place in db.prepare_cached(sql)?.query_map([], read)? {
                let (seq, first_removed) = place?;
                let note = db.query_row("SELECT * FROM records WHERE seq = ?", [seq], |row| self.read_record(row));
                gaps.extend(note.optional()?.and_then(|note| gap(note, first_removed)));
            }
            Ok(gaps)
        })?;
        gaps.extend(self.cut_short_note()?.and_then(|note| gap(note, None)));
        Ok(gaps)
    }

    /// Visits each record with its row, until `visit` returns false.
    pub fn each_record(&self, visit: impl FnMut(u64, Record) -> bool) -> Result<()> {
        self.each_record_after(0, visit)
    }

    /// Likewise for the records past `after`. It ends even while the capture grows.
    pub fn each_record_after(&self, mut after: u64, mut visit: impl FnMut(u64, Record) -> bool) -> Result<()> {
        let cut_short = self.cut_short_note()?;
        let last = self.query(format::last_seq)?;
        while after < last {
            let (mut slice, mut bytes) = (Vec::new(), 0);
            self.each("SELECT * FROM records WHERE seq > ? ORDER BY seq", [after], |row| {
                let record = self.read_record(row)?;
                (after, bytes) = (record.seq, bytes + record.raw.len());
                slice.push((row.get(5)?, record));
                Ok(after < last && slice.len() < SLICE_ROWS && bytes < SLICE_BYTES)
            })?;
            if slice.is_empty() || !slice.into_iter().all(|(row, record)| visit(row, record)) {
                return Ok(());
            }
        }
        if let Some(note) = cut_short.filter(|note| note.seq > after) {
            visit(note.seq, note);
        }
        Ok(())
    }

    /// Visits the row and bytes of each record past `after`, without copying them. Gives the last one's number.
    pub(crate) fn each_raw(&self, mut after: u64, mut visit: impl FnMut(u64, &[u8])) -> Result<u64> {
        loop {
            let mut visited = 0;
            self.each("SELECT seq, row_seq, raw FROM records WHERE seq > ? ORDER BY seq", [after], |row| {
                visit(row.get(1)?, row.get_ref(2)?.as_bytes()?);
                (after, visited) = (row.get(0)?, visited + 1);
                Ok(visited < SLICE_ROWS)
            })?;
            if visited < SLICE_ROWS {
                return Ok(after);
            }
        }
    }

    pub(crate) fn summary(&self, id: u32) -> Result<Option<RowSummary>> {
        match self.one("SELECT * FROM summaries WHERE id = ?", [id], format::read_summary)? {
            None => Ok(self.cut_short_summary()?.filter(|(last, _)| *last == id).map(|(_, summary)| summary)),
            found => Ok(found),
        }
    }

    /// Which of these summaries the budget has removed.
    pub(crate) fn missing_summaries(&self, ids: impl Iterator<Item = u32>) -> Result<Vec<bool>> {
        self.query(|db| {
            let db = db.unchecked_transaction()?;
            let mut query = db.prepare_cached("SELECT 1 FROM summaries WHERE id = ?")?;
            ids.map(|id| query.exists([id]).map(|exists| !exists)).collect()
        })
    }

    /// Visits the summaries past the id `after`. A row that has changed comes again.
    pub fn each_summary(&self, after: u32, mut visit: impl FnMut(u32, RowSummary)) -> Result<()> {
        self.each_summary_slice(after, |slice| slice.into_iter().for_each(|(id, summary)| visit(id, summary)))
    }

    pub(crate) fn each_summary_slice(
        &self,
        mut after: u32,
        mut visit: impl FnMut(Vec<(u32, RowSummary)>),
    ) -> Result<()> {
        let cut_short = self.cut_short_summary()?;
        let last = self.query(format::last_summary)?;
        while after < last {
            let sql = "SELECT * FROM summaries WHERE id > ? ORDER BY id LIMIT ?";
            let slice = self.all(sql, (after, SLICE_ROWS), |row| Ok((row.get(0)?, format::read_summary(row)?)))?;
            after = slice.last().map_or(last, |(id, _)| *id);
            visit(slice);
        }
        cut_short.filter(|(id, _)| *id > after).into_iter().for_each(|summary| visit(vec![summary]));
        Ok(())
    }

    /// Keeps a connection open between reads, however many other captures are read meanwhile.
    pub(crate) fn set_stays_open(&self, stays_open: bool) {
        if self.0.stays_open.swap(stays_open, Ordering::Relaxed) && !stays_open {
            connections::close_all(|idle| idle.reader == self.0.id);
        }
    }

    fn cut_short_note(&self) -> Result<Option<Record>> {
        let is_cut_short = match lock::state(self.path()) {
            WriterState::Live | WriterState::KilledAtRest => false,
            state if self.0.version == 1 => state == WriterState::KilledWhileBehind,
            // Asked again, in case that a new writer has just opened the capture.
            _ => !self.query(format::is_closed)? && !self.is_live(),
        };
        is_cut_short.then(|| self.query(|db| format::cut_short_note(db, self.meta()))).transpose()
    }

    fn cut_short_summary(&self) -> Result<Option<(u32, RowSummary)>> {
        let summary = self.cut_short_note()?.as_ref().and_then(format::summary_of);
        summary.map(|summary| Ok((self.query(format::last_summary)? + 1, summary))).transpose()
    }

    fn read_record(&self, row: &Row<'_>) -> rusqlite::Result<Record> {
        let mut record = format::read_record(row)?;
        if self.0.version == 1 {
            version1::mark_gap(&mut record);
        }
        Ok(record)
    }

    fn query<T>(&self, ask: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        let db = connections::take(self.0.id).map_or_else(|| connections::open(self.path()).map(|(db, _)| db), Ok)?;
        let answer = ask(&db).in_file(self.path());
        self.put_back(db);
        answer
    }

    fn put_back(&self, db: Connection) {
        let is_live = self.0.stays_open.load(Ordering::Relaxed);
        connections::put_back(Idle { reader: self.0.id, path: self.0.path.clone(), is_live, db });
    }

    fn one<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        self.query(|db| db.prepare_cached(sql)?.query_row(params, read).optional())
    }

    fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        self.query(|db| db.prepare_cached(sql)?.query_map(params, read)?.collect())
    }

    fn each(
        &self,
        sql: &str,
        params: impl Params,
        mut visit: impl FnMut(&Row<'_>) -> rusqlite::Result<bool>,
    ) -> Result<()> {
        self.query(|db| {
            let mut query = db.prepare_cached(sql)?;
            let mut rows = query.query(params)?;
            while rows.next()?.map(&mut visit).transpose()? == Some(true) {}
            Ok(())
        })
    }
}
