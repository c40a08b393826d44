//! The sky of the connected servers.

use std::path::Path;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use merak_analysis::StarKind;
use merak_analysis::look_alikes::{LookAlikes, MUCH_ALIKE, look_alikes};
use merak_analysis::sky::{Arrangement, Sky, sky};
use merak_base::{Failure, Result};
use merak_operations::output_file::write_file;
use merak_wire::text::counted;
use serde::Serialize;
use ts_rs::TS;

use super::definitions::{Definitions, all_items};
use super::embeddings::Embeddings;
use super::flow::flow;
use super::kept_atlas::KeptAtlas;
use super::traffic::Traffic;
use crate::servers::{ServerCapture, Servers};
use crate::shared::Shared;

/// A generated catalog is all look-alikes, and a ring on every star would say nothing.
const RINGED_PAIRS: usize = 5;

#[derive(Debug, Serialize, TS)]
pub struct SkyChart {
    sky: Sky,
    findings: Vec<StarFinding>,
    /// The tools that have no place in a flow.
    #[serde(rename = "leftOut")]
    left_out: usize,
}

#[derive(Debug, Serialize, TS)]
pub struct StarFinding {
    star: usize,
    message: String,
}

pub struct SkyCharts {
    servers: Arc<Servers>,
    definitions: Arc<Definitions>,
    embeddings: Arc<Embeddings>,
    atlas: Arc<KeptAtlas>,
}

impl SkyCharts {
    pub fn new(
        shared: &Shared,
        servers: &Arc<Servers>,
        definitions: &Arc<Definitions>,
        embeddings: &Arc<Embeddings>,
    ) -> Self {
        Self {
            servers: servers.clone(),
            definitions: definitions.clone(),
            embeddings: embeddings.clone(),
            atlas: Arc::new(KeptAtlas::new(shared)),
        }
    }

    pub fn chart(&self, arrangement: Arrangement) -> SkyChart {
        let readings = self.definitions.charted();
        let items = all_items(&readings);
        self.embeddings.with_known(&readings, |meanings| {
            let sky = self.atlas.change(|atlas| sky(&items, meanings, arrangement, atlas));
            let alike = (readings.len() > 1).then(|| look_alikes(&items, meanings));
            let findings = alike.map(|alike| findings(&sky, &alike, &self.servers.captures())).unwrap_or_default();
            SkyChart { sky, findings, left_out: 0 }
        })
    }

    pub fn flow(&self, traffic: &Traffic) -> Result<SkyChart> {
        let readings = self.definitions.charted();
        let items = all_items(&readings);
        let sky = flow(&items, traffic)?;
        let tools = items.iter().filter(|item| item.kind == StarKind::Tool);
        let left_out = tools.filter(|tool| sky.find(&tool.server, tool.kind, &tool.key).is_none()).count();
        Ok(SkyChart { sky, findings: Vec::new(), left_out })
    }

    pub fn look_alikes(&self) -> LookAlikes {
        let readings = self.definitions.charted();
        self.embeddings.with_known(&readings, |meanings| look_alikes(&all_items(&readings), meanings))
    }

    pub fn shut_down(&self) {
        self.atlas.save();
    }

    pub fn forget_places(&self) {
        let charted = self.servers.charted();
        self.atlas.change(|atlas| atlas.forget(&charted.iter().map(|server| server.id.as_str()).collect::<Vec<_>>()));
    }
}

pub fn export_picture(path: String, data: String, base64: bool) -> Result<()> {
    let bytes = if base64 { BASE64_STANDARD.decode(data) } else { Ok(data.into_bytes()) };
    let bytes = bytes.map_err(|error| Failure::usage(format!("The picture is not base64: {error}")))?;
    write_file(Path::new(&path), &bytes)
}

/// What shows only with several servers side by side. Each server's own findings come from its capture.
fn findings(sky: &Sky, alike: &LookAlikes, servers: &[ServerCapture]) -> Vec<StarFinding> {
    let mut findings = Vec::new();
    let mut note = |server: &str, kind, key: &str, message| {
        findings.extend(sky.find(server, kind, key).map(|star| StarFinding { star, message }));
    };
    for equal in &alike.equal_names {
        for server in &equal.servers {
            let other = equal.servers.iter().find(|other| *other != server);
            let other = servers.iter().find(|known| other.is_some_and(|other| known.id.as_str() == other));
            let other = other.map_or("", |known| &known.name);
            let who = match equal.servers.len().saturating_sub(2) {
                0 => format!("{other} has"),
                more => format!("{other} and {} have", counted(more, "other server")),
            };
            note(server, StarKind::Tool, &equal.name, format!("{who} a tool of the same name"));
        }
    }
    let closest = alike.pairs.iter().filter(|pair| pair.likeness >= MUCH_ALIKE).map(|pair| &pair.tools);
    for [first, second] in closest.filter(|[first, second]| first.server != second.server).take(RINGED_PAIRS) {
        for (tool, other) in [(first, second), (second, first)] {
            note(&tool.server, StarKind::Tool, &tool.name, format!("A model could confuse it with {}", other.name));
        }
    }
    findings
}
