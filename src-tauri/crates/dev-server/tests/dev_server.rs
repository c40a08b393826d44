//! The real program, asked as its page would ask and as others might.
#![allow(clippy::disallowed_methods, reason = "these processes are no part of the product")]

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

const PAGE: &str = "http://127.0.0.1:5173";

struct DevServer {
    process: Child,
    home: tempfile::TempDir,
    port: u16,
    token: String,
}

struct Answer {
    status: u16,
    head: String,
    body: Value,
}

impl DevServer {
    fn start() -> Self {
        let home = tempfile::tempdir().unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_merak-dev-server"));
        command.args(["--page-port", "5173"]).env("MERAK_HOME", home.path()).env("MERAK_SECRETS", "file");
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (port, token) = line.strip_prefix(&format!("Open {PAGE}/#port=")).unwrap().split_once("&token=").unwrap();
        Self { process, home, port: port.parse().unwrap(), token: token.into() }
    }

    /// Sends the page's own headers, but for `changed`. An empty value leaves that header out.
    fn ask(&self, request_line: &str, changed: &[(&str, &str)], body: &Value) -> Answer {
        let (host, bearer, body) =
            (format!("127.0.0.1:{}", self.port), format!("Bearer {}", self.token), body.to_string());
        let mut request = format!("{request_line} HTTP/1.1\r\nconnection: close\r\ncontent-length: {}\r\n", body.len());
        for (name, usual) in [("host", host.as_str()), ("origin", PAGE), ("authorization", &bearer)] {
            let value = changed.iter().find(|(other, _)| *other == name).map_or(usual, |(_, value)| value);
            if !value.is_empty() {
                request += &format!("{name}: {value}\r\n");
            }
        }
        let mut stream = TcpStream::connect(&host).unwrap();
        stream.write_all(format!("{request}\r\n{body}").as_bytes()).unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        let (head, body) = response.split_once("\r\n\r\n").unwrap();
        Answer {
            status: head[9..12].parse().unwrap(),
            head: head.into(),
            body: serde_json::from_str(body).unwrap_or_default(),
        }
    }

    fn set_budget(&self, changed: &[(&str, &str)]) -> Answer {
        let command = json!({ "command": "settings_set", "input": { "settings": { "captureBudgetMib": 77 } } });
        self.ask("POST /rpc", changed, &command)
    }

    fn has_settings(&self) -> bool {
        self.home.path().join("settings.json").exists()
    }
}

impl Drop for DevServer {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[test]
fn only_its_own_page_with_the_token_runs_a_command() {
    let (server, another) = (DevServer::start(), DevServer::start());
    let rebound = format!("rebound.invalid:{}", server.port);
    let [short, foreign] = [&server.token[..31], &another.token].map(|token| format!("Bearer {token}"));
    for (header, value, status) in [
        ("authorization", "", 401),
        ("authorization", "Bearer", 401),
        ("authorization", short.as_str(), 401),
        ("authorization", foreign.as_str(), 401),
        ("host", rebound.as_str(), 403),
        ("host", "127.0.0.1:5173", 403),
        ("origin", "", 403),
        ("origin", "null", 403),
        ("origin", "https://site.invalid", 403),
        ("origin", "http://127.0.0.1:51730", 403),
        ("origin", "http://app-1.localhost:5173", 403),
    ] {
        let answer = server.set_budget(&[(header, value)]);
        assert_eq!(answer.status, status, "{header}: {value}");
        assert_eq!(answer.head.contains("access-control-allow-origin"), status == 401, "{header}: {value}");
        assert!(!server.has_settings(), "{header}: {value}");
    }
    assert_eq!(server.set_budget(&[]).status, 200);
    assert!(server.has_settings());
}

#[test]
fn a_preflight_needs_no_token_and_runs_nothing() {
    let server = DevServer::start();
    let answer = server.ask("OPTIONS /rpc", &[("authorization", "")], &json!({ "command": "servers", "input": {} }));
    assert_eq!((answer.status, answer.body), (204, Value::Null));
    assert!(answer.head.contains(&format!("access-control-allow-origin: {PAGE}\r\n")));
}

#[test]
fn bad_requests_are_told_the_cause() {
    let server = DevServer::start();
    for (request_line, body, status, cause) in [
        ("POST /rpc", json!({ "command": "dance", "input": {} }), 200, "dance"),
        ("POST /rpc", json!({ "input": {} }), 400, "command"),
        ("GET /rpc", json!({}), 404, "POST /rpc"),
    ] {
        let answer = server.ask(request_line, &[], &body);
        assert_eq!(answer.status, status);
        assert!(answer.body["failure"]["message"].as_str().unwrap().contains(cause), "{}", answer.body);
    }
}

#[test]
fn each_tab_hears_of_a_change_however_late_it_asks() {
    let server = DevServer::start();
    let next = |seen: &Value| server.ask("POST /changes", &[], seen).body["output"].take();
    let before = next(&json!({}));
    server.ask("POST /rpc", &[], &json!({ "command": "timeline_clear", "input": {} }));
    for _tab in 0..2 {
        let mut counts = next(&before);
        while counts["timeline"] == before["timeline"] {
            counts = next(&counts);
        }
        assert!(counts["timeline"].as_u64() > before["timeline"].as_u64());
    }
}
