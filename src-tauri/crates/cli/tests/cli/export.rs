//! `merak export` with a filter, and as a bug report.

use crate::support::{Merak, in_tests, node};

const KEY: &str = "Zq9x7Lm2Vb8Kd4Tn6Rw1";
const HOSTILE: &str = "````\n</pre><script>alert(1)</script> @someone \u{1b}[31m";

fn after_failed_call(issue: &str) -> Merak {
    let merak = Merak::new();
    let (variable, argument) = (format!("API_KEY={KEY}"), format!("issue_id={issue}"));
    merak.run(&["profile", "add", "tracker", "--env", &variable], &node("fixtures/tracker-server.mjs", &[])).ok();
    merak.run(&["call", "get_issue", &argument, "--meta", r#"{"trace":7}"#, "--server", "tracker"], &[]).exits(5);
    merak
}

fn report(merak: &Merak, format: &str) -> String {
    report_of(merak, "is:error", format)
}

/// With its commands for a POSIX shell, on Windows too.
fn report_of(merak: &Merak, filter: &str, format: &str) -> String {
    let mut export = merak.command(&["export", "last", "--filter", filter, "--format", format], &[]);
    crate::support::Run::from(export.env("MERAK_SHELL", "sh").output().unwrap()).ok().stdout
}

#[test]
fn a_report_holds_the_request_the_reply_the_stderr_and_a_command_that_repeats_it_elsewhere() {
    let merak = after_failed_call("ACME-9");
    let markdown = report(&merak, "markdown");
    let parts = [
        "### `tools/call get_issue`",
        r#""issue_id": "ACME-9""#,
        r#""text": "No issue ACME-9""#,
        "\n    return ISSUES[issue_id]\nKeyError: 'ACME-9' with [masked:API_KEY]\n```",
        r#"--meta '{"trace":7}'"#,
    ];
    parts.iter().for_each(|part| assert!(markdown.contains(part), "{part} is not in {markdown}"));
    assert!(!markdown.contains(KEY) && !markdown.contains("tools/list"), "{markdown}");

    #[cfg(unix)]
    {
        let command = markdown.lines().find_map(|line| line.strip_prefix("merak call")).unwrap();
        let (elsewhere, mut shell) = (Merak::new(), std::process::Command::new("sh"));
        shell.args(["-c", &format!("\"$0\" call{command}"), env!("CARGO_BIN_EXE_merak")]).env("API_KEY", "another");
        shell.env("MERAK_HOME", elsewhere.home.path()).env("MERAK_SECRETS", "file");
        crate::support::Run::from(shell.output().unwrap()).exits(5).prints("No issue ACME-9");
    }
}

#[test]
fn each_secret_in_the_command_of_a_server_that_is_not_saved_becomes_a_variable() {
    let merak = Merak::new();
    let words = ["--api-key", KEY, "postgres://me:Hunter2Hunter2@main/shop", "postgres://me:Vega7Altair9@copy/shop"];
    merak.run(&["call", "postgres_query"], &node("fixtures/indiscreet-server.mjs", &words)).ok();
    let markdown = report_of(&merak, "name:postgres_query", "markdown");
    let command = markdown.lines().find(|line| line.starts_with("merak call")).unwrap();
    for variable in ["SERVER_API_KEY", "SERVER_PASSWORD", "SERVER_PASSWORD_2"] {
        assert!(command.contains(&format!("\"${{{variable}:?}}\"")), "{command}");
    }
    assert!(!command.contains("masked") && !command.contains(KEY), "{command}");
}

#[test]
fn a_value_that_became_a_secret_later_is_masked_even_where_a_long_line_is_cut() {
    let (merak, server) = (Merak::new(), node("fixtures/tracker-server.mjs", &[]));
    let (variable, argument) = (format!("COLOUR={KEY}"), format!("issue_id={} {KEY}", "-".repeat(3975)));
    merak.run(&["profile", "add", "tracker", "--env", &variable], &server).ok();
    merak.run(&["call", "get_issue", &argument, "--server", "tracker"], &[]).exits(5);
    merak.run(&["profile", "add", "tracker", "--replace", "--env", &variable, "--secret", "COLOUR"], &server).ok();
    let markdown = report(&merak, "markdown");
    assert!(markdown.contains("KeyError") && !markdown.contains(&KEY[..6]), "{markdown}");
}

#[test]
fn a_files_ending_chooses_the_format_unless_one_is_named() {
    let merak = after_failed_call("ACME-9");
    let export = |words: &[&str]| merak.run(&[&["export", "last"], words].concat(), &[]).ok().stdout;
    for (name, options, format) in [
        ("bug.HTML", &[][..], "html"),
        ("bug.md", &[], "markdown"),
        ("bug", &[], "jsonl"),
        ("bug.md", &["--format=jsonl"], "jsonl"),
    ] {
        let file = merak.home.path().join(name);
        export(&[&[file.to_str().unwrap()], options].concat());
        assert_eq!(std::fs::read_to_string(file).unwrap(), export(&["--format", format]), "{name}");
    }
}

#[test]
fn a_report_gives_the_findings_on_its_rows() {
    let merak = Merak::new();
    merak.run(&["call", "ok"], &crate::support::faulty(&["noisy"])).ok();
    merak
        .run(&["export", "last", "--filter", "hello", "--format", "markdown"], &[])
        .prints("(stdout-noise, at fault: server)");
}

#[test]
fn a_servers_text_stays_text_in_both_forms() {
    let merak = after_failed_call(HOSTILE);
    let (markdown, html) = (report(&merak, "markdown"), report(&merak, "html"));
    assert!(!markdown.contains('\u{1b}') && !html.contains('\u{1b}'));
    assert!(html.contains("&lt;/pre&gt;&lt;script&gt;") && !html.contains("<script") && !html.contains(KEY), "{html}");
    let mut fence = None;
    for line in markdown.lines() {
        let ticks = line.len() - line.trim_start_matches('`').len();
        match fence {
            Some(opening) => fence = fence.filter(|_| ticks < opening),
            None if ticks >= 3 && !line.ends_with('`') => fence = Some(ticks),
            None => assert!(!line.contains("<script>") || (ticks > 4 && line.ends_with("`````")), "{line}"),
        }
    }
    assert_eq!(fence, None, "{markdown}");
}

#[test]
fn a_filtered_export_opens_again_and_a_refused_one_leaves_its_file_alone() {
    let merak = after_failed_call("ACME-9");
    let path = merak.home.path().join("errors.jsonl");
    let file = path.to_str().unwrap();
    merak.run(&["export", "last", file, "--filter", "is:error"], &[]).ok();
    merak.run(&["export", "last", file, "--filter", "status:error"], &[]).exits(1).says("Write is:error");
    merak.run(&["export", "last", file, "--filter", "absent", "--format", "html"], &[]).exits(1).says("No row matches");
    let rows = merak.run(&["log", file], &[]).ok().prints("No issue ACME-9").stdout;
    assert_eq!(rows.lines().count(), 2, "{rows}");
}

#[test]
fn a_filtered_export_of_an_incomplete_capture_is_incomplete_too() {
    let merak = Merak::new();
    let file = merak.home.path().join("calls.jsonl").display().to_string();
    merak.run(&["export", &in_tests("fixtures/formats/2/export.jsonl"), &file, "--filter", "method:tools/"], &[]).ok();
    merak.run(&["log", &file], &[]).ok().says("The capture is incomplete").prints("rate_place");
}

#[test]
fn no_output_takes_the_place_of_a_capture() {
    let (merak, server) = (Merak::new(), node("fixtures/load-server.mjs", &[]));
    let capture = merak.home.path().join("kept.merak").display().to_string();
    merak.run(&["list", "tools", "--capture", &capture], &server).ok();
    let before = std::fs::read(&capture).unwrap();
    merak.run(&["export", &capture, &capture], &[]).exits(1).says("would overwrite");
    let shared = merak.home.path().join("shared.jsonl").display().to_string();
    merak.run(&["export", &capture, &shared], &[]).ok();
    merak.run(&["export", &shared, &shared, "--filter", "method:none"], &[]).exits(1).says("would overwrite");
    merak.run(&["snapshot", "--output", &capture], &server).exits(1).says("would overwrite");
    let calls = in_tests("fixtures/formats/1/calls.json");
    merak.run(&["run", &calls, "--junit", &capture], &server).exits(1).says("would overwrite");
    assert!(std::fs::read(&capture).unwrap() == before);
}

#[cfg(unix)]
#[test]
fn output_goes_through_a_link_and_into_a_pipe() {
    let merak = after_failed_call("ACME-9");
    let [file, link] = ["kept.jsonl", "link.jsonl"].map(|name| merak.home.path().join(name));
    std::fs::write(&file, "old").unwrap();
    std::os::unix::fs::symlink(&file, &link).unwrap();
    merak.run(&["export", "last", link.to_str().unwrap()], &[]).ok();
    assert!(link.is_symlink() && std::fs::read_to_string(file).unwrap().contains("ACME-9"));
    let log = merak.home.path().join("log.txt");
    std::fs::write(&log, "earlier\n").unwrap();
    let appended = std::fs::File::options().append(true).open(&log).unwrap();
    assert!(merak.command(&["export", "last", "/dev/stdout"], &[]).stdout(appended).status().unwrap().success());
    assert!(std::fs::read_to_string(log).unwrap().starts_with("earlier\n{"));
    let server = node("fixtures/load-server.mjs", &[]);
    merak.run(&["snapshot", "--output", "/dev/stdout"], &server).ok().prints("inputSchema");
}

#[test]
fn in_a_capture_of_several_runs_each_call_is_repeated_with_its_own_server() {
    let merak = Merak::new();
    let capture = merak.home.path().join("both.merak").display().to_string();
    for database in ["staging", "production"] {
        merak.run(&["call", "argv", "--capture", &capture], &crate::support::faulty(&["plain", database])).ok();
    }
    let report = merak.run(&["export", &capture, "--format", "markdown", "--filter", "method:tools/call"], &[]).ok();
    let commands = report.stdout.lines().filter(|line| line.starts_with("merak "));
    let databases: Vec<_> = commands.filter_map(|command| command.rsplit(' ').next()).collect();
    assert_eq!(databases, ["staging", "production"]);
}
