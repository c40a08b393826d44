//! The caller's hold on a call, which may take several requests: it can follow it and cancel it.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use merak_base::Result;
use merak_wire::json::JsonBuf;
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;

use crate::events::{Progress, TaskState};

#[derive(Debug, Default)]
pub struct Control {
    pub(crate) cancelled: CancellationToken,
    pub(crate) progress: watch::Sender<Option<Progress>>,
    pub(crate) task: watch::Sender<Option<TaskState>>,
    /// What the server agreed to, if the request is a subscription.
    pub(crate) acknowledged: watch::Sender<Option<JsonBuf>>,
    /// The record that led to this call.
    pub(crate) cause: Option<u64>,
    pub(crate) time_limit: Option<Duration>,
    /// How many questions stop its clock.
    holds: watch::Sender<usize>,
    progress_time: Mutex<Option<std::time::Instant>>,
    first_seq: OnceLock<u64>,
    latest_seq: Mutex<Option<u64>>,
}

/// Stops a call's clock for as long as this lives.
pub(crate) struct Hold(Arc<Control>);

impl Drop for Hold {
    fn drop(&mut self) {
        self.0.holds.send_modify(|holds| *holds -= 1);
    }
}

impl Control {
    /// For a call that the timeline is to show under the row of the record `seq`, in the same capture.
    pub fn caused_by(seq: u64) -> Self {
        Self { cause: Some(seq), ..Self::default() }
    }

    /// For a call that has this limit in place of the profile's idle and total ones.
    pub fn with_time_limit(limit: Duration) -> Self {
        Self { time_limit: Some(limit), ..Self::default() }
    }

    /// For one of several calls, which is cancelled along with this one.
    pub fn child(&self) -> Arc<Self> {
        Arc::new(Self { cancelled: self.cancelled.child_token(), ..Self::default() })
    }

    pub fn cancel(&self) {
        self.cancelled.cancel();
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.is_cancelled()
    }

    /// Gives up `work` at a cancel, where that is no request and so knows nothing of this control.
    pub async fn unless_cancelled<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.cancelled.run_until_cancelled(work).await.unwrap_or_else(|| Err(super::cancelled()))
    }

    pub fn progress(&self) -> Option<Progress> {
        self.progress.borrow().clone()
    }

    /// How long ago the latest progress came.
    pub fn time_since_progress(&self) -> Option<Duration> {
        self.progress_time.lock().map(|time| time.elapsed())
    }

    pub(crate) fn report(&self, progress: Progress) {
        *self.progress_time.lock() = Some(std::time::Instant::now());
        self.progress.send_replace(Some(progress));
    }

    /// The task that the server has made of the call.
    pub fn task(&self) -> Option<TaskState> {
        self.task.borrow().clone()
    }

    /// The call's first record, once it has been sent.
    pub fn seq(&self) -> Option<u64> {
        self.first_seq.get().copied()
    }

    pub(crate) fn latest_seq(&self) -> Option<u64> {
        *self.latest_seq.lock()
    }

    pub(crate) fn recorded_as(&self, seq: u64) {
        let _ = self.first_seq.set(seq);
        *self.latest_seq.lock() = Some(seq);
    }

    pub(crate) fn hold(self: &Arc<Self>) -> Hold {
        self.holds.send_modify(|holds| *holds += 1);
        Hold(self.clone())
    }

    /// Sleeps for `span`, not counting the time that a person takes to answer.
    pub(crate) async fn elapse(&self, mut span: Duration) {
        let mut holds = self.holds.subscribe();
        loop {
            let _ = holds.wait_for(|holds| *holds == 0).await;
            let started = Instant::now();
            if timeout(span, holds.wait_for(|holds| *holds > 0)).await.is_err() {
                return;
            }
            span = span.saturating_sub(started.elapsed());
        }
    }
}
