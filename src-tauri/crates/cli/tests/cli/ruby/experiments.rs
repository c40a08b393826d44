//! Edits that stay only if a policy passes.

use std::io::Write;
use std::process::Command;

use serde_json::{Value, json};

use super::{Project, column, reply, request};
use crate::support::{Run, eventually, signal};

const TOOL: &str = "run_fast_experiment";

/// Turns each `create` into `build`, except where `changes` says otherwise.
fn experiment(policy: &str, changes: Value) -> Value {
    let mut arguments = json!({
        "name": "UseBuild", "lookup": "spec", "search": "(send nil :create $_)",
        "edit": "replace(node.loc.selector, 'build')", "policy": policy,
    });
    arguments.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    arguments
}

#[test]
fn only_the_edits_that_pass_the_real_tests_stay() {
    let helper = "def create(name) = { name:, saved: true }\ndef build(name) = { name: }\n";
    let spec = "require_relative '../helper'\ncreate(:a).fetch(:name)\ncreate(:b).fetch(:saved)\ncreate(:c)\n";
    let project = Project::with(&[("helper.rb", helper), ("spec/a_spec.rb", spec), ("spec/broken.rb", "def")]);

    let dry = project.call(TOOL, experiment("ruby {file}", json!({ "strategy": "dry_run" })));
    assert_eq!(column(&dry["results"], "status"), json!(["dry_run", "skipped"]));
    assert_eq!(project.read("spec/a_spec.rb"), spec);

    let report = project.call(TOOL, experiment("ruby {file}", json!({})));
    let result = &report["results"][0];
    assert_eq!(project.read("spec/a_spec.rb"), spec.replace("create(:a", "build(:a").replace("create(:c", "build(:c"));
    assert_eq!(json!([result["status"], column(&result["rejected"], "line")]), json!(["applied", [3]]));
    assert_eq!(result["diff"], dry["results"][0]["diff"]);
    assert!(result["last_failure_output"].as_str().unwrap().contains("key not found: :saved"), "{result}");
    assert_eq!(project.names_in("spec"), ["a_spec.rb", "broken.rb"]);
}

#[test]
fn a_policy_that_finds_no_test_in_the_file_passes_no_edit() {
    let project = Project::with(&[("spec/support.rb", "def user = create(:user)\n")]);
    let report =
        project.call(TOOL, experiment("echo '1 file inspected, fine'; ruby -rminitest/autorun {file}", json!({})));
    assert_eq!(report["results"][0]["rejected"][0]["reason"], "the policy ran no test on this file");
    assert_eq!(project.read("spec/support.rb"), "def user = create(:user)\n");
    project.call(TOOL, experiment("echo '1 example, 0 failures'; ruby -rminitest/autorun {file}", json!({})));
    assert_eq!(project.read("spec/support.rb"), "def user = build(:user)\n");
}

#[test]
fn edits_that_pass_alone_but_clash_are_not_all_kept() {
    // The first edit clashes with every other.
    let policy = "! grep -q 'build 0' {file} || test $(grep -c build {file}) = 1";
    for (count, strategy, kept) in
        [(3, "combinations", 2), (3, "apply_individual_survivors", 1), (7, "combinations", 6)]
    {
        let source: String = (0..count).map(|n| format!("create {n}\n")).collect();
        let project = Project::with(&[("spec/a.rb", &source)]);
        let result = &project.call(TOOL, experiment(policy, json!({ "strategy": strategy })))["results"][0];
        assert_eq!(project.read("spec/a.rb").matches("build").count(), kept, "{result}");
        assert_eq!(result["rejected"].as_array().unwrap().len(), count - kept);
    }
}

