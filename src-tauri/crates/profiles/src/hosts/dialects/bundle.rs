//! The `manifest.json` of an `.mcpb` bundle, which describes one server and the settings that its user gives.

use std::path::{MAIN_SEPARATOR_STR, Path};

use serde_json::json;

use super::Rewritten;
use crate::hosts::inputs::{Input, Omission, SWITCH_POSITIONS};
use crate::hosts::places;
use crate::hosts::tree::{Node, Value};

const FOLDER_INPUT: &str = "bundleFolder";

pub fn server(root: &Node, file: Option<&Path>) -> Option<Rewritten> {
    let mut node = root.at(&["server", "mcp_config"]).cloned().or_else(|| started_by_uv(root.get("server")?))?;
    apply_platform_override(&mut node);
    let folder = file.and_then(Path::parent).map(|folder| folder.display().to_string());
    let folder = folder.unwrap_or_else(|| format!("${{input:{FOLDER_INPUT}}}"));
    let mut inputs = vec![Input { description: "The unpacked bundle's folder".into(), ..Input::named(FOLDER_INPUT) }];

    let settings = root.get("user_config").map(Node::members).unwrap_or_default();
    inputs.extend(settings.iter().map(|(id, setting)| input(id, setting, &node, &folder)));
    let is_cut = |((_, setting), input): &(&(String, Node), &Input)| setting.is_true("multiple") && !input.is_list;
    let note =
        |(_, input): (_, &Input)| format!("{} takes only one value here, since it is no whole argument.", input.id);
    let notes = settings.iter().zip(&inputs[1..]).filter(is_cut).map(note).chain(for_other_systems(root)).collect();
    node.rewrite_texts(&mut |text| with_folders(text, &folder).replace("${user_config.", "${input:"));
    Some(Rewritten { inputs, notes, ..Rewritten::of(root.text_of("name"), node) })
}

fn input(id: &str, setting: &Node, server: &Node, folder: &str) -> Input {
    // Only as a whole argument can a setting stand for several values.
    let (reference, args) = (format!("${{user_config.{id}}}"), server.items_of("args"));
    let place = args.iter().position(|word| word.text() == Some(&reference));
    let is_list = setting.is_true("multiple") && place.is_some();
    let is_flag = |word: &Node| word.text().is_some_and(|word| word.starts_with('-'));
    // Otherwise the next argument would be taken for this one, or for the value of the flag before it.
    let can_go = |place: usize| !args[..place].last().is_some_and(is_flag) && args.get(place + 1).is_none_or(is_flag);
    let is_joined_to_flag = |word: &Node| {
        is_flag(word)
            && word.text().is_some_and(|word| word.split_once('=').is_some_and(|(_, value)| value == reference))
    };
    // Left empty, it would make a path begin at the root.
    let variables = server.get("env").map(Node::members).unwrap_or_default().iter().map(|(_, value)| value);
    let mut texts = args.iter().chain(variables).filter_map(Node::text);
    let begins_path = |text: &str| {
        let is_start = |part: &str| part.strip_prefix(&reference).is_some_and(|rest| rest.starts_with(['/', '\\']));
        with_folders(text, folder).split(['=', ':', ';', ',']).any(is_start)
    };
    let defaults =
        setting.text_of("default").into_iter().chain(setting.items_of("default").iter().filter_map(Node::text));
    let defaults: Vec<_> = defaults.map(|default| with_folders(default, folder)).collect();
    let description = setting.text_of("description").or(setting.text_of("title"));
    let description = description.into_iter().chain(is_list.then_some("several as a JSON list"));
    Input {
        description: description.collect::<Vec<_>>().join("; "),
        secret: setting.is_true("sensitive") || Input::named(id).secret,
        default: if is_list && defaults.len() > 1 {
            Some(json!(defaults).to_string())
        } else {
            defaults.first().cloned()
        },
        options: SWITCH_POSITIONS
            .map(Into::into)
            .into_iter()
            .filter(|_| setting.text_of("type") == Some("boolean"))
            .collect(),
        required: setting.is_true("required") || texts.any(begins_path),
        is_list,
        omission: if place.map_or_else(|| args.iter().any(is_joined_to_flag), can_go) {
            Omission::Argument
        } else {
            Omission::Text
        },
        ..Input::named(id)
    }
}

/// Such a bundle may leave its command to the host, which runs it in the bundle's own environment.
fn started_by_uv(server: &Node) -> Option<Node> {
    let entry_point = server.text_of("entry_point").filter(|_| server.text_of("type") == Some("uv"))?;
    let mut node = server.beside(server.text_table([("command".into(), "uv".into())]));
    node.set("args", server.text_list(["run", "--directory", "${__dirname}", entry_point].map(Into::into)));
    Some(node)
}

fn own_platform() -> &'static str {
    match std::env::consts::OS {
        "windows" => "win32",
        "macos" => "darwin",
        other => other,
    }
}

fn for_other_systems(root: &Node) -> Option<String> {
    let platforms: Vec<_> = root.get("compatibility")?.items_of("platforms").iter().filter_map(Node::text).collect();
    (!platforms.is_empty() && !platforms.contains(&own_platform()))
        .then(|| format!("The bundle is made for {}, and may not start on this system.", platforms.join(" and ")))
}

fn apply_platform_override(node: &mut Node) {
    let overrides = node.remove("platform_overrides");
    for (key, own) in overrides.as_ref().and_then(|all| all.get(own_platform())).map(Node::members).unwrap_or_default()
    {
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
