//! The ways in which a value in a result can be held against what is expected.

use std::cmp::Ordering;

use merak_client::replay::differences;
use merak_wire::Json;
use merak_wire::json::JsonKind;
use merak_wire::mask::markers;
use regex::Regex;

use super::placeholders::fill_text;

merak_wire::named_enum! {
    #[derive(Default)]
    Comparison {
        #[default]
        Equals = "equals",
        Contains = "contains",
        Lacks = "lacks",
        Matches = "matches",
        Length = "length",
        MinLength = "minLength",
        MaxLength = "maxLength",
        Min = "min",
        Max = "max",
        Exists = "exists",
    }
}

impl Comparison {
    /// Why `expected` cannot be compared in this way, if it cannot.
    pub fn refuses(self, expected: Json<'_>) -> Option<String> {
        let wanted = match self {
            Self::Equals | Self::Contains | Self::Lacks => return None,
            Self::Matches => match expected.string() {
                Some(pattern) => {
                    let filled = fill_text(&pattern, |_| Some("value".into()));
                    return Regex::new(&filled).err().map(|error| format!("is a bad pattern: {error}"));
                }
                None => "a pattern in quotes",
            },
            Self::Length | Self::MinLength | Self::MaxLength if expected.text().parse::<u64>().is_err() => {
                "a whole number"
            }
            Self::Min | Self::Max if expected.kind() != JsonKind::Number => "a number",
            Self::Exists if expected.kind() != JsonKind::Boolean => "true or false",
            _ => return None,
        };
        Some(format!("must be {wanted}"))
    }

    pub fn holds(self, found: Option<Json<'_>>, expected: Json<'_>) -> bool {
        let Some(found) = found else { return self == Self::Lacks || (self == Self::Exists && !expected.is_true()) };
        let by_length = || Some(length_of(found)?.cmp(&expected.text().parse().ok()?));
        match self {
            Self::Equals => differences(expected, found).is_empty(),
            Self::Contains => {
                contains(found, expected, false) || items_in(found, expected).is_some_and(|held| !held.contains(&false))
            }
            Self::Lacks => {
                !contains(found, expected, false) && items_in(found, expected).is_none_or(|held| !held.contains(&true))
            }
            Self::Matches => holds_pattern(found, expected, str::to_owned),
            Self::Length => by_length().is_some_and(Ordering::is_eq),
            Self::MinLength => by_length().is_some_and(Ordering::is_ge),
            Self::MaxLength => by_length().is_some_and(Ordering::is_le),
            Self::Min => by_number(found, expected).is_some_and(Ordering::is_ge),
            Self::Max => by_number(found, expected).is_some_and(Ordering::is_le),
            Self::Exists => expected.is_true(),
        }
    }

    /// What follows "expected", where `expected` is the value's text.
    pub fn describe(self, expected: &str) -> String {
        match self {
            Self::Equals => expected.into(),
            Self::Contains => format!("it to contain {expected}"),
            Self::Lacks => format!("it not to contain {expected}"),
            Self::Matches => format!("it to match {expected}"),
            Self::Length => format!("a length of {expected}"),
            Self::MinLength => format!("a length of at least {expected}"),
            Self::MaxLength => format!("a length of at most {expected}"),
            Self::Min => format!("at least {expected}"),
            Self::Max => format!("at most {expected}"),
            Self::Exists => if expected == "true" { "a value" } else { "nothing" }.into(),
        }
    }

    pub fn is_of_length(self) -> bool {
        matches!(self, Self::Length | Self::MinLength | Self::MaxLength)
    }
}

/// The characters of a text, the items of a list, or the members of an object.
pub fn length_of(value: Json<'_>) -> Option<u64> {
    match value.kind() {
        JsonKind::String => Some(value.plain().chars().count() as u64),
        JsonKind::Array | JsonKind::Object => Some(value.children().count() as u64),
        _ => None,
    }
}

/// A marker stands for any text, and `as_pattern` makes a regular expression of what lies between markers.
fn holds_pattern(found: Json<'_>, expected: Json<'_>, as_pattern: fn(&str) -> String) -> bool {
    let (expected, mut pattern, mut read) = (expected.plain(), String::new(), 0);
    for marker in markers(&expected) {
        pattern += &(as_pattern(&expected[read..marker.range.start]) + "(?s:.*)");
        read = marker.range.end;
    }
    Regex::new(&(pattern + &as_pattern(&expected[read..]))).is_ok_and(|pattern| pattern.is_match(&found.plain()))
}

/// Whether each item of an expected list is contained. In a list of lists, such a list is itself one item.
fn items_in(found: Json<'_>, expected: Json<'_>) -> Option<Vec<bool>> {
    let items = Some(expected.items()).filter(|items| !items.is_empty())?;
    let text = found.string().unwrap_or_default();
    let held = Json::parse(&text).ok().filter(|&held| is_container(held)).unwrap_or(found);
    let is_contained = |item: Json<'_>| {
        // A text is looked for in the text itself, but 1 is no item of "[10, 20]".
        let within = if item.kind() == JsonKind::String { found } else { held };
        let holds_lists = within.items().iter().any(|own| own.kind() == JsonKind::Array);
        (!holds_lists).then(|| contains(within, item, false))
    };
    items.into_iter().map(is_contained).collect()
}

/// A text contains a text, a list an item, and an object the members of another. Objects match by those members. A
/// text or a number is also looked for within objects, at any depth and as a key.
fn contains(found: Json<'_>, expected: Json<'_>, is_in_object: bool) -> bool {
    let has_members = |object: Json<'_>| {
        let has =
            |(key, value): (String, Json<'_>)| object.get(&key).is_some_and(|own| differences(value, own).is_empty());
        object.is_object() && expected.is_object() && expected.members().0.into_iter().all(has)
    };
    match found.kind() {
        JsonKind::String
            if Json::parse(&found.plain()).is_ok_and(|held| is_container(held) && contains(held, expected, true)) =>
        {
            true
        }
        JsonKind::String if markers(expected.text()).is_empty() => found.plain().contains(&expected.plain()),
        JsonKind::String => holds_pattern(found, expected, regex::escape),
        JsonKind::Array => found.items().into_iter().any(|item| {
            let is_within = || {
                (is_in_object || is_container(item))
                    && !is_container(expected)
                    && contains(item, expected, is_in_object)
            };
            has_members(item) || differences(expected, item).is_empty() || is_within()
        }),
        JsonKind::Object if is_container(expected) => has_members(found),
        JsonKind::Object => {
            let name = expected.string();
            found
                .members()
                .0
                .into_iter()
                .any(|(key, value)| Some(&key) == name.as_ref() || contains(value, expected, true))
        }
        _ => differences(expected, found).is_empty(),
    }
}

fn is_container(value: Json<'_>) -> bool {
    matches!(value.kind(), JsonKind::Array | JsonKind::Object)
}

/// Whole numbers are compared by their digits, which a float would round.
fn by_number(found: Json<'_>, bound: Json<'_>) -> Option<Ordering> {
    match (found.text().parse::<i128>(), bound.text().parse::<i128>()) {
        (Ok(found), Ok(bound)) => Some(found.cmp(&bound)),
        _ => found.number()?.partial_cmp(&bound.number()?),
    }
}
