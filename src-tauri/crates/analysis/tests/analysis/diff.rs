mod against_validator;

use merak_analysis::cost::tool_cost;
use merak_analysis::diff::{CatalogDiff, ChangeKind, Snapshot, diff};
use serde_json::{Value, json};

fn between(old: Value, new: Value) -> CatalogDiff {
    diff(&Snapshot::parse(&old.to_string()).unwrap(), &Snapshot::parse(&new.to_string()).unwrap())
}

fn said(found: &CatalogDiff) -> Vec<String> {
    let details = found.changes.iter().flat_map(|change| &change.details);
    details.map(|detail| format!("{} {}", detail.path, detail.message)).collect()
}

fn tool_with(member: &str, value: &Value) -> Value {
    let mut tool = json!({"name": "t", "inputSchema": {"type": "object"}});
    tool[member] = value.clone();
    json!({"tools": [tool]})
}

/// Whether changing a property breaks as an argument, and as a member of a result.
fn breaks(old: &Value, new: &Value) -> [bool; 2] {
    ["inputSchema", "outputSchema"].map(|member| {
        let holding = |schema| tool_with(member, &json!({"type": "object", "properties": {"p": schema}}));
        let found = between(holding(old), holding(new));
        assert_eq!(found.changes.len(), 1, "{old} to {new}");
        found.breaking == 1
    })
}

fn tagged(tag: &str) -> Value {
    json!({"type": "object", "properties": {"k": {"const": tag}}, "required": ["k"]})
}

fn with_default_tag(tag: &str) -> Value {
    json!({"type": "object", "properties": {"k": {"const": tag, "default": tag}}})
}

fn discriminated(tags: &[&str]) -> Value {
    let branches: Vec<_> = tags.iter().copied().map(with_default_tag).collect();
    json!({"oneOf": branches, "discriminator": {"propertyName": "k"}})
}

fn conditional(most: u32) -> Value {
    json!({"if": {"type": "string"}, "then": {"maxLength": most}, "else": {"type": "null"}})
}

fn declared_twice(combinator: &str, in_base: u32, in_part: u32) -> Value {
    json!({"properties": {"q": {"maximum": in_base}}, combinator: [{"properties": {"q": {"maximum": in_part}}}]})
}

#[test]
fn allowing_less_breaks_arguments_and_allowing_more_breaks_results() {
    let wide_and_narrow = [
        (json!({"type": "number"}), json!({"type": "integer"})),
        (json!({}), json!({"type": "string"})),
        (json!({}), json!({"type": ["string", "null"]})),
        (json!({"type": ["string", "null"]}), json!({"type": "string"})),
        (json!({"anyOf": [{"type": "string"}, {"type": "null"}]}), json!({"type": "string"})),
        (json!({"type": "string"}), json!({"type": "string", "enum": ["a"]})),
        (json!({"enum": ["a", "b"]}), json!({"const": "a"})),
        (json!({"oneOf": [{"const": 1}, {"const": 2}, {"const": 3}]}), json!({"enum": [1, 2]})),
        (json!({"maximum": 9007199254740993u64}), json!({"maximum": 9007199254740992u64})),
        (json!({"minLength": 1}), json!({"minLength": 2})),
        (json!({"type": ["integer", "number"], "ge": 0}), json!({"type": ["integer", "number"], "ge": 5})),
        (json!({"type": "integer", "le": 10}), json!({"type": "integer", "lt": 10})),
        (json!({"type": "string", "nullable": true}), json!({"type": "string"})),
        (json!({"type": "string"}), json!({"type": "string", "contentEncoding": "base64"})),
        (json!({"type": "string"}), json!({"type": "string", "contentMediaType": "application/json"})),
        (json!({"contentSchema": {"type": "number"}}), json!({"contentSchema": {"type": "integer"}})),
        (discriminated(&["a", "b", "c"]), discriminated(&["a", "b"])),
        (with_default_tag("a"), discriminated(&["a"])),
        (json!({"type": "string"}), json!({"type": "string", "pattern": "^a"})),
        (json!({"items": {"type": "number"}}), json!({"items": {"type": "integer"}})),
        (json!({"prefixItems": [{"maxLength": 3}]}), json!({"prefixItems": [{"maxLength": 2}]})),
        (json!({"properties": {"q": {}}}), json!({"properties": {"q": {}}, "required": ["q"]})),
        (json!({"oneOf": [tagged("a"), tagged("b")]}), json!({"oneOf": [tagged("b")]})),
        (json!({"minimum": 0}), json!({"exclusiveMinimum": 0})),
        (json!({"multipleOf": 0.01}), json!({"multipleOf": 0.1})),
        (json!({"type": "string", "pattern": "^[a-z]+$"}), json!({"enum": ["a", "b"]})),
        (json!({"additionalProperties": {}}), json!({"additionalProperties": {"type": "integer"}})),
        (json!({"type": "object"}), json!({"type": "object", "additionalProperties": {"type": "integer"}})),
        (json!({"propertyNames": {"enum": ["a", "b"]}}), json!({"propertyNames": {"enum": ["a"]}})),
        (json!({"not": {"type": "integer"}}), json!({"not": {"type": "number"}})),
        (
            json!({"anyOf": [{"type": "integer"}, {"type": "string"}]}),
            json!({"oneOf": [{"type": "integer"}, {"type": "string", "maxLength": 3}]}),
        ),
        (json!({"contains": {"type": "number"}}), json!({"contains": {"type": "integer"}})),
        (json!({"dependentRequired": {"a": ["b"]}}), json!({"dependentRequired": {"a": ["b", "c"]}})),
        (conditional(9), conditional(8)),
        (declared_twice("allOf", 9, 20), declared_twice("allOf", 8, 20)),
        (declared_twice("allOf", 20, 9), declared_twice("allOf", 20, 8)),
        (declared_twice("oneOf", 9, 20), declared_twice("oneOf", 8, 20)),
        (declared_twice("oneOf", 20, 9), declared_twice("oneOf", 20, 8)),
    ];
    for (wide, narrow) in &wide_and_narrow {
        assert_eq!(breaks(wide, narrow), [true, false], "{wide} to {narrow}");
        assert_eq!(breaks(narrow, wide), [false, true], "{narrow} to {wide}");
    }
}

