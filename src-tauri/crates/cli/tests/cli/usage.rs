//! Mistakes on the command line, exit codes, and `merak log`.

use crate::support::{Merak, faulty};

#[test]
fn a_mistake_is_named_and_exits_with_one() {
    let merak = Merak::new();
    let fails = |args: &[&str], cause| merak.run(args, &[]).exits(1).says(cause);
    fails(&["list", "tools"], "No server is named");
    fails(&["list", "stars", "--", "true"], "possible values");
    fails(&["call", "ok", "novalue", "--", "true"], "KEY=VALUE");
    fails(&["call", "ok", "--args", r#"{"a":2,}"#, "--", "true"], "line 1 column 8");
    fails(&["call", "ok", "--args", "[]", "--", "true"], "must be a JSON object");
    fails(&["list", "tools", "--url", "localhost:3000/mcp"], "must start with http://");
    fails(&["list", "tools", "--timeout", "0", "--", "true"], "time-out of 0");
    fails(&["list", "tools", "--timeout", "1e300", "--", "true"], "30 days");
    fails(&["list", "tools", "--protocol", "2020-01-01", "--", "true"], "2026-07-28 or auto");
    fails(&["log", "last"], "There is no capture");
    fails(&["log", "last", "--filter", "duration:>soon"], "not a bound");
    fails(&["open", "nothing.merak"], "There is no capture nothing.merak");
    merak.run(&["--help"], &[]).ok().prints("Usage");
}

#[test]
fn each_commands_help_begins_with_what_the_overview_says_of_it() {
    let merak = Merak::new();
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let overview = merak.run(&["--help"], &[]).ok().stdout;
    let listed = overview.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names: Vec<_> = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next()).collect();
    assert!(names.contains(&"open"));
    for name in names.into_iter().filter(|name| !["", "help"].contains(name)) {
        let help = merak.run(&[name, "-h"], &[]).ok().stdout;
        let about = words(help.split("Usage:").next().unwrap());
        assert!(words(&overview).contains(&format!("{name} {about}")), "{name}: {about}");
    }
}

#[test]
fn a_tools_error_and_a_protocol_error_exit_differently() {
    let merak = Merak::new();
    assert_eq!(merak.run(&["call", "fail", "--json"], &faulty(&[])).exits(5).json()["isError"], true);
    merak.run(&["call", "refuse"], &faulty(&[])).exits(1).says("-32602 Bad arguments");
    merak.run(&["call", "missing"], &faulty(&[])).exits(5).says("lists no tool");
}

#[test]
fn a_capture_is_one_file_that_opens_by_path_and_grows_by_appending() {
    let (merak, folder) = (Merak::new(), tempfile::tempdir().unwrap());
    let path = folder.path().join("a call.db").display().to_string();
    for _ in 0..2 {
        merak.run(&["call", "ok", "--capture", &path], &faulty(&[])).ok();
    }
    let log = merak.run(&["log", &path, "--json"], &[]).ok();
    let records: Vec<serde_json::Value> = log.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!((1..).zip(&records).all(|(seq, record)| record["seq"] == seq && record["time"].is_string()));
    assert_eq!(merak.run(&["log", &path, "--filter", "name:ok FINE"], &[]).ok().stdout.lines().count(), 3);
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_file_that_is_no_capture_is_left_untouched() {
    let merak = Merak::new();
    let path = merak.home.path().join("notes.txt").display().to_string();
    std::fs::write(&path, "Not a database, but somebody's work.").unwrap();
    merak.run(&["call", "ok", "--capture", &path], &faulty(&[])).exits(1).says("not a Merak capture");
    merak.run(&["log", &path], &[]).exits(1).says("not a Merak capture");
    assert_eq!(std::fs::read_to_string(path).unwrap(), "Not a database, but somebody's work.");
}
