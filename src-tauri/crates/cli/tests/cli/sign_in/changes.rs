//! A sign-in keeps up with what changes around it: its secret, its address, and a refresh that is under way.

use std::process::Child;

use serde_json::json;

use super::{approve, at, drive, fetch, set, signed_in, start, with_browser};
use crate::support::{HttpServer, Merak, eventually};

#[test]
fn a_stored_token_does_not_vouch_for_another_client_secret() {
    let robot = json!({ "robot": { "client_secret": "sesame-robot" } });
    let (merak, server) = (Merak::new(), start(json!({ "methods": ["client_secret_basic"], "clients": robot })));
    let call = |secret| {
        let args = ["call", "read", "--client-credentials", "--client-id", "robot", "--client-secret", secret];
        merak.run(&args, &server.target())
    };
    call("sesame-robot").ok();
    call("wrong").exits(3).says("invalid_client");
    call("sesame-robot").ok();
}

#[test]
fn a_refresh_token_outlasts_the_rotation_of_its_clients_secret() {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let redirect = format!("http://localhost:{port}/done");
    let clients = json!({ "mine": { "client_secret": "sesame-old", "redirect_uris": [redirect] } });
    let (merak, server) = (Merak::new(), start(json!({ "methods": ["client_secret_post"], "clients": clients })));
    let call = |secret| ["call", "read", "--client-id", "mine", "--redirect-uri", &redirect, "--client-secret", secret];
    with_browser(&merak, &call("sesame-old"), &server).ok();
    set(&server, json!({ "rotatedSecret": "sesame-new", "forget": ["tokens"] }));
    merak.run(&call("sesame-old"), &server.target()).exits(3).says("invalid_client");
    merak.run(&call("sesame-new"), &server.target()).ok();
}

#[test]
fn a_sign_in_is_found_and_forgotten_under_an_address_with_references() {
    let (merak, server) = (Merak::new(), start(json!({})));
    let config = merak.home.path().join("hosts.json");
    std::fs::write(&config, r#"{"mcpServers": {"shop": {"type": "http", "url": "${SHOP_URL}"}}}"#).unwrap();
    let run = |args: &[&str]| {
        let mut command = merak.command(args, &[]);
        command.env("SHOP_URL", &server.url);
        drive(command, |address| drop(fetch(&approve(address)))).ok()
    };
    run(&["profile", "import", config.to_str().unwrap(), "--host", "claude-code"]);
    run(&["login", "--sign-in", "print", "--server", "shop"]).prints("Signed in to");
    run(&["profile", "remove", "shop"]);
    assert_eq!(merak.files_holding("sesame"), [""; 0]);
}

/// The authorization server has rotated the refresh token, and has yet to answer.
fn call_in_mid_refresh() -> (Merak, HttpServer, Child) {
    let (merak, server) = signed_in(json!({ "lifetime": 0 }));
    set(&server, json!({ "lifetime": 3600, "tokenDelayMs": 1500 }));
    server.seen();
    let call = merak.command(&["call", "read"], &server.target()).spawn().unwrap();
    eventually("the refresh is sent", || !at(&server.seen(), "/token").is_empty());
    (merak, server, call)
}

#[cfg(unix)]
#[test]
fn ctrl_c_and_a_closed_terminal_lose_no_rotated_refresh_token() {
    for signal in ["INT", "HUP"] {
        let (merak, server, mut call) = call_in_mid_refresh();
        crate::support::signal(&call, signal);
        call.wait().unwrap();
        set(&server, json!({ "forget": ["tokens"], "tokenDelayMs": 0 }));
        merak.run(&["call", "read"], &server.target()).ok();
    }
}

#[test]
fn the_order_of_scopes_means_nothing() {
    let (merak, server) = (Merak::new(), start(json!({})));
    with_browser(&merak, &["call", "write", "--scope", "read", "--scope", "write"], &server).ok();
    merak.run(&["call", "write", "--scope", "write", "--scope", "read"], &server.target()).ok();
}

#[test]
fn a_refresh_does_not_undo_a_sign_out() {
    let (merak, server, mut call) = call_in_mid_refresh();
    merak.run(&["logout"], &server.target()).ok().prints("Signed out");
    call.wait().unwrap();
    assert_eq!(merak.files_holding("sesame"), [""; 0]);
}
