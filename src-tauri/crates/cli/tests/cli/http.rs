//! HTTP as it really travelled, and the ways in which it goes wrong.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::support::{HttpServer, Merak, Run};

fn start(mode: &str) -> HttpServer {
    HttpServer::start("faulty-http.mjs", &[mode])
}

fn call(mode: &str) -> (Run, Merak, Vec<Value>) {
    let (merak, server) = (Merak::new(), start(mode));
    (merak.run(&["call", "ok"], &server.target()), merak, server.seen())
}

#[test]
fn the_session_id_is_on_every_later_request() {
    let (run, _, seen) = call("plain");
    run.ok().prints("fine");
    let later: Vec<_> = seen.iter().skip_while(|request| request["method"] != "initialize").skip(1).collect();
    assert!(later.iter().all(|request| request["headers"]["mcp-session-id"] == "s1"), "{later:?}");
    for verb in ["POST", "GET", "DELETE"] {
        assert!(later.iter().any(|request| request["verb"] == verb), "no {verb}");
    }
}

#[test]
fn the_recorded_headers_are_those_that_the_server_received() {
    let (merak, server) = (Merak::new(), start("plain"));
    let headers = ["--header", "X-Tenant: acme", "--header", "Authorization: Bearer sesame-0123456789"];
    merak.run(&[&["call", "ok"], &headers[..]].concat(), &server.target()).ok();

    let as_map = |head: &Value| -> BTreeMap<String, String> {
        let lines = head["raw"].as_str().unwrap().lines().skip(1).map(|line| line.split_once(": ").unwrap());
        lines
            .map(|(name, value)| (name.into(), value.replace("[masked:authorization]", "Bearer sesame-0123456789")))
            .collect()
    };
    let heads =
        merak.records("").into_iter().filter(|record| record["channel"] == "http" && record["direction"] == "out");
    let mut recorded: Vec<_> = heads.map(|head| as_map(&head)).collect();
    let mut received: Vec<BTreeMap<String, String>> =
        server.seen().iter().map(|request| serde_json::from_value(request["headers"].clone()).unwrap()).collect();
    recorded.sort();
    received.sort();
    assert_eq!(recorded, received);
    assert_eq!(received[0]["x-tenant"], "acme");
    assert_eq!(merak.files_holding("sesame"), [""; 0]);
}

#[test]
fn an_error_body_is_shown_and_recorded() {
    let (run, merak, _) = call("error-body");
    run.exits(1).says("HTTP 502").says("<h1>upstream died</h1>").says("at fault: server");
    assert!(merak.raw("is:error method:tools/call").contains("<h1>upstream died</h1>"));
}

#[test]
fn a_response_without_the_reply_fails_at_once() {
    call("wrong-type").0.exits(1).says("text/html").says("<h1>Welcome</h1>");
    call("accepted").0.exits(1).says("HTTP 202").says("no reply");
    call("dropped").0.exits(1).says("stream ended before the reply");
}

#[test]
fn odd_events_are_recorded_and_passed_over() {
    let (run, merak, _) = call("odd-events");
    run.ok().prints("fine").says("not JSON: junk");
    assert!(merak.raw("method:tools/call").contains(": hi\r\n\r\nwhat: ever\r\ndata: {"));
}

#[test]
fn a_dropped_stream_is_resumed_from_its_last_event() {
    let (run, _, seen) = call("resume");
    run.ok().prints("resumed");
    let is_involved =
        |request: &&Value| request["method"] == "tools/call" || request["headers"]["last-event-id"] == "e1";
    let times: Vec<_> = seen.iter().filter(is_involved).map(|request| request["at"].as_f64().unwrap()).collect();
    assert_eq!(times.len(), 3);
    assert!(times.windows(2).all(|pair| pair[1] - pair[0] >= 395.0), "retry: 400 was not respected: {times:?}");
}

#[test]
fn a_redirect_is_followed_in_plain_sight() {
    let (run, merak, _) = call("redirect");
    run.ok().prints("fine").says("HTTP 307 redirects to");
    assert_eq!(merak.rows("method:tools/call").len(), 2);
    assert_eq!(merak.rows("method:tools/call is:warning").len(), 1);
    call("redirect-loop").0.exits(1).says("more than 5 times");
}

#[test]
fn a_redirect_carries_no_header_to_another_origin() {
    let elsewhere = start("plain");
    let first = HttpServer::start("faulty-http.mjs", &["redirect", &elsewhere.url]);
    let args = ["call", "ok", "--header", "Authorization: Bearer sesame-0123456789", "--header", "X-Tenant: acme"];
    Merak::new().run(&args, &first.target()).ok().says("another origin");
    let has =
        |server: &HttpServer, name: &str| server.seen().iter().any(|request| request["headers"].get(name).is_some());
    assert!(has(&first, "authorization") && !has(&first, "mcp-session-id"));
    assert!(!has(&elsewhere, "authorization") && !has(&elsewhere, "x-tenant"));

    let calls = || elsewhere.seen().iter().filter(|request| request["method"] == "tools/call").count();
    let with_secret = Merak::new().run(&["call", "ok", "password=Tr0ub4dor-zz93"], &first.target());
    with_secret.exits(1).says("would carry credentials");
    assert_eq!(calls(), 1);
}

#[test]
fn a_refusal_and_a_closed_port_have_their_exit_codes() {
    call("unauthorized").0.exits(3).says("401");
    let closed = start("plain").target();
    Merak::new().run(&["list", "tools"], &closed).exits(4).says("cannot be reached").says("reach the server");
}

#[test]
fn a_server_that_is_held_by_the_get_stream_is_diagnosed() {
    let (merak, server) = (Merak::new(), start("one-worker"));
    let held = merak.run(&["call", "ok", "--timeout", "3"], &server.target()).exits(1);
    held.says("pending: tools/call ok").says("open: GET stream").says("--no-get-stream");
    merak.run(&["call", "ok", "--no-get-stream"], &server.target()).ok().prints("fine");
}
