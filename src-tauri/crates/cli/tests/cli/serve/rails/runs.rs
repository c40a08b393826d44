use std::os::unix::fs::symlink;

use serde_json::json;

use super::{App, MINITEST, RSPEC, column, paths, with};

#[test]
fn both_frameworks_run_in_forks_and_report_only_what_matters() {
    let app = App::new();
    let rails = app.serve();
    for (folder, file, line) in [("test", MINITEST, 5), ("./spec/", RSPEC, 3)] {
        let run = rails.passes(paths(folder));
        assert_eq!((&run["summary"]["example_count"], &run["execution_mode"]), (&json!(3), &json!("fork")));
        assert_eq!((&run["examples"], run.get("stdout")), (&json!([]), None));

        let names =
            |given| rails.passes(with(given, "include_passing", true))["examples"].to_string().replace('_', " ");
        let at_line = names(paths(&format!("{file}:{line}")));
        assert!(at_line.contains("has a slug") && !at_line.contains("when bright"), "{at_line}");
        let named = names(with(paths(folder), "example", "when bright"));
        assert!(named.contains("when bright") && !named.contains("has a slug"), "{named}");
        rails.error("rails_spec_run", with(paths(file), "example", "--help"), "no_examples", "No test matches");
        let verbose = rails.passes(with(paths(file), "include_stdout", "always"));
        assert!(verbose["stdout"].as_str().unwrap().contains("0 failures"), "{verbose}");
    }
    rails.passes(paths("engines/almanac/test"));
    assert_eq!(rails.passes(paths(&format!("./{RSPEC}[1:2]")))["summary"]["example_count"], 1);

    let minitest = app.minitest(
        "test('wrong') do\n puts 'noted'\n assert_equal 'Merak', 'Dubhe'\n end
         test('raises') { Star.new.slug }\n test('too') { Star.new.slug }\n test('later') { skip 'cloudy' }
         test('fine') { assert true }",
    );
    let rspec = app.rspec(
        "it('wrong') do\n puts 'noted'\n expect('Dubhe').to eq 'Merak'\n end
         it('raises') { Star.new.slug }\n it('too') { Star.new.slug }\n it('later') { skip 'cloudy' }
         it('fine') { expect(1).to eq 1 }",
    );
    for (given, failures, errors) in [(minitest, 1, 2), (rspec, 3, 0)] {
        let run = rails.run(with(given.clone(), "seed", 7));
        assert_eq!(column(&run["examples"], "status"), json!(["failed", "failed", "failed", "pending"]), "{run}");
        let counts =
            ["example_count", "failure_count", "error_count", "pending_count"].map(|name| &run["summary"][name]);
        assert_eq!(json!(counts), json!([5, failures, errors, 1]));
        assert_eq!(
            json!([run["status"], run["exit_code"], run["seed"], run["stdout"]]),
            json!(["failed", 1, 7, "noted\n"])
        );
        let examples = run["examples"].as_array().unwrap();
        let wrong = examples.iter().find(|example| example["line_number"] == 3).unwrap();
        assert_eq!((&wrong["file_path"], &wrong["failed_line"]), (&given["paths"][0], &json!(5)));
        assert!(wrong["message"].as_str().unwrap().contains("Dubhe"));
        let raised = examples.iter().find(|example| example["backtrace"][0] == "app/models/star.rb:12").unwrap();
        assert!(examples.iter().any(|example| example["same_message_as"] == raised["id"]), "{run}");

        let again = rails.run(with(with(given.clone(), "seed", 7), "include_stdout", "never"));
        assert_eq!((&again["examples"], again.get("stdout")), (&run["examples"], None));
        let fast = rails.run(with(given, "fail_fast", true));
        assert_eq!(fast["examples"][0]["status"], "failed");
        assert_ne!(fast["examples"][1]["status"], "failed");
    }

    for given in [app.minitest("def broken("), app.rspec("def broken(")] {
        let run = rails.run(given.clone());
        assert!(run["status"] == "failed" && run["errors"][0].as_str().unwrap().contains("scratch_"), "{run}");
        rails.error("rails_spec_flaky_check", given, "load_failed", "SyntaxError");
    }

    let tests = "%w[a b].each { |name| it(name) { File.write('ran', 'x', mode: 'a'); raise 'odd' if name == 'a' && File.size('ran') < 3 } }
                 it('broken') { raise 'always' }";
    for given in [app.minitest(&tests.replace("it(", "test(")), app.rspec(tests)] {
        app.write("ran", "");
        let check = rails.data("rails_spec_flaky_check", with(given, "runs", 3));
        assert_eq!(column(&check["flaky_examples"], "failing_seeds"), json!([[check["rounds"][0]["seed"]]]));
        assert_eq!(column(&check["flaky_examples"], "pass_count"), json!([2]));
        assert_eq!(column(&check["consistently_failing"], "message"), json!(["RuntimeError: always"]));
    }
}

