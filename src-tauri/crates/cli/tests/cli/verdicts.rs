//! `check` against the server in `tests/fixtures/verdicts`, one fault at a time, and against the official clients.

use std::collections::BTreeMap;
use std::process::Command;

use serde_json::Value;

use crate::support::{HttpServer, Merak, Run, in_tests, node};

const SERVER: &str = "verdicts/server.mjs";
const SDKS: [&str; 2] = ["TypeScript SDK", "Python SDK"];

/// A fault of the fixture, and what is run against it.
struct Subject {
    merak: Merak,
    target: Vec<String>,
    _server: Option<HttpServer>,
}

impl Subject {
    fn stdio(fault: &str) -> Self {
        Self { merak: Merak::new(), target: node(&format!("fixtures/{SERVER}"), &[fault]), _server: None }
    }

    fn http(fault: &str) -> Self {
        let server = HttpServer::start(SERVER, &[fault]);
        Self { merak: Merak::new(), target: server.target(), _server: Some(server) }
    }

    /// In a shell that has the variable and the file which two of the faults need.
    fn run(&self, args: &[&str]) -> Run {
        let folder = self.merak.home.path();
        std::fs::write(folder.join("depots.json"), "[]").unwrap();
        let mut command = self.merak.command(args, &self.target);
        command.env("PARCELS_TOKEN", "token-0123456789").current_dir(folder).output().unwrap().into()
    }

    /// A busy machine can make any start slow.
    fn check(&self, more: &[&str]) -> Run {
        self.run(&[&["check", "--json", "--mute", "slow-answer"], more].concat())
    }

    fn check_capture(&self) -> Run {
        self.merak.run(&["check", "last", "--json", "--mute", "slow-answer"], &[])
    }
}

/// As `error unknown-method`.
fn findings(report: &Value) -> Vec<String> {
    let describe =
        |found: &Value| format!("{} {}", found["severity"].as_str().unwrap(), found["rule"].as_str().unwrap());
    report["findings"].as_array().unwrap().iter().map(describe).collect()
}

fn entry<'r>(report: &'r Value, list: &str, key: &str, name: &str) -> &'r Value {
    report[list].as_array().unwrap().iter().find(|entry| entry[key] == name).unwrap()
}

fn verdict<'r>(report: &'r Value, host: &str) -> &'r str {
    entry(report, "hosts", "host", host)["verdict"].as_str().unwrap()
}

fn outcome<'r>(report: &'r Value, rule: &str) -> &'r str {
    entry(report, "checks", "rule", rule)["outcome"].as_str().unwrap()
}

/// Each case is a fault, its one finding, and part of that finding's message.
fn assert_found(subject: fn(&str) -> Subject, cases: &[(&str, &str, &str)]) {
    for (fault, finding, says) in cases {
        let subject = subject(fault);
        let report = subject.check(&[]).exits(if finding.starts_with("error") { 6 } else { 0 }).json();
        assert_eq!(findings(&report), [*finding], "{fault}: {}", report["findings"]);
        let message = report["findings"][0]["message"].as_str().unwrap();
        assert!(message.contains(says), "{fault}: {message}");
        assert_eq!(outcome(&report, finding.split_once(' ').unwrap().1), "failed", "{fault}");
        assert_eq!(subject.check_capture().json(), report, "{fault}: its capture is judged otherwise");
    }
}

#[test]
fn a_sound_server_passes_each_probe_that_applies_and_no_tool_is_called() {
    let everywhere = ["unknown-method", "unknown-notification", "unknown-cursor", "string-id", "sdk-connection"];
    let cases = [
        (Subject::stdio("sound"), ["refused-ping", "unknown-revision", "second-client"], "foreign-origin"),
        (Subject::stdio("sound-app"), ["app-resource-missing", "app-domain", "unknown-resource"], "ended-session"),
        (Subject::stdio("sound-in-both-eras"), ["claimed-revision", "modern-only", "unknown-revision"], "refused-ping"),
        (Subject::http("sound-http"), ["foreign-origin", "missing-session", "ended-session"], "stdout-noise"),
    ];
    for (subject, passed, not_applicable) in cases {
        let report = subject.check(&["--strict"]).ok().json();
        assert_eq!(findings(&report), [""; 0], "{}", report["findings"]);
        everywhere.iter().chain(&passed).for_each(|rule| assert_eq!(outcome(&report, rule), "passed", "{rule}"));
        assert_eq!([outcome(&report, not_applicable), outcome(&report, "output-schema")], ["notApplicable", "notRun"]);
        assert!(report["hosts"].as_array().unwrap().iter().all(|host| host["verdict"] == "fits"));
        assert_eq!(subject.merak.rows("method:tools/call"), [""; 0]);
    }
}

