use serde_json::{Value, json};

use crate::support::{Merak, faulty, filesystem, node};

/// A server that offers what it is given.
pub fn offering(merak: &Merak, offer: &Value) -> Vec<String> {
    let path = merak.home.path().join("offer.json");
    std::fs::write(&path, offer.to_string()).unwrap();
    node("fixtures/listed-server.mjs", &[path.to_str().unwrap()])
}

fn search(required: &[&str]) -> Value {
    let schema = json!({"type": "object", "properties": {"q": {"type": "string"}}, "required": required});
    json!({"name": "search", "description": "Searches the orders.", "inputSchema": schema})
}

#[test]
fn a_snapshot_of_an_official_server_is_stable_and_does_not_differ_from_it() {
    let merak = Merak::new();
    let (server, file) = (filesystem(merak.home.path()), merak.home.path().join("files.json"));
    let printed = merak.run(&["snapshot"], &server).ok();
    merak.run(&["snapshot", "-o", file.to_str().unwrap()], &server).ok();
    assert_eq!(std::fs::read_to_string(&file).unwrap(), printed.stdout);
    assert!(printed.json()["tools"].as_array().unwrap().iter().any(|tool| tool["name"] == "read_text_file"));
    merak.run(&["diff", file.to_str().unwrap()], &server).ok().prints("No changes");
}

#[test]
fn only_a_breaking_change_exits_with_6() {
    let merak = Merak::new();
    let [old, new] = ["old.json", "new.json"].map(|name| merak.home.path().join(name).display().to_string());
    merak.run(&["snapshot", "-o", &old], &offering(&merak, &json!({"tools": [search(&[])]}))).ok();
    merak.run(&["snapshot", "-o", &new], &offering(&merak, &json!({"tools": [search(&["q"])]}))).ok();
    merak.run(&["diff", &old, &new], &[]).exits(6).prints("arguments.q is now required");
    let back = merak.run(&["diff", &new, &old, "--json"], &[]).ok().json();
    assert_eq!((&back["breaking"], &back["changes"][0]["name"]), (&json!(0), &json!("search")));
    assert!(back["tokens"].as_i64().unwrap() < 0);
}

#[test]
fn a_server_that_stops_accepting_a_revision_breaks_whatever_it_claims() {
    let merak = Merak::new();
    let file = merak.home.path().join("both-eras.json").display().to_string();
    let accepting = |revisions: &[&str]| node("fixtures/revisions-server.mjs", revisions);
    merak.run(&["snapshot", "-o", &file], &accepting(&["2025-06-18", "2025-11-25"])).ok();
    merak.run(&["check", "last"], &[]).ok();
    merak.run(&["diff", &file], &accepting(&["2025-06-18", "2025-11-25"])).ok().prints("No changes");
    merak.run(&["diff", &file], &accepting(&["2025-11-25"])).exits(6).prints("no longer has 2025-06-18");
    merak.run(&["diff", &file], &accepting(&[])).exits(6).prints("no longer has 2025-11-25");
    let lock = format!("LOCK={}", merak.home.path().join("lock").display());
    merak.run(&["diff", &file, "--env", &lock], &accepting(&["2025-11-25"])).exits(1).says("could not be told");
}

#[test]
fn half_a_list_writes_no_file_and_a_secret_is_masked() {
    let merak = Merak::new();
    let file = merak.home.path().join("half.json");
    merak.run(&["snapshot", "-o", file.to_str().unwrap()], &faulty(&["broken-cursor"])).exits(1);
    assert!(!file.exists());
    let server = offering(&merak, &json!({"instructions": "Your key is hunter2hunter2."}));
    let printed = merak.run(&["snapshot", "--env", "API_KEY=hunter2hunter2"], &server).ok().prints("Your key is");
    assert!(!printed.stdout.contains("hunter2"));
}

#[test]
fn a_snapshot_replaces_a_damaged_one_and_no_other_file() {
    let merak = Merak::new();
    let file = merak.home.path().join("mcp.json");
    let write = || merak.run(&["snapshot", "-o", file.to_str().unwrap()], &faulty(&[]));
    let config = r#"{"mcpServers": {"a": {"command": "a", "tools": ["*"]}}}"#;
    std::fs::write(&file, config).unwrap();
    write().exits(1).says("not a snapshot");
    assert_eq!(std::fs::read_to_string(&file).unwrap(), config);
    std::fs::write(&file, "").unwrap();
    write().ok();
    let whole = std::fs::read_to_string(&file).unwrap();
    let in_utf16 = whole.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for damaged in [format!("<<<<<<< HEAD\n{whole}").into_bytes(), in_utf16] {
        std::fs::write(&file, damaged).unwrap();
        write().ok();
        assert_eq!(std::fs::read_to_string(&file).unwrap(), whole);
    }
}

#[test]
fn a_printed_list_is_compared_with_its_own_kind_alone() {
    let merak = Merak::new();
    let server = offering(&merak, &json!({"tools": [search(&[])], "prompts": [{"name": "greet"}]}));
    let saved = |name: &str, command: &[&str]| {
        let path = merak.home.path().join(name);
        std::fs::write(&path, merak.run(command, &server).ok().stdout).unwrap();
        path.display().to_string()
    };
    let (whole, tools) = (saved("whole.json", &["snapshot"]), saved("tools.json", &["list", "tools", "--json"]));
    merak.run(&["diff", &whole, &tools], &[]).ok().prints("No changes").says("Only tools are compared");
    let prompts = saved("prompts.json", &["list", "prompts", "--json"]);
    merak.run(&["diff", &tools, &prompts], &[]).exits(1).says("nothing can be compared");
    merak.run(&["diff", &tools], &offering(&merak, &json!({"tools": [search(&["q"])]}))).exits(6);
}

#[test]
fn a_file_as_windows_saves_it_is_read_and_any_other_is_named() {
    let merak = Merak::new();
    let path = merak.home.path().join("saved.json");
    let diff = |bytes: &[u8]| {
        std::fs::write(&path, bytes).unwrap();
        merak.run(&["diff", path.to_str().unwrap(), path.to_str().unwrap()], &[])
    };
    diff("\u{feff}{\r\n\"version\": 1, \"tools\": []\r\n}\r\n".as_bytes()).ok();
    diff(b"\xff\xfe{\0}\0").exits(1).says("saved.json: it is not UTF-8");
    diff(b"{\"tools\": [").exits(1).says("saved.json: it is not JSON");
    diff(b"{\"name\": \"package\"}").exits(1).says("it is not a snapshot");
    diff(b"{\"version\": 2, \"tools\": []}").exits(1).says("newer Merak");
}
