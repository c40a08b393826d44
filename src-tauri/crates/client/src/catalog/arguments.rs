//! Turning what a person typed into the params of a request.

use merak_base::Result;
pub use merak_base::json_input::{parse_meta, parse_object};
use merak_wire::Json;
use merak_wire::json::{JsonBuf, JsonKind, Object};

use super::{ItemKind, template};

/// Bounds the search through schemas that refer to themselves.
const MOST_SCHEMAS_VISITED: usize = 256;

/// Checks that `text` is a JSON object, and says where it is not.
pub fn parse(text: &str) -> Result<Json<'_>> {
    parse_object(text, "The arguments")
}

/// The params that use an item. For a template, `arguments` are its variables.
pub fn params(kind: ItemKind, address: &str, arguments: Json<'_>) -> Result<Object> {
    Ok(match kind {
        ItemKind::Resource => Object::new().with_string("uri", address),
        ItemKind::Template => Object::new().with_string("uri", &template::expand(address, arguments)?),
        ItemKind::Tool | ItemKind::Prompt => {
            Object::new().with_string("name", address).with("arguments", parse(&arguments.compact())?)
        }
    })
}

/// A value from the command line: typed by the tool's schema, else read as JSON, else as a string.
pub fn typed_value(schema: Option<Json<'_>>, key: &str, text: &str) -> JsonBuf {
    let is_whole_number = !text.contains(['.', 'e', 'E']);
    let kinds = schema.map(|root| allowed_kinds(root, key, is_whole_number)).unwrap_or_default();
    let spelled = match text.to_ascii_lowercase() {
        flag if kinds.contains(&JsonKind::Boolean) && !kinds.contains(&JsonKind::String) && is_flag(&flag) => flag,
        _ if kinds.contains(&JsonKind::Number) && !kinds.contains(&JsonKind::String) => as_json_number(text),
        _ => text.into(),
    };
    match Json::parse(&spelled) {
        Ok(json) if !kinds.contains(&JsonKind::String) => json.to_buf(),
        Ok(json) if json.kind() != JsonKind::String && kinds.contains(&json.kind()) => json.to_buf(),
        _ => JsonBuf::string(text),
    }
}

fn is_flag(text: &str) -> bool {
    matches!(text, "true" | "false")
}

/// Respells `+5`, `007` and `.5` as JSON wants them, without going through a float.
fn as_json_number(text: &str) -> String {
    let (sign, digits) = text.strip_prefix('-').map_or(("", text.trim_start_matches('+')), |digits| ("-", digits));
    if !digits.starts_with(['0', '.']) {
        return format!("{sign}{digits}");
    }
    let digits = digits.trim_start_matches('0');
    format!("{sign}{}{digits}", if digits.starts_with(|c: char| c.is_ascii_digit()) { "" } else { "0" })
}

/// An `integer` counts as a number only `with_integers`, so that the version 1.10 stays a string where both are allowed.
fn allowed_kinds(root: Json<'_>, key: &str, with_integers: bool) -> Vec<JsonKind> {
    let objects = alternatives(root, root);
    let declared: Vec<_> = objects.iter().filter_map(|object| object.at(&["properties", key])).collect();
    let schemas = if declared.is_empty() { root.get("additionalProperties").into_iter().collect() } else { declared };
    let mut kinds = Vec::new();
    for schema in schemas.into_iter().flat_map(|schema| alternatives(root, schema)).map(Json::members) {
        let names = schema.get("type").into_iter().chain(schema.items("type")).filter_map(Json::string);
        let names = names.filter(|name| with_integers || name != "integer");
        kinds.extend(names.filter_map(|name| name.replace("integer", "number").parse::<JsonKind>().ok()));
        kinds.extend(schema.items("enum").into_iter().chain(schema.get("const")).map(Json::kind));
    }
    kinds
}

/// A schema, and all that it reaches through local references and combinators.
fn alternatives<'a>(root: Json<'a>, schema: Json<'a>) -> Vec<Json<'a>> {
    let mut found = vec![schema];
    for index in 0..MOST_SCHEMAS_VISITED {
        let Some(members) = found.get(index).map(|schema| schema.members()) else { break };
        found.extend(members.string("$ref").and_then(|reference| resolve(root, &reference)));
        found.extend(["anyOf", "oneOf", "allOf"].into_iter().flat_map(|combinator| members.items(combinator)));
    }
    found
}

fn resolve<'a>(root: Json<'a>, reference: &str) -> Option<Json<'a>> {
    reference.strip_prefix('#')?.split('/').skip(1).try_fold(root, |value, step| {
        let key = step.replace("~1", "/").replace("~0", "~");
        value.get(&key).or_else(|| value.items().get(key.parse::<usize>().ok()?).copied())
    })
}
