//! Edits of saved calls: what a run makes of them, and that braces keep their meaning.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{answering, eventually};
use crate::workbench::Bench;

const UNTIL_RELEASED: &str = "({ params }) => params.name === 'hang'
    ? new Promise((done) => globalThis.release = done) : (globalThis.release?.(text('late')), text('fine'))";

fn listing(calls: Value) -> String {
    json!({ "version": 1, "calls": calls }).to_string()
}

fn pay(amount: u32) -> Value {
    json!({ "tool": "pay", "arguments": { "n": amount } })
}

fn with(member: &str, value: Value, mut call: Value) -> Value {
    call[member] = value;
    call
}

fn linked(calls: Value) -> (Bench, PathBuf) {
    let bench = Bench::new();
    bench.connect("a", &answering(UNTIL_RELEASED));
    let file = bench.merak.home.path().join("orders.calls.json");
    std::fs::write(&file, listing(calls)).unwrap();
    bench.ask("saved_link", json!({ "server": "a", "path": file }));
    (bench, file)
}

/// Saves the next of the `edits` whenever a call hangs. Gives the amounts paid, and the first letter of each verdict.
fn run_with_edits(calls: Value, edits: &[String]) -> [String; 2] {
    let (bench, file) = linked(calls);
    bench.ask("saved_run", json!({ "server": "a" }));
    for (index, edit) in edits.iter().enumerate() {
        eventually("it hangs", || bench.rows("name:hang method:tools/call").len() == index + 1);
        std::fs::write(&file, edit).unwrap();
        bench.call("a", "release");
    }
    let verdicts = || {
        let letter = |saved: &Value| saved["verdict"]["state"].as_str().unwrap_or("-")[..1].to_owned();
        bench.ask("saved_calls", json!({})).as_array().unwrap().iter().map(letter).collect::<String>()
    };
    let paid = || {
        let made = bench.ask("calls", json!({}));
        let arguments: String = made.as_array().unwrap().iter().map(|call| call["arguments"].to_string()).collect();
        arguments.matches(char::is_numeric).collect::<String>()
    };
    let has_stopped = || bench.ask("notices", json!({})).to_string().contains("has stopped");
    eventually("the run has ended", || {
        let is_unreadable = verdicts().is_empty() && paid().ends_with('3');
        has_stopped()
            || is_unreadable
            || (verdicts().contains('p') && verdicts().trim_end_matches('-').ends_with(['p', 'f']))
    });
    [paid(), verdicts()]
}

#[test]
fn calls_that_move_in_their_file_during_a_run_are_made_once_and_judged_in_their_new_place() {
    let hang = json!({ "tool": "hang" });
    let shifted = listing(json!([pay(8), pay(9), pay(7), pay(1), hang, hang, pay(2)]));
    let calls = json!([pay(1), hang, hang, pay(2)]);
    assert_eq!(run_with_edits(calls, &[shifted.clone(), shifted + " "]), ["12", "---pppp"]);

    let failing = with("expect", json!({ "mustFail": true }), pay(1));
    assert_eq!(run_with_edits(json!([hang, failing]), &[listing(json!([pay(0), hang, failing]))]), ["1", "-pf"]);
    assert_eq!(run_with_edits(json!([hang, failing]), &[listing(json!([pay(1), hang, failing]))]), ["1", "-pf"]);
    let half_typed = r#"{"version": 1, "calls": ["#.into();
    assert_eq!(run_with_edits(json!([pay(1), hang, pay(2), pay(3)]), &[half_typed]), ["123", ""]);
}

