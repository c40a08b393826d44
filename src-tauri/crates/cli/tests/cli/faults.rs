//! Kills, full disks and servers that flood or stall: nothing stored is lost, and the message names the cause.
#![cfg(target_os = "linux")]

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::support::{Merak, Run, eventually, faulty, node};

/// Runs `merak` from a shell, after `setup` and behind `launcher`.
fn confined(merak: &Merak, setup: &str, launcher: &str, args: &[&str], target: &[String]) -> Run {
    let inner = merak.command(args, target);
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{setup}; exec {launcher} \"$@\""), "sh"]).arg(inner.get_program());
    shell.args(inner.get_args()).envs(inner.get_envs().filter_map(|(name, value)| Some((name, value?))));
    shell.env("TMPDIR", merak.home.path().join("temporary")).output().unwrap().into()
}

/// Writes past `blocks` of 512 bytes fail, as they do on a full disk.
fn with_room_for(merak: &Merak, blocks: u32, args: &[&str], target: &[String]) -> Run {
    confined(merak, &format!("trap '' XFSZ; ulimit -f {blocks}"), "", args, target)
}

fn flood(count: &str) -> Vec<String> {
    node("fixtures/load-server.mjs", &["--flood", count])
}

fn profile_names(merak: &Merak) -> Vec<String> {
    let listed = merak.run(&["profile", "list", "--json"], &[]).ok().json();
    listed["mcpServers"].as_object().unwrap().keys().cloned().collect()
}

#[test]
fn a_low_limit_of_open_files_is_raised() {
    let words = ["load", "echo", "--connections", "8", "--requests", "8", "--yes"];
    confined(&Merak::new(), "ulimit -S -n 32", "", &words, &node("fixtures/racing-server.mjs", &["stdio"])).ok();
}

/// Asserts that the last capture holds the flood's first notifications without a gap, and counts them.
fn flood_so_far(merak: &Merak) -> usize {
    let records = merak.records("method:notifications/message");
    for (index, record) in records.iter().enumerate() {
        let frame: serde_json::Value = serde_json::from_str(record["raw"].as_str().unwrap()).unwrap();
        assert_eq!(frame["params"]["data"]["id"], index);
    }
    records.len()
}

#[test]
fn a_kill_in_mid_burst_leaves_a_whole_capture_and_no_server() {
    let merak = Merak::new();
    let mut child = merak.command(&["call", "flood"], &flood("9000000")).stderr(Stdio::null()).spawn().unwrap();
    let size = |entry: fs::DirEntry| entry.metadata().map_or(0, |file| file.len());
    let written =
        || fs::read_dir(merak.home.path().join("captures")).into_iter().flatten().flatten().map(size).sum::<u64>();
    eventually("the burst is being recorded", || written() > 3 << 20);
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(flood_so_far(&merak) > 0);
    let spawned: serde_json::Value = serde_json::from_str(&merak.raw("is:process")).unwrap();
    let state = || fs::read_to_string(format!("/proc/{}/stat", spawned["pid"].as_u64().unwrap()));
    eventually("the server is gone", || state().map_or(true, |stat| stat.contains(") Z ")));
}

#[test]
fn a_kill_while_saving_loses_no_profile() {
    let merak = Merak::new();
    // A large file takes long enough to write for some of the kills to land inside that.
    merak.run(&["profile", "add", "first"], &faulty(&[&"x".repeat(100_000)])).ok();
    let mut known = profile_names(&merak);
    for round in 0..40 {
        let mut child = merak.command(&["profile", "add", &format!("p{round}")], &faulty(&[])).spawn().unwrap();
        std::thread::sleep(Duration::from_micros(round * 700));
        child.kill().unwrap();
        child.wait().unwrap();
        let now = profile_names(&merak);
        assert!(now.starts_with(&known), "{known:?} became {now:?}");
        known = now;
    }
    merak.run(&["profile", "add", "last"], &faulty(&[])).ok();
}

#[test]
fn a_full_disk_costs_neither_the_call_nor_what_was_stored() {
    let merak = Merak::new();
    merak.run(&["profile", "add", "first"], &faulty(&[&"x".repeat(2000)])).ok();
    with_room_for(&merak, 1, &["profile", "add", "second"], &faulty(&[]))
        .exits(1)
        .says("profiles.json")
        .says("too large");
    assert_eq!(profile_names(&merak), ["first"]);

    with_room_for(&merak, 600, &["call", "flood"], &flood("20000")).ok().prints("FLOOD-DONE").says("Make room");
    // A capture that cannot even be begun leaves no file to be taken for the last one.
    with_room_for(&merak, 1, &["call", "ping"], &flood("1")).exits(1).says(".merak");
    assert!(merak.raw("method:initialize").contains("serverInfo"));
}

