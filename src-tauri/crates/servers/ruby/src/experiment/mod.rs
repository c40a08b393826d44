//! Experiments: edits that stay only if a shell command, the policy, passes with them.
//!
//! The policy sees copies. No source is written until the last trial is over, so an interrupted run changes nothing.

mod edit;
mod plan;
mod policy;
mod trials;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::schemars::{self, JsonSchema};
use rmcp::service::RequestContext;
use serde::Deserialize;
use serde_json::{Value, json};

use self::plan::{Candidate, Plan};
use self::policy::{PLACEHOLDER, Policy};
use self::trials::{Outcome, Trials};
use crate::Result;
use crate::project::Project;
use crate::rewrite::{add_diff, changed_lines};
use crate::size::{FRAME_BYTES, REPLY_BYTES, first_that_fit, json_bytes};
use crate::threads::ParserThreads;
use crate::tree::SourceEncoding;

const MAX_TIMEOUT_SECONDS: u64 = 3600;

#[derive(Deserialize, JsonSchema)]
pub struct Experiment {
    /// A label for the report.
    name: String,
    /// The file or folder to change, from the project's root.
    lookup: String,
    /// A node pattern, such as `(send nil :create ...)`.
    search: String,
    /// Calls of replace, remove, insert_before or insert_after on node.loc.expression or node.loc.selector,
    /// such as `replace(node.loc.selector, "build_stubbed")`.
    edit: String,
    /// A shell command that exits with 0 if `{file}`, the edited copy, is good: `bin/rspec {file}`.
    policy: String,
    /// When edits pass alone but fail together, combinations seeks the largest passing set and
    /// apply_individual_survivors adds them one by one. dry_run writes nothing.
    #[serde(default)]
    strategy: Strategy,
    /// The policy's working folder. The default is the root.
    cwd: Option<String>,
    /// Environment variables for the policy.
    #[serde(default)]
    env: BTreeMap<String, String>,
    /// A run of the policy that takes longer has failed.
    #[serde(default = "default_timeout")]
    #[schemars(range(min = 1, max = MAX_TIMEOUT_SECONDS))]
    timeout_seconds: u64,
}

fn default_timeout() -> u64 {
    300
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Strategy {
    #[default]
    Combinations,
    ApplyIndividualSurvivors,
    DryRun,
}

impl Experiment {
    pub async fn run(
        &self,
        project: &Project,
        threads: &ParserThreads,
        request: &RequestContext<RoleServer>,
    ) -> Result<Value> {
        let policy = self.policy(project)?;
        let (lookup, search, edit) = (project.resolve(&self.lookup)?, self.search.clone(), self.edit.clone());
        let plan = threads.run(move || Plan::new(lookup, &search, &edit)).await?;

        let mut trials = Trials { policy, strategy: self.strategy, threads, request, runs: 0 };
        let mut tried = Vec::new();
        for file in plan.files.into_iter().map(Arc::new) {
            tried.push((trials.run(&file, &project.name_of(&file.path)).await?, file));
        }

        // Nothing below waits, so a cancellation cannot fall between two files.
        let mut results: Vec<_> = tried.iter().map(|(outcome, file)| self.conclude(project, file, outcome)).collect();
        let matches: usize = tried.iter().map(|(_, file)| file.sites.len()).sum();
        let passed: usize = tried.iter().map(|(outcome, _)| outcome.kept.len()).sum();
        let log = format!("Matches: {matches}. Edits that passed: {passed}. Policy runs: {}.", trials.runs);
        let skipped = plan.skipped.iter();
        results.extend(
            skipped.map(|(path, why)| json!({ "file": project.name_of(path), "status": "skipped", "reason": why })),
        );
        let total = results.len();
        let mut room = REPLY_BYTES - FRAME_BYTES;
        let mut results = first_that_fit(results, &mut room);
        for (result, (outcome, file)) in results.iter_mut().zip(&tried) {
            add_details(result, file, outcome, &mut room);
        }
        let mut reply = json!({ "experiment": self.name, "log": log, "results": results });
        if results.len() < total {
            reply["results_omitted"] = (total - results.len()).into();
        }
        Ok(reply)
    }

    fn policy(&self, project: &Project) -> Result<Policy> {
        if !self.policy.contains(PLACEHOLDER) {
            return Err(format!(
                "The policy lacks {PLACEHOLDER}, so it would never see an edit: each is made in a copy."
            ));
        }
        if !(1..=MAX_TIMEOUT_SECONDS).contains(&self.timeout_seconds) {
            return Err(format!("timeout_seconds is 1 to {MAX_TIMEOUT_SECONDS}, not {}.", self.timeout_seconds));
        }
        let folder = self.cwd.as_deref().map_or(Ok(project.root().into()), |cwd| project.resolve(cwd))?;
        if !folder.is_dir() {
            return Err(format!("cwd is not a folder: {}", project.name_of(&folder)));
        }
        let time_limit = Duration::from_secs(self.timeout_seconds);
        Ok(Policy { command: self.policy.clone(), folder, env: self.env.clone(), time_limit })
    }

    /// Writes the edits that passed, and reports on the file.
    fn conclude(&self, project: &Project, file: &Candidate, outcome: &Outcome) -> Value {
        let status = match &outcome.content {
            _ if self.strategy == Strategy::DryRun => Ok("dry_run"),
            Some(content) => project.writer().replace(&file.path, &file.source, content).map(|()| "applied"),
            None => Ok("no_changes"),
        };
        let mut result = json!({
            "file": project.name_of(&file.path),
            "status": status.as_deref().unwrap_or("skipped"),
            "matches": file.sites.len(),
            "passed": outcome.kept.len(),
            "diff": [],
            "rejected": [],
        });
        if let Err(reason) = status {
            result["reason"] = reason.into();
        }
        result
    }
}

/// These get the room that is left once every file has its status.
fn add_details(result: &mut Value, file: &Candidate, outcome: &Outcome, room: &mut usize) {
    let rejected = outcome.rejected.iter().map(|(site, why)| json!({ "line": file.sites[*site].line, "reason": why }));
    result["rejected"] = first_that_fit(rejected, room).into();
    if let Some(content) = &outcome.content {
        add_diff(result, &changed_lines(&file.source, content, &SourceEncoding::of(&file.source)), room);
    }
    if let Some(left) = room.checked_sub(json_bytes(&outcome.last_output)).filter(|_| !outcome.last_output.is_empty()) {
        *room = left;
        result["last_failure_output"] = outcome.last_output.as_str().into();
    }
}
