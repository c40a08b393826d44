//! A token that a server hands out: it can be passed on, and reaches no test that is stored.

use serde_json::{Value, json};

use crate::support::{HttpServer, Merak, answering, eventually};
use crate::tap::as_server;
use crate::workbench::Bench;

const TOKEN: &str = "at9f8e7d6c5b4a39281706f5e4Z9";

fn giving_the_token() -> Vec<String> {
    // Written out in the server's command, it would be a secret of its settings.
    let token = format!("String.fromCharCode(...{:?})", TOKEN.as_bytes());
    answering(&format!("() => ({{ ...text('in'), structuredContent: {{ ['token']: {token} }} }})"))
}

fn calls_file(merak: &Merak, calls: Value) -> String {
    let file = merak.home.path().join("calls.json");
    std::fs::write(&file, json!({ "version": 1, "calls": calls }).to_string()).unwrap();
    file.display().to_string()
}

#[test]
fn saved_calls_pass_hundreds_of_tokens_on_to_a_server_and_to_its_replay() {
    let server = "({ params: { arguments: { session } } }) => {
        globalThis.tokens ??= [];
        if (session) return text(String(tokens.indexOf(session)));
        tokens.push(crypto.randomUUID());
        return { ...text('in'), structuredContent: { token: tokens.at(-1) } };
    }";
    let login = |number: usize| json!({ "tool": "t", "keep": { format!("t{number}"): "structuredContent.token" } });
    let asking = |number: usize| {
        let arguments = json!({ "session": format!("{{{{t{number}}}}}"), "password": "Tr0ub4dor&3x" });
        json!({ "tool": "t", "arguments": arguments, "expect": { "values": { "content[0].text": number.to_string() } } })
    };
    let pairs =
        (0..110).flat_map(|pair| [login(2 * pair), login(2 * pair + 1), asking(2 * pair + 1), asking(2 * pair)]);
    let merak = Merak::new();
    let file = calls_file(&merak, pairs.collect());
    let capture = merak.home.path().join("run.merak").display().to_string();
    merak.run(&["run", &file, "--capture", &capture], &answering(server)).ok();
    merak.run(&["run", &file, "--"], &as_server(&["replay", &capture], &[])).ok();
}

#[test]
fn a_call_that_expects_one_is_neither_exported_nor_linked() {
    let bench = Bench::new();
    bench.connect("a", &giving_the_token());
    let call = json!({ "tool": "t", "expect": { "values": { "structuredContent.token": TOKEN } } });
    bench.ask("saved_import", json!({ "server": "a", "path": calls_file(&bench.merak, json!([call])) }));
    bench.call("a", "t");
    let (before, path) = (bench.ask("saved_calls", json!({})), bench.merak.home.path().join("shared.json"));
    for command in ["saved_export", "saved_link"] {
        let refusal = bench.workbench.run(command, json!({ "server": bench.server("a")["id"], "path": path }));
        assert!(refusal.unwrap_err().message.contains("at structuredContent.token a token"));
    }
    assert!(!path.exists());
    assert_eq!(bench.ask("saved_calls", json!({})), before);
}

