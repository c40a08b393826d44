//! `merak fuzz`, against planted faults and against official servers.

use serde_json::{Value, json};

use crate::support::{HttpServer, Merak, eventually, filesystem, in_tests, node, serving};
use crate::workbench::Bench;

fn fragile(args: &[&str]) -> Vec<String> {
    node("fixtures/fragile-server.mjs", args)
}

/// Each as its tool, rule, severity and smallest arguments.
fn findings(report: &Value) -> Vec<String> {
    let describe = |finding: &Value| {
        let parts =
            [&finding["items"][0]["key"], &finding["rule"], &finding["severity"], &finding["test"]["arguments"]];
        parts.into_iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" ")
    };
    let mut findings: Vec<_> = report["findings"].as_array().unwrap().iter().map(describe).collect();
    findings.sort();
    findings
}

fn tool<'a>(report: &'a Value, name: &str) -> &'a Value {
    report["tools"].as_array().unwrap().iter().find(|tool| tool["name"] == name).unwrap()
}

#[test]
fn each_planted_fault_is_found_and_shrunk_and_nothing_that_may_write_is_called() {
    let merak = Merak::new();
    let report = merak.run(&["fuzz", "--json"], &fragile(&["--fragile-lines"])).exits(6).json();
    let too_long = format!(r#"throws protocol-error error {{"note":"{}"}}"#, "a".repeat(256));
    let expected = [
        "accepts forbidden-accepted warning {}",
        r#"breaks_output output-schema error {"query":""}"#,
        "broken-line error",
        r#"crashes server-crash error {"count":41}"#,
        r#"crashes_later server-crash error {"name":"🙂"}"#,
        r#"get_customer error-as-success error {"customer_id":"cus_42","duration_minutes":480}"#,
        r#"get_order server-crash error {"order_id":"ord-7f3a"}"#,
        r#"hangs tool-hang error {"items":[]}"#,
        r#"hangs_after_progress tool-hang error {"on":true}"#,
        r#"hides_error error-as-success error {"page":-1}"#,
        "huge-line error",
        r#"leaks_trace bare-exception error {"filter":{"tag":null}}"#,
        r#"second_branch bare-exception error {"filter":{"tags":[]}}"#,
        &too_long,
    ];
    assert_eq!(findings(&report), expected);
    assert_eq!(tool(&report, "erase")["skipped"], "It may write, and was not chosen");
    assert!(!merak.raw("").contains("erased"));
    let later = merak.run(&["check", "last"], &[]).prints("server-crash").stdout;
    assert!(!later.contains("bad-arguments") && !later.contains("at fault: client"), "{later}");
    for sound in ["sound", "nap", "list_orders"] {
        assert_eq!((&tool(&report, sound)["outcome"], &tool(&report, sound)["gaps"]), (&json!("passed"), &json!([])));
    }

    // Saved as tests, those that show in the reply fail until the server is mended.
    let saved = |finding: &Value| {
        let test = finding["test"].as_object()?.clone();
        Some(serde_json::from_value(test.into()).unwrap())
    };
    let calls: Vec<_> = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| {
            !matches!(it["items"][0]["key"].as_str(), Some("crashes_later" | "hangs" | "hangs_after_progress"))
        })
        .filter_map(saved)
        .collect();
    let file = merak.home.path().join("found.json");
    merak_operations::saved::file::export(&file, &calls).unwrap();
    let run = merak.run(&["run", file.to_str().unwrap(), "--json"], &fragile(&[])).exits(6).json();
    assert_eq!((&run["passed"], &run["failed"]), (&json!(0), &json!(9)));
}

#[test]
fn a_crash_is_traced_to_its_own_call_and_a_tool_that_turns_to_writing_is_left() {
    let merak = Merak::new();
    let report = merak.run(&["fuzz", "--json"], &fragile(&["--elusive"])).exits(6).json();
    let crashes: Vec<_> = findings(&report).into_iter().filter(|finding| finding.contains("server-crash")).collect();
    assert_eq!(
        crashes,
        [
            r#"accepts server-crash error {"name":""}"#,
            r#"buries_crash server-crash error {"code":"open-7"}"#,
            r#"crashes_much_later server-crash error {"name":""}"#
        ]
    );
    assert_eq!(tool(&report, "finds_nothing")["outcome"], "notRun");
    assert_eq!(tool(&report, "query")["skipped"], "It no longer says that it only reads");
    assert!(!merak.raw("").contains("erased"));
}

