//! No secret reaches a file but the secret store, and masking changes nothing else.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use crate::support::{HttpServer, Merak, Run, eventually, node};
use crate::workbench::Bench;

/// Every generated secret has this in it, where no escape changes it.
const CORE: &str = "Zq9x7Lm2";

/// Ways to give a server a secret, which stands at the `§`.
const IN_COMMAND: &[&[&str]] = &[
    &["--token", "§"],
    &["--api-key=§"],
    &["redis://u:§@localhost/0"],
    &["--dsn=postgres://u:§@h"],
    &["--url=https://h/x?page=2&api_key=§"],
    &["--env=API_KEY=§"],
    &["-e", "GITHUB_TOKEN=§"],
    &["--header=Authorization: Bearer §"],
    &["--header", "X-Api-Key:§"],
    &["--config", r#"{"depth":3,"apiKey":"§"}"#],
    &["-c", "API_KEY=§ run --quiet"],
    &["-c", "run --password '§' -H \"Accept: */*\""],
];
const IN_ENVIRONMENT: &[(&str, &str)] = &[
    ("MYSQL_PWD", "§"),
    ("STRIPE_SECRET_KEY", "§"),
    ("HEADERS", r#"{"Authorization":"Bearer §"}"#),
    ("CONN", "Server=x;Password=§;Database=y"),
    ("DATABASE_URL", "postgres://me:§@db/shop"),
    ("JAVA_OPTS", "-Xmx1g -Ddb.password=§"),
];
const IN_HEADER: &[&str] =
    &["Authorization: Bearer §", "X-Api-Key: §", "Cookie: a=b; session=§", r#"X-Config: {"token":"§"}"#];

fn indiscreet(args: &[&str]) -> Vec<String> {
    node("fixtures/indiscreet-server.mjs", args)
}

fn with_variable(merak: &Merak, args: &[&str], target: &[String], (name, value): (&str, &str)) -> Run {
    merak.command(args, target).env(name, value).output().unwrap().into()
}

fn secret() -> impl Strategy<Value = String> {
    ("[A-Za-z0-9]{8}", "[A-Za-z0-9+_~-]{0,12}").prop_map(|(start, end)| format!("{start}{CORE}{end}"))
}

fn runner(cases: u32) -> TestRunner {
    let rng_seed = RngSeed::Fixed(14);
    TestRunner::new(Config { cases, rng_seed, failure_persistence: None, max_shrink_iters: 0, ..Config::default() })
}

/// Saves the server, and writes down all that Merak gives out about it.
fn save_and_export(merak: &Merak, target: &[String], tool: &str) -> Run {
    merak.run(&["profile", "add", "saved"], target).ok();
    let called = merak.run(&["call", tool, "--json", "--server", "saved"], &[]).ok();
    for (name, args) in [
        ("export", &["export", "last"][..]),
        ("profiles", &["profile", "list", "--json"]),
        ("snippet", &["profile", "export", "saved", "--host", "vscode"]),
    ] {
        let run = merak.run(args, &[]).ok();
        fs::write(merak.home.path().join(name), run.stdout + &run.stderr).unwrap();
    }
    called
}

#[test]
fn a_secret_planted_in_a_command_line_or_an_environment_reaches_the_server_and_no_file_but_the_store() {
    let words = prop::sample::subsequence(IN_COMMAND, 3..=8).prop_shuffle();
    let variables = prop::sample::subsequence(IN_ENVIRONMENT, 2..=5).prop_shuffle();
    let planted = (words, variables, prop::collection::vec(secret(), 16));
    type Planted<'a> = (Vec<&'a [&'a str]>, Vec<(&'a str, &'a str)>, Vec<String>);
    let check = |(words, variables, secrets): Planted<'_>| {
        // Each place has a secret of its own, so that none is masked for another's sake.
        let mut secrets = secrets.iter().cycle();
        let mut plant = |form: &str| form.replace('§', secrets.next().filter(|_| form.contains('§')).map_or("", |s| s));
        let words: Vec<_> = words.concat().into_iter().map(&mut plant).collect();
        let variables: Vec<_> = variables.into_iter().map(|(name, form)| (name, plant(form))).collect();
        let (inherited, own) = variables.split_first().unwrap();
        let options = own.iter().map(|(name, value)| format!("--env={name}={value}"));
        let target: Vec<_> = options.chain(indiscreet(&[])).chain(words.clone()).collect();

        let merak = Merak::new();
        with_variable(&merak, &["call", "tell"], &target, (inherited.0, &inherited.1)).ok();
        assert_eq!(merak.files_holding(CORE), [""; 0]);
        let told = save_and_export(&merak, &target, "tell").json();
        assert_eq!(told["structuredContent"]["argv"], json!(words));
        own.iter().for_each(|(name, value)| assert_eq!(told["structuredContent"]["env"][name], *value));
        assert_eq!(merak.files_holding(CORE), ["secrets.json"]);
        Ok(())
    };
    runner(8).run(&planted, check).unwrap();
}

#[test]
fn a_secret_planted_in_a_header_or_a_url_reaches_the_server_and_no_file_but_the_store() {
    let server = HttpServer::start("faulty-http.mjs", &["plain"]);
    let planted = (prop::sample::subsequence(IN_HEADER, 2..=4), prop::collection::vec(secret(), 5));
    let check = |(headers, secrets): (Vec<&str>, Vec<String>)| {
        let headers: Vec<_> = headers.iter().zip(&secrets).map(|(form, secret)| form.replace('§', secret)).collect();
        let url = format!("--url={}?access_token={}", server.url, secrets[4]);
        let target: Vec<_> = headers.iter().map(|header| format!("--header={header}")).chain([url]).collect();
        let merak = Merak::new();
        merak.run(&["call", "ok"], &target).ok();
        save_and_export(&merak, &target, "ok");
        let seen =
            server.seen().into_iter().rfind(|request| request["url"].as_str().unwrap().contains(&secrets[4])).unwrap();
        for (name, value) in headers.iter().filter_map(|header| header.split_once(": ")) {
            assert_eq!(seen["headers"][name.to_lowercase()], value);
        }
        assert_eq!(merak.files_holding(CORE), ["secrets.json"]);
        Ok(())
    };
    runner(3).run(&planted, check).unwrap();
}

#[test]
fn a_short_password_and_a_typed_one_stay_out_of_the_capture() {
    let merak = Merak::new();
    let call = ["call", "postgres_query", "password=Tr0ub4dor&3", "apiKey=zq9", "--json"];
    let result = merak.run(&call, &indiscreet(&["--password", "hunt3r7"])).ok().json();
    assert_eq!(result["structuredContent"]["asked"], json!({ "password": "Tr0ub4dor&3", "apiKey": "zq9" }));
    for secret in ["hunt3r7", "Tr0ub4dor"] {
        assert_eq!(merak.files_holding(secret), [""; 0]);
    }
    assert!(merak.raw("method:tools/call").contains(r#""apiKey":"[masked:apiKey]""#));
}

#[test]
fn the_tap_passes_every_variable_on_and_masks_what_the_server_logs() {
    let merak = Merak::new();
    merak.run(&["profile", "add", "shop"], &indiscreet(&[])).ok();
    let mut tap = merak.command(&["tap", "--server", "shop"], &[]);
    let mut tap = tap.env("DATABASE_URL", format!("postgres://me:{CORE}@db")).stdin(Stdio::piped()).spawn().unwrap();
    let call = json!({ "name": "postgres_query", "arguments": { "password": format!("typed{CORE}") } });
    let request = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call });
    writeln!(tap.stdin.take().unwrap(), "{request}").unwrap();
    Run::from(tap.wait_with_output().unwrap()).ok().says(CORE).prints(CORE);
    assert!(merak.raw("is:stderr").contains("postgres://me:[masked:DATABASE_URL]@db"));
    assert_eq!(merak.files_holding(CORE), [""; 0]);
}

#[test]
fn a_common_password_gives_the_same_verdicts_snapshot_and_traffic_as_any_other() {
    let outcome = |password: &str| {
        let merak = Merak::new();
        let target = [vec![format!("--env=POSTGRES_PASSWORD={password}")], indiscreet(&[])].concat();
        let findings = |run: Run| {
            let of_finding = |finding: &Value| (finding["rule"].clone(), finding["message"].clone());
            (run.code, run.json()["findings"].as_array().unwrap().iter().map(of_finding).collect::<Vec<_>>())
        };
        let live = findings(merak.run(&["check", "--json"], &target));
        let snapshot = merak.run(&["snapshot"], &target).ok().stdout;
        merak.run(&["call", "postgres_query", "q=postgresql docs"], &target).ok();
        (live, snapshot, merak.raw("method:tools/"), findings(merak.run(&["check", "last", "--json"], &[])))
    };
    let usual = outcome("Zq9x7Lm2Vb8Kd4Tn6Rw1");
    assert!(usual.1.contains("postgres_query") && usual.2.contains("1234567890"));
    for password in ["postgres", "12345678", "read-only", "postgres_query", "description"] {
        assert_eq!(outcome(password), usual, "{password}");
    }
}

#[test]
fn an_agent_sees_and_calls_a_tool_that_is_named_like_the_password() {
    let (merak, agent) = (Merak::new(), ["--", env!("CARGO_BIN_EXE_merak"), "serve", "inspector"].map(String::from));
    merak.run(&["profile", "add", "db", "--env", "POSTGRES_PASSWORD=postgres"], &indiscreet(&[])).ok();
    merak.run(&["call", "insp_tools_list", "profile=db"], &agent).ok().prints("postgres_query");
    let call = ["call", "insp_tools_call", "profile=db", "tool_name=postgres_query"];
    merak.run(&call, &agent).ok().prints("Rows from postgres");
}

#[cfg(unix)]
#[test]
fn the_data_folder_is_closed_to_others_whether_it_is_new_or_not() {
    use std::os::unix::fs::PermissionsExt;
    let merak = Merak::new();
    let (new, old) = (merak.home.path().join("new/merak"), merak.home.path().join("old"));
    fs::create_dir(&old).unwrap();
    fs::set_permissions(&old, PermissionsExt::from_mode(0o755)).unwrap();
    for folder in [new, old] {
        with_variable(&merak, &["profile", "list"], &[], ("MERAK_HOME", folder.to_str().unwrap())).ok();
        assert_eq!(fs::metadata(folder).unwrap().permissions().mode() & 0o777, 0o700);
    }
}

#[test]
fn a_saved_server_inherits_only_the_secrets_that_its_profile_names() {
    let merak = Merak::new();
    let inherited = |args: &[&str], target: &[String]| {
        let mut call = merak.command(&[&["call", "tell", "--json"], args].concat(), target);
        call.envs([("SHOP_TOKEN", "a-token"), ("STORE", "redis://:a-password@db"), ("COLOUR", "blue")]);
        let told = Run::from(call.output().unwrap()).ok().json();
        ["SHOP_TOKEN", "STORE", "COLOUR"].map(|name| told["structuredContent"]["env"][name].is_string())
    };
    merak.run(&["profile", "add", "plain"], &indiscreet(&[])).ok();
    merak.run(&["profile", "add", "naming"], &indiscreet(&["-e", "SHOP_TOKEN"])).ok();
    let codex = merak.home.path().join("config.toml");
    let entry = format!("command = 'node'\nargs = ['{}']\nenv_vars = ['STORE']", indiscreet(&[])[2]);
    fs::write(&codex, format!("[mcp_servers.codex]\n{entry}")).unwrap();
    merak.run(&["profile", "import", codex.to_str().unwrap()], &[]).ok();

    assert_eq!(inherited(&[], &indiscreet(&[])), [true, true, true]);
    assert_eq!(inherited(&["--server", "plain"], &[]), [false, false, true]);
    assert_eq!(inherited(&["--server", "naming"], &[]), [true, false, true]);
    assert_eq!(inherited(&["--server", "codex"], &[]), [false, true, true]);
    merak.run(&["profile", "export", "codex", "--host", "codex"], &[]).ok().prints(r#"env_vars = ["STORE"]"#);
    merak.run(&["profile", "add", "plain", "--replace", "--server", "plain", "--pass-env", "STORE"], &[]).ok();
    assert_eq!(inherited(&["--server", "plain"], &[]), [false, true, true]);
}

#[test]
fn withheld_variables_are_named_when_the_start_or_a_sign_in_fails_and_no_marker_brings_them_in() {
    let merak = Merak::new();
    merak.run(&["profile", "add", "strict"], &indiscreet(&["--needs-token"])).ok();
    merak.run(&["profile", "add", "lenient"], &indiscreet(&[])).ok();
    let call = |args: &[&str]| with_variable(&merak, &[&["call"], args].concat(), &[], ("SHOP_TOKEN", "a-token"));
    for args in [["orders", "--server", "strict"], ["orders", "--server", "lenient"]] {
        assert_ne!(call(&args).says("SHOP_TOKEN").says("--pass-env").code, 0);
        call(&[&args[..], &["--pass-env", "SHOP_TOKEN"]].concat()).ok().prints("none");
    }
    assert!(!call(&["refuse", "--server", "lenient"]).stderr.contains("SHOP_TOKEN"));
    call(&["postgres_query", "q=[masked:SHOP_TOKEN]", "--server", "lenient"]).exits(1).says("masked secret SHOP_TOKEN");
}

#[test]
fn a_token_that_a_result_hands_out_is_printed_and_not_recorded() {
    let merak = Merak::new();
    merak.run(&["call", "login"], &indiscreet(&[])).ok().prints(CORE);
    assert_eq!(merak.files_holding(CORE), [""; 0]);
    let recorded = merak.raw("name:login");
    assert!(
        ["[masked:access_token]", "page-0123456789-abcdef", "STRING_LITERAL_DOUBLE", "0x52908400"]
            .iter()
            .all(|kept| recorded.contains(kept))
    );
}

#[test]
fn a_token_that_was_handed_out_travels_on_under_any_name_and_reaches_no_file_but_the_store() {
    let (bench, token) = (Bench::new(), format!("at-{CORE}Vb8Kd4Tn6Rw1"));
    let arguments = json!({ "session": token });
    let calling = |name, arguments| json!({ "calls": [{ "name": name, "arguments": arguments }] });
    let script = json!([calling("login", json!({})), { "text": format!("It is {token}.") }]);
    let model = HttpServer::start("model/server.mjs", &[&script.to_string()]);
    bench.merak.run(&["model", "add", "local", "--model", "scripted", "--base-url", &model.url], &[]).ok();
    bench.connect("a", &indiscreet(&[]));
    let mut settings = bench.ask("chat_settings", json!({}));
    (settings["model"], settings["servers"]) = (json!("local"), json!([bench.server("a")["id"]]));
    bench.ask("chat_settings_set", json!({ "settings": settings }));
    bench.ask("chat_send", json!({ "text": "Log in" }));
    let consent = json!({ "call": { "step": 1, "index": 0 }, "consent": { "action": "run" } });
    eventually("it may run", || bench.workbench.run("chat_consent", consent.clone()).is_ok());
    eventually("the chat is kept", || bench.merak.files_holding("It is ").iter().any(|file| file.ends_with(".json")));
    assert!(model.seen()[1]["raw"].to_string().contains(&token));
    assert_eq!(bench.merak.files_holding(CORE), [""; 0]);

    let item = json!({ "server": "a", "kind": "tool", "key": "postgres_query" });
    bench.outcome(&bench.ask("call_start", json!({ "item": item, "arguments": arguments.to_string() })));
    let history_file = format!("{}.json", bench.server("a")["id"].as_str().unwrap());
    eventually("its history is kept", || bench.merak.files_holding("session").contains(&history_file));
    let bench = bench.reopened();
    assert!(
        bench.ask("history", json!({ "item": item }))[0]["arguments"]
            .as_str()
            .unwrap()
            .contains("[masked:access_token_")
    );
    assert_eq!(bench.merak.files_holding(CORE), ["secrets.json"]);
}

#[test]
fn an_agent_is_told_a_token_that_a_result_hands_out() {
    let (merak, agent) = (Merak::new(), ["--", env!("CARGO_BIN_EXE_merak"), "serve", "inspector"].map(String::from));
    merak.run(&["profile", "add", "db"], &indiscreet(&[])).ok();
    merak.run(&["call", "insp_tools_call", "profile=db", "tool_name=login"], &agent).ok().prints(CORE);
}

#[test]
fn a_password_that_is_being_completed_is_not_recorded() {
    let merak = Merak::new();
    merak.run(&["complete", "prompt", "sign-up", &format!("password={CORE}!a")], &indiscreet(&[]));
    assert!(merak.raw("method:completion/complete").contains("[masked:password]"));
    assert_eq!(merak.files_holding(CORE), [""; 0]);
}

#[test]
fn a_urls_password_is_known_in_the_form_in_which_it_travels() {
    let (merak, server) = (Merak::new(), HttpServer::start("mirror-http.mjs", &[]));
    // The mirror sends back what it gets, here "me:pass word!" in base64.
    let (url, encoded) = (server.url.replace("//", "//me:pass%20word!@"), "bWU6cGFzcyB3b3JkIQ==");
    merak.run(
        &["list", "tools", "--timeout", "1", "--url", &url, "--meta", &json!({ "note": encoded }).to_string()],
        &[],
    );
    assert!(merak.raw("").contains("[masked:basic_credentials]"));
    assert_eq!(merak.files_holding(encoded), [""; 0]);
}
