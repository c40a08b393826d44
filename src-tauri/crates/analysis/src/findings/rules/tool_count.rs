use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "tool-count",
    group: RuleGroup::Hosts,
    severity: Severity::Warning,
    summary: "More tools than a host takes.",
    fix: "Merge tools that differ little, or split the server so that users turn on only what they need.",
    basis: Basis::HostLimits,
    check: Check::Offer(check),
};

fn check(offer: &Offer<'_>, hits: &mut Hits) {
    let count = offer.tools().iter().filter(|tool| tool.is_for_model()).count();
    if let Some((limits, first)) = hosts::past(Aspect::ToolCount, count).zip(offer.tools().first()) {
        let hit = hits.add(format!("The server lists {} tools", hosts::grouped(count)));
        hit.at("tools/list: result.tools").seen(first.spot).limit(limits);
    }
}