#[cfg(unix)]
#[test]
fn the_printed_command_repeats_the_finding() {
    let merak = Merak::new();
    let repeat = |tool| {
        let run = merak.run(&["fuzz", "--tool", tool], &fragile(&[])).exits(6).prints("1 of 16 tools fuzzed");
        let command = run.stdout.lines().find_map(|line| line.strip_prefix("  repeat: merak ")).unwrap();
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &format!("\"$0\" {command}"), env!("CARGO_BIN_EXE_merak")]);
        shell.env("MERAK_HOME", merak.home.path()).env("MERAK_SECRETS", "file");
        crate::support::Run::from(shell.output().unwrap())
    };
    repeat("hides_error").ok().prints("Error: no such page");
    repeat("crashes_later").exits(1).says("exit");
    merak.run(&["call", "hides_error", "page=1", "--wait", "0"], &fragile(&[])).ok();
}

#[cfg(unix)]
#[test]
fn a_wait_that_is_interrupted_is_no_pass() {
    let merak = Merak::new();
    let mut call = merak.command(&["call", "list_orders", "--wait", "600"], &fragile(&[])).spawn().unwrap();
    std::io::Read::read_exact(call.stdout.as_mut().unwrap(), &mut [0]).unwrap();
    crate::support::signal(&call, "INT");
    crate::support::Run::from(call.wait_with_output().unwrap()).exits(130);
}

#[test]
fn a_seed_repeats_its_calls_within_the_budget_and_naming_a_tool_is_consent() {
    let merak = Merak::new();
    let calls = |seed: &str| {
        let args = ["fuzz", "--json", "--tool", "erase", "--tool", "sound", "--budget", "15", "--seed", seed];
        let report = merak.run(&args, &fragile(&[])).ok().json();
        assert_eq!((&tool(&report, "sound")["calls"], &tool(&report, "crashes")["calls"]), (&json!(15), &json!(0)));
        assert!(
            tool(&report, "sound")["gaps"][0].as_str().unwrap().contains("not tried within the budget of 15 calls")
        );
        merak.raw("method:tools/call")
    };
    let first = calls("7");
    assert!(first.contains("erased"));
    assert_eq!(first, calls("7"));
    assert_ne!(first, calls("8"));
    merak.run(&["fuzz", "--tool", "nope"], &fragile(&[])).exits(1).says("lists no tool \"nope\"");
}

#[test]
fn a_warning_fails_only_a_strict_run() {
    let merak = Merak::new();
    merak.run(&["fuzz", "--tool", "accepts"], &fragile(&[])).ok().prints("0 errors, 1 warning");
    merak.run(&["fuzz", "--tool", "accepts", "--strict"], &fragile(&[])).exits(6);
}

#[test]
fn a_run_that_may_call_no_tool_is_no_pass() {
    let script = format!(
        "const {{ greeting, serve }} = await import((await import('node:url')).pathToFileURL({:?}));
        const tools = [{{ name: 'erase', inputSchema: {{ type: 'object' }} }}];
        serve({{ initialize: () => greeting('writing'), 'tools/list': () => ({{ tools }}) }});",
        in_tests("fixtures/raw-stdio.mjs"),
    );
    let target = ["--", "node", "--input-type=module", "--eval", &script].map(String::from);
    Merak::new().run(&["fuzz"], &target).exits(6).prints("0 errors").says("No tool was fuzzed");
}

#[test]
fn the_window_calls_a_named_tool_that_may_write_only_if_the_user_was_asked_about_it() {
    let bench = Bench::new();
    bench.connect("fragile", &fragile(&[]));
    let calls_of_erase = |allowed: &[&str]| {
        let plan = json!({ "tools": ["erase"], "allowedToWrite": allowed, "seed": 1, "calls": 2, "hasConsent": true });
        bench.ask("fuzz_start", json!({ "server": "fragile", "plan": plan }));
        let run = || bench.ask("pressure", json!({ "server": "fragile" }))["fuzz"].clone();
        eventually("the run has ended", || run()["isRunning"] == false);
        tool(&run()["fuzz"], "erase")["calls"].clone()
    };
    assert_eq!([calls_of_erase(&[]), calls_of_erase(&["erase"])], [0, 2]);
}

#[test]
fn a_refusal_of_what_fuzzing_sends_marks_no_star_as_failed() {
    let bench = Bench::new();
    let refusing = "() => ({ ...text('No'), isError: true })";
    bench.connect(
        "a",
        &serving(&format!("'tools/list': () => ({{ tools: [reading('t')] }}), 'tools/call': {refusing}")),
    );
    let plan = json!({ "tools": [], "allowedToWrite": [], "seed": 1, "calls": 2, "hasConsent": true });
    bench.ask("fuzz_start", json!({ "server": "a", "plan": plan }));
    eventually("the run has ended", || bench.ask("pressure", json!({ "server": "a" }))["fuzz"]["isRunning"] == false);
    let star = || bench.ask("sky_traffic", json!({}))[0].clone();
    eventually("its calls are counted", || star()["ended"].as_u64() > Some(0));
    assert_eq!([&star()["lastFailed"], &star()["failures"]], [&json!(false), &json!(0)]);
    bench.call("a", "t");
    eventually("an ordinary call marks it", || star()["lastFailed"] == true);
}

