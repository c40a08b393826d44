//! The `manifest.json` of an `.mcpb` bundle, which describes one server and the settings that its user gives.

use std::path::{MAIN_SEPARATOR_STR, Path};

use super::Rewritten;
use crate::hosts::inputs::Input;
use crate::hosts::places;
use crate::hosts::tree::{Node, Value};

const FOLDER_INPUT: &str = "bundleFolder";

pub fn server(root: &Node, file: Option<&Path>) -> Option<Rewritten> {
    let mut node = root.at(&["server", "mcp_config"]).cloned().or_else(|| started_by_uv(root.get("server")?))?;
    apply_platform_override(&mut node);
    let folder = file.and_then(Path::parent).map(|folder| folder.display().to_string());
    let folder = folder.unwrap_or_else(|| format!("${{input:{FOLDER_INPUT}}}"));
    let mut inputs = vec![Input { description: "The unpacked bundle's folder".into(), ..Input::named(FOLDER_INPUT) }];

    for (id, setting) in root.get("user_config").map(Node::members).unwrap_or_default() {
        let input = |id: &str, default: Option<&str>| Input {
            description: setting.text_of("description").or(setting.text_of("title")).unwrap_or_default().into(),
            secret: setting.is_true("sensitive") || Input::named(id).secret,
            default: default.map(|default| with_folders(default, &folder)),
            required: setting.is_true("required"),
            ..Input::named(id)
        };
        let mut defaults = setting.items_of("default").iter().filter_map(Node::text);
        inputs.push(input(id, setting.text_of("default").or(defaults.next())));
        // A setting with several values stands for as many arguments.
        let further: Vec<_> =
            (2..).zip(defaults).map(|(at, value)| input(&format!("{id}_{at}"), Some(value))).collect();
        let (reference, mut args) = (format!("${{user_config.{id}}}"), node.items_of("args").to_vec());
        if let Some(place) = args.iter().position(|arg| arg.text() == Some(&reference)) {
            let markers = further.iter().map(|input| node.beside(Value::Text(input.marker())));
            args.splice(place + 1..place + 1, markers);
            node.set("args", Value::List(args));
        }
        inputs.extend(further);
    }
    node.rewrite_texts(&mut |text| with_folders(text, &folder).replace("${user_config.", "${input:"));
    Some(Rewritten { inputs, ..Rewritten::of(root.text_of("name"), node) })
}

/// Such a bundle may leave its command to the host, which runs it in the bundle's own environment.
fn started_by_uv(server: &Node) -> Option<Node> {
    let entry_point = server.text_of("entry_point").filter(|_| server.text_of("type") == Some("uv"))?;
    let mut node = server.beside(server.text_table([("command".into(), "uv".into())]));
    node.set("args", server.text_list(["run", "--directory", "${__dirname}", entry_point].map(Into::into)));
    Some(node)
}

fn apply_platform_override(node: &mut Node) {
    let platform = match std::env::consts::OS {
        "windows" => "win32",
        "macos" => "darwin",
        other => other,
    };
    let overrides = node.remove("platform_overrides");
    for (key, own) in overrides.as_ref().and_then(|all| all.get(platform)).map(Node::members).unwrap_or_default() {
        let merged = node.get(key).map(Node::members).unwrap_or_default().iter().chain(own.members());
        node.set(key, if key == "env" { Value::Table(merged.cloned().collect()) } else { own.value.clone() });
    }
}

fn with_folders(text: &str, bundle_folder: &str) -> String {
    let in_home = |name: &str| places::home().join(name).components().as_path().display().to_string();
    let values = [
        ("${__dirname}", bundle_folder.into()),
        ("${HOME}", in_home("")),
        ("${DESKTOP}", in_home("Desktop")),
        ("${DOCUMENTS}", in_home("Documents")),
        ("${DOWNLOADS}", in_home("Downloads")),
        ("${pathSeparator}", MAIN_SEPARATOR_STR.into()),
        ("${/}", MAIN_SEPARATOR_STR.into()),
    ];
    values.iter().fold(text.into(), |text, (reference, value)| text.replace(reference, value))
}
