use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc;
use std::time::{Duration, SystemTime};

use merak_capture::{Budget, Progress, Query, Reader, Recorder, Store, Timeline, portable};
use merak_wire::{GapCause, RowKind};

use crate::{log, meta, recorder, texts};

const KB: u64 = 1000;

fn capture_of(store: &Store, bytes: u64) -> PathBuf {
    let path = store.new_path().unwrap();
    log(&recorder(&path, "a"), &"x".repeat(bytes as usize));
    path
}

fn bytes_in(store: &Store) -> u64 {
    std::fs::read_dir(store.folder()).unwrap().filter_map(|file| Some(file.ok()?.metadata().ok()?.len())).sum()
}

fn remaining<const N: usize>(paths: &[PathBuf; N]) -> [bool; N] {
    paths.each_ref().map(|path| path.exists())
}

#[test]
fn pruning_takes_the_oldest_and_spares_live_pinned_and_unreadable_captures() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::new(folder.path().into());
    let paths = [(); 6].map(|()| capture_of(&store, 1000 * KB));
    let _live = recorder(&paths[0], "live");
    Store::pin(&paths[1], true).unwrap();
    std::fs::write(&paths[2], "not a capture").unwrap();

    store.prune(4500 * KB);
    assert_eq!(remaining(&paths), [true, true, true, false, true, true]);
    store.prune(0);
    assert_eq!(remaining(&paths), [true, true, true, false, false, true]);
}

#[test]
fn a_long_session_is_as_old_as_its_end() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::new(folder.path().into());
    let paths = [(); 3].map(|()| capture_of(&store, 1000 * KB));
    let long_session = std::fs::File::options().write(true).open(&paths[0]).unwrap();
    long_session.set_modified(SystemTime::now() + Duration::from_secs(60)).unwrap();
    store.prune(2500 * KB);
    assert_eq!(remaining(&paths), [true, false, true]);
}

#[test]
fn small_captures_do_not_go_for_the_sake_of_one_that_must_go_itself() {
    for (large, newest) in [(2500 * KB, KB), (1200 * KB, 1200 * KB)] {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::new(folder.path().into());
        let [first, second, large] = [KB, KB, large].map(|bytes| capture_of(&store, bytes));
        store.prune(2000 * KB);
        let paths = [first, second, large, capture_of(&store, newest)];
        assert_eq!(remaining(&paths), [true; 4]);
        store.prune(2000 * KB);
        assert_eq!(remaining(&paths), [true, true, false, true]);
    }
}

#[test]
fn an_import_is_as_old_as_its_arrival() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::new(folder.path().join("captures"));
    let own = capture_of(&store, 500 * KB);
    let mut imports = [1, 2].map(|number| {
        let (capture, export) = (folder.path().join(format!("{number}.merak")), folder.path().join("export.jsonl"));
        log(&recorder(&capture, "a"), &number.to_string().repeat(500_000));
        portable::export_to(&Reader::open(&capture).unwrap(), &export).unwrap();
        store.find(export.to_str().unwrap()).unwrap()
    });
    imports.sort();
    let [recent, old] = imports;
    let (now, hour) = (SystemTime::now(), Duration::from_secs(3600));
    for (import, time) in [(&old, now - hour), (&recent, now + hour)] {
        std::fs::File::options().write(true).open(import).unwrap().set_modified(time).unwrap();
    }
    let paths = [old, own, recent];
    store.prune(1200 * KB);
    assert_eq!(remaining(&paths), [false, true, true]);
    store.prune(600 * KB);
    assert_eq!(remaining(&paths), [false, false, true]);
}

