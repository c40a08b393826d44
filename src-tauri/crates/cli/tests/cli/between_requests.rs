//! What a server does after it has answered, and what only the order of its requests shows.

use serde_json::{Value, json};

use crate::support::{Merak, answering, eventually, serving};
use crate::workbench::Bench;

#[test]
fn a_line_after_the_reply_fails_a_fuzzed_tool() {
    let server = serving(
        "'tools/list': () => ({ tools: [reading('t')] }),
        'tools/call': () => (setImmediate(() => console.log('served')), text('fine'))",
    );
    Merak::new().run(&["fuzz"], &server).exits(6).prints("stdout-noise");
}

#[test]
fn a_single_line_shortly_after_a_reply_fails_a_fuzzed_tool() {
    for millis in [1, 4, 12] {
        let server = serving(&format!(
            "'tools/list': () => ({{ tools: [{{ ...reading('t'), ...tool('t', {{ n: {{ type: 'integer' }} }}) }}] }}),
            'tools/call': () => (globalThis.timer ??= setTimeout(() => console.log('served'), {millis}), text('fine'))"
        ));
        Merak::new().run(&["fuzz"], &server).exits(6).prints("stdout-noise");
    }
}

#[test]
fn a_crash_after_the_last_probe_fails_a_check() {
    let server = serving(
        "'tools/list': () => ({ tools: [reading('t')] }),
        'logging/setLevel': () => (globalThis.wasProbed && setImmediate(() => process.exit(1)), {}),
        'merak/unknown': ({ id }) => void (globalThis.wasProbed = true, send({ id, error: { code: -32601, message: 'No' } }))",
    );
    let merak = Merak::new();
    merak.run(&["check"], &server).exits(6).prints("server-crash");
    merak.run(&["check", "last"], &[]).exits(6).prints("server-crash");
    let notes = merak.rows("is:note").join("\n");
    assert!(notes.contains("server-crash: The server ended") && !notes.contains("declares no logging"), "{notes}");
}

#[test]
fn a_capture_of_a_server_that_never_started_passes_no_check() {
    let merak = Merak::new();
    merak.run(&["check", "--", "./no-such-program"], &[]).exits(1);
    merak.run(&["check", "last"], &[]).exits(1).says("Nothing was checked");
}

#[test]
fn a_capture_of_a_refused_handshake_passes_no_check() {
    let merak = Merak::new();
    let refusing =
        serving("initialize: ({ id }) => void send({ id, error: { code: -32603, message: 'No database' } })");
    merak.run(&["list", "tools"], &refusing).says("No database");
    merak.run(&["check", "last"], &[]).exits(1).says("no handshake succeeded");

    let pinging = serving(
        "initialize({ id }) {
            send({ id: 'own', method: 'ping' });
            setTimeout(() => send({ id, error: { code: -32603, message: 'No database' } }), 100);
        }",
    );
    merak.run(&["list", "tools"], &pinging).says("No database");
    merak.run(&["check", "last"], &[]).exits(1).says("no handshake succeeded");
}

#[test]
fn a_tool_that_shares_its_name_with_a_writer_is_not_called_unasked() {
    let server =
        serving("'tools/list': () => ({ tools: [reading('t'), tool('t')] }), 'tools/call': () => text('written')");
    for (words, code) in [(&["fuzz"][..], 6), (&["load", "t"], 1)] {
        let merak = Merak::new();
        merak.run(words, &server).exits(code);
        assert_eq!(merak.rows("method:tools/call"), Vec::<Value>::new());
    }
    Merak::new().run(&["load", "t"], &server).says("another tool has the same name");
}

#[test]
fn a_list_is_replayed_at_its_place_and_calls_in_the_order_in_which_they_were_sent() {
    let server = |has_admin: &str| {
        serving(&format!(
            "'tools/list': () => ({{ tools: [tool('login'), ...({has_admin} ? [tool('admin')] : [])] }}),
            'tools/call'({{ params }}) {{
                const number = text(String(globalThis.calls = (globalThis.calls ?? 0) + 1));
                if (params.name === 'login') send({{ method: 'notifications/tools/list_changed' }});
                globalThis.release?.();
                if (params.name !== 'slow' || process.env.IS_REPLAY) return number;
                return new Promise((done) => globalThis.release = () => setTimeout(done, 1000, number));
            }}"
        ))
    };
    let bench = Bench::new();
    bench.connect("a", &server("globalThis.calls"));
    bench.call("a", "login");
    eventually("it is listed again", || bench.rows("method:tools/list is:request is:ok").len() == 2);
    let slow =
        bench.ask("call_start", json!({ "item": { "server": "a", "kind": "tool", "key": "slow" }, "arguments": "{}" }));
    eventually("it is sent", || bench.rows("name:slow").len() == 1);
    bench.call("a", "admin");
    bench.outcome(&slow);
    eventually("all is recorded", || bench.rows("method:tools/call is:ok").len() == 3);
    let words = ["replay", "last", "--against", "--yes", "--env", "IS_REPLAY=1"];
    let capture = bench.merak.home.path().join("recorded.jsonl").display().to_string();
    bench.merak.run(&["export", "last", &capture], &[]).ok();
    bench.merak.run(&words, &server("globalThis.calls")).ok();
    bench.merak.run(&[&["replay", &capture], &words[2..]].concat(), &server("true")).exits(6).prints("$.admin");
}

#[test]
fn a_changed_answer_is_reported_without_its_secret() {
    let (merak, key) = (Merak::new(), ["Zq81x", "Tr0ub4dorK93mmPw7"].concat());
    merak.run(&["call", "t"], &answering("() => text('fine')")).ok();
    let leaking = answering("() => text(`${'x'.repeat(190)} ${process.env.API_KEY} gave 500`)");
    let run = merak.run(&["replay", "last", "--against", "--yes", "--env", &format!("API_KEY={key}")], &leaking);
    assert!(!run.exits(6).stdout.contains(&key[..5]));
}
