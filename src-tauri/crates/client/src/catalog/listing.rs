//! Fetching a list into the catalog, and keeping what came even when a later page goes wrong.

use std::collections::HashSet;

use merak_analysis::findings::rules;
use merak_base::Failure;
use merak_profiles::TransportKind;
use merak_wire::Json;
use merak_wire::json::Object;
use merak_wire::text::clip;

use super::pages::Pages;
use super::{Item, ItemKind};
use crate::session::Session;

#[derive(Debug, Default)]
pub struct Listing {
    pub items: Vec<Item>,
    /// Otherwise the server has not been asked.
    pub is_fetched: bool,
    /// Why the list is incomplete.
    pub failure: Option<Failure>,
}

impl Session {
    pub(crate) async fn list(&self, kind: ItemKind) -> Listing {
        let (words, mut items, mut keys) = (kind.words(), Vec::new(), HashSet::new());
        // Many servers with resources have no templates, and say so by not knowing the method.
        let is_optional = kind == ItemKind::Template || !self.declares(&[words.capability]);
        let pages = Pages { method: words.list_method, params: Object::new(), member: words.list_member, is_optional };
        let add = |raw: Json<'_>, seq| items.push(self.read_item(kind, raw, seq, items.len() + 1, &mut keys));
        let failure = self.walk(pages, add).await.err();
        if keys.len() < items.len() {
            let later = items.iter().filter(|item| item.address() != item.summary.key);
            let shared: HashSet<_> = later.map(Item::address).collect();
            items.iter_mut().for_each(|item| item.is_name_shared = shared.contains(&item.address()));
        }
        Listing { items, is_fetched: true, failure }
    }

    fn read_item(&self, kind: ItemKind, raw: Json<'_>, seq: u64, place: usize, keys: &mut HashSet<String>) -> Item {
        let mirrors_headers = self.transport.is_modern() && self.transport.kind == TransportKind::Http;
        let mut item = Item::read(kind, raw, place, mirrors_headers);
        let summary = &mut item.summary;
        let named = format!("The {kind} {:?}", clip(&summary.key, 80));
        if !keys.insert(summary.key.clone()) {
            summary.key = format!("{} #{place}", summary.key);
            summary.problem = Some("is listed more than once".into());
        }
        if let Some(problem) = &summary.problem {
            let finding = rules::BAD_LIST_ITEM.finding(format!("{named} {problem}"));
            self.journal.report(Some(seq), finding);
        }
        item
    }
}
