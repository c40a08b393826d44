//! `merak eval` against the scripted model.

use serde_json::{Value, json};

use crate::support::{HttpServer, Merak, Run, eventually, node};
use crate::workbench::Bench;

struct Evaluation {
    merak: Merak,
    model: HttpServer,
    folder: tempfile::TempDir,
}

impl Evaluation {
    /// `by_prompt` has the model's answers to each message, step by step.
    fn new(cases: Value, by_prompt: Value) -> Self {
        let script = json!([{ "repeats": true, "byPrompt": by_prompt }]).to_string();
        let (model, folder) = (HttpServer::start("model/server.mjs", &[&script]), tempfile::tempdir().unwrap());
        let evaluation = Self { merak: Merak::new(), model, folder };
        std::fs::write(evaluation.path("evals.json"), format!("{:#}", json!({ "version": 1, "cases": cases })))
            .unwrap();
        evaluation
    }

    fn path(&self, name: &str) -> String {
        self.folder.path().join(name).display().to_string()
    }

    fn run(&self, flags: &[&str]) -> Run {
        let words = ["eval", &self.path("evals.json"), "--model", "scripted", "--base-url", &self.model.url];
        self.merak.run(&[&words, flags].concat(), &node("fixtures/model/orders-server.mjs", &[]))
    }

    fn calls_made(&self) -> usize {
        self.merak.rows("method:tools/call").len()
    }
}

fn calling(name: &str, id: u32) -> Value {
    json!({ "calls": [{ "name": name, "arguments": { "id": id } }] })
}

fn case(prompt: &str, expect: Value) -> Value {
    json!({ "prompt": prompt, "expect": expect })
}

/// Each case's status, and its first problem.
fn verdicts(run: &Run) -> Vec<String> {
    let told =
        |case: &Value| format!("{} {}", case["status"].as_str().unwrap(), case["problems"][0].as_str().unwrap_or(""));
    run.json()["cases"].as_array().unwrap().iter().map(|case| told(case).trim().into()).collect()
}

#[test]
fn a_run_ends_at_the_choice_and_calls_nothing() {
    let find = json!({ "tool": "find_order", "arguments": { "id": 4 } });
    let cases = ["right", "other", "five", "both", "silent", "broken"].map(|prompt| case(prompt, find.clone()));
    let more = [
        case("thanks", json!({ "tool": null })),
        case("eager", json!({ "tool": null })),
        case("rash", json!({ "never": "cancel_order" })),
        case("costly", json!({ "tool": "find_order", "maxTokens": 100 })),
        case("typo", json!({ "never": "cancel_ordre" })),
    ];
    let evaluation = Evaluation::new(
        json!([&cases[..], &more[..]].concat()),
        json!({
            "right": [{ "calls": [{ "name": "find_order", "arguments": "{\"free\": 1, \"id\": 4.0}" }] }],
            "other": [calling("cancel_order", 4)],
            "five": [calling("find_order", 5)],
            "both": [{ "calls": [{ "name": "find_order", "arguments": { "id": 4 } }, { "name": "cancel_order" }] }],
            "silent": [{ "text": "No." }],
            "broken": [{ "calls": [{ "name": "find_order", "arguments": "{\"id\": 4" }] }],
            "thanks": [{ "text": "Gladly." }],
            "eager": [calling("find_order", 4)],
            "rash": [calling("cancel_order", 4)],
            "costly": [calling("find_order", 4)],
        }),
    );
    let run = evaluation.run(&["--runs", "1", "--json", "--yes"]).exits(6);
    let expected = [
        "passed",
        "failed chose cancel_order",
        "failed id was 5, not 4",
        "failed also chose cancel_order",
        "failed made no call",
        "failed wrote arguments that cannot be sent",
        "passed",
        "failed chose find_order",
        "failed chose cancel_order, which it never should",
        "failed took more than 100 tokens",
        "failed the server offers a model no tool named \"cancel_ordre\"",
    ];
    assert_eq!(verdicts(&run), expected);
    let report = run.json();
    assert_eq!([&report["passed"], &report["failed"], &report["tokens"]], [2, 9, 1270]);
    let confusion = json!({ "wanted": "find_order", "chosen": "cancel_order", "runs": 2 });
    assert!(report["matrix"].as_array().unwrap().contains(&confusion), "{report}");
    assert_eq!((evaluation.calls_made(), evaluation.model.seen().len()), (0, 10));
}

