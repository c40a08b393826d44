//! What one run of the server has done.

use std::collections::VecDeque;
use std::time::{Instant, SystemTime};

use merak_compress::{Compressed, Limits, Usage, percent_saved};
use serde_json::{Value, json};

const RECENT_EVENTS: usize = 10;
/// The rate that Headroom assumes. The report names it, since no model's price is known here.
const USD_PER_MILLION_TOKENS: f64 = 3.0;

pub struct Stats {
    started: Instant,
    compressions: usize,
    retrievals: usize,
    input_tokens: usize,
    output_tokens: usize,
    events: VecDeque<Value>,
}

impl Stats {
    pub fn new() -> Self {
        Self {
            started: Instant::now(),
            compressions: 0,
            retrievals: 0,
            input_tokens: 0,
            output_tokens: 0,
            events: VecDeque::new(),
        }
    }

    pub fn compressed(&mut self, result: &Compressed<'_>) {
        self.compressions += 1;
        self.input_tokens += result.original_tokens;
        self.output_tokens += result.tokens;
        self.note(json!({
            "type": "compress",
            "input_tokens": result.original_tokens,
            "output_tokens": result.tokens,
            "savings_percent": percent_saved(result.original_tokens, result.tokens),
            "strategy": result.transform,
        }));
    }

    pub fn retrieved(&mut self, hash: &str) {
        self.retrievals += 1;
        self.note(json!({ "type": "retrieve", "hash": hash }));
    }

    fn note(&mut self, mut event: Value) {
        event["timestamp"] = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs()).into();
        if self.events.len() == RECENT_EVENTS {
            self.events.pop_front();
        }
        self.events.push_back(event);
    }

    pub fn report(&self, usage: Usage, limits: Limits) -> Value {
        let saved = self.input_tokens - self.output_tokens;
        json!({
            "session_duration_seconds": self.started.elapsed().as_secs(),
            "compressions": self.compressions,
            "retrievals": self.retrievals,
            "total_input_tokens": self.input_tokens,
            "total_output_tokens": self.output_tokens,
            "total_tokens_saved": saved,
            "savings_percent": percent_saved(self.input_tokens, self.output_tokens),
            "estimated_cost_saved_usd": (saved as f64 * USD_PER_MILLION_TOKENS / 100.0).round() / 10_000.0,
            "assumed_usd_per_million_tokens": USD_PER_MILLION_TOKENS,
            "recent_events": self.events,
            "store": {
                "entries": usage.entries,
                "bytes": usage.bytes,
                "max_bytes": limits.bytes,
                "ttl_seconds": limits.time_to_live.as_secs(),
            },
        })
    }
}
