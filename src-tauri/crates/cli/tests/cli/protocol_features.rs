//! Tasks, subscriptions, completion, log levels, templates, `_meta` and skills.

use serde_json::json;

use crate::protocol_questions::{asking, echoed, everything, pushy};
use crate::support::{HttpServer, Merak, eventually};
use crate::workbench::Bench;

#[test]
fn a_legacy_task_is_polled_asked_and_fetched() {
    let merak = Merak::new();
    let call = [
        "call",
        "simulate-research-query",
        "topic=python",
        "ambiguous=true",
        "--answer",
        r#"{"interpretation":"snake"}"#,
    ];
    merak.run(&call, &everything()).ok().prints("python (snake)").says("task input_required");
    assert!(merak.rows("-is:step is:request method:tasks/").is_empty());
    assert_eq!(merak.rows("method:tasks/result").len(), 1);
    merak.run(&[&call[..3], &["--without", "tasks"]].concat(), &everything()).exits(5).prints("task augmentation");
}

#[test]
fn a_modern_task_takes_input_and_ends_in_a_result_or_an_error() {
    let http = HttpServer::start("asking-server.mjs", &["http"]);
    for target in [asking(), http.target()] {
        let merak = Merak::new();
        let answers = echoed(merak.run(&["call", "survey", "--answer", r#"{"name":"Ada"}"#], &target));
        assert_eq!(answers["guest"]["content"], json!({"seats": 2, "name": "Ada"}));
        assert_eq!(merak.rows("is:step method:tasks/update").len(), 1);
        merak.run(&["call", "doomed"], &target).exits(1).says("-32603 Clouds");
        assert_eq!(merak.rows("is:error -is:step method:tools/call").len(), 1);
    }
}

#[cfg(unix)]
#[test]
fn a_task_is_cancelled_at_ctrl_c_and_at_the_total_limit() {
    let (merak, http) = (Merak::new(), HttpServer::start("asking-server.mjs", &["http"]));
    merak.run(&["call", "vigil", "--total-timeout", "3"], &http.target()).exits(1).says("total limit of 3 s");
    assert_eq!(merak.rows("is:step method:tasks/cancel").len(), 1);
    let merak = Merak::new();
    let child = merak.command(&["call", "vigil"], &http.target()).spawn().unwrap();
    crate::support::eventually("it polls", || merak.run(&["log", "last"], &[]).stdout.contains("Watching the sky"));
    crate::support::signal(&child, "INT");
    crate::support::Run::from(child.wait_with_output().unwrap()).exits(130);
    assert_eq!(merak.rows("method:tasks/cancel").len(), 1);
    assert_eq!(merak.rows("is:cancelled -is:step method:tools/call").len(), 1);
}

#[test]
fn a_watched_resource_is_read_again_when_it_changes() {
    let (merak, http) = (Merak::new(), HttpServer::start("asking-server.mjs", &["http"]));
    for target in [asking(), http.target()] {
        merak.run(&["watch", "sky://restless", "--count", "2"], &target).ok().prints("tick 1\ntick 2\n");
        assert!(!merak.rows("is:step method:resources/updated").is_empty());
    }
    merak
        .run(&["watch", "sky://restless", "--count", "1"], &pushy("legacy"))
        .ok()
        .prints("sky://restless\nsky://restless");
    assert_eq!(merak.rows("is:ok method:resources/unsubscribe").len(), 1);
    merak.run(&["watch", "sky://restless"], &pushy("modern")).exits(1).says("No method subscriptions/listen");
}

#[test]
fn a_watch_ends_when_its_reader_has_left() {
    let merak = Merak::new();
    let mut watch = merak.command(&["watch", "sky://restless"], &asking()).spawn().unwrap();
    drop(watch.stdout.take());
    assert!(watch.wait_with_output().unwrap().status.success());
}

#[test]
fn the_windows_log_level_outlasts_a_restart() {
    let bench = Bench::new();
    bench.connect("a", &asking());
    bench.ask("server_log_level", json!({ "server": "a", "level": "error" }));
    bench.ask("server_disconnect", json!({ "server": "a" }));
    bench.ask("server_connect", json!({ "server": "a" }));
    eventually("it is connected", || bench.server("a")["state"] == "connected");
    assert_eq!(bench.server("a")["logLevel"], "error");
}

#[test]
fn arguments_are_completed_in_the_light_of_the_others() {
    let merak = Merak::new();
    assert_eq!(
        merak.run(&["complete", "prompt", "describe", "star=M", "sky=north"], &asking()).ok().stdout,
        "Merak\nMizar\n"
    );
    let template =
        ["complete", "template", "sky://{sky}/{star}", "star=M", "sky=south", "--json", "--protocol", "2025-11-25"];
    assert_eq!(merak.run(&template, &asking()).ok().json()["completion"]["values"], json!(["Mimosa"]));
}

#[test]
fn the_log_level_holds_in_both_eras() {
    for protocol in ["2026-07-28", "2025-11-25"] {
        let run = Merak::new().run(&["call", "chatter", "--log-level", "error", "--protocol", protocol], &asking());
        assert!(!run.ok().says("a line at error").stderr.contains("a line at debug"), "{protocol}");
    }
}

#[test]
fn templates_expand_to_level_four() {
    let variables = r#"{"base":"a/b","path":["x y","z"],"id":"abcdef","filter":{"k":"é"},"n":1.10}"#;
    let run = Merak::new()
        .run(&["read", "t://{+base}{/path*}{.id:3}{?filter*,n,unset}{#id}", "--args", variables], &pushy("legacy"));
    assert_eq!(run.ok().stdout, "t://a/b/x%20y/z.abc?k=%C3%A9&n=1.10#abcdef\n");
    Merak::new().run(&["read", "sky://{sky}/{star}", "sky=north", "star=007"], &asking()).ok().prints("Star 007");
}

#[test]
fn meta_reaches_the_server_with_its_digits() {
    let merak = Merak::new();
    let meta = echoed(
        merak.run(&["call", "meta", "--meta", "{\"trace\":\n9007199254740993,\"progressToken\":\"mine\"}"], &asking()),
    );
    assert_eq!(meta["progressToken"], "mine");
    assert!(merak.raw("method:tools/call").contains(r#""trace":9007199254740993"#));
    merak.run(&["call", "meta", "--meta", "[]"], &asking()).exits(1).says("_meta fields must be a JSON object");
}

#[test]
fn a_skill_of_the_official_sdk_verifies() {
    let merak = Merak::new();
    let listed = merak.run(&["list", "skills", "--json"], &asking()).ok().json();
    let check = merak.run(&["skill", listed["skills"][0]["uri"].as_str().unwrap(), "--json"], &asking()).ok().json();
    let verdicts: Vec<_> = check["files"].as_array().unwrap().iter().map(|file| &file["verdict"]).collect();
    assert_eq!(verdicts, ["verified", "verified"]);
    assert_eq!(merak.rows("is:step method:resources/read").len(), 2);
}

#[test]
fn skills_that_break_their_manifest_are_named() {
    let (merak, server) = (Merak::new(), pushy("legacy"));
    merak
        .run(&["list", "skills"], &server)
        .ok()
        .prints("skill://living/SKILL.md")
        .says(r#""skill://hollow/SKILL.md" is invalid"#);
    assert_eq!(merak.rows("is:step method:skills/list").len(), 1);
    let forged = merak.run(&["skill", "skill://forged/SKILL.md"], &server).exits(6);
    forged.says("changed.txt has the digest sha256:").says("longer.txt has 5 bytes, and its manifest says 3");
    merak.run(&["skill", "skill://living/SKILL.md"], &server).ok().prints("unverified").prints("living/changed.txt");
}
