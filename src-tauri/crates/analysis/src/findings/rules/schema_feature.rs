use merak_wire::json::Members;

use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "schema-feature",
    group: RuleGroup::Hosts,
    severity: Severity::Warning,
    summary: "A valid schema that a host cannot take: a root union, an array without `items`, lookaround, an enum of non-strings, `$ref`, or sheer size.",
    fix: "Write the schema in a way that these hosts take.",
    basis: Basis::HostLimits,
    check: Check::Offer(check),
};

fn check(offer: &Offer<'_>, hits: &mut Hits) {
    for tool in offer.tools().iter().filter(|tool| tool.is_for_model()) {
        let Some(root) = tool.get("inputSchema").filter(|schema| schema.is_object()) else { continue };
        check_root(tool, root, offer.revision, hits);
        let mut seen = Vec::new();
        schemas::each_schema(root, "inputSchema", &mut |path, _, members| {
            for (aspect, what, fix) in features(members) {
                if seen.contains(&aspect) {
                    continue;
                }
                seen.push(aspect);
                let hit =
                    hits.on(tool, path, format_args!("has {what} at {path}")).fix(fix).limit(hosts::limits(aspect));
                // Schema generators write these by default, and one old release of one host is the only evidence.
                if aspect == Aspect::Reference {
                    hit.only(Severity::Info);
                }
            }
        });
    }
}

fn check_root(tool: &Definition, root: Json<'_>, revision: Revision, hits: &mut Hits) {
    let members = root.members();
    if let Some(union) = ["oneOf", "anyOf", "allOf"].into_iter().find(|union| members.get(union).is_some()) {
        let has_siblings = union == "oneOf" && members.get("properties").is_some();
        hits.on(tool, &format!("inputSchema.{union}"), format_args!("has {union} at the root of its inputSchema"))
            .fix("Make the root a plain object. Move the union into a property, or make a tool of each branch.")
            .limit(hosts::limits(Aspect::RootUnion))
            .limit(hosts::limits(Aspect::RootOneOfBesideProperties).filter(|_| has_siblings));
    }
    let bytes = root.tokens().map(str::len).sum();
    if let Some(limits) = hosts::past(Aspect::SchemaBytes, bytes) {
        let hit = hits.on(tool, "inputSchema", format_args!("has an inputSchema of {} bytes", hosts::grouped(bytes)));
        hit.fix("Shorten the descriptions, or split the tool.").limit(limits);
    }
    // Before 2026-07-28 the protocol itself forbids this.
    if let Some(output) = tool.get("outputSchema").filter(|output| output.is_object() && revision.is_modern())
        && output.members().string("type").as_deref() != Some("object")
    {
        let hit = hits.on(tool, "outputSchema.type", "has an outputSchema whose type is not object");
        hit.fix("Wrap the value in an object.").limit(hosts::limits(Aspect::OutputSchemaRoot));
    }
}

/// What one schema uses that troubles a host, each with its name and its fix.
fn features(members: &Members<'_>) -> impl Iterator<Item = (Aspect, &'static str, &'static str)> {
    let is_array = members.get("type").is_some_and(|types| types.text().contains("\"array\""));
    let looks_around = |pattern: String| {
        let unescaped = pattern.replace(r"\\", "").replace(r"\(", "");
        ["(?=", "(?!", "(?<=", "(?<!"].iter().any(|opening| unescaped.contains(opening))
    };
    let is_odd = |value: &Json<'_>| !matches!(value.kind(), JsonKind::String | JsonKind::Null);
    [
        (
            is_array && members.get("items").is_none(),
            (Aspect::ArrayWithoutItems, "an array without items", "Add items, if only as {}."),
        ),
        (
            members.string("pattern").is_some_and(looks_around),
            (Aspect::Lookaround, "a pattern with lookaround", "Drop the lookaround, and check that part in the tool."),
        ),
        (
            members.items("enum").iter().any(is_odd),
            (
                Aspect::EnumOfNonStrings,
                "an enum of values that are not strings",
                "Use strings, or minimum and maximum.",
            ),
        ),
        (members.get("$ref").is_some(), (Aspect::Reference, "a $ref", "Write the definition out where it is used.")),
    ]
    .into_iter()
    .filter_map(|(is_used, feature)| is_used.then_some(feature))
}
