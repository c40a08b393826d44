//! `merak --cli`. The shapes and codes are those of Inspector 2.12.0; tests/bench/inspector-cli.mjs runs both.

use serde_json::{Value, json};

use crate::hosts_support::User;
use crate::support::{HttpServer, Run, in_tests};

fn cli(user: &User, target: &[&str], flags: &str) -> Run {
    user.run(&[&["--cli"], target, &flags.split_whitespace().collect::<Vec<_>>()].concat(), &[])
}

fn on(fixture: &str, flags: &str) -> Run {
    cli(&User::new(), &["node", &in_tests(&format!("fixtures/{fixture}"))], flags)
}

#[track_caller]
fn envelope(run: Run, exit: i32) -> Value {
    let run = run.exits(exit);
    serde_json::from_str::<Value>(run.stderr.lines().last().unwrap()).unwrap()["error"].take()
}

#[test]
fn results_are_bare_or_wrapped() {
    let call = "--method tools/call --tool-name ok";
    let pretty = "{\n  \"content\": [\n    {\n      \"type\": \"text\",\n      \"text\": \"fine\"\n    }\n  ]\n}\n";
    assert_eq!(on("faulty-server.mjs", call).ok().stdout, pretty);
    let wrapped = on("faulty-server.mjs", &format!("{call} --format json")).ok();
    assert_eq!(wrapped.stdout, "{\"result\":{\"content\":[{\"type\":\"text\",\"text\":\"fine\"}]}}\n");
    assert_eq!(on("faulty-server.mjs", "--method prompts/list").ok().json(), json!({ "prompts": [] }));
    assert_eq!(on("faulty-server.mjs", "paged --method tools/list").ok().json().as_object().unwrap().len(), 1);
}

#[test]
fn the_era_is_legacy_unless_another_is_asked_for() {
    let version = |flags| on("modern-server.mjs", &format!("stdio --method initialize {flags}")).ok().json();
    assert_eq!(version("")["protocolVersion"], "2025-11-25");
    let modern = version("--protocol-era auto");
    assert_eq!(modern["protocolVersion"], "2026-07-28");
    assert_eq!(modern["serverInfo"], json!({ "name": "modern", "version": "2.0.0" }));
}

