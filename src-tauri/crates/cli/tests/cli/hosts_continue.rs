//! `merak profile import` of Continue's config and its blocks.

use serde_json::json;

use crate::hosts_support::User;
use crate::support::HttpServer;

const SECRET: &str = "s3cret-0123456789";

#[test]
fn continue_lists_its_servers_in_yaml_however_the_file_was_saved() {
    let http = HttpServer::start("faulty-http.mjs", &["none"]);
    let text = format!(
        "name: Shop\nshared: &shared\n  command: node\nmcpServers:\n  - name: Parcel search\n    <<: *shared\n    \
         args: [SERVER, '-', 1.10, 007]\n    env:\n      API_KEY: ${{{{ secrets.SHOP_KEY }}}}\n  - name: web\n    \
         type: streamable-http\n    url: {}\n    apiKey: {SECRET}\n  - uses: shop/parcels\n",
        http.url
    );
    for text in [text.clone(), format!("\u{feff}# Mine\r\n{}", text.replace('\n', "\r\n"))] {
        let user = User::new();
        user.write(".continue/config.yaml", &text);
        user.import(&[]).exits(1).says("a block of Continue's hub");
        let key = [("SHOP_KEY", SECRET)];
        assert_eq!(user.told("Parcel search", "argv", &key), json!(["1.10", "007"]));
        assert_eq!(user.told("Parcel search", "env", &key)["env"]["API_KEY"], SECRET);
        let before = http.seen().len();
        user.run(&["call", "ok", "--server", "web"], &[]).ok();
        assert_eq!(http.seen()[before]["headers"]["authorization"], format!("Bearer {SECRET}"));
        assert_eq!(user.merak.files_holding(SECRET), ["secrets.json"]);
    }
}

#[test]
fn continue_fills_in_the_variables_of_a_json_block_however_it_is_found() {
    let user = User::new();
    let text = r#"{"mcpServers": {"demo": {"command": "node", "args": ["SERVER"], "env": {"REGION": "${WHERE}"}}}}"#;
    let file = user.write(".continue/mcpServers/mcp.json", text);
    user.import(&[]).ok();
    user.import(&[&file]).ok().prints("saved already");
    assert_eq!(user.told("demo", "env", &[("WHERE", "north")])["env"]["REGION"], "north");
}

#[test]
fn continue_takes_a_secret_from_its_env_files_at_each_start() {
    let user = User::new();
    let text = "mcpServers:\n  - name: demo\n    command: node\n    args: [SERVER]\n    env:\n      API_KEY: ${{ secrets.SHOP_KEY }}\n";
    let key = || user.told("demo", "env", &[("SHOP_KEY", "of the shell")])["env"]["API_KEY"].take();
    user.import(&[&user.write("shop/.continue/mcpServers/demo.yaml", text)]).ok();
    for file in ["shop/.env", "shop/.continue/.env", ".continue/.env"] {
        let secret = format!("{SECRET}{}", file.len());
        user.write(file, &format!("OTHER=1\r\nSHOP_KEY=\"{secret}\"\r\n"));
        assert_eq!(key(), secret);
    }
    assert!(user.merak.files_holding(SECRET).is_empty());
}

#[test]
fn continue_takes_a_file_url_for_a_folder() {
    let user = User::new();
    user.write("my data/notes.txt", "");
    let folder = user.path("my data");
    let url = format!("file:///{}", folder.trim_start_matches('/').replace('\\', "/").replace(' ', "%20"));
    let text = format!("mcpServers:\n  - name: demo\n    command: node\n    args: [SERVER]\n    cwd: {url}\n");
    user.import(&[&user.write("shop/.continue/mcpServers/demo.yaml", &text)]).ok();
    assert_eq!(user.told("demo", "env", &[])["cwd"], folder);
}

#[test]
fn continue_reads_the_projects_env_file_for_a_server_with_a_folder_of_its_own() {
    let user = User::new();
    user.write("shop/.env", &format!("SHOP_TOKEN={SECRET}\n"));
    user.write("shop/inner/notes", "");
    let block = "mcpServers:\n- name: demo\n  command: node\n  args: ['SERVER']\n  cwd: inner\n  env:\n    KEY: ${{ secrets.SHOP_TOKEN }}\n";
    user.import(&[&user.write("shop/.continue/mcpServers/demo.yaml", block)]).ok();
    assert_eq!(user.told("demo", "env", &[])["env"]["KEY"], SECRET);
}
