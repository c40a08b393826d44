use merak_wire::filter::{Facts, Filter, HELP};
use merak_wire::{Direction, RowKind, RowStatus};
use proptest::prelude::*;

const FAILED_CALL: Facts<'_> = Facts {
    server: "my files",
    source: "cli",
    method: "tools/call",
    target: "read_file",
    kind: RowKind::Request,
    status: RowStatus::Error,
    direction: Direction::Out,
    is_step: false,
    start_millis: 8000.0,
    millis: Some(250.0),
    bytes: 2000,
};
const BYTES: &[u8] = br#"{"id":7,"error":{"code":-32602,"message":"Not Found: caf\u00e9 file:///a"}}"#;

fn matches(source: &str) -> bool {
    let filter = Filter::parse(source).unwrap();
    filter.matches(&FAILED_CALL, |term| filter.texts()[term].is_match(BYTES))
}

#[test]
fn terms_match_what_they_say() {
    let hits = r#"|server:FILES|server:"my files" is:error|method:prompts,tools/|name:read|is:request is:out|-is:stderr|
        duration:>100ms|duration:<=0.25s|duration:250|size:>1kb|"not found"|café|-32602|"id":7|file:///a|-"found not""#;
    let misses =
        r#"server:git|is:ok,pending|-is:error|duration:>250ms|duration:<1|size:>1mb|"found not"|error lost|a.*"#;
    hits.split('|').for_each(|source| assert!(matches(source), "{source}"));
    misses.split('|').for_each(|source| assert!(!matches(source), "{source}"));
}

#[test]
fn text_is_found_however_a_json_writer_has_escaped_it() {
    for (source, bytes) in [
        ("<b>&", r"\u003cb\u003e\u0026"),
        ("https://a/é", r"https:\/\/a\/\u00e9"),
        ("1+1", r"1\u002B1"),
        ("CAFÉ", r"caf\u00e9"),
        ("привет", r"\u041f\u0440\u0438\u0432\u0435\u0442"),
        ("🌟", r"\ud83c\udf1f"),
        (r"b\a", r"b\\a"),
        (r#""id":7"#, r#"{\"id\":7}"#),
    ] {
        assert!(Filter::parse(source).unwrap().texts()[0].is_match(bytes.as_bytes()), "{source}");
    }
    assert!(Filter::parse(&"語".repeat(1000)).is_ok());
}

#[test]
fn a_stretch_of_time_holds_the_rows_that_overlap_it() {
    for source in ["time:>8.1s time:<8.2s", "time:>7s time:<8001", "time:>=8250ms", "from:tap,cli"] {
        assert!(matches(source), "{source}");
    }
    for source in ["time:<8s", "time:>8.25s", "from:window"] {
        assert!(!matches(source), "{source}");
    }
}

#[test]
fn a_mistake_is_named_with_its_place() {
    for (source, cause, position) in [
        ("metod:x", "no field", 0),
        ("status:error", "Write is:error", 0),
        ("from:me", "window, cli", 0),
        ("🌟 is:broken", "pending, ok", 3),
        ("a duration:>fast", "the units are ms, s, min", 2),
        ("server:", "needs a value", 0),
        ("a \"open", "not closed", 2),
    ] {
        let error = Filter::parse(source).unwrap_err();
        assert!(error.message.contains(cause) && error.position == position, "{source} gave {error:?}");
    }
}

#[test]
fn every_example_in_the_help_parses() {
    assert!(HELP.iter().all(|entry| Filter::parse(entry.syntax).is_ok()));
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_text_is_a_filter_or_an_error_inside_it(source in "(is:|size:|duration:|[-\"<>=,: 1.ekb🌟]){0,12}") {
        if let Err(error) = Filter::parse(&source) {
            prop_assert!(error.position < source.encode_utf16().count());
        }
    }

    #[test]
    fn a_negated_term_matches_the_opposite(term in "(server|method|name):[a-z/]{1,2}|[a-z]{1,3}|size:[<>][0-9]{1,4}") {
        prop_assert_ne!(matches(&term), matches(&format!("-{term}")));
    }
}
