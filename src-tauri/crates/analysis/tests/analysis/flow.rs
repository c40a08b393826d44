use merak_analysis::handovers::{MadeCall, handovers};
use merak_analysis::sky::{Relation, SeenFeed, Sky, flow_sky};
use merak_analysis::{Item, StarKind};
use serde_json::{Value, json};

use crate::servers::items;

fn taking(name: &str, argument: &str, description: &str) -> Value {
    json!({"name": name, "inputSchema": {"properties": {argument: {"description": description}}, "required": [argument]}})
}

fn flow(items: &[Item], seen: &[SeenFeed]) -> Sky {
    flow_sky(&items.iter().collect::<Vec<_>>(), seen)
}

fn lines(sky: &Sky, relation: Relation) -> Vec<String> {
    let lines = sky.lines.iter().filter(|line| line.relation == relation);
    lines
        .map(|line| format!("{} {} {}", sky.stars[line.from].key, line.words.join(","), sky.stars[line.to].key))
        .collect()
}

#[test]
fn a_flow_runs_from_left_to_right_and_says_how_each_line_is_known() {
    let tools = [
        json!({"name": "list_channels"}),
        taking("list_messages", "channel_id", ""),
        taking("pin", "messageId", ""),
        json!({"name": "snapshot"}),
        taking("click", "target", "An element from the page snapshot."),
        taking("show", "index", "As printed by list_channels."),
        json!({"name": "open_cart", "outputSchema": {"properties": {"cart_token": {"type": "string"}}}}),
        taking("pay", "cart_token", ""),
        taking("lonely", "text", ""),
    ];
    let seen = SeenFeed {
        from: ("s", StarKind::Tool, "list_messages"),
        to: ("s", StarKind::Tool, "pin"),
        argument: "messageId",
    };
    let sky = flow(&items("s", &tools), &[seen]);
    assert_eq!(lines(&sky, Relation::Fed), ["list_messages messageId pin"]);
    assert_eq!(lines(&sky, Relation::Feeds), ["open_cart cart_token pay"]);
    let guesses = ["list_channels channel_id list_messages", "list_channels index show", "snapshot target click"];
    assert_eq!(lines(&sky, Relation::MayFeed), guesses);
    assert!(sky.lines.iter().all(|line| sky.stars[line.from].x < sky.stars[line.to].x));
    assert_eq!(sky.find("s", StarKind::Tool, "lonely"), None);
}

#[test]
fn tools_that_feed_each_other_have_places_of_their_own() {
    let sky = flow(&items("s", &[taking("get_team", "user_id", ""), taking("get_user", "team_id", "")]), &[]);
    assert_eq!(sky.lines.len(), 2);
    assert!(sky.stars[0].x != sky.stars[1].x && sky.stars.iter().all(|star| star.y.is_finite()));
    assert!(flow(&[], &[]).stars.is_empty());
}

#[test]
fn a_value_is_traced_to_the_result_that_gave_it_and_not_to_one_that_repeated_it() {
    let call = |arguments: Value, text: &str| MadeCall {
        arguments: arguments.to_string(),
        result: json!({"content": [{"type": "text", "text": text}]}).to_string(),
    };
    let calls = [
        call(json!({}), r#"{"id": "ACME-4", "big": 9007199254740993, "page": 2, "state": "open"} [ref=e12]"#),
        call(json!({"key": "ACME-4", "page": 2, "state": "open"}), "Closed ACME-4."),
        call(json!({"keys": ["ACME-4"], "number": 9007199254740993u64, "other": "ACME-40", "target": "e12"}), ""),
    ];
    let found: Vec<_> =
        handovers(calls).into_iter().map(|found| format!("{} {} {}", found.from, found.argument, found.to)).collect();
    assert_eq!(found, ["0 key 1", "0 keys 2", "0 number 2", "0 target 2"]);
}
