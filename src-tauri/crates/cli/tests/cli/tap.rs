//! The tap changes nothing, and records everything.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use crate::support::{HttpServer, Merak, Run, eventually, in_tests, node};

/// Plays a host with the official client, against a URL or a command.
pub fn host(merak: &Merak, calls: &Value, target: &[String]) -> Value {
    let mut host = Command::new("node");
    host.arg(in_tests("fixtures/sdk-host.mjs"))
        .arg(calls.to_string())
        .args(target)
        .env("MERAK_HOME", merak.home.path());
    Run::from(host.output().unwrap()).ok().json()
}

/// A `merak` command line for a host to start.
pub fn as_server(args: &[&str], rest: &[String]) -> Vec<String> {
    [env!("CARGO_BIN_EXE_merak")].iter().chain(args).map(|word| word.to_string()).chain(rest.to_vec()).collect()
}

pub fn everything() -> Vec<String> {
    node("node_modules/@modelcontextprotocol/server-everything/dist/index.js", &["stdio"])
}

pub fn calls() -> Value {
    let long = json!({ "name": "trigger-long-running-operation", "arguments": { "duration": 0.3, "steps": 3 } });
    json!([long, { "name": "echo", "arguments": { "message": "through" } }])
}

fn check_conversation(merak: &Merak, outcome: &Value) {
    assert_eq!(outcome["results"][1]["content"][0]["text"], "Echo: through");
    assert!(outcome["progress"].as_u64().unwrap() >= 2, "progress was held back");
    eventually("the call is recorded", || merak.rows("name:echo is:ok Echo").len() == 1);
    assert_eq!(merak.rows("is:error,warning"), [""; 0]);
}

struct UrlTap(Child, String);

