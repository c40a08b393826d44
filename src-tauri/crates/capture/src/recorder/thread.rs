//! The thread that writes a recorder's queue, keeps the log short and holds the capture to its budget.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use merak_wire::{GapCause, Note, Record};

use super::Progress;
use super::log_mover::LogMover;
use super::queue::Queue;
use crate::trimming::Trimmer;
use crate::writer::{Writer, checkpoint};
use crate::{InFile, budget, files, format};

/// A relay's records are gathered for this long, so that passing a message on wakes no other thread.
const RELAY_GATHER: Duration = Duration::from_millis(20);
/// How often a large capture that is at rest looks whether others need its room.
const LARGE_AT_REST: Duration = Duration::from_secs(2);
/// After so long without a record, a burst is over.
const REST_AFTER_BURST: Duration = Duration::from_secs(1);

pub struct WritingThread {
    writer: Writer,
    path: PathBuf,
    queue: Arc<Queue>,
    is_relay: bool,
    report: Box<dyn Fn(Progress) + Send>,
    lost: Option<Lost>,
    /// How much is written between two looks at the log and the budget.
    step_bytes: u64,
    /// How much longer than a step the log may grow while it is moved in the background.
    spare_log_bytes: u64,
    /// How much of a burst stays in the log until the burst is over, since moving it would slow the recording.
    burst_bytes: u64,
    holds_burst: bool,
    log_mover: LogMover,
    /// How long the log was after the last checkpoint, if a reader kept it from being emptied.
    held_log_bytes: u64,
    /// How large the database may grow before the budget is looked at again.
    next_look_at_bytes: u64,
    log_bytes_at_last_look: u64,
    is_large: bool,
    trimmer: Trimmer,
}

/// The records that have been lost since the last one that was written.
#[derive(Clone, Copy)]
struct Lost {
    count: usize,
    last_seq: u64,
    last_time: i64,
}

/// Releases the capture however the thread ends, so that nobody waits for it in vain.
struct Release(Arc<Queue>);

impl Drop for Release {
    fn drop(&mut self) {
        self.0.end();
    }
}

impl WritingThread {
    pub fn new(
        writer: Writer,
        path: &Path,
        queue: Arc<Queue>,
        is_relay: bool,
        report: Box<dyn Fn(Progress) + Send>,
    ) -> Self {
        Self {
            writer,
            path: path.into(),
            queue,
            is_relay,
            report,
            lost: None,
            step_bytes: budget::FIRST_STEP_BYTES,
            spare_log_bytes: 0,
            burst_bytes: 0,
            holds_burst: false,
            log_mover: LogMover::default(),
            held_log_bytes: 0,
            next_look_at_bytes: 0,
            log_bytes_at_last_look: 0,
            is_large: false,
            trimmer: Trimmer::default(),
        }
    }

    pub fn run(mut self) {
        let release = Release(self.queue.clone());
        // In a burst on few cores, the window comes first. Elsewhere this would lower the whole process.
        #[cfg(target_os = "linux")]
        let _ = (!self.is_relay).then(|| rustix::process::nice(5));
        let gather = if self.is_relay { RELAY_GATHER } else { Duration::ZERO };
        while self.queue.wait_for_records(self.longest_wait(), gather) {
            if self.write_batch() {
                self.keep_log_short();
            } else if std::mem::take(&mut self.holds_burst) {
                self.move_log();
            } else {
                self.keep_budget();
            }
        }
        // Without this mark, readers take the capture to be cut short.
        if self.gap_note().is_none_or(|note| self.writer.write(&[note]).is_ok()) {
            let _ = format::set_closed(&self.writer.db, true);
        }
        self.log_mover.finish();
        self.writer.close();
        drop(release);
        (self.report)(Progress::Committed);
    }

    fn longest_wait(&self) -> Option<Duration> {
        self.holds_burst.then_some(REST_AFTER_BURST).or(self.is_large.then_some(LARGE_AT_REST))
    }

