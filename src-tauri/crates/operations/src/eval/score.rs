//! Pass rates, and how far they can be trusted.

use serde::Serialize;
use ts_rs::TS;

/// Of the normal distribution, for 95%.
const Z: f64 = 1.959_964;

/// Only runs that were judged count. `low` and `high` are Wilson's 95% interval of the pass rate.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, TS)]
pub struct Score {
    pub runs: usize,
    pub passes: usize,
    pub low: f64,
    pub high: f64,
}

/// Two scores on the same cases.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Difference {
    pub this: Score,
    pub other: Score,
    pub is_within_noise: bool,
}

impl Score {
    pub fn new(passes: usize, runs: usize) -> Self {
        if runs == 0 {
            return Self { runs, passes, low: 0.0, high: 1.0 };
        }
        let (right, all) = (passes as f64, runs as f64);
        let middle = (right + Z * Z / 2.0) / (all + Z * Z);
        let reach = Z * (right * (all - right) / all + Z * Z / 4.0).sqrt() / (all + Z * Z);
        Self { runs, passes, low: (middle - reach).max(0.0), high: (middle + reach).min(1.0) }
    }

    pub fn total(scores: impl IntoIterator<Item = Self>) -> Self {
        scores.into_iter().fold(Self::new(0, 0), |sum, next| Self::new(sum.passes + next.passes, sum.runs + next.runs))
    }

    fn rate(self) -> f64 {
        self.passes as f64 / self.runs as f64
    }
}

impl Difference {
    /// Over the pairs in which both sides were judged. It is noise if Newcombe's 95% interval of the difference holds 0.
    pub fn between(pairs: impl IntoIterator<Item = (Score, Score)>) -> Option<Self> {
        let judged = pairs.into_iter().filter(|(this, other)| this.runs > 0 && other.runs > 0);
        let (these, others): (Vec<_>, Vec<_>) = judged.unzip();
        let (this, other) = (Score::total(these), Score::total(others));
        let (better, worse) = if this.rate() > other.rate() { (this, other) } else { (other, this) };
        let noise = (better.rate() - better.low).hypot(worse.high - worse.rate());
        (this.runs > 0).then(|| Self { this, other, is_within_noise: better.rate() - worse.rate() <= noise })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_intervals_are_those_of_newcombe_s_paper() {
        for (passes, runs, interval) in
            [(81, 263, "0.2553 0.3662"), (0, 20, "0.0000 0.1611"), (29, 29, "0.8830 1.0000")]
        {
            let Score { low, high, .. } = Score::new(passes, runs);
            assert_eq!(format!("{low:.4} {high:.4}"), interval);
        }
    }

    #[test]
    fn a_small_difference_over_few_runs_is_noise() {
        let is_noise = |this: [usize; 2], other: [usize; 2]| {
            let pair = (Score::new(this[0], this[1]), Score::new(other[0], other[1]));
            Difference::between([pair]).map(|difference| difference.is_within_noise)
        };
        assert_eq!(is_noise([41, 50], [38, 50]), Some(true));
        assert_eq!(is_noise([10, 10], [10, 10]), Some(true));
        assert_eq!(is_noise([3, 10], [9, 10]), Some(false));
        assert_eq!(is_noise([820, 1000], [760, 1000]), Some(false));
        assert_eq!(is_noise([0, 0], [9, 10]), None);
    }
}
