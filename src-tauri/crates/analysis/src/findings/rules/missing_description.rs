use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "missing-description",
    group: RuleGroup::Context,
    severity: Severity::Warning,
    summary: "A tool without a description.",
    fix: "Say what the tool does, when to use it and what it returns. A model chooses by that.",
    basis: Basis::Own,
    subject: Subject::Tools,
    check: Check::Listed(check),
};

fn check(listed: &Listed<'_>, hits: &mut Hits) {
    for tool in listed.tools().iter().filter(|tool| tool.string("name").is_some() && tool.is_for_model()) {
        let is_blank = |text: Json<'_>| text.string().is_some_and(|text| text.trim().is_empty());
        if tool.get("description").is_none_or(is_blank) {
            hits.on(tool, "description", "has no description");
        }
    }
}
