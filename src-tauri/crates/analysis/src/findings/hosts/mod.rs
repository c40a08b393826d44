//! The limits of hosts. `hosts.json` holds those from docs, source and reports, and `sdks` those that were measured.

mod sdks;
mod start;
mod verdict;

use std::sync::LazyLock;

use merak_wire::Finding;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use self::start::HostStart;
pub use self::verdict::{HostVerdict, Verdict, verdicts};
use super::coverage::Subject;
use super::{Citation, Rule, rule_named};

static LIMITS: LazyLock<Vec<Limit>> = LazyLock::new(|| {
    let stated: Vec<Limit> = serde_json::from_str(include_str!("../hosts.json")).expect("a test reads the limits");
    stated.into_iter().chain(sdks::limits()).collect()
});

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
    /// For [`Aspect::Finding`]: the rule whose findings trouble the host.
    #[serde(default)]
    pub rule: String,
    /// The only variables that a server inherits from the host. Empty where it inherits all.
    #[serde(default)]
    pub passes: Vec<String>,
    /// The host keeps a variable back whose name holds one of these words.
    #[serde(default)]
    pub withholds: Vec<String>,
    pub effect: Effect,
    /// What follows the host's name in a sentence.
    pub then: String,
    /// `docs`, `source`, `report` or `measurement`.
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
    RootCondition,
    RootWithoutProperties,
    NullableItems,
    BareBracket,
    RequiredButUndefined,
    OutputDraft07,
    OutputPattern,
    ToolTokens,
    LoneSurrogate,
    RustModels,
    Environment,
    /// It starts a server in a folder of its own choice.
    UnknownFolder,
    /// It starts a server in the folder that it was itself started in.
    IgnoresFolder,
    /// Any finding of the limit's rule.
    Finding,
    /// Those findings of the limit's rule that [`sdks`] names.
    Measured,
}

merak_wire::named_enum! {
    Effect {
        /// Something is cut, hidden or changed.
        Degraded = "degraded",
        /// A tool, a request or the connection is refused.
        Fails = "fails",
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct HostImpact {
    pub host: String,
    pub effect: Effect,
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

/// The limits that a finding meets by its rule and its words alone.
pub fn met_by(finding: &Finding) -> impl Iterator<Item = &'static Limit> + use<> {
    let is_met = |limit: &&Limit| match limit.on {
        Aspect::Finding => limit.rule == finding.rule,
        Aspect::Measured => limit.rule == finding.rule && sdks::fails(&limit.host, finding),
        Aspect::Environment | Aspect::UnknownFolder | Aspect::IgnoresFolder => limit.checked_by().0.id == finding.rule,
        _ => false,
    };
    LIMITS.iter().filter(is_met).collect::<Vec<_>>().into_iter()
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
    /// The rule that holds a server to it, and what that rule must have seen to do so.
    pub fn checked_by(&self) -> (&'static Rule, Subject) {
        use Aspect::*;
        let id = match self.on {
            NameLength | NameCharacters => "tool-name",
            ArgumentNames => "argument-name",
            ToolCount | ToolTokens => "tool-count",
            FirstPage => "paged-tools",
            DescriptionLength => "long-description",
            RootUnion
            | RootOneOfBesideProperties
            | RootCondition
            | RootWithoutProperties
            | ArrayWithoutItems
            | NullableItems
            | SchemaBytes
            | Lookaround
            | BareBracket
            | EnumOfNonStrings
            | RequiredButUndefined
            | Reference
            | OutputSchemaRoot
            | OutputDraft07 => "schema-feature",
            OutputPattern => "invalid-pattern",
            OutputMismatch => "output-schema",
            ResultTokens | ResultCharacters => "large-result",
            TextBesideStructured => "text-beside-structured",
            LargeInteger => "large-integer",
            LoneSurrogate => "lone-surrogate",
            StartSeconds | CallSeconds => "slow-answer",
            GetRefusal => "get-refusal",
            Redirect => "redirect",
            RustModels => "rust-sdk-models",
            Environment => "host-environment",
            UnknownFolder | IgnoresFolder => "host-folder",
            Finding | Measured => &self.rule,
        };
        let rule = rule_named(id).expect("a test asks for each limit's rule");
        let subject = match self.on {
            StartSeconds => Subject::Stdio,
            CallSeconds | LoneSurrogate => Subject::ToolResults,
            _ => rule.subject,
        };
        (rule, subject)
    }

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
