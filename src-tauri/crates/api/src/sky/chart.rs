//! The sky of the connected servers, with its places kept from one run to the next.

use std::path::Path;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use merak_analysis::StarKind;
use merak_analysis::look_alikes::look_alikes;
use merak_analysis::sky::{Arrangement, Atlas, Sky, sky};
use merak_engine::{Failure, Result, StoredFile};
use serde::Serialize;
use ts_rs::TS;

use super::catalogs::{Reading, all_items};
use crate::Workbench;

/// A generated catalog is all look-alikes, and a ring on every star would say nothing.
const RINGED_PAIRS: usize = 5;
const RINGED_LIKENESS: f32 = 0.8;

#[derive(Debug, Serialize, TS)]
pub struct SkyChart {
    sky: Sky,
    findings: Vec<StarFinding>,
}

#[derive(Debug, Serialize, TS)]
pub struct StarFinding {
    star: usize,
    message: String,
}

impl Workbench {
    pub(super) fn sky(&self, arrangement: Arrangement) -> Result<SkyChart> {
        let readings = self.connected_readings()?;
        let sky = self.with_atlas(|atlas| sky(&all_items(&readings), arrangement, atlas));
        Ok(SkyChart { findings: findings(&sky, &readings), sky })
    }

    pub(super) fn sky_forget(&self) -> Result<()> {
        let readings = self.connected_readings()?;
        let servers: Vec<&str> = readings.iter().filter_map(|reading| Some(&*reading.items.first()?.server)).collect();
        self.with_atlas(|atlas| atlas.forget(&servers));
        Ok(())
    }

    /// A file that cannot be read or written is reported and left as it is; places then last as long as the window.
    fn with_atlas<T>(&self, work: impl FnOnce(&mut Atlas) -> T) -> T {
        let file = StoredFile::<Atlas>::new(self.home.path("sky.json"), 1);
        let mut atlas = self.sky.atlas.lock();
        let atlas =
            atlas.get_or_insert_with(|| file.read().inspect_err(|error| self.notify_of(error)).unwrap_or_default());
        let before = atlas.clone();
        let outcome = work(atlas);
        if *atlas != before {
            let saved = file.update(|stored| {
                stored.adopt_changes(&before, atlas);
                Ok(())
            });
            saved.unwrap_or_else(|error| self.notify_of(&error));
        }
        outcome
    }

    pub(super) fn sky_export(&self, path: String, data: String, base64: bool) -> Result<()> {
        let bytes = if base64 { BASE64_STANDARD.decode(data) } else { Ok(data.into_bytes()) };
        let bytes = bytes.map_err(|error| Failure::usage(format!("The picture is not base64: {error}")))?;
        std::fs::write(&path, bytes).map_err(|error| Failure::storage(Path::new(&path), error))
    }
}

/// What shows only with several servers side by side. Each server's own findings come from its capture.
fn findings(sky: &Sky, readings: &[Arc<Reading>]) -> Vec<StarFinding> {
    let mut findings = Vec::new();
    let mut note = |server: &str, kind, key: &str, message| {
        findings.extend(sky.find(server, kind, key).map(|star| StarFinding { star, message }));
    };
    let alike = if readings.len() > 1 { look_alikes(&all_items(readings)) } else { Default::default() };
    for equal in &alike.equal_names {
        for server in &equal.servers {
            for other in equal.servers.iter().filter(|other| *other != server) {
                note(server, StarKind::Tool, &equal.name, format!("{other} has a tool of the same name"));
            }
        }
    }
    let closest = alike.pairs.iter().take(RINGED_PAIRS).filter(|pair| pair.likeness >= RINGED_LIKENESS);
    for [first, second] in closest.map(|pair| &pair.tools).filter(|[first, second]| first.server != second.server) {
        for (tool, other) in [(first, second), (second, first)] {
            note(&tool.server, StarKind::Tool, &tool.name, format!("A model could confuse it with {}", other.name));
        }
    }
    findings
}
