//! The servers' definitions, read and counted once for each version of their lists.

use std::collections::HashMap;
use std::sync::Arc;

use merak_analysis::schema_graph::{SchemaNode, schema_graph};
use merak_analysis::{Item, StarKind, cost};
use merak_base::Result;
use merak_client::catalog::{Catalog, ItemKind};
use merak_operations::call::{ItemRef, star_kind};
use merak_wire::ServerId;
use parking_lot::Mutex;
use rayon::prelude::*;
use serde::Serialize;
use tokio::runtime::Handle;
use ts_rs::TS;

use crate::servers::{Connections, ServerEvent, Servers};

const FEWEST_ITEMS_FOR_A_THREAD: usize = 100;

pub struct Definitions {
    servers: Arc<Servers>,
    /// Each has a lock of its own, so that a large catalog is counted once and holds up no other.
    readings: Mutex<HashMap<ServerId, Arc<Mutex<Arc<Reading>>>>>,
    runtime: Handle,
}

#[derive(Default)]
pub struct Reading {
    pub catalog: Catalog,
    /// In the catalog's order.
    pub items: Vec<Item>,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CatalogCost {
    tools: usize,
    /// The tool list broke off, so the true cost is higher.
    is_partial: bool,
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

impl Definitions {
    pub fn new(runtime: &Handle, connections: &Connections, servers: &Arc<Servers>) -> Arc<Self> {
        let definitions =
            Arc::new(Self { servers: servers.clone(), readings: Mutex::default(), runtime: runtime.clone() });
        connections.subscribe(&definitions, |definitions, event| match *event {
            // The page is about to ask for the counts.
            ServerEvent::Listed(server) => {
                let (counting, server) = (definitions.clone(), server.clone());
                definitions.runtime.spawn_blocking(move || counting.reading(&server).map(drop));
            }
            ServerEvent::Closed(server) => _ = definitions.readings.lock().remove(server),
            _ => {}
        });
        definitions
    }

    fn reading(&self, server: &ServerId) -> Result<Arc<Reading>> {
        let slot = self.readings.lock().entry(server.clone()).or_default().clone();
        let mut reading = slot.lock();
        let (catalog, _) = self.servers.lists(server)?;
        let is_current =
            ItemKind::ALL.iter().all(|&kind| Arc::ptr_eq(reading.catalog.listing(kind), catalog.listing(kind)));
        // Lists that are still arriving would be charted as if the rest had been removed.
        if !is_current && !catalog.is_loading {
            let listed: Vec<_> = catalog.items().collect();
            let items = listed.into_par_iter().with_min_len(FEWEST_ITEMS_FOR_A_THREAD).map(|item| {
                Item::read(server.as_str(), star_kind(item.summary.kind), &item.summary.key, item.raw.json().text())
            });
            *reading = Arc::new(Reading { items: items.collect(), catalog });
        }
        Ok(reading.clone())
    }

    pub(super) fn charted(&self) -> Vec<Arc<Reading>> {
        self.servers.charted().iter().filter_map(|server| self.reading(&server.id).ok()).collect()
    }

    pub fn cost(&self, server: &ServerId) -> Result<CatalogCost> {
        let Reading { items, catalog } = &*self.reading(server)?;
        let (_, handshake) = self.servers.lists(server)?;
        Ok(CatalogCost {
            tools: items.iter().filter(|item| item.kind == StarKind::Tool).map(|tool| tool.cost.tokens).sum(),
            is_partial: catalog.listing(ItemKind::Tool).failure.is_some(),
            instructions: handshake.and_then(|handshake| handshake.instructions).map_or(0, |text| cost::count(&text)),
            items: items
                .iter()
                .map(|item| ItemCost { kind: item.kind, key: item.key.clone(), cost: item.cost })
                .collect(),
        })
    }

    pub fn schema_graph(&self, ItemRef { server, kind, key }: ItemRef) -> Result<Vec<SchemaNode>> {
        let (catalog, _) = self.servers.lists(&server)?;
        let Some(item) = catalog.find(kind, &key) else { return Ok(Vec::new()) };
        let (input, output) = (item.input_schema(), item.raw.json().get("outputSchema"));
        Ok(schema_graph(input.as_ref().map(|schema| schema.json().text()), output.map(|schema| schema.text())))
    }
}

pub fn are_same(a: &[Arc<Reading>], b: &[Arc<Reading>]) -> bool {
    a.iter().map(Arc::as_ptr).eq(b.iter().map(Arc::as_ptr))
}

pub fn all_items(readings: &[Arc<Reading>]) -> Vec<&Item> {
    readings.iter().flat_map(|reading| &reading.items).collect()
}
