//! A server is not its name: what belongs to one never shows under another, and follows it to a new name.

use std::io::Write;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::support::{eventually, node};
use crate::workbench::Bench;

fn noting(options: &[&str]) -> Vec<String> {
    options.iter().map(|option| option.to_string()).chain(node("fixtures/noting-server.mjs", &[])).collect()
}

fn noisy() -> Vec<String> {
    noting(&["--env=NOISE=1"])
}

impl Bench {
    fn list(&self, command: &str, input: Value) -> Vec<Value> {
        self.ask(command, input).as_array().unwrap().clone()
    }

    fn save_call(&self, server: &str, name: &str, tool: &str) {
        let expect = json!({ "noError": true, "values": [], "maxTokens": null });
        let call = json!({ "name": name, "kind": "tool", "key": tool, "arguments": "{}", "expect": expect });
        self.ask("saved_put", json!({ "server": server, "call": call }));
    }

    fn saved_of(&self, server: &str) -> Vec<Value> {
        let id = self.server(server)["id"].clone();
        self.list("saved_calls", json!({})).into_iter().filter(|saved| saved["server"] == id).collect()
    }

    fn history_of(&self, server: &str, tool: &str) -> Vec<Value> {
        self.list("history", json!({ "item": { "server": server, "kind": "tool", "key": tool } }))
    }

    fn has_noise(&self, server: &Value) -> bool {
        let view = self.ask("findings", json!({ "server": server }));
        view["rules"].as_array().unwrap().iter().any(|rule| rule["rule"] == "stdout-noise")
    }

    fn observed(&self) -> Vec<Value> {
        self.list("servers", json!({})).into_iter().filter(|server| !server["observed"].is_null()).collect()
    }