#[test]
fn a_secret_in_a_default_or_an_error_stays_out_of_the_report_and_refusals_alone_are_no_pass() {
    const SECRET: &str = "Zq9x7Lm2Vb8Kd4Tn6Rw1";
    let script = format!(
        "const {{ greeting, serve, text, tool }} = await import((await import('node:url')).pathToFileURL({:?}));
        const key = process.env.API_KEY;
        const leaks = tool('leaks', {{ of: {{ const: key }} }});
        leaks.inputSchema.required = ['of'];
        const call = ({{ params }}) => ({{ ...text(params.arguments.of === key ? `'${{key}}'` : 'No'), isError: true }});
        serve({{ initialize: () => greeting('leaky'), 'tools/list': () => ({{ tools: [leaks, tool('refuses')] }}), 'tools/call': call }});",
        in_tests("fixtures/raw-stdio.mjs"),
    );
    let variable = format!("API_KEY={SECRET}");
    let target = ["--env", &variable, "--", "node", "--input-type=module", "--eval", &script].map(String::from);
    let merak = Merak::new();
    let run = merak.run(&["fuzz", "--json", "--tool", "leaks"], &target).exits(6);
    assert!(run.stdout.contains("bare-exception") && !run.stdout.contains(SECRET), "{}", run.stdout);
    merak.run(&["fuzz", "--strict", "--tool", "refuses"], &target).exits(6).prints("not judged");
}

#[test]
fn official_servers_have_no_error() {
    let (merak, folder) = (Merak::new(), tempfile::tempdir().unwrap());
    let report = merak.run(&["fuzz", "--json", "--budget", "30"], &filesystem(folder.path())).ok().json();
    assert_eq!(tool(&report, "read_text_file")["calls"], 30);
    assert_eq!(tool(&report, "write_file")["calls"], 0);
    assert_eq!(report["lines"][1]["outcome"], "passed");

    let everything = node("node_modules/@modelcontextprotocol/server-everything/dist/index.js", &["stdio"]);
    merak.run(&["fuzz", "--tool", "get-annotated-message", "--strict"], &everything).ok();

    let modern = HttpServer::start("modern-server.mjs", &["http"]);
    let report = merak.run(&["fuzz", "--json", "--tool", "add", "--tool", "route"], &modern.target()).ok().json();
    assert_eq!((&tool(&report, "add")["outcome"], &report["lines"]), (&json!("passed"), &json!([])));
}

#[test]
fn schemas_without_end_are_fuzzed_within_bounds_and_say_so() {
    let (merak, node_of) = (Merak::new(), |next: Value| json!({ "type": "object", "properties": { "next": next } }));
    let many = |items: Value| json!({ "type": "array", "minItems": 1_000_000, "items": items });
    let schemas = [
        ("recursive", json!({ "type": "object", "required": ["next"], "properties": { "next": { "$ref": "#" } } })),
        ("circular", node_of(json!({ "anyOf": vec![json!({ "$ref": "#/properties/next" }); 20] }))),
        ("huge", node_of(many(many(json!({ "type": "string", "minLength": 1e12 }))))),
        ("odd", node_of(json!({ "type": [], "enum": [], "minimum": 1e308, "multipleOf": 0, "pattern": "(?=a)(" }))),
    ];
    let script = format!(
        "const {{ greeting, serve, text }} = await import((await import('node:url')).pathToFileURL({:?}));
        const tools = {}.map(([name, inputSchema]) => ({{ name, inputSchema, annotations: {{ readOnlyHint: true }} }}));
        const refusal = {{ ...text('No'), isError: true }};
        serve({{ initialize: () => greeting('odd'), 'tools/list': () => ({{ tools }}), 'tools/call': () => refusal }});",
        in_tests("fixtures/raw-stdio.mjs"),
        json!(schemas),
    );
    let target = ["--", "node", "--input-type=module", "--eval", &script].map(String::from);
    let report = merak.run(&["fuzz", "--json", "--budget", "4"], &target).ok().json();
    assert!(schemas.iter().all(|(name, _)| tool(&report, name)["calls"].as_u64() > Some(0)), "{report}");
    assert!(tool(&report, "huge")["gaps"].to_string().contains("too large"), "{report}");
}
