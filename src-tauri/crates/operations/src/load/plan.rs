//! How much load, for how long, and what it must reach.

use std::time::Duration;

use merak_base::{Failure, Result};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

const MOST_IN_FLIGHT: u32 = 10_000;
const MOST_CONNECTIONS: u32 = 256;
const MOST_SECONDS: f64 = 604_800.0;
const RATES: std::ops::RangeInclusive<f64> = 0.001..=10_000_000.0;
const USUAL_IN_FLIGHT: u32 = 10;
/// At a fixed rate it is only a ceiling. This one stays below the usual limit on open files.
const USUAL_IN_FLIGHT_AT_A_RATE: u32 = 200;
const USUAL_SECONDS: f64 = 10.0;

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct LoadPlan {
    /// The most calls in flight, over all connections.
    pub concurrency: Option<u32>,
    /// Sessions, and on stdio processes.
    pub connections: u32,
    /// With `requests` too, the test ends at whichever is reached first.
    pub seconds: Option<f64>,
    pub requests: Option<u32>,
    /// Calls a second. Without it, each reply starts the next call.
    pub rate: Option<f64>,
    pub warm_up_seconds: f64,
    pub thresholds: Thresholds,
    /// For tools that may write, and for a server that is not on this machine.
    pub has_consent: bool,
    /// Where the user was asked about some tools by name, consent covers only those.
    pub allowed_to_write: Option<Vec<String>>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Thresholds {
    pub p95_ms: Option<f64>,
    pub p99_ms: Option<f64>,
    pub error_percent: Option<f64>,
}

impl LoadPlan {
    pub fn validate(&self) -> Result<()> {
        let Thresholds { p95_ms, p99_ms, error_percent } = self.thresholds;
        let is_positive = |number: f64| number > 0.0 && number.is_finite();
        let demands = [
            ((1..=MOST_CONNECTIONS).contains(&self.connections), format!("from 1 to {MOST_CONNECTIONS} connections")),
            ((1..=MOST_IN_FLIGHT).contains(&self.in_flight()), format!("from 1 to {MOST_IN_FLIGHT} calls in flight")),
            (self.connections <= self.in_flight(), "at least one call in flight for each connection".into()),
            (
                self.seconds.is_none_or(|seconds| is_positive(seconds) && seconds <= MOST_SECONDS),
                format!("more than 0 and at most {MOST_SECONDS} seconds"),
            ),
            (self.requests != Some(0), "at least one request".into()),
            (
                self.rate.is_none_or(|rate| RATES.contains(&rate)),
                format!("a rate from {} to {} calls a second", RATES.start(), RATES.end()),
            ),
            ((0.0..=MOST_SECONDS).contains(&self.warm_up_seconds), format!("a warm-up of 0 to {MOST_SECONDS} seconds")),
            ([p95_ms, p99_ms].into_iter().flatten().all(is_positive), "latency thresholds above 0 ms".into()),
            (error_percent.is_none_or(|most| (0.0..=100.0).contains(&most)), "an error threshold of 0 to 100%".into()),
        ];
        let unmet = demands.into_iter().find(|(is_met, _)| !is_met);
        unmet.map_or(Ok(()), |(_, demand)| Err(Failure::usage(format!("A load test needs {demand}"))))
    }

    pub fn in_flight(&self) -> u32 {
        let usual = if self.rate.is_some() { USUAL_IN_FLIGHT_AT_A_RATE } else { USUAL_IN_FLIGHT };
        self.concurrency.unwrap_or(usual.max(self.connections))
    }

    /// For how long calls are started after the warm-up, unless only their number ends the test.
    pub fn duration(&self) -> Option<Duration> {
        self.seconds.or(self.requests.is_none().then_some(USUAL_SECONDS)).map(Duration::from_secs_f64)
    }
}
