use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "missing-annotations",
    group: RuleGroup::Context,
    severity: Severity::Info,
    summary: "Tools that do not say whether they write. Hosts take them for destructive, and ask before each call.",
    fix: "Give each tool annotations with readOnlyHint, and one that writes destructiveHint too.",
    basis: Basis::Legacy("server/tools"),
    subject: Subject::Tools,
    check: Check::Listed(check),
};

fn check(listed: &Listed<'_>, hits: &mut Hits) {
    let says = |tool: &Definition, hint| tool.raw.json().at(&["annotations", hint]).is_some();
    let is_silent = |tool: &&Definition| !says(tool, "readOnlyHint") && !says(tool, "destructiveHint");
    if listed.revision >= Revision::V2025_03_26 {
        let silent: Vec<_> = listed.tools_for_model().filter(is_silent).collect();
        hits.on_tools(&silent, "annotations", "does not say whether it writes, so hosts take it for destructive");
    }
}
