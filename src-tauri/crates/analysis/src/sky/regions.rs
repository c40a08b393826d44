//! Names the groups of a sky: stars that speak of one thing, and sit together.

use std::collections::BTreeMap;

use serde::Serialize;
use ts_rs::TS;

use super::Star;
use super::geometry::Point;
use super::relations::Figures;
use crate::Item;
use crate::likeness::Likeness;
use crate::names::Phrase;

/// In a larger constellation, groups are crowds that are named from afar.
const MOST_STARS_OF_A_SMALL_SKY: usize = 200;
const FEWEST_OF_A_CROWD: usize = 8;
const FEWEST_OF_A_GROUP: usize = 3;
/// Stars sit together if no more than this many usual distances lie between them.
const NEIGHBOURLY: f32 = 2.2;
const MOST_REGIONS: usize = 40;

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct SkyRegion {
    pub word: String,
    /// The indexes of its stars.
    pub stars: Vec<usize>,
    pub x: f32,
    pub y: f32,
    pub radius: f32,
}

/// `first` is the index of `stars[0]`.
pub fn regions(items: &[&Item], stars: &[Star], first: usize, likeness: &Likeness) -> Vec<SkyRegion> {
    let groups = if stars.len() > MOST_STARS_OF_A_SMALL_SKY { crowds(likeness) } else { groups(items, stars) };
    let region = |(word, members): (&str, Vec<usize>)| {
        let count = members.len() as f32;
        let places = || members.iter().map(|&star| place(&stars[star]));
        let centre = places().fold(Point::default(), |sum, place| sum + place) * (1.0 / count);
        let radius = (places().map(|place| (place - centre).length().powi(2)).sum::<f32>() / count).sqrt();
        let members = members.iter().map(|star| first + star).collect();
        let region = SkyRegion { word: word.to_owned(), stars: members, x: centre.x, y: centre.y, radius };
        (radius < stars[0].spacing * count.sqrt()).then_some(region)
    };
    groups.into_iter().filter_map(region).take(MOST_REGIONS).collect()
}

fn place(star: &Star) -> Point {
    Point { x: star.x, y: star.y }
}

/// Stars by their most telling word, the largest crowd first.
fn crowds(likeness: &Likeness) -> Vec<(&str, Vec<usize>)> {
    let mut by_word: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (star, word) in (0..likeness.len()).filter_map(|star| Some((star, likeness.keyword(star)?))) {
        by_word.entry(word).or_default().push(star);
    }
    let mut crowds: Vec<_> = by_word.into_iter().filter(|(_, members)| members.len() >= FEWEST_OF_A_CROWD).collect();
    crowds.sort_by_key(|(_, members)| std::cmp::Reverse(members.len()));
    crowds
}

/// Neighbours whose names have a subject in common. The largest group takes its stars first.
fn groups<'a>(items: &[&'a Item], stars: &[Star]) -> Vec<(&'a str, Vec<usize>)> {
    let phrases = Phrase::of_all(items);
    let mut by_concept: BTreeMap<&str, (&str, Vec<usize>)> = BTreeMap::new();
    for (star, phrase) in phrases.iter().enumerate() {
        for (word, concept) in phrase.subject.iter().filter(|(word, _)| word.len() > 2) {
            let (_, members) = by_concept.entry(concept).or_insert((word, Vec::new()));
            members.extend((members.last() != Some(&star)).then_some(star));
        }
    }
    // What nearly all speak of is the subject of the server, and of no group.
    let mut candidates: Vec<_> =
        by_concept.into_values().filter(|(_, members)| members.len() * 4 <= stars.len() * 3).collect();
    candidates.sort_by_key(|(_, members)| std::cmp::Reverse(members.len()));
    let (mut groups, mut is_grouped) = (Vec::new(), vec![false; stars.len()]);
    for (word, mut members) in candidates {
        members.retain(|&star| !is_grouped[star]);
        let members = largest_cluster(&members, stars);
        if members.len() >= FEWEST_OF_A_GROUP {
            members.iter().for_each(|&star| is_grouped[star] = true);
            groups.push((word, members));
        }
    }
    groups
}

fn largest_cluster(members: &[usize], stars: &[Star]) -> Vec<usize> {
    let mut clusters = Figures::apart(members.len());
    for (a, b) in (0..members.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
        let (one, other) = (&stars[members[a]], &stars[members[b]]);
        if (place(one) - place(other)).length() < NEIGHBOURLY * one.spacing {
            clusters.join(a, b);
        }
    }
    let mut by_root: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    members.iter().enumerate().for_each(|(at, &star)| by_root.entry(clusters.root(at)).or_default().push(star));
    by_root.into_values().max_by_key(Vec::len).unwrap_or_default()
}
