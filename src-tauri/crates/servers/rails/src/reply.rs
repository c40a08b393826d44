//! The envelope around every answer.

use std::time::Duration;

use rmcp::model::{CallToolResult, ContentBlock};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

const REPLY_BYTES: usize = 1 << 20;

pub type Result<T, E = Fault> = std::result::Result<T, E>;

/// Why a call has no answer. Failing tests are an answer.
#[derive(Debug, Serialize, Deserialize)]
pub struct Fault {
    pub code: String,
    pub message: String,
    #[serde(default)]
    pub details: Map<String, Value>,
}

impl Fault {
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into(), details: Map::new() }
    }

    pub fn internal(error: impl std::fmt::Display) -> Self {
        Self::new("internal_error", error.to_string())
    }

    pub fn with(mut self, name: &str, value: impl Serialize) -> Self {
        self.details.insert(name.into(), json!(value));
        self
    }

    pub fn with_output(self, output: &Stream) -> Self {
        match output.text.trim() {
            "" => self,
            text => self.with("output", text),
        }
    }
}

/// The end of what a process has printed.
#[derive(Deserialize)]
pub struct Stream {
    pub text: String,
    pub truncated: bool,
}

/// One text block and no structured copy of it, which would double the cost.
pub fn envelope(outcome: Result<impl Serialize>, took: Duration) -> CallToolResult {
    let data = outcome.and_then(|data| serde_json::to_string(&data).map_err(Fault::internal)).and_then(within_limit);
    match data {
        Ok(data) => {
            let text = format!(r#"{{"ok":true,"data":{data},"meta":{{"duration_ms":{}}}}}"#, took.as_millis());
            CallToolResult::success(vec![ContentBlock::text(text)])
        }
        Err(fault) => {
            CallToolResult::error(vec![ContentBlock::text(json!({ "ok": false, "error": fault }).to_string())])
        }
    }
}

fn within_limit(data: String) -> Result<String> {
    if data.len() > REPLY_BYTES {
        return Err(Fault::new("reply_too_large", "The answer is over 1 MiB. Ask for less."));
    }
    Ok(data)
}
