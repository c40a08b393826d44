use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "http-status",
    group: RuleGroup::Protocol,
    severity: Severity::Error,
    summary: "A 5xx, a 202 for a request, or anything but 202 for an accepted notification or reply.",
    fix: "Answer a request with 200 and its reply, and a notification or a reply with 202 and no body.",
    basis: Basis::Legacy("basic/transports"),
    subject: Subject::Http,
    check: Check::Traffic(check),
};

fn check(event: &Event<'_>, hits: &mut Hits) {
    let Some(exchange) = event.response() else { return };
    let is_streamable_post = exchange.verb == "POST" && event.session.endpoint.is_none();
    let (problem, severity) = match exchange.status {
        500.. => ("", Severity::Error),
        202 | 204 if is_streamable_post && exchange.posts_request => (", and so got no reply", Severity::Error),
        200 | 201 | 203..300 if is_streamable_post && !exchange.posts_request => {
            (" in place of 202", Severity::Warning)
        }
        _ => return,
    };
    let hit = hits.add(format!("{} was answered with HTTP {}{problem}", exchange.label(), exchange.status));
    hit.at(format!("{}: status", exchange.label())).only(severity);
    if exchange.status >= 500 {
        hit.fix("Read the server's log, and that of any proxy before it. A failed request is answered with a JSON-RPC error.");
    }
    // A server without a standing stream or an end to sessions still works.
    if exchange.verb != "POST" {
        hit.only(Severity::Warning).fix("Answer 405 to a GET or DELETE that the server does not offer.");
    }
}
