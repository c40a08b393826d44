//! Latencies and counts: of the whole test, and of each stretch of it.

use std::time::{Duration, Instant};

use hdrhistogram::Histogram;

use super::report::{Bar, Latencies, Stretch};

/// Past so many, neighbours are joined, and each stretch is twice as long.
const MOST_STRETCHES: usize = 240;
const FIRST_STRETCH: Duration = Duration::from_millis(250);
const BARS: usize = 40;
const LONGEST_MICROS: u64 = 86_400_000_000;

pub struct Tally {
    start: Instant,
    pub successes: Timings,
    pub errors: Timings,
    stretches: Vec<Stretch>,
    stretch_length: Duration,
    /// The stretch that is under way, with its start and its errors.
    current: (Instant, Timings, u64),
}

/// Microseconds, to three digits.
#[derive(Clone)]
pub struct Timings(Histogram<u64>);

impl Timings {
    fn new() -> Self {
        Self(Histogram::new_with_max(LONGEST_MICROS, 3).expect("the bounds are fixed"))
    }

    fn add(&mut self, latency: Duration) {
        self.0.saturating_record(latency.as_micros() as u64);
    }

    pub fn count(&self) -> u64 {
        self.0.len()
    }

    pub fn latencies(&self) -> Latencies {
        let at = |quantile| millis(self.0.value_at_quantile(quantile));
        let (min, mean, max) = (millis(self.0.min()), millis(self.0.mean().round() as u64), millis(self.0.max()));
        Latencies { min, mean, p50: at(0.5), p90: at(0.9), p95: at(0.95), p99: at(0.99), p999: at(0.999), max }
    }

    /// How many calls took longer than this.
    pub fn count_above(&self, ms: f64) -> u64 {
        let slower = self.0.iter_recorded().filter(|step| millis(step.value_iterated_to()) > ms);
        slower.map(|step| step.count_at_value()).sum()
    }

    /// From the quickest call to the slowest, each bar as many times wider as the one before.
    pub fn bars(&self) -> Vec<Bar> {
        if self.0.is_empty() {
            return Vec::new();
        }
        let (least, most) = (self.0.min().max(1) as f64, (self.0.max() + 1) as f64);
        let span = (most / least).ln().max(0.01);
        let edge = |index: usize| least * (span * index as f64 / BARS as f64).exp() / 1000.0;
        let mut bars: Vec<_> =
            (0..BARS).map(|index| Bar { from_ms: edge(index), to_ms: edge(index + 1), count: 0 }).collect();
        for step in self.0.iter_recorded() {
            let index = (step.value_iterated_to() as f64 / least).ln() / span * BARS as f64;
            bars[(index as usize).min(BARS - 1)].count += step.count_at_value();
        }
        bars
    }
}

fn millis(micros: u64) -> f64 {
    micros as f64 / 1000.0
}

impl Tally {
    pub fn new(start: Instant) -> Self {
        let (successes, errors, current) = (Timings::new(), Timings::new(), (start, Timings::new(), 0));
        Self { start, successes, errors, stretches: Vec::new(), stretch_length: FIRST_STRETCH, current }
    }

    pub fn add(&mut self, latency: Duration, is_error: bool) {
        if is_error { &mut self.errors } else { &mut self.successes }.add(latency);
        self.current.1.add(latency);
        self.current.2 += u64::from(is_error);
    }

    pub fn all(&self) -> Timings {
        let mut all = self.successes.clone();
        all.0 += &self.errors.0;
        all
    }

    pub fn stretches(&self) -> &[Stretch] {
        &self.stretches
    }

    /// Ends the stretch that is under way if its time is up, and says whether it did.
    pub fn advance(&mut self, now: Instant) -> bool {
        let is_due =
            now.saturating_duration_since(self.start) >= self.stretch_length * (self.stretches.len() as u32 + 1);
        if is_due {
            self.end_stretch(now);
        }
        is_due
    }

    /// A last stretch with few calls would only be noise beside the others.
    pub fn finish(&mut self, now: Instant) {
        let (since, _, errors) = self.current;
        if self.stretches.is_empty() || errors > 0 || now.saturating_duration_since(since) >= self.stretch_length / 2 {
            self.end_stretch(now);
        }
    }

    fn end_stretch(&mut self, now: Instant) {
        let (since, timings, errors) = &mut self.current;
        let seconds = now.saturating_duration_since(*since).as_secs_f64().max(1e-6);
        let at = |quantile| (timings.count() > 0).then(|| millis(timings.0.value_at_quantile(quantile)));
        self.stretches.push(Stretch {
            until_seconds: now.saturating_duration_since(self.start).as_secs_f64(),
            per_second: timings.count() as f64 / seconds,
            errors_per_second: *errors as f64 / seconds,
            p50: at(0.5),
            p95: at(0.95),
            p99: at(0.99),
        });
        timings.0.reset();
        (*since, *errors) = (now, 0);
        if self.stretches.len() == MOST_STRETCHES {
            self.stretches = self.stretches.chunks_exact(2).map(|pair| pair[0].joined(&pair[1])).collect();
            self.stretch_length *= 2;
        }
    }
}
