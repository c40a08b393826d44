//! Which folders the server reads and writes.

use std::io::Write;
use std::path::Path;
use std::process::Stdio;

use serde_json::{Value, json};

use super::{Project, reply, request};
use crate::support::Run;

/// One call to a server that was given no root, and whose home folder is the project's `home`.
fn call_in(project: &Project, folder: &Path, tool: &str, arguments: Value) -> String {
    let mut command = project.merak.command(&["serve", "ruby"], &[]);
    command.current_dir(folder).env("HOME", project.path("home")).env("USERPROFILE", project.path("home"));
    let mut server = command.stdin(Stdio::piped()).spawn().unwrap();
    writeln!(server.stdin.as_mut().unwrap(), "{}", request(1, tool, arguments)).unwrap();
    reply(&Run::from(server.wait_with_output().unwrap()).ok().json()["result"]).to_string()
}

#[test]
fn the_working_folder_confines_reading_and_git_is_left_alone() {
    let hook = "home/app/.git/hooks/pre-commit";
    let project = Project::with(&[("home/outside/.env", "KEY='secret'"), (hook, "exit 1"), ("home/app/a.rb", "1")]);
    let app = project.path("home/app");
    let search = |path: &str| call_in(&project, &app, "search_ruby_ast", json!({ "pattern": "_", "paths": [path] }));
    assert!(search("a.rb").contains(r#""total":1"#));
    assert!(search("../outside/.env").contains("outside the project's root"));
    assert!(search(".git").contains("is in .git"));
    let rewrite = json!({ "file": ".git/hooks/pre-commit", "pattern": "int", "replacement": "0" });
    assert!(call_in(&project, &app, "rewrite_ruby_file", rewrite).contains("is in .git"));
    assert_eq!(project.read(hook), "exit 1");
}

#[test]
fn a_root_that_is_no_project_is_refused() {
    let project = Project::with(&[("home/app/.git/a.rb", "1")]);
    let top = project.root.path().ancestors().last().unwrap();
    for (folder, cause) in [
        (top.into(), "the whole disk"),
        (project.path("home"), "the whole home folder"),
        (project.path("."), "the whole home folder"),
        (project.path("home/app/.git"), "is in .git"),
    ] {
        let refusal = call_in(&project, &folder, "search_ruby_ast", json!({ "pattern": "_", "paths": ["a.rb"] }));
        assert!(refusal.contains(cause) && refusal.contains("--root"), "{refusal}");
    }
    assert!(call_in(&project, top, "validate_fast_pattern", json!({ "pattern": "_" })).contains(r#""valid":true"#));
    project.merak.run(&["serve", "ruby", "--root", top.to_str().unwrap()], &[]).exits(1).says("the whole disk");
}
