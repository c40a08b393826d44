use super::prelude::*;
use crate::findings::session::Asked;

pub const RULE: Rule = Rule {
    id: "server-request",
    group: RuleGroup::Protocol,
    severity: Severity::Error,
    summary: "A request from a server in 2026-07-28, which has none.",
    fix: "Return input_required, and put it into inputRequests.",
    basis: Basis::Modern("basic/patterns/mrtr"),
    subject: Subject::Messages,
    check: Check::Traffic(check),
};

/// Of the Python SDK and of FastMCP.
const REFUSALS_BY_SDKS: [&str; 2] =
    ["has no back-channel for server-initiated requests", "via server-initiated requests is unavailable on"];
const FIX_OR_PIN: &str = "Return input_required, and put it into inputRequests. To try the server as it is, connect \
    in an earlier revision (--protocol 2025-11-25).";

fn check(event: &Event<'_>, hits: &mut Hits) {
    if let Some(message) = event.message().filter(|message| message.id.is_some())
        && event.sender() == Direction::In
        && event.session.is_modern()
    {
        let method = clip(message.method, 80);
        hits.add(format!("The server sent the request {method:?}, and {} has no server requests", Revision::LATEST))
            .at(method);
    }
    if let Some((asked, said)) = error_text(event).filter(|(asked, _)| asked.revision.is_some_and(Revision::is_modern))
        && REFUSALS_BY_SDKS.iter().any(|refusal| said.contains(refusal))
    {
        let (target, revision) = (clip(&asked.target, 80), Revision::LATEST);
        let hit =
            hits.add(format!("{target:?} tried to send the client a request, which its SDK refuses in {revision}"));
        asked.claim(hit).fix(FIX_OR_PIN);
    }
}

fn error_text<'a>(event: &Event<'a>) -> Option<(&'a Asked, String)> {
    if let Some((asked, error)) = event.refusal() {
        return Some((asked, error.get("message")?.string()?));
    }
    let (asked, result, _) = event.tool_result()?;
    result.get("isError").filter(|flag| flag.is_true())?;
    Some((asked, result.get("content")?.items().first()?.get("text")?.string()?))
}
