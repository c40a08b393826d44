use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "unknown-id",
    group: RuleGroup::Protocol,
    severity: Severity::Error,
    summary: "A reply that answers no open request, or answers one twice.",
    fix: "Answer each request once, under its own id.",
    basis: Basis::Page("JSON-RPC 2.0", "https://www.jsonrpc.org/specification"),
    subject: Subject::Messages,
    check: Check::Traffic(check),
};

fn check(event: &Event<'_>, hits: &mut Hits) {
    if let Some(Reply { id: Some(id), asked: None, .. }) = event.reply()
        && event.session.phase != Phase::Unknown
        // Where clients cannot be told apart, the server's ids for them may clash.
        && !(event.session.is_shared && event.sender() == Direction::Out)
    {
        let hit = hits.add(format!("A reply has the id {id}, which no open request has"));
        hit.at(place_of(event)).by(event.sender()).fold("");
    }
}
