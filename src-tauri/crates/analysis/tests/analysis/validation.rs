use merak_analysis::validation::{Schema, Validity, path_text};
use merak_wire::Json;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Map, Value, json};

fn validate(schema: &Value, value: &str) -> Validity {
    Schema::compile(Json::parse(&schema.to_string()).unwrap()).validate(Json::parse(value).unwrap())
}

#[track_caller]
fn first_mismatch(schema: &Value, value: &str) -> String {
    match validate(schema, value) {
        Validity::Invalid(found) => format!("{}: {}", path_text("$", &found[0].path), found[0].sentence),
        other => panic!("{other:?}"),
    }
}

#[track_caller]
fn reason(schema: &Value, value: &str) -> String {
    match validate(schema, value) {
        Validity::NotChecked(reason) => reason,
        other => panic!("{other:?}"),
    }
}

fn reference(number: usize) -> Value {
    json!({ "$ref": format!("#/$defs/D{number}") })
}

/// A property `x` that leads through `links` definitions to a string.
fn chain(links: usize, link: impl Fn(Value) -> Value) -> Value {
    let mut definitions: Map<_, _> =
        (0..links).map(|number| (format!("D{number}"), link(reference(number + 1)))).collect();
    definitions.insert(format!("D{links}"), json!({ "type": "string" }));
    json!({ "properties": { "x": reference(0) }, "$defs": definitions })
}

#[test]
fn one_wrong_leaf_deep_in_a_recursive_union_is_found() {
    let branch = |op| {
        let args = json!({ "type": "array", "items": reference(0) });
        json!({ "type": "object", "properties": { "op": { "const": op }, "args": args }, "required": ["op", "args"] })
    };
    let leaf =
        json!({ "properties": { "op": { "const": "eq" }, "value": { "type": "string" } }, "required": ["value"] });
    let node = json!({ "anyOf": [branch("and"), branch("or"), branch("not"), branch("xor"), leaf] });
    let schema = json!({ "$ref": "#/$defs/D0", "$defs": { "D0": node } });
    for depth in [2, 12, 60] {
        let nest = |value| {
            (0..depth).fold(json!({ "op": "eq", "value": value }), |inner, _| json!({ "op": "xor", "args": [inner] }))
        };
        assert_eq!(validate(&schema, &nest(json!("a")).to_string()), Validity::Valid);
        let expected = format!(r#"${}.value: 1 is not of type "string""#, ".args[0]".repeat(depth));
        assert_eq!(first_mismatch(&schema, &nest(json!(1)).to_string()), expected);
    }
}

#[test]
fn definitions_that_double_at_each_step_still_get_a_verdict() {
    for keyword in ["allOf", "anyOf", "oneOf"] {
        for links in [20, 200] {
            let schema = chain(links, |next| json!({ keyword: [next, next] }));
            assert!(first_mismatch(&schema, r#"{"x":true}"#).starts_with("$.x: "), "{keyword}");
            assert_eq!(validate(&schema, r#"{"x":"a"}"#) == Validity::Valid, keyword != "oneOf");
        }
    }
}

#[test]
fn a_long_chain_of_references_overflows_no_stack() {
    let schema = chain(5000, |next| json!({ "allOf": [next] }));
    assert_eq!(validate(&schema, r#"{"x":"a"}"#), Validity::Valid);
    assert!(first_mismatch(&schema, r#"{"x":1}"#).starts_with("$.x: "));
    assert!(reason(&chain(20_001, |next| next), "{}").contains("more than 20000 references"));
}

#[test]
fn a_value_that_is_wrong_everywhere_is_invalid_at_its_first_place() {
    let schema = json!({ "items": { "properties": { "id": { "type": "integer" } } } });
    let rows = format!("[{}]", [r#"{"id":"x"}"#; 20_000].join(","));
    assert_eq!(first_mismatch(&schema, &rows), r#"$[0].id: "x" is not of type "integer""#);
}

#[test]
fn what_cannot_be_told_is_not_checked_and_says_why() {
    let any = json!({ "items": { "type": "integer" } });
    assert!(reason(&any, &format!("[{}1]", "1,".repeat(4_000_000))).contains("more than 4000000 keys and values"));
    assert!(reason(&json!({ "$ref": "https://example.com/schema" }), "1").contains("cannot be used"));
    let backtracking = json!({ "pattern": "^(a*)*\\1b(?=c)" });
    assert!(reason(&backtracking, &format!("\"{}\"", "a".repeat(40))).contains("pattern"));
    // Each definition leads back to all of the others, on the same value.
    let all: Vec<_> = (0..16).map(reference).collect();
    let definitions: Map<_, _> = (0..16).map(|number| (format!("D{number}"), json!({ "allOf": all }))).collect();
    assert!(reason(&json!({ "$ref": "#/$defs/D0", "$defs": definitions }), "1").contains("takes more than"));
}

#[test]
fn masked_secrets_and_half_a_surrogate_pair_hide_no_other_fault() {
    let schema = json!({ "properties": { "key": { "pattern": "^sk-" }, "count": { "type": "integer" } } });
    assert_eq!(validate(&schema, r#"{"key":"[masked:KEY]","text":"\ud83d"}"#), Validity::Valid);
    assert!(first_mismatch(&schema, r#"{"key":"[masked:KEY]","text":"\ud83d","count":1.5}"#).starts_with("$.count"));
}

fn values() -> impl Strategy<Value = Value> {
    let leaf = prop::sample::select(vec![json!(null), json!(true), json!(1), json!(2.5), json!("a"), json!("bb")]);
    leaf.prop_recursive(3, 12, 3, |inner| {
        let members = prop::collection::btree_map("[ab]", inner.clone(), 0..3).prop_map(|members| json!(members));
        prop_oneof![prop::collection::vec(inner, 0..3).prop_map(Value::from), members]
    })
}

fn schemas() -> impl Strategy<Value = Value> {
    let leaves = json!([true, false, { "type": "string" }, { "type": "integer" }, { "const": { "a": 1 } },
        { "enum": ["a", [1]] }, { "minLength": 2 }, { "required": ["a"] }, { "uniqueItems": true }, { "maximum": 1 }]);
    prop::sample::select(leaves.as_array().unwrap().clone()).prop_recursive(3, 12, 2, |inner| {
        (0..9, inner.clone(), inner).prop_map(|(form, one, other)| match form {
            0 => json!({ "anyOf": [one, other] }),
            1 => json!({ "oneOf": [one, other] }),
            2 => json!({ "allOf": [one, other] }),
            3 => json!({ "properties": { "a": one }, "additionalProperties": other }),
            4 => json!({ "prefixItems": [one], "items": other }),
            5 => json!({ "not": one, "contains": other }),
            6 => json!({ "if": one, "then": other, "unevaluatedProperties": false }),
            7 => json!({ "prefixItems": [one], "unevaluatedItems": other }),
            _ => json!({ "propertyNames": one }),
        })
    })
}

proptest! {
    #![proptest_config(Config { cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_verdict_is_that_of_the_validator_without_limits(schema in schemas(), value in values()) {
        let verdict = validate(&schema, &value.to_string());
        prop_assert!(!matches!(verdict, Validity::NotChecked(_)), "{verdict:?}");
        prop_assert_eq!(verdict == Validity::Valid, jsonschema::is_valid(&schema, &value));
    }
}
