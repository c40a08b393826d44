//! `merak profile import`: each host's format, judged by what the imported server really receives.

use serde_json::json;

use crate::hosts_support::User;
use crate::support::HttpServer;

const SETTINGS: &str = cfg_select! {
    target_os = "macos" => "Library/Application Support",
    windows => "AppData/Roaming",
    _ => ".config",
};
const SECRET: &str = "s3cret-0123456789";

#[test]
fn claude_desktop_expands_nothing_and_its_secrets_reach_the_vault() {
    let user = User::new();
    let text = r#"{"globalShortcut": "", "mcpServers": {"demo": {"command": "node", "args": ["SERVER", "-", "${HOME}", ""],
        "env": {"API_KEY": "s3cret-0123456789", "PLAIN": "${env:HOME}"}}}}"#;
    let file = user.write(&format!("{SETTINGS}/Claude/claude_desktop_config.json"), text);
    let before = std::fs::read(&file).unwrap();
    assert!(!user.import(&[]).ok().prints("Claude Desktop").stdout.contains(SECRET));
    assert_eq!(user.merak.files_holding(SECRET), ["secrets.json"]);
    assert_eq!(user.told("demo", "argv", &[]), json!(["${HOME}", ""]));
    let env = &user.told("demo", "env", &[])["env"];
    assert_eq!([&env["API_KEY"], &env["PLAIN"]], [SECRET, "${env:HOME}"]);
    assert_eq!(std::fs::read(&file).unwrap(), before);
}

#[test]
fn claude_code_has_projects_defaults_and_keeps_what_is_unset() {
    let (user, http) = (User::new(), HttpServer::start("faulty-http.mjs", &["none"]));
    user.write("shop/README", "");
    let config = json!({
        "numStartups": 3,
        "mcpServers": { "web": { "type": "http", "url": "${BASE}", "headers": { "X-Key": "${KEY}" }, "timeout": 5000 } },
        "projects": { user.path("shop"): {
            "mcpServers": { "demo": { "command": "node", "args": ["SERVER", "-", "${A}", "${B:-b}", "${UNSET}", "$A"] } },
            "disabledMcpServers": ["demo"],
        } },
    });
    user.write(".claude.json", &config.to_string());
    user.import(&[]).ok().prints("switched off in Claude Code").prints("No value for UNSET");
    assert_eq!(user.told("demo", "argv", &[("A", "a")]), json!(["a", "b", "${UNSET}", "$A"]));
    assert_eq!(user.told("demo", "env", &[])["cwd"], user.path("shop"));
    user.run(&["call", "ok", "--server", "demo"], &[("A", "a")]).ok().says("The variable UNSET is not set");

    user.run(&["call", "ok", "--server", "web"], &[("BASE", &http.url), ("KEY", SECRET)]).ok();
    assert_eq!(http.seen()[0]["headers"]["x-key"], SECRET);
    assert_eq!(user.profiles()["web"]["idleTimeoutSecs"], 5.0);
    assert_eq!(user.merak.files_holding(SECRET), [""; 0]);
}

#[test]
fn cursor_knows_its_workspace_and_reads_a_file_of_variables() {
    let user = User::new();
    user.write(
        "shop/.env",
        "\u{feff}# note\r\nexport ONE=two words # why\r\nTWO='pa$word'\r\nOWN=file\r\nPEM=\"a=1\r\nb=2\"\r\n",
    );
    let text = r#"{"mcpServers": {"demo": {"command": "node", "envFile": ".env", "env": {"OWN": "${env:A}"},
        "args": ["SERVER", "-", "${workspaceFolder}${/}x", "${workspaceFolderBasename}", "${userHome}", "${A}"]}}}"#;
    user.import(&[&user.write("shop/.cursor/mcp.json", text)]).ok().prints("Cursor");
    assert_eq!(user.told("demo", "argv", &[("A", "a")]), json!([user.path("shop/x"), "shop", user.home, "${A}"]));
    let env = &user.told("demo", "env", &[("A", "a")])["env"];
    assert_eq!([&env["ONE"], &env["TWO"], &env["OWN"], &env["PEM"]], ["two words", "pa$word", "a", "a=1\nb=2"]);
    user.run(&["call", "ok", "--server", "demo"], &[]).exits(1).says("The variable A is not set");
}

