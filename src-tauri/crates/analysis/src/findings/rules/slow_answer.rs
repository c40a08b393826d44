use super::handshake::is_greeting;

use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "slow-answer",
    group: RuleGroup::Hosts,
    severity: Severity::Warning,
    summary: "A start or a tool call that takes longer than a host waits, without the time that a person or a model takes to answer.",
    fix: "Answer sooner: load lazily at the start, and run long work as a task.",
    basis: Basis::HostLimits,
    subject: Subject::Handshake,
    check: Check::Traffic(check),
};

fn check(event: &Event<'_>, hits: &mut Hits) {
    let asked = match &event.what {
        What::Reply(Reply { asked: Some(asked), .. }) if event.sender() == Direction::In && !asked.is_abandoned => {
            asked
        }
        What::Abandoned { asked, timed_out: false } => asked,
        _ => return,
    };
    let (aspect, since, what) = match (asked.method.as_str(), event.session.starting_since) {
        ("tools/call", _) => (Aspect::CallSeconds, asked.time, asked.label()),
        (method, Some(started)) if is_greeting(method) && event.result().is_some() => {
            (Aspect::StartSeconds, started, "The server's start".into())
        }
        _ => return,
    };
    let answering = event.session.answering.until(event.record.time) - asked.answering_before;
    let seconds = (event.record.time - since - answering) as f64 / 1e6;
    if let Some(limits) = hosts::those(aspect, |limit| seconds > limit.most as f64) {
        let ending = if event.reply().is_some() { "" } else { ", and was then cancelled" };
        let hit = hits.add(format!("{what} took {seconds:.0} s{ending}"));
        asked.claim(hit).at(asked.label()).seen(asked.spot).fold(format!("{what} {}", limits.len())).limit(limits);
    }
}
