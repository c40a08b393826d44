use merak_analysis::schema_graph::{MOST_NODES, SchemaNode, SchemaRole, schema_graph};
use serde_json::{Map, Value, json};

fn graph(schema: Value) -> Vec<SchemaNode> {
    schema_graph(Some(&schema.to_string()), None)
}

fn node<'a>(nodes: &'a [SchemaNode], label: &str) -> &'a SchemaNode {
    nodes.iter().find(|node| node.label == label).unwrap_or_else(|| panic!("no {label} in {nodes:#?}"))
}

#[test]
fn parameters_nest_and_keep_their_digits() {
    let input = r#"{"required": ["edits"], "properties": {
        "edits": {"type": "array", "items": {"properties": {"line": {"type": "integer", "maximum": 9007199254740993}}}},
        "tags": {"type": "array", "items": {"type": "string"}}, "note": {"type": ["string", "null"]}}}"#;
    let nodes = schema_graph(Some(input), Some(r#"{"properties": {"diff": {"type": "string"}}}"#));
    assert!(node(&nodes, "edits").required && !node(&nodes, "tags").required);
    assert_eq!(node(&nodes, "tags").type_name, "string[]");
    assert_eq!(node(&nodes, "note").type_name, "string | null");
    assert_eq!(node(&nodes, "line").constraints, ["maximum 9007199254740993"]);
    assert_eq!(nodes[node(&nodes, "line").parent.unwrap()].label, "items");
    assert_eq!(nodes[node(&nodes, "diff").parent.unwrap()].role, SchemaRole::Output);
}

#[test]
fn unions_name_their_branches_and_recursion_links_back() {
    let nodes = graph(json!({
        "properties": {"filter": {"$ref": "#/$defs/a~1b%20c"}, "again": {"$ref": "#"}},
        "$defs": {
            "a/b c": {"oneOf": [{"properties": {"op": {"const": "not"}, "of": {"$ref": "#/$defs/a~1b%20c"}}}, {"$ref": "#leaf"}]},
            "Leaf": {"$anchor": "leaf", "type": "string"},
        },
    }));
    assert_eq!(node(&nodes, "filter").type_name, "oneOf");
    assert_eq!(node(&nodes, "\"not\"").role, SchemaRole::Variant);
    assert_eq!(node(&nodes, "#leaf").type_name, "string");
    assert_eq!(nodes[node(&nodes, "of").recurs_to.unwrap()].label, "filter");
    assert_eq!(node(&nodes, "again").recurs_to, Some(0));
}

#[test]
fn a_reference_that_cannot_be_followed_says_why() {
    let nodes = graph(json!({"properties": {
        "lost": {"$ref": "#/$defs/Lost"}, "far": {"$ref": "other.json"}, "loop": {"$ref": "#/properties/loop"},
    }}));
    let problem = |label| node(&nodes, label).problem.clone().unwrap();
    assert_eq!(problem("lost"), "#/$defs/Lost points to nothing in this schema");
    assert_eq!(problem("far"), "other.json is outside this schema and is not fetched");
    assert_eq!(problem("loop"), "#/properties/loop leads only back to itself");
}

#[test]
fn references_that_double_at_each_level_stop_at_the_limit() {
    let level = |n: usize| {
        let next = json!({"$ref": format!("#/$defs/{}", n + 1)});
        (n.to_string(), json!({"properties": {"left": next, "right": next}}))
    };
    let nodes = graph(json!({"$ref": "#/$defs/0", "$defs": (0..60).map(level).collect::<Map<_, _>>()}));
    assert_eq!(nodes.len(), MOST_NODES);
    assert!(nodes.iter().any(|node| node.omitted > 0));
}

#[test]
fn a_type_that_may_be_null_is_one_node() {
    let or_null = json!({"type": "null"});
    let nodes = graph(json!({
        "properties": {
            "note": {"anyOf": [{"type": "string", "maxLength": 9}, or_null], "default": null},
            "id": {"oneOf": [{"type": "string"}, {"type": "integer"}, or_null]},
            "next": {"anyOf": [or_null, {"$ref": "#/$defs/Link"}]},
        },
        "$defs": {"Link": {"properties": {"rest": {"anyOf": [{"$ref": "#/$defs/Link"}, or_null]}}}},
    }));
    let types: Vec<_> = nodes[1..].iter().map(|node| format!("{}: {}", node.label, node.type_name)).collect();
    assert_eq!(
        types,
        ["note: string | null", "id: string | integer | null", "next: object | null", "rest: object | null"]
    );
    assert_eq!(node(&nodes, "note").constraints, ["default null", "maxLength 9"]);
    assert_eq!(nodes[node(&nodes, "rest").recurs_to.unwrap()].label, "next");
}
