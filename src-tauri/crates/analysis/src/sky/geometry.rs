//! Points, a neighbour grid, and the seeded randomness that makes a layout the same each time.

use std::hash::{Hash, Hasher};
use std::ops::{Add, Mul, Sub};

use fnv::{FnvHashMap, FnvHasher};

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

/// Finds what lies within `reach` of a point, along with some that lies a little further.
pub struct Grid {
    reach: f32,
    cells: FnvHashMap<(i32, i32), Vec<usize>>,
}

impl Grid {
    pub fn new(points: &[Point], reach: f32) -> Self {
        let mut grid = Self { reach, cells: FnvHashMap::default() };
        points.iter().enumerate().for_each(|(index, point)| grid.insert(index, *point));
        grid
    }

    pub fn insert(&mut self, index: usize, point: Point) {
        self.cells.entry(self.cell(point)).or_default().push(index);
    }

    pub fn near(&self, point: Point) -> impl Iterator<Item = usize> {
        let (column, row) = self.cell(point);
        (0..9).filter_map(move |at| self.cells.get(&(column + at % 3 - 1, row + at / 3 - 1))).flatten().copied()
    }

    fn cell(&self, point: Point) -> (i32, i32) {
        ((point.x / self.reach).floor() as i32, (point.y / self.reach).floor() as i32)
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
