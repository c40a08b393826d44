//! What a server offered, as a capture of someone else's conversation shows it.

use std::sync::Arc;

use super::Recording;
use crate::catalog::{Catalog, Item, ItemKind, Listing};

impl Catalog {
    /// The latest listing of each kind, with the pages that its client went on to fetch.
    pub fn recorded(recording: &Recording, version: u64) -> Self {
        let mut catalog = Self::default();
        for &kind in ItemKind::ALL {
            let (words, mut items) = (kind.words(), Vec::new());
            for page in recording.exchanges.iter().filter(|exchange| exchange.method == words.list_method) {
                let Some(result) = page.result() else { continue };
                if page.params.json().get("cursor").is_none() {
                    items.clear();
                }
                for raw in result.members().items(words.list_member) {
                    items.push(Item::read(kind, raw, items.len() + 1, false));
                }
            }
            catalog.replace(kind, Arc::new(Listing { items, is_fetched: true, failure: None }));
        }
        catalog.version = version;
        catalog
    }
}
