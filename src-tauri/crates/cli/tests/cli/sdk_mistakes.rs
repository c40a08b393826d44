//! Mistakes that are easily made with the official SDKs are named, and put on the side that made them.

use serde_json::json;

use crate::support::{HttpServer, Merak, answering};

#[test]
fn a_server_that_has_lost_its_handshake_at_once_is_at_fault() {
    let (merak, server) = (Merak::new(), HttpServer::start("mistaken-sdk-server.mjs", &["transport-per-request"]));
    merak.run(&["list", "tools"], &server.target()).exits(1).says("at fault: server").says("one transport for each");
    merak.run(&["check", "--json"], &server.target()).prints("the session that the server had just opened");
}

#[test]
fn the_refusal_of_a_post_is_told_where_a_get_brings_only_an_empty_stream() {
    let server = HttpServer::start("mistaken-sdk-server.mjs", &["body-read-twice"]);
    let run = Merak::new().run(&["list", "tools", "--timeout", "2"], &server.target());
    run.exits(1).says("Parse error").says("Tried as HTTP+SSE too");
}

#[test]
fn a_result_that_the_typescript_sdk_finds_misshapen_fails_fuzzing_and_is_no_sound_refusal() {
    let (merak, server) = (Merak::new(), HttpServer::start("mistaken-sdk-server.mjs", &[]));
    let run = merak.run(&["fuzz"], &server.target()).exits(6).prints("result-shape");
    assert!(!run.stdout.contains("protocol-error"), "{run:?}");
    let calls = json!([{ "tool": "greet", "expect": { "mustFail": true } }]);
    merak.run_calls(calls, &[], &server.target()).exits(6).prints("result-shape");
}

#[test]
fn a_failed_call_shows_what_the_server_logged_during_it() {
    let logging = |reply: &str| {
        let log = "console.error('KeyError with', process.env.API_KEY); await new Promise((go) => process.stderr.write('', go))";
        answering(&format!("(console.error('Started'), async ({{ id }}) => {{ {log}; {reply} }})"))
    };
    let (merak, key) = (Merak::new(), ["--env", "API_KEY=sk-0123456789abcdef"]);
    let hidden = "return { ...text('Error executing tool t'), isError: true }";
    for (reply, code) in [(hidden, 5), ("send({ id, error: { code: -32603, message: 'Internal error' } })", 1)] {
        let call = merak.run(&[&["call", "t"][..], &key].concat(), &logging(reply)).exits(code);
        assert!(!call.says("KeyError with [masked:API_KEY]").stderr.contains("Started"));
        let calls = json!([{ "tool": "t", "expect": { "noError": true } }]);
        merak.run_calls(calls, &key, &logging(reply)).exits(6).prints("KeyError with [masked:API_KEY]");
    }
    let buried = format!("console.error('ValueError: the cause' + '\\n  a frame'.repeat(40)); {hidden}");
    let call = merak.run(&["call", "t"], &logging(&buried)).exits(5).says("ValueError: the cause");
    assert!(!call.stderr.contains("a frame"));
    assert!(!merak.run(&["call", "t"], &logging("return text('fine')")).ok().stderr.contains("KeyError"));
}

#[test]
fn an_answer_beside_an_empty_content_draws_a_warning() {
    let merak = Merak::new();
    merak.run(&["call", "t"], &answering("() => ({ content: [], degrees: 3 })")).ok().says("never sees its member");
    for sound in ["{ content: [] }", "{ content: [], structuredContent: {}, more: 1 }", "{ ...text('3'), more: 1 }"] {
        assert!(!merak.run(&["call", "t"], &answering(&format!("() => ({sound})"))).ok().stderr.contains("never sees"));
    }
}

#[test]
fn a_request_to_the_client_that_the_sdk_has_refused_in_the_modern_era_is_explained() {
    let said = "elicitation via server-initiated requests is unavailable on 2026-07-28 connections.";
    let server = answering(&format!("() => ({{ ...text({said:?}), isError: true, resultType: 'complete' }})"));
    let merak = Merak::new();
    assert!(!merak.run(&["call", "t"], &server).exits(5).stderr.contains("server-request"));
    let discovery = "'server/discover': () => ({ resultType: 'complete', supportedVersions: ['2026-07-28'], capabilities: { tools: {} } }),";
    let modern: Vec<_> = server.iter().map(|word| word.replace("serve({ ", &format!("serve({{ {discovery}"))).collect();
    merak.run(&["call", "t"], &modern).exits(5).says("server-request").says("--protocol 2025-11-25");
}