#[test]
fn a_case_that_needs_results_runs_what_only_reads_and_writes_only_with_consent() {
    let in_order = json!([{ "tool": "find_order" }, { "tool": "cancel_order", "arguments": { "id": 4 } }]);
    let cases = json!([
        case("cancel", json!({ "calls": in_order })),
        { "name": "answer", "prompt": "cancel", "expect": { "answerContains": "Done" } },
        { "name": "canned", "turns": ["cancel", "thanks"], "expect": { "tool": null }, "results": { "cancel_order": "As if", "find_order": { "id": 4 } } },
        case("backwards", json!({ "calls": [{ "tool": "list_orders" }, { "tool": "find_order" }] })),
        case("circles", json!({ "maxSteps": 2 })),
    ]);
    let by_prompt = json!({
        "cancel": [calling("find_order", 4), calling("cancel_order", 4), { "text": "Done." }],
        "thanks": [{ "text": "Gladly." }],
        "backwards": [calling("find_order", 4), calling("list_orders", 0), { "text": "So." }],
        "circles": [calling("find_order", 1), calling("find_order", 2), { "text": "Late." }],
    });
    let evaluation = Evaluation::new(cases, by_prompt);
    let unasked = evaluation.run(&["--runs", "1", "--json"]).exits(6);
    let expected = [
        "passed",
        "error cancel_order may write, so it was not run. Give the case a result for it, or allow writing",
        "passed",
        "failed did not call find_order after list_orders",
        "failed was not done after 2 steps",
    ];
    assert_eq!(verdicts(&unasked), expected);
    assert_eq!(evaluation.calls_made(), 5);
    assert!(evaluation.merak.rows("method:tools/call").iter().all(|row| !row.contains("cancel_order")));
    assert!(evaluation.model.seen().iter().any(|request| request["raw"].as_str().unwrap().contains("As if")));

    evaluation.run(&["--runs", "1", "--only", "answer", "--yes"]).ok();
    assert!(evaluation.merak.raw("method:tools/call").contains("Cancelled"));
}

#[test]
fn a_write_with_wrong_arguments_or_out_of_turn_is_a_miss_and_no_reason_to_allow_writing() {
    let wanted = json!({ "calls": [{ "tool": "find_order" }, { "tool": "cancel_order", "arguments": { "id": 4 } }] });
    let by_prompt = json!({
        "other": [calling("find_order", 4), calling("cancel_order", 5)],
        "hasty": [calling("cancel_order", 4)],
    });
    let evaluation = Evaluation::new(json!([case("other", wanted.clone()), case("hasty", wanted)]), by_prompt);
    let verdicts = verdicts(&evaluation.run(&["--runs", "1", "--json"]).exits(6));
    assert_eq!(verdicts, ["failed cancel_order: id was 5, not 4", "failed did not call find_order"]);
}

#[test]
fn a_tool_that_has_stopped_being_read_only_is_not_run() {
    let by_prompt = json!({ "list": [calling("add_tool", 0), calling("list_orders", 0), { "text": "Done." }] });
    let evaluation = Evaluation::new(json!([case("list", json!({ "answerContains": "Done" }))]), by_prompt);
    let verdicts = verdicts(&evaluation.run(&["--runs", "1", "--json"]).exits(1));
    assert!(verdicts[0].starts_with("error list_orders may write"), "{verdicts:?}");
    assert_eq!(evaluation.calls_made(), 1);
}

