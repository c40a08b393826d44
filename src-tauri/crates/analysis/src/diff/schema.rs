//! Two versions of a schema. Arguments break when they allow less, and results when they allow more.

use std::collections::HashSet;

use indexmap::IndexSet;
use merak_wire::text::clip;

use super::ChangeDetail;
use super::shape::{Shape, alternatives};
use crate::json;
use crate::schema_graph::Reader;

/// References can lead deeper than any text nests.
const DEEPEST: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Input,
    Output,
}

/// What a change does to the set of valid values.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Effect {
    None,
    Narrows,
    Widens,
    Shifts,
}

pub fn compare(path: &str, flow: Flow, before: &str, after: &str) -> Vec<ChangeDetail> {
    let (reader, seen, details) = Default::default();
    let mut comparison = Comparison { flow, documents: [before, after], reader, seen, details };
    comparison.schemas(path, before, after, 0);
    let mut said = HashSet::new();
    // The alternatives of a union share what stands beside it.
    comparison.details.retain(|detail| said.insert((detail.path.clone(), detail.message.clone())));
    if comparison.details.is_empty() {
        comparison.details.push(ChangeDetail::new(path, "is written differently and allows the same", false));
    }
    comparison.details
}

struct Comparison<'a> {
    flow: Flow,
    documents: [&'a str; 2],
    reader: Reader<'a>,
    /// The pairs of schemas that have been compared, by their places in the documents.
    seen: HashSet<[*const u8; 2]>,
    details: Vec<ChangeDetail>,
}

impl<'a> Comparison<'a> {
    fn breaks(&self, effect: Effect) -> bool {
        matches!(
            (effect, self.flow),
            (Effect::Shifts, _) | (Effect::Narrows, Flow::Input) | (Effect::Widens, Flow::Output)
        )
    }

    fn say(&mut self, path: &str, message: impl Into<String>, effect: Effect) {
        self.details.push(ChangeDetail::new(path, message, self.breaks(effect)));
    }

    fn schemas(&mut self, path: &str, before: &'a str, after: &'a str, depth: usize) {
        let is_same = before == after && !before.contains("\"$ref\"");
        if is_same || depth > DEEPEST || !self.seen.insert([before.as_ptr(), after.as_ptr()]) {
            return;
        }
        let old = alternatives(&mut self.reader, self.documents[0], before);
        let mut new: Vec<_> = alternatives(&mut self.reader, self.documents[1], after).into_iter().map(Some).collect();
        let is_lone = old.len() == 1 && new.len() == 1;
        // A type that is split off from "anything", or swallowed by it, is neither gained nor lost.
        let was_open = old.iter().any(Shape::is_open);
        let is_open = new.iter().flatten().any(Shape::is_open);
        let mut old: Vec<_> = old.into_iter().map(Some).collect();
        // The surest matches are made first, so that a new branch does not take an old one's partner.
        for least in (1..=4).rev() {
            for was in &mut old {
                let fits = |is: &Shape<'_>| was.as_ref().is_some_and(|was| kinship(was, is) >= least);
                let partner = new.iter_mut().find(|is| is.as_ref().is_some_and(fits)).and_then(Option::take);
                if let Some((is, was)) = partner.and_then(|is| Some((is, was.take()?))) {
                    self.shapes(path, &was, &is, depth);
                }
            }
        }
        let [old, new] = [old, new].map(|left| left.iter().flatten().map(name).collect::<Vec<_>>());
        if let (true, [was], [is]) = (is_lone, &old[..], &new[..]) {
            return self.say(path, format!("was {was} and is now {is}"), Effect::Shifts);
        }
        old.iter()
            .filter(|_| !is_open)
            .for_each(|was| self.say(path, format!("may no longer be {was}"), Effect::Narrows));
        new.iter().filter(|_| !was_open).for_each(|is| self.say(path, format!("may now be {is}"), Effect::Widens));
    }

