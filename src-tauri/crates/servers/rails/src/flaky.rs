//! Running the same tests under several seeds.

use indexmap::{IndexMap, IndexSet};
use serde_json::{Value, json};

use crate::arguments::Plan;
use crate::reply::{Fault, Result};
use crate::report::{Example, Status, first_that_fit};
use crate::sidecar::Sidecar;

/// How one test fared over the rounds.
#[derive(Default)]
struct Tally {
    first_failure: Option<Example>,
    failing_seeds: Vec<u16>,
    passes: usize,
}

pub async fn check(sidecar: &Sidecar, mut plan: Plan, runs: u64) -> Result<Value> {
    let mut seeds = IndexSet::new();
    while (seeds.len() as u64) < runs {
        seeds.insert(fastrand::u16(..));
    }
    plan.runs_all = true;
    let mut rounds = Vec::new();
    let mut tallies = IndexMap::<String, Tally>::new();
    for seed in seeds {
        plan.seed = Some(seed);
        let in_round = |fault: Fault| fault.with("seed", seed).with("rounds", &rounds);
        let run = sidecar.run(&plan).await.map_err(in_round)?;
        if run.examples.is_empty() {
            let fault = Fault::new("load_failed", "The tests did not load.").with("errors", run.first_errors());
            return Err(in_round(fault));
        }
        let mut round = json!({ "seed": seed, "status": run.status(), "summary": run.summary() });
        if !run.errors.is_empty() {
            round["errors"] = json!(run.first_errors());
        }
        if !run.notices.is_empty() {
            round["notices"] = json!(run.notices);
        }
        rounds.push(round);
        for example in run.examples {
            let tally = tallies.entry(example.test.id.clone()).or_default();
            match example.status {
                Status::Passed => tally.passes += 1,
                Status::Pending => {}
                Status::Failed => {
                    tally.failing_seeds.push(seed);
                    tally.first_failure.get_or_insert(example);
                }
            }
        }
    }
    let failed = tallies.into_values().filter(|tally| tally.first_failure.is_some());
    let (flaky, broken): (Vec<_>, Vec<_>) = failed.partition(|tally| tally.passes > 0);
    let mut report = json!({ "rounds": rounds });
    for (name, tallies) in [("flaky_examples", flaky), ("consistently_failing", broken)] {
        let (listed, omitted) = first_that_fit(tallies.iter().map(Tally::describe));
        report[name] = listed.into();
        if omitted > 0 {
            report[format!("{name}_omitted")] = omitted.into();
        }
    }
    Ok(report)
}

impl Tally {
    fn describe(&self) -> Value {
        let mut example = json!(self.first_failure);
        if self.passes > 0 {
            example["status"] = "flaky".into();
            example["pass_count"] = self.passes.into();
            example["failing_seeds"] = json!(self.failing_seeds);
        }
        example
    }
}
