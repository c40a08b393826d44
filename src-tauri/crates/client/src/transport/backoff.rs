//! When to open a broken stream again.

use std::time::Duration;

use merak_base::{Failure, FailureCode};
use tokio::time::Instant;

const USUAL_WAIT: Duration = Duration::from_secs(1);
const SHORTEST_WAIT: Duration = Duration::from_millis(100);
const LONGEST_WAIT: Duration = Duration::from_secs(15);
/// A stream that stayed open so long has worked, even if nothing came on it.
const HEALTHY_SPAN: Duration = Duration::from_secs(10);

/// Doubles the wait with each attempt in a row that came to nothing.
#[derive(Default)]
pub struct Backoff {
    pub setbacks: u32,
}

impl Backoff {
    /// The wait after a fruitless attempt that began at `started`. `asked` is what the server asked for.
    pub fn after_setback(&mut self, started: Instant, asked: Option<Duration>) -> Duration {
        self.setbacks = if started.elapsed() > HEALTHY_SPAN { 1 } else { self.setbacks + 1 };
        let first = asked.unwrap_or(USUAL_WAIT).max(SHORTEST_WAIT);
        first.saturating_mul(2u32.saturating_pow(self.setbacks - 1)).min(LONGEST_WAIT).max(first)
    }

    pub fn after_success(&mut self, asked: Option<Duration>) -> Duration {
        self.setbacks = 0;
        asked.unwrap_or(USUAL_WAIT).max(SHORTEST_WAIT)
    }
}

/// Whether the same request may well work a little later.
pub fn may_pass(failure: &Failure) -> bool {
    matches!(failure.code, FailureCode::Unreachable | FailureCode::Closed)
        || matches!(failure.http_status, Some(408 | 409 | 429 | 500 | 502..))
}
