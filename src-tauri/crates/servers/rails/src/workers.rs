//! The workers that are running, one for each test helper in use. None outlives a change to what its boot read.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::helper::Entry;
use crate::reply::Result;
use crate::worker::{Greeting, Worker};

/// Enough for look-ups and both frameworks. Each holds a whole app in memory.
const MOST_WORKERS: usize = 3;

pub struct Workers {
    root: PathBuf,
    boot_limit: Duration,
    /// The last one used comes last.
    running: Vec<Booted>,
}

pub struct Booted {
    entry: Entry,
    pub worker: Worker,
    pub greeting: Greeting,
    pub id: String,
    pub started: Instant,
    pub duration: Duration,
    /// Why the worker before it was replaced, if there was one.
    pub reason: Option<String>,
}

impl Workers {
    pub fn new(root: PathBuf, boot_limit: Duration) -> Self {
        Self { root, boot_limit, running: Vec::new() }
    }

    /// A worker that is as a new boot would leave it.
    pub async fn current(&mut self, entry: &Entry, on_boot: impl FnOnce()) -> Result<&mut Booted> {
        let mut reason = None;
        if let Some(index) = self.running.iter().position(|booted| booted.entry == *entry) {
            let mut booted = self.running.remove(index);
            let change = booted.worker.ask("find_change", json!({}), self.boot_limit).await;
            reason = change.unwrap_or_else(|_| Some("the last worker died".into()));
            if reason.is_none() {
                return Ok(self.keep(booted));
            }
        }
        on_boot();
        self.boot(entry, reason).await
    }

    pub async fn restart(&mut self, entry: &Entry) -> Result<&mut Booted> {
        self.running.clear();
        self.boot(entry, Some("a restart was asked for".into())).await
    }

    /// Ends those that a call has left in the middle of a request: dead, hung or cancelled.
    pub fn end_busy_ones(&mut self) {
        self.running.retain(|booted| booted.worker.is_ready());
    }

    async fn boot(&mut self, entry: &Entry, reason: Option<String>) -> Result<&mut Booted> {
        if self.running.len() == MOST_WORKERS {
            self.running.remove(0);
        }
        let started = Instant::now();
        let (worker, greeting) = Worker::boot(&self.root, entry, self.boot_limit).await?;
        let id = format!("{:08x}", fastrand::u32(..));
        Ok(self.keep(Booted {
            entry: entry.clone(),
            worker,
            greeting,
            id,
            started,
            duration: started.elapsed(),
            reason,
        }))
    }

    fn keep(&mut self, booted: Booted) -> &mut Booted {
        self.running.push_mut(booted)
    }
}
