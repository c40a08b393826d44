//! What each released version stored still opens whole. The files under `tests/fixtures/formats/` never change.

use merak_api::engine::home::Home;
use serde_json::json;

use crate::support::{Merak, in_tests, node};

/// A data folder with copies of one version's files.
fn stored(version: u32) -> (Merak, impl Fn(&str) -> String) {
    let merak = Merak::new();
    let home = merak.home.path().to_owned();
    let entries = std::fs::read_dir(in_tests(&format!("fixtures/formats/{version}"))).unwrap().flatten();
    for file in entries.filter(|entry| entry.path().is_file()) {
        std::fs::copy(file.path(), home.join(file.file_name())).unwrap();
    }
    (merak, move |name: &str| home.join(name).display().to_string())
}

#[test]
fn a_capture_and_an_export_of_version_1_hold_the_same_records() {
    let (merak, path) = stored(1);
    let log = |name| merak.run(&["log", &path(name), "--json"], &[]).ok().stdout;
    assert_eq!(
        log("capture.merak").lines().count() + 1,
        std::fs::read_to_string(path("export.jsonl")).unwrap().lines().count()
    );
    assert_eq!(log("capture.merak"), log("export.jsonl"));
    merak.run(&["log", &path("capture.merak"), "--filter", "method:tools/call is:ok"], &[]).ok().prints("rate_place");
}

#[test]
fn profiles_secrets_and_settings_of_version_1_are_read() {
    let (merak, _) = stored(1);
    let listed = merak.run(&["profile", "list", "--json"], &[]).ok().json();
    let remote = json!({ "url": "https://example.com/mcp", "headers": { "X-Team": "blue" }, "protocol": "2025-11-25" });
    assert_eq!(listed["mcpServers"]["remote"], remote);
    let reference = listed["mcpServers"]["coffee"]["env"]["API_TOKEN"].as_str().unwrap();
    let with_secret = ["call", "env", "--env", &format!("API_TOKEN={reference}")];
    merak.run(&with_secret, &node("fixtures/faulty-server.mjs", &[])).ok().prints("fixture-token-0001");
    assert_eq!(Home::at(merak.home.path().into()).settings().read().unwrap().capture_budget_mib, 512);
}

#[test]
fn saved_calls_and_a_snapshot_of_version_1_are_read() {
    let (merak, path) = stored(1);
    assert_eq!(merak.run(&["run", &path("calls.json"), "--server", "coffee", "--json"], &[]).ok().json()["passed"], 1);
    let saved = Home::at(merak.home.path().into()).saved_calls().read().unwrap();
    assert_eq!(saved.servers["coffee"][0].expect.values[0].path, "structuredContent.stars");
    let other = node("fixtures/load-server.mjs", &[]);
    merak.run(&["diff", &path("snapshot.json")], &other).exits(6).prints("rate_place").prints("write_review");
}
