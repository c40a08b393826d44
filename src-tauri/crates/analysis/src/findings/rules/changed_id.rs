use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "changed-id",
    group: RuleGroup::Protocol,
    severity: Severity::Error,
    summary: "A reply whose id has another JSON type than the request's.",
    fix: "Return the id exactly as it came, in the same JSON type.",
    basis: Basis::Page("JSON-RPC 2.0", "https://www.jsonrpc.org/specification"),
    subject: Subject::Messages,
    check: Check::Traffic(check),
};

fn check(event: &Event<'_>, hits: &mut Hits) {
    if let Some(Reply { id: Some(id), asked: Some(asked), .. }) = event.reply()
        && asked.id != **id
    {
        let hit = hits.add(format!("Request {} was answered under the id {id}", asked.id));
        hit.at(format!("{}: id", asked.label())).by(event.sender()).fold("");
    }
}
