use merak_capture::{Error, Meta, Reader, Recorder, Source, Store, portable};
use merak_wire::{Channel, Direction, ServerId};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::{log, meta, recorder, records};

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
    assert!(matches!(Recorder::open(&path, &meta("b"), drop), Err(Error::Busy(_))));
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
fn a_writer_that_was_killed_as_it_made_its_file_leaves_no_capture() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::new(folder.path().into());
    let [whole, no_bytes, no_tables] = [(); 3].map(|()| store.new_path().unwrap());
    recorder(&whole, "a").close();
    std::fs::write(&no_bytes, "").unwrap();
    rusqlite::Connection::open(&no_tables).unwrap().execute_batch("PRAGMA journal_mode = WAL").unwrap();
    assert_eq!(store.find("last").unwrap(), whole);
    assert_eq!(store.paths(), std::slice::from_ref(&whole));
    store.prune(u64::MAX);
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn an_export_carries_the_servers_identity_the_agents_session_and_each_records_client() {
    let folder = tempfile::tempdir().unwrap();
    let [path, export] = ["a.merak", "a.jsonl"].map(|name| folder.path().join(name));
    let written =
        Meta { agent_session: Some("s-00ab12".into()), ..Meta::new(ServerId::random(), "shop (old)", Source::Agent) };
    Recorder::open(&path, &written, drop).unwrap().record_of_client(
        Some(7),
        Channel::Model,
        Direction::Out,
        None,
        vec![0xff],
    );
    portable::export_to(&Reader::open(&path).unwrap(), &export).unwrap();
    let imported = Store::new(folder.path().join("captures")).find(export.to_str().unwrap()).unwrap();
    assert_eq!(Reader::open(&imported).unwrap().meta(), &written);
    assert_eq!(written.title(), "shop (old) (agent ab12)");
    assert_eq!(records(&imported), records(&path));
    assert_eq!(std::fs::read_dir(imported.parent().unwrap()).unwrap().count(), 1);
}

#[test]
fn a_capture_of_version_1_gives_up_its_plain_name_and_can_be_appended_to() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.merak");
    let released = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../tests/fixtures/formats/1/capture.merak");
    std::fs::copy(released, &path).unwrap();
    let as_tap = "UPDATE meta SET server = 'coffee (tap)', source = 'tap'";
    rusqlite::Connection::open(&path).unwrap().execute_batch(as_tap).unwrap();
    let (before, described) = (records(&path), Reader::open(&path).unwrap().meta().clone());
    assert_eq!((described.server_name.as_str(), described.title().as_str()), ("coffee", "coffee (tap)"));
    assert_eq!(described.server_id, ServerId::of_name("coffee"));

    log(&recorder(&path, "other"), "later");
    assert_eq!(Reader::open(&path).unwrap().meta(), &described);
    let after = records(&path);
    assert_eq!(after[..before.len()], before);
    assert_eq!(after[before.len()..].iter().map(|record| &record.raw[..]).collect::<Vec<_>>(), [b"later"]);
}

#[cfg(unix)]
#[test]
fn captures_and_their_side_files_are_for_their_owner_alone() {
    use std::os::unix::fs::PermissionsExt;
    let home = tempfile::tempdir().unwrap();
    let store = Store::new(home.path().join("captures"));
    let modes = || {
        let files = std::fs::read_dir(store.folder()).unwrap().map(|file| file.unwrap().path());
        files.chain([store.folder().into()]).map(|path| path.metadata().unwrap().permissions().mode() & 0o777).collect()
    };
    let writer = recorder(&store.new_path().unwrap(), "a");
    let while_live: Vec<_> = modes();
    assert_eq!(while_live, [0o600, 0o600, 0o600, 0o600, 0o700]);
    writer.close();
    std::fs::set_permissions(writer.path(), PermissionsExt::from_mode(0o644)).unwrap();
    std::fs::set_permissions(store.folder(), PermissionsExt::from_mode(0o755)).unwrap();
    store.prune(u64::MAX);
    assert_eq!(modes(), [0o600, 0o700]);
}
