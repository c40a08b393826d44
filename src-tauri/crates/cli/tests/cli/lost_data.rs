//! Nothing is lost in silence: not to a full disk, a kill, the disk budget or a size limit.
#![cfg(unix)]

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use serde_json::json;

use crate::support::{Merak, Run, eventually, faulty, node, signal};

fn flooding() -> Vec<String> {
    node("fixtures/flooding-server.mjs", &[])
}

/// A tap around the flooding server, to which a host has sent one call.
fn tapped_call(merak: &Merak, tool: &str, count: usize) -> (Child, BufReader<ChildStdout>) {
    let mut tap = merak.command(&["tap"], &flooding()).stdin(Stdio::piped()).spawn().unwrap();
    let mut output = BufReader::new(tap.stdout.take().unwrap());
    let client = json!({ "name": "host", "version": "1" });
    let params = json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client });
    let greeting = json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params });
    writeln!(tap.stdin.as_mut().unwrap(), "{greeting}").unwrap();
    output.skip_until(b'\n').unwrap();
    let ready = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
    let params = json!({ "name": tool, "arguments": { "count": count } });
    let call = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
    writeln!(tap.stdin.as_mut().unwrap(), "{ready}\n{call}").unwrap();
    (tap, output)
}

fn set_budget(merak: &Merak, mebibytes: u32) {
    std::fs::write(merak.home.path().join("settings.json"), json!({ "captureBudgetMib": mebibytes }).to_string())
        .unwrap();
}

fn captures(merak: &Merak) -> Vec<std::fs::DirEntry> {
    std::fs::read_dir(merak.home.path().join("captures")).into_iter().flatten().flatten().collect()
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_cannot_be_written_fails_the_command_and_a_closed_pipe_does_not() {
    let merak = Merak::new();
    let (server, none) = (faulty(&[]), Vec::new());
    let inspector_cli = [&server[1..], &["--method".into(), "tools/list".into()]].concat();
    for (args, target) in [
        (&["call", "ok"][..], &server),
        (&["list", "tools"], &server),
        (&["cost", "--json"], &server),
        (&["snapshot"], &server),
        (&["--cli"], &inspector_cli),
        (&["log", "last"], &none),
        (&["log", "last", "--json"], &none),
        (&["export", "last"], &none),
        (&["--help"], &none),
    ] {
        let full = std::fs::File::create("/dev/full").unwrap();
        Run::from(merak.command(args, target).stdout(full).output().unwrap()).exits(1).says("No space left");
        let (_, closed) = std::io::pipe().unwrap();
        let quiet = Run::from(merak.command(args, target).stdout(closed).output().unwrap()).ok();
        assert!(!quiet.stderr.contains("written"), "{args:?}: {}", quiet.stderr);
    }
}

#[test]
fn a_named_capture_that_cannot_be_written_fails_the_command_and_says_so_when_it_is_read() {
    let merak = Merak::new();
    let mut limited = Command::new("sh");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 400; exec \"$@\"", "sh", env!("CARGO_BIN_EXE_merak")]);
    let capture = merak.home.path().join("named.merak").display().to_string();
    limited.args(["call", "notify", "count=3000", "--json", "--capture", &capture]).args(flooding());
    limited.env("MERAK_HOME", merak.home.path());
    Run::from(limited.output().unwrap()).exits(1).prints("sent").says("could not be written to");
    merak.run(&["log", &capture, "--filter", "name:nothing"], &[]).ok().says("The capture is incomplete");
    merak.run(&["export", &capture], &[]).ok().says("The capture is incomplete");
    assert!(!merak.run(&["check", &capture], &[]).exits(6).stdout.contains("fits"));
}

#[test]
fn a_tap_that_is_killed_after_a_flood_has_recorded_all_that_it_passed_on() {
    const COUNT: usize = 30_000;
    let merak = Merak::new();
    let (mut tap, output) = tapped_call(&merak, "notify", COUNT);
    let mut lines = output.lines();
    assert_eq!(lines.by_ref().take(COUNT + 1).count(), COUNT + 1);
    signal(&tap, "STOP");
    // However slow the machine, it is never more than a moment's worth behind.
    let recorded = merak.records("is:notification is:in").len();
    assert!(recorded >= COUNT - 1000, "only {recorded} are on disk");
    signal(&tap, "CONT");
    eventually("the reply is on disk", || merak.rows("method:tools/call is:ok").len() == 1);
    tap.kill().unwrap();
    tap.wait().unwrap();
    let log = merak.run(&["log", "last", "--filter", "is:notification is:in"], &[]).ok();
    assert_eq!((log.stdout.lines().count(), log.stderr.as_str()), (1 + COUNT, ""));
}

