//! What the findings mean for each host, and how much of the host's limits that rests on.

use indexmap::IndexSet;
use merak_wire::{Outcome, Severity, Side};
use serde::Serialize;
use ts_rs::TS;

use super::{Effect, Limit, all, names, sdks};
use crate::findings::Found;
use crate::findings::rules::{MODERN_ONLY, NOT_CHECKED};

merak_wire::named_enum! {
    Verdict {
        /// None of the limits that were checked is met.
        Fits = "fits",
        /// Likewise, but the server breaks the protocol, its tools have not been seen, or a check was cut short.
        Unsure = "unsure",
        Degraded = "degraded",
        Fails = "fails",
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct HostVerdict {
    pub host: String,
    pub verdict: Verdict,
    /// The rules that led to it.
    pub rules: Vec<String>,
    /// How many of the host's known limits apply to this server, and how many of those it was held to.
    pub limits: usize,
    pub checked: usize,
    /// The dates of the evidence for its limits, as `2026-08` or `2026`.
    pub oldest: String,
    pub newest: String,
}

impl HostVerdict {
    pub fn rests_on(&self, found: &Found) -> bool {
        match self.verdict {
            Verdict::Unsure => casts_doubt(&self.host, found),
            _ => found.hosts.iter().any(|impact| impact.host == self.host),
        }
    }
}

/// Whether nobody knows what the host makes of it.
fn casts_doubt(host: &str, Found { finding, .. }: &Found) -> bool {
    let is_breach =
        finding.severity == Severity::Error && matches!(finding.side, Side::Server | Side::Merak | Side::Network);
    (is_breach || [NOT_CHECKED.id, MODERN_ONLY.id].contains(&finding.rule.as_str())) && !sdks::copes(host, finding)
}

/// `outcome_of` says what came of holding the server to a limit, as far as nothing was found.
pub fn verdicts(findings: &[Found], has_seen_tools: bool, outcome_of: impl Fn(&Limit) -> Outcome) -> Vec<HostVerdict> {
    let verdict_of = |host: &str| {
        let impacts = findings.iter().flat_map(|found| &found.hosts).filter(|impact| impact.host == host);
        let limits: Vec<_> = all().iter().filter(|limit| limit.host == host).collect();
        let outcomes = limits.iter().map(|limit| outcome_of(limit));
        let outcomes: Vec<_> = outcomes.filter(|outcome| *outcome != Outcome::NotApplicable).collect();
        let checked = outcomes.iter().filter(|outcome| **outcome != Outcome::NotRun).count();
        let is_untested = !has_seen_tools || findings.iter().any(|found| casts_doubt(host, found));
        let verdict = match impacts.map(|impact| impact.effect).max() {
            Some(Effect::Fails) => Verdict::Fails,
            Some(Effect::Degraded) => Verdict::Degraded,
            None if is_untested => Verdict::Unsure,
            None => Verdict::Fits,
        };
        let dates = || limits.iter().map(|limit| limit.date.clone());
        let mut judged = HostVerdict {
            host: host.into(),
            verdict,
            rules: Vec::new(),
            limits: outcomes.len(),
            checked,
            oldest: dates().min().unwrap_or_default(),
            newest: dates().max().unwrap_or_default(),
        };
        let behind = findings.iter().filter(|found| judged.rests_on(found));
        let rules: IndexSet<_> = behind.map(|found| found.finding.rule.clone()).collect();
        judged.rules.extend(rules);
        judged
    };
    names().into_iter().map(verdict_of).collect()
}
