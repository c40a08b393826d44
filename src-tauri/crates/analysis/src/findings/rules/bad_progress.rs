use merak_wire::frame::Id;

use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "bad-progress",
    group: RuleGroup::Protocol,
    severity: Severity::Warning,
    summary: "Progress that does not grow, or whose token belongs to no open request.",
    fix: "Report progress only under the token of an open request, with a figure that grows each time.",
    basis: Basis::Legacy("basic/utilities/progress"),
    subject: Subject::Progress,
    check: Check::Traffic(check),
};

fn check(event: &Event<'_>, hits: &mut Hits) {
    let Some(message) = event.message().filter(|message| message.method == "notifications/progress") else { return };
    let params = message.params.members();
    let Some(token) = params.get("progressToken").map(Id::of) else { return };
    if event.session.is_shared || event.session.phase == Phase::Unknown {
        return;
    }
    let now = params.get("progress").and_then(Json::number);
    let (problem, member) = match (event.session.progress.get(&(event.sender().opposite(), token.loose().into())), now)
    {
        (None, _) => (format!("Progress came under the token {token}, which no open request has"), "progressToken"),
        (Some(Some(before)), Some(now)) if now <= *before => {
            (format!("Progress went from {before} to {now}"), "progress")
        }
        _ => return,
    };
    hits.add(problem).at(format!("notifications/progress: params.{member}")).by(event.sender()).fold(member);
}
