//! What differs between two versions of a schema, in words. Which of it breaks is a guess, until the proof corrects it.

use std::collections::HashSet;
use std::rc::Rc;

use indexmap::IndexSet;
use merak_wire::text::clip;

use super::Flow;
use super::alternatives::{Alternative, Splitter, Type};
use super::decimal::Decimal;
use super::documents::{Documents, Keyword, Node, REFERENCES, Values, is_limit};
use super::proof::Prover;
use crate::diff::ChangeDetail;

/// References can lead deeper than any text nests.
const DEEPEST: usize = 100;
/// The parts of `allOf` can be combined in more ways than there are schemas.
const MOST_PAIRS: usize = 50_000;

/// What a change does to the set of valid values.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Effect {
    None,
    Narrows,
    Widens,
    Shifts,
    Unknown,
    /// Sent all the same, a lost member is refused or ignored; expected in a result, it is missed. No proof helps.
    LosesMember,
}

pub struct Changes<'d, 'a> {
    documents: &'d Documents<'a>,
    flow: Flow,
    prover: Prover<'d, 'a>,
    compared: HashSet<[Vec<Node<'a>>; 2]>,
    found: Vec<(ChangeDetail, Effect)>,
    /// The innermost place where the proof failed.
    unproved_path: Option<String>,
}

impl<'d, 'a> Changes<'d, 'a> {
    pub fn new(documents: &'d Documents<'a>, flow: Flow) -> Self {
        let prover = Prover::new(documents, flow);
        Self { documents, flow, prover, compared: HashSet::new(), found: Vec::new(), unproved_path: None }
    }

    pub fn compare_roots(&mut self, path: &str) {
        let [before, after] = self.documents.roots().map(|root| vec![root]);
        // First, while the prover has all its steps. It remembers the answer.
        self.prover.is_compatible(&before, &after);
        self.schemas(path, [before, after], 0);
    }

    pub fn finish(self, path: &str, is_proved: bool) -> Vec<ChangeDetail> {
        let doubt =
            format!("Merak cannot tell whether it allows {}", if self.flow == Flow::Input { "less" } else { "more" });
        let mut said = HashSet::new();
        let mut details = Vec::new();
        // The alternatives of a union share what stands beside it.
        for (mut detail, effect) in self.found {
            if effect == Effect::Unknown && detail.breaking {
                detail.message = format!("{}, and {doubt}", detail.message);
            }
            details
                .extend(said.insert((detail.path.clone(), detail.message.clone(), detail.breaking)).then_some(detail));
        }
        if !is_proved && !details.iter().any(|detail| detail.breaking) {
            let path = self.unproved_path.as_deref().unwrap_or(path);
            details.push(ChangeDetail::new(path, format!("changed, and {doubt}"), true));
        }
        if details.is_empty() {
            let verdict = if self.flow == Flow::Input { "no less" } else { "no more" };
            details.push(ChangeDetail::new(path, format!("is written differently and allows {verdict}"), false));
        }
        details
    }

    fn add(&mut self, detail: ChangeDetail, effect: Effect) {
        let breaking = !matches!(
            (effect, self.flow),
            (Effect::None, _) | (Effect::Widens, Flow::Input) | (Effect::Narrows, Flow::Output)
        );
        self.found.push((ChangeDetail { breaking, ..detail }, effect));
    }

    fn say(&mut self, path: &str, message: impl Into<String>, effect: Effect) {
        self.add(ChangeDetail::new(path, message, false), effect);
    }

