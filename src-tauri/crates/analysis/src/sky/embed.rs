//! Lays out items from nothing, so that distance follows likeness.
//!
//! Items gather around at most [`MOST_LEADERS`] leaders; in a small catalog each leads itself. Leaders are joined to
//! those most like them, and placed so that distances in the plane match path lengths in that graph (stress
//! minimisation by gradient descent, one pair at a time). Followers are sown around their leader, and last, stars that
//! are too close push each other apart.

use std::f32::consts::TAU;

use super::geometry::{Grid, Point, chance, fingerprint};
use super::{ASPECT, spacing};
use crate::likeness::Likeness;

const MOST_LEADERS: usize = 160;
const SAME: f32 = 0.98;
const RELATED: f32 = 0.1;
const NEIGHBOURS: usize = 3;
const MOST_DESCENT_ROUNDS: usize = 60;
/// Among many leaders, each is moved so often in a round that fewer rounds settle it.
const MOST_DESCENT_STEPS: usize = 320_000;
const PUSH_ROUNDS: usize = 40;

/// Places in the frame, which reaches `ASPECT` to each side and 1 up and down.
pub fn embed(likeness: &Likeness) -> Vec<Point> {
    let count = likeness.len();
    if count < 2 {
        return vec![Point::default(); count];
    }
    let groups = gather(likeness);
    let distances = path_lengths(&groups, count);
    // Descent can end in a tangle. Small skies, where a tangle shows, can afford to keep the best of several tries.
    let tries = (20_000 / groups.len().pow(2)).clamp(1, 12);
    let centres = (0..tries).map(|seed| descend(&distances, seed)).min_by(|a, b| a.1.total_cmp(&b.1));
    let mut points = sow(&groups, &centres.unwrap_or_default().0, count);
    fit_frame(&mut points);
    push_apart(&mut points);
    points
}

struct Group {
    leader: usize,
    /// The leader's likeness to every item.
    likeness: Vec<f32>,
    members: Vec<usize>,
}

impl Group {
    /// In units of the distance between two stars.
    fn radius(&self) -> f32 {
        0.62 * ((self.members.len() as f32).sqrt() - 1.0)
    }
}

/// Makes a leader of the item least like any leader so far, until all are led well or there are enough leaders.
fn gather(likeness: &Likeness) -> Vec<Group> {
    let mut groups: Vec<Group> = Vec::new();
    let mut led = vec![(0, -1.0f32); likeness.len()];
    while groups.len() < MOST_LEADERS {
        let loneliest = (0..led.len()).min_by(|&a, &b| led[a].1.total_cmp(&led[b].1));
        let Some(leader) = loneliest.filter(|&item| led[item].1 < SAME) else { break };
        let mut scores = likeness.to_all(leader);
        scores[leader] = 1.0;
        for (best, &score) in led.iter_mut().zip(&scores).filter(|(best, score)| **score > best.1) {
            *best = (groups.len(), score);
        }
        groups.push(Group { leader, likeness: scores, members: Vec::new() });
    }
    for (item, &(group, score)) in led.iter().enumerate() {
        // Items that are like no leader are dealt out evenly, not heaped on the first.
        let group = if score > 0.0 { group } else { item % groups.len() };
        groups[group].members.push(item);
    }
    for group in &mut groups {
        group.members.sort_by(|&a, &b| group.likeness[b].total_cmp(&group.likeness[a]));
    }
    groups
}

/// How far apart each two leaders should be.
fn path_lengths(groups: &[Group], items: usize) -> Vec<Vec<f32>> {
    let count = groups.len();
    let score = |a: usize, b: usize| groups[a].likeness[groups[b].leader];
    let touching = |a: usize, b: usize| groups[a].radius() + groups[b].radius() + 1.0;
    let unrelated = 1.5 + 1.25 * (items as f32).sqrt();
    // Held at full distance from everything, a few loners would be flung far out and shrink the rest of the view.
    let is_loner: Vec<bool> = (0..count).map(|a| (0..count).all(|b| a == b || score(a, b) < RELATED)).collect();
    let apart = |a: usize, b: usize| unrelated * if is_loner[a] || is_loner[b] { 0.7 } else { 1.0 };
    let mut lengths: Vec<Vec<f32>> =
        (0..count).map(|a| (0..count).map(|b| apart(a, b).max(touching(a, b) * 1.3)).collect()).collect();
    #[expect(clippy::needless_range_loop, reason = "each pair is written to two rows")]
    for a in 0..count {
        let mut ranked: Vec<usize> = (0..count).filter(|&b| b != a && score(a, b) >= RELATED).collect();
        ranked.sort_by(|&x, &y| score(a, y).total_cmp(&score(a, x)));
        for (rank, b) in ranked.into_iter().enumerate() {
            let unlike = 1.0 - score(a, b);
            let span = if rank < NEIGHBOURS { (touching(a, b) * 2.5).min(unrelated) } else { unrelated };
            let length = lengths[a][b].min(touching(a, b) + span * unlike * unlike);
            (lengths[a][b], lengths[b][a]) = (length, length);
        }
    }
    for via in 0..count {
        let onward = lengths[via].clone();
        for row in &mut lengths {
            let first = row[via];
            row.iter_mut().zip(&onward).for_each(|(length, rest)| *length = length.min(first + rest));
        }
    }
    lengths
}

