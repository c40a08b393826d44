//! What holds for all rules: folding, notes, restarts, sessions, muting, verdicts and the manual.

use merak_analysis::findings::{Verdict, manual};
use merak_wire::Channel::{Body, Http, Sse};
use merak_wire::Direction::{In, Out};
use serde_json::{Value, json};

use super::script::*;

fn noted(rule: &str) -> Value {
    json!({"message": "m", "finding": {"rule": rule, "severity": "error", "side": "server", "message": "m", "fix": "f"}})
}

#[test]
fn repeats_fold_into_one_finding_and_each_row_keeps_its_own_words() {
    let script = (0..5000).fold(Script::ready(), |script, line| script.line(In, &format!("line {line}")));
    let found = script.findings();
    assert_eq!((found.len(), found[0].count), (1, 5000));
    assert!(script.checker().on_row(script.seq(), &[])[0].message.ends_with("line 4999"));
}

#[test]
fn a_flood_of_different_faults_is_counted_past_the_first_hundred() {
    let call = |script: Script, n| script.ask("tools/call", json!({"name": format!("t{n}")}), json!({}));
    let found = (0..300).fold(Script::ready(), call).findings();
    assert_eq!((found.len(), found[100].count), (101, 200));
}

#[test]
fn what_a_session_notes_is_reported_once() {
    let same = Script::ready().line(In, "hello").note(noted("stdout-noise")).findings();
    assert_eq!((same.len(), same[0].count), (1, 1));
    assert_eq!(
        Script::ready()
            .list([json!({"name": "t", "description": "Adds.", "annotations": {"readOnlyHint": true}})])
            .note(noted("bad-list-item"))
            .rules(),
        ["bad-list-item"]
    );
    let own = Script::ready().note(noted("app-eval")).findings();
    assert_eq!((own[0].finding.rule.as_str(), own[0].sources.len()), ("app-eval", 1));
}

#[test]
fn a_crash_over_the_probe_is_withdrawn() {
    let crashed = Script::started().request("server/discover", json!({"_meta": terms()})).exit(1);
    assert_eq!(crashed.rules(), ["server-crash"]);
    assert_eq!(crashed.note(json!({"message": "probe", "status": "probe"})).rules(), [""; 0]);
}

#[test]
fn a_restart_or_a_new_listing_clears_what_it_mended() {
    let faulty = Script::ready().line(In, "hello").list([tool("a.b")]);
    assert_eq!(faulty.clone().list([tool("a_b")]).rules(), ["stdout-noise"]);
    let mut restarted = faulty.process(json!({"event": "start", "pid": 2, "command": []})).greet(json!({}), json!({}));
    assert_eq!(restarted.rules(), ["stdout-noise", "tool-name"]);
    restarted.setting.forgets_on_restart = true;
    assert_eq!(restarted.rules(), [""; 0]);
}

#[test]
fn each_host_gets_a_verdict_and_a_muted_rule_does_not_count() {
    let verdicts = |script: Script, muted: &[String]| {
        let hosts = script.checker().report(muted).hosts;
        ["Claude API", "Gemini CLI", "VS Code"].map(|name| hosts.iter().find(|host| host.host == name).unwrap().verdict)
    };
    let spaced = || Script::ready().list([tool("a b")]);
    assert_eq!(verdicts(spaced(), &[]), [Verdict::Fails, Verdict::Degraded, Verdict::Fits]);
    assert_eq!(verdicts(spaced(), &["tool-name".into()]), [Verdict::Fits; 3]);
    assert_eq!(verdicts(Script::ready(), &[]), [Verdict::Unsure; 3]);
    assert_eq!(verdicts(Script::ready().list([]).line(In, "hello"), &[]), [Verdict::Unsure; 3]);
}

#[test]
fn python_is_not_said_to_refuse_a_letter_that_its_patterns_take() {
    let schema = json!({"type": "object", "properties": {"name": {"type": "string", "pattern": r"^\w+$"}}});
    let failing = |name: &str| {
        let listed = Script::ready().list([with(tool("find"), "outputSchema", schema.clone())]);
        let findings = listed.call(json!({}), json!({"content": [], "structuredContent": {"name": name}})).findings();
        let found = findings.into_iter().find(|found| found.finding.rule == "output-schema").unwrap();
        found.hosts.into_iter().map(|impact| impact.host).collect::<Vec<_>>()
    };
    assert_eq!(failing("José"), ["TypeScript SDK"]);
    assert_eq!(failing("Jo se"), ["TypeScript SDK", "Python SDK"]);
}

#[test]
fn a_list_without_a_fault_is_a_new_version() {
    assert!(Script::ready().list([tool("find")]).checker().versions().0 > Script::ready().checker().versions().0);
}

