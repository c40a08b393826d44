//! `merak profile import` of an `.mcpb` bundle's manifest.

use serde_json::json;

use crate::hosts_support::User;

const SECRET: &str = "s3cret-0123456789";

#[test]
fn a_bundles_manifest_gives_its_folder_and_asks_for_its_settings() {
    let user = User::new();
    let text = r#"{"name": "demo", "server": {"mcp_config": {"command": "node",
        "args": ["SERVER", "-", "${__dirname}/a", "${user_config.folders}"],
        "env": {"CODE": "${user_config.code}", "NICK": "${user_config.nick}"}}},
        "user_config": {"code": {"sensitive": true, "required": true}, "nick": {"required": false},
        "folders": {"multiple": true, "default": ["${HOME}/x", "y"]}}}"#;
    let file = user.write("shop/manifest.json", text);
    user.import(&[&file]).exits(1).says("--input code=VALUE");
    user.import(&[&file, &format!("--input=code={SECRET}")])
        .ok()
        .prints("No value for nick")
        .prints("The default holds for folders");
    assert_eq!(
        user.told("demo", "argv", &[]),
        json!([user.path("shop") + "/a", format!("{}/x", user.home.display()), "y"])
    );
    let env = &user.told("demo", "env", &[])["env"];
    assert_eq!((&env["CODE"], env.get("NICK")), (&json!(SECRET), None));
    assert_eq!(user.merak.files_holding(SECRET), ["secrets.json"]);
    let for_uv = r#"{"name": "tea", "server": {"type": "uv", "entry_point": "src/server.py"}}"#;
    let folder = if cfg!(windows) { format!("'{}'", user.path("tea")) } else { user.path("tea") };
    let command = format!("uv run --directory {folder} src/server.py");
    user.import(&[&user.write("tea/manifest.json", for_uv)]).ok().prints(&command);
    user.import(&[&user.write("shop.mcpb", "PK")]).exits(1).says("import the manifest.json in it");
}

#[test]
fn an_answer_to_a_bundles_list_takes_the_place_of_all_its_defaults() {
    let manifest = |setting| {
        let server = json!({ "mcp_config": { "command": "node", "args": ["--safe", "${user_config.dirs}", "end"] } });
        json!({ "name": "demo", "server": server, "user_config": { "dirs": setting } }).to_string()
    };
    let with_defaults = manifest(json!({ "multiple": true, "default": ["/a", "/b"] }));
    for (text, inputs, folders) in [
        (&with_defaults, &[][..], &["/a", "/b"][..]),
        (&with_defaults, &["--input=dirs=/only"], &["/only"]),
        (&with_defaults, &["--input=dirs=/x", "--input=dirs=/y z"], &["/x", "/y z"]),
        (&with_defaults, &[r#"--input=dirs=["/x", "/y"]"#], &["/x", "/y"]),
        (&manifest(json!({ "multiple": true })), &[], &[]),
    ] {
        let user = User::new();
        user.import(&[&[user.write("manifest.json", text).as_str()], inputs].concat()).ok();
        assert_eq!(user.profiles()["demo"]["args"], json!([&["--safe"], folders, &["end"]].concat()), "{inputs:?}");
    }
}

#[test]
fn a_bundle_starts_in_its_folder_and_no_path_begins_with_an_empty_setting() {
    let user = User::new();
    let args = ["not-built-yet.js", "--tag=${user_config.tag}", "${user_config.data}${/}db"];
    let manifest = json!({
        "name": "demo", "compatibility": { "platforms": ["plan9"] }, "user_config": { "tag": {}, "data": {} },
        "server": { "mcp_config": { "command": "node", "args": args, "env": { "PLACE": "a${user_config.tag}/b" } } },
    });
    let file = user.write("shop/manifest.json", &manifest.to_string());
    user.import(&[&file]).exits(1).says("--input data=VALUE");
    user.import(&[&file, "--input=data=mine"]).ok().prints("made for plan9");
    let profile = &user.profiles()["demo"];
    assert_eq!(profile["args"], json!(["not-built-yet.js", format!("mine{}db", std::path::MAIN_SEPARATOR)]));
    assert_eq!(profile["cwd"], user.path("shop"));
}

#[test]
fn a_bundles_switch_takes_only_true_or_false() {
    let user = User::new();
    let manifest = json!({
        "manifest_version": "0.3", "name": "db", "user_config": { "read_only": { "type": "boolean", "default": true } },
        "server": { "type": "node", "mcp_config": { "command": "node", "env": { "READ_ONLY": "${user_config.read_only}" } } },
    });
    let file = user.write("manifest.json", &manifest.to_string());
    user.import(&[&file, "--input", "read_only=ture"]).exits(1).says("read_only must be true or false");
    user.import(&[&file]).ok();
    assert_eq!(user.profiles()["db"]["env"]["READ_ONLY"], "true");
}

#[test]
fn no_secret_is_stored_for_a_variable_that_is_left_out() {
    let user = User::new();
    let manifest = json!({ "manifest_version": "0.3", "name": "shop",
        "server": { "mcp_config": { "command": "node", "env": { "LOGIN": "${user_config.key}:${user_config.team}" } } },
        "user_config": { "key": { "type": "string", "sensitive": true }, "team": { "type": "string" } } });
    let file = user.write("shop/manifest.json", &manifest.to_string());
    user.import(&[&file, &format!("--input=key={SECRET}")]).ok().prints("No value for team");
    assert_eq!(user.merak.files_holding(SECRET), [""; 0]);
}
