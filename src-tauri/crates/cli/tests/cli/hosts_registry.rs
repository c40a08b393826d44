//! `merak profile import` of the MCP Registry's `server.json`.

use serde_json::{Value, json};

use crate::hosts_support::User;

const SECRET: &str = "s3cret-0123456789";

fn named(flag: &str, value: &str) -> Value {
    json!({ "type": "named", "name": flag, "value": value })
}

fn positional(value: &str) -> Value {
    json!({ "type": "positional", "value": value })
}

/// The arguments that a package `shop` of version 1 is saved with.
fn arguments_of(kind: &str, mut package: Value, inputs: &[&str]) -> String {
    (package["registryType"], package["identifier"], package["version"]) = (kind.into(), "shop".into(), "1".into());
    let user = User::new();
    let file = user.write("server.json", &json!({ "name": "io.example/shop", "packages": [package] }).to_string());
    user.import(&[&[file.as_str()], inputs].concat()).ok();
    serde_json::from_value::<Vec<String>>(user.profiles()["shop"]["args"].take()).unwrap().join(" ")
}

#[test]
fn the_registrys_file_gives_a_server_for_each_package_and_each_remote() {
    let user = User::new();
    let text = json!({
        "name": "io.example/shop",
        "packages": [
            { "registryType": "npm", "identifier": "@example/shop", "version": "1.0.0",
              "environmentVariables": [{ "name": "SHOP_TOKEN", "isSecret": true }, { "name": "MODE", "default": "fast" }],
              "packageArguments": [
                  { "type": "named", "name": "--port", "default": "80" },
                  { "type": "named", "name": "--log" },
                  { "type": "positional", "valueHint": "folder", "isRequired": true },
              ] },
            { "registry_type": "oci", "identifier": "example/shop", "version": "2",
              "environment_variables": [{ "name": "MODE", "value": "slow" }] },
            { "registryType": "pypi", "identifier": "shop", "version": "3" },
        ],
        "remotes": [{ "type": "sse", "url": "http://127.0.0.1:9/{team_id}", "variables": { "team_id": { "default": "blue" } },
            "headers": [{ "name": "X-Pass", "value": "Pass {code}", "isSecret": true, "variables": { "code": {} } }] }],
    });
    let file = user.write("server.json", &text.to_string());
    user.import(&[&file, "--input=folder=/data", &format!("--input=code={SECRET}")]).ok().prints("No value for log");
    let profiles = user.profiles();
    assert_eq!(profiles["shop"]["args"], json!(["-y", "@example/shop@1.0.0", "--port", "80", "/data"]));
    assert_eq!(
        (&profiles["shop"]["env"], &profiles["shop"]["passEnv"]),
        (&json!({ "MODE": "fast" }), &json!(["SHOP_TOKEN"]))
    );
    assert_eq!(profiles["shop-2"]["args"], json!(["run", "-i", "--rm", "-e", "MODE", "example/shop:2"]));
    assert_eq!((&profiles["shop-3"]["command"], &profiles["shop-3"]["args"]), (&json!("uvx"), &json!(["shop@3"])));
    assert_eq!(profiles["shop-remote"]["url"], "http://127.0.0.1:9/blue");
    assert_eq!(user.merak.files_holding(SECRET), ["secrets.json"]);

    let newer = user.write("server.json", &text.to_string().replace("slow", "slower").replace("blue", "green"));
    user.import(&[&newer, "--input=folder=/data", "--input=code=other", "--replace"]).ok();
    let profiles = user.profiles();
    assert_eq!(profiles["shop-2"]["env"]["MODE"], "slower");
    assert_eq!(profiles.as_object().unwrap().len(), 4);
}