    fn shapes(&mut self, path: &str, old: &Shape<'a>, new: &Shape<'a>, depth: usize) {
        if old.json_type != new.json_type {
            let is_wider = matches!(new.json_type.as_deref(), None | Some("number")) && old.json_type.is_some();
            let effect = if is_wider { Effect::Widens } else { Effect::Narrows };
            self.say(path, format!("was {} and is now {}", name(old), name(new)), effect);
        }
        self.values(path, old.values.as_ref(), new.values.as_ref());
        self.properties(path, old, new, depth);
        for key in old.keywords.keys().chain(new.keywords.keys()).collect::<IndexSet<_>>() {
            let [before, after] = [old, new].map(|shape| shape.keywords.get(key).copied());
            self.keyword(path, key, before, after, depth);
        }
    }

    fn values(&mut self, path: &str, old: Option<&IndexSet<&str>>, new: Option<&IndexSet<&str>>) {
        match (old, new) {
            (None, None) => {}
            (None, Some(new)) => self.say(path, format!("is now limited to {}", list(new)), Effect::Narrows),
            (Some(old), None) => self.say(path, format!("is no longer limited to {}", list(old)), Effect::Widens),
            (Some(old), Some(new)) => {
                for (values, words, effect) in
                    [(old - new, "no longer", Effect::Narrows), (new - old, "now", Effect::Widens)]
                {
                    if !values.is_empty() {
                        self.say(path, format!("may {words} be {}", list(&values)), effect);
                    }
                }
            }
        }
    }

    fn properties(&mut self, path: &str, old: &Shape<'a>, new: &Shape<'a>, depth: usize) {
        let names = [old, new].into_iter().flat_map(|shape| shape.properties.keys().chain(&shape.required));
        for name in names.collect::<IndexSet<_>>() {
            let path = format!("{path}.{}", clip(name, 80));
            let required = [old, new].map(|shape| shape.required.contains(name));
            match (old.properties.get(name), new.properties.get(name), required) {
                // Sent all the same, it is refused or ignored; expected in a result, it is missed.
                (Some(_), None, _) => self.say(&path, "was removed", Effect::Shifts),
                (None, Some(_), [false, true]) => self.say(&path, "is new and required", Effect::Narrows),
                (None, Some(_), _) => self.say(&path, "is new", Effect::None),
                (before, after, _) => {
                    match required {
                        [false, true] => self.say(&path, "is now required", Effect::Narrows),
                        [true, false] => self.say(&path, "is no longer required", Effect::Widens),
                        _ => {}
                    }
                    before.zip(after).into_iter().for_each(|(old, new)| self.schemas(&path, old, new, depth + 1));
                }
            }
        }
    }

    fn keyword(&mut self, path: &str, key: &str, before: Option<&'a str>, after: Option<&'a str>, depth: usize) {
        let all = |test: fn(&str) -> bool| [before, after].into_iter().flatten().all(test);
        match key {
            "items" if all(|text| !text.starts_with('[')) => {
                return self.schemas(&format!("{path}[]"), before.unwrap_or("{}"), after.unwrap_or("{}"), depth + 1);
            }
            "additionalProperties" if all(|text| text.starts_with('{')) && before.and(after).is_some() => {
                return self.schemas(&format!("{path}.*"), before.unwrap_or("{}"), after.unwrap_or("{}"), depth + 1);
            }
            "items" | "prefixItems" => {
                let [old, new] = [before, after].map(|side| side.map(json::array).unwrap_or_default());
                if !old.is_empty() && old.len() == new.len() {
                    for (place, (old, new)) in old.into_iter().zip(new).enumerate() {
                        self.schemas(&format!("{path}[{place}]"), old, new, depth + 1);
                    }
                    return;
                }
            }
            _ => {}
        }
        if before != after {
            let breaking = self.breaks(effect(self.flow, key, before, after));
            let detail = ChangeDetail::of_value(path, before, after, breaking);
            self.details.push(ChangeDetail { message: format!("{} {}", clip(key, 80), detail.message), ..detail });
        }
    }
}

