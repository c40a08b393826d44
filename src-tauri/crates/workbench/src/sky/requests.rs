//! The tools that are most like what is typed in the search box.

use std::sync::{Arc, Weak};

use merak_analysis::meaning::LikenessMethod;
use merak_analysis::ranking::{RankedTool, Ranker};
use merak_base::{Failure, Result};
use merak_client::catalog::ItemKind;
use merak_operations::call::ItemRef;
use merak_operations::rank::rank;
use merak_wire::ServerId;
use parking_lot::Mutex;
use serde::Serialize;
use ts_rs::TS;

use super::definitions::{Definitions, Reading, all_items};
use super::embeddings::Embeddings;

const NEAREST: usize = 5;
/// A tool with less than this share of the best score is not worth a look.
const ALSO_RAN: f32 = 0.4;

pub struct Requests {
    definitions: Arc<Definitions>,
    embeddings: Arc<Embeddings>,
    /// Kept from one key to the next.
    prepared: Mutex<Option<Prepared>>,
}

struct Prepared {
    readings: Vec<Weak<Reading>>,
    edition: (bool, u32),
    ranker: Arc<Ranker>,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct NearestTools {
    request: String,
    method: LikenessMethod,
    /// The best first.
    tools: Vec<NearTool>,
    /// Even the best is hardly like the request.
    is_faint: bool,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct NearTool {
    item: ItemRef,
    score: f32,
    is_close_call: bool,
}

impl Requests {
    pub fn new(definitions: &Arc<Definitions>, embeddings: &Arc<Embeddings>) -> Self {
        Self { definitions: definitions.clone(), embeddings: embeddings.clone(), prepared: Mutex::default() }
    }

    pub fn nearest(&self, request: String) -> Result<NearestTools> {
        let (ranker, embedder) = (self.ranker(), &self.embeddings.embedder);
        let can_rank = !ranker.knows_meanings() || self.embeddings.unless_failed(embedder.wake()).is_some();
        let ranker = if can_rank { ranker } else { self.ranker() };
        let ranking = rank(&ranker, embedder, &request)?;
        let least = ranking.tools.first().map_or(0.0, |best| best.score * ALSO_RAN);
        let near = |RankedTool { server, name, score, is_close_call }| {
            let server = ServerId::try_from(server).map_err(Failure::internal)?;
            Ok(NearTool { item: ItemRef { server, kind: ItemKind::Tool, key: name }, score, is_close_call })
        };
        let tools = ranking.tools.into_iter().take(NEAREST).filter(|tool| tool.score > least).map(near);
        Ok(NearestTools {
            request,
            method: ranking.method,
            tools: tools.collect::<Result<_>>()?,
            is_faint: ranking.is_faint,
        })
    }

    fn ranker(&self) -> Arc<Ranker> {
        let (readings, edition) = (self.definitions.charted(), self.embeddings.edition());
        let mut prepared = self.prepared.lock();
        let is_current = |prepared: &&Prepared| {
            prepared.edition == edition
                && prepared.readings.iter().map(Weak::as_ptr).eq(readings.iter().map(Arc::as_ptr))
        };
        if let Some(prepared) = prepared.as_ref().filter(is_current) {
            return prepared.ranker.clone();
        }
        let ranker =
            Arc::new(self.embeddings.with_known(&readings, |meanings| Ranker::new(&all_items(&readings), meanings)));
        *prepared =
            Some(Prepared { readings: readings.iter().map(Arc::downgrade).collect(), edition, ranker: ranker.clone() });
        ranker
    }
}
