//! What follows from the limits on a number, on a string, or on the size of a value.

use super::alternatives::{Alternative, Type};
use super::decimal::Decimal;
use super::documents::{Documents, Schema};
use crate::json;

/// A lower bound. An upper bound is a lower bound on the negated number.
struct Bound {
    number: Decimal,
    is_exclusive: bool,
}

#[derive(Clone, Copy)]
enum Side {
    Lower,
    Upper,
}

impl Bound {
    fn read(text: &str, side: Side, is_exclusive: bool) -> Option<Self> {
        let number = Decimal::parse(text)?;
        Some(Self { number: if matches!(side, Side::Upper) { number.negated() } else { number }, is_exclusive })
    }

    fn all_of(schema: &Schema<'_>, side: Side) -> Vec<Self> {
        let [closed, open] = match side {
            Side::Lower => ["minimum", "exclusiveMinimum"].map(|key| schema.text(key)),
            Side::Upper => ["maximum", "exclusiveMaximum"].map(|key| schema.text(key)),
        };
        // In draft 4, `exclusiveMinimum` is a flag on `minimum`.
        let bounds = [(closed, open == Some("true")), (open, true)];
        bounds.into_iter().filter_map(|(text, is_exclusive)| Self::read(text?, side, is_exclusive)).collect()
    }

    fn least_integer(&self) -> Option<i128> {
        Some(self.number.floor()? + i128::from(self.is_exclusive || !self.number.is_whole()))
    }

    fn implies(&self, other: &Self, is_integer: bool) -> bool {
        match self.least_integer().zip(other.least_integer()).filter(|_| is_integer) {
            Some((own, other)) => own >= other,
            None => (&self.number, self.is_exclusive) >= (&other.number, other.is_exclusive),
        }
    }
}

fn is_bounded_by(case: &Alternative<'_>, side: Side, wanted: &Bound) -> bool {
    let of_value = case.value().and_then(|value| Bound::read(value, side, false));
    let mut known = case.layers.iter().flat_map(|layer| Bound::all_of(layer, side)).chain(of_value);
    known.any(|own| own.implies(wanted, case.json_type == Some(Type::Integer)))
}

pub fn number_meets(case: &Alternative<'_>, schema: &Schema<'_>) -> bool {
    let is_within = |side| Bound::all_of(schema, side).iter().all(|wanted| is_bounded_by(case, side, wanted));
    let is_multiple = |step: Decimal| {
        let known =
            case.texts("multipleOf").chain(case.value()).chain((case.json_type == Some(Type::Integer)).then_some("1"));
        known.filter_map(Decimal::parse).any(|own| own.is_multiple_of(&step))
    };
    is_within(Side::Lower)
        && is_within(Side::Upper)
        && schema.text("multipleOf").and_then(Decimal::parse).is_none_or(is_multiple)
        && has_format(case, schema)
}

pub fn is_impossible_number(case: &Alternative<'_>) -> bool {
    [(Side::Lower, Side::Upper), (Side::Upper, Side::Lower)].into_iter().any(|(side, other_side)| {
        case.layers.iter().flat_map(|layer| Bound::all_of(layer, side)).any(|bound| {
            is_bounded_by(
                case,
                other_side,
                &Bound { number: bound.number.negated(), is_exclusive: !bound.is_exclusive },
            )
        })
    })
}

pub fn string_meets(case: &Alternative<'_>, schema: &Schema<'_>, documents: &Documents<'_>) -> bool {
    let has_pattern = |pattern| {
        case.texts("pattern").any(|own| own == pattern) || value_matches(case, pattern, documents) == Some(true)
    };
    schema.text("pattern").is_none_or(has_pattern) && has_format(case, schema)
}

pub fn is_impossible_string(case: &Alternative<'_>, documents: &Documents<'_>) -> bool {
    case.texts("pattern").any(|pattern| value_matches(case, pattern, documents) == Some(false))
}

fn value_matches(case: &Alternative<'_>, pattern: &str, documents: &Documents<'_>) -> Option<bool> {
    documents.matches(&json::string(pattern)?, &json::string(case.value()?)?)
}

/// Many servers enforce these, although the standard does not ask them to.
fn has_format(case: &Alternative<'_>, schema: &Schema<'_>) -> bool {
    let is_met = |key| schema.text(key).is_none_or(|wanted| case.texts(key).any(|own| own == wanted));
    ["format", "contentEncoding", "contentMediaType"].into_iter().all(is_met)
}

fn size_keywords(case: &Alternative<'_>) -> Option<[&'static str; 2]> {
    match case.json_type? {
        Type::String => Some(["minLength", "maxLength"]),
        Type::Array => Some(["minItems", "maxItems"]),
        Type::Object => Some(["minProperties", "maxProperties"]),
        _ => None,
    }
}

/// The least and the most characters, items or members.
pub fn size_range(case: &Alternative<'_>) -> [f64; 2] {
    let Some([least, most]) = size_keywords(case) else { return [0.0, f64::INFINITY] };
    let length = case.value().and_then(json::string).map(|text| text.chars().count() as f64);
    let required = if case.json_type == Some(Type::Object) { case.required().len() as f64 } else { 0.0 };
    let counts = |key| case.layers.iter().filter_map(move |layer| layer.count(key)).chain(length);
    [counts(least).fold(required, f64::max), counts(most).fold(f64::INFINITY, f64::min)]
}

pub fn size_meets(case: &Alternative<'_>, schema: &Schema<'_>) -> bool {
    size_keywords(case).is_none_or(|[least, most]| {
        schema.count(least).is_none_or(|least| size_range(case)[0] >= least)
            && schema.count(most).is_none_or(|most| size_range(case)[1] <= most)
    })
}
