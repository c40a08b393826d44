//! What a load test has measured.

use merak_base::Failure;
use serde::Serialize;
use ts_rs::TS;

use super::Thresholds;
use super::replies::ReplyGroups;
use super::sample::Recorded;
use super::tally::Timings;

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct LoadReport {
    /// The calls that have ended, without those of the warm-up.
    #[ts(type = "number")]
    pub requests: u64,
    #[ts(type = "number")]
    pub errors: u64,
    /// The errors that are results with `isError`.
    #[ts(type = "number")]
    pub tool_errors: u64,
    pub per_second: f64,
    pub latency_ms: Latencies,
    pub success_latency_ms: Option<Latencies>,
    pub error_latency_ms: Option<Latencies>,
    pub seconds: f64,
    pub is_warming_up: bool,
    pub replies: ReplyGroups,
    pub histogram: Vec<Bar>,
    pub stretches: Vec<Stretch>,
    /// From here on, known once the test has ended.
    pub missed_thresholds: Vec<MissedThreshold>,
    pub merak_was_the_limit: bool,
    /// What the figures do not show, in sentences.
    pub warnings: Vec<String>,
    pub recorded: Recorded,
    /// The same as a sentence.
    pub sample: String,
    /// Why it ended early.
    pub cut_short: Option<Failure>,
}

#[derive(Debug, Clone, Serialize, TS)]
pub struct MissedThreshold {
    /// p95, p99 or errors.
    pub on: &'static str,
    pub message: String,
}

#[derive(Debug, Clone, Copy, Serialize, TS)]
pub struct Latencies {
    pub min: f64,
    pub mean: f64,
    pub p50: f64,
    pub p90: f64,
    pub p95: f64,
    pub p99: f64,
    pub p999: f64,
    pub max: f64,
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Bar {
    pub from_ms: f64,
    pub to_ms: f64,
    #[ts(type = "number")]
    pub count: u64,
}

/// The calls that ended in one stretch of the test.
#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Stretch {
    pub until_seconds: f64,
    pub per_second: f64,
    pub errors_per_second: f64,
    pub p50: Option<f64>,
    pub p95: Option<f64>,
    pub p99: Option<f64>,
}

impl Stretch {
    /// Percentiles cannot be averaged, so the higher one stands, and no spike is lost.
    pub(super) fn joined(&self, next: &Self) -> Self {
        let higher = |one: Option<f64>, other: Option<f64>| one.into_iter().chain(other).reduce(f64::max);
        Self {
            until_seconds: next.until_seconds,
            per_second: self.per_second.midpoint(next.per_second),
            errors_per_second: self.errors_per_second.midpoint(next.errors_per_second),
            p50: higher(self.p50, next.p50),
            p95: higher(self.p95, next.p95),
            p99: higher(self.p99, next.p99),
        }
    }
}

impl Thresholds {
    /// Quick errors must not make a latency pass, so the successes count alone too. Nor must the calls that
    /// `never_started` for want of a place, so they count as too slow.
    pub(super) fn missed_by(&self, report: &LoadReport, timings: &Timings, never_started: u64) -> Vec<MissedThreshold> {
        let (all, successes) = (report.latency_ms, report.success_latency_ms);
        let latency = |percent: u64, most: Option<f64>, read: fn(Latencies) -> f64| match (most?, successes.map(read)) {
            (most, None) => Some(format!("p{percent} must be at most {most} ms, and no call succeeded")),
            (most, _) if read(all) > most => Some(format!("p{percent} is {} ms, above {most} ms", read(all))),
            (most, Some(of_successes)) if of_successes > most => {
                Some(format!("p{percent} of the calls that succeeded is {of_successes} ms, above {most} ms"))
            }
            (most, _) => {
                let (too_slow, planned) = (timings.count_above(most) + never_started, report.requests + never_started);
                (never_started > 0 && too_slow * 100 > planned * (100 - percent)).then(|| {
                    format!(
                        "p{percent} must be at most {most} ms, and {never_started} of {planned} calls never started"
                    )
                })
            }
        };
        let errors = self.error_percent.and_then(|most| match (report.errors, report.requests) {
            (_, 0) => Some(format!("At most {most}% may fail, and no call was measured")),
            (errors, requests) => (errors as f64 * 100.0 / requests as f64 > most)
                .then(|| format!("{errors} of {requests} calls failed, more than {most}%")),
        });
        let (p95, p99) = (latency(95, self.p95_ms, |of| of.p95), latency(99, self.p99_ms, |of| of.p99));
        let misses = [("errors", errors), ("p95", p95), ("p99", p99)].into_iter();
        misses.filter_map(|(on, message)| Some(MissedThreshold { on, message: message? })).collect()
    }
}
