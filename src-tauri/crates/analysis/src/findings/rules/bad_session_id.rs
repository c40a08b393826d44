use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "bad-session-id",
    group: RuleGroup::Protocol,
    severity: Severity::Error,
    summary: "An `Mcp-Session-Id` with anything but visible ASCII.",
    fix: "Use only the characters from 0x21 to 0x7E, as a UUID does.",
    basis: Basis::Legacy("basic/transports"),
    subject: Subject::Http,
    check: Check::Traffic(check),
};

fn check(event: &Event<'_>, hits: &mut Hits) {
    let Some(exchange) = event.response() else { return };
    if let Some(id) = exchange.response.header("mcp-session-id").filter(|id| !id.contains("[masked:"))
        && (id.is_empty() || !id.bytes().all(|byte| byte.is_ascii_graphic()))
    {
        let hit = hits.add(format!("The session id {:?} is not all visible ASCII", clip(id, 80)));
        hit.at(format!("{}: Mcp-Session-Id", exchange.label())).fold("");
    }
}