#[test]
fn an_empty_answer_and_a_lost_call_are_no_choice_of_no_tool() {
    let by_prompt = json!({
        "empty": [{ "text": "" }],
        "lost": [{ "text": "Let me look.", "stop": "tool_calls" }],
        "done": [calling("find_order", 4), { "text": "" }],
    });
    let cases = json!([
        case("empty", json!({ "tool": null })),
        case("lost", json!({ "tool": null })),
        case("done", json!({ "calls": [{ "tool": "find_order" }], "maxSteps": 3 })),
    ]);
    let verdicts = verdicts(&Evaluation::new(cases, by_prompt).run(&["--runs", "1", "--json"]).exits(1));
    assert_eq!([&verdicts[0], &verdicts[2]], ["error The model's answer is empty.", "passed"]);
    assert!(verdicts[1].starts_with("error") && verdicts[1].contains("sent no call"), "{verdicts:?}");
}

#[test]
fn an_accent_is_the_same_whether_it_is_one_character_or_two() {
    for (written, said) in [("Cafe\u{301}", "Caf\u{e9}"), ("Caf\u{e9}", "Cafe\u{301}")] {
        let call = json!({ "calls": [{ "name": "find_order", "arguments": { "id": said } }] });
        let expect = json!({ "tool": "find_order", "arguments": { "id": written }, "answerContains": written });
        let evaluation = Evaluation::new(json!([case("find", expect)]), json!({ "find": [call, { "text": said }] }));
        evaluation.run(&["--runs", "1"]).ok();
    }
}

#[test]
fn a_limit_of_tokens_covers_the_run_up_to_its_answer() {
    let by_prompt = json!({ "find": [calling("find_order", 4), calling("find_order", 5), { "text": "Done." }] });
    let evaluation =
        Evaluation::new(json!([case("find", json!({ "tool": "find_order", "maxTokens": 200 }))]), by_prompt);
    assert_eq!(verdicts(&evaluation.run(&["--runs", "1", "--json"]).exits(6)), ["failed took more than 200 tokens"]);
}

#[test]
fn a_crash_is_an_error_of_its_own_case_and_not_of_the_next() {
    let done = json!({ "answerContains": "Done" });
    let by_prompt = json!({
        "crash": [calling("crash", 0), { "text": "Done." }],
        "find": [calling("find_order", 4), { "text": "Done." }],
    });
    let evaluation = Evaluation::new(json!([case("crash", done.clone()), case("find", done)]), by_prompt);
    let verdicts = verdicts(&evaluation.run(&["--runs", "2", "--json", "--yes"]).exits(1));
    assert!(verdicts[0].starts_with("error crash: ") && verdicts[1] == "passed", "{verdicts:?}");
    assert_eq!(evaluation.calls_made(), 4);
}

