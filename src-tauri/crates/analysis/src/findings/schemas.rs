//! A tool's JSON Schemas: walking them, and checking values against them. No reference is ever fetched.

use jsonschema::{Draft, ValidationError, Validator};
use merak_wire::Json;
use merak_wire::json::{JsonKind, Members};
use merak_wire::text::clip;
use serde_json::Value;

/// A larger value would take many times its size to hold while it is checked.
const LARGEST_CHECKED_BYTES: usize = 16 << 20;
const MOST_MISMATCHES: usize = 3;

/// The dialect that a schema names, if it is one of the published ones.
pub fn dialect(schema: Json<'_>) -> Option<Draft> {
    let named = schema.get("$schema")?.string()?;
    let drafts = [
        ("draft-04", Draft::Draft4),
        ("draft-06", Draft::Draft6),
        ("draft-07", Draft::Draft7),
        ("2019-09", Draft::Draft201909),
        ("2020-12", Draft::Draft202012),
    ];
    drafts.into_iter().find(|(name, _)| named.contains(name)).map(|(_, draft)| draft)
}

/// `None` for a schema that holds what serde cannot, such as half a surrogate pair.
pub fn compile(schema: Json<'_>) -> Option<Result<Validator, ValidationError<'static>>> {
    let value = serde_json::from_str(schema.text()).ok()?;
    let build = |draft| jsonschema::options().offline().with_draft(draft).should_validate_formats(false).build(&value);
    Some(match dialect(schema) {
        Some(draft) => build(draft),
        None => build(Draft::Draft202012).or_else(|error| build(Draft::Draft7).map_err(|_| error)),
    })
}

/// Where `value` breaks a schema, as paths from `root`, and how.
pub fn mismatches(validator: &Validator, value: Json<'_>, root: &str) -> Vec<(String, String)> {
    let text = Some(value.text()).filter(|text| text.len() <= LARGEST_CHECKED_BYTES);
    let Some(value) = text.and_then(|text| serde_json::from_str::<Value>(text).ok()) else { return Vec::new() };
    if validator.is_valid(&value) {
        return Vec::new();
    }
    // A masked secret is not what travelled.
    let is_real =
        |error: &ValidationError<'_>| !error.instance().as_str().is_some_and(|text| text.contains("[masked:"));
    let errors = validator.iter_errors(&value).filter(is_real).take(MOST_MISMATCHES);
    errors.map(|error| describe(&error, root)).collect()
}

pub fn describe(error: &ValidationError<'_>, root: &str) -> (String, String) {
    let step = |step: &str| match step.parse::<usize>() {
        Ok(index) => format!("[{index}]"),
        Err(_) => format!(".{}", clip(&step.replace("~1", "/").replace("~0", "~"), 60)),
    };
    let path: String = error.instance_path().as_str().split('/').skip(1).map(step).collect();
    let shown = match error.instance().as_ref() {
        Value::Object(_) => "the object".into(),
        Value::Array(_) => "the array".into(),
        Value::String(text) => format!("{:?}", clip(text, 60)),
        scalar => scalar.to_string(),
    };
    (format!("{root}{path}"), clip(&error.masked_with(shown).to_string(), 240).into())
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
