//! `merak profile import` of the formats that have a shape or a unit of their own.

use serde_json::json;

use crate::hosts_support::User;
use crate::support::{HttpServer, in_tests};

const SECRET: &str = "s3cret-0123456789";

#[test]
fn a_timeout_keeps_its_hosts_unit_and_is_left_out_where_the_host_is_a_guess() {
    let text = r#"{"mcpServers": {"demo": {"command": "node", "timeout": 1800, "autoApprove": []}}}"#;
    for (file, host, seconds) in [
        ("cline_mcp_settings.json", None, json!(1800.0)),
        ("shop/.roo/mcp.json", None, json!(1800.0)),
        ("shop/.mcp.json", None, json!(1.8)),
        ("copy.json", Some("--host=cline"), json!(1800.0)),
        ("copy.json", None, json!(null)),
        ("copy.json", Some("--host=zed"), json!(null)),
    ] {
        let user = User::new();
        let run = user.import(&[user.write(file, text).as_str()].into_iter().chain(host).collect::<Vec<_>>()).ok();
        assert_eq!(user.profiles()["demo"]["idleTimeoutSecs"], seconds, "{file}");
        assert_eq!(run.stdout.contains("timeout of 1800 is left out"), seconds.is_null(), "{run:?}");
    }
}

#[test]
fn codex_keeps_its_variables_and_both_time_limits_in_a_snippet_too() {
    let user = User::new();
    let text = "[mcp_servers.demo]\ncommand = \"node\"\nargs = [\"-e\", \"process.stdin.resume()\"]\n\
        env_vars = [\"SHOP_TOKEN\"]\nstartup_timeout_sec = 0.5\ntool_timeout_sec = 90\n";
    user.import(&[&user.write("codex.toml", text)]).ok();
    let snippet = user.run(&["profile", "export", "demo", "--host", "codex"], &[]).ok();
    snippet.prints(r#"env_vars = ["SHOP_TOKEN"]"#).prints("startup_timeout_sec = 0.5").prints("tool_timeout_sec = 90");
    user.run(&["list", "tools", "--server", "demo"], &[]).exits(1).says("0.5 s");
}

#[test]
fn a_gemini_extension_knows_its_folder_and_its_settings() {
    let user = User::new();
    let text = r#"{"name": "shop", "settings": [{"name": "Key", "envVar": "SHOP_TOKEN", "sensitive": true}],
        "mcpServers": {"demo": {"command": "node", "args": ["SERVER", "-", "${extensionPath}${/}data"]}}}"#;
    user.write(".gemini/extensions/shop/gemini-extension.json", text);
    user.import(&[]).ok();
    assert_eq!(user.told("demo", "argv", &[]), json!([user.path(".gemini/extensions/shop/data")]));
    assert_eq!(user.told("demo", "env", &[("SHOP_TOKEN", SECRET)])["env"]["SHOP_TOKEN"], SECRET);
}

#[test]
fn opencode_has_a_list_for_its_command_and_references_of_its_own() {
    let demo = r#""demo": {"type": "local", "command": ["node", "SERVER", "-", "{file:./word.txt}"], LIMIT,
        "environment": {"REGION": "{env:WHERE}", "NONE": "{env:UNSET}"}},
        "web": {"type": "remote", "url": "http://127.0.0.1:9/mcp", "oauth": false}, "other": {"enabled": false}"#;
    for text in [
        format!(r#"{{"mcp": {{{demo}}}}}"#).replace("LIMIT", r#""timeout": 20000"#),
        format!(r#"{{"mcp": {{"servers": {{{demo}}}}}}}"#).replace("LIMIT", r#""timeout": {"request": 20000}"#),
    ] {
        let user = User::new();
        user.write("shop/word.txt", "hello\n");
        user.import(&[&user.write("shop/copy.json", &text)]).ok().prints("opencode");
        assert_eq!(user.told("demo", "argv", &[]), json!(["hello"]));
        let env = &user.told("demo", "env", &[("WHERE", "north")])["env"];
        assert_eq!([&env["REGION"], &env["NONE"]], ["north", ""]);
        let profiles = user.profiles();
        assert_eq!(
            (&profiles["demo"]["idleTimeoutSecs"], &profiles["web"]["oauth"]["enabled"]),
            (&json!(20.0), &json!(false))
        );
    }
}

#[test]
fn a_gemini_extensions_settings_come_from_its_env_file_or_are_asked_for() {
    let user = User::new();
    let text = r#"{"name": "shop", "mcpServers": {"demo": {"command": "node", "args": ["SERVER"], "env": {"LINK": "${CONN}"}}},
        "settings": [{"envVar": "CONN", "sensitive": true}, {"envVar": "PLACE"}, {"envVar": "SIZE", "name": "Size"}]}"#;
    user.write("shop/.env", "PLACE=north\n");
    let file = user.write("shop/gemini-extension.json", text);
    user.import(&[&file, &format!("--input=CONN={SECRET}")]).ok().prints("No value for SIZE");
    let env = &user.told("demo", "env", &[])["env"];
    assert_eq!([&env["CONN"], &env["LINK"], &env["PLACE"]], [SECRET, SECRET, "north"]);
    assert_eq!((env.get("SIZE"), user.merak.files_holding(SECRET)), (None, vec!["secrets.json".into()]));
}

