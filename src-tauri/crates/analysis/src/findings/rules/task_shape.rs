use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "task-shape",
    group: RuleGroup::Protocol,
    severity: Severity::Error,
    summary: "A task without its id, status or times.",
    fix: "Give a task all the members that the revision requires.",
    basis: Basis::Legacy("basic/utilities/tasks"),
    subject: Subject::Tasks,
    check: Check::Traffic(check),
};

fn check(event: &Event<'_>, hits: &mut Hits) {
    protocol::report_result(event, hits, |method| method.starts_with("tasks/"));
}
