//! What an app has told the model, and what that costs.

use std::collections::VecDeque;

use merak_analysis::cost;
use merak_wire::Json;
use merak_wire::text::clip;
use serde::Serialize;
use ts_rs::TS;

const KEPT_MESSAGES: usize = 50;
const SHOWN_LENGTH: usize = 2000;

#[derive(Debug, Clone, Default, Serialize, TS)]
pub struct Told {
    /// Each update replaces the one before.
    context: Option<Telling>,
    /// The latest of those sent in the user's name.
    #[ts(as = "Vec<Telling>")]
    messages: VecDeque<Telling>,
    /// Of the context and of every message.
    tokens: usize,
}

#[derive(Debug, Clone, Serialize, TS)]
pub struct Telling {
    text: String,
    tokens: usize,
}

impl Told {
    /// Takes a request that the host has accepted.
    pub fn hear(&mut self, method: &str, params: Json<'_>) {
        match method {
            "ui/update-model-context" => {
                let telling = Telling::of(params);
                self.tokens = self.tokens + telling.tokens - self.context.as_ref().map_or(0, |old| old.tokens);
                self.context = Some(telling).filter(|telling| !telling.text.is_empty());
            }
            "ui/message" => {
                let telling = Telling::of(params);
                self.tokens += telling.tokens;
                self.messages.push_back(telling);
                self.messages.drain(..self.messages.len().saturating_sub(KEPT_MESSAGES));
            }
            _ => {}
        }
    }
}

impl Telling {
    fn of(params: Json<'_>) -> Self {
        let spell = |block: Json<'_>| {
            let text = block.get("text").or(block.at(&["resource", "text"]));
            text.map_or_else(|| format!("[{}]", block.members().string("type").unwrap_or_default()), Json::plain)
        };
        let blocks = params.members().items("content").into_iter().map(spell);
        let text = blocks.chain(params.get("structuredContent").map(Json::compact)).collect::<Vec<_>>().join("\n");
        // The params have the shape of a tool's result, and are counted as one.
        let tokens = cost::reply_tokens(&format!("{{\"result\":{}}}", params.text())).unwrap_or(0);
        Self { text: clip(&text, SHOWN_LENGTH).into(), tokens }
    }
}
