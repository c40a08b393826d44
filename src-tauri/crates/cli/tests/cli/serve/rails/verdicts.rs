//! The sidecar against `bin/rails test`, on apps that a warm process gets wrong easily.

use std::process::Command;

use serde_json::{Value, json};

use super::{App, Sidecar, paths};

const HELPER: &str = "test/test_helper.rb";
const ODD_INITIALIZER: &str = "config/initializers/odd.rb";

/// Makes the same run both ways, and returns the sidecar's reply if the two agree.
#[track_caller]
fn compare(app: &App, rails: &Sidecar, path: &str) -> Value {
    let run = rails.run(paths(path));
    let mut command = Command::new(app.root.join("bin/rails"));
    // Rails' own name for the whole test folder is no path at all, and it has ranges only from 7.1 on.
    let path = path.replace(":4-6", ":4:5:6");
    command.arg("test").args((path != "test").then_some(path)).current_dir(&app.root).envs(app.variables.clone());
    let output = command.output().unwrap();
    let count = |name: &str| &run["summary"][format!("{name}_count")];
    let summary = format!(
        "{} runs, {} assertions, {} failures, {} errors, {} skips",
        count("example"),
        count("assertion"),
        count("failure"),
        count("error"),
        count("pending")
    );
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(printed.contains(&summary), "{run}\n{printed}\n{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(run["status"] == "passed", output.status.success(), "{run}");
    run
}

/// Its boot reads all sorts of things, and each test holds one of them to its first value.
fn app_that_reads_much() -> App {
    let mut app = App::new();
    app.sql("db/development.sqlite3", "CREATE TABLE stars (name); INSERT INTO stars VALUES ('Merak')");
    app.variables.push(("DATABASE_URL".into(), "sqlite3:db/development.sqlite3".into()));
    app.edit(HELPER, "ENV[", "ENV.delete('DATABASE_URL')\nENV['PAYMENTS'] = 'fake'\nENV[");
    app.write("data/rates.yml", "euro: 1");
    app.write("lib/reserved.txt", "Sun");
    app.sql("data/tides.db", "CREATE TABLE tides (metres); INSERT INTO tides VALUES (2)");
    app.write(
        "app/models/reserved.rb",
        "class Reserved; NAMES = Rails.root.join('lib', 'reserved.txt').readlines; end",
    );
    app.write(
        "config/initializers/settings.rb",
        "$payments = ENV.fetch('PAYMENTS', 'live')
         $rates = YAML.load_file(Rails.root.join('data', 'rates.yml'))
         $filters = Dir['data/filters/*']
         $is_closed = File.exist?('closed')
         $has_news = File.size?('news')
         SQLite3::Database.new('data/tides.db') { |db| $tide = db.get_first_value('SELECT metres FROM tides') }
         Rails.configuration.to_prepare do
           $reserved = Reserved::NAMES
           ActiveSupport::Notifications.subscribe('sighted') { $sightings += 1 }
         end",
    );
    app.write("test/system/dome_test.rb", "raise 'there is no browser'");
    app.minitest(
        "test('payments') { assert_equal 'fake', $payments }
         test('subscription') { $sightings = 0; ActiveSupport::Notifications.instrument('sighted'); assert_equal 1, $sightings }
         test('settings') { assert Rails.configuration.cache_classes }
         test('rates') { assert_equal 1, $rates['euro'] }
         test('reserved') { assert_equal ['Sun'], $reserved }
         test('filters') { assert_empty $filters }
         test('open') { assert_not $is_closed }
         test('tide') { assert_equal 2, $tide }
         test('news') { assert_not $has_news }",
    );
    app
}

#[test]
fn a_fork_gives_the_verdict_of_rails_whatever_has_changed() {
    let app = app_that_reads_much();
    let rails = app.serve();
    let first = compare(&app, &rails, "test");
    assert_eq!(json!([first["status"], first["execution_mode"]]), json!(["passed", "fork"]), "{first}");
    assert!(first["notices"][0].as_str().unwrap().contains("left out test/system"), "{first}");
    assert_eq!(app.sql("db/development.sqlite3", "SELECT name FROM stars"), "Merak");

    app.edit("app/models/star.rb", "name.parameterize", "name.parameterize.itself");
    let edited = compare(&app, &rails, "test/scratch_test.rb:4-6");
    let outcome = json!([edited["status"], edited["summary"]["example_count"], edited["boot_reason"]]);
    assert_eq!(outcome, json!(["passed", 3, null]));

    let changes: [(&dyn Fn(), &str); 6] = [
        (&|| app.write("data/rates.yml", "euro: 2"), "data/rates.yml changed"),
        (&|| app.write("lib/reserved.txt", "Moon"), "lib/reserved.txt changed"),
        (&|| app.write("data/filters/red", ""), "data/filters/red was added"),
        (&|| app.write("closed", ""), "closed was added"),
        (&|| app.write("news", "A comet"), "news changed"),
        (&|| drop(app.sql("data/tides.db", "UPDATE tides SET metres = 3")), "data/tides.db changed"),
    ];
    for (earlier_failures, (change, reason)) in changes.iter().enumerate() {
        change();
        let run = compare(&app, &rails, "test");
        let outcome = json!([run["summary"]["failure_count"], run["execution_mode"], run["boot_reason"]]);
        assert_eq!(outcome, json!([earlier_failures + 1, "fork", reason]));
    }
}

#[test]
fn a_hook_of_the_app_waits_for_a_test_that_uses_its_framework() {
    let app = App::new();
    app.write(ODD_INITIALIZER, "ActiveSupport.on_load(:action_controller_base) { $has_controllers = true }");
    app.minitest("test('it') { assert $has_controllers }");
    let run = compare(&app, &app.serve(), "test/scratch_test.rb");
    assert_eq!(json!([run["status"], run["execution_mode"]]), json!(["failed", "fork"]), "{run}");
}

#[test]
fn where_a_fork_would_differ_the_run_is_cold_and_says_why() {
    let app = App::new();
    let rails = app.serve();
    rails.passes(paths("test/models"));
    let is_cold = |because: &str| {
        let run = compare(&app, &rails, "test/scratch_test.rb");
        assert_eq!(json!([run["status"], run["execution_mode"]]), json!(["passed", "spawn"]), "{run}");
        assert!(run["boot_reason"].as_str().unwrap().contains(because), "{run}");
    };
    for (initializer, claim, reason) in [
        (
            "$asked, $told = Queue.new, Queue.new\n$clock = Thread.new { loop { $told << $asked.pop } }",
            "$clock.alive? && ($asked << 1) && $told.pop",
            "config/initializers/odd.rb:2 starts a thread",
        ),
        (
            "Rails.configuration.after_initialize { Constellation.find_or_create_by!(name: 'Lyra') }",
            "Constellation.exists?(name: 'Lyra')",
            "writes to the database",
        ),
        (
            "File.write('inbox', 'empty')",
            "File.read('inbox') == 'empty' && File.delete('inbox')",
            "odd.rb:1 writes inbox",
        ),
    ] {
        app.write(ODD_INITIALIZER, initializer);
        app.minitest(&format!("test('it') {{ assert({claim}) }}"));
        is_cold(reason);
    }

    app.write(ODD_INITIALIZER, "$payments = ENV['PAYMENTS']");
    app.minitest("test('it') { assert_equal 'fake', $payments }");
    app.edit("test/scratch_test.rb", "require", "ENV['PAYMENTS'] = 'fake'\nrequire");
    is_cold("does not begin by requiring a test helper");

    // Rails reads database.yml only when Active Record is first used.
    app.edit("config/database.yml", "db/test.sqlite3", "<%= ENV.fetch('DATABASE', 'db/test.sqlite3') %>");
    app.edit(HELPER, "require \"rails/test_help\"", "ENV['DATABASE'] = 'db/late.sqlite3'\nrequire 'rails/test_help'");
    app.minitest("test('it') { assert_match 'late', Star.connection_db_config.database }");
    is_cold("test/test_helper.rb:3 changes a setting after the boot");
}

#[test]
fn the_status_names_what_keeps_an_app_from_forking() {
    let app = App::new();
    let rails = app.serve();
    for (initializer, reason) in [
        ("at_exit { exit 1 }", "odd.rb:1 sets an at_exit hook"),
        ("$revision = `echo 1`", "odd.rb:1 runs a command"),
        ("$catalogue = File.open('Rakefile')", "Rakefile> open"),
        ("require 'coverage'; Coverage.start", "coverage is measured"),
        ("ActiveSupport.on_load(:action_controller_test_case) { raise 'cloudy' }", "RuntimeError: cloudy"),
    ] {
        app.write(ODD_INITIALIZER, initializer);
        let status = rails.status();
        assert!(
            status["execution_mode"] == "spawn" && status["spawn_reason"].as_str().unwrap().contains(reason),
            "{status}"
        );
    }
}

#[test]
fn an_rspec_run_keeps_its_helpers_settings_its_causes_and_its_focus() {
    let app = App::new();
    app.write("spec/spec_helper.rb", "ENV['PAYMENTS'] = 'fake'\nRSpec.configure { |c| c.filter_run_when_matching :focus; c.order = :random; Kernel.srand c.seed }");
    app.write(".rspec", "--require spec_helper");
    app.edit("spec/rails_helper.rb", "ENV[", "require 'spec_helper'\nENV[");
    app.write(ODD_INITIALIZER, "$payments = ENV['PAYMENTS']");
    let rails = app.serve();

    let focused = app.rspec("fit('pays') { expect($payments).to eq 'fake' }\nit('fails') { raise 'unseen' }");
    let run = rails.passes(focused);
    assert_eq!(run["execution_mode"], "fork", "{run}");
    assert!(run["notices"][0].as_str().unwrap().starts_with("RSpec ran only examples tagged {"), "{run}");

    let caused = app.rspec("it('fails') { Integer('x') rescue raise \"no reading #{rand}\" }");
    let runs = [(); 3].map(|()| rails.run(caused.clone()));
    let message = &runs[0]["examples"][0]["message"];
    assert!(message.as_str().unwrap().contains("\nCaused by ArgumentError: invalid value"), "{message}");
    assert_eq!(runs[0].get("notices"), None);
    assert!(runs.iter().any(|run| run["seed"] != runs[0]["seed"]));
    assert_eq!(rails.run(super::with(caused, "seed", runs[0]["seed"].clone()))["examples"][0]["message"], *message);

    app.write("spec/two_spec.rb", "RSpec.describe('two') do\n  it('passes') {}\n  it('fails') { raise }\nend");
    app.write("spec/late_spec.rb", "\n\nRSpec.describe('late') { it('fails') { raise } }");
    let idle = rails.passes(json!({ "paths": ["spec/two_spec.rb:2", "spec/late_spec.rb:1"] }));
    assert_eq!(idle["notices"], json!(["RSpec ran no example of spec/late_spec.rb:1."]));
    assert_eq!(rails.run(json!({ "paths": ["spec/two_spec.rb", "spec/two_spec.rb:2"] }))["status"], "failed");
    app.write(".rspec-local", "--dry-run");
    assert_ne!(rails.run(paths("spec/two_spec.rb"))["status"], "passed");
    app.write(".rspec-local", "--fail-fast");
    let flaky =
        rails.data("rails_spec_flaky_check", json!({ "paths": ["spec/two_spec.rb", "spec/late_spec.rb"], "runs": 2 }));
    let has_run_all = |round: &Value| round["summary"].as_object().unwrap().values().any(|count| count == 3);
    assert!(flaky["rounds"].as_array().unwrap().iter().all(has_run_all), "{flaky}");

    // Without the helper there is no app, as under `rspec`.
    app.write(
        "spec/plain_spec.rb",
        "RSpec.describe('plain') { it('has no app') { expect(defined?(Star)).to be_nil } }",
    );
    assert_eq!(rails.passes(paths("spec/plain_spec.rb"))["execution_mode"], "spawn");
}
