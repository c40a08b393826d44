//! `merak check`.

use clap::Args;
use indexmap::IndexMap;
use merak_analysis::findings::{CheckResult, Effect, Found, HostVerdict, Report, Verdict, host_named, rule_named};
use merak_base::Result;
use merak_flags::Target;
use merak_operations::Visit;
use merak_operations::check::{CheckOptions, Checked, check_capture};
use merak_wire::Outcome::{Failed, NotApplicable, NotRun, Passed};
use merak_wire::Severity;
use merak_wire::text::counted;

use crate::exit::Exit;
use crate::output::{self, ACCENT, BOLD, DIM, FAULT, PLAIN, WARNING, styled};
use crate::{Context, session};

const SHOWN_A_RULE: usize = 8;

#[derive(Args)]
pub struct Check {
    /// A path, an id or "last", to check a capture instead of a server
    #[arg(id = "recorded", value_name = "CAPTURE", conflicts_with_all = ["server", "url", "command"])]
    recorded: Option<String>,
    /// Exits with 6 on a warning too
    #[arg(long)]
    strict: bool,
    /// Also starts the server as this host would, and exits with 6 unless it fits; as in claude-code, repeatable
    #[arg(long, value_name = "HOST", value_parser = host_named)]
    host: Vec<String>,
    /// Leaves out a rule, beside those that the profile mutes; repeatable
    #[arg(long, value_name = "RULE", value_delimiter = ',', value_parser = rule)]
    mute: Vec<String>,
    /// Prints every finding and every check
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    target: Target,
}

pub fn rule(id: &str) -> std::result::Result<String, &'static str> {
    rule_named(id).map(|rule| rule.id.into()).ok_or("there is no such rule; docs/findings.md lists them")
}