#[test]
fn a_case_from_a_chat_holds_no_part_of_one_and_a_typed_case_is_not_rewritten() {
    let (bench, model) = (Bench::new(), HttpServer::start("model/server.mjs", &[r#"[{ "text": "Nobody" }]"#]));
    bench.merak.run(&["model", "add", "local", "--model", "scripted", "--base-url", &model.url], &[]).ok();
    bench.connect("a", &giving_the_token());
    bench.call("a", "t");
    let (mut settings, server) = (bench.ask("chat_settings", json!({})), bench.server("a")["id"].clone());
    (settings["model"], settings["servers"]) = (json!("local"), json!([server]));
    bench.ask("chat_settings_set", json!({ "settings": settings }));
    bench.ask("chat_send", json!({ "text": format!("Who is the user that has the token {TOKEN}?") }));
    eventually("it is answered", || bench.ask("chat", json!({})).to_string().contains("Nobody"));

    let mut case = bench.ask("eval_case_of_chat", json!({}))["case"].clone();
    assert_eq!([&case["name"], &case["turns"][0]], ["Who is the user that has the token example-token?"; 2]);
    bench.ask("eval_put", json!({ "server": "a", "case": case }));
    let again = bench.ask("eval_case_of_chat", json!({}));
    assert_eq!(again["case"]["name"], "Who is the user that has the token example-token? 2");
    (case["name"], case["expect"]["answerContains"]) = (json!("typed"), json!([TOKEN]));
    let refusal = bench.workbench.run("eval_put", json!({ "server": server, "case": case }));
    assert_eq!(refusal.unwrap_err().message, "The case holds a token that a server has handed out");
}

#[test]
fn the_last_key_of_a_long_list_is_masked_when_it_is_passed_on_and_can_be_replayed() {
    let server = "({ params }) => params.arguments.id ? text(params.arguments.id) : ({ ...text('listed'),
        structuredContent: { keys: Array.from({ length: 250 }, (_, at) => ({ api_key: 'Zq9x7' + 'Lm2Vb' + '8Kd4Tn' + (1000 + at) })) } })";
    let merak = Merak::new();
    let listing = json!({ "tool": "t", "keep": { "key": "structuredContent.keys[249].api_key" } });
    let file = calls_file(&merak, json!([listing, { "tool": "t", "arguments": { "id": "{{key}}" } }]));
    let capture = merak.home.path().join("run.merak").display().to_string();
    merak.run(&["run", &file, "--capture", &capture], &answering(server)).ok();
    merak.run(&["run", &file, "--"], &as_server(&["replay", &capture], &[])).ok();
    assert_eq!(merak.files_holding("Zq9x7Lm2Vb"), [""; 0]);
}

#[test]
fn a_marker_in_a_servers_text_is_not_filled_in_by_a_later_call() {
    for (said, sent) in [("Use [masked:API_KEY]", "{{note}}"), ("masked:API_KEY", "[{{note}}] title")] {
        let merak = Merak::new();
        let reading = json!({ "tool": "t", "keep": { "note": "content[0].text" } });
        let file = calls_file(&merak, json!([reading, { "tool": "write", "arguments": { "text": sent } }]));
        let server = answering(&format!("() => text('{said}')"));
        let run = merak.run(&["run", &file, "--env", &format!("API_KEY={TOKEN}")], &server);
        run.exits(6).prints("holds the marker of a secret");
        assert_eq!(merak.rows("method:tools/call").len(), 1);
    }
}

#[test]
fn a_kept_marker_is_expected_as_itself_and_not_as_any_text() {
    let merak = Merak::new();
    let expecting =
        |tool: &str, how: &str| json!({ "tool": tool, "expect": { how: { "content[0].text": "{{note}}" } } });
    let reading = json!({ "tool": "t", "keep": { "note": "content[0].text" } });
    let calls =
        json!([reading, expecting("t", "values"), expecting("other", "values"), expecting("other", "contains")]);
    let server = answering("({ params }) => text(params.name === 't' ? '[masked:token]' : 'something else')");
    let report = merak.run(&["run", &calls_file(&merak, calls), "--json"], &server).exits(6).json();
    assert_eq!([&report["passed"], &report["failed"]], [2, 2]);
}

#[test]
fn one_within_a_sentence_is_printed_and_reaches_no_file() {
    let server = answering(&format!("() => text('Your token is ' + String.fromCharCode(...{:?}))", TOKEN.as_bytes()));
    let merak = Merak::new();
    merak.run(&["call", "t"], &server).ok().prints(TOKEN);
    assert!(merak.raw("").contains("Your token is [masked:token]"));
    assert_eq!(merak.files_holding(TOKEN), [""; 0]);
}
