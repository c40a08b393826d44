//! What a rule is, and how it says that it has found something.

use merak_wire::{Direction, Revision, Severity, Side};
use serde::Serialize;
use ts_rs::TS;

use super::ItemKey;
use super::event::{Event, Spot};
use super::hosts::Limit;
use super::offer::{Definition, Offer};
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
    Offer(fn(&Offer<'_>, &mut Hits)),
    /// Only the session or the app host can see it, and it comes as a note in the capture.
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
    /// Whether only a session or the app host can see it.
    pub fn is_noted(&self) -> bool {
        matches!(self.check, Check::Noted)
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
pub(super) struct Hits(Vec<Hit>);

/// What is left unset is the rule's own, the server's fault, and in the record at hand.
#[derive(Default)]
pub(super) struct Hit {
    pub message: String,
    pub place: String,
    pub spot: Option<Spot>,
    pub side: Option<Side>,
    pub severity: Option<Severity>,
    pub fix: Option<&'static str>,
    pub items: Vec<ItemKey>,
    pub limits: Vec<&'static Limit>,
    /// Hits with the same key are one finding. Without one, the message and the place are the key.
    pub fold: Option<String>,
}

impl Hits {
    pub fn add(&mut self, message: impl Into<String>) -> &mut Hit {
        self.0.push_mut(Hit { message: message.into(), ..Hit::default() })
    }

    /// `problem` follows the definition's name in a sentence, and `path` leads from the definition to the fault.
    pub fn on(&mut self, definition: &Definition, path: &str, problem: impl std::fmt::Display) -> &mut Hit {
        let hit = self.add(format!("{} {problem}", definition.label())).at(definition.place(path));
        hit.spot = Some(definition.spot);
        hit.about(definition.kind, &definition.key)
    }

    pub fn drain(&mut self) -> impl Iterator<Item = Hit> {
        self.0.drain(..)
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

    pub fn only(&mut self, severity: Severity) -> &mut Self {
        self.severity = Some(severity);
        self
    }

    pub fn fix(&mut self, fix: &'static str) -> &mut Self {
        self.fix = Some(fix);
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
