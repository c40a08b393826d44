use merak_analysis::arguments::check;
use serde_json::{Value, json};

fn problems(schema: &Value, arguments: Value) -> Vec<String> {
    let found = check(&schema.to_string(), &arguments.to_string()).unwrap();
    found.iter().map(|problem| format!("{} {}", json!(problem.path), problem.message)).collect()
}

#[test]
fn each_problem_is_at_its_field() {
    let schema = json!({
        "required": ["name"],
        "additionalProperties": false,
        "properties": {
            "name": {},
            "0": { "items": { "properties": { "a/b": { "format": "date", "pattern": "^\\d" } } } },
        },
    });
    let mut found = problems(&schema, json!({ "0": [{ "a/b": "soon" }], "stray": 1 }));
    found.sort();
    let expected = [
        r#"["0",0,"a/b"] Not a valid date"#,
        r#"["name"] Required"#,
        r#"["stray"] The schema allows no such property"#,
    ];
    assert_eq!(found, expected);
}

#[test]
fn a_union_is_judged_by_the_branch_that_was_meant() {
    let branch =
        |tag, name: &str| json!({ "type": "object", "properties": { "k": { "const": tag } }, "required": [name] });
    let schema =
        json!({ "properties": { "p": { "anyOf": [{ "type": "null" }, branch("a", "x"), branch("b", "y")] } } });
    assert_eq!(problems(&schema, json!({ "p": { "k": "b" } })), [r#"["p","y"] Required"#]);
    assert_eq!(problems(&schema, json!({ "p": 1 })), [r#"["p"] Fits none of the alternatives"#]);
    assert_eq!(problems(&schema, json!({ "p": null })), [""; 0]);
}

#[test]
fn long_integers_are_integers() {
    let schema = r#"{"additionalProperties": {"type": "integer"}}"#;
    assert_eq!(check(schema, r#"{"a": 9007199254740993, "b": 123456789012345678901234567890}"#), Ok(Vec::new()));
}

#[test]
fn references_that_dangle_or_circle_end_the_check() {
    assert!(check(r##"{"properties": {"p": {"$ref": "#/$defs/Missing"}}}"##, "{}").unwrap_err().contains("Missing"));
    for circle in [r##"{"$ref": "#"}"##, r##"{"anyOf": [{"$ref": "#"}, {"allOf": [{"$ref": "#"}]}]}"##] {
        assert!(check(circle, "{}").unwrap_or_default().len() <= 1);
    }
}
