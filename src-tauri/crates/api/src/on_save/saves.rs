//! Telling a person's saves from what the server writes itself, which would otherwise restart it without end.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use merak_engine::{Failure, FailureCode, Result};
use sha2::{Digest, Sha256};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::time::{Instant, timeout};

use super::sources::{Scan, Sources};

/// An editor's save, or a formatter's after it, is several events.
const QUIET: Duration = Duration::from_millis(120);
const LONGEST_BURST: Duration = Duration::from_secs(1);
/// Code that changes this many times in a row, each time while the server works, is taken to be its output.
const MOST_ECHOES: usize = 10;

pub struct Saves {
    sources: Sources,
    scan: Scan,
    bell: (UnboundedSender<()>, UnboundedReceiver<()>),
    /// What code files held when they last changed.
    digests: HashMap<PathBuf, Vec<u8>>,
    echoes: usize,
}

impl Saves {
    pub fn new(sources: Sources) -> Result<Self> {
        let bell = mpsc::unbounded_channel();
        Ok(Self { scan: sources.scan(&bell.0)?, sources, bell, digests: HashMap::new(), echoes: 0 })
    }

    /// Waits for a save, and names its files. `is_working` says whether the server is starting or answering.
    pub async fn next(&mut self, is_working: impl Fn() -> bool) -> Result<Vec<String>> {
        loop {
            self.bell.1.recv().await;
            let (was_working, deadline) = (is_working(), Instant::now() + LONGEST_BURST);
            while Instant::now() < deadline && timeout(QUIET, self.bell.1.recv()).await.is_ok() {}
            let (sources, bell) = (self.sources.clone(), self.bell.0.clone());
            let scan = tokio::task::spawn_blocking(move || sources.scan(&bell)).await;
            let scan = scan.map_err(|error| Failure::new(FailureCode::Internal, error.to_string()))??;
            let mut changed = scan.changed_since(&self.scan);
            self.scan = scan;
            changed.retain(|file| self.is_new_code(file) || !was_working);
            if changed.is_empty() {
                continue;
            }
            self.echoes = if was_working { self.echoes + 1 } else { 0 };
            if self.echoes <= MOST_ECHOES {
                let relative = |file: &PathBuf| file.strip_prefix(&self.sources.folder).unwrap_or(file).to_owned();
                return Ok(changed.iter().map(|file| relative(file).display().to_string()).collect());
            }
        }
    }

    /// A start script that builds first writes the same code each time.
    fn is_new_code(&mut self, file: &PathBuf) -> bool {
        if !self.sources.is_code(file) {
            return false;
        }
        let digest = Sha256::digest(std::fs::read(file).unwrap_or_default()).to_vec();
        self.digests.insert(file.clone(), digest.clone()) != Some(digest)
    }
}