#[test]
fn a_live_capture_keeps_its_opening_and_its_end_within_the_budget_and_says_what_went() {
    const BUDGET: u64 = 3 << 20;
    const LINES: usize = 8000;
    let folder = tempfile::tempdir().unwrap();
    let store = Store::new(folder.path().into());
    let earlier = [1000 * KB, KB].map(|bytes| capture_of(&store, bytes));
    let (notices, noticed) = mpsc::channel();
    let report = move |progress| {
        if let Progress::OverBudget(notice) = progress {
            notices.send(notice).unwrap();
        }
    };
    let writer = Recorder::open(&store.new_path().unwrap(), &meta("a"), report).unwrap();
    writer.keep_within(Budget::new(store.clone(), || Some(BUDGET)));
    let follower = Timeline::default();
    follower.add(writer.path()).unwrap();
    for line in 0..LINES {
        log(&writer, &format!("{line} {}", "x".repeat(900)));
        if line % 100 == 0 {
            writer.flush();
            assert!(bytes_in(&store) <= BUDGET, "{} bytes after line {line}", bytes_in(&store));
            follower.refresh().unwrap();
        }
    }
    writer.close();
    assert_eq!(remaining(&earlier), [false, true]);
    assert!(matches!(&noticed.iter().collect::<Vec<_>>()[..], [notice] if notice.contains("budget of 3 MiB")));

    let [gap] = &Reader::open(writer.path()).unwrap().gaps().unwrap()[..] else { panic!("not one gap") };
    assert_eq!(gap.cause, GapCause::OverBudget);
    let texts = texts(writer.path());
    let first_word = |text: &String| text.split(' ').next().unwrap().parse::<usize>().unwrap();
    let opening = texts.iter().position(|text| *text == gap.message).unwrap();
    let kept: Vec<_> = texts.iter().filter(|text| **text != gap.message).map(first_word).collect();
    assert!(opening > 100 && kept.len() > opening + 500, "{opening} of {}", kept.len());
    assert_eq!(kept, (0..opening).chain(opening + first_word(&gap.message)..LINES).collect::<Vec<_>>());

    let newcomer = Timeline::default();
    newcomer.add(writer.path()).unwrap();
    for timeline in [follower, newcomer] {
        timeline.refresh().unwrap();
        let page = timeline.page(&Query::default(), Some(0), LINES).unwrap();
        assert_eq!((page.rows.len(), page.matched, page.total), (texts.len(), texts.len(), texts.len()));
        assert_eq!(page.rows.iter().filter(|row| row.summary.kind == RowKind::Note).count(), 1);
    }
}

#[test]
fn a_large_budget_holds_too_whether_records_come_in_a_flood_or_one_by_one() {
    // Only from 160 MiB on is the log moved in the background.
    const BUDGET: u64 = 240 << 20;
    const LINES: usize = 600;
    let filler = "x".repeat(500_000);
    for lines_a_flush in [1, 20] {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::new(folder.path().into());
        let writer = recorder(&store.new_path().unwrap(), "a");
        writer.keep_within(Budget::new(store.clone(), || Some(BUDGET)));
        for line in 1..=LINES {
            log(&writer, &format!("{line} {filler}"));
            if line % lines_a_flush == 0 {
                writer.flush();
                assert!(bytes_in(&store) <= BUDGET, "{} bytes after line {line}", bytes_in(&store));
            }
        }
        writer.close();
        let reader = Reader::open(writer.path()).unwrap();
        assert_eq!(reader.gaps().unwrap().iter().map(|gap| gap.cause).collect::<Vec<_>>(), [GapCause::OverBudget]);
        assert!(reader.record(LINES as u64).unwrap().unwrap().raw.starts_with(b"600 x"));
        assert_eq!(std::fs::read_dir(store.folder()).unwrap().count(), 1);
    }
}

fn log_megabytes(writer: &Recorder, megabytes: usize) {
    for _ in 0..megabytes * 4 {
        log(writer, &"x".repeat(250_000));
        writer.flush();
    }
}

#[test]
fn a_burst_is_moved_into_the_database_once_it_is_over() {
    let folder = tempfile::tempdir().unwrap();
    let writer = recorder(&folder.path().join("a"), "a");
    log_megabytes(&writer, 10);
    let deadline = std::time::Instant::now() + Duration::from_secs(60);
    while writer.path().metadata().unwrap().len() < 6000 * KB {
        assert!(std::time::Instant::now() < deadline, "the burst has stayed in the log");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn a_budget_that_is_lowered_in_a_burst_holds_within_a_few_steps() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::new(folder.path().into());
    let budget = std::sync::Arc::new(AtomicU64::new(2 << 30));
    let (writer, asked) = (recorder(&store.new_path().unwrap(), "a"), budget.clone());
    writer.keep_within(Budget::new(store.clone(), move || Some(asked.load(Ordering::Relaxed))));
    log_megabytes(&writer, 6);
    budget.store(16 << 20, Ordering::Relaxed);
    log_megabytes(&writer, 24);
    assert!(bytes_in(&store) <= 16 << 20, "{} bytes", bytes_in(&store));
}