#[test]
fn the_common_forms_of_edit_are_understood() {
    let cases = [
        (r#"replace(node.loc.expression, "stub")"#, "x = [stub]"),
        ("remove(node.location.expression)", "x = []"),
        ("insert_before(node.loc.selector, 'Bot.')", "x = [Bot.create(:a)]"),
        ("insert_after node.loc.expression, '.id'", "x = [create(:a).id]"),
        (
            "replace(node.loc.selector, 'b'); insert_after(node.loc.selector, '!')\nwrap(node, '(', ')')",
            "x = [(b!(:a))]",
        ),
        (r##"replace(node.source_range, "f(#{captures[0].source}, #{node.children[1]})")"##, "x = [f(:a, create)]"),
        (r"replace(node.children[2].loc.expression, '[\1, ' + captures.first.source + ']')", "x = [create([:a, :a])]"),
    ];
    let project = Project::with(&[("spec/a.rb", "x = [create(:a)]")]);
    let calls =
        cases.iter().map(|(edit, _)| experiment("test -f {file}", json!({ "edit": edit, "strategy": "dry_run" })));
    for ((edit, expected), reply) in cases.iter().zip(project.call_each(TOOL, calls)) {
        assert_eq!(reply["results"][0]["diff"][0]["after"], *expected, "{edit}: {reply}");
    }
}

#[test]
fn an_edit_that_would_lose_something_is_rejected_although_the_policy_would_pass() {
    let project = Project::with(&[("spec/a.rb", "create(:a)\ncreate(:b, :admin)\ncreate( # why\n:c)\n")]);
    let report = project.call(TOOL, experiment("test -f {file}", json!({ "edit": r"replace(node, 'build(\1)')" })));
    assert_eq!(column(&report["results"][0]["rejected"], "line"), json!([2, 3]));
    assert_eq!(project.read("spec/a.rb"), "build(:a)\ncreate(:b, :admin)\ncreate( # why\n:c)\n");
}

#[test]
fn a_bad_experiment_is_refused_before_any_policy_runs() {
    let project = Project::with(&[("spec/a.rb", "create 1"), ("many.rb", &"create 1\n".repeat(1001))]);
    for (changes, cause) in [
        (json!({ "edit": "File.write('ran', '')" }), "not evaluated as Ruby"),
        (json!({ "edit": "replace(node.loc.expression, `touch ran`)" }), "not evaluated as Ruby"),
        (json!({ "edit": "replace(node.loc.expression" }), "syntax error"),
        (json!({ "edit": "replace(node, captures[1])" }), "captures[1]"),
        (json!({ "policy": "touch ran" }), "lacks {file}"),
        (json!({ "lookup": ".." }), "outside"),
        (json!({ "lookup": "many.rb" }), "limit of 1000"),
    ] {
        project.refuses(TOOL, experiment("touch ran {file}", changes), cause);
    }
    let unparsable = project.call(TOOL, experiment("touch ran {file}", json!({ "edit": "replace(node, 'end')" })));
    assert_eq!(unparsable["results"][0]["status"], "no_changes");
    assert_eq!(project.names_in("."), ["many.rb", "spec"]);
}

#[test]
fn the_policy_gets_its_folder_its_variables_and_any_file_name_as_one_word() {
    let name = "spec/it's a $(touch ran) \"file\".rb";
    let project = Project::with(&[(name, "create 1"), ("sub/here", "")]);
    let policy = r#"test -f here && test "$MODE" = fast && cat {file} "{file}" '{file}'"#;
    project.call(TOOL, experiment(policy, json!({ "cwd": "sub", "env": { "MODE": "fast" } })));
    assert_eq!(project.read(name), "build 1");
    assert_eq!(project.names_in("sub"), ["here"]);
}

#[test]
fn a_file_that_someone_edits_during_the_run_keeps_their_edit() {
    let project = Project::with(&[("spec/a.rb", "create 1")]);
    let report = project.call(TOOL, experiment("printf 'create 2' > spec/a.rb; test -f {file}", json!({})));
    assert!(report["results"][0]["reason"].as_str().unwrap().contains("changed it meanwhile"), "{report}");
    assert_eq!(project.read("spec/a.rb"), "create 2");
}

#[test]
fn a_hung_and_chatty_policy_fails_and_a_pipe_waits_for_the_answer() {
    let project = Project::with(&[("spec/a.rb", "create 1")]);
    // Longer than rmcp would wait after the end of input.
    let hung = experiment("yes {file} | head -c 9000000; sleep 600", json!({ "timeout_seconds": 6 }));
    let response = Run::from(project.start(&(request(1, TOOL, hung) + "\n")).wait_with_output().unwrap()).ok();
    assert!(response.stdout.len() < 4000);
    let result = &reply(&response.json()["result"])["results"][0];
    assert_eq!(result["rejected"][0]["reason"], "the policy was stopped after 6 s");
    assert_eq!(project.read("spec/a.rb"), "create 1");
}

#[test]
fn an_interrupted_run_leaves_the_sources_as_they_were_and_nothing_behind() {
    let policy = "grep -q 'build 1' {file} || { sleep 600 & echo $! > pid.new; mv pid.new pid; wait; }";
    let cancel = json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": 1 } });
    // SIGINT ends it as SIGTERM does, but a test that runs as a background job passes it on as ignored.
    for way in ["cancel", "TERM", "KILL"] {
        let project = Project::with(&[("spec/a.rb", "create 1"), ("spec/b.rb", "create 2")]);
        let mut server = project.start(&(request(1, TOOL, experiment(policy, json!({}))) + "\n"));
        eventually("the second file is on trial", || project.path("pid").exists());
        match way {
            "cancel" => writeln!(server.stdin.as_mut().unwrap(), "{cancel}").unwrap(),
            _ => signal(&server, way),
        }
        eventually("the copy is gone", || project.names_in("spec") == ["a.rb", "b.rb"]);
        eventually("the policy has ended", || {
            let state = Command::new("ps").args(["-o", "stat=", "-p", project.read("pid").trim()]).output().unwrap();
            matches!(state.stdout.trim_ascii(), [] | [b'Z', ..])
        });
        server.wait().unwrap();
        assert_eq!([project.read("spec/a.rb"), project.read("spec/b.rb")], ["create 1", "create 2"], "{way}");
    }
}
