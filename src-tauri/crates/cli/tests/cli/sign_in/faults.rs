//! A sign-in that fails names the step and the rule, and goes no further.

use serde_json::json;

use super::{at, set, start, with_browser};
use crate::support::{HttpServer, Merak};

#[test]
fn each_broken_rule_is_named_with_its_step() {
    let server = start(json!({}));
    let metadata = "authorization server metadata";
    let cases = [
        ("resource", json!({ "resource": "http://127.0.0.1:1/mcp" }), "resource metadata", "RFC 9728 §3.3"),
        ("resource", json!({ "resource": server.url.replace("/mcp", "/m") }), "resource metadata", "RFC 9728 §3.3"),
        ("resource", json!({ "authorization_servers": [] }), "resource metadata", "lists at least one"),
        ("metadata", json!({ "issuer": "other" }), metadata, "RFC 8414 §3.3"),
        ("metadata", json!({ "code_challenge_methods_supported": null }), metadata, "PKCE with S256"),
        ("metadata", json!({ "authorization_endpoint": "javascript:void(0)" }), metadata, "no http or https"),
        ("metadata", json!({ "registration_endpoint": null }), "client", "--client-id"),
        ("answer", json!({ "iss": null }), "authorization", "always sends it"),
        ("answer", json!({ "code": null, "error": "access_denied" }), "authorization", "access_denied"),
        ("answer", json!({ "iss": "other", "code": null, "error": "call-us" }), "authorization", "RFC 9207 §2.4"),
    ];
    for (setting, value, step, rule) in cases {
        set(&server, json!({ setting: value }));
        let login = with_browser(&Merak::new(), &["login"], &server).exits(3);
        assert!(!login.says(&format!("step: sign-in, {step},")).says(rule).stderr.contains("call-us"));
        assert!(at(&server.seen(), "/token").is_empty(), "{rule}");
        set(&server, json!({ setting: null }));
    }
}

#[test]
fn a_server_that_refuses_its_own_token_costs_one_trip_to_the_browser() {
    let server = start(json!({ "refusesAll": true }));
    with_browser(&Merak::new(), &["call", "read"], &server).exits(3).says("a token that was just issued");
    assert_eq!(at(&server.seen(), "/authorize").len(), 1);
}

#[test]
fn a_server_without_oauth_is_told_apart_and_each_address_is_listed() {
    let server = HttpServer::start("faulty-http.mjs", &["unauthorized"]);
    let call = Merak::new().run(&["call", "ok"], &server.target()).exits(3).says("names no authorization server");
    call.says("oauth-protected-resource/mcp → 401").says("oauth-protected-resource → 401").says("set its header");
}

#[test]
fn a_code_does_not_follow_a_redirect_to_another_origin() {
    let elsewhere = start(json!({}));
    let server = start(json!({ "tokenRedirect": elsewhere.url }));
    with_browser(&Merak::new(), &["login"], &server).exits(3).says("credentials to another origin");
    assert!(elsewhere.seen().is_empty());
}

#[test]
fn a_damaged_store_is_named_and_left_alone() {
    let (merak, server) = (Merak::new(), start(json!({ "isOpen": true })));
    let file = merak.home.path().join("sign-ins.json");
    std::fs::write(&file, "{ half").unwrap();
    merak.run(&["list", "tools"], &server.target()).ok();
    with_browser(&merak, &["login"], &server).exits(3).says("sign-ins.json: it is damaged");
    assert_eq!(std::fs::read_to_string(file).unwrap(), "{ half");
}

#[test]
fn options_that_cannot_work_are_refused() {
    let target = start(json!({})).target();
    for (options, cause) in [
        (&["--client-secret", "s"][..], "needs its client ID"),
        (&["--client-credentials"], "need a client ID"),
        (&["--client-metadata-url", "http://127.0.0.1/client.json"], "must be https"),
        (&["--redirect-uri", "http://localhost/callback"], "cannot listen"),
        (&["--no-oauth"], "does not sign in"),
    ] {
        Merak::new().run(&[&["login"], options].concat(), &target).exits(1).says(cause);
    }
}
