use merak_wire::frame::describe_error;

use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "refused-ping",
    group: RuleGroup::Protocol,
    severity: Severity::Error,
    summary: "`ping` is refused or ignored, in a revision before 2026-07-28.",
    fix: "Answer ping with an empty result. Hosts that check on a server take anything else for a dead one.",
    basis: Basis::Legacy("basic/utilities/ping"),
    subject: Subject::Probe,
    check: Check::Traffic(check),
};

fn check(event: &Event<'_>, hits: &mut Hits) {
    let Some((asked, error)) = event.refusal().filter(|(asked, _)| asked.method == "ping") else { return };
    if !event.session.is_modern() && !asked.revision.is_some_and(Revision::is_modern) {
        let hit = hits.add(format!("{} refused ping: {}", event.who(), clip(&describe_error(error), 200)));
        hit.at("ping").by(event.sender()).fold("");
    }
}
