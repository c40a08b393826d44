//! `merak run` gives no pass that a call has not earned.

use serde_json::{Value, json};

use crate::support::{Merak, Run, node};

fn tool(name: &str) -> Value {
    json!({ "name": name, "inputSchema": { "type": "object" } })
}

fn run(offer: &Value, calls: Value) -> Run {
    let merak = Merak::new();
    let file = merak.home.path().join("offer.json");
    std::fs::write(&file, offer.to_string()).unwrap();
    merak.run_calls(calls, &[], &node("fixtures/listed-server.mjs", &[file.to_str().unwrap()]))
}

#[test]
fn a_call_is_not_checked_when_the_tools_cannot_be_listed() {
    run(&json!({ "listError": "No database" }), json!([{ "tool": "get" }]))
        .exits(6)
        .prints("not-checked")
        .prints("No database");
}

#[test]
fn a_slow_list_does_not_count_against_the_first_call() {
    run(
        &json!({ "listDelayMs": 3000, "tools": [tool("get")] }),
        json!([{ "tool": "get", "expect": { "maxMs": 2900 } }]),
    )
    .ok();
}

#[test]
fn a_crash_just_after_a_reply_fails_the_run_wherever_the_call_stands() {
    let offer = json!({ "tools": [tool("get"), tool("parting")], "exitsAfter": "parting" });
    run(&offer, json!([{ "tool": "get" }, { "tool": "parting" }]))
        .exits(6)
        .prints("just after its reply")
        .prints("1 of 2");
    run(&offer, json!([{ "tool": "parting" }, { "tool": "get" }])).exits(6).prints("1 of 2");
}

#[test]
#[cfg(unix)]
fn a_server_that_is_slow_to_die_after_its_reply_fails_the_run_too() {
    let offer = json!({ "tools": [tool("parting")], "hangsUpAfter": "parting" });
    run(&offer, json!([{ "tool": "parting" }])).exits(6).prints("just after its reply");
}

#[test]
fn a_result_that_the_servers_sdk_has_refused_is_no_sound_refusal() {
    let refusal = |text: &str| {
        let mut half = tool("half");
        half["outputSchema"] = json!({ "type": "object", "title": "halfOutput" });
        let result = json!({ "isError": true, "content": [{ "type": "text", "text": text }] });
        run(
            &json!({ "tools": [half], "results": { "half": result } }),
            json!([{ "tool": "half", "expect": { "mustFail": true } }]),
        )
    };
    refusal("MCP error -32602: Output validation error: Invalid structured content").exits(6).prints("output-schema");
    refusal("Output validation error: 'q' is a required property").exits(6).prints("output-schema");
    refusal("Error executing tool half: 1 validation error for halfOutput\nresult").exits(6).prints("output-schema");
    refusal("Error executing tool half: 1 validation error for halfArguments\nq").ok();
    refusal("The log says: Output validation error: none").ok();
}

#[test]
fn lacks_finds_a_text_or_a_number_within_objects() {
    let content = json!({ "id": 4711, "user": { "password": "x" }, "tags": ["reopened"] });
    let result = json!({ "content": [{ "type": "text", "text": "It is open" }], "structuredContent": content });
    let offer = json!({ "tools": [tool("get")], "results": { "get": result } });
    for (path, value, is_there) in [
        ("structuredContent.user", json!("password"), true),
        ("content", json!("open"), true),
        ("content[0]", json!("open"), true),
        ("structuredContent.id", json!(4711), true),
        ("structuredContent", json!(4711), true),
        ("structuredContent.id", json!(47), false),
        ("structuredContent.tags", json!("open"), false),
        ("content", json!("closed"), false),
    ] {
        run(&offer, json!([{ "tool": "get", "expect": { "lacks": { path: value } } }])).exits(if is_there {
            6
        } else {
            0
        });
    }
}