#[test]
fn a_limit_in_words_that_a_validator_does_not_know_is_no_promise_to_its_user() {
    let (standard, pydantic) = (json!({"type": "integer", "minimum": 0}), json!({"type": "integer", "ge": 0}));
    assert_eq!(breaks(&standard, &pydantic), [false, true]);
    assert_eq!(breaks(&pydantic, &standard), [false, false]);
    assert_eq!(breaks(&json!({"oneOf": [tagged("a"), tagged("b")]}), &discriminated(&["a", "b"])), [false, true]);
    let beside_one = |other| json!({"properties": {"kept": discriminated(&["a", "b"]), "other": other}});
    let tags_required = beside_one(json!({"oneOf": [tagged("a"), tagged("b")]}));
    assert_eq!(breaks(&tags_required, &beside_one(discriminated(&["a", "b"]))), [false, true]);
    let referring = |other| json!({"$defs": {"U": discriminated(&["a", "b"])}, "properties": {"other": other}});
    let tags_required = referring(json!({"oneOf": [tagged("a"), tagged("b")]}));
    assert_eq!(breaks(&tags_required, &referring(json!({"$ref": "#/properties/p/$defs/U"}))), [false, true]);
    let mut with_a_new_member = discriminated(&["a", "b"]);
    with_a_new_member["oneOf"][0]["properties"]["more"] = json!({"type": "string"});
    assert_eq!(breaks(&discriminated(&["a", "b"]), &with_a_new_member), [false, false]);
    with_a_new_member["$defs"] = json!({"Address": {"type": "string"}});
    with_a_new_member["oneOf"][0]["properties"]["more"] = json!({"$ref": "#/properties/p/$defs/Address"});
    assert_eq!(breaks(&discriminated(&["a", "b"]), &with_a_new_member), [false, false]);
    let (standard, openapi) = (json!({"type": ["string", "null"]}), json!({"type": "string", "nullable": true}));
    assert_eq!(breaks(&standard, &openapi), [true, false]);
    assert_eq!(breaks(&openapi, &standard), [false, true]);
}

#[test]
fn a_union_with_default_tags_may_gain_a_member_while_the_result_refers_to_it_anew() {
    let (union, nothing) = (json!({"$ref": "#/properties/p/$defs/U"}), json!({"type": "null"}));
    let mut grown = discriminated(&["a", "b"]);
    grown["oneOf"][0]["properties"]["more"] = json!({"type": "string"});
    let schema = |union: &Value, properties| json!({"$defs": {"U": union}, "properties": properties});
    let before = schema(&discriminated(&["a", "b"]), json!({"pet": {"anyOf": [union, nothing], "default": null}}));
    for properties in [json!({"pet": union}), json!({"pet": {"anyOf": [union, nothing]}, "earlier": union})] {
        assert!(!breaks(&before, &schema(&grown, properties.clone()))[1], "{properties}");
    }
    let mut open = before.clone();
    open["additionalProperties"] = json!({"oneOf": [tagged("a"), tagged("b")]});
    let mut with_a_named_one = open.clone();
    with_a_named_one["properties"]["earlier"] = union;
    assert!(breaks(&open, &with_a_named_one)[1]);
}