impl Check {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let (report, obstacle) = match &self.recorded {
            Some(name) => (check_capture(&context.home, name, &self.mute)?, None),
            None => self.of_server(context).map(|checked| (checked.report, checked.obstacle))?,
        };
        if context.json {
            output::json(&serde_json::json!(report).to_string());
        } else {
            self.print_findings(&report);
        }
        obstacle.map_or(Ok(()), Err)?;
        if !context.json {
            self.print_checks(&report.checks);
            print_verdicts(&report.hosts);
            print_counts(&report);
        }
        let failing = if self.strict { Severity::Warning } else { Severity::Error };
        Ok(if report.passes(failing, &self.host) { Exit::Done } else { Exit::CheckFailed })
    }

    fn of_server(&self, context: &Context) -> Result<Checked> {
        let context = &Context { home: context.home.clone(), tells_findings: false, ..*context };
        let options = CheckOptions { muted: self.mute.clone(), hosts: self.host.clone(), path: None };
        let check = async |visit: &Visit, _| visit.check(&options).await;
        session::visit_opened_by(context, &self.target, |_| {}, async |_| Ok(()), check)
    }

    fn print_findings(&self, report: &Report) {
        let mut by_rule: IndexMap<&str, Vec<&Found>> = IndexMap::new();
        report.findings.iter().for_each(|found| by_rule.entry(&found.finding.rule).or_default().push(found));
        by_rule.values().for_each(|findings| self.print_rule(findings));
    }

    /// Unless all are wanted: each probe that was made and each choice of method, then the checks that were not run, by reason.
    fn print_checks(&self, checks: &[CheckResult]) {
        let is_shown = |check: &&CheckResult| {
            self.all || check.method.is_some() || (check.probed && matches!(check.outcome, Passed | Failed))
        };
        let row = |check: &CheckResult| {
            let (style, outcome) = match check.outcome {
                Passed => (PLAIN, "passed"),
                Failed => (FAULT, "failed"),
                NotRun => (WARNING, "not run"),
                NotApplicable => (DIM, "not applicable"),
            };
            let method = check.method.as_ref().map(|method| format!(", {method}")).unwrap_or_default();
            [(ACCENT, check.rule.clone()), (style, outcome.into()), (DIM, format!("{}{method}", check.reason))]
        };
        if checks.iter().any(|check| is_shown(&check)) {
            output::table(["CHECK", "OUTCOME", ""], checks.iter().filter(is_shown).map(row));
            output::line("");
        }
        let mut not_run: IndexMap<&str, Vec<&str>> = IndexMap::new();
        for check in checks.iter().filter(|check| check.outcome == NotRun && !self.all) {
            not_run.entry(&check.reason).or_default().push(&check.rule);
        }
        if !not_run.is_empty() {
            let rows = not_run.iter().map(|(reason, rules)| [(PLAIN, reason.to_string()), (DIM, rules.join(", "))]);
            output::table(["NOT RUN", ""], rows);
            output::line("");
        }
    }

    /// `findings` are of one rule, the gravest first.
    fn print_rule(&self, findings: &[&Found]) {
        let shown = &findings[..findings.len().min(if self.all { usize::MAX } else { SHOWN_A_RULE })];
        for (place, found) in shown.iter().enumerate() {
            let Found { finding, seq, count, .. } = found;
            let label = styled(output::style_of(finding.severity), &format!("{}[{}]", finding.severity, finding.rule));
            output::line(&format!("{label} {}", styled(PLAIN, &finding.message.replace('\n', " "))));
            let times = (*count > 1).then(|| format!("{count} times"));
            let failing = found.hosts.iter().filter(|impact| impact.effect == Effect::Fails);
            let failing: Vec<_> = failing.map(|impact| impact.host.as_str()).collect();
            let facts = [
                Some(found.place.clone()),
                Some(format!("record {seq}")),
                times,
                Some(format!("at fault: {}", finding.side)),
                (!failing.is_empty()).then(|| format!("fails in {}", failing.join(", "))),
            ];
            let facts: Vec<_> = facts.into_iter().flatten().filter(|fact| !fact.is_empty()).collect();
            output::line(&styled(DIM, &format!("  {}", facts.join(" · ").replace('\n', " "))));
            // A run of findings with the same advice gets it once.
            if shown.get(place + 1).is_some_and(|next| next.finding.fix == finding.fix && next.sources == found.sources)
            {
                continue;
            }
            output::line(&format!("  {} {}", styled(BOLD, "fix:"), styled(PLAIN, &finding.fix)));
            for source in &found.sources {
                let url = source.url.as_ref().map(|url| format!(": {url}")).unwrap_or_default();
                output::line(&styled(DIM, &format!("  {}{url}", source.title)));
            }
        }
        if findings.len() > shown.len() {
            output::line(&styled(
                DIM,
                &format!("  and {} more of this rule; --all prints them", findings.len() - shown.len()),
            ));
        }
        output::line("");
    }
}

fn print_verdicts(hosts: &[HostVerdict]) {
    let row = |host: &HostVerdict| {
        let style = match host.verdict {
            Verdict::Fits => PLAIN,
            Verdict::Unsure | Verdict::Degraded => WARNING,
            Verdict::Fails => FAULT,
        };
        let HostVerdict { checked, limits, oldest, newest, .. } = host;
        [
            (ACCENT, host.host.clone()),
            (style, host.verdict.to_string()),
            (PLAIN, format!("{checked} of {limits}")),
            (DIM, if oldest == newest { oldest.clone() } else { format!("{oldest} to {newest}") }),
            (DIM, host.rules.join(", ")),
        ]
    };
    output::table(["HOST", "VERDICT", "LIMITS CHECKED", "AS OF", ""], hosts.iter().map(row));
}

fn print_counts(report: &Report) {
    let findings = [(Severity::Error, "error"), (Severity::Warning, "warning"), (Severity::Info, "note")];
    let findings = findings.map(|(severity, noun)| counted(report.count(severity), noun)).join(", ");
    let muted = if report.muted > 0 { format!(" ({} muted)", report.muted) } else { String::new() };
    let count = |outcome| report.checks.iter().filter(|check| check.outcome == outcome).count();
    let [passed, failed, not_run, not_applicable] = [Passed, Failed, NotRun, NotApplicable].map(count);
    output::line(&format!("\n{}{}", styled(BOLD, &findings), styled(DIM, &muted)));
    output::line(&format!(
        "Checks: {passed} passed, {failed} failed, {not_run} not run, {not_applicable} not applicable"
    ));
}
