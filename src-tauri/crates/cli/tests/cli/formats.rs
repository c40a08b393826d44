//! What each released version stored still opens whole. The files under `tests/fixtures/formats/` never change.

use merak_base::Home;
use merak_operations::muting::muted_rules;
use merak_operations::saved::{SavedCall, SavedCallStore};
use merak_profiles::Profiles;
use merak_wire::ServerId;
use serde_json::json;

use crate::support::{Merak, eventually, in_tests, node};
use crate::workbench::Bench;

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
fn a_capture_and_an_export_of_each_version_hold_the_same_records() {
    [1, 2].into_iter().for_each(holds_the_same_records);
}

fn holds_the_same_records(version: u32) {
    let (merak, path) = stored(version);
    let log = |name| merak.run(&["log", &path(name), "--json"], &[]).ok().stdout;
    assert_eq!(
        log("capture.merak").lines().count() + 1,
        std::fs::read_to_string(path("export.jsonl")).unwrap().lines().count()
    );
    assert_eq!(log("capture.merak"), log("export.jsonl"));
    merak.run(&["log", &path("capture.merak"), "--filter", "method:tools/call is:ok"], &[]).ok().prints("rate_place");
}

#[test]
fn a_capture_of_version_2_keeps_its_title_clients_model_traffic_and_gap() {
    let (merak, path) = stored(2);
    for name in ["capture.merak", "export.jsonl"] {
        let log = merak.run(&["log", &path(name)], &[]).ok();
        log.prints("coffee (agent ab12)").prints("model  small").prints("2 records are missing here");
        merak.run(&["log", &path(name), "--json"], &[]).ok().prints(r#""client":1"#);
    }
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

fn saved_calls_of(merak: &Merak, name: &str) -> Vec<SavedCall> {
    let home = Home::at(merak.home.path().into());
    SavedCallStore::new(&home).of(&Profiles::new(&home).get(name).unwrap().id).unwrap()
}

#[test]
fn saved_calls_of_version_1_go_to_the_next_unsaved_server_of_their_name() {
    let bench = Bench::new();
    let file = bench.merak.home.path().join("saved-calls.json");
    std::fs::copy(in_tests("fixtures/formats/1/saved-calls.json"), file).unwrap();
    assert_eq!(bench.ask("saved_calls", json!({}))[0]["formerName"], "coffee");
    let command = [env!("CARGO_BIN_EXE_merak"), "serve", "coffee"].map(String::from).into();
    let env = vec![("MERAK_HOME".into(), bench.merak.home.path().display().to_string())];
    let target = merak_flags::Target { command, env, ..Default::default() };
    bench.workbench.open(&merak_flags::Opening { target, ..Default::default() }).unwrap();
    assert_eq!(bench.ask("saved_calls", json!({}))[0]["server"], bench.server("coffee")["id"]);
}

#[test]
fn saved_calls_and_muted_rules_of_version_2_are_read() {
    let (merak, _) = stored(2);
    assert_eq!(saved_calls_of(&merak, "renamed")[0].name, "rates a place");
    let tapped = ServerId::try_from("fedcba9876543210".to_owned()).unwrap();
    assert_eq!(muted_rules(&Home::at(merak.home.path().into()), &tapped).unwrap(), ["stdout-noise"]);
}

#[test]
fn saved_calls_and_a_snapshot_of_version_1_are_read() {
    let (merak, path) = stored(1);
    assert_eq!(merak.run(&["run", &path("calls.json"), "--server", "coffee", "--json"], &[]).ok().json()["passed"], 1);
    assert_eq!(saved_calls_of(&merak, "coffee")[0].expect.values[0].path, "structuredContent.stars");
    let other = node("fixtures/load-server.mjs", &[]);
    merak.run(&["diff", &path("snapshot.json")], &other).exits(6).prints("rate_place").prints("write_review");
}

#[test]
fn the_places_of_version_2_are_kept() {
    let bench = Bench::new();
    for file in ["profiles.json", "sky.json"] {
        std::fs::copy(in_tests(&format!("fixtures/formats/2/{file}")), bench.merak.home.path().join(file)).unwrap();
    }
    let stored = std::fs::read_to_string(in_tests("fixtures/formats/2/sky.json")).unwrap();
    let id = bench.server("renamed")["id"].clone();
    let places =
        serde_json::from_str::<serde_json::Value>(&stored).unwrap()["charts"][id.as_str().unwrap()]["places"].clone();
    let target = node("fixtures/listed-server.mjs", &[&in_tests("fixtures/helpdesk.json")]);
    let profile = json!({"command": target[1], "args": target[2..]});
    bench.ask("server_save", json!({"server": id, "name": "renamed", "profile": profile, "secret": []}));
    bench.ask("server_connect", json!({"server": id}));

    // Each star's x in shares of the first one's, since the sky scales its constellations.
    let shares = |xs: Vec<f64>| xs.iter().map(|x| (x / xs[0] * 100.0).round()).collect::<Vec<_>>();
    let stars = || bench.ask("sky", json!({"arrangement": "server"}))["sky"]["stars"].as_array().unwrap().clone();
    eventually("it is charted", || !stars().is_empty());
    let shown = || shares(stars().iter().map(|star| star["x"].as_f64().unwrap()).collect());
    let kept = shares(places.as_array().unwrap().iter().map(|place| place[1].as_f64().unwrap()).collect());
    assert_eq!(shown(), kept);
    bench.ask("sky_forget", json!({}));
    assert_ne!(shown(), kept);
}
