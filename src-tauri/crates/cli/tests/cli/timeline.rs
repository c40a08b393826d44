//! What the window says of other programs' captures.

use std::io::Write;
use std::process::Stdio;

use serde_json::json;

use crate::support::{eventually, faulty};
use crate::workbench::Bench;

#[test]
fn a_tapped_server_that_crashed_or_never_started_has_failed_and_its_call_waits_no_longer() {
    let bench = Bench::new();
    let mut tap = bench.merak.command(&["tap", "--name", "a"], &faulty(&[])).stdin(Stdio::piped()).spawn().unwrap();
    let mut stdin = tap.stdin.take().unwrap();
    writeln!(stdin, r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{{"name":"crash"}}}}"#).unwrap();
    assert_eq!(tap.wait().unwrap().code(), Some(7));
    bench.merak.run(&["tap", "--name", "b", "--", "no-such-program"], &[]);

    for (name, cause) in [("a (tap)", "ended with exit 7"), ("b (tap)", "no-such-program")] {
        eventually(name, || {
            let servers = bench.ask("servers", json!({}));
            servers.as_array().unwrap().iter().any(|server| server["name"] == name && server["state"] == "failed")
        });
        let failure = &bench.server(name)["failure"];
        assert!(failure["message"].as_str().unwrap().contains(cause), "{failure}");
    }
    let [call] = &bench.rows("name:crash")[..] else { panic!("there was one call") };
    assert_eq!((&call["status"], &call["origin"]), (&json!("error"), &json!("tap")));
}

#[test]
fn a_call_keeps_its_meta_in_the_history_of_a_later_window() {
    let bench = Bench::new();
    bench.connect("a", &faulty(&[]));
    let item = json!({ "server": "a", "kind": "tool", "key": "ok" });
    let extras = json!({ "meta": r#"{"trace":7}"#, "asTask": false });
    bench.outcome(&bench.ask("call_start", json!({ "item": item, "arguments": "{}", "extras": extras })));
    eventually("the history is written", || {
        std::fs::read_dir(bench.merak.home.path().join("history"))
            .into_iter()
            .flatten()
            .flatten()
            .any(|file| std::fs::read_to_string(file.path()).is_ok_and(|text| text.contains("trace")))
    });
    assert_eq!(bench.reopened().ask("history", json!({ "item": item }))[0]["meta"], r#"{"trace":7}"#);
}
