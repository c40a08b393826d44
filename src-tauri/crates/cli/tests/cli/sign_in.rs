//! Signing in against a strict authorization server, with the test as the user's browser.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{HttpServer, Merak, Run};

mod changes;
mod faults;
mod secrecy;

pub fn start(settings: Value) -> HttpServer {
    HttpServer::start("oauth-server.mjs", &[&settings.to_string()])
}

/// The whole response to a GET.
fn fetch(url: &str) -> String {
    let (host, path) = url.trim_start_matches("http://").split_once('/').unwrap();
    let (mut stream, mut response) = (TcpStream::connect(host).unwrap(), String::new());
    stream.write_all(format!("GET /{path} HTTP/1.0\r\nhost: {host}\r\n\r\n").as_bytes()).unwrap();
    stream.read_to_string(&mut response).unwrap();
    response
}

/// Where the authorization server sends the browser.
fn approve(address: &str) -> String {
    let response = fetch(address);
    response.lines().find_map(|line| line.strip_prefix("location: ")).expect(&response).into()
}

fn set(server: &HttpServer, changes: Value) {
    fetch(&format!("{}?{}", server.url.replace("/mcp", "/set"), changes.to_string().replace('"', "%22")));
}

/// Runs a command, and hands `visit` each address that it wants opened.
fn drive(mut command: Command, mut visit: impl FnMut(&str)) -> Run {
    let (mut child, mut stderr) = (command.spawn().unwrap(), String::new());
    for line in BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap) {
        line.trim().strip_prefix("Sign in at ").into_iter().for_each(&mut visit);
        stderr += &(line + "\n");
    }
    Run { stderr, ..child.wait_with_output().unwrap().into() }
}

fn asking(merak: &Merak, args: &[&str], server: &HttpServer) -> Command {
    merak.command(&[args, &["--sign-in", "print"]].concat(), &server.target())
}

fn with_browser(merak: &Merak, args: &[&str], server: &HttpServer) -> Run {
    drive(asking(merak, args, server), |address| drop(fetch(&approve(address))))
}

fn signed_in(settings: Value) -> (Merak, HttpServer) {
    let (merak, server) = (Merak::new(), start(settings));
    with_browser(&merak, &["login"], &server).ok().prints("Signed in to");
    (merak, server)
}

fn at<'a>(seen: &'a [Value], path: &str) -> Vec<&'a Value> {
    seen.iter().filter(|request| request["path"] == path).collect()
}

/// The paths asked for besides the server's own.
fn detours(seen: &[Value]) -> Vec<&str> {
    seen.iter().map(|request| request["path"].as_str().unwrap()).filter(|path| *path != "/mcp").collect()
}

#[test]
fn a_script_is_told_to_sign_in_and_then_uses_the_stored_token() {
    let (merak, server) = (Merak::new(), start(json!({})));
    merak.run(&["call", "read"], &server.target()).exits(3).says("HTTP 401").says("merak login");
    assert!(at(&server.seen(), "/register").is_empty());

    let login = with_browser(&merak, &["login", "--json"], &server).ok().says("No OS keychain");
    assert_eq!(login.json()["scopes"], json!(["read"]));
    let stages: Vec<_> = login.stderr.lines().filter_map(|line| line.strip_prefix("sign-in: ")).collect();
    let expected =
        ["challenge", "resource metadata", "authorization server metadata", "client", "authorization", "token"];
    assert_eq!(stages, expected);
    assert_eq!(at(&server.seen(), "/token")[0]["form"]["resource"], server.url);

    merak.run(&["call", "read"], &server.target()).ok().prints("read it");
    assert_eq!(detours(&server.seen()), [""; 0]);
    merak.run(&["call", "read", "--no-oauth"], &server.target()).exits(3);
    merak.run(&["call", "read", "--header", "Authorization: Bearer mine"], &server.target()).exits(3);
    assert_eq!(detours(&server.seen()), [""; 0]);
}

