//! Appending to a capture. Callers only mask and queue; a thread of its own pairs and commits in batches.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;
use std::time::Duration;

use merak_wire::mask::Masker;
use merak_wire::{Channel, Direction, Pairing, Record};
use parking_lot::{Mutex, RwLock};
use rusqlite::Connection;

use crate::lock::WriterLock;
use crate::{Error, InFile, Meta, Result, format};

/// Small enough that a burst reaches followers, and survives a kill, in slices of a few dozen milliseconds.
const BATCH_RECORDS: usize = 2000;
const BACKLOG_BYTES: usize = 8 << 20;

/// What the writing thread tells its owner.
#[derive(Debug)]
pub enum Progress {
    Committed,
    /// A batch was lost. This is said once until writing works again.
    Failed(Error),
}

#[derive(Debug)]
pub struct Recorder {
    path: PathBuf,
    masker: RwLock<Masker>,
    queue: Mutex<Queue>,
    backlog: Arc<AtomicUsize>,
}

#[derive(Debug)]
struct Queue {
    last_seq: u64,
    writer: Option<(mpsc::Sender<Record>, JoinHandle<()>)>,
}

impl Recorder {
    /// Creates the capture, or appends to it if it exists.
    pub fn open(path: &Path, meta: &Meta, report: impl Fn(Progress) + Send + 'static) -> Result<Self> {
        let lock = WriterLock::take(path)?;
        let mut db = Connection::open(path).in_file(path)?;
        let exists = format::check(&db, path)?;
        let last_seq = prepare(&mut db, (!exists).then_some(meta)).in_file(path)?;
        let (sender, records) = mpsc::channel();
        let backlog = Arc::new(AtomicUsize::new(0));
        let writer = Writer { db, path: path.into(), pairing: Pairing::default(), backlog: backlog.clone() };
        let thread = std::thread::Builder::new().name("capture".into()).spawn(move || {
            writer.run(&records, &report);
            drop(lock);
            report(Progress::Committed);
        });
        let queue = Queue { last_seq, writer: Some((sender, thread.in_file(path)?)) };
        Ok(Self { path: path.into(), masker: RwLock::default(), queue: Mutex::new(queue), backlog })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn masker(&self) -> &RwLock<Masker> {
        &self.masker
    }

    /// Masks and queues one record, and returns its sequence number.
    pub fn record(&self, channel: Channel, direction: Direction, parent: Option<u64>, raw: Vec<u8>) -> u64 {
        self.record_at(crate::now(), channel, direction, parent, raw)
    }

    pub fn record_at(
        &self,
        time: i64,
        channel: Channel,
        direction: Direction,
        parent: Option<u64>,
        raw: Vec<u8>,
    ) -> u64 {
        let (raw, masked) = self.masker.read().mask(channel, raw);
        self.append(Record { seq: 0, time, channel, direction, parent, raw, masked })
    }

    /// Queues a record that is masked already, under the next sequence number.
    pub(crate) fn append(&self, record: Record) -> u64 {
        let mut queue = self.queue.lock();
        queue.last_seq += 1;
        if let Some((sender, _)) = &queue.writer {
            self.backlog.fetch_add(record.raw.len(), Ordering::Relaxed);
            let _ = sender.send(Record { seq: queue.last_seq, ..record });
        }
        queue.last_seq
    }

    /// Readers pause while this holds, so that a flood slows its sender instead of filling memory.
    pub fn is_behind(&self) -> bool {
        self.backlog.load(Ordering::Relaxed) > BACKLOG_BYTES
    }

    /// Writes what is queued, makes the one file whole and releases the lock.
    pub fn close(&self) {
        let writer = self.queue.lock().writer.take();
        if let Some((sender, thread)) = writer {
            drop(sender);
            let _ = thread.join();
        }
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.close();
    }
}

fn prepare(db: &mut Connection, new: Option<&Meta>) -> rusqlite::Result<u64> {
    // An empty file has nothing to lose, so setting it up need not wait for the disk.
    db.pragma_update(None, "synchronous", if new.is_some() { "OFF" } else { "NORMAL" })?;
    db.pragma_update(None, "journal_mode", "WAL")?;
    if let Some(meta) = new {
        format::create(db, meta)?;
    }
    db.pragma_update(None, "synchronous", "NORMAL")?;
    format::last_seq(db)
}

struct Writer {
    db: Connection,
    path: PathBuf,
    pairing: Pairing,
    backlog: Arc<AtomicUsize>,
}

impl Writer {
    fn run(mut self, records: &mpsc::Receiver<Record>, report: &impl Fn(Progress)) {
        let mut is_failing = false;
        while let Ok(first) = records.recv() {
            let batch: Vec<_> = std::iter::once(first).chain(records.try_iter().take(BATCH_RECORDS)).collect();
            let written = self.write(&batch).in_file(&self.path);
            self.backlog.fetch_sub(batch.iter().map(|record| record.raw.len()).sum(), Ordering::Relaxed);
            let was_failing = std::mem::replace(&mut is_failing, written.is_err());
            match written {
                Ok(()) => report(Progress::Committed),
                Err(error) if !was_failing => report(Progress::Failed(error)),
                Err(_) => {}
            }
        }
        self.make_whole();
    }

    fn write(&mut self, batch: &[Record]) -> rusqlite::Result<()> {
        let rows: Vec<_> = batch.iter().map(|record| self.pairing.push(record)).collect();
        let summaries = self.pairing.take_changed();
        let transaction = self.db.transaction()?;
        {
            let mut insert = transaction.prepare_cached(format::INSERT_RECORD)?;
            for (record, row) in batch.iter().zip(rows) {
                format::write_record(&mut insert, record, row)?;
            }
            let mut insert = transaction.prepare_cached(format::INSERT_SUMMARY)?;
            for summary in &summaries {
                format::write_summary(&mut insert, summary)?;
            }
        }
        transaction.commit()
    }

    fn make_whole(self) {
        let _ = self.db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)");
        // Leaving WAL mode lets the file open from a read-only folder. A follower prevents it, which is harmless.
        let _ = self.db.busy_timeout(Duration::ZERO);
        let _ = self.db.execute_batch("PRAGMA synchronous = OFF; PRAGMA journal_mode = DELETE");
    }
}
