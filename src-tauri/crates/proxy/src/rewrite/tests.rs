use std::io::Write;

use merak_compress::Limits;
use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::{Value, json};

use super::*;

fn tasks() -> String {
    let rows: Vec<_> = (0..40).map(|id| json!({ "id": id, "label": format!("build {id}") })).collect();
    serde_json::to_string_pretty(&rows).unwrap()
}

fn rewrite_encoded(api: Api, body: Vec<u8>, encoding: &str) -> Rewritten {
    let folder = tempfile::tempdir().unwrap();
    rewrite(api, &body.into(), encoding, &Store::new(folder.path().join("store"), Limits::default()), &[])
}

fn is_compressed(api: Api, request: &Value) -> bool {
    rewrite_encoded(api, request.to_string().into(), "").body.is_some()
}

/// One call and its result, in each API.
fn requests(tool: &str, arguments: &Value, caller: &Value) -> [(Api, Value); 3] {
    let function = json!({ "name": tool, "arguments": arguments.to_string() });
    let chat = json!([
        { "role": "assistant", "tool_calls": [{ "id": "c", "function": function, "caller": caller }] },
        { "role": "tool", "tool_call_id": "c", "content": tasks() },
    ]);
    let responses = json!([
        { "type": "function_call", "call_id": "c", "name": tool, "arguments": arguments.to_string(), "caller": caller },
        { "type": "function_call_output", "call_id": "c", "output": tasks() },
    ]);
    let messages = json!([
        { "content": [{ "type": "tool_use", "id": "c", "name": tool, "input": arguments, "caller": caller }] },
        { "content": [{ "type": "tool_result", "tool_use_id": "c", "content": tasks() }] },
    ]);
    [
        (Api::ChatCompletions, json!({ "messages": chat })),
        (Api::Responses, json!({ "input": responses })),
        (Api::Messages, json!({ "messages": messages })),
    ]
}

#[test]
fn a_result_that_goes_to_code_is_untouched() {
    for caller in ["direct", "program", "code_execution_20250825", "code_execution_20260120"] {
        for (api, request) in requests("list_tasks", &json!({}), &json!({ "type": caller })) {
            assert_eq!(is_compressed(api, &request), caller == "direct", "{request}");
        }
    }
}

#[test]
fn a_file_that_was_read_is_untouched() {
    let reads = [
        ("Read", json!({ "file_path": "/app/.vscode/tasks.json" })),
        ("mcp__files__read_text_file", json!({ "path": "/app/.babelrc" })),
        ("read_multiple_files", json!({ "paths": ["a", "b"] })),
        ("str_replace_based_edit_tool", json!({ "command": "view", "path": "/app/Pipfile" })),
        ("mcp__ide__get_file_text_by_path", json!({ "pathInProject": "composer.lock" })),
        ("read_file_lines", json!({ "name": "composer.lock" })),
        ("get_file_contents", json!({ "repo": "app", "path": "composer.lock" })),
        ("inspect", json!({ "targetFile": "flake.lock" })),
        ("Bash", json!({ "command": "cd app && cat .eslintrc" })),
        ("shell", json!({ "command": ["bash", "-lc", "sed -n 1,400p .eslintrc"] })),
        ("shell", json!({ "command": ["cat", ".eslintrc"] })),
        ("Bash", json!({ "command": "git --no-pager -C app show HEAD:composer.lock" })),
        ("Bash", json!({ "command": "LC_ALL=C timeout 5 cat .babelrc" })),
        ("Bash", json!({ "command": "{ cat .babelrc; }" })),
        ("Bash", json!({ "command": "docker exec app cat .babelrc" })),
        ("Bash", json!({ "command": "cat<composer.lock" })),
        ("exec_command", json!({ "cmd": "python3 -c 'print(open(\"data/tasks.json\").read())'" })),
        ("exec", json!("await tools.exec_command({cmd: \"git show HEAD:.eslintrc\"})")),
    ];
    let others = [
        ("list_tasks", json!({})),
        ("read_query", json!({ "query": "SELECT type FROM tasks" })),
        ("run_tests", json!({ "path": "tests/test_cart.py" })),
        ("http_get", json!({ "path": "/v1/tasks" })),
        ("Bash", json!({ "command": "cargo test 2>&1 | tail -n 500" })),
        ("Bash", json!({ "command": "curl https://example.com/tasks.json" })),
    ];
    for (calls, is_wanted) in [(&reads[..], false), (&others[..], true)] {
        for (tool, arguments) in calls {
            for (api, request) in requests(tool, arguments, &Value::Null) {
                assert_eq!(is_compressed(api, &request), is_wanted, "{tool} {arguments} in {api:?}");
            }
        }
    }
}

#[test]
fn a_result_whose_call_was_in_an_earlier_request_is_judged_by_the_tools_on_offer() {
    let request = |tool: Value, caller: &str| {
        let result =
            json!({ "type": "function_call_output", "call_id": "c", "output": tasks(), "caller": { "type": caller } });
        json!({ "previous_response_id": "r", "tools": [tool], "input": [result] })
    };
    assert!(is_compressed(Api::Responses, &request(json!({ "name": "list_tasks" }), "direct")));
    assert!(!is_compressed(Api::Responses, &request(json!({ "name": "list_tasks" }), "program")));
    assert!(!is_compressed(Api::Responses, &request(json!({ "type": "apply_patch" }), "direct")));
}

#[test]
fn both_streams_of_a_shell_s_output_are_compressed() {
    let request = |command: &str| {
        let output = json!([{ "stderr": tasks(), "stdout": tasks(), "outcome": { "type": "exit", "exit_code": 0 } }]);
        json!({ "input": [
            { "type": "shell_call", "call_id": "c", "action": { "commands": [command] } },
            { "type": "shell_call_output", "call_id": "c", "output": output },
        ] })
    };
    let body = rewrite_encoded(Api::Responses, request("make list").to_string().into(), "").body.unwrap();
    let mut wanted = request("make list");
    for stream in ["stdout", "stderr"] {
        wanted["input"][1]["output"][0][stream] = compress(&tasks(), Mode::Lossless).text.into();
    }
    assert_eq!(body, wanted.to_string());
    assert!(!is_compressed(Api::Responses, &request("cat tasks")));
}

#[test]
fn an_encoded_body_gives_what_the_plain_one_does_and_a_damaged_one_goes_on_with_a_warning() {
    let [_, (api, request), _] = requests("list_tasks", &json!({}), &Value::Null);
    let plain = request.to_string().into_bytes();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(&plain).unwrap();
    let zstd_frames = plain.chunks(900).flat_map(|part| compress_to_vec(part, CompressionLevel::Fastest)).collect();
    let wanted = rewrite_encoded(api, plain, "").body.unwrap();
    for (encoding, body) in [("gzip", gzip.finish().unwrap()), ("zstd", zstd_frames)] {
        assert_eq!(rewrite_encoded(api, body.clone(), encoding).body.unwrap(), wanted);
        let damaged = rewrite_encoded(api, body[..body.len() - 9].to_vec(), encoding);
        assert!(damaged.body.is_none() && damaged.warnings[0].contains("cannot be decoded"));
    }
}
