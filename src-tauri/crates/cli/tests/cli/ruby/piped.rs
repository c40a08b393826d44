//! The ways in which a session opens: either era's handshake, or none.

use serde_json::json;

use super::{Project, column, reply, request};
use crate::support::Run;

#[test]
fn one_piped_line_is_answered_without_a_handshake_or_a_line_break() {
    let project = Project::with(&[("a.rb", "def a; end")]);
    let answer = |line: &str| Run::from(project.start(line).wait_with_output().unwrap()).ok().json()["result"].clone();
    let listed = answer("{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/list\"}\n");
    assert_eq!(listed["tools"].as_array().unwrap().len(), 7);
    let found = answer(&request(1, "search_ruby_ast", json!({ "pattern": "def", "paths": ["."] })));
    assert_eq!(reply(&found)["total"], 1);
    assert_eq!(Run::from(project.start("").wait_with_output().unwrap()).ok().stdout, "");
}

#[test]
fn experiments_exist_only_when_allowed_in_either_era() {
    let project = Project::with(&[]);
    let plain = ["--", "merak", "serve", "ruby"].map(String::from);
    let tools = [
        "rewrite_ruby",
        "rewrite_ruby_file",
        "ruby_class_source",
        "ruby_method_source",
        "search_ruby_ast",
        "validate_fast_pattern",
    ];
    for revision in ["2024-11-05", "2026-07-28"] {
        let listed = project.merak.run(&["list", "tools", "--json", "--protocol", revision], &plain).ok().json();
        assert_eq!(column(&listed["tools"], "name"), json!(tools));
    }
    let arguments =
        json!({ "name": "n", "lookup": ".", "search": "def", "edit": "remove(node)", "policy": "true {file}" });
    project
        .merak
        .run(&["send", &request(9, "run_fast_experiment", arguments), "--protocol", "2025-11-25"], &plain)
        .prints("started with --allow-experiments");
}