#[test]
fn a_file_whose_expectation_would_be_dropped_is_refused_and_leaves_no_earlier_report() {
    let (merak, server) = (Merak::new(), crate::support::faulty(&[]));
    let [file, report] = ["calls.json", "report.xml"].map(|name| merak.home.path().join(name).display().to_string());
    for (text, why) in [
        (r#"{"calls":[{"tool":"ok","expect":{"contains":{"content":"no","content":"fine"}}}]}"#, "Two values"),
        (r#"{"expect":{"maxMs":1},"calls":[{"tool":"ok"}]}"#, "only within each of the calls"),
    ] {
        std::fs::write(&file, text).unwrap();
        std::fs::write(&report, "<testsuites/>").unwrap();
        merak.run(&["run", &file, "--junit", &report], &server).exits(1).says(why);
        assert!(!std::fs::exists(&report).unwrap());
        merak.run(&["run", &file, "--junit", &file], &server).exits(1).says("would replace the tests");
        assert_eq!(std::fs::read_to_string(&file).unwrap(), text);
    }
}

#[test]
fn a_stray_line_just_after_a_reply_fails_the_run_wherever_the_call_stands() {
    let offer = json!({ "tools": [tool("get"), tool("save")], "logsAfter": "save" });
    for calls in [json!([{ "tool": "get" }, { "tool": "save" }]), json!([{ "tool": "save" }, { "tool": "get" }])] {
        run(&offer, calls).exits(6).prints("stdout-noise").prints("1 of 2");
    }
}

#[test]
fn nothing_is_said_to_be_lacking_that_is_there_and_a_miss_quotes_no_issued_token() {
    let token = "Zq9x7Lm2Vb8Kd4Tn6Rw1";
    let data = json!({ "warnings": ["the cart is stale"], "access_token": token });
    let result =
        json!({ "content": [{ "type": "text", "text": r#"{"total": 5, "page": 1}"# }], "structuredContent": data });
    let lacking = |lacks: Value| {
        run(
            &json!({ "tools": [tool("get")], "results": { "get": result } }),
            json!([{ "tool": "get", "expect": { "lacks": lacks } }]),
        )
    };
    let miss = lacking(json!({ "structuredContent": "stale" })).exits(6).prints("[masked:access_token]");
    assert!(!miss.stdout.contains(token));
    lacking(json!({ "content[0].text": { "total": 5 } })).exits(6);
    lacking(json!({ "content.text": "total" })).exits(6).prints("asked of a list");
    lacking(json!({ "structuredContent": "fresh", "content[0].text": { "total": 6 }, "content[1].text": "total" }))
        .ok();
}

#[test]
fn a_list_means_each_item_and_escapes_or_broken_json_hide_nothing() {
    let texts = [
        r#"{"name": "M\u00fcller"}"#,
        "{'password': ['x']}",
        "the password is valid",
        "[10, 20]",
        r#"[["src/a.rb", "db_password"]]"#,
    ];
    let content = texts.map(|text| json!({ "type": "text", "text": text }));
    let result = json!({ "content": content, "structuredContent": { "roles": ["admin", "user"], "pairs": [[1, 3]] } });
    let offer = json!({ "tools": [tool("get")], "results": { "get": result } });
    let met = json!({
        "contains": { "structuredContent.roles": ["user", "admin"], "content[0].text": "Müller", "content[4].text": ["a.rb", "db_"] },
        "lacks": { "structuredContent.roles": ["root", "guest"], "structuredContent.pairs": [1, 2], "content[3].text": [1, 2] },
        "exists": { "content[1].text.token": false, "content[2].text.id": false },
    });
    let missed = [
        json!({ "lacks": { "content[2].text": ["password", "secret"] } }),
        json!({ "lacks": { "content[4].text": ["password", "secret"] } }),
        json!({ "lacks": { "structuredContent.roles": ["admin"] } }),
        json!({ "contains": { "structuredContent.roles": ["admin", "root"] } }),
        json!({ "lacks": { "content[0].text": "Müller" } }),
        json!({ "exists": { "content[1].text.password[0]": false } }),
    ];
    run(&offer, json!([{ "tool": "get", "expect": met }])).ok();
    run(&offer, missed.map(|expect| json!({ "tool": "get", "expect": expect })).into()).exits(6).prints("0 of 6");
}

#[test]
fn a_kept_value_is_plain_text_in_a_pattern_and_a_kept_token_stays_masked() {
    let (merak, token) = (Merak::new(), "Zq9x7Lm2Vb8Kd4Tn6Rw1");
    let said = |text: String| json!({ "content": [{ "type": "text", "text": text }] });
    let login = json!({ "content": [], "structuredContent": { "access_token": token }, "_meta": { "id": "a+b" } });
    let results = json!({ "login": login, "get": said("orders/a+b".into()), "use": said(format!("{token} has expired \u{ffff}")) });
    let server = crate::snapshots::offering(
        &merak,
        &json!({ "tools": [tool("login"), tool("get"), tool("use")], "results": results }),
    );
    let calls = json!([
        { "tool": "login", "keep": { "key": "structuredContent.access_token", "id": "_meta.id" } },
        { "tool": "get", "expect": { "matches": { "content[0].text": "^orders/{{id}}$" } } },
        { "tool": "use", "arguments": { "session": "{{key}}" }, "expect": { "contains": { "content[0].text": "fine" } } },
    ]);
    let report = merak.home.path().join("report.xml");
    merak.run_calls(calls, &["--junit", report.to_str().unwrap()], &server).exits(6).prints("2 of 3");
    let report = std::fs::read_to_string(report).unwrap();
    assert!(report.contains("has expired") && !report.contains(token) && !report.contains('\u{ffff}'), "{report}");
    assert!(!merak.raw("").contains(token));
}
