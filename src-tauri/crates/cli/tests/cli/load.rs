//! `merak load` and `merak --cli --load`. How fast they are is for the benchmark.

use serde_json::{Value, json};

use crate::support::{HttpServer, Merak, Run, answering, eventually, in_tests, node, serving};
use crate::workbench::Bench;

fn racing() -> Vec<String> {
    node("fixtures/racing-server.mjs", &["stdio"])
}

fn load(merak: &Merak, words: &str, target: &[String]) -> Run {
    merak.run(&format!("load {words}").split(' ').collect::<Vec<_>>(), target)
}

/// Each as its count and value, in the order of the values.
fn groups(report: &Value) -> Vec<(u64, &str)> {
    let groups = report["replies"]["groups"].as_array().unwrap().iter();
    let mut groups: Vec<_> =
        groups.map(|group| (group["count"].as_u64().unwrap(), group["value"].as_str().unwrap())).collect();
    groups.sort_by_key(|(_, value)| *value);
    groups
}

#[test]
fn a_race_shows_as_replies_that_came_twice_and_writing_needs_consent() {
    let merak = Merak::new();
    load(&merak, "create --requests 20 --concurrency 20", &racing()).exits(1).says("may write").says("--yes");
    assert!(merak.rows("method:tools/call").is_empty());
    load(&merak, "create --requests 20 --concurrency 20 --yes", &racing())
        .ok()
        .prints("20 successful calls got 10 distinct replies, and 10 of those came more than once.")
        .prints("The capture holds every measured call.");
    assert_eq!(merak.rows("method:tools/call is:ok").len(), 20);
}

#[test]
fn placeholders_are_filled_in_and_typed_by_the_schema_over_both_transports() {
    let (merak, http) = (Merak::new(), HttpServer::start("racing-server.mjs", &["http"]));
    for target in [racing(), http.target()] {
        let report = load(&merak, "echo n={{counter%2}} key={{counter%2}} --requests 6 --json", &target).ok().json();
        assert_eq!(groups(&report), [(3, "1 1"), (3, "2 2")]);
        assert_eq!(merak.rows("method:tools/call is:ok").len(), 6);
        let report = load(&merak, "echo n=1 key=k-{{uuid}} --requests 30 --json", &target).ok().json();
        assert_eq!((&report["errors"], &report["replies"]["distinct"]), (&json!(0), &json!(30)));
    }
    load(&merak, "echo n=1 key={{uid}}", &racing()).exits(1).says("no value for {{uid}}");
}

#[test]
fn the_official_server_is_loaded_over_its_sessions_of_both_http_transports() {
    let merak = Merak::new();
    for transport in ["streamableHttp", "sse"] {
        let server = HttpServer::start("everything.mjs", &[transport]);
        let report = load(&merak, "echo message=hi --requests 40 --connections 2 --json", &server.target()).ok().json();
        assert_eq!(groups(&report), [(40, "Echo: hi")], "{transport}");
        assert_eq!(merak.rows("method:tools/call is:ok").len(), 40, "{transport}");
        let checked = merak.run(&["check", "last", "--json"], &[]).json();
        assert!(checked["findings"].as_array().unwrap().iter().all(|found| found["severity"] != "error"), "{checked}");
    }
}

#[test]
fn the_number_in_flight_is_spread_over_the_connections() {
    let merak = Merak::new();
    let report = load(&merak, "process --connections 3 --concurrency 6 --requests 6 --json", &racing()).ok().json();
    assert_eq!(groups(&report).iter().map(|(count, _)| *count).collect::<Vec<_>>(), [2, 2, 2]);
    let report = load(&merak, "wait ms=300 --concurrency 4 --requests 12 --json", &racing()).ok().json();
    assert_eq!(groups(&report), [(12, "at most 4 at once")]);
    assert!(report["latencyMs"]["min"].as_f64().unwrap() >= 298.0);
}

#[test]
fn at_a_rate_the_wait_for_a_free_place_counts_as_latency() {
    let report =
        load(&Merak::new(), "wait ms=100 --rate 100 --requests 10 --concurrency 1 --json", &racing()).ok().json();
    // The last one is planned at 90 ms, and cannot end before 1,000 ms.
    assert!(report["latencyMs"]["max"].as_f64().unwrap() >= 890.0, "{report}");
    assert!(report["warnings"].to_string().contains("started late because 1"), "{report}");
}

