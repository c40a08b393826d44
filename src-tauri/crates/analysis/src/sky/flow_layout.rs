//! Lays out a flow from left to right: each tool stands to the right of those that feed it.

use std::collections::BTreeMap;

use super::geometry::Point;
use super::relations::Figures;

/// The step from one tool to the next in a column, and from one column to the next.
pub const ROW: f32 = 0.2;
const COLUMN: f32 = 1.5;
/// Room at each side of a figure, for the names of its first and last tools.
const SIDE: f32 = 1.3;
/// Room above a figure, for the name of its server.
const HEADROOM: f32 = 0.5;
const DEEPEST: usize = 5;
const VIEW_ASPECT: f32 = 1.5;

/// A place for each of `count` tools, which all have a line, and the size of the whole.
pub fn lay_out(count: usize, lines: &[(usize, usize)]) -> (Vec<Point>, Point) {
    let mut joined = Figures::apart(count);
    let (mut sources, mut targets) = (vec![Vec::new(); count], vec![Vec::new(); count]);
    for &(from, to) in lines {
        joined.join(from, to);
        sources[to].push(from);
        targets[from].push(to);
    }
    let depths = depths(&sources, &targets);
    let mut figures: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    (0..count).for_each(|tool| figures.entry(joined.root(tool)).or_default().push(tool));
    let mut figures: Vec<_> = figures.into_values().collect();
    figures.sort();

    let mut points = vec![Point::default(); count];
    let sizes: Vec<Point> =
        figures.iter().map(|tools| arrange(tools, &depths, &sources, &targets, &mut points)).collect();
    let total: f32 = sizes.iter().map(|size| size.y).sum();
    let extent = |(_, whole): &(Vec<Point>, Point)| whole.x.max(whole.y * VIEW_ASPECT);
    let stackings = (1..=sizes.len().min(40)).map(|stacks| stack(&sizes, total / stacks as f32));
    let (corners, whole) = stackings.min_by(|a, b| extent(a).total_cmp(&extent(b))).unwrap_or_default();
    for (tools, corner) in figures.iter().zip(corners) {
        tools.iter().for_each(|&tool| points[tool] = points[tool] + corner - whole * 0.5);
    }
    // A small flow would be blown up until its lines ran across the whole view.
    (points, Point { x: whole.x.max(5.0), y: whole.y + ROW })
}

/// Each tool's column. A circle of feeds is cut where it is entered.
fn depths(sources: &[Vec<usize>], targets: &[Vec<usize>]) -> Vec<usize> {
    let mut waiting: Vec<usize> = sources.iter().map(Vec::len).collect();
    let mut starts: Vec<usize> = (0..waiting.len()).collect();
    starts.sort_by_key(|&tool| waiting[tool]);
    let (mut depths, mut is_placed) = (vec![0; waiting.len()], vec![false; waiting.len()]);
    for start in starts {
        let mut ready = vec![start];
        while let Some(tool) = ready.pop() {
            if std::mem::replace(&mut is_placed[tool], true) {
                continue;
            }
            for &next in targets[tool].iter().filter(|&&next| !is_placed[next]) {
                depths[next] = depths[next].max(depths[tool] + 1).min(DEEPEST);
                waiting[next] -= 1;
                ready.extend((waiting[next] == 0).then_some(next));
            }
        }
    }
    depths
}

/// Places one figure's tools from its top left corner, and returns its size. Each is drawn to the height of its
/// neighbours in a few sweeps, which undoes most crossings.
fn arrange(
    tools: &[usize],
    depths: &[usize],
    sources: &[Vec<usize>],
    targets: &[Vec<usize>],
    points: &mut [Point],
) -> Point {
    let mut columns = vec![Vec::new(); tools.iter().map(|&tool| depths[tool] + 1).max().unwrap_or(1)];
    tools.iter().for_each(|&tool| columns[depths[tool]].push(tool));
    let rows = columns.iter().map(Vec::len).max().unwrap_or(1) as f32;
    for sweep in 0..5 {
        for (depth, column) in columns.iter_mut().enumerate() {
            let pull = |tool: usize| {
                let neighbours = sources[tool].iter().chain(&targets[tool]);
                neighbours.clone().map(|&other| points[other].y).sum::<f32>() / neighbours.count() as f32
            };
            if sweep > 0 {
                column.sort_by(|&a, &b| pull(a).total_cmp(&pull(b)));
            }
            for (row, &tool) in column.iter().enumerate() {
                let y = HEADROOM + ROW * (rows * (row as f32 + 0.5) / column.len() as f32 - 0.5);
                points[tool] = Point { x: SIDE + COLUMN * depth as f32, y };
            }
        }
    }
    Point { x: 2.0 * SIDE + COLUMN * (columns.len() - 1) as f32, y: HEADROOM + ROW * (rows - 1.0) }
}

/// Sets figures below each other, and begins a new stack at about `height`. Returns their corners and the whole size.
fn stack(sizes: &[Point], height: f32) -> (Vec<Point>, Point) {
    let (mut corners, mut next, mut whole) = (Vec::new(), Point::default(), Point::default());
    for size in sizes {
        if next.y > 0.0 && next.y + size.y / 2.0 > height {
            next = Point { x: whole.x, y: 0.0 };
        }
        corners.push(next);
        next.y += size.y;
        whole = Point { x: whole.x.max(next.x + size.x), y: whole.y.max(next.y) };
    }
    (corners, whole)
}
