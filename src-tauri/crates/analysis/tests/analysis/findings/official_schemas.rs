//! Our verdicts beside those of the specification's own JSON Schemas, on messages that are broken one member at a time.
//!
//! The schemas are not part of the project. Put each revision's `schema.json` into a folder as `REVISION.json`, and run
//! `MCP_SCHEMAS=FOLDER cargo test --workspace --test analysis official_schemas -- --ignored --nocapture`.

use merak_wire::Direction::In;
use merak_wire::Revision;
use serde_json::{Value, json};

use super::script::*;

const SHAPE_RULES: [&str; 8] = [
    "handshake",
    "result-shape",
    "list-shape",
    "bad-list-item",
    "completion-shape",
    "params-shape",
    "bad-server-request",
    "invalid-schema",
];

/// Each method, the official type of its result or message, and a sample with nearly every member.
fn samples() -> Vec<(&'static str, &'static str, Value)> {
    let annotations = json!({"audience": ["user"], "priority": 0.5, "lastModified": "2025-01-01T00:00:00Z"});
    let icons = json!([{"src": "a://icon", "mimeType": "image/png", "sizes": ["any"], "theme": "dark"}]);
    let listed = json!({"name": "n", "title": "T", "description": "Adds up.", "icons": icons, "_meta": {}});
    let more = |members: Value| {
        members.as_object().unwrap().iter().fold(listed.clone(), |item, (key, value)| with(item, key, value.clone()))
    };
    let schema = json!({"type": "object", "properties": {"q": {}}, "required": ["q"]});
    let hints = json!({"title": "T", "readOnlyHint": true, "destructiveHint": false, "idempotentHint": true, "openWorldHint": false});
    let tool = more(
        json!({"inputSchema": schema, "outputSchema": schema, "annotations": hints, "execution": {"taskSupport": "optional"}}),
    );
    let resource = more(json!({"uri": "a://b", "mimeType": "a/b", "size": 3, "annotations": annotations}));
    let contents = json!([{"uri": "a://b", "mimeType": "a/b", "text": "t"}, {"uri": "a://b", "blob": "AA=="}]);
    let text = json!({"type": "text", "text": "t", "annotations": annotations, "_meta": {}});
    let media = |kind| json!({"type": kind, "data": "AA==", "mimeType": "a/b"});
    let capabilities = json!({"tools": {"listChanged": true}, "prompts": {}, "resources": {"subscribe": true}, "logging": {}, "completions": {}, "experimental": {"x": {}}});
    let server =
        json!({"name": "s", "version": "1", "title": "T", "description": "d", "websiteUrl": "a://b", "icons": icons});
    let preferences = json!({"hints": [{"name": "m"}], "costPriority": 0.5});
    let form = json!({"type": "object", "properties": {"n": {"type": "number", "minimum": 1}, "b": {"type": "boolean", "default": true}}, "required": ["n"]});
    let blocks = [
        text.clone(),
        media("image"),
        media("audio"),
        json!({"type": "resource", "resource": contents[0]}),
        with(resource.clone(), "type", json!("resource_link")),
    ];
    let mut samples = vec![
        (
            "initialize",
            "InitializeResult",
            json!({"protocolVersion": "", "capabilities": capabilities, "serverInfo": server, "instructions": "i"}),
        ),
        (
            "server/discover",
            "DiscoverResult",
            json!({"supportedVersions": [MODERN], "capabilities": capabilities, "instructions": "i"}),
        ),
        ("tools/list", "ListToolsResult", json!({"tools": [tool], "nextCursor": "c"})),
        ("resources/list", "ListResourcesResult", json!({"resources": [resource]})),
        (
            "resources/templates/list",
            "ListResourceTemplatesResult",
            json!({"resourceTemplates": [more(json!({"uriTemplate": "a://{b}", "annotations": annotations}))]}),
        ),
        (
            "prompts/list",
            "ListPromptsResult",
            json!({"prompts": [more(json!({"arguments": [{"name": "a", "title": "T", "description": "d", "required": true}]}))]}),
        ),
        ("resources/read", "ReadResourceResult", json!({"contents": contents})),
        (
            "prompts/get",
            "GetPromptResult",
            json!({"description": "d", "messages": [{"role": "user", "content": text}]}),
        ),
        (
            "completion/complete",
            "CompleteResult",
            json!({"completion": {"values": ["v"], "total": 1, "hasMore": false}}),
        ),
        ("notifications/message", "LoggingMessageNotification", json!({"level": "info", "logger": "l", "data": 1})),
        (
            "notifications/progress",
            "ProgressNotification",
            json!({"progressToken": 1, "progress": 1, "total": 2, "message": "m"}),
        ),
        ("notifications/resources/updated", "ResourceUpdatedNotification", json!({"uri": "a://b"})),
        ("notifications/cancelled", "CancelledNotification", json!({"requestId": 1, "reason": "r"})),
        (
            "sampling/createMessage",
            "CreateMessageRequest",
            json!({"messages": [{"role": "user", "content": text}], "maxTokens": 5, "systemPrompt": "s", "temperature": 0.5, "stopSequences": ["s"], "includeContext": "none", "modelPreferences": preferences}),
        ),
        ("elicitation/create", "ElicitRequest", json!({"message": "m", "requestedSchema": form})),
    ];
    samples.extend(blocks.map(|block| {
        ("tools/call", "CallToolResult", json!({"content": [block], "isError": false, "structuredContent": {}}))
    }));
    samples
}

