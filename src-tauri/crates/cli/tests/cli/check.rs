use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::snapshots::offering;
use crate::support::{HttpServer, Merak, Run, faulty, filesystem, node};

const EVERYTHING: &str = "node_modules/@modelcontextprotocol/server-everything/dist/index.js";

/// What is true of the official servers. Their output schemas declare draft-07, which one host refuses.
const ADVICE: [&str; 4] = ["look-alike-tools", "vague-description", "missing-annotations", "schema-feature"];

fn rules(run: &Run) -> Vec<String> {
    let report = run.json();
    let rules = report["findings"].as_array().unwrap().iter().map(|found| found["rule"].as_str().unwrap());
    // A busy machine can make any start slow.
    rules.filter(|&rule| rule != "slow-answer").map(Into::into).collect()
}

fn tool(name: &str) -> Value {
    json!({
        "name": name,
        "description": "Looks up a customer's orders.",
        "inputSchema": {"type": "object", "properties": {}},
        "annotations": {"readOnlyHint": true},
    })
}

#[test]
fn official_servers_get_no_error_and_no_tool_is_called() {
    let merak = Merak::new();
    let app = node("node_modules/@modelcontextprotocol/server-basic-vanillajs/dist/index.js", &["--stdio"]);
    for server in [filesystem(merak.home.path()), node(EVERYTHING, &["stdio"]), app] {
        let rules = rules(&merak.run(&["check", "--json"], &server).ok());
        let is_advice = |rule: &String| ADVICE.contains(&rule.as_str());
        assert!(rules.iter().all(is_advice), "{server:?}: {rules:?}");
        assert_eq!(merak.rows("method:tools/call"), [""; 0]);
    }
}

#[test]
fn a_server_on_the_official_sdk_has_no_protocol_finding_over_http() {
    const LEFT_OUT: [&str; 2] = ["missing-annotations", "foreign-origin"];
    let merak = Merak::new();
    let server = HttpServer::start("modern-server.mjs", &["http"]);
    let rules = rules(&merak.run(&["check", "--json"], &server.target()).ok());
    assert!(rules.iter().all(|rule| rule.ends_with("-description") || LEFT_OUT.contains(&rule.as_str())), "{rules:?}");
}

#[test]
fn an_error_exits_with_6_and_is_reported_once_with_its_place_source_and_fix() {
    let merak = Merak::new();
    let run = merak.run(&["check", "--json", "--mute", "vague-description"], &faulty(&["noisy"])).exits(6);
    assert_eq!(run.stderr, "");
    let found = &run.json()["findings"][0];
    assert_eq!(
        [&found["rule"], &found["severity"], &found["side"], &found["place"]],
        ["stdout-noise", "error", "server", "stdout"]
    );
    assert_eq!(found["count"], 3);
    assert_eq!(rules(&run).iter().filter(|rule| *rule == "stdout-noise").count(), 1);
    merak
        .run(&["check", "last"], &[])
        .exits(6)
        .prints("error[stdout-noise]")
        .prints("fix: Write logs to stderr")
        .prints("basic/transports");
}

#[test]
fn broken_lists_are_findings_and_a_server_that_cannot_be_checked_is_not_passed() {
    let merak = Merak::new();
    for (mode, rule) in
        [("bad-item", "bad-list-item"), ("looping-cursor", "list-cursor"), ("broken-cursor", "list-cursor")]
    {
        assert_eq!(rules(&merak.run(&["check", "--json"], &faulty(&[mode])).exits(6))[0], rule);
    }
    assert!(
        !rules(&merak.run(&["check", "--json"], &faulty(&["exit-on-probe"])).ok()).contains(&"server-crash".into())
    );
    assert_eq!(rules(&merak.run(&["check", "--json"], &faulty(&["crash-at-start"])).exits(1)), ["server-crash"]);
    merak.run(&["check"], &HttpServer::start("faulty-http.mjs", &["unauthorized"]).target()).exits(3);
}

#[test]
fn a_warning_fails_only_when_asked_and_a_profile_can_mute_it() {
    let merak = Merak::new();
    let server = offering(&merak, &json!({"tools": [tool("shop.find")]}));
    merak.run(&["check"], &server).ok().prints("warning[tool-name]").prints("fails");
    merak.run(&["check", "--strict"], &server).exits(6);
    merak.run(&["check", "--host", "claude-api"], &server).exits(6);
    merak.run(&["check", "--host", "VS Code"], &server).ok();
    merak.run(&["check", "--host", "lynx"], &server).exits(1).says("the hosts are ChatGPT, Claude API");
    merak.run(&["check", "--mute", "tool_name"], &server).exits(1).says("no such rule");

    let noisy = faulty(&["noisy"]);
    let profile = json!({"command": noisy[1], "args": noisy[2..], "mutedRules": ["stdout-noise"]});
    std::fs::write(merak.home.path().join("profiles.json"), json!({"mcpServers": {"noisy": profile}}).to_string())
        .unwrap();
    merak.run(&["check", "--server", "noisy"], &[]).ok().prints("(1 muted)");
    merak.run(&["check", "last"], &[]).ok();
    assert_eq!(merak.run(&["call", "ok", "--server", "noisy"], &[]).ok().stderr, "");
}

#[test]
fn a_call_and_its_capture_tell_of_a_result_that_breaks_its_schema() {
    let merak = Merak::new();
    let mut find = tool("find");
    find["outputSchema"] = json!({"type": "object", "required": ["count"]});
    let server =
        offering(&merak, &json!({"tools": [find], "results": {"find": {"content": [], "structuredContent": {}}}}));
    merak.run(&["call", "find"], &server).ok().says("breaks its outputSchema");
    let export = merak.home.path().join("shared.jsonl").display().to_string();
    merak.run(&["export", "last", &export], &[]).ok();
    assert_eq!(rules(&merak.run(&["check", &export, "--json"], &[]).exits(6)), ["output-schema"]);
}

#[test]
fn a_tapped_conversation_gets_the_same_findings_and_blames_the_client_for_its_own() {
    let merak = Merak::new();
    let mut tap = merak.command(&["tap"], &faulty(&["noisy"])).stdin(Stdio::piped()).spawn().unwrap();
    writeln!(tap.stdin.take().unwrap(), r#"{{"jsonrpc":"2.0","id":1,"method":"prompts/list"}}"#).unwrap();
    tap.wait_with_output().unwrap();
    let report = merak.run(&["check", "last", "--json"], &[]).exits(6).json();
    let mut blamed: Vec<_> = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|found| format!("{} {}", found["rule"], found["side"]))
        .collect();
    blamed.sort();
    assert_eq!(blamed, [r#""lifecycle-order" "client""#, r#""stdout-noise" "server""#]);
}
