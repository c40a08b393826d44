//! What a stray DATABASE_URL can point at, and what the boot reads from a database.

use std::fs;

use serde_json::json;

use super::{App, MINITEST, RSPEC, column, paths};

const STRAY: &str = "db/stray.sqlite3";

#[test]
fn a_database_that_is_not_for_tests_is_never_changed() {
    let mut app = App::new();
    app.variables.push(("DATABASE_URL".into(), format!("sqlite3:{STRAY}")));
    app.write("test/fixtures/stars.yml", "dubhe: { name: Dubhe }");
    app.edit("test/test_helper.rb", "test_help\"", "test_help\"\nActiveSupport::TestCase.fixtures :all");
    let rails = app.serve();
    let bytes = || fs::read(app.root.join(STRAY)).unwrap();
    let columns =
        || column(&rails.data("rails_model", json!({ "name": "Star", "fields": ["columns"] }))["columns"], "name");
    let schema = json!(["id", "name", "magnitude", "colour", "constellation_id"]);

    assert_eq!(columns(), schema);
    assert!(!app.root.join(STRAY).exists());

    // Its schema is current, so nothing but the fixtures would have touched it.
    rails.passes(paths(MINITEST));
    app.sql(STRAY, "UPDATE ar_internal_metadata SET value = 'development' WHERE key = 'environment'");
    app.sql(STRAY, "UPDATE stars SET name = 'Merak'");
    let before = bytes();
    for file in [MINITEST, RSPEC] {
        rails.error("rails_spec_run", paths(file), "not_a_test_database", "is marked for the development environment");
    }
    assert!(bytes() == before);

    fs::remove_file(app.root.join(STRAY)).unwrap();
    app.sql(STRAY, "CREATE TABLE stars (name); INSERT INTO stars VALUES ('Merak')");
    let before = bytes();
    assert_eq!(columns(), schema);
    rails.error("rails_spec_run", paths(MINITEST), "not_a_test_database", "Rails has not marked it");
    assert!(bytes() == before);

    // Not even by the app's own boot, for a look-up or for a cold run.
    app.write("config/initializers/tidy.rb", "Rails.configuration.after_initialize { Star.delete_all rescue nil }");
    assert_eq!(columns(), schema);
    rails.error("rails_spec_run", paths(MINITEST), "not_a_test_database", "DATABASE_URL");
    assert_eq!(app.sql(STRAY, "SELECT name FROM stars"), "Merak");
}

#[test]
fn a_look_up_leaves_out_a_helper_that_does_more_than_set_variables() {
    let app = App::new();
    app.edit("test/test_helper.rb", "ENV[", "File.delete('Rakefile')\nENV[");
    app.edit("config/environment.rb", "initialize!", "initialize!\nBRIGHTEST = -27");
    app.edit("app/models/star.rb", "validates :name", "validates :magnitude, exclusion: [BRIGHTEST]\nvalidates :name");
    assert_eq!(app.serve().data("rails_model", json!({ "name": "Star" }))["counts"]["validators"], 3);
    assert!(app.root.join("Rakefile").exists());
}

#[test]
fn a_change_to_what_the_boot_read_from_the_database_brings_a_new_boot() {
    let app = App::new();
    let rails = app.serve();
    rails.passes(paths(MINITEST));
    app.write(
        "config/initializers/sky.rb",
        "Rails.configuration.after_initialize { $names = Constellation.pluck(:name) }",
    );
    let knows = |names: &str| rails.passes(app.minitest(&format!("test('it') {{ assert_equal {names}, $names }}")));
    assert_eq!(knows("[]")["execution_mode"], "fork");
    assert_eq!(knows("[]").get("boot_reason"), None);
    app.sql("db/test.sqlite3", "INSERT INTO constellations (name) VALUES ('Lyra')");
    assert_eq!(knows("['Lyra']")["boot_reason"], "what the boot read from the database changed");
}

#[test]
fn a_database_that_a_model_connects_to_by_itself_is_guarded_too() {
    let app = App::new();
    app.sql(STRAY, "CREATE TABLE notes (text); INSERT INTO notes VALUES ('Precious')");
    let note = format!("class Note < ApplicationRecord\n  establish_connection 'sqlite3:{STRAY}'\nend\n");
    app.write("app/models/note.rb", &note);
    app.serve().passes(app.minitest("test('it') { assert_equal 1, Note.count }"));

    app.sql(STRAY, "CREATE TABLE ar_internal_metadata (key, value); INSERT INTO ar_internal_metadata VALUES ('environment', 'test')");
    let as_production = "Rails.stub(:env, 'production'.inquiry) { assert_equal 1, Note.count }";
    app.serve().passes(app.minitest(&format!("require 'minitest/mock'\ntest('it') {{ {as_production} }}")));

    app.sql(STRAY, "UPDATE ar_internal_metadata SET value = 'development'");
    let emptying = app.minitest("self.use_transactional_tests = false\ntest('it') { Note.delete_all }");
    for flags in [&[][..], &["--no-fork"]] {
        let home = tempfile::tempdir().unwrap();
        let rails = app.serve_with(home.path().into(), flags);
        rails.error(
            "rails_spec_run",
            emptying.clone(),
            "not_a_test_database",
            "is marked for the development environment",
        );
    }
    assert_eq!(app.sql(STRAY, "SELECT text FROM notes"), "Precious");
}

#[test]
fn a_file_that_the_boot_failed_to_require_brings_a_new_boot_once_it_is_there() {
    let app = App::new();
    app.write("lib/.keep", "");
    app.write("config/initializers/local.rb", "begin\n  require 'local_settings'\nrescue LoadError\nend\n");
    let rails = app.serve();
    let knows =
        |value: &str| rails.passes(app.minitest(&format!("test('it') {{ assert_equal '{value}', $local.to_s }}")));
    knows("");
    app.write("lib/local_settings.rb", "$local = 'set'");
    knows("set");
}
