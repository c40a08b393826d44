use std::path::Path;

use merak_capture::Reader;
#[cfg(unix)]
use merak_capture::{Query, Recorder, Timeline};
use merak_wire::GapCause;

use crate::{log, recorder, texts};

fn causes(path: &Path) -> Vec<GapCause> {
    Reader::open(path).unwrap().gaps().unwrap().into_iter().map(|gap| gap.cause).collect()
}

fn refuse_writes(path: &Path, statements: &[&str]) -> rusqlite::Connection {
    let other = rusqlite::Connection::open(path).unwrap();
    for (number, statement) in statements.iter().enumerate() {
        let trigger = format!("CREATE TRIGGER full{number} BEFORE {statement} BEGIN SELECT raise(FAIL, 'full'); END");
        other.execute_batch(&trigger).unwrap();
    }
    other
}

/// The files as a kill would leave them at this moment. Another process copies them, so that SQLite's locks hold.
#[cfg(unix)]
fn as_if_killed(writer: &Recorder, name: &str) -> std::path::PathBuf {
    let copy = writer.path().with_file_name(name);
    for suffix in ["", "-wal", "-lock"] {
        let [from, to] = [writer.path(), &copy].map(|path| format!("{}{suffix}", path.display()));
        #[expect(clippy::disallowed_methods, reason = "closing a copy made here would drop this process's locks")]
        let copied = std::process::Command::new("cp").args([from, to]).status().unwrap();
        assert!(copied.success());
    }
    copy
}

#[test]
fn records_that_could_not_be_written_leave_a_note_in_their_place() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.merak");
    let writer = recorder(&path, "a");
    let write = |text: &str| {
        log(&writer, text);
        writer.flush();
    };
    write("before");
    let other = refuse_writes(&path, &["INSERT ON records"]);
    write("lost");
    write("lost too");
    other.execute_batch("DROP TRIGGER full0").unwrap();
    write("after");
    assert_eq!(
        texts(&path),
        ["before", "2 records are missing here, because the capture could not be written", "after"]
    );
    assert_eq!((causes(&path), writer.lost_records()), (vec![GapCause::WriteFailed], 2));
}

#[test]
fn a_disk_that_stays_full_to_the_end_leaves_a_capture_that_says_so() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.merak");
    let writer = recorder(&path, "a");
    refuse_writes(&path, &["INSERT ON records", "UPDATE ON meta"]);
    log(&writer, "lost");
    writer.close();
    assert_eq!(causes(&path), [GapCause::CutShort]);
}

#[cfg(unix)]
#[test]
fn a_kill_leaves_a_gap_only_if_something_was_unwritten() {
    let folder = tempfile::tempdir().unwrap();
    let writer = recorder(&folder.path().join("a.merak"), "a");
    log(&writer, "whole");
    writer.flush();
    let at_rest = as_if_killed(&writer, "at-rest.merak");
    let _half_a_line = writer.begin_partial_record();
    let behind = as_if_killed(&writer, "behind.merak");
    assert_eq!((causes(&at_rest), causes(&behind)), (vec![], vec![GapCause::CutShort]));

    let timeline = Timeline::default();
    timeline.add(&behind).unwrap();
    timeline.refresh().unwrap();
    let rows = timeline.page(&Query::parse("is:note").unwrap(), None, 10).unwrap().rows;
    assert!(rows[0].summary.label.starts_with("The last records may be missing"), "{rows:?}");

    let told = texts(&behind);
    for path in [&at_rest, &behind] {
        log(&recorder(path, "a"), "later");
    }
    assert_eq!(texts(&at_rest), ["whole", "later"]);
    assert_eq!(texts(&behind), ["whole", &told[1], "later"]);
    assert_eq!(causes(&behind), [GapCause::CutShort]);
}
