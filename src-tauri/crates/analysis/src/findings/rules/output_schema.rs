use merak_wire::json::Members;

use super::prelude::*;
use crate::validation::Validity;

pub const RULE: Rule = Rule {
    id: "output-schema",
    group: RuleGroup::Protocol,
    severity: Severity::Error,
    summary: "A result without the `structuredContent` that its tool's `outputSchema` promises, or with one that breaks it.",
    fix: "Return structuredContent that fits the outputSchema, or change the schema. A failure needs isError instead.",
    basis: Basis::Legacy("server/tools"),
    subject: Subject::ToolResults,
    check: Check::Traffic(check),
};

fn check(event: &Event<'_>, hits: &mut Hits) {
    let Some((asked, result, Some(tool))) = event.tool_result() else { return };
    let has_schemas = asked.revision.is_none_or(Revision::has_output_schemas);
    let Some(schema) = tool.schema("outputSchema").filter(|_| has_schemas) else { return };
    if result.get("isError").is_some_and(Json::is_true) {
        if let Some(why) = refusal_by_sdk(result, tool) {
            let message = format!(
                "The result of {:?} breaks its outputSchema, so its SDK sent an error",
                clip(&asked.target, 80)
            );
            let hit = hits.add(format!("{message}: {}", clip(&why, 200)));
            asked.claim(hit).fold(format!("{} by its SDK", asked.target));
        }
        return;
    }
    let faults = match result.get("structuredContent").map(|structured| schema.validate(structured)) {
        None => vec![(ROOT.into(), "it is missing".into())],
        Some(Validity::Valid) => return,
        Some(Validity::Invalid(mut mismatches)) => {
            // Those that every host refuses come first.
            mismatches.sort_by_key(|mismatch| may_match_in_python(&mismatch.sentence));
            schemas::first_places(mismatches, ROOT)
        }
        Some(Validity::NotChecked(reason)) => {
            let tool = clip(&asked.target, 80);
            asked.claim(hits.not_checked(format!("The result of {tool:?} was not held to its outputSchema: {reason}")));
            return;
        }
    };
    for (path, problem) in faults {
        let hit = hits
            .add(format!("The result of {:?} breaks its outputSchema at {path}: {problem}", clip(&asked.target, 80)));
        let limits = hosts::limits(Aspect::OutputMismatch);
        let limits = limits.filter(|limit| !(limit.host == "Python SDK" && may_match_in_python(&problem)));
        asked.claim(hit).at(format!("{}: {path}", asked.label())).limit(limits);
        hit.fold(format!("{} {} {}", asked.target, schemas::without_indexes(&path), may_match_in_python(&problem)));
    }
}

/// In Python, `\w` and `\d` take the letters and digits of every script. In JSON Schema they take only ASCII's.
fn may_match_in_python(problem: &str) -> bool {
    let has_class = |pattern: &str| [r"\w", r"\d", r"\b"].iter().any(|class| pattern.contains(class));
    problem.rsplit_once(" does not match ").is_some_and(|(value, pattern)| !value.is_ascii() && has_class(pattern))
}

/// The official SDKs check a result themselves, and put these words in its place.
fn refusal_by_sdk(result: &Members<'_>, tool: &Definition) -> Option<String> {
    let text = result.get("content")?.items().first()?.get("text")?.string()?;
    let worded_as_such = text.trim_start_matches("MCP error -32602: ").strip_prefix("Output validation error: ");
    let why = worded_as_such.or_else(|| refusal_by_pydantic(&text, tool))?;
    Some(why.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// It names the model that has refused, and the result's model gives the schema its title.
fn refusal_by_pydantic<'a>(text: &'a str, tool: &Definition) -> Option<&'a str> {
    let title = tool.raw.json().get("outputSchema")?.get("title")?.string()?;
    let (_, why) = text.strip_prefix("Error executing tool ")?.split_once(": ")?;
    let (count, model) = why.lines().next()?.split_once(" for ")?;
    (count.contains(" validation error") && model == title).then_some(why)
}

const ROOT: &str = "result.structuredContent";
