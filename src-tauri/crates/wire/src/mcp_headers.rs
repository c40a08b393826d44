//! The `Mcp-*` headers in which a 2026-07-28 POST repeats parts of its body for proxies.

use std::collections::HashSet;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::json::{Json, JsonKind};

const MARK: &str = "x-mcp-header";

pub type Header = (String, String);

pub fn for_message(method: &str, params: Json<'_>) -> Vec<Header> {
    let name_key = match method {
        "tools/call" | "prompts/get" => Some("name"),
        "resources/read" => Some("uri"),
        _ => method.starts_with("tasks/").then_some("taskId"),
    };
    let name = name_key.and_then(|key| params.get(key)?.string()).map(|name| ("mcp-name".into(), encode(&name)));
    std::iter::once(("mcp-method".into(), encode(method))).chain(name).collect()
}

/// The headers for the arguments that a tool's schema marks. A schema with a bad mark yields none.
pub fn for_arguments(schema: Json<'_>, arguments: Json<'_>) -> Vec<Header> {
    let header = |(name, path): (String, Vec<String>)| {
        let value = path.iter().try_fold(arguments, |value, key| value.get(key))?;
        matches!(value.kind(), JsonKind::String | JsonKind::Number | JsonKind::Boolean)
            .then(|| (format!("mcp-param-{name}"), encode(&value.plain())))
    };
    marked_properties(schema).unwrap_or_default().into_iter().filter_map(header).collect()
}

/// Each marked property's header name and path, or the rule that a mark breaks.
pub fn marked_properties(schema: Json<'_>) -> Result<Vec<(String, Vec<String>)>, String> {
    let mut marked = Vec::new();
    if schema.text().contains(MARK) {
        collect(schema, Some(Vec::new()), &mut marked)?;
    }
    let mut seen = HashSet::new();
    match marked.iter().find(|(name, _)| !seen.insert(name.to_ascii_lowercase())) {
        Some((name, _)) => Err(format!("{MARK} {name:?} is used twice")),
        None => Ok(marked),
    }
}

/// `path` is absent once the way down has left plain `properties`.
fn collect(schema: Json<'_>, path: Option<Vec<String>>, marked: &mut Vec<(String, Vec<String>)>) -> Result<(), String> {
    schema.items().into_iter().try_for_each(|branch| collect(branch, None, marked))?;
    for (keyword, value) in schema.members().0 {
        match keyword.as_str() {
            MARK => marked.push(check_mark(schema, value, path.clone())?),
            "properties" | "patternProperties" | "$defs" | "definitions" | "dependentSchemas" => {
                for (key, property) in value.members().0 {
                    let path = path.clone().filter(|_| keyword == "properties").map(|path| [path, vec![key]].concat());
                    collect(property, path, marked)?;
                }
            }
            "const" | "default" | "enum" | "examples" => {}
            _ => collect(value, None, marked)?,
        }
    }
    Ok(())
}

fn check_mark(schema: Json<'_>, mark: Json<'_>, path: Option<Vec<String>>) -> Result<(String, Vec<String>), String> {
    let is_token_byte = |byte: u8| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte);
    let name = mark.string().filter(|name| !name.is_empty() && name.bytes().all(is_token_byte));
    let name = name.ok_or_else(|| format!("{MARK} {mark} is not a valid header name"))?;
    let path = path.filter(|path| !path.is_empty());
    let path =
        path.ok_or_else(|| format!("{MARK} {mark} is on a schema that is not reached through properties alone"))?;
    let declared = schema.get("type").into_iter().flat_map(|types| [types.items(), vec![types]].concat());
    let types: Vec<_> = declared.filter_map(Json::string).filter(|name| name != "null").collect();
    if types.is_empty() || !types.iter().all(|name| matches!(name.as_str(), "string" | "integer" | "boolean")) {
        return Err(format!("{MARK} {mark} is on a property that is not a string, integer or boolean"));
    }
    Ok((name, path))
}

/// The text that a header's value stands for.
pub(crate) fn decode(value: &str) -> String {
    let encoded = value.strip_prefix("=?base64?").and_then(|rest| rest.strip_suffix("?="));
    let decoded = encoded.and_then(|encoded| String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok());
    decoded.unwrap_or_else(|| value.into())
}

fn encode(value: &str) -> String {
    let looks_encoded = value.starts_with("=?base64?") && value.ends_with("?=");
    if looks_encoded || value.trim_matches(' ') != value || !value.bytes().all(|byte| (0x20..0x7f).contains(&byte)) {
        format!("=?base64?{}?=", BASE64_STANDARD.encode(value))
    } else {
        value.into()
    }
}
