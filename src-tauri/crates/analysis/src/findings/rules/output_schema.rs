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
    let has_schemas = asked.revision.is_none_or(|revision| revision >= Revision::V2025_06_18);
    if !has_schemas || result.get("isError").is_some_and(Json::is_true) {
        return;
    }
    let Some(schema) = tool.schema("outputSchema") else { return };
    let faults = match result.get("structuredContent").map(|structured| schema.validate(structured)) {
        None => vec![(ROOT.into(), "it is missing".into())],
        Some(Validity::Valid) => return,
        Some(Validity::Invalid(mismatches)) => schemas::first_places(mismatches, ROOT),
        Some(Validity::NotChecked(reason)) => {
            let tool = clip(&asked.target, 80);
            asked.claim(hits.not_checked(format!("The result of {tool:?} was not held to its outputSchema: {reason}")));
            return;
        }
    };
    for (path, problem) in faults {
        let hit = hits
            .add(format!("The result of {:?} breaks its outputSchema at {path}: {problem}", clip(&asked.target, 80)));
        asked.claim(hit).at(format!("{}: {path}", asked.label())).limit(hosts::limits(Aspect::OutputMismatch));
        hit.fold(format!("{} {}", asked.target, schemas::without_indexes(&path)));
    }
}

const ROOT: &str = "result.structuredContent";
