//! Exports open elsewhere, and a recording stands in for its server or is held against a live one.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Merak, faulty, node};
use crate::tap::{as_server, calls, everything, host};

fn replaying(capture: &str) -> Vec<String> {
    [vec!["--".into()], as_server(&["replay", capture], &[])].concat()
}

/// Exports the last capture to a file in the data folder.
fn export(merak: &Merak) -> String {
    let path = merak.home.path().join("shared capture.jsonl").display().to_string();
    merak.run(&["export", "last", &path], &[]).ok();
    path
}

#[test]
fn an_export_opens_whole_on_another_machine_however_it_was_saved() {
    let (here, there) = (Merak::new(), Merak::new());
    here.run(&["call", "binary", "--env", "API_KEY=sesame-0123"], &faulty(&["noisy", "sesame-0123"])).ok();
    let (path, log) = (export(&here), here.run(&["log", "last", "--json"], &[]).ok().stdout);
    let exported = fs::read_to_string(&path).unwrap();
    assert!(exported.contains("[masked:API_KEY]") && !exported.contains("sesame"));
    for content in [exported.clone(), format!("\u{feff}{}\r\n\r\n", exported.replace('\n', "\r\n")), log.clone()] {
        fs::write(&path, content).unwrap();
        assert_eq!(there.run(&["log", &path, "--json"], &[]).ok().stdout, log);
    }
}

