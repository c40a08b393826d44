use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "content-type",
    group: RuleGroup::Protocol,
    severity: Severity::Error,
    summary: "A reply that is neither `application/json` nor `text/event-stream`, or a GET stream of another type.",
    fix: "Send it as application/json or text/event-stream; hosts refuse anything else. Is this URL the MCP endpoint?",
    basis: Basis::Legacy("basic/transports"),
    subject: Subject::Http,
    check: Check::Traffic(check),
};

fn check(event: &Event<'_>, hits: &mut Hits) {
    let Some(exchange) = event.response().filter(|exchange| exchange.status == 200) else { return };
    let media_type = exchange.response.media_type();
    let severity = match (exchange.verb.as_str(), media_type.as_str()) {
        (_, "text/event-stream") | ("POST", "application/json") => return,
        ("POST", _) if exchange.posts_request && event.session.endpoint.is_none() => Severity::Error,
        ("GET", _) => Severity::Warning,
        _ => return,
    };
    let hit = hits.add(format!("The answer to {} has the content type {:?}", exchange.label(), clip(&media_type, 80)));
    hit.at(format!("{}: Content-Type", exchange.label()))
        .only(severity)
        .fold(format!("{} {media_type}", exchange.verb));
}
