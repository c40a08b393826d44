//! A failure names its cause and the side that can mend it.

#[cfg(unix)]
use std::fs;

use serde_json::Value;

use crate::support::{HttpServer, Merak, Run};

fn call(options: &[&str], mode: &[&str]) -> (Run, Merak) {
    let (merak, server) = (Merak::new(), HttpServer::start("awkward-http.mjs", mode));
    (merak.run(&[&["call", "ok"], options].concat(), &server.target()), merak)
}

fn encoded(merak: &Merak) -> Vec<Value> {
    merak.records("method:tools/call").into_iter().filter(|record| record["channel"] == "encoded").collect()
}

#[test]
fn a_compressed_body_is_decoded_and_recorded_both_ways() {
    for mode in [&["packed", "gzip"][..], &["packed", "deflate"], &["packed", "br"], &["packed-events"]] {
        let (run, merak) = call(&[], mode);
        assert_eq!(run.ok().prints("fine").stderr, "");
        assert!(merak.raw("method:tools/call").contains(r#""text":"fine ""#));
        assert_eq!(merak.rows("is:error,warning,pending"), [""; 0]);
        // A stream that is still being read when the command ends has no end to record.
        assert!(encoded(&merak).len() == 1 || mode == ["packed-events"], "{mode:?}");
    }
    assert!(encoded(&call(&[], &["packed", "gzip"]).1)[0]["rawBase64"].as_str().unwrap().starts_with("H4sI"));
}

#[test]
fn a_compressed_body_that_holds_a_secret_is_kept_only_masked() {
    let (run, merak) = call(&["--header", "X-Api-Key: sesame-0123456789"], &["packed", "gzip"]);
    run.ok();
    assert!(merak.raw("method:tools/call").contains("fine [masked:"));
    assert!(encoded(&merak).is_empty());
}

#[test]
fn a_body_is_held_to_its_content_encoding() {
    call(&[], &["not-packed"]).0.exits(1).says("not in gzip, as its Content-Encoding says").says("at fault: server");
    let unlabelled = call(&[], &["packed-in-secret"]).0.exits(1).says("compressed with gzip").says("Content-Encoding");
    assert!(!unlabelled.stderr.contains('\u{fffd}'));
}

#[test]
fn what_is_past_a_limit_of_meraks_is_no_fault_of_the_server() {
    call(&[], &["bomb"]).0.exits(1).says("Merak's limit of 128 MiB").says("at fault: merak");
    call(&[], &["headers", "110"]).0.ok().prints("fine");
    call(&[], &["headers", "1100"]).0.exits(1).says("Merak's limit of 1000 headers").says("at fault: merak");
}

#[test]
fn a_proxy_before_an_sse_server_is_suspected() {
    for options in [&[][..], &["--transport", "sse"]] {
        let lost = call(options, &["sse-prefix"]).0.exits(1);
        lost.says("endpoint that the server announced, /messages, answered HTTP 404").says("prefix");
    }
    let held = call(&["--transport", "sse", "--timeout", "1"], &["sse-buffered"]).0.exits(1);
    held.says("No endpoint event came").says("proxy that buffers");
}

#[test]
fn a_cookie_and_an_unknown_session_point_to_replicas() {
    for status in ["404", "400"] {
        let run =
            call(&[], &["sticky", status]).0.exits(1).says("set a cookie").says("replicas").says("at fault: server");
        assert!(!run.stderr.contains("HTTP+SSE") && !run.stderr.contains("Send it again"), "{}", run.stderr);
    }
}

#[test]
fn a_forgotten_session_is_the_servers_fault_under_the_status_400_too() {
    let error = |code: i32, message: &str| {
        format!(r#"{{"jsonrpc":"2.0","id":$ID,"error":{{"code":{code},"message":"{message}"}}}}"#)
    };
    let no_session = error(-32000, "Bad Request: No valid session ID provided");
    for body in ["unknown session", "No transport found for sessionId", "Session s1 has expired", &no_session] {
        call(&[], &["bad-request", body]).0.exits(1).says("forgotten its session").says("at fault: server");
    }
    for body in [r#"{"error":"session_name must be a string"}"#, &error(-32602, "Invalid session")] {
        let run = call(&[], &["bad-request", body]).0.exits(1);
        assert!(!run.stderr.contains("forgotten"), "{}", run.stderr);
    }
}

#[test]
fn an_address_that_is_no_endpoint_gets_the_path_to_try() {
    let server = HttpServer::start("awkward-http.mjs", &["plain"]);
    for path in ["", "/sse", "/api/v1", "/home"] {
        let run = Merak::new().run(&["list", "tools", "--url", &server.url.replace("/mcp", path)], &[]);
        run.exits(1).says(&format!(" {}", server.url)).says("at fault: setup");
    }
}

#[cfg(unix)]
#[test]
fn a_missing_package_is_the_setups_fault_and_the_interpreter_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let run = |command: &[&str]| {
        let options = ["list", "tools", "--cwd", folder.path().to_str().unwrap(), "--"];
        Merak::new().run(&[&options, command].concat(), &[]).exits(1).says("at fault: setup")
    };
    fs::write(folder.path().join("server.py"), "import shop_absent").unwrap();
    run(&["python3", "server.py"]).says("/python3. This Python does not have shop_absent").says("virtual environment");
    fs::create_dir_all(folder.path().join(".venv/bin")).unwrap();
    fs::write(folder.path().join(".venv/bin/python"), "").unwrap();
    run(&["python3", "-m", "shop_absent"]).says(&format!("Try {}/.venv/bin/python", folder.path().display()));
    fs::write(folder.path().join("server.mjs"), "import 'shop-absent'").unwrap();
    run(&["node", "server.mjs"]).says("cannot find shop-absent").says("npm install");
    run(&["node", "dist/server.js"]).says("or build the server");
}