    fn tap(&self, target: &[String]) -> Child {
        let mut tap = self.merak.command(&["tap", "--name", "shop"], target).stdin(Stdio::piped()).spawn().unwrap();
        writeln!(tap.stdin.as_mut().unwrap(), r#"{{"jsonrpc":"2.0","id":1,"method":"ping"}}"#).unwrap();
        tap
    }

    fn files_in(&self, folder: &str) -> usize {
        std::fs::read_dir(self.merak.home.path().join(folder)).map_or(0, Iterator::count)
    }
}

#[test]
fn a_removed_server_leaves_nothing_to_the_next_of_its_name() {
    let bench = Bench::new();
    for removes_in_window in [true, false] {
        bench.connect("a", &noting(&[]));
        assert_eq!((bench.history_of("a", "pay").len(), bench.saved_of("a").len()), (0, 0));
        bench.call("a", "pay");
        bench.save_call("a", "pays", "pay");
        eventually("its files are written", || bench.files_in("history") == 2 && bench.files_in("last-lists") == 2);
        if removes_in_window {
            bench.ask("server_remove", json!({ "server": "a" }));
        } else {
            bench.merak.run(&["profile", "remove", "a"], &[]).ok();
        }
        assert_eq!((bench.files_in("history"), bench.files_in("last-lists")), (0, 0));
        assert_eq!(bench.ask("saved_calls", json!({})), json!([]));
    }
}

#[test]
fn history_and_saved_calls_follow_a_new_name_and_a_duplicate_gets_the_calls() {
    let bench = Bench::new();
    bench.connect("a", &noting(&[]));
    bench.call("a", "pay");
    bench.save_call("a", "pays", "pay");
    let before = bench.server("a");
    bench.ask("server_save", json!({ "server": "a", "name": "b", "profile": before["profile"], "secret": [] }));
    assert_eq!(bench.server("b")["id"], before["id"]);
    assert_eq!((&bench.server("b")["run"], &bench.server("b")["state"]), (&before["run"], &json!("connected")));
    eventually("its call goes by the new name", || bench.rows("server:b name:pay").len() == 1);
    assert_eq!(bench.rows("name:pay")[0]["serverName"], "b");
    assert_eq!((bench.history_of("b", "pay").len(), bench.saved_of("b").len()), (1, 1));

    bench.ask("server_duplicate", json!({ "server": "b" }));
    assert_eq!((bench.history_of("b 2", "pay").len(), bench.saved_of("b 2").len()), (0, 1));
}

#[test]
fn a_call_is_in_its_history_while_it_runs_and_only_once_when_it_has_ended() {
    let bench = Bench::new();
    bench.connect("a", &crate::support::answering("() => new Promise(() => {})"));
    let id = bench.start("a", "pay");
    let history_file = format!("{}.json", bench.server("a")["id"].as_str().unwrap());
    eventually("it is kept", || bench.merak.files_holding("may have taken effect").contains(&history_file));
    assert_eq!(bench.history_of("a", "pay").len(), 0);

    // What a window finds after this one was killed.
    let next = Bench::new();
    std::fs::create_dir(next.merak.home.path().join("history")).unwrap();
    for file in ["profiles.json".into(), format!("history/{history_file}")] {
        std::fs::copy(bench.merak.home.path().join(&file), next.merak.home.path().join(&file)).unwrap();
    }
    assert_eq!(next.history_of("a", "pay")[0]["state"], "failed");

    bench.ask("call_cancel", json!({ "id": id }));
    eventually("its end is kept", || bench.merak.files_holding("may have taken effect").is_empty());
    let states: Vec<_> = bench.reopened().history_of("a", "pay").iter().map(|call| call["state"].clone()).collect();
    assert_eq!(states, ["cancelled"]);
}

#[test]
fn an_entry_that_is_copied_by_hand_is_another_server() {
    let bench = Bench::new();
    let entry = json!({ "merakId": "0123456789abcdef", "command": "node" });
    let file = json!({ "mcpServers": { "a": entry, "b": entry } });
    std::fs::write(bench.merak.home.path().join("profiles.json"), file.to_string()).unwrap();
    assert_eq!(bench.server("a")["id"], "0123456789abcdef");
    assert_ne!(bench.server("b")["id"], "0123456789abcdef");

    // The copy may as well be the one above, so the other inherits what they shared.
    bench.save_call("a", "kept", "pay");
    bench.merak.run(&["profile", "remove", "a"], &[]).ok();
    let bench = bench.reopened();
    assert_eq!(bench.saved_of("b").len(), 1);

    std::fs::write(bench.merak.home.path().join("profiles.json"), file.to_string()).unwrap();
    let bench = bench.reopened();
    bench.save_call("b", "its own", "pay");
    bench.merak.run(&["profile", "remove", "a"], &[]).ok();
    assert!(json!(bench.reopened().saved_of("b")).to_string().contains("its own"));
}

#[test]
fn an_earlier_capture_on_show_keeps_its_findings_and_its_costs_to_itself() {
    let bench = Bench::new();
    bench.connect("a", &noting(&[]));
    bench.call("a", "balance");
    let earlier = bench.merak.home.path().join("earlier.merak").display().to_string();
    bench.merak.run(&["call", "pay", "--capture", &earlier, "--env=NOISE=1", "--server", "a"], &[]).ok();
    bench.ask("timeline_show", json!({ "captures": [earlier] }));
    bench.connect("b", &noisy());

    let recorded = &bench.observed()[0];
    assert_eq!((&recorded["name"], &recorded["charted"]), (&json!("a"), &json!(true)));
    assert!(bench.has_noise(&recorded["id"]) && !bench.has_noise(&json!("a")));
    eventually("the new server has findings of its own", || bench.has_noise(&json!("b")));
    assert_eq!(bench.server("a")["charted"], false);
    let results = bench.list("results_cost", json!({}));
    assert_eq!(
        results.iter().map(|cost| &cost["item"]).collect::<Vec<_>>(),
        [&json!({ "server": recorded["id"], "kind": "tool", "key": "pay" })]
    );
}

#[test]
fn each_tap_of_one_name_has_its_own_findings_and_a_mute_outlasts_them() {
    let bench = Bench::new();
    let mut live = bench.tap(&noisy());
    eventually("the first is listed", || bench.observed().len() == 1);
    bench.tap(&noisy()).wait_with_output().unwrap();
    let states = || bench.observed().iter().map(|server| server["observed"].clone()).collect::<Vec<_>>();
    eventually("the first is live and the second recorded", || states() == ["live", "recorded"]);
    eventually("both have findings", || bench.observed().iter().all(|server| bench.has_noise(&server["id"])));

    bench.ask("rule_mute", json!({ "server": bench.observed()[0]["id"], "rule": "stdout-noise", "muted": true }));
    drop(live.stdin.take());
    live.wait().unwrap();
    let bench = bench.reopened();
    bench.ask("timeline_show", json!({ "captures": ["last"] }));
    assert!(!bench.has_noise(&bench.observed()[0]["id"]));
    assert!(
        !bench.merak.run(&["check", "last", "--json"], &[]).json()["findings"].to_string().contains("stdout-noise")
    );
}

#[test]
fn importing_again_after_a_change_in_the_window_adds_no_server() {
    let bench = Bench::new();
    let config = bench.merak.home.path().join("mcp.json");
    std::fs::write(&config, json!({ "mcpServers": { "a": { "command": "node" } } }).to_string()).unwrap();
    let import = || bench.merak.run(&["profile", "import", config.to_str().unwrap()], &[]).ok();
    import();
    let folder = tempfile::tempdir().unwrap();
    bench.ask("restart_folder_set", json!({ "server": "a", "folder": folder.path() }));
    bench.ask("repeat_allow", json!({ "server": "a", "tool": "pay", "allowed": true }));
    import();
    assert_eq!(bench.list("servers", json!({})).len(), 1);
}

#[test]
fn the_window_and_the_command_line_agree_on_saved_calls_and_a_restart_ends_the_verdicts() {
    let bench = Bench::new();
    bench.connect("a", &node("fixtures/saved-calls-server.mjs", &[]));
    for tool in ["order", "crash", "show", "refuse"] {
        bench.save_call("a", tool, tool);
    }
    bench.ask("saved_run", json!({ "server": "a" }));
    let states = || bench.saved_of("a").iter().map(|saved| saved["verdict"]["state"].clone()).collect::<Vec<_>>();
    eventually("all have run", || states() == ["passed", "failed", "passed", "failed"]);

    let file = bench.merak.home.path().join("calls.json").display().to_string();
    bench.ask("saved_export", json!({ "server": "a", "path": file }));
    let report = bench.merak.run(&["run", &file, "--json", "--server", "a"], &[]).exits(6).json();
    for (saved, ran) in bench.saved_of("a").iter().zip(report["calls"].as_array().unwrap()) {
        assert_eq!(saved["verdict"]["problems"], ran["problems"]);
    }
    bench.ask("server_connect", json!({ "server": "a" }));
    assert!(states().iter().all(Value::is_null));
}

#[test]
fn a_request_does_not_make_the_page_load_the_servers_again() {
    let bench = Bench::new();
    bench.connect("a", &noting(&[]));
    bench.call("a", "balance");
    eventually("its lists are stored", || bench.files_in("last-lists") == 2);
    bench.take_changes();
    bench.call("a", "balance");
    let topics = bench.take_changes();
    assert!(
        topics.contains(&merak_workbench::Topic::Calls) && !topics.contains(&merak_workbench::Topic::Servers),
        "{topics:?}"
    );
}

#[test]
fn an_edit_that_began_before_a_secret_was_changed_does_not_destroy_it() {
    let bench = Bench::new();
    bench.connect("a", &noting(&["--env=API_KEY=sesame-old"]));
    let opened = bench.server("a");
    bench.merak.run(&["profile", "add", "a", "--replace", "--server", "a", "--env=API_KEY=sesame-new"], &[]).ok();
    let edit = json!({ "server": opened["id"], "name": "a", "profile": opened["profile"], "secret": [] });
    assert!(bench.workbench.run("server_save", edit).unwrap_err().message.contains("changed elsewhere"));
    assert_eq!(bench.merak.files_holding("sesame-new"), ["secrets.json"]);
}
