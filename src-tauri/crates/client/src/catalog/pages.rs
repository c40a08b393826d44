//! Walking the pages of any list, however its cursors misbehave.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use merak_analysis::findings::rules;
use merak_base::{Failure, FailureCode, Result};
use merak_wire::Json;
use merak_wire::json::{JsonBuf, JsonKind, Object};
use merak_wire::limits::LIST_PAGES;
use merak_wire::text::clip;

use crate::exchange::{Control, Reply};
use crate::faults;
use crate::session::Session;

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
    /// Visits each item with the record that holds it. A list that breaks off fails, and the capture says so.
    pub(super) async fn walk(&self, list: Pages<'_>, visit: impl FnMut(Json<'_>, u64)) -> Result<()> {
        let mut last_page = None;
        self.walk_pages(&list, visit, &mut last_page).await.inspect_err(|failure| {
            if last_page.is_some() && failure.code != FailureCode::Cancelled && !self.is_stopped() {
                let broken = Failure { message: format!("{} broke off. {failure}", list.method), ..failure.clone() };
                self.journal.report(last_page, faults::of_failure(&rules::INCOMPLETE_LIST, &broken));
            }
        })
    }

    /// `last_page` is the record of a page whose successor did not come, unless another finding says why.
    async fn walk_pages(
        &self,
        list: &Pages<'_>,
        mut visit: impl FnMut(Json<'_>, u64),
        last_page: &mut Option<u64>,
    ) -> Result<()> {
        let Pages { method, member, .. } = *list;
        let (hasher, mut pages, mut steps) = (RandomState::new(), HashSet::new(), HashSet::new());
        let mut cursor: Option<JsonBuf> = None;
        for _ in 0..LIST_PAGES {
            let reply = self.fetch_page(list, cursor.as_ref()).await?;
            *last_page = None;
            if cursor.is_none() && list.is_optional && reply.error_code() == Some(METHOD_NOT_FOUND) {
                return Ok(());
            }
            let blame_cursor = |failure: Failure| {
                let Some(cursor) = &cursor else { return failure };
                let message = format!("{method} refused its own cursor {}. {failure}", clip(cursor.json().text(), 80));
                self.fault(
                    &rules::LIST_CURSOR,
                    Some(reply.seq),
                    message,
                    "Accept every cursor that the server gives out.",
                )
            };
            let result = reply.result().map_err(blame_cursor)?.members();
            let page = result.get(member).filter(|page| page.kind() == JsonKind::Array).ok_or_else(|| {
                let message = format!("The result of {method} has no array {member:?}");
                let fix = "Return the items in that member, even when there are none.";
                self.fault(&rules::LIST_SHAPE, Some(reply.seq), message, fix)
            })?;
            if pages.insert(hasher.hash_one(page.text())) {
                page.items().into_iter().for_each(|raw| visit(raw, reply.seq));
            }
            let Some(next) = result.get("nextCursor").filter(|next| next.kind() != JsonKind::Null) else {
                return Ok(());
            };
            // A cursor may stay the same while the pages go on, as a database's scroll id does.
            if !steps.insert(hasher.hash_one((page.text(), next.text()))) {
                let message = format!(
                    "{method} gave the cursor {} twice with the same page, so its pages never end",
                    clip(next.text(), 80)
                );
                let failure = self.fault(&rules::LIST_CURSOR, Some(reply.seq), message, LAST_PAGE_FIX);
                // A server that starts over at an empty cursor meant it for the end.
                return if cursor.is_some_and(|cursor| cursor.json().text() == "\"\"") { Ok(()) } else { Err(failure) };
            }
            (cursor, *last_page) = (Some(next.to_buf()), Some(reply.seq));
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
            Err(failure) if failure.http_status == Some(404) => {
                let mut again = exchange();
                again.is_retry = true;
                self.request(again).await
            }
            outcome => outcome,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::catalog::ItemKind;
    use crate::session::in_memory::legacy;

    /// Serves pages of a tool's name, if any, and a cursor. Gives the names, the failure and the rules broken.
    async fn list(pages: &[(&str, Option<&str>)]) -> (String, Option<String>, Vec<String>) {
        let (session, mut server) = legacy().await;
        let serving = async {
            for (name, cursor) in pages {
                let tool = (!name.is_empty()).then(|| json!({ "name": name, "inputSchema": { "type": "object" } }));
                server.answer("tools/list", json!({ "tools": Vec::from_iter(tool), "nextCursor": cursor })).await;
            }
        };
        let (listing, ()) = tokio::join!(session.list(ItemKind::Tool), serving);
        let names = listing.items.iter().map(|item| item.summary.key.as_str()).collect();
        (names, listing.failure.map(|failure| failure.message), session.rules_broken())
    }

    #[tokio::test(start_paused = true)]
    async fn a_list_goes_on_while_its_pages_or_its_cursors_differ() {
        let scroll = [("a", Some("s")), ("b", Some("s")), ("c", Some("s")), ("d", None)];
        assert_eq!(list(&scroll).await, ("abcd".into(), None, vec![]));
        let sparse = [("", Some("1")), ("", Some("2")), ("a", None)];
        assert_eq!(list(&sparse).await, ("a".into(), None, vec![]));
    }

    #[tokio::test(start_paused = true)]
    async fn a_list_that_goes_in_a_circle_fails() {
        let (names, failure, rules) = list(&[("a", Some("1")), ("b", Some("2")), ("a", Some("1"))]).await;
        assert_eq!((names.as_str(), rules), ("ab", vec!["list-cursor".to_owned()]));
        assert!(failure.unwrap().contains("never end"));
    }

    #[tokio::test(start_paused = true)]
    async fn an_empty_cursor_that_starts_the_list_over_was_its_end() {
        let (names, failure, _) = list(&[("a", Some("1")), ("b", Some("")), ("a", Some("1"))]).await;
        assert_eq!((names.as_str(), failure), ("ab", None));
    }

    #[tokio::test(start_paused = true)]
    async fn a_page_that_never_comes_is_noted_for_whoever_reads_the_capture() {
        let (names, failure, rules) = list(&[("a", Some("1"))]).await;
        assert_eq!((names.as_str(), rules), ("a", vec!["incomplete-list".to_owned()]));
        assert!(failure.unwrap().contains("Timed out"));
    }
}
