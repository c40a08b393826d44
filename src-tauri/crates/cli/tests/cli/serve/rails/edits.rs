use std::fs::{self, File};

use serde_json::json;

use super::{App, MINITEST, RSPEC, column, paths};

const STAR: &str = "app/models/star.rb";

#[test]
fn edits_to_the_apps_code_show_at_once_without_a_boot() {
    let app = App::new();
    let rails = app.serve();
    let star = || rails.data("rails_model", json!({ "name": "Star", "fields": ["validators"] }));
    // A file that is saved unchanged, and an editor's own files, are no edits.
    let boot = rails.status()["boot_id"].clone();
    app.write("config/routes.rb", &app.read("config/routes.rb"));
    app.write("app/models/.star.rb.swp", "");

    // The same size and the same time, as after putting a copy back. Rails' own reloader misses that.
    assert_eq!(star()["validators"][1]["options"]["maximum"], 40);
    let modified = app.root.join(STAR).metadata().unwrap().modified().unwrap();
    app.edit(STAR, "maximum: 40", "maximum: 04");
    File::open(app.root.join(STAR)).unwrap().set_modified(modified).unwrap();
    for file in [MINITEST, RSPEC] {
        assert!(rails.run(paths(file)).to_string().contains("Name is too long"));
    }
    assert_eq!(star()["validators"][1]["options"]["maximum"], 4);

    app.edit(STAR, "validates :name", "raise 'halfway'\n validates :name");
    for _ in 0..2 {
        rails.error("rails_model", json!({ "name": "Star" }), "app_error", "app/models/star.rb:9");
    }
    app.edit(STAR, "raise 'halfway'", "");
    app.edit(STAR, "maximum: 04", "maximum: 40");
    rails.passes(paths("test"));

    app.edit("app/views/stars/chart.html.erb", "stars", "suns");
    assert!(rails.run(paths("test/integration")).to_string().contains("1 suns"));
    assert_eq!(rails.status()["boot_id"], boot);
}

#[test]
fn edits_to_what_is_read_at_boot_bring_a_new_boot() {
    let app = App::new();
    app.write("config/initializers/copy.rb", "Rails.configuration.after_initialize { $colours = Star::COLOURS }");
    let rails = app.serve();
    let holds = |claim: &str| rails.passes(app.minitest(&format!("test('it') {{ assert({claim}) }}")));
    holds("Star.new(magnitude: 5).visible?");

    app.edit("config/initializers/naked_eye.rb", "6", "4");
    holds("!Star.new(magnitude: 5).visible?");
    assert_eq!(rails.status()["boot_reason"], "config/initializers/naked_eye.rb changed");

    app.edit("db/schema.rb", "t.float \"magnitude\"", "t.float \"magnitude\"\n t.float \"parallax\"");
    let star = rails.data("rails_model", json!({ "name": "Star", "fields": ["columns"] }));
    assert_eq!(column(&star["columns"], "name")[3], "parallax");
    holds("Star.create!(name: 'Merak', parallax: 0.04)");

    app.write("../dome/dome.gemspec", "Gem::Specification.new('dome', '1') { |s| s.summary = s.author = 'dome' }");
    app.write("../dome/lib/dome.rb", "DOME = :shut");
    app.edit("Gemfile", "gem \"sqlite3\"", "gem \"sqlite3\"\ngem \"dome\", path: \"../dome\"");
    holds("DOME == :shut");
    app.write("../dome/lib/dome.rb", "DOME = :open");
    holds("DOME == :open");

    app.edit("lib/horizon.rb", "0", "5");
    holds("Horizon::DEGREES == 5");
    app.edit(STAR, "red: 2", "red: 3");
    holds("$colours[:red] == 3");
    app.write("app/lenses/barlow.rb", "class Barlow; end");
    holds("Barlow");

    app.write("app/models/comet.rb", "class Comet < ApplicationRecord; end");
    assert_eq!(rails.data("rails_model", json!({ "name": "Comet" }))["table_exists"], false);
    fs::remove_file(app.root.join("app/models/comet.rb")).unwrap();
    rails.error("rails_model", json!({ "name": "Comet" }), "model_not_found", "Comet");

    let twinkles =
        || rails.data("rails_routes", json!({ "query": "twinkle", "engines": "include" }))["matched"].clone();
    app.edit("config/routes.rb", "get :chart", "get :twinkle, on: :member\n get :chart");
    assert_eq!(twinkles(), 1);
    app.edit("engines/almanac/config/routes.rb", "resources :eclipses", "resources :twinkles");
    assert_eq!(twinkles(), 2);
    assert_eq!(rails.data("rails_controller", json!({ "name": "Stars" }))["unroutable_actions"], json!([]));
}
