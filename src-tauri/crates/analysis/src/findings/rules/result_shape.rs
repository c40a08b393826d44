use super::handshake::is_greeting;

use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "result-shape",
    group: RuleGroup::Protocol,
    severity: Severity::Error,
    summary: "A result breaks the negotiated revision, for example in a content block.",
    fix: "Return the members that the method requires, each in its type, and leave out those that have no value. Hosts refuse the whole result.",
    basis: Basis::Legacy("schema"),
    subject: Subject::ToolResults,
    check: Check::Traffic(check),
};

fn check(event: &Event<'_>, hits: &mut Hits) {
    if let What::TaskOutcome(call, result, revision) = event.what {
        return protocol::report_task_outcome(call, result, revision, hits);
    }
    protocol::report_result(event, hits, |method| {
        !is_greeting(method)
            && list_of(method).is_none()
            && method != "completion/complete"
            && !method.starts_with("tasks/")
    });
}
