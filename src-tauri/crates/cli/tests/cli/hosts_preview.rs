//! The window's import saves what it has shown, and shows no secret.

use serde_json::{Value, json};

use crate::workbench::Bench;

fn preview(bench: &Bench, config: &Value) -> Value {
    let source = json!({ "type": "text", "text": config.to_string() });
    bench.ask("host_configs", json!({ "source": source, "host": "vscode" }))[0]["entries"].take()
}

fn import(bench: &Bench, config: &Value, entry: &Value) -> Value {
    let source = json!({ "type": "text", "text": config.to_string() });
    let picked = json!([{ "id": entry["id"], "answers": { "token": "sesame-0123456789" } }]);
    bench.ask("host_import", json!({ "source": source, "host": "vscode", "picked": picked }))[0].take()
}

fn shop_at(url: &str) -> Value {
    json!({ "url": url, "headers": { "Authorization": "Bearer ${input:token}" } })
}

#[test]
fn an_entry_that_changed_after_its_preview_is_not_imported_and_one_that_only_moved_is() {
    let (bench, shop) = (Bench::new(), shop_at("http://127.0.0.1:1/mcp"));
    let shown = preview(&bench, &json!({ "servers": { "shop": shop } }))[0].take();
    let changed = json!({ "servers": { "shop": shop_at("http://127.0.0.1:2/mcp") } });
    assert!(import(&bench, &changed, &shown)["failure"].to_string().contains("has changed"));
    let moved = json!({ "servers": { "first": { "command": "node" }, "shop": shop } });
    assert_eq!(import(&bench, &moved, &shown)["name"], "shop");
    let again = preview(&bench, &moved);
    assert_eq!([&again[0]["isNameTaken"], &again[1]["isNameTaken"]], [false, true]);
}

#[test]
fn no_default_and_no_refused_address_shows_a_secret() {
    let address = "postgres://app:sesame-0123456789@db/shop";
    let config = json!({
        "inputs": [
            { "id": "word", "password": true, "default": "sesame-0123456789" },
            { "id": "database", "default": address, "options": [address] },
        ],
        "servers": {
            "local": { "command": "node", "env": { "A": "${input:word}", "B": "${input:database}" } },
            "socket": { "url": "wss://127.0.0.1/mcp?api_key=sesame-0123456789" },
            "bare": { "url": "127.0.0.1/mcp?api_key=sesame-0123456789" },
        },
    });
    let shown = preview(&Bench::new(), &config).to_string();
    assert!(shown.contains("@db/shop") && shown.contains("not a usable URL") && !shown.contains("sesame"), "{shown}");
}