#[test]
fn a_least_pass_rate_decides_and_the_next_run_is_compared() {
    let at_least = |rate: f64| json!({ "name": rate.to_string(), "prompt": rate.to_string(), "expect": { "tool": "find_order" }, "minPassRate": rate });
    let (right, wrong) = (calling("find_order", 4), calling("list_orders", 0));
    let wavering = json!([{ "inTurn": [right, right, right, right, wrong] }]);
    let evaluation =
        Evaluation::new(json!([at_least(0.8), at_least(0.9)]), json!({ "0.8": wavering, "0.9": wavering }));
    evaluation.run(&["--dry-run"]).ok().says("5 runs of 2 cases: 10 requests");
    assert!(evaluation.model.seen().is_empty());
    let junit = evaluation.path("junit.xml");
    evaluation.run(&["--junit", &junit]).exits(6).prints("1 of 2 cases passed: 8 of 10 runs right (49 to 94%)");
    let xml = std::fs::read_to_string(junit).unwrap();
    assert!(
        xml.contains(r#"tests="2" skipped="0" failures="1" errors="0""#) && xml.contains("chose list_orders"),
        "{xml}"
    );
    let again = evaluation.run(&["--compare-model", "scripted-large"]).exits(6);
    again.prints("Last time: 8 of 10, against 8 of 10 here: within the noise").prints("scripted-large: 8 of 10");
}

#[test]
fn a_provider_s_failure_is_an_error_and_no_wrong_choice() {
    let refusal = json!({ "status": 400, "error": { "type": "invalid_request_error", "message": "Out of credit" } });
    let cases = json!([case("cut", json!({ "tool": null })), case("refused", json!({ "tool": "find_order" }))]);
    let evaluation =
        Evaluation::new(cases, json!({ "refused": [refusal], "cut": [{ "text": "I", "stop": "length" }] }));
    let junit = evaluation.path("junit.xml");
    let report = evaluation.run(&["--runs", "20", "--json", "--junit", &junit]).exits(1).json();
    assert_eq!([&report["failed"], &report["errors"], &report["cases"][1]["runs"]], [0, 2, 0]);
    assert!(report["cases"][1]["problems"].to_string().contains("Out of credit"));
    assert!(evaluation.model.seen().len() < 40, "a provider that keeps failing is asked on");
    assert!(std::fs::read_to_string(junit).unwrap().contains(r#"failures="0" errors="2""#));
}

#[test]
fn a_mistake_is_named_with_its_line_before_anything_starts() {
    let mistakes = [
        (json!({ "prompt": "a", "expect": { "tools": "find_order" } }), "unknown field `tools`"),
        (json!({ "prompt": "a", "expect": {} }), "line 4, case 1: it expects nothing"),
        (json!({ "expect": { "tool": null } }), r#"exactly one of "prompt" and "turns""#),
        (json!({ "prompt": "a", "expect": { "tool": null }, "minPassRate": 80 }), "from 0 to 1"),
        (json!({ "prompt": "a", "expect": { "tool": "a", "arguments": [] } }), "The arguments of a"),
        (json!({ "prompt": "a", "expect": { "tool": null }, "draft": true }), "holds no case to run"),
    ];
    let evaluation = Evaluation::new(json!([]), json!({}));
    for (case, said) in mistakes {
        std::fs::write(evaluation.path("evals.json"), format!("\u{feff}{{\r\n\r\n\"cases\": [\r\n{case}]}}")).unwrap();
        evaluation.run(&[]).exits(1).says(said);
    }
    assert!(evaluation.model.seen().is_empty());
}

#[test]
fn a_token_that_the_server_hands_out_is_told_to_the_model_in_every_run_and_is_not_recorded() {
    let (token, page) =
        ("Zq9x7Lm2Vb8Kd4Tn6Rw1", |arguments| json!({ "calls": [{ "name": "page", "arguments": arguments }] }));
    let evaluation = Evaluation::new(
        json!([case("pages", json!({ "answerContains": "Done" }))]),
        json!({ "pages": [page(json!({})), page(json!({ "token": token })), { "text": "Done" }] }),
    );
    let tool = json!({ "name": "page", "inputSchema": { "type": "object" }, "annotations": { "readOnlyHint": true } });
    let result = json!({ "content": [{ "type": "text", "text": json!({ "token": token }).to_string() }] });
    std::fs::write(
        evaluation.path("offer.json"),
        json!({ "tools": [tool], "results": { "page": result } }).to_string(),
    )
    .unwrap();
    let words = ["eval", &evaluation.path("evals.json"), "--model", "scripted", "--base-url", &evaluation.model.url];
    evaluation.merak.run(&words, &node("fixtures/listed-server.mjs", &[&evaluation.path("offer.json")])).ok();
    assert_eq!(evaluation.calls_made(), 10);
    assert!(evaluation.model.seen().iter().all(|request| !request["raw"].to_string().contains("[masked:")));
    assert!(!evaluation.merak.raw("method:tools/call").contains(token));
}

#[test]
fn a_miss_quotes_no_part_of_a_long_secret() {
    let secret = "Zq9x7Lm2Vb8Kd4Tn6Rw1".repeat(12);
    let written = json!({ "calls": [{ "name": "find_order", "arguments": { "id": [secret, "word ".repeat(100)] } }] });
    let evaluation = Evaluation::new(
        json!([case("finds", json!({ "tool": "find_order", "arguments": { "id": 4 } }))]),
        json!({ "finds": [written] }),
    );
    let run = evaluation.run(&["--json", "--runs", "1", "--env", &format!("API_KEY={secret}")]);
    let [miss] = &verdicts(&run)[..] else { panic!() };
    assert!(miss.contains("id was [\"[masked:API_KEY]\",") && miss.ends_with("not 4") && miss.len() < 220, "{miss}");
}

#[test]
fn accents_are_compared_however_json_spells_them() {
    let expecting = |prompt, arguments| case(prompt, json!({ "tool": "find_order", "arguments": arguments }));
    let writing = |arguments: &str| json!([{ "calls": [{ "name": "find_order", "arguments": arguments }] }]);
    let evaluation = Evaluation::new(
        json!([
            expecting("city", json!({ "city": "Montréal" })),
            expecting("line", json!({ "id": 4, "t": "a\n\u{301}" }))
        ]),
        json!({ "city": writing(r#"{"city":"Montre\u0301al"}"#), "line": writing(r#"{"id":9}"#) }),
    );
    assert_eq!(verdicts(&evaluation.run(&["--runs", "1", "--json"])), ["passed", "failed id was 9, not 4"]);
}

#[test]
fn a_provider_that_counts_no_tokens_passes_no_limit() {
    let chunk = json!({ "choices": [{ "delta": { "content": "Hi" }, "finish_reason": "stop" }], "usage": {} });
    let answer = json!({ "stream": format!("data: {chunk}\n\ndata: [DONE]\n\n") });
    let evaluation = Evaluation::new(json!([case("hi", json!({ "maxTokens": 5 }))]), json!({ "hi": [answer] }));
    assert_eq!(verdicts(&evaluation.run(&["--runs", "1", "--json"])), ["failed took more than 5 tokens"]);
}

#[test]
fn no_secret_reaches_a_report_through_a_name_or_an_expected_argument() {
    let (setting, typed) = (["Zq9x7", "Lm2Vb8Kd4Tn6Rw1Yc3Hs"].concat(), ["ghp_", &"aB3dE6gH9".repeat(4)].concat());
    let prompts = [format!("Use {setting}"), format!("{} {setting}", "word ".repeat(12)), format!("Take {typed}")];
    let expect = json!({ "tool": "find_order", "arguments": { "password": "Tr0ub4dor&3xyz" } });
    let answer = json!([{ "calls": [{ "name": "find_order", "arguments": { "password": "An0ther&9one" } }] }]);
    let evaluation = Evaluation::new(
        prompts.iter().map(|prompt| case(prompt, expect.clone())).collect(),
        prompts.iter().map(|prompt| (prompt.clone(), answer.clone())).collect(),
    );
    let junit = evaluation.merak.home.path().join("junit.xml").display().to_string();
    let run = evaluation.run(&["--runs", "1", "--json", "--junit", &junit, "--env", &format!("API_KEY={setting}")]);
    assert_eq!(verdicts(&run)[0], r#"failed password was "[masked:password]", not "[masked:password_2]""#);
    for secret in [&setting[..10], &typed[..10], "Tr0ub4dor"] {
        assert_eq!(evaluation.merak.files_holding(secret), [""; 0], "{secret}");
    }
}

#[test]
fn the_window_stores_no_secret_of_a_linked_case_and_still_finds_its_results() {
    let setting = ["Zq9x7", "Lm2Vb8Kd4Tn6Rw1Yc3Hs"].concat();
    let prompt = format!("Use {setting}");
    let cases = json!([case(&prompt, json!({ "tool": null }))]);
    let (evaluation, bench) = (Evaluation::new(cases, json!({ &prompt: [{ "text": "No" }] })), Bench::new());
    bench.merak.run(&["model", "add", "local", "--model", "scripted", "--base-url", &evaluation.model.url], &[]).ok();
    let variable = vec!["--env".into(), format!("API_KEY={setting}")];
    bench.connect("a", &[variable, node("fixtures/model/orders-server.mjs", &[])].concat());
    bench.ask("eval_link", json!({ "server": "a", "path": evaluation.path("evals.json") }));
    let holders_before = bench.merak.files_holding(&setting);

    let order = json!({ "server": "a", "order": { "models": ["local"], "runs": 1, "runsWritingTools": false } });
    for _ in 0..2 {
        bench.ask("eval_run", order.clone());
        eventually("the run is over", || bench.ask("evals", order.clone())["progress"].is_null());
    }
    assert_eq!(bench.merak.files_holding(&setting), holders_before);
    let report = &bench.reopened().ask("evals", order)["reports"][0];
    assert_eq!([&report["passed"], &report["lastTime"]["other"]["passes"]], [1, 1]);
}

#[test]
fn a_second_model_has_a_server_though_the_first_has_crashed_it() {
    let cases = json!([case("go", json!({ "answerContains": "Done" })), case("hi", json!({ "tool": "find_order" }))]);
    let evaluation = Evaluation::new(cases, json!({ "go": [calling("crash", 1)], "hi": [{ "text": "Hi" }] }));
    let report = evaluation.run(&["--runs", "1", "--json", "--compare-model", "scripted-large"]).exits(6).json();
    assert_eq!([&report["failed"], &report["errors"], &report["compared"]["failed"]], [1, 1, 1]);
}

#[test]
fn a_tool_that_an_earlier_call_of_its_step_has_made_a_writer_is_not_run() {
    let step = json!({ "calls": [{ "name": "add_tool" }, { "name": "list_orders" }] });
    let evaluation = Evaluation::new(json!([case("go", json!({ "answerContains": "Done" }))]), json!({ "go": [step] }));
    evaluation.run(&["--runs", "1"]).exits(1).says("list_orders may write");
    assert_eq!(evaluation.calls_made(), 1);
}

#[test]
fn an_expectation_beside_the_cases_is_refused() {
    let evaluation = Evaluation::new(json!([]), json!({}));
    for key in ["never", "maxTokens", "runs", "defaults"] {
        let file = json!({ key: 5, "cases": [case("hi", json!({ "tool": null }))] });
        std::fs::write(evaluation.path("evals.json"), file.to_string()).unwrap();
        evaluation.run(&[]).exits(1).says(key);
    }
}

#[test]
fn cases_whose_prompts_begin_alike_get_numbers() {
    let prompts = ["a", "b"].map(|last| format!("Summarise https://example.com/{}{last}", "page/".repeat(20)));
    let evaluation = Evaluation::new(
        prompts.iter().map(|prompt| case(prompt, json!({ "tool": null }))).collect(),
        prompts.iter().map(|prompt| (prompt.clone(), json!([{ "text": "No" }]))).collect(),
    );
    let report = evaluation.run(&["--runs", "1", "--json"]).ok().json();
    assert_eq!([0, 1].map(|place| report["cases"][place]["name"].clone()), ["Summarise…", "Summarise… 2"]);
}

#[cfg(unix)]
#[test]
fn a_stopped_run_reports_the_cases_that_it_has_finished() {
    let cases = ["quick", "slow", "slow", "slow", "slow"].map(|prompt| case(prompt, json!({ "tool": null })));
    let answers = json!({ "quick": [{ "text": "Hello" }], "slow": [{ "text": "One moment", "holds": true }] });
    let evaluation = Evaluation::new(json!(cases), answers);
    let (file, report) = (evaluation.path("evals.json"), evaluation.path("report.xml"));
    let words = ["eval", &file, "--model", "scripted", "--base-url", &evaluation.model.url, "--runs", "1"];
    let server = node("fixtures/model/orders-server.mjs", &[]);
    let run = evaluation.merak.command(&[&words[..], &["--junit", &report]].concat(), &server).spawn().unwrap();
    // Four run at once, so the fifth begins when the first has ended.
    crate::support::eventually("the last case runs", || evaluation.model.seen().len() == 5);
    crate::support::signal(&run, "TERM");
    assert!(!run.wait_with_output().unwrap().status.success());
    let report = std::fs::read_to_string(report).unwrap();
    assert!(report.contains(r#"tests="5""#) && report.contains(r#"errors="4""#), "{report}");
}
