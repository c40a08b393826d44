use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "server-request",
    group: RuleGroup::Protocol,
    severity: Severity::Error,
    summary: "A request from a server in 2026-07-28, which has none.",
    fix: "Return input_required, and put it into inputRequests.",
    basis: Basis::Modern("basic/patterns/mrtr"),
    subject: Subject::Messages,
    check: Check::Traffic(check),
};

fn check(event: &Event<'_>, hits: &mut Hits) {
    if let Some(message) = event.message().filter(|message| message.id.is_some())
        && event.sender() == Direction::In
        && event.session.is_modern()
    {
        let method = clip(message.method, 80);
        hits.add(format!("The server sent the request {method:?}, and {} has no server requests", Revision::LATEST))
            .at(method);
    }
}
