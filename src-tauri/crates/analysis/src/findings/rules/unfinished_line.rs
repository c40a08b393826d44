use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "unfinished-line",
    group: RuleGroup::Protocol,
    severity: Severity::Warning,
    summary: "Output on stdout with no line end after it.",
    fix: "End each message with a newline, and flush.",
    basis: Basis::Legacy("basic/transports"),
    subject: Subject::Stdio,
    check: Check::Traffic(check),
};

fn check(event: &Event<'_>, hits: &mut Hits) {
    // A session of Merak's own says so while it waits for the rest.
    let is_tapped_line = event.is_tap && (event.record.channel, event.sender()) == (Channel::Stdio, Direction::In);
    if is_tapped_line && matches!(event.what, What::Frame(_)) && !event.record.raw.ends_with(b"\n") {
        let start = excerpt(&event.record.raw, 80);
        hits.add(format!("The server wrote to stdout and sent no line end after it: {start}")).at("stdout");
    }
}
