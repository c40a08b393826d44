use merak_wire::ProcessEvent;

use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "unanswered-request",
    group: RuleGroup::Protocol,
    severity: Severity::Error,
    summary: "A request that got no reply before Merak's time for it ran out, or before the server exited.",
    fix: "Answer every request, with an error if need be, and report progress on long work.",
    basis: Basis::Page("JSON-RPC 2.0", "https://www.jsonrpc.org/specification"),
    subject: Subject::Messages,
    check: Check::Traffic(check),
};

fn check(event: &Event<'_>, hits: &mut Hits) {
    match event.what {
        What::Abandoned { asked, timed_out: true } if !asked.is_standing() => {
            let waited = (event.record.time - asked.time) as f64 / 1e6;
            let hit = hits.add(format!("{} got no reply in {waited:.1} s", asked.label()));
            asked.claim(hit).at(asked.label()).seen(asked.spot).fold(asked.label());
        }
        // A host's time-out and its user's change of mind look the same.
        What::Abandoned { asked, timed_out: false } if event.is_tap && !asked.is_standing() => {
            hits.cut_short = Some(format!("The host cancelled {} before a reply came", asked.label()));
        }
        // Behind a tap, a host may simply have left.
        What::Exit(ProcessEvent::Exit { code: Some(0), stopped_by_merak: false, .. }) => {
            let owed = event.session.open.iter().filter(|((asker, ..), _)| *asker == Direction::Out);
            let owed = owed.map(|(_, asked)| asked).filter(|asked| !asked.is_abandoned && !asked.is_standing());
            if let Some(asked) = owed.min_by_key(|asked| asked.spot.seq) {
                let hit = hits.add(format!("The server exited and left {} without a reply", asked.label()));
                asked.claim(hit).at("exit").only(if event.is_tap { Severity::Warning } else { Severity::Error });
            }
        }
        _ => {}
    }
}
