//! Findings: what is wrong in a conversation, whose fault it is, and which hosts it will trouble.
//!
//! A [`Checker`] is fed a capture's records in order, so every way of making a capture gets the same findings.

mod conversation;
mod event;
mod hosts;
mod http;
mod ledger;
mod manual;
mod offer;
mod protocol;
mod rule;
mod rules;
mod schemas;
mod session;

use merak_wire::{Finding, Record, RowStatus, Severity};
use serde::Serialize;
use ts_rs::TS;

use self::conversation::Conversation;
use self::event::Spot;
pub use self::hosts::{Effect, HostImpact, HostVerdict, Verdict, host_named};
use self::ledger::Ledger;
pub use self::manual::manual;
use self::rule::{Check, Hits};
pub use self::rule::{Citation, Rule, RuleGroup};
pub use self::rules::{rule_named, rules};
use crate::StarKind;

/// A finding with its place. Repeats of one fault are one finding.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Found {
    #[serde(flatten)]
    pub finding: Finding,
    /// Such as `tools/call search: result.content[0].text`.
    pub place: String,
    /// The record in which it was first seen.
    pub seq: u64,
    pub count: usize,
    /// The tools, resources or prompts that it is about.
    pub items: Vec<ItemKey>,
    pub hosts: Vec<HostImpact>,
    pub sources: Vec<Citation>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, TS)]
pub struct ItemKey {
    pub kind: StarKind,
    pub key: String,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Report {
    /// The gravest first.
    pub findings: Vec<Found>,
    pub hosts: Vec<HostVerdict>,
    /// How many findings were left out because their rule is muted.
    pub muted: usize,
}

impl Report {
    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|found| found.finding.severity == severity).count()
    }
}

#[derive(Debug, Clone, Default)]
pub struct Setting {
    /// The name that hosts would know the server by. Some put it in front of each tool's.
    pub server: String,
    /// Other programs are the clients, and there may be several at once.
    pub is_tap: bool,
    /// A restart of the server clears the findings, as it may have mended them.
    pub forgets_on_restart: bool,
    /// The only rules to run, where not all are wanted.
    pub only: Option<&'static [&'static str]>,
}

pub struct Checker {
    conversation: Conversation,
    ledger: Ledger,
    rules: Vec<&'static Rule>,
}

impl Checker {
    pub fn new(setting: Setting) -> Self {
        let rules = rules().filter(|rule| setting.only.is_none_or(|only| only.contains(&rule.id))).collect();
        Self { conversation: Conversation::new(setting), ledger: Ledger::default(), rules }
    }

    /// Takes the next record, with the timeline row that it belongs to.
    pub fn push(&mut self, record: &Record, row: u64) {
        let (spot, ledger) = (Spot { seq: record.seq, row }, &mut self.ledger);
        if let Some(note) = record.note() {
            // A refused probe is no fault, and the start of an oversized message is no broken message.
            let is_cut = note.finding.as_ref().is_some_and(|finding| finding.rule == "message-too-large");
            if note.status == Some(RowStatus::Probe) || is_cut {
                ledger.withdraw(row);
            }
            let about = Spot { seq: record.parent.unwrap_or(record.seq), row };
            note.finding.into_iter().for_each(|finding| ledger.adopt(finding, about));
        }
        self.conversation.push(record, spot, &mut |event| {
            if event.is_restart() {
                return ledger.forget();
            }
            let mut hits = Hits::default();
            for &rule in &self.rules {
                if let Check::Traffic(check) = rule.check {
                    check(event, &mut hits);
                    hits.drain().for_each(|hit| ledger.add(rule, hit, spot));
                }
            }
        });
    }

    /// Judges the latest lists, if they are new. That is left until now because a server may list without pause.
    pub fn settle(&mut self) {
        let Some(offer) = self.conversation.take_offer() else { return };
        let (mut hits, mut found) = (Hits::default(), Vec::new());
        for &rule in &self.rules {
            if let Check::Offer(check) = rule.check {
                check(&offer, &mut hits);
                found.extend(hits.drain().map(|hit| (rule, hit)));
            }
        }
        self.ledger.replace_offer(found);
    }

    /// As of the last [`Self::settle`], the muted ones included.
    pub fn findings(&self) -> impl Iterator<Item = &Found> {
        self.ledger.current()
    }

    pub fn report(&self, muted: &[String]) -> Report {
        let (silent, mut findings): (Vec<_>, Vec<_>) =
            self.findings().cloned().partition(|found| muted.contains(&found.finding.rule));
        findings.sort_by_key(|found| std::cmp::Reverse(found.finding.severity));
        Report { hosts: hosts::verdicts(&findings, self.conversation.has_lists()), muted: silent.len(), findings }
    }

    /// What was found in one timeline row.
    pub fn on_row(&self, row: u64, muted: &[String]) -> Vec<Finding> {
        self.ledger.on_row(row, muted)
    }

    /// The first number grows with every change, and the second only when a finding comes or goes.
    pub fn versions(&self) -> (u64, u64) {
        let (changes, arrivals) = self.ledger.versions();
        // A list without a fault brings no finding, but it changes the verdicts.
        (2 * changes + u64::from(self.conversation.has_lists()), arrivals)
    }
}
