//! A small language for what the protocol's messages must look like, revision by revision.

use merak_wire::json::{JsonKind, Members};
use merak_wire::text::{clip, excerpt};
use merak_wire::{Json, Revision, Severity};

/// Of each severity, so that warnings never take the place of an error.
const MOST_FAULTS: usize = 5;

#[derive(Clone, Copy)]
pub enum Shape {
    Any,
    Text,
    Uri,
    Base64,
    Flag,
    Number,
    Whole,
    /// A whole number that is not negative.
    Count,
    /// From 0 to 1.
    Share,
    /// A string or a whole number.
    Token,
    Word(&'static [&'static str]),
    List(&'static Shape),
    Map(&'static Shape),
    /// Members that it does not name are allowed.
    Object(&'static [Field]),
    All(&'static [Shape]),
    /// An object whose `type` picks its shape. Each type has the revision that brought it.
    Typed(&'static [(&'static str, Revision, Shape)]),
    /// The shape depends on the value or the revision.
    Pick(fn(Json<'_>, Revision) -> Shape),
}

#[derive(Clone, Copy)]
pub struct Field {
    name: &'static str,
    shape: Shape,
    /// How grave its absence is.
    missing: Option<Severity>,
    since: Revision,
    until: Revision,
}

pub const fn may(name: &'static str, shape: Shape) -> Field {
    Field { name, shape, missing: None, since: Revision::V2024_11_05, until: Revision::LATEST }
}

pub const fn must(name: &'static str, shape: Shape) -> Field {
    Field { missing: Some(Severity::Error), ..may(name, shape) }
}

/// Required too, but clients know what to assume without it.
pub const fn ought(name: &'static str, shape: Shape) -> Field {
    Field { missing: Some(Severity::Warning), ..may(name, shape) }
}

impl Field {
    pub const fn since(self, since: Revision) -> Self {
        Self { since, ..self }
    }

    pub const fn until(self, until: Revision) -> Self {
        Self { until, ..self }
    }
}

#[derive(Debug)]
pub struct Fault {
    pub path: String,
    /// What follows the path in a sentence.
    pub problem: String,
    pub severity: Severity,
}

impl Shape {
    pub fn faults(self, value: Json<'_>, path: &str, revision: Revision) -> Vec<Fault> {
        let mut walk = Walk { revision, path: path.into(), faults: Vec::new() };
        walk.value(self, value);
        walk.faults
    }

    /// The same for an object that has been read already, which saves a pass over a large one.
    pub fn faults_in(self, members: &Members<'_>, path: &str, revision: Revision) -> Vec<Fault> {
        let mut walk = Walk { revision, path: path.into(), faults: Vec::new() };
        walk.members(self, members);
        walk.faults
    }
}

struct Walk {
    revision: Revision,
    path: String,
    faults: Vec<Fault>,
}

impl Walk {
    fn fault(&mut self, severity: Severity, problem: String) {
        if self.faults.iter().filter(|fault| fault.severity == severity).count() < MOST_FAULTS {
            self.faults.push(Fault { path: self.path.clone(), problem, severity });
        }
    }

    fn within(&mut self, step: std::fmt::Arguments<'_>, walk: impl FnOnce(&mut Self)) {
        let length = self.path.len();
        let _ = std::fmt::Write::write_fmt(&mut self.path, step);
        walk(self);
        self.path.truncate(length);
    }

    fn member(&mut self, name: &str, walk: impl FnOnce(&mut Self)) {
        let dot = if self.path.is_empty() { "" } else { "." };
        self.within(format_args!("{dot}{}", clip(name, 80)), walk);
    }

    fn value(&mut self, shape: Shape, value: Json<'_>) {
        let (kind, number) = (value.kind(), || value.number());
        let is_whole = || number().is_some_and(|number| number.fract() == 0.0);
        let wanted = match shape {
            Shape::Pick(pick) => return self.value(pick(value, self.revision), value),
            Shape::Text | Shape::Uri | Shape::Base64 if kind != JsonKind::String => "a string",
            Shape::Uri if !has_scheme(value.text()) => {
                let shown = excerpt(value.text().as_bytes(), 60);
                return self.fault(Severity::Warning, format!("is {shown}, which is no URI: it has no scheme"));
            }
            Shape::Base64 if !is_base64(value.text()) => "base64",
            Shape::Flag if kind != JsonKind::Boolean => "true or false",
            Shape::Number if kind != JsonKind::Number => "a number",
            Shape::Whole if !is_whole() => "a whole number",
            Shape::Count if !is_whole() || number() < Some(0.0) => "a whole number from 0",
            Shape::Share if !number().is_some_and(|share| (0.0..=1.0).contains(&share)) => "a number from 0 to 1",
            Shape::Token if kind != JsonKind::String && !is_whole() => "a string or a whole number",
            Shape::Word(words) if !value.string().is_some_and(|word| words.contains(&word.as_str())) => &choice(words),
            Shape::List(_) if kind != JsonKind::Array => "an array",
            Shape::List(item) => {
                for (index, value) in value.items().into_iter().enumerate() {
                    self.within(format_args!("[{index}]"), |walk| walk.value(*item, value));
                }
                return;
            }
            Shape::Map(_) | Shape::Object(_) | Shape::All(_) | Shape::Typed(_) if !value.is_object() => "an object",
            Shape::Object([]) => return,
            Shape::Map(_) | Shape::Object(_) | Shape::All(_) | Shape::Typed(_) => {
                return self.members(shape, &value.members());
            }
            _ => return,
        };
        let found = match kind {
            JsonKind::Object => "an object".into(),
            JsonKind::Array => "an array".into(),
            _ => excerpt(value.text().as_bytes(), 40),
        };
        self.fault(Severity::Error, format!("is {found}, and must be {wanted}"));
    }

    fn members(&mut self, shape: Shape, members: &Members<'_>) {
        match shape {
            Shape::All(shapes) => shapes.iter().for_each(|shape| self.members(*shape, members)),
            Shape::Map(shape) => {
                members.0.iter().for_each(|(name, value)| self.member(name, |walk| walk.value(*shape, *value)));
            }
            Shape::Object(fields) => {
                let revision = self.revision;
                for field in fields.iter().filter(|field| (field.since..=field.until).contains(&revision)) {
                    match (members.get(field.name), field.missing) {
                        (Some(value), _) => self.member(field.name, |walk| walk.value(field.shape, value)),
                        (None, Some(grade)) => self.member(field.name, |walk| walk.fault(grade, "is missing".into())),
                        (None, None) => {}
                    }
                }
            }
            Shape::Typed(types) => self.typed(types, members),
            _ => {}
        }
    }

    fn typed(&mut self, types: &[(&str, Revision, Shape)], members: &Members<'_>) {
        let (name, revision) = (members.string("type"), self.revision);
        match types.iter().find(|(known, ..)| Some(*known) == name.as_deref()) {
            Some(&(name, since, _)) if since > revision => self.member("type", |walk| {
                walk.fault(
                    Severity::Error,
                    format!("is {name:?}, which came with {since}; this session speaks {revision}"),
                );
            }),
            Some(&(.., shape)) => self.members(shape, members),
            None => {
                let known: Vec<_> =
                    types.iter().filter(|(_, since, _)| *since <= revision).map(|(name, ..)| *name).collect();
                let found = members.get("type").map_or("missing".into(), |name| excerpt(name.text().as_bytes(), 40));
                self.member("type", |walk| {
                    walk.fault(Severity::Error, format!("is {found}, and must be {}", choice(&known)))
                });
            }
        }
    }
}

fn choice(words: &[&str]) -> String {
    let quoted: Vec<_> = words.iter().map(|word| format!("{word:?}")).collect();
    if quoted.len() == 1 { quoted.concat() } else { format!("one of {}", quoted.join(", ")) }
}

fn has_scheme(quoted: &str) -> bool {
    let is_scheme = |scheme: &str| scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte));
    quoted.contains("[masked:")
        || quoted[1..].split_once(':').is_some_and(|(scheme, _)| !scheme.is_empty() && is_scheme(scheme))
}

/// Read as it stands in the JSON, where a backslash starts an escaped `/`, `+`, `=` or line end.
fn is_base64(quoted: &str) -> bool {
    quoted.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=\\\"".contains(&byte)) || quoted.contains("[masked:")
}
