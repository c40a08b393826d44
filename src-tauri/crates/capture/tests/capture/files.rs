use merak_capture::{Error, Meta, Reader, Recorder, Source, Store};
use merak_wire::{Channel, Direction};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::recorder;

proptest! {
    #![proptest_config(Config { cases: 32, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_bytes_come_back_as_they_went_in(
        sent in prop::collection::vec((prop::sample::select(Channel::ALL), prop::option::of(1..9u64), any::<Vec<u8>>()), 0..20),
    ) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.merak");
        let writer = recorder(&path, "a");
        for (channel, parent, raw) in &sent {
            writer.record(*channel, Direction::In, *parent, raw.clone());
        }
        writer.close();
        let mut read = Vec::new();
        Reader::open(&path).unwrap().each_record(|_, record| {
            read.push((record.channel, record.parent, record.raw));
            true
        }).unwrap();
        prop_assert_eq!(read, sent);
    }
}

#[test]
fn a_capture_is_live_while_it_is_written_and_has_one_writer() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.merak");
    let writer = recorder(&path, "a");
    assert!(Store::is_live(&path));
    let meta = Meta { server: "b".into(), source: Source::Cli, run: 2, started: 2, pinned: false };
    assert!(matches!(Recorder::open(&path, &meta, drop), Err(Error::Busy(_))));
    writer.close();
    assert!(!Store::is_live(&path));
}

#[test]
fn a_newer_capture_is_refused_and_left_untouched() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.merak");
    recorder(&path, "a").close();
    rusqlite::Connection::open(&path).unwrap().pragma_update(None, "user_version", 99).unwrap();
    let before = std::fs::read(&path).unwrap();
    assert!(Reader::open(&path).unwrap_err().to_string().contains("newer Merak (format 99)"));
    assert!(Store::pin(&path, true).is_err());
    assert_eq!(std::fs::read(&path).unwrap(), before);
}

#[test]
fn pruning_takes_the_oldest_and_spares_live_pinned_and_unreadable_captures() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::new(folder.path().into());
    let paths = ["live", "pinned", "damaged", "oldest", "older", "newest"].map(|server| {
        let path = store.new_path().unwrap();
        recorder(&path, server).record(Channel::Stderr, Direction::In, None, vec![b'x'; 1_000_000]);
        path
    });
    let _live = recorder(&paths[0], "live");
    Store::pin(&paths[1], true).unwrap();
    std::fs::write(&paths[2], "not a capture").unwrap();

    store.prune(4_500_000);
    assert_eq!(paths.each_ref().map(|path| path.exists()), [true, true, true, false, true, true]);
    store.prune(0);
    assert_eq!(paths.each_ref().map(|path| path.exists()), [true, true, true, false, false, true]);
}

#[test]
fn records_that_could_not_be_written_leave_a_note_in_their_place() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.merak");
    let writer = recorder(&path, "a");
    let write = |text: &str| {
        writer.record(Channel::Stderr, Direction::In, None, text.into());
        writer.flush();
    };
    let other = rusqlite::Connection::open(&path).unwrap();
    write("before");
    other.execute_batch("CREATE TRIGGER full BEFORE INSERT ON records BEGIN SELECT raise(FAIL, 'full'); END").unwrap();
    write("lost");
    write("lost too");
    other.execute_batch("DROP TRIGGER full").unwrap();
    write("after");
    let mut read = Vec::new();
    let text =
        |record: merak_wire::Record| record.note().map_or(String::from_utf8(record.raw).unwrap(), |note| note.message);
    Reader::open(&path)
        .unwrap()
        .each_record(|_, record| {
            read.push(text(record));
            true
        })
        .unwrap();
    assert_eq!(read, ["before", "2 records are missing here, because the capture could not be written", "after"]);
}
