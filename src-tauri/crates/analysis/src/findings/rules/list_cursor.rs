use merak_wire::frame::describe_error;

use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "list-cursor",
    group: RuleGroup::Protocol,
    severity: Severity::Error,
    summary: "A cursor that leads in a circle, is empty, or is refused by the server that gave it.",
    fix: "Leave nextCursor out of the last page.",
    basis: Basis::Legacy("server/utilities/pagination"),
    subject: Subject::Lists,
    check: Check::Traffic(check),
};

fn check(event: &Event<'_>, hits: &mut Hits) {
    let Some((reply, asked)) = event.reply().and_then(|reply| Some((reply, reply.asked?))) else { return };
    let Some(words) = list_of(&asked.method) else { return };
    let (method, listing) = (words.method, event.lists.of(words.kind));
    let followed = asked.cursor.as_ref().filter(|cursor| listing.cursors.contains(*cursor));
    if let Some((cursor, (_, error))) = followed.zip(event.refusal()) {
        let message =
            format!("{method} refused its own cursor {:?}: {}", clip(cursor, 80), clip(&describe_error(error), 200));
        hits.add(message)
            .at(format!("{method}: params.cursor"))
            .fix("Accept every cursor that the server gives out.")
            .fold(method);
    }
    let Some(next) = reply.outcome.ok().and_then(|result| result.string("nextCursor")) else { return };
    let place = format!("{method}: result.nextCursor");
    // Two listings at once are given the same cursors, so a repeat counts only within one chain of pages.
    let page = reply.outcome.ok().and_then(|result| result.get(words.member));
    if followed.zip(page).is_some_and(|(followed, page)| listing.loops(followed, page, &next)) {
        hits.add(format!(
            "{method} gave the same page and the cursor {:?} twice, so its pages never end",
            clip(&next, 80)
        ))
        .at(place);
    } else if next.is_empty() {
        let message = format!("{method} gave an empty cursor, which some clients follow and others take for the end");
        hits.add(message).at(place).only(Severity::Warning);
    }
}
