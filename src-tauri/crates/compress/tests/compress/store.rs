use std::time::Duration;

use merak_compress::{Limits, Mode, Store, StoreError, Usage};
use tempfile::TempDir;

fn store(folder: &TempDir, limits: Limits) -> Store {
    Store::new(folder.path().join(Store::FILE_NAME), limits)
}

fn keep(store: &Store, text: &str) -> String {
    store.compress(text, Mode::Standard).unwrap().hash
}

#[test]
fn the_key_is_the_start_of_the_sha256() {
    let folder = TempDir::new().unwrap();
    let store = store(&folder, Limits::default());
    assert_eq!(keep(&store, "abc"), "ba7816bf8f01cfea");
    assert_eq!(store.retrieve(" hash=BA7816BF8F01CFEA\n").unwrap().text, "abc");
    assert_eq!(store.retrieve("ba7816bf8f01cfea").unwrap().retrievals, 2);
    assert!(matches!(store.retrieve("0000000000000000"), Err(StoreError::Unknown(_))));
    assert!(matches!(store.retrieve("ba78"), Err(StoreError::NotAHash(_))));
}

#[test]
fn an_expired_original_is_named_as_such_and_leaves_the_disk() {
    let folder = TempDir::new().unwrap();
    let brief = store(&folder, Limits { time_to_live: Duration::ZERO, ..Limits::default() });
    let hash = keep(&brief, "a private note");
    assert!(matches!(brief.retrieve(&hash), Err(StoreError::Expired(_))));
    let file = std::fs::read(folder.path().join(Store::FILE_NAME)).unwrap();
    assert!(!String::from_utf8_lossy(&file).contains("a private note"));

    keep(&store(&folder, Limits::default()), "a private note");
    keep(&brief, "a private note");
    assert_eq!(brief.retrieve(&hash).unwrap().text, "a private note", "a shorter life takes nothing from a longer one");
}

#[test]
fn past_the_cap_the_least_recently_used_goes() {
    let folder = TempDir::new().unwrap();
    let store = store(&folder, Limits { bytes: 30, ..Limits::default() });
    let [first, second, third] = ["1", "2", "3"].map(|digit| keep(&store, &digit.repeat(10)));
    store.retrieve(&first).unwrap();
    keep(&store, "four");
    assert!(matches!(store.retrieve(&second), Err(StoreError::Evicted(_))));
    assert!(store.retrieve(&first).is_ok() && store.retrieve(&third).is_ok());

    assert!(matches!(store.compress(&"5".repeat(31), Mode::Standard), Err(StoreError::TooLarge { .. })));
    assert_eq!(store.usage().unwrap(), Usage { entries: 3, bytes: 24 });
}

#[test]
fn writers_that_start_at_once_lose_nothing() {
    let folder = TempDir::new().unwrap();
    let store = &store(&folder, Limits::default());
    std::thread::scope(|scope| {
        for writer in 0..6 {
            scope.spawn(move || (0..5).for_each(|text| drop(keep(store, &format!("{writer} {text}")))));
        }
    });
    assert_eq!(store.usage().unwrap().entries, 30);
}

#[test]
fn a_damaged_or_newer_file_is_reported_and_left_untouched() {
    let folder = TempDir::new().unwrap();
    let (store, path) = (store(&folder, Limits::default()), folder.path().join(Store::FILE_NAME));
    keep(&store, "abc");
    let mut newer = std::fs::read(&path).unwrap();
    // The last byte of `user_version` in SQLite's header.
    newer[63] = 9;
    for (bytes, cause) in [(newer, "newer Merak (format 9)"), (b"shopping list".repeat(99), "not a database")] {
        std::fs::write(&path, &bytes).unwrap();
        let error = store.compress("def", Mode::Standard).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
        assert!(std::fs::read(&path).unwrap() == bytes);
    }
}
