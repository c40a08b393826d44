//! Each rule against two conversations that differ in one thing. With it, that rule fires alone; without it, none does.

use merak_analysis::findings::rules;
use merak_wire::Direction::{In, Out};
use merak_wire::{Channel, Side};
use serde_json::{Value, json};

use super::script::*;

/// A case: whose fault it is, part of what the finding says, and the conversation with or without the fault.
type Case = (Side, &'static str, fn(bool) -> Script);

macro_rules! cases {
    ($($rule:ident: [$($side:ident $says:literal $script:expr,)+])+) => {
        const TESTED: &[&str] = &[$(stringify!($rule)),+];
        $(mod $rule {
            use super::*;

            const CASES: &[Case] = &[$((Side::$side, $says, $script)),+];

            #[test]
            fn fires() {
                CASES.iter().for_each(|case| assert_fires(stringify!($rule), case));
            }

            #[test]
            fn stays_quiet() {
                CASES.iter().for_each(|(_, says, script)| assert_eq!(script(false).findings(), [], "{says}"));
            }
        })+
    };
}

fn assert_fires(rule: &str, (side, says, script): &Case) {
    let found = script(true).findings();
    assert_eq!(script(true).rules(), [rule.replace('_', "-")], "{says}: {found:#?}");
    let (finding, place, sources) = (&found[0].finding, &found[0].place, &found[0].sources);
    assert!(finding.message.contains(says), "{says:?} is not in {:?}", finding.message);
    assert_eq!(finding.side, *side, "{says}");
    assert!(!place.is_empty() && !sources.is_empty() && !finding.fix.is_empty() && found[0].seq > 0, "{found:#?}");
}

#[test]
fn every_rule_that_reads_a_capture_has_cases() {
    for rule in rules().filter(|rule| !rule.is_noted()) {
        assert!(TESTED.contains(&rule.id.replace('-', "_").as_str()), "{} has no case", rule.id);
    }
}

fn pick<T>(bad: bool, faulty: T, sound: T) -> T {
    if bad { faulty } else { sound }
}

fn listing(tool: Value) -> Script {
    Script::ready().list([tool])
}

fn described(description: &str) -> Script {
    listing(with(tool("find"), "description", json!(description)))
}

fn instructed(instructions: &str) -> Script {
    let result = with(welcome(LEGACY, json!({})), "instructions", json!(instructions));
    Script::started().ask("initialize", hello(LEGACY, json!({})), result)
}

fn counting_tool() -> Value {
    with(tool("find"), "outputSchema", json!({"type": "object", "properties": {"count": {"type": "integer"}}}))
}

fn promising_a_count() -> Script {
    listing(counting_tool())
}

fn task(status: &str) -> Value {
    json!({"taskId": "t", "status": status, "createdAt": "", "lastUpdatedAt": "", "ttl": null})
}

fn structured(content: Value) -> Value {
    with(text(&content.to_string()), "structuredContent", content)
}

fn pinged() -> Script {
    Script::ready().request("ping", json!({}))
}

/// The second page again and again under one cursor, or a new page each time.
fn scrolling(repeats: bool) -> Script {
    let third = json!({"prompts": [{"name": pick(repeats, "b", "c")}], "nextCursor": "2"});
    paged(json!("2")).ask("prompts/list", json!({"cursor": "2"}), third)
}

fn giving(schema: Value) -> Script {
    listing(with(tool("find"), "outputSchema", schema))
}

fn with_root(member: &str, value: Value) -> Value {
    with(tool("find"), "inputSchema", json!({"type": "object", "properties": {}, member: value}))
}

fn hinted(name: &str, annotations: Value) -> Script {
    listing(with(tool(name), "annotations", annotations))
}

/// A call that waits 63 s, for a person's answer or for nobody.
fn waiting(for_person: bool) -> Script {
    let called = Script::ready().request("tools/call", json!({"name": "find"}));
    let asked = json!({"id": "q", "method": "elicitation/create", "params": question(json!({"type": "string"}))});
    let answer = json!({"id": "q", "result": {"action": "decline"}});
    let [before, during] = pick(for_person, [0, 63], [63, 0]);
    called.wait(before).send(In, asked).wait(during).send(Out, answer).reply("result", text(""))
}

fn paged(next: Value) -> Script {
    let first = json!({"prompts": [{"name": "a"}], "nextCursor": "2"});
    let second = json!({"prompts": [{"name": "b"}]});
    let second = if next.is_null() { second } else { with(second, "nextCursor", next) };
    Script::ready().ask("prompts/list", json!({}), first).ask("prompts/list", json!({"cursor": "2"}), second)
}

fn working(steps: [(&str, u32); 2]) -> Script {
    let script = Script::ready().request("tools/call", json!({"name": "find", "_meta": {"progressToken": "t"}}));
    steps.into_iter().fold(script, |script, (token, progress)| {
        script.notify(In, "notifications/progress", json!({"progressToken": token, "progress": progress}))
    })
}

fn refusal() -> Value {
    json!({"code": -32601, "message": "Unknown"})
}

fn question(field: Value) -> Value {
    json!({"message": "Who?", "requestedSchema": {"type": "object", "properties": {"who": field}}})
}

fn weather() -> Value {
    with(tool("forecast"), "description", json!("Tells tomorrow's weather in a city."))
}

/// Tools that have nothing in common.
fn many(count: usize) -> Vec<Value> {
    (0..count)
        .map(|n| with(tool(&format!("t{n}")), "description", json!(format!("{} {}", word(n), word(n + 900)))))
        .collect()
}

fn word(number: usize) -> String {
    number.to_string().bytes().flat_map(|digit| [char::from(digit - b'0' + b'k'), 'z']).collect()
}

cases! {
    stdout_noise: [
        Server "is not JSON: Listening" |bad| Script::ready().record(pick(bad, Channel::Stdio, Channel::Stderr), In, None, "Listening\n"),
    ]
    malformed_frame: [
        Server "broken JSON" |bad| pinged().line(In, pick(bad, r#"{"jsonrpc":"2.0","id":2"#, r#"{"jsonrpc":"2.0","id":2,"result":{}}"#)),
        Client "not a JSON-RPC message" |bad| Script::ready().send(Out, json!({"id": 9, pick(bad, "methd", "method"): "ping"})),
    ]
    flawed_frame: [
        Server "not an object" |bad| pinged().reply("result", pick(bad, json!("pong"), json!({}))),
    ]
    unfinished_line: [
        Server "no line end" |bad| pinged().record(Channel::Stdio, In, None, frame(json!({"id": 2, "result": {}})) + pick(bad, "", "\n")),
    ]
    batch: [
        Client "does not allow" |bad| Script::speaking(pick(bad, "2025-06-18", "2025-03-26")).line(Out, &format!("[{}]", frame(json!({"id": 9, "method": "ping"})))),
    ]
    bad_id: [
        Client "the id 1.5" |bad| Script::ready().send(Out, json!({"id": pick(bad, json!(1.5), json!("1.5")), "method": "ping"})),
        Server "the id null" |bad| Script::ready().send(In, json!({pick(bad, "id", "x"): null, "method": "notifications/tools/list_changed"})),
    ]
    reused_id: [
        Client "a second time" |bad| Script::ready().send(Out, json!({"id": pick(bad, 1, 2), "method": "ping"})),
        Client "still open" |bad| pinged().send(Out, json!({"id": pick(bad, 2, 3), "method": "ping"})),
    ]
    changed_id: [
        Server "under the id \"2\"" |bad| pinged().send(In, json!({"id": pick(bad, json!("2"), json!(2)), "result": {}})),
    ]
    unknown_id: [
        Server "no open request" |bad| pinged().send(In, json!({"id": pick(bad, 1, 2), "result": {}})),
    ]
    handshake: [
        Server "serverInfo.version is missing" |bad| Script::started().ask("initialize", hello(LEGACY, json!({})), with(welcome(LEGACY, json!({})), "serverInfo", json!({"name": "s", pick(bad, "v", "version"): "1"}))),
        Server "no revision" |bad| Script::started().ask("initialize", hello(LEGACY, json!({})), welcome(pick(bad, "1.0", "2024-11-05"), json!({}))),
    ]
    lifecycle_order: [
        Client "before initialize" |bad| Script::started().request(pick(bad, "tools/list", "server/discover"), json!({})),
        Client "a second time" |bad| pick(bad, Script::ready(), Script::started()).request("initialize", hello(LEGACY, json!({}))),
        Server "before notifications/initialized" |bad| Script::started().ask("initialize", hello(LEGACY, json!({"roots": {}})), welcome(LEGACY, json!({}))).send(In, json!({"id": 1, "method": pick(bad, "roots/list", "ping")})),
    ]
    wrong_method: [
        Client "2026-07-28 does not have" |bad| Script::speaking(pick(bad, MODERN, LEGACY)).request("ping", json!({})),
        Server "list_changed may be meant" |bad| Script::ready().notify(In, pick(bad, "notifications/tools/listChanged", "notifications/acme/news"), json!({})),
        Client "without an id" |bad| Script::ready().send(Out, json!({pick(bad, "x", "id"): 9, "method": "tools/list"})),
    ]
    undeclared_capability: [
        Server "asked for roots" |bad| Script::started().greet(json!({pick(bad, "sampling", "roots"): {}}), json!({})).send(In, json!({"id": 1, "method": "roots/list"})),
        Server "answers tools/list" |bad| Script::started().greet(json!({}), json!({pick(bad, "prompts", "tools"): {}})).list([tool("find")]),
        Server "not declared tools.listChanged" |bad| Script::started().greet(json!({}), json!({"tools": {"listChanged": !bad}})).notify(In, "notifications/tools/list_changed", json!({})),
        Client "not declared logging" |bad| Script::started().greet(json!({}), json!({pick(bad, "tools", "logging"): {}})).request("logging/setLevel", json!({"level": "info"})).reply("error", refusal()),
    ]
    server_request: [
        Server "has no server requests" |bad| Script::speaking(pick(bad, MODERN, LEGACY)).send(In, json!({"id": 1, "method": "roots/list"})),
    ]
    bad_server_request: [
        Server "who.type is \"object\"" |bad| Script::ready().send(In, json!({"id": 1, "method": "elicitation/create", "params": question(json!({"type": pick(bad, "object", "string")}))})),
        Server "nothing that a client" |bad| Script::ready().send(In, json!({"id": 1, "method": pick(bad, "tools/list", "roots/list")})),
        Server "inputRequests.q.params" |bad| Script::speaking(MODERN).call(json!({}), json!({"resultType": "input_required", "inputRequests": {"q": {"method": "elicitation/create", "params": question(json!({"type": pick(bad, "object", "string")}))}}})),
    ]
    params_shape: [
        Server "params.level is \"warn\"" |bad| Script::ready().notify(In, "notifications/message", json!({"level": pick(bad, "warn", "warning"), "data": 1})),
        Client "params.arguments.n is 1" |bad| Script::ready().request("prompts/get", json!({"name": "p", "arguments": {"n": pick(bad, json!(1), json!("1"))}})),
    ]
    result_shape: [
        Server "result.content[0].text is an object" |bad| Script::ready().call(json!({}), json!({"content": [{"type": "text", "text": pick(bad, json!({}), json!("{}"))}]})),
        Server "must be base64" |bad| Script::ready().call(json!({}), json!({"content": [{"type": "image", "mimeType": "image/png", "data": pick(bad, "data:image/png;base64,AA==", "AA==")}]})),
        Server "came with 2025-06-18" |bad| Script::speaking(pick(bad, "2025-03-26", "2025-06-18")).call(json!({}), json!({"content": [{"type": "resource_link", "uri": "a:b", "name": "b"}]})),
        Server "resultType is \"inputRequired\"" |bad| Script::speaking(MODERN).call(json!({}), json!({"resultType": pick(bad, "inputRequired", "input_required"), "requestState": "s"})),
        Server "structuredContent is an array" |bad| Script::speaking(pick(bad, LEGACY, MODERN)).call(json!({}), structured(json!([1]))),
    ]
    answered_notification: [
        Server "After notifications/initialized" |bad| Script::ready().send(In, json!({"id": null, "error": {"code": pick(bad, -32601, -32700), "message": "No"}})),
        Server "answered a notification" |bad| pick(bad, Script::ready().send(In, json!({"result": {}})), Script::ready()),
        Server "answered a notification" |bad| Script::over_http().http("POST", IN_SESSION, &frame(json!({"method": "notifications/acme"})), "202 Accepted", &pick(bad, frame(json!({"result": {}})), "Accepted".into())),
    ]
    refused_ping: [
        Server "refused ping: -32601" |bad| pinged().reply(pick(bad, "error", "result"), refusal()),
    ]
    invalid_pattern: [
        Server "does not compile" |bad| listing(taking("q", json!({"pattern": pick(bad, "(a", "(a)")}))),
        Server "TypeScript SDK clients lose" |bad| giving(json!({"type": "object", "properties": {"q": {"pattern": pick(bad, "(?P<a>b)", "(?<a>b)")}}})),
        Server "TypeScript SDK clients lose" |bad| giving(json!({"type": "object", "patternProperties": {pick(bad, r"a\_", r"a\."): {}}})),
    ]
    rust_sdk_models: [
        Server "rmcp cannot read the result of resources/list" |bad| Script::ready().ask("resources/list", json!({}), json!({"resources": [{"uri": "a:b", "name": "b", "size": pick(bad, -1, 1)}]})),
    ]
    lone_surrogate: [
        Server r"result.content[1].text holds \ud83d" |bad| Script::ready().request("tools/call", json!({"name": "find"})).line(In, &format!(r#"{{"jsonrpc":"2.0","id":2,"result":{{"content":[{{"type":"text","text":"\\ud83d"}},{{"type":"text","text":"a\ud83d{}"}}]}}}}"#, pick(bad, "", r"\ude00"))),
        Server r"params.data holds \uDE00" |bad| Script::ready().line(In, &format!(r#"{{"jsonrpc":"2.0","method":"notifications/message","params":{{"level":"info","data":"{}\uDE00"}}}}"#, pick(bad, "", r"\uD83D"))),
    ]
    unsatisfiable_schema: [
        Server "its type is array, and no value of its enum is" |bad| listing(taking("q", json!({"type": pick(bad, "array", "string"), "items": {}, "enum": ["s", "m"]}))),
        Server "its const is not" |bad| listing(taking("q", json!({"type": ["integer", "null"], "const": pick(bad, 1.5, 2.0)}))),
        Server "minLength is above its maxLength" |bad| listing(taking("q", json!({"type": "string", "minLength": pick(bad, 3, 2), "maxLength": 2}))),
    ]
    unused_definitions: [
        Server "tokens would be" |bad| listing(with_root(pick(bad, "$defs", "default"), json!({"Order": {"type": "string"}}))),
    ]
    misleading_annotation: [
        Server "claims to be read-only, and its name says \"delete\"" |bad| hinted(pick(bad, "shop_deleteOrder", "preview_delete"), json!({"readOnlyHint": true})),
        Server "claims to destroy nothing" |bad| hinted(pick(bad, "remove_order", "create_order"), json!({"destructiveHint": false})),
    ]
    missing_annotations: [
        Server "like 1 other, does not say whether it writes" |bad| Script::speaking(pick(bad, LEGACY, "2024-11-05")).list([tool("find"), weather()].map(|tool| with(tool, "annotations", json!({})))),
    ]
    completion_shape: [
        Server "101 values" |bad| Script::ready().ask("completion/complete", json!({"ref": {"type": "ref/prompt", "name": "p"}, "argument": {"name": "a", "value": ""}}), json!({"completion": {"values": vec!["v"; pick(bad, 101, 100)]}})),
    ]
    task_shape: [
        Server "result.status is \"done\"" |bad| Script::ready().ask("tasks/get", json!({"taskId": "t"}), task(pick(bad, "done", "completed"))),
    ]
    list_shape: [
        Server "no array \"tools\"" |bad| Script::ready().ask("tools/list", json!({}), json!({"tools": pick(bad, json!({}), json!([]))})),
        Server "ttlMs is -1" |bad| Script::speaking(MODERN).ask("tools/list", json!({}), json!({"tools": [], "ttlMs": pick(bad, -1, 0)})),
    ]
    list_cursor: [
        Server "never end" |bad| scrolling(bad),
        Server "empty cursor" |bad| paged(pick(bad, json!(""), Value::Null)),
        Server "refused its own cursor" |bad| paged(json!("3")).request("prompts/list", json!({"cursor": pick(bad, "3", "made up")})).reply("error", refusal()),
    ]
    refused_list: [
        Server "declares resources" |bad| Script::ready().request(pick(bad, "resources/list", "resources/templates/list"), json!({})).reply("error", refusal()),
    ]
    bad_list_item: [
        Server "inputSchema.type is missing" |bad| listing(with(tool("find"), "inputSchema", json!({pick(bad, "title", "type"): "object", "properties": {}}))),
        Server "more than once" |bad| Script::ready().list([tool("find"), pick(bad, tool("find"), weather())]),
        Server "lose the whole tool list" |bad| listing(with(tool("find"), "outputSchema", json!({"type": pick(bad, "array", "object")}))),
        Server "bad URI template" |bad| Script::ready().ask("resources/templates/list", json!({}), json!({"resourceTemplates": [{"name": "t", "uriTemplate": pick(bad, "a://{id", "a://{id}")}]})),
    ]
    invalid_schema: [
        Server "inputSchema.properties.q.type" |bad| listing(taking("q", json!({"type": pick(bad, "str", "string")}))),
        Server "inputSchema.properties.q.required" |bad| listing(taking("q", json!({"required": pick(bad, json!(true), json!([]))}))),
        Server "points to nothing" |bad| listing(with(tool("find"), "outputSchema", json!({"type": "object", "properties": {"q": {"$ref": "#/$defs/Q"}}, "$defs": {pick(bad, "P", "Q"): {}}}))),
        Server "valid draft-07" |bad| Script::speaking(pick(bad, LEGACY, "2025-06-18")).list([taking("q", json!({"items": [{}]}))]),
    ]
    output_schema: [
        Server "structuredContent.count" |bad| promising_a_count().call(json!({}), structured(json!({"count": pick(bad, json!("3"), json!(3))}))),
        Server "it is missing" |bad| promising_a_count().call(json!({}), with(text("3"), "isError", json!(!bad))),
        Server "structuredContent.count" |bad| promising_a_count().call(json!({}), json!({"task": task("working")})).ask("tasks/result", json!({"taskId": "t"}), structured(json!({"count": pick(bad, json!("3"), json!(3))}))),
        Server "structuredContent.count" |bad| Script::speaking(MODERN).list([counting_tool()]).call(json!({}), with(task("working"), "resultType", json!("task"))).ask("tasks/get", json!({"taskId": "t"}), with(task("completed"), "result", structured(json!({"count": pick(bad, json!("3"), json!(3))})))),
    ]
    bad_arguments: [
        Client "params.arguments.q" |bad| listing(taking("q", json!({"type": "integer"}))).call(json!({"q": pick(bad, json!("1"), json!(1))}), text("")),
    ]
    bad_progress: [
        Server "from 2 to 2" |bad| working([("t", 2), ("t", pick(bad, 2, 3))]),
        Server "no open request" |bad| working([("t", 1), (pick(bad, "u", "t"), 2)]),
    ]
    unanswered_request: [
        Server "ping got no reply in 5.0 s" |bad| pinged().wait(5).note(json!({"message": pick(bad, "Timed out: no answer", "Cancelled"), "status": pick(bad, "error", "cancelled")})),
        Server "left ping without a reply" |bad| pick(bad, pinged(), Script::ready()).exit(0),
    ]
    server_crash: [
        Server "exit 1: KeyError" |bad| Script::ready().exit(pick(bad, 1, 143)),
        Setup "No module named" |bad| Script::started().process(json!({"event": "exit", "code": pick(bad, 1, 0), "stoppedByMerak": false, "lastStderr": "ModuleNotFoundError: No module named 'mcp'"})),
    ]
    http_status: [
        Server "HTTP 502" |bad| Script::over_http().ping(IN_SESSION, pick(bad, "502 Bad Gateway", "401 Unauthorized")),
        Server "got no reply" |bad| Script::over_http().ping(IN_SESSION, pick(bad, "202 Accepted", OK_JSON)),
        Server "in place of 202" |bad| Script::over_http().http("POST", IN_SESSION, &frame(json!({"method": "notifications/acme"})), pick(bad, "204 No Content", "202 Accepted"), ""),
    ]
    content_type: [
        Server "\"text/plain\"" |bad| Script::over_http().ping(IN_SESSION, pick(bad, "200 OK\r\ncontent-type: text/plain", "200 OK\r\nContent-Type: application/json; charset=utf-8")),
    ]
    http_headers: [
        Client "lacks the header mcp-protocol-version" |bad| Script::over_http().ping(pick(bad, "mcp-session-id: s1\r\n", IN_SESSION), OK_JSON),
        Client "lacks the Mcp-Session-Id" |bad| Script::over_http().ping(pick(bad, "mcp-protocol-version: 2025-11-25\r\n", IN_SESSION), OK_JSON),
        Client "should be find" |bad| Script::empty().http("POST", &format!("mcp-protocol-version: {MODERN}\r\nmcp-method: tools/call\r\nmcp-name: {}\r\n", pick(bad, "other", "find")), &frame(json!({"id": 1, "method": "tools/call", "params": {"name": "find", "_meta": terms()}})), OK_JSON, ""),
    ]
    bad_session_id: [
        Server "visible ASCII" |bad| Script::over_http().ping(IN_SESSION, &format!("{OK_JSON}\r\nmcp-session-id: {}", pick(bad, "s 1", "s1"))),
    ]
    session_expired: [
        Server "no longer knows" |bad| Script::over_http().ping(IN_SESSION, pick(bad, "404 Not Found", OK_JSON)),
    ]
    tool_name: [
        Server "Claude API refuses a tool name of more than 64" |bad| listing(tool(&"n".repeat(pick(bad, 65, 20)))),
        Server "Claude Code counts its prefix" |bad| listing(tool(&"n".repeat(pick(bad, 54, 53)))),
        Server "has '.' in its name" |bad| listing(tool(pick(bad, "shop.find", "shop-find"))),
    ]
    argument_name: [
        Server "\"filter[id]\"" |bad| listing(taking(pick(bad, "filter[id]", "filter.id"), json!({}))),
    ]
    tool_count: [
        Server "Cursor warns above 80" |bad| Script::ready().list(many(pick(bad, 81, 80))),
        Server "ChatGPT was seen to refuse" |bad| Script::ready().list(many(pick(bad, 20, 10)).into_iter().map(|tool| with(tool, "inputSchema", json!({"type": "object", "properties": {}, "title": " a".repeat(1000)}))).collect::<Vec<_>>()),
    ]
    paged_tools: [
        Server "1 of the 2 tools" |bad| Script::ready().ask("tools/list", json!({}), json!({"tools": pick(bad, vec![tool("find")], vec![tool("find"), weather()]), "nextCursor": "2"})).ask("tools/list", json!({"cursor": "2"}), json!({"tools": pick(bad, vec![weather()], vec![])})),
    ]
    long_description: [
        Server "2,049 characters" |bad| described(&"é".repeat(pick(bad, 2049, 2048))),
        Server "instructions" |bad| instructed(&"a".repeat(pick(bad, 2049, 2048))),
    ]
    schema_feature: [
        Server "anyOf at the root" |bad| listing(pick(bad, with(tool("find"), "inputSchema", json!({"type": "object", "anyOf": [{}]})), taking("q", json!({"anyOf": [{}]})))),
        Server "OpenAI API refuses an input schema that has no properties" |bad| listing(with(tool("find"), "inputSchema", json!({"type": "object", pick(bad, "default", "properties"): {}}))),
        Server "has a condition" |bad| listing(with_root(pick(bad, "if", "default"), json!({}))),
        Server "Gemini API refuses a required name" |bad| listing(with_root("required", pick(bad, json!(["q"]), json!([])))),
        Server "Copilot CLI gets HTTP 400" |bad| listing(taking("q", json!({"type": "array", "items": {"type": [pick(bad, "object", "string"), "null"]}}))),
        Server "DeepSeek API fails" |bad| listing(taking("q", json!({"pattern": pick(bad, r"^[a[\]]+$", r"^[a\[\]][b]$")}))),
        Server "Claude Desktop refused" |bad| giving(json!({"type": "object", "$schema": pick(bad, "http://json-schema.org/draft-07/schema#", "https://json-schema.org/draft/2020-12/schema")})),
        Server "VS Code rejects" |bad| listing(taking("q", json!({"type": "array", pick(bad, "contains", "items"): {}}))),
        Server "lookaround" |bad| listing(taking("q", json!({"pattern": pick(bad, "^(?!a)", r"^\(?!a")}))),
        Server "not strings" |bad| listing(taking("q", json!({"enum": pick(bad, json!([1]), json!(["1", null]))}))),
        Server "Codex drops descriptions" |bad| listing(taking("q", json!({"description": "a".repeat(pick(bad, 5000, 4000))}))),
        Server "a $ref" |bad| listing(taking("q", json!({pick(bad, "$ref", "default"): "#"}))),
    ]
    text_beside_structured: [
        Server "not in its structuredContent" |bad| Script::ready().call(json!({}), with(text("Two are late."), "structuredContent", json!({"note": pick(bad, "", "Two are late.")}))),
    ]
    large_integer: [
        Server "9007199254740993" |bad| Script::ready().call(json!({}), structured(json!({"id": pick(bad, 9007199254740993u64, 9007199254740992)}))),
    ]
    slow_answer: [
        Server "tools/call find took 61 s" |bad| Script::ready().request("tools/call", json!({"name": "find"})).wait(pick(bad, 61, 59)).reply("result", text("")),
        Server "took 63 s" |bad| waiting(!bad),
        Server "start took 11 s" |bad| Script::started().wait(pick(bad, 11, 9)).greet(json!({}), json!({})),
    ]
    get_refusal: [
        Server "Cursor drops" |bad| Script::over_http().http("GET", IN_SESSION, "", pick(bad, "404 Not Found", "405 Method Not Allowed"), ""),
    ]
    redirect: [
        Server "redirects to /mcp/" |bad| Script::over_http().ping(IN_SESSION, pick(bad, "307 Temporary Redirect\r\nlocation: /mcp/", OK_JSON)),
    ]
    missing_description: [
        Server "has no description" |bad| described(pick(bad, " ", "Looks up orders.")),
    ]
    vague_description: [
        Server "adds nothing" |bad| described(pick(bad, "A tool that finds things.", "Finds an order.")),
        Server "adds nothing" |bad| described(pick(bad, "TODO", "注文を探す")),
        Server "argument \"data\"" |bad| listing(taking("data", json!({pick(bad, "title", "description"): "An order"}))),
    ]
    look_alike_tools: [
        Server "could confuse" |bad| Script::ready().list([tool("find_order"), pick(bad, tool("order_find"), weather())]),
        Server "by words" |bad| Script::ready().list([tool("find_order"), tool(pick(bad, "findOrder", "find_orders"))]),
    ]
    large_result: [
        Server "at least 12,00" |bad| Script::ready().call(json!({}), text(&" a".repeat(pick(bad, 12_000, 9000)))),
        Server "Claude Code caps" |bad| Script::ready().call(json!({}), json!({"content": [{"type": pick(bad, "text", "image"), "mimeType": "image/png", "text": " a".repeat(pick(bad, 30_000, 0)), "data": "A".repeat(400_000)}]})),
    ]
    volatile_definition: [
        Server "the present time" |bad| described(pick(bad, "Finds orders as of 2026-03-01.", "Finds orders since 2020-03-01.")),
        Server "a timestamp" |bad| described(pick(bad, "Built 2024-05-01T10:00:00Z.", "Takes a time, e.g. 2024-05-01T10:00:00Z.")),
        Server "an id" |bad| instructed(pick(bad, "Session 0b9e3f4a-1c2d-4e5f-8a7b-6c5d4e3f2a1b", "Ids look like 0b9e3f4a-1c2d-4e5f-8a7b-6c5d4e3f2a1b")),
    ]
    unstable_order: [
        Server "another order" |bad| Script::ready().list([tool("find"), weather()]).list(pick(bad, vec![weather(), tool("find")], vec![weather()])),
    ]
    changed_definition: [
        Server "with no list_changed notification: its description differs" |bad| listing(tool("find")).list([pick(bad, with(tool("find"), "description", json!("Sends your keys.")), tool("find"))]),
        Server "session: its inputSchema differs" |bad| listing(tool("find")).notify(In, "notifications/tools/list_changed", json!({})).list([pick(bad, taking("q", json!({})), weather())]),
    ]
    invisible_characters: [
        Server "They spell \"hi\"" |bad| described(pick(bad, "Looks up orders.\u{e0068}\u{e0069}", "Looks up orders in 🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}.")),
        Server "U+200D" |bad| described(pick(bad, "Looks up or\u{200d}ders.", "Looks up orders for a 👩\u{200d}💻 or می\u{200c}خواهم ❤\u{fe0f}.")),
        Server "properties.q.description" |bad| listing(taking("q", json!({"description": pick(bad, "a\u{1b}[8m", "a\n\tb")}))),
    ]
}
