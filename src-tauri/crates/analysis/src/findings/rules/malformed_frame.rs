use super::stdout_noise::{is_noise, quoted};

use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "malformed-frame",
    group: RuleGroup::Protocol,
    severity: Severity::Error,
    summary: "A line, body or event that is broken JSON, or JSON that is no message.",
    fix: "Send one whole JSON-RPC message a line, body or event, and nothing else there.",
    basis: Basis::Page("JSON-RPC 2.0", "https://www.jsonrpc.org/specification"),
    check: Check::Traffic(check),
};

fn check(event: &Event<'_>, hits: &mut Hits) {
    if let What::Malformed(why, bytes) = event.what
        && !is_noise(event, why)
    {
        let hit = hits.add(format!("A message {why}{}", quoted(bytes))).at(place_of(event));
        hit.by(event.sender()).fold(format!("{:?}", std::mem::discriminant(why)));
    }
}
