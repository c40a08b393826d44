//! What changed between two snapshots of a server, whether it breaks those who use it, and what it costs in tokens.

mod definition;
mod schema;
mod snapshot;

use std::collections::BTreeSet;

use merak_wire::text::clip;
use serde::Serialize;
use ts_rs::TS;

use self::snapshot::REVISIONS;
pub(crate) use self::snapshot::canonical;
pub use self::snapshot::{Snapshot, Subject};
use crate::json::Object;
use crate::{cost, json};

const SHOWN_CHARACTERS: usize = 240;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, TS)]
pub struct CatalogDiff {
    /// The breaking ones first.
    pub changes: Vec<Change>,
    /// How many of the changes are breaking.
    pub breaking: usize,
    /// The sum of the changes' tokens.
    pub tokens: isize,
}

/// All that happened to one item, or to what the server says of itself.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Change {
    pub kind: Subject,
    /// A name, URI or URI template. For the server, the member of its greeting.
    pub name: String,
    pub change: ChangeKind,
    /// Whether a caller that worked before may fail now.
    pub breaking: bool,
    /// What the definition costs now, less what it cost before.
    pub tokens: isize,
    pub details: Vec<ChangeDetail>,
}

merak_wire::named_enum! {
    ChangeKind {
        Added = "added",
        Removed = "removed",
        Changed = "changed",
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct ChangeDetail {
    /// Such as `description` or `arguments.filter.tags[]`.
    pub path: String,
    /// What follows the path in a sentence, such as "is now required".
    pub message: String,
    pub breaking: bool,
    /// JSON text, cut to the part that differs.
    pub before: Option<String>,
    pub after: Option<String>,
}

impl ChangeDetail {
    fn new(path: &str, message: impl Into<String>, breaking: bool) -> Self {
        Self { path: path.into(), message: message.into(), breaking, before: None, after: None }
    }

    /// A value that came, went or is another.
    fn of_value(path: &str, before: Option<&str>, after: Option<&str>, breaking: bool) -> Self {
        let message = match (before, after) {
            (None, _) => "was added",
            (_, None) => "was removed",
            _ => "changed",
        };
        let shared = before.zip(after).map_or(0, |(old, new)| {
            let equal = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
            if equal < SHOWN_CHARACTERS / 2 { 0 } else { old.floor_char_boundary(equal - SHOWN_CHARACTERS / 4) }
        });
        let lead = if shared > 0 { "…" } else { "" };
        let shown = |text: &str| format!("{lead}{}", clip(&text[shared..], SHOWN_CHARACTERS));
        Self { before: before.map(shown), after: after.map(shown), ..Self::new(path, message, breaking) }
    }
}

pub fn diff(old: &Snapshot, new: &Snapshot) -> CatalogDiff {
    let (mut changes, lists) = (of_server(old, new), old.lists_shared_with(new));
    for key in old.items.keys().chain(new.items.keys()).collect::<BTreeSet<_>>() {
        let [before, after] = [old, new].map(|snapshot| snapshot.items.get(key).map_or(&[][..], Vec::as_slice));
        if before == after || lists.iter().all(|(subject, _)| *subject != key.0) {
            continue;
        }
        for place in 0..before.len().max(after.len()) {
            changes.extend(of_item(key, [before, after].map(|side| side.get(place).map(String::as_str))));
        }
    }
    point_out_renames(&mut changes, old, new);
    changes.sort_by_key(|change| !change.breaking);
    let breaking = changes.iter().filter(|change| change.breaking).count();
    CatalogDiff { breaking, tokens: changes.iter().map(|change| change.tokens).sum(), changes }
}

/// What one side does not tell, as the output of `merak list` does not, is not compared.
fn of_server(old: &Snapshot, new: &Snapshot) -> Vec<Change> {
    if old.about.is_empty() || new.about.is_empty() {
        return Vec::new();
    }
    let change = |&name: &&str| {
        let sides @ [before, after] = [old, new].map(|snapshot| snapshot.about.get(name).map(String::as_str));
        let details = definition::compare_about(name, before, after);
        let tokens = |text: &str| if name == "instructions" { json::string(text) } else { None };
        changed(Subject::Server, name, sides, details, |text| tokens(text).map_or(0, |text| cost::count(&text)))
    };
    let names: BTreeSet<_> = old.about.keys().chain(new.about.keys()).filter(|name| **name != REVISIONS).collect();
    names.into_iter().filter_map(change).chain(of_revisions(old, new)).collect()
}

/// A snapshot without the list vouches only for the revision that it was taken in.
fn of_revisions(old: &Snapshot, new: &Snapshot) -> Option<Change> {
    let listed = |snapshot: &Snapshot| -> Option<BTreeSet<String>> {
        Some(json::array(snapshot.about.get(REVISIONS)?).into_iter().filter_map(json::string).collect())
    };
    let (before, after) = (listed(old), listed(new)?);
    let gained = before.iter().flat_map(|before| after.difference(before));
    let gained: Vec<_> =
        gained.map(|revision| ChangeDetail::new(REVISIONS, format!("now has {revision}"), false)).collect();
    let before = before.or_else(|| Some([json::string(old.about.get("protocolVersion")?)?].into()))?;
    let lost = before
        .difference(&after)
        .map(|revision| ChangeDetail::new(REVISIONS, format!("no longer has {revision}, so its clients fail"), true));
    changed(Subject::Server, REVISIONS, [Some(""); 2], lost.chain(gained).collect(), |_| 0)
}

fn of_item((subject, name): &(Subject, String), sides: [Option<&str>; 2]) -> Option<Change> {
    let tokens = |text: &str| if *subject == Subject::Tool { cost::tool_cost(text).tokens } else { cost::count(text) };
    let details = match sides {
        [Some(before), Some(after)] => definition::compare(*subject, before, after),
        _ => Vec::new(),
    };
    changed(*subject, name, sides, details, tokens)
}

fn changed(
    kind: Subject,
    name: &str,
    [before, after]: [Option<&str>; 2],
    mut details: Vec<ChangeDetail>,
    tokens: impl Fn(&str) -> usize,
) -> Option<Change> {
    let change = match (before, after) {
        (None, _) => ChangeKind::Added,
        (_, None) => ChangeKind::Removed,
        _ if details.is_empty() => return None,
        _ => ChangeKind::Changed,
    };
    details.sort_by_key(|detail| !detail.breaking);
    let is_lost = change == ChangeKind::Removed && kind != Subject::Server;
    let [before, after] = [before, after].map(|side| side.map_or(0, &tokens).cast_signed());
    let breaking = is_lost || details.iter().any(|detail| detail.breaking);
    Some(Change { kind, name: name.into(), change, breaking, tokens: after - before, details })
}

/// An item that went and one that came are taken for a rename when nothing else fits and all but the name is equal.
fn point_out_renames(changes: &mut [Change], old: &Snapshot, new: &Snapshot) {
    let nameless = |change: &Change, snapshot: &Snapshot| {
        let definition = Object::parse(snapshot.items.get(&(change.kind, change.name.clone()))?.first()?);
        let rest = definition.members().filter(|(key, _)| !matches!(*key, "name" | "uri" | "uriTemplate" | "title"));
        Some((change.kind, rest.flat_map(|(key, value)| [key, value]).collect::<String>()))
    };
    let mut alike = std::collections::HashMap::<_, [Vec<usize>; 2]>::new();
    for (place, change) in changes.iter().enumerate().filter(|(_, change)| change.change != ChangeKind::Changed) {
        let side = usize::from(change.change == ChangeKind::Added);
        if let Some(rest) = nameless(change, [old, new][side]).filter(|(_, rest)| !rest.is_empty()) {
            alike.entry(rest).or_default()[side].push(place);
        }
    }
    for [removed, added] in alike.into_values() {
        if let (&[removed], &[added]) = (&removed[..], &added[..]) {
            let message = format!("seems to be {} now", clip(&changes[added].name, 120));
            changes[removed].details.push(ChangeDetail::new("name", message, true));
        }
    }
}