/// Places and their stress.
fn descend(distances: &[Vec<f32>], seed: usize) -> (Vec<Point>, f32) {
    let count = distances.len();
    let mut pairs: Vec<_> = (0..count).flat_map(|a| (0..a).map(move |b| (a, b, distances[a][b]))).collect();
    pairs.sort_by_cached_key(|&(a, b, _)| fingerprint((seed, a, b)));
    let longest = distances.iter().flatten().copied().fold(1.0, f32::max);
    let mut points: Vec<Point> = (0..count).map(|at| Point::polar(longest / 2.0, TAU * chance((seed, at)))).collect();
    let (first_step, last_step) = (longest * longest, 0.02f32);
    let rounds = (MOST_DESCENT_STEPS / pairs.len().max(1)).min(MOST_DESCENT_ROUNDS);
    let mut first_pair = 0;
    for round in 0..rounds {
        let step = first_step * (last_step / first_step).powf(round as f32 / (rounds - 1) as f32);
        first_pair = (first_pair + (chance(round) * pairs.len() as f32) as usize) % pairs.len().max(1);
        for &(a, b, wanted) in pairs[first_pair..].iter().chain(&pairs[..first_pair]) {
            let apart = points[a] - points[b];
            let length = apart.length().max(1e-4);
            let shift = apart * ((step / (wanted * wanted)).min(1.0) * (length - wanted) / (2.0 * length));
            (points[a], points[b]) = (points[a] - shift, points[b] + shift);
        }
    }
    let strain = |&(a, b, wanted): &(usize, usize, f32)| ((points[a] - points[b]).length() / wanted - 1.0).powi(2);
    let stress = pairs.iter().map(strain).sum();
    (points, stress)
}

fn sow(groups: &[Group], centres: &[Point], count: usize) -> Vec<Point> {
    let mut points = vec![Point::default(); count];
    for (group, &centre) in groups.iter().zip(centres) {
        let size = group.members.len();
        for (rank, &item) in group.members.iter().enumerate() {
            // A few stray further, which gives a crowd a soft edge.
            let stray = group.radius() * 1.3 * chance(("stray", item)).powi(4) + if size > 1 { 0.6 } else { 0.0 };
            let scatter = Point::polar(stray, TAU * chance(item));
            points[item] = centre + Point::sunflower(rank, size) * (group.radius() + 0.8) + scatter;
        }
    }
    points
}

/// Turns the long axis level, then stretches to the frame. A handful of stars take only its middle.
fn fit_frame(points: &mut [Point]) {
    let count = points.len() as f32;
    let mean = points.iter().fold(Point::default(), |sum, &point| sum + point) * (1.0 / count);
    let moment = |of: fn(Point) -> f32| points.iter().map(|&point| of(point - mean)).sum::<f32>();
    let long_axis = moment(|p| 2.0 * p.x * p.y).atan2(moment(|p| p.x * p.x - p.y * p.y)) / 2.0;
    // A slight tilt keeps a chain of stars from running through its own labels.
    let axis = Point::polar(1.0, long_axis + 0.35);
    points.iter_mut().for_each(|point| *point = Point { x: axis.dot(*point), y: axis.cross(*point) });

    let extent = |of: fn(&Point) -> f32| {
        let (low, high) = points.iter().map(of).fold((f32::MAX, f32::MIN), |(low, high), v| (low.min(v), high.max(v)));
        ((low + high) / 2.0, ((high - low) / 2.0).max(1e-3))
    };
    let ((middle_x, half_width), (middle_y, half_height)) = (extent(|p| p.x), extent(|p| p.y));
    let fill = (count / 10.0).sqrt().min(0.97);
    let (wide, tall) = (fill * ASPECT / half_width, fill / half_height);
    let (wide, tall) = (wide.min(tall * 1.5), tall.min(wide * 1.5));
    points.iter_mut().for_each(|p| *p = Point { x: (p.x - middle_x) * wide, y: (p.y - middle_y) * tall });
}

fn push_apart(points: &mut [Point]) {
    let spacing = spacing(points.len());
    // Equal room for all would pack a crowd like a honeycomb.
    let room: Vec<f32> = (0..points.len()).map(|star| spacing * (0.42 + 0.2 * chance(("room", star)))).collect();
    for _ in 0..PUSH_ROUNDS {
        let grid = Grid::new(points, spacing * 1.25);
        let mut deepest = 0.0f32;
        for a in 0..points.len() {
            grid.near(points[a]).filter(|&b| b < a).for_each(|b| {
                let apart = points[a] - points[b];
                let overlap = room[a] + room[b] - apart.length();
                if overlap > 0.0 {
                    let shift = Point::polar(overlap / 2.0, apart.y.atan2(apart.x));
                    (points[a], points[b]) = (points[a] + shift, points[b] - shift);
                    deepest = deepest.max(overlap);
                }
            });
        }
        if deepest < spacing * 0.1 {
            break;
        }
    }
}