#[test]
fn people_are_told_what_was_tested_and_what_was_not() {
    let run = Subject::stdio("sound").run(&["check"]).ok();
    run.prints("refused an unknown method with -32601")
        .prints("No tool was called")
        .prints("LIMITS CHECKED")
        .prints("not run");
}

#[test]
fn the_second_connection_opens_as_the_typescript_sdk_does() {
    let subject = Subject::stdio("sound");
    subject.check(&[]).ok();
    let sent = subject.merak.records("");
    let second: Vec<Value> = sent
        .iter()
        .filter(|record| record["direction"] == "out")
        .map(|record| record["raw"].as_str().unwrap())
        .skip_while(|line| !line.contains("merak-check"))
        .take(3)
        .map(|line| line.parse().unwrap())
        .collect();
    let opening: Vec<_> = second.iter().map(|message| format!("{} {}", message["method"], message["id"])).collect();
    assert_eq!(opening, [r#""initialize" 0"#, r#""notifications/initialized" null"#, r#""tools/list" 1"#]);
    assert_eq!(second[0]["params"]["capabilities"], serde_json::json!({}));
}

#[test]
fn unusual_requests_show_what_listening_does_not() {
    assert_found(
        Subject::stdio,
        &[
            ("no-ping", "error refused-ping", "refused ping"),
            ("answers-notifications", "error answered-notification", "After notifications/initialized"),
            ("exits-on-unknown-notification", "error unknown-notification", "No handler"),
            ("ignores-unknown-methods", "error unknown-method", "no answer"),
            ("accepts-unknown-methods", "error unknown-method", "with a result"),
            ("exits-on-unknown-cursor", "error unknown-cursor", "Not a page number"),
            ("numeric-ids-only", "error string-id", "under the id 1000001"),
            ("no-set-level", "error refused-capability", "declares logging"),
            ("invents-resources", "warning unknown-resource", "as if it were empty"),
        ],
    );
}

#[test]
fn other_clients_and_revisions_are_tried() {
    assert_found(
        Subject::stdio,
        &[
            ("ignores-id-zero", "error sdk-connection", "acts as the TypeScript SDK"),
            ("only-modern", "warning modern-only", "speaks only 2026-07-28"),
            ("claims-too-much", "error claimed-revision", "claims 2025-06-18"),
            ("takes-any-revision", "info unknown-revision", "agreed to"),
        ],
    );
}

#[test]
fn origins_sessions_and_a_second_client_are_tried_over_http() {
    assert_found(
        Subject::http,
        &[
            ("one-client-ever", "error second-client", "Initialized already"),
            ("newest-client-only", "error second-client", "the first one"),
            ("any-origin", "warning foreign-origin", "was served"),
            ("session-not-needed", "warning missing-session", "HTTP 200"),
            ("ended-session-400", "warning ended-session", "HTTP 400"),
        ],
    );
}

#[test]
fn each_apps_resource_is_read_and_judged() {
    assert_found(
        Subject::stdio,
        &[
            ("app-missing", "error app-resource-missing", "ui://parcels/card.html"),
            ("app-as-plain-html", "error app-mime-type", "text/html"),
            ("app-csp-on-tool", "warning app-meta-misplaced", "_meta.ui.csp"),
            ("app-domain", "warning app-domain", "https://parcels.example"),
        ],
    );
}

#[test]
fn what_a_host_refuses_fails_that_host_with_a_dated_source() {
    for (fault, host) in [
        ("draft-07-output", "Claude Desktop"),
        ("bracket-pattern", "DeepSeek API"),
        ("nullable-items", "Copilot CLI"),
        ("no-properties", "OpenAI API"),
        ("python-pattern", "TypeScript SDK"),
        ("app-domain", "claude.ai"),
    ] {
        let report = Subject::stdio(fault).check(&[]).ok().json();
        assert_eq!([verdict(&report, host), verdict(&report, "Windsurf")], ["fails", "fits"], "{fault}");
        assert!(report["findings"][0]["sources"].to_string().contains(", 2026-"), "{fault}");
    }
}

#[test]
fn the_rust_sdks_verdict_comes_from_its_own_types() {
    for (fault, expected) in [("hint-as-string", "fails"), ("null-description", "fits")] {
        assert_eq!(verdict(&Subject::stdio(fault).check(&[]).exits(6).json(), "Rust SDK"), expected, "{fault}");
    }
}

#[test]
fn a_server_is_started_as_the_host_would_start_it() {
    let needing = Subject::stdio("needs-variable");
    assert_eq!(outcome(&needing.check(&[]).ok().json(), "host-environment"), "notRun");
    let report = needing.check(&["--host", "codex", "--host", "claude-code"]).exits(6).json();
    assert_eq!(["Codex", "Claude Code", "Cursor"].map(|host| verdict(&report, host)), ["fails", "fits", "fits"]);
    assert!(report["findings"][0]["message"].as_str().unwrap().contains("without PARCELS_TOKEN"), "{report}");
    needing.check(&["--host", "codex", "--env", "PARCELS_TOKEN=token-in-the-config"]).ok();

    let reading = Subject::stdio("needs-folder");
    reading.check(&["--host", "codex"]).ok();
    assert_eq!(findings(&reading.check(&["--host", "claude-desktop"]).exits(6).json()), ["warning host-folder"]);
}

/// Why each fault makes a real client fail, if it does.
fn failures_of(mut client: Command) -> BTreeMap<String, Option<String>> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("depots.json"), "[]").unwrap();
    let run: Run = client.env("PARCELS_TOKEN", "token-0123456789").current_dir(&folder).output().unwrap().into();
    serde_json::from_value(run.ok().json()).unwrap()
}

