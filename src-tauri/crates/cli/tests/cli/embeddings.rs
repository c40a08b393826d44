//! Likeness by meaning, with the real model.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::support::{HttpServer, Merak, Run, eventually, filesystem, in_tests, node};
use crate::workbench::Bench;

const FOLDER: &str = "embeddings/all-MiniLM-L6-v2";
const FILES: [&str; 3] = ["config.json", "tokenizer.json", "model.safetensors"];

/// Downloaded from Hugging Face once, as a user would, and kept beside the build.
static MODEL: LazyLock<PathBuf> = LazyLock::new(|| {
    let merak = Path::new(env!("CARGO_BIN_EXE_merak"));
    let home = merak.parent().unwrap().with_file_name("model-home");
    Run::from(Command::new(merak).args(["embeddings", "install"]).env("MERAK_HOME", &home).output().unwrap()).ok();
    home.join(FOLDER)
});

fn install(merak: &Merak) {
    merak.run(&["embeddings", "install", "--from", MODEL.to_str().unwrap()], &[]).ok().prints("is installed in");
}

fn helpdesk() -> Vec<String> {
    node("fixtures/listed-server.mjs", &[&in_tests("fixtures/helpdesk.json")])
}

fn download(merak: &Merak, hub: &HttpServer, manner: &str) -> Command {
    let mut command = merak.command(&["embeddings", "install"], &[]);
    command.env("HF_ENDPOINT", format!("{}/{manner}", hub.url)).env("NO_PROXY", "127.0.0.1");
    command
}

fn stored(merak: &Merak) -> Vec<String> {
    let entries = std::fs::read_dir(merak.home.path().join("embeddings")).unwrap();
    entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .filter(|name| name != "install.lock")
        .collect()
}

fn first(ranking: &Value, count: usize) -> Vec<&str> {
    ranking["tools"].as_array().unwrap().iter().take(count).map(|tool| tool["name"].as_str().unwrap()).collect()
}

#[test]
fn a_download_that_fails_says_why_and_installs_nothing() {
    let (merak, hub) = (Merak::new(), HttpServer::start("model-hub.mjs", &[MODEL.to_str().unwrap()]));
    let run = |manner| Run::from(download(&merak, &hub, manner).output().unwrap());
    for (manner, code, cause) in
        [("changed", 1, "SHA-256 checksum"), ("cut", 4, "failed"), ("missing", 1, "404"), ("circling", 1, "302")]
    {
        run(manner).exits(code).says(cause).says("Nothing was installed");
        assert_eq!(stored(&merak), [""; 0], "{manner}");
    }
    let stalled = download(&merak, &hub, "stalled").env("HF_HUB_DOWNLOAD_TIMEOUT", "1").output().unwrap();
    Run::from(stalled).exits(4).says("nothing came for 1 s");

    run("whole").ok().says("91.3 MB of 91.3 MB").prints("is installed");
    let asked = hub.seen().len();
    run("whole").ok().prints("installed already");
    assert_eq!(hub.seen().len(), asked);
    merak.run(&["embeddings", "remove"], &[]).ok();
    assert_eq!(stored(&merak), [""; 0]);
}

#[cfg(unix)]
#[test]
fn an_interrupted_download_leaves_nothing_and_a_second_one_is_refused_meanwhile() {
    let (merak, hub) = (Merak::new(), HttpServer::start("model-hub.mjs", &[MODEL.to_str().unwrap()]));
    let stalled = download(&merak, &hub, "stalled").spawn().unwrap();
    eventually("the weights are coming", || merak.home.path().join("embeddings/unfinished/model.safetensors").exists());
    Run::from(download(&merak, &hub, "whole").output().unwrap()).exits(1).says("Another Merak");
    Command::new("kill").args(["-INT", &stalled.id().to_string()]).status().unwrap();
    Run::from(stalled.wait_with_output().unwrap()).exits(130);
    assert_eq!(stored(&merak), [""; 0]);
}

#[test]
fn a_folder_must_hold_the_very_model_and_a_refused_one_leaves_the_installed_one_alone() {
    let (merak, folder) = (Merak::new(), tempfile::tempdir().unwrap());
    let from_folder = || merak.run(&["embeddings", "install", "--from", folder.path().to_str().unwrap()], &[]);
    from_folder().exits(1).says("config.json").says("Give a folder that holds");
    for name in &FILES[..2] {
        let with_windows_line_ends = std::fs::read_to_string(MODEL.join(name)).unwrap().replace('\n', "\r\n");
        std::fs::write(folder.path().join(name), with_windows_line_ends).unwrap();
    }
    std::fs::copy(MODEL.join(FILES[2]), folder.path().join(FILES[2])).unwrap();
    from_folder().ok();
    std::fs::write(folder.path().join(FILES[2]), "version https://git-lfs.github.com/spec/v1").unwrap();
    from_folder().exits(1).says("it has 42 bytes, not 90868376");
    assert_eq!(merak.run(&["rank", "rain?", "--json"], &helpdesk()).ok().json()["method"], "meaning");

    std::fs::write(merak.home.path().join(FOLDER).join(FILES[2]), "damaged").unwrap();
    merak.run(&["rank", "rain?"], &helpdesk()).exits(1).says("it is damaged").says("merak embeddings install");
}