#[test]
fn vs_code_asks_for_its_inputs() {
    let user = User::new();
    let text = r#"{
      // Answers are not in the file.
      "inputs": [
        {"id": "pin", "type": "promptString", "password": true},
        {"id": "zone", "type": "pickString", "options": ["eu", {"label": "US", "value": "us"}], "default": "eu"},
      ],
      "servers": {
        "demo": {"type": "stdio", "command": "node", "args": ["SERVER", "-", "${input:pin}", "${input:zone}", "${env:UNSET}"]},
        "other": {"command": "node", "env": {"GONE": null}, "cwd": "sub"},
      },
    }"#;
    let file = user.write("shop/.vscode/mcp.json", text);
    user.import(&[&file]).exits(1).says("line 8: it needs a value for pin").says("--input pin=VALUE");
    assert_eq!(user.profiles(), json!({ "other": { "command": "node", "cwd": user.path("shop/sub") } }));
    user.import(&[&file, "--input", &format!("pin={SECRET}")]).ok().prints("saved already");
    assert_eq!(user.told("demo", "argv", &[]), json!([SECRET, "eu", ""]));
    assert_eq!(user.merak.files_holding(SECRET), ["secrets.json"]);
}

#[test]
fn windsurf_reads_a_named_file_only_on_connecting() {
    let (user, http) = (User::new(), HttpServer::start("faulty-http.mjs", &["none"]));
    let headers = json!({ "X-Team": "${env:TEAM}", "X-Pin": "${file:~/pin}" });
    let config = json!({ "mcpServers": { "web": { "serverUrl": http.url, "headers": headers } } });
    user.write(".codeium/windsurf/mcp_config.json", &config.to_string());
    user.import(&[]).ok().prints("Connecting reads ~/pin");
    assert!(http.seen().is_empty());
    user.write("pin", &format!("{SECRET}\n"));
    user.run(&["call", "ok", "--server", "web"], &[("TEAM", "a")]).ok();
    let seen = &http.seen()[0]["headers"];
    assert_eq!([&seen["x-team"], &seen["x-pin"]], ["a", SECRET]);
    assert_eq!(user.merak.files_holding(SECRET), [""; 0]);
}

#[test]
fn zed_has_three_shapes_and_extensions() {
    let user = User::new();
    let text = r#"// Zed settings
    {"theme": "One Dark", "context_servers": {
        "old": {"command": {"path": "node", "args": ["SERVER", "-", "old"], "env": {"K": "v"}}, "settings": {}},
        "new": {"source": "custom", "command": "node", "args": ["SERVER", "-", "new"]},
        "postgres": {"source": "extension", "settings": {"database_url": "x"}},
        "web": {"url": "http://127.0.0.1:1/mcp", "headers": {}},
    }}"#;
    user.write(&format!("{}/zed/settings.json", if cfg!(windows) { SETTINGS } else { ".config" }), text);
    user.import(&[]).exits(1).says("\"postgres\" was not imported").says("line 5").says("extension");
    assert_eq!([user.told("old", "argv", &[]), user.told("new", "argv", &[])], [json!(["old"]), json!(["new"])]);
    assert_eq!(user.profiles()["old"]["env"], json!({ "K": "v" }));
    assert_eq!(user.profiles()["web"], json!({ "url": "http://127.0.0.1:1/mcp" }));
}

#[test]
fn gemini_expands_bare_variables_and_empties_unset_ones_in_env() {
    let user = User::new();
    let text = r#"{"mcp": {"excluded": ["web"]}, "mcpServers": {
        "demo": {"command": "node", "args": ["SERVER", "-", "$A/x", "${B:-b}", "$UNSET"], "env": {"E": "$UNSET"}, "trust": true},
        "web": {"httpUrl": "http://127.0.0.1:1/a", "url": "http://127.0.0.1:1/b", "oauth": {"clientId": "c", "scopes": ["r"]}}}}"#;
    user.write(".gemini/settings.json", text);
    user.import(&[]).ok().prints("does not use its trust").prints("switched off");
    assert_eq!(user.told("demo", "argv", &[("A", "a")]), json!(["a/x", "b", "$UNSET"]));
    assert_eq!(user.told("demo", "env", &[])["env"]["E"], "");
    let web = json!({ "type": "http", "url": "http://127.0.0.1:1/a", "oauth": { "clientId": "c", "scopes": ["r"] } });
    assert_eq!(user.profiles()["web"], web);
}