#[test]
fn another_type_or_a_lost_property_breaks_both_and_wording_breaks_neither() {
    assert_eq!(breaks(&json!({"type": "string"}), &json!({"type": "integer"})), [true, true]);
    assert_eq!(breaks(&json!({"properties": {"q": {}}}), &json!({})), [true, true]);
    assert_eq!(breaks(&json!({}), &json!({"additionalProperties": false})), [true, false]);
    assert_eq!(breaks(&json!({}), &json!({"properties": {"q": {}}, "required": ["q"]})), [true, false]);
    let harmless = [
        (json!({}), json!({"properties": {"q": {}}})),
        (json!({"description": "a", "default": 1}), json!({"description": "b", "default": 2})),
        (json!({"enum": ["a", "b"]}), json!({"enum": ["b", "a"]})),
        (json!({"type": ["string", "null"]}), json!({"anyOf": [{"type": "null"}, {"type": "string"}]})),
        (json!({"type": "string", "minLength": 1}), json!({"allOf": [{"type": "string"}, {"minLength": 1}]})),
        (json!({"additionalProperties": false}), json!({})),
        (json!({"type": ["integer", "number"]}), json!({"type": "number"})),
        (json!({"anyOf": [{"type": "integer"}, {"type": "number"}]}), json!({"type": "number"})),
        (json!({"type": "integer", "exclusiveMinimum": 0}), json!({"type": "integer", "minimum": 1})),
        (json!({"type": "boolean"}), json!({"enum": [true, false]})),
        (json!({"const": 1.0}), json!({"const": 1})),
        (json!({"properties": {"q": {}}}), json!({"properties": {"q": {}, "r": {"type": "string"}}})),
        (
            json!({"properties": {}, "additionalProperties": false}),
            json!({"properties": {"r": {"type": "string"}}, "additionalProperties": false}),
        ),
        (
            json!({"allOf": [{"properties": {"q": {"title": "a"}}}], "unevaluatedProperties": false}),
            json!({"allOf": [{"properties": {"q": {"title": "b"}}}], "unevaluatedProperties": false}),
        ),
    ];
    for (old, new) in &harmless {
        assert_eq!(breaks(old, new), [false, false], "{old} to {new}");
    }
}

#[test]
fn a_change_is_named_at_its_place_and_a_doubt_is_breaking() {
    let breaking = |old: Value, new: Value| {
        let found = between(tool_with("inputSchema", &old), tool_with("inputSchema", &new));
        assert_eq!(found.breaking, 1, "{old} to {new}");
        said(&found).remove(0)
    };
    let nullish =
        |name| json!({"properties": {"p": {"anyOf": [{"anyOf": [{"not": {}}, {"type": name}]}, {"type": "null"}]}}});
    assert_eq!(breaking(nullish("string"), nullish("number")), "arguments.p may no longer be a string");
    let keyed = |keys| json!({"propertyNames": {"$ref": "#/$defs/Key"}, "$defs": {"Key": {"enum": keys}}});
    assert_eq!(breaking(keyed(json!(["a", "b"])), keyed(json!(["a"]))), "a key of arguments may no longer be \"b\"");

    let doubts = [
        (json!({"pattern": "^a"}), json!({"pattern": "^[ab]"})),
        (json!({"$ref": "https://example.com/a"}), json!({"$ref": "https://example.com/b"})),
        (json!({"oneOf": [{"type": "integer"}]}), json!({"oneOf": [{"type": "integer"}, {"minimum": 5}]})),
        (json!({"additionalProperties": true}), json!({"properties": {"q": {"type": "string"}}})),
    ];
    for (old, new) in doubts {
        let message = breaking(json!({"properties": {"p": old}}), json!({"properties": {"p": new}}));
        assert!(
            message.starts_with("arguments.p ") && message.ends_with("cannot tell whether it allows less"),
            "{message}"
        );
    }
}

