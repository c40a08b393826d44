use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "params-shape",
    group: RuleGroup::Protocol,
    severity: Severity::Error,
    summary: "The params of a request or notification break the negotiated revision.",
    fix: "Send the members that the method requires, each in its type.",
    basis: Basis::Legacy("schema"),
    subject: Subject::Messages,
    check: Check::Traffic(check),
};

fn check(event: &Event<'_>, hits: &mut Hits) {
    // What a server asks has a rule of its own.
    if let Some(message) = event.message().filter(|message| message.id.is_none() || event.sender() == Direction::Out) {
        protocol::report_params(event, message, hits);
    }
}