#[test]
fn clients_of_a_tap_do_not_disturb_each_other() {
    let greeting = frame(json!({"id": 0, "method": "initialize", "params": hello(LEGACY, json!({}))}));
    let answer = frame(json!({"id": 0, "result": welcome(LEGACY, json!({}))}));
    let second = Script::over_http().http("POST", "", &greeting, &format!("{OK_JSON}\r\nmcp-session-id: s2"), &answer);
    assert_eq!(second.ping(IN_SESSION, OK_JSON).findings(), []);

    // Without sessions, two requests under one id are open at once, and each stream answers its own.
    let post = |script: Script| {
        let script = script.record(Http, Out, None, format!("POST http://127.0.0.1/mcp\r\n{HEADERS}"));
        let head = script.seq();
        script.record(Body, Out, Some(head), frame(json!({"id": 1, "method": "ping"})))
    };
    let stream = |script: Script, head| {
        let script = script.record(Http, In, Some(head), "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n");
        script.record(Sse, In, Some(head), format!("data: {}\n\n", frame(json!({"id": 1, "result": {}}))))
    };
    let stateless = Script::empty().http("POST", "", &greeting, OK_JSON, &answer);
    let first = stateless.seq() + 1;
    assert_eq!(stream(stream(post(post(stateless)), first + 2), first).findings(), []);
}

#[test]
fn modern_clients_of_a_tap_are_no_part_of_a_legacy_clients_session() {
    let headers = format!("mcp-protocol-version: {MODERN}\r\nmcp-method: server/discover\r\n");
    let request = frame(json!({"id": 1, "method": "server/discover", "params": {"_meta": terms()}}));
    let refusal = frame(json!({"id": 1, "error": {"code": -32601, "message": "No such method"}}));
    let ask = |script: Script| script.http("POST", &headers, &request, OK_JSON, &refusal);
    assert!(!ask(ask(Script::over_http())).rules().contains(&"reused-id".into()));
}

#[test]
fn signing_in_and_asking_again_is_no_fault() {
    let ping = frame(json!({"id": 7, "method": "ping"}));
    let refused = Script::over_http().http("POST", IN_SESSION, &ping, "401 No", r#"{"error":"invalid_token"}"#);
    let head = Some(refused.seq() + 1);
    let signed_in = refused
        .record(Http, Out, None, "POST http://127.0.0.1/token\r\naccept: application/json\r\n")
        .record(Body, Out, head, "grant_type=refresh_token")
        .record(Http, In, head, format!("HTTP/1.1 {OK_JSON}\r\n"))
        .record(Body, In, head, r#"{"access_token":"t"}"#);
    assert_eq!(
        signed_in.http("POST", IN_SESSION, &ping, OK_JSON, &frame(json!({"id": 7, "result": {}}))).findings(),
        []
    );
}

#[test]
fn a_schema_that_refers_to_itself_or_to_the_network_is_survived() {
    for reference in ["#", "#/properties/q", "https://schemas.invalid/q.json"] {
        let schema =
            json!({"type": "object", "allOf": [{"$ref": reference}], "properties": {"q": {"$ref": reference}}});
        let listed = Script::ready().list([with(tool("find"), "outputSchema", schema)]);
        let rules = listed.call(json!({}), with(text("{}"), "structuredContent", json!({"q": {}}))).rules();
        let is_expected = |rule: &String| rule == "invalid-schema" || rule == "not-checked";
        assert!(rules.iter().all(is_expected) && rules.is_empty() == (reference == "#"), "{reference}: {rules:?}");
    }
}

proptest::proptest! {
    #[test]
    fn damaged_records_in_any_order_are_survived(edits in proptest::collection::vec((0..64usize, 0..400usize, 0..=255u8), 1..8)) {
        let mut script = Script::over_http().ping(IN_SESSION, OK_JSON).greet(json!({}), json!({})).list([tool("find")]).call(json!({}), text("a"));
        let count = script.records.len();
        for (record, place, byte) in edits {
            let raw = &mut script.records[record % count].raw;
            let place = place % raw.len();
            raw[place] = byte;
            script.records.swap(record % count, place % count);
        }
        proptest::prop_assert!(script.findings().iter().all(|found| found.count > 0));
    }
}

#[test]
fn the_manual_lists_the_rules_as_they_are() {
    const MARKER: &str = "<!-- What follows is generated. -->\n\n";
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../docs/findings.md");
    let page = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    let (written, generated) = page.split_once(MARKER).unwrap();
    if std::env::var_os("MERAK_WRITE_DOCS").is_some() {
        return std::fs::write(path, format!("{written}{MARKER}{}", manual())).unwrap();
    }
    assert!(generated == manual(), "docs/findings.md is stale: run this test with MERAK_WRITE_DOCS=1");
}
