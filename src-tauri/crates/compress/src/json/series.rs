//! What stands out in a series of numbers. Medians set the scale, so that an outlier cannot hide itself.

/// The modified z-score past which Iglewicz and Hoaglin call a value an outlier.
const OUTLIER_SCORE: f64 = 3.5;
const MOST_OUTLIERS: usize = 20;
const MOST_CHANGES: usize = 8;

#[derive(Default)]
pub struct Features {
    /// The most extreme first.
    pub outliers: Vec<usize>,
    /// Each is the first position at a new level. The sharpest first.
    pub changes: Vec<usize>,
}

pub fn features(values: &[f64]) -> Features {
    if values.len() < 8 {
        return Features::default();
    }
    let steps: Vec<f64> = values.windows(2).map(|pair| pair[1] - pair[0]).collect();
    if steps.iter().all(|step| *step >= 0.0) || steps.iter().all(|step| *step <= 0.0) {
        return Features { outliers: Vec::new(), changes: jumps(&steps) };
    }
    let changes = level_shifts(values, spread(&steps).1 / std::f64::consts::SQRT_2);
    let mut bounds = [&[0, values.len()], changes.as_slice()].concat();
    bounds.sort_unstable();
    let mut scores = Vec::new();
    for bound in bounds.windows(2) {
        let (centre, scale) = spread(&values[bound[0]..bound[1]]);
        let scored = (bound[0]..bound[1]).map(|at| (at, (values[at] - centre).abs() / scale));
        scores.extend(scored.filter(|(_, score)| *score > OUTLIER_SCORE));
    }
    Features { outliers: highest_first(scores).take(MOST_OUTLIERS).collect(), changes }
}

/// In a series that only rises or falls, such as ids and times, what stands out is a step ten times the usual.
fn jumps(steps: &[f64]) -> Vec<usize> {
    let usual = (steps.iter().sum::<f64>() / steps.len() as f64).abs();
    let sizes = steps.iter().enumerate().map(|(at, step)| (at + 1, step.abs()));
    highest_first(sizes.filter(|(_, size)| *size > 10.0 * usual).collect()).take(MOST_CHANGES).collect()
}

/// Where the mean of the values after differs from that of the values before by more than noise and trend explain.
fn level_shifts(values: &[f64], noise: f64) -> Vec<usize> {
    let (length, width) = (values.len(), (values.len() / 10).clamp(4, 50));
    // The median of each three takes out single spikes.
    let smoothed = (0..length).map(|at| {
        let start = at.saturating_sub(1).min(length - 3);
        median(&mut [values[start], values[start + 1], values[start + 2]]) - values[0]
    });
    let mut sums = vec![0.0];
    smoothed.for_each(|value| sums.push(sums[sums.len() - 1] + value));
    let shift = |at: usize| (sums[at + width] - 2.0 * sums[at] + sums[at - width]) / width as f64;
    let places = width..=length - width;
    let trend = median(&mut places.clone().map(shift).collect::<Vec<_>>());
    let threshold = noise * (6.0 * (2.0 / width as f64).sqrt()).max(1.5);
    let scored = places.map(|at| (at, (shift(at) - trend).abs())).filter(|(_, size)| *size > threshold);
    let mut changes: Vec<usize> = Vec::new();
    for at in highest_first(scored.collect()) {
        if changes.len() < MOST_CHANGES && changes.iter().all(|change| change.abs_diff(at) >= width) {
            changes.push(at);
        }
    }
    changes
}

/// The median, and an estimate of the standard deviation from the distances to it.
fn spread(values: &[f64]) -> (f64, f64) {
    let mut distances = values.to_vec();
    let centre = median(&mut distances);
    distances.iter_mut().for_each(|value| *value = (*value - centre).abs());
    let mean = distances.iter().sum::<f64>() / distances.len() as f64;
    // Where most values are equal, the median distance is zero.
    let typical = median(&mut distances);
    (centre, if typical > 0.0 { 1.4826 * typical } else { 1.2533 * mean })
}

fn median(values: &mut [f64]) -> f64 {
    *values.select_nth_unstable_by(values.len() / 2, f64::total_cmp).1
}

fn highest_first(mut scores: Vec<(usize, f64)>) -> impl Iterator<Item = usize> {
    scores.sort_by(|one, other| other.1.total_cmp(&one.1));
    scores.into_iter().map(|(at, _)| at)
}
