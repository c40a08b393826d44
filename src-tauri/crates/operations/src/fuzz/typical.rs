//! Ordinary values for a schema, from which each case then departs.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

use super::pattern::text_matching;
use super::seen::SeenValues;
use super::shape::{Form, Shapes, number};

/// Deeper than this, only what is required is filled in.
const DEEPEST_OPTIONAL: usize = 3;
const DEEPEST: usize = 10;
const CHARACTERS_A_VISIT: usize = 100;
pub const MOST_ITEMS: usize = 1000;
pub const MOST_CHARACTERS: usize = 100_000;

/// Addresses are reserved ones, which lead nowhere.
const BY_FORMAT: [(&str, &str); 12] = [
    ("date-time", "2026-01-15T10:30:00Z"),
    ("date", "2026-01-15"),
    ("time", "10:30:00Z"),
    ("duration", "PT1S"),
    ("email", "someone@example.invalid"),
    ("hostname", "example.invalid"),
    ("ipv4", "192.0.2.1"),
    ("ipv6", "2001:db8::1"),
    ("uri", "https://example.invalid/"),
    ("url", "https://example.invalid/"),
    ("uuid", "3f2b8c1e-7a4d-4e9b-9c55-0d6a1b2c3d4e"),
    ("timezone", "Europe/London"),
];

pub struct Typical<'a> {
    pub shapes: &'a Shapes<'a>,
    pub seen: &'a SeenValues,
    pub fills_optional: bool,
}

/// Where a value stands.
#[derive(Clone, Copy, Default)]
pub struct Spot<'a> {
    /// That of the nearest property.
    pub name: &'a str,
    pub depth: usize,
    /// Its place in a list, whose items must often differ.
    pub index: usize,
}

/// Whether a number says how long the tool is to take. A tool that then takes long does not hang.
pub fn asks_for_a_wait(name: &str, form: &Form<'_>) -> bool {
    matches!(form.kind(), "integer" | "number") && names_a_wait(name)
}

fn names_a_wait(name: &str) -> bool {
    static WAIT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i:duration|delay|sleep|wait|^seconds$|^millis|^ms$)").expect("the pattern is valid")
    });
    // Such as the length of a meeting.
    static NO_WAIT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)duration_?(?:in_?)?(?:min|hour|day|week|month)|wait_?list").expect("the pattern is valid")
    });
    WAIT.is_match(&NO_WAIT.replace(name, "_"))
}

/// Whether an object or a list would have the tool take long.
pub fn holds_a_wait(value: &Value) -> bool {
    let is_wait = |(name, member): (&String, &Value)| {
        (member.as_f64().is_some_and(|wait| wait > 0.0) && names_a_wait(name)) || holds_a_wait(member)
    };
    match value {
        Value::Object(members) => members.iter().any(is_wait),
        Value::Array(items) => items.iter().any(holds_a_wait),
        _ => false,
    }
}

impl<'a> Typical<'a> {
    pub fn of(&self, schema: &'a Value, spot: Spot<'a>) -> Value {
        let mut forms = self.shapes.forms(schema);
        // Far down, null or a scalar is what ends a schema that refers to itself.
        if spot.depth > DEEPEST_OPTIONAL {
            forms.sort_by_key(|form| matches!(form.kind(), "object" | "array"));
        }
        let value =
            forms.first().filter(|_| spot.depth <= DEEPEST).map_or(Value::Null, |form| self.of_form(form, spot));
        self.shapes.spend(value.as_str().map_or(0, str::len) / CHARACTERS_A_VISIT);
        value
    }

