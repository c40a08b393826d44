//! The sky: a place for every item, where distance is meaning, and the lines between them.

mod chart;
mod embed;
mod flow;
mod flow_layout;
mod geometry;
mod regions;
mod relations;

use std::collections::{BTreeSet, HashMap, HashSet};

pub use chart::Atlas;
use flow::Feed;
use geometry::Point;
pub use regions::SkyRegion;
pub use relations::{Relation, SkyLine};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::likeness::Likeness;
use crate::meaning::{LikenessMethod, Meanings};
use crate::names::shared_prefix;
use crate::{Item, StarKind, ToolEffect};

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

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Sky {
    /// By words, until the meanings of all stars are known.
    pub method: LikenessMethod,
    /// The whole view, centred on the origin.
    pub width: f32,
    pub height: f32,
    pub stars: Vec<Star>,
    pub lines: Vec<SkyLine>,
    pub regions: Vec<SkyRegion>,
}

impl Sky {
    fn empty(method: LikenessMethod, size: Point) -> Self {
        Self { method, width: size.x, height: size.y, stars: Vec::new(), lines: Vec::new(), regions: Vec::new() }
    }

    /// The index of an item's star.
    pub fn find(&self, server: &str, kind: StarKind, key: &str) -> Option<usize> {
        self.stars.binary_search_by_key(&(server, kind, key), |star| (&star.server, star.kind, &star.key)).ok()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Star {
    #[ts(as = "merak_wire::ServerId")]
    pub server: String,
    pub kind: StarKind,
    pub key: String,
    pub name: String,
    /// The name without the prefix that its server's tools share.
    pub label: String,
    pub effect: ToolEffect,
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

/// A value that was seen to go from a result of one item to an argument of another.
#[derive(Debug, Clone, PartialEq)]
pub struct SeenFeed<'a> {
    pub from: (&'a str, StarKind, &'a str),
    pub to: (&'a str, StarKind, &'a str),
    pub argument: &'a str,
}

/// Lays out the items, in whatever order they come, and notes their places in `atlas`. `meanings` are those known so
/// far, and are absent if there is no model.
pub fn sky(items: &[&Item], meanings: Option<&Meanings>, arrangement: Arrangement, atlas: &mut Atlas) -> Sky {
    let items = in_order(items);
    let prefixes = prefixes(&items);
    let constellations: Vec<&[&Item]> =
        items.chunk_by(|a, b| arrangement == Arrangement::Meaning || a.server == b.server).collect();

    // Sizes grow more slowly than area would, so a small server stays legible beside a huge one.
    let scales: Vec<f32> = constellations.iter().map(|items| (items.len() as f32 + 6.0).powf(0.38) / 2.0).collect();
    let (centres, size) = shelve(&scales);
    let mut sky = Sky::empty(meanings.map_or(LikenessMethod::Words, |_| LikenessMethod::Meaning), size);
    for ((items, scale), centre) in constellations.into_iter().zip(scales).zip(centres) {
        let likeness = Likeness::new(items, meanings);
        sky.method = sky.method.min(likeness.method());
        let points = atlas.place(items, &likeness, meanings.is_some());
        let first = sky.stars.len();
        let lines = relations::lines(items, &likeness, &points).into_iter();
        sky.lines.extend(lines.map(|line| SkyLine { from: first + line.from, to: first + line.to, ..line }));
        let star = |(item, point): (&&Item, Point)| {
            star(item, &prefixes, centre + point * scale, spacing(items.len()) * scale)
        };
        sky.stars.extend(items.iter().zip(points).map(star));
        sky.regions.extend(regions::regions(items, &sky.stars[first..], first, &likeness));
    }
    sky
}

/// The items that feed or are fed, from left to right. The others are left out.
pub fn flow_sky(items: &[&Item], seen: &[SeenFeed]) -> Sky {
    let items = in_order(items);
    let fed = |seen: &SeenFeed| {
        let find = |identity| items.binary_search_by(|item| item.identity().cmp(&identity)).ok();
        Some(Feed {
            from: find(seen.from)?,
            to: find(seen.to)?,
            argument: seen.argument.into(),
            relation: Relation::Fed,
        })
    };
    let mut feeds: Vec<Feed> = seen.iter().filter_map(fed).collect();
    for own in items.chunk_by(|a, b| a.server == b.server) {
        let first = items.partition_point(|item| item.server < own[0].server);
        let declared = flow::declared(own, &Likeness::new(own, None));
        let explained: HashSet<_> = declared.iter().map(|feed| (feed.to, feed.argument.clone())).collect();
        let guessed =
            flow::guessed(own).into_iter().filter(|feed| !explained.contains(&(feed.to, feed.argument.clone())));
        feeds.extend(declared.into_iter().chain(guessed).map(|feed| Feed {
            from: first + feed.from,
            to: first + feed.to,
            ..feed
        }));
    }
    let pairs = flow::by_pair(feeds);
    let shown: Vec<usize> =
        pairs.keys().flat_map(|&(from, to)| [from, to]).collect::<BTreeSet<_>>().into_iter().collect();
    let place_of = |item: usize| shown.partition_point(|&other| other < item);
    let line = |((from, to), (relation, words))| SkyLine {
        from: place_of(from),
        to: place_of(to),
        relation,
        likeness: 1.0,
        words,
    };
    let lines: Vec<SkyLine> = pairs.into_iter().map(line).collect();
    let (points, size) =
        flow_layout::lay_out(shown.len(), &lines.iter().map(|line| (line.from, line.to)).collect::<Vec<_>>());
    let prefixes = prefixes(&items);
    let stars =
        shown.iter().zip(points).map(|(&item, point)| star(items[item], &prefixes, point, flow_layout::ROW * 2.0));
    Sky { stars: stars.collect(), lines, ..Sky::empty(LikenessMethod::Words, size) }
}

fn in_order<'a>(items: &[&'a Item]) -> Vec<&'a Item> {
    let mut items = items.to_vec();
    items.sort_by_key(|item| item.identity());
    items.dedup_by_key(|item| item.identity());
    items
}

/// By server.
fn prefixes<'a>(items: &[&'a Item]) -> HashMap<&'a str, &'a str> {
    items.chunk_by(|a, b| a.server == b.server).map(|own| (own[0].server.as_str(), shared_prefix(own))).collect()
}

fn star(item: &Item, prefixes: &HashMap<&str, &str>, Point { x, y }: Point, spacing: f32) -> Star {
    let short = item.name.strip_prefix(prefixes[item.server.as_str()]);
    Star {
        server: item.server.clone(),
        kind: item.kind,
        key: item.key.clone(),
        name: item.name.clone(),
        label: short.filter(|short| item.kind == StarKind::Tool && !short.is_empty()).unwrap_or(&item.name).to_owned(),
        effect: item.effect,
        summary: item.summary().0.chars().take(SUMMARY_CHARS).collect(),
        app: item.is_app(),
        tokens: item.cost.tokens,
        x,
        y,
        spacing,
    }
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
