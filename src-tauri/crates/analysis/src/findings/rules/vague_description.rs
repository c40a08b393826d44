use heck::ToSnakeCase;
use rust_stemmers::{Algorithm, Stemmer};

use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "vague-description",
    group: RuleGroup::Context,
    severity: Severity::Warning,
    summary: "A description that is a placeholder or adds nothing to the name, or an argument such as `data` with none.",
    fix: "Say what the name does not: when to use it, what it takes and what it returns.",
    basis: Basis::Own,
    subject: Subject::Tools,
    check: Check::Listed(check),
};

/// Words that say nothing about a tool.
const FILLERS: [&str; 26] = [
    "a",
    "an",
    "the",
    "this",
    "that",
    "is",
    "for",
    "to",
    "of",
    "it",
    "tool",
    "function",
    "method",
    "do",
    "does",
    "stuff",
    "thing",
    "things",
    "something",
    "some",
    "todo",
    "tbd",
    "description",
    "here",
    "helper",
    "placeholder",
];
const VAGUE_NAMES: [&str; 10] =
    ["data", "input", "value", "arg", "args", "param", "params", "payload", "options", "kwargs"];

fn check(listed: &Listed<'_>, hits: &mut Hits) {
    let stemmer = Stemmer::create(Algorithm::English);
    for tool in listed.tools_for_model() {
        let description = tool.string("description").unwrap_or_default();
        // Only a short text can be this empty, and only in English can that be told.
        if !description.trim().is_empty() && description.len() < 200 && description.is_ascii() {
            let stems = |text: &str| -> Vec<String> {
                let words = text.to_snake_case();
                let words = words.split('_').filter(|word| !word.is_empty() && !FILLERS.contains(word));
                words.map(|word| stemmer.stem(word).into()).collect()
            };
            let (named, said) = (stems(&tool.key), stems(&description));
            if said.iter().all(|stem| named.contains(stem)) {
                let problem = format!("has the description {description:?}, which adds nothing to its name");
                hits.on(tool, "description", problem).only(if said.is_empty() {
                    Severity::Warning
                } else {
                    Severity::Info
                });
            }
        }
        let properties = tool.get("inputSchema").and_then(|schema| schema.get("properties"));
        for (name, schema) in properties.map(Json::members).unwrap_or_default().0 {
            let explains = ["description", "enum", "const", "properties", "$ref", "anyOf", "oneOf", "format"];
            let is_bare = || explains.iter().all(|member| schema.get(member).is_none());
            if VAGUE_NAMES.contains(&name.as_str()) && !description.to_lowercase().contains(&name) && is_bare() {
                let problem = format!("has the argument {name:?}, and nothing says what goes into it");
                hits.on(tool, &format!("inputSchema.properties.{name}"), problem).only(Severity::Info);
            }
        }
    }
}
