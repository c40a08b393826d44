use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "unstable-order",
    group: RuleGroup::Context,
    severity: Severity::Warning,
    summary: "The same tools in another order than in the last listing, which empties the prompt's cache.",
    fix: "List the tools in a fixed order, for example by name.",
    basis: Basis::Own,
    subject: Subject::SecondListing,
    check: Check::Traffic(check),
};

fn check(event: &Event<'_>, hits: &mut Hits) {
    let What::Relisted { old, new, .. } = event.what else { return };
    let [before, after] = [(old, new), (new, old)].map(|(listing, other)| {
        listing.items.iter().filter(move |tool| tool.kind == StarKind::Tool && other.find(&tool.key).is_some())
    });
    if let Some((was, is)) = before.zip(after).find(|(was, is)| was.key != is.key) {
        let (was, now) = (clip(&was.key, 80), clip(&is.key, 80));
        let hit =
            hits.add(format!("The tools came in another order than before: {now:?} now stands where {was:?} stood"));
        hit.at(is.place("")).fold("");
    }
}
