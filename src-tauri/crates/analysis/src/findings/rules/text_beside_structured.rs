use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "text-beside-structured",
    group: RuleGroup::Hosts,
    severity: Severity::Info,
    summary: "A result whose text says something that its `structuredContent` does not.",
    fix: "Put all that the model needs into structuredContent as well.",
    basis: Basis::HostLimits,
    subject: Subject::ToolResults,
    check: Check::Traffic(check),
};

/// Longer texts are compared by their start.
const COMPARED_CHARACTERS: usize = 60;

fn check(event: &Event<'_>, hits: &mut Hits) {
    let Some((asked, result, tool)) = event.tool_result() else { return };
    let Some(structured) = result.get("structuredContent") else { return };
    // An app's structuredContent is for its view, and differs by design.
    if tool.is_some_and(|tool| tool.raw.json().at(&["_meta", "ui"]).is_some()) {
        return;
    }
    let Some(text) = result.items("content").into_iter().find_map(|block| block.get("text")) else { return };
    let quoted = text.text().trim_matches('"').trim_start();
    let start = &quoted[..quoted.floor_char_boundary(COMPARED_CHARACTERS)];
    if !quoted.starts_with(['{', '[']) && !structured.text().contains(start) {
        let hit =
            hits.add(format!("The text that {:?} returns is not in its structuredContent", clip(&asked.target, 80)));
        asked.claim(hit).at(format!("{}: result.content", asked.label()));
        hit.limit(hosts::limits(Aspect::TextBesideStructured));
    }
}
