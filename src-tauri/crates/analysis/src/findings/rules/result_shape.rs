use merak_wire::json::Members;

use super::handshake::is_greeting;
use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "result-shape",
    group: RuleGroup::Protocol,
    severity: Severity::Error,
    summary: "A result breaks the negotiated revision, for example in a content block.",
    fix: "Return the members that the method requires, each in its type, and leave out those that have no value. Hosts refuse the whole result.",
    basis: Basis::Legacy("schema"),
    subject: Subject::ToolResults,
    check: Check::Traffic(check),
};

fn check(event: &Event<'_>, hits: &mut Hits) {
    if let What::TaskOutcome(call, result, revision) = event.what {
        return protocol::report_task_outcome(call, result, revision, hits);
    }
    if let Some((asked, error)) = event.refusal().filter(|(asked, _)| asked.method == "tools/call")
        && let Some(why) = misshapen_for_sdk(error)
    {
        let tool = clip(&asked.target, 80);
        let hit =
            hits.add(format!("The result of {tool:?} is misshapen, so its SDK sent an error: {}", clip(&why, 200)));
        asked.claim(hit).fold(format!("{} by its SDK", asked.target));
    }
    if let Some((asked, result, _)) = event.tool_result()
        && let Some(member) = misplaced_answer(result)
    {
        let (tool, member) = (clip(&asked.target, 80), clip(&member, 80));
        let hit =
            hits.add(format!("The result of {tool:?} has no content, and a model never sees its member {member:?}"));
        asked.claim(hit).only(Severity::Warning).fix("Put the answer into content, or into structuredContent too.");
    }
    protocol::report_result(event, hits, |method| {
        !is_greeting(method)
            && list_of(method).is_none()
            && method != "completion/complete"
            && !method.starts_with("tasks/")
    });
}

/// Where a handler returns a plain object, the TypeScript SDK adds an empty `content` to it.
fn misplaced_answer(result: &Members<'_>) -> Option<String> {
    if result.get("structuredContent").is_some()
        || !result.get("content")?.text().trim_matches(['[', ']', ' ']).is_empty()
    {
        return None;
    }
    let is_known = |name: &str| ["_meta", "content", "isError", "resultType"].contains(&name);
    result.0.iter().map(|(name, _)| name.to_string()).find(|name| !is_known(name))
}

/// The TypeScript SDK checks a tool's result itself, and answers as if the arguments were at fault.
pub fn misshapen_for_sdk(error: Json<'_>) -> Option<String> {
    let message = error.get("message")?.string()?;
    let why = message.trim_start_matches("MCP error -32602: ").strip_prefix("Invalid tools/call result: ")?;
    Some(why.split_whitespace().collect::<Vec<_>>().join(" "))
}