#[test]
fn a_read_only_data_folder_is_named_and_stays_usable() {
    let merak = Merak::new();
    let home = merak.home.path();
    merak.run(&["profile", "add", "saved"], &faulty(&[])).ok();
    merak.run(&["call", "ok", "--server", "saved"], &[]).ok();
    fs::create_dir(home.join("temporary")).unwrap();
    let set_mode = |mode| {
        for folder in [home, &home.join("captures")] {
            fs::set_permissions(folder, fs::Permissions::from_mode(mode)).unwrap();
        }
    };
    set_mode(0o555);
    // Root would write there all the same.
    let launcher = if home.metadata().unwrap().uid() == 0 { "setpriv --bounding-set=-dac_override" } else { "" };
    let run = |args: &[&str]| confined(&merak, "true", launcher, args, &[]);
    run(&["call", "ok", "--server", "saved"]).ok().prints("fine").says("Permission denied").says("temporary");
    run(&["log", "last"]).ok().prints("tools/call");
    run(&["profile", "remove", "saved"]).exits(1).says("Permission denied");
    set_mode(0o755);
    assert_eq!(profile_names(&merak), ["saved"]);
}

#[test]
fn a_damaged_capture_is_named_and_left_untouched() {
    let merak = Merak::new();
    let path = merak.home.path().join("cut.merak");
    let name = path.to_str().unwrap();
    merak.run(&["call", "flood", "--capture", name], &flood("2000")).ok();
    let mut bytes = fs::read(&path).unwrap();
    bytes.truncate(bytes.len() / 2);
    fs::write(&path, &bytes).unwrap();
    merak.run(&["log", name], &[]).exits(1).says("cut.merak").says("malformed");
    merak.run(&["call", "ok", "--capture", name], &faulty(&[])).exits(1).says("cut.merak");
    assert!(fs::read(&path).unwrap() == bytes);
}

#[test]
fn a_server_that_never_reads_times_out() {
    let deaf = ["--", "sleep", "600"].map(String::from);
    Merak::new()
        .run(&["list", "tools", "--timeout", "1", "--protocol", "2025-11-25"], &deaf)
        .exits(1)
        .says("initialize");
    // More than a pipe holds, so the write itself blocks.
    let long = format!("s={}", "x".repeat(120_000));
    Merak::new()
        .run(&["call", "echo", &long, "--timeout", "5"], &faulty(&["stops-reading"]))
        .exits(1)
        .says("tools/call");
}

#[test]
fn input_past_the_limits_is_refused_under_a_memory_cap() {
    let merak = Merak::new();
    let capped = |args: &[&str], mode: &[&str]| {
        // Only Merak is capped: the server's shell lifts the soft limit again.
        let lift = ["--", "sh", "-c", "ulimit -S -d unlimited; exec \"$@\"", "sh"].map(String::from);
        confined(&merak, "ulimit -S -d 614400", "", args, &[&lift, &faulty(mode)[1..]].concat())
    };
    capped(&["call", "oversize"], &[]).exits(1).says("limit of 128 MiB");
    capped(&["call", "deep"], &[]).exits(1).says("128 levels");
    capped(&["list", "tools"], &["endless-pages"]).says("the limit of 10000");
}

#[test]
fn no_field_of_a_server_steers_the_terminal() {
    let merak = Merak::new();
    let server = node("fixtures/hostile-server.mjs", &[]);
    let live: [&[&str]; 11] = [
        &["list", "tools"],
        &["list", "resources"],
        &["list", "templates"],
        &["list", "prompts"],
        &["read", "test://any"],
        &["prompt", "any"],
        &["cost"],
        &["check"],
        &["call", "refuse"],
        &["call", "crash"],
        &["call", "talk"],
    ];
    let runs = live.into_iter().map(|args| (args, server.clone())).chain([(["log", "last"].as_slice(), Vec::new())]);
    for (args, target) in runs {
        // Without this, escapes are stripped from whatever is no terminal, and the test would prove nothing.
        let run: Run = merak.command(args, &target).env("CLICOLOR_FORCE", "1").output().unwrap().into();
        let printed = run.stdout + &run.stderr;
        assert!(printed.contains("injected"), "{args:?} printed nothing of the server's: {printed}");
        for code in ["\u{1b}]", "\u{7}", "\u{9b}"] {
            assert!(!printed.contains(code), "{args:?} printed {code:?}: {printed:?}");
        }
    }
}
