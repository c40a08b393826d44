//! `merak run`, on files of saved calls.

use serde_json::{Value, json};

use crate::support::{Merak, Run, node};

fn everything() -> Vec<String> {
    node("node_modules/@modelcontextprotocol/server-everything/dist/index.js", &["stdio"])
}

/// Answers `show` with the very line that it was sent.
fn mirror() -> Vec<String> {
    node("fixtures/saved-calls-server.mjs", &[])
}

impl Merak {
    pub fn run_file(&self, text: &str, options: &[&str], target: &[String]) -> Run {
        let file = self.home.path().join("calls.json");
        std::fs::write(&file, text).unwrap();
        self.run(&[&["run", file.to_str().unwrap()], options].concat(), target)
    }

    pub fn run_calls(&self, calls: Value, options: &[&str], target: &[String]) -> Run {
        self.run_file(&json!({ "version": 1, "calls": calls }).to_string(), options, target)
    }
}

#[test]
fn calls_of_every_kind_pass_against_an_official_server() {
    let calls = json!([
        { "name": "adds", "tool": "get-sum", "arguments": { "a": 1, "b": 2 },
          "expect": { "values": { "content[0]": { "text": "The sum of 1 and 2 is 3.", "type": "text" } }, "maxTokens": 20 } },
        { "name": "weather", "tool": "get-structured-content", "arguments": { "location": "Chicago" },
          "expect": { "values": { "$.structuredContent.temperature": 36.0, "content[0].text[\"humidity\"]": 82 } } },
        { "name": "refuses", "tool": "get-sum", "expect": { "noError": false, "values": { "isError": true } } },
        { "prompt": "args-prompt", "arguments": { "city": "Oslo" }, "expect": { "values": { "messages[0].role": "user" } } },
        { "resource": "demo://resource/static/document/features.md" },
        { "template": "demo://resource/dynamic/text/{resourceId}", "arguments": { "resourceId": "1" } },
    ]);
    Merak::new().run_calls(calls, &[], &everything()).ok().prints("passed  adds").prints("6 of 6 calls passed");
}

#[test]
fn each_miss_is_named_in_the_output_and_in_junit() {
    let merak = Merak::new();
    let report = merak.home.path().join("reports/junit.xml");
    let calls = json!([
        { "name": "<wrong> & \u{1b}[31m", "tool": "order",
          "expect": { "values": { "content[0].text.total": 4, "nothing.here": null }, "maxTokens": 2 } },
        { "name": "tool error", "tool": "refuse" },
        { "name": "rpc error", "prompt": "unknown" },
        { "name": "crash", "tool": "crash" },
        { "name": "after the crash", "tool": "order" },
    ]);
    let run = merak.run_calls(calls, &["--junit", report.to_str().unwrap()], &mirror()).exits(6);
    assert!(!run.stdout.contains('\u{1b}'));
    run.prints("content[0].text.total: expected 4, got 3")
        .prints("nothing.here: expected null, got nothing")
        .prints("Expected at most 2 tokens, got ")
        .prints("Expected no error, but the tool reported one: out of stock")
        .prints("but got JSON-RPC error -32601")
        .prints("error   crash")
        .prints("passed  after the crash")
        .prints("1 of 5 calls passed");
    let xml = std::fs::read_to_string(report).unwrap();
    for part in [r#"tests="5""#, r#"failures="3""#, r#"errors="1""#, "&lt;wrong&gt; &amp;", "expected 4, got 3"] {
        assert!(xml.contains(part) && !xml.contains('\u{1b}'), "{part} is not in {xml}");
    }
}

