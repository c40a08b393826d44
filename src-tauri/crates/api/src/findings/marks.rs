//! The findings on stars, items and timeline rows.

use std::path::PathBuf;

use indexmap::IndexMap;
use merak_analysis::StarKind;
use merak_analysis::findings::{Checker, Found, ItemKey};
use merak_engine::Result;
use merak_wire::text::clip;
use merak_wire::{Finding, Severity};
use serde::Serialize;
use ts_rs::TS;

use crate::Workbench;
use crate::servers::ItemRef;

const MOST_MARKED_ROWS: usize = 500;
const MOST_AN_ITEM: usize = 20;

/// An item with a warning or an error.
#[derive(Debug, Serialize, TS)]
pub struct ItemMark {
    server: String,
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
    findings: Vec<Finding>,
}

/// The gravest first.
fn heard<'c>(checker: &'c Checker, muted: &[String]) -> Vec<&'c Found> {
    let mut heard: Vec<_> = checker.findings().filter(|found| !muted.contains(&found.finding.rule)).collect();
    heard.sort_by_key(|found| std::cmp::Reverse(found.finding.severity));
    heard
}

impl Workbench {
    pub(super) fn item_marks(&self) -> Result<Vec<ItemMark>> {
        let of_server = |(server, capture): (String, PathBuf)| {
            let mark_all = |checker: &Checker, muted: &[String]| {
                let mut marks: IndexMap<&ItemKey, ItemMark> = IndexMap::new();
                for found in heard(checker, muted).into_iter().filter(|found| found.finding.severity > Severity::Info) {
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
        Ok(self.examined_servers().into_iter().flat_map(of_server).collect())
    }

    pub(super) fn item_findings(&self, item: ItemRef) -> Result<Vec<Finding>> {
        // The two kinds of kind list the same things in the same order.
        let is_about = |named: &ItemKey| named.key == item.key && named.kind as usize == item.kind as usize;
        self.examine(&self.capture_of(&item.server)?, |checker, muted| {
            let own = heard(checker, muted).into_iter().filter(|found| found.items.iter().any(is_about));
            own.take(MOST_AN_ITEM).map(|found| found.finding.clone()).collect()
        })
    }

    /// Those of the given timeline rows that have any.
    pub(super) fn row_findings(&self, ids: Vec<u32>) -> Result<Vec<RowFindings>> {
        let mut by_capture: IndexMap<PathBuf, Vec<(u32, u64)>> = IndexMap::new();
        let mut timelines = self.timelines.lock();
        let timeline = timelines.shown();
        for id in ids.into_iter().take(MOST_MARKED_ROWS) {
            if let Some((row, reader)) = timeline.row(id)?.zip(timeline.reader(id)) {
                by_capture.entry(reader.path().into()).or_default().push((id, row.summary.seq));
            }
        }
        drop(timelines);
        let of_capture = |(capture, rows): (PathBuf, Vec<(u32, u64)>)| {
            let find_all = |checker: &Checker, muted: &[String]| {
                let of_row = |(id, row)| {
                    let mut findings = checker.on_row(row, muted);
                    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
                    (!findings.is_empty()).then_some(RowFindings { id, findings })
                };
                rows.into_iter().filter_map(of_row).collect::<Vec<_>>()
            };
            self.examine(&capture, find_all).unwrap_or_default()
        };
        Ok(by_capture.into_iter().flat_map(of_capture).collect())
    }
}
