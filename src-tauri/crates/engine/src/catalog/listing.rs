//! Fetching every page of a list, and keeping what came even when a later page goes wrong.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};

use merak_wire::json::{JsonBuf, JsonKind, Object};
use merak_wire::limits::LIST_PAGES;
use merak_wire::text::clip;
use merak_wire::{Finding, Json, Severity};

use super::{Item, ItemKind};
use crate::profile::TransportKind;
use crate::session::{Session, faults};
use crate::{Failure, FailureCode, Reply, Result};

const METHOD_NOT_FOUND: i64 = -32601;

#[derive(Debug, Default)]
pub struct Listing {
    pub items: Vec<Item>,
    /// Why the list is incomplete.
    pub failure: Option<Failure>,
}

impl Session {
    pub(crate) async fn list(&self, kind: ItemKind) -> Listing {
        let mut pager = Pager { session: self, kind, items: Vec::new(), keys: HashSet::new() };
        let failure = pager.fetch_all().await.err();
        Listing { items: pager.items, failure }
    }
}

struct Pager<'a> {
    session: &'a Session,
    kind: ItemKind,
    items: Vec<Item>,
    keys: HashSet<String>,
}

impl Pager<'_> {
    async fn fetch_all(&mut self) -> Result<()> {
        let words = self.kind.words();
        let (hasher, mut cursors, mut pages) = (RandomState::new(), HashSet::new(), HashSet::new());
        let mut cursor: Option<JsonBuf> = None;
        for _ in 0..LIST_PAGES {
            let reply = self.fetch(cursor.as_ref()).await?;
            // Many servers with resources have no templates, and say so in this way.
            let is_optional = self.kind == ItemKind::Template || !self.session.declares(&[words.capability]);
            if cursor.is_none() && is_optional && reply.error_code() == Some(METHOD_NOT_FOUND) {
                return Ok(());
            }
            let result =
                reply.result().map_err(|failure| self.blame_cursor(failure, cursor.as_ref(), reply.seq))?.members();
            let page =
                result.get(words.list_member).filter(|page| page.kind() == JsonKind::Array).ok_or_else(|| {
                    let message = format!("The result of {} has no array {:?}", words.list_method, words.list_member);
                    self.fault(
                        "list-shape",
                        reply.seq,
                        message,
                        "Return the items in that member, even when there are none.",
                    )
                })?;
            if pages.insert(hasher.hash_one(page.text())) {
                page.items().into_iter().for_each(|raw| self.add(raw, reply.seq));
            }
            let Some(next) = result.get("nextCursor").filter(|next| next.kind() != JsonKind::Null) else {
                return Ok(());
            };
            if !cursors.insert(next.text().to_owned()) {
                let message =
                    format!("{} gave the cursor {} twice, so its pages never end", words.list_method, shown(next));
                self.fault("list-cursor", reply.seq, message, "Leave nextCursor out of the last page.");
                return Ok(());
            }
            cursor = Some(next.to_buf());
        }
        let message = format!("{} has more pages than the limit of {LIST_PAGES}", words.list_method);
        Err(Failure::new(FailureCode::Protocol, message).fix("Leave nextCursor out of the last page."))
    }

    async fn fetch(&self, cursor: Option<&JsonBuf>) -> Result<Reply> {
        let params = cursor.map_or_else(Object::new, |cursor| Object::new().with("cursor", cursor.json()));
        let method = self.kind.words().list_method;
        match self.session.ask(method, params.clone()).await {
            // Listing changes nothing, so it may be repeated in the session that replaces an expired one.
            Err(_) if self.session.is_expired() => self.session.ask(method, params).await,
            outcome => outcome,
        }
    }

    fn add(&mut self, raw: Json<'_>, seq: u64) {
        let mirrors_headers = self.session.is_modern() && self.session.router.transport == TransportKind::Http;
        let place = self.items.len() + 1;
        let mut item = Item::read(self.kind, raw, place, mirrors_headers);
        let summary = &mut item.summary;
        let named = format!("The {} {:?}", self.kind, clip(&summary.key, 80));
        if !self.keys.insert(summary.key.clone()) {
            summary.key = format!("{} #{place}", summary.key);
            summary.problem = Some("is listed more than once".into());
        }
        if let Some(problem) = &summary.problem {
            let fix = "Mend or remove it. Strict hosts lose the whole list over one bad item.";
            let finding = Finding::server(Severity::Error, "bad-list-item", format!("{named} {problem}"), fix);
            self.session.router.journal.report(Some(seq), finding);
        }
        self.items.push(item);
    }

    fn blame_cursor(&self, failure: Failure, cursor: Option<&JsonBuf>, seq: u64) -> Failure {
        let Some(cursor) = cursor else { return failure };
        let method = self.kind.words().list_method;
        let message = format!("{method} refused its own cursor {}. {failure}", shown(cursor.json()));
        self.fault("list-cursor", seq, message, "Accept every cursor that the server gives out.")
    }

    fn fault(&self, rule: &str, seq: u64, message: String, fix: &str) -> Failure {
        let failure = Failure::new(FailureCode::Protocol, message).fix(fix);
        self.session.router.journal.report(Some(seq), faults::of_failure(rule, &failure));
        failure
    }
}

fn shown(cursor: Json<'_>) -> String {
    clip(cursor.text(), 80).into()
}