#[test]
fn numbers_keep_their_digits_both_ways() {
    let merak = Merak::new();
    let file = |id: &str| {
        let show = r#"{"tool": "show", "arguments": {"n": 123456789012345678901234567890, "x": 1.10}}"#;
        let order = format!(r#"{{"tool": "order", "expect": {{"values": {{"content[0].text.id": {id}}}}}}}"#);
        format!("\u{feff}{{\r\n\"calls\": [{show},\r\n{order}]}}")
    };
    merak.run_file(&file("9007199254740993"), &[], &mirror()).ok();
    assert!(merak.raw("method:tools/call").contains(r#""arguments":{"n":123456789012345678901234567890,"x":1.10}"#));
    let report = merak.run_file(&file("9007199254740992"), &["--json"], &mirror()).exits(6).json();
    assert_eq!((&report["passed"], &report["calls"][1]["status"]), (&json!(1), &json!("failed")));
}

#[test]
fn a_masked_secret_is_refilled_and_never_reported() {
    let (merak, secret) = (Merak::new(), "sk-0123456789abcdef");
    let report = merak.home.path().join("junit.xml");
    let calls = json!([
        { "name": "refilled", "tool": "unlock", "arguments": { "key": "[masked:API_KEY]" } },
        { "name": "quoted", "tool": "show", "arguments": { "key": "[masked:API_KEY]" },
          "expect": { "values": { "content[0].text.params.arguments.key": "other" } } },
    ]);
    let options = ["--junit", report.to_str().unwrap(), "--env", &format!("API_KEY={secret}")];
    let run = merak.run_calls(calls.clone(), &options, &mirror()).exits(6);
    run.prints("passed  refilled").prints(r#"expected "other", got "[masked:API_KEY]""#);
    assert_eq!(merak.files_holding(secret), [""; 0]);
    merak.run_calls(calls, &["--only", "refilled"], &mirror()).exits(6).prints("API_KEY").prints("0 of 1 call");
}

#[test]
fn a_server_that_does_not_start_fails_every_call_in_the_report() {
    let merak = Merak::new();
    let report = merak.home.path().join("junit.xml");
    let target = ["--", "node", "-e", "process.exit(7)"].map(String::from);
    merak
        .run_calls(json!([{ "tool": "a" }, { "tool": "b" }]), &["--junit", report.to_str().unwrap()], &target)
        .exits(1);
    assert!(std::fs::read_to_string(report).unwrap().contains(r#"errors="2""#));
}

#[test]
fn a_report_has_the_last_words_of_a_server_that_crashed_and_not_its_secret() {
    let (merak, secret) = (Merak::new(), "sk-0123456789abcdef");
    let report = merak.home.path().join("junit.xml");
    let crash = "console.error('boom with', process.env.API_KEY); process.exit(1)";
    let at_its_start = ["--", "node", "-e", crash].map(String::from).into();
    let refusal = "{ id, error: { code: -32000, message: 'No', data: `boom with ${process.env.API_KEY}` } }";
    let refusing = crate::support::serving(&format!("initialize: ({{ id }}) => void send({refusal})"));
    let in_a_call = crate::support::answering(&format!("() => {{ {crash} }}"));
    for (server, code) in [(in_a_call, 6), (at_its_start, 1), (refusing, 1)] {
        let options = ["--junit", report.to_str().unwrap(), "--env", &format!("API_KEY={secret}")];
        let run = merak.run_calls(json!([{ "tool": "t" }]), &options, &server).exits(code);
        for told in [format!("{run:?}"), std::fs::read_to_string(&report).unwrap()] {
            assert!(told.contains("boom with [masked:API_KEY]") && !told.contains(secret), "{told}");
        }
    }
}

#[test]
fn a_report_never_takes_the_place_of_another_kind_of_file() {
    let merak = Merak::new();
    let other = merak.home.path().join("other");
    for text in [r#"{"calls": [{"tool": "b"}]}"#, "<project/>"] {
        std::fs::write(&other, text).unwrap();
        let run = merak.run_calls(json!([{ "tool": "a" }]), &["--junit", other.to_str().unwrap()], &mirror());
        run.exits(1).says("not a report");
        assert_eq!(std::fs::read_to_string(&other).unwrap(), text);
    }
}

#[test]
fn a_faulty_file_is_refused_with_its_cause_before_anything_starts() {
    let merak = Merak::new();
    for (text, cause) in [
        ("{\n\"calls\": [{\"tool\": \"a\"},]}", "at line 2"),
        (r#"{"calls": [{"tool": "a", "expect": {"maxToken": 3}}]}"#, "unknown field `maxToken`"),
        (r#"{"calls": [{"tool": "a", "prompt": "b"}]}"#, "call 1: it needs exactly one of"),
        (r#"{"calls": [{"tool": "a", "arguments": [1]}]}"#, "must be a JSON object"),
        (r#"{"calls": [{"tool": "a", "expect": {"values": {"a[": 1}}}]}"#, "is not a path"),
        (r#"{"calls": [{"name": "x", "tool": "a"}, {"name": "x", "tool": "b"}]}"#, "call 2: an earlier call is named"),
        (r#"{"calls": []}"#, "holds no calls"),
        (r#"{"version": 2, "suites": []}"#, "newer Merak"),
    ] {
        merak.run_file(text, &[], &mirror()).exits(1).says("calls.json").says(cause);
    }
    merak.run_calls(json!([{ "tool": "a" }]), &["--only", "b"], &mirror()).exits(1).says("no call named \"b\"");
    assert!(!merak.home.path().join("captures").exists());
}

#[test]
fn a_call_that_draws_an_error_finding_fails_each_time_and_no_other_does() {
    let merak = Merak::new();
    let total = |name: &str, total: Value| json!({ "name": name, "tool": "total", "arguments": { "total": total } });
    let calls = json!([total("broken", json!("3")), total("sound", json!(3)), total("broken again", json!("4"))]);
    let report = merak.home.path().join("junit.xml");
    let options = ["--json", "--junit", report.to_str().unwrap(), "--env", "NOISE=1"];
    merak.run_calls(calls.clone(), &["--mute", "output-schema"], &node("fixtures/noting-server.mjs", &[])).ok();
    let ran = merak.run_calls(calls, &options, &node("fixtures/noting-server.mjs", &[])).exits(6).json();
    let statuses: Vec<_> = ran["calls"].as_array().unwrap().iter().map(|call| &call["status"]).collect();
    assert_eq!(statuses, ["failed", "passed", "failed"]);
    assert!(ran["calls"][0]["problems"][0].as_str().unwrap().starts_with("output-schema: "));
    assert!(std::fs::read_to_string(report).unwrap().contains(r#"failures="2""#));
}
