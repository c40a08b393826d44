//! The findings so far, folded, with the rows that they mark.

use std::collections::{BTreeMap, HashMap};

use merak_wire::text::printable;
use merak_wire::{Finding, Severity, Side};

use super::event::Spot;
use super::hosts::{self, Limit};
use super::rule::{Check, Hit};
use super::rules::NOT_CHECKED;
use super::{Found, Rule, rule_named};

/// Of one rule in the traffic. Further ones are only counted.
const MOST_A_RULE: usize = 100;
/// Further marks keep no message of their own.
const MOST_WORDED_MARKS: usize = 20_000;
/// Folds the findings past [`MOST_A_RULE`].
const OVERFLOW_KEY: &str = "…";

#[derive(Default)]
pub struct Ledger {
    traffic: Vec<Found>,
    /// Those before this one are from before a restart, and only mark their rows.
    first_current: usize,
    /// Places in `traffic`, by rule and fold key.
    folds: HashMap<String, HashMap<(Side, Severity, String), usize>>,
    /// By row and place in `traffic`.
    marks: BTreeMap<(u64, usize), Mark>,
    /// About the latest lists, by row.
    listed: BTreeMap<u64, Vec<Found>>,
    changes: u64,
    arrivals: u64,
}

#[derive(Default)]
struct Mark {
    count: usize,
    message: Option<Box<str>>,
    is_noted: bool,
}

impl Ledger {
    pub fn add(&mut self, rule: &Rule, mut hit: Hit, spot: Spot) {
        let (spot, fold) = (hit.spot.unwrap_or(spot), hit.fold.take());
        self.file(found(rule, hit, spot.seq), fold, spot.row, false);
    }

    /// Takes a finding that was noted in the capture, unless a rule has found the same. `host` is the one host that
    /// it is about, where it is about one.
    pub fn adopt(&mut self, mut finding: Finding, spot: Spot, host: Option<&str>) {
        let rule = rule_named(&finding.rule);
        let mut marks = self.marks.range((spot.row, 0)..=(spot.row, usize::MAX));
        let known =
            marks.find(|((_, place), mark)| !mark.is_noted && self.traffic[*place].finding.rule == finding.rule);
        if let Some((&(_, place), _)) = known {
            // The session may know more of the cause than the one record shows.
            let known = &mut self.traffic[place].finding;
            if rule.is_some_and(|rule| rule.fix == known.fix) && !finding.fix.is_empty() {
                known.fix = finding.fix;
            }
            return;
        }
        match rule {
            Some(Rule { check: Check::Listed(_), .. }) => return,
            // The table decides, also for a capture that an older version wrote.
            Some(Rule { check: Check::Traffic(_), severity, .. }) => finding.severity = *severity,
            _ => {}
        }
        let limits = hosts::met_by(&finding).filter(|limit| host.is_none_or(|host| limit.host == host)).collect();
        self.file(placed(finding, rule, limits, spot.seq), None, spot.row, true);
    }

    fn file(&mut self, mut found: Found, fold: Option<String>, row: u64, is_noted: bool) {
        let message = (self.marks.len() < MOST_WORDED_MARKS).then(|| found.finding.message.as_str().into());
        let folds = self.folds.entry(found.finding.rule.clone()).or_default();
        let fold = fold.unwrap_or_else(|| fold_key(&found.finding.message, &found.place));
        let mut key = (found.finding.side, found.finding.severity, fold);
        if folds.len() >= MOST_A_RULE && !folds.contains_key(&key) {
            // Those that are only counted still decide which hosts fit.
            key.2 = format!("{OVERFLOW_KEY}{:?}", found.hosts);
            found.finding.message = format!("More of this kind, past the first {MOST_A_RULE}");
            found.place.clear();
            found.items.clear();
        }
        let place = *folds.entry(key).or_insert_with(|| {
            self.traffic.push(Found { count: 0, ..found });
            self.traffic.len() - 1
        });
        self.arrivals += u64::from(self.traffic[place].count == 0);
        self.traffic[place].count += 1;
        self.marks.entry((row, place)).or_insert(Mark { count: 0, message, is_noted }).count += 1;
        self.changes += 1;
    }

