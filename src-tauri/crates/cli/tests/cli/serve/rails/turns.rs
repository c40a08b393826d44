use std::sync::Arc;
use std::thread;

use merak_client::Control;
use serde_json::json;

use super::{App, MINITEST, paths};
use crate::support::eventually;

#[test]
fn worktrees_run_side_by_side_unless_they_share_a_database() {
    let (one, other) = (App::new(), App::new());
    let home = one.root.with_file_name("home");
    let (first, second) = (one.serve_with(home.clone(), &[]), other.serve_with(home, &[]));
    let holds = one.minitest(
        "test('holds') { Star.create!(name: 'Merak'); File.write('pid', $$); sleep 0.02 until File.exist?('go'); File.delete('go') }",
    );
    thread::scope(|scope| {
        scope.spawn(|| first.passes(holds.clone()));
        second.status();
        one.pid_in("pid");
        assert_eq!(second.passes(paths(MINITEST)).get("database_wait_ms"), None);
        one.write("go", "");
    });

    // The other worktree has the same database and another schema, so each turn must load its own.
    other.edit("config/database.yml", "db/test.sqlite3", one.root.join("db/test.sqlite3").to_str().unwrap());
    other.edit("db/schema.rb", "t.float \"magnitude\"", "t.float \"parallax\"");
    let uses_parallax = other.minitest("test('it') { assert Star.create!(name: 'Dubhe', parallax: 0.03) }");
    let control = Arc::new(Control::default());
    thread::scope(|scope| {
        scope.spawn(|| first.passes(holds.clone()));
        one.pid_in("pid");
        let waiting = scope.spawn(|| second.call_with("rails_spec_run", &uses_parallax, control.clone()).unwrap());
        eventually("it waits for the database", || {
            control.progress().is_some_and(|progress| progress.message.unwrap().starts_with("Waiting"))
        });
        one.write("go", "");
        let run = &waiting.join().unwrap()["data"];
        assert!(run["status"] == "passed" && run["database_wait_ms"].is_u64(), "{run}");
    });
    assert_eq!(
        first.data("rails_model", json!({ "name": "Star", "fields": ["columns"] }))["columns"][2]["name"],
        "magnitude"
    );
}
