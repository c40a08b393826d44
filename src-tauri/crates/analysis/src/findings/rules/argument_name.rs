use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "argument-name",
    group: RuleGroup::Hosts,
    severity: Severity::Warning,
    summary: "An argument name that a host refuses, such as `filter[id]`.",
    fix: "Rename the argument, and map it back inside the tool.",
    basis: Basis::HostLimits,
    subject: Subject::Tools,
    check: Check::Listed(check),
};

fn check(listed: &Listed<'_>, hits: &mut Hits) {
    for tool in listed.tools_for_model() {
        let properties = tool.get("inputSchema").and_then(|schema| schema.get("properties"));
        for (name, _) in properties.map(Json::members).unwrap_or_default().0 {
            let fits = |most| (1..=most).contains(&name.chars().count());
            if let Some(limits) =
                hosts::those(Aspect::ArgumentNames, |limit| limit.refuses_characters(&name) || !fits(limit.most))
            {
                let name = clip(&name, 80);
                hits.on(tool, &format!("inputSchema.properties.{name}"), format_args!("has the argument {name:?}"))
                    .limit(limits);
            }
        }
    }
}
