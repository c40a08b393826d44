//! `merak fuzz`.

use clap::Args;
use merak_base::{Failure, Result};
use merak_flags::Target;
use merak_operations::Visit;
use merak_operations::fuzz::{FuzzFinding, FuzzPlan, FuzzReport, FuzzedTool, USUAL_CALLS, USUAL_SEED};
use merak_wire::text::{clip, counted};
use merak_wire::{Outcome, Severity};

use crate::exit::Exit;
use crate::output::{self, ACCENT, BOLD, DIM, FAULT, PLAIN, WARNING, styled};
use crate::{Context, session};

/// `--json` has the whole of a longer one.
const LONGEST_COMMAND: usize = 2000;

#[derive(Args)]
pub struct Fuzz {
    /// Fuzzes only this tool, even if it may write; repeatable [default: all that declare readOnlyHint]
    #[arg(long = "tool", value_name = "NAME")]
    tools: Vec<String>,
    /// The same seed makes the same calls
    #[arg(long, value_name = "N", default_value_t = USUAL_SEED)]
    seed: u32,
    /// The most calls of each tool, apart from those that shrink a finding
    #[arg(long, value_name = "N", default_value_t = USUAL_CALLS)]
    budget: u32,
    /// Exits with 6 on a warning too, and when no tool could be judged
    #[arg(long)]
    strict: bool,
    /// Agrees to fuzz a server that is not on this machine
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    target: Target,
}

impl Fuzz {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let plan = FuzzPlan {
            tools: self.tools.clone(),
            allowed_to_write: self.tools.clone(),
            seed: self.seed,
            calls: self.budget,
            has_consent: self.yes,
        };
        // The server's logs and the findings of single calls would bury the report.
        let quiet = &Context { home: context.home.clone(), json: true, tells_findings: false };
        let fuzz =
            async |visit: &Visit, _| Box::pin(visit.fuzz(&plan, None, session::stop_on_quit(), show_progress)).await;
        let report = session::visit_opened_by(quiet, &self.target, |_| {}, async |_| Ok(()), fuzz);
        output::progress("");
        let report = report?;
        if context.json {
            output::json(&serde_json::to_string(&report).map_err(Failure::internal)?);
        } else {
            report.findings.iter().for_each(print_finding);
            self.print_coverage(&report);
        }
        let has_called_nothing = report.tools.iter().all(|tool| tool.calls == 0) && report.cut_short.is_none();
        if has_called_nothing {
            output::warning(
                "No tool was fuzzed, so this is no pass. One that may write is called only if --tool names it.",
            );
        }
        let is_clean = report.findings.is_empty() && report.tools.iter().any(|tool| tool.outcome == Outcome::Passed);
        let has_failed = report.count(Severity::Error) > 0 || has_called_nothing || (self.strict && !is_clean);
        match report.cut_short {
            Some(failure) if has_failed && failure.code != merak_base::FailureCode::Cancelled => {
                output::failure(&failure)
            }
            Some(failure) => return Err(failure),
            None => {}
        }
        Ok(if has_failed { Exit::CheckFailed } else { Exit::Done })
    }

    fn print_coverage(&self, report: &FuzzReport) {
        let is_shown = |tool: &&FuzzedTool| self.tools.is_empty() || self.tools.contains(&tool.name);
        let tools = report.tools.iter().filter(is_shown).map(|tool| {
            let outcome = if tool.skipped.is_some() { (DIM, "skipped".into()) } else { describe(tool.outcome) };
            let remarks = tool.skipped.clone().unwrap_or_else(|| tool.gaps.join(". "));
            [(ACCENT, tool.name.clone()), outcome, (PLAIN, tool.calls.to_string()), (DIM, remarks)]
        });
        let lines = report.lines.iter().map(|line| {
            [(PLAIN, line.name.clone()), describe(line.outcome), (PLAIN, String::new()), (DIM, String::new())]
        });
        output::table(["TESTED", "OUTCOME", "CALLS", ""], tools.chain(lines));
        let findings = [(Severity::Error, "error"), (Severity::Warning, "warning")];
        let findings = findings.map(|(severity, noun)| counted(report.count(severity), noun)).join(", ");
        let fuzzed = report.tools.iter().filter(|tool| tool.calls > 0).count();
        output::line(&format!("\n{}", styled(BOLD, &findings)));
        output::line(&format!(
            "{fuzzed} of {} fuzzed with seed {} and at most {} each; {}",
            counted(report.tools.len(), "tool"),
            report.seed,
            counted(report.calls_per_tool as usize, "call"),
            counted(report.restarts as usize, "restart"),
        ));
    }
}

fn describe(outcome: Outcome) -> (anstyle::Style, String) {
    match outcome {
        Outcome::Passed => (PLAIN, "passed".into()),
        Outcome::Failed => (FAULT, "failed".into()),
        Outcome::NotRun | Outcome::NotApplicable => (WARNING, "not judged".into()),
    }
}

fn show_progress(report: &FuzzReport) {
    let next = report.tools.iter().find(|tool| tool.calls == 0 && tool.skipped.is_none());
    let what = next.map_or("bad lines", |tool| &tool.name);
    output::progress(&format!("Fuzzing {what}; {} so far", counted(report.findings.len(), "finding")));
}

fn print_finding(FuzzFinding { found, test, command }: &FuzzFinding) {
    let finding = &found.finding;
    let label = styled(output::style_of(finding.severity), &format!("{}[{}]", finding.severity, finding.rule));
    output::line(&format!("{label} {}", styled(PLAIN, &finding.message.replace('\n', " "))));
    output::line(&styled(DIM, &format!("  record {} · in {}", found.seq, counted(found.count, "case"))));
    let labelled =
        |label: &str, text: &str| output::line(&format!("  {} {}", styled(BOLD, label), styled(PLAIN, text)));
    match (command.as_ref().filter(|command| command.len() <= LONGEST_COMMAND), test) {
        (Some(command), _) => _ = labelled("repeat:", command),
        (None, Some(test)) => {
            let size = output::size(test.arguments.len() as u64);
            labelled("input:", &format!("{} ({size}; --json prints all of it)", clip(&test.arguments, 100)));
        }
        (None, None) => {}
    }
    labelled("fix:", &finding.fix);
    output::line("");
}
