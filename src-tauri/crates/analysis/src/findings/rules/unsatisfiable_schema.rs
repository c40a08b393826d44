use merak_wire::json::Members;

use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "unsatisfiable-schema",
    group: RuleGroup::Context,
    severity: Severity::Warning,
    summary: "A part of a schema that no value can satisfy, such as an `enum` of strings on an array.",
    fix: "Make its keywords agree. The choices of an array belong in its items.",
    basis: Basis::Page("JSON Schema 2020-12", "https://json-schema.org/draft/2020-12"),
    subject: Subject::Tools,
    check: Check::Listed(check),
};

/// A type, and two keywords that bound its values from below and from above.
const BOUNDS: [(&str, &str, &str); 5] = [
    ("number", "minimum", "maximum"),
    ("integer", "minimum", "maximum"),
    ("string", "minLength", "maxLength"),
    ("array", "minItems", "maxItems"),
    ("object", "minProperties", "maxProperties"),
];

fn check(listed: &Listed<'_>, hits: &mut Hits) {
    for (tool, member) in listed.tools().iter().flat_map(|tool| [(tool, "inputSchema"), (tool, "outputSchema")]) {
        let Some(root) = tool.get(member) else { continue };
        schemas::each_schema(root, member, &mut |path, _, members| {
            if let Some(why) = contradiction(members) {
                hits.on(tool, path, format_args!("has a schema that no value can satisfy at {path}: {why}"));
            }
        });
    }
}

fn contradiction(schema: &Members<'_>) -> Option<String> {
    let declared = schema.get("type");
    let types: Vec<_> = declared.into_iter().chain(schema.items("type")).filter_map(Json::string).collect();
    let is_of_a_type = |value: &Json<'_>| {
        let is_whole = value.number().is_some_and(|number| number.fract() == 0.0);
        types.is_empty() || types.iter().any(|name| name == value.kind().as_str() || (name == "integer" && is_whole))
    };
    let shown_type = || clip(&types.join(" or "), 80).into_owned();
    match schema.get("enum").filter(|choices| choices.kind() == JsonKind::Array).map(Json::items) {
        Some(choices) if choices.is_empty() => return Some("its enum is empty".into()),
        Some(choices) if !choices.iter().any(is_of_a_type) => {
            return Some(format!("its type is {}, and no value of its enum is", shown_type()));
        }
        _ => {}
    }
    if schema.get("const").is_some_and(|value| !is_of_a_type(&value)) {
        return Some(format!("its type is {}, and its const is not", shown_type()));
    }
    let (_, lower, upper) = BOUNDS.iter().find(|(name, ..)| types == [*name])?;
    let (least, most) = (schema.get(lower)?, schema.get(upper)?);
    (least.number()? > most.number()?).then(|| format!("its {lower} is above its {upper}"))
}
