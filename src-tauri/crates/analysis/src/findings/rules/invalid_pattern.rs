use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "invalid-pattern",
    group: RuleGroup::Hosts,
    severity: Severity::Warning,
    summary: "A `pattern` that JavaScript cannot compile with the `u` flag, as JSON Schema's validators do.",
    fix: "Write it in JavaScript's syntax: (?<name>…) for (?P<name>…), $ for \\Z, no (?i), and a backslash only before a character that has a meaning.",
    basis: Basis::Page("JSON Schema 2020-12", "https://json-schema.org/draft/2020-12"),
    subject: Subject::Tools,
    check: Check::Listed(check),
};

/// A longer pattern is made by a program, and compiling it would take long.
const LONGEST_PATTERN_BYTES: usize = 64 << 10;

fn check(listed: &Listed<'_>, hits: &mut Hits) {
    for (tool, member) in listed.tools().iter().flat_map(|tool| [(tool, "inputSchema"), (tool, "outputSchema")]) {
        let Some(root) = tool.get(member).filter(|schema| schema.text().contains("\"pattern")) else { continue };
        schemas::each_schema(root, member, &mut |path, _, members| {
            let of_names = members.get("patternProperties").map(Json::members).unwrap_or_default().0;
            let of_names = of_names.into_iter().map(|(pattern, _)| ("patternProperties", pattern));
            for (keyword, pattern) in members.string("pattern").map(|own| ("pattern", own)).into_iter().chain(of_names)
            {
                if pattern.len() > LONGEST_PATTERN_BYTES {
                    hits.cut_short = Some("A pattern is longer than 64 KiB".into());
                    continue;
                }
                let Err(why) = regress::Regex::with_flags(&pattern, "u") else { continue };
                let shown = clip(&pattern, 80);
                let problem =
                    format!("has the pattern {shown:?} at {path}, which does not compile in JavaScript ({why})");
                let hit = hits.on(tool, &format!("{path}.{keyword}"), problem);
                if member == "outputSchema" {
                    hit.limit(hosts::limits(Aspect::OutputPattern));
                } else if regress::Regex::new(&pattern).is_ok() {
                    // Without the flag it compiles, and no host is known to fail over it in an input schema.
                    hit.only(Severity::Info);
                }
            }
        });
    }
}
