use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "reused-id",
    group: RuleGroup::Protocol,
    severity: Severity::Error,
    summary: "A request under an id that is still open or, before 2026-07-28, was used earlier in the session.",
    fix: "Number the requests of a session so that no id comes twice.",
    basis: Basis::Legacy("basic"),
    subject: Subject::Messages,
    check: Check::Traffic(check),
};

fn check(event: &Event<'_>, hits: &mut Hits) {
    let Some((message, id)) = event.message().and_then(|message| Some((message, message.id?))) else { return };
    let (session, sender) = (event.session, event.sender());
    let open = session.open.get(&session.asker(sender, event.record, id)).filter(|open| open.id == *id);
    let when = match open {
        // A client may start over after a probe or a refused greeting.
        _ if session.phase < Phase::Greeted && session.phase != Phase::Unknown => return,
        Some(_) if session.is_shared && sender == Direction::In => return,
        Some(open) if !open.is_abandoned => format!("while {} is still open under it", open.label()),
        _ if session.used_ids.contains(&(sender, id.clone())) => "a second time".into(),
        _ => return,
    };
    let hit = hits.add(format!("{} used the id {id} {when}", event.who()));
    hit.at(format!("{}: id", clip(message.method, 80))).by(sender).fold("");
}