    /// Takes back one noting of a finding. Its row keeps the mark, since it did hold then.
    pub fn retract(&mut self, finding: &Finding) {
        let folds = || self.folds.get(&finding.rule).into_iter().flatten().filter(|(key, _)| key.0 == finding.side);
        let own = fold_key(&finding.message, "");
        let fold = folds()
            .find(|(key, _)| key.2 == own)
            .or_else(|| folds().find(|(key, _)| key.1 == finding.severity && key.2.starts_with(OVERFLOW_KEY)));
        if let Some((_, &place)) = fold {
            self.traffic[place].count = self.traffic[place].count.saturating_sub(1);
            (self.changes, self.arrivals) = (self.changes + 1, self.arrivals + 1);
        }
    }

    pub fn withdraw(&mut self, row: u64) {
        for ((_, place), mark) in self.marks.extract_if((row, 0)..=(row, usize::MAX), |_, _| true) {
            self.traffic[place].count = self.traffic[place].count.saturating_sub(mark.count);
            (self.changes, self.arrivals) = (self.changes + 1, self.arrivals + 1);
        }
    }

    pub fn forget(&mut self) {
        self.first_current = self.traffic.len();
        self.folds.clear();
        self.replace_listed(Vec::new());
        (self.changes, self.arrivals) = (self.changes + 1, self.arrivals + 1);
    }

    pub fn replace_listed(&mut self, hits: Vec<(&Rule, Hit)>) {
        let mut listed: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (rule, hit) in hits {
            let spot = hit.spot.unwrap_or_default();
            listed.entry(spot.row).or_default().push(found(rule, hit, spot.seq));
        }
        if listed != self.listed {
            (self.listed, self.changes, self.arrivals) = (listed, self.changes + 1, self.arrivals + 1);
        }
    }

    pub fn current(&self) -> impl Iterator<Item = &Found> {
        self.traffic[self.first_current..].iter().filter(|found| found.count > 0).chain(self.listed.values().flatten())
    }

    pub fn on_row(&self, row: u64, muted: &[String]) -> Vec<Finding> {
        let worded = |(found, mark): (&Found, &Mark)| {
            let summary = || rule_named(&found.finding.rule).map(|rule| rule.summary);
            let message = mark.message.as_deref().or_else(summary).unwrap_or(&found.finding.message).into();
            Finding { message, ..found.finding.clone() }
        };
        let mut listed: Vec<_> = self.listed.get(&row).into_iter().flatten().map(|found| &found.finding).collect();
        listed.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        let all = self.marks_on(row).map(worded).chain(listed.into_iter().cloned());
        all.filter(|finding| !muted.contains(&finding.rule)).collect()
    }

    fn marks_on(&self, row: u64) -> impl Iterator<Item = (&Found, &Mark)> {
        self.marks.range((row, 0)..=(row, usize::MAX)).map(|((_, place), mark)| (&self.traffic[*place], mark))
    }

    pub fn versions(&self) -> (u64, u64) {
        (self.changes, self.arrivals)
    }
}

fn fold_key(message: &str, place: &str) -> String {
    format!("{message} {place}")
}

fn found(rule: &Rule, hit: Hit, seq: u64) -> Found {
    let rule = if hit.is_unchecked { &NOT_CHECKED } else { rule };
    let finding = Finding {
        rule: rule.id.into(),
        severity: hit.severity.unwrap_or(rule.severity),
        side: hit.side.unwrap_or(Side::Server),
        message: printable(&hit.message).into(),
        fix: hit.fix.unwrap_or_else(|| rule.fix.into()),
    };
    let mut limits = hit.limits;
    let further: Vec<_> = hosts::met_by(&finding).filter(|met| limits.iter().all(|own| own.host != met.host)).collect();
    limits.extend(further);
    Found { place: printable(&hit.place).into(), items: hit.items, ..placed(finding, Some(rule), limits, seq) }
}

fn placed(finding: Finding, rule: Option<&Rule>, limits: Vec<&Limit>, seq: u64) -> Found {
    let sources =
        rule.and_then(Rule::citation).into_iter().chain(limits.iter().map(|limit| limit.citation())).collect();
    let hosts = limits.iter().map(|limit| limit.impact()).collect();
    Found { finding, place: String::new(), seq, count: 1, items: Vec::new(), hosts, sources }
}