#[test]
fn values_are_json_where_they_parse_and_keep_their_digits() {
    let flags = r#"--method tools/call --tool-name echo --tool-arg a=1 b=007 --tool-arg c={"x":9007199254740993} d=x=y
        --metadata m=1 t=old --tool-metadata t=new --format=json"#;
    let run = on("faulty-server.mjs", flags)
        .ok()
        .prints(r#""arguments":{"a":1,"b":"007","c":{"x":9007199254740993},"d":"x=y"}"#);
    let meta = &run.json()["result"]["structuredContent"]["request"]["params"]["_meta"];
    assert_eq!([&meta["m"], &meta["t"]], [&json!(1), &json!("new")]);
    on("modern-server.mjs", "stdio --method tools/call --tool-name add --tool-arg a=007 b=\"1\"").ok().prints("\"8\"");
    on("modern-server.mjs", "stdio --method prompts/get --prompt-name greet --prompt-args name=5")
        .ok()
        .prints("Hello, 5");
}

#[test]
fn the_servers_words_stand_first_or_on_either_side_of_the_dashes() {
    let (user, server) = (User::new(), in_tests("fixtures/faulty-server.mjs"));
    let call = "--method tools/call --tool-name argv --output-format raw --output told";
    for (line, expected) in [
        (format!("node {server} - --port 3 {call}"), r#"["--port","3"]"#),
        (format!("node {server} - --method x -- {call}"), r#"["--method","x"]"#),
        (format!("{call} -- node {server} - -q"), r#"["-q"]"#),
        (format!("{call} --tool-arg a=1 b=2 node {server} - c=3"), r#"["c=3"]"#),
    ] {
        assert_eq!(cli(&user, &[], &line).ok().says("Wrote").stdout, "");
        assert_eq!(std::fs::read_to_string(user.path("told")).unwrap(), expected);
    }
}

#[test]
fn each_failure_has_its_envelope_and_exit_code() {
    let call = |tool| on("faulty-server.mjs", &format!("--method tools/call --tool-name {tool}"));
    assert_eq!(envelope(call("fail").prints("no such order"), 5)["code"], "tool_is_error");
    assert_eq!(envelope(call("missing"), 5)["code"], "tool_not_found");
    assert_eq!(envelope(call("refuse"), 1)["code"], "error");
    assert_eq!(envelope(call("crash").says("KeyError: 'API_KEY'\n"), 1)["code"], "error");
    assert_eq!(call("crash -q").stderr.lines().count(), 1);
    assert_eq!(envelope(call("ok --app-info").prints(r#"{"hasApp":false,"toolName":"ok"}"#), 2)["code"], "no_app");
    let silent = on("faulty-server.mjs", "mute --method tools/list --connect-timeout 200");
    assert_eq!(envelope(silent, 4)["code"], "unreachable");

    let (user, http) = (User::new(), HttpServer::start("faulty-http.mjs", &["unauthorized"]));
    let (url, header) = (http.url.clone(), ["--header", "Authorization: Bearer wrong"]);
    assert_eq!(envelope(cli(&user, &[&url, header[0], header[1]], "--method tools/list"), 3)["code"], "auth_required");
    assert_eq!(http.seen()[0]["headers"]["authorization"], "Bearer wrong");
    assert_eq!(envelope(cli(&user, &[header[0], header[1], &url], "--method tools/list"), 3)["code"], "auth_required");
    drop(http);
    assert_eq!(envelope(cli(&user, &[&url], "--method tools/list"), 4)["code"], "unreachable");
}

#[test]
fn a_result_that_breaks_its_output_schema_fails() {
    let user = User::new();
    let tool = json!({ "name": "count", "inputSchema": { "type": "object" }, "outputSchema": { "type": "object", "required": ["n"] } });
    let offer = json!({ "tools": [tool], "results": { "count": { "content": [], "structuredContent": {} } } });
    let target = crate::snapshots::offering(&user.merak, &offer);
    let run = user.merak.run(&["--cli", "--method", "tools/call", "--tool-name", "count"], &target);
    assert_eq!(envelope(run.says("outputSchema"), 1)["code"], "error");
}

#[test]
fn a_result_that_breaks_the_protocol_fails() {
    let user = User::new();
    let tools = json!([{ "name": "count", "inputSchema": { "type": "object" } }]);
    for result in [json!({ "content": "hello" }), json!({ "content": [{ "type": "text" }] })] {
        let target =
            crate::snapshots::offering(&user.merak, &json!({ "tools": tools, "results": { "count": result } }));
        let run = user.merak.run(&["--cli", "--method", "tools/call", "--tool-name", "count"], &target);
        assert_eq!(envelope(run.says("content"), 1)["code"], "error");
    }
    let offer = json!({ "tools": tools, "results": { "count": { "structuredContent": { "n": 1 } } } });
    let target = crate::snapshots::offering(&user.merak, &offer);
    user.merak.run(&["--cli", "--method", "tools/call", "--tool-name", "count"], &target).ok().prints("\"n\": 1");
}

#[test]
fn what_merak_lacks_is_refused_by_name() {
    for (flags, named) in [
        ("--method tools/list --strict", "--strict"),
        ("--load-rate=5 --method tools/call", "--load-rate"),
        ("--load --load-ramp=1:5:10 --method tools/call", "--load-ramp"),
        ("--load --load-baseline old.json --method tools/call", "--load-baseline"),
        ("--method tools/list --relogin", "--relogin"),
        ("--dpop --method tools/list", "--dpop"),
        ("--load --method tools/call --tool-name ok --output calls.json", "--output"),
        ("--method tools/list --tool-nme x", "--tool-nme"),
        ("--method servers/add", "servers/add"),
        ("--method tools/call", "--tool-name"),
        ("--method tools/list --format yaml", "--format"),
    ] {
        let error = envelope(on("faulty-server.mjs", flags), 1);
        assert!(error["message"].as_str().unwrap().contains(named), "{error}");
    }
}

#[test]
fn a_config_or_the_catalog_names_the_server() {
    let user = User::new();
    let text = r#"{"mcpServers": {"b": {"command": "node", "args": ["SERVER"], "env": {"K": "file", "L": "kept"}},
        "a": {"type": "http", "url": "http://127.0.0.1:1/mcp"}}}"#;
    let call = "--method tools/call --tool-name env -e K=flag";
    cli(&user, &["--config", &user.write("mcp.json", text)], call).exits(1).says("--server: b, a");
    cli(&user, &["--config", "mcp.json", "--server", "b"], call).ok().prints(r#"\"K\":\"flag\""#).prints("kept");
    user.write(".mcp-inspector/mcp.json", text);
    let first = json!({ "name": "a", "type": "streamable-http", "detail": "http://127.0.0.1:1/mcp" });
    assert_eq!(cli(&user, &[], "--method servers/list --format json").ok().json()["result"]["servers"][0], first);
    user.merak.run(&["profile", "add", "saved"], &crate::support::faulty(&[])).ok();
    cli(&user, &["--server", "saved"], call).ok().prints("flag");
}

#[test]
fn a_config_says_how_long_connecting_may_take() {
    let user = User::new();
    let text = r#"{"mcpServers": {"a": {"command": "node", "args": ["SERVER", "mute"], "connectionTimeout": 200}}}"#;
    let error = envelope(cli(&user, &["--config", &user.write("mcp.json", text)], "--method tools/list"), 4);
    assert!(error["message"].as_str().unwrap().contains("after 200 ms"), "{error}");
    user.import(&[&user.write("endless.json", &text.replace("200", "0")), "--host", "inspector"]).ok();
    assert_eq!(user.profiles()["a"]["startTimeoutSecs"], merak_profiles::LONGEST_TIMEOUT_SECS);
}

#[test]
fn an_app_is_described_without_a_call() {
    let info = on("apps/server.mjs", "shop --method tools/call --tool-name slow --app-info --format json").ok().json();
    let expected = json!({ "hasApp": true, "toolName": "slow", "resourceUri": "ui://fixture/slow",
        "resourceMimeType": "text/html;profile=mcp-app" });
    assert_eq!(info, json!({ "appInfo": expected }));
}
