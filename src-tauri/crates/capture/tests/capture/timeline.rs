use merak_capture::{Query, Recorder, Timeline};
use merak_wire::{Channel, Direction, RowStatus};

use crate::recorder;

fn say(recorder: &Recorder, direction: Direction, members: &str) {
    recorder.record(Channel::Stdio, direction, None, format!("{{\"jsonrpc\":\"2.0\",{members}}}\n").into());
    // Times are in microseconds, and must differ for the order across captures to be known.
    std::thread::sleep(std::time::Duration::from_micros(10));
}

fn rows(timeline: &Timeline, filter: &str) -> Vec<(String, RowStatus)> {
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
    let timeline = Timeline::default();
    for writer in [right, left] {
        writer.close();
        timeline.add(writer.path()).unwrap();
    }

    let expected = [("first", RowStatus::Error), ("second", RowStatus::Ok), ("third", RowStatus::Pending)];
    assert_eq!(rows(&timeline, ""), expected.map(|(method, status)| (method.into(), status)));
    assert_eq!(rows(&timeline, "server:left needle"), [("first".into(), RowStatus::Error)]);
    assert_eq!(timeline.find(&folder.path().join("left"), 3).unwrap(), Some(0));
    timeline.clear();
    assert_eq!(rows(&timeline, ""), []);
}

