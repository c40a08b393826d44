//! Remembers where stars stand, so that a changed catalog changes only the stars concerned.
//!
//! No layout that is drawn anew from likeness can promise that: one more tool can tip a group to the other side of
//! the sky. So the first layout depends on the catalog alone, and later arrivals are fitted in around it.

use std::collections::{BTreeMap, HashMap};

use merak_wire::ServerId;
use serde::{Deserialize, Serialize};

use super::embed::embed;
use super::geometry::{Grid, Point, fingerprint};
use super::{ASPECT, spacing};
use crate::Item;
use crate::likeness::Likeness;
use crate::meaning::LikenessMethod;

const MOST_CHARTS: usize = 64;
const MOST_NEWCOMERS: usize = 200;
const SITES_TRIED: usize = 600;
/// The last line in the title of a chart that was drawn by meaning.
const BY_MEANING: &str = "by meaning";

/// The charts of the servers, and sets of servers, that were last shown.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Atlas {
    /// By the ids of their servers, one a line.
    charts: BTreeMap<String, Chart>,
    /// By id, the names from which version 1 took a server's fingerprints.
    #[serde(default, rename = "formerNames", skip_serializing_if = "BTreeMap::is_empty")]
    former_names: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct Chart {
    /// Rises with each chart drawn; the lowest is forgotten first.
    edition: u64,
    /// A fingerprint of the item and its wording, then x and y. A reworded item is placed anew.
    places: Vec<(u64, f32, f32)>,
}

impl Atlas {
    /// Version 1 knew servers by their names.
    pub fn migrated_from_version_1(self) -> Self {
        let mut atlas = Self::default();
        for (title, chart) in self.charts {
            let named = title.split('\n').map(|name| (ServerId::of_name(name).to_string(), name.to_owned()));
            let named: BTreeMap<_, _> = named.collect();
            atlas.charts.insert(named.keys().map(String::as_str).collect::<Vec<_>>().join("\n"), chart);
            atlas.former_names.extend(named);
        }
        atlas
    }

    /// Forgets every chart that holds one of these servers.
    pub fn forget(&mut self, servers: &[&str]) {
        self.charts.retain(|title, _| !title.split('\n').any(|server| servers.contains(&server)));
    }

    /// Makes the changes that led from `before` to `after`, and keeps the charts that another window has added.
    pub fn adopt_changes(&mut self, before: &Self, after: &Self) {
        self.charts.retain(|title, _| after.charts.contains_key(title) || !before.charts.contains_key(title));
        let changed = after.charts.iter().filter(|(title, chart)| before.charts.get(*title) != Some(chart));
        self.charts.extend(changed.map(|(title, chart)| (title.clone(), chart.clone())));
    }

    /// Places for `items`, which are sorted and not empty. `has_model` says that meanings are known or will be soon.
    pub(super) fn place(&mut self, items: &[&Item], likeness: &Likeness, has_model: bool) -> Vec<Point> {
        let mut servers: Vec<&str> = items.iter().map(|item| item.server.as_str()).collect();
        servers.dedup();
        let by_words = servers.join("\n");
        let by_meaning = format!("{by_words}\n{BY_MEANING}");
        if likeness.method() == LikenessMethod::Meaning {
            return self.place_in(by_meaning, items, likeness);
        }
        // While the model reads a reworded tool, the others stay where meaning has put them.
        if has_model && self.charts.contains_key(&by_meaning) {
            return self.clone().place_in(by_meaning, items, likeness);
        }
        self.place_in(by_words, items, likeness)
    }

    fn place_in(&mut self, title: String, items: &[&Item], likeness: &Likeness) -> Vec<Point> {
        let next_edition = self.charts.values().map(|chart| chart.edition.saturating_add(1)).max().unwrap_or(0);
        let ids: Vec<u64> =
            items.iter().map(|item| id(self.former_names.get(&item.server).unwrap_or(&item.server), item)).collect();
        let chart = self.charts.entry(title).or_default();

        let remembered: HashMap<u64, Point> = chart.places.iter().map(|&(id, x, y)| (id, Point { x, y })).collect();
        let known: Vec<Option<Point>> = ids.iter().map(|id| remembered.get(id).copied()).collect();
        let kept = known.iter().flatten().count();
        let (arrived, left) = (items.len() - kept, remembered.len().saturating_sub(kept));
        let is_another_catalog = kept == 0 || arrived > (kept / 2).clamp(2, MOST_NEWCOMERS) || left > kept.max(2);
        let points = if is_another_catalog { embed(likeness) } else { admit(known, likeness) };

        let places: Vec<_> = ids.into_iter().zip(&points).map(|(id, point)| (id, point.x, point.y)).collect();
        if chart.places != places {
            *chart = Chart { edition: next_edition, places };
        }
        if self.charts.len() > MOST_CHARTS {
            let oldest = self.charts.values().map(|chart| chart.edition).min();
            self.charts.retain(|_, chart| Some(chart.edition) != oldest);
        }
        points
    }
}

fn id(server: &str, item: &Item) -> u64 {
    let parameters: Vec<&str> = item.inputs.iter().map(|field| field.name.as_str()).collect();
    u64::from(fingerprint((server, item.kind, &item.key))) << 32
        | u64::from(fingerprint((&item.description, parameters)))
}

/// Gives each star without a place the free site nearest to those it is like. No other star moves.
fn admit(mut places: Vec<Option<Point>>, likeness: &Likeness) -> Vec<Point> {
    let spacing = spacing(places.len());
    let mut taken: Vec<Point> = places.iter().flatten().copied().collect();
    let mut grid = Grid::new(&taken, spacing * 2.0);
    for star in 0..places.len() {
        if places[star].is_some() {
            continue;
        }
        let scores = likeness.to_all(star).into_iter().zip(&places);
        let mut kin: Vec<(f32, Point)> = scores.filter_map(|(score, place)| Some((score, (*place)?))).collect();
        kin.sort_by(|a, b| b.0.total_cmp(&a.0));
        kin.truncate(4);
        kin.retain(|(score, _)| *score > 0.1);

        let total: f32 = kin.iter().map(|(score, _)| score.powi(3)).sum();
        // A star that is like no other keeps its distance.
        let wanted_room = spacing * if kin.is_empty() { 2.0 } else { 1.0 };
        let cost = |site: Point| {
            let room = grid.near(site).map(|other| (taken[other] - site).length()).fold(wanted_room, f32::min);
            let pull: f32 = kin.iter().map(|&(score, place)| score.powi(3) / total * (place - site).length()).sum();
            pull + 0.01 * site.length() + 200.0 * (wanted_room - room).powi(2) / spacing
        };
        let beside = kin.first().map_or(Point::default(), |&(_, place)| place);
        let sites = (0..SITES_TRIED).map(|at| Point::sunflower(at, SITES_TRIED));
        let site = sites
            .flat_map(|site| [beside + site * (spacing * 8.0), Point { x: site.x * ASPECT, y: site.y }])
            .filter(|site| site.x.abs() <= ASPECT && site.y.abs() <= 1.0)
            .map(|site| (cost(site), site))
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map_or(beside, |(_, site)| site);
        grid.push(site);
        taken.push(site);
        places[star] = Some(site);
    }
    places.into_iter().flatten().collect()
}
