//! `merak check`.

use clap::Args;
use merak_api::analysis::findings::{Found, HostVerdict, Report, Verdict, host_named, rule_named};
use merak_api::engine::{Failure, FailureCode, Result};
use merak_api::findings::{Examination, Span};
use merak_api::wire::text::counted;
use merak_api::wire::{Severity, Side};
use merak_api::{Target, Visit};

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
    /// Exits with 6 unless the server fits this host, as in claude-code; repeatable
    #[arg(long, value_name = "HOST", value_parser = host_named)]
    host: Vec<String>,
    /// Leaves out a rule, beside those that the profile mutes; repeatable
    #[arg(long, value_name = "RULE", value_delimiter = ',', value_parser = rule)]
    mute: Vec<String>,
    /// Prints every finding, and not only the first few of each rule
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    target: Target,
}

fn rule(id: &str) -> std::result::Result<String, &'static str> {
    rule_named(id).map(|rule| rule.id.into()).ok_or("there is no such rule; docs/findings.md lists them")
}

impl Check {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let (report, obstacle) = match &self.recorded {
            Some(name) => (self.of_capture(context, name)?, None),
            None => self.of_server(context)?,
        };
        if context.json {
            output::json(&serde_json::json!(report).to_string());
        } else {
            self.print(&report, obstacle.is_none());
        }
        obstacle.map_or(Ok(()), Err)?;
        let least = if self.strict { Severity::Warning } else { Severity::Error };
        let is_faulty = report.findings.iter().any(|found| found.finding.severity >= least);
        let is_unfit = report.hosts.iter().any(|host| self.host.contains(&host.host) && host.verdict != Verdict::Fits);
        Ok(if is_faulty || is_unfit { Exit::CheckFailed } else { Exit::Done })
    }

    fn of_capture(&self, context: &Context, name: &str) -> Result<Report> {
        let mut examination = Examination::open(&context.home.captures().find(name)?, Span::Whole)?;
        let profile = context.home.profiles().get(examination.server()).unwrap_or_default();
        Ok(examination.catch_up()?.report(&[profile.muted_rules, self.mute.clone()].concat()))
    }

    /// The failure is what kept the server from being checked, where that is no finding itself.
    fn of_server(&self, context: &Context) -> Result<(Report, Option<Failure>)> {
        let context = &Context { home: context.home.clone(), tells_findings: false, ..*context };
        let work = async |visit: &Visit, _| {
            let connected = visit.connect().await;
            let surveyed = if connected.is_ok() { visit.survey().await } else { Ok(()) };
            let report = visit.findings(&self.mute).await?;
            let is_breach =
                |found: &Found| (found.finding.severity, found.finding.side) == (Severity::Error, Side::Server);
            let is_explained = report.muted > 0 || report.findings.iter().any(is_breach);
            let is_servers_fault =
                |failure: &Failure| failure.side == Some(Side::Server) || failure.code == FailureCode::Rpc;
            let unlisted = surveyed.err().filter(|failure| !(is_explained && is_servers_fault(failure)));
            let masked = |failure: Failure| Failure { message: visit.connection.mask(&failure.message), ..failure };
            Ok((report, connected.err().or(unlisted).map(masked)))
        };
        session::visit_opened_by(context, &self.target, |_| {}, async |_| Ok(()), work)
    }

    fn print(&self, report: &Report, is_complete: bool) {
        let mut rules: Vec<&str> = Vec::new();
        for found in &report.findings {
            if !rules.contains(&found.finding.rule.as_str()) {
                rules.push(&found.finding.rule);
            }
        }
        for rule in rules {
            self.print_rule(&report.findings.iter().filter(|found| found.finding.rule == rule).collect::<Vec<_>>());
        }
        if !is_complete {
            return;
        }
        let row = |host: &HostVerdict| {
            let style = match host.verdict {
                Verdict::Fits => PLAIN,
                Verdict::Unsure | Verdict::Degraded => WARNING,
                Verdict::Fails => FAULT,
            };
            [(ACCENT, host.host.clone()), (style, host.verdict.to_string()), (DIM, host.rules.join(", "))]
        };
        output::table(["HOST", "VERDICT", ""], report.hosts.iter().map(row));
        let counts = [(Severity::Error, "error"), (Severity::Warning, "warning"), (Severity::Info, "note")];
        let counts = counts.map(|(severity, noun)| counted(report.count(severity), noun)).join(", ");
        let muted = if report.muted > 0 { format!(" ({} muted)", report.muted) } else { String::new() };
        output::line(&format!("\n{}{}", styled(BOLD, &counts), styled(DIM, &muted)));
    }

    /// `findings` are of one rule, the gravest first.
    fn print_rule(&self, findings: &[&Found]) {
        let shown = &findings[..findings.len().min(if self.all { usize::MAX } else { SHOWN_A_RULE })];
        for (place, found) in shown.iter().enumerate() {
            let Found { finding, seq, count, .. } = found;
            let style = match finding.severity {
                Severity::Info => ACCENT,
                Severity::Warning => WARNING,
                Severity::Error => FAULT,
            };
            let label = styled(style, &format!("{}[{}]", finding.severity, finding.rule));
            output::line(&format!("{label} {}", styled(PLAIN, &finding.message.replace('\n', " "))));
            let times = (*count > 1).then(|| format!("{count} times"));
            let facts = [
                Some(found.place.clone()),
                Some(format!("record {seq}")),
                times,
                Some(format!("at fault: {}", finding.side)),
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