    /// Each side is all the schemas that apply to one value.
    fn schemas(&mut self, path: &str, sides: [Vec<Node<'a>>; 2], depth: usize) {
        let [before, after] = &sides;
        let is_same = before.iter().map(|node| node.text).eq(after.iter().map(|node| node.text))
            && !before.iter().any(|node| REFERENCES.iter().any(|key| node.text.contains(key)));
        if is_same || depth > DEEPEST || self.compared.len() > MOST_PAIRS || !self.compared.insert(sides.clone()) {
            return;
        }
        let (first, unproved_before) = (self.found.len(), self.unproved_path.clone());
        self.unions(path, self.alternatives(before), self.alternatives(after), depth);
        if self.prover.is_compatible(before, after) {
            self.found[first..]
                .iter_mut()
                .for_each(|(detail, effect)| detail.breaking = *effect == Effect::LosesMember);
            self.unproved_path = unproved_before;
        } else {
            self.unproved_path.get_or_insert_with(|| path.into());
        }
    }

    fn alternatives(&self, nodes: &[Node<'a>]) -> Vec<Alternative<'a>> {
        let mut merged: Vec<Alternative<'a>> = Vec::new();
        // A union of constants is an enum with titles.
        for mut one in Splitter::new(self.documents, false).split(Alternative::default(), nodes) {
            let mut types = one.values.iter().flat_map(|values| values.values()).map(|value| Type::of(value));
            let only_type = types.next().filter(|first| types.all(|other| other == *first));
            one.json_type = one.json_type.or(only_type);
            let like = merged.iter_mut().find(|known| known.json_type == one.json_type && known.values.is_some());
            match (like.and_then(|known| known.values.as_mut()), &one.values) {
                (Some(known), Some(values)) => Rc::make_mut(known).extend(Values::clone(values)),
                _ => merged.push(one),
            }
        }
        merged
    }

    fn unions(&mut self, path: &str, old: Vec<Alternative<'a>>, new: Vec<Alternative<'a>>, depth: usize) {
        let is_lone = old.len() == 1 && new.len() == 1;
        // A type that is split off from "anything", or swallowed by it, is neither gained nor lost.
        let [was_open, is_open] = [&old, &new].map(|side| side.iter().any(is_open));
        let still_named: HashSet<_> = new.iter().flat_map(members).collect();
        let [mut old, mut new] =
            [old, new].map(|side| side.into_iter().map(|one| (self.tag(&one), one)).collect::<Vec<Tagged<'a>>>());
        // The surest matches are made first, so that a new branch does not take an old one's partner.
        for least in KINSHIPS {
            old.retain(|was| {
                let partner = new.iter().position(|is| kinship(was, is) >= Some(least)).map(|at| new.remove(at));
                partner.map(|is| self.partners(path, was, &is, depth)).is_none()
            });
        }
        if let (true, [was], [is]) = (is_lone, &old[..], &new[..]) {
            return self.say(path, format!("was {} and is now {}", name(was), name(is)), Effect::Shifts);
        }
        for was in old.iter().filter(|_| !is_open) {
            // Without a tag, another branch may take such arguments, and drop those that it does not know.
            let may_be_taken = self.flow == Flow::Input && was.0.is_none() && !still_named.is_empty();
            let lost = members(&was.1).filter(|member| may_be_taken && !still_named.contains(member));
            let lost: Vec<_> = lost.map(|member| format!("{path}.{}", clip(&member, 80))).collect();
            if lost.is_empty() {
                self.say(path, format!("may no longer be {}", name(was)), Effect::Narrows);
            }
            lost.iter().for_each(|path| self.say(path, "was removed", Effect::LosesMember));
        }
        new.iter()
            .filter(|_| !was_open)
            .for_each(|is| self.say(path, format!("may now be {}", name(is)), Effect::Widens));
    }

    /// The property with a constant by which the branches of a union are told apart.
    fn tag(&self, one: &Alternative<'a>) -> Option<(String, &'a str)> {
        one.layers.iter().flat_map(|layer| layer.all("properties")).find_map(|(name, node)| {
            Some((name.to_owned(), self.documents.schema(node).values.as_ref().filter(|values| values.len() == 1)?[0]))
        })
    }

    fn partners(&mut self, path: &str, was: &Tagged<'a>, is: &Tagged<'a>, depth: usize) {
        let (old, new) = (&was.1, &is.1);
        if old.json_type != new.json_type {
            let is_wider = matches!(new.json_type, None | Some(Type::Number)) && old.json_type.is_some();
            let effect = if is_wider { Effect::Widens } else { Effect::Narrows };
            self.say(path, format!("was {} and is now {}", name(was), name(is)), effect);
        }
        self.values(path, old.values.as_deref(), new.values.as_deref());
        self.properties(path, old, new, depth);
        let keys = old.layers.iter().chain(&new.layers).flat_map(|layer| layer.keywords.keys());
        for key in keys.collect::<IndexSet<_>>() {
            let sides = [old, new].map(|side| side.layers.iter().filter_map(|layer| layer.keywords.get(key)).collect());
            self.keyword(path, key, sides, depth);
        }
    }

    fn values(&mut self, path: &str, old: Option<&Values<'_>>, new: Option<&Values<'_>>) {
        let none = Values::new();
        let changes = match (old, new) {
            (None, None) => vec![],
            (None, Some(new)) => vec![("is now limited to", list(new, &none), Effect::Narrows)],
            (Some(old), None) => vec![("is no longer limited to", list(old, &none), Effect::Widens)],
            (Some(old), Some(new)) => {
                vec![
                    ("may no longer be", list(old, new), Effect::Narrows),
                    ("may now be", list(new, old), Effect::Widens),
                ]
            }
        };
        for (words, values, effect) in changes.into_iter().filter(|(_, values, _)| !values.is_empty()) {
            self.say(path, format!("{words} {values}"), effect);
        }
    }

    fn properties(&mut self, path: &str, old: &Alternative<'a>, new: &Alternative<'a>, depth: usize) {
        let required = [old.required(), new.required()];
        let declared =
            old.layers.iter().chain(&new.layers).flat_map(|layer| layer.all("properties")).map(|(name, _)| name);
        for name in declared.chain(required.iter().flatten().map(String::as_str)).collect::<IndexSet<_>>() {
            let path = format!("{path}.{}", clip(name, 80));
            let sides: [Vec<_>; 2] =
                [old, new].map(|side| side.layers.iter().filter_map(|layer| layer.named("properties", name)).collect());
            let is_declared = sides.each_ref().map(|side| !side.is_empty());
            match (is_declared, required.each_ref().map(|side| side.contains(name))) {
                ([true, false], _) => self.say(&path, "was removed", Effect::LosesMember),
                ([false, true], [false, true]) => self.say(&path, "is new and required", Effect::Narrows),
                ([false, true], _) => self.say(&path, "is new", Effect::None),
                (_, is_required) => {
                    match is_required {
                        [false, true] => self.say(&path, "is now required", Effect::Narrows),
                        [true, false] => self.say(&path, "is no longer required", Effect::Widens),
                        _ => {}
                    }
                    self.schemas(&path, sides, depth + 1);
                }
            }
        }
    }

    /// Each side has the keyword once for each layer that gives it.
    fn keyword(&mut self, path: &str, key: &str, sides: [Vec<&Keyword<'a>>; 2], depth: usize) {
        let each = || sides.iter().flatten();
        let within = |name: &str| {
            sides
                .each_ref()
                .map(|side| side.iter().filter_map(|keyword| keyword.schemas.get(name).copied()).collect::<Vec<_>>())
        };
        let names: IndexSet<&String> = each().flat_map(|keyword| keyword.schemas.keys()).collect();
        let has_same_names = names.iter().all(|name| within(name).iter().all(|side| !side.is_empty()));
        let is_schema = each().all(|keyword| keyword.text.starts_with('{') || keyword.text == "true");
        match key {
            // The alternatives stand for these, and definitions are compared where they are used.
            "type" | "enum" | "const" | "properties" | "required" | "discriminator" | "allOf" | "anyOf" | "oneOf"
            | "$defs" | "definitions" => {}
            _ if REFERENCES.contains(&key) && each().all(|keyword| !keyword.schemas.is_empty()) => {}
            "items" if is_schema => self.schemas(&format!("{path}[]"), within(""), depth + 1),
            "additionalProperties" if is_schema => self.schemas(&format!("{path}.*"), within(""), depth + 1),
            "contentSchema" if is_schema => self.schemas(&format!("{path}.(JSON)"), within(""), depth + 1),
            "propertyNames" if is_schema => {
                let keys = within("").map(|side| [side, vec![Node::ANY_STRING]].concat());
                self.schemas(&format!("a key of {path}"), keys, depth + 1);
            }
            "items" | "prefixItems" if has_same_names => {
                names.iter().for_each(|place| self.schemas(&format!("{path}[{place}]"), within(place), depth + 1));
            }
            "patternProperties" if has_same_names => {
                names
                    .iter()
                    .for_each(|name| self.schemas(&format!("{path}./{}/", clip(name, 80)), within(name), depth + 1));
            }
            _ => self.plain_keyword(path, key, &sides),
        }
    }

    fn plain_keyword(&mut self, path: &str, key: &str, [old, new]: &[Vec<&Keyword<'a>>; 2]) {
        let are_same = |one: &Keyword<'a>, other: &Keyword<'a>| {
            let mut within = one.schemas.values().zip(other.schemas.values());
            one.text == other.text && within.all(|(one, other)| self.documents.are_same(*one, *other))
        };
        let [before, after] = [(old, new), (new, old)].map(|(side, others)| {
            side.iter().find(|one| !others.iter().any(|other| are_same(one, other))).map(|keyword| keyword.text)
        });
        if before.or(after).is_some() {
            let detail = ChangeDetail::of_value(path, before, after, false);
            let message = format!("{} {}", clip(key, 80), detail.message);
            self.add(ChangeDetail { message, ..detail }, effect(key, before, after));
        }
    }
}

fn effect(key: &str, before: Option<&str>, after: Option<&str>) -> Effect {
    let [old, new] = [before, after].map(|side| side.and_then(Decimal::parse));
    let is_lower_bound = key.starts_with("min") || key == "exclusiveMinimum";
    match (before, after) {
        _ if !is_limit(key) => Effect::None,
        (None, _) | (_, Some("false")) if key != "uniqueItems" => Effect::Narrows,
        (_, None) | (Some("false"), _) if key != "uniqueItems" => Effect::Widens,
        _ if key == "uniqueItems" => {
            if after == Some("true") {
                Effect::Narrows
            } else {
                Effect::Widens
            }
        }
        _ if old.is_none() || new.is_none() || key == "multipleOf" => Effect::Unknown,
        _ if old == new => Effect::None,
        _ if (new > old) == is_lower_bound => Effect::Narrows,
        _ => Effect::Widens,
    }
}

type Tagged<'a> = (Option<(String, &'a str)>, Alternative<'a>);

/// How surely two alternatives are versions of one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kinship {
    RelatedType,
    SameType,
    SameTag,
    SameText,
}

const KINSHIPS: [Kinship; 4] = [Kinship::SameText, Kinship::SameTag, Kinship::SameType, Kinship::RelatedType];

fn kinship((old_tag, old): &Tagged<'_>, (new_tag, new): &Tagged<'_>) -> Option<Kinship> {
    let [old_text, new_text] = [old, new].map(|side| side.layers.last().map(|layer| layer.node.text));
    match (old.json_type, new.json_type) {
        (before, after) if before == after => match (old_tag, new_tag) {
            _ if old_text == new_text && old_tag == new_tag => Some(Kinship::SameText),
            (Some(before), Some(after)) if before == after => Some(Kinship::SameTag),
            (Some(before), Some(after)) if before.0 == after.0 => None,
            _ => Some(Kinship::SameType),
        },
        (Some(before), Some(after)) => (before.holds(after) || after.holds(before)).then_some(Kinship::RelatedType),
        _ => Some(Kinship::RelatedType),
    }
}

fn members(one: &Alternative<'_>) -> impl Iterator<Item = String> {
    let is_object = one.json_type.is_none_or(|own| own == Type::Object);
    one.layers.iter().filter(move |_| is_object).flat_map(|layer| layer.all("properties")).map(|(name, _)| name.into())
}

fn is_open(one: &Alternative<'_>) -> bool {
    one.json_type.is_none() && one.values.is_none() && one.texts("properties").next().is_none()
}

fn name((tag, one): &Tagged<'_>) -> String {
    let json_type = match one.json_type {
        None => "of any type",
        Some(Type::Null) => "null",
        Some(Type::Boolean) => "a boolean",
        Some(Type::Integer) => "an integer",
        Some(Type::Number | Type::Fraction) => "a number",
        Some(Type::String) => "a string",
        Some(Type::Array) => "an array",
        Some(Type::Object) => "an object",
    };
    tag.as_ref()
        .map_or(json_type.into(), |(name, value)| format!("the object with {} {}", clip(name, 80), clip(value, 80)))
}

/// The values that are not among `others`.
fn list(values: &Values<'_>, others: &Values<'_>) -> String {
    const SHOWN: usize = 8;
    let own: Vec<_> = values.iter().filter(|(key, _)| !others.contains_key(*key)).map(|(_, value)| value).collect();
    let shown: Vec<_> = own.iter().take(SHOWN).map(|value| clip(value, 60)).collect();
    let more = if own.len() > SHOWN { format!(" and {} more", own.len() - SHOWN) } else { String::new() };
    format!("{}{more}", shown.join(", "))
}
