//! The matching rows as the lines of an outline: each under the row that it belongs to, unless that is folded.
//!
//! A row whose parent does not match stands by itself, so a filter finds what a fold would hide.

use std::collections::HashSet;
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use merak_wire::RowStatus;
use serde::Serialize;
use ts_rs::TS;

use super::index::{Class, Index};
use super::nesting::{FoldKind, Group, Role};

/// What a line has under it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Fold {
    pub kind: FoldKind,
    pub is_open: bool,
    /// How many matching rows are right under it.
    pub count: usize,
    /// And how many with those that are folded further in.
    pub total: usize,
    pub has_error: bool,
}

#[derive(Debug, Default)]
pub struct Outline {
    /// The rows that the user has opened or shut. Left alone, only calls are open.
    toggled: HashSet<u32>,
    /// The lines of one filter, at one version of the index.
    latest: Option<(String, u64, Arc<Vec<u32>>)>,
}

impl Outline {
    pub fn set_open(&mut self, index: &Index, id: u32, is_open: bool) {
        if index.nesting().group_under(id).is_some_and(|group| self.is_open(id, group) != is_open) {
            if !self.toggled.remove(&id) {
                self.toggled.insert(id);
            }
            self.latest = None;
        }
    }

    fn is_open(&self, id: u32, group: &Group) -> bool {
        (group.kind == FoldKind::Call) != self.toggled.contains(&id)
    }

    /// `matches` are those of `filter`, as of `version` or later.
    pub fn lines(&mut self, index: &Index, filter: &str, version: u64, matches: &[u32]) -> Arc<Vec<u32>> {
        let known = self.latest.take().filter(|(source, of_version, _)| source == filter && *of_version == version);
        let lines = known.map_or_else(|| Arc::new(self.arrange(index, matches)), |(.., lines)| lines);
        self.latest = Some((filter.into(), version, lines.clone()));
        lines
    }

    fn arrange(&self, index: &Index, matches: &[u32]) -> Vec<u32> {
        let none = FixedBitSet::with_capacity(matches.last().map_or(0, |&last| last as usize + 1));
        let (mut matching, mut parents, mut nested) = (none.clone(), none.clone(), none);
        matches.iter().for_each(|&id| matching.insert(id as usize));
        for (parent, group) in index.nesting().groups().filter(|(parent, _)| matching[*parent as usize]) {
            parents.insert(parent as usize);
            group.children.iter().for_each(|&child| nested.grow_and_insert(child as usize));
        }
        let (mut lines, mut waiting) = (Vec::with_capacity(matches.len()), Vec::new());
        for &root in matches.iter().filter(|&&id| !nested[id as usize]) {
            let mut next = Some(root);
            while let Some(id) = next {
                lines.push(id);
                if parents[id as usize] {
                    let shown = self.shown_under(index, id).into_iter().rev();
                    waiting.extend(shown.filter(|&child| matching[child as usize]));
                }
                next = waiting.pop();
            }
        }
        lines
    }

    /// A folded start still shows what went wrong in it, and after an error its stderr.
    fn shown_under(&self, index: &Index, id: u32) -> Vec<u32> {
        let Some(group) = index.nesting().group_under(id) else { return Vec::new() };
        if self.is_open(id, group) {
            return group.children.clone();
        }
        if group.kind != FoldKind::Start {
            return Vec::new();
        }
        let has_failed = has_error(index, group);
        let is_telling = |class: &Class| {
            matches!(class.status, RowStatus::Warning | RowStatus::Error | RowStatus::Late)
                || (has_failed && class.role == Role::Stderr)
        };
        members(index, group).filter(|(_, class)| is_telling(class)).map(|(id, _)| id).collect()
    }

    pub fn fold_of(&self, index: &Index, id: u32, matches: &[u32]) -> Option<Fold> {
        let group = index.nesting().group_under(id)?;
        let matching =
            |group: &Group| group.children.iter().filter(|child| matches.binary_search(child).is_ok()).count();
        let (count, mut total, mut groups) = (matching(group), 0, vec![group]);
        while let Some(inner) = groups.pop() {
            total += matching(inner);
            groups.extend(inner.children.iter().filter_map(|&child| index.nesting().group_under(child)));
        }
        let (is_open, has_error) = (self.is_open(id, group), has_error(index, group));
        (count > 0).then_some(Fold { kind: group.kind, is_open, count, total, has_error })
    }
}

/// The rows that a matching row stands under, nearest first.
pub fn ancestors(index: &Index, id: u32, matches: &[u32]) -> Vec<u32> {
    let parent_of = |&id: &u32| index.nesting().parent_of(id).filter(|parent| matches.binary_search(parent).is_ok());
    std::iter::successors(parent_of(&id), parent_of).collect()
}

/// Without the streams that stay open, since how one of them ends says nothing of the start that opened it.
fn members<'a>(index: &'a Index, group: &'a Group) -> impl Iterator<Item = (u32, &'a Class)> {
    let all = group.children.iter().filter_map(|&id| Some((id, index.class_of(index.get(id)?))));
    all.filter(|(_, class)| class.role != Role::Standing)
}

fn has_error(index: &Index, group: &Group) -> bool {
    members(index, group).any(|(_, class)| class.status == RowStatus::Error)
}
