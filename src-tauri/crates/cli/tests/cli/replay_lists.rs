//! `replay --against` on lists that depend on the calls before them, or on the client that asks.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Merak, Run, serving};

/// A client's requests, with how many messages it awaits from the server after each.
type Script = Vec<(Value, usize)>;

fn greet(capabilities: Value) -> (Value, usize) {
    let client = json!({ "name": "c", "version": "1" });
    let params = json!({ "protocolVersion": "2025-11-25", "capabilities": capabilities, "clientInfo": client });
    (json!({ "method": "initialize", "params": params }), 1)
}

fn list(awaited: usize) -> (Value, usize) {
    (json!({ "method": "tools/list" }), awaited)
}

fn login(awaited: usize) -> (Value, usize) {
    (json!({ "method": "tools/call", "params": { "name": "login" } }), awaited)
}

fn record_and_replay(script: Script, recorded: &[String], live: &[String]) -> Run {
    let merak = Merak::new();
    let mut tap = merak.command(&["tap"], recorded).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) = (tap.stdin.take().unwrap(), BufReader::new(tap.stdout.take().unwrap()).lines());
    for (id, (mut request, awaited)) in script.into_iter().enumerate() {
        (request["jsonrpc"], request["id"]) = (json!("2.0"), json!(id));
        writeln!(input, "{request}").unwrap();
        assert_eq!(output.by_ref().take(awaited).count(), awaited);
    }
    drop(input);
    tap.wait().unwrap();
    merak.run(&["replay", "last", "--against", "--yes"], live)
}

/// It offers `admin` once `on_login` has called `admit`, until the next handshake.
fn gated(on_login: &str) -> Vec<String> {
    serving(&format!(
        "initialize: () => (globalThis.isAdmin = false, greeting('a')),
        'tools/list': () => ({{ tools: [tool('login'), ...(globalThis.isAdmin ? [tool('admin')] : [])] }}),
        async 'tools/call'() {{
            const admit = () => (globalThis.isAdmin = true, send({{ method: 'notifications/tools/list_changed' }}));
            const pause = () => new Promise((done) => setTimeout(done, 300));
            {on_login};
            return text('welcome');
        }}"
    ))
}

#[test]
fn an_unchanged_server_passes_wherever_its_list_was_fetched() {
    let hello = || greet(json!({}));
    for (on_login, script) in [
        ("admit()", vec![hello(), list(1), login(2), hello(), list(1), login(2), list(1)]),
        ("await pause(); admit()", vec![hello(), login(0), list(3)]),
        ("admit(); await pause()", vec![hello(), login(1), list(2)]),
        ("pause().then(admit)", vec![hello(), list(1), login(2), list(1)]),
        ("pause().then(admit)", vec![hello(), login(2), list(1)]),
    ] {
        record_and_replay(script, &gated(on_login), &gated(on_login)).ok();
    }
}

#[test]
fn a_list_that_a_call_now_changes_fails_and_is_reported_once() {
    let script = vec![greet(json!({})), list(1), login(1), list(1), login(1), list(1)];
    let run = record_and_replay(script, &gated(""), &gated("admit()")).exits(6);
    assert_eq!(run.stdout.matches("$.admin").count(), 1, "{}", run.stdout);
}

#[test]
fn a_list_that_a_call_now_changes_fails_while_an_earlier_call_is_in_flight() {
    let slow = (json!({ "method": "tools/call", "params": { "name": "login", "arguments": { "is_slow": true } } }), 0);
    let script = vec![greet(json!({})), list(1), slow, login(1), list(2)];
    let server = |otherwise: &str| {
        gated(&format!("if (arguments[0].params.arguments?.is_slow) await pause(); else {otherwise}"))
    };
    record_and_replay(script, &server("{}"), &server("admit()")).exits(6).prints("$.admin");
}

#[test]
fn a_client_that_never_listed_lends_its_capabilities_and_its_missing_roots_are_named() {
    let server = |extra: &str| {
        serving(&format!(
            "initialize: ({{ params }}) => (globalThis.declared = params.capabilities, greeting('a')),
            'tools/list': () => ({{ tools: [tool('login')] }}),
            'tools/call': () => text(Object.keys(declared).join() + '{extra}')"
        ))
    };
    let script = || vec![greet(json!({ "roots": {} })), login(1)];
    let same = record_and_replay(script(), &server(""), &server("")).ok();
    assert!(!same.stderr.contains("--root"), "{same:?}");
    record_and_replay(script(), &server(""), &server(" denied")).exits(6).says("--root");
}

#[test]
fn a_server_that_offers_a_tool_for_each_capability_offers_the_same_again() {
    let server = serving(
        "initialize: ({ params }) => (globalThis.declared = params.capabilities, greeting('a')),
        'tools/list': () => ({ tools: [...Object.keys(declared), ...Object.keys(declared.tasks ?? {})].map((key) => tool(key)) })",
    );
    for declared in [json!({}), json!({ "roots": {} }), json!({ "sampling": {}, "tasks": { "list": {} } })] {
        record_and_replay(vec![greet(declared), list(1)], &server, &server).ok();
    }
}
