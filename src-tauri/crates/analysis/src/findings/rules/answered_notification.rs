use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "answered-notification",
    group: RuleGroup::Protocol,
    severity: Severity::Error,
    summary: "A reply to a notification.",
    fix: "Send nothing in return for a message without an id, not even an error. Strict hosts drop the connection over it.",
    basis: Basis::Page("JSON-RPC 2.0", "https://www.jsonrpc.org/specification"),
    subject: Subject::Messages,
    check: Check::Traffic(check),
};

fn check(event: &Event<'_>, hits: &mut Hits) {
    if let (What::AnsweredNotification, Some(method)) = (&event.what, &event.session.last_notification) {
        let reply = excerpt(&event.record.raw, 120);
        let hit = hits.add(format!("The server answered a notification. After {method} it sent {reply}"));
        hit.at(place_of(event)).fold("");
    }
}
