//! The bundled servers, started as a saved profile starts them.

mod checked;
#[cfg(unix)]
mod rails;

use serde_json::{Value, json};

use crate::support::Merak;

fn coffee() -> Vec<String> {
    ["--", "merak", "serve", "coffee"].map(Into::into).into()
}

fn result(merak: &Merak, args: &[&str]) -> Value {
    serde_json::from_str(&merak.run(&[args, &["--json"]].concat(), &coffee()).ok().stdout).unwrap()
}

#[test]
fn coffee_keeps_ratings_across_runs_and_celebrates_only_five_stars() {
    let merak = Merak::new();
    let card = |args: &[&str]| result(&merak, &[&["call"], args].concat())["structuredContent"].clone();
    assert_eq!(card(&["rate_place", "place=Vega", "stars=4"]), json!({ "place": "Vega", "stars": 4 }));
    assert_eq!(card(&["rate_place", "place=Vega", "stars=5"])["animation"], "starfall");
    card(&["set_favourite_drink", "place=Vega ", "drink=Mocha", "--protocol", "2025-11-25"]);
    assert_eq!(
        card(&["get_coffee_place_card", "place=Vega"]),
        json!({ "place": "Vega", "stars": 5, "drink": "Mocha" })
    );
    assert_eq!(card(&["get_coffee_place_card"])["stars"], 0);

    let journal = result(&merak, &["read", "coffee://journal"]);
    assert_eq!(journal["contents"][0]["text"], r#"{"Vega":{"stars":5,"drink":"Mocha"}}"#);
    assert!(result(&merak, &["prompt", "write_review", "place=Vega"]).to_string().contains("5 of 5 stars"));
}

#[test]
fn coffee_names_what_is_wrong_with_a_rating_and_keeps_nothing() {
    let merak = Merak::new();
    for (given, cause) in [(["stars=6", "place=Vega"], "1 to 5 stars"), (["stars=3", "place= "], "1 to 80 characters")]
    {
        let run = merak.run(&[&["call", "rate_place"], &given[..]].concat(), &coffee());
        assert!(run.code == 5 && run.stdout.contains(cause), "{run:?}");
    }
    assert!(!merak.home.path().join("coffee.json").exists());
}
