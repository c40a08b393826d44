//! The disk space that a folder's captures may take together: which of them go, and how much a live one may have.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::store::Stored;
use crate::{Reader, Store, files, lock};

/// A live capture is held to its room after each step of writing. The first is taken before the budget is known.
pub(crate) const FIRST_STEP_BYTES: u64 = 256 << 10;
pub(crate) const LARGEST_STEP_BYTES: u64 = 4 << 20;
/// A large budget has room for a log that is longer than a step.
pub(crate) const MOST_SPARE_LOG_BYTES: u64 = 28 << 20;
/// A burst may stay in the log while it takes no more than this part of what the budget has free.
const BURSTS_IN_FREE_SPACE: u64 = 16;
pub(crate) const LARGEST_BURST_BYTES: u64 = 128 << 20;
const SMALLEST_STEP_BYTES: u64 = 32 << 10;
const STEPS_IN_A_BUDGET: u64 = 40;
/// Until it is next held to its room, a capture's log and its database may each grow by this many steps.
const STEPS_OF_GROWTH: u64 = 3;
/// Enough for a handshake, the lists and a few calls, however small the budget.
const SMALLEST_ROOM_BYTES: u64 = 512 << 10;

#[derive(Clone)]
pub struct Budget {
    store: Store,
    bytes: Arc<dyn Fn() -> Option<u64> + Send + Sync>,
}

impl std::fmt::Debug for Budget {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("Budget").field(&self.store).finish()
    }
}

/// How large a live capture's database may be.
pub(crate) struct Room {
    pub bytes: u64,
    pub step_bytes: u64,
    pub spare_log_bytes: u64,
    pub burst_bytes: u64,
    budget_bytes: u64,
}

impl Room {
    pub fn budget(&self) -> String {
        format!("{} MiB", self.budget_bytes >> 20)
    }

    pub fn notice(&self) -> String {
        format!(
            "The capture has filled the disk budget of {}. Its opening and its latest records are kept, and those \
             between are removed",
            self.budget()
        )
    }

    /// Whether a capture of this size may have to make way for another.
    pub fn is_large(&self, bytes: u64) -> bool {
        bytes > (self.budget_bytes / 4).max(SMALLEST_ROOM_BYTES)
    }
}

impl Budget {
    /// `bytes` is asked again and again, since the user may change it. While it gives nothing, nothing is removed.
    pub fn new(store: Store, bytes: impl Fn() -> Option<u64> + Send + Sync + 'static) -> Self {
        Self { store, bytes: Arc::new(bytes) }
    }

    /// The same budget for another folder.
    pub fn of_store(self, store: Store) -> Self {
        Self { store, ..self }
    }

    pub(crate) fn covers(&self, capture: &Path) -> bool {
        self.store.holds(capture)
    }

    /// Removes older captures for the sake of a live one, and says how much that may then have.
    pub(crate) fn make_room_for(&self, live: &Path) -> Option<Room> {
        let budget_bytes = (self.bytes)()?;
        let step_bytes = (budget_bytes / STEPS_IN_A_BUDGET).clamp(SMALLEST_STEP_BYTES, LARGEST_STEP_BYTES);
        let spare_log_bytes = (budget_bytes / STEPS_IN_A_BUDGET).saturating_sub(step_bytes).min(MOST_SPARE_LOG_BYTES);
        let available = budget_bytes.saturating_sub(2 * (STEPS_OF_GROWTH * step_bytes + spare_log_bytes));
        let mut others = self.store.survey();
        others.retain(|other| other.path != live);
        let others_live: Vec<_> = others.iter().filter(|other| other.is_locked && lock::is_live(&other.path)).collect();
        let live_count = 1 + others_live.len() as u64;
        // One endless log must not wipe out all that was recorded before it.
        let spared = budget_bytes / 4 + others_live.iter().map(|other| other.bytes).sum::<u64>();
        let left_to_others = available.saturating_sub(files::length(live)).max(spared);
        let taken = self.store.shrink(&others, left_to_others, budget_bytes, None);
        // Pinned captures may fill the budget, and recording must go on all the same.
        let least = (available / 2 / live_count).max(SMALLEST_ROOM_BYTES);
        let free = available.saturating_sub(taken + files::length(live));
        Some(Room {
            bytes: available.saturating_sub(taken).max(least),
            step_bytes,
            spare_log_bytes,
            burst_bytes: (free / BURSTS_IN_FREE_SPACE / live_count).min(LARGEST_BURST_BYTES),
            budget_bytes,
        })
    }
}

impl Store {
    /// Removes only as many captures as the budget requires, oldest first. Live, pinned and unreadable ones stay, and
    /// so does the newest.
    pub fn prune(&self, budget_bytes: u64) {
        self.sweep();
        let captures = self.survey();
        let newest = captures.iter().max_by_key(|capture| &capture.arrival);
        self.shrink(&captures, budget_bytes, budget_bytes, newest.map(|newest| &newest.path));
    }

    /// Brings `captures`, which are oldest first, down to `goal` where it can. Gives what they then count for.
    fn shrink(&self, captures: &[Stored], goal: u64, budget_bytes: u64, kept: Option<&PathBuf>) -> u64 {
        let may_go = |capture: &&Stored| {
            Some(&capture.path) != kept
                && !lock::is_live(&capture.path)
                && Reader::open(&capture.path).is_ok_and(|reader| !reader.meta().pinned)
        };
        // No other capture's going would make room for one that is larger than the whole budget.
        let (oversized, counted): (Vec<_>, Vec<_>) = captures.iter().partition(|capture| capture.bytes > budget_bytes);
        for capture in oversized.into_iter().filter(may_go) {
            let _ = self.remove(&capture.path);
        }
        let mut total: u64 = counted.iter().map(|capture| capture.bytes).sum();
        let (mut candidates, mut going) = (counted.into_iter().filter(may_go), Vec::new());
        while total > goal
            && let Some(capture) = candidates.next()
        {
            total -= capture.bytes;
            going.push(capture);
        }
        // The last to go may have freed enough for smaller ones before it.
        for capture in going.into_iter().rev() {
            if total + capture.bytes <= goal || self.remove(&capture.path).is_err() {
                total += capture.bytes;
            }
        }
        total
    }
}
