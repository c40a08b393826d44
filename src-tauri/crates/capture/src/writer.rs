//! The one connection that writes a capture: it pairs records into rows, and commits both.

use std::path::Path;
use std::time::Duration;

use merak_wire::{Pairing, Record, RowSummary};
use rusqlite::Connection;

use crate::lock::WriterState;
use crate::{InFile, Meta, Result, files, format, version1};

/// What a record takes on disk beside its bytes, with its row, roughly.
pub const BYTES_BESIDE_A_RECORD: usize = 256;

pub struct Writer {
    pub db: Connection,
    pairing: Pairing,
}

/// The summaries of one commit. Their ids count on from `after`.
pub struct WrittenRows<'a> {
    pub after: u32,
    pub summaries: Vec<&'a RowSummary>,
}

impl Writer {
    /// Creates the capture, or takes up one that its `earlier` writer has left.
    pub fn open(path: &Path, meta: &Meta, earlier: WriterState) -> Result<Self> {
        // SQLite gives its side files the permissions of this one. A fault here comes again below, in its words.
        let _ = files::owner_only().create_new(true).open(path);
        let db = Connection::open(path).in_file(path)?;
        let version = format::version(&db, path)?;
        for file in files::SUFFIXES.map(|suffix| files::beside(path, suffix)) {
            file.metadata().iter().filter(|found| found.is_file()).for_each(|found| files::restrict(&file, found));
        }
        let mut writer = Self { db, pairing: Pairing::default() };
        match version {
            None => writer.create(meta),
            Some(version) => writer.take_up(version, meta, earlier),
        }
        .in_file(path)?;
        Ok(writer)
    }

    /// For a file that is of no use unless it is written to its end, and so needs no journal.
    pub fn scratch(path: &Path, meta: &Meta) -> rusqlite::Result<Self> {
        let mut db = Connection::open(path)?;
        db.execute_batch("PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF")?;
        format::create(&mut db, meta)?;
        Ok(Self { db, pairing: Pairing::default() })
    }

    fn create(&mut self, meta: &Meta) -> rusqlite::Result<()> {
        // An empty file has nothing to lose, so setting it up need not wait for the disk.
        self.db.execute_batch("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY")?;
        self.db.execute_batch("PRAGMA auto_vacuum = INCREMENTAL")?;
        self.start_log()?;
        format::create(&mut self.db, meta)?;
        self.db.execute_batch("PRAGMA synchronous = NORMAL")
    }

    fn take_up(&mut self, version: u32, meta: &Meta, earlier: WriterState) -> rusqlite::Result<()> {
        self.db.execute_batch("PRAGMA synchronous = NORMAL")?;
        self.start_log()?;
        let was_cut_short = if version == 1 {
            version1::upgrade(&mut self.db)?;
            earlier == WriterState::KilledWhileBehind
        } else {
            earlier != WriterState::KilledAtRest && !format::is_closed(&self.db)?
        };
        if was_cut_short {
            self.write(&[format::cut_short_note(&self.db, meta)?])?;
        }
        format::set_closed(&self.db, false)
    }

    fn start_log(&self) -> rusqlite::Result<()> {
        self.db.execute_batch("PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0; PRAGMA journal_size_limit = 0")
    }

    /// Commits all of the records or none.
    pub fn write(&mut self, records: &[Record]) -> rusqlite::Result<WrittenRows<'_>> {
        let with_rows: Vec<_> = records.iter().map(|record| (record, self.pairing.push(record))).collect();
        let summaries = self.pairing.take_changed();
        let transaction = self.db.transaction()?;
        format::write_records(&transaction, &with_rows)?;
        let after = format::last_summary(&transaction)?;
        format::write_summaries(&transaction, &summaries)?;
        for gap in records.iter().filter(|record| record.note().is_some_and(|note| note.gap.is_some())) {
            transaction.execute("INSERT INTO gaps VALUES (?, NULL)", [gap.seq])?;
        }
        transaction.commit().map(|()| WrittenRows { after, summaries })
    }

    /// Leaves one whole file, where the disk allows it.
    pub fn close(self) {
        let _ = self.db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)");
        // Leaving WAL mode lets the file open from a read-only folder. A follower prevents it, which is harmless.
        let _ = self.db.busy_timeout(Duration::ZERO);
        let _ = self.db.execute_batch("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY");
    }
}

/// Moves what it can from the log into the database, and waits for no reader. Says whether that was all.
pub fn checkpoint(db: &Connection) -> bool {
    let is_all = |row: &rusqlite::Row<'_>| Ok(row.get::<_, i64>(1)? == row.get::<_, i64>(2)?);
    db.query_row("PRAGMA wal_checkpoint(PASSIVE)", [], is_all).unwrap_or(false)
}
