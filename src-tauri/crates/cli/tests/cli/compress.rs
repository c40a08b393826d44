//! `merak compress`, `merak retrieve` and the bundled server, which share one store across processes.

use std::fs::{self, File};

use serde_json::{Value, json};

use crate::support::{Merak, eventually};

fn log() -> String {
    let line = |job| match job {
        120 => "10:02:00 ERROR job 120 lost its lease\r\n".into(),
        _ => format!("10:{:02}:{:02} INFO job {job} done\r\n", job / 60, job % 60),
    };
    (0..300).map(line).collect()
}

fn file(merak: &Merak, content: impl AsRef<[u8]>) -> String {
    let path = merak.home.path().join("input.txt");
    fs::write(&path, content).unwrap();
    path.display().to_string()
}

/// Calls a tool of a fresh server, and gives the fields of its result.
fn tool(merak: &Merak, name: &str, arguments: Value, exit: i32) -> Value {
    let server = ["--", "merak", "serve", "compress"].map(String::from);
    let result = merak.run(&["call", name, "--json", "--args", &arguments.to_string()], &server).exits(exit).json();
    serde_json::from_str(result["content"][0]["text"].as_str().unwrap()).unwrap()
}

#[test]
fn what_the_command_drops_the_server_gives_back_and_the_reverse() {
    let merak = Merak::new();
    let run = merak.run(&["compress", &file(&merak, log())], &[]).ok().prints("job 120 lost its lease").says("% saved");
    let hash = run.stdout.rsplit_once("hash=").unwrap().1.trim_end_matches(']');
    let original = tool(&merak, "headroom_retrieve", json!({ "hash": hash }), 0);
    assert_eq!((&original["original_content"], &original["original_item_count"]), (&json!(log()), &json!(300)));

    let content = log().replace("job", "task");
    let result = tool(&merak, "headroom_compress", json!({ "content": content, "budget": 70 }), 0);
    assert!(result["compressed_tokens"].as_u64().unwrap() <= 70 && result["savings_percent"].as_f64().unwrap() > 95.0);
    assert_eq!(merak.run(&["retrieve", result["hash"].as_str().unwrap()], &[]).ok().stdout, content);
    assert_eq!(tool(&merak, "headroom_stats", json!({}), 0)["store"]["entries"], 2);
}

#[test]
fn source_code_from_stdin_comes_out_byte_for_byte() {
    let (merak, source) = (Merak::new(), include_str!("support.rs").trim_end());
    let stdin = File::open(file(&merak, source)).unwrap();
    let output = merak.command(&["compress", "--budget", "10"], &[]).stdin(stdin).output().unwrap();
    assert!(output.stdout == source.as_bytes());
    assert!(String::from_utf8_lossy(&output.stderr).contains("still over the budget"));
}

#[test]
fn an_expired_hash_and_bad_input_are_clear_errors() {
    let merak = Merak::new();
    let result = merak.run(&["compress", "--json", "--ttl", "0.01s", &file(&merak, log())], &[]).ok().json();
    let hash = result["hash"].as_str().unwrap();
    eventually("it has expired", || merak.run(&["retrieve", hash], &[]).code == 1);
    merak.run(&["retrieve", hash], &[]).says("has expired").says("--ttl");
    assert!(tool(&merak, "headroom_retrieve", json!({ "hash": hash }), 5)["error"].to_string().contains("has expired"));

    merak.run(&["retrieve", "nonsense"], &[]).exits(1).says("16 hex digits");
    merak.run(&["compress", "no-such-file"], &[]).exits(1).says("no-such-file cannot be read");
    merak.run(&["compress", "--ttl", "soon"], &[]).exits(1).says("such as 90s");
    merak.run(&["compress", &file(&merak, b"caf\xe9 noir")], &[]).exits(1).says("not UTF-8 text, from byte 3");
    merak.run(&["compress", "--store-mib", "1", &file(&merak, vec![b'a'; 2 << 20])], &[]).exits(1).says("--store-mib");
}