#[test]
fn a_request_is_ranked_by_words_and_then_by_meaning() {
    let merak = Merak::new();
    let rank = |request| merak.run(&["rank", request, "--json"], &helpdesk()).ok().json();
    let by_words = rank("the weather in Oslo");
    assert_eq!((&by_words["method"], first(&by_words, 1)), (&json!("words"), vec!["get_forecast"]));
    merak.run(&["rank", "umbrella"], &helpdesk()).ok().prints("No tool is much like").prints("by words");
    merak.run(&["rank", " "], &helpdesk()).exits(1).says("The request is empty");
    assert!(!merak.home.path().join("embeddings").exists());

    install(&merak);
    let bug = rank("find the bug about login");
    assert_eq!(first(&bug, 1), ["search_issues"]);
    assert_eq!(bug["tools"].as_array().unwrap().len(), 12);
    assert_eq!(first(&rank("will it rain tomorrow?"), 1), ["get_forecast"]);
    merak.run(&["rank", "who are the users?"], &helpdesk()).ok().prints("no model's choice");

    // Known vectors are not computed again, and a torn cache changes no answer.
    let cache = merak.home.path().join("embeddings/all-MiniLM-L6-v2.vectors-1");
    let whole = std::fs::read(&cache).unwrap();
    assert_eq!(rank("find the bug about login"), bug);
    assert_eq!(std::fs::read(&cache).unwrap(), whole);
    std::fs::write(&cache, &whole[..whole.len() / 2 + 7]).unwrap();
    assert_eq!(first(&rank("find the bug about login"), 3), first(&bug, 3));
    assert_eq!(std::fs::read(&cache).unwrap().len(), whole.len());
}

#[test]
fn check_finds_look_alikes_by_meaning_and_names_its_method() {
    let merak = Merak::new();
    let pairs = |target: &[String]| {
        let report = merak.run(&["check", "--json"], target).json();
        let found = report["findings"].as_array().unwrap().iter().filter(|found| found["rule"] == "look-alike-tools");
        let mut pairs: Vec<_> = found
            .map(|found| [0, 1].map(|at| found["items"][at]["key"].to_string()).join(" ").replace('"', ""))
            .collect();
        pairs.sort();
        let checked = report["checks"].as_array().unwrap().iter().find(|check| check["rule"] == "look-alike-tools");
        (pairs, checked.unwrap()["method"].as_str().unwrap().to_owned())
    };
    let (by_words, method) = pairs(&helpdesk());
    assert!(by_words.is_empty() && method.starts_with("compared by words"), "{by_words:?} {method}");
    merak.run(&["check"], &helpdesk()).prints("compared by words");

    install(&merak);
    let (by_meaning, method) = pairs(&helpdesk());
    assert_eq!(by_meaning, ["fetch_movie get_film", "find_tickets search_issues"]);
    assert_eq!(method, "compared by meaning");
    // These two have nearly the same description, and neither names the other.
    assert_eq!(pairs(&filesystem(merak.home.path())).0, ["list_directory list_directory_with_sizes"]);
}

#[test]
fn the_first_sky_is_by_words_and_a_later_window_begins_by_meaning() {
    let bench = Bench::new();
    install(&bench.merak);
    bench.connect("desk", &helpdesk());
    let sky = |bench: &Bench| bench.ask("sky", json!({"arrangement": "server"}))["sky"].clone();
    assert_eq!(sky(&bench)["method"], "words");
    eventually("the model has read the tools", || sky(&bench)["method"] == "meaning");
    let by_meaning = sky(&bench);
    let name = |star: &Value| by_meaning["stars"][star.as_u64().unwrap() as usize]["key"].as_str().unwrap();
    let lines: Vec<_> =
        by_meaning["lines"].as_array().unwrap().iter().map(|line| (name(&line["from"]), name(&line["to"]))).collect();
    assert!(
        lines.contains(&("find_tickets", "search_issues")) && lines.contains(&("fetch_movie", "get_film")),
        "{lines:?}"
    );

    let bench = bench.reopened();
    bench.ask("server_connect", json!({"server": "desk"}));
    eventually("it is charted", || sky(&bench)["stars"] != json!([]));
    assert_eq!(sky(&bench), by_meaning);
}
