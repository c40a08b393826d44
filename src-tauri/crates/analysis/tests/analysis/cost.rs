use std::process::Command;

use merak_analysis::cost::{TokenBreakdown, breakdown, count, reply_tokens, tool_cost};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::servers;

fn reply(result: Value) -> String {
    json!({"jsonrpc": "2.0", "id": 1, "result": result}).to_string()
}

fn text_reply(text: &str) -> String {
    reply(json!({"content": [{"type": "text", "text": text}]}))
}

fn sum(parts: &TokenBreakdown) -> usize {
    parts.indentation + parts.repeated_keys + parts.values + parts.text + parts.structured
}

#[test]
fn server_filesystem_costs_1664_tokens() {
    let total: usize = servers::filesystem().iter().map(|tool| tool_cost(&tool.to_string()).tokens).sum();
    assert_eq!(total, 1664);
}

#[test]
fn every_tool_costs_what_an_independent_tokenizer_says() {
    let mut tools = [servers::filesystem(), servers::everything()].concat();
    tools.push(json!({"inputSchema": {}, "name": "天気", "description": "Größe 🌍 <|endoftext|>\n\t\"quoted\""}));
    let oracle = "const { countTokens } = require('gpt-tokenizer/encoding/o200k_base');
        console.log(JSON.stringify(JSON.parse(process.argv[1]).map(({ name, description, inputSchema }) =>
            countTokens(JSON.stringify({ name, description, inputSchema }), { disallowedSpecial: new Set() }))))";
    let mut node = Command::new("node");
    let output = node.args(["-e", oracle, &json!(tools).to_string()]).current_dir(servers::TESTS).output().unwrap();
    let expected: Vec<usize> = serde_json::from_slice(&output.stdout).unwrap();
    let counted: Vec<usize> = tools.iter().map(|tool| tool_cost(&format!("{tool:#}")).tokens).collect();
    assert_eq!(counted, expected);
}

#[test]
fn a_long_text_costs_what_an_independent_tokenizer_says() {
    let lines = [
        r#"{"id":N,"path":"/srv/N/it's.log","at":"12:N.5Z"},"#,
        "Größe N: 天気は晴れ, isn't it?\n\n  indented N\r\n",
        "天気N\n晴れ。\n",
    ];
    let oracle = "const { countTokens } = require('gpt-tokenizer/encoding/o200k_base');
        console.log(countTokens(Array.from({ length: 40000 }, (_, n) => process.argv[1].replaceAll('N', n)).join('')))";
    for line in lines {
        let text: String = (0..40_000).map(|number| line.replace('N', &number.to_string())).collect();
        let output = Command::new("node").args(["-e", oracle, line]).current_dir(servers::TESTS).output().unwrap();
        assert_eq!(count(&text), serde_json::from_slice::<usize>(&output.stdout).unwrap(), "{line}");
    }
}

#[test]
fn escapes_cost_nothing_extra_and_numbers_keep_their_digits() {
    let escaped = tool_cost(r#"{"name": "caf\u00e9", "inputSchema": {"maximum": 123456789012345678901234567890.10}}"#);
    assert_eq!(escaped.tokens, count(r#"{"name":"café","inputSchema":{"maximum":123456789012345678901234567890.10}}"#));
}

#[test]
fn a_million_of_one_character_is_counted() {
    for filler in [" ", "a", "\n", "[", "7", "é"] {
        let parts = breakdown(&text_reply(&filler.repeat(1_000_000))).unwrap();
        assert!(parts.total > 1000 && parts.total == parts.text, "{filler:?}: {parts:?}");
    }
}

#[test]
fn an_indented_table_shows_its_indentation_keys_and_heaviest_path() {
    let row = |id| json!({"id": id, "level": "INFO", "log line": format!("request {id} was served from the cache at the edge")});
    let table = json!({"rows": (0..100).map(row).collect::<Vec<_>>()});
    let parts = breakdown(&text_reply(&format!("{table:#}"))).unwrap();
    assert_eq!(parts.total, count(&format!("{table:#}")));
    assert_eq!(parts.indentation, parts.total - count(&table.to_string()));
    assert!((99 * 4..99 * 10).contains(&parts.repeated_keys), "{parts:?}");
    assert_eq!((parts.paths[0].path.as_str(), parts.paths[0].occurrences), (r#"$.rows[*]["log line"]"#, 100));
    assert_eq!(sum(&parts), parts.total);
}

#[test]
fn text_that_repeats_structured_content_is_found() {
    let repeated = |text: &str, structured: Value| {
        let result = json!({"content": [{"type": "text", "text": text}], "structuredContent": structured});
        breakdown(&reply(result)).unwrap().repeats_structured == count(text)
    };
    assert!(repeated("{\n  \"b\": 2,\n  \"a\": 1\n}", json!({"a": 1, "b": 2})));
    assert!(repeated("two\nlines", json!({"content": "two\nlines"})));
    assert!(repeated("[1, 2]", json!({"result": [1, 2]})));
    assert!(!repeated("It is sunny.", json!({"sky": "clear"})));
}

#[test]
fn each_kind_of_reply_counts_what_a_model_would_read() {
    let words = "some words to read";
    let image = json!({"type": "image", "data": "AAAA".repeat(1000), "mimeType": "image/png"});
    for result in [
        json!({"contents": [{"uri": "file:///a", "text": words}]}),
        json!({"messages": [{"role": "user", "content": {"type": "text", "text": words}}]}),
        json!({"content": [image, {"type": "resource", "resource": {"uri": "file:///a", "text": words}}]}),
    ] {
        assert_eq!(reply_tokens(&reply(result)), Some(count(words)));
    }
    assert_eq!(reply_tokens(&json!({"error": {"code": 1, "message": words}}).to_string()), Some(count(words)));
    assert_eq!(reply_tokens(&reply(json!({}))), None);
    assert_eq!(reply_tokens("not JSON"), None);
}

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![any::<i64>().prop_map(Value::from), "[a\"\\\\:é ]{0,6}".prop_map(Value::from)];
    leaf.prop_recursive(4, 40, 5, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..5).prop_map(Value::from),
            prop::collection::vec(("[ab\"\\\\]{0,2}", inner), 0..5).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #[test]
    fn the_parts_add_up_to_the_whole(text in any_json(), structured in any_json()) {
        let reply = reply(json!({"content": [{"text": format!("{text:#}")}], "structuredContent": structured}));
        let parts = breakdown(&reply).unwrap();
        prop_assert_eq!(sum(&parts), parts.total);
        prop_assert_eq!(Some(parts.total), reply_tokens(&reply));
    }
}