#[test]
#[cfg_attr(windows, ignore = "needs the Python SDK")]
fn our_verdict_for_each_official_sdk_is_what_its_client_does() {
    let command = |program: &str, script: &str| {
        let mut command = Command::new(program);
        command.arg(in_tests(&format!("fixtures/verdicts/{script}")));
        command
    };
    let python =
        in_tests(if cfg!(windows) { "../target/python/Scripts/python.exe" } else { "../target/python/bin/python" });
    let real =
        [failures_of(command("node", "typescript-client.mjs")), failures_of(command(&python, "python_client.py"))];
    let faults = Run::from(command("node", "server.mjs").output().unwrap()).ok().json();

    let mut differences = Vec::new();
    for fault in faults.as_array().unwrap() {
        let name = fault["name"].as_str().unwrap();
        let subject = || if fault["isHttp"] == true { Subject::http(name) } else { Subject::stdio(name) };
        let mut reports = vec![subject().check(&["--host", SDKS[0], "--host", SDKS[1]]).json()];
        // A check calls no tool, so a fault in a result shows only in the capture of a call.
        if fault["isInResult"] == true {
            let called = subject();
            called.run(&["call", "track"]);
            reports.push(called.check_capture().json());
        }
        for (sdk, failures) in SDKS.iter().zip(&real) {
            let verdicts = || reports.iter().map(|report| verdict(report, sdk));
            let ours = verdicts().find(|verdict| *verdict == "fails").or(verdicts().find(|verdict| *verdict != "fits"));
            if ours != failures[name].as_ref().map(|_| "fails") {
                differences
                    .push(format!("{name}: we say {ours:?} of the {sdk}, whose failure is {:?}", failures[name]));
            }
        }
    }
    assert!(differences.is_empty(), "{differences:#?}");
}
