use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "completion-shape",
    group: RuleGroup::Protocol,
    severity: Severity::Error,
    summary: "A completion without its list of values, or with more than 100.",
    fix: "Return completion.values, even if it is empty, with at most 100 strings.",
    basis: Basis::Legacy("server/utilities/completion"),
    subject: Subject::Completions,
    check: Check::Traffic(check),
};

const MOST_VALUES: usize = 100;

fn check(event: &Event<'_>, hits: &mut Hits) {
    protocol::report_result(event, hits, |method| method == "completion/complete");
    let Some((_, result)) = event.result().filter(|(asked, _)| asked.method == "completion/complete") else { return };
    let count = result.get("completion").map_or(0, |completion| completion.members().items("values").len());
    if count > MOST_VALUES {
        let hit = hits.add(format!("A completion has {count} values, and at most {MOST_VALUES} are allowed"));
        hit.at("completion/complete: result.completion.values").fold("count");
    }
}
