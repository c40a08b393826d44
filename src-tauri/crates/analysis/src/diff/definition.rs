//! Two versions of one definition, member by member.

use merak_wire::Json;
use merak_wire::json::quote;

use super::schema::{self, Flow};
use super::{ChangeDetail, Subject};
use crate::json::{self, Object};

const APP_PATHS: [&str; 3] = ["_meta.ui.resourceUri", "_meta.ui/resourceUri", "_meta.openai/outputTemplate"];

pub fn compare(subject: Subject, before: &str, after: &str) -> Vec<ChangeDetail> {
    let (old, new, mut details) = (Object::parse(before), Object::parse(after), Vec::new());
    for key in keys_of_both(&old, &new) {
        match (subject, key, given(&old, key), given(&new, key)) {
            (_, _, before, after) if before == after => {}
            (Subject::Tool, "inputSchema", Some(before), Some(after)) => {
                details.extend(schema::compare("arguments", Flow::Input, before, after));
                // It allows more, but clients refuse a list with such a tool.
                let [before, after] = [before, after].map(Object::parse);
                if before.raw("type") == Some("\"object\"") && after.raw("type").is_none() {
                    details.push(ChangeDetail::of_value("inputSchema.type", before.raw("type"), None, true));
                }
            }
            (Subject::Tool, "outputSchema", Some(before), Some(after)) => {
                details.extend(schema::compare("result", Flow::Output, before, after));
            }
            (Subject::Prompt, "arguments", ..) => {
                let [before, after] = [&old, &new].map(schema_of_prompt);
                details.extend(schema::compare("arguments", Flow::Input, &before, &after));
            }
            (_, _, before, after) => compare_values(key, before, after, &mut details),
        }
    }
    // An app that is still named under another key has only moved.
    let is_app_lost = !names_app(&new) && (names_app(&old) || (names_template(&old) && !names_template(&new)));
    for detail in details.iter_mut().filter(|detail| APP_PATHS.contains(&detail.path.as_str())) {
        detail.breaking = is_app_lost && detail.before.is_some();
    }
    details
}

/// Serialisers differ in whether they leave out a member that has no value, or write `null`.
fn given<'a>(object: &Object<'a>, key: &str) -> Option<&'a str> {
    object.raw(key).filter(|text| *text != "null")
}

fn names_app(tool: &Object<'_>) -> bool {
    let meta = tool.object("_meta");
    meta.object("ui").string("resourceUri").or(meta.string("ui/resourceUri")).is_some()
}

/// An app for ChatGPT alone.
fn names_template(tool: &Object<'_>) -> bool {
    tool.object("_meta").string("openai/outputTemplate").is_some()
}

/// A member of the server's greeting.
pub fn compare_about(key: &str, before: Option<&str>, after: Option<&str>) -> Vec<ChangeDetail> {
    let mut details = Vec::new();
    compare_values(key, before, after, &mut details);
    details
}

fn compare_values(path: &str, before: Option<&str>, after: Option<&str>, details: &mut Vec<ChangeDetail>) {
    if before == after {
        return;
    }
    // These hold members that count on their own, even where the holder is new.
    let is_holder = matches!(path, "annotations" | "execution" | "_meta" | "_meta.ui");
    let opens = |side: Option<&str>| side.map_or(is_holder, |text| text.starts_with('{'));
    if !opens(before) || !opens(after) {
        return details.push(ChangeDetail::of_value(path, before, after, breaks(path, before, after)));
    }
    let [old, new] = [before, after].map(|side| side.map(Object::parse).unwrap_or_default());
    for key in keys_of_both(&old, &new) {
        compare_values(&format!("{path}.{key}"), given(&old, key), given(&new, key), details);
    }
}

fn breaks(path: &str, before: Option<&str>, after: Option<&str>) -> bool {
    let is_on = |side: Option<&str>| side.is_some_and(|text| text != "false");
    match path {
        "outputSchema" => after.is_none(),
        "inputSchema" => after.is_none_or(|schema| {
            schema::compare(path, Flow::Input, r#"{"type":"object"}"#, schema).iter().any(|detail| detail.breaking)
        }),
        "mimeType" => {
            before.zip(after).is_some_and(|(before, after)| plain_mime_type(before) != plain_mime_type(after))
        }
        // These only hold capabilities.
        "capabilities.experimental" | "capabilities.extensions" if before == Some("{}") => false,
        "execution.taskSupport" => matches!(
            [before, after].map(|side| side.unwrap_or("\"forbidden\"").trim_matches('"')),
            [_, "required"] | ["optional" | "required", "forbidden"]
        ),
        "_meta.ui.visibility" => {
            let sees = |side: Option<&str>, who| side.is_none_or(|list| json::array(list).contains(&who));
            ["\"model\"", "\"app\""].into_iter().any(|who| sees(before, who) && !sees(after, who))
        }
        // Dates in JSON strings sort as text. Clients that came for the newer revision lose it.
        "protocolVersion" => after < before,
        _ => path.starts_with("capabilities") && is_on(before) && !is_on(after),
    }
}

/// JSON text is UTF-8 whether its type says so or not.
fn plain_mime_type(mime_type: &str) -> String {
    mime_type.to_lowercase().replace(' ', "").replace(";charset=utf-8", "")
}

fn keys_of_both<'o>(old: &'o Object<'_>, new: &'o Object<'_>) -> impl Iterator<Item = &'o str> {
    let added = new.members().filter(|(key, _)| old.raw(key).is_none());
    old.members().map(|(key, _)| key).chain(added.map(|(key, _)| key))
}

fn schema_of_prompt(prompt: &Object<'_>) -> String {
    let (mut properties, mut required) = (Vec::new(), Vec::new());
    for argument in prompt.array("arguments").into_iter().filter_map(Json::leading) {
        let members = argument.members();
        let name = quote(&members.string("name").unwrap_or_default());
        let words = members.0.iter().filter(|(key, _)| key != "name" && key != "required");
        let words: Vec<_> = words.map(|(key, value)| format!("{}:{value}", quote(key))).collect();
        properties.push(format!("{name}:{{{}}}", words.join(",")));
        required.extend(members.get("required").is_some_and(Json::is_true).then_some(name));
    }
    format!("{{\"properties\":{{{}}},\"required\":[{}]}}", properties.join(","), required.join(","))
}
