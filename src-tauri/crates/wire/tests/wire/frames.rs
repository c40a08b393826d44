use merak_wire::frame::{parse, salvage_id};

fn verdict(text: &str) -> String {
    match parse(text.as_bytes()).frames.remove(0) {
        Ok(frame) => frame.flaw.unwrap_or("fine").into(),
        Err(malformed) => malformed.to_string(),
    }
}

#[test]
fn flawed_frames_are_understood_and_log_lines_are_not_taken_for_frames() {
    for (text, expected) in [
        ("{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{}}\r\n", "fine"),
        (r#"{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"?"}}"#, "fine"),
        (r#"{"id":1,"result":{}}"#, "lacks \"jsonrpc\""),
        (r#"{"jsonrpc":"2.0","id":1,"result":{},"error":null}"#, "both result and error"),
        (r#"{"jsonrpc":"2.0","id":1,"result":null}"#, "not an object"),
        (r#"{"jsonrpc":"2.0","id":1,"error":"boom"}"#, "without a code"),
        (r#"{"jsonrpc":"2.0","result":{}}"#, "its result has no id"),
        (r#"{"level":"info","method":"GET","id":1}"#, "not a JSON-RPC message"),
        (r#"{"level":"error","error":"boom"}"#, "not a JSON-RPC message"),
        ("[1,2]", "not a JSON-RPC message"),
        ("[INFO] ready", "is not JSON"),
    ] {
        assert!(verdict(text).contains(expected), "{text} gave {}", verdict(text));
    }
}

#[test]
fn the_id_of_a_ruined_reply_is_found_beside_its_envelope_only() {
    let id = |text: &str| salvage_id(text.as_bytes()).map(|id| id.to_string());
    assert_eq!(id(r#"{"jsonrpc": "2.0", "id": 7, "result": {"#).unwrap(), "7");
    assert_eq!(id(r#"{"result":{"id":1,"x":NaN},"jsonrpc":"2.0","id":"a"}"#).unwrap(), r#""a""#);
    assert_eq!(id("{'jsonrpc': '2.0', 'id': 3, 'result': {}}").unwrap(), "3");
    assert_eq!(id(r#"fetched {"id": 7}"#), None);
    assert_eq!(id(r#"got {"jsonrpc":"2.0","id":7,"method":"tools/call"}"#), None);
}
