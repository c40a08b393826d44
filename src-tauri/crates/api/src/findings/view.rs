//! A server's findings as the page lists them: counted, and grouped by rule.

use indexmap::IndexMap;
use merak_analysis::findings::{Checker, Found, HostVerdict, Report, RuleGroup, rule_named};
use merak_engine::Result;
use merak_wire::Severity;
use serde::Serialize;
use ts_rs::TS;

use crate::Workbench;

const MOST_LISTED_A_RULE: usize = 200;

#[derive(Debug, Serialize, TS)]
pub struct FindingTally {
    server: String,
    errors: usize,
    warnings: usize,
    infos: usize,
    /// Differs whenever a finding comes, goes or is muted.
    layout: String,
    /// Grows with every repeat too.
    version: u64,
}

#[derive(Debug, Serialize, TS)]
pub struct FindingsView {
    capture: String,
    /// The gravest first.
    rules: Vec<RuleFindings>,
    hosts: Vec<HostVerdict>,
    muted: Vec<MutedRule>,
}

#[derive(Debug, Serialize, TS)]
pub struct RuleFindings {
    rule: String,
    group: RuleGroup,
    severity: Severity,
    total: usize,
    /// The first of them.
    findings: Vec<Found>,
}

#[derive(Debug, Serialize, TS)]
pub struct MutedRule {
    rule: String,
    findings: usize,
}

impl Workbench {
    /// A capture that has been removed has none.
    pub(super) fn finding_tallies(&self) -> Result<Vec<FindingTally>> {
        let tally = |(server, capture): (String, std::path::PathBuf)| {
            let count = |checker: &Checker, muted: &[String]| {
                let heard = || checker.findings().filter(|found| !muted.contains(&found.finding.rule));
                let [errors, warnings, infos] = [Severity::Error, Severity::Warning, Severity::Info]
                    .map(|severity| heard().filter(|found| found.finding.severity == severity).count());
                let (version, arrivals) = checker.versions();
                let layout = format!("{} {arrivals} {}", self.home.captures().id_of(&capture), muted.join(" "));
                FindingTally { server, errors, warnings, infos, layout, version }
            };
            self.examine(&capture, count).ok()
        };
        Ok(self.examined_servers().into_iter().filter_map(tally).collect())
    }

    /// With a host, only the findings that led to its verdict.
    pub(super) fn findings(&self, server: String, host: Option<String>) -> Result<FindingsView> {
        let capture = self.capture_of(&server)?;
        let (Report { findings, hosts, .. }, muted) = self.examine(&capture, |checker, muted| {
            let count = |rule: &String| checker.findings().filter(|found| found.finding.rule == *rule).count();
            let counted = muted.iter().map(|rule| MutedRule { rule: rule.clone(), findings: count(rule) });
            (checker.report(muted), counted.collect())
        })?;
        let verdict = hosts.iter().find(|verdict| Some(&verdict.host) == host.as_ref());
        let mut rules: IndexMap<String, RuleFindings> = IndexMap::new();
        for found in findings.into_iter().filter(|found| verdict.is_none_or(|verdict| verdict.rests_on(found))) {
            let rule = &found.finding.rule;
            let listed = rules.entry(rule.clone()).or_insert_with(|| RuleFindings {
                rule: rule.clone(),
                group: rule_named(rule).map_or(RuleGroup::Protocol, |rule| rule.group),
                severity: found.finding.severity,
                total: 0,
                findings: Vec::new(),
            });
            listed.total += 1;
            listed.findings.extend((listed.total <= MOST_LISTED_A_RULE).then_some(found));
        }
        let capture = self.home.captures().id_of(&capture);
        Ok(FindingsView { capture, rules: rules.into_values().collect(), hosts, muted })
    }
}
