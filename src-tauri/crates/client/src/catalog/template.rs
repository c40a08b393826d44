//! URI templates, up to level 4 of RFC 6570.

use indexmap::IndexMap;
use iri_string::spec::UriSpec;
use iri_string::template::UriTemplateStr;
use iri_string::template::simple_context::{SimpleContext, Value};
use merak_base::{Failure, Result};
use merak_wire::Json;
use merak_wire::json::{JsonBuf, JsonKind};
use serde_json::json;

/// Strings, lists and maps fill the variables. Those left out, or null, expand to nothing.
pub fn expand(template: &str, variables: Json<'_>) -> Result<String> {
    let mut context = SimpleContext::new();
    for (name, value) in variables.members().0 {
        let value = match value.kind() {
            JsonKind::Null => Value::Undefined,
            JsonKind::Array => Value::List(value.items().into_iter().map(Json::plain).collect()),
            JsonKind::Object => Value::Assoc(value.members().0.into_iter().map(|(k, v)| (k, v.plain())).collect()),
            _ => Value::String(value.plain()),
        };
        context.insert(name, value);
    }
    let expanded =
        UriTemplateStr::new(template).and_then(|parsed| Ok(parsed.expand::<UriSpec, _>(&context)?.to_string()));
    expanded.map_err(|error| Failure::usage(format!("The URI template {template:?} cannot be filled in: {error}")))
}

/// A schema for the variables. Those with no separator of their own are required, and exploded ones take many values.
pub fn schema(template: &str) -> Option<JsonBuf> {
    UriTemplateStr::new(template).ok()?;
    let (mut properties, mut required) = (IndexMap::new(), indexmap::IndexSet::new());
    for expression in template.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0)) {
        let variables = expression.trim_start_matches(['+', '#', '.', '/', ';', '?', '&']);
        let is_bare = matches!(&expression[..expression.len() - variables.len()], "" | "+");
        for variable in variables.split(',') {
            let (name, text) = (variable.split([':', '*']).next()?, json!({ "type": "string" }));
            let list = json!({ "title": "list", "type": "array", "items": text });
            let map = json!({ "title": "map", "type": "object", "additionalProperties": text });
            let is_exploded = variable.ends_with('*');
            properties.entry(name).or_insert(if is_exploded { json!({ "anyOf": [list, map] }) } else { text });
            required.extend(is_bare.then_some(name));
        }
    }
    Some(json!({ "type": "object", "properties": properties, "required": required }).into())
}
