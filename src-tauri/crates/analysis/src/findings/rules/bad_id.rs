use merak_wire::frame::Body;

use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "bad-id",
    group: RuleGroup::Protocol,
    severity: Severity::Error,
    summary: "A request whose id is null, or neither a string nor a whole number.",
    fix: "Give each request a string or a whole number as its id, and a notification none.",
    basis: Basis::Legacy("basic"),
    subject: Subject::Messages,
    check: Check::Traffic(check),
};

fn check(event: &Event<'_>, hits: &mut Hits) {
    let What::Frame(frame) = event.what else { return };
    let (id, method) = match &frame.body {
        Body::Request { id, method, .. } => (Some(id.json()), method),
        Body::Notification { method, .. } if frame.text.text().contains("null") => (frame.text.get("id"), method),
        _ => return,
    };
    let is_valid = |id: &Json<'_>| id.kind() == JsonKind::String || id.number().is_some_and(|id| id.fract() == 0.0);
    if let Some(id) = id.filter(|id| !is_valid(id)) {
        let method = clip(method, 80);
        let hit = hits.add(format!("{} sent {method} with the id {}", event.who(), clip(id.text(), 60)));
        hit.at(format!("{method}: id")).by(event.sender()).fold("");
    }
}