#[test]
fn a_warm_up_is_not_measured() {
    let merak = Merak::new();
    let report =
        load(&merak, "echo n={{counter}} key=k --rate 10 --warmup 0.3 --requests 2 --json", &racing()).ok().json();
    assert_eq!(groups(&report), [(1, "4 k"), (1, "5 k")]);
    // Its backlog would take far longer than the test.
    let words = "wait ms=50 --rate 1000 --concurrency 1 --warmup 1 --seconds 2 --json";
    assert!(load(&merak, words, &racing()).ok().json()["requests"].as_u64() > Some(0));
}

#[test]
fn an_expected_counter_has_the_type_of_its_own_argument_and_a_uri_takes_none() {
    let merak = Merak::new();
    let schema = json!({ "type": "object", "properties": { "key": { "type": "string" }, "n": { "type": "number" } } });
    let results = json!({ "echo": { "content": [], "structuredContent": { "n": 1 } } });
    let offer = json!({ "tools": [{ "name": "echo", "inputSchema": schema }], "results": results });
    let (server, file) = (crate::snapshots::offering(&merak, &offer), merak.home.path().join("calls.json"));
    let loaded = |call: Value| {
        std::fs::write(&file, json!({ "version": 1, "calls": [call] }).to_string()).unwrap();
        merak
            .run(&["load", "--file", file.to_str().unwrap(), "--requests", "1", "--max-errors", "0%", "--yes"], &server)
    };
    let (arguments, values) =
        (json!({ "key": "{{counter}}", "n": "{{counter%3}}" }), json!({ "structuredContent.n": "{{counter%3}}" }));
    loaded(json!({ "tool": "echo", "arguments": arguments, "expect": { "values": values } })).ok();
    loaded(json!({ "resource": "users://{{counter}}" })).exits(1).says("fills in nothing");
}

#[test]
fn a_missed_threshold_exits_with_6() {
    let merak = Merak::new();
    let flaky =
        |threshold: &str| load(&merak, &format!("flaky n={{{{counter}}}} --requests 40 {threshold}"), &racing());
    flaky("--max-errors 25% --max-p99 600000").ok().prints("10 errors");
    flaky("--max-errors 24%").exits(6).prints("10 of 40 calls failed");
    flaky("--max-errors 5").exits(1).says("percent sign");
    load(&merak, "wait ms=30 --requests 5 --max-p95 20", &racing()).exits(6).prints("missed: p95 is");
    load(&merak, "flaky n=4 --requests 5 --max-p99 600000", &racing()).exits(6).prints("no call succeeded");
}

#[test]
fn the_capture_holds_a_stated_sample_and_says_so() {
    let merak = Merak::new();
    let run = load(&merak, "flaky n={{counter}} --requests 2400", &racing()).ok();
    run.prints("holds 620 of the 2400 calls: the first 500 of 600 failures, the 20 slowest, 100 picked at random");
    assert_eq!(merak.rows("method:tools/call").len(), 620);
    merak.run(&["log", "last"], &[]).ok().says("The capture is incomplete. A load test made 2400 calls");

    load(&merak, "chatty --requests 1500", &racing()).ok().prints("notifications and lines of other output");
    assert_eq!(merak.raw("").matches("called\n").count(), 1000);
}

#[test]
fn a_crash_or_a_silence_is_counted_and_named() {
    let merak = Merak::new();
    let run = load(&merak, "dies n={{counter}} --concurrency 1 --json", &racing()).exits(1).says("exited with code 7");
    assert_eq!(groups(&run.json()), [(1, "The server exited with code 7"), (29, "fine")]);
    let report = load(&merak, "wait ms=600000 --requests 2 --timeout 8 --json", &racing()).ok().json();
    assert_eq!(groups(&report), [(2, "Timed out: no answer for 8 s")]);
}

