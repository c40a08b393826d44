use std::process::Command;
use std::sync::Arc;
use std::thread;

use merak_client::Control;
use serde_json::{Value, json};

use super::{App, MINITEST, ends, paths, with};
use crate::support::{Merak, eventually};

const HANGS: &str = "test('hangs') { trap('TERM') {}; File.write('pid', Process.pid); sleep }";

fn kill(pid: &Value) {
    assert!(Command::new("sh").args(["-c", &format!("kill -s KILL {pid}")]).status().unwrap().success());
}

#[test]
fn a_test_that_hangs_floods_or_dies_costs_only_its_own_run() {
    let app = App::new();
    let rails = app.serve();
    let boot = rails.status()["boot_id"].clone();
    // The first run loads the schema. Ended halfway, it would leave tables without Rails' mark, which are refused.
    rails.passes(paths(MINITEST));

    // On a slow machine the time may be up before the test starts, so only the next case asks where it was.
    let error = rails.error("rails_spec_run", with(app.minitest(HANGS), "timeout_seconds", 1), "timeout", "after 1 s");
    ends(&error["details"]["pid"]);
    let killed = app.rspec("it('dies') { Process.kill('KILL', Process.pid); sleep }");
    rails.error("rails_spec_run", killed, "run_crashed", "SIGKILL, in spec/scratch_spec.rb:3");
    for given in [app.rspec("it('leaves') { exit }"), app.minitest("test('leaves') { exit!(0) }")] {
        rails.error("rails_spec_run", given, "run_aborted", "scratch_");
    }

    let floods =
        "test('floods') { 2000.times { puts 'x' * 9999; warn \"\\xFF\" * 999 }; puts 'last'; flunk 'y' * 99999 }";
    let run = rails.run(app.minitest(floods));
    assert!(run["stdout"].as_str().unwrap().ends_with("last\n") && run["stdout_truncated"] == true);
    assert!(run.to_string().len() < 12_000);
    let endless = with(app.minitest("test('floods') { loop { puts 'x' * 999 } }"), "timeout_seconds", 1);
    rails.error("rails_spec_run", endless, "timeout", "after 1 s");

    rails.passes(app.minitest("test('strays') { assert_nil STDIN.gets; File.write('stray', spawn('sleep', '600')) }"));
    ends(&app.pid_in("stray"));
    assert_eq!(rails.status()["boot_id"], boot);

    // Only a fork has the worker for its parent.
    let worker = &rails.status()["pid"];
    let crashes = &format!(
        "test('native') {{ trap('ABRT', 'SYSTEM_DEFAULT'); Process.kill('ABRT', $$) if Process.ppid == {worker} }}"
    );
    assert_eq!(rails.passes(app.minitest(crashes))["execution_mode"], "spawn_after_crash");
}

#[test]
fn a_run_ends_with_its_call_its_worker_or_its_server() {
    let app = App::new();
    let rails = app.serve();
    let hangs = app.minitest(HANGS);

    let control = Arc::new(Control::default());
    thread::scope(|scope| {
        scope.spawn(|| assert_eq!(rails.call_with("rails_spec_run", &hangs, control.clone()), None));
        let run = app.pid_in("pid");
        eventually("it reports progress", || {
            control.progress().is_some_and(|progress| progress.message.unwrap() == "Running the tests")
        });
        control.cancel();
        ends(&run);
    });
    let worker = thread::scope(|scope| {
        scope.spawn(|| rails.error("rails_spec_run", hangs.clone(), "restarted", "rails_runtime_restart"));
        let run = app.pid_in("pid");
        let worker = rails.data("rails_runtime_restart", json!({}))["pid"].clone();
        ends(&run);
        worker
    });
    thread::scope(|scope| {
        scope.spawn(|| rails.error("rails_spec_run", hangs.clone(), "worker_died", "SIGKILL"));
        let run = app.pid_in("pid");
        kill(&worker);
        ends(&run);
    });
    kill(&rails.status()["pid"]);
    rails.passes(paths(MINITEST));

    let worker = rails.status()["pid"].clone();
    let server = Command::new("ps").args(["-o", "ppid=", "-p", &worker.to_string()]).output().unwrap().stdout;
    thread::scope(|scope| {
        scope.spawn(|| rails.call_with("rails_spec_run", &hangs, Arc::default()));
        let run = app.pid_in("pid");
        kill(&serde_json::from_slice(&server).unwrap());
        ends(&run);
        ends(&worker);
    });
}

#[test]
fn a_boot_error_names_its_cause_and_the_next_call_boots_again() {
    let app = App::new();
    let rails = app.serve();
    app.edit("Gemfile", "gem \"sqlite3\"", "gem \"sqlite3\"\ngem \"no-such-telescope\"");
    rails.error("rails_routes", json!({}), "boot_failed", "no-such-telescope");
    app.edit("Gemfile", "gem \"no-such-telescope\"", "");
    app.write("config/initializers/dome.rb", "puts 'opening'\nraise 'the dome is stuck'");
    let error = rails.error("rails_routes", json!({}), "boot_failed", "the dome is stuck");
    assert_eq!(error["details"]["backtrace"][0], "config/initializers/dome.rb:2");
    app.write("config/initializers/dome.rb", "puts 'opening' * 99999");
    rails.passes(paths(MINITEST));
    app.edit("config/routes.rb", "resources", "resurces");
    rails.error("rails_routes", json!({}), "boot_failed", "config/routes.rb:2");

    app.write("config/application.rb", "sleep");
    let impatient = app.serve_with(app.root.with_file_name("home"), &["--boot-timeout", "1"]);
    impatient.error("rails_routes", json!({}), "boot_failed", "no answer in 1 s");
}

#[test]
fn a_missing_ruby_or_folder_is_named() {
    let (merak, app) = (Merak::new(), App::new());
    let target = ["--", "merak", "serve", "rails", "--root", app.root.to_str().unwrap()].map(String::from);
    merak.run(&["list", "tools", "--env", "PATH="], &target).ok().prints("rails_spec_flaky_check");
    merak.run(&["call", "rails_routes", "--env", "PATH="], &target).exits(5).prints("ruby_not_found");
    merak.run(&["serve", "rails", "--root", "no/such/folder"], &[]).exits(1).says("no/such/folder");
}
