//! Recording a tapped conversation on a thread of its own. The relay hands over copies and never waits.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;
use std::time::Duration;

use merak_capture::{Progress, Recorder};
use merak_wire::framing::{Piece, Splitter};
use merak_wire::limits::MESSAGE_BYTES;
use merak_wire::{Channel, Direction, Note, ProcessEvent, RowStatus};
use parking_lot::Mutex;

use crate::{Failure, Result};

/// Sightings are gathered for this long, so that relaying a message wakes no other thread.
const GATHER: Duration = Duration::from_millis(25);
/// Past this much unrecorded traffic, more is passed on without a copy.
const MOST_BACKLOG_BYTES: usize = 4 * MESSAGE_BYTES;

/// Opens the capture, whose thread reports to the given function.
pub type OpenCapture = Box<dyn FnOnce(&dyn Fn() -> Box<dyn Fn(Progress) + Send>) -> Result<Recorder> + Send>;

/// One flow of bytes: a pipe, or one side of an HTTP exchange. Pipes are exchange 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Flow {
    pub exchange: u64,
    pub channel: Channel,
    pub direction: Direction,
}

pub(super) enum Sighting {
    Bytes(Flow, Vec<u8>),
    End(Flow),
    Process(ProcessEvent),
    Secrets(Vec<(String, String)>),
    /// Why an exchange, or the tap as a whole (0), went wrong.
    Trouble(u64, String),
    Done,
}

pub struct Scribe {
    eye: Eye,
    thread: JoinHandle<Option<Failure>>,
}

#[derive(Clone)]
pub(super) struct Eye {
    sightings: mpsc::Sender<(i64, Sighting)>,
    backlog: Arc<Backlog>,
}

#[derive(Default)]
struct Backlog {
    held: AtomicUsize,
    skipped: AtomicUsize,
}

impl Eye {
    pub fn see(&self, sighting: Sighting) {
        let _ = self.sightings.send((merak_capture::now(), sighting));
    }

    pub fn see_bytes(&self, flow: Flow, bytes: &[u8]) {
        let is_behind = self.backlog.held.load(Ordering::Relaxed) > MOST_BACKLOG_BYTES;
        (if is_behind { &self.backlog.skipped } else { &self.backlog.held }).fetch_add(bytes.len(), Ordering::Relaxed);
        if !is_behind {
            self.see(Sighting::Bytes(flow, bytes.into()));
        }
    }
}

impl Scribe {
    pub fn start(open: OpenCapture, secrets: Vec<(String, String)>) -> Self {
        let (sightings, seen) = mpsc::channel();
        let eye = Eye { sightings, backlog: Arc::default() };
        eye.see(Sighting::Secrets(secrets));
        let backlog = eye.backlog.clone();
        Self { eye, thread: std::thread::spawn(move || write_down(open, &seen, &backlog)) }
    }

    pub(super) fn eye(&self) -> Eye {
        self.eye.clone()
    }

    /// Leaves the capture whole, and says why it is incomplete if it is.
    pub fn finish(self) -> Option<Failure> {
        self.eye.see(Sighting::Done);
        self.thread.join().ok().flatten()
    }
}

fn write_down(open: OpenCapture, seen: &mpsc::Receiver<(i64, Sighting)>, backlog: &Backlog) -> Option<Failure> {
    let failure = Arc::new(Mutex::new(None));
    let reporter = || -> Box<dyn Fn(Progress) + Send> {
        let failure = failure.clone();
        Box::new(move |progress| {
            if let Progress::Failed(error) = progress {
                *failure.lock() = Some(Failure::from(error));
            }
        })
    };
    let mut pen = match open(&reporter) {
        Ok(recorder) => Pen { recorder, time: 0, heads: HashMap::new(), flows: HashMap::new() },
        Err(failure) => return Some(failure),
    };
    while let Ok((time, sighting)) = seen.try_recv().or_else(|_| seen.recv().inspect(|_| std::thread::sleep(GATHER))) {
        pen.time = time;
        if let skipped @ 1.. = backlog.skipped.swap(0, Ordering::Relaxed) {
            pen.note(0, format!("The capture fell behind, and {skipped} bytes were passed on unrecorded"));
        }
        match sighting {
            Sighting::Bytes(flow, bytes) => {
                backlog.held.fetch_sub(bytes.len(), Ordering::Relaxed);
                pen.take(flow, bytes);
            }
            Sighting::End(flow) => pen.end(flow),
            Sighting::Process(event) => pen.observe(Channel::Process, 0, &event),
            Sighting::Secrets(secrets) => pen.recorder.masker().write().learn(secrets),
            Sighting::Trouble(exchange, message) => pen.note(exchange, message),
            Sighting::Done => break,
        }
        while pen.recorder.is_behind() {
            std::thread::sleep(Duration::from_millis(2));
        }
    }
    pen.flows.keys().copied().collect::<Vec<_>>().into_iter().for_each(|flow| pen.end(flow));
    pen.recorder.close();
    failure.lock().take()
}

struct Pen {
    recorder: Recorder,
    /// When the sighting in hand was made.
    time: i64,
    /// The record of each open exchange's request head.
    heads: HashMap<u64, u64>,
    flows: HashMap<Flow, Splitter>,
}

impl Pen {
    fn write(&self, flow: Flow, raw: Vec<u8>) -> u64 {
        self.recorder.record_at(self.time, flow.channel, flow.direction, self.heads.get(&flow.exchange).copied(), raw)
    }

    fn observe(&self, channel: Channel, exchange: u64, observation: &impl serde::Serialize) {
        self.write(
            Flow { exchange, channel, direction: Direction::Local },
            serde_json::to_vec(observation).unwrap_or_default(),
        );
    }

    fn note(&self, exchange: u64, message: String) {
        self.observe(Channel::Note, exchange, &Note { message, status: Some(RowStatus::Error), ..Note::default() });
    }

    fn take(&mut self, flow: Flow, bytes: Vec<u8>) {
        let splitter = match flow.channel {
            Channel::Http => {
                let seq = self.write(flow, bytes);
                self.heads.entry(flow.exchange).or_insert(seq);
                return;
            }
            Channel::Sse => Splitter::events,
            Channel::Body => Splitter::whole,
            _ => Splitter::lines,
        };
        for piece in self.flows.entry(flow).or_insert_with(|| splitter(MESSAGE_BYTES)).push(&bytes) {
            let is_cut = matches!(piece, Piece::Oversized(_));
            let (Piece::Whole(raw) | Piece::Oversized(raw)) = piece;
            self.write(flow, raw);
            if is_cut {
                self.note(
                    flow.exchange,
                    format!(
                        "A message past {} MiB was passed on whole, and only its start recorded",
                        MESSAGE_BYTES >> 20
                    ),
                );
            }
        }
    }

    fn end(&mut self, flow: Flow) {
        if let Some(rest) = self.flows.remove(&flow).and_then(Splitter::finish) {
            self.write(flow, rest);
        }
        if flow.direction == Direction::In {
            self.heads.remove(&flow.exchange);
        }
    }
}
