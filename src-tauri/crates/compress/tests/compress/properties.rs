use merak_analysis::cost::count;
use merak_compress::{Limits, Mode, Store, compress};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};

use crate::inputs::{events, log_lines, people, pretty, time};
use crate::reader::read_back;

/// Strings that a table could mistake for its own punctuation or for other values.
fn awkward() -> impl Strategy<Value = String> {
    let known =
        vec!["", " ", "a,b", "1", "-2.5e3", "true", "null", "[", "]", "… 3 rows", "\"", "a\nb", "a.b", "(value)", "é"];
    prop_oneof![select(known).prop_map(String::from), "[a-c]{1,2}", "\\PC{0,6}"]
}

fn value() -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        (0..3).prop_map(Value::from),
        awkward().prop_map(Value::from)
    ];
    scalar.prop_recursive(3, 40, 6, |inner| {
        let record = |keys: BoxedStrategy<String>| btree_map(keys, inner.clone(), 0..4).prop_map(Value::from_iter);
        let (few_keys, any_keys) = (|| record("[a-c]".boxed()), || record(awkward().boxed()));
        let keyed = btree_map(awkward(), inner.clone().prop_map(|cell| json!({ "a": cell })), 10..12);
        prop_oneof![
            any_keys(),
            vec(inner.clone(), 0..3).prop_map(Value::from),
            vec(prop_oneof![9 => few_keys(), 1 => any_keys()], 4..7).prop_map(Value::from),
            keyed.prop_map(Value::from_iter),
        ]
    })
}

fn document() -> impl Strategy<Value = Value> {
    let record = btree_map("[a-c]", value(), 1..4).prop_map(Value::from_iter);
    prop_oneof![3 => value(), 1 => vec(prop_oneof![9 => record, 1 => value()], 30..34).prop_map(Value::from)]
}

fn text() -> impl Strategy<Value = String> {
    let lines = vec![
        "",
        "  indented",
        "ok 1 - a",
        "not ok 2",
        "  ---",
        "  ...",
        "# tests 2",
        "test a ... ok",
        "10:00:00 INFO é 1",
        "10:00:01 ERROR b",
        "WARN c",
        "\x1b[31mFAIL\x1b[0m",
        "  at f (a.js:1:1)",
        "2 examples, 1 failure",
        "Failures:",
        "{\"a\":1}",
        "[",
        "\r",
    ];
    prop_oneof![
        any::<String>(),
        document().prop_map(pretty),
        (0..80_usize).prop_map(|rows| pretty(events(rows))),
        vec(select(lines), 0..80).prop_map(|lines| lines.join("\n")),
    ]
}

fn mode() -> impl Strategy<Value = Mode> {
    prop_oneof![Just(Mode::Lossless), Just(Mode::Standard), (0..600_usize).prop_map(Mode::Budget)]
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::with_cases(64) })]

    #[test]
    fn retrieve_returns_the_exact_original(text in text(), mode in mode()) {
        let folder = tempfile::tempdir().unwrap();
        let store = || Store::new(folder.path().join(Store::FILE_NAME), Limits::default());
        let hash = store().compress(&text, mode).unwrap().hash;
        prop_assert_eq!(store().retrieve(&hash).unwrap().text, text);
    }

    #[test]
    fn output_never_has_more_tokens_and_is_the_same_each_time(text in text(), mode in mode()) {
        let result = compress(&text, mode);
        prop_assert_eq!((result.original_tokens, result.tokens), (count(&text), count(&result.text)));
        prop_assert!(result.tokens < result.original_tokens || result.text == text);
        prop_assert!(result.omitted.is_empty() || (mode != Mode::Lossless && result.text.contains(&result.hash)));
        prop_assert_eq!(compress(&text, mode), result);
    }

    #[test]
    fn lossless_output_reads_back_as_the_same_json(value in document()) {
        let text = pretty(json!([value]));
        prop_assert_eq!(read_back(&compress(&text, Mode::Lossless).text), json!([value]));
    }

    #[test]
    fn a_planted_error_survives_at_any_position(
        size in 30..300_usize,
        at in any::<Index>(),
        error in select(vec!["ERROR: ledger 7 is locked", "FATAL: lost the lease", "ValueError: bad sku", "panic: nil map"]),
        mode in prop_oneof![Just(Mode::Standard), (160..600_usize).prop_map(Mode::Budget)],
    ) {
        let at = at.index(size);
        let in_rows = |mut rows: Vec<Value>, key: &str| {
            rows[at][key] = error.into();
            rows
        };
        let in_lines = |mut lines: Vec<String>, line: String, end: &str| {
            lines.insert(at, line);
            lines.join("\n") + end
        };
        let passes = |line: fn(usize) -> String| (0..size).map(line).collect::<Vec<_>>();
        let texts = [
            pretty(in_rows(events(size), "message")),
            pretty(json!({ "users": in_rows(people(size), "note") })),
            in_rows(events(size), "detail").iter().map(|row| format!("{row}\n")).collect(),
            in_lines(log_lines(size), format!("{} {error}", time(at)), ""),
            in_lines(log_lines(size), error.into(), ""),
            in_lines(passes(|test| format!("t.py::test_{test} PASSED")), error.into(), "\n9 passed in 1.0s"),
            in_lines(passes(|test| format!("  saves case {test}")), format!("  {error}"), "\nFinished in 1 second\n9 examples, 0 failures"),
        ];
        for text in &texts {
            let result = compress(text, mode);
            prop_assert!(result.text.contains(error) && result.tokens_saved() > 0, "{}", result.text);
        }
    }
}
