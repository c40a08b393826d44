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
use crate::rewrite::changed_lines;
use crate::workers::Workers;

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
        workers: &Workers,
        request: &RequestContext<RoleServer>,
    ) -> Result<Value> {
        let policy = self.policy(project)?;
        let (lookup, search, edit) = (project.writable(&self.lookup)?, self.search.clone(), self.edit.clone());
        let plan = workers.run(move || Plan::new(lookup, &search, &edit)).await?;

        let mut trials = Trials { policy, strategy: self.strategy, workers, request, runs: 0 };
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
        Ok(json!({ "experiment": self.name, "log": log, "results": results }))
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
        let folder = self.cwd.as_deref().map_or(Ok(project.root().into()), |cwd| project.writable(cwd))?;
        if !folder.is_dir() {
            return Err(format!("cwd is not a folder: {}", project.name_of(&folder)));
        }
        let patience = Duration::from_secs(self.timeout_seconds);
        Ok(Policy { command: self.policy.clone(), folder, env: self.env.clone(), patience })
    }

    /// Writes the edits that passed, and reports on the file.
    fn conclude(&self, project: &Project, file: &Candidate, outcome: &Outcome) -> Value {
        let status = match &outcome.content {
            _ if self.strategy == Strategy::DryRun => Ok("dry_run"),
            Some(content) => project.writer().replace(&file.path, &file.source, content).map(|()| "applied"),
            None => Ok("no_changes"),
        };
        let rejected =
            outcome.rejected.iter().map(|(site, why)| json!({ "line": file.sites[*site].line, "reason": why }));
        let mut result = json!({
            "file": project.name_of(&file.path),
            "status": status.as_deref().unwrap_or("skipped"),
            "matches": file.sites.len(),
            "passed": outcome.kept.len(),
            "diff": outcome.content.as_ref().map(|content| changed_lines(&file.source, content)).unwrap_or_default(),
            "rejected": rejected.collect::<Vec<_>>(),
        });
        if let Err(reason) = status {
            result["reason"] = reason.into();
        }
        if !outcome.last_output.is_empty() {
            result["last_failure_output"] = outcome.last_output.as_str().into();
        }
        result
    }
}
