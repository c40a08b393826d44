//! `merak cost`.

use crate::support::{Merak, faulty, filesystem};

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
}

#[test]
fn invalid_tools_are_counted_with_the_rest() {
    let cost = Merak::new().run(&["cost", "--json"], &faulty(&["bad-item"])).ok().json();
    assert_eq!(cost["tools"].as_array().unwrap().len(), 4);
}