fn effect(flow: Flow, key: &str, before: Option<&str>, after: Option<&str>) -> Effect {
    let limits = |side: Option<&str>| match (key, side) {
        ("additionalProperties" | "unevaluatedProperties", Some("true" | "{}"))
        | ("uniqueItems", Some("false"))
        | ("minLength" | "minItems" | "minProperties", Some("0")) => false,
        _ => side.is_some(),
    };
    let order = || number_order(before?, after?);
    let changed = match key {
        // Readers of a result pass over members that they do not know.
        "additionalProperties" | "unevaluatedProperties" if flow == Flow::Output => return Effect::None,
        "additionalProperties" | "unevaluatedProperties" if before == Some("false") => Effect::Widens,
        "minimum" | "exclusiveMinimum" | "minLength" | "minItems" | "minProperties" | "minContains" => {
            order().map_or(Effect::Shifts, |order| [Effect::Narrows, Effect::None, Effect::Widens][order])
        }
        "maximum" | "exclusiveMaximum" | "maxLength" | "maxItems" | "maxProperties" | "maxContains" => {
            order().map_or(Effect::Shifts, |order| [Effect::Widens, Effect::None, Effect::Narrows][order])
        }
        "additionalProperties"
        | "unevaluatedProperties"
        | "pattern"
        | "format"
        | "multipleOf"
        | "uniqueItems"
        | "items"
        | "prefixItems"
        | "additionalItems"
        | "unevaluatedItems"
        | "contains"
        | "patternProperties"
        | "propertyNames"
        | "dependencies"
        | "dependentRequired"
        | "dependentSchemas"
        | "not"
        | "if"
        | "then"
        | "else"
        | "anyOf"
        | "oneOf"
        | "allOf"
        | "$ref"
        | "$dynamicRef" => Effect::Shifts,
        _ => return Effect::None,
    };
    match (limits(before), limits(after)) {
        (false, false) => Effect::None,
        (false, true) => Effect::Narrows,
        (true, false) => Effect::Widens,
        (true, true) => changed,
    }
}

/// 0, 1 or 2 as the first is less than, equal to or more than the second. Whole numbers are compared exactly.
fn number_order(first: &str, second: &str) -> Option<usize> {
    let order = match (first.parse::<i128>(), second.parse::<i128>()) {
        (Ok(first), Ok(second)) => first.cmp(&second),
        _ => first.parse::<f64>().ok()?.partial_cmp(&second.parse().ok()?)?,
    };
    Some((order as i8 + 1) as usize)
}

/// How surely two alternatives are versions of one: 0 for not at all.
fn kinship(old: &Shape<'_>, new: &Shape<'_>) -> u8 {
    match (old.json_type.as_deref(), new.json_type.as_deref()) {
        _ if old == new => 4,
        (before, after) if before == after => match (tag(old), tag(new)) {
            (Some(before), Some(after)) if before == after => 3,
            (Some(before), Some(after)) if before.0 == after.0 => 0,
            _ => 2,
        },
        (None, _) | (_, None) | (Some("integer"), Some("number")) | (Some("number"), Some("integer")) => 1,
        _ => 0,
    }
}

/// The property with a constant by which the branches of a union are told apart.
fn tag<'s>(shape: &'s Shape<'_>) -> Option<(&'s str, &'s str)> {
    let constants = shape.properties.iter().filter(|(_, schema)| schema.len() < 400 && schema.contains("\"const\""));
    constants.into_iter().find_map(|(name, schema)| Some((name.as_str(), json::Object::parse(schema).raw("const")?)))
}

fn name(shape: &Shape<'_>) -> String {
    match (shape.json_type.as_deref(), tag(shape)) {
        (_, Some((name, value))) => format!("the object with {name} {value}"),
        (None, _) => "of any type".into(),
        (Some("null"), _) => "null".into(),
        (Some(name @ ("integer" | "object" | "array")), _) => format!("an {name}"),
        (Some(name), _) => format!("a {}", clip(name, 40)),
    }
}

fn list(values: &IndexSet<&str>) -> String {
    const SHOWN: usize = 8;
    let shown: Vec<_> = values.iter().take(SHOWN).map(|value| clip(value, 60)).collect();
    let more = if values.len() > SHOWN { format!(" and {} more", values.len() - SHOWN) } else { String::new() };
    format!("{}{more}", shown.join(", "))
}