#[test]
fn the_package_is_named_once_whatever_the_launchers_arguments_mention() {
    let words = |words: &[&str]| words.iter().map(|word| positional(word)).collect::<Vec<_>>();
    for (kind, runtime, expected) in [
        ("pypi", vec![named("--with", "shop[mcp]==1")], "--with shop[mcp]==1 shop@1 serve"),
        ("pypi", words(&["--with", "shop"]), "--with shop shop@1 serve"),
        (
            "pypi",
            vec![named("--from", "shop[mcp]"), named("--python", "3.12")],
            "--from shop[mcp] --python 3.12 shop serve",
        ),
        ("pypi", words(&["--from=shop>=1"]), "--from=shop>=1 shop serve"),
        ("pypi", words(&["--from", "shop[mcp]", "till"]), "--from shop[mcp] till serve"),
        ("npm", words(&["-y", "shop@latest"]), "-y shop@latest serve"),
        ("npm", words(&["--yes", "shop@latest"]), "-y --yes shop@latest serve"),
        ("oci", words(&["--init", "docker.io/shop:2"]), "run -i --rm -e MODE --init docker.io/shop:2 serve"),
        ("npm", vec![named("-p", "shop-plugin")], "-y -p shop-plugin shop@1 serve"),
        ("oci", vec![named("--name", "shop")], "run -i --rm -e MODE --name shop shop:1 serve"),
        ("oci", vec![named("-v", "shop:/data")], "run -i --rm -e MODE -v shop:/data shop:1 serve"),
        (
            "oci",
            vec![named("--rm", "true"), named("-i", ""), named("--init", "")],
            "run -i --rm -e MODE --init shop:1 serve",
        ),
        ("oci", words(&["run", "--rm", "shop:2"]), "run -i --rm -e MODE shop:2 serve"),
    ] {
        let package = json!({ "runtimeArguments": runtime, "packageArguments": [positional("serve")],
            "environmentVariables": [{ "name": "MODE", "value": "fast" }] });
        assert_eq!(arguments_of(kind, package, &[]), expected);
    }
}

#[test]
fn each_argument_has_a_value_of_its_own_and_an_optional_one_goes_with_its_flag() {
    let package = json!({ "packageArguments": [
        { "type": "named", "name": "--port", "valueHint": "number", "default": "80" },
        { "type": "named", "name": "--tries", "valueHint": "number", "default": "3" },
        { "type": "named", "name": "-e", "value": "A={v}", "variables": { "v": { "default": "1" } } },
        { "type": "named", "name": "-e", "value": "B={v}", "variables": { "v": { "default": "2" } } },
        { "type": "named", "name": "-e", "value": "C={colour}", "variables": { "colour": { "isRequired": false } } },
        { "type": "named", "name": "--project" },
        { "type": "named", "name": "--stdio", "isRequired": true },
        { "type": "named", "name": "--loud", "format": "boolean", "value": "false" },
        { "type": "named", "name": "--safe", "format": "boolean", "value": "{on}", "variables": { "on": { "default": "true" } } },
        { "type": "positional", "valueHint": "path", "default": "/in" },
        { "type": "positional", "valueHint": "path" },
    ] });
    let least = "shop@1 --port 80 --tries 3 -e A=1 -e B=2 --stdio --safe /in";
    assert_eq!(arguments_of("pypi", package.clone(), &[]), least);
    let inputs = ["--input=tries=5", "--input=colour=red", "--input=project=X", "--input=path_2=/out"];
    let most = "shop@1 --port 80 --tries 5 -e A=1 -e B=2 -e C=red --project X --stdio --safe /in /out";
    assert_eq!(arguments_of("pypi", package, &inputs), most);
}

#[test]
fn a_package_comes_from_the_registry_that_its_file_names() {
    let from = |address: &str| json!({ "registryBaseUrl": address });
    assert_eq!(arguments_of("oci", from("https://images.example/"), &[]), "run -i --rm images.example/shop:1");
    assert_eq!(arguments_of("npm", from("https://code.example"), &[]), "-y --registry=https://code.example shop@1");
    let (user, package) = (
        User::new(),
        json!({ "registryType": "pypi", "identifier": "shop", "registryBaseUrl": "https://code.example" }),
    );
    let file = user.write("server.json", &json!({ "name": "io.example/shop", "packages": [package] }).to_string());
    user.import(&[&file]).exits(1).says("its package is at https://code.example");
}

#[test]
fn a_switch_is_asked_for_a_list_is_repeated_and_no_flag_is_left_without_its_value() {
    let switch = |flag, default| json!({ "type": "named", "name": flag, "format": "boolean", "default": default });
    let folders = json!({ "type": "positional", "valueHint": "folder", "isRepeated": true });
    let package = json!({ "packageArguments": [switch("--write", "true"), switch("--quiet", "false"), folders] });
    assert_eq!(arguments_of("pypi", package.clone(), &[]), "shop@1 --write");
    let inputs = ["--input=write=false", "--input=quiet=true", "--input=folder=/a", "--input=folder=/b"];
    assert_eq!(arguments_of("pypi", package, &inputs), "shop@1 --quiet /a /b");

    let optional = json!({ "type": "positional", "value": "MODE={mode}", "variables": { "mode": {} } });
    let package = json!({ "runtimeArguments": [positional("-e"), optional] });
    assert_eq!(arguments_of("oci", package.clone(), &[]), "run -i --rm shop:1");
    assert_eq!(arguments_of("oci", package, &["--input=mode=2"]), "run -i --rm -e MODE=2 shop:1");
}

