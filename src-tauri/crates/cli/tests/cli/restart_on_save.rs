//! Restart on save makes no call that may write unasked, and a server's own files make no loop.

use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{eventually, node};
use crate::workbench::Bench;

/// A server `a` whose folder holds `main.js`, with its log outside that folder.
struct Project {
    bench: Bench,
    folder: TempDir,
}

impl Project {
    fn new(variables: &[(&str, &str)]) -> Self {
        let project = Self { bench: Bench::new(), folder: TempDir::new().unwrap() };
        std::fs::create_dir(project.folder.path().join("source")).unwrap();
        project.write("main.js");
        project.add_server(variables);
        project
    }

    fn add_server(&self, variables: &[(&str, &str)]) {
        let source = self.folder.path().join("source").display().to_string();
        let log = format!("--env=LOG={}", self.folder.path().join("log").display());
        let variables = variables.iter().map(|(name, value)| format!("--env={name}={value}"));
        let options = variables.chain([log, format!("--cwd={source}")]);
        // Only on Linux can Merak tell a person's save of any other file from the server's.
        let named: &[&str] = if cfg!(target_os = "linux") { &[] } else { &["main.js"] };
        self.bench.connect("a", &options.chain(node("fixtures/noting-server.mjs", named)).collect::<Vec<_>>());
        self.bench.ask("restart_folder_set", json!({ "server": "a", "folder": source }));
    }

    fn write(&self, file: &str) {
        std::fs::write(self.folder.path().join("source").join(file), format!("{:?}", std::time::Instant::now()))
            .unwrap();
    }

    fn view(&self) -> Value {
        self.bench.ask("restart_on_save", json!({ "server": "a" }))
    }

    /// Saves a file while the server rests, as a person does, and gives what became of the last call.
    fn save(&self, file: &str) -> Value {
        let before = self.view()["latest"]["at"].clone();
        std::thread::sleep(Duration::from_millis(1500));
        self.write(file);
        eventually("the server has restarted", || {
            let latest = &self.view()["latest"];
            latest["at"] != before && !latest["changes"].is_null()
        });
        self.view()["latest"]["repeat"].clone()
    }

    fn count(&self, event: &str) -> usize {
        std::fs::read_to_string(self.folder.path().join("log")).unwrap().lines().filter(|line| *line == event).count()
    }
}

#[test]
fn only_a_tool_that_declares_itself_read_only_is_called_again() {
    let project = Project::new(&[]);
    for tool in ["pay", "refund"] {
        project.bench.call("a", tool);
        let repeat = project.save("main.js");
        assert_eq!((&repeat["state"], &repeat["reason"]), (&json!("offered"), &json!("it may write")));
    }
    project.bench.call("a", "balance");
    assert_eq!(project.bench.outcome(&project.save("main.js")["call"])["state"], "ok");
    assert_eq!(["pay", "refund", "balance"].map(|tool| project.count(tool)), [1, 1, 2]);
}

#[test]
fn an_offered_call_is_made_once_and_an_allowed_one_on_each_save() {
    let project = Project::new(&[]);
    project.bench.call("a", "pay");
    project.save("main.js");
    for _ in 0..2 {
        project.bench.ask("repeat_accept", json!({ "server": "a" }));
    }
    project.bench.outcome(&project.view()["latest"]["repeat"]["call"]);
    assert_eq!(project.count("pay"), 2);

    project.bench.ask("repeat_allow", json!({ "server": "a", "tool": "pay", "allowed": true }));
    project.bench.outcome(&project.save("main.js")["call"]);
    assert_eq!(project.count("pay"), 3);
    project.bench.call("a", "refund");
    assert_eq!(project.save("main.js")["state"], "offered", "the consent is for one tool");
}

#[test]
fn a_cancelled_call_is_neither_repeated_nor_offered() {
    let project = Project::new(&[]);
    let id = project.bench.start("a", "wait");
    eventually("the call has arrived", || project.count("wait") == 1);
    project.bench.ask("call_cancel", json!({ "id": id }));
    assert_eq!(project.save("main.js")["state"], "skipped");
    project.bench.ask("repeat_accept", json!({ "server": "a" }));
    assert_eq!(project.bench.ask("calls", json!({})).as_array().unwrap().len(), 1);
}

#[test]
fn what_a_server_writes_late_makes_no_loop_and_no_second_write() {
    std::thread::scope(|scope| {
        // Of a server that logs without pause, Merak cannot tell when it writes a file.
        for (file, delay, chatter) in [
            ("notes.json", "500", ""),
            ("notes.json", "1500", ""),
            ("report.html", "700", ""),
            ("report.html", "2000", "yes"),
        ] {
            scope.spawn(move || {
                let project = Project::new(&[("NOTES", file), ("DELAY_MS", delay), ("CHATTER", chatter)]);
                project.bench.ask("repeat_allow", json!({ "server": "a", "tool": "pay", "allowed": true }));
                project.bench.call("a", "pay");
                eventually("the file is taken for the server's own", || project.view()["ownFiles"] == json!([file]));
                assert_eq!(project.count("pay"), 1, "{file} after {delay} ms");
                assert!(project.count("start") <= 3, "{file} after {delay} ms");
            });
        }
    });
}

#[cfg(target_os = "linux")]
#[test]
fn a_person_may_save_a_data_file_any_number_of_times() {
    let project = Project::new(&[]);
    for _ in 0..4 {
        project.save("tools.json");
    }
    assert_eq!(project.count("start"), 5);
}

#[test]
fn a_new_server_of_the_same_name_does_not_get_the_last_call() {
    let project = Project::new(&[]);
    project.bench.call("a", "balance");
    project.bench.ask("server_remove", json!({ "server": "a" }));
    project.add_server(&[]);
    assert_eq!(project.save("main.js"), Value::Null);
    assert_eq!(project.count("balance"), 1);

    project.bench.ask("server_connect", json!({ "server": "a" }));
    assert_eq!(project.view()["latest"], Value::Null, "a restart by hand ends the note");
}

#[test]
fn a_build_counts_though_its_output_is_ignored_by_git_and_was_missing_at_first() {
    let project = Project { bench: Bench::new(), folder: TempDir::new().unwrap() };
    let source = project.folder.path().join("source");
    std::fs::create_dir(&source).unwrap();
    std::fs::write(source.join(".gitignore"), "dist").unwrap();
    let options =
        [format!("--env=LOG={}", project.folder.path().join("log").display()), format!("--cwd={}", source.display())];
    project.bench.connect("a", &[options.into(), node("fixtures/noting-server.mjs", &["dist/main.js"])].concat());
    project.bench.ask("restart_folder_set", json!({ "server": "a", "folder": source }));
    std::fs::create_dir(source.join("dist")).unwrap();
    project.save("dist/main.js");
    project.save("dist/main.js");
    assert_eq!(project.count("start"), 3);
}

#[test]
fn an_offer_to_call_again_ends_with_the_next_call() {
    let project = Project::new(&[]);
    project.bench.call("a", "pay");
    assert_eq!(project.save("main.js")["state"], "offered");
    project.bench.call("a", "balance");
    project.bench.ask("repeat_accept", json!({ "server": "a" }));
    assert_eq!((&project.view()["latest"]["repeat"], project.count("pay")), (&Value::Null, 1));
}
