//! The lists of a recording, each as its client saw it at the time. A call, such as a login, may change a list.

use merak_wire::Json;
use merak_wire::json::{JsonBuf, Object};

use super::Recording;
use super::recording::is_greeting;
use crate::catalog::{Item, ItemKind};

pub(super) struct RecordedListing {
    pub kind: ItemKind,
    /// That of its first page.
    pub request_seq: u64,
    /// That of its last page.
    pub reply_seq: u64,
    /// The request that began its session.
    pub session_start: u64,
    pub items: Vec<Item>,
    /// Whether its client fetched every page.
    pub is_whole: bool,
}

impl Recording {
    /// Those of the last session that listed this kind, since an earlier one may have had an older server.
    pub(super) fn listings(&self, kind: ItemKind) -> Vec<RecordedListing> {
        let (words, mut listings) = (kind.words(), Vec::<RecordedListing>::new());
        for page in self.exchanges.iter().filter(|exchange| exchange.method == words.list_method) {
            let Some(result) = page.result() else { continue };
            if page.params.json().get("cursor").is_none() {
                listings.push(RecordedListing {
                    kind,
                    request_seq: page.request_seq,
                    reply_seq: page.reply_seq,
                    session_start: 0,
                    items: Vec::new(),
                    is_whole: true,
                });
            }
            let Some(RecordedListing { items, is_whole, reply_seq, .. }) = listings.last_mut() else { continue };
            *reply_seq = page.reply_seq;
            for raw in result.members().items(words.list_member) {
                items.push(Item::read(kind, raw, items.len() + 1, false));
            }
            *is_whole = result.get("nextCursor").and_then(Json::string).is_none_or(|cursor| cursor.is_empty());
        }
        let last = listings.last().map_or(0, |listing| listing.request_seq);
        let greetings =
            self.exchanges.iter().filter(|exchange| is_greeting(&exchange.method) && exchange.request_seq < last);
        let session_start = greetings.map(|greeting| greeting.request_seq).max().unwrap_or(0);
        listings.retain(|listing| listing.request_seq >= session_start);
        listings.iter_mut().for_each(|listing| listing.session_start = session_start);
        listings
    }
}

/// Cursors, page sizes and the order mean nothing to another process.
pub(super) fn by_key<'a>(items: impl IntoIterator<Item = &'a Item>) -> JsonBuf {
    items.into_iter().fold(Object::new(), |all, item| all.with(&item.summary.key, item.raw.json())).build()
}
