//! What fuzzing has found, and what it has left untried.

use merak_analysis::findings::Found;
use merak_base::Failure;
use merak_client::catalog::Item;
use merak_wire::{Outcome, Severity};
use serde::Serialize;
use ts_rs::TS;

use super::FuzzPlan;
use crate::saved::SavedCall;

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct FuzzReport {
    /// The gravest first.
    pub findings: Vec<FuzzFinding>,
    /// In the order in which they are fuzzed.
    pub tools: Vec<FuzzedTool>,
    /// The broken line and the huge one, on stdio.
    pub lines: Vec<LineResult>,
    pub seed: u32,
    pub calls_per_tool: u32,
    pub restarts: u32,
    /// Why it ended early.
    pub cut_short: Option<Failure>,
}

#[derive(Debug, Clone, Serialize, TS)]
pub struct FuzzFinding {
    #[serde(flatten)]
    pub found: Found,
    /// The smallest call that shows it, with what a mended server should answer.
    pub test: Option<SavedCall>,
    /// For a POSIX shell.
    pub command: Option<String>,
}

#[derive(Debug, Clone, Serialize, TS)]
pub struct FuzzedTool {
    pub name: String,
    /// A tool with only warnings has passed. One that has answered no valid call with success is not run.
    pub outcome: Outcome,
    pub calls: u32,
    /// Why it is not called at all.
    pub skipped: Option<String>,
    /// What was left untried or unjudged, in sentences.
    pub gaps: Vec<String>,
}

#[derive(Debug, Clone, Serialize, TS)]
pub struct LineResult {
    pub name: String,
    pub outcome: Outcome,
}

impl FuzzReport {
    pub(super) fn new<'a>(plan: &FuzzPlan, tools: impl Iterator<Item = (&'a Item, Option<String>)>) -> Self {
        let waiting = |(tool, skipped): (&Item, _)| FuzzedTool {
            name: tool.summary.key.clone(),
            outcome: Outcome::NotRun,
            calls: 0,
            skipped,
            gaps: Vec::new(),
        };
        Self {
            findings: Vec::new(),
            tools: tools.map(waiting).collect(),
            lines: Vec::new(),
            seed: plan.seed,
            calls_per_tool: plan.calls,
            restarts: 0,
            cut_short: None,
        }
    }

    pub(super) fn add_tool(&mut self, place: usize, (tool, findings): (FuzzedTool, Vec<FuzzFinding>)) {
        self.tools[place] = tool;
        self.add_findings(findings);
    }

    pub(super) fn add_findings(&mut self, findings: impl IntoIterator<Item = FuzzFinding>) {
        self.findings.extend(findings);
        self.findings.sort_by_key(|finding| std::cmp::Reverse(finding.found.finding.severity));
    }

    pub(super) fn finish(&mut self, restarts: u32, cut_short: Option<Failure>) {
        for tool in self.tools.iter_mut().filter(|tool| tool.calls == 0 && tool.gaps.is_empty()) {
            tool.skipped.get_or_insert_with(|| "The run ended before its turn".into());
        }
        (self.restarts, self.cut_short) = (restarts, cut_short);
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.found.finding.severity == severity).count()
    }
}
