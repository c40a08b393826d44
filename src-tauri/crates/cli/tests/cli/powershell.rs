//! The commands that Merak writes on Windows.

use std::process::Command;

use serde_json::json;

use crate::support::{Merak, Run, faulty};

/// The command with which a bug report repeats a call.
fn command_for(call: &[&str], target: &[String]) -> String {
    let merak = Merak::new();
    merak.run(&["profile", "add", "demo"], target).ok();
    merak.run(&[&["call", "--server", "demo"], call].concat(), &[]).ok();
    let mut export = merak.command(&["export", "last", "--format", "markdown", "--filter", "method:tools/call"], &[]);
    let report = Run::from(export.env("MERAK_SHELL", "powershell").output().unwrap()).ok().stdout;
    report.lines().skip_while(|line| !line.ends_with("```powershell")).nth(1).expect(&report).into()
}

#[test]
fn quotes_are_doubled_and_the_arguments_go_through_a_pipe() {
    let target = faulty(&["-", "it\u{2019}s; calc", "--token", "s3cret-0123456789"]);
    let command = command_for(&["echo", "text=é'; calc"], &target);
    assert!(command.starts_with("if (!$env:"), "{command}");
    assert!(command.contains(r#"; '{"text":"\u00e9''; calc"}' | merak call echo --args - "#), "{command}");
    assert!(command.contains(" '-' 'it\u{2019}\u{2019}s; calc' --token ($env:"), "{command}");
}

#[test]
#[cfg_attr(not(windows), ignore = "needs pwsh")]
fn powershell_sends_what_was_sent() {
    let paste = |command: &str, variables: &[(&str, &str)]| {
        let merak = Merak::new();
        let ours = std::path::Path::new(env!("CARGO_BIN_EXE_merak")).parent().unwrap().to_owned();
        let path = std::env::var_os("PATH").unwrap();
        let path = std::env::join_paths([ours].into_iter().chain(std::env::split_paths(&path))).unwrap();
        let script = merak.home.path().join("pasted.ps1");
        std::fs::write(&script, command).unwrap();
        let mut shell = Command::new("pwsh");
        shell.args(["-NoProfile", "-File"]).arg(script).env("PATH", path).envs(variables.iter().copied());
        shell.env("POWERSHELL_TELEMETRY_OPTOUT", "1").env("POWERSHELL_UPDATECHECK", "Off");
        Run::from(shell.env("MERAK_HOME", merak.home.path()).env("MERAK_SECRETS", "file").output().unwrap())
    };
    let awkward = r#"it's "$HOME" `n $(1+1) \ ; @a & %b% {c}"#;
    let arguments = format!(r#"{{"text":{},"big":9007199254740993,"rate":1.10}}"#, json!(awkward));
    let command = command_for(&["echo", "--args", &arguments], &faulty(&[]));
    paste(&command.replace("merak call", "merak --json call"), &[]).ok().prints(&format!("\"arguments\":{arguments}"));

    let words = [awkward, "it\u{2019}s", "", "-Da.b=1", "007", "*", "~", r"C:\my files\", "--", "--token"];
    let command = command_for(&["argv"], &faulty(&[&["-"], &words[..], &["s3cret-0123456789"]].concat()));
    let variable = command.split("throw '").nth(1).unwrap().split(' ').next().unwrap();
    assert!(paste(&command, &[]).says("is not set").stdout.is_empty());
    let told = paste(&command, &[(variable, "an other's")]).ok().json();
    assert_eq!(told, json!([&words[..], &["an other's"]].concat()));
}