#[test]
fn discovery_takes_the_named_address_first_and_keeps_the_issuers_path() {
    let openid = "/t1/v2/.well-known/openid-configuration";
    let server = start(json!({ "resourcePath": "/odd/prm", "issuerPath": "/t1/v2", "metadataPath": openid }));
    let login = with_browser(&Merak::new(), &["login"], &server).ok();
    let tried = [
        "/odd/prm",
        "/.well-known/oauth-authorization-server/t1/v2",
        "/.well-known/openid-configuration/t1/v2",
        openid,
    ];
    assert_eq!(detours(&server.seen())[..4], tried);
    let listed: Vec<_> = login.stderr.lines().filter(|line| line.starts_with("  GET ")).collect();
    assert_eq!(listed.len(), tried.len());
    for ((line, path), status) in listed.iter().zip(tried).zip([200, 404, 404, 200]) {
        assert!(line.contains(&format!("{path} → {status}")), "{line}");
    }
}

#[test]
fn the_client_authenticates_as_the_registration_and_the_metadata_say() {
    for (method, has_header, has_field) in
        [("client_secret_basic", true, false), ("client_secret_post", false, true), ("none", false, false)]
    {
        let (merak, server) = signed_in(json!({ "methods": [method] }));
        set(&server, json!({ "forget": ["tokens"] }));
        merak.run(&["call", "read"], &server.target()).ok();
        let seen = server.seen();
        let shape = |request: &&Value| {
            (request["headers"]["authorization"].is_string(), request["form"]["client_secret"].is_string())
        };
        assert_eq!(at(&seen, "/token").iter().map(shape).collect::<Vec<_>>(), [(has_header, has_field); 2]);
    }
}

#[test]
fn a_server_that_offers_basic_and_refuses_it_as_the_first_python_sdk_does_is_signed_in_to() {
    let methods = ["client_secret_post", "client_secret_basic"];
    let (merak, server) = signed_in(json!({ "methods": methods, "brokenMethod": "client_secret_basic" }));
    merak.run(&["call", "read"], &server.target()).ok();
}

#[test]
fn an_issuer_that_is_named_with_a_slash_too_many_is_used_only_when_the_profile_says_so() {
    let (merak, server) = (Merak::new(), start(json!({})));
    let issuer = with_browser(&Merak::new(), &["login", "--json"], &server).ok().json()["issuer"].take();
    let issuer = issuer.as_str().unwrap();
    set(&server, json!({ "resource": { "authorization_servers": [format!("{issuer}/")] } }));
    with_browser(&merak, &["login"], &server).exits(3).says(&format!("--issuer {issuer}"));
    with_browser(&merak, &["call", "read", "--issuer", issuer], &server).ok();
}

#[test]
fn a_registration_is_kept_with_its_issuer_and_its_redirect_address() {
    let (merak, server) = signed_in(json!({}));
    let first = at(&server.seen(), "/authorize")[0]["query"].clone();
    set(&server, json!({ "forget": ["tokens", "refreshTokens"] }));
    with_browser(&merak, &["call", "read"], &server).ok().says("Refused: invalid_grant").says("stored registration");
    let seen = server.seen();
    let again = &at(&seen, "/authorize")[0]["query"];
    assert_eq!((&again["client_id"], &again["redirect_uri"]), (&first["client_id"], &first["redirect_uri"]));

    // An authorization server under development forgets its clients whenever it restarts.
    set(&server, json!({ "forget": ["tokens", "refreshTokens", "clients"] }));
    with_browser(&merak, &["call", "read"], &server).ok().says("Refused: invalid_client");
    assert_eq!(at(&server.seen(), "/register").len(), 1);

    set(&server, json!({ "hasMoved": true }));
    with_browser(&merak, &["call", "read"], &server).ok().says("has moved");
    let seen = server.seen();
    assert_eq!(at(&seen, "/register").len(), 1);
    assert!(at(&seen, "/token").iter().all(|request| request["form"]["grant_type"] == "authorization_code"));
}

