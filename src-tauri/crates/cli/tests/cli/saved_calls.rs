//! Saved calls that build on each other, what can be expected of them, and their file in a user's project.

use serde_json::{Value, json};

use crate::support::{Merak, eventually, node};
use crate::workbench::Bench;

fn tracker() -> Vec<String> {
    node("fixtures/ticket-server.mjs", &[])
}

fn statuses(report: &Value) -> Vec<&str> {
    report["calls"].as_array().unwrap().iter().map(|call| call["status"].as_str().unwrap()).collect()
}

fn chain() -> Value {
    json!([
        { "name": "creates", "tool": "create", "arguments": { "title": "a \"b\"" },
          "keep": { "key": "structuredContent.key", "id": "content[0].text.id", "title": "structuredContent.title" } },
        { "name": "gets", "tool": "get", "arguments": { "key": "{{key}}" },
          "expect": { "values": { "structuredContent.key": "{{key}}", "structuredContent.id": "{{id}}" } } },
        { "name": "echoes", "tool": "echo", "arguments": { "id": "{{id}}", "text": "{{title}} is {{ key }}, {{{{key}}" } },
    ])
}

#[test]
fn a_kept_value_keeps_its_type_and_digits_alone_and_is_text_within_text() {
    let merak = Merak::new();
    merak.run_calls(chain(), &[], &tracker()).ok();
    let sent = merak.raw("name:echo");
    assert!(sent.contains(r#""id":9007199254740993,"text":"a \"b\" is T-"#) && sent.contains(", {{key}}"), "{sent}");
}

#[test]
fn a_call_is_not_made_without_the_value_that_it_needs() {
    let (merak, mut calls) = (Merak::new(), chain());
    merak.run_calls(calls.clone(), &["--only", "gets"], &tracker()).exits(6).prints(r#"needs {{key}} from "creates""#);
    calls[0]["arguments"] = json!({});
    assert_eq!(
        statuses(&merak.run_calls(calls, &["--json"], &tracker()).exits(6).json()),
        ["failed", "error", "error"]
    );
    assert_eq!(merak.rows("method:tools/call").len(), 1);
}

#[test]
fn the_refusal_of_a_tool_that_is_not_listed_passes_only_where_it_is_spelt_out() {
    let (merak, server) = (Merak::new(), node("fixtures/everything.mjs", &["stdio"]));
    let calls = json!([
        { "name": "a", "tool": "no_such", "expect": { "mustFail": true } },
        { "name": "b", "tool": "no_such", "expect": { "noError": false, "lacks": { "content[0].text": "Traceback" } } },
        { "name": "c", "prompt": "no_such", "expect": { "mustFail": true } },
        { "name": "d", "tool": "no_such", "expect": { "mustFail": true, "contains": { "content[0].text": "not found" } } },
        { "name": "e", "tool": "get-sum", "arguments": { "a": "one" }, "expect": { "mustFail": true } },
        { "name": "f", "prompt": "args-prompt", "expect": { "mustFail": true } },
    ]);
    let run = merak.run_calls(calls, &["--json"], &server).exits(6).prints("lists no tool named");
    assert_eq!(statuses(&run.json()), ["failed", "failed", "failed", "passed", "passed", "passed"]);
}

#[test]
fn braces_are_text_in_a_file_that_keeps_nothing() {
    let merak = Merak::new();
    merak.run_calls(json!([{ "tool": "echo", "arguments": { "text": "{{name}} {{{{" } }]), &[], &tracker()).ok();
    assert!(merak.raw("name:echo").contains("{{name}} {{{{"));
}

#[test]
fn each_expectation_passes_and_fails() {
    let given =
        json!({ "text": "Größe 42", "list": [{ "a": 1, "b": 2 }, 3], "big": 9007199254740993_u64, "none": null });
    let at = |comparison: &str, path: &str, value: Value| json!({ comparison: { format!("structuredContent.{path}"): value } });
    let cases = [
        (at("contains", "text", json!("ße 4")), at("contains", "text", json!("43"))),
        (at("contains", "list", json!({ "a": 1 })), at("contains", "list", json!({ "a": 2 }))),
        (at("contains", "list", json!(3)), at("contains", "missing", json!(3))),
        (at("matches", "text", json!(r"^\w+ \d+$")), at("matches", "text", json!(r"^\d"))),
        (at("length", "text", json!(8)), at("length", "list", json!(3))),
        (at("minLength", "list", json!(2)), at("minLength", "big", json!(0))),
        (at("maxLength", "list", json!(2)), at("maxLength", "list", json!(1))),
        (at("min", "big", json!(9007199254740993_u64)), at("min", "text", json!(0))),
        (at("max", "big", json!(1e16)), at("max", "big", json!(9007199254740992_u64))),
        (at("exists", "none", json!(true)), at("exists", "missing", json!(true))),
        (at("exists", "missing", json!(false)), at("exists", "none", json!(false))),
        (json!({ "maxMs": 600000 }), json!({ "maxMs": 0 })),
        (json!({ "noError": false }), json!({ "mustFail": true })),
    ];
    let call = |expect: &Value| json!({ "tool": "echo", "arguments": given, "expect": expect });
    let mut calls: Vec<_> = cases.iter().flat_map(|(passing, failing)| [call(passing), call(failing)]).collect();
    calls.push(json!({ "tool": "create", "expect": { "mustFail": true } }));
    let merak = Merak::new();
    let report = merak.run_calls(json!(calls), &["--json"], &tracker()).exits(6).json();
    assert_eq!(statuses(&report), [["passed", "failed"].repeat(cases.len()), vec!["passed"]].concat());
    assert_eq!(report["calls"][9]["problems"][0], "structuredContent.list: expected a length of 3, got 2");

    let schema = merak.run(&["schema", "calls"], &[]).ok().stdout;
    let problems =
        |calls: Value| merak_analysis::arguments::check(&schema, &json!({ "calls": calls }).to_string()).unwrap().len();
    assert_eq!((problems(json!(calls)), problems(chain())), (0, 0));
    assert!(problems(json!([{ "tool": "a", "expect": { "mustfail": true } }])) > 0);
}

#[test]
fn a_mistake_is_named_with_its_line() {
    let merak = Merak::new();
    for (second, cause) in [
        (r#"{"tool": "get", "arguments": {"key": "{{kye}}"}}"#, "line 3, call 2: It uses {{kye}}"),
        (r#"{"tool": "get", "expect": {"matches": {"a": "("}}}"#, "line 3, call 2: The matches expected at a is a bad"),
        (r#"{"tool": "get", "expect": {"length": {"a": "2"}}}"#, "line 3, call 2: The length expected at a must be"),
        (r#"{"tool": "get", "expect": {"mustFail": true, "noError": true}}"#, "line 3, call 2: A call cannot"),
        (r#"{"tool": "get", "expect": {"contain": {}}}"#, "at line 3"),
    ] {
        let file =
            format!("{{\"calls\": [\r\n{{\"tool\": \"create\", \"keep\": {{\"key\": \"key\"}}}},\r\n{second}]}}");
        merak.run_file(&file, &[], &tracker()).exits(1).says(cause);
    }
}

#[test]
fn a_range_of_the_timeline_becomes_calls_that_pass_in_a_linked_file_against_a_fresh_server() {
    let (bench, project) = (Bench::new(), tempfile::tempdir().unwrap());
    bench.connect("a", &tracker());
    let call = |tool: &str, arguments: Value| {
        let item = json!({ "server": "a", "kind": "tool", "key": tool });
        bench.outcome(&bench.ask("call_start", json!({ "item": item, "arguments": arguments.to_string() })))
    };
    let created = call("create", json!({ "title": "x" }));
    let key = bench.ask("result_value", json!({ "document": created["reply"], "path": "structuredContent.key" }));
    call("get", json!({ "key": serde_json::from_str::<Value>(key.as_str().unwrap()).unwrap() }));
    call("get", json!({ "key": "none" }));
    eventually("all are recorded", || bench.rows("method:tools/call -is:pending").len() == 3);
    assert_eq!(bench.ask("saved_add_rows", json!({ "filter": "", "offset": 0, "count": 1000 })), 3);

    let file = project.path().join("tracker.calls.json");
    bench.ask("saved_link", json!({ "server": "a", "path": file }));
    assert!(project.path().join("merak-calls.schema.json").is_file());
    let run = || bench.merak.run(&["run", file.to_str().unwrap(), "--json", "--server", "a"], &[]).json();
    assert_eq!(statuses(&run()), ["passed"; 3]);

    let text = std::fs::read_to_string(&file).unwrap();
    std::fs::write(&file, text.replace("mustFail", "noError")).unwrap();
    bench.ask("saved_run", json!({ "server": "a" }));
    let states = || {
        bench
            .ask("saved_calls", json!({}))
            .as_array()
            .unwrap()
            .iter()
            .map(|saved| saved["verdict"]["state"].clone())
            .collect::<Vec<_>>()
    };
    eventually("the window has run the edited file", || states() == ["passed", "passed", "failed"]);
    assert_eq!(statuses(&run()), ["passed", "passed", "failed"]);
    let saved = bench.ask("saved_calls", json!({}));
    let named = |name: &str| saved.as_array().unwrap().iter().map(|one| &one["call"]).find(|call| call["name"] == name);
    bench.ask("saved_remove", json!({ "server": "a", "call": named("get 2") }));
    assert!(statuses(&run()).len() == 2 && std::fs::read_to_string(&file).unwrap().contains("$schema"));

    std::fs::write(&file, "{\n\"calls\": [,]}").unwrap();
    assert!(bench.ask("saved_links", json!({}))[0]["failure"]["message"].as_str().unwrap().contains("line 2"));
    let removal = json!({ "server": bench.server("a")["id"], "call": named("get") });
    assert!(bench.workbench.run("saved_remove", removal).is_err());
    bench.ask("server_remove", json!({ "server": "a" }));
    assert_eq!(std::fs::read_to_string(&file).unwrap(), "{\n\"calls\": [,]}");
}

#[test]
fn a_restart_or_a_disconnection_stops_the_calls_and_fails_none() {
    let (bench, project) = (Bench::new(), tempfile::tempdir().unwrap());
    bench.connect("a", &node("fixtures/model/orders-server.mjs", &[]));
    let file = project.path().join("orders.calls.json");
    let calls = json!({ "version": 1, "calls": [{ "tool": "hang" }, { "tool": "list_orders" }] });
    std::fs::write(&file, calls.to_string()).unwrap();
    bench.ask("saved_link", json!({ "server": "a", "path": file }));
    let verdicts = || {
        let saved = bench.ask("saved_calls", json!({}));
        saved.as_array().unwrap().iter().map(|saved| saved["verdict"]["state"].clone()).collect::<Vec<_>>()
    };
    for (round, interruption) in ["server_disconnect", "server_connect"].into_iter().enumerate() {
        if round > 0 {
            bench.ask("server_connect", json!({ "server": "a" }));
        }
        eventually("it is connected", || bench.server("a")["state"] == "connected");
        bench.ask("saved_run", json!({ "server": "a" }));
        eventually("the first call is out", || bench.rows("method:tools/call").len() > round);
        bench.ask(interruption, json!({ "server": "a" }));
        eventually("it has ended", || bench.rows("method:tools/call is:pending").is_empty());
        assert_eq!(verdicts(), [Value::Null, Value::Null]);
    }
    assert!(bench.rows("name:list_orders").is_empty());
}

#[test]
fn each_id_is_taken_from_the_call_that_it_belongs_to_and_recorded_braces_stay_text() {
    let bench = Bench::new();
    let made = |id: Value| json!({ "content": [], "structuredContent": { "id": id } });
    let results =
        json!({ "create_project": made(json!(1)), "create_issue": made(json!(1)), "create_order": made(json!("O-1")) });
    bench.connect(
        "a",
        &crate::snapshots::offering(
            &bench.merak,
            &json!({ "tools": [{ "name": "render", "inputSchema": { "type": "object" } }], "results": results }),
        ),
    );
    let ranges = [
        vec![("render", json!({ "text": "Hello {{name}}" }))],
        vec![
            ("create_project", json!({})),
            ("create_issue", json!({})),
            ("delete_issue", json!({ "id": 1, "project_id": 1, "numbers": [1] })),
        ],
        vec![("create_order", json!({})), ("close", json!({ "ids": ["O-1"], "note": "{{id}}" }))],
    ];
    let mut offset = 0;
    for range in ranges {
        for (tool, arguments) in &range {
            let item = json!({ "server": "a", "kind": "tool", "key": tool });
            bench.outcome(&bench.ask("call_start", json!({ "item": item, "arguments": arguments.to_string() })));
        }
        eventually("all are recorded", || bench.rows("method:tools/call -is:pending").len() == offset + range.len());
        bench.ask("saved_add_rows", json!({ "filter": "method:tools/call", "offset": offset, "count": range.len() }));
        offset += range.len();
    }
    let saved = bench.ask("saved_calls", json!({}));
    let part = |place: usize, member: &str| saved[place]["call"][member].clone();
    assert_eq!(
        [1, 2, 4].map(|place| part(place, "keep")),
        ["id2", "id", "id3"].map(|name| json!({ name: "structuredContent.id" }))
    );
    let sent = [
        r#"{"text":"Hello {{{{name}}"}"#,
        r#"{"id":"{{id}}","project_id":"{{id2}}","numbers":[1]}"#,
        r#"{"ids":["{{id3}}"],"note":"{{{{id}}"}"#,
    ];
    assert_eq!([0, 3, 5].map(|place| part(place, "arguments")), sent);

    for place in (1..=5).rev() {
        bench.ask("saved_remove", json!({ "server": "a", "call": bench.ask("saved_calls", json!({}))[place]["call"] }));
    }
    assert_eq!(bench.ask("saved_calls", json!({}))[0]["call"]["arguments"], r#"{"text":"Hello {{name}}"}"#);
}

#[test]
fn a_task_is_saved_with_what_it_came_to() {
    let (bench, server) =
        (Bench::new(), crate::support::HttpServer::start("turning-away-http.mjs", &["500", "nothing"]));
    bench.connect("a", &server.target());
    bench.call("a", "refusing");
    eventually("its result is recorded", || !bench.rows("method:tasks/result -is:pending").is_empty());
    bench.ask("saved_add_rows", json!({ "filter": "method:tools/call", "offset": 0, "count": 1 }));
    assert_eq!(bench.ask("saved_calls", json!({}))[0]["call"]["expect"]["mustFail"], true);
}

#[test]
fn a_saved_call_takes_the_token_of_its_own_login_and_may_not_expect_one() {
    let bench = Bench::new();
    let server = "({ params }) => {
        if (params.name !== 'login') return { ...text('checked'), isError: params.arguments.session !== globalThis.token };
        globalThis.token = crypto.randomUUID();
        return { ...text(globalThis.token), structuredContent: { token: globalThis.token } };
    }";
    bench.connect("a", &crate::support::answering(server));
    let reply = bench.call("a", "login")["reply"].clone();
    let shown = bench.ask("result_value", json!({ "document": reply, "path": "structuredContent.token" }));
    let token = shown.as_str().unwrap().trim_matches('"');
    let item = json!({ "server": "a", "kind": "tool", "key": "use" });
    bench.outcome(
        &bench.ask("call_start", json!({ "item": item, "arguments": json!({ "session": token }).to_string() })),
    );
    eventually("both are recorded", || bench.rows("method:tools/call -is:pending").len() == 2);
    bench.ask("saved_add_rows", json!({ "filter": "method:tools/call", "offset": 0, "count": 2 }));
    let file = bench.merak.home.path().join("same.json");
    let same = json!({ "name": "same", "tool": "login", "expect": { "values": { "structuredContent.token": token } } });
    std::fs::write(&file, json!({ "version": 1, "calls": [same] }).to_string()).unwrap();
    let refusal = bench.workbench.run("saved_import", json!({ "server": bench.server("a")["id"], "path": file }));
    assert!(refusal.unwrap_err().message.contains("at structuredContent.token a token"));

    bench.ask("saved_run", json!({ "server": "a" }));
    let state = |place: usize| bench.ask("saved_calls", json!({}))[place]["verdict"]["state"].clone();
    eventually("both are judged", || state(1) == "passed" || state(1) == "failed");
    assert_eq!([0, 1].map(state), ["passed", "passed"]);
}
