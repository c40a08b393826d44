//! Walking a tool's JSON Schemas, and naming places in them and in values.

use jsonschema::ValidationError;
use merak_wire::Json;
use merak_wire::json::{JsonKind, Members};
use merak_wire::text::clip;

pub use crate::validation::dialect;
use crate::validation::{self, Mismatch, PathStep};

const MOST_MISMATCHES: usize = 3;

/// The first few places at which a value breaks its schema, as paths from `root`, and how. The rows of a list are one place.
pub fn first_places(mismatches: Vec<Mismatch>, root: &str) -> Vec<(String, String)> {
    let place = |mismatch: Mismatch| (validation::path_text(root, &mismatch.path), mismatch.sentence);
    let mut seen = std::collections::HashSet::new();
    mismatches
        .into_iter()
        .map(place)
        .filter(|(path, _)| seen.insert(without_indexes(path)))
        .take(MOST_MISMATCHES)
        .collect()
}

/// Where a schema breaks its dialect, and how.
pub fn describe(error: &ValidationError<'_>, root: &str) -> (String, String) {
    let step = |step: &str| match step.parse() {
        Ok(index) => PathStep::Index(index),
        Err(_) => PathStep::Key(step.replace("~1", "/").replace("~0", "~")),
    };
    let path: Vec<_> = error.instance_path().as_str().split('/').skip(1).map(step).collect();
    (validation::path_text(root, &path), validation::sentence(error))
}

/// Visits a schema and every schema within it, with its path.
pub fn each_schema<'a>(schema: Json<'a>, path: &str, visit: &mut impl FnMut(&str, Json<'a>, &Members<'a>)) {
    if !schema.is_object() {
        return;
    }
    let members = schema.members();
    visit(path, schema, &members);
    for (keyword, value) in &members.0 {
        match keyword.as_str() {
            "properties" | "patternProperties" | "$defs" | "definitions" | "dependentSchemas" => {
                for (name, inner) in value.members().0 {
                    each_schema(inner, &format!("{path}.{keyword}.{}", clip(&name, 80)), visit);
                }
            }
            "anyOf" | "oneOf" | "allOf" | "prefixItems" | "items" if value.kind() == JsonKind::Array => {
                for (index, inner) in value.items().into_iter().enumerate() {
                    each_schema(inner, &format!("{path}.{keyword}[{index}]"), visit);
                }
            }
            "items" | "additionalProperties" | "contains" | "propertyNames" | "not" | "if" | "then" | "else" => {
                each_schema(*value, &format!("{path}.{keyword}"), visit);
            }
            _ => {}
        }
    }
}

/// Visits every string within a value, keys too, with its path.
pub fn each_string(value: Json<'_>, path: &str, visit: &mut impl FnMut(&str, &str)) {
    if let Some(text) = value.string() {
        return visit(path, &text);
    }
    for (key, member) in value.members().0 {
        let path = format!("{path}{}{}", if path.is_empty() { "" } else { "." }, clip(&key, 80));
        visit(&path, &key);
        each_string(member, &path, visit);
    }
    for (index, item) in value.items().into_iter().enumerate() {
        each_string(item, &format!("{path}[{index}]"), visit);
    }
}

/// A path without its indexes, so that the same fault in each item of a list is one finding.
pub fn without_indexes(path: &str) -> String {
    path.split('[').map(|part| part.split_once(']').map_or(part, |(_, rest)| rest)).collect()
}
