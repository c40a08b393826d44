//! What leaves Merak as text, judged by running it: snippets, tap configs, copied calls and completions.

use std::io::Write;
use std::process::{Command, Stdio};

use merak_profiles::hosts::Host;
use serde_json::{Value, json};

use crate::hosts_support::User;
use crate::support::{HttpServer, Merak, Run, eventually, faulty, in_tests};
use crate::workbench::Bench;

const SECRET: &str = "s3cret-0123456789";
const AWKWARD: &str = r#"{"text":"it's \"$HOME\" `id` $(id) \\ ! é\n\u001b[0m","big":9007199254740993,"rate":1.10}"#;

/// Types `text` into a shell that finds this `merak` on its PATH.
fn shell(program: &str, merak: &Merak, text: &str, env: &[(&str, &str)]) -> Run {
    let folder = std::path::Path::new(env!("CARGO_BIN_EXE_merak")).parent().unwrap();
    let mut command = Command::new(program);
    command.env("PATH", format!("{}:{}", folder.display(), std::env::var("PATH").unwrap())).envs(env.iter().copied());
    command.env("MERAK_HOME", merak.home.path()).env("MERAK_SECRETS", "file").env("no_proxy", "127.0.0.1");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    child.wait_with_output().unwrap().into()
}

fn copy(bench: &Bench, [server, kind, key]: [&str; 3], arguments: &str, form: &str) -> String {
    let item = json!({ "server": server, "kind": kind, "key": key });
    let input = json!({ "item": item, "arguments": arguments, "extras": { "meta": r#"{"trace":7}"#, "asTask": false }, "form": form });
    let text = bench.ask("call_text", input)["text"].as_str().unwrap().to_owned();
    assert!(!text.contains(SECRET) && !text.contains('\u{1b}'), "{text}");
    text
}

#[test]
fn a_secret_within_a_variable_gets_a_name_of_its_own() {
    let merak = Merak::new();
    let (url, key) =
        (format!("DATABASE_URL=postgres://app:{SECRET}@127.0.0.1/shop"), format!("API_KEY=other-{SECRET}"));
    merak.run(&["profile", "add", "db", "--env", &url, "--env", &key], &faulty(&[])).ok();
    let exported = merak.run(&["profile", "export", "db", "--host", "cursor"], &[]).ok();
    exported.prints("postgres://app:${env:DATABASE_URL_SECRET}@127").prints("\"${env:API_KEY}\"");
}

#[test]
fn a_snippet_for_each_host_holds_no_secret_and_imports_as_the_same_server() {
    let (user, http) = (User::new(), HttpServer::start("faulty-http.mjs", &["none"]));
    let (variable, header) = (format!("API_KEY={SECRET}"), format!("Authorization: Bearer {SECRET}"));
    let local = ["profile", "add", "my local", "--env", &variable, "--env", "MODE=a \"b\""];
    user.merak.run(&local, &faulty(&["-", "two words", "--token", SECRET])).ok();
    user.merak.run(&["profile", "add", "web", "--header", &header], &http.target()).ok();
    let names = ["API_KEY", "MY_LOCAL_TOKEN", "WEB_TOKEN"];
    for host in Host::WITH_SNIPPETS {
        let (other, env) = (User::new(), names.map(|name| (name, SECRET)));
        for server in ["my local", "web"] {
            let snippet = user.run(&["profile", "export", server, "--host", host.as_str()], &[]).ok();
            assert!(!format!("{snippet:?}").contains("s3cret") && !snippet.stdout.contains("secret:"), "{snippet:?}");
            let filled = names.iter().fold(snippet.stdout, |text, name| text.replace(&format!("<{name}>"), SECRET));
            let (file, inputs) =
                (other.write("snippet", &filled), names.map(|name| format!("--input={name}={SECRET}")));
            let inputs = inputs.iter().map(String::as_str).filter(|_| *host == Host::VsCode);
            other.import(&[&file, "--host", host.as_str()].into_iter().chain(inputs).collect::<Vec<_>>()).ok();
        }
        assert_eq!(other.told("my local", "argv", &env), json!(["two words", "--token", SECRET]), "{host}");
        let told = &other.told("my local", "env", &env)["env"];
        assert_eq!([&told["API_KEY"], &told["MODE"]], [SECRET, "a \"b\""], "{host}");
        if *host == Host::ClaudeDesktop {
            assert_eq!(
                other.profiles()["web"]["args"].as_array().unwrap()[1..3],
                [json!("mcp-remote"), json!(http.url)]
            );
            continue;
        }
        let before = http.seen().len();
        other.run(&["call", "ok", "--server", "web"], &env).ok();
        assert_eq!(http.seen()[before]["headers"]["authorization"], format!("Bearer {SECRET}"), "{host}");
    }
}

#[test]
fn the_taps_snippet_works_in_a_host_with_a_bare_environment() {
    let user = User::new();
    user.merak.run(&["profile", "add", "demo", "--env", &format!("API_KEY={SECRET}")], &faulty(&[])).ok();
    let snippet = user.run(&["profile", "export", "demo", "--host", "claude-desktop", "--tap"], &[]).ok();
    let entry = &snippet.json()["mcpServers"]["demo"];
    assert_eq!(entry["env"]["MERAK_SECRETS"], "file");
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let mut host = Command::new("node");
    host.args([in_tests("fixtures/sdk-host.mjs"), r#"[{"name":"env"}]"#.into(), text(&entry["command"])]);
    host.args(entry["args"].as_array().unwrap().iter().map(text))
        .env_clear()
        .env("PATH", std::env::var("PATH").unwrap());
    host.envs(entry["env"].as_object().unwrap().iter().map(|(name, value)| (name, text(value))));
    Run::from(host.output().unwrap()).ok().prints(SECRET);
    assert!(!snippet.stdout.contains(SECRET));
    assert!(user.merak.raw("").contains("sdk-host"));
    for host in Host::WITH_SNIPPETS {
        user.run(&["profile", "export", "demo", "--host", host.as_str(), "--tap"], &[]).ok().prints("\"--server\"");
    }
}

#[cfg(unix)]
#[test]
fn a_urls_tap_listens_where_its_snippet_points() {
    let (user, http) = (User::new(), HttpServer::start("modern-server.mjs", &["http"]));
    // The port follows from the name, and two runs of the tests may overlap.
    let name = format!("web {}", std::process::id());
    user.merak.run(&["profile", "add", &name], &http.target()).ok();
    let snippet = user.run(&["profile", "export", &name, "--host", "cursor", "--tap", "--json"], &[]).ok().json();
    let config: Value = serde_json::from_str(snippet["text"].as_str().unwrap()).unwrap();
    let script = format!("exec env {}", snippet["run"].as_str().unwrap());
    let mut tap =
        Command::new("sh").args(["-c", &script]).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    std::io::BufRead::read_line(&mut std::io::BufReader::new(tap.stdout.as_mut().unwrap()), &mut String::new())
        .unwrap();
    let url = config["mcpServers"][&name]["url"].as_str().unwrap();
    let run = Merak::new().run(&["call", "add", "a=2", "b=3", "--url", url], &[]);
    crate::support::signal(&tap, "TERM");
    tap.wait().unwrap();
    run.ok().prints("5");
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn a_copied_merak_command_sends_the_same_bytes_from_a_shell() {
    let bench = Bench::new();
    bench.connect("it's mine", &faulty(&[]));
    let long = json!({ "text": "'".repeat(150_000) }).to_string();
    for (program, arguments) in [("sh", AWKWARD), ("bash", AWKWARD), ("sh", &long)] {
        let text =
            copy(&bench, ["it's mine", "tool", "echo"], arguments, "merak").replace("merak call", "merak --json call");
        shell(program, &bench.merak, &text, &[])
            .ok()
            .prints(&format!("\"arguments\":{arguments}"))
            .prints("\"trace\":7");
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn an_unsaved_server_is_spelled_out_and_its_secret_is_a_variable() {
    let bench = Bench::new();
    let (command, env) = (faulty(&[])[1..].to_vec(), vec![("API_KEY".into(), SECRET.into())]);
    let target = merak_flags::Target { command, env, ..Default::default() };
    bench.workbench.open(&merak_flags::Opening { target, ..Default::default() }).unwrap();
    eventually("the tools are listed", || !bench.keys("faulty").is_empty());
    let text = copy(&bench, ["faulty", "tool", "env"], "{}", "merak");
    assert!(shell("sh", &Merak::new(), &text, &[]).says("API_KEY").stdout.is_empty());
    shell("sh", &Merak::new(), &text, &[("API_KEY", "an other's")]).ok().prints("\"API_KEY\":\"an other's\"");
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn copied_curl_opens_a_session_in_the_legacy_era() {
    let (bench, everything) = (Bench::new(), HttpServer::start("everything.mjs", &["streamableHttp"]));
    bench.connect("all", &everything.target());
    let text = copy(&bench, ["all", "tool", "echo"], &AWKWARD.replace("text", "message"), "curl");
    for program in ["sh", "bash"] {
        shell(program, &bench.merak, &text, &[]).ok().prints(r#"Echo: it's \"$HOME\" `id` $(id) \\ ! é\n\u001b[0m"#);
    }

    let http = HttpServer::start("faulty-http.mjs", &["none"]);
    let target =
        ["--url", &format!("{}?key={SECRET}&a=[1]", http.url), "--header", &format!("Authorization: Bearer {SECRET}")];
    bench.connect("web", &target.map(Into::into));
    let text = copy(&bench, ["web", "tool", "ok"], "{}", "curl");
    shell("sh", &bench.merak, &text, &[("WEB_TOKEN", "t"), ("WEB_SECRET", "k")]).ok().prints("fine");
    let call = http.seen().into_iter().find(|seen| seen["method"] == "tools/call").unwrap();
    assert_eq!([&call["headers"]["authorization"], &call["url"]], ["Bearer t", "/mcp?key=k&a=[1]"]);
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn a_marker_in_a_copied_call_is_refilled_or_refused_and_never_sent() {
    let (bench, http) = (Bench::new(), HttpServer::start("modern-server.mjs", &["http"]));
    bench.connect("new", &[http.target(), vec![format!("--header=X-Key: {SECRET}")]].concat());
    eventually("all is listed", || {
        ["route", "star://{name}"].iter().all(|key| bench.keys("new").contains(&json!(key)))
    });
    let text = copy(&bench, ["new", "tool", "route"], r#"{"region":"[masked:X-Key]"}"#, "merak");
    shell("sh", &bench.merak, &text, &[]).ok().prints(SECRET);
    for (kind, key, arguments, form) in [
        ("tool", "route", format!(r#"{{"region":"{SECRET}"}}"#), "curl"),
        ("template", "star://{name}", r#"{"name":"[masked:X-Key]"}"#.into(), "merak"),
    ] {
        let text = copy(&bench, ["new", kind, key], &arguments, form);
        assert!(shell("sh", &bench.merak, &text, &[("NEW_X_KEY", "k")]).says("X_KEY").stdout.is_empty());
        shell("sh", &bench.merak, &text, &[("NEW_X_KEY", "k"), ("X_KEY", "Dubhe")]).ok().prints("Dubhe");
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn copied_calls_of_every_kind_satisfy_a_modern_server() {
    let (bench, http) = (Bench::new(), HttpServer::start("modern-server.mjs", &["http"]));
    bench.connect("new", &http.target());
    eventually("all is listed", || {
        ["greet", "note://motd", "star://{name}"].iter().all(|key| bench.keys("new").contains(&json!(key)))
    });
    for (kind, key, arguments, expected) in [
        ("tool", "route", r#"{"region":"Zürich's"}"#, "Zürich's"),
        ("prompt", "greet", r#"{"name":"A & B"}"#, "Hello, A & B"),
        ("resource", "note://motd", "{}", "Clear skies"),
        ("template", "star://{name}", r#"{"name":"Dubhe"}"#, "Star Dubhe"),
    ] {
        for form in ["curl", "merak"] {
            shell("sh", &bench.merak, &copy(&bench, ["new", kind, key], arguments, form), &[]).ok().prints(expected);
        }
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn bash_completes_commands_flags_and_values() {
    let merak = Merak::new();
    let complete = |line: &str| {
        let ask = r#"COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _merak merak "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD-1]}""#;
        let script =
            format!("eval \"$(merak completions bash)\"; COMP_WORDS=({line}); {ask}; echo \"${{COMPREPLY[*]}}\"");
        shell("bash", &merak, &script, &[]).ok().stdout
    };
    assert_eq!(complete("merak profile imp"), "import\n");
    assert_eq!(complete("merak call --serv"), "--server\n");
    assert_eq!(complete("merak profile export --host cl"), "claude-desktop claude-code\n");
    for name in ["zsh", "fish", "powershell", "elvish"] {
        merak.run(&["completions", name], &[]).ok().prints("dry-run");
    }
}
