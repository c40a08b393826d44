use iri_string::template::UriTemplateStr;
use merak_wire::mcp_headers::marked_properties;

use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "bad-list-item",
    group: RuleGroup::Protocol,
    severity: Severity::Error,
    summary: "A tool, resource, template or prompt that breaks the revision, or is listed twice.",
    fix: "Mend or remove it. Strict hosts lose the whole list over one bad item.",
    basis: Basis::Legacy("schema"),
    subject: Subject::Lists,
    check: Check::Listed(check),
};

fn check(listed: &Listed<'_>, hits: &mut Hits) {
    for definition in listed.definitions() {
        if definition.is_repeat {
            hits.on(definition, definition.words().key, "is listed more than once");
        }
        for fault in protocol::definition(definition.kind).faults(definition.raw.json(), "", listed.revision) {
            let subject = if fault.path.is_empty() { "it" } else { &fault.path };
            let hit = hits.on(definition, &fault.path, format_args!("is invalid: {subject} {}", fault.problem));
            hit.only(fault.severity);
            if fault.path == "outputSchema.type" {
                hit.limit(hosts::limits(Aspect::OutputSchemaRoot));
            }
        }
        if let Some(template) = definition.string("uriTemplate").filter(|_| definition.kind == StarKind::Template)
            && let Err(why) = UriTemplateStr::new(&template)
        {
            hits.on(definition, "uriTemplate", format_args!("has a bad URI template: {why}"));
        }
        if let Some(schema) = definition.get("inputSchema").filter(|_| listed.is_http && listed.revision.is_modern())
            && let Err(why) = marked_properties(schema)
        {
            hits.on(definition, "inputSchema", format_args!("is rejected: {why}"));
        }
    }
}
