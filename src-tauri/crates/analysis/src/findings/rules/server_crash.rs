use merak_wire::{MissingCode, ProcessEvent, Side};

use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "server-crash",
    group: RuleGroup::Protocol,
    severity: Severity::Error,
    summary: "The server's process ends with a failure that nobody asked for.",
    fix: "Read its last lines on stderr. Answer a failed request with an error, and keep running.",
    basis: Basis::Own,
    subject: Subject::Stdio,
    check: Check::Traffic(check),
};

/// How a shell reports an end by SIGHUP, SIGINT, SIGKILL or SIGTERM, which is how hosts stop a server.
const STOPPED_CODES: [i32; 4] = [129, 130, 137, 143];
const STOPPING_SIGNALS: [&str; 5] = ["SIGHUP", "SIGINT", "SIGKILL", "SIGTERM", "SIGPIPE"];

fn check(event: &Event<'_>, hits: &mut Hits) {
    let What::Exit(ProcessEvent::Exit { code, signal, stopped_by_merak: false, last_stderr }) = event.what else {
        return;
    };
    let is_stop = code.is_some_and(|code| STOPPED_CODES.contains(&code))
        || signal.as_deref().is_some_and(|signal| STOPPING_SIGNALS.contains(&signal));
    if *code == Some(0) || (is_stop && event.is_tap) {
        return;
    }
    let open = event.session.open.values().filter(|asked| !asked.is_abandoned && !asked.is_standing());
    let asked = open.max_by_key(|asked| asked.spot.seq);
    let during = asked.map(|asked| format!(" during {}", asked.label())).unwrap_or_default();
    let said = last_stderr.as_ref().map(|line| format!(": {}", clip(line, 200))).unwrap_or_default();
    let hit =
        hits.add(format!("The server ended with {}{during}{said}", ProcessEvent::ending(*code, signal.as_deref())));
    hit.at("exit");
    if let Some(missing) = last_stderr.as_deref().and_then(MissingCode::named_by) {
        hit.blaming(Side::Setup).fix(missing.fix());
    }
    if let Some(asked) = asked {
        asked.claim(hit);
    }
}
