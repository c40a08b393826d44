//! The connected servers' definitions, read and counted once for each version of their lists.

use std::collections::HashMap;
use std::sync::Arc;

use merak_analysis::look_alikes::{LookAlikes, look_alikes};
use merak_analysis::schema_graph::{SchemaNode, schema_graph};
use merak_analysis::{Item, StarKind, cost};
use merak_engine::catalog::{Catalog, ItemKind};
use merak_engine::{ConnectionState, Result};
use serde::Serialize;
use ts_rs::TS;

use crate::Workbench;
use crate::servers::ItemRef;

pub type Readings = HashMap<String, Arc<Reading>>;

#[derive(Default)]
pub struct Reading {
    pub catalog: Catalog,
    /// In the catalog's order.
    pub items: Vec<Item>,
}

#[derive(Debug, Serialize, TS)]
pub struct CatalogCost {
    tools: usize,
    instructions: usize,
    items: Vec<ItemCost>,
}

#[derive(Debug, Serialize, TS)]
pub struct ItemCost {
    kind: StarKind,
    key: String,
    #[serde(flatten)]
    cost: cost::DefinitionCost,
}

impl Workbench {
    fn reading(&self, server: &str) -> Result<Arc<Reading>> {
        let (catalog, _) = self.offering(server)?;
        let mut readings = self.sky.readings.lock();
        let reading = readings.entry(server.into()).or_default();
        let is_current =
            ItemKind::ALL.iter().all(|&kind| Arc::ptr_eq(reading.catalog.listing(kind), catalog.listing(kind)));
        // Lists that are still arriving would be charted as if the rest had been removed.
        if !is_current && !catalog.is_loading {
            let items = catalog.items().map(|item| {
                Item::read(server, star_kind(item.summary.kind), &item.summary.key, item.raw.json().text())
            });
            *reading = Arc::new(Reading { items: items.collect(), catalog });
        }
        Ok(reading.clone())
    }

    /// Starts counting a new catalog, which the page is about to ask for.
    pub(crate) fn read_ahead(&self, server: &str) {
        let (workbench, server) = (self.clone(), server.to_owned());
        self.runtime.spawn_blocking(move || workbench.reading(&server).map(drop));
    }

    pub(super) fn connected_readings(&self) -> Result<Vec<Arc<Reading>>> {
        let connected = self.servers()?.into_iter().filter(|server| server.status.state == ConnectionState::Connected);
        Ok(connected.filter_map(|server| self.reading(&server.name).ok()).collect())
    }

    pub(super) fn catalog_cost(&self, server: String) -> Result<CatalogCost> {
        let items = &self.reading(&server)?.items;
        let (_, handshake) = self.offering(&server)?;
        Ok(CatalogCost {
            tools: items.iter().filter(|item| item.kind == StarKind::Tool).map(|tool| tool.cost.tokens).sum(),
            instructions: handshake.and_then(|handshake| handshake.instructions).map_or(0, |text| cost::count(&text)),
            items: items
                .iter()
                .map(|item| ItemCost { kind: item.kind, key: item.key.clone(), cost: item.cost })
                .collect(),
        })
    }

    pub(super) fn look_alikes(&self) -> Result<LookAlikes> {
        Ok(look_alikes(&all_items(&self.connected_readings()?)))
    }

    pub(super) fn schema_graph(&self, ItemRef { server, kind, key }: ItemRef) -> Result<Vec<SchemaNode>> {
        let (catalog, _) = self.offering(&server)?;
        let Some(item) = catalog.find(kind, &key) else { return Ok(Vec::new()) };
        let (input, output) = (item.input_schema(), item.raw.json().get("outputSchema"));
        Ok(schema_graph(input.as_ref().map(|schema| schema.json().text()), output.map(|schema| schema.text())))
    }
}

pub fn all_items(readings: &[Arc<Reading>]) -> Vec<&Item> {
    readings.iter().flat_map(|reading| &reading.items).collect()
}

fn star_kind(kind: ItemKind) -> StarKind {
    match kind {
        ItemKind::Tool => StarKind::Tool,
        ItemKind::Resource => StarKind::Resource,
        ItemKind::Template => StarKind::Template,
        ItemKind::Prompt => StarKind::Prompt,
    }
}