    pub fn of_form(&self, form: &Form<'a>, spot: Spot<'a>) -> Value {
        if let members @ [_, ..] = form.members() {
            return members[spot.index % members.len()].clone();
        }
        if asks_for_a_wait(spot.name, form) {
            return number(within_bounds(form, 0.0));
        }
        let suggested = self.seen.named(spot.name).iter().chain(form.list("examples"));
        let suggested = suggested.chain(self.seen.any_id_for(spot.name)).chain(form.get("default"));
        let is_of_kind = |value: &&Value| match form.kind() {
            "string" => value.is_string(),
            "integer" => value.is_i64() || value.is_u64(),
            "number" => value.is_number(),
            // The full arguments are made up, so that they have every place.
            "array" if !self.fills_optional => value.get(0).is_some(),
            "object" if !self.fills_optional && spot.depth > 0 => {
                value.as_object().is_some_and(|object| !object.is_empty())
            }
            _ => false,
        };
        if let Some(value) = suggested.filter(is_of_kind).filter(|value| !holds_a_wait(value)).nth(spot.index) {
            return value.clone();
        }
        match form.kind() {
            "object" => self.object(form, spot.depth).into(),
            "array" => {
                let least = form.size("minItems").unwrap_or(0).max(form.list("prefixItems").len());
                let wanted = least.max(usize::from(spot.depth <= DEEPEST_OPTIONAL));
                self.array(form, spot, wanted.min(form.size("maxItems").unwrap_or(usize::MAX)))
            }
            "integer" | "number" => number(within_bounds(form, spot.index as f64 + 1.0)),
            "boolean" => false.into(),
            "null" => Value::Null,
            _ => text(form, spot).into(),
        }
    }

    pub fn array(&self, form: &Form<'a>, spot: Spot<'a>, length: usize) -> Value {
        let item = |index| self.of(form.item(index), Spot { depth: spot.depth + 1, index, ..spot });
        (0..length.min(MOST_ITEMS)).map(item).collect()
    }

    fn object(&self, form: &Form<'a>, depth: usize) -> Map<String, Value> {
        let mut object = Map::new();
        for property in form.properties() {
            let is_wait = || self.shapes.forms(property.schema).iter().any(|form| asks_for_a_wait(property.name, form));
            if property.is_required || (depth < DEEPEST_OPTIONAL && (self.fills_optional || is_wait())) {
                let spot = Spot { name: property.name, depth: depth + 1, index: 0 };
                object.insert(property.name.into(), self.of(property.schema, spot));
            }
        }
        object
    }
}

fn within_bounds(form: &Form<'_>, wanted: f64) -> f64 {
    let (least, most) = form.bounds();
    let value = wanted.min(most.unwrap_or(f64::MAX)).max(least.unwrap_or(f64::MIN));
    let step = form.get("multipleOf").and_then(Value::as_f64).or((form.kind() == "integer").then_some(1.0));
    step.filter(|step| *step > 0.0).map_or(value, |step| (value / step).ceil() * step)
}

fn text(form: &Form<'_>, spot: Spot<'_>) -> String {
    let (format, name) = (form.get("format").and_then(Value::as_str), spot.name.to_lowercase());
    let by_format = BY_FORMAT.iter().find(|(known, _)| format == Some(known));
    if let Some((_, text)) = by_format {
        return (*text).into();
    }
    let (least, most) = (form.size("minLength").unwrap_or(0), form.size("maxLength").unwrap_or(usize::MAX));
    let fits = |text: &String| (least..=most).contains(&text.chars().count());
    let matching = form.get("pattern").and_then(Value::as_str).and_then(|pattern| {
        [1 + spot.index, least, 0].into_iter().filter_map(|repeats| text_matching(pattern, repeats as u32)).find(fits)
    });
    let by_name = || {
        BY_FORMAT.iter().find(|(known, _)| name.rsplit('_').next() == Some(known)).map(|(_, text)| (*text).to_owned())
    };
    matching.or_else(|| by_name().filter(fits)).unwrap_or_else(|| {
        let word = if spot.index == 0 { "example".into() } else { format!("{}example", spot.index) };
        word.chars().cycle().take(word.len().min(most).max(least).min(MOST_CHARACTERS)).collect()
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_wait_is_known_by_its_name_and_within_an_example() {
        assert!(["waiting_time", "maxwait", "sleep_duration_minutes", "durationMs"].into_iter().all(names_a_wait));
        assert!(!["duration_minutes", "durationInDays", "waitlist_id"].into_iter().any(names_a_wait));
        assert!(holds_a_wait(&json!({ "polls": [{ "delay_ms": 20 }] })) && !holds_a_wait(&json!({ "delay_ms": 0 })));
    }
}
