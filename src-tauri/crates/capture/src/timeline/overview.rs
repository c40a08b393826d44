//! The whole timeline at a glance: when each server, client and model was busy.

use indexmap::IndexMap;
use merak_wire::{RowKind, RowStatus};
use serde::Serialize;
use ts_rs::TS;

use super::State;
use super::nesting::Role;
use crate::Meta;

#[derive(Debug)]
pub struct Overview {
    /// As in [`super::Page::span`].
    pub span: (i64, i64),
    pub lanes: Vec<Lane>,
}

/// The runs of one server by one kind of program share a lane.
#[derive(Debug)]
pub struct Lane {
    /// Of its first capture.
    pub meta: Meta,
    pub client: Option<u32>,
    pub is_model: bool,
    pub marks: Vec<Mark>,
}

/// Columns in a row that are alike. The last is the one before `to`.
#[derive(Debug, PartialEq, Eq, Serialize, TS)]
pub struct Mark {
    pub from: usize,
    pub to: usize,
    pub kind: MarkKind,
}

merak_wire::named_enum! {
    /// Of several rows in one column, the last in this order shows.
    MarkKind {
        Other = "other",
        Call = "call",
        Error = "error",
    }
}

impl Overview {
    pub(super) fn of(State { captures, index }: &State, columns: usize) -> Self {
        let span @ (start, end) = index.span();
        let scale = columns as f64 / end.saturating_sub(start).max(1) as f64;
        let column_at = |time: i64| ((time.saturating_sub(start) as f64 * scale) as usize).min(columns - 1);
        let (mut lanes, mut lane_of_class) = (IndexMap::new(), vec![None; index.class_count()]);
        for (_, entry) in index.shown() {
            let class = index.class_of(entry);
            let lane = *lane_of_class[entry.class as usize].get_or_insert_with(|| {
                let (meta, is_model) = (captures[class.capture as usize].reader.meta(), class.kind == RowKind::Model);
                let lane = lanes.entry((&meta.server_id, meta.title(), meta.source, class.client, is_model));
                let place = lane.index();
                lane.or_insert_with(|| (meta, vec![None; columns]));
                place
            });
            let kind = match (class.status, class.role) {
                (RowStatus::Error, _) => MarkKind::Error,
                (_, Role::Call) => MarkKind::Call,
                _ => MarkKind::Other,
            };
            let until = match (class.role, class.status) {
                (Role::Standing, _) => entry.time,
                (Role::Call, RowStatus::Pending) => end,
                _ => entry.end(),
            };
            let first = column_at(entry.time);
            for cell in &mut lanes[lane].1[first..=column_at(until).max(first)] {
                *cell = (*cell).max(Some(kind));
            }
        }
        let lanes = lanes.into_iter().map(|((.., client, is_model), (meta, cells))| Lane {
            meta: meta.clone(),
            client,
            is_model,
            marks: marks_of(&cells),
        });
        Self { span, lanes: lanes.collect() }
    }
}

fn marks_of(cells: &[Option<MarkKind>]) -> Vec<Mark> {
    let mut to = 0;
    let mark = |run: &[Option<MarkKind>]| {
        to += run.len();
        Some(Mark { from: to - run.len(), to, kind: run[0]? })
    };
    cells.chunk_by(|left, right| left == right).filter_map(mark).collect()
}
