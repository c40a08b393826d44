//! A server's findings as the page lists them: counted, and grouped by rule.

use std::collections::HashSet;

use indexmap::IndexMap;
use merak_analysis::findings::{
    CheckResult, Checker, Found, HostVerdict, Report, RuleGroup, distinct_findings, rule_named,
};
use merak_base::Result;
use merak_wire::{ServerId, Severity};
use serde::Serialize;
use ts_rs::TS;

use super::Findings;
use super::checks::CheckState;
use crate::servers::ServerCapture;

const MOST_LISTED_A_RULE: usize = 200;

#[derive(Debug, Serialize, TS)]
pub struct FindingTally {
    server: ServerId,
    errors: usize,
    warnings: usize,
    infos: usize,
    /// Differs whenever a finding comes, goes or is muted.
    layout: String,
    /// Grows with every repeat too.
    version: u64,
    /// The latest check since the server was started.
    check: Option<CheckState>,
}

#[derive(Debug, Serialize, TS)]
pub struct FindingsView {
    /// The gravest first.
    rules: Vec<RuleFindings>,
    hosts: Vec<HostVerdict>,
    checks: Vec<CheckResult>,
    muted: Vec<MutedRule>,
}

#[derive(Debug, Serialize, TS)]
pub struct RuleFindings {
    rule: String,
    group: RuleGroup,
    severity: Severity,
    total: usize,
    /// The first of them.
    findings: Vec<ListedFinding>,
}

#[derive(Debug, Serialize, TS)]
pub struct ListedFinding {
    /// The capture that holds its record.
    capture: String,
    #[serde(flatten)]
    found: Found,
}

#[derive(Debug, Serialize, TS)]
pub struct MutedRule {
    rule: String,
    findings: usize,
}

impl Findings {
    /// A capture that has been removed has none.
    pub fn tallies(&self) -> Vec<FindingTally> {
        let by_meaning = self.embedder.is_installed();
        let tally = |ServerCapture { id: server, capture, .. }| {
            let (checked, check) =
                (self.checked_capture(&server), self.checks.latest(&server).map(|check| check.state));
            let captures: Vec<_> =
                [&capture].into_iter().chain(&checked).map(|path| self.shared.capture_id(path)).collect();
            let count = |checkers: &[&Checker], muted: &[String]| {
                let mut findings = distinct_findings(checkers);
                findings.retain(|found| !muted.contains(&found.finding.rule));
                let [errors, warnings, infos] = [Severity::Error, Severity::Warning, Severity::Info]
                    .map(|severity| findings.iter().filter(|found| found.finding.severity == severity).count());
                let (version, arrivals) = checkers[0].versions();
                let layout = format!("{} {arrivals} {by_meaning} {}", captures.join(" "), muted.join(" "));
                FindingTally { server: server.clone(), errors, warnings, infos, layout, version, check: check.clone() }
            };
            self.examine_with_check(&capture, checked.as_deref(), count).ok()
        };
        self.servers.captures().into_iter().filter_map(tally).collect()
    }

    /// With a host, only the findings that led to its verdict.
    pub fn view(&self, server: &ServerId, host: Option<String>) -> Result<FindingsView> {
        let (capture, checked) = (self.capture_of(server)?, self.checked_capture(server));
        let read = |checkers: &[&Checker], muted: &[String]| {
            let all = distinct_findings(checkers);
            let count = |rule: &String| all.iter().filter(|found| found.finding.rule == *rule).count();
            let counted: Vec<_> =
                muted.iter().map(|rule| MutedRule { rule: rule.clone(), findings: count(rule) }).collect();
            let own: HashSet<_> = checkers[0].findings().map(rule_and_place).collect();
            (Report::of(checkers, muted), counted, own)
        };
        let (Report { findings, hosts, checks, .. }, muted, own) =
            self.examine_with_check(&capture, checked.as_deref(), read)?;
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
            if listed.total <= MOST_LISTED_A_RULE {
                let source = checked.as_ref().filter(|_| !own.contains(&rule_and_place(&found))).unwrap_or(&capture);
                listed.findings.push(ListedFinding { capture: self.shared.capture_id(source), found });
            }
        }
        Ok(FindingsView { rules: rules.into_values().collect(), hosts, checks, muted })
    }
}

fn rule_and_place(found: &Found) -> (String, String) {
    (found.finding.rule.clone(), found.place.clone())
}
