//! What an app has told the model, and what that costs.

use std::collections::VecDeque;

use merak_analysis::cost;
use merak_wire::Json;
use merak_wire::text::clip;
use serde::Serialize;
use ts_rs::TS;

const KEPT_MESSAGES: usize = 50;
const SHOWN_LENGTH: usize = 2000;

/// The two ways in which an app speaks to the model.
#[derive(Debug, Clone, Copy)]
pub enum ForModel {
    Context,
    Message,
}

impl ForModel {
    pub(super) fn of(method: &str) -> Option<Self> {
        match method {
            "ui/update-model-context" => Some(Self::Context),
            "ui/message" => Some(Self::Message),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, TS)]
pub struct ModelInput {
    /// Each update replaces the one before.
    context: Option<ModelText>,
    /// The latest of those sent in the user's name.
    #[ts(as = "Vec<ModelText>")]
    messages: VecDeque<ModelText>,
    /// Of the context and of every message.
    tokens: usize,
}

#[derive(Debug, Clone, Serialize, TS)]
pub struct ModelText {
    text: String,
    tokens: usize,
}

impl ModelInput {
    /// Takes a request that the host has accepted.
    pub fn accept(&mut self, told: ForModel, params: Json<'_>) {
        match told {
            ForModel::Context => {
                let text = ModelText::of(params);
                self.tokens = self.tokens + text.tokens - self.context.as_ref().map_or(0, |old| old.tokens);
                self.context = Some(text).filter(|text| !text.text.is_empty());
            }
            ForModel::Message => {
                let text = ModelText::of(params);
                self.tokens += text.tokens;
                self.messages.push_back(text);
                self.messages.drain(..self.messages.len().saturating_sub(KEPT_MESSAGES));
            }
        }
    }
}

impl ModelText {
    fn of(params: Json<'_>) -> Self {
        let text_of = |block: Json<'_>| {
            let text = block.get("text").or(block.at(&["resource", "text"]));
            text.map_or_else(|| format!("[{}]", block.members().string("type").unwrap_or_default()), Json::plain)
        };
        let blocks = params.members().items("content").into_iter().map(text_of);
        let text = blocks.chain(params.get("structuredContent").map(Json::compact)).collect::<Vec<_>>().join("\n");
        // The params have the shape of a tool's result, and are counted as one.
        let tokens = cost::reply_tokens(&format!("{{\"result\":{}}}", params.text())).unwrap_or(0);
        Self { text: clip(&text, SHOWN_LENGTH).into(), tokens }
    }
}