#[test]
fn a_call_with_a_name_is_made_as_it_is_now_and_one_that_is_taken_out_stops_the_run() {
    let (hang, named) = (json!({ "tool": "hang" }), |name: &str, call| with("name", json!(name), call));
    let failing = with("expect", json!({ "mustFail": true }), pay(2));
    let edited = listing(json!([hang, named("b", failing), pay(3)]));
    assert_eq!(run_with_edits(json!([hang, named("b", pay(1))]), &[edited]), ["2", "pf-"]);

    let twins = json!([named("a", pay(1)), hang, named("b", pay(1))]);
    assert_eq!(run_with_edits(twins, &[listing(json!([named("a", pay(1)), hang]))]), ["1", "pp"]);
    let calls = json!([pay(1), hang, pay(2), pay(3)]);
    assert_eq!(run_with_edits(calls, &[listing(json!([pay(1), hang, pay(3)]))]), ["1", "pp-"]);
}

#[test]
fn a_second_run_builds_on_nothing_of_the_first() {
    let keeping = json!({ "name": "keeps", "tool": "t", "keep": { "id": "content[0].text" } });
    let (bench, _) = linked(json!([keeping, { "name": "uses", "tool": "t", "arguments": { "id": "{{id}}" } }]));
    let run_all = || {
        bench.ask("saved_run", json!({ "server": "a" }));
        eventually("the run has ended", || bench.ask("saved_running", json!({})) == json!([]));
        [0, 1].map(|place| bench.ask("saved_calls", json!({}))[place]["verdict"]["state"].clone())
    };
    assert_eq!(run_all(), ["passed", "passed"]);
    bench.ask("saved_move", json!({ "server": "a", "name": "uses", "by": -1 }));
    assert_eq!(run_all(), ["failed", "passed"]);
}

#[test]
fn the_running_call_keeps_its_verdict_under_a_new_name_and_waiting_calls_are_made_in_their_new_order() {
    let hanging = json!({ "name": "hangs", "tool": "hang", "expect": { "mustFail": true } });
    let (bench, _) =
        linked(json!([hanging, with("name", json!("first"), pay(1)), with("name", json!("second"), pay(2))]));
    let saved = |place: usize| bench.ask("saved_calls", json!({}))[place].clone();
    bench.ask("saved_run", json!({ "server": "a" }));
    eventually("it hangs", || bench.rows("name:hang method:tools/call").len() == 1);
    let previous = saved(0)["call"].clone();
    bench.ask(
        "saved_put",
        json!({ "server": "a", "call": with("name", json!("slow"), previous.clone()), "previous": previous }),
    );
    bench.ask("saved_move", json!({ "server": "a", "name": "second", "by": -1 }));
    bench.call("a", "release");
    eventually("the run has ended", || bench.ask("saved_running", json!({})) == json!([]));
    assert_eq!([&saved(0)["call"]["name"], &saved(0)["verdict"]["state"]], ["slow", "failed"]);
    assert!(saved(1)["verdict"]["call"].as_u64() < saved(2)["verdict"]["call"].as_u64());
}

#[test]
fn an_edit_in_the_window_does_not_replace_what_an_editor_has_saved_meanwhile() {
    let (bench, file) = linked(json!([pay(1)]));
    let opened = bench.ask("saved_calls", json!({}))[0]["call"].clone();
    let edited = listing(json!([pay(2), pay(1)]));
    std::fs::write(&file, &edited).unwrap();
    let put = json!({ "server": bench.server("a")["id"], "call": opened, "previous": opened });
    assert!(bench.workbench.run("saved_put", put).unwrap_err().message.contains("has been changed elsewhere"));
    assert_eq!(std::fs::read_to_string(file).unwrap(), edited);
}

