use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "handshake",
    group: RuleGroup::Protocol,
    severity: Severity::Error,
    summary: "A result of `initialize` or `server/discover` that is incomplete, or names no known revision.",
    fix: "Answer with protocolVersion, capabilities and serverInfo, or to server/discover with supportedVersions and capabilities.",
    basis: Basis::Legacy("basic/lifecycle"),
    subject: Subject::Handshake,
    check: Check::Traffic(check),
};

fn check(event: &Event<'_>, hits: &mut Hits) {
    protocol::report_result(event, hits, is_greeting);
    let Some((_, result)) = event.result().filter(|(asked, _)| asked.method == "initialize") else { return };
    if let Some(named) = result.string("protocolVersion")
        && !named.parse().is_ok_and(|revision: Revision| !revision.is_modern())
    {
        let message =
            format!("The initialize result names {:?}, which is no revision with a handshake", clip(&named, 60));
        hits.add(message)
            .at("initialize: result.protocolVersion")
            .fix("Answer with the client's revision, or the latest that the server speaks.");
    }
}

pub fn is_greeting(method: &str) -> bool {
    matches!(method, "initialize" | "server/discover")
}
