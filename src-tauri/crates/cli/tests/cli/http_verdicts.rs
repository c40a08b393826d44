//! A request that HTTP has turned away or left unanswered is neither a pass nor the tool's fault.

use serde_json::json;

use crate::support::{HttpServer, Merak, eventually};

fn refusing(status: &str, method: &str) -> HttpServer {
    HttpServer::start("turning-away-http.mjs", &[status, method])
}

fn over_sse(server: &HttpServer) -> Vec<String> {
    vec!["--url".into(), server.url.replace("/mcp", "/sse")]
}

#[test]
fn a_call_that_never_ran_has_not_failed_as_expected() {
    for status in ["400", "429", "mismatch", "python"] {
        let (merak, server) = (Merak::new(), refusing(status, "tools/call"));
        let calls = |expect| json!([{ "tool": "ok", "expect": expect }]);
        merak.run_calls(calls(json!({ "mustFail": true })), &[], &server.target()).exits(6).prints("never ran");
        let that_refusal = json!({ "mustFail": true, "values": { "error.message": "Not now" } });
        merak.run_calls(calls(that_refusal), &[], &server.target()).ok();
    }
}

#[test]
fn fuzzing_stops_at_a_rate_limit_and_blames_no_tool() {
    let server = refusing("429", "tools/call");
    let run = Merak::new().run(&["fuzz", "--tool", "ok", "--json"], &server.target());
    assert!(run.stdout.contains("HTTP 429") && !run.stdout.contains("protocol-error"), "{}", run.stdout);
    assert_eq!(server.seen().iter().filter(|method| *method == "tools/call").count(), 1);
}

#[test]
fn a_rate_limit_drops_no_revision_from_a_snapshot() {
    let server = HttpServer::start("turning-away-http.mjs", &["429", "initialize", "1"]);
    Merak::new().run(&["snapshot"], &server.target()).exits(1).says("could not be told");
}

#[test]
fn an_outage_passes_no_probe_and_a_broken_list_is_not_put_on_a_second_client() {
    let row = |server: HttpServer, rule: &str| {
        let report = Merak::new().run(&["check", "--json"], &server.target()).json();
        report["checks"].as_array().unwrap().iter().find(|check| check["rule"] == rule).unwrap()["outcome"].clone()
    };
    assert_eq!(row(refusing("403", "origin"), "foreign-origin"), "passed");
    assert_eq!(row(refusing("503", "origin"), "foreign-origin"), "notRun");
    assert_eq!(row(refusing("500", "origin"), "foreign-origin"), "notRun");
    assert_eq!(row(refusing("bare", "tools/list"), "sdk-connection"), "notRun");
    assert_eq!(row(refusing("bare", "tools/list"), "second-client"), "passed");
    assert_eq!(row(HttpServer::start("awkward-http.mjs", &["one-at-a-time"]), "second-client"), "failed");
}

#[test]
fn a_check_whose_probes_are_turned_away_neither_passes_nor_blames_the_server() {
    for (status, method) in [("429", "ping"), ("mismatch", "merak/unknown"), ("503", "origin")] {
        let report = Merak::new().run(&["check", "--json"], &refusing(status, method).target()).exits(6).json();
        let findings = report["findings"].as_array().unwrap();
        assert!(findings.iter().any(|finding| finding["rule"] == "not-checked"), "{report}");
        assert!(findings.iter().all(|finding| finding["severity"] != "error"), "{findings:?}");
    }
}

#[test]
fn a_check_fails_on_a_second_listing_that_is_turned_away_and_on_a_probe_that_hangs() {
    let limited = HttpServer::start("turning-away-http.mjs", &["429", "tools/list", "1"]);
    Merak::new().run(&["check"], &limited.target()).exits(6).prints("could not be listed a second time");
    let hanging = refusing("hang", "origin");
    Merak::new()
        .run(&["check", "--strict"], &hanging.target())
        .exits(6)
        .prints("gave no answer to the probe for foreign-origin");
}

#[test]
fn a_recorded_call_without_an_answer_does_not_pass_a_replay() {
    for status in ["bare", "429"] {
        let (merak, server) = (Merak::new(), refusing(status, "tools/call"));
        merak.run(&["call", "ok"], &server.target()).exits(1);
        let replayed = merak.run(&["replay", "last", "--against", "--yes"], &server.target());
        replayed.exits(6).prints("tools/call ok").prints("lacks its final answer");
    }
}

#[test]
fn a_crash_just_after_a_reply_fails_a_run_over_http_and_sse() {
    let server = refusing("500", "nothing");
    Merak::new().run_calls(json!([{ "tool": "last" }]), &[], &over_sse(&server)).exits(6).prints("server-crash");
}

#[test]
fn a_failed_task_is_no_success_whatever_its_result_says() {
    Merak::new().run(&["call", "job"], &refusing("500", "nothing").target()).exits(1).says("its result is no error");
}

#[test]
fn a_task_that_is_lost_or_brings_a_misshapen_result_fails_its_call() {
    let calls = json!([{ "tool": "lost", "expect": { "mustFail": true } }, { "tool": "misshapen" }]);
    let run = Merak::new().run_calls(calls, &[], &refusing("500", "nothing").target());
    run.exits(6).prints("The task was lost").prints("result-shape").prints("0 of 2");
}

#[test]
fn a_misshapen_resource_is_printed_with_its_finding() {
    Merak::new().run(&["read", "note://a"], &refusing("500", "nothing").target()).says("result-shape");
}

#[cfg(unix)]
#[test]
fn the_capture_of_an_interrupted_check_does_not_pass() {
    let (merak, server) = (Merak::new(), refusing("hang", "tools/list"));
    let check = merak.command(&["check"], &server.target()).spawn().unwrap();
    eventually("the list is asked for", || server.seen().contains(&json!("tools/list")));
    crate::support::signal(&check, "INT");
    crate::support::Run::from(check.wait_with_output().unwrap()).exits(130);
    merak.run(&["check", "last"], &[]).exits(6).prints("The check was interrupted");
}

#[test]
fn a_call_that_times_out_is_cancelled_on_either_transport() {
    for command in [&["call", "ok"][..], &["load", "ok", "--requests", "2", "--concurrency", "1"]] {
        for target_of in [HttpServer::target, over_sse] {
            let server = refusing("hang", "tools/call");
            Merak::new().run(&[command, &["--timeout", "3"]].concat(), &target_of(&server));
            eventually("the cancellation", || server.seen().contains(&json!("notifications/cancelled")));
        }
    }
}
