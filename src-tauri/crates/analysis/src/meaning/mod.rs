//! What a text means, as a sentence-embedding model has put it. The model itself runs elsewhere.

pub(crate) mod glossary;

use std::collections::HashMap;
use std::sync::Arc;

use crate::names::words_of;
use crate::{Item, StarKind};

pub const DIMENSIONS: usize = 384;
/// The model is given no more tokens than these would make.
const MOST_CHARS: usize = 400;
const MOST_NAME_WORDS: usize = 8;

merak_wire::named_enum! {
    /// How likeness was judged.
    LikenessMethod {
        Words = "words",
        Meaning = "meaning",
    }
}

/// A direction, at a byte for each dimension. That is a quarter of the room, and moves a cosine by about 0.002.
#[derive(Debug, Clone, PartialEq)]
pub struct Meaning {
    components: [i8; DIMENSIONS],
    length: f32,
}

impl Meaning {
    pub fn of_vector(vector: &[f32; DIMENSIONS]) -> Self {
        let largest = vector.iter().fold(f32::MIN_POSITIVE, |largest, component| largest.max(component.abs()));
        Self::of_components(vector.map(|component| (component / largest * 127.0).round() as i8))
    }

    pub fn from_bytes(bytes: &[u8; DIMENSIONS]) -> Self {
        Self::of_components(bytes.map(u8::cast_signed))
    }

    pub fn to_bytes(&self) -> [u8; DIMENSIONS] {
        self.components.map(i8::cast_unsigned)
    }

    fn of_components(components: [i8; DIMENSIONS]) -> Self {
        Self { length: dot(&components, &components).sqrt().max(1.0), components }
    }

    pub fn cosine(&self, other: &Self) -> f32 {
        dot(&self.components, &other.components) / (self.length * other.length)
    }
}

fn dot(a: &[i8; DIMENSIONS], b: &[i8; DIMENSIONS]) -> f32 {
    a.iter().zip(b).fold(0i32, |sum, (&a, &b)| sum.wrapping_add(i32::from(a).wrapping_mul(b.into()))) as f32
}

/// The meanings of some texts, by text.
pub type Meanings = HashMap<String, Arc<Meaning>>;

/// Gives the rules the meanings that they ask for.
pub trait MeaningSource: std::fmt::Debug + Send + Sync {
    /// The error says why there are none.
    fn meanings_of(&self, texts: &[&str]) -> Result<Meanings, String>;
}

/// Every text whose meaning the sky, a ranking or the look-alikes may look up, once each.
pub fn texts_of<'a>(items: &[&'a Item]) -> Vec<&'a str> {
    let tools = items.iter().filter(|item| item.kind == StarKind::Tool);
    let words = tools.flat_map(|tool| tool.name_words.iter().take(MOST_NAME_WORDS));
    let mut texts: Vec<&str> = items.iter().map(|item| &item.gist).chain(words).map(String::as_str).collect();
    texts.sort_unstable();
    texts.dedup();
    texts
}

/// Each item's meaning, unless one is still unknown.
pub(crate) fn of_all(items: &[&Item], meanings: Option<&Meanings>) -> Option<Vec<Arc<Meaning>>> {
    let meanings = meanings?;
    items.iter().map(|item| meanings.get(&item.gist).cloned()).collect()
}

/// What the model reads of an item: its name as words, and its description up to a heading such as `Args:`.
pub(crate) fn gist(name: &str, description: &str) -> String {
    let mut lines = description.lines().map(str::trim).filter(|line| !line.is_empty());
    let first = lines.next();
    let rest = lines.take_while(|line| !line.ends_with(':') && !line.starts_with(['#', '<']));
    let prose: Vec<&str> = first.into_iter().chain(rest).collect();
    let name = words_of(name, char::is_alphanumeric).join(" ");
    let text = if prose.is_empty() { name } else { format!("{name}: {}", prose.join(" ")) };
    text.chars().take(MOST_CHARS).collect()
}
