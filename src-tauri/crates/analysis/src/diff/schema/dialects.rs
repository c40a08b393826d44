//! Keywords that are no part of JSON Schema, but that pydantic and OpenAPI write and their servers enforce.

use std::collections::HashSet;

use serde_json::Value;

use super::decimal::Decimal;
use super::documents::REFERENCES;
use crate::json;

/// Pydantic leaves a bound under its own name where it stands on a union or a validator.
const BOUNDS: [(&str, &str); 5] = [
    ("ge", "minimum"),
    ("gt", "exclusiveMinimum"),
    ("le", "maximum"),
    ("lt", "exclusiveMaximum"),
    ("multiple_of", "multipleOf"),
];

const NULLABLE_TYPES: [&str; 6] = [
    r#"["array","null"]"#,
    r#"["boolean","null"]"#,
    r#"["integer","null"]"#,
    r#"["number","null"]"#,
    r#"["object","null"]"#,
    r#"["string","null"]"#,
];

/// Which of these keywords count. Servers and clients differ in that.
#[derive(Clone, Copy)]
pub struct Dialect {
    pub bounds: bool,
    pub discriminator: bool,
    pub nullable: bool,
}

impl Dialect {
    pub const WHOLE: Self = Self { bounds: true, discriminator: true, nullable: true };

    /// A schema's keywords in the standard's words. Of `discriminator`, only the name of its property is left.
    pub fn keywords<'s, 'a>(self, schema: &'s json::Object<'a>) -> impl Iterator<Item = (&'s str, &'a str)> {
        schema.members().filter_map(move |(key, text)| match key {
            "discriminator" => Some((key, schema.object(key).raw("propertyName").filter(|_| self.discriminator)?)),
            "type" if self.nullable && schema.raw("nullable") == Some("true") => {
                Some((key, NULLABLE_TYPES.into_iter().find(|types| types[1..].starts_with(text)).unwrap_or(text)))
            }
            _ => {
                let standard = BOUNDS.into_iter().find(|(own, _)| *own == key).map(|(_, standard)| standard);
                let is_free = |standard: &&str| schema.raw(standard).is_none() && Decimal::parse(text).is_some();
                Some((standard.filter(|_| self.bounds).filter(is_free).unwrap_or(key), text))
            }
        })
    }
}

/// Whether each `discriminator` of the new schema stood at the same place in the old one, with the same tag.
pub fn adds_no_discriminator(before: &str, after: &str) -> bool {
    if !after.contains("\"discriminator\"") {
        return true;
    }
    let read = |text| serde_json::from_str::<Value>(text).ok();
    let Some((before, after)) = read(before).zip(read(after)) else { return false };
    let (mut new_references, mut followed) = (Vec::new(), HashSet::new());
    let mut adds_none = adds_none_in_place(&before, &after, &mut new_references);
    // All that a new reference leads to is new at its place.
    while adds_none && let Some(reference) = new_references.pop() {
        if followed.insert(reference) {
            let target = reference.strip_prefix('#').and_then(|pointer| after.pointer(pointer));
            adds_none = target.is_some_and(|target| adds_none_in_place(&Value::Null, target, &mut new_references));
        }
    }
    adds_none
}

fn adds_none_in_place<'a>(before: &Value, after: &'a Value, new_references: &mut Vec<&'a str>) -> bool {
    let tag = |schema: &Value| schema["discriminator"]["propertyName"].as_str().map(str::to_owned);
    match after {
        Value::Array(items) => {
            items.iter().enumerate().all(|(at, item)| adds_none_in_place(&before[at], item, new_references))
        }
        Value::Object(members) => {
            let changed = REFERENCES.into_iter().filter(|key| after[key] != before[key]);
            new_references.extend(changed.filter_map(|key| after[key].as_str()));
            tag(after).is_none_or(|new| tag(before) == Some(new))
                && members.iter().all(|(key, member)| adds_none_in_place(&before[key], member, new_references))
        }
        _ => true,
    }
}
