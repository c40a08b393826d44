//! The calls of a load test that reach its capture.

use std::time::Duration;

use merak_client::lanes::{FinishedCall, Lanes};
use serde::Serialize;
use ts_rs::TS;

const MOST_FAILURES: usize = 500;
const SLOWEST: usize = 20;
const OF_THE_REST: usize = 100;
/// For all failures together, and as much for the slowest and for the rest.
const MOST_BYTES: usize = 32 << 20;

/// How many calls the capture holds.
#[derive(Debug, Clone, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Recorded {
    /// The first ones.
    pub failures: usize,
    pub slowest: usize,
    /// Picked at random.
    pub others: usize,
    /// The record of the slowest call that succeeded.
    #[ts(type = "number | null")]
    pub slowest_seq: Option<u64>,
    #[ts(type = "number | null")]
    pub first_failure_seq: Option<u64>,
}

pub struct Sample<Tag> {
    failures: Kept<Tag>,
    /// The slowest first.
    slowest: Kept<Tag>,
    others: Kept<Tag>,
    others_seen: u64,
}

struct Kept<Tag> {
    calls: Vec<(Duration, FinishedCall<Tag>)>,
    bytes: usize,
}

impl<Tag> Kept<Tag> {
    const EMPTY: Self = Self { calls: Vec::new(), bytes: 0 };

    fn insert(&mut self, place: usize, latency: Duration, call: FinishedCall<Tag>) {
        if self.bytes + call.bytes() <= MOST_BYTES {
            self.bytes += call.bytes();
            self.calls.insert(place, (latency, call));
        }
    }

    fn remove(&mut self, place: usize) -> (Duration, FinishedCall<Tag>) {
        self.bytes -= self.calls[place].1.bytes();
        self.calls.remove(place)
    }
}

impl<Tag> Sample<Tag> {
    pub fn new() -> Self {
        Self { failures: Kept::EMPTY, slowest: Kept::EMPTY, others: Kept::EMPTY, others_seen: 0 }
    }

    pub fn offer_failure(&mut self, latency: Duration, call: FinishedCall<Tag>) {
        if self.failures.calls.len() < MOST_FAILURES {
            self.failures.insert(self.failures.calls.len(), latency, call);
        }
    }

    pub fn offer_success(&mut self, latency: Duration, call: FinishedCall<Tag>) {
        let place = self.slowest.calls.partition_point(|(slower, _)| *slower >= latency);
        if place >= SLOWEST {
            return self.offer_other(latency, call);
        }
        // The quickest of the slowest make room, by number and by size.
        while self.slowest.calls.len() > place
            && (self.slowest.calls.len() == SLOWEST || self.slowest.bytes + call.bytes() > MOST_BYTES)
        {
            let (latency, call) = self.slowest.remove(self.slowest.calls.len() - 1);
            self.offer_other(latency, call);
        }
        self.slowest.insert(place, latency, call);
    }

    /// Reservoir sampling: each call has the same chance, however many there are.
    fn offer_other(&mut self, latency: Duration, call: FinishedCall<Tag>) {
        self.others_seen += 1;
        let (kept, place) = (self.others.calls.len(), fastrand::u64(..self.others_seen) as usize);
        if kept < OF_THE_REST {
            self.others.insert(kept, latency, call);
        } else if place < kept {
            self.others.remove(place);
            self.others.insert(place, latency, call);
        }
    }

    /// Writes them to the capture in the order in which they were sent.
    pub fn record(self, lanes: &Lanes<Tag>) -> Recorded {
        let kept = [self.failures.calls, self.slowest.calls, self.others.calls];
        let [failures, slowest, others] = kept.each_ref().map(Vec::len);
        let mut calls: Vec<_> = kept.into_iter().flatten().map(|(_, call)| call).enumerate().collect();
        calls.sort_by_key(|(_, call)| call.sent);
        let mut seqs = vec![0; calls.len()];
        calls.into_iter().for_each(|(place, call)| seqs[place] = lanes.record(call));
        let (first_failure_seq, slowest_seq) = ((failures > 0).then(|| seqs[0]), (slowest > 0).then(|| seqs[failures]));
        Recorded { failures, slowest, others, slowest_seq, first_failure_seq }
    }
}

impl Recorded {
    pub fn describe(&self, requests: u64, errors: u64) -> String {
        let Self { failures, slowest, others, .. } = *self;
        let recorded = (failures + slowest + others) as u64;
        if recorded == requests {
            return "The capture holds every measured call.".into();
        }
        let of_failures = if failures as u64 == errors {
            "every failure".into()
        } else {
            format!("the first {failures} of {errors} failures")
        };
        let parts = [
            (failures, of_failures),
            (slowest, format!("the {slowest} slowest")),
            (others, format!("{others} picked at random")),
        ];
        let parts: Vec<_> = parts.into_iter().filter(|(count, _)| *count > 0).map(|(_, part)| part).collect();
        format!("The capture holds {recorded} of the {requests} calls: {}.", parts.join(", "))
    }
}
