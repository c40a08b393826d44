//! Points, a neighbour grid, and the seeded randomness that makes a layout the same each time.

use std::hash::{Hash, Hasher};
use std::ops::{Add, Mul, Sub};

use fnv::FnvHasher;

use super::ASPECT;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Point {
    pub x: f32,
    pub y: f32,
}

impl Point {
    pub fn polar(radius: f32, angle: f32) -> Self {
        Self { x: radius * angle.cos(), y: radius * angle.sin() }
    }

    /// The `index`th of `count` points that fill a disc of radius 1 evenly, as a sunflower's seeds do.
    pub fn sunflower(index: usize, count: usize) -> Self {
        const GOLDEN_ANGLE: f32 = 2.399_963;
        Self::polar((index as f32 / count as f32).sqrt(), index as f32 * GOLDEN_ANGLE)
    }

    pub fn length(self) -> f32 {
        self.dot(self).sqrt()
    }

    pub fn dot(self, other: Self) -> f32 {
        self.x * other.x + self.y * other.y
    }

    pub fn cross(self, other: Self) -> f32 {
        self.x * other.y - self.y * other.x
    }

    pub fn distance_to_segment(self, (from, to): (Self, Self)) -> f32 {
        let along = to - from;
        let share = ((self - from).dot(along) / along.dot(along).max(f32::EPSILON)).clamp(0.0, 1.0);
        (self - (from + along * share)).length()
    }
}

impl Add for Point {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y }
    }
}

impl Sub for Point {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        self + other * -1.0
    }
}

impl Mul<f32> for Point {
    type Output = Self;
    fn mul(self, factor: f32) -> Self {
        Self { x: self.x * factor, y: self.y * factor }
    }
}

/// Whether two segments cross. Meeting at an end is no crossing.
pub fn crosses(first: (Point, Point), second: (Point, Point)) -> bool {
    let straddles = |(a, b): (Point, Point), (c, d): (Point, Point)| (b - a).cross(c - a) * (b - a).cross(d - a) < 0.0;
    straddles(first, second) && straddles(second, first)
}

/// Finds what lies within `reach` of a point, along with some that lies a little further. Its cells cover a
/// constellation's frame, and those at the edge hold all that lies beyond.
pub struct Grid {
    reach: f32,
    columns: usize,
    rows: usize,
    /// For each cell its first point, and for each point the next in its cell.
    first: Vec<Option<u32>>,
    next: Vec<Option<u32>>,
}

impl Grid {
    pub fn new(points: &[Point], reach: f32) -> Self {
        let [columns, rows] = [ASPECT, 1.0].map(|half| (2.0 * half / reach) as usize + 1);
        let mut grid = Self { reach, columns, rows, first: vec![None; columns * rows], next: vec![None; points.len()] };
        points.iter().enumerate().rev().for_each(|(index, point)| grid.link(index, *point));
        grid
    }

    pub fn push(&mut self, point: Point) {
        self.next.push(None);
        self.link(self.next.len() - 1, point);
    }

    fn link(&mut self, index: usize, point: Point) {
        let (column, row) = self.cell(point);
        self.next[index] = self.first[row * self.columns + column].replace(index as u32);
    }

    pub fn near(&self, point: Point) -> impl Iterator<Item = usize> {
        let (column, row) = self.cell(point);
        let around = |middle: usize, count: usize| middle.saturating_sub(1)..count.min(middle + 2);
        around(row, self.rows)
            .flat_map(move |row| &self.first[row * self.columns..][around(column, self.columns)])
            .flat_map(|&first| std::iter::successors(first, |&index| self.next[index as usize]))
            .map(|index| index as usize)
    }

    fn cell(&self, point: Point) -> (usize, usize) {
        let place = |from_edge: f32, count: usize| ((from_edge / self.reach) as usize).min(count - 1);
        (place(point.x + ASPECT, self.columns), place(point.y + 1.0, self.rows))
    }
}

pub fn fingerprint(value: impl Hash) -> u32 {
    let mut hasher = FnvHasher::default();
    value.hash(&mut hasher);
    (hasher.finish().wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as u32
}

/// A number in `0..=1` that looks random and depends on `seed` alone.
pub fn chance(seed: impl Hash) -> f32 {
    fingerprint(fingerprint(seed)) as f32 / u32::MAX as f32
}
