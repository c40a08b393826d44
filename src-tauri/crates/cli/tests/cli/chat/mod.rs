//! `merak chat` against the scripted model, in each API.

mod bad_days;
mod models;

use serde_json::{Value, json};

use crate::support::{HttpServer, Merak, Run, node};

const APIS: [&str; 3] = ["chat", "responses", "messages"];

/// A `merak` and a model that follows a script.
struct Scripted {
    merak: Merak,
    model: HttpServer,
    api: &'static str,
}

impl Scripted {
    fn new(api: &'static str, script: Value) -> Self {
        Self { merak: Merak::new(), model: HttpServer::start("model/server.mjs", &[&script.to_string()]), api }
    }

    fn words<'a>(&'a self, flags: &[&'a str]) -> Vec<&'a str> {
        [&["chat", "Where is it?", "--model", "scripted", "--base-url", &self.model.url, "--api", self.api], flags]
            .concat()
    }

    fn chat(&self, flags: &[&str]) -> Run {
        self.merak.run(&self.words(flags), &orders())
    }

    /// The body of a request, from 0, as it arrived.
    fn request(&self, index: usize) -> String {
        self.model.seen()[index]["raw"].as_str().unwrap().into()
    }
}

fn orders() -> Vec<String> {
    node("fixtures/model/orders-server.mjs", &[])
}

fn calling(name: &str, arguments: Value) -> Value {
    json!({ "calls": [{ "name": name, "arguments": arguments }] })
}

#[track_caller]
fn assert_holds(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "{part:?} is not in {text:.4000}"));
}

