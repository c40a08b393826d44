//! `merak profile import` of Goose's config and its recipes.

use serde_json::json;

use crate::hosts_support::User;

const SECRET: &str = "s3cret-0123456789";

#[test]
fn goose_has_extensions_and_those_built_in_are_no_servers() {
    let user = User::new();
    let text = "GOOSE_PROVIDER: openai\nextensions:\n  developer:\n    type: builtin\n  demo:\n    type: stdio\n    \
        cmd: node\n    args:\n    - SERVER\n    envs: {MODE: fast}\n    env_keys: [SHOP_TOKEN]\n    timeout: 300\n  \
        web:\n    type: streamable_http\n    uri: http://127.0.0.1:9/${TEAM}\n    envs: {TEAM: blue}\n    enabled: false\n";
    let input = format!("--input=SHOP_TOKEN={SECRET}");
    user.import(&[&user.write("copy", text), &input]).ok().prints("switched off in Goose");
    let (env, profiles) = (&user.told("demo", "env", &[])["env"], user.profiles());
    assert_eq!([&env["MODE"], &env["SHOP_TOKEN"]], ["fast", SECRET]);
    assert_eq!(profiles.as_object().unwrap().keys().collect::<Vec<_>>(), ["demo", "web"]);
    assert_eq!(
        (&profiles["demo"]["idleTimeoutSecs"], &profiles["web"]["url"]),
        (&json!(300.0), &json!("http://127.0.0.1:9/blue"))
    );
    user.import(&[&user.write("bad.yaml", "extensions:\n  demo: [\n")]).exits(1).says("line ");
}

#[test]
fn a_secret_of_goose_stays_one_in_a_url_and_an_entry_without_a_command_is_named() {
    let user = User::new();
    let text = format!(
        "extensions:\n  web:\n    type: streamable_http\n    uri: http://127.0.0.1:9/${{API_KEY}}/mcp\n    \
         headers: {{X-Thing: $API_KEY}}\n    envs: {{API_KEY: {SECRET}}}\n  typo: {{type: stdio, command: node}}\n"
    );
    let file = user.write("goose/config.yaml", &text);
    for _ in 0..2 {
        let run = user.import(&[&file]).exits(1).says("it has no cmd or uri").prints("/•••/mcp");
        assert!(!run.stdout.contains(SECRET), "{run:?}");
    }
    assert_eq!(user.profiles().as_object().unwrap().len(), 1);
    assert_eq!(user.merak.files_holding(SECRET), ["secrets.json"]);
}

#[test]
fn a_goose_recipes_parameters_are_filled_in_or_asked_for() {
    let user = User::new();
    let recipe = "title: t\nparameters:\n- {key: root, default: /data}\n- {key: api_token}\nextensions:\n\
        - {type: stdio, name: demo, cmd: node, args: ['SERVER', '-', '{{ recipe_dir }}', '{{root}}'], envs: {KEY: '{{ api_token }}'}}\n\
        - {type: stdio, name: clever, cmd: node, args: ['{{ root | upper }}']}\n";
    let file = user.write("shop/recipe.yaml", recipe);
    let run = user.import(&[&file, "--input", &format!("api_token={SECRET}")]).exits(1);
    assert!(format!("{run:?}").contains("only Goose can fill in"));
    assert_eq!(user.told("demo", "argv", &[]), json!([user.path("shop"), "/data"]));
    assert_eq!(user.told("demo", "env", &[])["env"]["KEY"], SECRET);
    assert!(!user.profiles().to_string().contains(SECRET));
}

#[test]
fn a_goose_recipe_needs_no_quotes_around_a_parameter_and_has_two_names_for_its_variables() {
    let user = User::new();
    user.write("shop/app/notes", "");
    let recipe = "title: t\nparameters:\n- {key: root, default: data}\nextensions:\n- type: stdio\n  name: demo\n  \
        description: '{{ root | upper }}'\n  cmd: node\n  args:\n  - SERVER\n  - '-'\n  - {{ root }}\n  - {{root}}/in\n  \
        env:\n    BASE: {{ recipe_dir }}\n  cwd: ${BASE}/app\n";
    user.import(&[&user.write("shop/recipe.yaml", recipe)]).ok();
    assert_eq!(user.told("demo", "argv", &[]), json!(["data", "data/in"]));
    let told = user.told("demo", "env", &[]);
    assert_eq!([&told["env"]["BASE"], &told["cwd"]], [&user.path("shop"), &user.path("shop/app")]);
    let with_logic = user.write("logic.yaml", &format!("{recipe}{{% if root %}}\nprompt: go\n{{% endif %}}\n"));
    user.import(&[&with_logic]).exits(1).says("line 17").says("a template outside quotes");
}

#[test]
fn a_timeout_that_is_a_parameter_gets_its_default_or_is_left_out() {
    let user = User::new();
    let recipe = "title: t\nparameters:\n- {key: wait, default: 90}\n- {key: open}\nextensions:\n\
        - {type: stdio, name: set, cmd: node, timeout: '{{ wait }}'}\n\
        - {type: stdio, name: unset, cmd: node, timeout: '{{ open }}'}\n";
    let run = user.import(&[&user.write("recipe.yaml", recipe)]).ok();
    assert!(format!("{run:?}").contains("the parameter open has no default"));
    let profiles = user.profiles().to_string();
    assert_eq!(
        [profiles.matches("imeoutSecs\":90").count(), profiles.matches("imeoutSecs").count()],
        [1, 1],
        "{profiles}"
    );
}
