//! How rows nest and fold. The captures are imported, so that each record has the time that its test gives it.

use merak_capture::{MarkKind, Query, Store, Timeline, portable};
use merak_wire::{Channel, Direction, Record};
use tempfile::TempDir;

/// Each line is milliseconds, a sign and a text: `>` is sent, `<` received, `!` stderr, `#` a note, `$` a process's
/// event, and `a` and `h` are from an app and from its host.
fn timeline_of(script: &str) -> (Timeline, TempDir) {
    let line = |(seq, line): (u64, &str)| {
        let [millis, sign, text] = line.trim_start().splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let frame = format!(r#"{{"jsonrpc":"2.0",{text}}}"#);
        let (channel, direction, raw) = match sign {
            ">" => (Channel::Stdio, Direction::Out, frame),
            "<" => (Channel::Stdio, Direction::In, frame),
            "a" => (Channel::App, Direction::In, frame),
            "h" => (Channel::App, Direction::Out, frame),
            "!" => (Channel::Stderr, Direction::In, text.into()),
            "$" => (Channel::Process, Direction::Local, text.into()),
            _ => (Channel::Note, Direction::Local, text.into()),
        };
        let (time, parent) = (millis.parse::<i64>().unwrap() * 1000, (sign == "#^").then(|| seq - 1));
        portable::line(
            seq,
            &Record { seq, time, channel, direction, parent, client: None, raw: raw.into(), masked: vec![] },
        )
    };
    let folder = tempfile::tempdir().unwrap();
    let export = folder.path().join("a.jsonl");
    std::fs::write(&export, (1..).zip(script.trim().lines()).map(line).collect::<Vec<_>>().join("\n")).unwrap();
    let timeline = Timeline::default();
    timeline.add(&Store::new(folder.path().join("captures")).find(export.to_str().unwrap()).unwrap()).unwrap();
    timeline.refresh().unwrap();
    (timeline, folder)
}

/// A line's indentation is its depth, and `+N` counts what is folded under it.
fn outline(timeline: &Timeline, filter: &str) -> Vec<String> {
    let page = timeline.page(&Query::parse(filter).unwrap().outlined(true), Some(0), 100).unwrap();
    let describe = |line: merak_capture::Line| {
        let folded = line.fold.filter(|fold| !fold.is_open).map(|fold| format!(" +{}", fold.count));
        let name = if line.summary.method == "stderr" { line.summary.label } else { line.summary.method };
        format!("{}{name}{}", "  ".repeat(line.depth), folded.unwrap_or_default())
    };
    page.rows.into_iter().map(describe).collect()
}

const START: &str = r#"
    0 # {"message":"started","start":true}
    1 $ {"event":"start","pid":1,"command":["a"]}
    2 > "id":0,"method":"initialize"
    3000 ! banner
    3001 < "id":0,"result":{}
    3002 > "method":"notifications/initialized"
    3003 > "id":1,"method":"tools/list"
    3004 < "id":1,"result":{}"#;

const TWO_CALLS: &str = r#"
    5000 > "id":2,"method":"slow","params":{"_meta":{"progressToken":2}}
    5010 > "id":3,"method":"fails"
    5020 < "id":3,"error":{"code":1,"message":"no"}
    5030 < "method":"notifications/progress","params":{"progressToken":2}
    5040 < "id":2,"result":{}
    6000 > "id":4,"method":"logs"
    6010 < "id":4,"error":{"code":1,"message":"no"}
    6011 ! Traceback
    6012 !   File
    6013 ! KeyError
    9000 ! idle
    9500 > "id":5,"method":"tools/list""#;

#[test]
fn a_start_is_one_line_and_steps_and_stderr_stand_under_their_own_call() {
    let (timeline, _folder) = timeline_of(&format!("{START}{TWO_CALLS}"));
    let expected =
        ["connect +5", "slow", "  notifications/progress", "fails", "logs", "  Traceback +2", "idle", "tools/list"];
    assert_eq!(outline(&timeline, ""), expected);
    assert_eq!(timeline.stderr_of(9), [10, 11, 12]);
    assert_eq!(timeline.stderr_of(11), [10, 11, 12]);
    let in_time = timeline.page(&Query::default(), Some(6), 3).unwrap().rows;
    let in_time: Vec<_> = in_time.iter().map(|line| (line.summary.method.as_str(), line.depth)).collect();
    assert_eq!(in_time, [("slow", 0), ("fails", 0), ("notifications/progress", 0)]);
}

#[test]
fn a_filter_finds_what_a_fold_hides_and_revealing_a_row_opens_its_folds() {
    let (timeline, _folder) = timeline_of(&format!("{START}{TWO_CALLS}"));
    assert_eq!(outline(&timeline, "method:list"), ["tools/list", "tools/list"]);
    assert_eq!(outline(&timeline, "keyerror"), ["KeyError"]);
    assert_eq!(outline(&timeline, "time:>5.025s time:<5.035s"), ["slow", "  notifications/progress"]);
    assert_eq!(timeline.reveal(&Query::parse("").unwrap().outlined(true), 12).unwrap(), Some(7));
    assert_eq!(outline(&timeline, "")[5..8], ["  Traceback", "      File", "    KeyError"]);
    timeline.set_open(9, false);
    assert_eq!(outline(&timeline, "")[4..6], ["logs +1", "idle"]);
}

#[test]
fn a_start_that_fails_shows_its_stderr_and_its_errors_though_it_is_folded() {
    let (timeline, _folder) = timeline_of(&format!(
        r#"{START}
        8000 # {{"message":"restarted: a.py saved","start":true}}
        8001 $ {{"event":"exit","code":0,"stoppedByMerak":true}}
        8002 $ {{"event":"start","pid":2,"command":["a"]}}
        8003 > "id":0,"method":"initialize"
        8500 ! Traceback
        8501 ! SyntaxError
        8502 $ {{"event":"exit","code":1,"stoppedByMerak":false}}"#
    ));
    assert_eq!(outline(&timeline, ""), ["connect +5", "connect +5", "  initialize", "  Traceback +1", "  ended"]);
    assert_eq!(outline(&timeline, "is:pending"), [""; 0], "what a process left unanswered waits no longer");
}

#[test]
fn what_comes_on_a_standing_stream_keeps_its_own_moment() {
    let (timeline, _folder) = timeline_of(&format!(
        r#"{START}
        3005 > "id":9,"method":"subscriptions/listen"
        9000 < "method":"notifications/resources/updated","params":{{"_meta":{{"io.modelcontextprotocol/subscriptionId":9}}}}
        9500 ! later
        9900 $ {{"event":"exit","code":1,"stoppedByMerak":false}}"#
    ));
    assert_eq!(outline(&timeline, ""), ["connect +6", "notifications/resources/updated", "later", "ended"]);
}

#[test]
fn a_refused_request_of_an_app_is_an_error_and_a_cancelled_task_cancels_its_call() {
    let (timeline, _folder) = timeline_of(
        r#"0 a "id":1,"method":"refused"
        1 #^ {"message":"not for apps","status":"error"}
        2 h "id":1,"error":{"code":1,"message":"no"}
        3 > "id":1,"method":"tools/call"
        4 < "id":1,"result":{"resultType":"task","taskId":"t"}
        5 > "id":2,"method":"tasks/cancel","params":{"taskId":"t"}
        6 < "id":2,"result":{}"#,
    );
    assert_eq!(outline(&timeline, "is:error"), ["refused"]);
    assert_eq!(outline(&timeline, "is:cancelled -is:step"), ["tools/call"]);
}

#[test]
fn the_overview_marks_when_calls_ran_and_where_they_failed() {
    let (timeline, _folder) = timeline_of(
        r#"0 > "id":1,"method":"long"
        450 < "id":1,"result":{}
        750 > "id":2,"method":"fails"
        760 < "id":2,"error":{"code":1,"message":"no"}
        1000 ! bye"#,
    );
    let [lane] = &timeline.overview(10).lanes[..] else { panic!("one server has one lane") };
    let marks: Vec<_> = lane.marks.iter().map(|mark| (mark.from, mark.to, mark.kind)).collect();
    assert_eq!(marks, [(0, 5, MarkKind::Call), (7, 8, MarkKind::Error), (9, 10, MarkKind::Other)]);
}
