//! What a rule is, and how it says that it has found something.

use merak_wire::text::{clip, counted};
use merak_wire::{Direction, Finding, Revision, Severity, Side};
use serde::Serialize;
use ts_rs::TS;

use super::ItemKey;
use super::coverage::Subject;
use super::event::{Event, Spot};
use super::hosts::Limit;
use super::lists::{Definition, Listed};
use crate::StarKind;

pub struct Rule {
    pub id: &'static str,
    pub group: RuleGroup,
    /// The gravest that it reports.
    pub severity: Severity,
    /// What it looks for, as a sentence.
    pub summary: &'static str,
    pub fix: &'static str,
    pub(super) basis: Basis,
    pub(super) subject: Subject,
    pub(super) check: Check,
}

merak_wire::named_enum! {
    RuleGroup {
        Protocol = "protocol",
        Hosts = "hosts",
        Context = "context",
        Apps = "apps",
    }
}

#[derive(Clone, Copy)]
pub(super) enum Check {
    Traffic(fn(&Event<'_>, &mut Hits)),
    /// Run again whenever the lists change, and its earlier findings are dropped.
    Listed(fn(&Listed<'_>, &mut Hits)),
    /// Only the session, the app host or a probe of `check` can see it, and it comes as a note in the capture.
    Noted,
}

#[derive(Clone, Copy)]
pub(super) enum Basis {
    /// A page of the specification, in its last revision with a handshake.
    Legacy(&'static str),
    Modern(&'static str),
    Page(&'static str, &'static str),
    Named(&'static str),
    /// Each finding cites the limits that it meets.
    HostLimits,
    Own,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Citation {
    pub title: String,
    pub url: Option<String>,
}

impl Rule {
    /// A fault of the server's that is noticed as it happens, with this rule's severity and fix.
    pub fn finding(&self, message: impl Into<String>) -> Finding {
        Finding::server(self.severity, self.id, message, self.fix)
    }

    /// Whether only a session, the app host or a probe can see it.
    pub fn is_noted(&self) -> bool {
        matches!(self.check, Check::Noted)
    }

    /// Whether it passes only by a probe that `check` makes of every server.
    pub fn is_probed(&self) -> bool {
        self.subject == Subject::Probe
    }

    pub fn citation(&self) -> Option<Citation> {
        let spec = |revision: Revision, page| {
            let url = format!("https://modelcontextprotocol.io/specification/{revision}/{page}");
            (format!("MCP {revision}, {page}"), Some(url))
        };
        let (title, url) = match self.basis {
            Basis::Legacy(page) => spec(Revision::LATEST_LEGACY, page),
            Basis::Modern(page) => spec(Revision::LATEST, page),
            Basis::Page(title, url) => (title.into(), Some(url.into())),
            Basis::Named(title) => (title.into(), None),
            Basis::Own => ("Merak's own rule".into(), None),
            Basis::HostLimits => return None,
        };
        Some(Citation { title, url })
    }
}

#[derive(Default)]
pub(super) struct Hits {
    found: Vec<Hit>,
    /// Why the rule has not judged all that it was shown.
    pub cut_short: Option<String>,
    /// How it has judged, if it has more than one way.
    pub method: Option<String>,
}

/// What is left unset is the rule's own, the server's fault, and in the record at hand.
#[derive(Default)]
pub(super) struct Hit {
    pub message: String,
    pub place: String,
    pub spot: Option<Spot>,
    pub side: Option<Side>,
    pub severity: Option<Severity>,
    pub fix: Option<String>,
    pub items: Vec<ItemKey>,
    pub limits: Vec<&'static Limit>,
    /// Hits with the same key are one finding. Without one, the message and the place are the key.
    pub fold: Option<String>,
    /// It is no fault, but something that the rule could not judge.
    pub is_unchecked: bool,
}

impl Hits {
    pub fn add(&mut self, message: impl Into<String>) -> &mut Hit {
        self.found.push_mut(Hit { message: message.into(), ..Hit::default() })
    }

    /// `problem` follows the definition's name in a sentence, and `path` leads from the definition to the fault.
    pub fn on(&mut self, definition: &Definition, path: &str, problem: impl std::fmt::Display) -> &mut Hit {
        let hit = self.add(format!("{} {problem}", definition.label())).at(definition.place(path));
        hit.spot = Some(definition.spot);
        hit.about(definition.kind, &definition.key)
    }

    /// One hit for a habit that several tools share. `problem` follows them in a sentence, and `path` is the first's.
    pub fn on_tools(&mut self, tools: &[&Definition], path: &str, problem: impl std::fmt::Display) -> Option<&mut Hit> {
        let (first, others) = tools.split_first()?;
        let hit = self.on(first, path, &problem);
        if !others.is_empty() {
            let (name, others) = (clip(&first.key, 80), counted(others.len(), "other"));
            hit.message = format!("The tool {name:?}, like {others}, {problem}");
        }
        Some(others.iter().fold(hit, |hit, tool| hit.about(tool.kind, &tool.key)))
    }

    /// Says that something was not judged, so that it cannot count as passed. `message` says what, and why.
    pub fn not_checked(&mut self, message: String) -> &mut Hit {
        self.cut_short = Some(message.clone());
        self.found.push_mut(Hit { message, side: Some(Side::Merak), is_unchecked: true, ..Hit::default() })
    }

    pub fn is_empty(&self) -> bool {
        self.found.is_empty() && self.cut_short.is_none()
    }

    pub fn drain(&mut self) -> impl Iterator<Item = Hit> {
        self.found.drain(..)
    }
}

impl Hit {
    pub fn at(&mut self, place: impl Into<String>) -> &mut Self {
        self.place = place.into();
        self
    }

    pub fn about(&mut self, kind: StarKind, key: &str) -> &mut Self {
        self.items.push(ItemKey { kind, key: key.into() });
        self
    }

    pub fn seen(&mut self, spot: Spot) -> &mut Self {
        self.spot = Some(spot);
        self
    }

    /// Blames whoever sends in this direction.
    pub fn by(&mut self, sender: Direction) -> &mut Self {
        self.side = Some(if sender == Direction::Out { Side::Client } else { Side::Server });
        self
    }

    pub fn blaming(&mut self, side: Side) -> &mut Self {
        self.side = Some(side);
        self
    }

    pub fn only(&mut self, severity: Severity) -> &mut Self {
        self.severity = Some(severity);
        self
    }

    pub fn fix(&mut self, fix: impl Into<String>) -> &mut Self {
        self.fix = Some(fix.into());
        self
    }

    pub fn fold(&mut self, key: impl Into<String>) -> &mut Self {
        self.fold = Some(key.into());
        self
    }

    /// Also says in the message what each of these hosts does about it.
    pub fn limit(&mut self, limits: impl IntoIterator<Item = &'static Limit>) -> &mut Self {
        for limit in limits {
            self.message += &format!(". {}", limit.sentence());
            self.limits.push(limit);
        }
        self
    }
}
