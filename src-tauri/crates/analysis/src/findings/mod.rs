//! Findings: what is wrong in a conversation, whose fault it is, and which hosts it will trouble.
//!
//! A [`Checker`] is fed a capture's records in order, so every way of making a capture gets the same findings.

mod conversation;
mod coverage;
mod definitions;
mod event;
mod hosts;
mod http;
mod ledger;
mod lists;
mod manual;
mod protocol;
mod report;
mod rule;
pub mod rules;
mod schemas;
mod session;

use std::sync::Arc;

use merak_wire::{CheckNote, Finding, GapCause, Note, Outcome, Record, RowStatus, Side};
use serde::Serialize;
use ts_rs::TS;

use self::conversation::Conversation;
pub use self::coverage::CheckResult;
use self::coverage::{Coverage, Subject};
use self::event::Spot;
pub use self::hosts::{Effect, HostImpact, HostStart, HostVerdict, Verdict, host_named};
use self::ledger::Ledger;
pub use self::manual::manual;
pub use self::protocol::error_in_result;
pub use self::report::{Report, distinct_findings};
use self::rule::{Check, Hits};
pub use self::rule::{Citation, Rule, RuleGroup};
pub use self::rules::{rule_named, rules};
use crate::StarKind;
use crate::meaning::MeaningSource;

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
    /// Without it, tools are compared by words.
    pub meanings: Option<Arc<dyn MeaningSource>>,
}

/// A probe judges for itself whether the server bore it, so these rules would only say the same again.
const SILENT_WHILE_PROBING: [&str; 5] =
    ["server-crash", "unanswered-request", "http-status", "session-expired", "changed-id"];

/// These rules miss a message, which may be among the records that a capture lacks.
const SILENT_AFTER_A_GAP: [&str; 7] = [
    "unknown-id",
    "reused-id",
    "unanswered-request",
    "answered-notification",
    "lifecycle-order",
    "bad-progress",
    "changed-definition",
];

pub struct Checker {
    conversation: Conversation,
    ledger: Ledger,
    coverage: Coverage,
    rules: Vec<&'static Rule>,
    /// Which part of a check the records are from.
    stage: Stage,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Ordinary,
    Probing,
    Aside,
    Fuzzing,
}

impl Stage {
    fn admits(self, rule: &str, side: Option<Side>) -> bool {
        match self {
            Self::Ordinary => true,
            Self::Probing => side != Some(Side::Client) && !SILENT_WHILE_PROBING.contains(&rule),
            Self::Aside => false,
            Self::Fuzzing => side != Some(Side::Client) && rule != "large-integer",
        }
    }
}

impl Checker {
    pub fn new(setting: Setting) -> Self {
        Self {
            rules: rules().filter(|rule| setting.only.is_none_or(|only| only.contains(&rule.id))).collect(),
            conversation: Conversation::new(setting),
            ledger: Ledger::default(),
            coverage: Coverage::default(),
            stage: Stage::Ordinary,
        }
    }

    /// Takes the next record, with the timeline row that it belongs to.
    pub fn push(&mut self, record: &Record, row: u64) {
        if let Some(note) = record.note() {
            self.take_note(note, Spot { seq: record.parent.unwrap_or(record.seq), row });
        }
        if self.stage == Stage::Aside {
            return;
        }
        let Self { conversation, ledger, coverage, rules, stage } = self;
        let spot = Spot { seq: record.seq, row };
        coverage.take_record(record);
        conversation.push(record, spot, &mut |event| {
            if event.is_restart() {
                *coverage = Coverage::default();
                return ledger.forget();
            }
            coverage.take_event(event);
            let mut hits = Hits::default();
            let has_gap = coverage.has_gap;
            for &rule in rules.iter().filter(|rule| !(has_gap && SILENT_AFTER_A_GAP.contains(&rule.id))) {
                let Check::Traffic(check) = rule.check else { continue };
                check(event, &mut hits);
                if !hits.is_empty() {
                    let admitted = hits.drain().filter(|hit| stage.admits(rule.id, hit.side));
                    admitted.for_each(|hit| ledger.add(rule, hit, spot));
                    coverage.cut_short.extend(hits.cut_short.take().map(|why| (rule.id, why)));
                }
            }
        });
    }

    fn take_note(&mut self, note: Note, about: Spot) {
        match note.check {
            Some(CheckNote::Probing) => self.stage = Stage::Probing,
            Some(CheckNote::Aside) => self.stage = Stage::Aside,
            Some(CheckNote::Fuzzing) => self.stage = Stage::Fuzzing,
            Some(CheckNote::Finished) => self.stage = Stage::Ordinary,
            Some(CheckNote::Outcome { rule, outcome, host }) => {
                note.finding.into_iter().for_each(|finding| self.ledger.adopt(finding, about, host.as_deref()));
                self.coverage.take_probe(rule, host, outcome, note.message);
            }
            None => {
                // A refused probe is no fault, and the start of an oversized message is no broken message.
                let is_cut = note.gap == Some(GapCause::TooLarge)
                    || note.finding.as_ref().is_some_and(|finding| finding.rule == rules::MESSAGE_TOO_LARGE.id);
                if note.status == Some(RowStatus::Probe) || is_cut {
                    self.ledger.withdraw(about.row);
                }
                note.retracted.iter().for_each(|finding| self.ledger.retract(finding));
                if note.gap.is_some() {
                    self.coverage.has_gap = true;
                    self.ledger.adopt(rules::NOT_CHECKED.finding(note.message).blaming(Side::Merak), about, None);
                }
                if let Some(finding) = note.finding.filter(|found| self.stage.admits(&found.rule, Some(found.side))) {
                    self.ledger.adopt(finding, about, None);
                }
            }
        }
    }

    /// Judges the latest lists, if they are new. That is left until now because a server may list without pause.
    pub fn settle(&mut self) {
        let Some(listed) = self.conversation.take_listed() else { return };
        let (mut hits, mut found) = (Hits::default(), Vec::new());
        self.coverage.cut_short_in_lists.clear();
        for &rule in &self.rules {
            if let Check::Listed(check) = rule.check {
                check(&listed, &mut hits);
                found.extend(hits.drain().map(|hit| (rule, hit)));
                self.coverage.cut_short_in_lists.extend(hits.cut_short.take().map(|why| (rule.id, why)));
                self.coverage.methods.extend(hits.method.take().map(|method| (rule.id, method)));
            }
        }
        self.ledger.replace_listed(found);
    }

    /// As of the last [`Self::settle`], the muted ones included.
    pub fn findings(&self) -> impl Iterator<Item = &Found> {
        self.ledger.current()
    }

    pub fn report(&self, muted: &[String]) -> Report {
        Report::of(&[self], muted)
    }

    /// What a rule comes to if it has found nothing.
    fn coverage_of(&self, rule: &Rule, subject: Subject, host: Option<&str>) -> CheckResult {
        self.coverage.of_rule(rule, subject, host, self.conversation.lists())
    }

    fn has_seen_tools(&self) -> bool {
        self.coverage.of_subject(Subject::Tools, self.conversation.lists()).0 != Outcome::NotRun
    }

    /// What was found in one timeline row.
    pub fn on_row(&self, row: u64, muted: &[String]) -> Vec<Finding> {
        self.ledger.on_row(row, muted)
    }

    /// The first number grows with every change, and the second only when a finding comes or goes.
    pub fn versions(&self) -> (u64, u64) {
        let (changes, arrivals) = self.ledger.versions();
        // Traffic without a fault brings no finding, but it changes what has been tested.
        (changes + self.coverage.extent() + u64::from(self.has_seen_tools()), arrivals)
    }
}
