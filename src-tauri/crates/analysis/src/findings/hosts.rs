//! The limits of hosts, which `hosts.json` holds, and the verdict that they lead to.

use std::sync::LazyLock;

use indexmap::IndexSet;
use merak_wire::{Severity, Side};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Citation, Found};

static LIMITS: LazyLock<Vec<Limit>> =
    LazyLock::new(|| serde_json::from_str(include_str!("hosts.json")).expect("a test reads the limits"));

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Limit {
    pub host: String,
    pub on: Aspect,
    /// The largest figure that is fine.
    #[serde(default)]
    pub most: usize,
    /// What the host puts before a tool's name.
    #[serde(default)]
    pub prefix: String,
    /// What a name may hold beside ASCII letters and digits.
    #[serde(default)]
    pub allows: String,
    pub effect: Effect,
    /// What follows the host's name in a sentence.
    pub then: String,
    /// `docs`, `source` or `report`.
    pub evidence: String,
    pub source: String,
    pub date: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Aspect {
    NameLength,
    NameCharacters,
    ArgumentNames,
    ToolCount,
    FirstPage,
    DescriptionLength,
    RootUnion,
    RootOneOfBesideProperties,
    ArrayWithoutItems,
    SchemaBytes,
    Lookaround,
    EnumOfNonStrings,
    Reference,
    OutputSchemaRoot,
    OutputMismatch,
    ResultTokens,
    ResultCharacters,
    TextBesideStructured,
    LargeInteger,
    StartSeconds,
    CallSeconds,
    GetRefusal,
    Redirect,
}

merak_wire::named_enum! {
    Effect {
        /// Something is cut, hidden or changed.
        Degraded = "degraded",
        /// A tool, a request or the connection is refused.
        Fails = "fails",
    }
}

merak_wire::named_enum! {
    Verdict {
        /// No known limit is met.
        Fits = "fits",
        /// No known limit is met, but the server breaks the protocol or its tools have not been seen.
        Unsure = "unsure",
        Degraded = "degraded",
        Fails = "fails",
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct HostImpact {
    pub host: String,
    pub effect: Effect,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct HostVerdict {
    pub host: String,
    pub verdict: Verdict,
    /// The rules that led to it.
    pub rules: Vec<String>,
}

impl HostVerdict {
    pub fn rests_on(&self, found: &Found) -> bool {
        let is_breach = self.verdict == Verdict::Unsure && found.finding.severity == Severity::Error;
        self.rules.contains(&found.finding.rule) && (is_breach || found.hosts.iter().any(|met| met.host == self.host))
    }
}

pub fn all() -> &'static [Limit] {
    &LIMITS
}

pub fn limits(on: Aspect) -> impl Iterator<Item = &'static Limit> {
    LIMITS.iter().filter(move |limit| limit.on == on)
}

/// The limits that `figure` is past, or nothing if there are none.
pub fn past(on: Aspect, figure: usize) -> Option<Vec<&'static Limit>> {
    those(on, |limit| figure > limit.most)
}

pub fn those(on: Aspect, is_met: impl Fn(&Limit) -> bool) -> Option<Vec<&'static Limit>> {
    Some(limits(on).filter(|limit| is_met(limit)).collect()).filter(|met: &Vec<_>| !met.is_empty())
}

fn names() -> Vec<&'static str> {
    let mut names: Vec<_> = LIMITS.iter().map(|limit| limit.host.as_str()).collect();
    names.sort_unstable();
    names.dedup();
    names
}

/// Takes "Claude Code", "claude-code" and "claudecode" alike. The error lists the hosts.
pub fn host_named(name: &str) -> Result<String, String> {
    let bare = |name: &str| name.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "");
    let found = names().into_iter().find(|host| bare(host) == bare(name));
    found.map(Into::into).ok_or_else(|| format!("the hosts are {}", names().join(", ")))
}

impl Limit {
    pub fn sentence(&self) -> String {
        format!("{} {}", self.host, self.then.replace("{most}", &grouped(self.most)))
    }

    pub fn citation(&self) -> Citation {
        Citation { title: format!("{} {}, {}", self.host, self.evidence, self.date), url: Some(self.source.clone()) }
    }

    pub fn impact(&self) -> HostImpact {
        HostImpact { host: self.host.clone(), effect: self.effect }
    }

    pub fn refuses_characters(&self, name: &str) -> bool {
        name.chars().any(|letter| !letter.is_ascii_alphanumeric() && !self.allows.contains(letter))
    }
}

/// "25,000".
pub fn grouped(figure: usize) -> String {
    if figure < 1000 { figure.to_string() } else { format!("{},{:03}", grouped(figure / 1000), figure % 1000) }
}

pub fn verdicts(findings: &[Found], has_lists: bool) -> Vec<HostVerdict> {
    let is_breach = |found: &&Found| found.finding.severity == Severity::Error && found.finding.side == Side::Server;
    let breaches: IndexSet<_> = findings.iter().filter(is_breach).map(|found| &found.finding.rule).collect();
    let verdict = |host: &str| {
        let impacts = findings.iter().flat_map(|found| found.hosts.iter().map(|impact| (&found.finding.rule, impact)));
        let own: Vec<_> = impacts.filter(|(_, impact)| impact.host == host).collect();
        let rules: IndexSet<_> = own.iter().map(|(rule, _)| *rule).collect();
        let (verdict, rules) = match own.iter().map(|(_, impact)| impact.effect).max() {
            Some(Effect::Fails) => (Verdict::Fails, &rules),
            Some(Effect::Degraded) => (Verdict::Degraded, &rules),
            None if breaches.is_empty() && has_lists => (Verdict::Fits, &rules),
            None => (Verdict::Unsure, &breaches),
        };
        HostVerdict { host: host.into(), verdict, rules: rules.iter().map(|&rule| rule.clone()).collect() }
    };
    names().into_iter().map(verdict).collect()
}
