use serde_json::json;

use super::{App, column};

#[test]
fn routes_models_and_controllers_are_described_as_rails_sees_them() {
    let app = App::new();
    let rails = app.serve();

    let routes = rails.data("rails_routes", json!({ "query": "STARS", "limit": 2, "offset": 1 }));
    assert_eq!(routes["columns"], json!(["name", "verb", "path", "controller", "action", "engine"]));
    assert_eq!(routes["rows"][0], json!(["stars", "GET", "/stars(.:format)", "stars", "index", null]));
    assert_eq!((&routes["matched"], &routes["next_offset"]), (&json!(6), &json!(3)));
    let routes = rails.data("rails_routes", json!({ "query": "almanac" }));
    assert_eq!(routes["rows"], json!([["almanac", "ANY", "/almanac", null, "Almanac::Engine", null]]));
    assert_eq!((&routes["engines_excluded"], &routes["next_offset"]), (&json!(1), &json!(null)));
    let eclipses =
        json!(["eclipses", "GET", "/almanac/eclipses(.:format)", "almanac/eclipses", "index", "Almanac::Engine"]);
    assert_eq!(rails.data("rails_routes", json!({ "engines": "only" }))["rows"], json!([eclipses]));
    assert_eq!(rails.data("rails_routes", json!({ "engines": "include" }))["matched"], 8);

    let model = |name| {
        rails.data("rails_model", json!({ "name": name, "fields": ["columns", "associations", "validators", "enums"] }))
    };
    let counts = json!({ "columns": 5, "associations": 2, "validators": 2, "enums": 1 });
    assert_eq!(
        rails.data("rails_model", json!({ "name": "Star" })),
        json!({ "name": "Star", "table_name": "stars", "primary_key": "id", "abstract_class": false, "counts": counts })
    );
    let star = model("::Star");
    assert_eq!(
        star["columns"][1],
        json!({ "name": "name", "type": "string", "sql_type": "varchar", "null": false, "default": null })
    );
    assert_eq!(column(&star["associations"], "foreign_key"), json!(["constellation_id", "subject_id"]));
    assert_eq!(column(&star["validators"], "options"), json!([{}, { "maximum": 40 }]));
    assert_eq!(star["enums"], json!([{ "name": "colour", "values": { "white": 0, "blue": 1, "red": 2 } }]));
    assert_eq!(column(&model("Constellation")["associations"], "through"), json!([null, "stars"]));
    assert_eq!(model("Sighting")["associations"][0]["polymorphic"], true);
    assert_eq!(model("ApplicationRecord")["abstract_class"], true);
    rails.error("rails_model", json!({ "name": "Stars" }), "model_not_found", "Did you mean Star?");
    rails.error("rails_model", json!({ "name": "File" }), "not_a_model", "File");

    let stars = rails.data("rails_controller", json!({ "name": "StarsController" }));
    assert_eq!(column(&stars["actions"], "name"), json!(["chart", "create", "index", "show", "twinkle"]));
    assert_eq!(
        stars["actions"][3]["routes"],
        json!([{ "verb": "GET", "path": "/stars/:id(.:format)", "name": "star" }])
    );
    assert_eq!((&stars["concerns"], &stars["unroutable_actions"]), (&json!(["Darkness"]), &json!(["twinkle"])));
    assert_eq!(column(&stars["routes_without_action"], "action"), json!(["destroy"]));
    let own = [
        json!({ "kind": "before", "filter": "dim_the_lights", "except": ["create"] }),
        json!({ "kind": "before", "filter": "find_star", "only": ["show", "twinkle"], "unless": ["performed?"] }),
    ];
    assert!(stars["callbacks"].as_array().unwrap().ends_with(&own), "{stars}");
    let engine = rails.data("rails_controller", json!({ "name": "Almanac::Eclipses" }));
    assert_eq!(engine["actions"][0]["routes"][0]["path"], eclipses[2]);
    rails.error("rails_controller", json!({ "name": "StarController" }), "controller_not_found", "StarsController");

    let (before, after) = (rails.status(), rails.data("rails_runtime_restart", json!({})));
    assert_eq!((&before["environment"], &before["project_root"]), (&json!("test"), &json!(app.root)));
    assert_ne!(before["boot_id"], after["boot_id"]);
    super::ends(&before["pid"]);
}
