//! Times `compress` on files, warm and in process, and prints a line of JSON for each. `tests/bench/compress.mjs`
//! runs it.

use std::time::{Duration, Instant};

use merak_compress::{Limits, Mode, Store, compress};

fn main() {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let store = Store::new(folder.path().join("originals.sqlite"), Limits::default());
    for path in std::env::args().skip(1).filter(|argument| !argument.starts_with("--")) {
        let text = std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{path}: {error}"));
        // Loads the vocabulary and compiles the patterns.
        compress(&text[..text.floor_char_boundary(200_000)], Mode::Standard);
        let ms = median_milliseconds(|_| drop(compress(&text, Mode::Standard)));
        if std::env::args().any(|argument| argument == "--time-only") {
            println!("{}", serde_json::json!({ "ms": ms }));
            continue;
        }
        let result = compress(&text, Mode::Standard);
        let budget = Mode::Budget(result.original_tokens / 11);
        let figures = serde_json::json!({
            "before": result.original_tokens,
            "after": result.tokens,
            "afterBudget": compress(&text, budget).tokens,
            "ms": ms,
            // A different text each time, or the store would have it already.
            "msStored": median_milliseconds(|round| {
                drop(store.compress(&(text.clone() + &"\n".repeat(round)), Mode::Standard).expect("room in the store"));
            }),
        });
        println!("{figures}");
    }
}

/// Of up to 21 rounds, and fewer once they have taken two seconds.
fn median_milliseconds(work: impl Fn(usize)) -> f64 {
    let (began, mut times) = (Instant::now(), Vec::new());
    while times.len() < 21 && began.elapsed() < Duration::from_secs(2) {
        let start = Instant::now();
        work(times.len());
        times.push(start.elapsed());
    }
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1000.0
}
