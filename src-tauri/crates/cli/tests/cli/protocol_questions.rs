//! Elicitation, sampling and roots, as server requests and as input rounds.

use serde_json::{Value, json};

use crate::support::{HttpServer, Merak, Run, filesystem, node};

pub fn everything() -> Vec<String> {
    node("node_modules/@modelcontextprotocol/server-everything/dist/index.js", &["stdio"])
}

pub fn asking() -> Vec<String> {
    node("fixtures/asking-server.mjs", &["stdio"])
}

pub fn pushy(era: &str) -> Vec<String> {
    node("fixtures/pushy-server.mjs", &[era])
}

/// The JSON that a tool gave back as its text.
pub fn echoed(run: Run) -> Value {
    serde_json::from_str(&run.ok().stdout).unwrap()
}

#[test]
fn a_form_is_answered_from_a_flag_with_its_defaults_over_every_transport() {
    let (http, sse) =
        (HttpServer::start("everything.mjs", &["streamableHttp"]), HttpServer::start("everything.mjs", &["sse"]));
    for target in [everything(), http.target(), sse.target()] {
        let merak = Merak::new();
        let run = merak.run(&["call", "trigger-elicitation-request", "--answer", r#"{"name":"Ada"}"#], &target);
        run.ok().prints(r#""name": "Ada""#).prints(r#""integer": 42"#).prints(r#""number": 3.14"#);
        assert_eq!(merak.rows("is:step method:elicitation/create").len(), 1);
    }
}

#[test]
fn without_a_terminal_or_a_flag_questions_are_turned_down_at_once() {
    let merak = Merak::new();
    assert_eq!(
        echoed(merak.run(&["call", "guest"], &asking()).says("--answer")),
        json!({"guest": {"action": "cancel"}})
    );
    merak.run(&["call", "trigger-sampling-request", "prompt=Hi"], &everything()).exits(5).says("--sampling-answer");
    merak.run(&["call", "twice", "--answer", "decline"], &asking()).exits(1).says(r#"without the input "wish""#);
    merak.run(&["call", "guest", "--answer", "yes"], &asking()).exits(1).says("accept, decline, cancel or a JSON");
}

#[test]
fn one_round_may_ask_all_three_things_and_the_legacy_era_gets_the_same_answers() {
    let http = HttpServer::start("asking-server.mjs", &["http"]);
    for (protocol, target) in [("auto", asking()), ("auto", http.target()), ("2025-11-25", asking())] {
        let flags = ["--answer", r#"{"name":"Ada"}"#, "--sampling-answer", "Vega", "--root", "file:///my%20sky"];
        let answers =
            echoed(Merak::new().run(&[&["call", "everything", "--protocol", protocol], &flags[..]].concat(), &target));
        assert_eq!(answers["guest"], json!({"action": "accept", "content": {"seats": 2, "name": "Ada"}}));
        assert_eq!(answers["wish"]["content"]["text"], "Vega");
        assert_eq!(answers["roots"]["roots"][0]["uri"], "file:///my%20sky");
    }
}

#[test]
fn rounds_carry_their_state_and_stand_under_their_call() {
    let merak = Merak::new();
    let result = r#"{"role":"assistant","model":"mine","content":{"type":"text","text":"Vega"}}"#;
    merak
        .run(&["call", "twice", "--answer", "decline", "--sampling-answer", result], &asking())
        .ok()
        .prints("then decline Vega");
    assert_eq!(merak.rows("is:step method:tools/call").len(), 2);
    let calls = merak.rows("-is:step method:tools/call");
    assert!(
        matches!(calls.as_slice(), [call] if call.contains("input required guest → then decline Vega")),
        "{calls:?}"
    );
}

#[test]
fn a_url_is_shown_whole_and_a_call_that_needed_one_is_repeated() {
    let merak = Merak::new();
    let run = merak.run(&["call", "pay", "--answer", "accept"], &asking()).says("http://127.0.0.1/pay?order=7");
    assert_eq!(echoed(run), json!({"pay": {"action": "accept"}}));
    let call = ["call", "trigger-url-elicitation", "url=http://127.0.0.1/x", "errorPath=true", "--answer", "accept"];
    merak.run(&[&call[..], &["--answer", "decline"]].concat(), &everything()).ok().prints("declined to open");
    assert_eq!(merak.rows("is:step method:tools/call").len(), 1);
    merak.run(&call[..4], &everything()).exits(1).says("-32042");
}

#[test]
fn a_question_asked_as_a_task_is_polled_to_its_answer() {
    let merak = Merak::new();
    let call = ["call", "trigger-sampling-request-async", "prompt=Hi", "--sampling-answer", "Hello there"];
    merak.run(&call, &everything()).ok().prints("[COMPLETED]").prints("Hello there");
    assert_eq!(merak.rows("is:step is:in method:tasks/result").len(), 1);
}

#[test]
fn roots_are_declared_only_when_there_are_some() {
    let (merak, own, offered) = (Merak::new(), tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let name = |folder: &tempfile::TempDir| folder.path().file_name().unwrap().to_str().unwrap().to_owned();
    merak.run(&["call", "list_allowed_directories"], &filesystem(own.path())).ok().prints(&name(&own));
    assert!(!merak.raw("method:initialize").contains("roots"));
    merak
        .run(&["call", "list_allowed_directories", "--root", offered.path().to_str().unwrap()], &filesystem(own.path()))
        .ok();
    let times = ["method:roots/list", "method:tools/call"].map(|filter| merak.records(filter)[0]["time"].take());
    let [asked, called] = times.map(|time| chrono::DateTime::parse_from_rfc3339(time.as_str().unwrap()).unwrap());
    assert!((called - asked).num_milliseconds() >= 99, "the call overtook the roots");
    merak
        .run(&["call", "get-roots-list", "--root", offered.path().to_str().unwrap()], &everything())
        .ok()
        .prints(&name(&offered));
    merak
        .run(&["list", "tools", "--root", "https://127.0.0.1/"], &everything())
        .exits(1)
        .says("no absolute path or file:// URI");
}

#[test]
fn a_profile_keeps_its_poorer_client() {
    let merak = Merak::new();
    merak.run(&["profile", "add", "poor", "--without", "sampling,url-elicitation"], &everything()).ok();
    let tools =
        merak.run(&["list", "tools", "--server", "poor"], &[]).ok().prints("trigger-elicitation-request").stdout;
    assert!(!tools.contains("trigger-sampling-request") && !tools.contains("trigger-url-elicitation"), "{tools}");
}

#[test]
fn an_answer_keeps_its_digits_and_its_line_ends_stay_off_the_wire() {
    let run = Merak::new().run(&["call", "ask", "--answer", "{\n\"n\": 9007199254740993.10\n}"], &pushy("legacy"));
    run.ok().prints(r#""content":{"n":9007199254740993.10}"#);
}

#[test]
fn what_a_server_may_not_ask_is_refused_and_reported() {
    let merak = Merak::new();
    let legacy = pushy("legacy");
    merak
        .run(&["call", "ask", "--without", "form-elicitation"], &legacy)
        .ok()
        .prints("-32601")
        .says("undeclared-capability");
    merak.run(&["call", "ask", "params={}"], &legacy).ok().prints("-32602").says("has no requestedSchema");
    let modern = pushy("modern");
    merak.run(&["call", "ask"], &modern).ok().prints("-32601").says("has no server requests");
    merak.run(&["call", "endless"], &modern).exits(1).says("undeclared-capability");
    merak.run(&["call", "endless", "--root", "."], &modern).exits(1).says("limit of 100 rounds");
    merak.run(&["call", "empty"], &modern).exits(1).says("neither inputRequests nor requestState");
}

#[cfg(target_os = "linux")]
mod on_a_terminal {
    use std::io::{Read, Write};
    use std::process::{Child, Command, Stdio};

    use super::{Merak, asking, pushy};

    /// `script` lends the command a terminal.
    struct Terminal(Child);

    impl Terminal {
        fn open(merak: &Merak, args: &str, server: &str) -> Self {
            let mut script = Command::new("script");
            script.args(["-qec", &format!(r#""$MERAK" {args} -- node "$SERVER" stdio"#), "/dev/null"]);
            script.env("MERAK", env!("CARGO_BIN_EXE_merak")).env("SERVER", server).env("MERAK_HOME", merak.home.path());
            Self(script.current_dir(merak.home.path()).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap())
        }

        fn await_text(&mut self, text: &str) {
            let (mut shown, mut byte) = (Vec::new(), [0]);
            while !shown.ends_with(text.as_bytes()) {
                let count = self.0.stdout.as_mut().unwrap().read(&mut byte).unwrap();
                assert_eq!(count, 1, "no {text:?} in {}", String::from_utf8_lossy(&shown));
                shown.extend(byte);
            }
        }

        fn answer(&mut self, prompt: &str, typed: &str) {
            self.await_text(prompt);
            self.0.stdin.as_mut().unwrap().write_all(typed.as_bytes()).unwrap();
        }
    }

    #[test]
    fn a_value_is_asked_for_until_it_fits_and_the_clock_waits_meanwhile() {
        const TIME_OUT_SECS: u64 = 4;
        let (merak, args) = (Merak::new(), format!("call guest --protocol 2025-11-25 --timeout {TIME_OUT_SECS}"));
        let mut terminal = Terminal::open(&merak, &args, &asking()[2]);
        terminal.await_text("Who is observing?");
        // Outlasting the time-out is the point.
        std::thread::sleep(std::time::Duration::from_secs(TIME_OUT_SECS + 1));
        for (prompt, typed) in
            [("[accept]", "\n"), ("required", "Ada\n"), ("default 2", "many\n"), ("takes: integer", "3\n")]
        {
            terminal.answer(prompt, typed);
        }
        terminal.await_text(r#""content":{"seats":3,"name":"Ada"}"#);
        assert!(terminal.0.wait().unwrap().success());
    }

    #[test]
    fn a_withdrawn_question_leaves_the_keyboard_to_the_next() {
        let merak = Merak::new();
        let mut terminal = Terminal::open(&merak, "call reconsider", &pushy("legacy")[2]);
        terminal.await_text("[accept]");
        std::fs::write(merak.home.path().join("withdraw"), "").unwrap();
        terminal.await_text("no longer waits");
        terminal.answer("[accept]", "decline\n");
        terminal.await_text(r#""action":"decline""#);
        assert!(terminal.0.wait().unwrap().success());
    }
}
