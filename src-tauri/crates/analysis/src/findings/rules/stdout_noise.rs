use merak_wire::frame::Malformed;

use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "stdout-noise",
    group: RuleGroup::Protocol,
    severity: Severity::Error,
    summary: "A line on stdout that is no JSON.",
    fix: "Write logs to stderr. Stdout is for JSON-RPC alone, and some hosts drop the connection over a stray line.",
    basis: Basis::Legacy("basic/transports"),
    check: Check::Traffic(check),
};

fn check(event: &Event<'_>, hits: &mut Hits) {
    if let What::Malformed(why, bytes) = event.what
        && is_noise(event, why)
    {
        hits.add(format!("A line on stdout {why}{}", quoted(bytes))).at("stdout").fold("");
    }
}

pub fn is_noise(event: &Event<'_>, why: &Malformed) -> bool {
    (event.record.channel, event.sender()) == (Channel::Stdio, Direction::In)
        && matches!(why, Malformed::Blank | Malformed::NotJson | Malformed::NotUtf8)
}

pub fn quoted(bytes: &[u8]) -> String {
    Some(excerpt(bytes, 120)).filter(|start| !start.is_empty()).map(|start| format!(": {start}")).unwrap_or_default()
}
