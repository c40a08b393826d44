//! What a server offered, as a capture of someone else's conversation shows it.

use std::sync::Arc;

use super::Recording;
use crate::catalog::{Catalog, ItemKind, Listing};

impl Catalog {
    /// The latest listing of each kind, with the pages that its client went on to fetch.
    pub fn recorded(recording: &Recording, version: u64) -> Self {
        let mut catalog = Self::default();
        for &kind in ItemKind::ALL {
            let items = recording.listings(kind).pop().map(|listing| listing.items).unwrap_or_default();
            catalog.replace(kind, Arc::new(Listing { items, is_fetched: true, failure: None }));
        }
        catalog.version = version;
        catalog
    }
}
