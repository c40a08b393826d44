use super::stdout_noise::explain;

use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "malformed-frame",
    group: RuleGroup::Protocol,
    severity: Severity::Error,
    summary: "A line, body or event that is broken JSON, or JSON that is no message.",
    fix: "Send one whole JSON-RPC message a line, body or event, and nothing else there.",
    basis: Basis::Page("JSON-RPC 2.0", "https://www.jsonrpc.org/specification"),
    subject: Subject::Messages,
    check: Check::Traffic(check),
};

fn check(event: &Event<'_>, hits: &mut Hits) {
    if let Some(exchange) = event.response().filter(|exchange| event.is_tap && exchange.response.is_compressed()) {
        let hit = hits.not_checked("A compressed response passed the tap, and was not read".into());
        hit.at(format!("{}: response", exchange.label())).fold("compressed");
    }
    if let (What::Malformed(why, _), Some((stray, described))) = (&event.what, explain(event))
        && !stray.is_noise
    {
        let hit = hits.add(format!("A message {described}")).at(place_of(event)).fix(stray.fix);
        hit.by(event.sender()).fold(format!("{:?} {}", std::mem::discriminant(*why), stray.fix));
    }
}
