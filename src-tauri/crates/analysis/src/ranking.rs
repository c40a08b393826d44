//! Which tools are most like a request. That is likeness of text, and no model's choice.

use std::sync::Arc;

use crate::likeness::Likeness;
use crate::meaning::{self, LikenessMethod, Meaning, Meanings};
use crate::{Item, StarKind};

/// Beside the model's cosine, which counts 1. Shared words rescue the names and jargon that the model has not met.
const WEIGHT_OF_WORDS: f32 = 0.3;
/// A tool with this share of the best score is a close call.
const CLOSE_CALL: f32 = 0.9;
/// Small talk and random letters score up to about this against any tool.
const FAINT: f32 = 0.15;

pub struct Ranker {
    /// The server and the name of each tool.
    tools: Vec<(String, String)>,
    words: Likeness,
    meanings: Option<Vec<Arc<Meaning>>>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Ranking {
    pub method: LikenessMethod,
    /// The best first.
    pub tools: Vec<RankedTool>,
    /// Even the best is hardly like the request.
    pub is_faint: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct RankedTool {
    pub server: String,
    pub name: String,
    /// From 0 to 1.
    pub score: f32,
    /// It is one of several that share the lead.
    pub is_close_call: bool,
}

impl Ranker {
    /// Of the tools that a model is offered. It ranks by words unless the meanings of all tools are given.
    pub fn new(items: &[&Item], meanings: Option<&Meanings>) -> Self {
        let mut tools: Vec<&Item> =
            items.iter().copied().filter(|item| item.kind == StarKind::Tool && item.is_for_model).collect();
        tools.sort_by_key(|tool| tool.identity());
        tools.dedup_by_key(|tool| tool.identity());
        let meanings = meaning::of_all(&tools, meanings);
        Self {
            words: if meanings.is_some() { Likeness::of_concepts(&tools) } else { Likeness::new(&tools, None) },
            tools: tools.iter().map(|tool| (tool.server.clone(), tool.key.clone())).collect(),
            meanings,
        }
    }

    pub fn knows_meanings(&self) -> bool {
        self.meanings.is_some()
    }

    pub fn rank(&self, request: &str, meaning: Option<&Meaning>) -> Ranking {
        let mut scores = self.words.to_text(request);
        let meanings = meaning.zip(self.meanings.as_ref());
        if let Some((request, tools)) = meanings {
            for (score, tool) in scores.iter_mut().zip(tools) {
                *score = (request.cosine(tool) + WEIGHT_OF_WORDS * *score).max(0.0) / (1.0 + WEIGHT_OF_WORDS);
            }
        }
        let best = scores.iter().copied().fold(0.0, f32::max);
        let leads = |score: f32| score > 0.0 && score >= best * CLOSE_CALL;
        let is_contested = scores.iter().filter(|&&score| leads(score)).count() > 1;
        let ranked = |((server, name), score): (&(String, String), f32)| RankedTool {
            server: server.clone(),
            name: name.clone(),
            score,
            is_close_call: is_contested && leads(score),
        };
        let mut tools: Vec<_> = self.tools.iter().zip(scores).map(ranked).collect();
        tools.sort_by(|a, b| b.score.total_cmp(&a.score));
        let method = if meanings.is_some() { LikenessMethod::Meaning } else { LikenessMethod::Words };
        Ranking { method, tools, is_faint: best < FAINT }
    }
}