#[test]
fn a_damaged_or_newer_export_is_refused_with_its_cause() {
    let merak = Merak::new();
    merak.run(&["call", "ok"], &faulty(&[])).ok();
    let path = export(&merak);
    let exported = fs::read_to_string(&path).unwrap();
    let cut: Vec<_> = exported.lines().take(3).chain([r#"{"seq":3,"ti"#]).collect();
    for (content, cause) in [(cut.join("\n"), "line 4"), (r#"{"merakCapture":3}"#.into(), "newer Merak")] {
        fs::write(&path, content).unwrap();
        merak.run(&["log", &path], &[]).exits(1).says("shared capture.jsonl").says(cause);
    }
    assert_eq!(fs::read_dir(merak.home.path().join("captures")).unwrap().count(), 1);
}

#[test]
fn the_official_client_gets_the_same_answers_from_a_replay() {
    let merak = Merak::new();
    let live = host(&merak, &calls(), &as_server(&["tap"], &everything()));
    let replay = as_server(&["replay", &export(&merak)], &[]);
    let replayed = host(&Merak::new(), &calls(), &replay);
    assert!(["server", "tools", "results"].iter().all(|key| replayed[key] == live[key]), "{replayed}");

    let unknown = json!([{ "name": "echo", "arguments": { "message": "other" } }, { "name": "get-sum" }]);
    let refusals = host(&Merak::new(), &unknown, &replay)["results"].to_string();
    assert!(refusals.contains("no answer to tools/call echo with these arguments. It has one for"), "{refusals}");
    assert!(refusals.contains("no answer to tools/call get-sum"), "{refusals}");
}

#[test]
fn a_replay_keeps_digits_and_progress_and_takes_a_masked_secret_for_any_text() {
    let merak = Merak::new();
    let sent = r#"{"n":9007199254740993,"s":"key sesame-0123!"}"#;
    merak.run(&["call", "echo", "--args", sent, "--env", "API_KEY=sesame-0123"], &faulty(&[])).ok();
    let replay = replaying(&export(&merak));
    merak.run(&["call", "echo", "s=key another!", "n=9007199254740993"], &replay).ok().prints("9007199254740993");
    merak.run(&["call", "echo", "s=key another!", "n=9007199254740992"], &replay).exits(1).says("no answer");
    merak.run(&["call", "echo", "s=lock another!", "n=9007199254740993"], &replay).exits(1).says("no answer");

    merak.run(&["call", "trigger-long-running-operation", "duration=0.2", "steps=2"], &everything()).ok();
    let replay = replaying(&export(&merak));
    merak
        .run(&["call", "trigger-long-running-operation", "steps=2", "duration=0.20"], &replay)
        .ok()
        .says("progress 1/2");
}

#[test]
fn a_modern_recording_serves_both_eras() {
    let merak = Merak::new();
    merak.run(&["call", "add", "a=1", "b=2"], &node("fixtures/modern-server.mjs", &["stdio"])).ok();
    let replay = replaying(&export(&merak));
    for protocol in ["2026-07-28", "2025-06-18"] {
        merak.run(&["call", "add", "a=1", "b=2", "--protocol", protocol], &replay).ok().prints("3");
    }
}

#[test]
fn a_recording_is_held_against_a_live_server_after_asking() {
    let merak = Merak::new();
    merak.run(&["call", "argv"], &faulty(&["plain", "before"])).ok();
    let path = export(&merak);
    let against = |options: &[&str], server: &[&str]| {
        merak.run(&[&["replay", &path, "--against"], options].concat(), &faulty(server))
    };

    let captures = || fs::read_dir(merak.home.path().join("captures")).unwrap().count();
    against(&[], &["plain"]).exits(1).says("tools/call argv").says("Make 1 tool call").says("Nothing was sent");
    assert_eq!(captures(), 2, "only the recording and its import exist");
    against(&["--yes"], &["plain", "before"]).ok().prints("0 of 2 answers differ");

    let changed = against(&["--yes", "--json"], &["paged", "after"]).exits(6).json();
    let expected =
        json!([{ "path": "$.content[0].text", "recorded": r#""[\"before\"]""#, "live": r#""[\"after\"]""# }]);
    assert_eq!(
        (&changed["requests"][0]["verdict"], &changed["requests"][1]["differences"]),
        (&json!("changed"), &expected)
    );
}

/// An export of `(direction, frame)` pairs that went over stdio.
fn recording(merak: &Merak, frames: impl IntoIterator<Item = (&'static str, Value)>) -> String {
    let line = |(seq, (direction, mut frame)): (u64, (&str, Value))| {
        frame["jsonrpc"] = "2.0".into();
        let raw = format!("{frame}\n");
        json!({ "seq": seq, "time": "2026-01-01T00:00:00Z", "channel": "stdio", "direction": direction, "raw": raw })
    };
    let path = merak.home.path().join("written.jsonl");
    fs::write(&path, (1..).zip(frames).map(|frame| format!("{}\n", line(frame))).collect::<String>()).unwrap();
    path.display().to_string()
}

fn text(text: &str) -> Value {
    json!({ "content": [{ "type": "text", "text": text }] })
}

#[test]
fn a_legacy_recording_serves_a_modern_client_without_a_fault() {
    let merak = Merak::new();
    merak.run(&["call", "ok"], &faulty(&[])).ok();
    let replay = replaying(&export(&merak));
    let called = merak.run(&["call", "ok", "--protocol", "2026-07-28", "--json"], &replay).ok();
    assert_eq!((&called.json()["resultType"], called.stderr.as_str()), (&json!("complete"), ""));
    let report = merak.run(&["check", "last", "--json"], &[]).json();
    assert!(report["findings"].as_array().unwrap().iter().all(|finding| finding["severity"] != "error"), "{report}");
}

#[test]
fn a_legacy_task_is_compared_and_served_by_what_it_came_to() {
    let merak = Merak::new();
    let task = |status| json!({ "taskId": "t1", "status": status, "pollInterval": 50 });
    let frames = [
        ("out", json!({ "id": 1, "method": "tools/call", "params": { "name": "ok", "task": { "ttl": 1 } } })),
        ("in", json!({ "id": 1, "result": { "task": task("working") } })),
        ("out", json!({ "id": 2, "method": "tasks/get", "params": { "taskId": "t1" } })),
        ("in", json!({ "id": 2, "result": task("completed") })),
        ("out", json!({ "id": 3, "method": "tasks/result", "params": { "taskId": "t1" } })),
        ("in", json!({ "id": 3, "result": text("fine") })),
    ];
    let whole = recording(&merak, frames.clone());
    merak.run(&["replay", &whole, "--against", "--yes"], &faulty(&[])).ok().prints("0 of 1 answer differ");
    for protocol in ["2026-07-28", "2025-11-25"] {
        merak.run(&["call", "ok", "--protocol", protocol], &replaying(&whole)).ok().prints("fine");
    }
    let unfinished = recording(&merak, frames.into_iter().take(4));
    merak.run(&["replay", &unfinished, "--against"], &faulty(&[])).exits(6).prints("lacks its final answer");
    assert_eq!(merak.rows("method:tools/call"), [""; 0]);
}

#[test]
fn a_modern_task_is_compared_and_served_by_what_it_came_to() {
    let merak = Merak::new();
    let (server, answer) = (node("fixtures/asking-server.mjs", &["stdio"]), ["--answer", r#"{"name":"Ada"}"#]);
    merak.run(&[&["call", "survey"], &answer[..]].concat(), &server).ok();
    let path = export(&merak);
    merak.run(&[&["replay", &path, "--against", "--yes"], &answer[..]].concat(), &server).ok().prints("0 of 2");
    merak.run(&["replay", &path, "--against", "--yes"], &server).exits(6).prints("Its question was cancelled");
    merak.run(&["call", "survey", "--protocol", "2025-06-18"], &replaying(&path)).ok().prints("Ada");
}

#[test]
fn thousands_of_calls_each_get_their_own_answer_and_equal_ones_theirs_in_order() {
    const CALLS: usize = 3000;
    let merak = Merak::new();
    let call = |id: usize, key: &str| json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": { "name": "t", "arguments": { "n": id / 2, "key": key } } });
    let answer = |id: usize| json!({ "id": id, "result": text(&id.to_string()) });
    let path = recording(&merak, (0..CALLS).flat_map(|id| [("out", call(id, "[masked:KEY]")), ("in", answer(id))]));
    let requests = merak.home.path().join("requests");
    fs::write(&requests, (0..CALLS).map(|id| format!("{}\n", call(id, "any"))).collect::<String>()).unwrap();
    let served = merak.command(&["replay", &path], &[]).stdin(fs::File::open(requests).unwrap()).output().unwrap();
    let results = String::from_utf8(served.stdout).unwrap();
    let results = results.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["result"].clone());
    assert!(results.eq((0..CALLS).map(|id| text(&id.to_string()))));
}

#[test]
fn a_marker_that_a_client_passes_on_gets_the_answer_of_its_own_token() {
    let merak = Merak::new();
    let who = |id: u32, session: &str| json!({ "id": id, "method": "tools/call", "params": { "name": "who", "arguments": { "session": session } } });
    let (first, second) = (who(1, "[masked:token]"), who(2, "[masked:token_2]"));
    let answer = |id: u32, name: &str| json!({ "id": id, "result": text(name) });
    let path = recording(
        &merak,
        [("out", first), ("in", answer(1, "one")), ("out", second.clone()), ("in", answer(2, "two"))],
    );
    let requests = merak.home.path().join("requests");
    fs::write(&requests, format!("{second}\n").replacen('{', r#"{"jsonrpc":"2.0","#, 1)).unwrap();
    let served = merak.command(&["replay", &path], &[]).stdin(fs::File::open(requests).unwrap()).output().unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&served.stdout).unwrap()["result"], text("two"));
}

#[test]
fn what_a_result_hands_to_its_app_is_compared_and_can_be_expected() {
    let merak = Merak::new();
    let server = |meta: Value| {
        let tools = json!([{ "name": "card", "inputSchema": { "type": "object" } }]);
        crate::snapshots::offering(
            &merak,
            &json!({ "tools": tools, "results": { "card": { "content": [], "_meta": meta } } }),
        )
    };
    merak.run(&["call", "card"], &server(json!({ "rows": [1], "traceparent": "a" }))).ok();
    let path = export(&merak);
    let against = |meta| merak.run(&["replay", &path, "--against", "--yes"], &server(meta));
    against(json!({ "rows": [1], "traceparent": "b" })).ok();
    against(json!({})).exits(6).prints("_meta");
    let calls = json!([{ "tool": "card", "expect": { "lacks": { "_meta.rows": 1 } } }]);
    merak.run_calls(calls, &[], &server(json!({ "rows": [1] }))).exits(6).prints("got [1]");
}

#[test]
fn a_call_is_made_again_with_its_own_meta_unless_that_is_given_anew() {
    let merak = Merak::new();
    merak.run(&["call", "ok", "--meta", r#"{"acme/tenant":"sandbox","traceparent":"old"}"#], &faulty(&[])).ok();
    let path = export(&merak);
    for (flags, tenant) in [(&[][..], "sandbox"), (&["--meta", r#"{"acme/tenant":"copy"}"#], "copy")] {
        merak.run(&[&["replay", &path, "--against", "--yes"], flags].concat(), &faulty(&[])).ok();
        let sent = merak.raw("method:tools/call");
        assert!(sent.contains(&format!(r#""acme/tenant":"{tenant}""#)) && !sent.contains("traceparent"), "{sent}");
    }
}