    /// False if nothing was waiting.
    fn write_batch(&mut self) -> bool {
        let batch = self.queue.take_batch(self.step_bytes);
        let Some((last_seq, last_time)) = batch.last().map(|last| (last.seq, last.time)) else { return false };
        let count = batch.len();
        let records: Vec<_> = self.gap_note().into_iter().chain(batch).collect();
        let timeline = self.queue.read(|state| state.timeline.upgrade());
        let hand_over = |rows| timeline.iter().for_each(|timeline| timeline.take_written(&self.path, &rows));
        let written = self.writer.write(&records).map(hand_over).in_file(&self.path);
        let lost_before = self.lost.take().map_or(0, |lost| lost.count);
        let was_written = written.is_ok();
        if let Err(error) = written {
            self.lost = Some(Lost { count: lost_before + count, last_seq, last_time });
            // On a full disk, an emptied log is the only room that there is.
            self.empty_log();
            if lost_before == 0 {
                (self.report)(Progress::Failed(error));
            }
        }
        self.queue.finish_batch(&records[records.len() - count..], was_written);
        if was_written {
            (self.report)(Progress::Committed);
        }
        true
    }

    /// Once writing works again, the capture says what it lacks. The note takes the number of the last record lost.
    fn gap_note(&self) -> Option<Record> {
        let Lost { count, last_seq, last_time } = self.lost?;
        let missing = if count == 1 { "1 record is".into() } else { format!("{count} records are") };
        let message = format!("{missing} missing here, because the capture could not be written");
        Some(format::note_record(last_seq, last_time, &Note::of_gap(GapCause::WriteFailed, message)))
    }

    fn log_bytes(&self) -> u64 {
        files::length(&files::beside(&self.path, files::LOG))
    }

    fn keep_log_short(&mut self) {
        let bytes = self.log_bytes();
        self.held_log_bytes = self.held_log_bytes.min(bytes);
        // A relay must not write behind a busy disk, since it has promised how soon its records are safe.
        let (burst_bytes, spare_bytes) = if self.is_relay { (0, 0) } else { (self.burst_bytes, self.spare_log_bytes) };
        let new_bytes = bytes - self.held_log_bytes;
        let is_due = self.log_mover.unmoved_bytes(bytes).min(new_bytes) > self.step_bytes;
        self.holds_burst = is_due && new_bytes <= burst_bytes;
        if new_bytes > burst_bytes + self.step_bytes + spare_bytes {
            self.tidy();
        } else if is_due && !self.holds_burst {
            self.move_log();
        } else if self.holds_burst && bytes.abs_diff(self.log_bytes_at_last_look) > self.step_bytes {
            // The budget may have been lowered, or taken up by others.
            self.keep_budget();
        }
    }

    fn move_log(&mut self) {
        self.log_mover.start(&self.path, self.log_bytes());
        self.keep_budget_if_grown();
    }

    /// Says whether all of the log is now in the database.
    fn empty_log(&mut self) -> bool {
        self.log_mover.finish();
        checkpoint(&self.writer.db)
    }

    /// This waits for the disk. So a relay is stopped first, and what it has passed on is written.
    fn tidy(&mut self) {
        self.queue.change(|state| state.is_tidying = true);
        let last_seq = self.queue.read(|state| state.last_seq);
        while self.is_relay && self.queue.read(|state| state.last_done < last_seq) && self.write_batch() {}
        let is_emptied = self.empty_log();
        self.held_log_bytes = if is_emptied { 0 } else { self.log_bytes() };
        self.keep_budget_if_grown();
        self.queue.change(|state| state.is_tidying = false);
    }

    fn keep_budget_if_grown(&mut self) {
        if files::length(&self.path) >= self.next_look_at_bytes {
            self.keep_budget();
        }
    }

    fn keep_budget(&mut self) {
        self.log_bytes_at_last_look = self.log_bytes();
        let budget = self.queue.read(|state| state.budget.clone());
        let Some(room) = budget.and_then(|budget| budget.make_room_for(&self.path)) else {
            (self.step_bytes, self.is_large) = (budget::LARGEST_STEP_BYTES, false);
            (self.spare_log_bytes, self.burst_bytes) = (budget::MOST_SPARE_LOG_BYTES, budget::LARGEST_BURST_BYTES);
            return;
        };
        let had_trimmed = self.trimmer.has_trimmed();
        // A failure here loses nothing, and the next batch tells of the disk's state.
        if self.trimmer.trim(&mut self.writer.db, &room).unwrap_or(false) {
            self.empty_log();
            (self.report)(Progress::Committed);
            if !had_trimmed {
                (self.report)(Progress::OverBudget(room.notice()));
            }
        }
        let bytes = files::length(&self.path);
        (self.step_bytes, self.is_large) = (room.step_bytes, room.is_large(bytes));
        (self.spare_log_bytes, self.burst_bytes) = (room.spare_log_bytes, room.burst_bytes);
        self.next_look_at_bytes = (bytes + room.step_bytes).min(room.bytes);
    }
}