#[test]
fn a_pre_registered_client_is_shown_to_one_issuer_only() {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let redirect = format!("http://localhost:{port}/oauth/done");
    let client = json!({ "client_secret": "p:ss w%rd~sesame", "redirect_uris": [redirect] });
    let (merak, server) =
        (Merak::new(), start(json!({ "methods": ["client_secret_post"], "clients": { "mine": client } })));
    let identity = ["--client-id", "mine", "--client-secret", "p:ss w%rd~sesame", "--redirect-uri", &redirect];
    let call = [&["call", "read"], &identity[..]].concat();
    with_browser(&merak, &call, &server).ok().says("pre-registered");
    assert_eq!(merak.files_holding("sesame"), ["secrets.json"]);
    set(&server, json!({ "hasMoved": true }));
    assert!(at(&server.seen(), "/register").is_empty());
    with_browser(&merak, &call, &server).exits(3).says("belongs to the first");
    assert!(at(&server.seen(), "/token").is_empty());
}

#[test]
fn a_step_up_asks_for_old_and_new_scopes_and_does_not_refresh() {
    let (merak, server) = signed_in(json!({}));
    merak.run(&["call", "write"], &server.target()).exits(3).says("the scopes read write").says("again with --sign-in");
    server.seen();
    with_browser(&merak, &["call", "write"], &server).ok().prints("wrote it");
    let seen = server.seen();
    assert_eq!(at(&seen, "/authorize")[0]["query"]["scope"], "read write");
    assert_eq!(
        at(&seen, "/token").iter().map(|request| &request["form"]["grant_type"]).collect::<Vec<_>>(),
        ["authorization_code"]
    );
    let rows = merak.rows("method:tools/call");
    assert!(rows.len() == 2 && rows[0].contains("403") && rows[1].contains("wrote it"), "{rows:?}");
}

#[test]
fn a_scope_that_is_never_granted_is_asked_for_once() {
    let (merak, server) = signed_in(json!({ "withholds": "write" }));
    server.seen();
    with_browser(&merak, &["call", "write"], &server).exits(3).says("still wants the scope write");
    assert_eq!(at(&server.seen(), "/authorize").len(), 1);
}

#[test]
fn a_refresh_without_a_new_refresh_token_keeps_the_old_one() {
    let (merak, server) = signed_in(json!({ "keepsRefreshToken": true }));
    for _ in 0..2 {
        set(&server, json!({ "forget": ["tokens"] }));
        merak.run(&["call", "read"], &server.target()).ok().says("sign-in: refresh");
    }
    set(&server, json!({ "forget": ["tokens"], "tokenStatus": 503 }));
    merak.run(&["call", "read"], &server.target()).exits(3).says("try later");
    set(&server, json!({ "tokenStatus": null }));
    merak.run(&["call", "read"], &server.target()).ok();
}

