//! The findings on stars, items and timeline rows.

use std::path::PathBuf;

use indexmap::IndexMap;
use merak_analysis::StarKind;
use merak_analysis::findings::{Checker, Found, ItemKey};
use merak_base::Result;
use merak_operations::call::{ItemRef, star_kind};
use merak_wire::text::clip;
use merak_wire::{Finding, ServerId, Severity};
use serde::Serialize;
use ts_rs::TS;

use super::Findings;
use crate::servers::ServerCapture;

const MOST_MARKED_ROWS: usize = 500;
const MOST_LISTED: usize = 50;

/// An item with a warning or an error.
#[derive(Debug, Serialize, TS)]
pub struct ItemMark {
    server: ServerId,
    kind: StarKind,
    key: String,
    severity: Severity,
    /// The start of its gravest finding.
    message: String,
    others: usize,
}

#[derive(Debug, Serialize, TS)]
pub struct RowFindings {
    id: u32,
    #[serde(flatten)]
    gravest: GravestFindings,
}

#[derive(Debug, Serialize, TS)]
pub struct GravestFindings {
    findings: Vec<Finding>,
    /// With those that are not listed.
    total: usize,
}

impl GravestFindings {
    fn of(mut findings: Vec<Finding>) -> Self {
        let total = findings.len();
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        findings.truncate(MOST_LISTED);
        Self { findings, total }
    }
}

/// The gravest first.
fn unmuted<'c>(checker: &'c Checker, muted: &[String]) -> Vec<&'c Found> {
    let mut unmuted: Vec<_> = checker.findings().filter(|found| !muted.contains(&found.finding.rule)).collect();
    unmuted.sort_by_key(|found| std::cmp::Reverse(found.finding.severity));
    unmuted
}

impl Findings {
    pub fn item_marks(&self) -> Vec<ItemMark> {
        let of_server = |ServerCapture { id: server, capture, .. }| {
            let mark_all = |checker: &Checker, muted: &[String]| {
                let mut marks: IndexMap<&ItemKey, ItemMark> = IndexMap::new();
                for found in unmuted(checker, muted).into_iter().filter(|found| found.finding.severity > Severity::Info)
                {
                    for item in &found.items {
                        marks.entry(item).and_modify(|mark| mark.others += 1).or_insert_with(|| ItemMark {
                            server: server.clone(),
                            kind: item.kind,
                            key: item.key.clone(),
                            severity: found.finding.severity,
                            message: clip(&found.finding.message, 200).into(),
                            others: 0,
                        });
                    }
                }
                marks.into_values().collect::<Vec<_>>()
            };
            self.examine(&capture, mark_all).unwrap_or_default()
        };
        self.servers.captures().into_iter().flat_map(of_server).collect()
    }

    pub fn of_item(&self, item: &ItemRef) -> Result<GravestFindings> {
        let is_about = |named: &ItemKey| named.key == item.key && named.kind == star_kind(item.kind);
        self.examine(&self.capture_of(&item.server)?, |checker, muted| {
            let own = unmuted(checker, muted).into_iter().filter(|found| found.items.iter().any(is_about));
            GravestFindings::of(own.map(|found| found.finding.clone()).collect())
        })
    }

    /// Those of the given timeline rows that have any.
    pub fn of_rows(&self, ids: Vec<u32>) -> Result<Vec<RowFindings>> {
        let mut by_capture: IndexMap<PathBuf, Vec<(u32, u64)>> = IndexMap::new();
        let timeline = self.timelines.shown();
        for id in ids.into_iter().take(MOST_MARKED_ROWS) {
            if let Some((row, reader)) = timeline.row(id)?.zip(timeline.reader(id)) {
                by_capture.entry(reader.path().into()).or_default().push((id, row.summary.seq));
            }
        }
        let of_capture = |(capture, rows): (PathBuf, Vec<(u32, u64)>)| {
            let find_all = |checker: &Checker, muted: &[String]| {
                let of_row = |(id, row)| {
                    let gravest = GravestFindings::of(checker.on_row(row, muted));
                    (gravest.total > 0).then_some(RowFindings { id, gravest })
                };
                rows.into_iter().filter_map(of_row).collect::<Vec<_>>()
            };
            self.examine(&capture, find_all).unwrap_or_default()
        };
        Ok(by_capture.into_iter().flat_map(of_capture).collect())
    }
}
