use crate::schema_graph::Reader;
use jsonschema::Draft;

use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "invalid-schema",
    group: RuleGroup::Protocol,
    severity: Severity::Error,
    summary: "An `inputSchema` or `outputSchema` that breaks its dialect, or has a `$ref` that leads nowhere.",
    fix: "Mend the schema. Hosts and model APIs refuse the tool, and often the whole request.",
    basis: Basis::Page("JSON Schema 2020-12", "https://json-schema.org/draft/2020-12"),
    subject: Subject::Tools,
    check: Check::Listed(check),
};

fn check(listed: &Listed<'_>, hits: &mut Hits) {
    for (tool, member) in listed.tools().iter().flat_map(|tool| [(tool, "inputSchema"), (tool, "outputSchema")]) {
        let Some(schema) = tool.get(member).filter(|schema| schema.is_object()) else { continue };
        // What the protocol itself demands of a schema is another rule's.
        let is_reported = |path: &str| {
            let faults = protocol::definition(tool.kind).faults(tool.raw.json(), "", listed.revision);
            faults.iter().any(|fault| path.starts_with(&fault.path) && fault.path.starts_with(member))
        };
        match dialect_fault(schema, member, listed.revision) {
            Some((path, ..)) if is_reported(&path) => {}
            Some((path, problem, severity)) => {
                hits.on(tool, &path, format_args!("has an invalid schema at {path}: {problem}")).only(severity);
            }
            None => check_meaning(tool, member, schema, hits),
        }
    }
}

fn dialect_fault(schema: Json<'_>, member: &str, revision: Revision) -> Option<(String, String, Severity)> {
    let value = serde_json::from_str(schema.text()).ok()?;
    let named = schemas::dialect(schema);
    let outcome = match named {
        Some(Draft::Draft4) => jsonschema::draft4::meta::validate(&value),
        Some(Draft::Draft6) => jsonschema::draft6::meta::validate(&value),
        Some(Draft::Draft7) => jsonschema::draft7::meta::validate(&value),
        Some(Draft::Draft201909) => jsonschema::draft201909::meta::validate(&value),
        _ => jsonschema::draft202012::meta::validate(&value),
    };
    let (path, problem) = schemas::describe(&outcome.err()?, member);
    if named.is_some() || !jsonschema::draft7::meta::is_valid(&value) {
        return Some((path, problem, Severity::Error));
    }
    // Earlier revisions name no default dialect.
    let problem = format!("{problem}. It is valid draft-07, but without $schema it is read as 2020-12");
    (revision >= Revision::V2025_11_25).then_some((path, problem, Severity::Warning))
}

fn check_meaning(tool: &Definition, member: &str, root: Json<'_>, hits: &mut Hits) {
    // A nested $id changes what a reference means, which only the validator follows.
    let has_nested_ids = root.text().matches("\"$id\"").count() > usize::from(root.get("$id").is_some());
    let mut reader = Reader::default();
    schemas::each_schema(root, member, &mut |path, schema, members| {
        if let Some(target) = members.string("$ref").filter(|_| !has_nested_ids)
            && let (_, Some(problem)) = reader.follow(root.text(), schema.text())
            && (target.is_empty() || target.starts_with("#/") || target == "#" || !root.text().contains("nchor\""))
        {
            let hit = hits.on(tool, &format!("{path}.$ref"), format_args!("has a bad reference at {path}: {problem}"));
            if problem.ends_with("not fetched") {
                hit.only(Severity::Warning).fix("Put the schema into $defs. Clients do not fetch references.");
            }
        }
        let is_closed = members.get("additionalProperties").is_some_and(|more| more.text() == "false");
        if let Some(properties) =
            members.get("properties").filter(|_| is_closed && members.get("patternProperties").is_none())
        {
            let properties = properties.members();
            let mut required = members.items("required").into_iter().filter_map(Json::string);
            if let Some(name) = required.find(|name| properties.get(name).is_none()) {
                let problem =
                    format!("requires {:?} at {path} and does not allow it, so nothing is valid", clip(&name, 80));
                hits.on(tool, &format!("{path}.required"), problem);
            }
        }
    });
}