#[test]
fn a_tap_that_is_killed_within_a_message_leaves_a_capture_that_says_so() {
    let merak = Merak::new();
    let (mut tap, mut output) = tapped_call(&merak, "large", 20);
    output.read_exact(&mut [0; 1000]).unwrap();
    tap.kill().unwrap();
    tap.wait().unwrap();
    merak.run(&["log", "last"], &[]).ok().prints("The last records may be missing").says("incomplete");
    merak.run(&["check", "last"], &[]).exits(6).prints("may be missing");
}

#[test]
fn a_tap_ends_on_sigterm_though_its_host_has_stopped_reading() {
    use std::os::unix::process::ExitStatusExt;
    let merak = Merak::new();
    let (tap, mut output) = tapped_call(&merak, "large", 20);
    output.read_exact(&mut [0; 1000]).unwrap();
    // Time for the pipes to fill, without which this would pass for nothing.
    std::thread::sleep(Duration::from_millis(300));
    signal(&tap, "TERM");
    let tap = std::cell::RefCell::new(tap);
    eventually("the tap has ended", || tap.borrow_mut().try_wait().unwrap().is_some());
    assert_eq!(tap.into_inner().wait().unwrap().signal(), Some(15));
}

#[test]
fn a_flood_keeps_within_the_budget_and_the_user_is_told_what_went() {
    let merak = Merak::new();
    merak.run(&["call", "ok"], &faulty(&[])).ok();
    set_budget(&merak, 2);
    merak.run(&["call", "notify", "count=12000", "--json"], &flooding()).ok().says("disk budget of 2 MiB");
    let bytes: u64 = captures(&merak).iter().map(|file| file.metadata().unwrap().len()).sum();
    assert!(bytes <= 2 << 20 && captures(&merak).len() == 2, "{bytes} bytes in {:?}", captures(&merak));
    let log = merak.run(&["log", "last"], &[]).ok().says("were removed to keep within the disk budget");
    log.prints("initialize").prints("info 11999").prints("were removed");

    let (tap, output) = tapped_call(&merak, "notify", 12_000);
    assert_eq!(output.lines().take(12_001).count(), 12_001);
    Run::from(tap.wait_with_output().unwrap()).ok().says("disk budget of 2 MiB");
}

#[test]
fn a_message_past_the_limit_passes_a_tap_whole_and_is_not_the_servers_fault() {
    let merak = Merak::new();
    let (mut tap, mut output) = tapped_call(&merak, "large", 129);
    assert!(output.skip_until(b'\n').unwrap() > 129 << 20);
    drop(tap.stdin.take());
    Run::from(tap.wait_with_output().unwrap()).ok().says("Merak's limit of 128 MiB");
    assert_eq!(merak.rows("is:stray"), [""; 0]);
    let report = merak.run(&["check", "last", "--json"], &[]).json();
    let findings = report["findings"].as_array().unwrap();
    assert!(findings.iter().all(|finding| finding["side"] != "server"), "{findings:?}");
    assert!(findings.iter().any(|finding| finding["message"].as_str().unwrap().contains("128 MiB")), "{findings:?}");
}

#[cfg(target_os = "linux")]
#[test]
fn an_import_that_is_interrupted_leaves_no_file() {
    let merak = Merak::new();
    let record =
        json!({ "seq": 1, "time": "2026-01-01T00:00:00Z", "channel": "stderr", "direction": "in", "raw": "x" });
    let export = merak.home.path().join("long.jsonl");
    std::fs::write(&export, format!("{record}\n").repeat(300_000)).unwrap();
    let mut log = merak.command(&["log", export.to_str().unwrap()], &[]).spawn().unwrap();
    eventually("the import is under way", || {
        let files = std::fs::read_dir(format!("/proc/{}/fd", log.id())).unwrap().flatten();
        files.filter_map(|file| file.path().read_link().ok()).any(|file| file.to_string_lossy().ends_with("(deleted)"))
    });
    // Not SIGINT, which a test that runs as a background job passes on as ignored.
    signal(&log, "TERM");
    assert!(!log.wait().unwrap().success());
    assert_eq!(captures(&merak).len(), 0);
}
