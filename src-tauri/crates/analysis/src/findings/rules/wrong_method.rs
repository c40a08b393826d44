use super::handshake::is_greeting;

use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "wrong-method",
    group: RuleGroup::Protocol,
    severity: Severity::Warning,
    summary: "A method from another revision or from the other side, a request without an id, or a misspelt notification.",
    fix: "Send only what the negotiated revision has, spelled as it is there.",
    basis: Basis::Legacy("schema"),
    subject: Subject::Messages,
    check: Check::Traffic(check),
};

fn check(event: &Event<'_>, hits: &mut Hits) {
    let Some(message) = event.message().filter(|message| !is_greeting(message.method)) else { return };
    let is_request = message.id.is_some();
    // Other rules judge what a server asks.
    if is_request && event.sender() == Direction::In && !message.method.starts_with("notifications/") {
        return;
    }
    let problem = match (protocol::method(message.method, message.revision), message.revision) {
        (Some(method), _) if method.sender == Some(event.sender().opposite()) => {
            "which only the other side sends".into()
        }
        (Some(method), _) if method.result.is_some() && !is_request => "without an id, so it gets no reply".into(),
        (Some(method), _) if method.result.is_none() && is_request => "with an id, though it is a notification".into(),
        (Some(_), _) | (None, None) => return,
        (None, Some(revision)) if protocol::in_any_revision(message.method).is_some() => {
            format!("which {revision} does not have")
        }
        (None, _) => match protocol::spelled_like(message.method) {
            Some(meant) => format!("which no revision has; {meant} may be meant"),
            None => return,
        },
    };
    let method = clip(message.method, 80);
    hits.add(format!("{} sent {method}, {problem}", event.who())).at(format!("{method}: method")).by(event.sender());
}
