//! A stdio server's faults are shown for what they are, and the rest keeps working.

use serde_json::json;

use crate::support::{Merak, faulty, node};

#[test]
fn stray_stdout_is_a_finding_and_the_connection_stays() {
    let merak = Merak::new();
    let run = merak.run(&["call", "binary"], &faulty(&["noisy"])).ok().prints("after binary");
    let run = run.says("not JSON: hello").says("is blank").says("not UTF-8").says("some hosts drop the connection");
    assert!(!run.stderr.contains('\u{1b}'));
    let stray = merak.records("is:stray");
    let lines: Vec<_> = stray.iter().filter(|record| record["channel"] == "stdio").collect();
    let raw: Vec<_> = lines.iter().map(|line| line["raw"].as_str().unwrap()).collect();
    assert_eq!(raw[..3], ["hello\n", "\n", "\u{1b}[32mready\u{1b}[0m\n"]);
    assert_eq!(lines[3]["rawBase64"], "//5BCg==");
}

#[test]
fn numbers_keep_their_digits() {
    let merak = Merak::new();
    let thirty = "123456789012345678901234567890";
    let sent = format!(r#"{{"n":9007199254740993,"x":1.10,"list":[{thirty},1E400,-0]}}"#);
    merak.run(&["call", "echo", "--json", "--args", &sent], &faulty(&[])).ok().prints(&sent);
    assert_eq!(merak.raw("name:echo").matches(&sent).count(), 2);
    let typed = merak.run(&["call", "echo", &format!("n={thirty}"), "x=1.10"], &faulty(&[])).ok();
    typed.prints(&format!(r#""n": {thirty}"#)).prints(r#""x": 1.10"#);
}

#[test]
fn values_are_typed_by_the_schema_then_as_json_then_as_text() {
    let pairs = ["s=007", "n=007", "x=.5", "list=[1]", "free=true", "word=a=b", "empty="];
    let run = Merak::new().run(&[&["call", "echo", "--json"], &pairs[..]].concat(), &faulty(&[])).ok();
    let expected = json!({ "s": "007", "n": 7, "x": 0.5, "list": [1], "free": true, "word": "a=b", "empty": "" });
    assert_eq!(run.json()["structuredContent"]["request"]["params"]["arguments"], expected);
}

#[test]
fn a_value_that_may_be_an_integer_or_a_string_is_a_string_unless_it_is_whole() {
    let schema = json!({ "properties": { "version": { "anyOf": [{ "type": "integer" }, { "type": "string" }] } } });
    let schema = merak_wire::json::JsonBuf::from(schema);
    for (typed, sent) in [("2", "2"), ("1.10", r#""1.10""#), ("12e45", r#""12e45""#)] {
        let value = merak_client::catalog::arguments::typed_value(Some(schema.json()), "version", typed);
        assert_eq!(value.json().text(), sent);
    }
}

#[test]
fn arguments_stay_a_list() {
    let given = ["my servers/s.js", "", r#"{"k": 1}"#, r"C:\tmp\new\a.jar", "$(date)"];
    let run = Merak::new().run(&["call", "argv"], &faulty(&[&["plain"], &given[..]].concat())).ok();
    assert_eq!(run.json(), json!(given));
}

#[test]
fn the_folder_and_variables_reach_the_child_beside_the_inherited_ones() {
    let (merak, folder) = (Merak::new(), tempfile::tempdir().unwrap());
    let args = ["call", "env", "--env", "MODE=a=b", "--cwd", folder.path().to_str().unwrap()];
    let seen = merak.run(&args, &faulty(&[])).ok().json();
    assert_eq!(seen["cwd"], dunce::canonicalize(folder.path()).unwrap().to_str().unwrap());
    assert_eq!((&seen["env"]["MODE"], &seen["env"]["MERAK_SECRETS"]), (&json!("a=b"), &json!("file")));
}

#[test]
fn a_command_that_cannot_start_says_why() {
    let run =
        |args: &[&str]| Merak::new().run(&[&["list", "tools"], args].concat(), &[]).exits(1).says("start the process");
    run(&["--", "no-such-program"]).says("was not found").says("searched ");
    run(&["--", "node "]).says("stray space");
    run(&["--", "node server.js"]).says("the rest as arguments");
    run(&["--cwd", "/no/such/folder", "--", "node"]).says("working folder");
}

#[test]
fn a_crash_shows_its_exit_code_and_last_stderr_lines() {
    let merak = Merak::new();
    for (args, mode) in [(["call", "crash"], "plain"), (["list", "tools"], "crash-at-start")] {
        merak.run(&args, &faulty(&[mode])).exits(1).says("exited with code 7").says("KeyError: 'API_KEY'");
        let ended = merak.rows("is:process is:error");
        assert!(ended.len() == 1 && ended[0].contains("exit 7 · KeyError"), "{ended:?}");
    }
}

#[test]
fn a_server_that_dies_of_the_probe_or_ignores_it_is_reached_all_the_same() {
    for mode in ["exit-on-probe", "ignore-probe"] {
        let merak = Merak::new();
        assert_eq!(merak.run(&["call", "ok"], &faulty(&[mode])).ok().prints("fine").stderr, "");
        assert_eq!(merak.rows("is:error,pending"), [""; 0], "{mode}");
        assert!(!merak.rows("is:probe").is_empty());
    }
}

#[test]
fn a_ruined_reply_fails_its_call_without_waiting_for_the_time_out() {
    for (tool, cause) in
        [("truncated", "broken JSON"), ("hollow", "no method, result or error"), ("deep", "128 levels")]
    {
        let run = Merak::new().run(&["call", tool, "--timeout", "600"], &faulty(&[]));
        run.exits(1).says("error: The reply is").says(cause).says("at fault: server");
    }
}

#[test]
fn an_endless_line_is_refused_at_the_limit() {
    Merak::new().run(&["call", "oversize"], &faulty(&[])).exits(1).says("limit of 128 MiB");
}

#[test]
fn a_sloppy_reply_is_understood_and_reported() {
    let merak = Merak::new();
    merak.run(&["call", "string_id"], &faulty(&[])).ok().prints("matched").says("changed-id");
    merak.run(&["call", "batch"], &faulty(&[])).ok().prints("from a batch").says("2025-11-25 does not allow");
    assert_eq!(merak.rows("is:pending"), [""; 0]);
    let allowed = merak.run(&["call", "batch", "--protocol", "2025-03-26"], &faulty(&[])).ok().prints("from a batch");
    assert_eq!(allowed.stderr, "log info: batched\n");
}

#[test]
fn a_servers_ping_is_answered() {
    Merak::new().run(&["call", "ask"], &faulty(&[])).ok().prints("pong {}");
}

#[test]
fn one_bad_item_does_not_spoil_the_list() {
    let run = Merak::new().run(&["list", "tools", "--json"], &faulty(&["bad-item"])).ok();
    assert_eq!(run.json()["tools"].as_array().unwrap()[1..3], [json!({ "name": 5 }), json!("oops")]);
    run.says(r##""#2" has no name"##).says(r##""#3" is not an object"##).says(r#""bare" has no inputSchema"#);
}

#[test]
fn all_pages_are_listed_and_a_broken_cursor_is_named() {
    let list = |mode| Merak::new().run(&["list", "tools", "--json"], &faulty(&[mode]));
    let count = |run: crate::support::Run| run.json()["tools"].as_array().unwrap().len();
    assert_eq!(count(list("paged").ok()), 3);
    assert_eq!(count(list("looping-cursor").exits(1).says(r#"the cursor "1" twice"#)), 2);
    assert_eq!(count(list("broken-cursor").exits(1).says(r#"refused its own cursor "2""#)), 2);
    assert_eq!(count(list("endless-pages").exits(1).says("limit of 10000")), 10_000);
}

#[test]
fn a_hand_typed_frame_goes_out_as_it_is() {
    let merak = Merak::new();
    merak.run(&["send", "{oops"], &faulty(&[])).exits(1).prints("-32700").says("not valid JSON");
    assert_eq!(merak.raw("is:stray").lines().next(), Some("{oops"));
    merak.run(&["send", r#"{"jsonrpc":"2.0","method":"notifications/odd"}"#], &faulty(&[])).ok().says("No reply");
    merak
        .run(&["send", "{\n \"jsonrpc\": \"2.0\",\n \"id\": 1,\n \"method\": \"ping\"\n}"], &faulty(&[]))
        .ok()
        .prints("result");
}

#[test]
fn server_text_cannot_steer_the_terminal() {
    let merak = Merak::new();
    let runs = [merak.run(&["list", "tools"], &faulty(&[])), merak.run(&["call", "hostile"], &faulty(&[]))];
    for run in runs.into_iter().chain([merak.run(&["log", "last"], &[])]) {
        assert!(!run.ok().prints(r"\u001b]0;title\u0007").stdout.contains(['\u{1b}', '\u{7}']));
    }
}

#[test]
fn a_burst_and_a_large_result_are_recorded_whole() {
    let (merak, load) = (Merak::new(), node("fixtures/load-server.mjs", &["--flood", "100000", "--rows", "150000"]));
    merak.run(&["call", "flood", "--json"], &load).ok().prints("FLOOD-DONE");
    assert_eq!(merak.rows("method:notifications/message").len(), 100_000);
    assert!(merak.run(&["call", "big", "--json"], &load).ok().prints("BIG-DONE").stdout.len() > 30_000_000);
    assert_eq!(merak.rows("size:>30mb big-done").len(), 1);
}

#[cfg(target_os = "linux")]
mod descendants {
    use crate::support::{Merak, eventually, faulty, signal};

    /// The fixture notes a stubborn grandchild, one that has left the process group, and itself.
    fn noted(merak: &Merak) -> Vec<String> {
        std::fs::read_to_string(merak.home.path().join("pids")).unwrap_or_default().lines().map(Into::into).collect()
    }

    fn is_gone(pid: &String) -> bool {
        std::fs::read_to_string(format!("/proc/{pid}/stat")).map_or(true, |stat| stat.contains(") Z "))
    }

    fn server(merak: &Merak, mode: &str) -> Vec<String> {
        faulty(&[mode, merak.home.path().join("pids").to_str().unwrap()])
    }

    #[test]
    fn none_is_left_after_a_call() {
        let merak = Merak::new();
        merak.run(&["call", "ok"], &server(&merak, "descendants")).ok();
        assert!(noted(&merak).len() >= 3);
        eventually("all are gone", || noted(&merak).iter().all(is_gone));
    }

    #[test]
    fn none_is_left_when_merak_is_ended_before_the_handshake_is_over() {
        for name in ["INT", "TERM", "KILL"] {
            let merak = Merak::new();
            let mut child =
                merak.command(&["list", "tools"], &server(&merak, "mute-with-descendants")).spawn().unwrap();
            eventually("the server has started", || noted(&merak).len() == 3);
            signal(&child, name);
            child.wait().unwrap();
            eventually("all are gone", || noted(&merak).iter().all(is_gone));
        }
    }
}

#[cfg(unix)]
#[test]
fn a_result_is_printed_before_the_server_has_ended() {
    let ends_after_the_output = r#"trap "" TERM; node "$0"; until [ -s "$1" ]; do sleep 0.02; done; touch "$1.seen""#;
    let server = crate::support::in_tests("fixtures/hostile-server.mjs");
    let ping = r#"{"jsonrpc":"2.0","id":"a","method":"ping"}"#;
    for [command, subject] in [["call", "any"], ["read", "file:///any"], ["prompt", "any"], ["send", ping]] {
        let merak = Merak::new();
        let output = merak.home.path().join("output");
        let target = ["--", "sh", "-c", ends_after_the_output, &server, output.to_str().unwrap()].map(String::from);
        let file = std::fs::File::create(&output).unwrap();
        merak.command(&[command, subject, "--json"], &target).stdout(file).output().unwrap();
        assert!(output.with_extension("seen").exists(), "{command}");
    }
}
