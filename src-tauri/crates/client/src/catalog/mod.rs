//! What a server offers: its tools, resources, templates and prompts.

pub mod arguments;
mod completion;
mod item;
mod listing;
mod pages;
mod skills;
pub mod template;

use std::sync::Arc;

pub use self::completion::Completion;
pub use self::item::{Item, ItemKind, ItemSummary};
pub use self::listing::Listing;
pub use self::skills::{Skill, SkillCheck, SkillFile, SkillListing, SkillVerdict};

/// The latest listing of each kind. Cheap to clone.
#[derive(Debug, Clone, Default)]
pub struct Catalog {
    listings: [Arc<Listing>; 4],
    /// Grows with every change. It is 0 until there is something to show.
    pub version: u64,
    pub is_loading: bool,
}

impl Catalog {
    pub fn listing(&self, kind: ItemKind) -> &Arc<Listing> {
        &self.listings[kind as usize]
    }

    pub fn items(&self) -> impl Iterator<Item = &Item> {
        self.listings.iter().flat_map(|listing| &listing.items)
    }

    pub fn find(&self, kind: ItemKind, key: &str) -> Option<&Item> {
        self.listing(kind).items.iter().find(|item| item.summary.key == key)
    }

    /// Takes over the lists of `newer` that are whole, and keeps its own in place of the others.
    pub fn take_whole_lists_of(&mut self, newer: &Self) {
        for &kind in ItemKind::ALL.iter().filter(|&&kind| newer.listing(kind).failure.is_none()) {
            self.replace(kind, newer.listing(kind).clone());
        }
    }

    pub(crate) fn replace(&mut self, kind: ItemKind, listing: Arc<Listing>) {
        let is_blank = |listing: &Listing| listing.items.is_empty() && listing.failure.is_none();
        self.version += u64::from(!(is_blank(&listing) && is_blank(self.listing(kind))));
        self.listings[kind as usize] = listing;
    }
}
