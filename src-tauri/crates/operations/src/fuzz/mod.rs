//! Fuzzing: calling each tool with values at the edges of its schema, and with the mistakes that models make.
//!
//! The cases are only proposals. The validator says which of them the schema allows, so a schema that the generator
//! understands badly gets fewer good cases, and never a wrong finding.

mod cases;
mod faults;
mod lines;
mod pattern;
mod report;
mod seen;
mod shape;
mod shrink;
mod tool;
mod trials;
mod typical;

use std::ffi::OsString;

use merak_base::{Failure, Result};
use merak_client::catalog::{Item, ItemKind};
use merak_wire::{CheckNote, Json, Note};
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;
use ts_rs::TS;

pub use self::report::{FuzzFinding, FuzzReport, FuzzedTool};
use self::seen::SeenValues;
use self::tool::ToolFuzzer;
use self::trials::Trials;
use crate::Visit;
use crate::call::{may_write, whole_list};
use crate::consent::require_loopback;
use crate::muting::muted_rules;

pub const USUAL_SEED: u32 = 1;
pub const USUAL_CALLS: u32 = 200;
const MOST_CALLS: u32 = 100_000;
const NO_LONGER_READS: &str = "It no longer says that it only reads";

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct FuzzPlan {
    /// With none named, all that only read are fuzzed.
    pub tools: Vec<String>,
    /// Those that the user has agreed to call even if they may write.
    pub allowed_to_write: Vec<String>,
    pub seed: u32,
    /// For each tool, apart from those that shrink a finding.
    pub calls: u32,
    /// For a server that is not on this machine.
    pub has_consent: bool,
}

impl Visit {
    /// Connects, and restarts the server as needed. `path` is the PATH that it inherits, if not our own, and `hear`
    /// gets the report so far before each tool. What ends the run early is in the report, once there is one.
    pub async fn fuzz(
        &self,
        plan: &FuzzPlan,
        path: Option<OsString>,
        stop: CancellationToken,
        mut hear: impl FnMut(&FuzzReport),
    ) -> Result<FuzzReport> {
        if !(1..=MOST_CALLS).contains(&plan.calls) {
            return Err(Failure::usage(format!("Fuzzing needs from 1 to {MOST_CALLS} calls for each tool")));
        }
        require_loopback(self.home(), &self.server.profile, plan.has_consent)?;
        self.cancel_questions();
        let muted = [&self.server.profile.muted_rules[..], &muted_rules(self.home(), &self.server.id)?].concat();
        let mut trials = Trials::new(self, path, stop, muted);
        trials.revive().await?;
        let tools = self.tools_to_fuzz(plan).await?;

        let message = "Some of the calls that follow are wrong on purpose".into();
        self.connection.note(None, Note { message, check: Some(CheckNote::Fuzzing), ..Note::default() });

        let mut report = FuzzReport::new(plan, tools.iter().map(|tool| (tool, why_skipped(tool, plan))));
        let (mut seen, mut ending) = (SeenValues::default(), Ok(()));
        for (place, tool) in tools.iter().enumerate() {
            if report.tools[place].skipped.is_some() {
                continue;
            }
            hear(&report);
            let mut fuzzer = ToolFuzzer::new(tool, plan, &mut trials);
            ending = fuzzer.run(&mut seen).await;
            report.add_tool(place, fuzzer.finish(ending.is_ok()));
            if ending.is_err() {
                break;
            }
        }
        if ending.is_ok() {
            hear(&report);
            ending = lines::send_bad_lines(&mut trials, &mut report).await;
        }
        report.finish(trials.restarts(), ending.err().map(|failure| self.connection.mask_failure(failure)));
        Ok(report)
    }

    /// All tools, first those that need least, since their results give values for the others.
    async fn tools_to_fuzz(&self, plan: &FuzzPlan) -> Result<Vec<Item>> {
        let has_tools = self.connection.status().handshake.is_some_and(|handshake| handshake.declares(&["tools"]));
        let mut tools = match whole_list(&self.connection, ItemKind::Tool).await {
            Err(_) if !has_tools => Vec::new(),
            listed => listed?,
        };
        if let Some(unknown) = plan.tools.iter().find(|name| tools.iter().all(|tool| tool.summary.key != **name)) {
            return Err(Failure::not_found(format!("The server lists no tool {unknown:?}")));
        }
        tools.sort_by_cached_key(|tool| {
            let required = tool.raw.json().at(&["inputSchema", "required"]).map(Json::items).unwrap_or_default();
            (required.iter().any(|name| name.plain().to_lowercase().ends_with("id")), required.len())
        });
        Ok(tools)
    }
}

fn why_skipped(tool: &Item, plan: &FuzzPlan) -> Option<String> {
    let is_named = plan.tools.contains(&tool.summary.key);
    if !is_named && !plan.tools.is_empty() {
        Some("It was not chosen".into())
    } else if may_write(tool) && !plan.allowed_to_write.contains(&tool.summary.key) {
        Some(if is_named { NO_LONGER_READS } else { "It may write, and was not chosen" }.into())
    } else if tool.address() != tool.summary.key {
        Some("Another tool has its name".into())
    } else if !tool.input_schema().is_some_and(|schema| schema.json().is_object()) {
        Some("It has no inputSchema".into())
    } else {
        None
    }
}
