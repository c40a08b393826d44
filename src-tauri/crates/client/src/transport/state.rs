//! What a session and its transport both know.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use merak_base::{Failure, FailureCode};
use merak_profiles::TransportKind;
use merak_wire::{Channel, Revision};
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::Diversion;
use crate::auth::Authorizer;
use crate::events::Event;
use crate::journal::Journal;

/// A process that has closed its sockets by exiting is known to be gone within this time.
const EXIT_WAIT: Duration = Duration::from_secs(2);

pub struct TransportState {
    pub kind: TransportKind,
    pub journal: Arc<Journal>,
    pub authorizer: Option<Authorizer>,
    /// The revision that is being spoken or tried.
    pub revision: Mutex<Option<Revision>>,
    /// True from when the server has forgotten the HTTP session until there is a new one.
    pub is_expired: watch::Sender<bool>,
    pub get_stream: watch::Sender<GetStream>,
    /// The last lines of stderr, which explain most crashes and silences.
    pub stderr: Mutex<VecDeque<String>>,
    pub streams: Mutex<Vec<Arc<OpenStream>>>,
    /// The server's process has left or closed its output. `ended` follows, once what it left behind is gone too.
    pub leaving: CancellationToken,
    pub ended: CancellationToken,
    /// Why it ended, and the record that shows it.
    pub ending: OnceLock<(Failure, Option<u64>)>,
    /// The server is a process that Merak has started, and whose crash ends this session.
    pub is_carried: AtomicBool,
    /// Set once a load test has taken the session over.
    pub diversion: OnceLock<Arc<Diversion>>,
}

/// What has become of the stream on which a legacy Streamable HTTP server speaks unasked.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum GetStream {
    /// It is open or being opened, or this transport needs none.
    #[default]
    Expected,
    NotOffered,
    /// It is open again after a break, and what was said meanwhile is lost.
    Reopened,
    /// It has worked, and is now refused for good.
    Lost,
}

pub struct OpenStream {
    pub label: String,
    pub since: i64,
    /// What to suspect if a request times out while this is open.
    pub advice_on_silence: Option<&'static str>,
}

/// Lists a stream as open for as long as this lives.
pub struct ShownStream<'a>(&'a TransportState, Arc<OpenStream>);

impl Drop for ShownStream<'_> {
    fn drop(&mut self) {
        self.0.streams.lock().retain(|stream| !Arc::ptr_eq(stream, &self.1));
        self.0.journal.announce(Event::WaitingChanged);
    }
}

impl TransportState {
    pub fn new(kind: TransportKind, journal: Arc<Journal>, authorizer: Option<Authorizer>) -> Self {
        Self {
            kind,
            journal,
            authorizer,
            revision: Mutex::default(),
            is_expired: watch::Sender::default(),
            get_stream: watch::Sender::default(),
            stderr: Mutex::default(),
            streams: Mutex::default(),
            leaving: CancellationToken::new(),
            ended: CancellationToken::new(),
            ending: OnceLock::new(),
            is_carried: AtomicBool::new(false),
            diversion: OnceLock::new(),
        }
    }

    pub fn revision(&self) -> Option<Revision> {
        *self.revision.lock()
    }

    pub fn is_modern(&self) -> bool {
        self.revision().is_some_and(Revision::is_modern)
    }

    /// Fails all that is pending and all that follows. The first cause stands.
    pub fn end(&self, failure: Failure, shown_by: Option<u64>) {
        let _ = self.ending.set((failure, shown_by));
        self.leaving.cancel();
        self.ended.cancel();
        self.journal.announce(Event::Changed);
    }

    pub fn failure(&self) -> Option<Failure> {
        self.ending.get().map(|(failure, _)| failure.clone())
    }

    /// A connection that breaks is the first sign of a crash, and the crash is then the cause to give.
    pub async fn cause_of(&self, failure: Failure) -> Failure {
        let is_broken = matches!(failure.code, FailureCode::Closed | FailureCode::Unreachable);
        if !is_broken || !self.is_carried.load(Ordering::SeqCst) {
            return failure;
        }
        let _ = tokio::time::timeout(EXIT_WAIT, self.leaving.cancelled()).await;
        self.failure_if_leaving().await.unwrap_or(failure)
    }

    /// Waits for the cause of an ending that has begun.
    pub async fn failure_if_leaving(&self) -> Option<Failure> {
        if self.leaving.is_cancelled() {
            self.ended.cancelled().await;
        }
        self.failure()
    }

    /// Gives a line or an event back, unless a load test takes it.
    pub fn unless_diverted(&self, channel: Channel, stream: Option<u64>, raw: Vec<u8>) -> Option<Vec<u8>> {
        match self.diversion.get() {
            Some(diversion) => diversion.divert(channel, stream, raw),
            None => Some(raw),
        }
    }

    pub fn show_stream(&self, label: &str, advice_on_silence: Option<&'static str>) -> ShownStream<'_> {
        let stream = Arc::new(OpenStream { label: label.into(), since: merak_capture::now(), advice_on_silence });
        self.streams.lock().push(stream.clone());
        self.journal.announce(Event::WaitingChanged);
        ShownStream(self, stream)
    }
}
