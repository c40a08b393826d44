//! Chooses the lines: real relations, and few enough of them to form a figure.

use std::collections::HashMap;

use serde::Serialize;
use ts_rs::TS;

use super::geometry::{Grid, Point, crosses};
use super::spacing;
use crate::item::Field;
use crate::likeness::{Likeness, Vocabulary};
use crate::{Item, StarKind};

const FAINTEST: f32 = 0.1;
const NEAREST: usize = 7;
const MOST_PRODUCERS: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Relation {
    Alike,
    /// They take the same parameters.
    Parameters,
    /// The output of `from` fits a required input of `to`.
    Feeds,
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
    lines
        .extend(feeds(items, likeness).into_iter().map(|(from, to, name)| line(from, to, Relation::Feeds, vec![name])));

    // The rest is a spanning forest of the strongest short ties that cross no line and graze no star.
    let spacing = spacing(items.len());
    let reach = spacing * if items.len() < 300 { 5.0 } else { 2.2 };
    let grid = Grid::new(points, reach);
    let mut figures = Figures((0..items.len()).collect());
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
    let mut ties = Vec::new();
    for (a, &point) in points.iter().enumerate() {
        let others = grid.near(point).filter(|&b| b != a).map(|b| ((points[b] - point).length(), b));
        let mut near: Vec<_> = others.filter(|(length, _)| *length <= reach).collect();
        near.sort_by(|x, y| x.0.total_cmp(&y.0));
        for (length, b) in near.into_iter().take(NEAREST) {
            let score = likeness.between(a, b);
            if score >= FAINTEST {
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

/// For each item, the likeliest tool whose output holds one of its required inputs, and that input's name.
fn feeds(items: &[&Item], likeness: &Likeness) -> Vec<(usize, usize, String)> {
    let mut vocabulary = Vocabulary::default();
    let mut producers: HashMap<Vec<usize>, Vec<(usize, &Field)>> = HashMap::new();
    for (tool, item) in items.iter().enumerate() {
        for field in &item.outputs {
            let name = vocabulary.terms(&field.name);
            // The `id` of `issues`, or at the top of what `create_issue` returns, is also an `issue_id`.
            let owner = vocabulary.terms(if field.owner.is_empty() { &item.name } else { &field.owner });
            let qualified = owner.last().map(|&owner| [&[owner], name.as_slice()].concat());
            for key in qualified.into_iter().chain([name]).filter(|key| !key.is_empty()) {
                producers.entry(key).or_default().push((tool, field));
            }
        }
    }
    // A field that nearly every tool returns, such as `content`, is an envelope and says nothing.
    let with_output = items.iter().filter(|item| !item.outputs.is_empty()).count();
    producers.retain(|_, tools| tools.len() <= (with_output / 2).clamp(3, MOST_PRODUCERS));

    let mut found = Vec::new();
    for (consumer, item) in items.iter().enumerate().filter(|_| !producers.is_empty()) {
        let mut offers = Vec::new();
        for input in item.inputs.iter().filter(|input| input.required) {
            let name = vocabulary.terms(&input.name);
            for &(tool, output) in producers.get(&name).into_iter().flatten() {
                // A tool that needs the value itself only hands it back.
                let is_source = !items[tool].inputs.iter().any(|own| own.name == input.name);
                // One plain word, such as `name`, means the same only to tools that have more in common.
                let score = likeness.between(tool, consumer);
                if is_source && fits(output, input) && (name.len() > 1 || score >= 2.0 * FAINTEST) {
                    offers.push((score, tool, &input.name));
                }
            }
        }
        let best = offers.into_iter().max_by(|a, b| a.0.total_cmp(&b.0));
        found.extend(best.map(|(_, tool, name)| (tool, consumer, name.clone())));
    }
    found
}

fn fits(output: &Field, input: &Field) -> bool {
    match (output.json_type.as_deref(), input.json_type.as_deref()) {
        (Some(given), Some(wanted)) => given == wanted || (given, wanted) == ("integer", "number"),
        _ => true,
    }
}

/// Which stars are already joined by lines (union-find).
struct Figures(Vec<usize>);

impl Figures {
    fn root(&mut self, mut star: usize) -> usize {
        while self.0[star] != star {
            self.0[star] = self.0[self.0[star]];
            star = self.0[star];
        }
        star
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a] = b;
    }
}
