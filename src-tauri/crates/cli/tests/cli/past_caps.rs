//! What Merak keeps of a long session is capped. No cap may turn a failure into a pass.

use serde_json::{Value, json};

use crate::support::{Merak, Run, answering, node};

fn run_calls(merak: &Merak, calls: Value, server: &[String]) -> Run {
    let file = merak.home.path().join("calls.json");
    std::fs::write(&file, json!({ "version": 1, "calls": calls }).to_string()).unwrap();
    merak.run(&["run", "--json", &file.display().to_string()], server)
}

#[test]
fn an_error_counts_after_any_number_of_warnings_in_its_message_or_before_it() {
    let server = answering(
        "({ params: { arguments: { links, isBroken } } }) => ({ content: [
            ...Array(links).fill({ type: 'resource_link', name: 'n', uri: 'relative/path' }),
            { type: 'text', text: isBroken ? 5 : 'fine' },
        ] })",
    );
    let call = |tool: String, links: u32, is_broken: bool| json!({ "tool": tool, "arguments": { "links": links, "isBroken": is_broken } });
    let warned = (0..110).map(|number| call(format!("t{number}"), 1, false));
    for calls in [json!([call("t".into(), 9, true)]), warned.chain([call("t".into(), 0, true)]).collect()] {
        let merak = Merak::new();
        assert_eq!(run_calls(&merak, calls, &server).exits(6).json()["failed"], 1);
        let checked = merak.run(&["check", "last", "--json"], &[]).exits(6).json();
        assert!(checked["findings"].as_array().unwrap().iter().any(|finding| finding["severity"] == "error"));
    }
}

#[test]
fn the_result_of_a_task_is_judged_however_much_the_server_says_between_two_polls() {
    let run = run_calls(&Merak::new(), json!([{ "tool": "build" }]), &node("fixtures/talkative-task-server.mjs", &[]));
    assert!(run.exits(6).json()["calls"][0]["problems"][0].as_str().unwrap().starts_with("output-schema"));
}
