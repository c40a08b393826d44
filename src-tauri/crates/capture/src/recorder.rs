//! Appending to a capture. Callers only mask and queue; a thread of its own pairs and commits in batches.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;
use std::time::Duration;

use merak_wire::mask::Masker;
use merak_wire::{Channel, Direction, Note, Pairing, Record, RowStatus};
use parking_lot::{Mutex, RwLock};
use rusqlite::Connection;

use crate::lock::WriterLock;
use crate::store::remove_files;
use crate::{Error, InFile, Meta, Result, format};

/// Small enough that a burst reaches followers, and survives a kill, in slices of a few dozen milliseconds.
const BATCH_RECORDS: usize = 2000;
const BACKLOG_BYTES: usize = 8 << 20;
/// What a kill can lose is what waits here.
const BACKLOG_RECORDS: u64 = 2 * BATCH_RECORDS as u64;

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
    backlog: Arc<Backlog>,
}

#[derive(Debug)]
struct Backlog {
    bytes: AtomicUsize,
    /// The last record that the writer is done with.
    done: AtomicU64,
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
        let is_new = !path.exists();
        let (db, last_seq) = connect(path, meta).inspect_err(|_| {
            // On a full disk, an empty file would stay behind and pass for the last capture.
            let _ = is_new.then(|| remove_files(path));
        })?;
        let (sender, records) = mpsc::channel();
        let backlog = Arc::new(Backlog { bytes: AtomicUsize::new(0), done: AtomicU64::new(last_seq) });
        let writer = Writer { db, path: path.into(), pairing: Pairing::default(), backlog: backlog.clone() };
        let thread = std::thread::Builder::new().name("capture".into()).spawn(move || {
            // In a burst on few cores, the window comes first. Elsewhere this would lower the whole process.
            #[cfg(target_os = "linux")]
            let _ = rustix::process::nice(5);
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
            self.backlog.bytes.fetch_add(record.raw.len(), Ordering::Relaxed);
            let _ = sender.send(Record { seq: queue.last_seq, ..record });
        }
        queue.last_seq
    }

    /// Readers pause while this holds, so that a flood slows its sender instead of filling memory.
    pub fn is_behind(&self) -> bool {
        let queue = self.queue.lock();
        let waiting = queue.last_seq.saturating_sub(self.backlog.done.load(Ordering::Relaxed));
        queue.writer.is_some()
            && (waiting > BACKLOG_RECORDS || self.backlog.bytes.load(Ordering::Relaxed) > BACKLOG_BYTES)
    }

    /// Blocks until a reader can see all that has been recorded so far.
    pub fn flush(&self) {
        let last_seq = self.queue.lock().last_seq;
        while self.backlog.done.load(Ordering::Acquire) < last_seq && self.queue.lock().writer.is_some() {
            std::thread::sleep(Duration::from_millis(1));
        }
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

fn connect(path: &Path, meta: &Meta) -> Result<(Connection, u64)> {
    let mut db = Connection::open(path).in_file(path)?;
    let exists = format::check(&db, path)?;
    let last_seq = prepare(&mut db, (!exists).then_some(meta)).in_file(path)?;
    Ok((db, last_seq))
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
    backlog: Arc<Backlog>,
}

impl Writer {
    fn run(mut self, records: &mpsc::Receiver<Record>, report: &impl Fn(Progress)) {
        let mut lost = 0;
        while let Ok(first) = records.recv() {
            let gap = (lost > 0).then(|| gap_before(&first, lost));
            let batch: Vec<_> = std::iter::once(first).chain(records.try_iter().take(BATCH_RECORDS)).collect();
            let written = self.write(gap.iter().chain(&batch).collect()).in_file(&self.path);
            self.backlog.bytes.fetch_sub(batch.iter().map(|record| record.raw.len()).sum(), Ordering::Relaxed);
            self.backlog.done.fetch_add(batch.len() as u64, Ordering::Release);
            let was_failing = lost > 0;
            lost = if written.is_err() { lost + batch.len() } else { 0 };
            match written {
                Ok(()) => report(Progress::Committed),
                Err(error) if !was_failing => report(Progress::Failed(error)),
                Err(_) => {}
            }
        }
        self.make_whole();
    }

    fn write(&mut self, batch: Vec<&Record>) -> rusqlite::Result<()> {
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

/// Once writing works again, the capture says what it lacks. The note takes the number of the last record lost.
fn gap_before(next: &Record, lost: usize) -> Record {
    let message = format!("{lost} records are missing here, because the capture could not be written");
    let raw = serde_json::to_vec(&Note { message, status: Some(RowStatus::Error), ..Note::default() });
    let (channel, direction, raw) = (Channel::Note, Direction::Local, raw.unwrap_or_default());
    Record { seq: next.seq - 1, time: next.time, channel, direction, parent: None, raw, masked: Vec::new() }
}
