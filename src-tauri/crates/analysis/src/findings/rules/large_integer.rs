use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "large-integer",
    group: RuleGroup::Hosts,
    severity: Severity::Warning,
    summary: "An integer past 2^53 in a call's arguments or its `structuredContent`.",
    fix: "Pass such a number as a string.",
    basis: Basis::HostLimits,
    subject: Subject::ToolResults,
    check: Check::Traffic(check),
};

const LARGEST_EXACT: u128 = 1 << 53;

fn check(event: &Event<'_>, hits: &mut Hits) {
    let (tool, path, value) = match (event.message(), event.tool_result()) {
        (Some(message), _) if message.method == "tools/call" => {
            let params = message.params.members();
            (params.string("name").unwrap_or_default(), "params.arguments", params.get("arguments"))
        }
        (_, Some((asked, result, _))) => {
            (asked.target.clone(), "result.structuredContent", result.get("structuredContent"))
        }
        _ => return,
    };
    let is_large = |token: &&str| {
        let digits = token.trim_start_matches('-');
        digits.len() >= 16
            && digits.bytes().all(|byte| byte.is_ascii_digit())
            && !digits.parse().is_ok_and(|size: u128| size <= LARGEST_EXACT)
    };
    if let Some(number) = value.and_then(|value| value.tokens().find(is_large)) {
        let name = clip(&tool, 80);
        let hit = hits.add(format!("A call of {name:?} has the integer {} in {path}", clip(number, 60)));
        hit.at(format!("tools/call {name}: {path}")).about(StarKind::Tool, &tool).fold(name);
        hit.limit(hosts::limits(Aspect::LargeInteger));
    }
}
