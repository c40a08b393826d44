use merak_wire::json::Members;

use crate::cost;

use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "large-result",
    group: RuleGroup::Context,
    severity: Severity::Warning,
    summary: "A tool result of more than 10,000 tokens, or one that a host cuts.",
    fix: "Return less at once: add paging or a filter, drop unused fields, or return a resource link.",
    basis: Basis::Own,
    subject: Subject::ToolResults,
    check: Check::Traffic(check),
};

/// Where Claude Code starts to warn.
const LARGE_TOKENS: usize = 10_000;
/// Counting stops here, far past any host's limit.
const MOST_COUNTED_BYTES: usize = 500_000;
const MOST_RAISED_CHARACTERS: usize = 500_000;

fn check(event: &Event<'_>, hits: &mut Hits) {
    let Some((asked, result, tool)) = event.tool_result() else { return };
    if event.record.raw.len() <= LARGE_TOKENS {
        return;
    }
    let (characters, tokens) = size(result);
    let raised = tool.and_then(|tool| tool.raw.json().at(&["_meta", "anthropic/maxResultSizeChars"])?.number());
    let is_allowed = raised.is_some_and(|raised| characters <= MOST_RAISED_CHARACTERS.min(raised as usize));
    let mut limits = hosts::past(Aspect::ResultTokens, tokens).filter(|_| !is_allowed).unwrap_or_default();
    limits.extend(hosts::past(Aspect::ResultCharacters, characters).unwrap_or_default());
    if tokens > LARGE_TOKENS || !limits.is_empty() {
        let (name, characters, tokens) = (clip(&asked.target, 80), hosts::grouped(characters), hosts::grouped(tokens));
        let hit = hits.add(format!("A result of {name:?} has {characters} characters, and at least {tokens} tokens"));
        asked
            .claim(hit)
            .at(format!("{}: result", asked.label()))
            .fold(format!("{name} {}", limits.len()))
            .limit(limits);
    }
}

/// The characters and tokens of the text or of `structuredContent`, whichever is larger. Most hosts pass on only one.
fn size(result: &Members<'_>) -> (usize, usize) {
    let text_of = |block: Json<'_>| block.get("text").or_else(|| block.at(&["resource", "text"]))?.string();
    let text: String = result.items("content").into_iter().filter_map(text_of).collect();
    let structured = result.get("structuredContent").map(Json::compact).unwrap_or_default();
    let larger = if structured.len() > text.len() { structured } else { text };
    (larger.chars().count(), cost::count(&larger[..larger.floor_char_boundary(MOST_COUNTED_BYTES)]))
}
