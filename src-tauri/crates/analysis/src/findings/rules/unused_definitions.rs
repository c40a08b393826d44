use merak_wire::json::Object;

use super::prelude::*;
use crate::cost::tool_cost;
use crate::findings::definitions::without_unused;

pub const RULE: Rule = Rule {
    id: "unused-definitions",
    group: RuleGroup::Context,
    severity: Severity::Warning,
    summary: "`$defs` in an input schema that nothing refers to. A model pays for them with every request.",
    fix: "Give each tool only the $defs that its own schema refers to.",
    basis: Basis::Own,
    subject: Subject::Tools,
    check: Check::Listed(check),
};

fn check(listed: &Listed<'_>, hits: &mut Hits) {
    let pruned = |tool: &Definition| {
        let schema = without_unused(tool.get("inputSchema")?)?;
        Some(Object::of(tool.raw.json()).with("inputSchema", schema.json()).build())
    };
    let wasteful: Vec<_> = listed.tools_for_model().filter_map(|tool| Some((tool, pruned(tool)?))).collect();
    if wasteful.is_empty() {
        return;
    }
    let tokens = |tool: Json<'_>| tool_cost(tool.text()).tokens;
    let total: usize = listed.tools_for_model().map(|tool| tokens(tool.raw.json())).sum();
    let waste = |(tool, pruned): &(&Definition, merak_wire::json::JsonBuf)| {
        tokens(tool.raw.json()).saturating_sub(tokens(pruned.json()))
    };
    let needed = total - wasteful.iter().map(waste).sum::<usize>();
    let (total, needed) = (hosts::grouped(total), hosts::grouped(needed));
    let tools: Vec<_> = wasteful.iter().map(|(tool, _)| *tool).collect();
    let problem = format!("carries $defs that nothing uses. Without them, all tools' {total} tokens would be {needed}");
    hits.on_tools(&tools, "inputSchema", problem);
}
