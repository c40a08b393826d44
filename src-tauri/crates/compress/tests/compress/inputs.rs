//! Generated tool output, and checks on what becomes of it.

use merak_compress::{Compressed, Mode, compress, percent_saved};
use serde_json::{Value, json};

/// A number that looks random and is the same in every run.
pub fn noise(row: usize, salt: u64) -> usize {
    let mixed = (row as u64 + 1).wrapping_add(salt << 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ (mixed >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 33) as usize
}

pub fn pick<'a>(words: &[&'a str], row: usize, salt: u64) -> &'a str {
    words[noise(row, salt) % words.len()]
}

pub fn time(row: usize) -> String {
    format!("2026-03-02T{:02}:{:02}:{:02}Z", row / 3600 % 24, row / 60 % 60, row % 60)
}

pub fn events(count: usize) -> Vec<Value> {
    let event = |row| {
        json!({
            "at": time(row),
            "level": "INFO",
            "worker": pick(&["mailer", "indexer", "scheduler", "uploader"], row, 1),
            "message": pick(&["Job picked up", "Job done", "Lease renewed", "Queue polled"], row, 2),
            "trace": format!("{:08x}{:04x}", noise(row, 3), row),
            "took_ms": 40 + noise(row, 4) % 60,
        })
    };
    (0..count).map(event).collect()
}

pub fn people(count: usize) -> Vec<Value> {
    let person = |row: usize| {
        let first = pick(&["Alba", "Bruno", "Cleo", "Dmitri", "Edda", "Farid", "Greta", "Hugo", "Ines"], row, 1);
        let last = pick(&["Moss", "Nair", "Ortiz", "Park", "Quinn", "Roth", "Silva", "Tan", "Ueda"], row, 2);
        json!({
            "id": row + 1,
            "name": format!("{first} {last}"),
            "team": pick(&["sales", "design", "support"], row, 3),
            "remote": noise(row, 4) % 3 == 1,
            "hours": noise(row, 5) % 400,
            "joined": format!("2024-{:02}-{:02}", noise(row, 6) % 12 + 1, noise(row, 7) % 28 + 1),
        })
    };
    (0..count).map(person).collect()
}

pub fn log_lines(count: usize) -> Vec<String> {
    let line = |row| {
        let message = match noise(row, 1) % 3 {
            0 => format!("GET /orders/{} 200 in {}ms", noise(row, 2) % 9000, 20 + noise(row, 3) % 40),
            1 => format!("session {:08x} renewed, errors=0", noise(row, 2)),
            _ => "queue polled".into(),
        };
        format!("{} INFO {message}", time(row))
    };
    (0..count).map(line).collect()
}

pub fn pretty(value: impl Into<Value>) -> String {
    serde_json::to_string_pretty(&value.into()).unwrap()
}

pub fn standard(text: &str) -> Compressed<'_> {
    compress(text, Mode::Standard)
}

pub trait Check: Sized {
    fn saves(self, percent: f64) -> Self;
    fn keeps(self, parts: &[&str]) -> Self;
    fn lacks(self, part: &str) -> Self;
}

impl Check for Compressed<'_> {
    #[track_caller]
    fn saves(self, percent: f64) -> Self {
        let saved = percent_saved(self.original_tokens, self.tokens);
        assert!(saved >= percent, "only {saved}% saved:\n{:.3000}", self.text);
        self
    }

    #[track_caller]
    fn keeps(self, parts: &[&str]) -> Self {
        for part in parts {
            assert!(self.text.contains(part), "{part:?} is not in:\n{:.3000}", self.text);
        }
        self
    }

    #[track_caller]
    fn lacks(self, part: &str) -> Self {
        assert!(!self.text.contains(part), "{part:?} is in:\n{:.3000}", self.text);
        self
    }
}
