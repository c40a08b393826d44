//! Reading a capture, finished or still being written. It never changes the file.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use merak_wire::{Record, RowSummary};
use rusqlite::{Connection, OpenFlags, OptionalExtension, Params, Row};

use crate::{Error, InFile, Meta, Result, format, lock};

#[derive(Debug)]
pub struct Reader {
    db: OnceCell<Connection>,
    path: PathBuf,
    meta: Meta,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self> {
        let db = connect(path)?;
        Ok(Self { meta: format::read_meta(&db).in_file(path)?, db: db.into(), path: path.into() })
    }

    /// Gives back the file handles until the next read.
    pub(crate) fn release(&mut self) {
        self.db.take();
    }

    fn db(&self) -> Result<&Connection> {
        match self.db.get() {
            Some(db) => Ok(db),
            None => connect(&self.path).map(|db| self.db.get_or_init(|| db)),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn meta(&self) -> &Meta {
        &self.meta
    }

    pub fn is_live(&self) -> bool {
        lock::is_live(&self.path)
    }

    pub fn count(&self) -> Result<u64> {
        format::last_seq(self.db()?).in_file(&self.path)
    }

    pub fn record(&self, seq: u64) -> Result<Option<Record>> {
        self.one("SELECT * FROM records WHERE seq = ?", [seq], format::read_record)
    }

    pub fn row_of(&self, seq: u64) -> Result<Option<u64>> {
        self.one("SELECT row_seq FROM records WHERE seq = ?", [seq], |row| row.get(0))
    }

    /// The records of a row, in order.
    pub fn seqs_of_row(&self, row: u64) -> Result<Vec<u64>> {
        let mut seqs = vec![row];
        self.each("SELECT seq FROM records WHERE row_seq = ? AND row_seq != seq ORDER BY seq", [row], |found| {
            seqs.push(found.get(0)?);
            Ok(true)
        })?;
        Ok(seqs)
    }

    /// The first `limit` rows under a call's row, in order.
    pub fn steps_of(&self, row: u64, limit: usize) -> Result<Vec<u64>> {
        let mut steps = Vec::new();
        self.each("SELECT DISTINCT seq FROM summaries WHERE under = ? ORDER BY seq", [row], |found| {
            steps.push(found.get(0)?);
            Ok(steps.len() < limit)
        })?;
        Ok(steps)
    }

    /// Visits each record with its row, until `visit` returns false.
    pub fn each_record(&self, visit: impl FnMut(u64, Record) -> bool) -> Result<()> {
        self.each_record_after(0, visit)
    }

    /// Likewise for the records past `after`.
    pub fn each_record_after(&self, after: u64, mut visit: impl FnMut(u64, Record) -> bool) -> Result<()> {
        let sql = "SELECT * FROM records WHERE seq > ? ORDER BY seq";
        self.each(sql, [after], |row| Ok(visit(row.get(5)?, format::read_record(row)?)))
    }

    pub fn is_smaller_than(&self, bytes: usize) -> Result<bool> {
        let sql = "SELECT page_count * page_size < ? FROM pragma_page_count, pragma_page_size";
        Ok(self.one(sql, [bytes as u64], |row| row.get(0))?.unwrap_or(true))
    }

    /// Visits the sequence number, row and bytes of each record past `after`, without copying them.
    pub(crate) fn each_raw(&self, after: u64, mut visit: impl FnMut(u64, u64, &[u8])) -> Result<()> {
        self.each("SELECT seq, row_seq, raw FROM records WHERE seq > ? ORDER BY seq", [after], |row| {
            visit(row.get(0)?, row.get(1)?, row.get_ref(2)?.as_bytes()?);
            Ok(true)
        })
    }

    pub(crate) fn summary(&self, id: u32) -> Result<Option<RowSummary>> {
        self.one("SELECT * FROM summaries WHERE id = ?", [id], format::read_summary)
    }

    /// Visits the summaries past the id `after`. A row that has changed comes again.
    pub fn each_summary(&self, after: u32, mut visit: impl FnMut(u32, RowSummary)) -> Result<()> {
        self.each("SELECT * FROM summaries WHERE id > ? ORDER BY id", [after], |row| {
            visit(row.get(0)?, format::read_summary(row)?);
            Ok(true)
        })
    }

    fn one<T>(&self, sql: &str, params: impl Params, read: fn(&Row<'_>) -> rusqlite::Result<T>) -> Result<Option<T>> {
        self.db()?
            .prepare_cached(sql)
            .and_then(|mut query| query.query_row(params, read).optional())
            .in_file(&self.path)
    }

    fn each(
        &self,
        sql: &str,
        params: impl Params,
        mut visit: impl FnMut(&Row<'_>) -> rusqlite::Result<bool>,
    ) -> Result<()> {
        let db = self.db()?;
        let scan = || -> rusqlite::Result<()> {
            let mut query = db.prepare_cached(sql)?;
            let mut rows = query.query(params)?;
            while rows.next()?.map(&mut visit).transpose()? == Some(true) {}
            Ok(())
        };
        scan().in_file(&self.path)
    }
}

fn connect(path: &Path) -> Result<Connection> {
    if !path.is_file() {
        return Err(Error::Missing(path.display().to_string()));
    }
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let db = Connection::open_with_flags(path, flags).in_file(path)?;
    if !format::check(&db, path)? {
        return Err(Error::Foreign(path.into()));
    }
    // The OS caches the file already, and a timeline may hold dozens of readers.
    db.pragma_update(None, "cache_size", 16).in_file(path)?;
    Ok(db)
}
