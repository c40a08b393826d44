use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "http-status",
    group: RuleGroup::Protocol,
    severity: Severity::Error,
    summary: "A 5xx, a 400 for the end of the handshake, a 202 for a request, or anything but 202 for an accepted notification or reply.",
    fix: "Answer a request with 200 and its reply, and a notification or a reply with 202 and no body.",
    basis: Basis::Legacy("basic/transports"),
    subject: Subject::Http,
    check: Check::Traffic(check),
};

pub const KEEP_THE_SESSION: &str =
    "Keep one transport for each session and route to it by Mcp-Session-Id, or give out no session ids.";

fn check(event: &Event<'_>, hits: &mut Hits) {
    let Some(exchange) = event.response() else { return };
    let is_streamable_post = exchange.verb == "POST" && event.session.endpoint.is_none();
    let names_its_session = exchange.request.header("mcp-session-id") == event.session.http_id.as_deref();
    let has_lost_its_handshake = exchange.method == "notifications/initialized"
        && names_its_session
        && event.session.server.is_some()
        && exchange.request.header("mcp-protocol-version").is_some();
    let (problem, severity) = match exchange.status {
        500.. => ("", Severity::Error),
        400 if has_lost_its_handshake => (", in the session that the server had just opened", Severity::Error),
        202 | 204 if is_streamable_post && exchange.posts_request => (", and so got no reply", Severity::Error),
        200 | 201 | 203..300 if is_streamable_post && !exchange.posts_request => {
            (" in place of 202", Severity::Warning)
        }
        _ => return,
    };
    let hit = hits.add(format!("{} was answered with HTTP {}{problem}", exchange.label(), exchange.status));
    hit.at(format!("{}: status", exchange.label())).only(severity);
    if exchange.status == 400 {
        hit.fix(KEEP_THE_SESSION);
    } else if exchange.status >= 500 {
        hit.fix("Read the server's log, and that of any proxy before it. A failed request is answered with a JSON-RPC error.");
    }
    // A server without a standing stream or an end to sessions still works.
    if exchange.verb != "POST" {
        hit.only(Severity::Warning).fix("Answer 405 to a GET or DELETE that the server does not offer.");
    }
}
