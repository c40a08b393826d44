//! The planned starts of a test at a fixed rate.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use merak_base::{Failure, Result};
use tokio::sync::Notify;

const SHORTEST_SLEEP: Duration = Duration::from_micros(100);
/// How soon the thread notices that the test is over.
const LONGEST_SLEEP: Duration = Duration::from_millis(100);

#[derive(Clone, Copy)]
pub struct Schedule {
    pub start: Instant,
    pub rate: f64,
}

impl Schedule {
    pub fn start_of(self, call: u64) -> Instant {
        self.start + Duration::from_secs_f64(call as f64 / self.rate)
    }

    /// How many calls are planned to start before `moment`.
    pub fn calls_before(self, moment: Instant) -> u64 {
        (moment.saturating_duration_since(self.start).as_secs_f64() * self.rate - 1e-6).ceil() as u64
    }

    /// Rings whenever a call is due, until it is dropped. It has a thread, because tokio's timers fire up to 2 ms
    /// late, and that would count as the server's latency.
    pub fn bell(self) -> Result<Arc<Notify>> {
        let bell = Arc::new(Notify::new());
        let weak = Arc::downgrade(&bell);
        std::thread::Builder::new().name("pacer".into()).spawn(move || self.ring(&weak)).map_err(Failure::internal)?;
        Ok(bell)
    }

    fn ring(self, bell: &Weak<Notify>) {
        while let Some(bell) = bell.upgrade() {
            let now = Instant::now();
            bell.notify_one();
            drop(bell);
            let next = self.start_of(self.calls_before(now));
            std::thread::sleep(next.saturating_duration_since(Instant::now()).clamp(SHORTEST_SLEEP, LONGEST_SLEEP));
        }
    }
}
