use crate::diff::canonical;
use crate::json;

use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "changed-definition",
    group: RuleGroup::Context,
    severity: Severity::Warning,
    summary: "A tool or prompt that is defined differently than earlier in the same session.",
    fix: "Keep a definition fixed while a client is connected. A change empties the prompt's cache, and the user approved the old one.",
    basis: Basis::Own,
    subject: Subject::SecondListing,
    check: Check::Traffic(check),
};

fn check(event: &Event<'_>, hits: &mut Hits) {
    let What::Relisted { old, new, was_announced } = event.what else { return };
    // A resource's size and date change in the ordinary course.
    for now in new.items.iter().filter(|item| matches!(item.kind, StarKind::Tool | StarKind::Prompt)) {
        let Some(was) = old.find(&now.key).filter(|was| was.raw != now.raw) else { continue };
        let [before, after] = [was, now].map(|definition| definition.raw.json().members());
        let differs = |name: &&String| before.get(name).map(canonical) != after.get(name).map(canonical);
        let (member, how) = match before.0.iter().chain(&after.0).map(|(name, _)| name).find(differs) {
            Some(member) if was_announced => (member.as_str(), "changed in the middle of the session"),
            Some(member) => {
                (member.as_str(), "changed in the middle of the session, with no list_changed notification")
            }
            None if json::compact(was.raw.json().text()) == json::compact(now.raw.json().text()) => continue,
            None => ("", "came with its keys in another order than before"),
        };
        let which = if member.is_empty() { String::new() } else { format!(": its {} differs", clip(member, 80)) };
        hits.on(now, member, format_args!("{how}{which}")).fold(format!("{:?} {}", now.kind, now.key));
    }
}
