//! `merak cost`.

use serde_json::json;

use crate::support::{Merak, eventually, faulty, filesystem, node};
use crate::workbench::Bench;

#[test]
fn the_filesystem_server_costs_1664_tokens_and_a_lower_limit_fails_the_check() {
    let merak = Merak::new();
    let server = filesystem(merak.home.path());
    let cost = merak.run(&["cost", "--json", "--max-tokens", "1664"], &server).ok().json();
    let tools = cost["tools"].as_array().unwrap();
    assert_eq!((&cost["total"], tools.len()), (&1664.into(), 14));
    assert_eq!(tools.iter().map(|tool| tool["tokens"].as_u64().unwrap()).sum::<u64>(), 1664);
    assert_eq!(tools[0]["name"], "read_text_file");

    let over = merak.run(&["cost", "--max-tokens", "1663"], &server).exits(6);
    over.prints("read_text_file")
        .prints("1664 tokens in 14 tools")
        .prints("o200k_base")
        .says("1 over the limit of 1663");
}

#[test]
fn every_page_counts_and_half_a_list_gives_no_total() {
    let merak = Merak::new();
    assert_eq!(merak.run(&["cost", "--json"], &faulty(&["paged"])).ok().json()["tools"].as_array().unwrap().len(), 3);
    let broken =
        merak.run(&["cost", "--max-tokens", "100000"], &faulty(&["broken-cursor"])).exits(1).says("Bad cursor");
    assert_eq!(broken.stdout, "");
    let bench = Bench::new();
    for (manner, is_partial) in [("paged", false), ("broken-cursor", true)] {
        bench.connect(manner, &faulty(&[manner]));
        assert_eq!(bench.ask("catalog_cost", json!({ "server": manner }))["isPartial"], is_partial);
    }
}

#[test]
fn invalid_tools_are_counted_with_the_rest() {
    let cost = Merak::new().run(&["cost", "--json"], &faulty(&["bad-item"])).ok().json();
    assert_eq!(cost["tools"].as_array().unwrap().len(), 4);
}

#[test]
fn a_tool_that_only_an_app_may_call_costs_nothing_and_the_call_of_an_app_counts_once() {
    let bench = Bench::new();
    let home = format!("--env=MERAK_HOME={}", bench.merak.home.path().display());
    let coffee = [&home, "--", env!("CARGO_BIN_EXE_merak"), "serve", "coffee"].map(String::from);
    assert_eq!(bench.merak.run(&["cost", "--json"], &coffee).ok().json()["total"], 76);
    bench.connect("coffee", &coffee);
    assert_eq!(bench.ask("catalog_cost", json!({ "server": "coffee" }))["tools"], 76);

    bench.call("coffee", "get_coffee_place_card");
    let load = &bench.ask("apps", json!({}))[0]["load"];
    let params = json!({ "name": "rate_place", "arguments": { "place": "Vega", "stars": 4 } });
    let request = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params }).to_string();
    bench.ask("app_record", json!({ "load": load, "messages": [{ "direction": "in", "text": request }] }));
    bench.ask("app_ask", json!({ "load": load, "request": "1" }));
    eventually("the call is recorded", || bench.rows("name:rate_place is:ok").len() == 1);
    let traffic = bench.ask("sky_traffic", json!({}));
    let rating = traffic.as_array().unwrap().iter().find(|traffic| traffic["item"]["key"] == "rate_place").unwrap();
    assert_eq!((&rating["calls"], &rating["pending"]), (&json!(1), &json!(0)));
    let results = bench.ask("results_cost", json!({}));
    assert_eq!(
        results.as_array().unwrap().iter().map(|cost| &cost["item"]["key"]).collect::<Vec<_>>(),
        ["get_coffee_place_card"]
    );
}

#[test]
fn the_row_of_a_task_has_the_tokens_of_its_result_and_its_whole_time() {
    let bench = Bench::new();
    bench.connect("a", &node("node_modules/@modelcontextprotocol/server-everything/dist/index.js", &["stdio"]));
    let item = json!({ "server": "a", "kind": "tool", "key": "simulate-research-query" });
    let call = bench.outcome(&bench.ask("call_start", json!({ "item": item, "arguments": r#"{"topic":"stars"}"# })));
    let tokens = &bench.ask("result_cost", json!({ "document": call["reply"] }))["total"];
    assert!(tokens.as_u64().unwrap() > 200);
    let row = || bench.rows("method:tools/call").remove(0);
    eventually("its row has them", || bench.ask("row_cost", json!({ "id": row()["id"] })) == *tokens);
    assert_eq!(&bench.ask("results_cost", json!({}))[0]["tokens"], tokens);
    // This server tells of the task before it has answered the call.
    assert!(bench.rows("method:notifications/tasks -is:step").is_empty());
    // The server takes a second for each of four stages.
    assert!(row()["duration"].as_f64().unwrap() > 3000.0);

    // Only the task's last result holds this word.
    let echo = json!({ "server": "a", "kind": "tool", "key": "echo" });
    bench.outcome(&bench.ask("call_start", json!({ "item": echo, "arguments": r#"{"message":"tasks/result"}"# })));
    let lines = || bench.ask("sky_flow", json!({}))["sky"]["lines"].as_array().unwrap().clone();
    eventually("the flow shows it", || lines().iter().any(|line| line["relation"] == "fed"));
}
