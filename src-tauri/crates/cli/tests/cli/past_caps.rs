//! What Merak keeps of a long session is capped. No cap may turn a failure into a pass.

use serde_json::{Value, json};

use crate::support::{Merak, Run, answering, eventually, node};
use crate::workbench::Bench;

fn run_calls(merak: &Merak, calls: Value, server: &[String]) -> Run {
    let file = merak.home.path().join("calls.json");
    std::fs::write(&file, json!({ "version": 1, "calls": calls }).to_string()).unwrap();
    merak.run(&["run", "--json", &file.display().to_string()], server)
}

#[test]
fn an_error_counts_after_any_number_of_warnings_in_its_message_or_before_it() {
    let server = answering(
        "({ params: { arguments: { links, isBroken } } }) => ({ content: [
            ...Array(links).fill({ type: 'resource_link', name: 'n', uri: 'relative/path' }),
            { type: 'text', text: isBroken ? 5 : 'fine' },
        ] })",
    );
    let call = |tool: String, links: u32, is_broken: bool| json!({ "tool": tool, "arguments": { "links": links, "isBroken": is_broken } });
    let warned = (0..110).map(|number| call(format!("t{number}"), 1, false));
    for calls in [json!([call("t".into(), 9, true)]), warned.chain([call("t".into(), 0, true)]).collect()] {
        let merak = Merak::new();
        assert_eq!(run_calls(&merak, calls, &server).exits(6).json()["failed"], 1);
        let checked = merak.run(&["check", "last", "--json"], &[]).exits(6).json();
        assert!(checked["findings"].as_array().unwrap().iter().any(|finding| finding["severity"] == "error"));
    }
}

#[test]
fn the_result_of_a_task_is_judged_however_much_the_server_says_between_two_polls() {
    let run = run_calls(&Merak::new(), json!([{ "tool": "build" }]), &node("fixtures/talkative-task-server.mjs", &[]));
    assert!(run.exits(6).json()["calls"][0]["problems"][0].as_str().unwrap().starts_with("output-schema"));
}

/// Its tool `t` only reads, and gives `structured` under this `outputSchema`.
fn giving(merak: &Merak, schema: Value, structured: Value) -> Vec<String> {
    let tool = json!({ "name": "t", "inputSchema": { "type": "object" }, "outputSchema": schema, "annotations": { "readOnlyHint": true } });
    let result =
        json!({ "content": [{ "type": "text", "text": structured.to_string() }], "structuredContent": structured });
    let offer = merak.home.path().join("offer.json");
    std::fs::write(&offer, json!({ "tools": [tool], "results": { "t": result } }).to_string()).unwrap();
    node("fixtures/listed-server.mjs", &[&offer.display().to_string()])
}

#[test]
fn a_result_that_cannot_be_held_to_its_schema_passes_no_load_test_and_no_fuzz_run() {
    let merak = Merak::new();
    let server = giving(
        &merak,
        json!({ "type": "object", "properties": { "a": { "$ref": "#/$defs/gone" } } }),
        json!({ "a": 1 }),
    );
    let load = ["load", "t", "--requests", "2", "--max-errors", "0%"];
    merak.run(&load, &server).exits(6).prints("was not held to its outputSchema");
    merak.run(&["fuzz", "--strict"], &server).exits(6);
}

#[test]
fn a_pattern_that_backtracks_too_far_within_a_result_is_not_checked_and_no_panic() {
    let (merak, slug) = (Merak::new(), json!({ "type": "string", "pattern": "^([a-z0-9]+-?)+(?<!-)$" }));
    let schema = json!({ "type": "object", "properties": { "slug": slug } });
    let server = giving(&merak, schema, json!({ "slug": "quarterlyrevenuereportfinal_2" }));
    let run = merak.run(&["call", "t"], &server).ok().says("a pattern takes more than");
    assert!(!run.stderr.contains("panicked"), "{}", run.stderr);
}

#[test]
fn a_call_whose_records_the_disk_budget_has_taken_does_not_pass() {
    let merak = Merak::new();
    std::fs::write(merak.home.path().join("settings.json"), r#"{"version":1,"captureBudgetMib":8}"#).unwrap();
    let server = answering(
        "() => {
            const line = JSON.stringify({ jsonrpc: '2.0', method: 'notifications/message', params: { level: 'info', data: 'x '.repeat(2000) } });
            for (let count = 0; count < 6000; count++) console.log(line);
            return text('done');
        }",
    );
    let problems = run_calls(&merak, json!([{ "tool": "t" }]), &server).exits(6).json()["calls"][0]["problems"].take();
    assert!(problems[0].as_str().unwrap().starts_with("not-checked"), "{problems}");
}

#[test]
fn a_fault_in_every_row_hides_no_other_and_counts_once() {
    let merak = Merak::new();
    let rows = json!({ "type": "array", "items": { "type": "string", "pattern": "^\\w+$" } });
    let schema = json!({ "type": "object", "properties": { "rows": rows, "total": { "type": "integer" } } });
    let server = giving(&merak, schema, json!({ "rows": vec!["Zoë"; 500], "total": "many" }));
    run_calls(&merak, json!([{ "tool": "t" }]), &server).exits(6);
    let checked = merak.run(&["check", "last", "--json"], &[]).exits(6).json();
    let breaches = checked["findings"].as_array().unwrap().iter().filter(|finding| finding["rule"] == "output-schema");
    let told = breaches.map(|finding| (finding["message"].as_str().unwrap().contains(".total"), &finding["count"]));
    assert_eq!(told.collect::<Vec<_>>(), [(true, &json!(1)), (false, &json!(1))]);
}

#[test]
fn a_long_run_leaves_each_verdict_its_record_and_another_server_its_last_call() {
    let bench = Bench::new();
    ["a", "b"].iter().for_each(|name| bench.connect(name, &answering("() => text('fine')")));
    bench.call("b", "t");
    let file = bench.merak.home.path().join("calls.json");
    std::fs::write(&file, json!({ "version": 1, "calls": vec![json!({ "tool": "t" }); 210] }).to_string()).unwrap();
    bench.ask("saved_link", json!({ "server": "a", "path": file }));
    bench.ask("saved_run", json!({ "server": "a" }));
    eventually("the run has ended", || bench.ask("saved_running", json!({})) == json!([]));
    let (saved, calls) = (bench.ask("saved_calls", json!({})), bench.ask("calls", json!({})));
    let (first, latest) = (&saved[0]["verdict"]["request"], &calls.as_array().unwrap().last().unwrap()["request"]);
    assert!(first["capture"] == latest["capture"] && first["seq"].as_u64().unwrap() < latest["seq"].as_u64().unwrap());
    assert_eq!(calls[0]["server"], bench.server("b")["id"]);
}