#[test]
fn opencodes_own_folder_in_a_project_is_found_and_its_servers_start_in_the_project() {
    let (user, text) = (User::new(), r#"{"mcp": {"demo": {"type": "local", "command": ["node", "SERVER"]}}}"#);
    user.import(&[&user.write("shop/.opencode/opencode.json", text)]).ok();
    assert_eq!(user.told("demo", "env", &[])["cwd"], user.path("shop"));
    user.write(".opencode/opencode.jsonc", text);
    user.import(&[]).ok().prints("demo-2");
}

#[test]
fn signs_of_two_hosts_do_not_decide_the_unit_of_a_timeout() {
    let user = User::new();
    let text = r#"{"mcpServers": {"demo": {"command": "node", "timeout": 1800, "autoApprove": [], "trust": true}}}"#;
    user.import(&[&user.write("copy.json", text)]).ok().prints("timeout of 1800 is left out");
}

#[test]
fn replacing_spares_the_servers_of_the_same_import() {
    let user = User::new();
    let entry = |word| json!({ "mcpServers": { "db": { "command": "node", "args": [word] } } });
    user.import(&[&user.write("old.json", &entry("old").to_string())]).ok();
    user.write(".claude.json", &json!({ "projects": { "/one": entry("one"), "/two": entry("two") } }).to_string());
    user.write(".cursor/mcp.json", &entry("three").to_string());
    for _ in 0..2 {
        user.import(&["--replace"]).ok();
        let profiles = user.profiles();
        let words: Vec<_> = profiles.as_object().unwrap().values().map(|profile| &profile["args"][0]).collect();
        assert_eq!(words, ["one", "two", "three"]);
    }
}

#[test]
fn a_host_that_ignores_the_folder_is_named_and_its_snippet_starts_all_the_same() {
    let (user, other) = (User::new(), User::new());
    let start = format!("node {}", in_tests("fixtures/faulty-server.mjs"));
    user.write("my shop/package.json", &json!({ "scripts": { "start": start } }).to_string());
    let entry = json!({ "command": "npm", "args": ["start", "--silent"], "cwd": user.path("my shop") });
    let file = user.write("claude_desktop_config.json", &json!({ "mcpServers": { "demo": entry } }).to_string());
    user.import(&[&file]).ok().prints("Claude Desktop ignores cwd");
    let snippet = user.run(&["profile", "export", "demo", "--host", "claude-desktop"], &[]).ok();
    assert_eq!(snippet.json()["mcpServers"]["demo"].get("cwd"), None);
    other.import(&[&other.write("claude_desktop_config.json", &snippet.stdout)]).ok();
    assert_eq!(other.told("demo", "env", &[])["cwd"], user.path("my shop"));
}

#[test]
fn a_whole_command_line_is_split_for_cursor_and_a_path_with_spaces_is_not() {
    for (file, command, expected) in [
        (".cursor/mcp.json", "npx @playwright/mcp@latest", json!(["npx", ["@playwright/mcp@latest", "-v"]])),
        ("pasted.json", "uvx shop --name 'a b'", json!(["uvx", ["shop", "--name", "a b", "-v"]])),
        (".cursor/mcp.json", r#""C:\My Tools\a.exe" run"#, json!([r"C:\My Tools\a.exe", ["run", "-v"]])),
        (".cursor/mcp.json", r"C:\Program Files\a.exe", json!([r"C:\Program Files\a.exe", ["-v"]])),
        (".cursor/mcp.json", "/opt/My Tools/a", json!(["/opt/My Tools/a", ["-v"]])),
        ("shop/.cursor/mcp.json", ".cursor/mcp.json a", json!([".cursor/mcp.json", ["a", "-v"]])),
        (".cursor/mcp.json", r#"uvx a #b c\d {"e":1}"#, json!(["uvx", ["a", "#b", r"c\d", r#"{"e":1}"#, "-v"]])),
        (".cursor/mcp.json", "node /home/o'neil/a.js", json!(["node", ["/home/o'neil/a.js", "-v"]])),
        (".cursor/mcp.json", r#"npx shop --name="a b""#, json!(["npx", ["shop", "--name=a b", "-v"]])),
        (".claude.json", "npx shop", json!(["npx shop", ["-v"]])),
    ] {
        let (user, config) = (User::new(), json!({ "mcpServers": { "demo": { "command": command, "args": ["-v"] } } }));
        user.import(&[&user.write(file, &config.to_string())]).ok();
        let saved = user.profiles()["demo"].take();
        assert_eq!(json!([saved["command"], saved["args"]]), expected);
    }
}

#[test]
fn a_command_line_that_could_be_split_in_two_ways_is_refused_or_pointed_out() {
    let imported = |command: &str| {
        let (user, config) = (User::new(), json!({ "mcpServers": { "demo": { "command": command } } }));
        let run = user.import(&[&user.write("shop/.cursor/mcp.json", &config.to_string())]);
        run.stdout + &run.stderr
    };
    for (command, said) in [
        (r#"npx shop --name="a b"c"#, "quotes"),
        (r"node /my\ shop/a.js", "needs a shell"),
        (r#"npx shop "a b"#, "quotes"),
        ("MODE=read npx shop", "needs a shell"),
        ("cd shop && npm start", "needs a shell"),
        ("${workspaceFolder}/not-built --stdio", "taken for one path"),
    ] {
        let output = imported(command);
        assert!(output.contains(said), "{command}: {output}");
    }
}

#[test]
fn vs_code_expands_the_home_folder_and_adds_to_the_path() {
    let user = User::new();
    let text = r#"{"servers": {"demo": {"command": "node", "args": ["SERVER", "-", "~", "~ada", "a~"], "cwd": "~/shop",
        "env": {"PATH": "tools"}}}}"#;
    user.import(&[&user.write("shop/.vscode/mcp.json", text)]).ok();
    assert_eq!(user.told("demo", "argv", &[]), json!([user.home, "~ada", "a~"]));
    let told = user.told("demo", "env", &[]);
    assert_eq!(told["cwd"], user.path("shop"));
    let folders: Vec<_> = std::env::split_paths(told["env"]["PATH"].as_str().unwrap()).collect();
    assert!(folders.len() > 1 && folders.last().unwrap().as_os_str() == "tools", "{folders:?}");
    let snippet = user.run(&["profile", "export", "demo", "--host", "vscode"], &[]).ok();
    assert_eq!(snippet.json()["servers"]["demo"]["env"]["PATH"], "tools");
}

#[test]
fn a_default_that_holds_a_secret_is_left_out_of_a_snippet() {
    let (user, address) = (User::new(), format!("${{DATABASE:-postgres://me:{SECRET}@db/shop}}"));
    let config = json!({ "mcpServers": { "demo": { "command": "node", "args": [address, "${MODE:-read}"] } } });
    user.import(&[&user.write(".claude.json", &config.to_string())]).ok();
    let snippet = user.run(&["profile", "export", "demo", "--host", "claude-code"], &[]).ok();
    assert_eq!(snippet.json()["mcpServers"]["demo"]["args"], json!(["${DATABASE}", "${MODE:-read}"]));
}

#[test]
fn what_a_slip_of_the_hand_leaves_out_is_named() {
    let manifest = json!({ "name": "demo", "user_config": { "dirs": { "multiple": true, "default": ["/a", "/b"] }, "extra": {} },
        "server": { "mcp_config": { "command": "node", "args": ["a.js", "${user_config.extra}"], "env": { "D": "${user_config.dirs}" } } } });
    for (host, text, said) in [
        ("goose", "extensions:\n  demo:\n    command: node\n".into(), "has no cmd or uri"),
        ("opencode", json!({ "mcp": { "demo": { "cmd": ["node"] } } }).to_string(), "has no command"),
        (
            "opencode",
            json!({ "mcp": { "demo": { "command": ["npx"], "args": ["shop"] } } }).to_string(),
            "args are left out",
        ),
        ("mcpb", manifest.to_string(), "dirs takes only one value"),
    ] {
        let user = User::new();
        let run = user.import(&[&user.write(if host == "goose" { "a.yaml" } else { "a.json" }, &text), "--host", host]);
        assert!(run.stdout.contains(said) || run.stderr.contains(said), "{run:?}");
        assert!(host != "mcpb" || user.profiles()["demo"]["args"] == json!(["a.js"]));
    }
}

#[test]
fn kilo_codes_files_are_found_and_only_a_projects_servers_start_beside_them() {
    let (user, text) = (User::new(), r#"{"mcp": {"demo": {"type": "local", "command": ["node", "SERVER"]}}}"#);
    user.write(".config/kilo/kilo.jsonc", text);
    user.import(&[]).ok();
    assert_eq!(user.profiles()["demo"]["cwd"], json!(null));
    user.import(&[&user.write("shop/.kilo/kilo.json", text)]).ok();
    assert_eq!(user.told("demo-2", "env", &[])["cwd"], user.path("shop"));
}

#[test]
fn the_type_chooses_between_a_command_and_a_url() {
    let user = User::new();
    let entry = |kind: &str| json!({ "type": kind, "command": "node", "url": "http://127.0.0.1:9/mcp" });
    let servers = json!({ "mcpServers": { "near": entry("stdio"), "far": entry("streamableHttp") } });
    user.import(&[&user.write("cline_mcp_settings.json", &servers.to_string())]).ok();
    let has = |name: &str| ["command", "url"].map(|key| user.profiles()[name].get(key).is_some());
    assert_eq!([has("near"), has("far")], [[true, false], [false, true]]);
}

#[test]
fn an_opencode_config_without_servers_fails_no_import() {
    let user = User::new();
    user.write(
        ".config/opencode/opencode.json",
        r#"{"provider": {"local": {"name": "x"}}, "permission": {"edit": "ask"}}"#,
    );
    user.write(".cursor/mcp.json", r#"{"mcpServers": {"demo": {"command": "node"}}}"#);
    assert_eq!(user.import(&["--json"]).ok().json()["failed"], json!([]));
}

#[test]
fn codex_goes_without_a_header_whose_variable_is_unset() {
    let (user, server) = (User::new(), HttpServer::start("racing-server.mjs", &["http"]));
    let text = format!("[mcp_servers.demo]\nurl = {:?}\nenv_http_headers = {{ X-Shop = \"SHOP_NAME\" }}\n", server.url);
    user.import(&[&user.write("codex.toml", &text)]).ok();
    user.run(&["list", "tools", "--server", "demo"], &[]).ok();
    assert_eq!(user.merak.files_holding("x-shop"), [""; 0]);
}

#[test]
fn a_linked_gemini_extension_and_opencodes_earlier_file_are_found() {
    let user = User::new();
    let manifest = r#"{"name": "shop", "mcpServers": {"linked": {"command": "node", "args": ["${extensionPath}"]}}}"#;
    user.write("work/shop/gemini-extension.json", manifest);
    let link = json!({ "type": "link", "source": user.path("work/shop") });
    user.write(".gemini/extensions/shop/.gemini-extension-install.json", &link.to_string());
    user.write(".config/opencode/config.json", r#"{"mcp": {"earlier": {"type": "local", "command": ["node"]}}}"#);
    user.import(&[]).ok();
    let profiles = user.profiles();
    assert_eq!(profiles["linked"]["args"], json!([user.path("work/shop")]));
    assert_eq!(profiles["earlier"]["command"], "node");
}

#[test]
fn of_two_entries_of_one_name_the_last_counts_as_in_its_host() {
    let user = User::new();
    user.import(&[&user.write("copy.json", r#"{"mcpServers": {"a": {"command": "old"}, "a": {"command": "new"}}}"#)])
        .ok();
    let profiles = user.profiles();
    assert_eq!((profiles.as_object().unwrap().len(), &profiles["a"]["command"]), (1, &json!("new")));
}
