//! A pass means that it was tested: each check's outcome, and what each host's verdict rests on.

use merak_analysis::findings::{HostVerdict, Report, Verdict};
use merak_wire::Direction::{In, Local};
use merak_wire::{Channel, Outcome, Severity, Side};
use serde_json::{Value, json};

use super::script::*;

fn outcome(report: &Report, rule: &str) -> (Outcome, String) {
    let check = report.checks.iter().find(|check| check.rule == rule).unwrap();
    (check.outcome, check.reason.clone())
}

fn host<'r>(report: &'r Report, name: &str) -> &'r HostVerdict {
    report.hosts.iter().find(|host| host.host == name).unwrap()
}

fn listed() -> Script {
    Script::ready().list([tool("find")])
}

fn noting(script: Script, note: Value) -> Script {
    script.record(Channel::Note, Local, None, with(note, "message", json!("The reason")).to_string())
}

#[test]
fn a_rule_passes_only_where_it_had_something_to_judge() {
    let report = listed().line(In, "hello").report();
    assert_eq!(outcome(&report, "tool-name"), (Outcome::Passed, "Read 1 tool".into()));
    assert_eq!(outcome(&report, "stdout-noise"), (Outcome::Failed, "1 finding".into()));
    assert_eq!(outcome(&report, "output-schema"), (Outcome::NotRun, "No tool was called".into()));
    assert_eq!(outcome(&report, "http-status"), (Outcome::NotApplicable, "The server is not on HTTP".into()));
    assert_eq!(outcome(&report, "unknown-method").0, Outcome::NotRun);
    assert_eq!(outcome(&listed().call(json!({}), text("a")).report(), "output-schema").0, Outcome::Passed);
    assert!(Script::empty().report().checks.iter().all(|check| check.outcome == Outcome::NotRun));
}

#[test]
fn a_verdict_counts_the_limits_that_were_checked_and_dates_them() {
    let counts = |report: &Report| (host(report, "Claude Code").checked, host(report, "Claude Code").limits);
    let report = listed().report();
    let (checked, limits) = counts(&report);
    assert!(0 < checked && checked < limits, "{checked} of {limits}");
    assert!(counts(&listed().call(json!({}), text("a")).report()).0 > checked);
    assert_eq!(counts(&listed().checker().report(&["tool-name".into()])), (checked - 1, limits));
    assert!(report.hosts.iter().all(|host| host.oldest.starts_with("202") && host.oldest <= host.newest));
    for name in ["ChatGPT", "OpenAI API", "Gemini API", "Rust SDK", "Python SDK"] {
        assert!(host(&report, name).verdict == Verdict::Fits && host(&report, name).checked > 0, "{name}");
    }
}

#[test]
fn a_list_that_stops_early_passes_nothing() {
    let report =
        Script::ready().ask("tools/list", json!({}), json!({"tools": [tool("a")], "nextCursor": "2"})).report();
    assert_eq!(outcome(&report, "tool-name"), (Outcome::NotRun, "The list of tools stops before its last page".into()));
    assert_eq!(host(&report, "VS Code").verdict, Verdict::Unsure);
}

#[test]
fn a_capture_that_lacks_records_passes_nothing_and_blames_nobody() {
    let report = noting(listed(), json!({"gap": "write-failed"})).send(In, json!({"id": 9, "result": {}})).report();
    let found: Vec<_> = report.findings.iter().map(|found| (found.finding.rule.as_str(), found.finding.side)).collect();
    assert_eq!(found, [("not-checked", Side::Merak)]);
    assert!(!report.passes(Severity::Error, &[]));
    assert!(report.checks.iter().all(|check| check.outcome != Outcome::Passed));
    assert!(report.hosts.iter().all(|host| host.verdict == Verdict::Unsure));
}

#[test]
fn a_probe_judges_a_crash_itself_and_other_connections_are_left_alone() {
    let probing = noting(listed(), json!({"check": {"kind": "probing"}})).exit(1);
    let aside = noting(probing, json!({"check": {"kind": "aside"}})).list([tool("a.b")]).line(In, "hello");
    let passed = json!({"check": {"kind": "outcome", "rule": "string-id", "outcome": "passed", "host": null}});
    let report = noting(aside.clone(), passed).report();
    assert_eq!(report.findings, []);
    assert_eq!(outcome(&report, "string-id"), (Outcome::Passed, "The reason".into()));
    assert_eq!(noting(aside, json!({"check": {"kind": "finished"}})).line(In, "hello").rules(), ["stdout-noise"]);
}

#[test]
fn a_rule_has_one_severity_whatever_an_older_capture_noted() {
    let finding = json!({"rule": "batch", "severity": "warning", "side": "server", "message": "m", "fix": "f"});
    assert_eq!(noting(listed(), json!({ "finding": finding })).findings()[0].finding.severity, Severity::Error);
}

#[test]
fn only_definitions_that_nothing_reaches_are_unused_and_they_draw_no_other_advice() {
    let definitions = json!({"A": {"$ref": "#/$defs/B/items"}, "B": {"items": {"$ref": "#/$defs/a~1b"}}, "a/b": {}});
    let schema = |properties: Value, definitions: Value| {
        with(tool("find"), "inputSchema", json!({"type": "object", "properties": properties, "$defs": definitions}))
    };
    let using = json!({"q": {"$ref": "#/$defs/A"}});
    assert_eq!(Script::ready().list([schema(using, definitions.clone())]).rules(), ["schema-feature"]);
    let heavy = with(definitions, "C", json!({"description": "word ".repeat(2000)}));
    let found = Script::ready().list([schema(json!({}), heavy)]).findings();
    assert_eq!(found.len(), 1, "{found:#?}");
    assert!(found[0].finding.message.contains("all tools' 2,0"), "{}", found[0].finding.message);
}

#[test]
#[cfg(unix)]
fn each_host_passes_on_its_own_variables() {
    use merak_analysis::findings::HostStart;
    let passed = |host| ["PATH", "LANG", "SHOP_URL", "shop_token"].map(|name| !HostStart::of(host).withholds(name));
    assert_eq!(passed("TypeScript SDK"), [true, false, false, false]);
    assert_eq!(passed("Codex"), [true, true, false, false]);
    assert_eq!(passed("Gemini CLI"), [true, true, true, false]);
    assert_eq!(passed("Claude Code"), [true; 4]);
}
