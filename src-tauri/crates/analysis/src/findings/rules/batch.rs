use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "batch",
    group: RuleGroup::Protocol,
    severity: Severity::Error,
    summary: "A JSON-RPC batch in any revision but 2025-03-26.",
    fix: "Send each message on its own.",
    basis: Basis::Legacy("basic"),
    subject: Subject::Messages,
    check: Check::Traffic(check),
};

fn check(event: &Event<'_>, hits: &mut Hits) {
    if let (What::Batch, Some(revision)) = (&event.what, event.session.revision)
        && !revision.allows_batches()
    {
        let message = format!("{} sent a batch, which {revision} does not allow", event.who());
        hits.add(message).at(place_of(event)).by(event.sender()).fold("");
    }
}