impl UrlTap {
    fn start(merak: &Merak, server: &HttpServer) -> Self {
        let mut child = merak.command(&["tap"], &server.target()).spawn().unwrap();
        let url = BufReader::new(child.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        Self(child, url)
    }

    fn authority(&self) -> &str {
        self.1.split('/').nth(2).unwrap()
    }

    /// The response's head and body. HTTP/1.0 has the body come without chunk framing.
    fn post(&self, path: &str, headers: &str, body: &[u8]) -> (String, Vec<u8>) {
        let mut stream = TcpStream::connect(self.authority()).unwrap();
        let head = format!("POST {path} HTTP/1.0\r\n{headers}content-length: {}\r\n\r\n", body.len());
        stream.write_all(&[head.as_bytes(), body].concat()).unwrap();
        let mut response = Vec::new();
        stream.read_to_end(&mut response).unwrap();
        let body = response.split_off(response.windows(4).position(|bytes| bytes == b"\r\n\r\n").unwrap() + 4);
        (String::from_utf8(response).unwrap(), body)
    }
}

impl Drop for UrlTap {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn the_official_client_works_through_the_stdio_tap() {
    let merak = Merak::new();
    check_conversation(&merak, &host(&merak, &calls(), &as_server(&["tap"], &everything())));
}

#[test]
fn the_official_client_works_through_the_url_tap_over_both_transports() {
    for transport in ["streamableHttp", "sse"] {
        let (merak, server) = (Merak::new(), HttpServer::start("everything.mjs", &[transport]));
        let tap = UrlTap::start(&merak, &server);
        check_conversation(&merak, &host(&merak, &calls(), std::slice::from_ref(&tap.1)));
        assert!(merak.raw("name:echo").contains("authorization: [masked:authorization]"));
        assert_eq!(merak.files_holding("host-token"), [""; 0]);
    }
}

fn for_any_bytes(check: impl Fn(Vec<u8>)) {
    let piece = prop_oneof![
        any::<Vec<u8>>(),
        Just(b"\r\n\n".to_vec()),
        Just(br#"data: {"jsonrpc":"2.0","id":1,"result":{"n":1.10}}"#.to_vec()),
        (0..200_000usize).prop_map(|length| vec![b'x'; length]),
    ];
    let config = Config { cases: 24, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() };
    let checked = TestRunner::new(config).run(&prop::collection::vec(piece, 0..6), |pieces| {
        check(pieces.concat());
        Ok(())
    });
    checked.unwrap();
}

#[cfg(unix)]
fn tap_script(merak: &Merak, options: &[&str], script: &str, input: &[u8]) -> std::process::Output {
    let args = [&["tap"], options, &["--", "sh", "-c", script]].concat();
    let mut child = merak.command(&args, &[]).stdin(std::process::Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    })
}

#[cfg(unix)]
#[test]
fn bytes_out_equal_bytes_in_on_stdio_and_so_do_the_recorded_ones() {
    let merak = Merak::new();
    for_any_bytes(|bytes| {
        assert!(tap_script(&merak, &[], "cat >&2", &bytes).stderr == bytes);
        assert!(tap_script(&merak, &[], "cat", &bytes).stdout == bytes);
        let records = merak.records("");
        let from_server = records.iter().filter(|record| record["channel"] == "stdio" && record["direction"] == "in");
        let recorded: String = from_server.map(|record| record["raw"].as_str().unwrap()).collect();
        assert!(recorded == String::from_utf8_lossy(&bytes));
    });
}

#[test]
fn bytes_out_equal_bytes_in_over_http() {
    let (merak, server) = (Merak::new(), HttpServer::start("mirror-http.mjs", &[]));
    let tap = UrlTap::start(&merak, &server);
    for_any_bytes(|bytes| {
        for kind in ["application/json", "text/event-stream"] {
            let (head, body) =
                tap.post("/mcp?a=1", &format!("host: {}\r\ncontent-type: {kind}\r\n", tap.authority()), &bytes);
            assert!(head.contains(" 201 ") && head.contains("x-path: /mcp?a=1") && body == bytes, "{head}");
        }
    });
}

#[test]
fn a_redirect_on_the_servers_origin_leads_through_the_tap() {
    let (merak, server) = (Merak::new(), HttpServer::start("faulty-http.mjs", &["redirect"]));
    let tap = UrlTap::start(&merak, &server);
    let host = Merak::new().run(&["call", "ok"], &["--url".into(), tap.1.clone()]);
    host.ok().prints("fine").says(&format!("redirects to {}/", tap.1));
    eventually("the reply", || merak.raw("method:tools/call").contains("fine"));
}

#[test]
fn a_host_that_hangs_up_has_cancelled_its_call_and_the_reply_was_not_tested() {
    let (merak, server) = (Merak::new(), HttpServer::start("modern-server.mjs", &["http"]));
    let tap = UrlTap::start(&merak, &server);
    let (hosts_merak, call) = (Merak::new(), ["call", "wait", "--protocol", "2026-07-28", "--url", &tap.1]);
    let mut host = hosts_merak.command(&call, &[]).spawn().unwrap();
    eventually("the call", || {
        merak
            .command(&["log", "last"], &[])
            .output()
            .is_ok_and(|log| String::from_utf8_lossy(&log.stdout).contains("tools/call"))
    });
    host.kill().and_then(|()| host.wait()).unwrap();
    eventually("the call is cancelled", || merak.rows("is:cancelled method:tools/call").len() == 1);
    assert_eq!(merak.rows("is:cancelled").len(), 1);
    merak.run(&["check", "last", "--all"], &[]).prints("The host cancelled tools/call wait");
}

#[test]
fn a_host_that_leaves_a_stream_after_its_reply_has_cancelled_nothing() {
    let (merak, server) = (Merak::new(), HttpServer::start("turning-away-http.mjs", &["lingers", "tools/call"]));
    let tap = UrlTap::start(&merak, &server);
    Merak::new().run(&["call", "ok", "--url", &tap.1], &[]).ok();
    eventually("the tap has seen it leave", || merak.raw("").contains("closed the request's connection"));
    assert_eq!(merak.rows("method:tools/call is:ok fine").len(), 1);
}

#[test]
fn a_replay_declares_what_the_tapped_host_did_and_so_is_offered_the_same_tools() {
    let merak = Merak::new();
    host(&merak, &json!([]), &as_server(&["tap"], &everything()));
    merak.run(&["replay", "last", "--against"], &everything()).ok().prints("same    tools/list");
}

#[test]
fn a_capture_with_hosts_of_both_eras_answers_a_modern_client_in_its_own() {
    let (merak, server) = (Merak::new(), HttpServer::start("modern-server.mjs", &["http"]));
    let tap = UrlTap::start(&merak, &server);
    for (first, revision) in [("a=1", "2025-11-25"), ("a=2", "2026-07-28")] {
        Merak::new().run(&["call", "add", first, "b=1", "--protocol", revision, "--url", &tap.1], &[]).ok();
    }
    eventually("both are recorded", || merak.rows("name:add is:ok").len() == 2);
    let file = merak.home.path().join("both.jsonl").display().to_string();
    merak.run(&["export", "last", &file], &[]).ok();
    let replaying = [vec!["--".into()], as_server(&["replay", &file], &[])].concat();
    let result = merak.run(&["call", "add", "a=1", "b=1", "--json"], &replaying).ok().json();
    assert_eq!([&result["resultType"], &result["content"][0]["text"]], ["complete", "2"]);
}

#[test]
fn the_url_tap_refuses_other_hosts_origins_and_paths() {
    let (merak, server) = (Merak::new(), HttpServer::start("faulty-http.mjs", &["plain"]));
    let tap = UrlTap::start(&merak, &server);
    let own = format!("host: {}\r\n", tap.authority());
    for (path, headers, status) in [
        ("/mcp", own.replace("127.0.0.1", "rebound.example"), " 403 "),
        ("/mcp", String::new(), " 403 "),
        ("/mcp", format!("{own}origin: https://page.example\r\n"), " 403 "),
        ("/mcp", format!("{own}origin: null\r\n"), " 403 "),
        ("/elsewhere", own.clone(), " 404 "),
    ] {
        assert!(tap.post(path, &headers, b"{}").0.contains(status), "{path} {headers}");
    }
    assert_eq!(server.seen().len(), 0);
    drop(server);
    assert!(tap.post("/mcp", &own, b"{}").0.contains(" 502 "));
}

#[cfg(unix)]
#[test]
fn the_exit_code_and_signals_pass_and_nothing_is_buffered() {
    use std::os::unix::process::ExitStatusExt;
    let merak = Merak::new();
    assert_eq!(tap_script(&merak, &[], "exit 42", b"").status.code(), Some(42));
    assert_eq!(
        tap_script(&merak, &[], "kill -s USR2 $$", b"").status.signal(),
        Some(if cfg!(target_os = "linux") { 12 } else { 31 })
    );

    let script = "trap 'printf bye; exit 3' TERM; printf hi; while :; do sleep 0.05; done";
    let mut child =
        merak.command(&["tap", "--", "sh", "-c", script], &[]).stdin(std::process::Stdio::piped()).spawn().unwrap();
    let mut greeting = [0; 2];
    child.stdout.as_mut().unwrap().read_exact(&mut greeting).unwrap();
    crate::support::signal(&child, "TERM");
    let ended = Run::from(child.wait_with_output().unwrap()).exits(3);
    assert_eq!((&greeting, ended.stdout.as_str()), (b"hi", "bye"));
}

#[cfg(unix)]
#[test]
fn a_failure_to_record_does_not_disturb_the_traffic() {
    let output = tap_script(&Merak::new(), &["--capture", "/no/such/folder/a.merak"], "cat", b"one\ntwo");
    assert_eq!(Run::from(output).ok().says("not recorded whole").stdout, "one\ntwo");
}

#[test]
fn two_clients_that_use_the_same_ids_get_their_own_rows_and_their_own_replay() {
    for mode in ["sessions", "none"] {
        let (merak, server) = (Merak::new(), HttpServer::start("meeting-http.mjs", &[mode]));
        let tap = UrlTap::start(&merak, &server);
        let own = format!("host: {}\r\n", tap.authority());
        let post = |headers: &str, method: &str, params: Value| {
            let request = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
            tap.post("/mcp", headers, request.to_string().as_bytes()).0
        };
        std::thread::scope(|scope| {
            for who in ["alice", "bob"] {
                let greeted = post(&own, "initialize", json!({ "protocolVersion": "2025-11-25" }));
                let session = greeted.lines().find(|line| line.starts_with("mcp-session-id"));
                let headers = own.clone() + &session.map(|line| format!("{line}\r\n")).unwrap_or_default();
                scope.spawn(move || {
                    post(&headers, "tools/call", json!({ "name": "balance", "arguments": { "who": who } }))
                });
                eventually("the call has arrived", || server.seen().contains(&json!(who)));
            }
        });
        eventually("both replies are recorded", || merak.rows("name:balance is:ok").len() == 2);
        let capture = merak.home.path().join("two.jsonl").display().to_string();
        merak.run(&["export", "last", &capture], &[]).ok();
        for (number, (who, row)) in (1..).zip(["alice", "bob"].into_iter().zip(merak.rows("name:balance"))) {
            assert!(row.contains(&format!("{who}  balance of {who}")), "{row}");
            assert_eq!(row.contains(&format!("client {number}")), mode == "sessions", "{row}");
            let replay = [vec!["--".into()], as_server(&["replay", &capture], &[])].concat();
            merak.run(&["call", "balance", &format!("who={who}")], &replay).ok().prints(&format!("balance of {who}"));
        }
    }
}