#[test]
fn a_live_capture_is_followed_and_a_settled_row_changes_its_matches() {
    let folder = tempfile::tempdir().unwrap();
    let writer = recorder(&folder.path().join("a"), "a");
    let timeline = Timeline::default();
    timeline.add(writer.path()).unwrap();
    say(&writer, Direction::Out, r#""id":1,"method":"slow""#);
    while rows(&timeline, "is:pending").is_empty() {
        std::thread::yield_now();
    }
    assert_eq!(rows(&timeline, "needle"), []);

    say(&writer, Direction::In, r#""id":1,"result":{"found":"needle"}"#);
    writer.close();
    assert_eq!(rows(&timeline, "is:pending"), []);
    assert_eq!(rows(&timeline, "needle"), [("slow".into(), RowStatus::Ok)]);
    assert_eq!(timeline.live().len(), 0);
}

#[test]
fn a_removed_capture_takes_its_rows_along_and_leaves_the_others_ids() {
    let folder = tempfile::tempdir().unwrap();
    let timeline = Timeline::default();
    for server in ["left", "right"] {
        let writer = recorder(&folder.path().join(server), server);
        say(&writer, Direction::Out, &format!(r#""method":"{server}""#));
        writer.close();
        timeline.add(writer.path()).unwrap();
    }
    assert_eq!(rows(&timeline, "").len(), 2);
    assert!(timeline.remove(&folder.path().join("left")));
    assert_eq!(rows(&timeline, ""), [("right".into(), RowStatus::Ok)]);
    assert_eq!(*timeline.matches(&Query::default()).unwrap(), [1]);
    assert_eq!(timeline.readers().len(), 1);
}

#[test]
fn a_reply_finds_the_request_of_its_own_client_and_of_its_own_exchange() {
    for clients in [[Some(1), Some(2)], [None, None]] {
        let folder = tempfile::tempdir().unwrap();
        let writer = recorder(&folder.path().join("a"), "a");
        let record = |client, channel, direction, parent, text: &str| {
            writer.record_of_client(client, channel, direction, parent, text.into())
        };
        let heads = [("alice", clients[0]), ("bob", clients[1])].map(|(name, client)| {
            let head = record(client, Channel::Http, Direction::Out, None, "POST /mcp\r\n");
            let request = format!(r#"{{"jsonrpc":"2.0","id":1,"method":"{name}"}}"#);
            record(client, Channel::Body, Direction::Out, Some(head), &request);
            head
        });
        // A client with a session may get its reply on any of its streams.
        let carrier = clients[0].map_or(Some(heads[0]), |_| None);
        let reply = "data: {\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{}}\n\n";
        record(clients[0], Channel::Sse, Direction::In, carrier, reply);
        writer.close();
        let timeline = Timeline::default();
        timeline.add(writer.path()).unwrap();
        assert_eq!(rows(&timeline, ""), [("alice".into(), RowStatus::Ok), ("bob".into(), RowStatus::Pending)]);
    }
}

#[test]
fn a_request_to_a_model_and_the_pieces_of_its_answer_are_one_row() {
    let folder = tempfile::tempdir().unwrap();
    let writer = recorder(&folder.path().join("a"), "a");
    let asked = writer.record(Channel::Model, Direction::Out, None, br#"{"model":"small","messages":[]}"#.into());
    for piece in ["data: one\n\n", "data: two\n\n"] {
        writer.record(Channel::Model, Direction::In, Some(asked), piece.into());
    }
    writer.record(Channel::Model, Direction::Local, Some(asked), br#"{"title":"step 1"}"#.into());
    writer.record(Channel::Note, Direction::Local, Some(asked), br#"{"message":"says two","status":"ok"}"#.into());
    writer.close();
    let timeline = Timeline::default();
    timeline.add(writer.path()).unwrap();
    assert_eq!(rows(&timeline, ""), [("step 1".into(), RowStatus::Ok)]);
    assert_eq!(rows(&timeline, "is:model name:small one").len(), 1);
}

#[cfg(target_os = "linux")]
#[test]
fn finished_captures_hold_few_files_open_however_many_are_read() {
    let folder = tempfile::tempdir().unwrap();
    let timeline = Timeline::default();
    for number in 0..100 {
        let writer = recorder(&folder.path().join(number.to_string()), "a");
        timeline.add(writer.path()).unwrap();
        say(&writer, Direction::Out, r#""method":"needle""#);
        timeline.refresh().unwrap();
    }
    assert_eq!(rows(&timeline, "needle").len(), 100);
    let open = std::fs::read_dir("/proc/self/fd").unwrap().flatten().filter_map(|file| file.path().read_link().ok());
    let open = open.filter(|file| file.starts_with(folder.path())).count();
    assert!(open <= 36, "{open} files are open");
}

#[test]
fn rows_that_writers_hand_over_are_those_of_their_files_and_in_the_same_order() {
    let folder = tempfile::tempdir().unwrap();
    let (handed, read) = (std::sync::Arc::new(Timeline::default()), Timeline::default());
    let writers @ [left, right, gone] =
        &["left", "right", "gone"].map(|name| recorder(&folder.path().join(name), name));
    // The timeline has missed this one, so it cannot take the next from the writer either.
    say(left, Direction::Out, r#""id":1,"method":"first""#);
    left.flush();
    for writer in writers {
        writer.hand_rows_to(&handed);
        handed.add(writer.path()).unwrap();
    }
    for (writer, method) in [(right, "second"), (left, "third"), (gone, "removed"), (right, "fourth")] {
        say(writer, Direction::Out, &format!(r#""id":"{method}","method":"{method}""#));
        writer.flush();
    }
    assert_eq!(rows(&handed, "is:pending").len(), 5);

    say(left, Direction::In, r#""id":1,"result":{}"#);
    say(right, Direction::In, r#""id":"fourth","error":{"code":1,"message":"no"}"#);
    say(gone, Direction::In, r#""method":"never shown""#);
    writers.iter().for_each(Recorder::flush);
    handed.remove(gone.path());
    [left, right].iter().for_each(|writer| read.add(writer.path()).unwrap());

    let (ok, pending, error) = (RowStatus::Ok, RowStatus::Pending, RowStatus::Error);
    let expected = [("first", ok), ("second", pending), ("third", pending), ("fourth", error)];
    assert_eq!(rows(&handed, ""), expected.map(|(method, status)| (method.into(), status)));
    assert_eq!(rows(&handed, ""), rows(&read, ""));
    assert_eq!(handed.page(&Query::parse("").unwrap(), None, 1).unwrap().total, 4);
}