#[test]
fn without_fork_each_run_is_a_new_process() {
    let app = App::new();
    let rails = app.serve_with(app.root.with_file_name("home"), &["--no-fork"]);
    assert_eq!(rails.passes(paths(RSPEC))["execution_mode"], "spawn");
    let run = rails.run(app.minitest("test('wrong') { flunk 'overcast' }"));
    assert_eq!((&run["execution_mode"], &run["examples"][0]["message"]), (&json!("spawn"), &json!("overcast")));
    assert_eq!(run["boot_reason"], "--no-fork was given");
    let hangs = with(app.minitest("test('hangs') { sleep }"), "timeout_seconds", 1);
    super::ends(&rails.error("rails_spec_run", hangs, "timeout", "after 1 s")["details"]["pid"]);

    // A look-up now loads code into the worker itself.
    let validators = || rails.data("rails_model", json!({ "name": "Star" }))["counts"]["validators"].clone();
    assert_eq!(validators(), 2);
    app.edit("app/models/star.rb", "presence: true, ", "");
    assert_eq!(validators(), 1);
    app.write("config/initializers/dome.rb", "raise 'the dome is stuck'");
    rails.error("rails_spec_run", paths(MINITEST), "boot_failed", "config/initializers/dome.rb:1");
}

#[test]
fn bad_arguments_are_refused_before_any_boot() {
    let app = App::new();
    app.write("config/boot.rb", "abort 'booted'");
    app.write("../outside/stray_test.rb", "");
    symlink(app.root.with_file_name("outside"), app.root.join("test/linked")).unwrap();
    let rails = app.serve();
    for (path, cause) in [
        (app.root.join(MINITEST).to_str().unwrap(), "is absolute"),
        ("test/../../outside/stray_test.rb", "has \\\"..\\\" in it"),
        ("test/linked/stray_test.rb", "is a link that leads out"),
        ("test", "holds a link that leads out"),
        ("app/models/star.rb", "is not under spec/ or test/"),
        ("--require=spec/rails_helper.rb", "is not under spec/ or test/"),
        ("test/test_helper.rb", "is not a folder, a _spec.rb or a _test.rb"),
        ("spec/missing_spec.rb", "does not exist"),
        ("spec/models:3", "has no lines"),
        ("spec/models/star_spec.rb:2-4", "RSpec does not take"),
        ("test/models/star_test.rb:9-4", "ends before it starts"),
    ] {
        rails.error("rails_spec_run", paths(path), "invalid_spec_path", cause);
    }
    rails.error("rails_spec_run", json!({ "paths": [MINITEST, RSPEC] }), "mixed_test_frameworks", "separate calls");
    for (tool, given, cause) in [
        ("rails_spec_run", json!({ "paths": [] }), "from 1 to 100, not 0"),
        ("rails_spec_run", with(paths(RSPEC), "seed", 65536), "seed"),
        ("rails_spec_run", with(paths(RSPEC), "timeout_seconds", 901), "from 1 to 900"),
        ("rails_spec_run", with(paths(RSPEC), "timeout", 1), "unknown field"),
        ("rails_spec_flaky_check", with(with(paths(RSPEC), "runs", 20), "timeout_seconds", 91), "1800"),
        ("rails_routes", json!({ "limit": 201 }), "from 1 to 200"),
        ("rails_model", json!({ "name": "Star.delete_all" }), "class name"),
        ("rails_controller", json!({}), "missing field `name`"),
    ] {
        rails.error(tool, given, "invalid_arguments", cause);
    }
    std::fs::remove_file(app.root.join("config/environment.rb")).unwrap();
    rails.error("rails_runtime_status", json!({}), "not_a_rails_app", "--root");
}