#[test]
fn only_an_oauth_error_costs_the_refresh_token() {
    let (merak, server) = signed_in(json!({}));
    let refresh_after = |status: u16, body: &str| {
        set(&server, json!({ "forget": ["tokens"], "tokenStatus": status, "tokenBody": body }));
        merak.run(&["call", "read"], &server.target()).exits(3);
        set(&server, json!({ "tokenStatus": null }));
        merak.run(&["call", "read"], &server.target())
    };
    for status in [200, 400, 401, 403] {
        refresh_after(status, "Blocked-by-the-firewall").ok();
    }
    refresh_after(403, r#"{"error":"Forbidden"}"#).ok();
    refresh_after(400, r#"{"error":"temporarily_unavailable"}"#).ok();
    refresh_after(400, r#"{"error":"invalid_grant"}"#).exits(3).says("merak login");
}

#[test]
fn programs_that_find_the_token_expired_together_refresh_it_once() {
    let (merak, server) = signed_in(json!({ "lifetime": 0 }));
    set(&server, json!({ "lifetime": 3600 }));
    server.seen();
    let calls: Vec<_> = (0..4).map(|_| merak.command(&["call", "read"], &server.target()).spawn().unwrap()).collect();
    for call in calls {
        Run::from(call.wait_with_output().unwrap()).ok();
    }
    assert_eq!(detours(&server.seen()), ["/token"]);
}

#[test]
fn client_credentials_need_no_browser_and_renew_themselves() {
    let settings =
        json!({ "methods": ["client_secret_basic"], "clients": { "robot": { "client_secret": "sesame-robot" } } });
    let (merak, server) = (Merak::new(), start(settings));
    let identity = ["--client-credentials", "--client-id", "robot", "--client-secret"];
    merak
        .run(&[&["call", "read"], &identity[..], &["wrong"]].concat(), &server.target())
        .exits(3)
        .says("invalid_client");
    merak.run(&[&["profile", "add", "robot"], &identity[..], &["sesame-robot"]].concat(), &server.target()).ok();
    merak.run(&["call", "write", "--server", "robot"], &[]).ok().prints("wrote it");
    set(&server, json!({ "forget": ["tokens"] }));
    merak.run(&["call", "read", "--server", "robot"], &[]).ok();
    assert_eq!(merak.files_holding("sesame"), ["secrets.json"]);
    merak.run(&["profile", "remove", "robot"], &[]).ok();
    assert_eq!(merak.files_holding("sesame"), [""; 0]);
}

#[test]
fn signing_out_revokes_and_forgets() {
    let (merak, server) = signed_in(json!({}));
    merak.run(&["logout"], &server.target()).ok().prints("Signed out");
    let seen = server.seen();
    let kinds: Vec<_> = at(&seen, "/revoke").iter().map(|request| &request["form"]["token_type_hint"]).collect();
    assert_eq!(kinds, ["refresh_token", "access_token"]);
    assert_eq!(merak.files_holding("sesame"), [""; 0]);
    merak.run(&["call", "read"], &server.target()).exits(3);
    merak.run(&["logout"], &server.target()).ok().prints("no sign-in");
}

#[test]
fn it_works_with_the_legacy_handshake_with_http_sse_and_where_only_calls_are_guarded() {
    let call = ["call", "read", "--protocol", "2025-11-25"];
    with_browser(&Merak::new(), &call, &start(json!({}))).ok().prints("read it");
    let sse = ["call", "read", "--transport", "sse"];
    with_browser(&Merak::new(), &sse, &start(json!({ "sse": true }))).ok().prints("read it");
    let (merak, server) = signed_in(json!({ "isOpen": true }));
    merak.run(&["call", "read"], &server.target()).ok();
}

#[test]
fn a_get_stream_that_was_refused_opens_once_a_call_has_signed_in() {
    let server = start(json!({ "isOpen": true, "awaitsStream": true }));
    with_browser(&Merak::new(), &["call", "read", "--protocol", "2025-11-25"], &server).ok().prints("read it");
    assert_eq!(at(&server.seen(), "/authorize").len(), 1);
}

#[test]
fn requests_that_are_refused_together_share_one_sign_in() {
    let server = start(json!({ "refusesInPairs": true }));
    with_browser(&Merak::new(), &["call", "read"], &server).ok().prints("read it");
    assert_eq!(at(&server.seen(), "/authorize").len(), 1);
    set(&server, json!({ "answer": { "code": null, "error": "access_denied" } }));
    with_browser(&Merak::new(), &["call", "read"], &server).exits(3).says("access_denied");
    assert_eq!(at(&server.seen(), "/authorize").len(), 1);
}

#[test]
fn the_callback_waits_past_time_limits_and_strangers() {
    let (merak, server, mut callback) = (Merak::new(), start(json!({})), String::new());
    let dawdle = |address: &str| {
        callback = approve(address);
        assert!(fetch(&callback.replace("state=", "state=x")).contains(" 400 "));
        std::thread::sleep(std::time::Duration::from_millis(4500));
        assert!(fetch(&callback).contains("close this tab"));
    };
    drive(asking(&merak, &["call", "read", "--timeout", "4"], &server), dawdle).ok().prints("read it");
    assert_eq!(merak.rows("method:initialize"), [""; 0]);
}
