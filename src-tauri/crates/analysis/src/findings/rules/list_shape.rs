use crate::findings::lists::ListWords;

use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "list-shape",
    group: RuleGroup::Protocol,
    severity: Severity::Error,
    summary: "A page of a list without its array, or with a bad cursor or cache hint.",
    fix: "Return the items in their array, even when there are none, and leave out members that have no value.",
    basis: Basis::Legacy("schema"),
    subject: Subject::Lists,
    check: Check::Traffic(check),
};

fn check(event: &Event<'_>, hits: &mut Hits) {
    protocol::report_result(event, hits, |method| list_of(method).is_some());
    let Some((asked, result)) = event.result() else { return };
    if let Some(ListWords { method, member, .. }) = list_of(&asked.method)
        && result.get(member).is_none_or(|page| page.kind() != JsonKind::Array)
    {
        hits.add(format!("The result of {method} has no array {member:?}")).at(format!("{method}: result.{member}"));
    }
}
