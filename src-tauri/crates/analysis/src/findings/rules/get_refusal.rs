use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "get-refusal",
    group: RuleGroup::Hosts,
    severity: Severity::Warning,
    summary: "A GET for the standing stream is refused with 400 or 404, where the specification has 405.",
    fix: "Answer GET with an event stream, or with 405.",
    basis: Basis::Legacy("basic/transports"),
    subject: Subject::GetStream,
    check: Check::Traffic(check),
};

fn check(event: &Event<'_>, hits: &mut Hits) {
    let Some(exchange) = event.response().filter(|exchange| exchange.verb == "GET") else { return };
    let is_standing = exchange.request.header("last-event-id").is_none() && event.session.endpoint.is_none();
    // A stream that worked before is refused because its session has ended.
    if matches!(exchange.status, 400 | 404)
        && is_standing
        && event.session.phase >= Phase::Greeted
        && !event.session.has_streamed
    {
        let hit = hits.add(format!("GET was answered with HTTP {}", exchange.status));
        hit.at("GET: status").limit(hosts::limits(Aspect::GetRefusal));
    }
}
