//! The sky: a place for every item, where distance is meaning, and the lines between them.

mod chart;
mod embed;
mod geometry;
mod regions;
mod relations;

pub use chart::Atlas;
use geometry::Point;
pub use regions::SkyRegion;
pub use relations::{Relation, SkyLine};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::likeness::Likeness;
use crate::{Item, StarKind};

/// A constellation's frame is this much wider than high.
const ASPECT: f32 = 1.35;
/// The space around a frame, in the sky's units. It holds the labels of the outer stars.
const GUTTER: Point = Point { x: 0.75, y: 0.42 };

const SUMMARY_CHARS: usize = 200;

/// The usual distance between neighbours when `stars` stars share a frame of half-height 1.
fn spacing(stars: usize) -> f32 {
    let stars = stars as f32;
    // Crowds sit closer than their share of the frame, which leaves dark lanes between the groups.
    (1.05 + 2.0 / (stars + 8.0).sqrt()) / (stars + 4.0).sqrt()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Arrangement {
    /// A constellation for each server.
    Server,
    /// One constellation of all servers' items.
    Meaning,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
pub struct Sky {
    /// The whole view, centred on the origin.
    pub width: f32,
    pub height: f32,
    pub stars: Vec<Star>,
    pub lines: Vec<SkyLine>,
    pub regions: Vec<SkyRegion>,
}

impl Sky {
    /// The index of an item's star.
    pub fn find(&self, server: &str, kind: StarKind, key: &str) -> Option<usize> {
        self.stars.binary_search_by_key(&(server, kind, key), |star| (&star.server, star.kind, &star.key)).ok()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Star {
    pub server: String,
    pub kind: StarKind,
    pub key: String,
    pub name: String,
    /// The start of its description.
    pub summary: String,
    /// A resource that is an MCP App.
    pub app: bool,
    pub tokens: usize,
    pub x: f32,
    pub y: f32,
    /// The usual distance between neighbours in its constellation.
    pub spacing: f32,
}

/// Lays out the items, in whatever order they come, and notes their places in `atlas`.
pub fn sky(items: &[&Item], arrangement: Arrangement, atlas: &mut Atlas) -> Sky {
    let mut items = items.to_vec();
    items.sort_by_key(|item| item.identity());
    items.dedup_by_key(|item| item.identity());
    let constellations: Vec<&[&Item]> =
        items.chunk_by(|a, b| arrangement == Arrangement::Meaning || a.server == b.server).collect();

    // Sizes grow more slowly than area would, so a small server stays legible beside a huge one.
    let scales: Vec<f32> = constellations.iter().map(|items| (items.len() as f32 + 6.0).powf(0.38) / 2.0).collect();
    let (centres, size) = shelve(&scales);
    let mut sky = Sky { width: size.x, height: size.y, ..Sky::default() };
    for ((items, scale), centre) in constellations.into_iter().zip(scales).zip(centres) {
        let likeness = Likeness::new(items);
        let points = atlas.place(items, &likeness);
        let first = sky.stars.len();
        let lines = relations::lines(items, &likeness, &points).into_iter();
        sky.lines.extend(lines.map(|line| SkyLine { from: first + line.from, to: first + line.to, ..line }));
        sky.stars.extend(items.iter().zip(points).map(|(item, point)| Star {
            server: item.server.clone(),
            kind: item.kind,
            key: item.key.clone(),
            name: item.name.clone(),
            summary: item.summary().0.chars().take(SUMMARY_CHARS).collect(),
            app: item.is_app(),
            tokens: item.cost.tokens,
            x: centre.x + point.x * scale,
            y: centre.y + point.y * scale,
            spacing: spacing(items.len()) * scale,
        }));
        sky.regions.extend(regions::regions(&sky.stars[first..], first, &likeness));
    }
    sky
}

/// Sets frames in centred rows. Returns their centres and the size of the whole.
///
/// The rows depend on the number of frames alone, so a frame that grows nudges the others and never reorders them.
fn shelve(scales: &[f32]) -> (Vec<Point>, Point) {
    let columns = (scales.len() as f32).sqrt().ceil().max(1.0) as usize;
    let sizes: Vec<Point> = scales.iter().map(|&scale| (Point { x: ASPECT, y: 1.0 } * scale + GUTTER) * 2.0).collect();
    // Two frames side by side would leave most of the view empty, so they stand on a diagonal.
    let stagger = if sizes.len() == 2 { sizes[0].y.min(sizes[1].y) * 0.33 } else { 0.0 };
    let mut centres = Vec::new();
    let mut whole = Point::default();
    for row in sizes.chunks(columns) {
        let width: f32 = row.iter().map(|size| size.x).sum();
        let height = row.iter().map(|size| size.y).fold(0.0, f32::max) + stagger * 2.0;
        let mut left = -width / 2.0;
        for (size, side) in row.iter().zip([-stagger, stagger].into_iter().cycle()) {
            centres.push(Point { x: left + size.x / 2.0, y: whole.y + height / 2.0 + side });
            left += size.x;
        }
        whole = Point { x: whole.x.max(width), y: whole.y + height };
    }
    centres.iter_mut().for_each(|centre| centre.y -= whole.y / 2.0);
    (centres, whole)
}
