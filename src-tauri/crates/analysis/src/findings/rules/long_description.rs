use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "long-description",
    group: RuleGroup::Hosts,
    severity: Severity::Warning,
    summary: "A tool description or server instructions that a host cuts.",
    fix: "Shorten it, and put what matters most first.",
    basis: Basis::HostLimits,
    subject: Subject::Tools,
    check: Check::Listed(check),
};

fn check(listed: &Listed<'_>, hits: &mut Hits) {
    let too_long = |text: &str| {
        let length = text.chars().count();
        Some((hosts::past(Aspect::DescriptionLength, length)?, hosts::grouped(length)))
    };
    if let Some((limits, length)) = too_long(listed.instructions()) {
        listed.on_instructions(hits, format_args!("has {length} characters")).limit(limits);
    }
    for tool in listed.tools_for_model() {
        if let Some((limits, length)) = tool.string("description").as_deref().and_then(too_long) {
            hits.on(tool, "description", format_args!("has a description of {length} characters")).limit(limits);
        }
    }
}