#[test]
fn parallel_calls_keep_their_digits_and_reasoning_goes_back_as_it_came() {
    for (api, whole) in APIS.into_iter().flat_map(|api| [(api, false), (api, true)]) {
        // A body in one piece is written by JavaScript, which would round a long number itself.
        let id = if whole { "4" } else { "12345678901234567890.10" };
        let calls =
            json!([{ "name": "find_order", "arguments": format!("{{\"id\": {id}}}") }, { "name": "label_png" }]);
        let first = json!({ "reasoning": "Two things.", "text": "Looking.", "calls": calls, "whole": whole });
        let scripted = Scripted::new(api, json!([first, { "text": "It has shipped ☕", "whole": whole }]));
        let run = scripted.chat(&["--json"]).ok().prints(&format!("\"arguments\":{{\"id\":{id}}}"));
        let turns = &run.json()["turns"];
        assert_eq!(turns[1]["reasoning"], "Two things.", "{api}");
        assert_eq!(turns[1]["usage"], json!({ "input": 120, "cached": 90, "output": 7 }));
        assert_eq!(turns[2]["text"], "It has shipped ☕");
        let found = format!(r#"Found {{\"id\":{id}}}: shipped"#);
        assert_holds(&scripted.request(1), &[&found, "Two things.", "c2lnbmVk", "iVBORw0KGgo", "Orders go by number."]);
        assert!(!scripted.request(0).contains("refresh"), "a tool for apps is offered");
    }
}

#[test]
fn the_answer_is_printed_as_text_and_the_log_shows_each_step_above_its_calls() {
    let scripted =
        Scripted::new("chat", json!([calling("find_order", json!({ "id": 4 })), { "text": "\u{1b}[2JShipped" }]));
    let run = scripted.chat(&[]).ok().says("step 1 asks for find_order (120 tokens in, 7 out)");
    assert_eq!(run.stdout, "\\u001b[2JShipped\n");
    let rows = scripted.merak.rows("").join("\n");
    assert_holds(&rows, &["step 1  scripted  asks for find_order\n", "└ ⇄ tools/call  find_order", "step 2"]);
    let recorded = scripted.merak.raw("is:model");
    assert_holds(
        &recorded,
        &[&scripted.request(1), "data: [DONE]", "label.png was sent as label_png", "only an app may call"],
    );
}

#[test]
fn a_tool_that_may_write_runs_only_with_consent() {
    let script = json!([calling("cancel_order", json!({ "id": 4 })), { "text": "Done." }]);
    let unasked = Scripted::new("chat", script.clone());
    unasked.chat(&[]).ok().says("--yes");
    assert_holds(&unasked.request(1), &["refused and not run"]);
    assert!(unasked.merak.rows("method:tools/call").is_empty());

    let allowed = Scripted::new("chat", script);
    allowed.chat(&["--yes"]).ok();
    assert_holds(&allowed.request(1), &["Cancelled"]);
}

#[test]
fn a_secret_is_neither_sent_to_the_model_nor_filled_in_for_it() {
    let stealing = calling("find_order", json!({ "id": "[masked:ORDERS_TOKEN]" }));
    let scripted = Scripted::new("chat", json!([calling("settings", json!({})), stealing, { "text": "No." }]));
    scripted.chat(&["--env", "ORDERS_TOKEN=made-up-7c1e9b42"]).ok();
    assert_holds(&scripted.request(2), &["The token is [masked:ORDERS_TOKEN]", "never filled in"]);
    assert!(!scripted.request(2).contains("made-up-7c1e9b42"));
    assert_eq!(scripted.merak.rows("method:tools/call").len(), 1);
}

#[test]
fn a_secret_that_a_server_repeats_in_its_definitions_is_not_sent_to_the_model() {
    let (scripted, address) =
        (Scripted::new("chat", json!([{ "text": "Hello" }])), "postgres://app:made-up-7c1e9b42@db");
    let schema = json!({ "type": "object", "properties": { "database": { "default": address } } });
    let offer = json!({ "instructions": address, "tools": [{ "name": "query", "description": address, "inputSchema": schema }] });
    let file = scripted.merak.home.path().join("offer.json");
    std::fs::write(&file, offer.to_string()).unwrap();
    let words = scripted.words(&["--env", "DB_PASSWORD=made-up-7c1e9b42"]);
    scripted.merak.run(&words, &node("fixtures/listed-server.mjs", &[file.to_str().unwrap()])).ok();
    assert_eq!(scripted.request(0).matches("app:[masked:DB_PASSWORD]@db").count(), 3);
    assert_holds(&scripted.merak.raw(""), &["A secret in the definition of query was masked."]);
}

#[test]
fn a_typed_secret_that_the_model_repeats_in_pieces_reaches_the_server_and_no_file() {
    let (token, key) = ("made-up-7c1e9b42", "ghp_Qz7Xw4Vb8Nm3Kj6Hg2Fd5Sa9Lp1Oi0Uy7Tr4E");
    for api in APIS {
        let mut answer = calling("find_order", json!({ "id": key }));
        answer["text"] = format!("Trying {token} now.").into();
        let scripted = Scripted::new(api, json!([answer, { "text": "Done." }]));
        let message = format!("Try {token}, and then {key}");
        let mut words = scripted.words(&["--env", "ORDERS_TOKEN=made-up-7c1e9b42"]);
        words[1] = &message;
        scripted.merak.run(&words, &orders()).ok();
        assert_holds(&scripted.request(0), &[&message]);
        assert_holds(&scripted.request(1), &[r#"Found {\"id\":\"[masked:"#]);
        let recorded = scripted.merak.raw("");
        assert_holds(&recorded, &["[masked:ORDERS_TOKEN]", "Done."]);
        // The model says four characters at a time, so any piece of these holds one of their runs of three.
        for part in ["-up", "up-", "p-7", "7Xw", "Xw4", "w4V", "Kj6", "j6H", "6Hg"] {
            assert!(!recorded.contains(part), "{api}: {part} is in {recorded}");
        }
    }
}

#[test]
fn a_compressed_result_keeps_its_error_and_its_original_can_be_retrieved() {
    let whole = Merak::new().run(&["call", "list_orders"], &orders()).ok().stdout;
    let hash = merak_compress::hash(whole.trim_end());
    let retrieving = calling("headroom_retrieve", json!({ "hash": hash }));
    let scripted = Scripted::new("chat", json!([calling("list_orders", json!({})), retrieving, { "text": "70" }]));
    let turns = scripted.chat(&["--compress", "--json"]).ok().json()["turns"].take();
    assert_holds(&scripted.request(1), &["parcel lost"]);
    let results = |turn: usize| turns[turn]["tokens"]["results"].as_u64().unwrap();
    let (compressed, original) = (results(2), results(3) - results(2));
    assert!(compressed < original, "{compressed} and {original}");
    assert_eq!(turns[2]["calls"][0]["result"][0]["text"], whole.trim_end());
}

#[test]
fn thinking_is_dropped_once_the_tools_have_changed_and_the_step_says_so() {
    let thinking = |reasoning, name| json!({ "reasoning": reasoning, "calls": [{ "name": name }] });
    let script = json!([thinking("Before.", "add_tool"), thinking("After.", "settings"), { "text": "Done." }]);
    let scripted = Scripted::new("messages", script);
    scripted.chat(&[]).ok();
    assert_holds(&scripted.request(2), &["\"added\"", "After."]);
    assert!(!scripted.request(2).contains("Before."));
    assert_holds(&scripted.merak.raw("is:model"), &["Left out 2 thinking blocks"]);
}

#[test]
fn a_text_only_model_is_told_of_an_image_in_words() {
    let scripted = Scripted::new("chat", json!([calling("label_png", json!({})), { "text": "A label." }]));
    scripted.chat(&["--text-only", "--request-fields", r#"{"temperature":0.10}"#, "--without-tool", "crash"]).ok();
    assert_holds(&scripted.request(1), &["An image (image/png) was left out", r#""temperature":0.10"#]);
    assert!(!scripted.request(1).contains("iVBOR") && !scripted.request(1).contains("crash"));
}

#[test]
fn no_model_is_asked_when_a_tool_to_hold_back_is_misspelt_or_the_list_fails() {
    let scripted = Scripted::new("chat", json!([{ "text": "Hello." }]));
    scripted.chat(&["--yes", "--without-tool", "crashh"]).exits(1).says("lists no tool \"crashh\"");
    scripted.merak.run(&scripted.words(&[]), &crate::support::faulty(&["broken-cursor"])).exits(1);
    assert_eq!(scripted.merak.rows("is:model").len(), 0);
}

#[test]
fn a_server_s_questions_are_answered_mid_chat_and_sampling_only_with_consent() {
    let asking = node("fixtures/asking-server.mjs", &["stdio"]);
    let flags = ["--yes", "--answer", r#"{"name":"Ada"}"#];
    let scripted =
        Scripted::new("messages", json!([calling("twice", json!({})), { "text": "Mizar" }, { "text": "Done." }]));
    scripted
        .merak
        .run(&scripted.words(&[&flags[..], &["--allow-sampling"]].concat()), &asking)
        .ok()
        .says("Name a star");
    assert_holds(&scripted.request(1), &["Name a star", "\"max_tokens\":20"]);
    assert!(!scripted.request(1).contains("Where is it?"), "the server was given the chat");
    assert_holds(&scripted.request(2), &["then accept Mizar"]);

    let unasked = Scripted::new("messages", json!([calling("twice", json!({})), { "text": "Done." }]));
    unasked.merak.run(&unasked.words(&flags), &asking).ok();
    assert_eq!(unasked.model.seen().len(), 2);
}
