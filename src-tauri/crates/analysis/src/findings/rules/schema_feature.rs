use jsonschema::Draft;
use merak_wire::json::{JsonBuf, Members};

use super::prelude::*;
use crate::findings::definitions::without_unused;

pub const RULE: Rule = Rule {
    id: "schema-feature",
    group: RuleGroup::Hosts,
    severity: Severity::Warning,
    summary: "A valid schema that a host cannot take, such as a root union, an array without `items`, or sheer size.",
    fix: "Write the schema in a way that these hosts take.",
    basis: Basis::HostLimits,
    subject: Subject::Tools,
    check: Check::Listed(check),
};

struct Feature {
    aspect: Aspect,
    /// What follows "has" in a sentence.
    name: &'static str,
    fix: &'static str,
    is_in: fn(&Members<'_>) -> bool,
}

const AT_THE_ROOT: &[Feature] = &[
    Feature {
        aspect: Aspect::RootCondition,
        name: "a condition",
        fix: "Make the root a plain object, and check the condition in the tool.",
        is_in: |root| root.get("if").is_some(),
    },
    Feature {
        aspect: Aspect::RootWithoutProperties,
        name: "an object without properties",
        fix: "Add \"properties\": {}, even where the tool takes no arguments.",
        is_in: |root| ["properties", "$ref", "oneOf", "anyOf", "allOf"].iter().all(|key| root.get(key).is_none()),
    },
];

const ANYWHERE: &[Feature] = &[
    Feature {
        aspect: Aspect::ArrayWithoutItems,
        name: "an array without items",
        fix: "Add items, if only as {}.",
        is_in: |schema| {
            schema.get("type").is_some_and(|types| types.text().contains("\"array\"")) && schema.get("items").is_none()
        },
    },
    Feature {
        aspect: Aspect::NullableItems,
        name: "an array whose items may be an object or another type",
        fix: "Give the items the one type object.",
        is_in: |schema| {
            let types = schema.get("items").and_then(|items| items.get("type")).map(Json::items).unwrap_or_default();
            types.len() > 1 && types.iter().any(|name| name.text() == "\"object\"")
        },
    },
    Feature {
        aspect: Aspect::Lookaround,
        name: "a pattern with lookaround",
        fix: "Drop the lookaround, and check that part in the tool.",
        is_in: |schema| schema.string("pattern").is_some_and(|pattern| looks_around(&pattern)),
    },
    Feature {
        aspect: Aspect::BareBracket,
        name: "a pattern with a bare [ in a character class",
        fix: "Write \\[ there.",
        is_in: |schema| schema.string("pattern").is_some_and(|pattern| has_bare_bracket(&pattern)),
    },
    Feature {
        aspect: Aspect::EnumOfNonStrings,
        name: "an enum of values that are not strings",
        fix: "Use strings, or minimum and maximum.",
        is_in: |schema| {
            schema.items("enum").iter().any(|value| !matches!(value.kind(), JsonKind::String | JsonKind::Null))
        },
    },
    Feature {
        aspect: Aspect::RequiredButUndefined,
        name: "a required name that is not among the properties",
        fix: "Add the property, or take its name out of required.",
        is_in: requires_undefined,
    },
];

fn check(listed: &Listed<'_>, hits: &mut Hits) {
    let mut referring = Vec::new();
    for tool in listed.tools_for_model() {
        let Some(root) = tool.get("inputSchema").filter(|schema| schema.is_object()) else { continue };
        let pruned = without_unused(root);
        let in_use = pruned.as_ref().map_or(root, JsonBuf::json);
        check_root(tool, root, in_use, hits);
        let mut unseen: Vec<_> = ANYWHERE.iter().collect();
        schemas::each_schema(root, "inputSchema", &mut |path, _, members| {
            unseen.extract_if(.., |feature| (feature.is_in)(members)).for_each(|used| report(tool, path, used, hits));
        });
        let mut refers = false;
        schemas::each_schema(in_use, "", &mut |_, _, members| refers |= members.get("$ref").is_some());
        referring.extend(refers.then_some(tool));
    }
    // Schema generators write these by default, and one old release of one host is the only evidence.
    if let Some(hit) = hits.on_tools(&referring, "inputSchema", "has a $ref in its inputSchema") {
        hit.fix("Write the definition out where it is used.")
            .only(Severity::Info)
            .limit(hosts::limits(Aspect::Reference));
    }
    check_outputs(listed, hits);
}

fn report(tool: &Definition, path: &str, feature: &Feature, hits: &mut Hits) {
    let hit = hits.on(tool, path, format_args!("has {} at {path}", feature.name));
    hit.fix(feature.fix).limit(hosts::limits(feature.aspect));
}

/// `in_use` is the root without the definitions that nothing uses, which Codex drops before it measures a schema.
fn check_root(tool: &Definition, root: Json<'_>, in_use: Json<'_>, hits: &mut Hits) {
    let members = root.members();
    if let Some(union) = ["oneOf", "anyOf", "allOf"].into_iter().find(|union| members.get(union).is_some()) {
        let has_siblings = union == "oneOf" && members.get("properties").is_some();
        hits.on(tool, &format!("inputSchema.{union}"), format_args!("has {union} at the root of its inputSchema"))
            .fix("Make the root a plain object. Move the union into a property, or make a tool of each branch.")
            .limit(hosts::limits(Aspect::RootUnion))
            .limit(hosts::limits(Aspect::RootOneOfBesideProperties).filter(|_| has_siblings));
    }
    for feature in AT_THE_ROOT.iter().filter(|feature| (feature.is_in)(&members)) {
        report(tool, "inputSchema", feature, hits);
    }
    let bytes = in_use.tokens().map(str::len).sum();
    if let Some(limits) = hosts::past(Aspect::SchemaBytes, bytes) {
        let hit = hits.on(tool, "inputSchema", format_args!("has an inputSchema of {} bytes", hosts::grouped(bytes)));
        hit.fix("Shorten the descriptions, or split the tool.").limit(limits);
    }
}

fn check_outputs(listed: &Listed<'_>, hits: &mut Hits) {
    let mut of_draft_07 = Vec::new();
    for tool in listed.tools_for_model() {
        let Some(output) = tool.get("outputSchema").filter(|output| output.is_object()) else { continue };
        // Before 2026-07-28 the protocol itself forbids this.
        if listed.revision.is_modern() && output.members().string("type").as_deref() != Some("object") {
            let hit = hits.on(tool, "outputSchema.type", "has an outputSchema whose type is not object");
            hit.fix("Wrap the value in an object.").limit(hosts::limits(Aspect::OutputSchemaRoot));
        }
        of_draft_07.extend((schemas::dialect(output) == Some(Draft::Draft7)).then_some(tool));
    }
    if let Some(hit) = hits.on_tools(&of_draft_07, "outputSchema.$schema", "has an outputSchema that declares draft-07")
    {
        hit.fix("Write it as JSON Schema 2020-12, or leave $schema out.").limit(hosts::limits(Aspect::OutputDraft07));
    }
}

fn looks_around(pattern: &str) -> bool {
    let unescaped = pattern.replace(r"\\", "").replace(r"\(", "");
    ["(?=", "(?!", "(?<=", "(?<!"].iter().any(|opening| unescaped.contains(opening))
}

fn has_bare_bracket(pattern: &str) -> bool {
    let (mut letters, mut is_in_class) = (pattern.chars().peekable(), false);
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => drop(letters.next()),
            // Those engines know POSIX classes such as [:alpha:].
            '[' if is_in_class && letters.peek() != Some(&':') => return true,
            '[' | ']' => is_in_class = letter == '[',
            _ => {}
        }
    }
    false
}

/// A schema with no properties of its own may be a branch that requires those of its parent.
fn requires_undefined(schema: &Members<'_>) -> bool {
    let Some(properties) = schema.get("properties").filter(|_| schema.get("type").is_some()) else { return false };
    let defined: std::collections::HashSet<_> = properties.members().0.into_iter().map(|(name, _)| name).collect();
    schema.items("required").into_iter().filter_map(Json::string).any(|name| !defined.contains(&name))
}
