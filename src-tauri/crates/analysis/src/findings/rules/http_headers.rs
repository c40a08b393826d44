use merak_wire::mcp_headers;

use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "http-headers",
    group: RuleGroup::Protocol,
    severity: Severity::Warning,
    summary: "A client's POST without the `Accept`, version, session or `Mcp-*` headers that its revision requires.",
    fix: "Send the headers that the transport requires. Strict servers answer 400 or 406.",
    basis: Basis::Legacy("basic/transports"),
    subject: Subject::Http,
    check: Check::Traffic(check),
};

fn check(event: &Event<'_>, hits: &mut Hits) {
    let Some((message, exchange)) = event.message().zip(event.exchange) else { return };
    if event.sender() != Direction::Out || event.session.endpoint.is_some() {
        return;
    }
    let request = &exchange.request;
    let mut complain = |name: &str, problem: String| {
        let hit = hits.add(format!("The client's {} {problem}", exchange.label()));
        hit.at(format!("{}: {name}", exchange.label())).by(Direction::Out).fold(name);
    };
    if !request.accepts("application/json") || !request.accepts("text/event-stream") {
        complain("Accept", "does not accept both application/json and text/event-stream".into());
    }
    if request.media_type() != "application/json" {
        complain("Content-Type", "is not sent as application/json".into());
    }
    let Some(revision) = message.revision.filter(|_| message.method != "initialize") else { return };
    let mut expected = Vec::new();
    if revision.is_modern() {
        expected = mcp_headers::for_message(message.method, message.params);
        expected.retain(|_| message.id.is_some());
    } else if event.session.http_id.is_some() && request.header("mcp-session-id").is_none() {
        complain("Mcp-Session-Id", "lacks the Mcp-Session-Id that the server gave".into());
    }
    // Clients that cannot be told apart may each have agreed on another revision.
    if revision.has_version_header() && (revision.is_modern() || !event.session.is_shared) {
        expected.push(("mcp-protocol-version".into(), revision.to_string()));
    }
    for (name, value) in expected.into_iter().filter(|(_, value)| !value.contains("[masked:")) {
        match request.header(&name) {
            None => complain(&name, format!("lacks the header {name}")),
            Some(given) if given != value && !given.contains("[masked:") && !given.starts_with("=?") => {
                complain(&name, format!("has {name}: {}, where it should be {}", clip(given, 80), clip(&value, 80)));
            }
            Some(_) => {}
        }
    }
}
