use crate::findings::hosts::Limit;

use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "tool-name",
    group: RuleGroup::Hosts,
    severity: Severity::Warning,
    summary: "A tool name that is too long for a host, with the prefix that it adds, or has characters that it refuses.",
    fix: "Use a short name of letters, digits and underscores, and a short name for the server.",
    basis: Basis::HostLimits,
    subject: Subject::Tools,
    check: Check::Listed(check),
};

fn check(listed: &Listed<'_>, hits: &mut Hits) {
    for tool in listed.tools_for_model() {
        let Some(name) = tool.string("name") else { continue };
        let length = name.chars().count();
        let prefixed = |limit: &Limit| length + limit.prefix.replace("{server}", listed.server).chars().count();
        if let Some(limits) = hosts::those(Aspect::NameLength, |limit| prefixed(limit) > limit.most) {
            let problem = format!("has a name of {length} characters, on a server named {:?}", clip(listed.server, 80));
            hits.on(tool, "name", problem).limit(limits);
        }
        if let Some(limits) = hosts::those(Aspect::NameCharacters, |limit| limit.refuses_characters(&name)) {
            let odd = name.chars().find(|letter| limits[0].refuses_characters(&letter.to_string())).unwrap_or_default();
            hits.on(tool, "name", format_args!("has {odd:?} in its name")).limit(limits);
        } else if name.is_empty() {
            hits.on(tool, "name", "has an empty name").limit(hosts::limits(Aspect::NameCharacters).take(1));
        }
    }
}
