//! Appending to a capture. Callers only mask and queue; a thread of its own pairs and commits in batches.

mod log_mover;
mod queue;
mod thread;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use merak_wire::mask::Masker;
use merak_wire::{Channel, Direction, Record};
use parking_lot::Mutex;

use self::queue::{Backlog, Queue};
use self::thread::WritingThread;
use crate::lock::WriterLock;
use crate::writer::Writer;
use crate::{Budget, Error, InFile, Meta, Result, Timeline, files, format};

/// Past this, a session stops reading, so that a flood slows its sender instead of filling memory.
const SESSION_BACKLOG: Backlog = Backlog { records: 4000, bytes: 8 << 20, age: Duration::MAX };
/// Only a flood leaves so many records unwritten.
const FLOOD_BACKLOG: Backlog = Backlog { records: 100, bytes: usize::MAX, age: Duration::MAX };
/// Past this, a relay passes nothing on. It is written in a few dozen milliseconds.
const RELAY_BACKLOG: Backlog = Backlog { records: 1000, bytes: 2 << 20, age: Duration::from_millis(80) };

/// What the writing thread tells its owner.
#[derive(Debug)]
pub enum Progress {
    Committed,
    /// A batch was lost. This is said once until writing works again.
    Failed(Error),
    /// The capture has filled the disk budget, and its oldest records go from now on. This is said once.
    OverBudget(String),
}

#[derive(Debug)]
pub struct Recorder {
    path: PathBuf,
    masker: Masker,
    queue: Arc<Queue>,
    thread: Mutex<Option<JoinHandle<()>>>,
}

/// While one exists, traffic has passed that is no whole record yet, and a kill would leave the capture cut short.
#[derive(Debug)]
pub struct PartialRecord(Arc<Queue>);

impl Drop for PartialRecord {
    fn drop(&mut self) {
        self.0.change(|state| state.partial_records -= 1);
    }
}

impl Recorder {
    /// Creates the capture, or appends to it if it exists.
    pub fn open(path: &Path, meta: &Meta, report: impl Fn(Progress) + Send + 'static) -> Result<Self> {
        Self::start(path, meta, false, Box::new(report))
    }

    /// Likewise for a program that passes others' traffic on, and calls [`Self::wait_until_safe_to_relay`].
    pub fn open_for_relay(path: &Path, meta: &Meta, report: impl Fn(Progress) + Send + 'static) -> Result<Self> {
        Self::start(path, meta, true, Box::new(report))
    }

    fn start(path: &Path, meta: &Meta, is_relay: bool, report: Box<dyn Fn(Progress) + Send>) -> Result<Self> {
        let (lock, earlier) = WriterLock::take(path)?;
        let is_new = !path.exists();
        let writer = Writer::open(path, meta, earlier).inspect_err(|_| {
            let _ = is_new.then(|| files::remove(path));
        })?;
        let queue = Arc::new(Queue::new(lock, format::last_seq(&writer.db).in_file(path)?));
        let writing = WritingThread::new(writer, path, queue.clone(), is_relay, report);
        let thread = std::thread::Builder::new().name("capture".into()).spawn(|| writing.run()).in_file(path)?;
        Ok(Self { path: path.into(), masker: Masker::default(), queue, thread: Mutex::new(Some(thread)) })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn masker(&self) -> &Masker {
        &self.masker
    }

    /// From now on, makes room for the capture as it grows. One outside the budget's folder is left alone.
    pub fn keep_within(&self, budget: Budget) {
        self.queue.change(|state| state.budget = budget.covers(&self.path).then_some(budget));
    }

    /// From now on, hands each row to a timeline that follows this capture, which then need not read it back.
    pub fn hand_rows_to(&self, timeline: &Arc<Timeline>) {
        self.queue.change(|state| state.timeline = Arc::downgrade(timeline));
    }

    /// Masks and queues one record, and returns its sequence number.
    pub fn record(&self, channel: Channel, direction: Direction, parent: Option<u64>, raw: Vec<u8>) -> u64 {
        self.record_of_client(None, channel, direction, parent, raw)
    }

    /// Likewise in a capture of several clients.
    pub fn record_of_client(
        &self,
        client: Option<u32>,
        channel: Channel,
        direction: Direction,
        parent: Option<u64>,
        raw: Vec<u8>,
    ) -> u64 {
        let time = crate::now();
        let (raw, masked) = self.masker.mask(channel, direction, raw);
        self.queue.push(Record { seq: 0, time, channel, direction, parent, client, raw, masked })
    }

    /// Likewise for traffic that passed earlier, at `time` in microseconds since the epoch.
    pub fn record_at(
        &self,
        time: i64,
        channel: Channel,
        direction: Direction,
        parent: Option<u64>,
        raw: Vec<u8>,
    ) -> u64 {
        let (raw, masked) = self.masker.mask(channel, direction, raw);
        self.queue.push_earlier(Record { seq: 0, time, channel, direction, parent, client: None, raw, masked })
    }

    pub fn begin_partial_record(&self) -> PartialRecord {
        self.queue.change(|state| state.partial_records += 1);
        PartialRecord(self.queue.clone())
    }

    pub fn is_in_flood(&self) -> bool {
        self.queue.read(|state| state.exceeds(&FLOOD_BACKLOG))
    }

    /// A session stops reading while this holds.
    pub fn is_behind(&self) -> bool {
        self.queue.read(|state| state.exceeds(&SESSION_BACKLOG))
    }

    /// Whether all that has been recorded will be on disk within a moment.
    pub fn is_safe_to_relay(&self) -> bool {
        self.queue.read(is_safe_to_relay)
    }

    pub fn wait_until_safe_to_relay(&self) {
        self.queue.wait_until(is_safe_to_relay);
    }

    /// Blocks until a reader can see all that has been recorded so far.
    pub fn flush(&self) {
        self.queue.flush();
    }

    /// How many records could not be written.
    pub fn lost_records(&self) -> u64 {
        self.queue.read(|state| state.lost_records)
    }

    /// Writes what is queued, makes the one file whole and releases the lock.
    pub fn close(&self) {
        self.queue.close();
        let thread = self.thread.lock().take();
        let _ = thread.map(JoinHandle::join);
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.close();
    }
}

fn is_safe_to_relay(state: &queue::State) -> bool {
    !state.is_tidying && !state.exceeds(&RELAY_BACKLOG)
}
