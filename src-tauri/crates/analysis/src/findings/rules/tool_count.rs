use super::prelude::*;
use crate::cost::tool_cost;

pub const RULE: Rule = Rule {
    id: "tool-count",
    group: RuleGroup::Hosts,
    severity: Severity::Warning,
    summary: "More tools than a host takes, or more tokens in all of them together.",
    fix: "Merge tools that differ little, or split the server so that users turn on only what they need.",
    basis: Basis::HostLimits,
    subject: Subject::Tools,
    check: Check::Listed(check),
};

/// Counting stops here, far past any host's limit.
const MOST_COUNTED_TOKENS: usize = 50_000;

fn check(listed: &Listed<'_>, hits: &mut Hits) {
    let Some(first) = listed.tools().first() else { return };
    let count = listed.tools_for_model().count();
    if let Some(limits) = hosts::past(Aspect::ToolCount, count) {
        let hit = hits.add(format!("The server lists {} tools", hosts::grouped(count)));
        hit.at("tools/list: result.tools").seen(first.spot).limit(limits);
    }
    if let Some((limits, tokens)) = too_many_tokens(listed) {
        let at_least = if tokens > MOST_COUNTED_TOKENS { "at least " } else { "" };
        let hit = hits.add(format!("The server's tools have {at_least}{} tokens together", hosts::grouped(tokens)));
        hit.at("tools/list: result.tools").seen(first.spot).limit(limits);
        hit.fix(
            "Drop $defs that nothing uses, shorten the largest schemas (merak cost lists them), or split the server.",
        );
    }
}

fn too_many_tokens(listed: &Listed<'_>) -> Option<(Vec<&'static hosts::Limit>, usize)> {
    let texts = || listed.tools_for_model().map(|tool| tool.raw.json().text());
    // A token has at least one byte, so a short list need not load the tokenizer.
    hosts::past(Aspect::ToolTokens, texts().map(str::len).sum())?;
    let mut tokens = 0;
    for tool in texts() {
        tokens += tool_cost(tool).tokens;
        if tokens > MOST_COUNTED_TOKENS {
            break;
        }
    }
    Some((hosts::past(Aspect::ToolTokens, tokens)?, tokens))
}
