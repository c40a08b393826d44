use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "redirect",
    group: RuleGroup::Hosts,
    severity: Severity::Warning,
    summary: "The MCP endpoint redirects.",
    fix: "Use the final address. Some hosts lose their credentials on the way.",
    basis: Basis::HostLimits,
    subject: Subject::Http,
    check: Check::Traffic(check),
};

fn check(event: &Event<'_>, hits: &mut Hits) {
    let Some(exchange) = event.response().filter(|exchange| (300..400).contains(&exchange.status)) else { return };
    if let Some(location) = exchange.response.header("location") {
        let hit = hits.add(format!("HTTP {} redirects to {}", exchange.status, clip(location, 200)));
        hit.at(format!("{}: Location", exchange.label())).fold(location).limit(hosts::limits(Aspect::Redirect));
    }
}
