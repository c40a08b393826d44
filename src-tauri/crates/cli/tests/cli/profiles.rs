//! Saved servers, and their secrets.

use std::fs;

use serde_json::json;

use crate::support::{HttpServer, Merak, faulty, in_tests};

#[test]
fn a_profile_is_added_used_listed_and_removed() {
    let merak = Merak::new();
    merak.run(&["profile", "add", "mine", "--env", "MODE=dev"], &faulty(&["plain", "a b", ""])).ok();
    assert_eq!(merak.run(&["call", "argv", "--server", "mine"], &[]).ok().json(), json!(["a b", ""]));
    let args = [&in_tests("fixtures/faulty-server.mjs"), "plain", "a b", ""];
    let expected = json!({ "mcpServers": { "mine": { "command": "node", "args": args, "env": { "MODE": "dev" } } } });
    assert_eq!(merak.run(&["profile", "list", "--json"], &[]).ok().json(), expected);

    merak.run(&["profile", "add", "mine"], &faulty(&[])).exits(1).says("exists already");
    merak.run(&["list", "tools", "--server", "other"], &[]).exits(1).says("The saved ones are: mine");
    merak.run(&["profile", "remove", "mine"], &[]).ok();
    merak.run(&["profile", "remove", "mine"], &[]).exits(1).says("No server named");
}

#[test]
fn a_profile_with_a_relative_script_works_from_another_folder() {
    let merak = Merak::new();
    let mut add = merak.command(&["profile", "add", "near", "--", "node", "faulty-server.mjs"], &[]);
    assert!(add.current_dir(in_tests("fixtures")).output().unwrap().status.success());
    merak.run(&["call", "ok", "--server", "near"], &[]).ok().prints("fine");
}