#[test]
fn saved_calls_are_made_in_turn_and_held_to_their_expectations() {
    let merak = Merak::new();
    let calls = json!({ "version": 1, "calls": [
        { "name": "busy", "tool": "flaky", "arguments": { "n": 4 }, "expect": { "mustFail": true } },
        { "name": "echo", "tool": "echo", "arguments": { "n": "{{counter%2}}", "key": "k" },
          "expect": { "values": { "content[0].text": "1 k" } } },
    ] });
    let file = merak.home.path().join("calls.json");
    std::fs::write(&file, calls.to_string()).unwrap();
    let report =
        merak.run(&["load", "--file", file.to_str().unwrap(), "--requests", "8", "--json"], &racing()).ok().json();
    assert_eq!(groups(&report), [(2, "1 k"), (4, "Busy"), (2, r#"content[0].text: expected "1 k", got "2 k""#)]);
    assert_eq!(report["errors"], 2);
}

#[test]
fn an_expected_value_gets_the_counter_of_its_own_call() {
    let (merak, server) = (Merak::new(), node("fixtures/everything.mjs", &["stdio"]));
    let file = merak.home.path().join("calls.json");
    let load = |wanted: &str| {
        let call = json!({ "tool": "echo", "arguments": { "message": "{{counter}}" }, "expect": { "values": { "content[0].text": wanted } } });
        std::fs::write(&file, json!({ "calls": [call] }).to_string()).unwrap();
        merak.run(&["load", "--file", file.to_str().unwrap(), "--requests", "6", "--yes", "--json"], &server)
    };
    assert_eq!(load("Echo: {{counter}}").ok().json()["errors"], 0);
    assert_eq!(load("Echo: {{counter%2}}").ok().json()["errors"], 4);
    load("Echo: {{uuid}}").exits(1).says("{{uuid}}");
}

#[test]
fn a_plan_that_makes_no_sense_is_refused() {
    let merak = Merak::new();
    for flags in ["--concurrency 0", "--seconds NaN", "--rate 0", "--requests 0", "--connections 4 --concurrency 2"] {
        load(&merak, &format!("process {flags}"), &racing()).exits(1).says("A load test needs");
    }
    load(&merak, "nope", &racing()).exits(1).says("lists no tool \"nope\"");
}

#[test]
fn the_inspectors_flags_give_its_summary_and_exit_code() {
    let (merak, server) = (Merak::new(), in_tests("fixtures/racing-server.mjs"));
    let inspector = |flags: &str| {
        let words = format!("--method tools/call --load --load-requests 8 --format json {flags}");
        merak.run(&["--cli", "node", &server, "stdio"], &words.split(' ').map(Into::into).collect::<Vec<_>>())
    };
    let run = inspector("--tool-name flaky --tool-arg n={{seq}} --load-max-error-rate 0.1").exits(10);
    let summary = &run.says("load_error_rate_exceeded").json()["result"];
    let counts = ["requests", "ok", "toolErrors", "errors", "errorRate"].map(|key| summary[key].as_f64().unwrap());
    assert_eq!(counts, [8.0, 6.0, 2.0, 0.0, 0.25]);
    assert_eq!(summary["toolErrorMessages"], json!([{ "message": "Busy", "count": 2 }]));
    inspector("--tool-name create").exits(1).says("--yes");
    inspector("--tool-name create --yes").ok();
}

#[test]
fn a_result_that_breaks_its_output_schema_is_an_error() {
    let merak = Merak::new();
    let schema = json!({ "type": "object", "properties": { "count": { "type": "integer" } } });
    let tool = |name| json!({ "name": name, "inputSchema": { "type": "object" }, "outputSchema": schema });
    let result = |count| json!({ "content": [], "structuredContent": { "count": count } });
    let offer = json!({
        "tools": [tool("right"), tool("wrong"), tool("bare"), { "name": "none", "inputSchema": { "type": "object" }, "outputSchema": null }],
        "results": { "right": result(json!(1)), "wrong": result(json!("1")) },
    });
    let file = merak.home.path().join("offer.json");
    std::fs::write(&file, offer.to_string()).unwrap();
    let server = node("fixtures/listed-server.mjs", &[file.to_str().unwrap()]);
    let run = |name| load(&merak, &format!("{name} --requests 4 --yes --max-errors 0%"), &server);
    run("right").ok();
    run("none").ok();
    run("wrong").exits(6).prints("breaks its outputSchema at structuredContent.count");
    run("wrong --mute output-schema").ok();
    run("wrong --mute result-shape").exits(6);
    run("bare").exits(6).prints("lacks the structuredContent");
}

#[test]
fn the_capture_of_a_killed_test_says_that_it_is_incomplete() {
    let (merak, server) = (Merak::new(), HttpServer::start("awkward-http.mjs", &["plain"]));
    let mut load = merak.command(&["load", "ok", "--yes", "--rate", "20", "--seconds", "60"], &server.target());
    let mut running = load.spawn().unwrap();
    eventually("it calls", || server.seen().iter().filter(|request| request["method"] == "tools/call").count() > 5);
    running.kill().unwrap();
    running.wait().unwrap();
    merak.run(&["log", "last"], &[]).says("incomplete");
}

#[test]
fn a_malformed_result_is_an_error() {
    for result in ["null", "'hello'", "{ content: 'hello' }", "{ content: [{ type: 'text' }] }"] {
        let server = answering(&format!("() => ({result})"));
        assert_eq!(
            load(&Merak::new(), "t --yes --requests 5 --max-errors 0 --json", &server).exits(6).json()["errors"],
            5
        );
    }
}

#[test]
fn a_crash_after_the_last_reply_and_a_call_that_had_no_turn_are_told() {
    let merak = Merak::new();
    let dying = answering("() => setTimeout(() => process.exit(1), 20) && text('fine')");
    load(&merak, "t --yes --requests 1", &dying).exits(1).says("exited with code 1");
    let file = merak.home.path().join("calls.json");
    let calls = ["first", "second", "third"].map(|name| json!({ "name": name, "tool": "t" }));
    std::fs::write(&file, json!({ "version": 1, "calls": calls }).to_string()).unwrap();
    let words = ["load", "--file", file.to_str().unwrap(), "--yes", "--requests", "2", "--json"];
    let report = merak.run(&words, &answering("() => text('fine')")).ok().json();
    assert_eq!(report["warnings"], json!(["The test was over before the turn of \"third\"."]));
}

#[test]
fn the_window_s_consent_covers_only_the_tools_that_it_named() {
    let bench = Bench::new();
    bench.connect("racing", &racing());
    let run_allowing = |allowed: &[&str]| {
        let plan = json!({
            "connections": 1, "requests": 2, "warmUpSeconds": 0, "thresholds": {}, "hasConsent": true, "allowedToWrite": allowed,
        });
        let calls = json!({ "type": "tool", "name": "create", "arguments": "{}" });
        bench.ask("load_start", json!({ "server": "racing", "calls": calls, "plan": plan }));
        let run = || bench.ask("pressure", json!({ "server": "racing" }))["load"].clone();
        eventually("the run has ended", || run()["isRunning"] == false);
        run()
    };
    assert!(run_allowing(&["other"]).to_string().contains("create no longer says that it only reads"));
    assert_eq!(run_allowing(&["create"])["load"]["requests"], 2);
}

#[test]
fn calls_that_never_started_pass_no_latency_threshold() {
    // The last call that finds a place holds it until the test is over.
    let server = answering(
        "() => (globalThis.calls = (globalThis.calls ?? 0) + 1) < 150 ? text('quick')
            : new Promise((done) => setTimeout(done, 2000, text('late')))",
    );
    let run = load(&Merak::new(), "t --yes --rate 200 --seconds 2 --concurrency 1 --max-p95 1500", &server);
    run.exits(6).prints("p95 must be at most 1500 ms, and ").prints(" of 400 calls never started");
}

#[test]
fn a_ruined_reply_is_an_error_with_its_cause() {
    let replies = [
        (r#"`{"jsonrpc":"2.0","id":${id},"result":{"a":${'['.repeat(200) + ']'.repeat(200)}}}`"#, "is nested deeper"),
        (r#"`{"jsonrpc":"2.0","id":${id},"result":{"a":"café"}}`"#, "is not UTF-8"),
        (r#"`{"jsonrpc":"2.0","id":${id}}`"#, "is not a JSON-RPC message"),
        (r#"`{"id":${id},"result":{"content":[]}}`"#, r#"lacks "jsonrpc""#),
        (r#"`[{"jsonrpc":"2.0","id":${id},"result":{"content":[]}}]`"#, "is in a batch"),
        (r#"`{"jsonrpc":"2.0","id":"${id}","result":{"content":[]}}`"#, "has its id as a string"),
    ];
    for (reply, cause) in replies {
        let server = answering(&format!("({{ id }}) => void process.stdout.write({reply} + '\\n', 'latin1')"));
        load(&Merak::new(), "t --yes --requests 3 --max-errors 0", &server)
            .exits(6)
            .prints(&format!("The reply {cause}"));
    }
}

#[test]
fn a_test_ends_when_its_tool_announces_that_it_may_write() {
    let server = serving(
        "'tools/list': () => ({ tools: [globalThis.calls > 1500 ? tool('t') : reading('t')] }),
        'tools/call'() {
            globalThis.calls = (globalThis.calls ?? 0) + 1;
            send({ method: calls === 1501 ? 'notifications/tools/list_changed' : 'notifications/other' });
            return text('a');
        }",
    );
    load(&Merak::new(), "t --connections 2 --seconds 60", &server).exits(1).says("t no longer says that it only reads");
}
