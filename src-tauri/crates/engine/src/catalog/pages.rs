//! Walking the pages of any list, however its cursors misbehave.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use merak_wire::Json;
use merak_wire::json::{JsonBuf, JsonKind, Object};
use merak_wire::limits::LIST_PAGES;
use merak_wire::text::clip;

use crate::session::Session;
use crate::{Control, Failure, FailureCode, Reply, Result};

const METHOD_NOT_FOUND: i64 = -32601;
const LAST_PAGE_FIX: &str = "Leave nextCursor out of the last page.";

pub(super) struct Pages<'a> {
    pub method: &'a str,
    pub params: Object,
    /// The member of a result that holds the items.
    pub member: &'a str,
    /// A server that does not know the method has an empty list.
    pub is_optional: bool,
}

impl Session {
    /// Visits each item with the record that holds it.
    pub(super) async fn walk(&self, list: Pages<'_>, mut visit: impl FnMut(Json<'_>, u64)) -> Result<()> {
        let Pages { method, member, .. } = list;
        let (hasher, mut cursors, mut pages) = (RandomState::new(), HashSet::new(), HashSet::new());
        let mut cursor: Option<JsonBuf> = None;
        for _ in 0..LIST_PAGES {
            let reply = self.fetch_page(&list, cursor.as_ref()).await?;
            if cursor.is_none() && list.is_optional && reply.error_code() == Some(METHOD_NOT_FOUND) {
                return Ok(());
            }
            let blame_cursor = |failure: Failure| {
                let Some(cursor) = &cursor else { return failure };
                let message = format!("{method} refused its own cursor {}. {failure}", clip(cursor.json().text(), 80));
                self.fault("list-cursor", Some(reply.seq), message, "Accept every cursor that the server gives out.")
            };
            let result = reply.result().map_err(blame_cursor)?.members();
            let page = result.get(member).filter(|page| page.kind() == JsonKind::Array).ok_or_else(|| {
                let message = format!("The result of {method} has no array {member:?}");
                let fix = "Return the items in that member, even when there are none.";
                self.fault("list-shape", Some(reply.seq), message, fix)
            })?;
            if pages.insert(hasher.hash_one(page.text())) {
                page.items().into_iter().for_each(|raw| visit(raw, reply.seq));
            }
            let Some(next) = result.get("nextCursor").filter(|next| next.kind() != JsonKind::Null) else {
                return Ok(());
            };
            if !cursors.insert(next.text().to_owned()) {
                let message =
                    format!("{method} gave the cursor {} twice, so its pages never end", clip(next.text(), 80));
                self.fault("list-cursor", Some(reply.seq), message, LAST_PAGE_FIX);
                return Ok(());
            }
            cursor = Some(next.to_buf());
        }
        let message = format!("{method} has more pages than the limit of {LIST_PAGES}");
        Err(Failure::new(FailureCode::Protocol, message).fix(LAST_PAGE_FIX))
    }

    async fn fetch_page(&self, list: &Pages<'_>, cursor: Option<&JsonBuf>) -> Result<Reply> {
        let params = cursor.iter().fold(list.params.clone(), |params, cursor| params.with("cursor", cursor.json()));
        let control = Arc::new(Control::default());
        let exchange = || self.compose(list.method, params.clone(), control.clone());
        match self.request(exchange()).await {
            // Listing changes nothing, so it may be repeated in the session that replaces an expired one.
            Err(_) if self.is_expired() => {
                let mut again = exchange();
                again.is_retry = true;
                self.request(again).await
            }
            outcome => outcome,
        }
    }
}
