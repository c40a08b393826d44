use merak_wire::stray::{self, Stray};

use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "stdout-noise",
    group: RuleGroup::Protocol,
    severity: Severity::Error,
    summary: "A line on stdout that is no message.",
    fix: "Write logs to stderr. Stdout is for JSON-RPC alone, and some hosts drop the connection over a stray line.",
    basis: Basis::Legacy("basic/transports"),
    subject: Subject::Stdio,
    check: Check::Traffic(check),
};

fn check(event: &Event<'_>, hits: &mut Hits) {
    if let Some((stray, described)) = explain(event).filter(|(stray, _)| stray.is_noise) {
        hits.add(format!("A line on stdout {described}")).at("stdout").fix(stray.fix).fold(stray.fix);
    }
}

/// Why some bytes are no message, and the words for that with their start.
pub fn explain(event: &Event<'_>) -> Option<(Stray, String)> {
    let What::Malformed(why, bytes) = event.what else { return None };
    let is_stdout = (event.record.channel, event.sender()) == (Channel::Stdio, Direction::In);
    let stray = stray::explain(bytes, why, is_stdout);
    let described = stray.quoting(&excerpt(bytes, 120));
    Some((stray, described))
}
