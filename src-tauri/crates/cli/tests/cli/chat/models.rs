//! Saved models and their keys.

use std::io::Write;
use std::process::Stdio;

use serde_json::json;

use super::{APIS, orders};
use crate::support::{HttpServer, Merak, Run};

const KEY: &str = "made-up-key-4f9c2e71";

fn keyed_model() -> HttpServer {
    HttpServer::start("model/server.mjs", &[&json!([{ "text": "ready", "repeats": true }]).to_string(), KEY])
}

#[test]
fn a_saved_key_is_sent_and_stands_only_among_the_secrets() {
    for api in APIS {
        let (merak, model) = (Merak::new(), keyed_model());
        let add =
            ["model", "add", "mine", "--model", "scripted", "--base-url", &model.url, "--api", api, "--key-stdin"];
        let mut adding = merak.command(&add, &[]).stdin(Stdio::piped()).spawn().unwrap();
        write!(adding.stdin.take().unwrap(), "{KEY}\r\n").unwrap();
        Run::from(adding.wait_with_output().unwrap()).ok();
        let listed = merak.run(&["model", "list", "--json"], &[]).ok();
        assert_eq!(listed.json()["models"][0]["hasKey"], true);
        assert!(model.seen().is_empty() && !listed.stdout.contains(KEY));

        merak.run(&["model", "test", "--model", "mine"], &[]).ok().prints("answers: ready");
        merak.run(&["chat", "Hello", "--model", "mine"], &orders()).ok().prints("ready");
        assert_eq!(merak.files_holding(KEY), ["secrets.json"]);
        merak.run(&["model", "remove", "mine"], &[]).ok();
        assert!(merak.files_holding(KEY).is_empty());
        merak.run(&["chat", "Hello", "--model", "mine"], &orders()).exits(1).says("No model named \"mine\"");
    }
}

#[test]
fn a_wrong_key_is_named_as_the_cause_and_never_repeated() {
    let (merak, model, wrong) = (Merak::new(), keyed_model(), "made-up-wrong-0b7d13aa");
    let chat = ["chat", "Hello", "--model", "scripted", "--base-url", &model.url];
    let run = Run::from(merak.command(&chat, &orders()).env("MERAK_MODEL_API_KEY", wrong).output().unwrap());
    assert!(!run.exits(3).says("refused the key").stderr.contains(wrong));
    assert!(merak.files_holding(wrong).is_empty());
    assert_eq!(model.seen().len(), 1);
}

#[test]
fn a_key_among_the_request_fields_is_refused() {
    let merak = Merak::new();
    let add = |fields: serde_json::Value| {
        let words = ["model", "add", "mine", "--model", "m", "--base-url", "http://127.0.0.1:1/v1", "--request-fields"];
        merak.run(&words, &[fields.to_string()])
    };
    let key = "Zq9x7Lm2Vb8Kd4Tn6Rw1";
    add(json!({ "api_key": key })).exits(1).says("api_key holds a key");
    add(json!({ "extra_headers": { "Authorization": format!("Bearer {key}") } })).exits(1).says("holds a key");
    add(json!({ "password": "second-to-none-horse" })).exits(1).says("password holds a key");
    add(json!({ "extra_headers": { "X-Auth-Token": "correct-horse-battery" } })).exits(1).says("holds a key");
    assert!(merak.files_holding(key).is_empty());
    add(json!({ "api_key": "not-needed", "max_tokens": 100, "eos_token": "<|end_of_sentence|>", "prompt_cache_key": key })).ok();
}

#[test]
fn a_key_goes_only_to_the_host_that_it_is_for() {
    let (merak, first, second) = (Merak::new(), keyed_model(), keyed_model());
    let test = ["model", "test", "--model", "scripted", "--base-url", &first.url];
    Run::from(merak.command(&test, &[]).env("OPENAI_API_KEY", KEY).output().unwrap()).exits(3).says("needs a key");

    let add = |url| ["model", "add", "mine", "--replace", "--model", "scripted", "--base-url", url];
    Run::from(merak.command(&add(&first.url), &[]).env("MERAK_MODEL_API_KEY", KEY).output().unwrap()).ok();
    merak.run(&add(&first.url), &[]).ok();
    merak.run(&["model", "test", "--model", "mine"], &[]).ok();
    merak.run(&add(&second.url), &[]).ok();
    merak.run(&["model", "test", "--model", "mine"], &[]).exits(3).says("needs a key");
    assert!(merak.files_holding(KEY).is_empty());
}
