use super::prelude::*;
use crate::validation::Validity;

pub const RULE: Rule = Rule {
    id: "bad-arguments",
    group: RuleGroup::Protocol,
    severity: Severity::Warning,
    summary: "A client calls a tool with arguments that break its `inputSchema`.",
    fix: "Send what the schema asks for. If a model chose these, the schema or the description has misled it.",
    basis: Basis::Legacy("server/tools"),
    subject: Subject::ToolResults,
    check: Check::Traffic(check),
};

fn check(event: &Event<'_>, hits: &mut Hits) {
    let Some(message) = event.message().filter(|message| message.method == "tools/call") else { return };
    let params = message.params.members();
    let Some(tool) = params.string("name").and_then(|name| event.lists.tool(&name)) else { return };
    let arguments = Some(params.get("arguments").unwrap_or(Json::EMPTY_OBJECT)).filter(|given| given.is_object());
    let Some((schema, arguments)) = tool.schema("inputSchema").zip(arguments) else { return };
    let name = clip(&tool.key, 80);
    let mismatches = match schema.validate(arguments) {
        Validity::Valid => return,
        Validity::Invalid(mismatches) => mismatches,
        Validity::NotChecked(reason) => {
            let hit = hits.not_checked(format!("A call of {name:?} was not held to its inputSchema: {reason}"));
            hit.about(tool.kind, &tool.key);
            return;
        }
    };
    for (path, problem) in schemas::first_places(mismatches, "params.arguments") {
        let hit = hits.add(format!("A call of {name:?} breaks its inputSchema at {path}: {problem}"));
        hit.at(format!("tools/call {name}: {path}")).by(Direction::Out).about(tool.kind, &tool.key);
        hit.fold(format!("{name} {}", schemas::without_indexes(&path)));
    }
}
