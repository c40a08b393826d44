use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "flawed-frame",
    group: RuleGroup::Protocol,
    severity: Severity::Error,
    summary: "A message without `\"jsonrpc\":\"2.0\"`, with both a result and an error, or with a member of the wrong type.",
    fix: "Follow JSON-RPC 2.0; strict hosts drop it.",
    basis: Basis::Page("JSON-RPC 2.0", "https://www.jsonrpc.org/specification"),
    subject: Subject::Messages,
    check: Check::Traffic(check),
};

fn check(event: &Event<'_>, hits: &mut Hits) {
    if let What::Frame(frame) = event.what
        && let Some(flaw) = frame.flaw
    {
        hits.add(format!("A message {flaw}")).at(place_of(event)).by(event.sender()).fold(flaw);
    }
}
