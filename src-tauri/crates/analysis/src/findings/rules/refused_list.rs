use merak_wire::frame::describe_error;

use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "refused-list",
    group: RuleGroup::Protocol,
    severity: Severity::Error,
    summary: "A list is refused although its capability is declared.",
    fix: "Answer the list, if only with no items, or do not declare the capability.",
    basis: Basis::Legacy("basic/lifecycle"),
    subject: Subject::Lists,
    check: Check::Traffic(check),
};

const METHOD_NOT_FOUND: &str = "-32601";

fn check(event: &Event<'_>, hits: &mut Hits) {
    let Some((asked, error)) = event.refusal().filter(|(asked, _)| asked.cursor.is_none()) else { return };
    let Some(words) = list_of(&asked.method) else { return };
    let capability = words.method.split('/').next().unwrap_or_default();
    // Many servers with resources have no templates, and say so by not knowing the method.
    let has_none =
        words.kind == StarKind::Template && error.get("code").is_some_and(|code| code.text() == METHOD_NOT_FOUND);
    if !has_none && event.session.server.is_some() && !event.session.lacks(Direction::In, capability) {
        let error = describe_error(error);
        hits.add(format!("The server declares {capability} and refuses {}: {}", words.method, clip(&error, 200)))
            .at(words.method);
    }
}