#[test]
fn codex_names_variables_in_keys_of_their_own() {
    let (user, http) = (User::new(), HttpServer::start("faulty-http.mjs", &["none"]));
    let text = r#"model = "any"
        [mcp_servers.demo]
        command = "node"
        args = ["SERVER", "-", 'C:\new', "$A"]
        tool_timeout_sec = 90.5
        [mcp_servers.demo.env]
        RATE = 1.10
        [mcp_servers.web]
        url = "URL"
        bearer_token_env_var = "TOKEN"
        http_headers = { "X-Team" = "a" }
        env_http_headers = { "X-Zone" = "ZONE" }"#;
    user.write(".codex/config.toml", &text.replace("URL", &http.url));
    user.import(&[]).ok().prints("Codex");
    assert_eq!(user.told("demo", "argv", &[("A", "a")]), json!([r"C:\new", "$A"]));
    let demo = &user.profiles()["demo"];
    assert_eq!([&demo["env"]["RATE"], &demo["idleTimeoutSecs"]], [&json!("1.10"), &json!(90.5)]);
    user.run(&["call", "ok", "--server", "web"], &[("TOKEN", SECRET), ("ZONE", "eu")]).ok();
    let seen = &http.seen()[0]["headers"];
    assert_eq!([&seen["authorization"], &seen["x-team"], &seen["x-zone"]], [&format!("Bearer {SECRET}"), "a", "eu"]);
}

#[test]
fn the_inspector_keeps_values_outside_its_catalog() {
    let user = User::new();
    let text = r#"{"mcpServers": {
        "demo": {"type": "stdio", "command": "node", "args": ["SERVER"], "env": {"ONE": "", "TWO": ""}},
        "web": {"type": "streamable-http", "url": "http://127.0.0.1:1/mcp", "protocolEra": "modern", "requestTimeout": 0,
                "roots": [{"uri": "file:///r"}], "metadata": {"n": 9007199254740993}}}}"#;
    user.write(".mcp-inspector/mcp.json", text);
    user.import(&["--input", "ONE=1"]).ok().prints("No value for TWO");
    let env = &user.told("demo", "env", &[])["env"];
    assert_eq!([&env["ONE"], &env["TWO"]], ["1", ""]);
    let web = json!({ "type": "http", "url": "http://127.0.0.1:1/mcp", "protocol": "2026-07-28",
        "roots": [{ "uri": "file:///r" }], "requestMeta": r#"{"n":9007199254740993}"# });
    assert_eq!(user.profiles()["web"], web);
}

#[test]
fn files_and_snippets_as_people_save_them_import_like_a_clean_one() {
    let entry = r#"{"command": "demo", "args": ["é", 8080], "env": {"N": 9007199254740993, "R": 1.10, "ON": true}}"#;
    let clean = format!("{{\"mcpServers\": {{\n\"demo\": {entry}\n}}}}\n");
    let toml = "[mcp_servers.demo]\ncommand = 'demo'\nargs = ['é', 8080]\nenv = { N = 9007199254740993, R = 1.10, ON = true }\n";
    let expected = json!({ "demo": { "command": "demo", "args": ["é", "8080"],
        "env": { "N": "9007199254740993", "R": "1.10", "ON": "true" } } });
    for text in [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        format!("// mine\n{{ /* all */ \"mcpServers\": {{\"demo\": {entry}, }}, }}"),
        format!("```json\n{clean}```\n"),
        format!("\"mcpServers\": {{\"demo\": {entry}}},"),
        format!("\"demo\": {entry}, // the last"),
        format!("{{\"demo\": {entry}}}"),
        format!("\u{feff}# mine\r\n{}", toml.replace('\n', "\r\n")),
        format!("{entry},"),
    ] {
        let user = User::new();
        user.import(&[&user.write("pasted.txt", &text)]).ok();
        assert_eq!(user.profiles(), expected, "{text}");
    }
}

#[test]
fn a_bad_entry_fails_alone_with_its_line_and_nothing_is_run() {
    let user = User::new();
    let text = r#"{"mcpServers": {
        "first": {"command": "touch", "args": ["ran"]},
        "a": {"command": "x",
              "args": "one two"},
        "b": {"url": "example.test/mcp"},
        "c": {"type": "ws", "url": "ws://example.test"},
        "d": 5,
        "e": {"command": "C:\new\tool.exe"},
        "last": {"type": "http", "url": "http://127.0.0.1:1/mcp", "headersHelper": "touch ran"}}}"#;
    let run = user.import(&[&user.write("mcp.json", text), "--json"]).exits(1);
    let run = run.says("line 4: args must be a list").says("line 5: \"example.test/mcp\" is not a usable URL");
    let run = run.says("line 6: Merak speaks").says("line 7: a server must be").says("line 8: the backslashes");
    assert_eq!(run.json()["failed"].as_array().unwrap().len(), 5);
    assert_eq!(user.profiles().as_object().unwrap().keys().collect::<Vec<_>>(), ["first", "last"]);
    assert!(!user.home.join("ran").exists());
}

