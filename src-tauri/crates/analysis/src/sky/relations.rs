//! Chooses the lines: real relations, and few enough of them to form a figure.

use std::collections::HashMap;

use serde::Serialize;
use ts_rs::TS;

use super::geometry::{Grid, Point, crosses};
use super::{flow, spacing};
use crate::likeness::Likeness;
use crate::meaning::LikenessMethod;
use crate::{Item, StarKind};

const FAINTEST_BY_WORDS: f32 = 0.1;
const FAINTEST_BY_MEANING: f32 = 0.2;
const NEAREST: usize = 7;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Relation {
    Alike,
    /// They take the same parameters.
    Parameters,
    /// The output of `from` fits a required input of `to`.
    Feeds,
    /// Names or descriptions suggest so.
    MayFeed,
    /// A call of `to` was given a value from a result of `from`.
    Fed,
    /// `to` is the app that shows the results of `from`.
    App,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct SkyLine {
    /// Indexes of stars.
    pub from: usize,
    pub to: usize,
    pub relation: Relation,
    pub likeness: f32,
    /// The words or parameters that make the relation.
    pub words: Vec<String>,
}

pub fn lines(items: &[&Item], likeness: &Likeness, points: &[Point]) -> Vec<SkyLine> {
    let line = |from, to, relation, words| SkyLine { from, to, relation, likeness: likeness.between(from, to), words };
    let mut lines: Vec<SkyLine> = apps(items).map(|(tool, app)| line(tool, app, Relation::App, Vec::new())).collect();
    let mut feeds = flow::declared(items, likeness);
    feeds.dedup_by_key(|feed| feed.to);
    lines.extend(feeds.into_iter().map(|feed| line(feed.from, feed.to, feed.relation, vec![feed.argument])));

    // The rest is a spanning forest of the strongest short ties that cross no line and graze no star.
    let spacing = spacing(items.len());
    let reach = spacing * if items.len() < 300 { 5.0 } else { 2.2 };
    let grid = Grid::new(points, reach);
    let mut figures = Figures::apart(items.len());
    let mut drawn: Vec<Vec<usize>> = vec![Vec::new(); items.len()];
    for line in &lines {
        figures.join(line.from, line.to);
        drawn[line.from].push(line.to);
    }
    let mut takers: HashMap<&str, usize> = HashMap::new();
    items.iter().flat_map(|item| &item.inputs).for_each(|field| *takers.entry(&field.name).or_default() += 1);
    // Parameters that most items take, such as `limit`, are a house style and not a tie.
    let is_telling = |names: &Vec<String>| {
        names.iter().filter(|name| takers[name.as_str()] <= (items.len() / 2).max(3)).count() * 2 >= names.len()
    };
    for (_, a, b) in ties(likeness, points, &grid, reach) {
        let segment = (points[a], points[b]);
        let is_in_the_way = |star: usize| {
            let grazed = star != a && star != b && points[star].distance_to_segment(segment) < spacing * 0.3;
            grazed || drawn[star].iter().any(|&end| crosses(segment, (points[star], points[end])))
        };
        if figures.root(a) == figures.root(b) || grid.near((points[a] + points[b]) * 0.5).any(is_in_the_way) {
            continue;
        }
        figures.join(a, b);
        drawn[a].push(b);
        drawn[b].push(a);
        lines.push(match shared_parameters(items[a], items[b]).filter(is_telling) {
            Some(names) => line(a, b, Relation::Parameters, names),
            None => line(a, b, Relation::Alike, likeness.shared_words(a, b)),
        });
    }
    lines
}

/// Each star's ties to its nearest neighbours, the strongest and shortest first.
fn ties(likeness: &Likeness, points: &[Point], grid: &Grid, reach: f32) -> Vec<(f32, usize, usize)> {
    let faintest = if likeness.method() == LikenessMethod::Meaning { FAINTEST_BY_MEANING } else { FAINTEST_BY_WORDS };
    let mut ties = Vec::new();
    for (a, &point) in points.iter().enumerate() {
        let others = grid.near(point).filter(|&b| b != a).map(|b| ((points[b] - point).length(), b));
        let mut near: Vec<_> = others.filter(|(length, _)| *length <= reach).collect();
        near.sort_by(|x, y| x.0.total_cmp(&y.0));
        for (length, b) in near.into_iter().take(NEAREST) {
            let score = likeness.between(a, b);
            if score >= faintest {
                ties.push((score / length.sqrt(), a.min(b), a.max(b)));
            }
        }
    }
    ties.sort_by(|x, y| y.0.total_cmp(&x.0));
    ties.dedup();
    ties
}

/// The parameters that two items share, if those are at least two and most of what either takes.
fn shared_parameters(a: &Item, b: &Item) -> Option<Vec<String>> {
    let shared = a.inputs.iter().filter(|field| b.inputs.iter().any(|other| other.name == field.name));
    let names: Vec<String> = shared.map(|field| field.name.clone()).collect();
    (names.len() >= 2 && names.len() * 2 > a.inputs.len().max(b.inputs.len())).then_some(names)
}

fn apps(items: &[&Item]) -> impl Iterator<Item = (usize, usize)> {
    items.iter().enumerate().filter_map(|(tool, item)| {
        let app = (item.server.as_str(), StarKind::Resource, item.app_uri.as_deref()?);
        Some((tool, items.binary_search_by_key(&app, |other| other.identity()).ok()?))
    })
}

/// Which stars are already joined by lines (union-find).
pub struct Figures(Vec<usize>);

impl Figures {
    pub fn apart(stars: usize) -> Self {
        Self((0..stars).collect())
    }

    pub fn root(&mut self, mut star: usize) -> usize {
        while self.0[star] != star {
            self.0[star] = self.0[self.0[star]];
            star = self.0[star];
        }
        star
    }

    pub fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a] = b;
    }
}