#[test]
fn a_headers_variable_is_asked_for_declared_or_not_and_a_secret_of_the_file_is_stored_as_one() {
    let user = User::new();
    let headers = json!([
        { "name": "X-One", "value": "Pass {undeclared}", "isRequired": true, "isSecret": true },
        { "name": "X-Two", "value": "{declared}", "variables": { "declared": { "isRequired": true } } },
        { "name": "X-Three", "value": SECRET, "isSecret": true },
    ]);
    let remote = json!({ "transport_type": "streamable", "url": "http://127.0.0.1:9/mcp", "headers": headers });
    let file = user.write("server.json", &json!({ "name": "io.example/shop", "remotes": [remote] }).to_string());
    user.import(&[&file, "--input=declared=2"]).exits(1).says("--input undeclared=VALUE");
    user.import(&[&file, "--input=undeclared=1", "--input=declard=2"])
        .exits(1)
        .says("--input declared=VALUE")
        .says("Nothing asks for declard");
    user.import(&[&file, "--input=undeclared=Vega7Altair9", "--input=declared=2"]).ok();
    assert_eq!(user.profiles()["shop"]["headers"]["X-Two"], "2");
    for secret in [SECRET, "Vega7Altair9"] {
        assert_eq!(user.merak.files_holding(secret), ["secrets.json"]);
    }
}

#[test]
fn a_placeholder_for_the_release_is_asked_for_and_an_argument_of_no_known_type_is_refused() {
    let user = User::new();
    let mut package = json!({ "registryType": "oci", "identifier": "example/shop:${VERSION}" });
    let file = |package: &Value| {
        user.write("server.json", &json!({ "name": "io.example/shop", "packages": [package] }).to_string())
    };
    user.import(&[&file(&package)]).exits(1).says("needs a value for VERSION");
    user.import(&[&file(&package), "--input", "VERSION=1.2"]).ok();
    assert_eq!(user.profiles()["shop"]["args"], json!(["run", "-i", "--rm", "example/shop:1.2"]));
    package["runtimeArguments"] = json!([{ "type": "Named", "name": "-e", "value": "A=1" }]);
    user.import(&[&file(&package)]).exits(1).says("must be named or positional");
}

#[test]
fn a_package_that_is_only_a_source_is_not_taken_for_its_command_in_silence() {
    let import = |first: &str| {
        let package = json!({
            "registryType": "pypi", "identifier": "acme-ai", "transport": { "type": "stdio" },
            "runtimeArguments": [{ "type": "named", "name": "--from", "value": "acme-ai" }],
            "packageArguments": [{ "type": "positional", "value": first }],
        });
        let (user, text) = (User::new(), json!({ "name": "io.example/demo", "packages": [package] }).to_string());
        user.import(&[&user.write("server.json", &text), "--dry-run"]).ok().stdout
    };
    assert!(import("acme").contains("If acme is the command"));
    assert!(!import("acme-ai").contains("acme-ai acme-ai acme-ai"));
}

#[test]
fn a_repeated_flag_of_the_registry_takes_each_of_its_values() {
    let argument = json!({ "type": "named", "name": "--dir", "isRepeated": true, "valueHint": "folder" });
    let package = json!({ "registryType": "npm", "identifier": "shop", "transport": { "type": "stdio" }, "packageArguments": [argument] });
    for (answers, tail) in
        [(&["--input=dir=/a", "--input=dir=/b"][..], &["--dir", "/a", "--dir", "/b"][..]), (&[], &[])]
    {
        let user = User::new();
        let file = user.write("server.json", &json!({ "name": "example/shop", "packages": [package] }).to_string());
        user.import(&[&[file.as_str()], answers].concat()).ok();
        assert_eq!(user.profiles()["shop"]["args"], json!([&["-y", "shop"], tail].concat()));
    }
}
