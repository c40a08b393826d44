//! What goes wrong with providers, models and servers.

use serde_json::{Value, json};

use super::{APIS, Scripted, assert_holds, calling};

fn refusal(status: u16, kind: &str, message: &str) -> Value {
    json!({ "status": status, "error": { "type": kind, "message": message }, "headers": { "retry-after-ms": "5" } })
}

#[test]
fn a_rate_limit_and_an_overload_are_retried_in_sight() {
    for api in APIS {
        let overloaded =
            json!({ "text": "A start that is void", "error": { "type": "overloaded_error", "message": "Busy" } });
        let script = json!([refusal(429, "rate_limit_error", "Slow down"), overloaded, { "text": "Here." }]);
        let scripted = Scripted::new(api, script);
        let run = scripted.chat(&[]).ok().says("Slow down. Retry 1 of 3").says("Busy. Retry 2 of 3");
        assert_eq!(run.stdout, "Here.\n");
        assert_eq!((scripted.merak.rows("is:model").len(), scripted.merak.rows("is:model is:error").len()), (3, 2));
    }
}

#[test]
fn what_waiting_cannot_mend_is_not_retried() {
    let mut long_pause = refusal(429, "rate_limit_error", "Slow down");
    long_pause["headers"] = json!({ "retry-after": "3600" });
    for (mut answer, requests, said) in [
        (refusal(429, "rate_limit_error", "Slow down"), 4, "is limiting the rate"),
        (long_pause, 1, "a pause of 3600 seconds"),
        (refusal(429, "insufficient_quota", "You exceeded your quota"), 1, "the quota is used up"),
        (refusal(400, "exceed_context_size_error", "Too long"), 1, "does not fit the model's context"),
        (refusal(400, "invalid_request_error", "prompt is too long: 9 > 8"), 1, "compress results"),
        (refusal(404, "not_found_error", "No model scripted"), 1, "Check the model's id"),
    ] {
        answer["repeats"] = true.into();
        let scripted = Scripted::new("chat", json!([answer]));
        scripted.chat(&[]).exits(1).says(said);
        assert_eq!(scripted.model.seen().len(), requests, "{said}");
    }
}

#[test]
fn a_cut_stream_runs_no_tool_and_keeps_the_turns_so_far() {
    for (api, breaks) in APIS.into_iter().flat_map(|api| [(api, "socket"), (api, "end")]) {
        let text = "I will cancel it now, since that is what you have asked me to do.";
        let cut = json!({ "text": text, "calls": [{ "name": "cancel_order" }], "breaks": breaks });
        let scripted = Scripted::new(api, json!([calling("find_order", json!({ "id": 4 })), cut]));
        let turns = scripted.chat(&["--yes", "--json"]).exits(1).says("was cut off").json()["turns"].take();
        assert_eq!((&turns[1]["calls"][0]["status"], &turns[2]["status"]), (&json!("ok"), &json!("failed")));
        assert_holds(turns[2]["text"].as_str().unwrap(), &["I will"]);
        assert_eq!(scripted.merak.rows("method:tools/call").len(), 1);
    }
}

#[test]
fn a_model_is_told_of_its_broken_calls_and_none_is_sent() {
    for api in APIS {
        let calls = json!([
            { "name": "find_order", "arguments": "{\"id\": 4" },
            { "name": "find_order", "arguments": "[4]" },
            { "name": "refresh" },
        ]);
        let cut_short = json!({ "calls": [{ "name": "cancel_order", "arguments": "" }], "stop": "length" });
        let scripted = Scripted::new(api, json!([{ "calls": calls }, cut_short, { "text": "Sorry." }]));
        scripted.chat(&["--yes"]).ok().says("limit of tokens");
        let told = ["not valid JSON", "not a JSON object", "Unknown tool", "on offer are: find_order", "cut short"];
        assert_holds(&scripted.request(2), &told);
        assert!(scripted.merak.rows("method:tools/call").is_empty());
    }
}

#[test]
fn an_answer_that_is_cut_short_is_printed_and_is_no_success() {
    for api in APIS {
        let scripted = Scripted::new(api, json!([{ "text": "The first half", "stop": "length" }]));
        scripted.chat(&[]).exits(1).prints("The first half").says("limit of tokens");
    }
}