#[test]
fn a_schema_too_deep_or_too_branched_to_follow_is_never_called_safe() {
    let chain = |link: &dyn Fn(Value) -> Value, end: Value| {
        let links = (0..150).map(|at| (format!("d{at}"), link(json!({"$ref": format!("#/$defs/d{}", at + 1)}))));
        let definitions = Value::from_iter(links.chain([("d150".into(), end)]));
        tool_with("inputSchema", &json!({"$ref": "#/$defs/d0", "$defs": definitions}))
    };
    let links: [&dyn Fn(Value) -> Value; 3] = [
        &|next| json!({"properties": {"a": next, "b": next}}),
        &|next| json!({"anyOf": [next, next]}),
        &|next| json!({"allOf": [next, {"oneOf": [{"type": "null"}, next]}]}),
    ];
    for link in links {
        let old = chain(link, json!({"title": "a", "type": "number"}));
        assert_eq!(between(old.clone(), chain(link, json!({"title": "a", "type": "integer"}))).breaking, 1);
        assert_eq!(between(old, chain(link, json!({"title": "b", "type": "number"}))).breaking, 0);
    }
}

#[test]
fn a_large_union_may_gain_a_branch() {
    let branches: [&dyn Fn(usize) -> Value; 2] =
        [&|at| json!({"const": at, "title": format!("Number {at}")}), &|at| tagged(&format!("kind {at}"))];
    for (branch, count) in branches.into_iter().zip([400, 60]) {
        let union = |count| json!({"oneOf": Value::from_iter((0..count).map(branch))});
        assert_eq!(breaks(&union(count), &union(count + 1)), [false, true]);
    }
}

#[test]
fn losing_a_protocol_revision_is_breaking() {
    let speaking =
        |revisions: &[&str]| json!({"tools": [], "protocolVersion": "2026-07-28", "supportedVersions": revisions});
    let (dual, modern) = (speaking(&["2025-11-25", "2026-07-28"]), speaking(&["2026-07-28"]));
    let lost = between(dual.clone(), modern.clone());
    assert_eq!(
        (lost.breaking, said(&lost)),
        (1, vec!["supportedVersions no longer has 2025-11-25, so its clients fail".into()])
    );
    assert_eq!(between(modern.clone(), dual.clone()).breaking, 0);
    let without_list = |revision| json!({"tools": [], "protocolVersion": revision});
    assert_eq!(between(without_list("2026-07-28"), dual), CatalogDiff::default());
    assert_eq!(between(without_list("2025-11-25"), modern).breaking, 1);
}

#[test]
fn references_are_followed_and_may_recurse() {
    let tree = |name: &str, label: &str| {
        let reference = json!({"$ref": format!("#/$defs/{name}")});
        let node = json!({"properties": {"label": {"type": label}, "kids": {"items": reference}}});
        tool_with("inputSchema", &json!({"properties": {"root": reference}, "$defs": {name: node}}))
    };
    assert_eq!(between(tree("Node", "string"), tree("Tree", "string")).breaking, 0);
    let found = between(tree("Node", "string"), tree("Node", "integer"));
    assert_eq!((found.breaking, said(&found).len()), (1, 1));
    assert!(said(&found)[0].ends_with("label was a string and is now an integer"), "{found:?}");
}

#[test]
fn items_that_come_and_go_carry_their_tokens() {
    let tool = |name| json!({"name": name, "description": "Reads a file.", "inputSchema": {"type": "object"}});
    let found = between(json!({"tools": [tool("read")]}), json!({"tools": [tool("read_the_file")]}));
    let cost = |name| tool_cost(&tool(name).to_string()).tokens.cast_signed();
    let changes: Vec<_> = found.changes.iter().map(|one| (one.change, one.breaking, one.tokens)).collect();
    assert_eq!(
        changes,
        [(ChangeKind::Removed, true, -cost("read")), (ChangeKind::Added, false, cost("read_the_file"))]
    );
    assert_eq!(found.tokens, cost("read_the_file") - cost("read"));
    assert_eq!(said(&found), ["name seems to be read_the_file now"]);
}

