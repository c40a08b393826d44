//! A profile with a command and a URL: Merak starts the process, and then talks to it over HTTP.

use std::net::{TcpListener, TcpStream};

use serde_json::json;

use crate::support::{Merak, eventually, node};
use crate::workbench::Bench;

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

fn url_of(port: u16) -> Vec<String> {
    vec!["--url".into(), format!("http://127.0.0.1:{port}/mcp")]
}

fn tracker(port: u16) -> Vec<String> {
    [url_of(port), node("fixtures/tracker-server.mjs", &[&port.to_string()])].concat()
}

#[test]
fn the_command_is_started_its_output_is_recorded_and_it_ends_with_the_connection() {
    let (merak, port) = (Merak::new(), free_port());
    merak.run(&["call", "get_issue", "issue_id=x", "--env", "API_KEY=Zq9x7Lm2Vb8Kd4Tn6Rw1"], &tracker(port)).exits(5);
    let written = merak.raw("is:stderr");
    assert!(written.contains("Listening\n") && written.contains("KeyError: 'x' with [masked:API_KEY]"), "{written}");
    assert_eq!(merak.rows("method:stopped").len(), 1);
    assert!(TcpStream::connect(("127.0.0.1", port)).is_err());
}

#[test]
fn a_snapshot_tries_each_revision_while_the_command_runs() {
    let snapshot = Merak::new().run(&["snapshot"], &tracker(free_port())).ok();
    snapshot.prints("supportedVersions");
}

#[test]
fn a_check_makes_all_its_probes_while_the_command_runs() {
    let port = free_port();
    let report = Merak::new().run(&["check", "--json"], &tracker(port)).json();
    let mut checks = report["checks"].as_array().unwrap().iter();
    assert_eq!(checks.find(|check| check["rule"] == "unknown-revision").unwrap()["outcome"], "passed", "{report}");
    assert!(!report.to_string().contains("did not reach"), "{report}");
    assert!(TcpStream::connect(("127.0.0.1", port)).is_err());
}

#[test]
fn a_command_that_never_serves_its_url_says_why() {
    let merak = Merak::new();
    std::fs::write(merak.home.path().join("plan"), "broken").unwrap();
    let folder = merak.home.path().to_str().unwrap();
    merak
        .run(&["list", "tools", "--cwd", folder], &tracker(free_port()))
        .says("exited with code 1")
        .says("SyntaxError");
    let on_stdio = [url_of(free_port()), node("fixtures/tracker-server.mjs", &[])].concat();
    merak.run(&["list", "tools", "--timeout", "0.5"], &on_stdio).says("nothing listens at 127.0.0.1:");
    let leaving = [url_of(free_port()), ["--", "node", "-e", ""].map(Into::into).into()].concat();
    merak.run(&["list", "tools"], &leaving).says("must stay in the foreground");
}

#[test]
fn the_window_owns_the_process_through_a_crash_and_a_restart_and_the_command_line_shares_it() {
    let (bench, port) = (Bench::new(), free_port());
    bench.connect("a", &tracker(port));
    bench.merak.run(&["call", "list_issues", "--server", "a"], &[]).ok().prints("ACME-4").says("was not started");
    assert_eq!(bench.merak.rows("is:warning \"was not started\"").len(), 1);
    bench.merak.run(&["call", "list_issues", "--server", "a", "--env", "MODE=x"], &[]).exits(1).says("Another process");

    bench.merak.run(&["profile", "add", "twin"], &tracker(port)).ok();
    bench.ask("server_connect", json!({ "server": "twin" }));
    eventually("the twin is refused", || bench.server("twin")["state"] == "failed");
    assert!(bench.server("twin")["failure"]["message"].as_str().unwrap().starts_with("Another process listens"));

    assert_eq!(bench.call("a", "crash")["state"], "failed");
    eventually("the crash shows", || bench.server("a")["failure"]["exit"] == "exit 3");
    bench.ask("server_connect", json!({ "server": "a" }));
    eventually("it runs again", || bench.server("a")["state"] == "connected");
    assert_eq!(bench.call("a", "list_issues")["state"], "ok");
    bench.ask("server_disconnect", json!({ "server": "a" }));
    assert!(TcpStream::connect(("127.0.0.1", port)).is_err());
}

#[test]
fn a_crash_in_a_call_is_the_servers_and_not_the_networks() {
    Merak::new().run(&["call", "crash"], &tracker(free_port())).exits(1).says("exited with code 3");
}
