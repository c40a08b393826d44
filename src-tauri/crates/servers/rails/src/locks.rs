//! Taking turns at a database, among all sidecars on this machine. The system frees the locks of one that is killed.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};

use crate::reply::{Fault, Result};

/// As long as the longest run.
const LONGEST_WAIT: Duration = Duration::from_secs(900);
const RETRY: Duration = Duration::from_millis(25);

pub struct Turn {
    _locks: Vec<File>,
    pub waited: Option<Duration>,
}

impl Turn {
    /// A sorted set, so that two sidecars never hold one lock each and wait for the other.
    pub async fn take(folder: &Path, databases: &BTreeSet<String>, on_wait: impl Fn(&str)) -> Result<Self> {
        let failed =
            |error| Fault::new("lock_failed", format!("No lock could be taken in {}: {error}", folder.display()));
        fs::create_dir_all(folder).map_err(failed)?;
        let started = Instant::now();
        let mut has_waited = false;
        let mut locks = Vec::new();
        for database in databases {
            let queue = format!("{:x}.queue", Sha256::digest(database));
            // Whoever waits holds the first lock, so a sidecar that runs back to back cannot take every turn.
            for path in [folder.join(&queue), folder.join(&queue).with_extension("lock")] {
                let file = File::options().create(true).truncate(false).write(true).open(path).map_err(failed)?;
                while let Err(error) = file.try_lock() {
                    if let TryLockError::Error(error) = error {
                        return Err(failed(error));
                    }
                    if started.elapsed() > LONGEST_WAIT {
                        let message = format!("Other runs have held the database {database} for 15 minutes.");
                        return Err(Fault::new("database_busy", message));
                    }
                    has_waited = true;
                    on_wait(database);
                    tokio::time::sleep(RETRY).await;
                }
                locks.push(file);
            }
            locks.swap_remove(locks.len() - 2);
        }
        Ok(Self { _locks: locks, waited: has_waited.then(|| started.elapsed()) })
    }
}