#[test]
fn a_first_keep_leaves_other_braces_text_and_the_last_one_cannot_go_while_it_is_used() {
    let text = "{{id}} of {{user}} {{{{x";
    let (bench, _) =
        linked(json!([{ "name": "keeps", "tool": "t" }, { "name": "uses", "tool": "t", "arguments": { "a": text } }]));
    let saved = |place: usize| bench.ask("saved_calls", json!({}))[place].clone();
    let keeping = with("keep", json!({ "id": "content[0].text" }), saved(0)["call"].clone());
    bench.ask("saved_put", json!({ "server": "a", "call": keeping, "previous": saved(0)["call"] }));
    bench.ask("saved_run", json!({ "server": "a" }));
    eventually("both have passed", || saved(1)["verdict"]["state"] == "passed");
    assert_eq!(bench.outcome(&saved(1)["verdict"]["call"])["arguments"], r#"{"a":"fine of {{user}} {{{{x"}"#);

    let refusal = bench.workbench.run("saved_remove", json!({ "server": bench.server("a")["id"], "call": keeping }));
    assert_eq!(refusal.unwrap_err().message, r#""uses" still uses {{id}}, and no call would keep it"#);
    assert_eq!(saved(0)["call"], keeping);
}

#[test]
fn a_cancelled_call_ends_its_run_and_an_edit_reaches_a_call_that_waits() {
    let (bench, project) = (Bench::new(), tempfile::tempdir().unwrap());
    bench.connect("a", &answering(UNTIL_RELEASED));
    let file = project.path().join("orders.calls.json");
    let calls = json!([{ "tool": "hang" }, { "tool": "find_order", "arguments": { "id": 4 } }]);
    std::fs::write(&file, json!({ "version": 1, "calls": calls }).to_string()).unwrap();
    bench.ask("saved_link", json!({ "server": "a", "path": file }));
    let saved = |place: usize| bench.ask("saved_calls", json!({}))[place].clone();
    let start = || {
        bench.ask("saved_run", json!({ "server": "a" }));
        eventually("the first call runs", || saved(0)["verdict"]["state"] == "running");
    };
    start();
    eventually("it is sent", || bench.rows("name:hang method:tools/call").len() == 1);
    bench.ask("call_cancel", json!({ "id": saved(0)["verdict"]["call"] }));
    eventually("the run has ended", || saved(0)["verdict"].is_null());
    assert!(saved(1)["verdict"].is_null());

    start();
    let mut edited = saved(1)["call"].clone();
    edited["arguments"] = r#"{"id":5}"#.into();
    bench.ask("saved_put", json!({ "server": "a", "call": edited, "previous": saved(1)["call"] }));
    eventually("it is sent", || bench.rows("name:hang method:tools/call").len() == 2);
    bench.call("a", "release");
    eventually("it is judged", || ["passed", "failed"].iter().any(|state| saved(1)["verdict"]["state"] == *state));
    let made = bench.ask("calls", json!({}));
    let finds = made.as_array().unwrap().iter().filter(|call| call["item"]["key"] == "find_order");
    assert_eq!(finds.map(|call| &call["arguments"]).collect::<Vec<_>>(), [r#"{"id":5}"#]);

    start();
    let calls = json!([{ "tool": "hang" }, { "name": edited["name"], "tool": "find_order", "arguments": { "id": 6 } }]);
    std::fs::write(&file, json!({ "version": 1, "calls": calls }).to_string()).unwrap();
    eventually("it is sent", || bench.rows("name:hang method:tools/call").len() == 3);
    bench.call("a", "release");
    eventually("the file's call is judged", || saved(1)["verdict"]["state"] == "passed");
    assert_eq!(bench.outcome(&saved(1)["verdict"]["call"])["arguments"], r#"{"id":6}"#);
}

#[test]
fn braces_stay_text_when_calls_that_keep_nothing_join_calls_that_do() {
    let plain = json!([{ "tool": "render", "arguments": { "text": "Hello {{name}}" } }]);
    let keeping = json!([{ "tool": "login", "keep": { "name": "content[0].text" } }]);
    for (own, linked) in [(&plain, &keeping), (&keeping, &plain)] {
        let (bench, project) = (Bench::new(), tempfile::tempdir().unwrap());
        bench.connect("a", &answering("() => text('fine')"));
        for (command, calls) in [("saved_import", own), ("saved_link", linked)] {
            let file = project.path().join(format!("{command}.json"));
            std::fs::write(&file, json!({ "version": 1, "calls": calls }).to_string()).unwrap();
            bench.ask(command, json!({ "server": "a", "path": file }));
        }
        bench.ask("saved_run", json!({ "server": "a" }));
        eventually("both have passed", || bench.ask("saved_calls", json!({}))[1]["verdict"]["state"] == "passed");
        let made = bench.ask("calls", json!({}));
        let render = made.as_array().unwrap().iter().find(|call| call["item"]["key"] == "render").unwrap();
        assert_eq!(render["arguments"], r#"{"text":"Hello {{name}}"}"#);
    }
}

fn start_and_hang(bench: &Bench, name: Option<&str>) {
    bench.ask("saved_run", json!({ "server": "a", "name": name }));
    eventually("it hangs", || bench.rows("name:hang method:tools/call").len() == 1);
}

#[test]
fn a_call_that_an_editor_has_shifted_is_neither_saved_twice_nor_taken_for_another() {
    let (bench, file) = linked(json!([pay(1)]));
    let (server, opened) = (bench.server("a")["id"].clone(), bench.ask("saved_calls", json!({}))[0]["call"].clone());
    for above in [json!({ "tool": "other" }), pay(2)] {
        let edited = listing(json!([above, pay(1)]));
        std::fs::write(&file, &edited).unwrap();
        for command in ["saved_put", "saved_remove"] {
            let refusal = bench.workbench.run(command, json!({ "server": server, "call": opened, "previous": opened }));
            assert!(refusal.unwrap_err().message.contains("changed elsewhere"), "{command}");
            assert_eq!(std::fs::read_to_string(&file).unwrap(), edited);
        }
    }
}

#[test]
fn an_export_replaces_no_file_with_one_that_cannot_be_run() {
    let uses = json!({ "tool": "t", "arguments": { "a": "{{id}}" } });
    for calls in [json!([]), json!([uses, { "tool": "t", "keep": { "id": "content" } }])] {
        let (bench, file) = linked(calls);
        let path = file.with_file_name("other.json");
        std::fs::write(&path, "mine").unwrap();
        let refusal = bench.workbench.run("saved_export", json!({ "server": bench.server("a")["id"], "path": path }));
        assert!(refusal.unwrap_err().message.starts_with("Nothing was written"));
        assert_eq!(std::fs::read_to_string(path).unwrap(), "mine");
    }
}

#[test]
fn single_calls_are_made_in_the_order_in_which_they_were_asked_for() {
    let (bench, _) = linked(json!([{ "tool": "hang" }, pay(2), pay(3), pay(4)]));
    start_and_hang(&bench, Some("hang #1"));
    for name in ["pay #4", "pay #3", "pay #2"] {
        bench.ask("saved_run", json!({ "server": "a", "name": name }));
    }
    bench.call("a", "release");
    eventually("the run has ended", || bench.ask("saved_running", json!({})) == json!([]));
    let saved = bench.ask("saved_calls", json!({}));
    assert!([3, 2, 1].map(|place| saved[place]["verdict"]["call"].as_u64().unwrap()).is_sorted());
}

#[test]
fn a_call_that_has_become_the_last_is_failed_by_a_crash_after_its_reply() {
    let bench = Bench::new();
    let server = "({ params }) => params.name === 'hang' ? new Promise((done) => globalThis.release = done)
        : (globalThis.release(text('late')), setImmediate(() => process.exit(3)), text('fine'))";
    bench.connect("a", &answering(server));
    let file = bench.merak.home.path().join("calls.json");
    std::fs::write(&file, listing(json!([{ "tool": "hang" }, pay(1)]))).unwrap();
    bench.ask("saved_import", json!({ "server": "a", "path": file }));
    let saved = |place: usize| bench.ask("saved_calls", json!({}))[place].clone();
    start_and_hang(&bench, None);
    bench.ask("saved_remove", json!({ "server": "a", "call": saved(1)["call"] }));
    bench.call("a", "release");
    eventually("the run has ended", || bench.ask("saved_running", json!({})) == json!([]));
    assert!(saved(0)["verdict"]["problems"][0].as_str().unwrap().starts_with("server-crash"));
}
