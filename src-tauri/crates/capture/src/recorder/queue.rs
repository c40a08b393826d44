//! The records on their way from a recorder's callers to its writing thread.

use std::collections::VecDeque;
use std::sync::Weak;
use std::time::{Duration, Instant};

use merak_wire::Record;
use parking_lot::{Condvar, Mutex};

use crate::lock::WriterLock;
use crate::writer::BYTES_BESIDE_A_RECORD;
use crate::{Budget, Timeline};

/// Small enough that a burst reaches followers, and survives a kill, in slices of a few dozen milliseconds.
const BATCH_RECORDS: usize = 2000;

#[derive(Debug)]
pub struct Queue {
    state: Mutex<State>,
    /// The first record has arrived in an empty queue.
    filled: Condvar,
    /// Somebody waits for the writing thread.
    urged: Condvar,
    advanced: Condvar,
}

#[derive(Debug, Default)]
pub struct State {
    pub last_seq: u64,
    /// The last record that has been written or lost.
    pub last_done: u64,
    pub lost_records: u64,
    /// Records were lost, and the capture has no note of that yet.
    pub has_unmarked_gap: bool,
    pub partial_records: usize,
    /// The writing thread is about to do something slow.
    pub is_tidying: bool,
    pub budget: Option<Budget>,
    pub timeline: Weak<Timeline>,
    /// The time of the last record or flush.
    latest_time: i64,
    waiting: VecDeque<(Instant, Record)>,
    /// When the first record of the batch that is being written arrived.
    batch_since: Option<Instant>,
    undone_bytes: usize,
    waiters: usize,
    is_closing: bool,
    /// Gone once the writing thread has ended.
    lock: Option<WriterLock>,
}

/// How much may be recorded and not yet written.
pub struct Backlog {
    pub records: u64,
    pub bytes: usize,
    pub age: Duration,
}

impl State {
    pub fn exceeds(&self, most: &Backlog) -> bool {
        let oldest = self.batch_since.or(self.waiting.front().map(|(since, _)| *since));
        oldest.filter(|_| self.lock.is_some()).is_some_and(|oldest| {
            self.last_seq - self.last_done > most.records
                || self.undone_bytes > most.bytes
                || oldest.elapsed() > most.age
        })
    }

    fn update_lock(&mut self) {
        let is_behind = self.last_done < self.last_seq || self.partial_records > 0 || self.has_unmarked_gap;
        self.lock.iter_mut().for_each(|lock| lock.set_behind(is_behind));
    }
}

impl Queue {
    pub fn new(lock: WriterLock, last_seq: u64) -> Self {
        let mut state = State { last_seq, last_done: last_seq, lock: Some(lock), ..State::default() };
        state.update_lock();
        Self { state: Mutex::new(state), filled: Condvar::new(), urged: Condvar::new(), advanced: Condvar::new() }
    }

    pub fn read<T>(&self, read: impl FnOnce(&State) -> T) -> T {
        read(&self.state.lock())
    }

    pub fn change(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.state.lock();
        change(&mut state);
        state.update_lock();
        self.advanced.notify_all();
    }

    /// Gives the record the next sequence number. If it was overtaken on its way here, it is timed anew, so that
    /// whoever reads on from a time misses nothing.
    pub fn push(&self, mut record: Record) -> u64 {
        let mut state = self.state.lock();
        if record.time < state.latest_time {
            record.time = crate::now();
        }
        state.latest_time = record.time;
        self.append(&mut state, record)
    }

    /// Likewise for a record that keeps its time.
    pub fn push_earlier(&self, record: Record) -> u64 {
        self.append(&mut self.state.lock(), record)
    }

    fn append(&self, state: &mut State, record: Record) -> u64 {
        state.last_seq += 1;
        let seq = state.last_seq;
        if !state.is_closing {
            state.undone_bytes += record.raw.len();
            state.waiting.push_back((Instant::now(), Record { seq, ..record }));
            state.update_lock();
            self.filled.notify_one();
        }
        seq
    }

    /// Waits until all that has been pushed is done. No later push is timed before this began.
    pub fn flush(&self) {
        let last_seq = {
            let mut state = self.state.lock();
            state.latest_time = crate::now();
            state.last_seq
        };
        self.wait_until(|state| state.last_done >= last_seq);
    }

    /// Also returns once the writing thread has ended.
    pub fn wait_until(&self, is_reached: impl Fn(&State) -> bool) {
        let mut state = self.state.lock();
        state.waiters += 1;
        while state.lock.is_some() && !is_reached(&state) {
            self.urged.notify_one();
            self.advanced.wait(&mut state);
        }
        state.waiters -= 1;
    }

    pub fn close(&self) {
        self.state.lock().is_closing = true;
        self.filled.notify_one();
        self.urged.notify_one();
    }

    /// Waits up to `longest` for a record, and then up to `gather` for more. False once all is done.
    pub fn wait_for_records(&self, longest: Option<Duration>, gather: Duration) -> bool {
        let mut state = self.state.lock();
        let is_idle = |state: &mut State| state.waiting.is_empty() && !state.is_closing;
        match longest {
            Some(longest) => _ = self.filled.wait_while_for(&mut state, is_idle, longest),
            None => self.filled.wait_while(&mut state, is_idle),
        }
        if let Some(until) = state.waiting.front().map(|(since, _)| *since + gather) {
            self.urged.wait_while_until(&mut state, |state| state.waiters == 0 && !state.is_closing, until);
        }
        !(state.is_closing && state.waiting.is_empty())
    }

    /// The oldest records, up to the one with which they take `most_bytes` on disk.
    pub fn take_batch(&self, most_bytes: u64) -> Vec<Record> {
        let mut state = self.state.lock();
        state.batch_since = state.waiting.front().map(|(since, _)| *since);
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while batch.len() < BATCH_RECORDS
            && bytes < most_bytes
            && let Some((_, record)) = state.waiting.pop_front()
        {
            bytes += (record.raw.len() + BYTES_BESIDE_A_RECORD) as u64;
            batch.push(record);
        }
        batch
    }

    pub fn finish_batch(&self, batch: &[Record], was_written: bool) {
        self.change(|state| {
            state.last_done += batch.len() as u64;
            state.undone_bytes -= batch.iter().map(|record| record.raw.len()).sum::<usize>();
            state.lost_records += if was_written { 0 } else { batch.len() as u64 };
            (state.batch_since, state.has_unmarked_gap) = (None, !was_written);
        });
    }

    /// Releases the lock, and whoever waits.
    pub fn end(&self) {
        self.change(|state| (state.is_closing, state.lock) = (true, None));
    }
}
