//! What breaks for a moment is tried again in plain sight, and what a server has ended is not waited for.

use std::io::{BufRead, BufReader};

use crate::support::{HttpServer, Merak, Run, eventually};
use crate::workbench::Bench;

fn run(args: &[&str], mode: &[&str]) -> (Run, Merak, HttpServer) {
    let (merak, server) = (Merak::new(), HttpServer::start("awkward-http.mjs", mode));
    (merak.run(args, &server.target()), merak, server)
}

fn count(server: &HttpServer, method: &str) -> usize {
    server.seen().iter().filter(|request| request["method"] == method).count()
}

#[test]
fn a_probe_that_is_refused_for_want_of_a_session_falls_back() {
    for status in ["401", "403"] {
        for oauth in [&[][..], &["--no-oauth"]] {
            let (run, merak, _server) = run(&[&["call", "ok"], oauth].concat(), &["guarded", status]);
            run.ok().prints("fine");
            assert_eq!(merak.rows("is:error"), [""; 0]);
        }
    }
}

#[test]
fn a_watch_goes_on_in_a_new_session_and_after_a_passing_failure() {
    for (status, sessions) in [("404", 2), ("503", 1), ("429", 1)] {
        let (run, merak, server) = run(&["watch", "note://a", "--count", "1"], &["get", status]);
        run.ok().says("update 1");
        assert_eq!((count(&server, "initialize"), count(&server, "resources/subscribe")), (sessions, sessions));
        assert!(merak.rows("is:error").concat().contains(&format!("HTTP {status}")));
    }
}

#[test]
fn a_watch_ends_when_its_stream_is_refused_for_good() {
    run(&["watch", "note://a"], &["get", "403"]).0.exits(1).says("The server ended the subscription");
}

#[test]
fn a_watch_says_so_when_no_stream_could_bring_its_updates() {
    let (merak, server) = (Merak::new(), HttpServer::start("awkward-http.mjs", &["plain"]));
    let mut watch = merak.command(&["watch", "note://a"], &server.target()).spawn().unwrap();
    eventually("it is noted", || merak.run(&["log", "last"], &[]).stdout.contains("offers no GET stream"));
    watch.kill().unwrap();
    watch.wait().unwrap();
}

#[test]
fn a_watch_says_what_is_wrong_with_a_read() {
    let server = HttpServer::start("turning-away-http.mjs", &["500", "none"]);
    Merak::new().run(&["watch", "note://a", "--count", "0"], &server.target()).says("result.contents");
}

#[test]
fn a_server_without_a_route_for_get_keeps_its_session() {
    let (run, _merak, server) = run(&["call", "ok"], &["no-get-route"]);
    assert!(!run.ok().stderr.contains("session"));
    assert_eq!(count(&server, "initialize"), 1);
}

#[test]
fn a_call_is_resumed_through_failures_and_empty_polls() {
    for statuses in ["503,502", "200,200,200,200,200,200,200,200"] {
        let (run, _merak, server) = run(&["call", "ok", "--no-get-stream"], &["resume", statuses]);
        run.ok().prints("resumed");
        assert_eq!(count(&server, "tools/call"), 1);
    }
    run(&["call", "ok", "--no-get-stream"], &["resume", "405"]).0.exits(1).says("HTTP 405");
    run(&["call", "ok", "--no-get-stream"], &["resume", "404"]).0.exits(1).says("session has expired");
}

#[test]
fn polling_ends_at_the_time_limit() {
    let polls = ["200"; 1000].join(",");
    let (run, ..) = run(&["call", "ok", "--no-get-stream", "--timeout", "3"], &["resume", &polls]);
    run.exits(1).says("Timed out: tools/call ok");
}

#[test]
fn a_watch_outlasts_a_server_that_reloads_itself() {
    let server = HttpServer::start("reloading-http.mjs", &[]);
    Merak::new().run(&["watch", "note://a", "--count", "1"], &server.target()).ok().says("update 1").prints("new");
}

#[test]
fn a_watch_reads_what_changed_during_a_break_and_ends_if_the_server_no_longer_agrees() {
    let merak = Merak::new();
    for (fixture, mode, text) in [("reloading-http.mjs", "quiet", "new"), ("awkward-http.mjs", "unheard", "changed")] {
        let quiet = HttpServer::start(fixture, &[mode]);
        let mut watch = merak.command(&["watch", "note://a"], &quiet.target()).spawn().unwrap();
        assert!(BufReader::new(watch.stdout.take().unwrap()).lines().any(|line| line.unwrap() == text));
        watch.kill().unwrap();
        watch.wait().unwrap();
    }
    let forgetful = HttpServer::start("reloading-http.mjs", &["forgetful"]);
    merak.run(&["watch", "note://a"], &forgetful.target()).exits(1).says("ended the subscription");
}

#[test]
fn the_window_has_the_new_list_of_a_server_that_reloads_itself() {
    let (bench, server) = (Bench::new(), HttpServer::start("reloading-http.mjs", &[]));
    bench.connect("a", &server.target());
    eventually("the new tool is listed", || bench.keys("a") == ["new"]);
}