#[test]
fn a_file_that_cannot_be_read_is_named_and_stops_no_other() {
    let user = User::new();
    user.import(&[]).ok().prints("No host has servers");
    user.write(".cursor/mcp.json", "{\"mcpServers\": {\n\"a\": {\"command\": \"x\"}\n\"b\": {}}}");
    user.write(".mcp.json", r#"{"mcpServers": {"fine": {"command": "x"},}}"#);
    user.import(&[]).exits(1).says(".cursor/mcp.json: line 2").says("Claude Code may refuse this file").prints("fine");
    user.import(&["missing.json"]).exits(1).says("missing.json");
    user.import(&[&user.write("package.json", r#"{"name": "x", "repository": {"url": "y"}}"#)])
        .exits(1)
        .says("no servers");
    user.import(&[&user.write("deep.json", &"[".repeat(100_000))]).exits(1).says("line 1");
    std::fs::write(user.path("wide.json"), b"\xff\xfe{\0}\0").unwrap();
    user.import(&["wide.json"]).exits(1).says("not UTF-8");
    std::fs::File::create(user.path("huge.json")).unwrap().set_len(1 << 30).unwrap();
    user.import(&["huge.json"]).exits(1).says("limit of 64 MiB");
}

#[test]
fn importing_again_loses_and_doubles_nothing() {
    let user = User::new();
    let config = |key| json!({ "mcpServers": { "demo": { "command": "x", "env": { "API_KEY": key } } } }).to_string();
    let (one, two) = (user.write("one.json", &config("first-key")), user.write("two.json", &config("second-key")));
    let names = || user.profiles().as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    user.import(&[&one, "--dry-run"]).ok().prints("demo");
    assert!(names().is_empty());
    for file in [&one, &two, &one, &two] {
        user.import(&[file]).ok();
    }
    assert_eq!(names(), ["demo", "demo-2"]);
    user.import(&[&two, "--replace"]).ok();
    assert_eq!(user.merak.files_holding("first-key"), [""; 0]);
}

#[test]
fn a_thousand_servers_with_secrets_are_imported_once_each() {
    let user = User::new();
    let entry = |number| {
        (format!("s{number}"), json!({ "command": "demo", "env": { "API_KEY": format!("{SECRET}{number}") } }))
    };
    let servers: serde_json::Map<_, _> = (0..1400).map(entry).collect();
    let file = user.write("many.json", &json!({ "mcpServers": servers }).to_string());
    for is_new in [true, false] {
        let report = user.import(&[&file, "--json"]).ok().json();
        let imported = report["imported"].as_array().unwrap();
        assert!(imported.len() == 1400 && imported.iter().all(|entry| entry["new"] == is_new));
    }
}
