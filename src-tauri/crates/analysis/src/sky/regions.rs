//! Names the crowds of a large sky, for when it is too far off to name each star.

use std::collections::BTreeMap;

use serde::Serialize;
use ts_rs::TS;

use super::Star;
use super::geometry::Point;
use crate::likeness::Likeness;

const FEWEST_STARS: usize = 8;
const MOST_REGIONS: usize = 40;

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct SkyRegion {
    pub word: String,
    /// The index of one of its stars.
    pub star: usize,
    pub x: f32,
    pub y: f32,
    pub radius: f32,
}

/// Groups stars by their most telling word, and keeps the groups that sit together. `first` is the index of `stars[0]`.
pub fn regions(stars: &[Star], first: usize, likeness: &Likeness) -> Vec<SkyRegion> {
    let mut by_word: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (star, word) in (0..stars.len()).filter_map(|star| Some((star, likeness.keyword(star)?))) {
        by_word.entry(word).or_default().push(star);
    }
    let mut crowds: Vec<_> = by_word.into_iter().filter(|(_, members)| members.len() >= FEWEST_STARS).collect();
    crowds.sort_by_key(|(_, members)| std::cmp::Reverse(members.len()));
    let region = |(word, members): (&str, Vec<usize>)| {
        let count = members.len() as f32;
        let places = || members.iter().map(|&star| Point { x: stars[star].x, y: stars[star].y });
        let centre = places().fold(Point::default(), |sum, place| sum + place) * (1.0 / count);
        let radius = (places().map(|place| (place - centre).length().powi(2)).sum::<f32>() / count).sqrt();
        let region = SkyRegion { word: word.to_owned(), star: first + members[0], x: centre.x, y: centre.y, radius };
        (radius < stars[0].spacing * count.sqrt()).then_some(region)
    };
    crowds.into_iter().filter_map(region).take(MOST_REGIONS).collect()
}
