use merak_capture::{Query, Recorder, Timeline};
use merak_wire::{Channel, Direction, RowStatus};

use crate::recorder;

fn say(recorder: &Recorder, direction: Direction, members: &str) {
    recorder.record(Channel::Stdio, direction, None, format!("{{\"jsonrpc\":\"2.0\",{members}}}\n").into());
    // Times are in microseconds, and must differ for the order across captures to be known.
    std::thread::sleep(std::time::Duration::from_micros(10));
}

fn rows(timeline: &mut Timeline, filter: &str) -> Vec<(String, RowStatus)> {
    timeline.refresh().unwrap();
    let page = timeline.page(&Query::parse(filter).unwrap(), Some(0), 100).unwrap();
    page.rows.into_iter().map(|row| (row.summary.method, row.summary.status)).collect()
}

#[test]
fn captures_merge_in_order_of_arrival_and_replies_find_their_own_requests() {
    let folder = tempfile::tempdir().unwrap();
    let [left, right] = ["left", "right"].map(|server| recorder(&folder.path().join(server), server));
    say(&left, Direction::Out, r#""id":1,"method":"first""#);
    say(&right, Direction::Out, r#""id":1,"method":"second""#);
    say(&left, Direction::In, r#""id":1,"method":"third""#);
    say(&left, Direction::In, r#""id":1,"error":{"code":1,"message":"needle"}"#);
    say(&right, Direction::In, r#""id":1,"result":{}"#);
    let mut timeline = Timeline::default();
    for writer in [right, left] {
        writer.close();
        timeline.add(writer.path()).unwrap();
    }

    let expected = [("first", RowStatus::Error), ("second", RowStatus::Ok), ("third", RowStatus::Pending)];
    assert_eq!(rows(&mut timeline, ""), expected.map(|(method, status)| (method.into(), status)));
    assert_eq!(rows(&mut timeline, "server:left needle"), [("first".into(), RowStatus::Error)]);
    assert_eq!(timeline.find(&folder.path().join("left"), 3).unwrap(), Some(0));
    timeline.clear();
    assert_eq!(rows(&mut timeline, ""), []);
}

#[test]
fn a_live_capture_is_followed_and_a_settled_row_changes_its_matches() {
    let folder = tempfile::tempdir().unwrap();
    let writer = recorder(&folder.path().join("a"), "a");
    let mut timeline = Timeline::default();
    timeline.add(writer.path()).unwrap();
    say(&writer, Direction::Out, r#""id":1,"method":"slow""#);
    while rows(&mut timeline, "is:pending").is_empty() {
        std::thread::yield_now();
    }
    assert_eq!(rows(&mut timeline, "needle"), []);

    say(&writer, Direction::In, r#""id":1,"result":{"found":"needle"}"#);
    writer.close();
    assert_eq!(rows(&mut timeline, "is:pending"), []);
    assert_eq!(rows(&mut timeline, "needle"), [("slow".into(), RowStatus::Ok)]);
    assert_eq!(timeline.live().count(), 0);
}
