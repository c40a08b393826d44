//! Recording what a tap passes on. Bytes are recorded first, and held back while the disk is far behind.

use std::path::PathBuf;
use std::sync::Arc;

use merak_base::Result;
use merak_capture::{Budget, Meta, PartialRecord, Progress, Recorder};
use merak_wire::framing::{Piece, Splitter};
use merak_wire::limits::MESSAGE_BYTES;
use merak_wire::{Channel, Direction, GapCause, Note, RowStatus};
use parking_lot::Mutex;
use serde::Serialize;

#[derive(Clone)]
pub struct TapRecorder {
    /// Absent if the capture could not be made.
    recorder: Option<Arc<Recorder>>,
    /// Why the capture lacks something, each reason once.
    shortfalls: Arc<Mutex<Vec<String>>>,
}

/// Whose traffic a record is, and the record that it belongs to.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Origin {
    pub client: Option<u32>,
    pub parent: Option<u64>,
}

impl TapRecorder {
    pub fn open(capture: Result<PathBuf>, meta: &Meta, budget: Budget) -> Self {
        let without_capture = Self { recorder: None, shortfalls: Arc::default() };
        let reported = without_capture.clone();
        let report = move |progress| match progress {
            Progress::Committed => {}
            Progress::Failed(error) => reported.fall_short(error.to_string()),
            Progress::OverBudget(notice) => reported.fall_short(notice),
        };
        let opened = capture.and_then(|path| Ok(Recorder::open_for_relay(&path, meta, report)?));
        let recorder = opened.inspect_err(|failure| without_capture.fall_short(failure.message.clone())).ok();
        recorder.iter().for_each(|recorder| recorder.keep_within(budget.clone()));
        Self { recorder: recorder.map(Arc::new), ..without_capture }
    }

    pub fn learn_secrets(&self, secrets: impl IntoIterator<Item = (String, String)>) {
        if let Some(recorder) = &self.recorder {
            recorder.masker().learn(secrets);
        }
    }

    /// Closes the capture, and says why it is incomplete if it is.
    pub fn finish(self) -> Vec<String> {
        self.recorder.iter().for_each(|recorder| recorder.close());
        std::mem::take(&mut self.shortfalls.lock())
    }

    fn fall_short(&self, reason: String) {
        let mut shortfalls = self.shortfalls.lock();
        if !shortfalls.contains(&reason) {
            shortfalls.push(reason);
        }
    }

    pub(super) fn record(&self, origin: Origin, channel: Channel, direction: Direction, raw: Vec<u8>) -> Option<u64> {
        Some(self.recorder.as_ref()?.record_of_client(origin.client, channel, direction, origin.parent, raw))
    }

    /// Records something that the tap itself saw or did.
    pub(super) fn observe(&self, origin: Origin, channel: Channel, observation: &impl Serialize) {
        self.record(origin, channel, Direction::Local, serde_json::to_vec(observation).unwrap_or_default());
    }

    pub(super) fn note_failure(&self, origin: Origin, message: String) {
        self.observe(origin, Channel::Note, &Note { message, status: Some(RowStatus::Error), ..Note::default() });
    }

    pub(super) fn note_hang_up(&self, origin: Origin) {
        let message = "The host closed the request's connection".into();
        self.observe(origin, Channel::Note, &Note { message, status: Some(RowStatus::Cancelled), ..Note::default() });
    }

    /// Blocks until what has been recorded may be passed on.
    pub(super) fn wait_for_disk(&self) {
        self.recorder.iter().for_each(|recorder| recorder.wait_until_safe_to_relay());
    }

    /// Likewise in an async task.
    pub(super) async fn disk_caught_up(&self) {
        if let Some(recorder) = self.recorder.clone().filter(|recorder| !recorder.is_safe_to_relay()) {
            let _ = tokio::task::spawn_blocking(move || recorder.wait_until_safe_to_relay()).await;
        }
    }

    pub(super) fn flow(&self, origin: Origin, channel: Channel, direction: Direction) -> Flow {
        let splitter = match channel {
            Channel::Sse => Splitter::events,
            Channel::Body => Splitter::whole,
            _ => Splitter::lines,
        };
        let splitter = self.recorder.is_some().then(|| splitter(MESSAGE_BYTES));
        Flow { tap: self.clone(), origin, channel, direction, splitter, partial: None }
    }
}

/// The bytes of one pipe or one HTTP body, cut into records as they go by.
pub(super) struct Flow {
    tap: TapRecorder,
    pub origin: Origin,
    channel: Channel,
    direction: Direction,
    /// Absent once the flow has ended.
    splitter: Option<Splitter>,
    partial: Option<PartialRecord>,
}

impl Flow {
    pub fn push(&mut self, bytes: &[u8]) {
        let Some(splitter) = &mut self.splitter else { return };
        let pieces = splitter.push(bytes);
        let has_rest = !splitter.held().is_empty();
        for piece in pieces {
            match piece {
                Piece::Whole(raw) => _ = self.record(raw),
                Piece::Oversized(start) => self.record_oversized(start),
            }
        }
        let recorder = self.tap.recorder.as_ref().filter(|_| has_rest);
        self.partial = recorder.map(|recorder| self.partial.take().unwrap_or_else(|| recorder.begin_partial_record()));
    }

    /// Records what has come since the last whole record.
    pub fn end(&mut self) {
        if let Some(rest) = self.splitter.take().and_then(Splitter::finish) {
            self.record(rest);
        }
        self.partial = None;
    }

    fn record(&self, raw: Vec<u8>) -> Option<u64> {
        self.tap.record(self.origin, self.channel, self.direction, raw)
    }

    fn record_oversized(&self, start: Vec<u8>) {
        let limit = MESSAGE_BYTES >> 20;
        let message =
            format!("A message past Merak's limit of {limit} MiB was passed on whole, and only its start recorded");
        let origin = Origin { parent: self.record(start), ..self.origin };
        self.tap.observe(origin, Channel::Note, &Note::of_gap(GapCause::TooLarge, &message));
        self.tap.fall_short(message);
    }
}

impl Drop for Flow {
    fn drop(&mut self) {
        self.end();
    }
}
