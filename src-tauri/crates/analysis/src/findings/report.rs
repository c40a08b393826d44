//! What the rules came to: the findings, each check's outcome and each host's verdict.

use std::collections::HashSet;

use merak_wire::text::counted;
use merak_wire::{Outcome, Severity};
use serde::Serialize;

use super::coverage::Subject;
use super::hosts::{self, Limit};
use super::rules::NOT_CHECKED;
use super::{CheckResult, Checker, Found, HostVerdict, Rule, Verdict, rules};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Report {
    /// The gravest first.
    pub findings: Vec<Found>,
    pub hosts: Vec<HostVerdict>,
    /// How many findings were left out because their rule is muted.
    pub muted: usize,
    /// One for each rule.
    pub checks: Vec<CheckResult>,
}

/// The findings in several captures of one server. Where two have one of a rule at a place, the first one's counts.
pub fn distinct_findings<'c>(checkers: &[&'c Checker]) -> Vec<&'c Found> {
    let mut distinct: Vec<&Found> = Vec::new();
    for checker in checkers {
        let earlier: HashSet<_> = distinct.iter().map(|&found| (&found.finding.rule, &found.place)).collect();
        distinct.extend(checker.findings().filter(|found| !earlier.contains(&(&found.finding.rule, &found.place))));
    }
    distinct
}

impl Report {
    /// Over several captures of one server, such as a connection and a check.
    pub fn of(checkers: &[&Checker], muted: &[String]) -> Self {
        let (silent, mut findings): (Vec<_>, Vec<_>) =
            distinct_findings(checkers).into_iter().cloned().partition(|found| muted.contains(&found.finding.rule));
        findings.sort_by_key(|found| std::cmp::Reverse(found.finding.severity));

        let coverage = |rule: &Rule, subject: Subject, host: Option<&str>| {
            let results = checkers.iter().map(|checker| checker.coverage_of(rule, subject, host));
            let best = results.max_by_key(|result| (result.outcome != Outcome::NotRun, result.outcome));
            let best = best.expect("a report is of at least one capture");
            if muted.iter().any(|id| id == rule.id) && best.outcome != Outcome::NotApplicable {
                return CheckResult { outcome: Outcome::NotRun, reason: "The rule is muted".into(), ..best };
            }
            best
        };
        let result_of = |rule: &Rule| {
            let result = coverage(rule, rule.subject, None);
            match findings.iter().filter(|found| found.finding.rule == rule.id).count() {
                0 => result,
                _ if result.outcome == Outcome::Failed => result,
                count => CheckResult { outcome: Outcome::Failed, reason: counted(count, "finding"), ..result },
            }
        };
        let outcome_of = |limit: &Limit| {
            let (rule, subject) = limit.checked_by();
            coverage(rule, subject, Some(&limit.host)).outcome
        };
        Self {
            hosts: hosts::verdicts(&findings, checkers.iter().any(|checker| checker.has_seen_tools()), outcome_of),
            checks: rules().filter(|rule| rule.id != NOT_CHECKED.id).map(result_of).collect(),
            muted: silent.len(),
            findings,
        }
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|found| found.finding.severity == severity).count()
    }

    /// Whether nothing as grave as `failing` was found, nothing was left unchecked, and each of `hosts` fits.
    pub fn passes(&self, failing: Severity, hosts: &[String]) -> bool {
        let fails = |found: &Found| found.finding.severity >= failing || found.finding.rule == NOT_CHECKED.id;
        let is_unfit = |host: &HostVerdict| hosts.contains(&host.host) && host.verdict != Verdict::Fits;
        !self.findings.iter().any(fails) && !self.hosts.iter().any(is_unfit)
    }
}