#[test]
fn secrets_reach_the_server_and_no_file_but_the_vault() {
    let merak = Merak::new();
    let variables = ["API_KEY=sesame \"one\" é", "DATABASE_URL=postgres://me:sesame-two@db/x", "PLAIN=sesame-three"];
    let options: Vec<_> = variables.iter().flat_map(|variable| ["--env", variable]).collect();
    let server = faulty(&["plain", "--token", "sesame-four", "--api-key=sesame-five"]);
    merak
        .run(&[&["profile", "add", "s", "--secret", "PLAIN"], &options[..]].concat(), &server)
        .ok()
        .says("No OS keychain");

    merak
        .run(&["call", "argv", "--server", "s"], &[])
        .ok()
        .prints(r#""--token","sesame-four","--api-key=sesame-five""#);
    let seen = merak.run(&["call", "env", "--server", "s"], &[]).ok().json();
    for (name, value) in variables.map(|variable| variable.split_once('=').unwrap()) {
        assert_eq!(seen["env"][name], value);
    }
    assert!(merak.records("name:env").iter().any(|record| record["masked"][0]["name"].is_string()));
    assert!(!merak.run(&["profile", "list", "--json"], &[]).ok().stdout.contains("sesame"));
    assert_eq!(merak.files_holding("sesame"), ["secrets.json"]);
    #[cfg(unix)]
    {
        let permissions = fs::metadata(merak.home.path().join("secrets.json")).unwrap().permissions();
        assert_eq!(std::os::unix::fs::PermissionsExt::mode(&permissions) & 0o777, 0o600);
    }

    let resent = r#"{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{"name":"echo","k":"[masked:PLAIN]"}}"#;
    merak.run(&["send", resent, "--server", "s"], &[]).ok().prints("sesame-three");
    merak.run(&["send", resent], &faulty(&[])).exits(1).says("masked secret PLAIN");

    merak.run(&["profile", "remove", "s"], &[]).ok();
    assert_eq!(merak.files_holding("sesame"), [""; 0]);
}

#[test]
fn secrets_in_a_url_and_in_the_inherited_environment_are_masked() {
    let (merak, server) = (Merak::new(), HttpServer::start("faulty-http.mjs", &["plain"]));
    merak.run(&["call", "ok", "--url", &format!("{}?api_key=zq9&page=2", server.url)], &[]).ok();
    assert_eq!(server.seen()[0]["url"], "/mcp?api_key=zq9&page=2");
    assert!(merak.raw("method:tools/call").contains("?api_key=[masked:api_key]&page=2"));
    let inheriting = merak.command(&["call", "env"], &faulty(&[])).env("SOME_TOKEN", "zq9-0123456789").output();
    crate::support::Run::from(inheriting.unwrap()).ok().prints("zq9-0123456789");
    assert_eq!(merak.files_holding("zq9"), [""; 0]);
}

#[test]
fn a_file_as_people_save_it_is_read_and_its_other_keys_are_kept() {
    let merak = Merak::new();
    let file = merak.home.path().join("profiles.json");
    let entry = json!({ "command": "node", "args": faulty(&[])[2..], "env": { "PORT": 80 }, "disabled": false });
    fs::write(
        &file,
        format!("\u{feff}{:#}", json!({ "note": "mine", "mcpServers": { "a": entry } })).replace('\n', "\r\n"),
    )
    .unwrap();
    assert_eq!(merak.run(&["call", "env", "--server", "a"], &[]).ok().json()["env"]["PORT"], "80");
    merak.run(&["profile", "add", "b", "--", "true"], &[]).ok();
    let saved: serde_json::Value = serde_json::from_str(&fs::read_to_string(file).unwrap()).unwrap();
    assert_eq!(
        (&saved["version"], &saved["note"], &saved["mcpServers"]["a"]["disabled"]),
        (&json!(1), &json!("mine"), &json!(false))
    );
}

#[test]
fn a_secret_written_by_hand_is_not_listed() {
    let merak = Merak::new();
    let entry = json!({ "command": "db", "args": ["--dsn=postgres://me:sesame@db", "--token", "${secret:0a}"] });
    fs::write(merak.home.path().join("profiles.json"), json!({ "mcpServers": { "a": entry } }).to_string()).unwrap();
    for args in [&["profile", "list"][..], &["profile", "list", "--json"]] {
        merak.run(args, &[]).ok().prints("postgres://me:[masked:secret]@db").prints("${secret:0a}");
    }
}

#[test]
fn numbers_written_by_hand_keep_their_digits() {
    let merak = Merak::new();
    let file = merak.home.path().join("profiles.json");
    let entry =
        r#"{"command": "node", "args": [SERVER, "plain", 1e3], "env": {"API_VERSION": 1.10}, "theirs": [2.50]}"#;
    let entry = entry.replace("SERVER", &json!(faulty(&[])[2]).to_string());
    fs::write(&file, format!(r#"{{"id": 123456789012345678901234567890, "mcpServers": {{"a": {entry}}}}}"#)).unwrap();
    assert_eq!(merak.run(&["call", "env", "--server", "a"], &[]).ok().json()["env"]["API_VERSION"], "1.10");
    merak.run(&["profile", "add", "b", "--", "true"], &[]).ok();
    let saved = fs::read_to_string(file).unwrap();
    for digits in [r#""1.10""#, r#""1e3""#, "2.50", "123456789012345678901234567890"] {
        assert!(saved.contains(digits), "{digits} is not in {saved}");
    }
}

#[test]
fn a_damaged_or_newer_file_is_reported_and_left_untouched() {
    for (content, cause) in
        [("{\"mcpServers\":\n{\"a\":", "line 2"), (r#"{"version":2,"mcpServers":[]}"#, "newer Merak")]
    {
        let merak = Merak::new();
        let file = merak.home.path().join("profiles.json");
        fs::write(&file, content).unwrap();
        merak.run(&["profile", "add", "b", "--", "true"], &[]).exits(1).says("profiles.json").says(cause);
        assert_eq!(fs::read_to_string(file).unwrap(), content);
    }
}

#[test]
fn profiles_added_at_the_same_time_are_all_kept() {
    let merak = Merak::new();
    let add = |number: u32| merak.command(&["profile", "add", &number.to_string(), "--", "true"], &[]).spawn().unwrap();
    let children: Vec<_> = (0..12).map(add).collect();
    assert!(children.into_iter().all(|mut child| child.wait().unwrap().success()));
    assert_eq!(merak.run(&["profile", "list", "--json"], &[]).ok().json()["mcpServers"].as_object().unwrap().len(), 12);
}

#[test]
fn what_was_marked_secret_stays_so_when_its_value_changes() {
    let merak = Merak::new();
    let add = |args: &[&str], target: &[String]| merak.run(&[&["profile", "add"], args].concat(), target);
    add(&["s", "--env", "LICENCE=sesame-one", "--secret", "LICENSE"], &faulty(&[])).exits(1).says("\"LICENSE\"");
    add(&["s", "--env", "LICENCE=sesame-one", "--secret", "LICENCE"], &faulty(&[])).ok();
    add(&["s"], &faulty(&[])).exits(1).says("--replace");
    add(&["s", "--replace", "--env", "LICENCE=sesame-two"], &faulty(&[])).ok();
    add(&["copy", "--server", "s", "--env", "LICENCE=sesame-three"], &[]).ok();
    add(&["h", "--url", "http://127.0.0.1:1/mcp", "--header", "X-Tenant: sesame-four", "--secret", "x-tenant"], &[])
        .ok();
    add(&["f", "--secret", "org"], &faulty(&["-", "--org", "sesame-five"])).ok();
    add(&["f", "--replace"], &faulty(&["-", "--org=sesame-six"])).ok();
    let config = merak.home.path().join("mcp.json");
    fs::write(&config, r#"{"mcpServers": {"copy": {"command": "deno", "env": {"LICENCE": "sesame-seven"}}}}"#).unwrap();
    merak.run(&["profile", "import", config.to_str().unwrap(), "--replace"], &[]).ok();
    fs::remove_file(config).unwrap();
    merak.run(&["call", "env", "--server", "s"], &[]).ok().prints("sesame-two");
    assert_eq!(merak.files_holding("sesame"), ["secrets.json"]);
}

#[test]
fn consent_to_repeat_a_tool_is_for_one_server_and_one_target() {
    let merak = Merak::new();
    let file = json!({ "mcpServers": { "db": { "command": "node", "repeatOnSave": ["delete_rows"] } } });
    fs::write(merak.home.path().join("profiles.json"), file.to_string()).unwrap();
    let repeated_after = |name: &str, options: &[&str]| {
        merak.run(&[&["profile", "add", name, "--replace", "--server", "db"], options].concat(), &[]).ok();
        merak.run(&["profile", "list", "--json"], &[]).ok().json()["mcpServers"][name]["repeatOnSave"].take()
    };
    assert_eq!(repeated_after("db", &["--timeout", "5"]), json!(["delete_rows"]));
    assert_eq!(repeated_after("copy", &[]), json!(null));
    assert_eq!(repeated_after("db", &["--env", "HOST=production"]), json!(null));
}
