use heck::ToSnakeCase;

use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "misleading-annotation",
    group: RuleGroup::Context,
    severity: Severity::Warning,
    summary: "A tool named like `delete_…` that claims to be read-only, or to destroy nothing.",
    fix: "Mend the hint, or the name. Hosts run a read-only tool without asking the user.",
    basis: Basis::Legacy("server/tools"),
    subject: Subject::Tools,
    check: Check::Listed(check),
};

const DESTROYING: [&str; 7] = ["delete", "remove", "drop", "destroy", "erase", "purge", "wipe"];
const WRITING: [&str; 8] = ["create", "update", "write", "insert", "upsert", "upload", "send", "rename"];
/// After one of these, a verb of writing is only the topic, as in `get_update` or `preview_delete`.
const READING: [&str; 22] = [
    "get", "list", "read", "search", "find", "show", "check", "preview", "describe", "explain", "validate", "plan",
    "dry", "can", "is", "count", "fetch", "query", "view", "simulate", "estimate", "status",
];

fn check(listed: &Listed<'_>, hits: &mut Hits) {
    for tool in listed.tools() {
        let hint = |name| tool.raw.json().at(&["annotations", name]).map(Json::text);
        let name = tool.key.to_snake_case();
        let words: Vec<_> = name.split('_').collect();
        if words.iter().any(|word| READING.contains(word)) {
            continue;
        }
        // The verb may follow a product's name, as in `github_delete_branch`. "drop" is too often a noun for that.
        let verb_of = |verbs: &[&str]| {
            let mut leading = words.iter().take(2).enumerate();
            leading
                .find(|(place, word)| verbs.contains(word) && (*place == 0 || **word != "drop"))
                .map(|(_, word)| *word)
        };
        let (claim, member, verb) = match (hint("readOnlyHint"), hint("destructiveHint")) {
            (Some("true"), _) => ("to be read-only", "readOnlyHint", verb_of(&DESTROYING).or(verb_of(&WRITING))),
            (_, Some("false")) => ("to destroy nothing", "destructiveHint", verb_of(&DESTROYING)),
            _ => continue,
        };
        if let Some(verb) = verb {
            hits.on(tool, &format!("annotations.{member}"), format_args!("claims {claim}, and its name says {verb:?}"));
        }
    }
}
