//! Everyday work against the official servers and SDKs, over each transport and revision.

use crate::support::{HttpServer, Merak, filesystem, node};

fn names(listed: &serde_json::Value, member: &str) -> Vec<String> {
    listed[member].as_array().unwrap().iter().map(|item| item["name"].as_str().unwrap().into()).collect()
}

#[test]
fn the_filesystem_server_is_listed_and_called_over_stdio() {
    let (merak, folder) = (Merak::new(), tempfile::tempdir().unwrap());
    let file = folder.path().join("sky notes.txt");
    std::fs::write(&file, "Dubhe\nMerak\nPolaris\n").unwrap();
    let server = filesystem(folder.path());

    assert_eq!(names(&merak.run(&["list", "tools", "--json"], &server).ok().json(), "tools").len(), 14);
    let read = merak.run(&["call", "read_text_file", &format!("path={}", file.display()), "head=2"], &server).ok();
    assert_eq!((read.stdout.as_str(), read.stderr.as_str()), ("Dubhe\nMerak\n", ""));
    let exchange = merak.raw("method:tools/call");
    assert!(exchange.contains(r#""head":2"#) && exchange.contains(r"Dubhe\nMerak"), "{exchange}");
    assert_eq!(merak.rows("is:probe").len(), 1);
    assert_eq!(merak.rows("is:error,warning"), [""; 0]);

    merak.run(&["call", "read_text_file", "path=/no/such/file"], &server).exits(5).prints("Access denied");
    merak.run(&["list", "prompts"], &server).ok().prints("no prompts");
}

fn exercise_everything(transport: &str) -> Merak {
    let (merak, server) = (Merak::new(), HttpServer::start("everything.mjs", &[transport]));
    let target = server.target();
    let list = |what| merak.run(&["list", what, "--json"], &target).ok().json();
    assert!(names(&list("prompts"), "prompts").contains(&"args-prompt".into()));
    assert!(!names(&list("templates"), "resourceTemplates").is_empty());
    let uri = list("resources")["resources"][0]["uri"].as_str().unwrap().to_owned();
    assert_eq!(merak.run(&["read", &uri, "--json"], &target).ok().json()["contents"][0]["uri"], uri);
    merak.run(&["prompt", "args-prompt", "city=Oslo"], &target).ok().prints("Oslo");
    merak.run(&["call", "get-tiny-image"], &target).ok().prints("[image/png");
    let long_work = ["call", "trigger-long-running-operation", "duration=0.2", "steps=2"];
    merak.run(&long_work, &target).ok().says("progress 1/2");
    let pong = merak.run(&["send", r#"{"jsonrpc":"2.0", "id":"mine","method":"ping"}"#, "--json"], &target).ok();
    assert_eq!(pong.json()["id"], "mine");
    assert!(merak.raw("method:ping").contains(r#"{"jsonrpc":"2.0", "id":"mine","method":"ping"}"#));

    merak.run(&["call", "get-sum", "a=2", "b=40"], &target).ok().prints("42");
    assert_eq!(merak.rows("is:error,warning"), [""; 0]);
    merak
}

#[test]
fn the_everything_server_works_over_streamable_http() {
    let exchange = exercise_everything("streamableHttp").raw("method:tools/call");
    for part in ["POST http://127.0.0.1", "mcp-session-id: ", r#""a":2,"b":40"#, "HTTP/1.1 200 OK", "event: message\n"]
    {
        assert!(exchange.contains(part), "{part:?} is not in {exchange}");
    }
}

#[test]
fn the_everything_server_works_over_http_sse() {
    assert!(exercise_everything("sse").raw("method:GET").contains("event: endpoint"));
}

#[test]
fn each_legacy_revision_can_be_pinned() {
    let (merak, server) = (Merak::new(), HttpServer::start("everything.mjs", &["streamableHttp"]));
    for revision in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        merak.run(&["call", "echo", "message=hi", "--protocol", revision], &server.target()).ok().prints("hi");
        assert_eq!(merak.raw("method:initialize").matches(&format!(r#""protocolVersion":"{revision}""#)).count(), 2);
        assert_eq!(merak.rows("method:discover"), [""; 0]);
        let has_header = merak.raw("method:tools/call").contains(&format!("mcp-protocol-version: {revision}"));
        assert_eq!(has_header, revision >= "2025-06-18");
    }
    merak.run(&["list", "tools", "--protocol", "2026-07-28"], &server.target()).exits(1).says("handshake");
}

fn exercise_modern(target: &[String]) -> Merak {
    let merak = Merak::new();
    merak.run(&["read", "star://merak"], target).ok().prints("Star merak");
    merak.run(&["prompt", "greet", "name=7"], target).ok().prints("Hello, 7");
    merak.run(&["call", "route", "region=Zürich "], target).ok().prints("Zürich ");
    assert!(merak.raw("method:tools/call").contains(r#""io.modelcontextprotocol/protocolVersion":"2026-07-28""#));
    assert_eq!(merak.rows("is:error,warning,probe"), [""; 0]);
    merak
}

#[test]
fn a_modern_server_is_recognised_over_stdio() {
    exercise_modern(&node("fixtures/modern-server.mjs", &["stdio"]));
}

#[test]
fn a_secret_is_masked_in_the_header_that_mirrors_it() {
    let (merak, server) = (Merak::new(), HttpServer::start("modern-server.mjs", &["http"]));
    for secret in ["swordfish", "Grüße-4711-geheim"] {
        merak
            .run(&["call", "route", &format!("region={secret}"), &format!("password={secret}")], &server.target())
            .ok();
        assert!(merak.raw("method:tools/call").contains("mcp-param-region: [masked:password]"));
    }
}

#[test]
fn a_modern_server_is_recognised_over_http_and_gets_its_headers() {
    let server = HttpServer::start("modern-server.mjs", &["http"]);
    let exchange = exercise_modern(&server.target()).raw("method:tools/call");
    for header in ["mcp-method: tools/call", "mcp-name: route", "mcp-param-region: =?base64?WsO8cmljaCA=?="] {
        assert!(exchange.contains(header), "{header:?} is not in {exchange}");
    }
}

#[test]
fn a_modern_server_that_starts_slowly_is_still_spoken_to_as_modern() {
    let merak = Merak::new();
    merak.run(&["call", "add", "a=1", "b=2"], &node("fixtures/modern-server.mjs", &["stdio", "2200"])).ok().prints("3");
    assert!(merak.raw("method:tools/call").contains("2026-07-28"));
}