#[test]
fn an_answer_that_its_provider_gave_up_on_is_a_failure_and_runs_no_tool() {
    for (api, reason) in APIS.into_iter().zip(["function_call_filter: MALFORMED_FUNCTION_CALL", "abort", "error"]) {
        let scripted = Scripted::new(api, json!([{ "calls": [{ "name": "find_order" }], "stop": reason }]));
        scripted.chat(&[]).exits(1).says(reason);
        assert!(scripted.merak.rows("method:tools/call").is_empty());
    }
}

#[test]
fn a_stream_without_an_answer_is_a_failure() {
    let chat = |start: &str| Scripted::new("chat", json!([{ "stream": format!("{start}data: [DONE]\n\n") }])).chat(&[]);
    chat("").exits(1).says("ended before the answer did");
    let full = json!({ "code": 400, "message": "the request exceeds the available context size" });
    chat(&format!("error: {full}\n\n")).exits(1).says("does not fit the model's context");
}

#[test]
fn a_tool_error_that_is_empty_or_a_picture_is_sent_as_each_api_takes_it() {
    let failing = |content: Value| json!({ "content": content, "isError": true });
    let picture = json!([{ "type": "image", "mimeType": "image/png", "data": "iVBORw0KGgo=" }]);
    let tools = ["mute", "shot"].map(|name| json!({ "name": name, "inputSchema": { "type": "object" } }));
    let offer = json!({ "tools": tools, "results": { "mute": failing(json!([])), "shot": failing(picture) } });
    for api in APIS {
        let script = json!([{ "calls": [{ "name": "mute" }, { "name": "shot" }] }, { "text": "Both failed." }]);
        let scripted = Scripted::new(api, script);
        let target = crate::snapshots::offering(&scripted.merak, &offer);
        scripted.merak.run(&scripted.words(&["--yes"]), &target).ok().prints("Both failed.");
        assert_holds(&scripted.request(1), &["Error", "iVBORw0KGgo="]);
    }
}

#[test]
fn a_server_that_crashes_is_started_again_and_the_call_is_not_repeated() {
    let script =
        json!([calling("crash", json!({})), calling("find_order", json!({ "id": 4 })), { "text": "Shipped." }]);
    let scripted = Scripted::new("chat", script);
    scripted.chat(&[]).ok().says("was connected again").prints("Shipped.");
    assert_holds(&scripted.request(2), &["The call failed", "exited with code 3", "shipped"]);
    assert_eq!(scripted.merak.rows("method:tools/call").len(), 2);
}

#[test]
fn a_schema_that_the_provider_refuses_is_a_finding_that_names_the_tool() {
    let refused = refusal(400, "invalid_request_error", "tools.1.custom.input_schema: oneOf is not supported");
    let scripted = Scripted::new("messages", json!([refused]));
    scripted.chat(&[]).exits(1).says("refuses the definition of the tool cancel_order").says("refused-schema");
    assert_holds(&scripted.merak.raw("is:note"), &["refused-schema", "cancel_order"]);
}

#[test]
fn a_turn_ends_at_its_limit_of_steps() {
    let scripted = Scripted::new("chat", json!([{ "calls": [{ "name": "settings" }], "repeats": true }]));
    scripted.chat(&["--max-steps", "3"]).exits(1).says("limit of 3 steps");
    assert_eq!(scripted.model.seen().len(), 3);
}

#[cfg(unix)]
#[test]
fn an_interrupt_stops_the_stream_or_cancels_the_call() {
    use crate::support::{Run, eventually, signal};
    let streaming = json!({ "text": "A long answer", "holds": true });
    for (answer, filter) in [(streaming, "is:model"), (calling("hang", json!({})), "method:tools/call")] {
        let scripted = Scripted::new("chat", json!([answer]));
        let child = scripted.merak.command(&scripted.words(&[]), &super::orders()).spawn().unwrap();
        let pending = format!("{filter} is:pending");
        eventually("it waits", || {
            scripted.merak.run(&["log", "last", "--filter", &pending], &[]).stdout.contains("pending")
        });
        signal(&child, "INT");
        Run::from(child.wait_with_output().unwrap()).exits(130);
        assert_eq!(scripted.merak.rows(&format!("{filter} is:cancelled")).len(), 1);
    }
}
