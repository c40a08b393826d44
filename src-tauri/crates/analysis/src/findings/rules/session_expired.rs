use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "session-expired",
    group: RuleGroup::Protocol,
    severity: Severity::Info,
    summary: "The server answers 404 to a session that it gave out.",
    fix: "Nothing, if the server restarted. What the session held is gone.",
    basis: Basis::Legacy("basic/transports"),
    subject: Subject::Http,
    check: Check::Traffic(check),
};

fn check(event: &Event<'_>, hits: &mut Hits) {
    if let Some(exchange) = event.response().filter(|exchange| exchange.status == 404 && exchange.verb == "POST")
        && exchange.request.header("mcp-session-id").is_some()
    {
        hits.add("The server no longer knows the session (HTTP 404), so a new one is needed")
            .at(exchange.label())
            .fold("");
    }
}