#[test]
fn the_rest_of_an_offer_is_classed_too() {
    let prompt = |required| json!({"prompts": [{"name": "p", "arguments": [{"name": "a", "required": required}]}]});
    let resource = |mime| json!({"resources": [{"uri": "a://b", "name": "b", "mimeType": mime}]});
    let server = |capabilities| json!({"tools": [], "capabilities": capabilities});
    let plain = tool_with("title", &json!("T"));
    let only_one_way = [
        (prompt(false), prompt(true)),
        (server(json!({"resources": {"subscribe": true}})), server(json!({"resources": {}}))),
        (tool_with("outputSchema", &json!({"type": "object"})), plain.clone()),
        (plain.clone(), tool_with("_meta", &json!({"ui": {"visibility": ["app"]}}))),
        (tool_with("_meta", &json!({"ui": {"resourceUri": "ui://card"}})), plain.clone()),
        (tool_with("_meta", &json!({"ui/resourceUri": "ui://card"})), plain.clone()),
        (tool_with("_meta", &json!({"openai/outputTemplate": "ui://card"})), plain.clone()),
        (tool_with("_meta", &json!({"ui": {"resourceUri": "ui://card"}})), tool_with("_meta", &json!({"ui": null}))),
        (tool_with("outputSchema", &json!({"type": "object"})), tool_with("outputSchema", &Value::Null)),
        (json!({"tools": [{"name": "t", "inputSchema": {"type": "object"}}]}), json!({"tools": [{"name": "t"}]})),
        (
            tool_with("execution", &json!({"taskSupport": "optional"})),
            tool_with("execution", &json!({"taskSupport": "required"})),
        ),
    ];
    for (old, new) in only_one_way {
        assert_eq!(between(old.clone(), new.clone()).breaking, 1, "{old} to {new}");
        assert_eq!(between(new.clone(), old.clone()).breaking, 0, "{new} to {old}");
    }
    assert_eq!(between(resource("text/plain"), resource("image/png")).breaking, 1);
    assert_eq!(between(resource("text/plain"), resource("text/plain; charset=UTF-8")).breaking, 0);
    assert_eq!(between(server(json!({"experimental": {}})), server(json!({}))).breaking, 0);
    assert_eq!(between(server(json!({"experimental": {"a": {}}})), server(json!({}))).breaking, 1);
    let told = between(json!({"tools": [], "instructions": "Hi"}), json!({"tools": [], "instructions": "Hi you all"}));
    assert_eq!((told.breaking, told.tokens), (0, 2));
}

#[test]
fn another_spelling_of_the_same_offer_breaks_nothing() {
    let app = |meta| tool_with("_meta", &meta);
    let (nested, flat) = (json!({"ui": {"resourceUri": "ui://a"}}), json!({"ui/resourceUri": "ui://a"}));
    assert_eq!(between(app(nested.clone()), app(flat.clone())).breaking, 0);
    assert_eq!(between(app(flat), app(nested.clone())).breaking, 0);
    assert_eq!(between(app(json!({"openai/outputTemplate": "ui://a"})), app(nested)).breaking, 0);
    let with_nulls = json!({"tools": [{"name": "t", "outputSchema": null, "annotations": {"title": null}}]});
    assert_eq!(between(with_nulls, json!({"tools": [{"name": "t"}]})), CatalogDiff::default());
}

#[test]
fn a_file_is_the_same_whatever_the_order_and_keeps_digits() {
    let one = r#"{"tools":[{"name":"b","inputSchema":{"maximum":123456789012345678901234567890,"x":1.10}},{"name":"\u0061"}]}"#;
    let other =
        r#"{"tools":[{"name":"a"},{"inputSchema":{"x":1.10,"maximum":123456789012345678901234567890},"name":"b"}]}"#;
    let text = Snapshot::parse(one).unwrap().to_text();
    assert_eq!(text, Snapshot::parse(other).unwrap().to_text());
    assert!(text.contains("123456789012345678901234567890") && text.contains("1.10"));
    assert_eq!(Snapshot::parse(&text).unwrap().to_text(), text);
}

#[test]
fn a_real_server_does_not_differ_from_itself() {
    let offer = || json!({"tools": crate::servers::everything()});
    assert_eq!(between(offer(), offer()), CatalogDiff::default());
}

#[test]
fn an_argument_that_goes_with_its_branch_is_removed_although_another_branch_takes_the_rest() {
    let by_id = json!({"type": "object", "properties": {"id": {}}, "required": ["id"]});
    let by_revision = json!({"type": "object", "properties": {"id": {}, "rev": {}}, "required": ["id", "rev"]});
    let both = json!({"anyOf": [by_id, by_revision]});
    assert_eq!(breaks(&both, &by_id), [true, false]);
    let [old, new] = [both, by_id].map(|schema| tool_with("inputSchema", &json!({"properties": {"p": schema}})));
    assert!(matches!(&said(&between(old, new))[..], [only] if only.ends_with(".p.rev was removed")));
}