/// The value with one member left out or of another type, for each of its members.
fn mutations(value: &Value, path: &str) -> Vec<(String, Value)> {
    let steps: Vec<(String, &Value)> = match value {
        Value::Object(members) => members.iter().map(|(key, member)| (key.clone(), member)).collect(),
        Value::Array(items) => items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect(),
        _ => Vec::new(),
    };
    let mut all = Vec::new();
    for (step, member) in steps {
        let path = format!("{path}/{step}");
        let others = [json!(null), json!("a:b"), json!(7), json!(-1.5), json!(true), json!([]), json!({})];
        let replaced = others.map(|other| (format!("{path} = {other}"), other));
        for (name, other) in replaced.into_iter().chain(mutations(member, &path)) {
            let mut mutant = value.clone();
            *mutant.pointer_mut(&format!("/{step}")).unwrap() = other;
            all.push((name, mutant));
        }
        let mut without = value.clone();
        if without.as_object_mut().is_some_and(|members| members.remove(&step).is_some()) {
            all.push((format!("{path} left out"), without));
        }
    }
    all
}

/// The message as it would travel, for the official schema, and whether our rules find its shape at fault.
fn judge(revision: Revision, method: &str, kind: &str, sample: Value) -> (Value, bool) {
    let (script, instance) = if kind.ends_with("Result") {
        let script = if method == "initialize" { Script::started() } else { Script::speaking(revision.as_str()) };
        let params = json!({"name": "n", "uri": "a://b", "ref": {"type": "ref/prompt", "name": "p"}, "argument": {"name": "a", "value": ""}});
        let params = if method == "initialize" { hello(revision.as_str(), json!({})) } else { params };
        (script.request(method, params).reply("result", sample.clone()), sample)
    } else {
        let message = json!({"jsonrpc": "2.0", "method": method, "params": sample});
        let script = Script::speaking(revision.as_str());
        match (kind.ends_with("Request"), revision.is_modern()) {
            (true, true) => (
                script.call(json!({}), json!({"resultType": "input_required", "inputRequests": {"q": message}})),
                message,
            ),
            (true, false) => (script.send(In, with(message.clone(), "id", json!(1))), with(message, "id", json!(1))),
            (false, _) => (script.send(In, message.clone()), message),
        }
    };
    (instance, script.rules().iter().any(|rule| SHAPE_RULES.contains(&rule.as_str())))
}

/// Where the specification's text asks for more than its schema checks, or a result is some other kind of result.
fn differs_on_purpose(mutation: &str, is_faulty: bool) -> bool {
    let stricter = [
        "/data = \"a:b\"",
        "/blob = \"a:b\"",
        "/protocolVersion = \"a:b\"",
        "Schema/type =",
        "Schema/properties",
        "Schema/required",
    ];
    let laxer = ["/resultType = \"a:b\"", "/supportedVersions left out"];
    let known = if is_faulty { &stricter[..] } else { &laxer[..] };
    known.iter().any(|part| mutation.contains(part))
}

#[test]
#[ignore = "needs the official schemas in $MCP_SCHEMAS"]
fn our_verdicts_agree_with_the_official_schemas() {
    let folder = std::path::PathBuf::from(std::env::var_os("MCP_SCHEMAS").expect("MCP_SCHEMAS names no folder"));
    let (mut compared, mut on_purpose, mut disagreements) = (0, 0, Vec::new());
    for &revision in Revision::ALL {
        let schema: Value =
            serde_json::from_slice(&std::fs::read(folder.join(format!("{revision}.json"))).unwrap()).unwrap();
        let types = if schema.get("$defs").is_some() { "$defs" } else { "definitions" };
        for (method, kind, mut sample) in samples().into_iter().filter(|(_, kind, _)| schema[types].get(kind).is_some())
        {
            let rooted = with(schema.clone(), "$ref", json!(format!("#/{types}/{kind}")));
            let official = jsonschema::options().should_validate_formats(false).build(&rooted).unwrap();
            if method == "initialize" {
                sample["protocolVersion"] = json!(revision);
            }
            if revision.is_modern() && kind.ends_with("Result") {
                sample["resultType"] = json!("complete");
                if schema[types][kind]["properties"].get("ttlMs").is_some() {
                    sample = with(with(sample, "ttlMs", json!(0)), "cacheScope", json!("public"));
                }
            }
            for (mutation, mutant) in mutations(&sample, "").into_iter().chain([("as it is".into(), sample.clone())]) {
                let (instance, is_faulty) = judge(revision, method, kind, mutant);
                compared += 1;
                match is_faulty == official.is_valid(&instance) {
                    true if differs_on_purpose(&mutation, is_faulty) => on_purpose += 1,
                    true => disagreements.push(format!("{revision} {method} {mutation}: faulty to us is {is_faulty}")),
                    false => {}
                }
            }
        }
    }
    println!("{compared} messages compared, {on_purpose} judged differently on purpose");
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
}
