use merak_wire::Json;
use merak_wire::json::JsonKind;
use proptest::prelude::*;
use serde_json::Value;

fn any_value() -> impl Strategy<Value = Value> {
    let text = "[a-c\"\\\\{}\\[\\],: é\n]{0,6}";
    let leaf = prop_oneof![Just(Value::Null), any::<i64>().prop_map(Value::from), text.prop_map(Value::from)];
    leaf.prop_recursive(4, 32, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((text, inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

fn rebuild(json: Json<'_>) -> Value {
    match json.kind() {
        JsonKind::Object => json.members().0.into_iter().map(|(key, value)| (key, rebuild(value))).collect(),
        JsonKind::Array => json.items().into_iter().map(rebuild).collect(),
        JsonKind::String => json.plain().into(),
        _ => json.text().parse().unwrap(),
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn reformatting_agrees_with_serde_json(value in any_value()) {
        let (compact, pretty) = (value.to_string(), format!("{value:#}"));
        prop_assert_eq!(&Json::parse(&compact).unwrap().pretty(), &pretty);
        prop_assert_eq!(Json::parse(&pretty).unwrap().compact(), compact);
    }

    #[test]
    fn slicing_agrees_with_serde_json(value in any_value()) {
        for text in [value.to_string(), format!("{value:#}")] {
            prop_assert_eq!(&rebuild(Json::parse(&text).unwrap()), &value);
        }
    }

    // Long strings are passed a block at a time, so escapes must be tried at every place in a block.
    #[test]
    fn a_long_string_ends_where_it_does(runs in prop::collection::vec(("[a\"\\\\é{\\]]{1,3}", 0..70usize), 0..8)) {
        let long: String = runs.iter().map(|(run, times)| run.repeat(*times)).collect();
        let value = serde_json::json!([long, { long.clone(): long }, long]);
        prop_assert_eq!(rebuild(Json::parse(&value.to_string()).unwrap()), value);
    }
}

#[test]
fn nesting_is_allowed_up_to_the_limit() {
    let nested = |levels| "[".repeat(levels) + &"]".repeat(levels);
    assert!(Json::parse(&nested(128)).is_ok());
    assert!(Json::parse(&nested(129)).unwrap_err().to_string().contains("128 levels"));
    assert!(Json::parse(&nested(1_000_000)).is_err());
}

#[test]
fn a_value_is_what_stands_between_white_space() {
    let value = r#"{"$serde_json::private::RawValue":1}"#;
    assert_eq!(Json::parse(&format!(" \t{value}\r\n")).unwrap().text(), value);
    assert!(Json::parse("1 2").is_err() && Json::parse("\u{c}1").is_err());
}

#[test]
fn half_a_surrogate_pair_does_not_hide_its_neighbours() {
    let json = Json::parse(r#"{"\ud800":1,"text":"cut \ud83d","n":1.10}"#).unwrap();
    assert_eq!(json.get("n").unwrap().text(), "1.10");
    assert!(json.get("text").unwrap().plain().starts_with("cut \u{fffd}"));
}
