use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "lifecycle-order",
    group: RuleGroup::Protocol,
    severity: Severity::Error,
    summary: "A request before the handshake is over, a second `initialize`, or no `notifications/initialized`.",
    fix: "Send initialize, wait for its result, then send notifications/initialized. Until then only pings and logs are in order.",
    basis: Basis::Legacy("basic/lifecycle"),
    subject: Subject::Handshake,
    check: Check::Traffic(check),
};

fn check(event: &Event<'_>, hits: &mut Hits) {
    let Some(message) = event.message() else { return };
    let is_modern = message.revision.is_some_and(Revision::is_modern);
    if is_modern || event.session.is_shared || matches!(message.method, "ping" | "server/discover") {
        return;
    }
    let (problem, severity) = match (event.sender(), message.method, event.session.phase) {
        (Direction::Out, "initialize", Phase::Greeted | Phase::Ready) => {
            ("a second time in one session", Severity::Error)
        }
        (Direction::Out, "notifications/initialized", Phase::Fresh | Phase::Greeting) => {
            ("before initialize was answered", Severity::Warning)
        }
        (_, method, _) if message.id.is_none() || method == "initialize" => return,
        (Direction::Out, _, Phase::Fresh) => ("before initialize", Severity::Error),
        (Direction::Out, _, Phase::Greeting) => ("before initialize was answered", Severity::Warning),
        (_, _, Phase::Fresh | Phase::Greeting | Phase::Greeted) => {
            ("before notifications/initialized", Severity::Warning)
        }
        _ => return,
    };
    let method = clip(message.method, 80);
    hits.add(format!("{} sent {method} {problem}", event.who()))
        .at(method)
        .by(event.sender())
        .only(severity)
        .fold(problem);
}
