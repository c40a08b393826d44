//! An MCP server over the compression pipeline. Its tools have Headroom's names, parameters and result fields.
//!
//! Results are one text block of JSON. `structuredContent` beside it would make some hosts pay for them twice.

mod stats;

use std::num::NonZeroUsize;
use std::sync::Arc;

use merak_compress::{MOST_BYTES, Mode, Store, StoreError};
use parking_lot::Mutex;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{CallToolResult, ContentBlock, Implementation, ServerCapabilities, ServerConfig};
use rmcp::schemars::{self, JsonSchema};
use rmcp::{ServerHandler, tool, tool_handler, tool_router};
use serde::Deserialize;
use serde_json::{Value, json};

use self::stats::Stats;

#[derive(Clone)]
pub struct Compressor {
    store: Store,
    stats: Arc<Mutex<Stats>>,
}

#[derive(Deserialize, JsonSchema)]
struct Content {
    /// The text to compress.
    content: String,
    /// The most tokens to return. Errors are dropped last.
    #[serde(default)]
    #[schemars(with = "NonZeroUsize", skip_serializing_if = "Option::is_none")]
    budget: Option<NonZeroUsize>,
}

#[derive(Deserialize, JsonSchema)]
struct Key {
    /// The 16 hex digits after "hash=" in compressed text.
    hash: String,
}

#[tool_router]
impl Compressor {
    pub fn new(store: Store) -> Self {
        Self { store, stats: Arc::new(Mutex::new(Stats::new())) }
    }

    /// Shrinks JSON, logs or test output, keeping errors and outliers. The original is stored under the returned hash.
    #[tool(annotations(destructive_hint = false, idempotent_hint = true, open_world_hint = false))]
    async fn headroom_compress(&self, Parameters(Content { content, budget }): Parameters<Content>) -> CallToolResult {
        if content.len() > MOST_BYTES {
            let error = format!("The content is past the limit of {} MiB", MOST_BYTES >> 20);
            return refusal(json!({ "error": error, "hint": "Compress it in parts." }));
        }
        self.answer(move |server| {
            let result =
                server.store.compress(&content, budget.map_or(Mode::Standard, |most| Mode::Budget(most.get())))?;
            server.stats.lock().compressed(&result);
            Ok(result.report())
        })
        .await
    }

    /// Returns the exact original of a compressed text. Use it when something that was left out is needed.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn headroom_retrieve(&self, Parameters(Key { hash }): Parameters<Key>) -> CallToolResult {
        self.answer(move |server| {
            let original = server.store.retrieve(&hash)?;
            server.stats.lock().retrieved(&original.hash);
            Ok(json!({
                "hash": original.hash,
                "source": "local",
                "original_content": original.text,
                "original_item_count": original.items,
                "compressed_item_count": original.kept_items,
                "retrieval_count": original.retrievals,
            }))
        })
        .await
    }

    /// Reports the compressions, retrievals and tokens saved since this server started, and what the store holds.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn headroom_stats(&self) -> CallToolResult {
        self.answer(|server| {
            let usage = server.store.usage()?;
            Ok(server.stats.lock().report(usage, server.store.limits))
        })
        .await
    }

    /// Works on another thread, so that a large text does not hold up pings and other calls.
    async fn answer(&self, work: impl FnOnce(Self) -> Result<Value, StoreError> + Send + 'static) -> CallToolResult {
        let server = self.clone();
        match tokio::task::spawn_blocking(|| work(server)).await {
            Ok(Ok(fields)) => CallToolResult::success(vec![ContentBlock::text(fields.to_string())]),
            Ok(Err(error)) => refusal(json!({ "error": error.to_string(), "hint": error.fix() })),
            Err(panic) => refusal(json!({ "error": panic.to_string(), "hint": "Use the text as it is." })),
        }
    }
}

fn refusal(fields: Value) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(fields.to_string())])
}

#[tool_handler]
impl ServerHandler for Compressor {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("compress", env!("CARGO_PKG_VERSION")))
    }
}
